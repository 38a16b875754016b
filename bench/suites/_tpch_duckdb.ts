/** DuckDB, which runs each query again after every round. */
import { DuckDBInstance } from "@duckdb/node-api";
import { COLUMNS } from "../../specs/sql/tpch_queries.ts";
import type { Run } from "../harness/run.ts";
import { series } from "../harness/window.ts";
import { fixedTables, placeOf, replacing } from "./_tpch_rows.ts";

const SALES = [["orders", "o_orderkey"], ["lineitem", "l_orderkey"]];

function file(folder: string, table: string): string {
  const columns = [...COLUMNS[table], ["rest", "text"]].map(([name, type]) => `${name}: '${type}'`);
  return `(SELECT * EXCLUDE rest FROM read_csv('${folder.replaceAll("'", "''")}/${table}.tbl',
    delim = '|', header = false, quote = '', auto_detect = false, columns = {${columns}}))`;
}

/**
 * Its best case: no keys to check, new rows copied from tables of its own, and old ones deleted as
 * a range. Its load is therefore not the others' work, and is not timed. `groups` has the queries
 * to keep current at once, by the prefix of their metrics.
 */
export async function recompute(
  run: Run,
  groups: Record<string, readonly string[]>,
): Promise<void> {
  const duck = await (await DuckDBInstance.create()).connect(), folder = run.data!;
  const ask = async (query: string) => (await duck.runAndReadAll(query)).getRowsJson();
  for (const table of fixedTables(Object.values(groups).flat())) {
    await duck.run(`CREATE TABLE ${table} AS FROM ${file(folder, table)}`);
  }
  await duck.run(`
    CREATE TABLE orders AS FROM ${file(folder, "orders")};
    CREATE TABLE lineitem AS FROM ${file(folder, "lineitem")};
    CREATE TABLE turns AS SELECT *, row_number() OVER (ORDER BY id, line) - 1 AS turn FROM (
      SELECT o_orderkey AS id, 0 AS line FROM orders
      UNION ALL SELECT l_orderkey, l_linenumber FROM lineitem)`);
  for (const [table, key] of SALES) {
    await duck.run(`
      CREATE TABLE every_${table} AS SELECT ${table}.*, turn FROM ${table} JOIN turns
        ON id = ${key} AND line = ${table === "orders" ? 0 : "l_linenumber"} ORDER BY turn;
      CREATE OR REPLACE TABLE ${table} AS FROM every_${table}`);
  }
  const [rows, lastKey] = (await ask("SELECT count(*), max(id) FROM turns"))[0].map(Number);

  // In the tables that are queried, `turn` is a row's index in the whole stream.
  function insertions(from: number, to: number): string[] {
    if (from === to) return [];
    const { lap, turn } = placeOf(from, rows);
    const count = Math.min(to - from, rows - turn, rows - from % rows);
    return SALES.map(([table, key]) =>
      `INSERT INTO ${table}
       SELECT * REPLACE (${key} + ${lap * lastKey} AS ${key}, turn + ${from - turn} AS turn)
       FROM every_${table} WHERE turn >= ${turn} AND turn < ${turn + count}`
    ).concat(insertions(from + count, to));
  }

  const show = replacing(run);
  let gone: number[] = [], added: number[] = [];
  for (const [prefix, queries] of Object.entries(groups)) {
    const refresh = async () => {
      const results = [];
      for (const query of queries) results.push(await ask(query));
      show(results.flat());
    };
    await refresh();
    run.check(`${prefix}load`, run.output.value);
    const rewind = await series(run, { rows, row: (index) => index }, {
      inputs: [{
        update: (index, weight) => void (weight < 0 ? gone : added).push(index as number),
      }],
      async commit() {
        const range = `turn BETWEEN ${gone[0]} AND ${gone.at(-1)}`;
        const deletions = SALES.map(([table]) => `DELETE FROM ${table} WHERE ${range}`);
        await duck.run([...deletions, ...insertions(added[0], added.at(-1)! + 1)].join(";"));
        [gone, added] = [[], []];
        await refresh();
      },
    }, prefix);
    if (prefix) await rewind();
  }
  // Its peak is that of reading the files.
  run.omitMemory();
}
