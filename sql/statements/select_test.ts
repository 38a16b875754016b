import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { opened, rows } from "../database/_testing.ts";
import { HashIndex } from "../tables/hash_index.ts";

// Reading all of `big` divides by zero, so a query that succeeds has read only a part of it.
const SCHEMA = `
  CREATE TABLE few (id int PRIMARY KEY, k int);
  INSERT INTO few VALUES (1, 1), (2, 1), (3, NULL), (4, 1000), (5, 7);
  CREATE TABLE big (id int PRIMARY KEY, k int, n int); CREATE INDEX ON big (k);
  INSERT INTO big SELECT i, nullif(i % 90, 3), 300 - i FROM generate_series(1, 300) i;
  CREATE TABLE other AS TABLE big; CREATE INDEX ON other (k)`;

Deno.test("a few rows joined to a large table read only their matches", async () => {
  using db = await opened(SCHEMA);
  const big = "(SELECT * FROM big WHERE 1 / n >= 0) big";
  for (
    const [sql, count] of [
      [`SELECT 1 FROM few JOIN ${big} ON big.id = few.k`, 3],
      [`SELECT 1 FROM few LEFT JOIN ${big} USING (k)`, 14],
      [`SELECT 1 FROM few WHERE NOT EXISTS (SELECT FROM ${big} WHERE big.k = few.k)`, 2],
      [`SELECT (SELECT sum(n) FROM ${big} WHERE big.k = few.k) FROM few`, 5],
      [`SELECT 1 FROM other JOIN ${big} USING (id) WHERE other.k = 5`, 4],
      [`DELETE FROM few USING ${big} WHERE big.id = few.k RETURNING 1`, 3],
    ]
  ) assert.equal(db.query(sql).length, count, sql);
});

Deno.test("a query that runs once gives what a live one does, which takes no such short cuts", async () => {
  using db = await opened(SCHEMA);
  const relation = fc.constantFrom(
    "few",
    "few",
    "big",
    "other",
    "(SELECT * FROM big WHERE id IN (1, 7, 91))",
    "(SELECT k, count(*)::int AS id FROM big GROUP BY k)",
    "(SELECT DISTINCT k, k AS id FROM other)",
    "(SELECT * FROM other ORDER BY n LIMIT 40 OFFSET 170)",
    "(SELECT * FROM few LIMIT 2)",
  );
  const column = fc.constantFrom("id", "k"),
    equals = fc.constantFrom("=", "=", "=", "IS NOT DISTINCT FROM");
  const join = fc.tuple(fc.constantFrom("", "", "LEFT", "RIGHT"), relation, column, equals, column);
  const tail = fc.tuple(
    fc.constantFrom("EXISTS", "NOT EXISTS", "true OR EXISTS"),
    relation,
    column,
  );
  fc.assert(
    fc.property(relation, join, tail, (a, [kind, b, x, op, y], [test, c, z]) => {
      const sql = `SELECT a.id, b.id FROM ${a} a ${kind} JOIN ${b} b ON a.${x} ${op} b.${y}
        WHERE ${test} (SELECT FROM ${c} c WHERE c.${z} = b.k)`;
      using live = db.live(sql, [], { arrays: true });
      assert.deepEqual(rows(db, sql).sort(compare), live.snapshot());
    }),
    { seed: 1, numRuns: 100 },
  );
});

Deno.test("a limit keeps the rows that a live query does, and with no order stops early", async () => {
  using db = await opened(
    "CREATE TABLE t AS SELECT i, nullif(i * 7919 % 100, 0) AS n FROM generate_series(1, 9000) i",
  );
  for (
    const tail of ["n LIMIT 5", "n DESC LIMIT 200 OFFSET 70", "i DESC OFFSET 8995", "n LIMIT 0"]
  ) {
    const sql = `SELECT i, n FROM t ORDER BY ${tail}`;
    assert.deepEqual(rows(db, sql), db.live(sql, [], { arrays: true }).snapshot(), tail);
  }
  assert.equal(rows(db, "SELECT * FROM t WHERE 1 / (9000 - i) = 0 LIMIT 3 OFFSET 2").length, 3);
});

Deno.test("a short span of an integer key is looked up, and gives what a scan does", async () => {
  using db = await opened(SCHEMA);
  assert.equal(rows(db, "SELECT * FROM big WHERE 1 / n >= 0 AND id BETWEEN 5 AND 9").length, 5);
  const bound = fc.option(fc.oneof(fc.integer({ min: -2, max: 40 }), fc.constant(2n ** 62n)));
  const span = fc.constantFrom(
    "@ BETWEEN $1::int8 AND $2::int8",
    "@ > $1::int8 AND $2::int8 > @",
    "$1::int8 <= @ AND @ <= $2::int8 AND @ > 3",
    "@ >= $1::int8 AND @ < $2::int8 + 0.5",
  );
  fc.assert(
    fc.property(span, fc.constantFrom("id", "k"), bound, bound, (span, name, ...bounds) => {
      const ask = (column) =>
        rows(db, `SELECT id FROM big WHERE ${span.replaceAll("@", column)} ORDER BY id`, bounds);
      assert.deepEqual(ask(name), ask(`(${name} + 0)`));
    }),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("a range is looked up only if it has few of the table's rows", async () => {
  using db = await opened(`CREATE TABLE t (a int, b int, k int, PRIMARY KEY (a, b));
    CREATE INDEX ON t (k);
    INSERT INTO t SELECT i / 10, i % 10, i / 20 FROM generate_series(0, 4999) i`);
  const { findAll } = HashIndex.prototype;
  let lookups = 0;
  HashIndex.prototype.findAll = function (key) {
    lookups++;
    return findAll.call(this, key);
  };
  const run = (test) => {
    lookups = 0;
    return [db.query(`SELECT FROM t WHERE ${test}`).length, lookups];
  };
  try {
    assert.deepEqual(run("k BETWEEN 1 AND 3"), [60, 3]);
    assert.deepEqual(run("k BETWEEN 1 AND 100"), [2000, 0]);
    assert.deepEqual(run("a BETWEEN 1 AND 3 AND b BETWEEN 0 AND 9"), [30, 30]);
    assert.deepEqual(run("a BETWEEN 1 AND 100 AND b BETWEEN 0 AND 9"), [1000, 0]);
  } finally {
    HashIndex.prototype.findAll = findAll;
  }
});
