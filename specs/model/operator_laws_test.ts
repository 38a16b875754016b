/** Two facts about operators over partially ordered time, checked on the engine itself. */
import assert from "node:assert/strict";
import fc from "fast-check";
import { Input, Worker } from "@tideline/dataflow";
import { natural, product } from "@tideline/dataflow/lattice";

const plane = product(natural, natural);
const history = fc.array(
  fc.tuple(
    fc.tuple(fc.nat(1), fc.nat(3)),
    fc.tuple(fc.nat(3), fc.nat(3)),
    fc.constantFrom(1, 1, -1),
  ),
  { maxLength: 8 },
);

const OPERATORS = [
  (rows) => rows.map(([key, value]) => [value % 2, key]),
  (rows) => rows.distinct(),
  (rows) => rows.reduce((_key, values) => [[values[0][0], 1]]),
  (rows) => rows.joinMap(rows, (key, a, b) => [key, (a + b) % 4]),
];
const operator = fc.constantFrom(...OPERATORS);

/** The net `[record, time, weight]` updates that `query` makes of `updates`, in one order. */
function outputOf(query, updates) {
  using worker = new Worker({ check: true });
  const totals = new Map();
  const input = worker.dataflow((scope) => {
    const input = new Input(scope, { signed: true });
    const rows = input.collection.enterAt(scope.iterative(), ([, round]) => round);
    query(rows.map(([record]) => record)).inspect((record, time, weight) => {
      const key = JSON.stringify([record, time]);
      totals.set(key, (totals.get(key) ?? 0) + weight);
    });
    return input;
  });
  for (const [record, time, weight] of updates) input.updateAt([record, time[1]], time[0], weight);
  input.close();
  worker.commit();
  return [...totals].filter(([, weight]) => weight !== 0).sort().map((
    [key, weight],
  ) => [...JSON.parse(key), weight]);
}

Deno.test("outputs change only at joins of input times", () => {
  let atNewTimes = 0;
  fc.assert(
    fc.property(operator, history, (query, updates) => {
      const times = updates.map(([, time]) => time);
      for (const [, time] of outputOf(query, updates)) {
        const earlier = times.filter((other) => plane.lessEqual(other, time));
        assert.deepEqual(earlier.reduce((a, b) => plane.join(a, b)), time);
        if (!earlier.some((other) => plane.compare(other, time) === 0)) atNewTimes++;
      }
    }),
    { seed: 1, numRuns: 200 },
  );
  assert.ok(atNewTimes > 0);
});

Deno.test("operators compose: two in one dataflow give what one after the other gives", () => {
  fc.assert(
    fc.property(operator, operator, history, (first, second, updates) => {
      assert.deepEqual(
        outputOf((rows) => second(first(rows)), updates),
        outputOf(second, outputOf(first, updates)),
      );
    }),
    { seed: 1, numRuns: 200 },
  );
});
