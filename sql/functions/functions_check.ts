import { testTopics } from "./_judge.ts";

// `deno task expressions` tries many more rows.
testTopics(1500, Number(Deno.args[0] ?? 12));
