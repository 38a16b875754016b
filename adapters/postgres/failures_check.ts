import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { inspect } from "node:util";
import { ThrowawayPostgres } from "../../examples/common/postgres.ts";
import { fails, heard, rows } from "../../sql/database/_testing.ts";
import { Database } from "../../sql/mod.ts";
import { agrees, changed, following, fresh, LOOSE, proxy, run, until } from "./_testing.ts";
import { followPostgres } from "./mod.ts";

const TABLE = "CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1), (2)";
const TRACES =
  "SELECT slot_name FROM pg_replication_slots UNION ALL SELECT pubname FROM pg_publication";

async function refused(options, message) {
  using db = await Database.open();
  await assert.rejects(followPostgres(db, options), (error) => {
    assert.match(error.message, message);
    assert.ok(!inspect(error).includes(/:([^:]*)@/.exec(options.url)[1]));
    return true;
  });
}

Deno.test("failures of PostgreSQL and its set-up", LOOSE, async (t) => {
  using server = await ThrowawayPostgres.start([
    "wal_writer_delay = 10ms",
    "max_replication_slots = 2",
  ]);

  await t.step("it reconnects after a restart, and its status and lag say so", async () => {
    await using it = await following(server, TABLE);
    using live = it.db.live("SELECT n FROM t");
    const events = heard(live), { follower } = it;
    await follower.caughtUp();
    assert.equal(follower.lag, 0);
    await server.control("stop", "-m", "fast");
    await until(() => /ECONNREFUSED/.test(follower.error?.message));
    assert.deepEqual([follower.status, follower.lag > 0], ["reconnecting", true]);
    assert.equal(live.snapshot().length, 2);
    const caughtUp = follower.caughtUp();
    await server.control("start");
    await caughtUp;
    await it.change("INSERT INTO t VALUES (3)");
    assert.deepEqual([follower.status, follower.error], ["following", undefined]);
    assert.deepEqual(events.flat(), [[{ n: 3 }, 1]]);
    assert.ok(!inspect(follower, { depth: 9, getters: true }).includes(new URL(it.url).password));
  });

  await t.step("it notices a connection that has gone silent", async () => {
    const { url, sql } = await fresh(server, TABLE);
    using way = await proxy(url), db = await Database.open();
    await using follower = await followPostgres(db, { url: way.url, slot: "silent" });
    await follower.caughtUp();
    way.freeze();
    await sql("DELETE FROM t WHERE n = 1");
    await until(() => follower.lag > 1500 && follower.status === "following", 8);
    await follower.caughtUp();
    assert.deepEqual(rows(db, "TABLE t"), [[2]]);
    await follower.dispose();
    await sql("SELECT pg_drop_replication_slot('silent')");
  });

  await t.step("a durable database resumes, unless its slot is gone or has moved on", async () => {
    const { url, sql } = await fresh(server, `${TABLE}; CREATE TABLE idle (n int)`);
    const path = `${server.folder}/copy.db`, old = `${server.folder}/old.db`;
    const loads = async (then = () => {}) => {
      using db = await Database.open({ path });
      let count = 0;
      const onProgress = ({ done }) => count += done;
      await using follower = await followPostgres(db, { url, slot: "kept", onProgress });
      await follower.caughtUp();
      await agrees({ db, sql }, "t");
      await then();
      return count;
    };
    assert.equal(await loads(), 1);
    copyFileSync(path, old);
    await sql("UPDATE t SET n = n + 10");
    // The slot moves on though only another table is written to.
    const idles = async () => {
      const [[lsn]] = await sql(
        "INSERT INTO idle VALUES (1); COMMIT; SELECT pg_current_wal_flush_lsn()",
      );
      await until(async () =>
        (await sql(`SELECT confirmed_flush_lsn >= '${lsn}' FROM pg_replication_slots`))[0][0]
      );
    };
    assert.deepEqual([await loads(idles), await loads()], [0, 0]);
    copyFileSync(old, path);
    assert.equal(await loads(), 1);
    await sql("SELECT pg_drop_replication_slot('kept'); DELETE FROM t WHERE n = 11");
    assert.equal(await loads(() => refused({ url, slot: "kept" }, /in use by process/)), 1);
    await sql("ALTER TABLE t ADD m int DEFAULT 1");
    assert.equal(await loads(), 1);
    await sql("SELECT pg_drop_replication_slot('kept')");
  });

  await t.step("followers share a publication, and the last leaves nothing behind", async () => {
    await using it = await following(server, TABLE);
    using db = await Database.open();
    await assert.rejects(followPostgres(it.db, { url: it.url }), /being followed already/);
    const second = await followPostgres(db, { url: it.url });
    assert.deepEqual(await it.sql("SELECT temporary FROM pg_replication_slots"), [[true], [true]]);
    await refused({ url: it.url }, /slots are in use.* max_replication_slots/);
    await second.dispose();
    await assert.rejects(second.caughtUp(), /has stopped/);
    await it.change("INSERT INTO t VALUES (3)");
    assert.deepEqual([rows(it.db, "TABLE t").length, rows(db, "TABLE t").length], [3, 2]);
    assert.deepEqual(it.statuses, []);
    fails(() => it.db.exec("DELETE FROM t"), "25006");
    it.db.dispose();
    await until(() => it.follower.status === "stopped");
    assert.deepEqual(await it.sql(TRACES), []);
  });

  await t.step("each mistake of set-up has its remedy, and publishes nothing", async () => {
    const { url, sql } = await fresh(
      server,
      `${TABLE}; CREATE TABLE keyless (n int); CREATE TABLE "Users" (n int PRIMARY KEY);
       CREATE TABLE deferred (n int PRIMARY KEY DEFERRABLE); CREATE VIEW v AS TABLE t;
       CREATE TABLE anonymous (n int PRIMARY KEY); ALTER TABLE anonymous REPLICA IDENTITY NOTHING;
       CREATE TABLE parted (n int PRIMARY KEY) PARTITION BY LIST (n);
       CREATE TABLE part PARTITION OF parted DEFAULT; ALTER TABLE part REPLICA IDENTITY NOTHING;
       CREATE UNLOGGED TABLE scratch (n int PRIMARY KEY); CREATE ROLE reader LOGIN PASSWORD 's3cret'`,
    );
    for (
      const [table, message] of Object.entries({
        keyless: /"keyless": it has no primary key .* REPLICA IDENTITY FULL/,
        deferred: /no primary key/,
        anonymous: /REPLICA IDENTITY DEFAULT/,
        parted: /ALTER TABLE public.part REPLICA IDENTITY DEFAULT/,
        Users: /no such table. Did you mean "Users"/,
        v: /it is a view/,
        scratch: /SET LOGGED/,
      })
    ) await refused({ url, tables: ["t", table] }, message);
    await refused({ url: changed(url, { password: "wr0ng" }) }, /Check the user and password/);
    await refused({ url: url.replace(/:\d+\//, ":99999/") }, /url is not valid/);
    await refused({ url: changed(url, { pathname: "none" }) }, /name of the database/);
    await refused({ url: `${url}?sslmode=verify-full` }, /Set ssl = on/);
    const reader = { url: changed(url, { username: "reader", password: "s3cret" }), tables: ["t"] };
    await refused(reader, /GRANT SELECT ON public.t/);
    await sql("GRANT SELECT ON t TO reader");
    await refused(reader, /ALTER ROLE … REPLICATION/);
    await sql("ALTER ROLE reader REPLICATION");
    await refused(reader, /owner run CREATE PUBLICATION/);
    assert.deepEqual(await sql(TRACES), []);

    reader.publication = "It's";
    for (
      const [message, remedy] of [
        [/Run CREATE PUBLICATION "It's"/, `CREATE PUBLICATION "It's" WITH (publish = 'insert')`],
        [
          /leaves out some/,
          `ALTER PUBLICATION "It's" SET (publish = 'insert, update, delete, truncate')`,
        ],
        [/ADD TABLE public.t/, `ALTER PUBLICATION "It's" ADD TABLE t WHERE (n > 1)`],
        [
          /only some of its rows/,
          `ALTER PUBLICATION "It's" SET TABLE t, "Users"; ALTER TABLE t ENABLE ROW LEVEL SECURITY`,
        ],
        [/BYPASSRLS/, "ALTER ROLE reader BYPASSRLS"],
      ]
    ) await refused(reader, message).then(() => sql(remedy));
    using db = await Database.open();
    await using follower = await followPostgres(db, reader);
    await sql('INSERT INTO "Users" VALUES (1); INSERT INTO t VALUES (3)');
    await follower.caughtUp();
    await agrees({ db, sql }, "t");
  });

  await t.step("TLS is verified, and wal_level is checked", async () => {
    const { url, sql } = await fresh(server, TABLE);
    const file = (name) => `${server.folder}/${name}`;
    const make = (name, ...more) => {
      const common = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(" ");
      const files = ["-keyout", file(`${name}.key`), "-out", file(`${name}.crt`)];
      execFileSync("openssl", [...common, ...files, "-subj", `/CN=${name}`, ...more], {
        stdio: "ignore",
      });
    };
    make("root");
    make(
      "server",
      "-CA",
      file("root.crt"),
      "-CAkey",
      file("root.key"),
      "-addext",
      "subjectAltName=IP:127.0.0.1",
      "-addext",
      "basicConstraints=CA:FALSE",
    );
    for (const name of ["server.key", "server.crt"]) {
      server.write(name, readFileSync(file(name), "utf8"));
    }
    server.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256");
    await sql("ALTER SYSTEM SET ssl = on");
    await server.control("restart");
    await refused({ url }, /no encryption. Add sslmode=verify-full/);
    await refused({ url: `${url}?sslmode=verify-full` }, /sslrootcert=FILE/);
    await refused({ url: `${url}?sslrootcert=${file("none")}` }, /Check the files/);
    const secure = `${url}?sslmode=verify-full&sslrootcert=${file("root.crt")}`;
    {
      using db = await Database.open();
      await using follower = await followPostgres(db, { url: secure });
      await run(secure, "DELETE FROM t WHERE n = 1");
      await follower.caughtUp();
      assert.deepEqual(rows(db, "TABLE t"), [[2]]);
    }
    await run(secure, "ALTER SYSTEM SET wal_level = replica");
    await server.control("restart");
    await refused({ url: secure }, /wal_level is replica. Run ALTER SYSTEM/);
  });
});
