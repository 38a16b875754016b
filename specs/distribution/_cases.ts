/** Small programs, chosen by name. */
import { stated } from "../../io/capture/_testing.ts";
import { Input, type Worker } from "../../mod.ts";
import * as timely from "../../timely/mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { Journal, replay, replayEvents } from "../../io/mod.ts";

function counting(worker: Worker, logic = (n: number) => n) {
  return worker.dataflow((scope) => {
    const input = new Input<number>(scope);
    return { input, view: input.collection.map(logic).count().view() };
  });
}

const isLast = (worker: Worker) => worker.index === worker.peers - 1;

/** On the last worker, a stream of one message that ends a little later. */
function cutShort<M>(worker: Worker, message: M): ReadableStream<M>[] {
  const start = (controller: ReadableStreamDefaultController<M>) => {
    controller.enqueue(message);
    setTimeout(() => controller.close(), 50);
  };
  return isLast(worker) ? [new ReadableStream({ start })] : [];
}

/** Sends 12 MB of numbered blocks to each other worker, and checks those that come. */
async function flood(worker: Worker, port: MessagePort, slow: boolean) {
  // Too few to pause the dataflow for a peer that is late in building it.
  const { index, peers } = worker, { transport } = schedulerOf(worker).router!, blocks = 200;
  const next = new Array(peers).fill(0);
  let sent = 0, congested = false;
  worker.dataflow((scope) => {
    const stream = timely.source<[number, number, Uint8Array], number>(
      scope,
      "blocks",
      (capability, output, builder) => () => {
        output.send(capability, [index, sent, new Uint8Array(60_001).fill(sent)]);
        congested ||= transport!.congested;
        if (++sent === blocks) capability.release();
        else builder.activator().activate();
      },
    );
    timely.sink(stream, "check", (input) => () =>
      input.forEach((_, [from, number, block]) => {
        if (number !== next[from]++ || block.at(-1) !== number % 256) throw new Error("disorder");
      }), { exchange: (data) => next.map((_, peer) => peer === index ? undefined : data) });
  });
  if (slow && isLast(worker)) await new Promise((resolve) => port.onmessage = resolve);
  else if (slow) {
    while (worker.busy) worker.step();
    port.postMessage(sent);
  }
  await timely.stepWhileAsync(worker, () => worker.dataflows.length > 0);
  return { received: next.reduce((a, b) => a + b) / blocks, congested };
}

const cases = {
  flood: (worker: Worker, port: MessagePort) => flood(worker, port, false),
  floodSleeper: (worker: Worker, port: MessagePort) => flood(worker, port, true),

  /** Commits once, says so, and then waits for ever. */
  async endless(worker: Worker, port: MessagePort) {
    counting(worker);
    await worker.commitAsync();
    port.postMessage("running");
    await timely.stepWhileAsync(worker, () => true);
  },

  async count(worker: Worker) {
    const { input, view } = counting(worker);
    input.insert(7);
    await worker.commitAsync();
    return [...view.entries()];
  },

  /** Commits 200 times, with a row for each worker to send. */
  async smallCommits(worker: Worker) {
    const { input } = counting(worker);
    for (let i = 0; i < 200; i++) {
      input.insert(i);
      await worker.commitAsync();
    }
  },

  /** Only worker 0 feeds and commits; the others return at once. */
  async oneFeeder(worker: Worker) {
    const { input, view } = counting(worker);
    if (worker.index > 0) return input.close();
    for (let i = 0; i < 50; i++) {
      input.insert(i % 2);
      await worker.commitAsync();
    }
    return [...view.entries()].sort();
  },

  /** Nobody waits: the work is done after every program has returned. */
  unattended(worker: Worker) {
    const seen: number[] = [];
    worker.dataflow((scope) =>
      timely.toStream(scope, [0, 1, 2]).pipe(timely.exchange((n) => n))
        .pipe(timely.inspect((n) => seen.push(n)))
    );
    return seen;
  },

  /** An operator on worker 0 holds everyone up until another thread wakes it. Counts the waits. */
  async woken(worker: Worker, port: MessagePort) {
    let waits = 0;
    schedulerOf(worker).log = ({ kind }) => waits += +(kind === "park");
    worker.dataflow((scope) =>
      timely.source(scope, "sleeper", (capability, _output, builder) => {
        const activator = builder.activator();
        let due = worker.index > 0;
        port.onmessage = () => (due = true, activator.activate());
        return () => due && capability.release();
      })
    );
    port.postMessage("asleep");
    await worker.commitAsync();
    return waits;
  },

  async jump(worker: Worker) {
    const { input } = counting(worker);
    if (isLast(worker)) input.advanceTo(41);
    await worker.commitAsync();
    const { time } = worker;
    await worker.commitAsync();
    return [time, worker.time];
  },

  /** Each worker commits, reads and disposes, without waiting for the others. */
  async shortLived(worker: Worker) {
    let total = 0;
    for (let i = 0; i < 200; i++) {
      const { input, view } = counting(worker);
      input.insert(i);
      await worker.commitAsync();
      for (const [[, n]] of view.entries()) total += n;
      input.collection.scope.dataflow.dispose();
    }
    return total;
  },

  /** Commits up to the end of a cut replay and past it, and then declares it whole. */
  async cutReplay(worker: Worker) {
    const past = worker.dataflow((scope) => replay(scope, cutShort(worker, stated([0], [1]))));
    await worker.commitAsync();
    const refusal = await worker.commitAsync().catch((error) => error.message);
    const { frontier } = past;
    past.close();
    await worker.commitAsync();
    return [refusal, frontier];
  },

  async cutEvents(worker: Worker) {
    worker.dataflow((scope) =>
      replayEvents(scope, cutShort(worker, { kind: "messages", time: 0, data: [] } as const))
    );
    if (!isLast(worker)) await worker.commitAsync();
  },

  async keepsCapability(worker: Worker) {
    const input = worker.dataflow((scope) => new timely.UnorderedInput(scope));
    if (!isLast(worker)) input.capability.release();
    await worker.commitAsync();
  },

  /** Fails with a journal open, at the path that comes by its port. */
  async failsWriting(_worker: Worker, port: MessagePort) {
    const path = await new Promise<string>((resolve) =>
      port.onmessage = ({ data }) => resolve(data)
    );
    await (await Journal.create(path)).append([], [1]);
    throw new RangeError("unlucky");
  },

  async callbackThrows(worker: Worker) {
    const { input } = counting(worker, (n) => {
      if (isLast(worker)) throw new RangeError("unlucky");
      return n;
    });
    input.insert(1);
    await worker.commitAsync();
  },

  async programThrows(worker: Worker) {
    if (isLast(worker)) throw new RangeError("unlucky");
    while (worker.index === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    await cases.count(worker);
  },

  async timerThrows(worker: Worker) {
    if (!isLast(worker)) return await cases.count(worker);
    await new Promise(() => setTimeout(() => JSON.parse("unlucky")));
  },

  async exits(worker: Worker) {
    if (!isLast(worker)) return await cases.count(worker);
    (await import("node:process")).default.exit(0);
  },

  async otherGraph(worker: Worker) {
    if (isLast(worker)) worker.dataflow((scope) => new Input(scope).collection.view());
    else counting(worker);
    await worker.commitAsync();
  },

  async leavesInputOpen(worker: Worker) {
    counting(worker);
    if (!isLast(worker)) await worker.commitAsync();
  },

  async buildsNothing(worker: Worker) {
    if (!isLast(worker)) await cases.count(worker);
  },

  async missesBarrier(worker: Worker) {
    const barrier = new timely.Barrier(worker);
    if (!isLast(worker)) await barrier.wait();
  },

  async sendsNoData(worker: Worker) {
    worker.dataflow((scope) => {
      const input = new timely.UnorderedInput<unknown>(scope);
      timely.broadcast(input.stream);
      if (isLast(worker)) input.send(input.capability, () => {});
    });
    await timely.stepWhileAsync(worker, () => true);
  },
};

export type Case = keyof typeof cases;

export default (worker: Worker, name: Case, port: MessagePort) => cases[name](worker, port);
