import assert from "node:assert/strict";
import { Input, Worker } from "../mod.ts";

function viewed(worker: Worker, logic = () => {}) {
  return worker.dataflow((scope) => {
    const input = new Input<number>(scope);
    input.collection.stream.stage("own", () => void logic());
    return { input, view: input.collection.view() };
  });
}

Deno.test("a failure reaches every commit that was waiting, and no later one", async () => {
  using worker = new Worker();
  const { input } = viewed(worker, () => assert.fail("broken"));
  input.insert(1);
  const waits = [worker.commitAsync(), worker.commitAsync()];
  assert.throws(() => worker.commit(), /broken/);
  await Promise.all(waits.map((wait) => assert.rejects(wait, /broken/)));
  await worker.commitAsync();
});

Deno.test("listeners hear of the views that changed before an abort", async () => {
  using worker = new Worker({ budget: { work: 100 } });
  const stop = new AbortController(), heard: unknown[] = [];
  const quick = viewed(worker), slow = viewed(worker, () => stop.abort());
  quick.view.subscribe((changes) => heard.push(changes));
  quick.input.insert(1);
  for (let n = 0; n < 10_000; n++) slow.input.insert(n);
  await assert.rejects(worker.commitAsync({ signal: stop.signal }), { name: "AbortError" });
  assert.deepEqual([quick.view.snapshot(), heard], [[1], [[[1, 1]]]]);
  worker.commit();
  assert.equal(slow.view.snapshot().length, 10_000);
});

Deno.test("a commit past the last time is refused", () => {
  using worker = new Worker();
  viewed(worker).input.advanceTo(Number.MAX_SAFE_INTEGER);
  assert.throws(() => worker.commit(), /is the last time/);
});

Deno.test("a guard narrows the type of records, which may be recursive", () => {
  type Json = null | number | Json[] | { [field: string]: Json };
  type Event = { kind: "set"; to: Json } | { kind: "clear" };
  using worker = new Worker();
  const { events, view } = worker.dataflow((scope) => {
    const events = new Input<Event>(scope);
    const set = events.collection.filter((event) => event.kind === "set");
    return { events, view: set.map((event) => event.to).view() };
  });
  events.insert({ kind: "set", to: [{ a: 1 }] });
  events.insert({ kind: "clear" });
  worker.commit();
  assert.deepEqual(view.snapshot(), [[{ a: 1 }]]);
});
