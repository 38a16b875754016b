import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { fails, heard, opened, rows } from "./_testing.ts";
import { replicate } from "./replica.ts";

const T = `CREATE TABLE t (id int PRIMARY KEY, a int, b int); CREATE INDEX ON t (a);
  INSERT INTO t VALUES (0, 0, 0), (1, 1, 1)`;

// Does a write in one of several ways. Returns what it means for rows by key, if it found its row.
function write(db, [kind, id, value]) {
  const t = db.table("t"), field = kind % 2 ? "a" : "b", row = { id, a: value, b: value };
  const isThere = t.get(id) !== undefined;
  if (kind === 0) t.upsert(row);
  else if (kind === 1) t.delete(id);
  else if (kind < 4) t.update(id, { [field]: value });
  else if (kind < 6) db.exec(`UPDATE t SET ${field} = $2 WHERE id = $1`, [id, value]);
  else {
    const sql = "INSERT INTO t VALUES ($1, $2, $2) ON CONFLICT (id) DO UPDATE SET b = $2";
    db.exec(sql, [id, value]);
  }
  return (model) => {
    if (kind === 0 || kind === 6 && !isThere) model.set(id, row);
    else if (kind === 1 && isThere) model.delete(id);
    else if (isThere && model.has(id)) model.set(id, { ...model.get(id), [field]: value });
  };
}

Deno.test("layers that overlap and end in any order lie over whatever is committed", async () => {
  const writes = fc.uniqueArray(fc.tuple(fc.nat(6), fc.nat(3), fc.nat(2)), {
    selector: ([, id]) => id,
    maxLength: 3,
  });
  const step = fc.tuple(
    fc.constantFrom("layer", "layer", "commit", "fail", "end"),
    writes,
    fc.nat(3),
  );
  const QUERIES = [
    ["SELECT * FROM t WHERE a = $1", [1]],
    ["SELECT x.id, y.id FROM t x JOIN t y ON x.b = y.a", []],
    ["SELECT a, sum(b), max(id) FROM t GROUP BY a", []],
  ];
  const run = async (steps) => {
    using db = await opened(T);
    const base = new Map(db.query("TABLE t").map((row) => [row.id, row])), layers = [], open = [];
    const start = ([sql, values]) =>
      open.push([sql, values, db.live(sql, values, { arrays: true })]);
    const all = db.live("TABLE t ORDER BY id"), events = heard(all);
    const now = () => QUERIES.map(([sql, values]) => rows(db, sql, values).sort(compare));
    const agree = (results) => {
      for (const [sql, , live] of open) {
        const expected = results[QUERIES.findIndex(([text]) => text === sql)];
        assert.deepEqual(live.snapshot().toSorted(compare), expected, sql);
      }
    };
    for (const [kind, list, at] of steps) {
      const before = all.snapshot(), results = now();
      const end = () => layers.splice(at, 1)[0]?.handle.dispose();
      let effects = [];
      const action = () => effects = list.map((each) => write(db, each));
      if (kind === "layer") layers.push({ handle: db.optimistic(action), effects });
      else if (kind === "end") end();
      else {
        try {
          db.transaction(() => {
            assert.deepEqual(
              db.query("TABLE t ORDER BY id"),
              [...base.values()].sort((x, y) => x.id - y.id),
            );
            action();
            if (at > 1) end();
            start(QUERIES[at % 3]);
            agree(results);
            if (kind === "fail") throw kind;
          });
          for (const effect of effects) effect(base);
        } catch (error) {
          if (error !== "fail") throw error;
        }
      }
      const model = new Map(base);
      for (const effect of layers.flatMap(({ effects }) => effects)) effect(model);
      const expected = [...model.values()].sort((x, y) => x.id - y.id);
      assert.deepEqual([all.snapshot(), db.query("TABLE t ORDER BY id")], [expected, expected]);
      assert.deepEqual(db.table("t").get(at), model.get(at));
      assert.equal(events.splice(0).length, Number(compare(before, expected) !== 0));
      agree(now());
    }
  };
  const steps = fc.array(step, { minLength: 20, maxLength: 30 });
  await fc.assert(fc.asyncProperty(steps, run), { seed: 1, numRuns: 15 });
});

Deno.test("a layer is never stored, not even by a write that reads its rows", async () => {
  const folder = Deno.makeTempDirSync(), path = `${folder}/db`;
  try {
    {
      using db = await opened(T, { path });
      const { size } = Deno.statSync(path);
      db.optimistic(() => db.exec("UPDATE t SET a = 9; INSERT INTO t VALUES (2, 9, 9)"));
      assert.equal(Deno.statSync(path).size, size);
      db.exec("UPDATE t SET b = a + 1; ALTER TABLE t ADD c int DEFAULT 5");
      assert.deepEqual(rows(db, "TABLE t ORDER BY id"), [[0, 9, 1, 5], [1, 9, 2, 5], [2, 9, 9, 5]]);
    }
    using db = await opened("", { path });
    assert.deepEqual(rows(db, "TABLE t ORDER BY id"), [[0, 0, 1, 5], [1, 1, 2, 5]]);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
});

Deno.test("a layer never fails a real write, and is left out while it breaks a constraint", async () => {
  using db = await opened(`${T}; CREATE TABLE users (id numeric PRIMARY KEY, name text UNIQUE);
    INSERT INTO users VALUES (1.0, 'a'), (2, 'b')`);
  const live = db.live("SELECT name, (SELECT count(*) FROM t) FROM users ORDER BY id");
  const shown = () => live.snapshot().map(({ name, count }) => name + count).join();
  using _layer = db.optimistic(() =>
    db.exec("DELETE FROM t; UPDATE users SET id = id * 1.0, name = chr(ascii(name) + 1)")
  );
  assert.equal(shown(), "b0,c0");
  db.exec("INSERT INTO users VALUES (3, 'c')");
  assert.equal(shown(), "a2,b2,c2");
  db.exec("DELETE FROM users WHERE id = 3");
  assert.equal(shown(), "b0,c0");
  db.exec("DROP TABLE users");
  assert.deepEqual(rows(db, "TABLE t"), []);
});

Deno.test("a followed table takes layers, which outlast its commits and its reloading", async () => {
  using db = await opened();
  const replica = db[replicate]();
  const load = (columns, ...cells) => {
    const table = replica.draft("t", `CREATE TABLE t (${columns})`, []);
    table.append(cells);
    table.admit(1);
    replica.commit(() => replica.swap([table], "stamp"));
    replica.publish();
  };
  load("id int PRIMARY KEY, a int, b int", 1, 1, 1);
  const live = db.live("TABLE t"), layer = db.optimistic(() => db.table("t").update(1, { a: 9 }));
  fails(() => db.table("t").update(1, { a: 9 }), "25006");
  load("b int, a int, id int PRIMARY KEY", 2, 2, 1);
  assert.deepEqual(live.snapshot(), [{ id: 1, a: 9, b: 2 }]);
  layer.dispose();
  assert.deepEqual(live.snapshot(), [{ id: 1, a: 2, b: 2 }]);
});

Deno.test("what a layer cannot hold is refused, and leaves nothing", async () => {
  using db = await opened(`${T}; CREATE TABLE bag (n int)`);
  const events = heard(db.live("TABLE t"));
  const attempt = (sql) => () => db.optimistic(() => db.exec(`DELETE FROM t WHERE id = 0; ${sql}`));
  fails(attempt("INSERT INTO bag VALUES (1)"), "42P10", /no primary key/);
  fails(attempt("DROP TABLE bag"), "0A000", /only rows/);
  fails(attempt("INSERT INTO t VALUES (1)"), "23505");
  fails(() => db.transaction(attempt("")), "25001");
  assert.throws(
    () => db.optimistic(async () => {}),
    /optimistically: its function is asynchronous/,
  );
  assert.deepEqual([events, rows(db, "TABLE t").length, rows(db, "TABLE bag")], [[], 2, []]);
  const layer = attempt("")();
  db.dispose();
  layer.dispose();
});
