import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { runsOn } from "../../timely/logging/watched.ts";
import { fails, heard, held, opened, rows } from "../database/_testing.ts";

const SCHEMA = `
  CREATE TABLE t (id int PRIMARY KEY, k int, n int); CREATE TABLE u (k int, m int);
  INSERT INTO t VALUES (0, 0, 1), (1, 0, 2), (2, 1, 3), (3, NULL, 1);
  INSERT INTO u VALUES (0, 1), (1, 2), (1, 2), (NULL, 3)`;

// Each has a total order, or none.
const QUERIES = [
  "SELECT * FROM t WHERE id = $1",
  "SELECT id FROM t WHERE k = $1 AND n > $2 ORDER BY n DESC, id",
  "SELECT id, n + $2 FROM t WHERE k IS NOT DISTINCT FROM $1 ORDER BY n, id LIMIT 2",
  "SELECT id FROM t WHERE $1::int IS NULL OR k = $1",
  "SELECT id FROM t WHERE k = ANY(ARRAY[$1::int, $2::int]) OR k IN ($2, 9) ORDER BY id",
  "SELECT id FROM t WHERE k IN ($1, $2) AND 6 / n > 1",
  "SELECT count(*), sum(n), max(n) FROM t WHERE k = $1",
  "SELECT count(*), array_agg(id ORDER BY id) FROM t WHERE n < $1 HAVING count(*) > $2",
  "SELECT n, count(DISTINCT id) FROM t WHERE k = $1 + 1 GROUP BY n",
  "SELECT DISTINCT m FROM t JOIN u USING (k) WHERE n = $1 AND m <> $2",
  "SELECT id, m FROM t LEFT JOIN u ON t.k = u.k AND m = $1",
  "SELECT id, m FROM (SELECT * FROM t WHERE n > $1) t FULL JOIN u ON t.k = u.k AND m > $2",
  "SELECT id FROM t WHERE k IN (SELECT k FROM u WHERE m = $1)",
  "SELECT id FROM t WHERE k NOT IN (SELECT k FROM u WHERE m = $1)",
  "SELECT id FROM t WHERE id = $1 AND EXISTS (SELECT FROM u WHERE u.k = t.k AND 6 / (m - n) > 0)",
  "SELECT id, (SELECT m FROM u WHERE u.k = t.k AND m >= $2) FROM t WHERE id = $1",
  "SELECT 6 / n FROM t WHERE k = $1",
  "SELECT 6 / $1::int, $2::int",
  "SELECT id FROM t WHERE n = $1 UNION SELECT m FROM u EXCEPT SELECT $2",
  "SELECT * FROM (VALUES ($1::int), ($2), (1)) v",
  "SELECT id, rank() OVER (ORDER BY n), sum(n) OVER (ORDER BY id ROWS coalesce($2, 0) PRECEDING) FROM t WHERE k = $1",
  "WITH w AS (SELECT * FROM t WHERE k = $1) SELECT a.id, b.id FROM w a, w b WHERE a.n < b.n",
  `WITH RECURSIVE r(x) AS (SELECT $1::int UNION SELECT m FROM r JOIN u ON k = x AND m <> $2)
   SELECT id FROM t WHERE k IN (TABLE r) ORDER BY id LIMIT $2`,
  "SELECT id FROM t ORDER BY n, id LIMIT $1 OFFSET $2",
  "SELECT id, 6 / n FROM t WHERE k = $1 ORDER BY id DESC LIMIT 1 OFFSET $2",
  "SELECT id FROM t WHERE n >= $1 ORDER BY n, id LIMIT $2 - 1",
  "SELECT id FROM t WHERE 6 / (n - $1) > 0 ORDER BY id OFFSET $2",
  "SELECT m FROM u WHERE k = $1 AND $2 > 0 ORDER BY m LIMIT $2",
  "SELECT id, m FROM (SELECT * FROM t ORDER BY id LIMIT $1) t JOIN u USING (k) WHERE m > $2",
  "SELECT id, m FROM t, LATERAL (SELECT m FROM u WHERE u.k = t.k ORDER BY m LIMIT $2) x WHERE n = $1",
  "SELECT n FROM t WHERE k = $1 ORDER BY n FETCH FIRST (coalesce($2, 1)) ROWS WITH TIES",
  "SELECT x FROM generate_series($1::int, $2::int) x JOIN t ON id = x ORDER BY x",
];

function outcome(read) {
  try {
    return read();
  } catch (error) {
    return error.code ?? assert.fail(error.stack);
  }
}

Deno.test("subscribers who come and go each equal their own recomputation, errors too", async () => {
  const small = fc.nat(3), cell = fc.option(small, { freq: 8 });
  const write = fc.tuple(small, cell, cell).chain(([x, y, z]) =>
    fc.constantFrom(
      `INSERT INTO t VALUES (${x}, ${y}, ${z}) ON CONFLICT (id) DO UPDATE SET k = ${y}, n = ${z}`,
      `INSERT INTO t VALUES (${x + 4}, ${y}, ${z}) ON CONFLICT DO NOTHING`,
      `DELETE FROM t WHERE id % 4 = ${x} AND n = ${y}`,
      `INSERT INTO u VALUES (${y}, ${z})`,
      `DELETE FROM u WHERE m = ${x}`,
      `UPDATE u SET k = ${y} WHERE m = ${x}`,
    )
  );
  const step = fc.record({
    writes: fc.array(write, { maxLength: 3 }),
    opens: fc.array(fc.tuple(cell, cell), { maxLength: 3 }),
    closes: fc.array(fc.nat(6), { maxLength: 3 }),
    inside: fc.boolean(),
  });
  const run = async (sql, indexed, steps) => {
    using db = await opened(
      SCHEMA + (indexed ? "; CREATE INDEX ON t (k); CREATE INDEX ON u (k)" : ""),
    );
    const open = [], arrange = /ORDER BY[^)]*$/.test(sql) ? (x) => x : (x) => x.toSorted(compare);
    const start = (cells) => {
      const values = cells.slice(0, sql.includes("$2") ? 2 : 1);
      const live = db.live(sql, values, { arrays: true }),
        told = live.error ? [] : [...live.snapshot()];
      live.subscribe((changes) => {
        for (const [row, weight] of changes) {
          for (let n = weight; n > 0; n--) told.push(row);
          for (let n = weight; n < 0; n++) told.splice(told.findIndex((r) => !compare(r, row)), 1);
        }
      });
      open.push({ values, live, told });
    };
    for (const { writes, opens, closes, inside } of steps) {
      db.transaction(() => {
        db.exec(writes.join(";"));
        if (inside) opens.forEach(start);
      });
      for (const at of closes) open.splice(at, 1)[0]?.live.dispose();
      if (!inside) opens.forEach(start);
      for (const { values, live, told } of open) {
        const expected = outcome(() => arrange(rows(db, sql, values)));
        assert.deepEqual(
          outcome(() => arrange(live.snapshot())),
          expected,
          `${sql} with ${values}`,
        );
        if (!live.error) assert.deepEqual(told.toSorted(compare), expected.toSorted(compare), sql);
      }
    }
  };
  for (const [seed, sql] of QUERIES.entries()) {
    const steps = fc.array(step, { minLength: 8, maxLength: 12 });
    await fc.assert(fc.asyncProperty(fc.constant(sql), fc.boolean(), steps, run), {
      seed,
      numRuns: 2,
    });
  }
});

const dataflows = (db) => db[runsOn].dataflows.length;

Deno.test("one text is one dataflow, which frees what those who leave had", async () => {
  using db = await opened(SCHEMA);
  const sql = "SELECT id FROM t WHERE n > $1 ORDER BY id LIMIT $2";
  using first = db.live(sql, [0, 1]);
  const before = held(db), others = Array.from({ length: 300 }, (_, i) => db.live(sql, [-i, i]));
  // The parser's cache forgets the text.
  for (let i = 0; i < 600; i++) db.query(`SELECT ${i}`);
  others.push(db.live(sql, [1, 1]));
  assert.ok(dataflows(db) === 1 && held(db) > before + 300);
  for (const other of others) other.dispose();
  await null;
  assert.deepEqual([held(db), first.snapshot()], [before, [{ id: 0 }]]);
});

Deno.test("only a few dataflows with no subscriber are kept, and not for long", async () => {
  using db = await opened(SCHEMA);
  for (let i = 0; i < 20; i++) db.live(`SELECT ${i} FROM t WHERE k = $1`, [0]).dispose();
  assert.equal(dataflows(db), 8);
  for (let n = 0; n < 1000; n++) db.table("t").update(0, { n });
  assert.equal(dataflows(db), 0);
});

Deno.test("a subscriber is found by key, and never paired with a whole table", async () => {
  using db = await opened(SCHEMA);
  for (
    const sql of [
      "SELECT count(*) FROM t WHERE k = $1",
      "SELECT * FROM t WHERE id = ANY($1)",
      "SELECT * FROM t WHERE k = $1 OR n = $2",
      "SELECT * FROM t JOIN u USING (k) WHERE n > $1 AND m = $2",
      `WITH RECURSIVE r(x) AS (SELECT $1::int UNION SELECT m FROM r JOIN u ON k = x)
       SELECT * FROM t WHERE k IN (TABLE r) AND n > $2 ORDER BY n LIMIT $3`,
    ]
  ) assert.doesNotMatch(db.explain(sql), /Cross join/, sql);
});

Deno.test("opening in a transaction shows nobody its writes", async () => {
  using db = await opened(SCHEMA);
  const sql = "SELECT n FROM t WHERE id = $1", first = db.live(sql, [0]), events = heard(first);
  let second;
  const undone = () => {
    db.exec("UPDATE t SET n = 9");
    second = db.live(sql, [1]);
    assert.deepEqual([first.snapshot(), second.snapshot()], [[{ n: 1 }], [{ n: 2 }]]);
    throw new Error("undone");
  };
  assert.throws(() => db.transaction(undone), /undone/);
  assert.deepEqual([events, second.snapshot()], [[], [{ n: 2 }]]);
});

Deno.test("a subscriber's error is its own, even a loop with no end", async () => {
  using db = await opened(SCHEMA);
  const [bad, good] = [0, 1].map((k) => db.live("SELECT 6 / n AS q FROM t WHERE k = $1", [k]));
  const events = [heard(bad), heard(good)];
  db.exec("UPDATE t SET n = n - 1");
  db.exec("DELETE FROM t WHERE n = 0");
  assert.deepEqual(events, [
    ["22012", "ready", [[{ q: 3 }, -1]]],
    [[[{ q: 2 }, -1], [{ q: 3 }, 1]]],
  ]);
  db.exec("CREATE TABLE texts (s text)");
  db.table("texts").insert({ s: "\u00009999999" });
  fails(db.live("SELECT s::int + $1 FROM texts", [1]).snapshot, "22P02");
  fails(db.live("SELECT id FROM t LIMIT $1", [-1]).snapshot, "2201W");

  const loop = `WITH RECURSIVE r(x) AS (SELECT n FROM t WHERE id = $1
    UNION ALL SELECT x FROM r WHERE x = 7) TABLE r`;
  const [endless, sound] = [1, 2].map((id) => db.live(loop, [id])), told = heard(sound);
  db.exec("UPDATE t SET n = n + 6");
  assert.deepEqual([endless.status, told], ["error", [[[{ x: 2 }, -1], [{ x: 8 }, 1]]]]);
});

Deno.test("subscribers follow a change of schema together", async () => {
  using db = await opened(SCHEMA);
  const [a, b] = [0, 2].map((id) =>
    db.live("SELECT * FROM t WHERE id = $1", [id], { arrays: true })
  );
  db.exec("ALTER TABLE t ADD c int DEFAULT 5");
  assert.deepEqual([a.snapshot(), b.snapshot(), dataflows(db)], [
    [[0, 0, 1, 5]],
    [[2, 1, 3, 5]],
    1,
  ]);
  db.exec("DROP TABLE t");
  assert.deepEqual([a.error.code, b.error.code, dataflows(db)], ["42P01", "42P01", 0]);
});
