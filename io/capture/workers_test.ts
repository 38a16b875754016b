import fc from "fast-check";
import assert from "node:assert/strict";
import { compare } from "../../lattice/mod.ts";
import { Input, KeyedInput } from "../../mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { decoded, encoded, settle, stated, updatesOf } from "./_testing.ts";
import * as io from "../mod.ts";
import { Group } from "../../timely/group/group.ts";

/** Steps a group, letting its streams deliver in between, until its dataflows finish. */
async function finish(group) {
  for (let steps = 0; group.step(); steps++) {
    assert(steps < 100_000, "the group never finished");
    await null;
  }
}

/** Each worker's messages for `rows`, which worker 0 and the last feed, some ahead of time. */
async function captureOn(size, seed, rows, options) {
  using group = new Group(size, { seed, check: true });
  const copies = group.dataflow((scope) => {
    const input = new Input(scope);
    return { input, messages: io.capture(input.collection, options) };
  });
  rows.forEach((row, i) => copies.at(i % 3 === 0 ? -1 : 0).input.updateAt(...row));
  for (let time = 0; time < 3; time++) group.commit();
  for (const { input } of copies) input.close();
  await finish(group);
  return Promise.all(copies.map(({ messages }) => Array.fromAsync(messages)));
}

/** Deals `sources` out to a group, and returns what they replay. */
async function replayOn(size, seed, sources) {
  using group = new Group(size, { seed, check: true });
  const seen = [];
  const replays = group.dataflow((scope) => {
    const own = sources.filter((_, i) => i % size === scope.worker.index);
    const replayed = io.replay(scope, own.map((messages) => ReadableStream.from(messages)));
    replayed.collection.stream.listen((_time, updates) => {
      assert(replayed.frontier[0] <= updates.times[0], "an update came at a complete time");
      seen.push(...updates);
    });
    return replayed;
  });
  await finish(group);
  assert(replays.every(({ frontier }) => frontier.length === 0));
  return seen.sort(compare);
}

function consolidate(rows) {
  return [...Map.groupBy(rows, ([record, time]) => `${record}@${time}`).values()]
    .map((same) => [same[0][0], same[0][1], same.reduce((sum, row) => sum + row[2], 0)])
    .filter((row) => row[2] !== 0).sort(compare);
}

Deno.test("a capture from any number of workers replays on any other, repeated and reversed", () => {
  const record = fc.oneof(fc.nat(5), fc.tuple(fc.nat(2), fc.nat(2)));
  const rows = fc.array(fc.tuple(record, fc.nat(4), fc.constantFrom(1, -1, 2)), { size: "medium" });
  const size = fc.integer({ min: 1, max: 4 });
  return fc.assert(
    fc.asyncProperty(
      rows,
      size,
      size,
      fc.nat(),
      fc.boolean(),
      async (rows, from, to, seed, gather) => {
        const parts = await captureOn(from, seed, rows, { gather });
        assert(parts.slice(1).flat().every(({ kind }) => !gather && kind === "updates"));
        const bytes = await encoded(parts.flat().reverse(), io.encodeCapture());
        const sources = [...parts, await decoded(bytes, io.decodeCapture())];
        assert.deepEqual(await replayOn(to, seed, sources), consolidate(rows));
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("what is no message is refused, with the likely cure", async () => {
  for (const junk of [new Uint8Array(3), structuredClone(updatesOf(["a", 0, 1])), null]) {
    await assert.rejects(replayOn(1, 0, [[junk]]), /as a message of a capture.*decodeCapture/);
    assert.throws(() => new io.Reassembler().push(junk), /as a message of a capture/);
    using group = new Group(1);
    const [events] = group.dataflow((scope) =>
      io.replayEvents(scope, [ReadableStream.from([junk])])
    );
    await assert.rejects(events.drain(), /as an event.*decodeTimelyEvents/);
  }
});

Deno.test("each worker's drain ends at the frontier where all the sources were cut", async () => {
  const messages = [
    updatesOf([1, 0, 1], [2, 0, 1], [3, 1, 1]),
    stated([0], [1], [0, 2]),
    updatesOf([4, 1, 1]),
    stated([1], [2], [1, 2]),
    stated([2], [3], [2, 1]),
  ];
  for (let seed = 0; seed < 24; seed++) {
    const size = 2 + seed % 3;
    using group = new Group(size, { seed, budget: seed & 4 ? { work: 2 } : undefined });
    const replays = group.dataflow((scope) => {
      const own = messages.filter((_, i) => (i + seed) % size === scope.worker.index);
      return io.replay(scope, [ReadableStream.from(own)]);
    });
    const ends = [];
    for (const replayed of replays) replayed.drain().then(() => ends.push(replayed.frontier));
    for (let steps = 0; ends.length < size; steps++) {
      assert(steps < 1000, "a drain never ended");
      group.step();
      for (const worker of group.workers) schedulerOf(worker).unpark();
      await (steps < 500 ? null : settle());
    }
    assert.deepEqual(ends, Array(size).fill([2]));
  }
});

Deno.test("conflicting weights meet, whichever workers read them", async () => {
  for (let seed = 0; seed < 10; seed++) {
    const sources = [[updatesOf([seed, 0, 1])], [updatesOf([seed, 0, 2])], [stated([1], [])]];
    await assert.rejects(replayOn(3, seed, sources), /it has two weights/);
  }
});

Deno.test("event streams replay on more workers or fewer than there are streams", async () => {
  const events = (n) => [
    { kind: "progress", changes: [[0, -1], [n, 1]] },
    { kind: "messages", time: n, data: [n] },
    { kind: "progress", changes: [[n, -1]] },
  ];
  const capture = async (size, sources) => {
    using group = new Group(size, { seed: size });
    const captures = group.dataflow((scope) => {
      const own = sources.filter((_, i) => i % size === scope.worker.index);
      return io.captureEvents(
        io.replayEvents(scope, own.map((s) => ReadableStream.from(s))).stream,
      );
    });
    await finish(group);
    return Promise.all(captures.map((stream) => Array.fromAsync(stream)));
  };
  const [all] = await capture(1, await capture(2, await capture(5, [1, 2, 3].map(events))));
  assert.deepEqual(await io.extract(ReadableStream.from(all)), [[1, [1]], [2, [2]], [3, [3]]]);
});

Deno.test("a table that is spread over workers cannot join a recording part way either", () => {
  using group = new Group(2);
  const resume = (scope) => io.capture(new KeyedInput(scope).rows, { from: [3], gather: true });
  assert.throws(() => group.workers[0].dataflow(resume), /does not know the keys/);
});
