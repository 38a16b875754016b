import fc from "fast-check";
import assert from "node:assert/strict";
import { bigIntegers, compare, natural, product } from "../../lattice/mod.ts";
import { Input, Worker } from "../../mod.ts";
import { Updates } from "../../trace/updates.ts";
import { settle, stated, updatesOf } from "./_testing.ts";
import { capture, decodeCapture, encodeCapture, Reassembler, replay } from "../mod.ts";

const pairs = product(natural, natural);
const sorted = (items) => [...items].sort(compare);

/** Replays `sources` on `worker`. `seen` fills with the updates as they come out. */
function replayOn(worker, sources, { lattice, ...options } = {}) {
  const seen = [];
  return worker.dataflow((scope) => {
    const replayed = replay(scope, sources.map((source) => ReadableStream.from(source)), options);
    replayed.collection.stream.listen((_time, updates) => seen.push(...updates));
    return { replayed, seen, again: capture(replayed.collection) };
  }, { lattice });
}

/** A consolidated history over pairs of times, and its messages: repeated, rebatched, shuffled. */
const scrambled = fc.record({
  rows: fc.uniqueArray(
    fc.tuple(
      fc.constantFrom(1, "1", [1, 2], [1, 3], { a: 1 }, null),
      fc.tuple(fc.nat(2), fc.nat(2)),
      fc.constantFrom(1, -1, 2),
    ),
    { selector: ([record, time]) => JSON.stringify([record, time]), minLength: 1, size: "medium" },
  ),
  steps: fc.subarray([[[0, 1], [1, 0]], [[0, 2], [1, 1]], [[1, 1]], [[1, 3], [2, 1]], [[3, 3]]]),
  repeats: fc.array(fc.array(fc.nat(), { minLength: 1 })),
  size: fc.integer({ min: 1, max: 6 }),
}).chain(({ rows, steps, repeats, size }) => {
  const beyond = (frontier, time) => frontier.some((least) => pairs.lessEqual(least, time));
  const statement = (lower, upper) => {
    const inside = rows.map(([, t]) => t).filter((t) => beyond(lower, t) && !beyond(upper, t));
    const counts = [...Map.groupBy(inside, String).values()].map((same) => [same[0], same.length]);
    return stated(lower, upper, ...counts);
  };
  const frontiers = [[[0, 0]], ...steps, []];
  const statements = frontiers.slice(1).map((upper, i) => statement(frontiers[i], upper));
  const overlapping = frontiers.slice(2).map((upper, i) => statement(frontiers[i], upper));
  const batches = repeats.map((picks) => picks.map((pick) => rows[pick % rows.length]));
  for (let at = 0; at < rows.length; at += size) batches.push(rows.slice(at, at + size));
  const messages = [
    ...[...statements, ...statements, ...overlapping],
    ...batches.map((batch) => ({ kind: "updates", updates: Updates.from(pairs, batch)[0] })),
  ];
  const shuffled = fc.shuffledSubarray(messages, { minLength: messages.length });
  return fc.record({ rows: fc.constant(sorted(rows)), messages: shuffled });
});

Deno.test("a reassembler releases each update once, and only with its whole interval", () => {
  fc.assert(
    fc.property(scrambled, ({ rows, messages }) => {
      const reassembler = new Reassembler({ lattice: pairs }), released = [];
      for (const message of messages) {
        for (const updates of reassembler.push(message)?.updates ?? []) released.push(...updates);
        const isComplete = ([, time]) =>
          !reassembler.frontier.some((f) => pairs.lessEqual(f, time));
        assert.deepEqual(sorted(released), rows.filter(isComplete));
      }
      assert.deepEqual(reassembler.frontier, []);
    }),
    { seed: 1, numRuns: 150 },
  );
});

Deno.test("replay gives the same history from repeated, reordered and rebatched messages", () =>
  fc.assert(
    fc.asyncProperty(
      scrambled,
      fc.integer({ min: 1, max: 3 }),
      async ({ rows, messages }, parts) => {
        using worker = new Worker({ check: true });
        const sources = Object.values(Object.groupBy(messages, (_, i) => i % parts));
        const { replayed, seen, again } = replayOn(worker, sources, { lattice: pairs });
        await replayed.drain();
        assert.deepEqual([sorted(seen), replayed.frontier], [rows, []]);

        const reassembler = new Reassembler({ lattice: pairs });
        const intervals = await Array.fromAsync(again, (message) => reassembler.push(message));
        const recaptured = intervals.flatMap((interval) => interval?.updates ?? []);
        assert.deepEqual([sorted(recaptured.flatMap((u) => [...u])), reassembler.frontier], [
          rows,
          [],
        ]);
      },
    ),
    { seed: 1, numRuns: 100 },
  ));

Deno.test("an update comes out at once, and its time completes when it is counted in full", async () => {
  using worker = new Worker();
  const messages = [
    stated([0], [1], [0, 1]),
    updatesOf(["a", 0, 1], ["b", 1, 1]),
    stated([1], [4], [1, 2]),
  ];
  const { replayed, seen } = replayOn(worker, [messages]);
  await replayed.drain();
  assert.deepEqual([seen, replayed.frontier], [[["a", 0, 1], ["b", 1, 1]], [1]]);
  await worker.commitAsync();
  await assert.rejects(worker.commitAsync(), /Cannot commit time 1: "replay" .* holds 1/);
});

Deno.test("a capture that contradicts itself is an error", async () => {
  const cases = [
    [
      [updatesOf(["a", 0, 1]), updatesOf(["a", 0, 2])],
      /"a" at time 0: it has two weights, 1 and 2/,
    ],
    [[updatesOf(["a", 0, 1], ["b", 0, 1]), stated([0], [1], [0, 1])], /1 more updates than stated/],
    [[stated([0], [1], [1, 1])], /counts time 1, which lies outside/],
    [[stated([0], [1], [0, -1])], /-1 is not a count/],
    [[stated(["0"], [1])], /Cannot use "0" as natural/],
    [[updatesOf(["a", 0, 0.5])], /a safe integer/],
    [[updatesOf([new URL("https://example.com"), 0, 1])], /the URL at value/],
  ];
  for (const [messages, error] of cases) {
    using worker = new Worker();
    await assert.rejects(replayOn(worker, [messages]).replayed.drain(), error);
    const reassembler = new Reassembler();
    assert.throws(() => messages.forEach((message) => reassembler.push(message)), error);
  }
});

Deno.test("a large capture crosses gzip and bytes with its weights, and leaves nothing behind", async () => {
  using source = new Worker(), target = new Worker();
  const { input, messages } = source.dataflow((scope) => {
    const input = new Input(scope, { weights: bigIntegers });
    return { input, messages: capture(input.collection) };
  });
  const wire = messages.pipeThrough(encodeCapture()).pipeThrough(new CompressionStream("gzip"))
    .pipeThrough(new DecompressionStream("gzip")).pipeThrough(decodeCapture());
  const { replayed, view } = target.dataflow((scope) => {
    const replayed = replay(scope, [wire], { weights: bigIntegers });
    return { replayed, view: replayed.collection.view() };
  });
  for (let id = 0; id < 10_000; id++) input.update({ id }, 2n ** 70n);
  source.commit();
  for (let id = 1; id < 10_000; id++) input.update({ id }, -(2n ** 70n));
  source.commit();
  messages.stop();
  await replayed.drain();
  assert.deepEqual([[...view.entries()], replayed.frontier], [[[{ id: 0 }, 2n ** 70n]], [2]]);
  const rowsOf = (worker) => worker.dataflows[0].operators.reduce((sum, { rows }) => sum + rows, 0);
  assert.deepEqual([rowsOf(source), rowsOf(target)], [0, 1]);
});

Deno.test("a source that fails fails the dataflow, and so its captures, after what came first", async () => {
  using worker = new Worker({ budget: { work: 1 } });
  const failing = function* () {
    yield* [updatesOf(["a", 0, 1]), stated([0], [1], [0, 1])];
    throw new Error("the line dropped");
  };
  const { replayed, again } = replayOn(worker, [failing()]);
  await assert.rejects(replayed.drain(), /the line dropped/);
  const kinds = [];
  await assert.rejects(Array.fromAsync(again, ({ kind }) => kinds.push(kind)), /the line dropped/);
  assert.deepEqual(kinds, ["updates", "progress"]);
});

Deno.test("closing or disposing of a replay cancels its sources, and only closing completes it", async () => {
  const endings = [
    [({ replayed }) => replayed.close(), []],
    [({ replayed }) => replayed.dispose(), [0]],
    [({ worker }) => worker.dispose(), [0]],
  ];
  for (const [end, frontier] of endings) {
    using worker = new Worker();
    let cancelled = false;
    const source = new ReadableStream({ cancel: () => void (cancelled = true) });
    const replayed = worker.dataflow((scope) => replay(scope, [source]));
    worker.step();
    end({ replayed, worker });
    await settle();
    assert.deepEqual([cancelled, replayed.frontier], [true, frontier]);
  }
});

/** An input whose capture has room for about two commits. */
function congested(worker) {
  const { input, messages } = worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, messages: capture(input.collection, { highWaterMark: 100 }) };
  });
  const feed = () => Array.from({ length: 40 }, (_, i) => input.insert(i));
  return { input, messages, feed };
}

Deno.test("a slow reader makes commit throw and commitAsync wait, and loses nothing", async () => {
  using worker = new Worker();
  const { input, messages, feed } = congested(worker);
  for (let i = 0; i < 2; i++) feed(), worker.commit();
  feed();
  assert.throws(() => worker.commit(), /"capture \(waiting for its reader\)" .* holds 2/);
  let done = false;
  const waiting = worker.commitAsync().then(() => done = true);
  await settle();
  assert(!done);
  const reading = Array.fromAsync(messages, ({ updates }) => updates?.length ?? 0);
  await waiting;
  input.close();
  worker.step();
  assert.equal((await reading).reduce((a, b) => a + b), 120);
});

Deno.test("stepping on regardless fails the dataflow, unless the reader has cancelled", async () => {
  const flood = (worker, { input, feed }) => {
    for (let time = 1; time < 50; time++) feed(), input.advanceTo(time), worker.step();
  };
  using ignored = new Worker(), cancelled = new Worker();
  assert.throws(() => flood(ignored, congested(ignored)), /records wait for the reader/);

  const flow = congested(cancelled);
  for (let i = 0; i < 2; i++) flow.feed(), cancelled.commit();
  const { ready } = flow.messages;
  assert.equal(await Promise.race([ready.then(() => "ready"), settle()]), undefined);
  await flow.messages.cancel();
  await ready;
  flow.input.advanceTo(2);
  for (let i = 0; i < 50; i++) flow.feed(), cancelled.commit();
});

Deno.test("back-pressure reaches a replay's source from a capture downstream", async () => {
  using worker = new Worker();
  let read = 0;
  const source = function* () {
    for (; read < 1000; read++) {
      yield* [updatesOf(["x", read, 1]), stated([read], [read + 1], [read, 1])];
    }
    yield stated([read], []);
  };
  const { replayed, again } = worker.dataflow((scope) => {
    const replayed = replay(scope, [ReadableStream.from(source())]);
    return { replayed, again: capture(replayed.collection, { highWaterMark: 100 }) };
  });
  const draining = replayed.drain();
  await settle();
  assert(read < 30, `${read} times were read`);
  const [messages] = await Promise.all([Array.fromAsync(again), draining]);
  assert.equal(messages.reduce((sum, { updates }) => sum + (updates?.length ?? 0), 0), 1000);
});

Deno.test("a long shuffled capture comes out in order, in n log n comparisons", () => {
  const count = 4096;
  let comparisons = 0;
  const lattice = Object.create(natural);
  lattice.compare = (a, b) => (comparisons++, a - b);
  const messages = Array.from(
    { length: count },
    (_, t) => [updatesOf([t, t, 1]), stated([t], [t + 1], [t, 1])],
  ).flat();
  const [shuffled] = fc.sample(fc.shuffledSubarray(messages, { minLength: 2 * count }), {
    seed: 1,
    numRuns: 1,
  });
  const reassembler = new Reassembler({ lattice });
  const released = shuffled.flatMap((message) => reassembler.push(message)?.updates ?? []);
  assert.deepEqual(released.map(({ times }) => times[0]), [...Array(count).keys()]);
  assert(comparisons < 200 * count, `${comparisons} comparisons`);
});

Deno.test("a replay that cannot be built leaves the worker usable", () => {
  using worker = new Worker();
  const taken = new ReadableStream();
  taken.getReader();
  assert.throws(() => worker.dataflow((scope) => replay(scope, [taken])), /locked/);
  worker.commit();
});
