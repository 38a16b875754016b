import assert from "node:assert/strict";
import { Input } from "../../operators/inputs/input.ts";
import { contents, edge, expectedHops, hops, watched } from "./_programs.ts";
import { Group } from "./group.ts";
import { PeerError } from "./transport.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";
import { commitsOf } from "../worker.ts";

const seeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);

Deno.test("a loop with a join and a reduce is right under any schedule", () => {
  for (const seed of seeds(48)) {
    const size = 1 + seed % 4, progress = seed & 4 ? "eager" : "demand";
    const budget = seed & 8 ? { work: 5 + seed } : undefined;
    using group = watched(size, { seed, progress, budget, check: true });
    const copies = group.dataflow(hops);
    const feeder = (i: number) => copies[i % 5 % size].edges;
    copies.at(-1)!.roots.insert(0);
    for (let i = 0; i < 40; i++) feeder(i).insert(edge(seed, i, 20));
    for (let from = 0; from < 24; from += 4) {
      group.commit();
      assert.deepEqual(contents(copies[0].view), expectedHops(seed, from, from + 40, 20));
      for (let i = from; i < from + 4; i++) {
        feeder(i + 1).remove(edge(seed, i, 20));
        feeder(i).insert(edge(seed, i + 40, 20));
      }
    }
    for (const { roots, edges } of copies) [roots, edges].forEach((input) => input.close());
    group.settle();
    assert.equal(group.step(), false);
    assert.deepEqual(contents(copies[0].view), expectedHops(seed, 24, 64, 20));
  }
});

Deno.test("a seed repeats its schedule, and another seed does not", () => {
  const letters = (seed: number) => {
    const seen: unknown[] = [];
    using group = new Group(3, { seed, onSend: (from, to, { kind }) => seen.push(from, to, kind) });
    const [{ roots, edges }] = group.dataflow(hops);
    roots.insert(0);
    for (let i = 0; i < 30; i++) edges.insert(edge(1, i, 10));
    group.commit();
    return seen;
  };
  assert.deepEqual(letters(1), letters(1));
  assert.notDeepEqual(letters(1), letters(2));
});

Deno.test("a held link keeps a time incomplete, and only for those who need it", () => {
  using group = watched(3, { seed: 1 });
  const copies = group.dataflow((scope) => ({ input: new Input<number>(scope) }));
  group.settle();
  const held = group.hold(2, 0);
  for (const { input } of copies) input.advanceTo(1);
  group.settle();
  assert.deepEqual(group.workers.map((worker) => schedulerOf(worker).hasReached(1)), [
    false,
    true,
    true,
  ]);
  held[Symbol.dispose]();
  group.settle();
  assert(schedulerOf(group.workers[0]).hasReached(1));
});

Deno.test("progress on demand takes fewer letters than eager progress", () => {
  const letters = (progress: "demand" | "eager") => {
    let count = 0;
    using group = new Group(3, {
      progress,
      onSend: (_f, _t, l) => count += +(l.kind === "progress"),
    });
    const copies = group.dataflow(hops);
    for (let i = 0; i < 50; i++) {
      copies[i % 3].edges.insert(edge(1, i, 10));
      group.settle();
    }
    group.commit();
    return count;
  };
  assert(letters("demand") * 4 < letters("eager"));
});

Deno.test("a commit goes past the latest time that any worker has reached", () => {
  for (const seed of seeds(20)) {
    using group = watched(3, { seed });
    const copies = group.dataflow(hops);
    copies[1].roots.advanceTo(7);
    copies[1].roots.insert(0);
    copies[2].edges.updateAt([0, 1], 8, 1);
    // Each worker judges for itself when it is done, as on threads.
    for (const worker of group.workers) commitsOf(worker).begin();
    while (!group.workers.every((worker) => schedulerOf(worker).hasReached(worker.time))) {
      group.step();
    }
    assert.deepEqual(group.workers.map((worker) => worker.time), [8, 8, 8]);
    assert.deepEqual(contents(copies[0].view), [[0, 0]]);
    group.commit();
    assert.deepEqual(contents(copies[0].view), [[0, 0], [1, 1]]);
  }
});

Deno.test("letters wait for a dataflow that is built late", () => {
  using group = watched(2, { seed: 3 });
  const early = group.workers[1].dataflow(hops);
  early.roots.insert(0);
  for (let i = 0; i < 30; i++) early.edges.insert(edge(5, i, 10));
  group.settle();
  const { view } = group.workers[0].dataflow(hops);
  group.commit();
  assert.deepEqual(contents(view), expectedHops(5, 0, 30, 10));
});

Deno.test("one worker cancels a dataflow everywhere, and its sibling carries on", () => {
  for (const seed of seeds(20)) {
    using group = watched(3, { seed });
    const doomed = group.dataflow((scope) => ({ ...hops(scope), dataflow: scope.dataflow }));
    const kept = group.dataflow(hops);
    for (const copies of [doomed, kept]) {
      copies[0].roots.insert(0);
      for (let i = 0; i < 30; i++) copies[i % 3].edges.insert(edge(seed, i, 10));
    }
    for (const worker of group.workers) commitsOf(worker).begin();
    for (let i = 0; i < seed * 3; i++) group.step();
    doomed[seed % 3].dataflow.dispose();
    group.commit();
    group.settle();
    assert.deepEqual(doomed.map(({ dataflow }) => dataflow.state), Array(3).fill("disposed"));
    assert.deepEqual(contents(kept[0].view), expectedHops(seed, 0, 30, 10));
  }
});

function errorsOf(group: Group): Error[] {
  const errors: Error[] = [];
  for (let i = 0; i < 400; i++) {
    try {
      group.step();
    } catch (error) {
      errors.push(error as Error);
    }
  }
  return errors;
}

Deno.test("a fault on one worker fails the dataflow on all, incomplete", () => {
  for (const seed of seeds(10)) {
    using group = watched(3, { seed });
    const copies = group.dataflow((scope) => {
      const input = new Input<number>(scope);
      const view = input.collection.view();
      input.collection.stream.stage("own", ({ keys }) => assert.notEqual(keys[0], 13, "unlucky"));
      return { input, view, dataflow: scope.dataflow };
    });
    copies.forEach(({ input }, i) => (input.insert(11 + i), input.close()));
    const errors = errorsOf(group), remote = errors.filter((error) => error instanceof PeerError);
    assert.equal(errors.length, 3);
    assert.deepEqual(remote.map(({ worker }) => worker), [2, 2]);
    assert.match(remote[0].message, /worker 2 failed: .*"own".*unlucky/);
    assert.deepEqual(copies.map(({ dataflow }) => dataflow.state), Array(3).fill("failed"));
    assert.equal(copies[0].view.status, "error");
  }
});

Deno.test("different graphs are refused on both sides", () => {
  using group = new Group(2, { seed: 1 });
  group.dataflow((scope) => {
    const { collection } = new Input<number>(scope);
    (scope.worker.index === 0 ? collection.map((n) => n) : collection.filter(() => true)).view();
  });
  const errors = errorsOf(group);
  assert.equal(errors.length, 2);
  for (const { message } of errors) assert.match(message, /worker \d built a different graph/);
});

Deno.test("a build that throws, or a worker that is disposed of, stops the peers", () => {
  using group = new Group(2);
  const [first, second] = group.workers;
  first.dataflow(hops);
  assert.throws(() => second.dataflow(() => assert.fail("no")), /no/);
  assert.throws(() => group.settle(), /worker 1 failed: Cannot build/);
  second.dispose();
  assert(
    errorsOf(group).some(({ message }) => /worker 1 failed: it was disposed of/.test(message)),
  );
  assert.throws(() => first.step(), PeerError);
});

Deno.test("a commit that cannot end says what holds it", () => {
  using group = new Group(2, { seed: 1 });
  group.dataflow(hops)[1].edges.dispose();
  assert.throws(() => group.commit(), /Cannot commit time 0: "input"/);
  assert.throws(() => new Group(0), /the size 0 is not a positive integer/);
});
