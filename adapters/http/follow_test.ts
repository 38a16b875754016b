import assert from "node:assert/strict";
import fc from "fast-check";
import { equals } from "../../data/values/mod.ts";
import { KeyedInput, Worker } from "../../mod.ts";
import { opened } from "../../sql/database/_testing.ts";
import { isDisposed, TABLE, until } from "./_testing.ts";
import { EventParser, eventText } from "./events.ts";
import { followLive, liveResponse } from "./mod.ts";

const ADDRESS = "http://localhost/live";
const follow = (fetch) => followLive(ADDRESS, { fetch });
const events = (text) => new Response(text, { headers: { "content-type": "text/event-stream" } });

function statuses(view) {
  const heard = [];
  view.subscribeStatus((status) => heard.push(status));
  return heard;
}

Deno.test("any data survives, wherever its bytes are cut", () => {
  const all = { withBigInt: true, withDate: true, withMap: true, withSet: true, maxDepth: 2 };
  const awkward = fc.constantFrom(
    Uint8Array.of(0, 255),
    { $: "date", value: 1 },
    JSON.parse('{"__proto__": {"a": 1}}'),
    Object.fromEntries([["__proto__", 1n]]),
    { toJSON: 1, missing: undefined },
    "é😀\ud800\r\n\ndata: {}\u2028",
    new Date(8e15),
  );
  const survives = (rows, size) => {
    const bytes = new TextEncoder().encode(":\n\n" + eventText({ type: "contents", rows }));
    const parser = new EventParser(), found = [];
    for (let at = 0; at < bytes.length; at += size) {
      found.push(...parser.push(bytes.subarray(at, at + size)));
    }
    assert.ok(equals(found, [{ type: "contents", rows }]));
  };
  const rows = fc.array(fc.oneof(fc.anything(all), awkward));
  fc.assert(fc.property(rows, fc.integer({ min: 1, max: 50 }), survives), {
    seed: 1,
    numRuns: 200,
  });
});

Deno.test("a follower has the query's rows and order, and its changes add up, on random histories", async () => {
  using db = await opened(TABLE);
  const text = "SELECT id % 4 AS kind FROM t WHERE n > 0 ORDER BY n, id LIMIT 6";
  const write = fc.record({ id: fc.nat(9), n: fc.nat(5) });
  const holds = async (bursts) => {
    using view = follow(() => liveResponse(db.live(text)));
    const counts = [0, 0, 0, 0];
    view.subscribe((changes) => changes.forEach(([{ kind }, weight]) => counts[kind] += weight));
    for (const writes of bursts) {
      for (const row of writes) db.table("t").upsert(row);
      const expected = db.query(text);
      await until(() => view.status === "ready" && equals(view.snapshot(), expected));
      assert.deepEqual(
        counts,
        counts.map((_, i) => expected.filter(({ kind }) => kind === i).length),
      );
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.array(write)), holds), { seed: 1, numRuns: 25 });
});

Deno.test("over a socket, types survive, a restarted server is caught up with, and leaving frees the query", async () => {
  using db = await opened(
    `CREATE TABLE t (id int PRIMARY KEY, at timestamptz, big bigint, bytes bytea);
    INSERT INTO t VALUES (1, '2030-01-02 03:04:05.678', 9007199254740993, '\\x00ff'), (2, NULL, 2, NULL)`,
  );
  const queries = [], text = "SELECT * FROM t ORDER BY id";
  const serve = (port) => {
    const stop = new AbortController();
    const server = Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, (request) => {
      assert.equal(request.headers.get("authorization"), "token");
      return liveResponse(queries[queries.push(db.live(text)) - 1], { signal: stop.signal });
    });
    return { port: server.addr.port, stop: () => (stop.abort(), server.shutdown()) };
  };
  const first = serve(0);
  const view = followLive(`http://127.0.0.1:${first.port}/`, {
    headers: { authorization: "token" },
  });
  const heard = statuses(view), changes = [];
  await until(() => view.status === "ready");
  const [row] = view.snapshot();
  assert.deepEqual(row, {
    id: 1,
    at: new Date("2030-01-02T03:04:05.678Z"),
    big: 9007199254740993n,
    bytes: Uint8Array.of(0, 255),
  });

  view.subscribe((list) => changes.push(list.map(([{ id }, weight]) => [id, weight])));
  await first.stop();
  db.exec("UPDATE t SET id = 3 WHERE id = 2");
  await until(() => view.status === "error");
  const second = serve(first.port);
  await until(() => view.status === "ready");
  assert.deepEqual(view.snapshot(), db.query(text));
  assert.equal(view.snapshot()[0], row);
  assert.deepEqual([heard, changes], [["ready", "pending", "error", "ready"], [[[2, -1], [3, 1]]]]);
  view.dispose();
  await until(() => queries.every(isDisposed));
  await second.stop();
});

Deno.test("a connection that is cut inside an event, or falls silent, is made again", async () => {
  using db = await opened(TABLE);
  const start = (heartbeat) =>
    eventText({ type: "hello", version: 1, heartbeat }) +
    eventText({ type: "contents", rows: [0] });
  const silent = new ReadableStream({
    start: (to) => to.enqueue(new TextEncoder().encode(start(1))),
  });
  const answers = [events(start(1000) + 'data: {"type":"changes","spl'), events(silent)];
  using view = follow(() => answers.shift() ?? liveResponse(db.live("SELECT count(*) FROM t")));
  const heard = statuses(view);
  await until(() => heard.length === 5);
  assert.deepEqual(heard, ["ready", "pending", "ready", "pending", "ready"]);
  assert.deepEqual(view.snapshot(), [{ count: 3 }]);
});

Deno.test("a window's total, its moves and its errors arrive, also through a stream", async () => {
  using worker = new Worker();
  const { input, page } = worker.dataflow((scope) => {
    const input = new KeyedInput(scope);
    return { input, page: input.rows.orderedView({ by: (n) => n.toFixed(), limit: 1 }) };
  });
  const set = (key, value) => (input.set(key, value), worker.commit());
  set(0, 1);
  using view = follow(() => liveResponse(page, { onError() {} }));
  const reader = view.stream().getReader();
  assert.deepEqual((await reader.read()).value, [[1, 1]]);
  set(1, 2);
  await until(() => view.total === 2);
  page.moveTo({ offset: 1 });
  assert.deepEqual((await reader.read()).value, [[1, -1], [2, 1]]);
  set(2, "x");
  await assert.rejects(
    reader.read(),
    /Cannot follow http:\/\/localhost\/live: its query is in error/,
  );
  assert.throws(view.snapshot, /in error on the server/);
  set(2, 0);
  await until(() => view.status === "ready");
  const iterator = view[Symbol.asyncIterator]();
  assert.deepEqual((await iterator.next()).value, [[1, 1]]);
  const waiting = iterator.next();
  view.dispose();
  await assert.rejects(waiting, /disposed of/);
});

Deno.test("an answer that would not change is an error for good, and others are tried again", async () => {
  const refusals = [
    [() => new Response("no", { status: 401 }), /the server answered 401/],
    [() => new Response("<html>"), /its content type is text\/plain/],
    [() => events("data: 1\n\n"), /not those of a live response/],
    [() => events("data: tick\n\n"), /an event cannot be read/],
    [() => events(eventText({ type: "hello", version: 2 })), /version 2, and this client reads 1/],
  ];
  let refused = 0, tries = 0;
  const views = refusals.map(([answer]) => follow(() => (refused++, answer())));
  using busy = followLive(`${ADDRESS}?token=secret`, {
    fetch: () => (tries++, new Response(null, { status: 503 })),
  });
  using relative = followLive("/live");
  await until(() => tries === 3);
  assert.equal(busy.error.message, `Cannot follow ${ADDRESS}: the server answered 503`);
  assert.match(relative.error.message, /no URL that can be fetched/);
  assert.equal(refused, refusals.length);
  views.forEach((view, i) => assert.match(view.error.message, refusals[i][1]));
});
