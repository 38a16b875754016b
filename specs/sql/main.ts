/** `deno task sql:generated [FIRST_SEED] [TRIALS]`: random queries and histories, against PostgreSQL. */
import { postgres as start } from "../../sql/_postgres.ts";
import { judge, randomTrial } from "./postgres.ts";

const [first = 1000, trials = 200] = Deno.args.map(Number);
await using postgres = await start();
const failures = [];
let queries = 0;
for (let seed = first; seed < first + trials; seed++) {
  const trial = randomTrial(seed);
  queries += trial.queries.length;
  failures.push(...(await judge(postgres, trial)).map((failure) => ({ seed, ...failure })));
  if (queries % 500 === 0) console.log(`Up to seed ${seed}, ${failures.length} queries disagree`);
}
failures.sort((a, b) => a.query.length - b.query.length);
for (const { seed, query, transactions, got, wanted } of failures.slice(0, 10)) {
  console.log(`Seed ${seed}, after ${transactions.length} transactions: ${query}`);
  console.log(`  got    ${JSON.stringify(got)}\n  wanted ${JSON.stringify(wanted)}`);
}
console.log(`${queries - failures.length} of ${queries} queries agree after every transaction`);
Deno.exitCode = failures.length > 0 ? 1 : 0;
