import assert from "node:assert/strict";
import fc from "fast-check";
import { Input, KeyedInput, Worker } from "../../mod.ts";
import { RunQueue } from "./run_queue.ts";
import { schedulerOf } from "./scheduler.ts";

Deno.test("a pass takes the oldest first, and is joined only by those that are younger", () => {
  const property = fc.property(fc.uniqueArray(fc.nat(60)), fc.nat(60), (ids, late) => {
    const queue = new RunQueue(), pass = [], next = [], first = ids.filter((id) => id !== late);
    for (const id of first) queue.add({ id });
    for (const taken of [pass, next]) {
      queue.begin();
      for (let item; (item = queue.take());) {
        if (taken.push(item.id) === 2 && taken === pass) queue.add({ id: late });
      }
      queue.end();
    }
    const sorted = (list) => list.toSorted((a, b) => a - b), joins = late > sorted(first)[1];
    assert.deepEqual(pass, sorted(joins ? [...first, late] : first));
    assert.deepEqual(next, first.length > 1 && !joins ? [late] : []);
  });
  fc.assert(property, { seed: 15 });
});

Deno.test("queueing takes n log n comparisons in any order", () => {
  let reads = 0;
  const queue = new RunQueue();
  for (let id = 4096; id > 0; id--) {
    queue.add({
      get id() {
        return reads++, id;
      },
    });
  }
  for (queue.begin(); queue.take(););
  assert.ok(reads < 4096 * 12 * 8, `${reads} reads`);
});

function tables(worker) {
  return worker.dataflow((scope) => {
    const [hot, cold] = [new KeyedInput(scope), new KeyedInput(scope)];
    hot.collection.view();
    return { hot, cold, shared: cold.collection.arrangeByKey().share(), dataflow: scope.dataflow };
  });
}

function importer(worker, shared) {
  return worker.dataflow((scope) => {
    const keys = new Input(scope), imported = shared.import(scope);
    const view = imported.join(keys.collection.map((key) => [key, 0]).arrangeByKey()).view();
    return { keys, imported, view, dataflow: scope.dataflow };
  });
}

function idle(worker, hot) {
  for (let i = 0; i < 4; i++) worker.transaction(() => hot.set(0, worker.time));
}

Deno.test("commits do not visit an importer whose sources did not change", () => {
  using worker = new Worker();
  const { hot, cold, shared } = tables(worker), { keys, view } = importer(worker, shared);
  const requireAsleep = () => {
    idle(worker, hot);
    const visited = new Set();
    schedulerOf(worker).log = ({ operator, port }) =>
      visited.add((operator ?? port?.operator)?.dataflow.id);
    idle(worker, hot);
    schedulerOf(worker).log = undefined;
    assert.deepEqual([...visited], [0]);
  };
  worker.transaction(() => (cold.set(1, "a"), cold.set(2, "b"), keys.insert(1)));
  requireAsleep();
  worker.transaction(() => cold.set(1, "c"));
  assert.deepEqual(view.snapshot(), [[1, ["c", 0]]]);
  requireAsleep();
  worker.transaction(() => (keys.remove(1), keys.insert(2)));
  assert.deepEqual(view.snapshot(), [[2, ["b", 0]]]);
  requireAsleep();
});

Deno.test("a sleeping importer hears its source close or fail", () => {
  for (const ends of ["source", "import", "failure"]) {
    using worker = new Worker();
    const source = tables(worker), { keys, imported, dataflow } = importer(worker, source.shared);
    keys.close();
    idle(worker, source.hot);
    assert.ok(dataflow.asleep);
    if (ends === "failure") {
      source.dataflow.dispose();
      assert.throws(() => worker.commit(), /Its source.*has been disposed of/);
      continue;
    }
    (ends === "source" ? source.cold : imported).close();
    worker.commit();
    assert.equal(dataflow.state, "finished");
  }
});

Deno.test("a loop of asynchronous commits serves a socket within a few slices", async () => {
  using worker = new Worker();
  const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
  await using server = Deno.serve(options, () => new Response("page"));
  let page, slices = 0;
  fetch(`http://127.0.0.1:${server.addr.port}/`).then((r) => r.text()).then((text) => page = text);
  for (; page === undefined; slices++) {
    // Uses up the slice, as a long commit would.
    for (const start = performance.now(); performance.now() - start < 7;);
    await worker.commitAsync();
  }
  assert.ok(slices < 80, `${slices} slices`);
});
