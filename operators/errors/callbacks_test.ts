import assert from "node:assert/strict";
import { aggregate, fold, Input, KeyedInput, max, Worker } from "../../mod.ts";
import { once, Query } from "../../specs/query.ts";
import { Group } from "../../timely/mod.ts";
import { identifiers, prefixSum, propagate, sequence } from "../algorithms/mod.ts";
import {
  altNeuScope,
  atTimes,
  differentiate,
  halfJoin,
  integrate,
  lookupMap,
  propose,
  upsert,
  validate,
  withTimes,
} from "../mod.ts";

const GOOD = [1, 1], BAD = [1, 2], strict = { strict: true };
const value = (f) => ([, v]) => f(v);
const inLoop = (rows, enter) => enter(rows.scope.iterative()).leave(rows.scope);

// Every callback that gives data, with `f` applied to the value of a pair.
const RESULTS = {
  map: (rows, f) => rows.map(value(f)),
  "map, before a join": (rows, f) => rows.map(([k, v]) => [k, f(v)]).join(rows).map(() => 0),
  flatMap: (rows, f) => rows.flatMap(([, v]) => [0, f(v)]),
  explode: (rows, f) => rows.explode(([, v]) => [[f(v), 1]]),
  joinFunction: (rows, f) => rows.joinFunction(([, v]) => [[f(v), 0, 1]]),
  joinMap: (rows, f) => rows.joinMap(rows, (_, a) => f(a)),
  reduce: (rows, f) => rows.reduce((_, all) => all.map(([v]) => [f(v), 1])),
  reduceCore: (rows, f) =>
    rows.reduceCore((
      _,
      all,
      old,
    ) => [...all.map(([v]) => [f(v), 1]), ...old.map(([v]) => [v, -1])]),
  keyBy: (rows, f) => rows.keyBy(value(f)),
  joinOn: (rows, f) => rows.joinOn(rows, [0, value(f)], [0, 1], "full"),
  whereNotExists: (rows, f) => rows.whereNotExists(rows, 0, value(f)),
  groupBy: (rows, f) => rows.groupBy(value(f), {}),
  max: (rows, f) => rows.groupBy(0, { n: max(value(f)) }),
  aggregate: (rows, f) => rows.groupBy(0, { n: aggregate(1, (all) => f(all.at(-1)[0])) }),
  fold: (rows, f) =>
    rows.groupBy(0, { n: fold(1, { initial: 0, add: (n, _, by) => n + by, result: f }) }),
  "a fold's state": (rows, f) =>
    rows.groupBy(0, {
      n: fold(1, { initial: 0, add: (n, v, by) => v === 2 ? f(v) : n + by, result: (n) => n }),
    }),
  "an aggregate of one's own": (rows, f) => rows.groupBy(0, { n: { result: (_, n) => f(n) } }),
  topK: (rows, f) => rows.topK({ by: f, limit: 1 }),
  nest: (rows, f) =>
    rows.map(([id]) => ({ id })).nest(rows, { as: "all", on: ["id", 0], by: value(f) }),
  during: (rows, f) => rows.during(rows.map(() => 5), { from: value(f) }),
  threshold: (rows, f) => rows.threshold(value(f)),
  enterAt: (rows, f) => inLoop(rows, (loop) => rows.enterAt(loop, value(f))),
  "an index's flatMap": (rows, f) => rows.arrangeByKey().flatMap((_, v) => [f(v)]),
  "an index's joinCore": (rows, f) =>
    rows.arrangeByKey().joinCore(rows.arrangeByKey(), (_, a) => [f(a)]),
  "an index's enterAt": (rows, f) =>
    inLoop(
      rows,
      (loop) => rows.arrangeByKey().enterAt(loop, (_, v, t) => [t, f(v)]).asCollection(),
    ),
  "a lookup's key": (rows, f) =>
    propose(rows, rows.map(() => GOOD).distinct().arrangeByKey(), value(f)),
  "validate's key": (rows, f) =>
    validate(rows.map(([k, v]) => [v, k]), rows.arrangeByKey(), f).filter(() => false),
  atTimes: (rows, f) => atTimes(withTimes(rows).map(([[, v], t]) => [v, f(v) === 1 ? t : -1])),
  propagate: (rows, f) => propagate(rows, rows, { priority: f }),
  prefixSum: (rows, f) =>
    prefixSum(rows.map(([k, v]) => [[v - 1, k], 1]), 0, (_, a, b) => f(a + b)),
  sequence: (rows, f) => sequence(rows, rows.map(() => [1, 0]), (_, all) => f(all.at(-1)[0])),
  identifiers: (rows, f) => identifiers(rows, (_, [, v]) => f(v)),
};

const cycle = { name: "ring" };
cycle.next = [cycle];
const FAULTS = {
  "a throw": () => assert.fail("poison"),
  "a throw of no error": () => {
    throw Object.create(null);
  },
  "a function": () => Math.abs,
  "a promise": () => Promise.resolve(2),
  "a cycle": () => cycle,
  "an instance, deep inside": () => ({ links: new Map([[0, [new URL("https://example.com")]]]) }),
  "a subclass of Array": () => (class extends Array {}).of(1),
};

Deno.test("a callback that throws, or gives what is not data, fails by row", () => {
  for (const [name, build] of Object.entries(RESULTS)) {
    for (const [fault, make] of Object.entries(FAULTS)) {
      for (const isIndexed of [false, true]) {
        using query = new Query((rows) => {
          if (isIndexed) rows.arrangeByKey();
          return build(rows, (v) => v === 2 ? make() : v);
        }, {});
        const before = query.insert([GOOD]), what = `${name}, with ${fault}`;
        assert.throws(() => query.insert([BAD]), (error) => "row" in error, what);
        assert.deepEqual(query.remove([BAD]), before, what);
      }
    }
  }
});

Deno.test("an error names the operator that gave what is not data, and its row", () => {
  using query = new Query((rows) => rows.map((text) => ({ link: new URL(text) })).distinct(), {});
  const row = "https://example.com";
  assert.throws(() => query.insert([row]), { operator: "map", row, message: /URL at value.link/ });
});

Deno.test("a callback may throw the error of another view", () => {
  using other = new Query((rows) => rows.map(() => assert.fail("poison")));
  assert.throws(() => other.insert([1]), /poison/);
  using query = new Query((rows) => rows.map(() => other.view.snapshot()));
  assert.throws(() => query.insert([2]), { row: 2 });
  assert.deepEqual(query.remove([2]), []);
});

Deno.test("one path of a delta query takes back the error that another made", () => {
  const divide = (a, b) => b === 0 ? assert.fail("zero") : a / b, key = ([k]) => k;
  const paths = {
    propose: (own, other, f, options) =>
      propose(own, other.arrangeByKey(), key, options).map(([[, a], b]) => f(a, b)),
    lookupMap: (own, other, f, options) =>
      lookupMap(own, other.arrangeByKey(), key, ([, a], w, b, n) => [f(a, b), w * n], options),
    halfJoin: (own, other, f, options) =>
      atTimes(halfJoin(withTimes(own), other.arrangeByKey(), (_, a, b) => f(a, b), options)),
    differentiate(own, other, f, options) {
      const inner = altNeuScope(own.scope), rest = other.enter(inner);
      const seen = options ? rest.delay(([time]) => [time, 1]) : rest;
      return integrate(differentiate(own, inner).joinMap(seen, (_, a, b) => f(a, b)), own.scope);
    },
  };
  for (const [name, path] of Object.entries(paths)) {
    using query = new Query((a, b) =>
      path(a, b, divide, strict).concat(path(b, a, (b, a) => divide(a, b)))
    );
    query.insert([], [["k", 0], ["k", 0], ["k", 2]]);
    assert.throws(() => query.insert([["k", 6]]), /zero/, name);
    assert.throws(() => query.remove([], [["k", 0]]), /zero/, name);
    assert.deepEqual(query.remove([], [["k", 0]]), once(3), name);
  }
});

Deno.test("a row at a time that cannot be delayed is an error until any worker removes it", () => {
  for (const later of [(t) => t === 1 ? assert.fail("late") : t, (t) => t === 1 ? 0 : t]) {
    using group = new Group(2);
    const [first, second] = group.dataflow((scope) => {
      const input = new Input(scope);
      return { input, view: input.collection.delay(later).view() };
    });
    const commit = (input, row, weight) => (input.update(row, weight), group.commit());
    commit(first.input, "early", 1);
    assert.throws(() => commit(first.input, "stuck", 1), { operator: "delay", row: "stuck" });
    commit(second.input, "late", 1);
    assert.equal(first.view.status, "error");
    commit(second.input, "stuck", -1);
    commit(first.input, "stuck", 1);
    assert.deepEqual(first.view.snapshot(), ["early", "late", "stuck"]);
  }
});

Deno.test("an observer's throw is its commit's, once, and nothing is lost", () => {
  const seen = [], observe = (n, _, w) => n < 0 && w > 0 ? assert.fail("sink") : seen.push(n);
  using query = new Query((rows) => rows.inspect(observe));
  assert.throws(() => query.insert([-1, 1, -2]), { operator: "inspect", row: -1 });
  assert.deepEqual([query.view.snapshot(), seen], [[-2, -1, 1], [1]]);
  assert.throws(() => query.insert([-3]), { row: -3 });
  assert.deepEqual(query.remove([-1, -2, -3]), once(1));
  using batches = new Query((rows) => rows.inspectBatch(() => assert.fail("sink")));
  assert.throws(() => batches.insert([1]), /"inspect".*sink/);
  assert.deepEqual(batches.commit(), once(1));
});

Deno.test("an observer sees no updates that cancel, whichever form a join has", () => {
  for (const isIndexed of [false, true]) {
    for (const options of [{}, { budget: { work: 1 } }]) {
      const seen = [];
      using query = new Query((a, b) => {
        if (isIndexed) a.arrangeByKey();
        return a.leftJoin(b).inspect(([, pair], _, weight) => seen.push([...pair, weight]));
      }, options);
      query.insert([[1, "a"]], [[1, "x"]]);
      query.left.insert([2, "never"]);
      query.left.insert([1, "b"]);
      query.right.insert([1, "y"]);
      query.remove([[2, "never"], [1, "a"]], [[1, "x"]]);
      assert.deepEqual(seen.sort(), [["a", "x", -1], ["a", "x", 1], ["b", "y", 1]]);
    }
  }
});

Deno.test("an observer waits for its time, though one message has all that has come", () => {
  const seen = [];
  using query = new Query((rows) => rows.inspect((row) => seen.push(row)));
  query.left.insert("taken back");
  query.worker.step();
  query.left.insert("kept");
  query.remove(["taken back"]);
  assert.deepEqual(seen, ["kept"]);
});

Deno.test("a join on an import is given only the rows that are present", () => {
  for (const [kept, asked] of [[300, 1], [3, 100], [40, 40]]) {
    for (const isLeft of [true, false]) {
      using worker = new Worker();
      const { input, shared } = worker.dataflow((scope) => {
        const input = new Input(scope);
        return { input, shared: input.collection.arrangeByKey().share() };
      });
      for (let n = 0; n < kept; n++) input.insert([0, n]);
      for (const weight of [1, -1]) input.update([0, -1], weight), worker.commit();
      const seen = new Set(), note = (a, b) => (seen.add(a).add(b), 0);
      const { others, views } = worker.dataflow((scope) => {
        const others = new Input(scope), table = shared.import(scope);
        const views = [others.collection.arrangeByKey(), shared.import(scope)].map((other) =>
          (isLeft ? table : other).joinMap(isLeft ? other : table, (_, a, b) => note(a, b)).view()
        );
        return { others, views };
      });
      for (let round = 0; round < 2; round++) {
        for (let n = 0; n < asked; n++) others.insert([0, n]);
        worker.commit();
      }
      const totals = views.map((view) => [...view.entries()][0][1]);
      assert.deepEqual([seen.has(-1), totals], [false, [2 * kept * asked, kept * kept]]);
    }
  }
});

Deno.test("a command that is removed puts its key in error until the next", () => {
  using query = new Query((commands) => upsert(commands));
  query.insert([["a", 5], ["b", 1]]);
  for (const key of ["a", "absent"]) {
    assert.throws(() => query.remove([[key, 5]]), {
      row: key,
      message: /insert \[key, undefined\]/,
    });
    assert.throws(() => query.insert([["b", 2]]), { row: key });
    assert.ok(query.insert([[key, undefined]]).every(([[other]]) => other !== key));
  }
  // What cancels is no command, and a removal beside an insertion is a change.
  for (const weight of [1, -1]) query.left.update(["b", 9], weight);
  assert.deepEqual(query.commit(), once(["b", 2]));
  for (const [first, second] of [[[2, -1], [1, 1]], [[0, 1], [1, -1]]]) {
    for (const [n, weight] of [first, second]) query.left.update(["b", n], weight);
    assert.deepEqual(query.commit(), once(["b", first[1] > 0 ? first[0] : second[0]]));
  }
});

Deno.test("with peers, a patch of a row with no fields is an error until the key is written", () => {
  using group = new Group(3);
  const copies = group.dataflow((scope) => {
    const table = new KeyedInput(scope);
    return { table, view: table.collection.view() };
  });
  const [{ table, view }] = copies;
  table.set(1, "text");
  table.patch(1, { done: true });
  assert.throws(() => group.commit(), { row: 1, message: /Cannot patch key 1/ });
  copies[1].table.set(2, { done: false });
  copies[2].table.patch(1, { done: true });
  group.commit();
  assert.equal(view.status, "error");
  copies[2].table.set(1, { done: true });
  group.commit();
  assert.deepEqual(view.snapshot(), [[1, { done: true }], [2, { done: false }]]);
});
