// Cases in which two features meet. history_test.ts mixes them all at random.

import assert from "node:assert/strict";
import { fails, opened, rows } from "./_testing.ts";

const ARRAYS = { arrays: true };

Deno.test("a new column changes a live query as it changes the same text run anew", async () => {
  using db = await opened(`CREATE TABLE t (a int, b int); CREATE TABLE u (a int);
    INSERT INTO t VALUES (1, 2); INSERT INTO u VALUES (1)`);
  const queries = [
    db.live("SELECT count(*) FROM t NATURAL JOIN u", [], ARRAYS),
    db.live("SELECT to_jsonb(u) FROM u WHERE a = $1", [1], ARRAYS),
    db.live("SELECT a FROM t WHERE EXISTS (SELECT FROM u WHERE b = 2)", [], ARRAYS),
  ];
  db.exec("ALTER TABLE u ADD b int DEFAULT 3");
  assert.deepEqual(queries.map((live) => live.snapshot()), [[[0]], [[{ a: 1, b: 3 }]], []]);
});

Deno.test("rows stay the same objects when a change of schema starts a query anew", async () => {
  using db = await opened("CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2)");
  const live = db.live("SELECT a FROM t ORDER BY a"), before = live.snapshot();
  db.exec("ALTER TABLE t ADD b int");
  assert.equal(live.snapshot(), before);
  db.exec("ALTER TABLE t ADD c int; DELETE FROM t WHERE a = 1");
  assert.deepEqual(live.snapshot(), [{ a: 2 }]);
  assert.equal(live.snapshot()[0], before[1]);
});

Deno.test("a live query follows an enum that only it mentions", async () => {
  using db = await opened(`CREATE TYPE e AS ENUM ('a', 'b'); CREATE TABLE t (s text);
    INSERT INTO t VALUES ('a'), ('b')`);
  const live = db.live("SELECT s FROM t WHERE s <> $1 ORDER BY s::e", [""], ARRAYS);
  db.exec("DROP TYPE e");
  fails(live.snapshot, "42704");
  db.transaction(() => {
    db.exec("CREATE TYPE e AS ENUM ('b', 'a')");
    fails(() => db.live("SELECT s::e FROM t"), "55000");
  });
  assert.deepEqual(live.snapshot(), [["b"], ["a"]]);
});

Deno.test("a live query keeps the values that its parameters had", async () => {
  using db = await opened(`CREATE TABLE t (j jsonb, b bytea, n numeric);
    INSERT INTO t VALUES ('{"a": [1]}', '\\x01', 1)`);
  const json = { a: [1] }, bytes = new Uint8Array([1]), list = [1];
  const live = db.live("SELECT * FROM t WHERE j = $1 AND b = $2 AND n = ANY($3)", [
    json,
    bytes,
    list,
  ]);
  json.a[0] = bytes[0] = list[0] = 2;
  db.exec("ALTER TABLE t ADD c int");
  assert.equal(live.snapshot().length, 1);
});

Deno.test("a page of no rows does not fail with its list", async () => {
  using db = await opened("CREATE TABLE t (n int); INSERT INTO t VALUES (0)");
  const [none, one] = [0, 1].map((n) => db.live("SELECT 1 / n FROM t ORDER BY 1 LIMIT $1", [n]));
  assert.deepEqual([none.snapshot(), one.error.code], [[], "22012"]);
});

Deno.test("a listener's write is not undone by a transaction that finished its commit", async () => {
  using db = await opened("CREATE TABLE t (n int); CREATE TABLE log (n int)");
  db.live("SELECT count(DISTINCT n) FROM t").subscribe(() => db.exec("INSERT INTO log VALUES (1)"));
  const done = db.transactionAsync(() =>
    db.exec("INSERT INTO t SELECT generate_series(1, 200000)")
  );
  fails(() => db.transaction(() => db.live("TABLE log") && db.exec("SELECT 1 / 0")), "22012");
  await done;
  assert.deepEqual(rows(db, "TABLE log"), [[1]]);
});

Deno.test("a layer leaves out what a savepoint undid, and takes a new default once", async () => {
  using db = await opened(`CREATE TABLE t (id int PRIMARY KEY, a int, b int);
    INSERT INTO t VALUES (1, 0, 0)`);
  db.optimistic(() => {
    fails(() => db.exec("UPDATE t SET a = 1; SELECT 1 / 0"), "22012");
    db.exec("UPDATE t SET b = 1; INSERT INTO t VALUES (2, 0, 0)");
  });
  db.exec("ALTER TABLE t ADD n serial");
  db.exec("UPDATE t SET a = 5");
  assert.deepEqual(rows(db, "TABLE t ORDER BY id"), [[1, 5, 1, 1], [2, 0, 0, 2]]);
});

Deno.test("disposing of a database in a transaction says so, also beneath a layer", async () => {
  const db = await opened("CREATE TABLE t (id int PRIMARY KEY)");
  db.live("TABLE t");
  db.optimistic(() => db.table("t").insert({ id: 1 }));
  assert.throws(() => db.transaction(() => db.dispose()), /the database has been disposed of/);
});

Deno.test("a stored constraint keeps its name when the index that it gave way to goes", async () => {
  const folder = await Deno.makeTempDir(), options = { path: `${folder}/app.db` };
  try {
    (await opened(
      `CREATE TABLE t (a int); CREATE INDEX t_a_key ON t (a); ALTER TABLE t ADD UNIQUE (a);
      DROP INDEX t_a_key; CREATE INDEX t_a_key ON t (a)`,
      options,
    )).dispose();
    (await opened("CREATE TABLE u ()", options)).dispose();
    using db = await opened("INSERT INTO t VALUES (1)", options);
    fails(() => db.exec("INSERT INTO t VALUES (1)"), "23505", /"t_a_key1"/);
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
});

Deno.test("an error that was read inside a listener is heard to end", async () => {
  using db = await opened("CREATE TABLE t (n int); CREATE TABLE go ()");
  const statuses = [];
  db.live("TABLE go").subscribe(() => {
    db.exec("INSERT INTO t VALUES (0)");
    const live = db.live("SELECT 1 / n FROM t");
    statuses.push(live.status);
    live.subscribeStatus((status) => statuses.push(status));
    db.exec("DELETE FROM t");
  });
  db.table("go").insert({});
  assert.deepEqual(statuses, ["error", "ready"]);
});
