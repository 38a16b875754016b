// Queries as a whole: shared indexes, coming and going, staying responsive, and explaining.
import assert from "node:assert/strict";
import { count, describeDataflow, explain, Input, KeyedInput, min, sum, Worker } from "../mod.ts";
import { once, Query } from "./query.ts";

const range = (length: number) => Array.from({ length }, (_, i) => i);
const rowsHeld = (worker: Worker) =>
  worker.dataflows.flatMap(({ operators }) => operators).reduce((n, { rows }) => n + rows, 0);

/** Puts `read` in the place of the host's clock, until disposed of. */
function fakeClock(read: () => number) {
  const { now } = performance;
  performance.now = read;
  return { [Symbol.dispose]: () => void (performance.now = now) };
}

Deno.test("a collection in several joins on one key is indexed once, in loops too", () => {
  for (const key of ["id", (row) => row.id]) {
    using query = new Query((big, small) => {
      const inLoop = small.iterate((rows, loop) => rows.whereExists(big.enter(loop), "id", key));
      return big.joinOn(small, key, "id").concat(
        small.joinOn(big, "ref", key, "full"),
        big.whereNotExists(small, key, "ref"),
        inLoop,
      );
    }, {});
    query.insert(range(1000).map((id) => ({ id: id % 2, n: id })), [{ id: 1, ref: 0 }]);
    const { nodes } = describeDataflow(query.worker.dataflows[0]);
    const large = nodes.filter(({ operator }) => operator?.rows >= 1000).map(({ name }) => name);
    assert.deepEqual(large, ["joinOn", "view"]);
  }
});

Deno.test("a folder with two files stays, once, until both have gone", () => {
  using query = new Query((folders, files) => folders.whereExists(files, (name) => name, "folder"));
  const [a, b] = [{ folder: "f", name: "a" }, { folder: "f", name: "b" }];
  assert.deepEqual(query.insert(["f", "empty"], [a, b]), once("f"));
  assert.deepEqual(query.remove([], [a]), once("f"));
  assert.deepEqual(query.remove([], [b]), []);
});

Deno.test("a query added over live data needs no feeding, and gives its memory back", () => {
  using worker = new Worker({ check: true });
  const [table, shared] = worker.dataflow((scope) => {
    const table = new KeyedInput(scope);
    return [table, table.collection.arrangeByKey().share()];
  });
  for (const id of range(500)) table.set(id, id % 5);
  worker.commit();
  const idle = rowsHeld(worker);
  const [dataflow, view] = worker.dataflow((scope) => [
    scope.dataflow,
    shared.import(scope).asCollection().groupBy(1, { n: count() }).view(),
  ]);
  table.set(0, 1);
  worker.commit();
  assert.deepEqual([view.get(0), view.get(1)], [{ n: 99 }, { n: 101 }]);
  dataflow.dispose();
  assert.ok(dataflow.operators.every(({ rows }) => rows === 0));
  assert.throws(view.snapshot, /has been disposed of/);
  assert.equal(worker.dataflows.length, 1);
  // The index may not have merged the one change yet.
  assert.ok(rowsHeld(worker) <= idle + 2);
});

Deno.test("running state goes with the rows", () => {
  using query = new Query((rows) => {
    rows.orderedView({ by: 1, limit: 3 });
    return rows.topK({ by: (x) => x, limit: 1, offset: 9 })
      .concat(rows.groupBy(0, { total: sum(([, x]) => x), least: min(([, x]) => x) }));
  }, {});
  const rows = range(3000).map((i) => [i % 700, i / 7]);
  query.insert(rows);
  assert.ok(rowsHeld(query.worker) > 6000);
  query.remove(rows);
  assert.equal(rowsHeld(query.worker), 0);
});

// Callbacks move the clock, so the slices depend on the work done and not on the machine.
Deno.test("commitAsync yields every few milliseconds, and an abort undoes nothing", async () => {
  let clock = 0, longest = 0, last = 0, running = true;
  const slowly = (x) => (clock += 0.001, x);
  using _clock = fakeClock(() => clock);
  try {
    using query = new Query((rows) => {
      rows.orderedView({ by: slowly, limit: 5 });
      return rows.keyBy((x) => x % 10).topK({ by: slowly, limit: 5000 })
        .groupBy(0, { total: sum(([, x]) => slowly(x)) });
    }, {});
    for (const x of range(50_000)) query.left.insert(x);
    const controller = new AbortController();
    const watching = (async () => {
      for (; running; last = clock) {
        await new Promise((resolve) => setImmediate(resolve));
        longest = Math.max(longest, clock - last);
        if (clock > 30) controller.abort(new Error("enough"));
      }
    })();
    await assert.rejects(query.worker.commitAsync({ signal: controller.signal }), /enough/);
    assert.deepEqual(query.view.snapshot(), []);
    await query.worker.commitAsync();
    running = false;
    await watching;
    assert.deepEqual(query.view.get(0), { total: 124_975_000 });
    assert.ok(clock > 140 && longest < 12, `the longest of ${clock} ms was ${longest}`);
  } finally {
    running = false;
  }
});

Deno.test("a loop with no fixed point fails by name at the worker's limit", async () => {
  using query = new Query((rows) => rows.iterate((n) => n.map((x) => x + 1), { name: "runaway" }), {
    maxRounds: 50,
  });
  query.left.insert(0);
  await assert.rejects(query.worker.commitAsync(), /"runaway".*no fixed point after 50 rounds/);
});

function lagging(name: string) {
  const worker = new Worker();
  const [fast, slow] = worker.dataflow((scope) => {
    const fast = new Input<number>(scope, { name: "fast" }), slow = new Input(scope, { name });
    fast.collection.iterate((n) => n.distinct(), { name: "settle" }).view();
    fast.collection.concat(slow.collection).groupBy((n) => n, {}).view();
    return [fast, slow];
  }, { name: "app" });
  for (const n of range(7)) fast.insert(n);
  fast.advanceTo(5);
  slow.advanceTo(2);
  while (worker.busy) worker.step();
  return worker;
}

Deno.test("explain shows operators, rows and times, and what holds back the output that lags", () => {
  // A browser's own clock is coarse, and may stand still through all of this work.
  let clock = 0;
  using _clock = fakeClock(() => clock += 0.001);
  using worker = lagging("slow");
  const text = explain(worker), graph = describeDataflow(worker.dataflows[0]);
  assert.match(text, /^dataflow "app": running\n/);
  assert.match(text, /#\d+ settle \/ distinct <- #\d+ \(7 rows, \d+\.\d ms\)/);
  assert.match(text, /#\d+ groupBy <- #\d+ \(7 rows/);
  assert.deepEqual(text.match(/view is .*/g), ['view is at 2, held back by #1 input "slow" at 2']);
  assert.ok(graph.nodes.some(({ operator }) => operator?.milliseconds > 0));
  assert.deepEqual(JSON.parse(JSON.stringify(graph)), graph);
  worker.commit();
  assert.doesNotMatch(explain(worker), /held back/);
});

Deno.test("names stay text in both forms of explain", () => {
  using worker = lagging('"]\nend\nx --> <b>`y`\x1b');
  const [head, ...lines] = explain(worker, { format: "mermaid" }).split("\n");
  assert.equal(head, "flowchart TD");
  const label = String.raw`\["([\w .,]|#\d+;|<br>)+"\]`;
  const statement = new RegExp(`^  (end|\\w+ --> \\w+|(subgraph )?\\w+${label})$`);
  for (const line of lines) assert.match(line, statement);
  assert.equal(lines.filter((line) => line === "  end").length, 2);
  assert.doesNotMatch(explain(worker), /^end$/m);
  assert.ok(!explain(worker).includes("\x1b"));
});
