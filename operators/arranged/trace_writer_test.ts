import assert from "node:assert/strict";
import { Input, Worker } from "@tideline/dataflow";

Deno.test("a merge that throws in a spare moment fails its own dataflow, once", () => {
  using worker = new Worker();
  const { input, reader } = worker.dataflow((scope) => {
    const input = new Input(scope), shared = input.collection.arrangeBySelf().share();
    return { input, reader: () => shared.reader() };
  });
  const other = worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, view: input.collection.view() };
  });
  for (let i = 0; i < 2; i++) {
    input.update("heavy", Number.MAX_SAFE_INTEGER);
    worker.commit();
  }
  const idle = () => Array.from({ length: 6 }, () => worker.commit());
  assert.throws(idle, { name: "DataflowError", operator: "arrange" });
  assert.throws(() => input.insert("more"), /has failed/);
  other.input.insert(1);
  idle();
  assert.deepEqual([...other.view.entries()], [[1, 1]]);
  assert.equal(reader().batchesThrough().length, 2);
});
