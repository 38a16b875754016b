import assert from "node:assert/strict";
import { Input } from "../inputs/input.ts";
import { Group } from "../../timely/group/group.ts";

Deno.test("counts are right on several workers, and repeated records cross as sums", () => {
  for (const distinct of [7, 5000]) {
    let sent = 0;
    using group = new Group(3, {
      seed: distinct,
      onSend: (_from, _to, letter) =>
        sent += letter.kind === "data" ? (letter.data as []).length : 0,
    });
    const copies = group.dataflow((scope) => {
      const input = new Input<[string, number]>(scope);
      return { input, view: input.collection.count().view() };
    });
    const totals = new Array(distinct).fill(0);
    for (let i = 0; i < 30_000; i++) {
      const weight = i % distinct === 0 ? (i / distinct % 2 ? 1 : -1) : i % 11 - 3;
      copies[i % 3].input.update(["key", i % distinct], weight);
      totals[i % distinct] += weight;
    }
    group.commit();
    assert.deepEqual(
      [...copies[0].view.entries()].sort((a, b) => a[0][0][1] - b[0][0][1]),
      totals.flatMap((total, key) => total === 0 ? [] : [[[["key", key], total], 1]]),
    );
    assert.equal(sent < 100, distinct === 7);
  }
});
