/** PGlite, keeping a query current with the extension pg_ivm. */
import { readFileSync } from "node:fs";
import { SCHEMA } from "../../specs/sql/tpch_queries.ts";
import { postgresWithIvm } from "../engines/pglite.ts";
import type { Run } from "../harness/run.ts";
import { series } from "../harness/window.ts";
import { fixedTables, replacing, sales, type Writes, writing } from "./_tpch_rows.ts";

/** Loads by `COPY`. pg_ivm has no `ORDER BY` or `LIMIT`, so those apply when the view is read. */
export async function maintain(run: Run, query: string): Promise<void> {
  const pg = await postgresWithIvm(), sold = sales(run.data!), show = replacing(run);
  const files = [...fixedTables([query]), "orders", "lineitem"].map((table) => {
    const text = readFileSync(`${run.data}/${table}.tbl`, "latin1");
    return { table, blob: new Blob([text.replaceAll("|\n", "\n")]) };
  });
  const [body, order] = query.split(/(?=ORDER BY)/);
  let reading: string;
  const read = async () =>
    show((await pg.query<unknown[]>(reading, [], { rowMode: "array" })).rows);
  await run.time("load", async () => {
    await pg.exec(SCHEMA);
    for (const { table, blob } of files) {
      await pg.query(`COPY ${table} FROM '/dev/blob' (DELIMITER '|')`, [], { blob });
    }
    await pg.exec("ANALYZE");
    await pg.query("SELECT pgivm.create_immv('result', $1)", [body]);
    const { fields } = await pg.query("SELECT * FROM result LIMIT 0");
    const names = fields.map(({ name }) => name).filter((name) => !name.startsWith("__ivm"));
    reading = `SELECT ${names} FROM result ${order ?? ""}`;
    await read();
  });
  const write = async ({ oldOrders, oldItems, newOrders, newItems }: Writes) => {
    const keys = (rows: typeof oldItems, ...names: string[]) =>
      names.map((name) => `unnest('{${rows.map((row) => row[name])}}'::int[])`);
    const insert = (table: string, rows: unknown[]) =>
      `INSERT INTO ${table} SELECT * FROM
       json_populate_recordset(NULL::${table}, '${JSON.stringify(rows).replaceAll("'", "''")}')`;
    // Statements that are sent together are one transaction, and one call into WebAssembly.
    await pg.exec(
      [
        oldItems.length > 0 && `DELETE FROM lineitem WHERE (l_orderkey, l_linenumber) IN
        (SELECT ${keys(oldItems, "l_orderkey", "l_linenumber")})`,
        oldOrders.length > 0 &&
        `DELETE FROM orders WHERE o_orderkey IN (SELECT ${keys(oldOrders, "o_orderkey")})`,
        newOrders.length > 0 && insert("orders", newOrders),
        newItems.length > 0 && insert("lineitem", newItems),
      ].filter(Boolean).join(";"),
    );
    await read();
  };
  await series(run, sold, writing(write));
  // Its peak is that of compiling PostgreSQL and copying the files.
  run.omitMemory();
  await pg.close();
}
