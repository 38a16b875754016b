import assert from "node:assert/strict";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { lexicographic, natural } from "../lattice/mod.ts";
import { Input, KeyedInput, Worker } from "../mod.ts";
import { schedulerOf } from "../timely/scheduler/scheduler.ts";

function viewed(worker, show = (rows) => rows.view(), options = {}) {
  return worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, view: show(input.collection) };
  }, options);
}

Deno.test("a view whose total overflows never shows a part of that commit", () => {
  using worker = new Worker();
  const { input, view } = viewed(worker);
  input.update("full", Number.MAX_SAFE_INTEGER);
  worker.commit();
  for (const row of ["before", "full", "after"]) input.insert(row);
  assert.throws(() => worker.commit(), /does not fit/);
  assert.throws(() => view.entries(), /"view".*does not fit/);
});

Deno.test("lookups work again once the records that are not pairs have gone", () => {
  using worker = new Worker();
  const { input, view } = viewed(worker);
  for (const row of ["x", "x", "y", [1, 2]]) input.insert(row);
  for (const row of ["x", "x", "y"]) {
    worker.commit();
    assert.throws(() => view.get(1), new RegExp(`"${row}" is not a \\[key, value\\] pair`));
    input.remove(row);
  }
  worker.commit();
  assert.equal(view.get(1), 2);
});

Deno.test("a window moves at once while rows wait for their commit", async () => {
  using worker = new Worker({ budget: { work: 10 } });
  const { input, view } = viewed(worker, (rows) => rows.orderedView({ by: (n) => n, limit: 2 }));
  for (const n of [1, 2, 3, 4]) input.insert(n);
  const committed = worker.commitAsync();
  for (let n = 0; n < 20_000; n++) input.insert(-n);
  await committed;
  while (worker.busy) worker.step();
  view.moveTo({ offset: 2 });
  assert.deepEqual([view.snapshot(), view.total], [[3, 4], 4]);
  worker.commit();
  assert.deepEqual([view.snapshot(), view.total], [[-19_997, -19_996], 20_004]);
});

for (const when of ["a commit", "a move", "a move after the end"]) {
  Deno.test(`a window whose key throws in ${when} cannot be read`, () => {
    using worker = new Worker();
    let broken = false;
    const key = (n) => broken ? assert.fail("no key") : n;
    const { input, view } = viewed(
      worker,
      (rows) => rows.orderedView({ by: (n) => n, limit: 2, key }),
    );
    for (const n of [1, 2, 3, 4, 5, 6]) input.insert(n);
    if (when === "a move after the end") input.close();
    worker.commit();
    broken = true;
    assert.throws(() => {
      if (when !== "a commit") return view.moveTo({ offset: 2 });
      input.remove(1);
      worker.commit();
    }, /operator "orderedView".*no key/);
    broken = false;
    assert.throws(view.snapshot, /no key/);
    assert.throws(() => view.total, /no key/);
  });
}

Deno.test("a window moved from a callback tells its listeners after the step", () => {
  using worker = new Worker();
  const page = viewed(worker, (rows) => rows.orderedView({ by: (n) => n, limit: 1 }));
  const turns = viewed(worker, (rows) => rows.inspect((offset) => page.view.moveTo({ offset })));
  for (const n of [1, 2]) page.input.insert(n);
  worker.commit();
  const heard = [];
  page.view.subscribe(() => heard.push([schedulerOf(worker).stepping, page.view.snapshot()]));
  turns.input.insert(1);
  worker.commit();
  assert.deepEqual(heard, [[false, [2]]]);
});

Deno.test("changing the time that an input gives out does not move the input", () => {
  using worker = new Worker();
  const { input } = viewed(worker, undefined, { lattice: lexicographic(natural, natural) });
  input.time[1]++;
  assert.deepEqual(input.time, [0, 0]);
});

Deno.test("an input disposed of while idle holds the time that it had reached", () => {
  using worker = new Worker();
  const { input } = viewed(worker);
  for (let i = 0; i < 5; i++) worker.commit();
  input.dispose();
  assert.throws(() => worker.commit(), /holds 5/);
});

Deno.test("an input says so when it is given no scope", () => {
  using worker = new Worker();
  assert.throws(() => new Input(), /Cannot add input: it needs the scope/);
  assert.throws(() => new KeyedInput(worker), /Cannot add input: it needs the scope/);
});

Deno.test("readers that outlive their views keep no rows alive", async () => {
  setFlagsFromString("--expose-gc");
  using worker = new Worker();
  const made = [];
  const { input, view: views } = viewed(worker, (numbers) => {
    const rows = numbers.map((n) => (made[n] = new WeakRef(Object.freeze({ n }))).deref());
    return [rows.view(), rows.orderedView({ by: "n" })];
  });
  const readers = views.map((view) => view[Symbol.asyncIterator]());
  for (let n = 0; n < 100; n++) input.insert(n);
  worker.commit();
  await readers[1].next().then(() => {});
  worker.dispose();
  await new Promise((resolve) => setTimeout(resolve));
  runInNewContext("gc")();
  // A search may remember the last row that it met.
  assert.ok(made.filter((row) => row.deref()).length < 5);
  for (const reader of readers) await assert.rejects(reader.next(), /disposed of/);
});
