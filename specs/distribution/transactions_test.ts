import assert from "node:assert/strict";
import { execute } from "../../io/mod.ts";
import { startProcesses } from "./_processes.ts";
import { freeAddresses, valuesOf } from "./_support.ts";

const TRANSACTIONS = new URL("./_transactions.ts", import.meta.url);

// In rounds 0 and 1 the worker of that number aborts. In round 3 the second commits a bad row.
function check([first, second]) {
  assert.deepEqual([first.thrown, second.thrown], [["abort 0", "map"], ["abort 1"]]);
  assert.deepEqual(first.seen, [
    [0, 1, ["ROUND 0"]],
    [0, 2, ["ROUND 0", "ROUND 1"]],
    [0, 4, ["ROUND 2", "ROUND 2"]],
    [0, 6, "error"],
    [0, 8, ["ROUND 4", "ROUND 4"]],
  ]);
  assert.deepEqual(second.seen.map(([, , texts]) => texts), [[], [], [], "error", []]);
}

Deno.test("a transaction that aborts on one thread leaves nothing, and keeps all in step", async () => {
  check(valuesOf(await execute(TRANSACTIONS, { threads: 2 })));
});

Deno.test("a transaction that aborts in one process of a cluster does the same", async () => {
  await using cluster = startProcesses(freeAddresses(2), [0, 1], TRANSACTIONS, "no input", 30_000);
  check(valuesOf((await Promise.all([0, 1].map(cluster.outcomes))).flat()));
});
