import assert from "node:assert/strict";
import { JUDGED, postgres as start } from "../../sql/_postgres.ts";
import { Database } from "../../sql/mod.ts";
import * as cases from "./planning_cases.ts";
import { judge } from "./postgres.ts";

const { SCHEMA: schema, TRANSACTIONS: transactions } = cases;

Deno.test("queries are planned to mean what they do in PostgreSQL", JUDGED, async (t) => {
  const postgres = await start();
  const agree = async (queries, crowded) =>
    assert.deepEqual(await judge(postgres, { schema, transactions, queries, crowded }), []);

  await t.step("the same rows, live", () =>
    agree([
      ...[...cases.QUERIES, cases.FAILING].map((text) => ({ text })),
      ...cases.ORDERED.map((text) => ({ text, ordered: true })),
      ...cases.BEYOND.map(([text, judged]) => ({ text, judged })),
    ]));

  await t.step("no error that a guard rules out", async () => {
    // OFFSET 0 stops PostgreSQL from moving a condition. It is not needed here.
    const queries = cases.GUARDED.map((judged) => ({
      text: judged.replace(" OFFSET 0", ""),
      judged,
    }));
    for (const crowded of [false, true]) await agree(queries, crowded);
    for (const text of cases.GUARDED) await postgres.query(text);
  });

  using db = await Database.open();
  db.exec([schema, ...transactions].join(";"));

  await t.step("the same names of columns", async () => {
    for (const text of cases.QUERIES) {
      const { rows: [row] } = await postgres.query(text);
      if (row) assert.deepEqual(Object.keys(db.query(text)[0]), Object.keys(row), text);
    }
  });

  await t.step("the same SQLSTATE and position for a mistake", async () => {
    const differing = [];
    for (const marked of cases.MISTAKES) {
      const text = marked.replace("^", "");
      const at = [...marked].indexOf("^") + 1;
      const report = (error) => [error.code, at && Number(error.position)].join();
      const theirs = await postgres.query(text).then(() => "accepted", report);
      const ours = await Promise.try(() => db.query(text)).then(() => "accepted", report);
      if (ours !== theirs || !ours.endsWith(`,${at}`)) differing.push({ marked, ours, theirs });
    }
    assert.deepEqual(differing, []);
  });
});

Deno.test("a volatile function is evaluated once for each row, and never live", async () => {
  using db = await Database.open();
  db.exec("CREATE TABLE t (x int); INSERT INTO t VALUES (1), (1), (1)");
  db.exec("CREATE VIEW v AS SELECT gen_random_uuid() AS r FROM t, t u");
  const count = (from) => db.query(`SELECT count(DISTINCT r) FROM ${from} WHERE r = r`)[0].count;
  assert.equal(count("v"), 9);
  assert.equal(count("(SELECT random() r UNION ALL SELECT random()) w"), 2);
  assert.throws(() => db.live("SELECT random() FROM t"), { code: "0A000", position: 8 });
  assert.throws(() => db.live("TABLE v"), {
    code: "0A000",
    position: 7,
    message: /gen_random_uuid/,
  });
});
