import assert from "node:assert/strict";
import fc from "fast-check";
import { lower } from "../../data/_thresholds.ts";
import { fails, opened } from "../database/_testing.ts";

for (
  const [name, columns, keyOf] of [
    ["a key", "a", (id) => id],
    ["a key of two columns", "a, b", (id) => [id >> 2, id & 3]],
  ]
) {
  Deno.test(`${name} is found wherever it lies, as runs of keys come, thin out and come back`, async () => {
    using _ = lower({ split: 100, far: 50 });
    using db = await opened(`CREATE TABLE t (a int, b int, round int, PRIMARY KEY (${columns}))`);
    const table = db.table("t");
    const step = fc.record({
      kind: fc.constantFrom("insert", "upsert", "upsert", "delete", "delete"),
      // From the greatest key so far.
      offset: fc.oneof(
        fc.constant(1),
        fc.integer({ min: -3000, max: 20 }),
        fc.integer({ min: -9, max: 0 }),
      ),
      count: fc.constantFrom(1, 5, 70, 1100, 2500),
      stride: fc.constantFrom(1, 1, 1, 7, 40, -1),
    });
    const property = fc.property(fc.array(step, { minLength: 8, maxLength: 16 }), (steps) => {
      const model = new Map(), tried = new Set([0]);
      table.clear();
      steps.forEach(({ kind, offset, count, stride }, round) => {
        const first = Math.max(0, ...model.keys()) + offset;
        const ids = Array.from({ length: count }, (_, i) => first + i * stride);
        const rows = ids.map((id) => [keyOf(id)].flat()).map(([a, b]) => ({ a, b, round }));
        for (const id of ids) tried.add(id);
        if (kind === "delete") {
          for (const id of ids) assert.equal(table.delete(keyOf(id)), model.delete(id));
        } else if (kind === "insert" && ids.some((id) => model.has(id))) {
          assert.throws(() => table.insert(rows), { code: "23505" });
        } else {
          table[kind](rows);
          for (const id of ids) model.set(id, round);
        }
        for (const id of tried) assert.equal(table.get(keyOf(id))?.round, model.get(id));
      });
    });
    fc.assert(property, { seed: 1, numRuns: 12 });
  });
}

Deno.test("a unique expression is judged by its values, though its column rises", async () => {
  using db = await opened("CREATE TABLE t (x int); CREATE UNIQUE INDEX ON t ((x / 2))");
  const insert = (rest) => db.exec(`INSERT INTO t SELECT i FROM generate_series(0, 999) i ${rest}`);
  fails(() => insert("WHERE i > 100 OR i % 2 = 0 ORDER BY i"), "23505");
  insert("WHERE i % 2 = 0 ORDER BY i");
  fails(() => db.table("t").insert({ x: 401 }), "23505");
  db.exec("DELETE FROM t WHERE x = 400");
  db.table("t").insert([{ x: 401 }, { x: 1600 }]);
});
