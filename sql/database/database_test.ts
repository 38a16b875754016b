import assert from "node:assert/strict";
import { Database } from "../mod.ts";
import { fails, heard, opened, rows } from "./_testing.ts";

const T = "CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(3))";

Deno.test("exec gives the count and rows of its last statement", async () => {
  using db = await opened(T);
  assert.deepEqual(
    db.exec("INSERT INTO t VALUES (1), (2); UPDATE t SET n = $1 RETURNING id, n", [5]),
    {
      count: 2,
      rows: [{ id: 1, n: 5 }, { id: 2, n: 5 }],
    },
  );
  assert.deepEqual(db.exec("BEGIN; DELETE FROM t WHERE id = 1; COMMIT"), { count: 1, rows: [] });
  assert.deepEqual(db.exec("\uFEFF-- nothing\r\n"), { count: 0, rows: [] });
  fails(() => db.exec("BEGIN"), "0A000", /db\.transaction/);
});

Deno.test("parameters are values, and must all be given", async () => {
  using db = await opened("CREATE TABLE t (id int, s text)");
  const hostile = "'); DROP TABLE t; --";
  db.exec("INSERT INTO t VALUES ($1, $2)", [1, hostile]);
  assert.deepEqual(rows(db, "SELECT s FROM t WHERE s = $1", [hostile]), [[hostile]]);
  for (const values of [[], [1, 2]]) {
    fails(() => db.exec("DELETE FROM t WHERE id = $1", values), "08P01");
    fails(() => db.live("SELECT * FROM t WHERE id = $1", values), "08P01");
  }
  fails(
    () => db.query("SELECT * FROM t WHERE id = $1", [undefined]),
    "22004",
    /\$1: it is undefined/,
  );
  fails(() => db.query("SELECT * FROM t WHERE id = $1", ["x"]), "22P02", /parameter \$1/);
  assert.throws(() => db.query("SELECT $1", 1), /not an array/);
  assert.equal(db.query("SELECT * FROM t").length, 1);
});

Deno.test("a statement's bad value names its table and column", async () => {
  using db = await opened(`${T}; INSERT INTO t VALUES (1, 1, 'abc')`);
  for (
    const [sql, values, code, message] of [
      ["INSERT INTO t VALUES (2, 'x')", [], "22P02", /"x" to column "n" of table "t"/],
      ["INSERT INTO t VALUES (2, $1)", ["x"], "22P02", /"x" to column "n" of table "t"/],
      ["INSERT INTO t VALUES (2, 1, $1)", ["abcd"], "22001", /"abcd" to column "s"/],
      ["INSERT INTO t SELECT 2, 3000000000", [], "22003", /3000000000 to column "n"/],
      ["UPDATE t SET s = s || 'd'", [], "22001", /"abcd" to column "s"/],
      ["UPDATE t SET n = true", [], "42804", /column "n"/],
      ["UPDATE t SET id = NULL", [], "23502", /column "id"/],
    ]
  ) fails(() => db.exec(sql, values), code, message);
});

Deno.test("a transaction sees its own writes, and is one commit or none", async () => {
  using db = await opened(T);
  const table = db.table("t"), live = db.live("SELECT id, n FROM t"), events = heard(live);
  const result = db.transaction(() => {
    table.insert([{ id: 1, n: 1 }, { id: 2, n: 1 }]);
    db.exec("UPDATE t SET n = n + 1");
    table.delete(2);
    assert.deepEqual([table.get(1).n, rows(db, "SELECT sum(n) FROM t")], [2, [[2]]]);
    assert.deepEqual([live.snapshot(), db.live("SELECT id FROM t").snapshot()], [[], []]);
    fails(() => db.transaction(() => db.exec("DELETE FROM t; SELECT 1 / 0")), "22012");
    return "done";
  });
  assert.deepEqual([result, events], ["done", [[[{ id: 1, n: 2 }, 1]]]]);
  const undone = () => {
    db.exec(`ALTER TABLE t ADD c int DEFAULT 1 UNIQUE; TRUNCATE t; DROP TABLE t; ${T}`);
    throw new RangeError("no");
  };
  assert.throws(() => db.transaction(undone), RangeError);
  assert.deepEqual([table.get(1), events.length], [{ id: 1, n: 2, s: null }, 1]);
});

Deno.test("a transaction cannot await", async () => {
  using db = await opened(T);
  const write = () => Promise.resolve(db.exec("INSERT INTO t VALUES (1)"));
  assert.throws(() => db.transaction(async () => await write()), /asynchronous/);
  await assert.rejects(db.transactionAsync(write), /asynchronous/);
  assert.deepEqual(db.query("SELECT * FROM t"), []);
});

Deno.test("the asynchronous forms yield, and others may write meanwhile", async () => {
  using db = await opened("CREATE TABLE t (n int)");
  using counts = db.live("SELECT count(*) FROM t a JOIN t b USING (n)");
  const n = Array.from({ length: 20_000 }, (_, i) => i);
  const pending = db.transactionAsync(() => db.table("t").insertColumns({ n }));
  const opening = db.liveAsync("SELECT count(DISTINCT n) FROM t");
  db.exec("DELETE FROM t WHERE n = 0");
  await pending;
  assert.deepEqual([counts.snapshot(), (await opening).snapshot()], [[{ count: 19_999 }], [{
    count: 19_999,
  }]]);
});

Deno.test("a statement on a key or an index looks at no other row", async () => {
  using db = await opened(`
    CREATE TABLE t (id bigint PRIMARY KEY, a varchar(9), b numeric(4,1), c smallint, d int);
    CREATE UNIQUE INDEX ON t (a, b); CREATE INDEX by_c ON t (c);
    INSERT INTO t VALUES (1, 'x', 1.5, 1, 1), (2, 'y', 2, 2, 0), (3, 'z', 1, 1, 1)`);
  for (
    const [where, values, count] of [
      ["id = $1", [1], 1],
      ["1 = id", [], 1],
      ["id IN (1, 3, 3, 9)", [], 2],
      ["id = ANY ($1)", [[1, 3, null]], 2],
      ["a = $1 AND b = $2", ["x", "1.50"], 1],
      ["a = 'x' AND b = 1.51", [], 0],
      ["c = 1", [], 2],
      ["id = $1", [null], 0],
    ]
  ) {
    const sql = `SELECT 1 FROM t WHERE ${where}`;
    assert.match(db.explain(sql), /lookup in/, where);
    assert.equal(db.query(sql, values).length, count, where);
    assert.equal(db.live(sql, values).snapshot().length, count, where);
    assert.equal(db.exec(`UPDATE t SET d = 1 / d WHERE ${where}`, values).count, count, where);
  }
  assert.deepEqual(db.query("SELECT * FROM t WHERE c = 100000"), []);
});

Deno.test("what is not enforced is refused", async () => {
  using db = await opened(T);
  for (
    const sql of [
      "CREATE TABLE u (a int REFERENCES t)",
      "CREATE TABLE u (a int, FOREIGN KEY (a) REFERENCES t)",
      "CREATE TABLE u (a int UNIQUE DEFERRABLE)",
      "CREATE TABLE u (a int, UNIQUE (a) INITIALLY DEFERRED)",
      "CREATE TABLE u (a int, CHECK (a > 0) NOT ENFORCED)",
      "CREATE TABLE u (a int, EXCLUDE (a WITH =))",
      "CREATE TABLE u (a int, b int GENERATED ALWAYS AS (a) STORED)",
      "CREATE TABLE u (a int) PARTITION BY RANGE (a)",
      "CREATE TABLE other.u (a int)",
      "CREATE UNIQUE INDEX ON t ((id + n))",
      "ALTER TABLE t ADD CHECK (n > 0) NOT VALID",
      "ALTER TABLE t DROP COLUMN n",
      "CREATE TRIGGER x AFTER INSERT ON t EXECUTE FUNCTION f()",
      "GRANT ALL ON t TO PUBLIC",
    ]
  ) fails(() => db.exec(sql), "0A000", /not supported/);
  fails(() => db.query("SELECT * FROM u"), "42P01");
});

Deno.test("now() is one time throughout a transaction", async () => {
  using db = await opened("CREATE TABLE t (at timestamptz DEFAULT now())");
  db.transaction(() => {
    db.table("t").insert({});
    db.exec("INSERT INTO t VALUES (DEFAULT), (now())");
    assert.deepEqual(rows(db, "SELECT count(*) FROM t WHERE at = now()"), [[3]]);
  });
});

Deno.test("options are checked, and a database that is disposed of says so", async () => {
  await assert.rejects(Database.open({ file: "x" }), /"file" is not an option/);
  await assert.rejects(Database.open("x.db"), /is not an object/);
  assert.throws(() => new Database(), /Database\.open/);
  const db = await opened(T), table = db.table("t"), live = db.live("SELECT * FROM t");
  fails(() => db.live("DELETE FROM t"), "42601", /not a single query/);
  db.dispose();
  for (
    const use of [() => db.exec(""), () => table.get(1), () => db.live("SELECT 1"), live.snapshot]
  ) {
    assert.throws(use, /has been disposed of/);
  }
});
