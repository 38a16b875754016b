import assert from "node:assert/strict";
import { fails, opened, rows } from "./_testing.ts";
import { replicate } from "./replica.ts";

function filled(replica, name, columns, ...cells) {
  const table = replica.draft(name, `CREATE TABLE "${name}" (${columns})`, []);
  for (const row of cells) table.append(row);
  table.admit(cells.length);
  return table;
}

function swap(replica, ...tables) {
  replica.commit(() => replica.swap(tables, "stamp"));
  replica.publish();
}

Deno.test("a followed table refuses local changes, and its name is never taken over", async () => {
  using db = await opened("CREATE TABLE own (n int)");
  {
    using replica = db[replicate]();
    fails(() => replica.claim(["own"]), "42P07");
    replica.claim(["app.t"]);
    swap(replica, filled(replica, "app.t", "id int PRIMARY KEY", [1]));
    for (
      const sql of [
        "INSERT INTO app.t VALUES (2)",
        "UPDATE app.t SET id = 2",
        "DELETE FROM app.t",
        "TRUNCATE app.t",
        "ALTER TABLE app.t ADD n int",
        "CREATE UNIQUE INDEX ON app.t (id)",
        "DROP TABLE app.t",
      ]
    ) fails(() => db.exec(sql), "25006");
    fails(() => db.table("app.t").delete(1), "25006");
    fails(() => db.query("TABLE app.u"), "42P01");
    assert.deepEqual(rows(db, "SELECT app.t.id, t.id FROM app.t"), [[1, 1]]);
  }
  db.exec("DROP TABLE app.t");
});

Deno.test("views keep their meaning when columns move, or go", async () => {
  using db = await opened(), replica = db[replicate]();
  swap(replica, filled(replica, "t", "a int, b int", [1, 2]));
  db.exec(
    "CREATE VIEW every AS TABLE t; CREATE VIEW bs AS SELECT b FROM every; CREATE VIEW a AS SELECT a FROM t",
  );
  using live = db.live("TABLE bs");
  swap(replica, filled(replica, "t", "b int, c int", [3, 4]));
  assert.deepEqual(live.snapshot(), [{ b: 3 }]);
  fails(() => db.query("TABLE a"), "42P01");
});

Deno.test("a file keeps which tables are followed, their faults, and the position", async () => {
  const folder = Deno.makeTempDirSync(), path = `${folder}/db`;
  {
    using db = await opened("", { path }), replica = db[replicate]();
    swap(replica, filled(replica, "t", "n int", [1]), filled(replica, "u", "n int", [1]));
    db.exec("CREATE VIEW v AS TABLE u");
    swap(replica, { name: "u", fault: "Cannot follow u" });
    replica.commit(() => replica.advance("slot", "0/1"));
    assert.throws(() => replica.commit(() => assert.fail(replica.advance("slot", "0/2"))));
    db.exec("CREATE TABLE own (n int)");
  }
  Deno.copyFileSync(new URL("replica_v1.golden", import.meta.url), `${folder}/golden`);
  for (const path of [`${folder}/db`, `${folder}/golden`]) {
    using db = await opened("", { path }), replica = db[replicate]();
    replica.claim(["t", "u"]);
    assert.deepEqual(["stamp", "other"].map((each) => replica.position("slot", each)), [
      "0/1",
      undefined,
    ]);
    assert.deepEqual(rows(db, "TABLE t"), [[1]]);
    fails(() => db.exec("DELETE FROM t"), "25006");
    fails(() => db.query("TABLE v"), "55000", /Cannot follow u/);
  }
  Deno.removeSync(folder, { recursive: true });
});
