/** The ways in which progress between workers is easily got wrong. */
import assert from "node:assert/strict";
import * as timely from "../mod.ts";
import { watched } from "./_programs.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";

Deno.test("news that a message was read may come before news that it was sent", () => {
  using group = watched(3, { progress: "eager" });
  const copies = group.dataflow((scope) => {
    const input = new timely.UnorderedInput<number[]>(scope);
    return { input, probe: input.stream.pipe(timely.exchange(() => 1)).pipe(timely.probe) };
  });
  group.settle();
  const held = group.hold(0, 2), [{ ports }] = group.workers[2].dataflows;
  copies[0].input.send(copies[0].input.capability, [7]);
  for (const { input } of copies) input.capability.downgrade(1);
  group.settle();
  const counts = () => ports.flatMap((port) => port.counts.entries());
  assert(counts().some(([time, count]) => time === 0 && count === -1));
  assert.deepEqual(copies.map(({ probe }) => probe.frontier.elements), [[1], [1], [0]]);
  held[Symbol.dispose]();
  group.settle();
  assert.deepEqual(counts(), [[1, 3]]);
  assert.deepEqual(copies[2].probe.frontier.elements, [1]);
});

Deno.test("no time completes before the last worker has started, in any scope", () => {
  using group = watched(3, { seed: 1 });
  const seen: number[] = [];
  const build = (scope: timely.Scope<number>) =>
    timely.toStream(scope, [scope.worker.index]).enter(scope.iterative())
      .pipe(timely.exchange(() => 0)).pipe(timely.inspect((n) => seen.push(n)))
      .leave(scope).pipe(timely.probe);
  const probes = group.workers.slice(0, 2).map((worker) => worker.dataflow(build));
  group.settle();
  assert.deepEqual(probes.map(({ frontier }) => frontier.elements), [[0], [0]]);
  probes.push(group.workers[2].dataflow(build));
  group.settle();
  assert.deepEqual([seen.sort(), probes.map(({ done }) => done)], [[0, 1, 2], [true, true, true]]);
});

Deno.test("progress that was kept back goes once it matters, and every operator has a last run", () => {
  let sent = 0;
  const onSend = (from: number, _to: number, { kind }: { kind: string }) =>
    sent += +(from === 1 && kind === "progress");
  using group = watched(2, { onSend });
  const closed: number[] = [];
  const inputs = group.dataflow((scope) => {
    const input = new timely.UnorderedInput<number[]>(scope);
    const stream = input.stream.enter(scope.region()).leave(scope);
    timely.sink(stream, "last", (port) => () => {
      port.forEach(() => {});
      if (port.frontier.isClosed) closed.push(scope.worker.index);
    }, { interest: "never", exchange: (data) => [undefined, data] });
    return input;
  });
  group.settle();
  sent = 0;
  inputs[0].send(inputs[0].capability, [1]);
  group.settle();
  assert.equal(sent, 0);
  // Worker 1 has nothing of its own left to say when worker 0's move makes its news matter.
  inputs[1].capability.downgrade(1);
  group.settle();
  inputs[0].send(inputs[0].capability, [2]);
  group.settle();
  inputs[0].capability.downgrade(1);
  group.settle();
  assert(group.workers.every((worker) => schedulerOf(worker).hasReached(1)));
  for (const { capability } of inputs) capability.release();
  group.settle();
  assert.deepEqual([closed.sort(), group.step()], [[0, 1], false]);
});

Deno.test("a dataflow pauses, without blocking others, until a late worker has built it", () => {
  let letters = 0, received = 0;
  using group = watched(2, { onSend: (from) => letters += +(from === 0) });
  const older = group.dataflow((scope) => new timely.UnorderedInput(scope));
  const build = (scope: timely.Scope<number>) =>
    timely.source<number[], number>(scope, "flood", (capability, output, builder) => {
      let left = 2000;
      return () => {
        output.send(capability, [1]);
        if (--left === 0) capability.release();
        else builder.activator().activate();
      };
    }).pipe(timely.exchange((n) => n)).pipe(timely.inspect(() => received++));
  group.workers[0].dataflow(build);
  group.settle();
  assert(letters < 300, `${letters} letters`);
  for (const { capability } of older) capability.release();
  group.settle();
  assert.deepEqual(group.workers.map(({ dataflows }) => dataflows.length), [1, 0]);
  group.workers[1].dataflow(build);
  group.settle();
  assert.deepEqual([received, group.step()], [4000, false]);
});

Deno.test("peers hear of progress after a long run, before the rest of the step", () => {
  for (const [work, expected] of [[1, ["later", "progress"]], [1000, ["progress", "later"]]]) {
    let order: string[] = [];
    using group = watched(2, { onSend: (_from, _to, { kind }) => order.push(kind) });
    const [input] = group.dataflow((scope) => {
      const input = new timely.UnorderedInput<number[]>(scope);
      timely.sink(input.stream, "long", (port) => () => {
        port.forEach(() => schedulerOf(scope.worker).budget.spend(work as number));
      });
      timely.sink(input.stream, "later", (port) => () => port.forEach(() => order.push("later")));
      return input;
    });
    group.settle();
    order = [];
    input.send(input.capability, [1]);
    input.capability.release();
    group.workers[0].step();
    assert.deepEqual(order.slice(0, 2), expected);
  }
});
