// When a message may be absorbed inside its sender's call, and when it must queue.

import assert from "node:assert/strict";
import { count, Input, KeyedInput, Variable, Worker } from "../../mod.ts";
import { Query } from "../../specs/query.ts";
import { contents } from "../_histories.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";

Deno.test("a write does not overtake those that wait", () => {
  for (let steps = 1; steps < 10; steps++) {
    using worker = new Worker({ budget: { work: 4000 } });
    const { table, view } = worker.dataflow((scope) => {
      const table = new KeyedInput(scope);
      return { table, view: table.collection.view() };
    });
    table.advanceTo(1);
    for (let n = 0; n < 3 * 4096; n++) table.set("only", n);
    for (let i = 0; i < steps; i++) worker.step();
    table.set("only", "last");
    worker.commit();
    assert.equal(view.get("only"), "last", `after ${steps} steps`);
  }
});

Deno.test("a loop on totally ordered times loses nothing, wherever a step ends", () => {
  for (let work = 1; work < 40; work++) {
    using worker = new Worker({ budget: { work } });
    const { input, view } = worker.dataflow((scope) => {
      const input = new Input(scope), step = { resultsIn: (time) => time + 1 };
      const reached = new Variable(scope, { step });
      const next = reached.collection.filter((n) => n < 5).map((n) => n + 1);
      const all = reached.set(next.concat(input.collection).distinct().distinct());
      return { input, view: all.view() };
    });
    const rounds = [];
    view.subscribe((changes) => rounds.push(changes));
    input.insert(0);
    input.close();
    while (worker.step());
    assert.deepEqual(rounds, [0, 1, 2, 3, 4, 5].map((n) => [[n, 1]]), `in steps of ${work}`);
  }
});

Deno.test("a log shows the messages of an operator with running state", () => {
  using query = new Query((rows) => rows.count());
  const readers = [];
  schedulerOf(query.worker).log = ({ kind, port }) =>
    kind === "message" && readers.push(port.operator.name);
  query.insert([1]);
  assert.deepEqual(readers, ["count", "view"]);
});

Deno.test("what a stage makes of one message is absorbed in bounded steps", () => {
  let absorbed = 0;
  const n = { ...count(Number), add: () => void absorbed++ };
  using query = new Query(
    (rows) => rows.flatMap((n) => Array(n).fill(0)).groupBy(Number, { n }),
    { budget: { work: 1000 } },
  );
  query.left.insert(50_000);
  query.worker.step();
  assert.ok(absorbed <= 2 * 4096, `${absorbed} rows in one step`);
  query.worker.commit();
  assert.deepEqual(contents(query.view), [[[0, { n: 50_000 }], 1]]);
});
