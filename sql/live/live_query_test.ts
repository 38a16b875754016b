import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { Contents } from "../../operators/views/contents.ts";
import { fails, heard, opened } from "../database/_testing.ts";

const T = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10), (2, 20)";

Deno.test("a snapshot is right and keeps its rows, however many changes came since the last", async () => {
  using db = await opened(`${T}, (0, 0)`);
  using live = db.live("SELECT * FROM t ORDER BY n");
  const [still] = live.snapshot();
  for (const changes of [1, 7, 2000, 1]) {
    for (let i = 0; i < changes; i++) db.table("t").update(1, { n: (i + changes) % 5 * 9 + 1 });
    assert.deepEqual(live.snapshot(), db.query("SELECT * FROM t ORDER BY n"));
    assert.equal(live.snapshot()[0], still);
  }
});

Deno.test("a snapshot is in order, and what has not changed keeps its identity", async () => {
  using db = await opened(T);
  using live = db.live("SELECT id FROM t ORDER BY n DESC");
  const first = live.snapshot(), events = heard(live);
  assert.deepEqual(first, [{ id: 2 }, { id: 1 }]);
  assert.ok(Object.isFrozen(first) && Object.isFrozen(first[0]));
  db.exec("UPDATE t SET n = 11 WHERE id = 1");
  assert.equal(live.snapshot(), first);
  db.exec("UPDATE t SET n = 30 WHERE id = 1");
  assert.ok(live.snapshot()[0] === first[1] && live.snapshot()[1] === first[0]);
  db.exec("UPDATE t SET n = n");
  db.exec("UPDATE t SET n = n + 1, id = id + 1");
  assert.deepEqual(events, [[], [], [[{ id: 1 }, -1], [{ id: 3 }, 1]]]);
});

Deno.test("a failing row is the query's error, never the writer's, and goes with the row", async () => {
  using db = await opened(T);
  using live = db.live("SELECT 100 / n AS q FROM t ORDER BY 1");
  using unheard = db.live("SELECT sum(1 / n) FROM t");
  using other = db.live("SELECT count(*) FROM t");
  const events = heard(live);
  db.exec("INSERT INTO t VALUES (3, 0), (4, 50)");
  assert.deepEqual([live.status, unheard.error.code, other.snapshot()], ["error", "22012", [{
    count: 4,
  }]]);
  fails(live.snapshot, "22012");
  assert.equal(db.live("SELECT 1 / n FROM t").status, "error");
  db.exec("DELETE FROM t WHERE id = 3");
  assert.deepEqual(live.snapshot(), [{ q: 2 }, { q: 5 }, { q: 10 }]);
  assert.deepEqual(new Set(events), new Set(["22012", "ready", [[{ q: 2 }, 1]]]));
});

Deno.test("a query follows the schema: it fails while its table is gone, and then hears the difference", async () => {
  using db = await opened(T);
  const live = db.live("SELECT * FROM t"), events = heard(live);
  db.exec("CREATE INDEX ON t (n)");
  db.exec("DROP TABLE t");
  fails(live.snapshot, "42P01");
  db.exec("CREATE TABLE t (id int, n int); INSERT INTO t VALUES (2, 20)");
  assert.deepEqual(
    new Set(events.splice(0)),
    new Set(["42P01", "ready", [[{ id: 1, n: 10 }, -1]]]),
  );
  db.exec("ALTER TABLE t ADD c text DEFAULT 'c'");
  assert.deepEqual(events.splice(0), [[[{ id: 2, n: 20 }, -1], [{ id: 2, n: 20, c: "c" }, 1]]]);
  db.exec("DROP TABLE t; CREATE TABLE t (id int)");
  assert.deepEqual([events, live.snapshot()], [[[[{ id: 2, n: 20, c: "c" }, -1]]], []]);
  fails(() => db.transaction(() => db.exec("CREATE TABLE u ()") && db.live("TABLE u")), "55000");
});

Deno.test("listeners see every query at one commit, may write, and cannot fail a write", async () => {
  using db = await opened(`${T}; CREATE TABLE log (n bigint)`);
  const sum = db.live("SELECT sum(n) FROM t"), count = db.live("SELECT count(*) FROM t");
  const log = db.live("SELECT n FROM log ORDER BY n");
  sum.subscribe(() => db.table("log").insert({ n: count.snapshot()[0].count }));
  const reported = new Promise((resolve) =>
    addEventListener("error", (event) => (event.preventDefault(), resolve(event.error)), {
      once: true,
    })
  );
  const stop = count.subscribe(() => assert.fail("listener"));
  db.exec("INSERT INTO t VALUES (3, 1)");
  stop();
  db.exec("INSERT INTO t VALUES (4, 1)");
  assert.deepEqual([log.snapshot(), (await reported).message], [[{ n: 3 }, { n: 4 }], "listener"]);
});

Deno.test("a stream starts with the rows, even none, and merges what its reader has missed", async () => {
  using db = await opened(T);
  const live = db.live("SELECT id FROM t WHERE n > 20", [], { arrays: true });
  const reader = live.stream().getReader();
  assert.deepEqual((await reader.read()).value, []);
  db.exec("UPDATE t SET n = 30");
  db.exec("DELETE FROM t WHERE id = 1");
  assert.deepEqual((await reader.read()).value, [[[2], 1]]);
  const waiting = reader.read();
  live.dispose();
  await assert.rejects(waiting, /disposed of/);
});

const SHARED = `
  CREATE TABLE a (id int PRIMARY KEY, k int); CREATE TABLE b (k int, n int);
  CREATE INDEX b_by_k ON b (k);
  CREATE VIEW totals AS SELECT k, sum(n) AS total FROM b GROUP BY k;
  CREATE VIEW pairs AS SELECT id, n FROM a JOIN b USING (k);
  CREATE MATERIALIZED VIEW both_views AS SELECT * FROM pairs JOIN totals ON k = id`;

Deno.test("explain names what is shared", async () => {
  using db = await opened(SHARED);
  assert.match(db.explain("SELECT * FROM pairs"), /Shares index b_by_k of b/);
  assert.match(db.explain("SELECT * FROM totals WHERE total > 1"), /totals.*shared view/);
  assert.equal(
    db.query("EXPLAIN TABLE pairs").map((row) => row["QUERY PLAN"]).join("\n"),
    db.explain("TABLE pairs"),
  );
});

Deno.test("queries that come and go over shared views and indexes equal their recomputation", async () => {
  const small = fc.nat(3);
  const query = fc.constantFrom(
    "SELECT * FROM pairs ORDER BY 1, 2",
    "SELECT * FROM totals ORDER BY 1",
    "SELECT id FROM a JOIN totals USING (k) ORDER BY total, id",
    "SELECT * FROM both_views ORDER BY 1, 2",
    "SELECT id, n FROM a LEFT JOIN b USING (k) WHERE id = 1 ORDER BY n",
  );
  const write = fc.tuple(small, small).chain(([x, y]) =>
    fc.constantFrom(
      `INSERT INTO a VALUES (${x}, ${y}) ON CONFLICT (id) DO UPDATE SET k = excluded.k`,
      `INSERT INTO b VALUES (${x}, ${y}), (${y}, NULL)`,
      `DELETE FROM b WHERE k = ${x}`,
      `UPDATE b SET k = ${x} WHERE n = ${y}`,
      `CREATE OR REPLACE VIEW totals AS SELECT k, sum(n) + ${x} AS total FROM b GROUP BY k`,
      `ALTER TABLE b ADD IF NOT EXISTS c${x} int DEFAULT 1`,
    )
  );
  const step = fc.tuple(fc.array(write, { maxLength: 3 }), query, fc.nat(5), fc.boolean());
  const run = async (steps) => {
    using db = await opened(SHARED);
    const open = [];
    const start = (sql) => {
      const live = db.live(sql, [], { arrays: true }), told = [...live.snapshot()];
      live.subscribe((changes) => {
        for (const [row, weight] of changes) {
          for (let n = weight; n > 0; n--) told.push(row);
          for (let n = weight; n < 0; n++) {
            told.splice(told.findIndex((r) => compare(r, row) === 0), 1);
          }
        }
      });
      open.push({ sql, live, told });
    };
    for (const [writes, sql, closed, inside] of steps) {
      db.transaction(() => {
        db.exec(writes.join(";"));
        if (inside && !/VIEW|ALTER/.test(writes.join())) start(sql);
      });
      if (!inside) start(sql);
      open.splice(closed, 1)[0]?.live.dispose();
      for (const { sql, live, told } of open) {
        const expected = db.query(sql, [], { arrays: true });
        assert.deepEqual(live.snapshot(), expected, sql);
        assert.deepEqual(told.toSorted(compare), expected.toSorted(compare), sql);
      }
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), run), {
    seed: 1,
    numRuns: 12,
  });
});

Deno.test("a query that relied on a unique index is planned again when that is dropped", async () => {
  using db = await opened(`CREATE TABLE t (n int NOT NULL); CREATE UNIQUE INDEX once ON t (n);
    CREATE MATERIALIZED VIEW v AS SELECT DISTINCT n FROM t; INSERT INTO t VALUES (1)`);
  const queries = ["SELECT DISTINCT n FROM t", "TABLE v"].map((sql) => db.live(sql));
  db.exec("DROP INDEX once; INSERT INTO t VALUES (1)");
  for (const query of queries) assert.deepEqual(query.snapshot(), [{ n: 1 }]);
});

Deno.test("a shared view may be constant, lie within another, and be replaced there", async () => {
  using db = await opened(`CREATE MATERIALIZED VIEW fixed AS SELECT 1 AS one;
    CREATE VIEW base AS SELECT 1.5::numeric(2,1) AS x;
    CREATE VIEW plain AS SELECT * FROM base, fixed; CREATE MATERIALIZED VIEW top AS TABLE plain`);
  assert.match(db.explain("TABLE plain"), /fixed.*shared view/);
  const first = db.live("TABLE top");
  assert.deepEqual(db.live("TABLE plain").snapshot(), [{ x: "1.5", one: 1 }]);
  await db.transactionAsync(() => {
    db.exec("CREATE OR REPLACE VIEW base AS SELECT 2.25::numeric(3,2) AS x, 0 AS y");
    queueMicrotask(() => assert.equal(first.snapshot().length, 1));
  });
  assert.deepEqual(first.snapshot(), [{ x: "2.25", one: 1 }]);
});

Deno.test("a dataflow that fails for good is no writer's error, even if a listener disposes of it", async () => {
  using db = await opened(`${T}; CREATE MATERIALIZED VIEW v AS SELECT id FROM t`);
  const queries = ["SELECT n FROM t", "TABLE v"].map((sql) => db.live(sql)), told = [];
  for (const query of queries) {
    query.subscribeStatus((status) => (told.push(status), query.dispose()));
  }
  const { changed } = Contents.prototype;
  Contents.prototype.changed = () => assert.fail("A broken operator");
  try {
    db.exec("INSERT INTO t VALUES (3, 3)");
  } finally {
    Contents.prototype.changed = changed;
  }
  assert.deepEqual([told, db.live("TABLE v").snapshot().length], [["error", "error"], 3]);
});

Deno.test("a row that an index has passed over fails no query when it goes", async () => {
  using db = await opened(`CREATE TABLE t (id int PRIMARY KEY, x int);
    INSERT INTO t SELECT i, i % 50 FROM generate_series(1, 300) i;
    INSERT INTO t VALUES (40000, 1)`);
  const select = (test) => `SELECT id FROM t WHERE 10 / x > 1 AND ${test}`;
  const open = ["id = 3", "id BETWEEN 3 AND 3", "id = 3::bigint", "id = $1::int + 1"].map(
    (test) => {
      assert.match(db.explain(select(test)), /lookup/);
      return db.live(select(test), test.includes("$") ? [2] : []);
    },
  );
  const narrow = db.live("SELECT id FROM t WHERE id::smallint = 3");
  assert.equal(narrow.error.code, "22003");
  db.exec("DELETE FROM t WHERE id IN (50, 40000)");
  for (const live of [...open, narrow]) assert.deepEqual(live.snapshot(), [{ id: 3 }]);
});
