// Memory follows live data, not history.

import assert from "node:assert/strict";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Input, Worker } from "../mod.ts";
import { runEngine } from "./oracle/engine.ts";
import { ARITY, TOTAL } from "./oracle/scenario.ts";
import { node, script } from "./oracle/script.ts";
import { Query } from "./query.ts";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

function bytesInUse() {
  // The second collection frees the buffers of typed arrays that the first found dead.
  collect(), collect();
  const { heapUsed, external } = Deno.memoryUsage();
  return heapUsed + external;
}

// Compiled code also takes memory, in bursts, but a leak shows in every stretch.
function assertLevelsOff(stretch, limit) {
  const growths = [];
  for (let before = stretch(); growths.length < 12; before += growths.at(-1)) {
    growths.push(stretch() - before);
    if (growths.at(-1) < limit) return;
  }
  assert.fail(`it grew by ${growths.join(", ")} bytes`);
}

const rowsHeld = (worker) =>
  worker.dataflows.flatMap(({ operators }) => operators).reduce((sum, { rows }) => sum + rows, 0);

const ROUNDS = 240;

/** Each round, both inputs gain rows with fresh keys and lose those of two rounds before. */
function churn(timeOf, frontierOf) {
  return Array.from({ length: ROUNDS }, (_, round) => {
    const rows = (at, weight) => [0, 1].map((v) => [2 * at, 2 * at + v, timeOf(round), weight]);
    const updates = [...rows(round, 1), ...round < 2 ? [] : rows(round - 2, -1)];
    return { updates: [updates, updates], frontiers: Array(2).fill(frontierOf(round + 1)) };
  });
}

const HISTORIES = {
  "totally ordered": churn((n) => [n], (n) => [[n]]),
  incomparable: churn((n) => n % 2 ? [n, n + 1] : [n + 1, n], (n) => [[n, n + 1], [n + 1, n]]),
};

function assertFlat(scenario, name) {
  const held = [];
  runEngine(scenario, { unchecked: true }, ({ workers }) => held.push(rowsHeld(workers[0])));
  const peak = (from, to) => Math.max(...held.slice(from * ROUNDS, to * ROUNDS));
  const [early, late] = [peak(0, 0.25), peak(0.75, 1)];
  assert.ok(late <= 1.5 * early + 20, `${name} grows from ${early} rows to ${late}`);
}

const KEEP_STATE = [
  "join",
  "antijoin",
  "reduce",
  "count",
  "distinct",
  "consolidate",
  "bfs",
  "extend",
];

for (const [order, history] of Object.entries(HISTORIES)) {
  Deno.test(`state stays flat under churn at ${order} frontiers`, () => {
    const total = history[0].frontiers[0].length === 1;
    for (
      const op of [...KEEP_STATE, "halfJoin", "upsert"].filter((op) => total || !(op in TOTAL))
    ) {
      assertFlat(script([node(2, op, [0, 1, 0].slice(0, ARITY[op]))], history), op);
    }
  });

  Deno.test(`a trace that dataflows share stays flat at ${order} frontiers`, () => {
    const nodes = [node(2, "import", [0]), node(3, "reduce", [2]), node(4, "join", [2, 3])];
    const dataflows = [{ epoch: 0, nodes: [] }, { epoch: 3, nodes }];
    assertFlat({ ...script(nodes, history), dataflows }, "import");
  });
}

/** Feeds a join, a reduce, a loop and a count. */
const pipeline = (a, b) =>
  a.joinMap(b, (key, x, y) => [key >> 1, x + y])
    .reduce((_key, values) => [[values[0][0], 1]])
    .iterate((rows) => rows.map(([key, n]) => [key, Math.min(n, 1)]).distinct())
    .count();

Deno.test("the heap stays flat while rows come and go one commit at a time", () => {
  using query = new Query(pipeline, {});
  let next = 0;
  const churn = (commits) => {
    for (const end = next + commits; next < end; next++) {
      for (const input of [query.left, query.right]) {
        input.insert([next, next]);
        if (next >= 50) input.remove([next - 50, next - 50]);
      }
      query.worker.commit();
    }
    return bytesInUse();
  };
  churn(1000);
  assertLevelsOff(() => churn(3000), 60_000);
  assert.equal(query.commit().length, 25);
});

Deno.test("storage is given back after everything is removed", () => {
  using query = new Query(pipeline, {});
  const load = (weight) => {
    for (let i = 0; i < 100_000; i++) {
      query.left.update([i, i], weight);
      query.right.update([i, i], weight);
    }
    query.worker.commit();
  };
  const empty = bytesInUse();
  load(1);
  const full = bytesInUse() - empty;
  load(-1);
  for (let i = 0; i < 100; i++) query.worker.step();
  assert.equal(rowsHeld(query.worker), 0);
  const left = bytesInUse() - empty;
  assert.ok(left < full / 4, `${left} of ${full} bytes are still in use`);
});

Deno.test("a join stores nothing of one input once the other has closed", () => {
  using query = new Query((a, b) => a.join(b), {});
  query.right.insert([0, "only"]);
  query.right.close();
  for (let n = 0; n < 200; n++) query.insert([[n, n]]);
  assert.deepEqual(query.commit(), [[[0, [0, "only"]], 1]]);
  // The closed side's row, and the view's.
  assert.equal(rowsHeld(query.worker), 2);
});

Deno.test("one input holds its time while another advances a million times", () => {
  using worker = new Worker();
  const [moving, probe] = worker.dataflow((scope) => {
    const [held, moving] = [new Input(scope), new Input(scope)];
    return [moving, held.collection.join(moving.collection).probe()];
  });
  const advance = (times) => {
    for (let i = 0; i < times; i++) {
      moving.advanceTo(moving.time + 1);
      worker.step();
    }
    return bytesInUse();
  };
  assertLevelsOff(() => advance(500_000), 150_000);
  assert.deepEqual(probe.frontier.elements, [0]);
});

Deno.test("an importer disposed of with live inputs is freed, and holds nothing back", async () => {
  using worker = new Worker();
  const [input, shared] = worker.dataflow((scope) => {
    const input = new Input(scope);
    return [input, input.collection.arrangeByKey().share()];
  });
  const importer = worker.dataflow((scope) => {
    const asked = new Input(scope);
    asked.insert([0, 0]);
    shared.import(scope).asCollection().join(asked.collection).view();
    return new WeakRef(scope.dataflow);
  });
  for (let n = 0; n < 3000; n++) {
    if (n === 10) importer.deref().dispose();
    input.insert([n, n]);
    if (n > 0) input.remove([n - 1, n - 1]);
    worker.commit();
  }
  assert.ok(rowsHeld(worker) < 50, `${rowsHeld(worker)} rows are held`);
  // A weak reference keeps its target until the current task ends.
  await new Promise((resolve) => setTimeout(resolve));
  collect();
  assert.ok(importer.deref() === undefined, "the dataflow is still reachable");
});

Deno.test("a disposed dataflow lets go of rows that waited for a lagging input", () => {
  using worker = new Worker();
  const { early, dataflow } = worker.dataflow((scope) => {
    const early = new Input(scope), late = new Input(scope);
    early.collection.join(late.collection).view();
    return { early, dataflow: scope.dataflow };
  });
  const before = bytesInUse();
  early.advanceTo(1);
  for (let id = 0; id < 100_000; id++) early.insert([id, { id }]);
  worker.step();
  const held = bytesInUse() - before;
  dataflow.dispose();
  const left = bytesInUse() - before;
  assert.ok(left < held / 4, `${left} of ${held} bytes are left`);
  assert.equal(early.time, 1);
});
