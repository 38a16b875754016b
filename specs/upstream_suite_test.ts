// What Differential Dataflow's own test suite checks, written afresh.

import assert from "node:assert/strict";
import { Input, Worker } from "../mod.ts";
import { Random } from "./oracle/random.ts";
import { changingGraph, node, script } from "./oracle/script.ts";
import { verify, verifyMany } from "./oracle/trial.ts";
import { once, Query, signedQuery } from "./query.ts";
import { schedulerOf } from "../timely/scheduler/scheduler.ts";

const GRAPHS = [
  { nodes: 10, edges: 20, rounds: 60, batch: 20 },
  { nodes: 100, edges: 200, rounds: 10, batch: 1 },
  { nodes: 50, edges: 500, rounds: 1, batch: 2 },
];

const ON_GRAPHS = {
  "breadth-first search": node(2, "bfs", [0, 1]),
  "strong components": node(2, "stronglyConnected", [0], 0),
  "strong components with priorities": node(2, "stronglyConnected", [0], 1),
};

for (const [name, step] of Object.entries(ON_GRAPHS)) {
  Deno.test(`${name} on 1, 2 and 3 workers equal a sequential algorithm at every round`, () => {
    GRAPHS.forEach((sizes, seed) => {
      const scenario = script([step], changingGraph(new Random(seed), sizes));
      for (const workers of [1, 2, 3]) verify(scenario, { seed, workers, unchecked: true });
    });
  });
}

Deno.test("the four forms of join", () => {
  const stock = [["nut", 3], ["bolt", 5]];
  const forms = [
    [(a, b) => a.join(b), [["nut", "bin"]], once(["nut", [3, "bin"]])],
    [(a, b) => a.joinMap(b, (k, n, place) => k + n + place), [["nut", "bin"]], once("nut3bin")],
    [(a, b) => a.semijoin(b), ["nut", "nut"], [[["nut", 3], 2]]],
    [(a, b) => a.antijoinWeighted(b), ["nut", "nut"], [[["bolt", 5], 1], [["nut", 3], -1]]],
  ];
  for (const [build, other, expected] of forms) {
    using query = new Query(build);
    assert.deepEqual(query.insert(stock, other), expected);
  }
});

Deno.test("reduce sees sorted values with their non-zero weights, and never nothing", () => {
  const calls = [];
  using query = signedQuery((a) =>
    a.reduce((key, values) => {
      calls.push([key, values]);
      return [[values[0][0], values.length]];
    })
  );
  query.left.update(["k", 1], -2);
  query.left.update(["k", 4], -1);
  assert.deepEqual(query.insert([["k", 9], ["k", 4], ["k", 3]]), [[["k", 1], 3]]);
  query.left.update(["k", 1], 2);
  assert.deepEqual(query.remove([["k", 9], ["k", 3]]), []);
  assert.deepEqual(calls, [["k", [[1, -2], [3, 1], [9, 1]]]]);
});

/** Adds one record at each of `times` times, all in flight together. Returns the work spent. */
function oneKeyAtManyTimes(times, build) {
  using worker = new Worker();
  const input = worker.dataflow((scope) => {
    const input = new Input(scope);
    build(input.collection);
    return input;
  });
  for (let time = 0; time < times; time++) input.updateAt([0, 0], time, 1);
  input.close();
  while (worker.step());
  return schedulerOf(worker).budget.spent;
}

Deno.test("a join of one key with a million times does work in proportion", () => {
  const times = 1_000_000;
  let net = 0;
  const work = oneKeyAtManyTimes(times, (rows) => {
    const counts = rows.map(([key]) => key).count();
    const [odd, even] = [1, 0].map((parity) => counts.filter(([, n]) => n % 2 === parity));
    odd.joinMap(even, () => null).consolidate().inspect(() => net++);
  });
  assert.equal(net, 0);
  assert.ok(work < 100 * times, `${work} units of work`);
});

Deno.test("a reduce of one key with 100,000 times does work in proportion", () => {
  const times = 100_000;
  let updates = 0;
  const work = oneKeyAtManyTimes(times, (rows) => {
    rows.reduce((_key, [[, n]]) => [[n, 1]]).inspect(([, n], time, weight) => {
      assert.equal(n, weight > 0 ? time + 1 : time);
      updates++;
    });
  });
  assert.equal(updates, 2 * times - 1);
  assert.ok(work < 100 * times, `${work} units of work`);
});

Deno.test("a trace shows the updates before each cut", () => {
  using worker = new Worker();
  const [input, reader] = worker.dataflow((scope) => {
    const input = new Input(scope);
    return [input, input.collection.arrangeByKey().reader()];
  });
  const updates = [[["a", 1], 0, 1], [["b", 2], 1, 1], [["b", 2], 2, -1]];
  for (const update of updates) input.updateAt(...update);
  for (const _ of updates) worker.commit();
  const through = (cut) => reader.batchesThrough(cut).flatMap((batch) => [...batch]);
  const rows = updates.map(([pair, time, weight]) => [...pair, time, weight]);
  for (const cut of [0, 1, 2, 3]) assert.deepEqual(through([cut]), rows.slice(0, cut));
  assert.deepEqual(through([]), rows);
});

Deno.test("a later dataflow imports from a live, a stalled or a finished one", () => {
  const history = changingGraph(new Random(1), { nodes: 4, edges: 6, rounds: 5, batch: 1 });
  const idle = { updates: [[], []], frontiers: history.at(-1).frontiers };
  const scenario = script([node(3, "reduce", [2], 2)], [...history, idle, idle]);
  scenario.epochs.push(scenario.epochs.at(-1));
  const { nodes } = scenario.dataflows[0];
  // Before any input, midway, while nothing moves, and after the inputs have closed.
  for (const epoch of [0, 3, history.length + 1, scenario.epochs.length - 1]) {
    const later = { epoch, nodes: [node(2, "import", [0]), ...nodes] };
    const importing = { ...scenario, dataflows: [{ epoch: 0, nodes: [] }, later] };
    for (const workers of [1, 2, 3]) {
      for (const seed of [1, 2, 3]) verify(importing, { seed, workers, hurried: seed === 3 });
    }
  }
});

const JOINS = ["join", "semijoin", "antijoinWeighted"];

for (const first of [...JOINS, "reduce", "bfs", "stronglyConnected", "extend"]) {
  Deno.test(`${first} equals recomputation on product times, on 1, 2 and 3 workers`, () => {
    const shape = { first, steps: 1, horizon: [4, 4], size: 6, updates: 12 };
    for (const workers of [1, 2, 3]) {
      verifyMany(100 * workers, 4, shape, { workers, unchecked: true });
    }
  });
}
