import assert from "node:assert/strict";
import fc from "fast-check";
import { count, describeDataflow, explain, Input, median, Worker } from "../../mod.ts";
import { Database } from "../../sql/mod.ts";
import { Monitor } from "../mod.ts";

function watch(subject) {
  const monitor = new Monitor(subject), view = monitor.query((rows) => rows.view());
  const all = (kind) => (monitor.sample(), view.snapshot().filter((row) => row.kind === kind));
  return {
    nodes: () => all("node").sort((a, b) => a.dataflow - b.dataflow || a.id - b.id),
    dataflows: () => all("dataflow"),
    [Symbol.dispose]: () => monitor.dispose(),
  };
}

const keyCounts = (rows) =>
  [...Map.groupBy(rows, ([key]) => key)].map(([key, all]) => [key, all.length]);
// Each step on pairs, and the same on a list of distinct pairs, which it keeps distinct.
const STEPS = {
  map: [(a) => a.map(([k, v]) => [v, k]), (a) => a.map(([k, v]) => [v, k])],
  filter: [(a) => a.filter(([, v]) => v !== 1), (a) => a.filter(([, v]) => v !== 1)],
  distinct: [(a) => a.distinct(), (a) => a],
  reduce: [(a) => a.reduce((_, values) => [[values.length, 1]]), keyCounts],
  topK: [
    (a) => a.topK({ by: () => 0, limit: 1 }),
    (a) =>
      keyCounts(a).map((
        [key],
      ) => [key, Math.min(...a.filter(([k]) => k === key).map(([, v]) => v))]),
  ],
  whereExists: [
    (a, b) => a.whereExists(b, 0, 1),
    (a, b) => a.filter(([k]) => b.some(([, v]) => v === k)),
  ],
};

Deno.test("each step of a random graph shows its own inputs and their counts", () => {
  const table = fc.uniqueArray(fc.tuple(fc.nat(9), fc.nat(9)), { selector: String, maxLength: 40 });
  const graphs = fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(), fc.nat()), {
    minLength: 1,
    maxLength: 8,
  });
  fc.assert(
    fc.property(table, table, graphs, (left, right, graph) => {
      using worker = new Worker();
      using watcher = watch(worker);
      const results = [left, right], wanted = [["input", 0], ["input", 0]], edges = [];
      worker.dataflow((scope) => {
        const nodes = results.map((rows) => {
          const input = new Input(scope);
          for (const row of rows) input.insert(row);
          return input.collection;
        });
        for (const [name, ...picks] of graph) {
          const [build, model] = STEPS[name],
            from = picks.slice(0, build.length).map((at) => at % nodes.length);
          for (const at of new Set(from)) edges.push([at, nodes.length]);
          wanted.push([name, [...new Set(from)].reduce((sum, at) => sum + results[at].length, 0)]);
          results.push(model(...from.map((at) => results[at])));
          nodes.push(build(...from.map((at) => nodes[at])));
        }
      });
      worker.commit();
      assert.deepEqual(watcher.nodes().map(({ name, recordsIn }) => [name, recordsIn]), wanted);
      assert.deepEqual(watcher.dataflows()[0].edges, edges);
    }),
    { seed: 1, numRuns: 100 },
  );
});

Deno.test("joins that share an index show each one's rows, and no feedback", () => {
  using worker = new Worker();
  using watcher = watch(worker);
  worker.dataflow((scope) => {
    const [orders, customers, tickets] = [5000, 100, 77].map((size) => {
      const input = new Input(scope);
      for (let id = 0; id < size; id++) input.insert({ id, customer: id % 100 });
      return input.collection;
    });
    orders.joinOn(customers, "customer", "id").groupBy(0, { n: count() }).topK({
      by: "n",
      limit: 1,
    }).view();
    tickets.joinOn(customers, "customer", "id").view();
  });
  worker.commit();
  assert.deepEqual(
    watcher.nodes().slice(3).map((
      { name, recordsIn, operator },
    ) => [name, recordsIn, operator.rows]),
    [
      ["joinOn", 5100, 5100],
      ["groupBy", 5000, 100],
      ["topK", 100, 100],
      ["view", 100, 100],
      ["joinOn", 177, 77],
      ["view", 77, 77],
    ],
  );
  assert(watcher.dataflows()[0].edges.every(([from, to]) => from < to));
});

Deno.test("a long callback is counted once, for its own step, whichever commit it comes in", () => {
  const { now } = performance;
  let clock = 0;
  performance.now = () => clock;
  try {
    for (let before = 28; before < 66; before++) {
      using worker = new Worker();
      using watcher = watch(worker);
      const input = worker.dataflow((scope) => {
        const input = new Input(scope);
        input.collection.map((n) => (clock += n === before ? 3000 : 0, n)).count().view();
        return input;
      });
      for (let n = 0; n <= before; n++) input.insert(n), worker.commit();
      assert.deepEqual(watcher.nodes().map(({ milliseconds }) => milliseconds), [0, 3000, 0, 0]);
    }
  } finally {
    performance.now = now;
  }
});

Deno.test("a median shows the values that it keeps, and their bytes follow them", () => {
  const measure = (size) => {
    using worker = new Worker();
    const dataflow = worker.dataflow((scope) => {
      const input = new Input(scope);
      for (let n = 0; n < size; n++) input.insert(n);
      input.collection.groupBy((n) => n % 20, { middle: median((n) => n) });
      return scope.dataflow;
    });
    worker.commit();
    return describeDataflow(dataflow).nodes[1].operator;
  };
  for (const size of [10_000, 100_000]) {
    const { rows, bytes } = measure(size);
    assert.equal(rows, size + 20);
    // A value takes three cells of a tree's leaf.
    assert(bytes > 20 * size && bytes < 50 * size, `${bytes}`);
  }
});

Deno.test("a forgotten input is named beside a closed one, and through imports", () => {
  using worker = new Worker();
  const { done, shared } = worker.dataflow((scope) => {
    const done = new Input(scope, { name: "done" }),
      forgotten = new Input(scope, { name: "forgotten" });
    const both = done.collection.concat(forgotten.collection).distinct();
    both.view();
    return { done, shared: both.arrangeBySelf().share() };
  }, { name: "tables" });
  const own = worker.dataflow((scope) => {
    const own = new Input(scope);
    shared.import(scope).semijoin(own.collection.arrangeBySelf()).view();
    return own;
  });
  done.insert(1);
  done.close();
  worker.step();
  assert.match(explain(worker), /view is at 0, held back by #1 input "forgotten" at 0\n/);
  own.advanceTo(3);
  worker.step();
  assert.match(
    explain(worker),
    /view is at 0, held back by input "forgotten" of dataflow "tables" at 0, through #1 import at 0$/,
  );
});

Deno.test("standing errors show with their rows, and a finished dataflow with its last commit", () => {
  using worker = new Worker();
  using watcher = watch(worker);
  const input = worker.dataflow((scope) => {
    const input = new Input(scope);
    input.collection.map((n) => BigInt(n)).view().subscribeStatus(() => {});
    return input;
  });
  input.insert(0.5);
  worker.commit();
  const [{ errorCount, errors: [error] }] = watcher.dataflows();
  assert.deepEqual([errorCount, error.node], [1, 1]);
  assert.match(error.message, /\(on 0.5\)/);
  input.remove(0.5);
  input.close();
  worker.commit();
  assert.deepEqual(watcher.dataflows().map(({ state, errorCount }) => [state, errorCount]), [[
    "finished",
    0,
  ]]);
  assert.equal(watcher.nodes()[1].recordsIn, 2);
});

Deno.test("a database's steps are tied to their SQL", async () => {
  using db = await Database.open();
  db.exec("CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (a int, v int)");
  using watcher = watch(db);
  const text = "SELECT n, sum(v) FROM a JOIN b ON b.a = a.id WHERE v > 0 GROUP BY n";
  using _query = db.live(text);
  db.exec("INSERT INTO a VALUES (1, 7); INSERT INTO b VALUES (1, 1), (1, 2), (1, -1)");
  assert.deepEqual(
    watcher.dataflows().map(({ name }) => name).filter((name) => name.startsWith("SELECT")),
    [text],
  );
  const step = (start) => watcher.nodes().findLast(({ detail }) => detail?.startsWith(start));
  assert.deepEqual([step("Filter").recordsIn, step("Join on").recordsIn], [3, 3]);
  assert.match(step("Aggregate").detail, /sum\(.*v\) for each .*n/);
});
