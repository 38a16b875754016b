import assert from "node:assert/strict";
import { Input } from "../inputs/input.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { Group } from "../../timely/group/group.ts";

Deno.test("a large commit merges while it waits for a peer, and a small one does not", async () => {
  for (const rows of [10, 40_000]) {
    using group = new Group(2);
    const copies = group.dataflow((scope) => {
      const input = new Input<[number, number]>(scope);
      return { input, reader: input.collection.arrangeByKey().reader() };
    });
    const [{ input, reader }] = copies, [worker] = group.workers;
    // The reader keeps two batches apart, until the third commit is about to wait.
    for (let round = 0; round < 3; round++) {
      for (let key = 0; key < rows; key++) input.insert([key, round]);
      if (round < 2) group.commit();
    }
    reader.setPhysicalCompaction([worker.time]);
    assert.equal(reader.batchesThrough().length, 2);
    const stop = new AbortController();
    schedulerOf(worker).log = ({ kind }) =>
      void (kind === "park" && queueMicrotask(() => stop.abort()));
    await assert.rejects(worker.commitAsync({ signal: stop.signal }), { name: "AbortError" });
    assert.equal(reader.batchesThrough().length, rows === 10 ? 2 : 1);
  }
});
