/** Holds the queries of an application to PostgreSQL: once, and live through the writes after them. */
import assert from "node:assert/strict";
import { types } from "@electric-sql/pglite";
import { compare } from "../../data/values/mod.ts";
import { JUDGED, postgres } from "../../sql/_postgres.ts";
import { Database } from "../../sql/mod.ts";

const OPTIONS = { rowMode: "array", parsers: { [types.DATE]: (text) => text } } as const;

async function outcome(rows) {
  try {
    return (await rows()).toSorted(compare);
  } catch (error) {
    return error.code ?? assert.fail(error);
  }
}

Deno.test(
  "each statement of application.sql gives what it gives in PostgreSQL",
  JUDGED,
  async () => {
    const pg = await postgres(), views = new Map();
    const theirs = (sql) => outcome(async () => (await pg.query(sql, [], OPTIONS)).rows);
    using db = await Database.open();
    const text = Deno.readTextFileSync(new URL("./application.sql", import.meta.url));
    for (const sql of text.split("\n").filter((line) => /^\w/.test(line))) {
      assert.deepEqual(
        await outcome(() => db.exec(sql, [], { arrays: true }).rows),
        await theirs(sql),
        sql,
      );
      if (/^(SELECT|WITH|TABLE)/.test(sql)) views.set(sql, db.live(sql, [], { arrays: true }));
    }
    for (const [sql, view] of views) {
      assert.deepEqual(
        await outcome(() => view.snapshot()),
        await theirs(sql),
        sql,
      );
    }
  },
);
