import assert from "node:assert/strict";
import { wrappingWeights } from "../../lattice/mod.ts";
import { Input, Worker } from "../../mod.ts";
import { Query } from "../../specs/query.ts";
import { scan, sorted } from "../../trace/mod.ts";

const size = (_key, values) => [[values.length, 1]];

Deno.test("a reduction builds the index of its result, if another operator wants that", () => {
  const operatorsOf = (use) => {
    using worker = new Worker();
    return worker.dataflow((scope) => {
      use(new Input(scope).collection.reduce(size));
      return scope.dataflow;
    }).operators.map(({ name }) => name);
  };
  assert.deepEqual(operatorsOf((sizes) => sizes.view()), ["input", "reduce", "view"]);
  assert.deepEqual(operatorsOf((sizes) => sizes.arrangeByKey()), ["input", "arrange", "reduce"]);
});

Deno.test("an index with options is a new one, even of rows that are indexed already", () => {
  using worker = new Worker();
  const [input, reader] = worker.dataflow((scope) => {
    const input = new Input(scope), rows = input.collection.arrangeByKey().asCollection();
    return [input, rows.arrangeByKey({ layout: sorted }).reader()];
  });
  for (const key of [3, 1, 2]) input.insert([key, null]);
  worker.commit();
  assert.deepEqual([...scan(reader, { from: 2 })], [[2, null, 1], [3, null, 1]]);
});

Deno.test("a collection with weights of its own is signed", () => {
  using worker = new Worker();
  const [input, view] = worker.dataflow((scope) => {
    const input = new Input(scope, { weights: wrappingWeights(32) });
    return [input, input.collection.count().view()];
  });
  input.remove("owed");
  worker.commit();
  assert.deepEqual(view.snapshot(), [["owed", -1]]);
});

Deno.test("a key below zero is an error in a join whose other side is signed", () => {
  using query = new Query((rows, keys) => rows.negate().antijoin(keys));
  assert.throws(() => query.remove([], ["key"]), /"antijoin".*removed more often/);
  assert.deepEqual(query.insert([["key", 1]], ["key"]), [[["key", 1], -1]]);
});

Deno.test("a threshold's result must be a weight", () => {
  using query = new Query((rows) => rows.threshold((row) => row / 2));
  assert.deepEqual(query.insert([4]), [[4, 2]]);
  assert.throws(() => query.insert([1]), /"threshold".*0\.5.*\(on 1\)/);
  assert.deepEqual(query.remove([1]), [[4, 2]]);
});
