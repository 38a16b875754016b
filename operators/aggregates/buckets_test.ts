import assert from "node:assert/strict";
import { count, max, min, sum } from "../../mod.ts";
import { once, Query } from "../../specs/query.ts";
import { store } from "../_histories.ts";
import { Spill } from "../arranged/spill.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";

Deno.test("under a memory budget, a change to a large group does not reread it", () => {
  const SIZE = 20_000, last = SIZE - 1, total = SIZE * last / 2;
  const queries = [
    [(rows) => rows.groupBy(0, { n: count(), sum: sum(1) }), { n: last, sum: total }],
    [(rows) => rows.groupBy(0, { min: min(1), max: max(1), n: count(1) }), {
      min: 1,
      max: last,
      n: last,
    }],
    [(rows) => rows.topK({ by: (n) => n, offset: 2, limit: 1 }), 3],
  ];
  for (const [build, wanted] of queries) {
    using query = new Query(build, { spill: new Spill({ memory: 1e9, store }) });
    query.insert(Array.from({ length: SIZE }, (_, n) => ["all", n]));
    const { budget } = schedulerOf(query.worker), before = budget.spent;
    assert.deepEqual(query.remove([["all", 0]]), once(["all", wanted]));
    assert.ok(budget.spent - before < SIZE / 10, `${budget.spent - before} rows of work`);
  }
});

Deno.test("buckets keep apart groups whose keys are any numbers, or none", () => {
  const keys = [0, 1, -1, -1025, 0.5, 2 ** 42 - 1, 2 ** 42, 2 ** 53 - 1, -(2 ** 42), "1", [1, 0]];
  using query = new Query((rows) => rows.groupBy(0, { max: max(1) }), {
    spill: new Spill({ memory: 1e9, store }),
  });
  const rows = keys.flatMap((key, i) => Array.from({ length: 50 }, (_, n) => [key, 100 * i + n]));
  assert.deepEqual(query.insert(rows), once(...keys.map((key, i) => [key, { max: 100 * i + 49 }])));
});
