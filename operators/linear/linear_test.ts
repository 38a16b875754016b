import assert from "node:assert/strict";
import { bigIntegers, Step, u8 } from "../../lattice/mod.ts";
import { Collection, Input, Worker } from "../../mod.ts";
import { Query } from "../../specs/query.ts";
import { check, contents } from "../_histories.ts";
import { assertEmpty, assertEqual, consolidateStream, resultsIn } from "../mod.ts";

/** The updates and message times that `build` gives for `updates`, fed in one message. */
function updatesOf(build, updates, options = {}) {
  using worker = new Worker({ check: true });
  const seen = [], messages = [];
  const input = worker.dataflow((scope) => {
    const input = new Input(scope);
    build(input.collection, scope).inspectBatch((rows, time) => {
      seen.push(...rows);
      messages.push(time);
    });
    return input;
  }, options);
  for (const update of updates) input.updateAt(...update);
  input.close();
  while (worker.step());
  return { seen, messages };
}

Deno.test("map, filter, flatMap, negate, concat and explode match recomputation", () => {
  check({
    build: (a, b) =>
      a.map(([k, v]) => [v, k]).filter(([k]) => k !== 1).concat(b.negate())
        .flatMap((pair) => [pair, pair[0]]).explode((x) => [[x, 3], ["all", -1]]),
    model: (a, b) =>
      [
        ...a.filter(([[, v]]) => v !== 1).map(([[k, v], w]) => [[v, k], w]),
        ...b.map(([d, w]) => [d, -w]),
      ]
        .flatMap(([d, w]) => [[d, 3 * w], [d[0], 3 * w], ["all", -2 * w]]),
  });
});

Deno.test("linear operators keep the message time and add nothing up", () => {
  const { seen, messages } = updatesOf((c) => c.map(() => "x"), [[1, 4, 1], [2, 4, -1], [3, 9, 2]]);
  assert.deepEqual(seen, [["x", 4, 1], ["x", 4, -1], ["x", 9, 2]]);
  assert.deepEqual(messages, [0]);
});

Deno.test("explode can change the kind of weight", () => {
  const product = { weights: bigIntegers, multiply: (a, b) => a * BigInt(b) };
  const { seen } = updatesOf((c) => c.explode((n) => [["sum", BigInt(n)]], product), [[7, 0, 2]]);
  assert.deepEqual(seen, [["sum", 0, 14n]]);
  assert.throws(() => updatesOf((c) => c.explode(() => [[0, 0.5]]), [[1, 0, 1]]), /safe integer/);
});

Deno.test("joinFunction joins times and multiplies weights", () => {
  const window = (c) => c.joinFunction((n) => [[n, n, 1], [n, n + 5, -1]]);
  assert.deepEqual(updatesOf(window, [[2, 4, 3]]).seen, [[2, 4, 3], [2, 7, -3]]);
});

Deno.test("delay moves messages and records, and refuses to go back", () => {
  assert.deepEqual(updatesOf((c) => c.delay((t) => t + 10), [["a", 3, 1]]), {
    seen: [["a", 13, 1]],
    messages: [10],
  });
  assert.throws(() => updatesOf((c) => c.delay(() => 0), [["a", 3, 1]]), /delay time 3 to 0/);
  assert.throws(() => updatesOf((c) => c.delay((t) => t || 9), [["a", 3, 1]]), /monotone/);
});

Deno.test("resultsIn moves only records, and drops those that overflow", () => {
  const later = (c) => new Collection(resultsIn(c, new Step(u8, 10)));
  assert.deepEqual(updatesOf(later, [["a", 3, 1], ["b", 250, 1]], { lattice: u8 }), {
    seen: [["a", 13, 1]],
    messages: [0],
  });
});

Deno.test("enterAt sets each record's round, and leaving adds nothing up", () => {
  const updates = [[2, 1, 1], [5, 1, 1], [2, 3, 1]];
  assert.deepEqual(updatesOf((c, scope) => c.enterAt(scope.iterative(), (n) => n), updates), {
    seen: [[2, [1, 2], 1], [5, [1, 5], 1], [2, [3, 2], 1]],
    messages: [[0, 0]],
  });
  const through = (c, scope) => {
    const region = scope.region();
    return c.enter(region).enterAt(region.iterative(), (n) => n).map(() => 0).leave(region).leave(
      scope,
    );
  };
  assert.deepEqual(updatesOf(through, updates).seen, [[0, 1, 1], [0, 1, 1], [0, 3, 1]]);
  assert.throws(
    () => updatesOf((c, s) => c.enterAt(s.iterative(), () => -1), updates),
    /enterAt.*-1/s,
  );
});

Deno.test("consolidate gives one update a record and time; consolidateStream one a message", () => {
  const updates = [["a", 1, 1], ["b", 1, 1], ["a", 1, 2], ["b", 1, -1], ["a", 2, 1]];
  for (const build of [(c) => c.consolidate(), consolidateStream]) {
    assert.deepEqual(updatesOf(build, updates).seen, [["a", 1, 3], ["a", 2, 1]]);
  }
  const twice = (c) => c.concat(c);
  assert.equal(updatesOf((c) => twice(c).consolidate(), updates).seen.length, 2);
  assert.equal(updatesOf((c) => consolidateStream(twice(c)), updates).seen.length, 4);
});

Deno.test("a probe tells which times are complete, and consolidate waits for them", () => {
  using worker = new Worker();
  const seen = [];
  const { input, probe } = worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, probe: input.collection.consolidate().inspect((...u) => seen.push(u)).probe() };
  });
  input.insert("a");
  worker.step();
  assert.deepEqual([seen, probe.lessThan(1)], [[], true]);
  worker.commit();
  assert.deepEqual([seen, probe.lessThan(1)], [[["a", 0, 1]], false]);
});

Deno.test("assertions add up first, and fail on a difference at any time", () => {
  const asserting = (assertion) => new Query((a, b) => (assertion(a, b), a));
  using same = asserting(assertEqual);
  same.insert([1, 2], [2, 1]);
  assert.throws(() => same.remove([2]), /assertEqual.*2 has weight -1 at time 1/s);
  using empty = asserting(assertEmpty);
  empty.left.insert("x");
  empty.remove(["x"]);
  empty.left.updateAt("y", 2, -1);
  empty.left.advanceTo(2);
  empty.worker.step();
  empty.left.updateAt("z", 3, 1);
  assert.throws(() => empty.commit(), /assertEmpty.*"y" has weight -1 at time 2/s);
});

Deno.test("an input sends many times at once, flushes on closing, and refuses misuse", () => {
  using worker = new Worker();
  const { input, view } = worker.dataflow((scope) => {
    const input = new Input(scope, { name: "tags" });
    assert.throws(() => new Input(scope.iterative()), /totally ordered/);
    return { input, view: input.collection.view() };
  });
  input.advanceTo(5);
  assert.throws(() => input.updateAt("a", 4, 1), /input "tags" at 4: it is already at 5/);
  assert.throws(() => input.advanceTo(3), /input "tags" to 3: it is already at 5/);
  input.update("a", 3);
  input.remove("a");
  input.updateAt("b", 100, 1);
  worker.commit();
  assert.deepEqual(contents(view), [["a", 2]]);
  input.insert("c");
  input.close();
  worker.commit();
  assert.deepEqual(contents(view), [["a", 2], ["b", 1], ["c", 1]]);
  assert.throws(() => input.insert("d"), /input "tags": it is closed/);
});

Deno.test("a collection from another scope or dataflow is refused by name", () => {
  using worker = new Worker();
  const other = worker.dataflow((scope) => new Input(scope).collection, { name: "first" });
  const attempt = (build) => () => worker.dataflow((s) => build(new Input(s).collection, s));
  assert.throws(attempt((c) => c.join(other)), /"join".*dataflow "first".*share it/);
  assert.throws(attempt((c, s) => c.concat(c.enter(s.iterative()))), /"concat".*enter or leave/);
  assert.throws(attempt((c, s) => c.enter(s.region().region())), /not lie directly inside/);
  assert.throws(() => other.map((x) => x), /"map": dataflow "first" is already built/);
});
