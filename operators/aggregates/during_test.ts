import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { Input, Worker } from "../../mod.ts";
import { Group } from "../../timely/mod.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";

function build(worker, options = { from: "from", until: "until" }) {
  return worker.dataflow((scope) => {
    const rows = new Input(scope), clock = new Input(scope);
    return { rows, clock, scope, view: rows.collection.during(clock.collection, options).view() };
  });
}

Deno.test("rows are present for their spans, on any number of workers", () => {
  const end = fc.option(fc.nat(12), { freq: 5 });
  const step = fc.record({
    added: fc.array(fc.record({ from: end, until: end }), { maxLength: 4 }),
    removed: fc.array(fc.nat(5), { maxLength: 2 }),
    times: fc.array(fc.integer({ min: -3, max: 0 }), { maxLength: 2 }),
  });
  const run = (steps, peers) => {
    using group = new Group(peers, { seed: 1 });
    const all = group.workers.map((worker) => build(worker));
    const present = [];
    let now = -Infinity;
    steps.forEach(({ added, removed, times }, i) => {
      const { rows, clock } = all[i % peers];
      for (const row of added) rows.insert(present[present.push({ ...row }) - 1]);
      for (const row of removed.flatMap((at) => present.splice(at, 1))) rows.remove(row);
      for (const lag of times) clock.insert(i + lag);
      now = Math.max(now, ...times.map((lag) => i + lag));
      group.commit();
      const expected = present.filter(({ from, until }) =>
        (from === null || from <= now) && (until === null || now < until)
      );
      assert.deepEqual(all[0].view.snapshot(), expected.sort(compare));
    });
  };
  const steps = fc.array(step, { minLength: 8, maxLength: 14 });
  fc.assert(fc.property(steps, fc.integer({ min: 1, max: 3 }), run), { seed: 1, numRuns: 40 });
});

Deno.test("a row that has expired is forgotten, and a bad instant is an error while it is there", () => {
  using worker = new Worker({ budget: { work: 100 } });
  const { rows, clock, scope, view } = build(worker, { until: (row) => row });
  for (let i = 1; i <= 3000; i++) rows.insert(new Date(i));
  worker.commit();
  clock.insert(new Date(2998));
  worker.commit();
  const { operator } = graphOf(scope.dataflow).nodes.find((node) =>
    node.operator?.name === "during"
  );
  assert.deepEqual([operator.rows, view.snapshot()], [2, [new Date(2999), new Date(3000)]]);
  rows.insert("soon");
  assert.throws(() => worker.commit(), /"soon" is neither a number nor a date/);
  rows.remove("soon");
  worker.commit();
  rows.remove(2999);
  assert.throws(() => worker.commit(), /removed more often/);
  clock.insert(3000);
  worker.commit();
  rows.insert(2999);
  worker.commit();
  assert.deepEqual([view.snapshot(), operator.rows], [[], 0]);
  assert.throws(() => build(worker, {}), /needs from, until or both/);
});
