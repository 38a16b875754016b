import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../data/values/mod.ts";
import { Input, KeyedInput, Worker } from "../mod.ts";
import { readOnly } from "../operators/views/read_only.ts";
import { SortedCopy } from "../operators/views/sorted_copy.ts";
import { once, Query, signedQuery } from "./query.ts";

function keyed(options = { check: true }) {
  const worker = new Worker(options), seen = [];
  return worker.dataflow((scope) => {
    const table = new KeyedInput(scope, { name: "tasks" });
    const view = table.collection.inspect((row) => seen.push(row)).view();
    table.collection.stream.stage("own", (rows) => {
      for (const [[, value]] of rows) assert.notEqual(value, "poison", "poisoned");
    });
    const set = (key, value) => (table.set(key, value), worker.commit());
    return { worker, table, view, seen, set, [Symbol.dispose]: () => worker.dispose() };
  });
}

Deno.test("only the last write to a key in a commit is ever seen", () => {
  using app = keyed();
  const { table, worker, view, seen } = app;
  table.set(1, "poison");
  table.set(1, { a: 1, b: 1 });
  table.patch(1, { b: 2 });
  table.set(2, { a: 1 });
  table.delete(2);
  table.patch(2, { a: 2 });
  table.delete(3);
  worker.commit();
  app.set(1, { b: 2, a: 1 });
  assert.deepEqual(seen, [[1, { a: 1, b: 2 }]]);
  assert.deepEqual(view.snapshot(), seen);
});

Deno.test("a bad write is refused, and those before it are kept", () => {
  using app = keyed();
  const row = { tags: ["x"] };
  app.table.set([1, new Date(0)], row);
  row.tags.push("y");
  assert.throws(() => app.table.set(1, undefined), /Cannot set key 1: the row is undefined/);
  assert.throws(() => app.table.patch(1, [2]), /\[2\] is not a plain object/);
  assert.throws(() => app.table.patch(1, { at: new URL("a:b") }), /URL at value.at/);
  app.worker.commit();
  assert.deepEqual(app.view.get([1, new Date(0)]), { tags: ["x"] });
});

Deno.test("a snapshot and its rows keep their identity until they change", () => {
  using app = keyed();
  const { snapshot, subscribe } = app.view, renders = [];
  assert.equal(snapshot(), snapshot());
  const unsubscribe = subscribe(() => renders.push(snapshot()));
  app.set("b", { tags: [1] });
  app.set("a", { tags: [2] });
  app.set("a", { tags: [2] });
  assert.equal(renders.length, 2);
  assert.equal(snapshot(), renders[1]);
  assert.equal(renders[1][1], renders[0][0]);
  assert.equal(app.view.get("b"), renders[0][0][1]);
  assert.throws(() => app.view.get("b").tags.push(3), TypeError);
  unsubscribe();
  app.set("c", 0);
  assert.equal(renders.length, 2);
});

Deno.test("a snapshot is right after few changes or many, and earlier ones stay as they were", () => {
  const change = fc.tuple(fc.nat(40), fc.constantFrom(1, 1, 1, -1, -1, 3));
  const commits = fc.array(fc.array(change, { maxLength: 6 }), { maxLength: 25, size: "max" });
  const property = fc.property(commits, fc.nat(24), (commits, flood) => {
    using query = new Query((rows) => rows);
    const weights = new Map(), taken = [];
    commits.forEach((changes, i) => {
      if (i === flood) changes = Array.from({ length: 200 }, (_, n) => [100 + n, 1]);
      for (const [n, weight] of changes) {
        const total = (weights.get(n) ?? 0) + weight;
        if (total < 0) continue;
        weights.set(n, total);
        query.left.update([n % 7, { n }], weight);
      }
      query.worker.commit();
      const rows = [...weights].flatMap(([n, total]) => Array(total).fill([n % 7, { n }]));
      if (i % 3 !== 1) taken.push([query.view.snapshot(), rows.sort(compare)]);
    });
    for (const [snapshot, rows] of taken) assert.deepEqual(snapshot, rows);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

Deno.test("changing a date in a snapshot does not keep its row from going", () => {
  using app = keyed();
  app.set(1, new Date(0));
  app.view.get(1).setTime(5);
  app.set(1, new Date(9));
  assert.deepEqual(app.view.snapshot(), [[1, new Date(9)]]);
});

Deno.test("lookups find each key among many, and tell null from undefined", () => {
  using query = new Query((rows) => rows, {});
  query.insert([
    [null, "n"],
    [undefined, "u"],
    ...Array.from({ length: 3000 }, (_, i) => [i % 60, i]),
  ]);
  for (let key = 0; key < 60; key++) {
    assert.deepEqual(query.view.getAll(key), Array.from({ length: 50 }, (_, i) => key + 60 * i));
  }
  assert.deepEqual([null, undefined, 0.5].map((key) => query.view.get(key)), ["n", "u", undefined]);
  assert.throws(() => query.view.get(7), /Cannot look up 7: it has 50 rows/);
  query.insert(["bare"]);
  assert.throws(() => query.view.get(null), /"bare" is not a \[key, value\] pair/);
});

Deno.test("a left-joined row that gains its match is one update, and two matches two pairs", () => {
  using query = new Query((left, right) => left.leftJoin(right));
  const events = [];
  query.view.subscribeByKey((batch) => events.push(batch));
  query.insert([["k", "a"]]);
  query.insert([], [["k", "b"]]);
  assert.deepEqual(query.insert([], [["k", "c"]]), once(["k", ["a", "b"]], ["k", ["a", "c"]]));
  query.remove([], [["k", "b"]]);
  assert.deepEqual(events, [
    [{ type: "insert", key: "k", value: ["a", null] }],
    [{ type: "update", key: "k", value: ["a", "b"], previous: ["a", null] }],
    [{ type: "insert", key: "k", value: ["a", "c"] }],
    [{ type: "delete", key: "k", previous: ["a", "b"] }],
  ]);
});

Deno.test("entries keep a negative weight, and snapshots, lookups and events name its row", () => {
  using query = signedQuery((rows) => rows);
  const { view } = query, events = [], named = /the row \["k", 1\] has weight -1/;
  view.subscribeByKey((batch) => events.push(...batch));
  query.left.insert(["j", 1]);
  assert.throws(() => query.remove([["k", 1]]), named);
  assert.deepEqual(query.commit(), [[["j", 1], 1], [["k", 1], -1]]);
  assert.throws(view.snapshot, named);
  assert.throws(() => view.get("k"), named);
  query.insert([["k", 1]]);
  assert.deepEqual(view.snapshot(), [["j", 1]]);
  assert.deepEqual(events, [{ type: "insert", key: "j", value: 1 }]);
});

Deno.test("a listener that throws stops no other, and one that writes keeps the order", () => {
  using app = keyed();
  const heard = [];
  app.view.subscribe(([[[key]]]) => {
    if (key < 3) app.set(key + 1, "more");
    if (key === 1) throw new Error("listener");
  });
  app.view.subscribe(([[[key]]]) => heard.push(key));
  assert.throws(() => app.set(1, "first"), /listener/);
  assert.deepEqual(heard, [1, 2, 3]);
});

Deno.test("one listener's error does not break into another's commit", () => {
  using app = keyed();
  let finished = false;
  app.view.subscribe(([[[key]]]) => assert.equal(key, 2));
  app.view.subscribe(([[[key]]]) => {
    if (key !== 1) return;
    app.set(2, "second");
    finished = true;
  });
  assert.throws(() => app.set(1, "first"), /1 !== 2/);
  assert.ok(finished);
});

Deno.test("a row of vast weight is refused, not listed", () => {
  const named = /the row \[0, 0\] has weight 1000000000000, not one from 1 to 1000000/;
  using query = new Query((rows) => rows);
  query.view.subscribeByKey(() => {});
  query.left.update([0, 0], 1e12);
  assert.throws(() => query.commit(), named);
  assert.throws(query.view.snapshot, named);
  assert.throws(() => query.view.getAll(0), named);
  const ordered = (rows) => (rows.orderedView({ by: 1 }), rows);
  for (const build of [ordered, (rows) => rows.nest(rows, { as: "all", on: [0, 0] })]) {
    using other = new Query(build);
    other.left.update([0, 0], 1e12);
    assert.throws(() => other.commit(), named);
  }
});

Deno.test("a view read between the steps of a commit shows all of it or none", () => {
  using app = keyed({ budget: { work: 16 } });
  const { worker, table, view } = app, keys = Array.from({ length: 200 }, (_, i) => i), heard = [];
  view.subscribe((changes) => heard.push(changes.length));
  for (let time = 1; time < 30; time++) {
    for (const key of keys) table.set(key, time);
    table.advanceTo(time);
    for (let steps = 0; worker.busy; steps++) {
      worker.step();
      if (time === 1 || steps !== time * 2) continue;
      const values = view.snapshot().map(([, value]) => value);
      assert.deepEqual([values.length, new Set(values).size], [200, 1]);
    }
  }
  assert.deepEqual(heard, [200, ...Array(28).fill(400)]);
});

Deno.test("a slow reader starts from the contents, gets merged changes, and ends at close", async () => {
  using app = keyed();
  app.set("a", 0);
  const reader = app.view.stream().getReader();
  assert.deepEqual((await reader.read()).value, [[["a", 0], 1]]);
  await new Promise((resolve) => setTimeout(resolve));
  for (let i = 1; i <= 1000; i++) app.set("a", i);
  assert.deepEqual((await reader.read()).value.sort(compare), [[["a", 0], -1], [["a", 1000], 1]]);
  const waiting = reader.read();
  app.table.set("b", 0);
  app.table.close();
  app.worker.commit();
  assert.deepEqual((await waiting).value, [[["b", 0], 1]]);
  assert.ok((await reader.read()).done);
});

Deno.test("a waiting reader can leave, and never takes failure or disposal for the end", async () => {
  using app = keyed();
  const [leaving, failing] = [app.view[Symbol.asyncIterator](), app.view[Symbol.asyncIterator]()];
  const [left, failed] = [leaving.next(), failing.next()];
  await leaving.return();
  assert.ok((await left).done);
  assert.throws(() => app.set(1, "poison"), /poisoned/);
  await assert.rejects(failed, /"own".*poisoned/);

  using other = keyed();
  const waiting = other.view.stream().getReader().read();
  other.view.dispose();
  await assert.rejects(waiting, /it has been disposed of/);
  assert.throws(other.view.snapshot, /it has been disposed of/);
  other.set(1, "still running");
  assert.equal(other.seen.length, 1);
});

Deno.test("a view of a table, and readers at any pace, agree with a map through paused commits", async () => {
  using worker = new Worker({ check: true, budget: { work: 50 } });
  const [table, view] = worker.dataflow((scope) => {
    const table = new KeyedInput(scope);
    return [table, table.collection.view()];
  });
  const model = new Map(), rows = () => [...model.values()].sort(compare);
  const readers = [1, 2, 7].map((pace) => ({ pace, next: view[Symbol.asyncIterator](), has: [] }));
  for (let round = 1; round <= 21; round++) {
    for (let i = 0; i < (round % 3 === 0 ? 3 : 400); i++) {
      const id = (i * 7 + round * 31) % 300,
        key = id % 2 === 0 ? id : [id],
        value = (i + round) % 4;
      if (value === 0) (table.delete(key), model.delete(id));
      else (table.set(key, { value }), model.set(id, [key, { value }]));
    }
    table.set(-1, round);
    model.set(-1, [-1, round]);
    worker.commit();
    assert.deepEqual([...view.entries()].sort(compare), once(...rows()));
    for (const reader of readers.filter(({ pace }) => round % pace === 0)) {
      const now = rows(), { value } = await reader.next.next();
      const beyond = (these, those, weight) => {
        const known = new Set(those.map((row) => JSON.stringify(row)));
        return these.filter((row) => !known.has(JSON.stringify(row))).map((row) => [row, weight]);
      };
      const net = [...beyond(now, reader.has, 1), ...beyond(reader.has, now, -1)];
      assert.deepEqual(value.sort(compare), net.sort(compare));
      reader.has = now;
    }
  }
});

Deno.test("an operator with no options says so", () => {
  const calls = {
    groupBy: (rows) => rows.groupBy("id"),
    nest: (rows) => rows.nest(rows),
    orderedView: (rows) => rows.orderedView(),
    topK: (rows) => rows.topK(null),
  };
  for (const [name, call] of Object.entries(calls)) {
    using worker = new Worker();
    assert.throws(
      () => worker.dataflow((scope) => call(new KeyedInput(scope).rows)),
      new RegExp(`Cannot add operator "${name}": it needs an object of`),
    );
  }
});

Deno.test("a parent that is no object is blamed on nest", () => {
  const query = new Query((left, right) => left.nest(right, { as: "all", on: [String, String] }));
  assert.throws(() => query.insert([1]), /"nest".*The parent 1 is not a plain object/s);
  query.worker.dispose();
});

Deno.test("a key's deletes and inserts pair up, however far apart they come", () => {
  const change = fc.tuple(fc.nat(3), fc.nat(4), fc.constantFrom(1, 2, -1));
  const property = fc.property(fc.array(change, { maxLength: 25, size: "max" }), (changes) => {
    using query = new Query((rows) => rows);
    // Enough copies of the values that go for no weight to fall below zero.
    for (const [key, value] of changes) query.left.update([key, value], 1);
    query.worker.commit();
    let events = [], net = [];
    query.view.subscribeByKey((given) => events = given);
    query.view.subscribe((given) => net = given);
    for (const [key, value, weight] of changes) query.left.update([key, value], weight);
    query.worker.commit();
    for (let key = 0; key < 4; key++) {
      const copies = (sign) =>
        net.flatMap(([[k, v], w]) => k === key && w * sign > 0 ? Array(w * sign).fill(v) : [])
          .sort();
      const own = events.filter((event) => event.key === key);
      const given = (field) => own.filter((e) => field in e).map((e) => e[field]).sort();
      assert.deepEqual([given("value"), given("previous")], [copies(1), copies(-1)]);
      assert.equal(own.length, Math.max(copies(1).length, copies(-1).length));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

Deno.test("a snapshot is in the order of compare, whatever the shapes of its records", () => {
  const paths = [["a"], ["a", "b"], ["a", "b", "c"], ["z"], ["z", "y"]];
  const records = [...paths, [], [1], [1, 2], [NaN, 0], [-Infinity], [null, 1], 7, "s", null, {}];
  using query = new Query((rows) => rows);
  query.insert(records.toReversed());
  assert.deepEqual(query.view.snapshot(), records.toSorted(compare));
});

Deno.test("a stream starts when its view is ready, even if that is empty", async () => {
  for (const make of [(rows) => rows.view(), (rows) => rows.orderedView({ by: (n) => n })]) {
    using worker = new Worker();
    worker.commit();
    const view = worker.dataflow((scope) => make(new Input(scope).collection));
    const reader = view.stream().getReader();
    let first;
    const reading = reader.read().then(({ value }) => first = value);
    worker.step();
    await new Promise((resolve) => setTimeout(resolve));
    assert.deepEqual([view.status, first], ["pending", undefined]);
    worker.commit();
    assert.deepEqual([view.status, await reading], ["ready", []]);
    await reader.cancel();
  }
});

Deno.test("a pager hears of a row outside its window", () => {
  using worker = new Worker();
  const [input, page] = worker.dataflow((scope) => {
    const input = new Input(scope);
    return [input, input.collection.orderedView({ by: (n) => n, limit: 1 })];
  });
  const heard = [];
  page.subscribe((edits) => heard.push([edits.length, page.total, page.snapshot()]));
  for (const n of [1, 2]) input.insert(n), worker.commit();
  assert.deepEqual(heard, [[1, 1, [1]], [0, 2, [1]]]);
  assert.equal(heard[0][2], heard[1][2]);
});

Deno.test("a snapshot follows rows that come and go beside each other, in any order", () => {
  const rounds = fc.array(fc.array(fc.nat(5), { maxLength: 4 }), { minLength: 8 });
  const property = fc.property(rounds, (rounds) => {
    const sorted = new SortedCopy({ of: (row) => row }), rows = new Set();
    for (const round of rounds) {
      for (const n of round) sorted.add(n, rows.delete(n) ? -1 : (rows.add(n), 1));
      assert.deepEqual(sorted.snapshot(), [...rows].sort());
    }
  });
  fc.assert(property, { seed: 2 });
});

Deno.test("a list that is too long to freeze refuses every method that would change it", () => {
  assert.ok(Object.isFrozen(readOnly([3, 1, 2], 3)));
  const rows = readOnly([3, 1, 2], 2);
  for (const name of Object.getOwnPropertyNames(Array.prototype)) {
    for (const args of [[0, 1], [(a, b) => a - b]]) {
      try {
        rows[name](...args);
      } catch { /* Refused, or given the wrong arguments. */ }
    }
    assert.deepEqual(rows, [3, 1, 2], name);
  }
  assert.throws(() => rows.sort(), /Cannot call sort on a snapshot: it is read-only/);
  assert.deepEqual([rows.slice().sort(), structuredClone(rows)], [[1, 2, 3], [3, 1, 2]]);
});

Deno.test("a long snapshot cannot be sorted in place, and follows rows that change", () => {
  using app = keyed({});
  for (let key = 0; key < 1500; key++) app.table.set(key, 5);
  app.set(0, 5);
  const before = app.view.snapshot();
  assert.throws(() => before.reverse(), TypeError);
  for (const value of [9, 1]) {
    app.set(700, value);
    assert.deepEqual(app.view.snapshot(), before.with(700, [700, value]));
  }
});
