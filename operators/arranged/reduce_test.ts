import assert from "node:assert/strict";
import { integers } from "../../lattice/mod.ts";
import { Collection, Input, Worker } from "../../mod.ts";
import { Query } from "../../specs/query.ts";
import { check, contents, ones } from "../_histories.ts";
import { onTotals, reduceTraces } from "../mod.ts";

const groups = (a) =>
  [...Map.groupBy(a, ([[k]]) => k)].map(([k, rows]) => [k, rows.map(([[, v], w]) => [v, w])]);
const negated = (entries) => entries.map(([value, weight]) => [value, -weight]);

Deno.test("reduce sees each key's sorted, non-zero, non-empty input at every time", () => {
  check({
    build: (a) => a.reduce((_, values) => [[JSON.stringify(values), values.length]]),
    model: (a) => groups(a).map(([k, values]) => [[k, JSON.stringify(values)], values.length]),
  });
});

Deno.test("reduceCore also runs on output alone, and its result is an index to join with", () => {
  check({
    build: (a) => {
      const least = a.arrangeByKey().reduceCore((
        _,
        values,
        output,
      ) => [...values.slice(0, 1), ...negated(output)]);
      return least.joinMap(least, (k, v) => [k, v]);
    },
    model: (a) => groups(a).map(([k, [[v, w]]]) => [[k, v], w * w]),
  });
});

Deno.test("a reduction can be written as a strategy that emits its changes", () => {
  const size = {
    weights: integers,
    change(_key, input, output, emit) {
      if (input.length > 0) emit(input.length, 1);
      for (const [value, weight] of output) emit(value, -weight);
    },
  };
  check({
    build: (a) =>
      Collection.arranged(reduceTraces(a.arrangeByKey().arrangement, size)).asCollection(),
    model: (a) => ones(groups(a).map(([k, values]) => [k, values.length])),
  });
});

Deno.test("reduceCore serves weights that have no negation, and reduce refuses them", () => {
  const least = { name: "least", plus: Math.min, isZero: () => false };
  using worker = new Worker({ check: true });
  const seen = [];
  const input = worker.dataflow((scope) => {
    const input = new Input(scope, { weights: least });
    assert.throws(
      () => input.collection.reduce(() => [], { weights: least }),
      /"least" have no negate/,
    );
    input.collection.reduceCore(
      (_, [[, best]], output) => output.length === 0 || best < output[0][1] ? [[null, best]] : [],
      { weights: least },
    ).inspect((_, time, weight) => seen.push([time, weight]));
    return input;
  });
  for (const weight of [5, 7, 2]) {
    input.update(["k", null], weight);
    worker.commit();
  }
  assert.deepEqual(seen, [[0, 5], [2, 2]]);
});

Deno.test("distinct, count and threshold apply to every non-zero total, in any order of times", () => {
  check({ build: (a) => a.distinct(), model: (a) => ones(a.map(([d]) => d)) });
  check({ build: (a) => a.count(), model: ones });
  check({
    build: (a) => a.threshold(([k], n) => k + n * n - 1),
    model: (a) => a.map(([d, n]) => [d, d[0] + n * n - 1]),
  });
});

Deno.test("onTotals sees the old and new totals, with zero as absent", () => {
  const seen = [];
  using query = new Query((a) =>
    new Collection(
      onTotals(a, "totals", integers, (_out, _record, before, after) => seen.push([before, after])),
    )
  );
  query.insert(["a", "a"]);
  query.remove(["a"]);
  query.remove(["a"]);
  assert.deepEqual(seen, [[undefined, 2], [2, 1], [1, undefined]]);
});

Deno.test("reduce visits only changed keys, and keeps no history under incomparable times", () => {
  using worker = new Worker();
  let calls = 0;
  const { input, view, dataflow } = worker.dataflow((scope) => {
    const input = new Input(scope);
    const least = input.collection.enterAt(scope.iterative(), ([, v]) => v % 3)
      .reduce((_, values) => (calls++, [[values[0][0], 1]]));
    return {
      input,
      view: least.leave(scope).filter(([k]) => k === 0).view(),
      dataflow: scope.dataflow,
    };
  });
  for (let key = 0; key < 500; key++) input.insert([key, 0]);
  worker.commit();
  calls = 0;
  for (let i = 0; i < 3000; i++) {
    input.remove([0, i]);
    input.insert([0, i + 1]);
    worker.commit();
  }
  assert.deepEqual(contents(view), [[[0, 3000], 1]]);
  assert.ok(calls < 4 * 3000, `${calls} calls`);
  const rows = dataflow.operators.reduce((sum, operator) => sum + operator.rows, 0);
  assert.ok(rows < 2500, `${rows} rows held`);
});
