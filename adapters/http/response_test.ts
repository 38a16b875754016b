import assert from "node:assert/strict";
import fc from "fast-check";
import { KeyedInput, Worker } from "../../mod.ts";
import { opened } from "../../sql/database/_testing.ts";
import { chunks, isDisposed, TABLE, until } from "./_testing.ts";
import { liveResponse } from "./mod.ts";
import { spliced, splicesBetween } from "./splices.ts";

Deno.test("splices lead from any list to any other, and hold little of a long one", () => {
  const list = fc.array(fc.constantFrom(0, 1, 2, 3, 4, NaN, undefined, null, {}), {
    maxLength: 12,
  });
  const leads = (a, b) => assert.deepEqual(spliced(a, splicesBetween(a, b)), b);
  fc.assert(fc.property(list, list, leads), { seed: 1, numRuns: 2000 });
  const long = Array.from({ length: 1000 }, (_, i) => i);
  const moved = [990, ...long.filter((n) => n !== 990 && n !== 500)];
  assert.deepEqual(splicesBetween(long, moved), [[0, 0, [990]], [500, 1, []], [990, 1, []]]);
});

Deno.test("a response gives the contents, and a slow client then gets one merged change", async () => {
  using db = await opened(TABLE);
  const query = db.live("SELECT * FROM t ORDER BY id"), response = liveResponse(query);
  assert.equal(response.headers.get("content-type"), "text/event-stream");
  const client = chunks(response), table = db.table("t");
  assert.deepEqual(await client.events(), [
    { type: "hello", version: 1, heartbeat: 5000 },
    { type: "contents", rows: query.snapshot() },
  ]);
  for (let n = 0; n < 200; n++) {
    table.update(2, { n });
    table.insert({ id: 9, n });
    await null;
    table.delete(9);
  }
  assert.deepEqual(await client.events(), [{
    type: "changes",
    splices: [[1, 1, [{ id: 2, n: 199 }]]],
  }]);
  const next = client.events();
  table.delete(1);
  assert.deepEqual(await next, [{ type: "changes", splices: [[0, 1, []]] }]);
  await client.leave();
  assert.ok(isDisposed(query));
});

Deno.test("an error goes to the server's listener, and the client hears only that there is one", async () => {
  using db = await opened(
    "CREATE TABLE t (id int PRIMARY KEY, n text); INSERT INTO t VALUES (1, '1')",
  );
  const errors = [], onError = (error) => errors.push(error.message), table = db.table("t");
  const open = () =>
    chunks(liveResponse(db.live("SELECT sum(n::int) FROM t"), { onError, heartbeat: 5 }));
  const client = open();
  await client.text();
  table.insert({ id: 2, n: "secret" });
  assert.equal(await client.text(), 'data: {"type":"failure"}\n\n');
  table.update(2, { n: "another" });
  assert.equal(await client.text(), ":\n\n");
  assert.deepEqual(errors.map((text) => text.match(/secret|another/)[0]), ["secret", "another"]);
  const late = open();
  assert.deepEqual((await late.events()).slice(1), [{ type: "failure" }]);
  table.update(2, { n: "0" });
  assert.deepEqual(await client.events(), [{ type: "changes", splices: [] }]);
  assert.deepEqual(await late.events(), [{ type: "contents", rows: [{ sum: 1 }] }]);
  await Promise.all([client.leave(), late.leave()]);
});

Deno.test("however a response ends, it frees its query once", async () => {
  using db = await opened(TABLE);
  const abort = new AbortController(), open = () => db.live("SELECT * FROM t");
  const queries = [open(), open(), open(), open(), open()];
  liveResponse(queries[0], { heartbeat: 1 });
  assert.equal(await liveResponse(queries[1], { signal: AbortSignal.abort() }).text(), "");
  const aborted = liveResponse(queries[2], { signal: abort.signal }).text();
  const orphaned = liveResponse(queries[3], { heartbeat: 1 }).text();
  let closes = 0;
  const left = chunks(liveResponse(queries[4], { signal: abort.signal, onClose: () => closes++ }));
  await left.text();
  await Promise.all([left.text(), left.leave()]);
  abort.abort();
  queries[3].dispose();
  for (const text of [aborted, orphaned]) assert.match(await text, /"contents"/);
  await until(() => isDisposed(queries[0]));
  assert.deepEqual([closes, ...queries.map(isDisposed)], [1, true, true, true, true, false]);
});

Deno.test("a dataflow's view is sent once it is ready, and outlives its clients", async () => {
  using worker = new Worker();
  const { input, view } = worker.dataflow((scope) => {
    const input = new KeyedInput(scope);
    return { input, view: input.rows.map((n) => n.toFixed()).view() };
  });
  const client = chunks(liveResponse(view));
  assert.equal((await client.events()).length, 1);
  input.set(0, 4);
  worker.commit();
  assert.deepEqual(await client.events(), [{ type: "contents", rows: ["4"] }]);
  await client.leave();
  input.set(1, "x");
  assert.throws(() => worker.commit(), /toFixed/);
});

Deno.test("what is no view, and a bad option, are refused", async () => {
  using db = await opened(TABLE);
  using query = db.live("SELECT 1");
  assert.throws(() => liveResponse(db.query("SELECT 1")), /is not a view/);
  assert.throws(() => liveResponse(query, { heartBeat: 1 }), /"heartBeat" is not an option/);
  for (const heartbeat of [0, Infinity, "1"]) {
    assert.throws(() => liveResponse(query, { heartbeat }), /the heartbeat .* is not from 1/);
  }
});

Deno.test("the splices between snapshots of a long result are right, however many are skipped", async () => {
  using db = await opened(`CREATE TABLE t (id int PRIMARY KEY, n int);
    INSERT INTO t SELECT i, i FROM generate_series(0, 299) i`);
  using live = db.live("SELECT id % 200 FROM t ORDER BY n");
  const id = fc.oneof(fc.nat(299), fc.constantFrom(0, 299));
  const commit = fc.array(fc.tuple(id, fc.option(id)), { maxLength: 3 });
  fc.assert(
    fc.property(fc.array(commit, { minLength: 1, maxLength: 2 }), (commits) => {
      const before = live.snapshot();
      for (const writes of commits) {
        for (const [id, n] of writes) {
          if (n === null) db.table("t").delete(id);
          else db.table("t").upsert({ id, n });
        }
        live.snapshot();
      }
      const after = live.snapshot();
      using fresh = db.live("SELECT id % 200 FROM t ORDER BY n");
      assert.deepEqual(after, fresh.snapshot());
      assert.deepEqual(spliced(before, splicesBetween(before, after)), after);
    }),
    { seed: 1, numRuns: 60 },
  );
});
