import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { held, opened, rows } from "../database/_testing.ts";

const SCHEMA = `
  CREATE TABLE t (id int PRIMARY KEY, k int, x numeric);
  CREATE INDEX by_k ON t (k); CREATE INDEX ON t (x, k);
  INSERT INTO t SELECT i, nullif(i % 5, 4), i % 3 FROM generate_series(0, 99) i`;

Deno.test("subscribers that an index serves hold only the rows that they have picked", async () => {
  using db = await opened(SCHEMA);
  const sql = "SELECT * FROM t WHERE id = $1";
  assert.match(db.explain(sql), /on demand/);
  const open = [3, 4, 100].map((id) => db.live(sql, [id]));
  db.exec("INSERT INTO t SELECT generate_series(100, 999)");
  assert.ok(held(db) > 0 && held(db) < 20, `${held(db)}`);
  assert.deepEqual(open.map((live) => live.snapshot().length), [1, 1, 1]);
});

Deno.test("keys that outnumber the rows give way to the whole table", async () => {
  using db = await opened(SCHEMA);
  const sql = "SELECT id FROM t WHERE id = ANY($1)", first = db.live(sql, [[7]]);
  for (let i = 1; i < 13; i++) {
    db.live(sql, [Array.from({ length: 100 }, (_, j) => 100 * i + j)]).dispose();
  }
  await null;
  assert.ok(held(db) >= 100);
  assert.deepEqual([first.snapshot(), db.live(sql, [[8]]).snapshot()], [[{ id: 7 }], [{ id: 8 }]]);
});

Deno.test("rows that enter and leave the keys in demand show as in a scan", async () => {
  const small = fc.nat(5), cell = fc.option(small, { freq: 8 });
  const step = fc.record({
    write: fc.tuple(small, cell).chain(([a, b]) =>
      fc.constantFrom(
        `UPDATE t SET k = ${b} WHERE id % 7 = ${a}`,
        `UPDATE t SET x = ${a}.00 WHERE k = ${b}`,
        `UPDATE t SET k = ${b}, x = ${a}.0 WHERE id = ${a}`,
        `DELETE FROM t WHERE id % 11 = ${a}`,
        `INSERT INTO t VALUES (${a}, ${b}, ${a}) ON CONFLICT DO NOTHING`,
        a === 0 ? "DROP INDEX IF EXISTS by_k" : "SELECT",
      )
    ),
    values: fc.tuple(cell, cell),
    when: fc.constantFrom(...Array(9).fill("after"), "inside", "optimistic"),
  });
  const run = async (sql, steps) => {
    using db = await opened(SCHEMA);
    const open = [];
    for (const { write, values, when } of steps) {
      const start = () => void open.push([values, db.live(sql, values, { arrays: true })]);
      db.transaction(() => (db.exec(write), when === "inside" && start()));
      if (when === "after") start();
      if (when === "optimistic") {
        using _ = db.optimistic(() => db.table("t").upsert({ id: 1, k: values[0], x: values[1] }));
        start();
      }
      for (const [values, live] of open) {
        const scanned = rows(db, sql.replace("FROM t", "FROM (TABLE t LIMIT 999) t"), values);
        assert.deepEqual(live.snapshot().toSorted(compare), scanned.sort(compare), sql);
      }
    }
  };
  const queries = [
    "SELECT id, x FROM t WHERE k IN ($1, $2)",
    "SELECT id FROM t WHERE x = $2 AND k = $1",
    "SELECT count(*), max(id) FROM t WHERE k = $1 AND id > $2",
    "SELECT id, k FROM t WHERE id BETWEEN $1 AND $2",
    "SELECT id FROM t WHERE k = $1 ORDER BY id DESC LIMIT 2 OFFSET $2",
  ];
  for (const [seed, sql] of queries.entries()) {
    const steps = fc.array(step, { minLength: 8, maxLength: 12 });
    await fc.assert(fc.asyncProperty(fc.constant(sql), steps, run), { seed, numRuns: 6 });
  }
});
