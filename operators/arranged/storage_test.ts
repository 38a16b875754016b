import assert from "node:assert/strict";
import { Input, Worker } from "../../mod.ts";
import { once } from "../../specs/query.ts";
import { check, contents } from "../_histories.ts";

/** Storage that never merges. */
class Log {
  batches = [];
  insert(batch) {
    this.batches.push(batch);
  }
  exert() {
    return 0;
  }
  clear() {
    this.batches = [];
  }
}

Deno.test("user-written storage works with arrange, join and a nested reduce", () => {
  const options = { storage: () => new Log() };
  check({
    build(a, b, scope) {
      const same = a.arrangeByKey(options).enter(scope.iterative()).reduce(
        (_, values) => values,
        options,
      );
      return same.joinMap(b.arrangeByKey(options).enter(same.scope), (k, x, y) => [k, x, y]).leave(
        scope,
      );
    },
    model: (a, b) =>
      a.flatMap(([[k, x], v]) =>
        b.flatMap(([[key, y], w]) => key === k ? [[[k, x, y], v * w]] : [])
      ),
  });
});

Deno.test("user-written storage can be imported, and is cleared with its last reader", () => {
  using worker = new Worker();
  const log = new Log();
  const { input, shared } = worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, shared: input.collection.arrangeByKey({ storage: () => log }).share() };
  });
  for (const [value, weight] of [[1, 1], [2, 1], [1, -1]]) {
    input.update(["k", value], weight);
    worker.commit();
  }
  const view = worker.dataflow((scope) => shared.import(scope).asCollection().view());
  worker.commit();
  assert.deepEqual([contents(view), log.batches.length], [once(["k", 2]), 3]);
  shared.dispose();
  assert.deepEqual(log.batches, []);
});
