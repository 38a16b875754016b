import assert from "node:assert/strict";
import { request } from "node:http";
import { natural } from "../../lattice/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import { Input, Worker } from "../../mod.ts";
import { Logger, LogRegistry } from "../../timely/mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { Batcher } from "../../trace/batcher.ts";
import { hashed } from "../../trace/layout.ts";
import { Trace } from "../../trace/trace.ts";
import { Updates } from "../../trace/updates.ts";
import { hops } from "./_example.ts";
import { writersOf } from "./arrangements.ts";
import {
  type ArrangeEvent,
  arrangeLog,
  type DiagnosticsFrame,
  logTrace,
  Monitor,
  serveDiagnostics,
} from "../mod.ts";

function ledger() {
  const totals = { batches: 0, rows: 0, batcher: 0, share: 0 }, merges = { begun: 0, ended: 0 };
  const action = (events: readonly (readonly [number, ArrangeEvent])[]) => {
    for (const [, event] of events) {
      if ("delta" in event) totals[event.kind] += event.delta;
      else if (event.kind !== "merge") {
        totals.batches += event.kind === "batch" ? 1 : -1;
        totals.rows += event.kind === "batch" ? event.length : -event.length;
      } else if (event.result === undefined) merges.begun++;
      else {
        merges.ended++;
        totals.batches += Math.sign(event.result) - event.lengths.length;
        totals.rows += event.lengths.reduce((rest, length) => rest - length, event.result);
      }
    }
  };
  return { totals, merges, action };
}

const NOTHING = { batches: 0, rows: 0, batcher: 0, share: 0 };

Deno.test("the arrangement log adds up to what traces hold, and to zero once they are gone", () => {
  using worker = new Worker();
  const { edges, dataflow } = hops(worker, 100), { totals, merges, action } = ledger();
  using _logger = LogRegistry.of(worker).insert(arrangeLog, action, { existing: true });
  const writers = dataflow.operators.flatMap(writersOf);
  const sum = (of: (writer: typeof writers[0]) => number) => writers.reduce((n, w) => n + of(w), 0);
  for (let round = 1; round < 60; round++) {
    edges.update([round, round + 200], 1);
    edges.updateAt([round, round + 200], edges.time + 5, -1);
    worker.commit();
    assert.deepEqual(totals, {
      batches: sum(({ trace }) => trace.storage.batches.length),
      rows: sum(({ trace }) => trace.length),
      batcher: sum(({ batcher }) => batcher.length),
      share: sum(({ trace }) => trace.readers.length),
    });
  }
  assert(
    Object.values(totals).every((total) => total > 0) && merges.ended > 0 &&
      merges.begun >= merges.ended,
  );
  dataflow.dispose();
  assert.deepEqual(totals, NOTHING);
});

Deno.test("a trace with no operator can be logged too", () => {
  const format = { lattice: natural, weights: integers, layout: hashed },
    { totals, action } = ledger();
  const trace = new Trace(format), batcher = new Batcher(format), reader = trace.reader();
  using logger = new Logger(action);
  logTrace(logger, trace, { dataflow: 0, operator: 0 });
  for (const updates of Updates.from(natural, [[["a", 1], 0, 1], [["b", 2], 0, 1]])) {
    batcher.push(updates);
  }
  trace.insert(batcher.seal([1]));
  logger.flush();
  assert.deepEqual(totals, { batches: 1, rows: 2, batcher: 0, share: 1 });
  reader.dispose();
  logger.flush();
  assert.deepEqual(totals, NOTHING);
});

Deno.test("a monitor's collection follows the worker, a second at a time, and then lets go", () => {
  const alarms = new Map<() => void, number>();
  const clock = {
    now: () => 0,
    after: (ms: number, ring: () => void) => (alarms.set(ring, ms), () => alarms.delete(ring)),
  };
  using worker = new Worker({ clock });
  const monitor = new Monitor(worker);
  const words = worker.dataflow((scope) => {
    const words = new Input<string>(scope);
    words.collection.arrangeBySelf({ name: "index" }).reader();
    return words;
  });
  assert.equal(alarms.size, 0);
  const index = monitor.query((rows) =>
    rows.flatMap((row) =>
      row.kind === "node" && row.name === "index" && row.operator ? [row.operator] : []
    )
      .map(({ rows, batches, unbatched, readers, messages, records, frontier }) => ({
        rows,
        batches,
        unbatched,
        readers,
        messages,
        records,
        frontier,
      })).view()
  );
  for (const word of ["a", "b"]) words.insert(word);
  words.updateAt("c", 7, 1);
  worker.commit();
  assert.equal([...index.entries()][0][0].rows, 0);
  assert.deepEqual([...alarms.values()], [1000]);
  [...alarms.keys()][0]();
  assert.deepEqual([...index.entries()], [[{
    rows: 3,
    batches: 1,
    unbatched: 1,
    readers: 1,
    messages: 1,
    records: 3,
    frontier: ["1"],
  }, 1]]);
  monitor.dispose();
  assert.deepEqual([alarms.size, schedulerOf(worker).log, schedulerOf(worker).pollers], [
    0,
    undefined,
    [],
  ]);
});

Deno.test("a client gets the current state, and then only changes", async () => {
  using worker = new Worker();
  const { dataflow } = hops(worker, 10);
  await using server = serveDiagnostics(worker, { interval: 5 });
  const socket = new WebSocket(`${server.url}frames`);
  const next = () =>
    new Promise<DiagnosticsFrame>((resolve) =>
      socket.onmessage = ({ data }) => resolve(JSON.parse(data))
    );
  const first = await next();
  assert(first.version === 1 && first.changes.every(([, weight]) => weight === 1));
  assert(first.changes.some(([row]) => row.kind === "node" && row.operator?.rows >= 9));
  worker.dataflow((scope) => new Input(scope), { name: "another" });
  assert.deepEqual((await next()).changes.map(([{ name }, weight]) => [name, weight]).sort(), [[
    "another",
    1,
  ], ["input", 1]]);
  dataflow.dispose();
  assert.deepEqual(
    new Set((await next()).changes),
    new Set(first.changes.map(([row]) => [row, -1])),
  );
  await Promise.all([new Promise((resolve) => socket.onclose = resolve), server.dispose()]);
});

Deno.test("the server is on loopback, and refuses other host names and origins", async () => {
  using worker = new Worker();
  await using server = serveDiagnostics(worker, { hosts: ["Tunnel.test"] });
  const { hostname, port, origin } = new URL(server.url);
  assert.equal(hostname, "127.0.0.1");
  const status = (path: string, headers: Record<string, string> = {}, method = "GET") =>
    new Promise((resolve, reject) =>
      request(
        { hostname, port, path, headers, method, agent: false },
        (response) => response.resume().on("close", () => resolve(response.statusCode)),
      ).on("error", reject).end()
    );
  const upgrade = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-key": "a2V5",
    "sec-websocket-version": "13",
  };
  for (const host of [`localhost:${port}`, "tunnel.test:9000"]) {
    assert.equal(await status("/", { host }), 200);
  }
  assert.equal(await status("/page.js", { origin }), 200);
  for (const host of ["tunnel.test", `127.0.0.1:${port}`]) {
    assert.equal(await status("/frames", { host, origin: "https://tunnel.test" }), 426);
  }
  for (const host of ["other.test", `127.0.0.1.other.test:${port}`]) {
    assert.equal(await status("/", { host }), 403);
    assert.equal(await status("/frames", { ...upgrade, host, origin: `http://${host}` }), 403);
  }
  for (const origin of ["http://other.test", "http://127.0.0.1:1", "null"]) {
    assert.equal(await status("/frames", { ...upgrade, origin }), 403);
  }
  assert.deepEqual([await status("/x"), await status("/frames"), await status("/", {}, "POST")], [
    404,
    426,
    405,
  ]);
  using other = new Worker();
  assert.throws(
    () => serveDiagnostics(other, { port: Number(port) }),
    /Cannot serve diagnostics on 127.0.0.1:\d+/,
  );
  assert.equal(schedulerOf(other).log, undefined);
});
