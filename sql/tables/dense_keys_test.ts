import assert from "node:assert/strict";
import fc from "fast-check";
import { lower } from "../../data/_thresholds.ts";
import { opened } from "../database/_testing.ts";

Deno.test("a key is found wherever it lies, as runs of keys come, thin out and come back", async () => {
  using _ = lower({ split: 100 });
  using db = await opened("CREATE TABLE t (id int PRIMARY KEY, round int)");
  const table = db.table("t");
  const step = fc.record({
    kind: fc.constantFrom("insert", "upsert", "upsert", "delete", "delete"),
    // From the greatest key so far.
    offset: fc.oneof(fc.constant(1), fc.integer({ min: -1500, max: 20 })),
    count: fc.constantFrom(1, 70, 1100),
    stride: fc.constantFrom(1, 1, 1, 7, 40, -1),
  });
  const property = fc.property(fc.array(step, { minLength: 8, maxLength: 16 }), (steps) => {
    const model = new Map(), tried = new Set([0]);
    table.clear();
    steps.forEach(({ kind, offset, count, stride }, round) => {
      const first = Math.max(0, ...model.keys()) + offset;
      const rows = Array.from({ length: count }, (_, i) => ({ id: first + i * stride, round }));
      for (const { id } of rows) tried.add(id);
      if (kind === "delete") {
        for (const { id } of rows) assert.equal(table.delete(id), model.delete(id));
      } else if (kind === "insert" && rows.some(({ id }) => model.has(id))) {
        assert.throws(() => table.insert(rows), { code: "23505" });
      } else {
        table[kind](rows);
        for (const { id } of rows) model.set(id, round);
      }
      for (const id of tried) assert.equal(table.get(id)?.round, model.get(id));
    });
  });
  fc.assert(property, { seed: 1, numRuns: 12 });
});
