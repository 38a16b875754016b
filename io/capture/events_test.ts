import assert from "node:assert/strict";
import { Worker } from "../../mod.ts";
import { captureEvents, extract, replayEvents } from "../mod.ts";

const send = (time, ...data) => ({ kind: "messages", time, data });
const move = (...changes) => ({ kind: "progress", changes });

async function relay(...sources) {
  using worker = new Worker();
  const { replayed, events } = worker.dataflow((scope) => {
    const replayed = replayEvents(scope, sources.map((events) => ReadableStream.from(events)));
    return { replayed, events: captureEvents(replayed.stream) };
  });
  await replayed.drain();
  events.stop();
  return { frontier: replayed.frontier, events };
}

Deno.test("several event streams replay as one, which captures and extracts", async () => {
  const { frontier, events } = await relay(
    [send(0, "b"), move([0, -1], [10, 1]), send(10, "z"), move([10, -1])],
    [send(2, "c"), send(0, "a", "b"), move([0, -1])],
  );
  const [first, second] = events.tee();
  assert.deepEqual(frontier, []);
  assert.deepEqual(await extract(first), [[0, ["a", "b", "b"]], [2, ["c"]], [10, ["z"]]]);
  assert.deepEqual((await relay(await Array.fromAsync(second))).frontier, []);
});

Deno.test("no streams at all are complete, and one that stops short is not", async () => {
  const none = await relay();
  assert.deepEqual([none.frontier, await Array.fromAsync(none.events)], [[], [move([0, -1])]]);
  assert.deepEqual((await relay([move([0, -1], [3, 1])], [move([0, -1])])).frontier, [3]);
});

Deno.test("a stream may use only the times that it holds itself", async () => {
  const ahead = move([0, -1], [5, 1]);
  await assert.rejects(
    relay([], [ahead, send(4, "late")]),
    /time 4: stream 1 has already reached \[5\]/,
  );
  await assert.rejects(relay([ahead, move([4, 1])]), /time 4: stream 0 has already reached/);
  await assert.rejects(relay([move([0, -2])], []), /leaves time 0 a count of -1/);
});

Deno.test("extract reads a stream that cannot be iterated, as in Safari before 27", async () => {
  const events = ReadableStream.from([send(1, "b", "a")]);
  Object.assign(events, { [Symbol.asyncIterator]: undefined, values: undefined });
  assert.deepEqual(await extract(events), [[1, ["a", "b"]]]);
});
