import assert from "node:assert/strict";
import pg from "pg";
import { ThrowawayPostgres } from "../../examples/common/postgres.ts";
import { fails, heard, rows } from "../../sql/database/_testing.ts";
import { Database } from "../../sql/mod.ts";
import { agrees, following, fresh, LOOSE, until } from "./_testing.ts";
import { followPostgres } from "./mod.ts";

const LARGE = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n)";

Deno.test("following PostgreSQL", LOOSE, async (t) => {
  using server = await ThrowawayPostgres.start(["wal_writer_delay = 10ms"]);
  // This process stands still meanwhile.
  const psql = ({ url }, sql) =>
    new Deno.Command(server.program("psql"), { args: [url, "-c", sql] }).outputSync();

  await t.step(
    "every type arrives the same by load and by stream, whatever the settings",
    async () => {
      const values = {
        "boolean": ["t", "f"],
        "smallint": ["-32768", "0"],
        "bigint": ["-9223372036854775808", "9007199254740993", "999999999999999"],
        "real": ["0.1", "NaN", "-Infinity"],
        "float8": ["0.30000000000000004", "1e-300"],
        "numeric": ["1.500", "NaN", "1e40"],
        "numeric(30, 2)": ["-0.05", "NaN", "1234567890123456789012.34", "0"],
        "numeric(5, -2)": ["12300"],
        "text": ["", "\\N", "a\tb\nc\r\\\b\f\v", "\ufeffé😀", "\\."],
        "char(4)": ["a", "", " é"],
        "varchar(3)": ["a  "],
        "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
        "bytea": ["\\x00ff5c", ""],
        "date": ["2024-02-29", "0044-03-15 BC", "infinity"],
        "time(2)": ["24:00:00", "01:02:03.456"],
        "timestamp": ["2024-02-29 13:00:00.000001", "1900-01-01 BC", "-infinity", "12345-01-01"],
        "timestamptz": ["1969-12-31 23:59:59.5+02", "1900-01-01 00:00:00.1+00 BC", "2000-01-01"],
        "interval": ["-1 year 2 days -03:00:00.5"],
        "interval minute to second": ["1:30"],
        "json": ['{"a":  1, "a": 2}'],
        "jsonb": ['{"b": [1.0, null], "a": "\\n"}'],
        "int[]": ["{1,NULL}", "{}"],
        "varchar(9)[]": ['{"a,b","\\"",NULL,"NULL"}'],
        "int[][]": ["{{1,2},{3,4}}"],
        "mood": ["sad"],
        "mood[]": ["{ok,sad}"],
        "price": ["3.5"],
        "point": ["(1,2)"],
        "int4range": ["[1,5)"],
        "pair": ['(1,"a b")'],
      };
      const types = Object.keys(values), literal = (v) => v === undefined ? "NULL" : `'${v}'`;
      const insert = (from) =>
        `INSERT INTO t VALUES ${
          [0, 1, 2, 3, 4, 5].map((n) => `(${from + n}, ${types.map((t) => literal(values[t][n]))})`)
        }`;
      await using it = await following(
        server,
        `CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (a int, b text);
       CREATE DOMAIN price AS numeric(6, 2);
       CREATE TABLE t (id int PRIMARY KEY, ${types.map((type, i) => `c${i} ${type}`)},
         twice int GENERATED ALWAYS AS (2 * id) STORED); ${insert(0)};
       ALTER ROLE postgres SET DateStyle = German; ALTER ROLE postgres SET TimeZone = 'Asia/Tehran';
       ALTER ROLE postgres SET IntervalStyle = sql_standard; ALTER ROLE postgres SET bytea_output = escape;
       ALTER ROLE postgres SET extra_float_digits = -3`,
      );
      await it.change(insert(10));
      await agrees(it, "t");
      await it.sql("ALTER ROLE postgres RESET ALL");
      const row = it.db.table("t").get(10), of = (type) => row[`c${types.indexOf(type)}`];
      assert.deepEqual(["point", "int[]", "price"].map(of), ["(1,2)", [1, null], "3.50"]);
      assert.deepEqual(it.statuses, []);
    },
  );

  await t.step("text sorts as on the server", async () => {
    await using it = await following(
      server,
      `CREATE TABLE t (a text PRIMARY KEY, b text COLLATE "C", c text COLLATE "de-x-icu", d text COLLATE "C.utf8");
       INSERT INTO t SELECT w, w, w, w FROM unnest('{z,ä,a,B,Z}'::text[]) w`,
      {},
      "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'sv'",
    );
    for (
      const query of [..."abcd"].map((column) =>
        `SELECT a, upper(${column}) FROM t ORDER BY t.${column}`
      )
    ) {
      assert.deepEqual(rows(it.db, query), await it.sql(query));
    }
  });

  await t.step("large values, keys, identities, names and TRUNCATE need no new load", async () => {
    const tables = ['"Odd ""One"".x"', "app.t", "t", "bag", "indexed"];
    await using it = await following(
      server,
      `CREATE SCHEMA app;
       CREATE TABLE "Odd ""One"".x" (n int, "Body" text, id int, PRIMARY KEY (id, n));
       CREATE TABLE app.t (id int PRIMARY KEY, n int, "Body" text);
       CREATE TABLE t (id int PRIMARY KEY, n int, "Body" text); ALTER TABLE t REPLICA IDENTITY FULL;
       CREATE TABLE bag (id int, n int, "Body" text); ALTER TABLE bag REPLICA IDENTITY FULL;
       INSERT INTO bag VALUES (7, NULL, NULL), (7, NULL, NULL), (7, NULL, NULL);
       CREATE TABLE indexed (id int NOT NULL, n int, "Body" text); CREATE UNIQUE INDEX i ON indexed (id);
       ALTER TABLE indexed REPLICA IDENTITY USING INDEX i`,
      { tables },
    );
    using joined = it.db.live("SELECT app.t.id, u.n FROM app.t JOIN public.t u USING (id)");
    for (
      const statement of [
        `INSERT INTO # (id, n, "Body") VALUES (1, 1, ${LARGE}), (2, 2, NULL), (3, 3, 'x')`,
        "UPDATE # SET n = n + 1 WHERE id < 7",
        "UPDATE # SET id = id + 10 WHERE id < 3; UPDATE # SET n = 9 WHERE id = 11",
        "DELETE FROM # WHERE id = 12 OR ctid = (SELECT min(ctid) FROM # WHERE id = 7)",
        "INSERT INTO # (id, n) VALUES (4, 4); TRUNCATE #; INSERT INTO # (id, n) VALUES (4, 5)",
      ]
    ) {
      await it.change(tables.map((table) => statement.replaceAll("#", table)).join(";"));
      for (const table of tables) await agrees(it, table);
    }
    assert.deepEqual(joined.snapshot(), [{ id: 4, n: 5 }]);
    assert.deepEqual(it.statuses, []);
  });

  await t.step("partitions are followed, also as they come and go", async () => {
    await using it = await following(
      server,
      `CREATE TABLE t (id int PRIMARY KEY, body text) PARTITION BY RANGE (id);
       CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
       CREATE TABLE high (body text, id int PRIMARY KEY);
       ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
       CREATE TABLE more (id int PRIMARY KEY, body text); INSERT INTO more VALUES (25, 'more');
       INSERT INTO t VALUES (1, 'a'), (11, 'b')`,
      { tables: ["t"] },
    );
    const check = async (...statements) => {
      for (const statement of statements) await it.change(statement).then(() => agrees(it, "t"));
    };
    await check(`INSERT INTO t VALUES (2, ${LARGE})`, "UPDATE t SET id = 12 WHERE id = 2");
    await check("TRUNCATE t; INSERT INTO t VALUES (3, 'c'), (13, 'd')");
    assert.deepEqual(it.statuses, []);
    await check("TRUNCATE low", "ALTER TABLE t ATTACH PARTITION more DEFAULT");
    await check(
      "UPDATE more SET body = 'x'",
      "ALTER TABLE t DETACH PARTITION high",
      "DROP TABLE more",
    );
  });

  await t.step("a large transaction shows whole, across tables", async () => {
    await using it = await following(
      server,
      "CREATE TABLE a (n int PRIMARY KEY); CREATE TABLE b (LIKE a INCLUDING ALL)",
    );
    using counts = it.db.live("SELECT (SELECT count(*) FROM a) a, (SELECT count(*) FROM b) b");
    const events = heard(counts);
    await it.change(
      "INSERT INTO a SELECT generate_series(1, 50000); INSERT INTO b SELECT * FROM a",
    );
    assert.deepEqual(events, [[[{ a: 0, b: 0 }, -1], [{ a: 50000, b: 50000 }, 1]]]);
  });

  await t.step("the server's commits arrive beneath optimistic writes", async () => {
    await using it = await following(
      server,
      "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)",
    );
    using live = it.db.live("SELECT n FROM t ORDER BY id", [], { arrays: true });
    {
      using _layer = it.db.optimistic(() =>
        it.db.table("t").upsert([{ id: 1, n: 1 }, { id: 2, n: 2 }])
      );
      await it.change("UPDATE t SET n = 5; INSERT INTO t VALUES (2, 6), (3, 7)");
      assert.deepEqual([live.snapshot().flat(), it.statuses], [[1, 2, 7], []]);
      await it.change("ALTER TABLE t ADD m int");
      assert.deepEqual(live.snapshot().flat(), [1, 2, 7]);
    }
    assert.deepEqual(live.snapshot().flat(), [5, 6, 7]);
  });

  await t.step("a backlog is applied in few commits", async () => {
    await using it = await following(server, "CREATE TABLE t (n int PRIMARY KEY)");
    using count = it.db.live("SELECT count(*) FROM t");
    const events = heard(count);
    const writes =
      "DO $$ BEGIN FOR n IN 1..2000 LOOP INSERT INTO t VALUES (n); COMMIT; END LOOP; END $$";
    psql(it, writes);
    await it.follower.caughtUp();
    assert.deepEqual(count.snapshot(), [{ count: 2000 }]);
    assert.ok(events.length < 500, `${events.length} commits`);
  });

  await t.step(
    "a slow follower leaves its backlog on the server, and lets other sockets work",
    async () => {
      await using it = await following(
        server,
        "CREATE TABLE t AS SELECT n, 0 v, repeat('x', 1000) pad FROM generate_series(1, 100) n; ALTER TABLE t ADD PRIMARY KEY (n)",
      );
      using sum = it.db.live("SELECT min(v) FROM t");
      await it.change("UPDATE t SET v = 1");
      const other = new pg.Client(it.url).on("error", () => {});
      await other.connect();
      sum.subscribe(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20));
      psql(it, "DO $$ BEGIN FOR i IN 2..1000 LOOP UPDATE t SET v = i; COMMIT; END LOOP; END $$");
      await until(() => sum.snapshot()[0].min > 200);
      const { rows: [{ held }] } = await other.query(
        "SELECT sent_lsn < pg_current_wal_flush_lsn() AS held FROM pg_stat_replication",
      );
      assert.ok(held && sum.snapshot()[0].min < 800);
      await other.end();
      await it.follower.caughtUp();
      assert.deepEqual([sum.snapshot(), it.statuses], [[{ min: 1000 }], []]);
    },
  );

  await t.step("a change of schema is followed, or fails that table's queries", async () => {
    await using it = await following(
      server,
      `CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE other (n int PRIMARY KEY);
       CREATE TABLE t (id int PRIMARY KEY, a int, m mood DEFAULT 'ok', list int[]);
       INSERT INTO t VALUES (1, 10)`,
    );
    const { db } = it;
    db.exec("CREATE INDEX by_a ON t (a); CREATE VIEW v AS SELECT a FROM t");
    using sum = db.live("SELECT sum(a) FROM v"), others = db.live("SELECT count(*) FROM other");
    const seen = [];
    sum.subscribe(() => seen.push(sum.snapshot()[0].sum));
    for (
      const statement of [
        "ALTER TABLE t ADD b int DEFAULT 5",
        "ALTER TABLE t DROP b; ALTER TABLE t ADD b int; INSERT INTO t VALUES (2, 1)",
        "ALTER TABLE t ALTER a TYPE int USING a * 2; INSERT INTO t VALUES (3, 1)",
        "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'",
        "ALTER TYPE mood ADD VALUE 'new'; COMMIT; UPDATE t SET m = 'new'",
      ]
    ) await it.change(statement).then(() => agrees(it, "t"));
    assert.deepEqual([...new Set([10, ...seen])], [10, 11, 23]);
    fails(() => db.exec("CREATE INDEX by_a ON t (a)"), "42P07");

    await it.change("UPDATE t SET list = '{{1},{2}}' WHERE id = 1; INSERT INTO other VALUES (1)");
    assert.match(sum.error.message, /table "t": in column "list", .*several dimensions/);
    assert.deepEqual(others.snapshot(), [{ count: 1 }]);
    await it.change("UPDATE t SET list = NULL");
    assert.deepEqual(sum.snapshot(), [{ sum: 23 }]);

    await it.change("ALTER TABLE t DROP CONSTRAINT t_pkey");
    assert.match(sum.error.message, /no primary key/);
    await it.sql("UPDATE t SET a = 1"); // It is no longer published, so this works.
    await it.change("ALTER TABLE t ADD PRIMARY KEY (id)");
    assert.deepEqual(sum.snapshot(), [{ sum: 3 }]);

    await it.sql("DROP TABLE t");
    await until(() => sum.status === "error");
    fails(() => db.table("t").get(1), "55000", /no such table/);
    await it.change("CREATE TABLE t (z int PRIMARY KEY, a int); INSERT INTO t VALUES (1, 7)");
    assert.deepEqual(sum.snapshot(), [{ sum: 7 }]);
  });

  await t.step("a load reports its progress, and can be abandoned", async () => {
    const { url, sql } = await fresh(
      server,
      "CREATE TABLE t AS SELECT generate_series(1, 70000) n; ALTER TABLE t ADD PRIMARY KEY (n); ANALYZE t",
    );
    using db = await Database.open();
    const stop = new AbortController(), reports = [];
    const options = { url, slot: "abandoned", signal: stop.signal, onProgress: () => stop.abort() };
    await assert.rejects(followPostgres(db, options), { name: "AbortError" });
    assert.deepEqual(
      await sql(
        "SELECT slot_name FROM pg_replication_slots UNION SELECT pubname FROM pg_publication",
      ),
      [],
    );
    fails(() => db.query("TABLE t"), "42P01");
    await using _ = await followPostgres(db, { url, onProgress: (each) => reports.push(each) });
    assert.deepEqual(reports.map(({ rows }) => rows), [0, 65536, 70000]);
    assert.deepEqual(reports[2], { table: "t", rows: 70000, estimate: 70000, done: true });
  });
});
