import assert from "node:assert/strict";
import fc from "fast-check";
import { compare, natural, u64 } from "../../lattice/mod.ts";
import { count, Input, KeyedInput, Worker } from "../../mod.ts";
import { Group, InputHandle, inspect, UnorderedInput } from "../../timely/mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { commitsOf } from "../../timely/worker.ts";
import { UnorderedCollectionInput } from "../mod.ts";
import { sourceOf } from "./source.ts";

const ABORT = new Error("abort");
const abort = () => {
  throw ABORT;
};
const sorted = (rows) => [...rows].sort(compare);
const turn = () => new Promise((resolve) => setTimeout(resolve));

// One input of every kind, and a plain model of what they should hold.
function rig(scope) {
  const bag = new Input(scope), table = new KeyedInput(scope), handle = new InputHandle();
  const raw = new UnorderedInput(scope), loose = new UnorderedCollectionInput(scope), seen = [];
  for (const stream of [handle.toStream(scope), raw.stream]) {
    stream.pipe(inspect((record) => seen.push(record)));
  }
  const all = bag.collection.concat(loose.collection);
  const counts = all.groupBy(({ n }) => n % 3, { rows: count() }).view();
  return { bag, table, handle, raw, loose, seen, counts, rows: table.collection.view() };
}

const small = fc.nat(5);
const { block } = fc.letrec((tie) => ({
  block: fc.array(tie("write"), { maxLength: 6 }),
  write: fc.oneof(
    { maxDepth: 3 },
    fc.tuple(fc.constantFrom("insert", "send", "give", "loose"), small),
    { weight: 3, arbitrary: fc.tuple(fc.constantFrom("set", "patch", "delete"), small, small) },
    fc.tuple(fc.constantFrom("clear", "load", "fill", "get", "get", "get"), small),
    { weight: 2, arbitrary: fc.tuple(fc.constant("nested"), tie("block"), fc.boolean()) },
  ),
}));

function perform(host, copies, state, writes) {
  const isAlone = copies.length === 1;
  for (const [kind, a, b] of writes) {
    // A key always comes from one worker, so that its writes have an order.
    const { bag, table, handle, raw, loose } = copies[(+a || 0) % copies.length], { model } = state;
    const add = (n) => model.counts[n % 3]++, had = isAlone ? model.rows.has(a) : undefined;
    if (kind === "insert") bag.insert({ n: a }), add(a);
    if (kind === "load") { for (let n = 0; n < 4200; n++) bag.insert({ n }), add(n); }
    if (kind === "loose") loose.update(loose.capability, { n: a }, 1), add(a);
    if (kind === "send") handle.send(a), model.seen.push(a);
    if (kind === "give") raw.give(raw.capability, a), model.seen.push(a);
    if (kind === "set") table.set(a, { b }), model.rows.set(a, { b });
    if (kind === "delete") assert.equal(table.delete(a), had), model.rows.delete(a);
    if (kind === "patch") {
      assert.equal(table.patch(a, { c: b }), had);
      if (model.rows.has(a)) model.rows.set(a, { ...model.rows.get(a), c: b });
    }
    if (kind === "nested") transact(host, copies, state, a, b);
    if (!isAlone) continue;
    if (kind === "fill") {
      for (let n = 0; n < 70; n++) table.set(n, { a }), model.rows.set(n, { a });
    }
    if (kind === "clear") table.clear(), model.rows.clear();
    if (kind === "get") assert.deepEqual([table.get(a), table.has(a)], [model.rows.get(a), had]);
  }
}

function transact(host, copies, state, writes, fails, isOutermost = false) {
  const before = structuredClone(state.model);
  try {
    host.transaction(() => {
      perform(host, copies, state, writes);
      if (fails) abort();
      if (isOutermost) release(copies);
    });
  } catch (error) {
    if (error !== ABORT) throw error;
    state.model = before;
  }
}

function release(copies) {
  for (const { raw, loose } of copies) {
    for (const { capability } of [raw, loose]) capability.downgrade(capability.time + 1);
  }
}

function requireModel(copies, { counts, rows, seen }) {
  const groups = counts.flatMap((rows, key) => rows > 0 ? [[key, { rows }]] : []);
  assert.deepEqual(copies[0].counts.snapshot(), groups);
  assert.deepEqual(copies[0].rows.snapshot(), sorted(rows));
  assert.deepEqual(sorted(copies.flatMap((copy) => copy.seen)), sorted(seen));
}

for (const size of [1, 3]) {
  Deno.test(`nested transactions keep all their writes or none, on ${size} workers`, () => {
    const history = fc.array(fc.tuple(block, block, fc.boolean()), { minLength: 2, maxLength: 6 });
    const property = fc.property(history, (rounds) => {
      using host = size === 1 ? new Worker() : new Group(size, { seed: 1 });
      const copies = [host.dataflow(rig)].flat();
      const state = { model: { counts: [0, 0, 0], rows: new Map(), seen: [] } };
      let shown = structuredClone(state.model);
      for (const [earlier, writes, fails] of rounds) {
        perform(host, copies, state, earlier.filter(([kind]) => kind !== "nested"));
        transact(host, copies, state, writes, fails, true);
        if (!fails) shown = structuredClone(state.model);
        requireModel(copies, shown);
      }
      release(copies);
      host.commit();
      requireModel(copies, state.model);
    });
    fc.assert(property, { seed: 15, numRuns: size === 1 ? 120 : 30 });
  });
}

function accounts(worker) {
  return worker.dataflow((scope) => {
    const table = new KeyedInput(scope, { name: "accounts" }), log = new Input(scope);
    return { table, log, view: table.collection.view(), entries: log.collection.view() };
  });
}

Deno.test("a debit does not outlive the credit that threw", () => {
  using worker = new Worker();
  const { table, view } = accounts(worker);
  assert.equal(worker.transaction(() => (table.set("a", 100), "done")), "done");
  const transfer = () => (table.set("a", 50), table.set("b", Symbol()));
  assert.throws(() => worker.transaction(transfer), /not data/);
  worker.commit();
  assert.deepEqual(view.snapshot(), [["a", 100]]);
});

Deno.test("a transaction refuses what it could not take back", async () => {
  using worker = new Worker();
  const { table, view } = accounts(worker);
  const refusals = [
    () => worker.commit(),
    () => commitsOf(worker).begin(),
    () => worker.step(),
    () => accounts(worker),
    () => table.advanceTo(9),
    () => table.close(),
  ];
  for (const action of refusals) {
    const writes = () => (table.set("a", 1), action());
    assert.throws(() => worker.transaction(writes), /: a transaction is open/);
  }
  let started = false, inner;
  assert.throws(() => worker.transaction(async () => await (started = true)), /asynchronous/);
  assert.throws(() => worker.transaction(() => Promise.resolve(table.set("a", 1))), /asynchronous/);
  await assert.rejects(worker.transactionAsync(async () => await (started = true)), /asynchronous/);
  assert.throws(() => worker.transaction(), /undefined is not a function/);
  worker.transaction(() => void (inner = worker.commitAsync()));
  await assert.rejects(inner, /a transaction is open/);
  assert.deepEqual([started, view.snapshot()], [false, []]);
});

Deno.test("a load in a transaction gets its head start, and is still taken back", () => {
  using worker = new Worker();
  let mapped = 0;
  const [input, view] = worker.dataflow((scope) => {
    const input = new Input(scope), keys = input.collection.map(({ id }) => (mapped++, id % 2));
    return [input, keys.count().view()];
  });
  const load = () => {
    for (let id = 0; id < 10_000; id++) input.insert({ id });
  };
  assert.throws(() => worker.transaction(() => (load(), abort())), ABORT);
  assert.equal(mapped, 8192);
  worker.transaction(load);
  assert.deepEqual(view.snapshot(), [[0, 5000], [1, 5000]]);
});

Deno.test("bad rows that a head start has met leave no error once they are taken back", () => {
  using worker = new Worker();
  const [input, view] = worker.dataflow((scope) => {
    const input = new Input(scope);
    return [input, input.collection.map(({ name }) => name.length).view()];
  });
  const load = () => {
    for (let id = 0; id < 5000; id++) input.insert({ id, name: null });
  };
  assert.throws(() => worker.transaction(() => (load(), abort())), ABORT);
  worker.transaction(() => input.insert({ name: "ebb" }));
  assert.deepEqual(view.snapshot(), [3]);
});

Deno.test("an input that ends inside a transaction does not trouble its failure", () => {
  using worker = new Worker();
  const { table, log } = accounts(worker);
  const writes = () => (table.set(1, 1), log.insert(1), table.dispose(), log.dispose(), abort());
  assert.throws(() => worker.transaction(writes), ABORT);
});

// A hook that keeps what it is given, and whose asynchronous writes the test ends.
function durable(worker) {
  const inputs = accounts(worker), sources = [inputs.table, inputs.log].map(sourceOf);
  const hook = {
    stored: [],
    pending: [],
    fails: false,
    read: () => sources.flatMap((s) => s.sealed().flatMap((u) => [...u].map(([d, , w]) => [d, w]))),
    write: () => hook.fails ? abort() : void hook.stored.push(hook.read()),
    writeAsync() {
      const changes = hook.read();
      return new Promise((resolve, reject) =>
        hook.pending.push((ok) => ok ? resolve(void hook.stored.push(changes)) : reject(ABORT))
      );
    },
    dispose() {},
  };
  for (const source of sources) source.persist();
  schedulerOf(worker).writeAhead = hook;
  return { ...inputs, hook };
}

Deno.test("a commit whose write fails leaves nothing, in any input", () => {
  using worker = new Worker();
  const { table, log, view, entries, hook } = durable(worker), other = worker.dataflow(rig);
  worker.transaction(() => (table.set("a", 1), table.set("b", 1), release([other])));
  hook.fails = true;
  for (let n = 0; n < 9000; n++) table.set(n, n), log.insert({ n }), other.bag.insert({ n });
  table.set("a", 2), table.delete("b"), other.table.set(1, 1), other.handle.send(1);
  other.raw.give(other.raw.capability, 1);
  assert.throws(() => worker.commit(), ABORT);
  assert.deepEqual([table.get("a"), table.get("b"), table.has(7)], [1, 1, false]);
  hook.fails = false;
  release([other]), release([other]);
  worker.transaction(() => table.set("a", 3));
  assert.deepEqual([view.snapshot(), entries.snapshot()], [[["a", 3], ["b", 1]], []]);
  assert.deepEqual(hook.stored.at(-1), [[["a", 1], -1], [["a", 3], 1]]);
  requireModel([other], { counts: [], rows: [], seen: [] });
});

Deno.test("only a commit sends or moves a durable input", () => {
  using worker = new Worker();
  let seen = 0;
  const log = worker.dataflow((scope) => {
    const log = new Input(scope);
    log.collection.inspect(() => seen++);
    return log;
  });
  sourceOf(log).persist();
  log.insert(1);
  while (worker.busy) worker.step();
  assert.equal(seen, 0);
  assert.throws(() => log.advanceTo(4), /only commits move its time/);
  assert.throws(() => log.updateAt(1, 4, 1), /only commits move its time/);
  assert.throws(() => log.close(), /commit first/);
  worker.commit();
  log.close();
  assert.deepEqual([seen, worker.step()], [1, false]);
});

Deno.test("writes made while a commit is being written belong to the next", async () => {
  using worker = new Worker();
  const { table, view, hook } = durable(worker), shown = [];
  view.subscribe(() => shown.push(view.get("a")));
  const commits = [1, 2, 3].map((n) => worker.transactionAsync(() => table.set("a", n)));
  assert.throws(() => worker.commit(), /still being written/);
  worker.step();
  await turn();
  assert.deepEqual([shown, table.get("a"), hook.pending.length], [[], 3, 1]);
  hook.pending.shift()(true);
  await commits[0];
  while (hook.pending.length === 0) await turn();
  assert.deepEqual(shown, [1]);
  const late = worker.transactionAsync(() => table.set("a", 4));
  hook.pending.shift()(false);
  await Promise.all([commits[1], commits[2], late].map((commit) => assert.rejects(commit, ABORT)));
  worker.commit();
  assert.deepEqual([shown, table.get("a"), hook.stored], [[1], 1, [[[["a", 1], 1]], []]]);
});

Deno.test("an asynchronous commit waits only for what was written before it", async () => {
  for (const lattice of [natural, u64]) {
    using worker = new Worker({ budget: { work: 1000 } });
    let sent = 0, written = 0, isOver = false;
    const input = worker.dataflow((scope) => {
      const input = new Input(scope);
      input.collection.inspectBatch(({ length }) => sent += length).arrangeBySelf();
      return input;
    }, { lattice });
    const write = () => {
      for (let i = 0; i < 20_000; i++) input.insert(written++);
    };
    write();
    if (lattice === u64) input.advanceTo(1n);
    const commit = worker.commitAsync().then(() => isOver = true);
    for (; !isOver && written < 2e6; await turn()) write();
    await commit;
    assert.equal(sent, 20_000);
    while (worker.busy) worker.step();
    assert.equal(sent, written);
  }
});

Deno.test("a commit says so when it cannot advance an input that has changes", () => {
  using worker = new Worker();
  const { table, log, view, entries } = accounts({
    dataflow: (build) => worker.dataflow(build, { lattice: u64 }),
  });
  worker.commit();
  table.set("a", 1);
  assert.throws(() => worker.commit(), /input "accounts" has changes at time 0n.*call advanceTo/);
  log.insert("b");
  for (const input of [table, log]) input.advanceTo(1n);
  log.insert("later");
  worker.commit();
  assert.deepEqual([view.snapshot(), entries.snapshot()], [[["a", 1]], ["b"]]);
});

Deno.test("an unknown option is refused", async () => {
  using worker = new Worker();
  const add = (Kind) => () => worker.dataflow((scope) => new Kind(scope, { nmae: "x" }));
  const mistakes = [
    () => new Worker({ nmae: 1 }),
    () => new Worker({ budget: { nmae: 1 } }),
    () => new Group(2, { nmae: 1 }),
    () => new InputHandle({ nmae: "x" }),
    () => worker.dataflow(() => {}, { nmae: "x" }),
    ...[Input, KeyedInput, UnorderedInput, UnorderedCollectionInput].map(add),
  ];
  for (const mistake of mistakes) assert.throws(mistake, /"nmae" is not an option \(the options/);
  await assert.rejects(worker.commitAsync({ nmae: 1 }), /"nmae" is not an option/);
  assert.throws(() => new Worker({ budget: 5 }), /5 is not an object/);
  assert.throws(() => new Worker({ progress: "lazy" }), /not "demand" or "eager"/);
});
