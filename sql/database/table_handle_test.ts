import assert from "node:assert/strict";
import { fails, heard, opened, rows } from "./_testing.ts";

const ITEMS = `CREATE TABLE items (
  id int PRIMARY KEY, name varchar(5) NOT NULL DEFAULT 'new', code text UNIQUE,
  price numeric(6,2) CHECK (price >= 0))`;

Deno.test("rows are written and read by key", async () => {
  using db = await opened(ITEMS);
  const items = db.table("items");
  items.insert([{ id: 1, price: 1.5 }, { price: "2", id: 2, code: "b" }, {
    id: 3,
    name: undefined,
  }]);
  assert.deepEqual(items.get(1), { id: 1, name: "new", code: null, price: "1.50" });
  assert.deepEqual([items.update(2, { id: 4 }), items.update(2, { name: "x" })], [true, false]);
  assert.deepEqual([items.delete(3), items.delete(3), items.get(3)], [true, false, undefined]);
  items.upsert([{ id: 4, name: "one" }, { id: 4, name: "two", code: "b" }, { id: 5 }]);
  assert.deepEqual(rows(db, "SELECT * FROM items ORDER BY id"), [
    [1, "new", null, "1.50"],
    [4, "two", "b", null],
    [5, "new", null, null],
  ]);
  items.clear();
  items.insert({ id: 1, code: "b" });
  assert.deepEqual(rows(db, "SELECT id FROM items"), [[1]]);
});

Deno.test("a bad row names its table, column and value, and nothing of its call remains", async () => {
  using db = await opened(`${ITEMS}; INSERT INTO items VALUES (1, 'a', 'a', 1)`);
  const items = db.table("items"), events = heard(db.live("SELECT * FROM items"));
  for (
    const [row, code, message] of [
      [{ id: "3" }, "22P02", /"3" to column "id" of table "items"/],
      [{ id: 2 ** 31 }, "22003", /2147483648 to column "id"/],
      [{ id: 3, name: "too long" }, "22001", /"too long" to column "name"/],
      [{ id: 3, name: null }, "23502", /NULL to column "name" of table "items"/],
      [{}, "23502", /column "id"/],
      [
        { id: 3, price: -1 },
        "23514",
        /\(price\) = \("-1.00"\) in table "items".*items_price_check/,
      ],
      [{ id: 3, code: "a" }, "23505", /\(code\) = \("a"\) in table "items"/],
      [{ id: 3, nmae: "x" }, "42703", /Did you mean "name"/],
    ]
  ) {
    fails(() => items.insert(row), code, message);
    fails(() => items.insert([{ id: 2 }, row]), code, message);
    db.transaction(() => fails(() => items.upsert([{ id: 2 }, row]), code, message));
  }
  fails(() => items.insert([{ id: 2 }, { id: 2 }]), "23505", /\(id\) = \(2\)/);
  fails(() => items.update(1, { price: -1 }), "23514");
  assert.throws(() => items.insert({ id: 2 }, { id: 3 }), /in one array/);
  for (const row of [null, 3, "id", new Map([["id", 2]]), [[2]]]) {
    assert.throws(() => items.insert(row), /is not an object/);
  }
  assert.deepEqual([rows(db, "SELECT id FROM items"), items.get(2), events], [
    [[1]],
    undefined,
    [],
  ]);
  assert.equal(items.get(1).price, "1.00");
  fails(() => db.table("item"), "42P01", /Did you mean "items"/);
});

Deno.test("a key may have several columns, and equal numbers are one key", async () => {
  using db = await opened("CREATE TABLE t (a text, b numeric, PRIMARY KEY (b, a))");
  const table = db.table("t");
  table.insert({ a: "x", b: "1.0" });
  fails(() => table.insert({ a: "x", b: "1.00" }), "23505");
  assert.deepEqual(table.get([1, "x"]), { a: "x", b: "1.0" });
  assert.throws(() => table.get(1), /its key is \[b, a\]/);
});

Deno.test("a table with no key holds copies, and cannot be searched by one", async () => {
  using db = await opened("CREATE TABLE t (a int)");
  db.table("t").insert([{ a: 1 }, { a: 1 }]);
  assert.deepEqual(db.live("SELECT a FROM t").snapshot(), [{ a: 1 }, { a: 1 }]);
  fails(() => db.table("t").delete(1), "42P10", /no primary key/);
  fails(() => db.table("t").upsert({ a: 1 }), "42P10");
});

Deno.test("columns are copied in, checked, and completed with defaults", async () => {
  using db = await opened("CREATE TABLE t (id serial PRIMARY KEY, n int, x float8, s text)");
  const table = db.table("t"), n = Int32Array.from({ length: 10_000 }, (_, i) => i);
  using total = db.live("SELECT sum(n), max(id), count(x), count(DISTINCT s) AS kinds FROM t");
  table.insertColumns({ n, s: Array.from(n, (i) => `s${i % 3}`) });
  n.fill(0);
  fails(() => table.insertColumns({ n: [1, 1.5] }), "22P02", /1.5 to column "n"/);
  assert.throws(() => table.insertColumns({ n: [1], x: [] }), /"x" has 0 values/);
  assert.throws(() => table.insertColumns({ s: "abc" }), /"s" is not an array/);
  assert.deepEqual(total.snapshot(), [{ sum: 49_995_000, max: 10_000, count: 0, kinds: 3 }]);
  assert.equal(table.get(10_000).n, 9999);
});

Deno.test("values are copied in and out, and any name is a column's", async () => {
  using db = await opened(`CREATE TABLE t (id int PRIMARY KEY, "__proto__" jsonb, b bytea)`);
  const row = { id: 1, ["__proto__"]: { a: [1] }, b: new Uint8Array([1]) };
  db.table("t").insert(row);
  row.b[0] = db.table("t").get(1).b[0] = 2;
  assert.deepEqual(Object.entries(db.table("t").get(1)), [
    ["id", 1],
    ["__proto__", { a: [1] }],
    ["b", new Uint8Array([1])],
  ]);
});

Deno.test("a handle follows its table through changes of schema", async () => {
  using db = await opened("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  const table = db.table("t");
  db.exec("ALTER TABLE t ADD COLUMN n int DEFAULT 7");
  assert.deepEqual(table.get(1), { id: 1, n: 7 });
  db.exec("DROP TABLE t");
  fails(() => table.get(1), "42P01");
});
