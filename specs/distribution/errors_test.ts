import assert from "node:assert/strict";
import { execute } from "../../io/mod.ts";
import { Worker } from "../../mod.ts";
import errors from "./_errors.ts";
import { freeAddresses, valuesOf } from "./_support.ts";
import { startProcesses } from "./_processes.ts";

const ERRORS = new URL("./_errors.ts", import.meta.url);

const states = [
  ["ready", "ready"],
  [["map", 0, "22012"], "ready"],
  ["ready", "ready"],
  [["distinct", 12 / 9, "negative"], "ready"],
  ["ready", ["reduce", 0, "22012"]],
  ["ready", "ready"],
];
const thrown = [null, "map", null, "distinct", "reduce", null];
const heard = [[[12, 1], [6, 1]], [[4, 1]], [[3, 1]], [[6, -1]]];

// Every worker's views have the errors. Only the first has the rows, and only its commits throw.
function check([first, ...others], workers) {
  assert.deepEqual(first, { states, thrown, heard });
  const quiet = { states, thrown: thrown.map(() => null), heard: [] };
  assert.deepEqual(others, Array(workers - 1).fill(quiet));
}

Deno.test("errors come and go with their rows on one worker", async () => {
  using worker = new Worker();
  check([await errors(worker)], 1);
});

Deno.test("errors come and go with their rows on three threads", async () => {
  check(valuesOf(await execute(ERRORS, { threads: 3 })), 3);
});

Deno.test("errors come and go with their rows on a cluster of two processes", async () => {
  await using cluster = startProcesses(freeAddresses(2), [0, 1], ERRORS, "no input", 30_000);
  check(valuesOf((await Promise.all([0, 1].map(cluster.outcomes))).flat()), 2);
});
