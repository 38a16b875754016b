import assert from "node:assert/strict";
import { Frontier, natural } from "../../lattice/mod.ts";
import { service, TOKEN } from "./_testing.ts";
import { EdgeClient } from "./mod.ts";

/** Resolves once the service watches a key, as a wait does. */
function watched(kv) {
  const watch = kv.watch.bind(kv);
  return new Promise((resolve) => kv.watch = (keys) => (resolve(), watch(keys)));
}

Deno.test("a wait ends when its time is complete, to the last digit, in one request", async () => {
  using served = await service();
  const { edge, kv, fetch } = served, time = 2n ** 53n + 1n, sent = [];
  const reader = new EdgeClient("http://localhost/", {
    token: TOKEN,
    fetch: (request) => (sent.push(request), fetch(request)),
  });
  await edge.create("s", ["a", "b", "c"]);
  const waiting = watched(kv), passed = reader.waitFor("s", time);
  await waiting;
  await edge.report("s", "a", time);
  await edge.finish("s", "b");
  await edge.admit("s", "d", "a");
  await edge.retire("s", "c");
  await edge.report("s", "a", time + 9n);
  await edge.report("s", "d", time + 2n);
  const { frontier, ...rest } = await passed;
  assert.deepEqual(frontier.elements, [time + 2n]);
  assert.deepEqual(rest, { members: 3, lagging: 1, laggards: ["d"] });
  assert.deepEqual(sent.map(({ headers }) => headers.get("authorization")), [null, null]);
});

Deno.test("a wait fails when its stream is deleted, or its signal aborts", async () => {
  using served = await service();
  const { edge, kv } = served, stop = new AbortController();
  await edge.create("s", ["a"]);
  let waiting = watched(kv);
  const stopped = assert.rejects(edge.waitFor("s", 0, { signal: stop.signal }), /enough/);
  await waiting;
  stop.abort(new Error("enough"));
  await stopped;

  waiting = watched(kv);
  const deleted = assert.rejects(edge.waitFor("s", 0), { status: 404 });
  await waiting;
  await edge.delete("s");
  await deleted;
});

Deno.test("a busy service, a timeout and a proxy's error are asked again", async () => {
  using served = await service();
  const statuses = [503, 0, 0, 504, 0];
  const edge = new EdgeClient("http://localhost", {
    token: TOKEN,
    async fetch(request) {
      const status = statuses.shift();
      if (status === 504) await served.edge.report("s", "a", 1);
      return status ? new Response("<html>", { status }) : served.fetch(request);
    },
  });
  await edge.create("s", ["a"]);
  assert.deepEqual([(await edge.waitFor("s", 0)).frontier.elements, statuses], [[1n], []]);
});

Deno.test("mistakes are named, and those that can be seen here are not sent", async () => {
  const answering = (fetch) => new EdgeClient("http://localhost/base", { fetch });
  const edge = answering(() => assert.fail("it was sent"));
  await assert.rejects(edge.retire("s", ".."), /"\.\." as a name/);
  await assert.rejects(edge.delete("s?"), /"s\?" as a name/);
  for (const time of [2 ** 53, -1, 1.5, "5", undefined, Frontier.of(natural, 1)]) {
    await assert.rejects(edge.report("s", "a", time), /Cannot use/);
    await assert.rejects(edge.waitFor("s", time), /Cannot use/);
  }
  await assert.rejects(edge.waitFor("s", 1, { timeout: 5 }), /"timeout" is not an option/);
  assert.throws(() => new EdgeClient("localhost:8000"), /starts with http/);
  await assert.rejects(
    answering(() => new Response("<html>")).read("s"),
    /GET http:\/\/localhost\/base\/streams\/s: the answer is not the service's \(200 "<html>"/,
  );
  await assert.rejects(answering(() => Promise.reject(new Error("down"))).waitFor("s", 1), /down/);
});
