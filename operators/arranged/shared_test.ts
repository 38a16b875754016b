import assert from "node:assert/strict";
import { u8 } from "../../lattice/mod.ts";
import { Collection, Input, Worker } from "../../mod.ts";
import { once } from "../../specs/query.ts";
import { scan } from "../../trace/mod.ts";
import { check, contents, net } from "../_histories.ts";
import { assertEqual } from "../mod.ts";

/** A dataflow that indexes an input, and hands out what `handle` makes of the index. */
function source(worker, handle = (arranged) => arranged.share()) {
  return worker.dataflow((scope) => {
    const input = new Input(scope), arranged = input.collection.arrangeByKey();
    const write = (...changes) => {
      for (const [record, weight] of changes) input.update(record, weight);
      worker.commit();
    };
    const index = arranged.stream.node.operator;
    return { input, write, index, shared: handle(arranged), dataflow: scope.dataflow };
  }, { name: "source" });
}

/** A dataflow that records the updates of an import, as `[key, time, weight]`. */
function follower(worker, make) {
  const seen = [];
  return worker.dataflow((scope) => {
    const imported = make(scope);
    const probe = imported.asCollection().inspect(([k], t, w) => seen.push([[k, t], w])).probe();
    return { imported, probe, updates: () => net(seen).map(([[k, t], w]) => [k, t, w]) };
  });
}

Deno.test("an arrangement seals adjoining batches, and sends no empty one", () => {
  using worker = new Worker();
  const sent = [];
  const { write, shared: reader } = source(worker, (arranged) => {
    arranged.stream.stage("note", ({ lower, upper, length }) => sent.push([lower, upper, length]));
    return arranged.reader();
  });
  write([["a", 1], 1], [["a", 1], 1]);
  write();
  write([["b", 1], 1], [["b", 1], -1]);
  write([["c", 1], 1]);
  assert.deepEqual([sent, reader.upper], [[[[0], [1], 1], [[3], [4], 1]], [4]]);
  assert.throws(() => write(["no pair", 1]), /not a \[key, value\] pair.*"no pair"/);
});

Deno.test("one index serves every operator and every depth of nesting", () => {
  check({
    build(a, _b, scope) {
      const region = scope.region(), loop = region.iterative(), deep = loop.iterative();
      const entered = a.arrangeByKey().enter(region).enter(loop).enter(deep);
      a.enter(region).enter(loop).arrangeByKey();
      const both = entered.joinMap(entered, (k) => k).concat(entered.flatMap((_, v) => [v]));
      scope.dataflow.plan.lower();
      assert.equal(scope.dataflow.operators.filter(({ name }) => name === "arrange").length, 1);
      return both.leave(loop).leave(region).leave(scope);
    },
    model: (a) =>
      a.flatMap((
        [[k, v], w],
      ) => [[v, w], ...a.filter(([[key]]) => key === k).map(([, u]) => [k, w * u])]),
  });
});

Deno.test("an arrangement can enter a loop row by row, as its collection would", () => {
  check({
    build(a, b, scope) {
      const loop = scope.iterative(), other = b.enter(loop).arrangeByKey();
      const late = a.arrangeByKey().enterAt(loop, (_k, v, time) => [time, v]);
      const least = (index) =>
        index.reduce((_, values) => [values[0]]).join(other).concat(index.join(other));
      assertEqual(least(late), least(a.enterAt(loop, ([, v]) => v).arrangeByKey()));
      return late.asCollection().leave(scope);
    },
    model: (a) => a,
  });
});

Deno.test("a later dataflow joins and reduces an import that already has history", () => {
  using worker = new Worker({ check: true });
  const { write, shared } = source(worker);
  write([["a", 1], 1], [["b", 1], 1]);
  write([["a", 1], -1], [["a", 2], 1], [["a", 3], 1]);
  write();
  const { asked, view } = worker.dataflow((scope) => {
    const asked = new Input(scope), index = shared.import(scope);
    const least = index.reduce((_, values) => [values[0]]);
    const view = least.join(index).concat(index.semijoin(asked.collection.arrangeBySelf())).view();
    return { asked, view };
  });
  asked.insert("b");
  write();
  assert.deepEqual(contents(view), once(["a", [2, 2]], ["a", [2, 3]], ["b", [1, 1]], ["b", 1]));
  shared.dispose();
  write([["a", 2], -1], [["b", 1], -1]);
  assert.deepEqual(contents(view), once(["a", [3, 3]]));
  assert.throws(() => worker.dataflow((scope) => shared.import(scope)), /disposed of/);
});

Deno.test("an import follows a live, a stalled and a finished source", () => {
  using worker = new Worker();
  const { input, write, shared: reader } = source(worker, (arranged) => arranged.reader());
  const start = () => follower(worker, (scope) => Collection.import(scope, reader));
  const live = start();
  write([["a", 0], 1]);
  write([["b", 0], 1]);
  const stalled = start();
  worker.step();
  assert.deepEqual([stalled.updates(), stalled.probe.lessThan(2), stalled.probe.lessThan(3)], [
    live.updates(),
    false,
    true,
  ]);
  input.remove(["a", 0]);
  input.close();
  while (worker.step());
  const late = start();
  while (worker.step());
  for (const { updates, probe } of [live, stalled, late]) {
    assert.deepEqual([updates(), probe.done], [[["a", 0, 1], ["a", 2, -1], ["b", 1, 1]], true]);
  }
});

Deno.test("since advances times before until hides them, and until closes the import", () => {
  using worker = new Worker();
  const { write, shared: reader } = source(worker, (arranged) => arranged.reader());
  for (const key of "abc") write([[key, 0], 1]);
  reader.setLogicalCompaction([1]);
  const start = (options) => follower(worker, (scope) => Collection.import(scope, reader, options));
  const all = [{}, { since: "raw" }, { since: [2], until: [4] }, { until: [2] }, {
    since: [2],
    until: [2],
  }].map(start);
  write([["d", 0], 1]);
  write([["e", 0], 1]);
  assert.deepEqual(all.map(({ updates }) => updates().map(([k, t]) => k + t).join(" ")), [
    "a1 b1 c2 d3 e4",
    "a0 b1 c2 d3 e4",
    "a2 b2 c2 d3",
    "a1 b1",
    "",
  ]);
  assert.deepEqual(all.map(({ probe }) => probe.done), [false, false, true, true, true]);
  assert.throws(() => start({ since: [0] }), /since \[0\]: its history is only kept since \[1\]/);
  assert.throws(
    () => worker.dataflow((s) => Collection.import(s, reader), { lattice: u8 }),
    /natural, not u8/,
  );
});

Deno.test("until cuts through a batch", () => {
  using worker = new Worker();
  const { input, shared: reader } = source(worker, (arranged) => arranged.reader());
  for (let time = 0; time < 4; time++) input.updateAt(["a", time], time, 1);
  input.advanceTo(9);
  worker.commit();
  const { updates } = follower(worker, (scope) => Collection.import(scope, reader, { until: [2] }));
  worker.commit();
  assert.deepEqual(updates(), [["a", 0, 1], ["a", 1, 1]]);
});

Deno.test("closing an import ends it alone, with those made from it, and pins nothing", () => {
  using worker = new Worker();
  const { write, shared, index } = source(worker);
  write([["a", 1], 1]);
  const { asked, imported, view, again } = worker.dataflow((scope) => {
    const asked = new Input(scope), imported = shared.import(scope);
    const view = imported.semijoin(asked.collection.arrangeBySelf()).view();
    return { asked, imported, view, again: imported.share() };
  });
  const second = follower(worker, (scope) => again.import(scope));
  write([["a", 2], 1]);
  imported.close();
  for (let i = 0; i < 300; i++) write([["a", 3], i % 2 === 0 ? 1 : -1]);
  asked.insert("a");
  write([["a", 4], 1]);
  assert.deepEqual(contents(view), once(["a", 1], ["a", 2]));
  assert.deepEqual([second.updates(), second.probe.done], [[["a", 1, 2]], true]);
  assert.ok(index.rows < 50, `${index.rows} rows held`);
});

Deno.test("a shared handle pins no history, through any number of imports", () => {
  using worker = new Worker();
  const { write, shared, index } = source(worker);
  write([["a", 0], 1]);
  for (let i = 0; i < 1000; i++) {
    using _query = worker.dataflow((scope) => {
      shared.import(scope).join(new Input(scope).collection.arrangeByKey());
      return scope.dataflow;
    });
    write([["a", i], -1], [["a", i + 1], 1]);
  }
  assert.ok(index.rows < 50, `${index.rows} rows held`);
  {
    using reader = shared.reader();
    assert.deepEqual([...scan(reader)], [["a", 1000, 1]]);
  }
  shared.dispose();
  assert.equal(index.rows, 0);
});

Deno.test("the importers of a cancelled source fail, and never look complete", () => {
  using worker = new Worker();
  const { write, shared, dataflow } = source(worker);
  const { probe } = follower(worker, (scope) => shared.import(scope));
  write([["a", 0], 1]);
  dataflow.dispose();
  assert.throws(() => worker.commit(), /dataflow "source", has been disposed of/);
  assert.equal(probe.done, false);
});

Deno.test("compaction never carries an update past until", () => {
  using worker = new Worker();
  const { input, shared: reader } = source(worker, (arranged) => arranged.reader());
  const { asked, view } = worker.dataflow((scope) => {
    const asked = new Input(scope), early = Collection.import(scope, reader, { until: [30] });
    return { asked, view: early.semijoin(asked.collection.arrangeBySelf()).map(([k]) => k).view() };
  });
  reader.dispose();
  asked.advanceTo(100);
  for (let time = 0; time < 40; time++) {
    input.insert(["a", time]);
    input.advanceTo(time + 1);
    worker.step();
  }
  asked.insert("a");
  worker.commit();
  assert.deepEqual(contents(view), [["a", 30]]);
});
