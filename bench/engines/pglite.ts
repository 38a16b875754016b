// deno-lint-ignore-file no-import-prefix -- peers stay out of the package's import map
/** PostgreSQL compiled to WebAssembly. */
import { PGlite } from "@electric-sql/pglite";
import { pg_ivm } from "npm:@electric-sql/pglite-pg_ivm@0.1.3";

/** Runs a script in a new database, and gives a function from a query to its first value, as text. */
export async function postgresWith(script: string): Promise<(sql: string) => Promise<string>> {
  const pg = await PGlite.create();
  await pg.exec(`${script}; ANALYZE`);
  return async (sql) =>
    String((await pg.query<unknown[]>(sql, [], { rowMode: "array" })).rows[0][0]);
}

/** A new database with the extension pg_ivm. */
export async function postgresWithIvm(): Promise<PGlite> {
  const pg = await PGlite.create({ extensions: { pg_ivm } });
  await pg.exec("CREATE EXTENSION pg_ivm");
  return pg;
}
