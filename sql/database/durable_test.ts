import assert from "node:assert/strict";
import fc from "fast-check";
import { Store } from "../../io/store/store.ts";
import { Database } from "../mod.ts";
import { fails, opened, rows } from "./_testing.ts";

async function inFile(test) {
  const folder = Deno.makeTempDirSync();
  try {
    await test(`${folder}/db`);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

const GOLDEN = new URL("./database_v1.golden", import.meta.url);

// The golden file is what these statements left, each run on its own.
const SAMPLE = [
  "CREATE TYPE mood AS ENUM ('sad', 'ok')",
  `CREATE TABLE every (id serial PRIMARY KEY, b bool, s smallint, big bigint, r real, d float8,
    fixed numeric(30,2), free numeric, c char(3), t text, u uuid, bytes bytea, day date, tod time,
    at timestamp, zoned timestamptz, span interval, j json, jb jsonb, m mood, list int[])`,
  `INSERT INTO every VALUES (DEFAULT, true, 1, 9007199254740993, 0.1, 'NaN',
    '123456789012345678901234.50', 1.100, 'a', 'é😀', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\\x01ff',
    '2024-02-29', '12:34:56.789', '2024-02-29 01:02:03.456', '9999-01-01 00:00+02', '1 mon 2 days 3 hours',
    '{"b": 1,  "a": 2}', '{"b": 1,  "a": [null]}', 'ok', '{1,NULL}')`,
  "INSERT INTO every (fixed) VALUES (1.5), (2); DELETE FROM every WHERE id = 3",
  "CREATE TABLE bag (n int CHECK (n > 0)); INSERT INTO bag VALUES (1), (1), (2), (3)",
  "CREATE VIEW early AS SELECT * FROM bag; ALTER TABLE bag ADD s text DEFAULT 'x'",
  "DELETE FROM bag WHERE n = 2; CREATE UNIQUE INDEX ON every (t); CREATE TABLE copy AS TABLE early",
  "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM early",
];

function assertSample(db) {
  const [first, second] = db.query("SELECT * FROM every ORDER BY id");
  assert.deepEqual(first, {
    id: 1,
    b: true,
    s: 1,
    big: 9007199254740993n,
    r: 0.1,
    d: NaN,
    fixed: "123456789012345678901234.50",
    free: "1.100",
    c: "a  ",
    t: "é😀",
    u: "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    bytes: new Uint8Array([1, 255]),
    day: "2024-02-29",
    tod: "12:34:56.789",
    at: new Date("2024-02-29T01:02:03.456Z"),
    zoned: new Date("9998-12-31T22:00Z"),
    span: "1 mon 2 days 03:00:00",
    j: { b: 1, a: 2 },
    jb: { a: [null], b: 1 },
    m: "ok",
    list: [1, null],
  });
  assert.equal(second.fixed, "1.50");
  assert.deepEqual(rows(db, "SELECT * FROM bag ORDER BY n"), [[1, "x"], [1, "x"], [3, "x"]]);
  assert.deepEqual(rows(db, "TABLE early UNION TABLE copy ORDER BY n"), [[1], [3]]);
  assert.deepEqual(db.live("TABLE total").snapshot(), [{ sum: 5 }]);
  assert.deepEqual(rows(db, "INSERT INTO every DEFAULT VALUES RETURNING id"), [[4]]);
  fails(() => db.exec("INSERT INTO bag VALUES (0)"), "23514");
  fails(() => db.exec("INSERT INTO every (t) VALUES ('é😀')"), "23505", /every_t_idx/);
  fails(() => db.exec("DROP TYPE mood"), "2BP01");
}

Deno.test("rows of every type, the schema and sequences are there after a restart", () =>
  inFile(async (path) => {
    {
      using db = await Database.open({ path });
      for (const sql of SAMPLE) db.exec(sql);
    }
    using db = await Database.open({ path });
    assertSample(db);
  }));

Deno.test("version 1 of the format opens", () =>
  inFile(async (path) => {
    Deno.copyFileSync(GOLDEN, path);
    using db = await Database.open({ path });
    assertSample(db);
  }));

Deno.test("a database that restarts at random equals one that never does", async () => {
  const statement = fc.tuple(fc.constantFrom("a", "b"), fc.nat(3), fc.nat(3)).chain(([t, x, y]) =>
    fc.constantFrom(
      `INSERT INTO ${t} VALUES (${x}, ${y}), (${x + 4}, NULL)`,
      `INSERT INTO ${t} VALUES (${y}, ${x})`,
      `UPDATE ${t} SET k = k + 1 WHERE n = ${y}`,
      `DELETE FROM ${t} WHERE k = ${x}`,
      `TRUNCATE ${t}`,
      `DROP TABLE ${t} CASCADE; CREATE TABLE ${t} (k int${x % 2 ? " PRIMARY KEY" : ""}, n int)`,
      `ALTER TABLE ${t} ADD c${x} int DEFAULT ${y}`,
      `ALTER TABLE ${t} ADD PRIMARY KEY (k)`,
      `CREATE UNIQUE INDEX ON ${t} (n)`,
      `DROP INDEX ${t}_n_idx`,
      `CREATE OR REPLACE VIEW v${x % 2} AS SELECT * FROM ${y % 2 ? t : `v${1 - x % 2}`}`,
    )
  );
  const step = fc.tuple(fc.array(statement, { minLength: 1, maxLength: 2 }), fc.nat(2));
  const outcome = (db, sql) => {
    try {
      return db.exec(sql);
    } catch (error) {
      return error.code ?? assert.fail(error);
    }
  };
  const run = (steps) =>
    inFile(async (path) => {
      const start = "CREATE TABLE a (k int PRIMARY KEY, n int); CREATE TABLE b (k int, n int)";
      using model = await opened(start);
      let db = await opened(start, { path });
      for (const [statements, restart] of steps) {
        assert.deepEqual(outcome(db, statements.join(";")), outcome(model, statements.join(";")));
        if (restart > 0) continue;
        db.dispose();
        db = await Database.open({ path });
        for (const name of ["a", "b", "v0", "v1"]) {
          const sql = `TABLE ${name} ORDER BY k, n`;
          assert.deepEqual(outcome(db, sql), outcome(model, sql));
        }
      }
      db.dispose();
    });
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 30 }), run), {
    seed: 1,
    numRuns: 6,
  });
});

Deno.test("a commit that the file refuses leaves nothing", () =>
  inFile(async (path) => {
    using db = await opened("CREATE TABLE t (a int)", { path });
    const live = db.live("TABLE t"), { commit } = Store.prototype;
    Store.prototype.commit = () => assert.fail("The disk is full");
    try {
      assert.throws(
        () => db.exec("INSERT INTO t VALUES (1); ALTER TABLE t ADD b int"),
        /disk is full/,
      );
    } finally {
      Store.prototype.commit = commit;
    }
    db.exec("INSERT INTO t VALUES (2)");
    assert.deepEqual([live.snapshot(), db.query("TABLE t")], [[{ a: 2 }], [{ a: 2 }]]);
  }));

Deno.test("a file is refused if it is in use, of another kind or version, or of another collation", () =>
  inFile(async (path) => {
    const note = async (file, name, value) => {
      using store = await Store.open(file);
      store.commit([{ kind: "note", name, value }]);
    };
    {
      using _ = await opened("CREATE TABLE t (s text)", { path, collation: "sv-x-icu" });
      await assert.rejects(Database.open({ path }), /^\w*Error: Cannot/);
    }
    await assert.rejects(
      Database.open({ path, collation: "de-x-icu" }),
      /made with the collation "sv-x-icu"/,
    );
    {
      using db = await opened("INSERT INTO t VALUES ('ä'), ('Z'), ('a')", { path });
      assert.deepEqual(rows(db, "TABLE t ORDER BY s"), [["a"], ["Z"], ["ä"]]);
    }
    await note(path, "schema", { version: 2 });
    await assert.rejects(Database.open({ path }), /has version 2, and this release reads 1/);
    await note(`${path}2`, "inputs", 1);
    await assert.rejects(Database.open({ path: `${path}2` }), /it is not one/);
  }));
