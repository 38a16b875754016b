/** Tries what needs the host, and prints a line for each: "works", or the failure. */
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { execute, Journal, spillToDisk } from "../../io/mod.ts";
import { Worker } from "../../mod.ts";

const attempts = [
  async () => {
    const path = crypto.randomUUID();
    await (await Journal.create(path)).pause();
    await (await Journal.open(path)).pause();
  },
  () => new Worker({ spill: spillToDisk({ memory: 10_000, directory: "." }) }).dispose(),
  async () => {
    writeFileSync("program.mjs", "export default (worker) => worker.index;");
    const program = pathToFileURL("program.mjs");
    for (const outcome of await execute(program, { threads: 2 })) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
  },
];

for (const attempt of attempts) {
  console.log(await Promise.resolve().then(attempt).then(() => "works", (error) => error.message));
}
