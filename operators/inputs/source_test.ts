// A large load of objects gets under way while it is fed. None of that may show.

import assert from "node:assert/strict";
import { count, DataflowError, Input, KeyedInput, Worker } from "../../mod.ts";
import { Group, LogRegistry, timelyLog } from "../../timely/mod.ts";
import { contents } from "../_histories.ts";

const ROWS = 10_000;

function feed(input, from = 0, to = ROWS) {
  for (let id = from; id < to; id++) input.insert({ id });
}

function build(worker, query) {
  return worker.dataflow((scope) => {
    const input = new Input(scope);
    return [input, query(input.collection, input)];
  });
}

const byParity = (rows) => rows.groupBy(({ id }) => id % 2, { n: count() }).view();
const halves = (n) => [[[0, { n: n / 2 }], 1], [[1, { n: n / 2 }], 1]];

Deno.test("pure callbacks start on a large load, but observers and views wait for the step", () => {
  using worker = new Worker();
  let mapped = 0;
  const seen = [];
  const [input, view] = build(worker, (rows) => {
    rows.map(({ id }) => (mapped++, id)).inspect((id) => seen.push(id));
    return byParity(rows);
  });
  feed(input);
  assert.ok(mapped >= 4096, `${mapped} rows were mapped`);
  assert.deepEqual([seen, contents(view)], [[], []]);
  worker.commit();
  assert.deepEqual(seen, [...Array(ROWS).keys()]);
  assert.deepEqual([mapped, contents(view)], [ROWS, halves(ROWS)]);
});

Deno.test("a load runs the same with a log as without, and the log sees its messages", () => {
  const [plain, logged] = [false, true].map((hasLog) => {
    using worker = new Worker();
    const calls = [];
    let rows = 0;
    const logger = hasLog && LogRegistry.of(worker).insert(timelyLog, (events) => {
      for (const [, event] of events) rows += event.kind === "queued" ? event.length : 0;
    });
    const key = ({ id }) => (id % 4096 === 0 && calls.push(id), id % 2);
    const [input] = build(worker, (rows) => rows.groupBy(key, { n: count() }).view());
    feed(input);
    calls.push("commit");
    worker.commit();
    if (logger) logger.flush(), assert.equal(rows, ROWS + 2);
    return calls;
  });
  assert.deepEqual([plain, logged], [[0, 4096, "commit", 8192], plain]);
});

Deno.test("a worker with a step budget does nothing between steps", () => {
  using worker = new Worker({ budget: { work: 100 } });
  let mapped = 0;
  feed(build(worker, (rows) => rows.map(() => mapped++).count())[0]);
  assert.equal(mapped, 0);
});

Deno.test("nor does a worker with peers", () => {
  using group = new Group(2);
  let mapped = 0;
  const inputs = group.workers.map((worker) => build(worker, (rows) => rows.map(() => mapped++)));
  feed(inputs[0][0]);
  assert.equal(mapped, 0);
});

Deno.test("a callback that throws during a load fails the commit, and not an insert", () => {
  const fail = ({ id }) => id === 7 ? assert.fail("seven") : id;
  const queries = { map: (rows) => rows.map(fail), groupBy: (rows) => rows.groupBy(fail, {}) };
  for (const [operator, query] of Object.entries(queries)) {
    using worker = new Worker();
    const [input, view] = build(worker, (rows) => query(rows).view());
    feed(input);
    assert.throws(
      () => worker.commit(),
      (error) => error instanceof DataflowError && error.operator === operator,
    );
    assert.equal(view.status, "error");
  }
});

Deno.test("a callback cannot commit from inside an insert", () => {
  using worker = new Worker();
  feed(build(worker, (rows) => rows.map(() => worker.commit()).view())[0]);
  assert.throws(() => worker.commit(), /in the middle of a step/);
});

Deno.test("disposing of an input still drops a load that had got under way", () => {
  using worker = new Worker();
  const [input, view] = build(worker, byParity);
  feed(input, 0, 2 * 4096 + 2);
  input.advanceTo(1);
  input.dispose();
  assert.throws(() => worker.commit(), /disposed of before it was closed/);
  assert.deepEqual(contents(view), []);
});

Deno.test("nor does an operator with a queue get the rows of such a load", () => {
  using worker = new Worker();
  let seen = 0;
  const [input] = build(worker, ({ scope, stream }) => {
    const relay = scope.dataflow.addRelay(scope, "buffer");
    relay.connect(stream);
    relay.stream.listen((_time, { length }) => seen += length);
  });
  feed(input);
  input.dispose();
  worker.step();
  assert.equal(seen, 0);
});

Deno.test("a load at several times keeps them apart, and writes to a key keep their order", () => {
  using worker = new Worker();
  const [table, view] = worker.dataflow((scope) => {
    const table = new KeyedInput(scope);
    return [table, table.collection.view()];
  });
  const states = [];
  view.subscribe((changes) => states.push(changes.filter(([, w]) => w > 0).map(([[, v]]) => v.n)));
  for (let n = 1; n <= 3 * ROWS; n++) {
    table.set("only", { n });
    if (n % ROWS === 0) table.advanceTo(table.time + 1);
  }
  worker.commit();
  assert.deepEqual(states, [[ROWS], [2 * ROWS], [3 * ROWS]]);
});

Deno.test("a load during a commit that has paused waits for its own time", async () => {
  using worker = new Worker();
  const [input, view] = build(worker, (rows) => rows.distinct().map(() => 0).count().view());
  const totals = [];
  view.subscribe((changes) => totals.push(changes.find(([, weight]) => weight > 0)[0][1]));
  feed(input, 0, 10 * ROWS);
  const commit = worker.commitAsync();
  feed(input, 10 * ROWS, 11 * ROWS);
  await commit;
  worker.commit();
  assert.deepEqual(totals, [10 * ROWS, 11 * ROWS]);
});
