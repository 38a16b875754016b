// Kinds of wrong answer that users of other incremental engines have met.

import assert from "node:assert/strict";
import { hash } from "../data/values/mod.ts";
import { Input, Worker } from "../mod.ts";
import { Random } from "./oracle/random.ts";
import { once, Query } from "./query.ts";

const least = (_key, values) => [[values[0][0], 1]];

const hops = (edges, roots) => {
  const start = roots.map((node) => [node, 0]);
  return start.iterate((found, loop) =>
    found.joinMap(edges.enter(loop), (_from, n, to) => [to, n + 1])
      .concat(start.enter(loop))
      .reduce(least)
  );
};

Deno.test("300,000 rows survive distinct, consolidate and a join, though hashes collide", () => {
  const rows = Array.from({ length: 300_000 }, (_, id) => ({ id, title: `Issue ${id}` }));
  assert.ok(new Set(rows.map((row) => hash(row))).size < rows.length, "no hashes collide");
  using worker = new Worker();
  const seen = new Uint8Array(rows.length);
  const [left, right] = worker.dataflow((scope) => {
    const [left, right] = [new Input(scope), new Input(scope)];
    left.collection.distinct().consolidate().map((row) => ["all", row]).join(right.collection)
      .inspect(([, [row]], _time, weight) => seen[row.id] += weight);
    return [left, right];
  });
  for (const row of rows) left.insert(row);
  right.insert(["all", null]);
  worker.commit();
  assert.equal(seen.findIndex((weight) => weight !== 1), -1);
});

Deno.test("keys match by value", () => {
  const keys = () => [
    new Date(5),
    [1, "a"],
    { a: 1, b: [2] },
    new Map([[1, 2]]),
    new Set(["x"]),
    ...[0, 1, 127, 129, 70_000].map((length) => new Uint8Array(length).fill(7)),
  ];
  using query = new Query((a, b) => a.joinMap(b, (_key, x, y) => [x, y]));
  const numbered = () => keys().map((key, i) => [key, i]);
  assert.deepEqual(query.insert(numbered(), numbered()), once(...keys().map((_, i) => [i, i])));
  assert.deepEqual(query.remove(numbered()), []);
});

Deno.test("values that differ are never merged", () => {
  const date = new Date(0);
  const values = [
    ...[1, "1", 1n, true, [1], NaN, null, undefined, 0, "", "A", "Ł", [], {}],
    ...[date, date.toISOString(), new Map([[1, 2]]), new Map([[1, 3]]), 2 ** 32 + 1, 1.5],
  ];
  const queries = {
    distinct: (a) => a.distinct(),
    consolidate: (a) => a.consolidate(),
    count: (a) => a.count().map(([x]) => x),
    join: (a) => a.map((x) => [x, x]).joinMap(a.map((x) => [x, x]), (_key, _x, y) => y),
    reduce: (a) => a.map((x) => [0, x]).reduce((_key, all) => all).map(([, x]) => x),
  };
  for (const [name, build] of Object.entries(queries)) {
    using query = new Query(build);
    assert.deepEqual(query.insert(values), once(...values), name);
    assert.deepEqual(query.remove(values.slice(1)), once(1), name);
  }
});

Deno.test("NaN equals NaN, and -0 equals 0", () => {
  using query = new Query((a) => a.count().map(([, n]) => n));
  assert.deepEqual(query.insert([NaN, 0 / 0, 0, -0, [0], [-0]]), [[2, 3]]);
});

Deno.test("opaque objects are refused at insert", () => {
  class Secret {
    #value = 1;
    get value() {
      return this.#value;
    }
  }
  using query = new Query((a) => a);
  assert.throws(() => query.left.insert({ link: new URL("https://example.com") }), TypeError);
  assert.throws(() => query.left.insert([new Secret()]), TypeError);
  assert.deepEqual(query.insert([1]), once(1));
});

Deno.test("strings are in code point order", () => {
  using query = new Query((a) => a.reduce(least));
  assert.deepEqual(query.insert([[0, "\u{1F680}"], [0, "\uFF5E"]]), once([0, "\uFF5E"]));
});

Deno.test("changing a row after handing it in has no effect", () => {
  using query = new Query((a) => a.distinct(), {});
  const row = { id: 1, tags: ["a"], at: new Date(1) };
  const original = structuredClone(row);
  query.left.insert(row);
  row.tags.push("b");
  row.at.setTime(2);
  assert.deepEqual(query.commit(), once(original));
  assert.deepEqual(query.remove([original]), []);
});

Deno.test("changing a row read from a view throws or has no effect", () => {
  const shapes = [(a) => a, (a) => a.map((row) => ({ ...row })).distinct()];
  for (const build of shapes) {
    using query = new Query(build, {});
    const row = { tags: ["a"], at: new Date(1) };
    const [[read]] = query.insert([row]);
    Reflect.set(read, "extra", 1);
    Reflect.set(read.tags, 0, "b");
    read.at.setTime(2);
    assert.deepEqual(query.commit(), once(row));
    assert.deepEqual(query.remove([row]), []);
  }
});

Deno.test("a callback that throws once leaves an error, and never a gap", () => {
  const builds = {
    map: (a, trip) => a.map(trip),
    filter: (a, trip) => a.filter(trip),
    join: (a, trip) => a.joinMap(a, trip),
    reduce: (a, trip) => a.reduce((key) => [[trip(key), 1]]),
    loop: (a, trip) => a.iterate((rows) => rows.map(trip).distinct()),
  };
  for (const [name, build] of Object.entries(builds)) {
    const cause = new Error("once");
    let armed = false;
    const trip = (x) => {
      if (!armed) return x;
      armed = false;
      throw cause;
    };
    using query = new Query((a) => build(a, trip), {});
    query.insert([[1, 1]]);
    armed = true;
    assert.throws(() => query.insert([[2, 2]]), { cause }, name);
    assert.throws(() => query.insert([[3, 3]]), { cause }, name);
    assert.equal(query.view.status, "error", name);
  }
});

Deno.test("an antijoin against two matches gives nothing, not a negative row", () => {
  using query = new Query((a, b) => a.antijoin(b));
  assert.deepEqual(query.insert([["k", 1]], ["k", "k"]), []);
  assert.deepEqual(query.remove([], ["k"]), []);
  assert.deepEqual(query.remove([], ["k"]), once(["k", 1]));
});

Deno.test("a folder stays while it has any file", () => {
  using query = new Query((folders, files) => folders.semijoin(files.map(([id]) => id).distinct()));
  assert.deepEqual(query.insert([[1, "docs"]], [[1, "a"], [1, "b"]]), once([1, "docs"]));
  assert.deepEqual(query.remove([], [[1, "a"]]), once([1, "docs"]));
  assert.deepEqual(query.remove([], [[1, "b"]]), []);
});

Deno.test("a minimum follows removals, may be zero, and goes with its group", () => {
  using query = new Query((a) => a.reduce(least));
  assert.deepEqual(query.insert([["k", 4], ["k", 0], ["k", 9]]), once(["k", 0]));
  assert.deepEqual(query.remove([["k", 0], ["k", 4]]), once(["k", 9]));
  assert.deepEqual(query.remove([["k", 9]]), []);
});

Deno.test("results do not depend on batching", () => {
  const edges = [["a", "b"], ["b", "c"], ["a", "c"]];
  using singly = new Query(hops);
  using together = new Query(hops);
  for (const edge of edges) singly.insert([edge]);
  const expected = once(["a", 0], ["b", 1], ["c", 1]);
  assert.deepEqual(singly.insert([], ["a"]), expected);
  assert.deepEqual(together.insert(edges, ["a"]), expected);
  together.remove(edges);
  assert.deepEqual(edges.map((edge) => together.insert([edge])).at(-1), expected);
});

Deno.test("a cycle does not keep itself alive", () => {
  using query = new Query(hops);
  assert.equal(query.insert([[0, 1], [1, 2], [2, 1]], [0]).length, 3);
  assert.deepEqual(query.remove([[0, 1]]), once([0, 0]));
});

Deno.test("a loop whose body does not consolidate ends", () => {
  using query = new Query((a) => a.iterate((n) => n.map((x) => x % 2 === 0 ? x / 2 : x)));
  assert.deepEqual(query.insert([12]), once(3));
  assert.deepEqual(query.remove([12]), []);
});

Deno.test("debits and credits fed through two inputs total zero at every output", () => {
  using query = new Query((debits, credits) =>
    debits.map(([account, amount]) => [account, -amount]).concat(credits)
      .reduce((_account, amounts) => [[amounts.reduce((sum, [x, n]) => sum + x * n, 0), 1]])
  );
  const totals = [];
  query.view.subscribe(() => {
    totals.push([...query.view.entries()].reduce((sum, [[, x], n]) => sum + x * n, 0));
  });
  const random = new Random(1);
  for (let amount = 1; amount <= 100; amount++) {
    query.left.insert([random.below(5), amount]);
    query.worker.step();
    query.insert([], [[5 + random.below(5), amount]]);
  }
  assert.deepEqual(totals, Array(100).fill(0));
});
