/**
 * A program for tests to kill: `_writer.ts PATH`. Commit n sets a row of one input and replaces the
 * record of another, and prints n once it is acknowledged. It fails if it finds them out of step.
 */
import assert from "node:assert/strict";
import process from "node:process";
import { Input, KeyedInput, Worker } from "../../mod.ts";
import { persist } from "./persist.ts";

const worker = new Worker(), padding = "x".repeat(20_000);
const { table, input, view } = worker.dataflow((scope) => {
  const input = new Input<number>(scope);
  return {
    table: new KeyedInput<string, [number, string]>(scope),
    input,
    view: input.collection.view(),
  };
});
await persist(worker, process.argv[2], { table, input });
const last = table.get("last")?.[0] ?? -1;
assert.deepEqual(view.snapshot(), last < 0 ? [] : [last]);
for (let n = last + 1;; n++) {
  table.set("last", [n, padding]);
  input.insert(n);
  if (n > 0) input.remove(n - 1);
  if (n % 2 === 0) worker.commit();
  else await worker.commitAsync();
  console.log(n);
}
