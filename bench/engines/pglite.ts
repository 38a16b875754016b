/** PostgreSQL compiled to WebAssembly. */
import { PGlite } from "@electric-sql/pglite";

/** Runs a script in a new database, and gives a function from a query to its first value, as text. */
export async function postgresWith(script: string): Promise<(sql: string) => Promise<string>> {
  const pg = await PGlite.create();
  await pg.exec(`${script}; ANALYZE`);
  return async (sql) =>
    String((await pg.query<unknown[]>(sql, [], { rowMode: "array" })).rows[0][0]);
}
