import assert from "node:assert/strict";
import {
  count,
  exchange,
  Group,
  InputHandle,
  LogRegistry,
  type LogStream,
  loopVariable,
  map,
  progressLog,
  reachabilityLog,
  stepOrPark,
  summaryLog,
  timelyLog,
  toStream,
  Worker,
} from "../mod.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";

function record<E>(worker: Worker, stream: LogStream<E>) {
  const events: E[] = [];
  const logger = LogRegistry.of(worker).insert(
    stream,
    (batch) => events.push(...batch.map(([, e]) => e)),
  );
  return { events, logger };
}

Deno.test("the timely log tells the graph, then each run, message and shutdown", () => {
  using worker = new Worker();
  const { events, logger } = record(worker, timelyLog);
  worker.dataflow((scope) => toStream(scope, [1, 2]).enter(scope.region("inner")).pipe(count), {
    name: "d",
  });
  logger.log({ kind: "text", text: "hello" });
  worker.step();
  const at = (operator: number) => ({ dataflow: 0, operator }),
    message = { ...at(2), port: 1, time: 0, length: 2 };
  assert.deepEqual(events, [
    { kind: "operates", ...at(0), name: "toStream", scopes: ["d"] },
    { kind: "operates", ...at(1), name: "enter", scopes: ["d", "inner"] },
    { kind: "operates", ...at(2), name: "count", scopes: ["d", "inner"] },
    { kind: "channel", ...at(1), from: 0 },
    { kind: "channel", ...at(2), from: 1 },
    { kind: "text", text: "hello" },
    { kind: "start", ...at(0) },
    { kind: "queued", ...message },
    { kind: "stop", ...at(0) },
    { kind: "pushProgress", ...at(2), port: 1 },
    { kind: "shutdown", ...at(0) },
    { kind: "start", ...at(2) },
    { kind: "read", ...message },
    { kind: "stop", ...at(2) },
    { kind: "shutdown", ...at(2) },
  ]);
});

Deno.test("waits and letters are logged", async () => {
  using group = new Group(2);
  const [first, second] = group.workers.map((worker) => record(worker, timelyLog).events);
  group.dataflow((
    scope,
  ) => (new InputHandle().toStream(scope), toStream(scope, [1]).pipe(exchange((n) => n))));
  group.settle();
  await stepOrPark(group.workers[0], { milliseconds: 1 });
  assert.deepEqual(first.slice(-2), [{ kind: "park" }, { kind: "unpark" }]);
  const data = (events: typeof first) =>
    events.filter((event) => "letter" in event && event.letter === "data");
  assert.deepEqual([data(first), data(second)], [[{ kind: "send", peer: 1, letter: "data" }], [{
    kind: "receive",
    peer: 0,
    letter: "data",
  }]]);
});

Deno.test("the progress, reachability and summary logs agree with the ports", () => {
  using worker = new Worker();
  const progress = record(worker, progressLog), moves = record(worker, reachabilityLog);
  const summaries = record(worker, summaryLog), input = new InputHandle<number>();
  const { ports } = worker.dataflow((scope) => {
    const loop = scope.iterative(), variable = loopVariable<readonly number[]>(loop, 3);
    variable.connect(input.toStream(scope).enter(loop).pipe(count));
    return scope.dataflow;
  });
  input.send(1);
  input.advanceTo(2);
  input.send(1);
  while (worker.busy) worker.step();
  for (const { id, counts } of ports) {
    for (const { time, delta } of progress.events.filter(({ port }) => port === id)) {
      counts.add(time, -delta);
    }
    assert(counts.isEmpty);
  }
  assert.deepEqual(
    new Map(moves.events.map(({ port, frontier }) => [port, frontier])),
    new Map<number, unknown>([[1, [[2, 3]]], [2, [2]], [4, [[2, 0]]]]),
  );
  assert.deepEqual(summaries.events.map(({ input, port, earliest }) => [input, port, earliest]), [[
    0,
    1,
    [0, 3],
  ], [3, 4, [0, 0]]]);
});

Deno.test("a dataflow keeps the logger that it was built under", () => {
  using worker = new Worker();
  const build = () => worker.dataflow((scope) => toStream(scope, [1]));
  build();
  const old = record(worker, timelyLog);
  build();
  const fresh = record(worker, timelyLog);
  build();
  assert.equal(LogRegistry.of(worker).remove(timelyLog), fresh.logger);
  build();
  worker.step();
  const runs = ({ events }: typeof old) =>
    events.flatMap((e) => e.kind === "start" ? [e.dataflow] : []);
  assert.deepEqual([runs(old), runs(fresh)], [[1], [2]]);
});

Deno.test("a log is buffered, and each step flushes it with the time even if it is empty", () => {
  let now = 100;
  using worker = new Worker({ clock: { now: () => now, after: () => () => {} } });
  const registry = LogRegistry.of(worker), stream: LogStream<string> = { name: "app" };
  const calls: unknown[] = [];
  using _logger = registry.insert(
    stream,
    (events, time) => calls.push([events.length, events[0], time]),
  );
  now += 5;
  for (let i = 0; i < 1025; i++) registry.get(stream)!.log(`event ${i}`);
  now += 5;
  worker.step();
  now += 5;
  worker.commit();
  assert.deepEqual(calls, [[1024, [5, "event 0"], 5], [1, [5, "event 1024"], 10], [
    0,
    undefined,
    15,
  ]]);
});

Deno.test("a log that throws fails no dataflow, and the last to go leaves the worker as it was", () => {
  using worker = new Worker();
  const logger = LogRegistry.of(worker).insert(
    timelyLog,
    (events) => assert(events.length === 0, "disk full"),
  );
  const { scope } = worker.dataflow((scope) => toStream(scope, [1]).pipe(map((n) => n)));
  assert.throws(() => worker.step(), /disk full/);
  assert.equal(scope.dataflow.state, "finished");
  logger.dispose();
  assert.deepEqual(
    [schedulerOf(worker).log, schedulerOf(worker).pollers, LogRegistry.of(worker).get(timelyLog)],
    [undefined, [], undefined],
  );
});
