// A callback can tell equal rows apart by their order, so a removal must look like its insertion.

import assert from "node:assert/strict";
import fc from "fast-check";
import { FieldOrders } from "../../data/values/field_orders.ts";
import { canonicalCopy } from "../../data/values/copy.ts";
import { count, Input, KeyedInput, min, Worker } from "../../mod.ts";
import { Group } from "../../timely/mod.ts";
import { contents } from "../_histories.ts";
import { consolidateStream, UnorderedCollectionInput, upsert } from "../mod.ts";

const text = (row) =>
  JSON.stringify(row, (_, x) => x instanceof Map || x instanceof Set ? [...x] : x);

const TWINS = [
  [{ a: 1, b: 2 }, { b: 2, a: 1 }],
  [[{ of: { a: 1, b: 2 } }], [{ of: { b: 2, a: 1 } }]],
  [new Set(["b", "a"]), new Set(["a", "b"])],
  [new Map([[2, { a: 1, b: 2 }], [1, 0]]), new Map([[1, 0], [2, { b: 2, a: 1 }]])],
];

Deno.test("removing an equal row takes back what its insertion made, in every input", () => {
  for (const [first, second] of TWINS) {
    using worker = new Worker();
    const { bag, table, loose, commands, views } = worker.dataflow((scope) => {
      const bag = new Input(scope), table = new KeyedInput(scope), commands = new Input(scope);
      const loose = new UnorderedCollectionInput(scope);
      const all = [bag.collection, table.collection, loose.collection, upsert(commands.collection)];
      return { bag, table, loose, commands, views: all.map((rows) => rows.map(text).view()) };
    });
    const commit = () => (loose.capability.downgrade(worker.time + 1), worker.commit());
    bag.insert(first), loose.update(loose.capability, first, 1);
    for (const row of [first, second]) {
      table.set(1, row), table.set(first, 0), commands.insert([1, row]);
      commit();
    }
    assert.deepEqual(views.map((view) => contents(view).length), [1, 2, 1, 1]);
    bag.remove(second), loose.update(loose.capability, second, -1);
    table.delete(1), table.delete(second), commands.insert([1, undefined]);
    commit();
    assert.deepEqual(views.map(contents), [[], [], [], []]);
  }
});

Deno.test("rows keep the first order met, even where memory for orders runs out", () => {
  const orders = new FieldOrders(), keys = (row) => Object.keys(canonicalCopy(row, orders));
  assert.deepEqual([keys({ z: 1, a: 1 }), keys({ a: 1, z: 1 })], [["z", "a"], ["z", "a"]]);
  for (let i = 0; i < 20_000; i++) keys({ [`a long name of a field, ${i}`]: 1, b: 1 });
  assert.deepEqual(keys({ a: 1, z: 1 }), ["z", "a"]);
  const late = "a field that no row has had before this one";
  assert.deepEqual(keys({ z: 1, [late]: 1 }), keys({ [late]: 1, z: 1 }));
  assert.deepEqual(keys(JSON.parse('{ "__proto__": 1, "y": 1 }')).length, 2);
  assert.deepEqual(keys(JSON.parse('{ "y": 1, "__proto__": 1 }')).length, 2);
});

// Each makes equal objects and sets in two orders, and then keeps them in some operator's state.
const twin = (n) =>
  n % 2 === 0 ? { a: n >> 2, b: 0, c: new Set([1, 2]) } : { b: 0, a: n >> 2, c: new Set([2, 1]) };
const keyed = (rows) => rows.map((n) => [twin(n), n & 2]);
const valued = (rows) => rows.map((n) => [n & 2, twin(n)]);
const QUERIES = {
  distinct: (rows) => rows.map(twin).distinct(),
  count: (rows) => rows.map(twin).count(),
  consolidate: (rows) => rows.map(twin).consolidate(),
  consolidateStream: (rows) => consolidateStream(rows.map(twin)),
  inspect: (rows) => rows.map(twin).inspect(() => {}),
  "an outer join's lone rows": (rows) => keyed(rows).fullJoin(keyed(rows.filter((n) => n < 3))),
  antijoin: (rows) => keyed(rows).antijoin(rows.filter((n) => n < 3).map(twin).distinct()),
  "groupBy's figures": (rows) => rows.groupBy((n) => n & 2, { least: min(twin) }),
  iterate: (rows) => rows.map(twin).iterate((all) => all.distinct()),
  groupBy: (rows) => rows.groupBy(twin, { n: count() }),
  topK: (rows) => valued(rows).topK({ limit: 1, by: "a" }),
  "reduce's keys": (rows) => keyed(rows).reduce((_, values) => [[values.length, 1]]),
  "reduce's results": (rows) => rows.map((n) => [0, n]).reduce((_, [[n]]) => [[twin(n), 1]]),
  "join's keys": (rows) => keyed(rows).join(keyed(rows.map((n) => n ^ 1).filter((n) => n < 6))),
  "a join of two orders": (rows) =>
    keyed(rows.filter((n) => n % 2 === 0)).join(keyed(rows.filter((n) => n % 2 === 1))),
  "a join of an input on a callback's keys": (rows) =>
    rows.joinOn(rows.filter((n) => n < 6), twin, (n) => twin(n ^ 1)),
  "an index of an input by a callback's keys": (rows) =>
    rows.keyBy(twin).arrangeByKey().asCollection(),
  "topK of keyed results": (rows) => rows.map(twin).keyBy("b").topK({ limit: 1, by: "a" }),
  "join's values": (rows) => valued(rows).join(rows.map((n) => [n & 2, n])),
  arrangement: (rows) => keyed(rows).arrangeByKey().asCollection(),
};

for (const [name, query] of Object.entries(QUERIES)) {
  Deno.test(`what ${name} takes back looks like what it sent, in both forms`, () => {
    const history = fc.array(fc.uniqueArray(fc.nat(7)), { minLength: 2 });
    const property = fc.property(history, fc.boolean(), (states, isArranged) => {
      using worker = new Worker();
      const [input, view] = worker.dataflow((scope) => {
        const input = new Input(scope);
        // In a loop, times are partially ordered, and so all state is in arrangements.
        const rows = isArranged ? input.collection.enter(scope.iterative()) : input.collection;
        const texts = query(rows).map(text);
        return [input, (isArranged ? texts.leave(scope) : texts).view()];
      });
      let present = [];
      for (const state of [...states, []]) {
        for (const n of present) if (!state.includes(n)) input.remove(n);
        for (const n of state) if (!present.includes(n)) input.insert(n);
        present = state;
        worker.commit();
      }
      assert.deepEqual(contents(view), []);
    });
    fc.assert(property, { seed: 15, numRuns: 60 });
  });
}

Deno.test("rows that two workers met in different orders are alike where they come together", () => {
  using group = new Group(2);
  const copies = group.dataflow((scope) => {
    const input = new Input(scope), rows = input.collection.keyBy("a");
    const kept = [
      rows.topK({ limit: 1, by: "b" }),
      rows.join(rows),
      rows.arrangeByKey().asCollection(),
    ];
    const alone = input.collection.joinOn(input.collection, "b", "a");
    return { input, views: [...kept, alone].map((each) => each.map(text).view()) };
  });
  copies[0].input.insert({ a: 1, b: 1 });
  group.commit();
  copies[1].input.remove({ b: 1, a: 1 });
  group.commit();
  assert.deepEqual(copies[0].views.map(contents), [[], [], [], []]);
});
