import assert from "node:assert/strict";
import { compare } from "../data/values/mod.ts";
import { Input, KeyedInput, Worker } from "../mod.ts";
import { Random } from "./oracle/random.ts";
import { once, Query, signedQuery } from "./query.ts";

const self = (x) => x;

Deno.test("a row takes as many places in a top-k as its weight", () => {
  using query = new Query((rows) => rows.topK({ by: self, limit: 2 }));
  assert.deepEqual(query.insert([[0, "a"], [0, "a"], [0, "a"], [0, "b"]]), [[[0, "a"], 2]]);
  assert.deepEqual(query.remove([[0, "a"], [0, "a"]]), once([0, "a"], [0, "b"]));
  query.left.update([0, "A"], 2 ** 50);
  assert.deepEqual(query.commit(), [[[0, "A"], 2]]);
});

Deno.test("a tie breaks by the whole row, whatever the order of arrival or direction", () => {
  const rows = [[0, { rank: 1, name: "x" }], [0, { rank: 1, name: "y" }]];
  for (const order of [rows, rows.toReversed()]) {
    for (const descending of [false, true]) {
      using query = new Query((all) => all.topK({ by: (row) => row.rank, limit: 1, descending }));
      query.insert([order[0]]);
      assert.deepEqual(query.insert([order[1]]), once(rows[0]));
    }
  }
});

Deno.test("a top-k of deep groups with signed weights equals sorting, and sends net changes", () => {
  for (let seed = 0; seed < 8; seed++) {
    const random = new Random(seed), totals = new Map<number, number>(), sent = [];
    const offset = random.pick([0, 3, 700]), limit = random.pick([1, 40, Infinity]);
    const by = (x: number) => x % 50, budget = seed % 2 ? { work: 100 } : undefined;
    using query = signedQuery(
      (rows) =>
        rows.topK({ by, offset, limit, descending: true }).inspect((row) => sent.push(row[1])),
      { budget },
    );
    const change = (x: number, weight: number) => {
      totals.set(x, (totals.get(x) ?? 0) + weight);
      query.left.update([0, x], weight);
    };
    for (let commit = 0; commit < 12; commit++) {
      for (let n = random.pick([1, 20, 2000]); n > 0; n--) {
        change(random.below(5000), random.pick([1, 1, 3, -1]));
      }
      // Most rows go, so that the tree shrinks too.
      if (commit % 4 === 3) {
        for (const [x, n] of totals) if (n !== 0 && random.chance(0.97)) change(x, -n);
      }
      const expected = [...totals].flatMap(([x, n]) => Array(Math.max(n, 0)).fill(x))
        .sort((x, y) => by(y) - by(x) || x - y).slice(offset, offset + limit).sort(compare);
      sent.length = 0;
      query.commit();
      assert.deepEqual(query.view.snapshot().map(([, x]) => x), expected, `seed ${seed}`);
      assert.equal(new Set(sent).size, sent.length);
    }
  }
});

function ordered(options, workerOptions = { check: true }) {
  const worker = new Worker(workerOptions);
  return worker.dataflow((scope) => {
    const table = new KeyedInput(scope);
    const view = table.rows.orderedView({ key: "id", ...options });
    return { worker, table, view, [Symbol.dispose]: () => worker.dispose() };
  });
}

Deno.test("several sort keys each have a direction and a place for nulls", () => {
  using list = ordered({
    by: [{ by: "a", nulls: "last" }, { by: (row) => row.b, descending: true, nulls: "first" }],
  });
  const rows = [[1, null], [1, "\u{1F680}"], [1, "\uFF5E"], [2, "a"], [undefined, "b"], [null, "a"]]
    .map(([a, b], id) => ({ id, a, b }));
  for (const row of rows.toReversed()) list.table.set(row.id, row);
  list.worker.commit();
  assert.deepEqual(list.view.snapshot(), rows);
});

Deno.test("edits lead from each window to the next, through commits, pauses and moves", () => {
  const kinds = new Set();
  for (let seed = 0; seed < 30; seed++) {
    const random = new Random(seed), rows = new Map(), followed = [];
    let bounds = { offset: random.below(4), limit: random.pick([0, 1, 6, 50, Infinity]) },
      complete = [];
    using list = ordered({ by: "rank", ...bounds }, { check: seed < 5, budget: { work: 8 } });
    const { worker, table, view } = list;
    view.subscribe((edits) => {
      for (const { type, index, from = index, row, previous = row } of edits) {
        kinds.add(type);
        if (type !== "insert") assert.equal(followed.splice(from, 1)[0], previous);
        if (type !== "remove") followed.splice(index, 0, row);
        assert.equal(previous.id, row.id);
      }
    });
    const windowOf = (all) => all.slice(bounds.offset, bounds.offset + bounds.limit);
    const move = () => view.moveTo(bounds = { offset: random.below(30), limit: random.below(30) });
    for (let time = 1; time < 15; time++) {
      for (let n = random.pick([1, 5, 80]); n > 0; n--) {
        const id = random.below(100), row = { id, rank: random.below(40), note: random.below(3) };
        if (random.chance(0.3)) rows.delete(id), table.delete(id);
        else rows.set(id, row), table.set(id, row);
      }
      const before = windowOf(complete);
      complete = [...rows.values()].sort((x, y) => x.rank - y.rank || compare(x, y));
      table.advanceTo(time);
      for (let moved = false; worker.busy;) {
        worker.step();
        if (random.chance(0.05)) move(), moved = true;
        if (moved || !random.chance(0.2)) continue;
        const seen = view.snapshot();
        assert.ok(compare(seen, before) === 0 || compare(seen, windowOf(complete)) === 0);
      }
      if (random.chance(0.3)) move();
      assert.deepEqual(view.snapshot(), windowOf(complete), `seed ${seed}`);
      assert.equal(view.total, rows.size);
      assert.equal(followed.length, view.snapshot().length);
      followed.forEach((row, i) => assert.equal(row, view.snapshot()[i]));
    }
  }
  assert.deepEqual([...kinds].sort(), ["insert", "move", "remove", "update"]);
});

Deno.test("a window moves without reading its rows again, and ignores changes beyond it", () => {
  let reads = 0;
  using list = ordered({ by: (row) => (reads++, row.id), limit: 3 });
  const { worker, table, view } = list;
  for (let id = 0; id < 1000; id++) table.set(id, { id });
  worker.commit();
  const first = view.snapshot();
  table.delete(999);
  worker.commit();
  assert.equal(view.snapshot(), first);
  reads = 0;
  view.moveTo({ offset: 2 });
  assert.deepEqual(view.snapshot(), [{ id: 2 }, { id: 3 }, { id: 4 }]);
  assert.equal(view.snapshot()[0], first[2]);
  assert.equal(reads, 0);
  assert.throws(() => view.moveTo({ limit: -1 }), /the limit -1 is not a whole number/);
});

Deno.test("an ordered view names a negative row, and its reader gets the latest window", async () => {
  using worker = new Worker();
  const [input, view] = worker.dataflow((scope) => {
    const input = new Input<number>(scope, { signed: true });
    return [input, input.collection.orderedView({ by: self, limit: 2 })];
  });
  input.remove(9);
  worker.commit();
  assert.throws(view.snapshot, /the row 9 has weight -1/);
  input.insert(9);
  worker.commit();
  const reader = view.stream().getReader();
  assert.deepEqual((await reader.read()).value, []);
  for (const x of [3, 2, 1]) input.insert(x), worker.commit();
  assert.deepEqual((await reader.read()).value, [1, 2]);
  await reader.cancel();
});

Deno.test("children nest to any depth, in order and limited", () => {
  using query = new Query((people) => {
    const options = { as: "children", on: ["id", "parent"], by: "id", descending: true, limit: 2 };
    const parents = people.nest(people.nest(people, options), options);
    return parents.filter(({ parent }) => parent === null);
  });
  const person = (id, parent, children?) => children ? { id, parent, children } : { id, parent };
  query.insert([
    person(1, null),
    person(2, 1),
    person(3, 1),
    person(4, 1),
    person(5, 4),
    person(6, 2),
  ]);
  assert.deepEqual(query.view.snapshot(), [
    person(1, null, [person(4, 1, [person(5, 4)]), person(3, 1, [])]),
  ]);
  query.remove([person(4, 1)]);
  assert.deepEqual(query.view.snapshot(), [
    person(1, null, [person(3, 1, []), person(2, 1, [person(6, 2)])]),
  ]);
});

Deno.test("bad bounds and orders are refused while building", () => {
  const refused = (options, message) =>
    assert.throws(() => new Query((rows) => rows.topK(options)), message);
  refused({ by: self, limit: 1.5 }, /"topK": the limit 1.5 is not a whole number/);
  refused({ by: self, limit: 1, offset: -1 }, /the offset -1/);
  refused({ by: self, limit: 1, nulls: "top" }, /nulls is "top"/);
  refused({ limit: 1 }, /undefined is neither a field name nor a function/);
});
