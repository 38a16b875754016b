import assert from "node:assert/strict";
import { Database } from "../../sql/mod.ts";
import { workOf } from "./_work.ts";

// A change to one row changes few rows of any of these, though it moves a bound or many ranks.
const QUERIES = [
  "SELECT count(*) FROM t WHERE v > 1.1 * (SELECT avg(v) FROM t)",
  "SELECT count(*) FROM t WHERE v * 2 > (SELECT avg(v) FROM t)",
  "SELECT count(*) FROM t WHERE v > (SELECT avg(v) FROM t u WHERE u.g = t.g)",
  "SELECT count(*) FROM t JOIN (SELECT g, avg(v) a FROM t GROUP BY g) u USING (g) WHERE v > a",
  `SELECT sum(k.v) FROM t JOIN t k ON k.id = t.g
   WHERE k.g = 1 AND t.v > (SELECT avg(v) FROM t u WHERE u.g = t.g)`,
  `SELECT count(*) FROM t JOIN t k ON k.id = t.g
   WHERE k.g = 1 AND t.v > (SELECT avg(v) FROM t u WHERE u.g = k.id)`,
  `SELECT sum(k.v) FROM t JOIN t k ON k.id = t.g
   WHERE k.g = 1 AND t.v > (SELECT avg(v) FROM t u WHERE u.g = k.id)`,
  "SELECT count(*) FROM t WHERE v BETWEEN (SELECT avg(v) FROM t) AND (SELECT max(v) FROM t)",
  "SELECT count(*) FROM t WHERE v > ALL (SELECT v FROM t WHERE id % 2 = 0)",
  "SELECT count(*) FROM t WHERE v > ANY (SELECT v FROM t WHERE id % 2 = 0)",
  "SELECT count(*) FROM t WHERE v NOT IN (SELECT v FROM t WHERE id % 2 = 0)",
  "SELECT sum((v IN (SELECT v FROM t WHERE id % 2 = 0))::int) FROM t",
  "SELECT count(*) FROM t WHERE NOT EXISTS (SELECT FROM t u WHERE u.g = t.g AND u.v > t.v)",
  "SELECT count(*) FROM t WHERE EXISTS (SELECT FROM t u WHERE u.g = t.g AND u.v <> t.v)",
  "SELECT count(*) FROM t WHERE v = (SELECT max(v) FROM t u WHERE u.g = t.g)",
  `SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY g ORDER BY v DESC, id) r FROM t) x
 WHERE r <= 3`,
  `SELECT * FROM (SELECT id, rank() OVER (PARTITION BY g ORDER BY v DESC) r FROM t) x
 WHERE r <= 3`,
  `SELECT * FROM (SELECT id, dense_rank() OVER (PARTITION BY g ORDER BY v DESC) r FROM t) x
 WHERE r <= 3`,
  "SELECT id, ntile(4) OVER (ORDER BY v, id) FROM t",
  "SELECT id, bool_or(v>5) OVER (ORDER BY id) FROM t",
  "SELECT id, first_value(v) OVER (ORDER BY id), max(v) OVER () FROM t",
  "SELECT DISTINCT ON (g) g, id FROM t ORDER BY g, v DESC",
  "SELECT count(*) FROM t a FULL JOIN t b ON a.id = b.v AND a.g <> b.g",
  "SELECT count(*) FROM t a JOIN t b ON a.id = b.v OR a.v = b.id",
  `SELECT x.* FROM (SELECT DISTINCT g FROM t) d,
     LATERAL (SELECT id FROM t WHERE t.g = d.g ORDER BY v LIMIT 2) x`,
];

async function costs(size) {
  using db = await Database.open();
  db.exec("CREATE TABLE t (id int PRIMARY KEY, g int, v int)");
  const table = db.table("t");
  const rows = Array.from({ length: size }, (_, id) => ({ id, g: id % 3, v: id * 7919 % size }));
  table.insert(rows);
  return QUERIES.map((query) => {
    using _ = db.live(query);
    return workOf(() => {
      for (let i = 0; i < 10; i++) {
        const row = rows[(97 * i + 13) % size];
        table.delete(row.id);
        table.insert(row);
      }
    });
  });
}

Deno.test("outer joins and EXISTS build no state of their own from an index", async () => {
  using db = await Database.open();
  db.exec(`CREATE TABLE u (id int, team int); CREATE TABLE p (owner int, v int);
    CREATE INDEX ON p (owner); INSERT INTO u VALUES (1, 1), (2, 1), (-1, 1);
    INSERT INTO p SELECT i, i FROM generate_series(1, 3000) i`);
  const inner = "SELECT v FROM u JOIN p ON owner = id";
  const start = (query) => workOf(() => db.live(query).dispose());
  using _first = db.live(inner);
  for (
    const query of [
      "SELECT id, v FROM u LEFT JOIN p ON owner = id",
      "SELECT id FROM u WHERE EXISTS (SELECT FROM p WHERE owner = id)",
      "SELECT id FROM u WHERE NOT EXISTS (SELECT FROM p WHERE owner = id AND v > team)",
    ]
  ) {
    assert.match(db.explain(query), /Shares index/);
    assert.ok(start(query) < start(inner) + 1000, query);
  }
});

Deno.test("the work of a change does not grow with the table", async () => {
  const small = await costs(300), large = await costs(3000);
  assert.ok(small.every((work) => work > 0));
  assert.deepEqual(QUERIES.filter((_, i) => large[i] > 2 * small[i]), []);
});

Deno.test("a cycle of joins does not start from part of a key that was written whole", async () => {
  const loaded = async (size, isEarly) => {
    using db = await Database.open();
    db.exec(
      "CREATE TABLE uses (kind text, name int, field int); CREATE TABLE alias (a int, b int)",
    );
    const open = () =>
      db.live(`SELECT count(*) FROM uses w
        JOIN alias x ON x.a = w.name JOIN alias y ON y.b = x.b
        JOIN uses r ON r.field = w.field AND r.name = y.a
        WHERE w.kind = 'write' AND r.kind = 'read'`);
    return workOf(() => {
      let live = isEarly && open();
      db.exec(`INSERT INTO alias SELECT i, i / 2 FROM generate_series(0, ${size - 1}) i;
        INSERT INTO uses SELECT (ARRAY['read', 'write'])[1 + a % 2], a, b % 4 FROM alias`);
      assert.deepEqual((live ||= open()).snapshot(), [{ count: size / 2 }]);
    });
  };
  for (const isEarly of [false, true]) {
    assert.ok(await loaded(1000, isEarly) < 12 * await loaded(100, isEarly));
  }
});
