import assert from "node:assert/strict";
import fc from "fast-check";
import { lower, lowThresholds } from "../../data/_thresholds.ts";
import { mix } from "../../data/values/mix.ts";
import { Input } from "../../mod.ts";
import { Query } from "../../specs/query.ts";
import { Group } from "../../timely/mod.ts";
import { contents, net } from "../_histories.ts";

const operatorsOf = (worker) => worker.dataflows[0].operators;
const names = (worker) => operatorsOf(worker).map(({ node }) => node.name);

// The second half of the values as they come, and the first as one list, so that their order shows.
const halves = (_key, values) => {
  const middle = values.length >> 1;
  return [...values.slice(middle), [values.slice(0, middle), 1]];
};

const burst = fc.record({
  rows: fc.constantFrom(1, 5, 60, 700),
  keys: fc.constantFrom(1, 4, 90),
  values: fc.constantFrom(3, 200),
  weights: fc.constantFrom([1], [1, -1, 0, 2], "undo"),
  then: fc.constantFrom("nothing", "advance", "commit", "commit"),
});

Deno.test("a reduction with a table of its own agrees with recomputation", () => {
  [[1], [1, { work: 7 }], [3]].forEach(([peers, budget], seed) => {
    const property = fc.property(
      fc.array(burst, { minLength: 4, maxLength: 8 }),
      lowThresholds,
      (bursts, low) => {
        using _ = lower(low);
        using group = new Group(peers, { budget, seed });
        const copies = group.dataflow((scope) => {
          const input = new Input(scope, { signed: true });
          return { input, view: input.collection.reduce(halves).view() };
        });
        assert.deepEqual(names(group.workers[0]), ["input", "reduce", "view"]);
        const fed = [];
        let draws = 0;
        const draw = (bound) => (mix(++draws) >>> 1) % bound;
        for (const { rows, keys, values, weights, then } of bursts) {
          const changes = weights === "undo"
            ? net(fed).slice(0, rows).map(([row, weight]) => [row, -weight])
            : Array.from({ length: rows }, () => [
              [draw(keys), `${draw(values)}`],
              weights[draw(weights.length)],
            ]);
          for (const [row, weight] of changes) copies[draw(peers)].input.update(row, weight);
          fed.push(...changes);
          if (then === "advance") copies.forEach(({ input }) => input.advanceTo(input.time + 1));
          if (then !== "commit") continue;
          group.commit();
          const groups = new Map();
          for (const entry of net(fed)) {
            groups.set(entry[0][0], [...groups.get(entry[0][0]) ?? [], entry]);
          }
          const expected = net(
            [...groups].flatMap(([key, rows]) =>
              halves(key, rows.map(([[, value], w]) => [value, w])).map(([o, w]) => [[key, o], w])
            ),
          );
          assert.deepEqual(contents(copies[0].view), expected);
          const held = group.workers.reduce((sum, worker) => sum + operatorsOf(worker)[1].rows, 0);
          assert.equal(held, net(fed).length + expected.length);
        }
      },
    );
    fc.assert(property, { seed, numRuns: 10 });
  });
});

Deno.test("a reduction's result is its own index for operators that come to share one", () => {
  const least = (_key, values) => [values[0]], same = (row) => row;
  using query = new Query((a, b) => {
    const reduced = a.reduce(least);
    return reduced.join(b).concat(reduced.join(b.map(same)));
  });
  assert.deepEqual(query.insert([[1, "b"], [1, "a"]], [[1, "x"]]), [[[1, ["a", "x"]], 2]]);
  // One for the reduction's input, and one for the right side of each join.
  assert.equal(names(query.worker).filter((name) => name === "arrange").length, 3);
  assert.ok(!names(query.worker).includes("flatten"));
});

Deno.test("a reduction reads the shared index of its input if a later operator wants one", () => {
  using query = new Query((a) => {
    const least = a.reduce((_key, values) => [values[0]]);
    return least.concat(a.reduce((_key, values) => [values.at(-1)]));
  });
  assert.deepEqual(query.insert([[1, "b"], [1, "a"], [1, "c"]]), [[[1, "a"], 1], [[1, "c"], 1]]);
  assert.equal(names(query.worker).filter((name) => name === "arrange").length, 1);
});

Deno.test("a flood of repeated rows under one key is added up as it comes", () => {
  using _ = lower({ waiting: 500, chunk: 100 });
  let most = 0;
  using query = new Query((a) => {
    const flood = a.flatMap(() => Array.from({ length: 1000 }, (_, i) => [0, i % 3]));
    const reduced = flood.reduce((_key, values) => values);
    flood.inspectBatch(() => most = Math.max(most, reduced.stream.node.operator.rows));
    return reduced;
  }, {});
  const counts = query.insert([...Array(30).keys()]).map(([, weight]) => weight);
  assert.deepEqual(counts, [10_020, 9990, 9990]);
  assert.ok(most > 0 && most < 1000, `${most} rows were held`);
});

Deno.test("changes that cancel do not have a large group reread, and hide no other change", () => {
  let calls = 0;
  using query = new Query((rows) => rows.reduce((_, all) => (calls++, [[all.length, 1]])), {});
  const rows = (count) => Array.from({ length: count }, (_, n) => [0, n]);
  const churn = (count) => {
    for (let i = 0; i < count; i++) query.left.update([0, -1], i % 2 === 0 ? 1 : -1);
  };
  query.insert(rows(100));
  churn(4);
  assert.deepEqual([query.commit(), calls], [[[[0, 100], 1]], 1]);
  assert.equal(query.worker.dataflows[0].operators[2].rows, 101);
  // A list that is added up on the way may end with changes that cancel.
  for (let count = 704; count <= 832; count += 8) {
    using fresh = new Query((rows) => rows.reduce((_, all) => [[all.length, 1]]), {});
    fresh.insert(rows(100));
    for (const row of rows(count - 100)) fresh.left.insert([0, row[1] + 100]);
    fresh.left.insert([0, -1]);
    assert.deepEqual(fresh.remove([[0, -1]]), [[[0, count], 1]]);
  }
});
