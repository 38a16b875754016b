/** `deno task example`: lists the examples, or runs one. See `docs/examples.md`. */
import { catalogue } from "./catalogue.ts";
import { main } from "./cli.ts";

const applications = {
  sql: "Runs SQL from files or the keyboard, and watches queries.",
  reach: "Finds what depends on what in a file of edges, and keeps the answer current.",
  tracker: "Serves an issue tracker whose page is a set of live queries.",
  edge: "Serves the frontiers of named streams over HTTP.",
};

function list(name: string | undefined): void {
  if (name !== undefined) {
    const cure = Object.hasOwn(applications, name)
      ? `it is a task of its own (run deno task ${name})`
      : "there is none of that name (deno task example lists them)";
    throw new Error(`Cannot run example ${JSON.stringify(name)}: ${cure}`);
  }
  const line = (name: string, summary: string) => console.log(`  ${name.padEnd(18)} ${summary}`);
  console.log("Run one with `deno task example NAME`, and add --help for its options.");
  for (const [topic, examples] of Object.entries(catalogue)) {
    console.log(`\n${topic}`);
    for (const { name, summary } of examples) line(name, summary);
  }
  console.log("\nLarger programs, each a task of its own");
  for (const [name, summary] of Object.entries(applications)) line(`deno task ${name}`, summary);
}

const [first, ...rest] = Deno.args;
const chosen = Object.values(catalogue).flat().find(({ name }) => name === first);
if (chosen) await chosen.main(rest);
else {
  await main(
    {
      name: "deno task example",
      summary: "Lists the examples, or runs the one called NAME with the options that follow it.",
      positionals: ["[NAME]"],
    },
    ({ positionals: [name] }) => list(name),
    first?.startsWith("-") ? Deno.args : Deno.args.slice(0, 1),
  );
}
