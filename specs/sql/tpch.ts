/** TPC-H's tables, from `tpchgen-cli`, in DuckDB and in a `Database` side by side. */
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { Database } from "../../sql/mod.ts";
import { run, scratch } from "../package/_support.ts";
import { KEYS, SCHEMA } from "./tpch_queries.ts";

export type Row = Record<string, unknown>;

export class Tpch implements Disposable {
  private constructor(readonly duck: DuckDBConnection, readonly db: Database) {}

  /** Both start with empty tables. DuckDB also has every generated row, in `every_<table>`. */
  static async open(scale: number): Promise<Tpch> {
    using folder = scratch();
    await run(folder.path, "tpchgen-cli", "parquet", "--quiet", "--scale-factor", `${scale}`);
    const duck = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
    await duck.run(SCHEMA.replace(/, PRIMARY KEY \(.*?\)/g, ""));
    for (const table in KEYS) {
      await duck.run(`CREATE TABLE every_${table} AS FROM ${table};
        INSERT INTO every_${table} FROM '${folder.path}/${table}.parquet'`);
    }
    const db = await Database.open();
    db.exec(SCHEMA);
    return new Tpch(duck, db);
  }

  async rows(query: string): Promise<Row[]> {
    return (await this.duck.runAndReadAll(query)).getRowObjectsJson();
  }

  /** In one transaction, makes each table hold the generated rows that pass a test of their key. */
  async keep(test: (key: string) => string): Promise<void> {
    const changes: [table: string, gone: Row[], come: Row[]][] = [];
    for (const [table, key] of Object.entries(KEYS)) {
      const wanted = `FROM every_${table} WHERE ${test(key.join(", "))}`;
      const gone = await this.rows(`FROM ${table} EXCEPT ${wanted}`);
      changes.push([table, gone, await this.rows(`${wanted} EXCEPT FROM ${table}`)]);
      await this.duck.run(`DELETE FROM ${table}; INSERT INTO ${table} ${wanted}`);
    }
    this.db.transaction(() => {
      for (const [table, gone, come] of changes) {
        for (const row of gone) this.remove(table, row);
        this.db.table(table).insert(come);
      }
    });
  }

  /** Removes a row from the `Database` alone. */
  remove(table: string, row: Row): void {
    const key = KEYS[table].map((column) => row[column]);
    this.db.table(table).delete(key.length === 1 ? key[0] : key);
  }

  [Symbol.dispose](): void {
    this.db.dispose();
    this.duck.closeSync();
  }
}
