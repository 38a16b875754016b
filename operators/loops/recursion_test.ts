import assert from "node:assert/strict";
import { Worker } from "../../timely/worker.ts";
import { roundLimit } from "./recursion.ts";

function limited(options) {
  const worker = new Worker(options);
  const check = worker.dataflow((scope) => roundLimit(scope.iterative()));
  return (outer, round, work) => {
    worker.budget.spend(work);
    check(round, [outer, round]);
  };
}

Deno.test("by default a loop fails on the work of its late rounds, counted for each outer time", () => {
  const reach = limited();
  reach(0, 9_999, 1e10);
  reach(0, 10_000, 1e10);
  reach(0, 10_001, 4e8);
  reach(1, 10_002, 4e8);
  reach(1, 10_003, 4e8);
  assert.throws(() => reach(1, 10_004, 2e8), /no fixed point after 10004 rounds/);
  assert.throws(() => limited()(0, 1_000_000, 0), /no fixed point after 1000000 rounds/);
});

Deno.test("maxRounds replaces both default limits", () => {
  const reach = limited({ maxRounds: 2_000_000 });
  for (const round of [10_000, 10_001, 1_999_999]) reach(0, round, 1e10);
  assert.throws(() => reach(0, 2_000_000, 0), /after 2000000 rounds/);
});
