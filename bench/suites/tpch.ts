/** Queries derived from TPC-H, live through `Database` while orders and line items change. */
import { Database } from "@tideline/dataflow/sql";
import { QUERIES, SCHEMA } from "../../specs/sql/tpch_queries.ts";
import { retainedBytes } from "../harness/memory.ts";
import type { Run } from "../harness/run.ts";
import { rowsOf, series, type Table } from "../harness/window.ts";
import { changes, rust, type Target, type Workload } from "../harness/workload.ts";
import {
  comparable,
  fixedTables,
  isItem,
  type Row,
  sales,
  tableFile,
  writing,
} from "./_tpch_rows.ts";

/** A size is about that many line items. */
const SCALE_1 = 6_000_000;
const CHUNK = 1024;
const IN_PG_IVM = [1, 3, 5, 6, 9, 10, 12];
const IN_TANSTACK = [3, 6, 12];
const IN_RUST = [1, 3, 5, 6, 9, 10, 12, 18];

/** Ties at a limit are broken by a key, so that there is one right answer. */
const TIE_BREAKS: Record<number, string> = { 3: "l_orderkey", 10: "c_custkey", 18: "o_orderkey" };
const TEXTS = QUERIES.map((text, i) =>
  i + 1 in TIE_BREAKS ? text.replace(" LIMIT", `, ${TIE_BREAKS[i + 1]} LIMIT`) : text
);

/** Makes the input for some rows of a table, and gives the write that is to be timed. */
type Loader = (db: Database, table: string, rows: Row[]) => () => void;

const fromObjects: Loader = (db, table, rows) => () => db.table(table).insert(rows);

const fromColumns: Loader = (db, table, rows) => {
  const names = Object.keys(rows[0] ?? {});
  const columns = Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name])]));
  return () => db.table(table).insertColumns(columns);
};

/** Held to the end, since the files must count in both figures that `retained` is taken from. */
const files: unknown[] = [];

/** Fills the tables in one transaction, and then starts the queries. */
function load(
  run: Run,
  db: Database,
  queries: string[],
  loader: Loader,
): Table<Row> {
  const fixed = fixedTables(queries).map((name) => [name, tableFile(run.data!, name)] as const);
  const sold = sales(run.data!);
  files.push(fixed, sold);
  const idle = retainedBytes();
  run.discountMemory();
  let start = performance.now();
  const feed = (table: Table<Row>, nameOf: (row: Row) => string) => {
    for (let from = 0; from < table.rows; from += CHUNK) {
      const paused = performance.now();
      const rows = Map.groupBy(rowsOf(table, from, Math.min(from + CHUNK, table.rows)), nameOf);
      const writes = [...rows].map(([name, some]) => loader(db, name, some));
      start += performance.now() - paused;
      for (const write of writes) write();
    }
  };
  db.exec(SCHEMA);
  db.transaction(() => {
    for (const [name, table] of fixed) feed(table, () => name);
    feed(sold, (row) => isItem(row) ? "lineitem" : "orders");
  });
  const digest = (changes: Iterable<readonly [readonly unknown[], number]>) =>
    run.output.defer(() => {
      for (const [row, weight] of changes) run.output.add(row.map(comparable), weight);
    });
  for (const query of queries) {
    const live = db.live(query, [], { arrays: true });
    digest(live.snapshot().map((row) => [row, 1]));
    live.subscribe(digest);
  }
  run.record("load", "s", (performance.now() - start) / 1000);
  run.check("load", run.output.value);
  run.record("retained", "bytes", retainedBytes() - idle);
  return sold;
}

async function live(run: Run, queries: string[]): Promise<void> {
  using db = await Database.open();
  const sold = load(run, db, queries, fromObjects);
  const orders = db.table("orders"), items = db.table("lineitem");
  const session = writing(({ oldOrders, oldItems, newOrders, newItems }) =>
    db.transaction(() => {
      for (const row of oldItems) items.delete([row.l_orderkey, row.l_linenumber]);
      for (const row of oldOrders) orders.delete(row.o_orderkey);
      if (newOrders.length > 0) orders.insert(newOrders);
      if (newItems.length > 0) items.insert(newItems);
    })
  );
  await series(run, sold, session);
}

function workload(name: string, about: string, queries: string[]): Workload {
  return {
    name,
    about,
    sizes: [SCALE_1 / 10, SCALE_1],
    // Below this the generator repeats keys.
    quickSize: SCALE_1 / 100,
    batches: [1, 1000, 100_000],
    generator: (size) => ["tpchgen-cli", "--quiet", "--scale-factor", `${size / SCALE_1}`],
    contenders: {
      tideline: (run) => live(run, queries),
      duckdb: async (run) => await (await import("./_tpch_duckdb.ts")).recompute(run, queries),
    },
  };
}

const TARGETS: Target[] = [
  { metric: "load", against: "rust", atLeast: 1 },
  { metric: "load", of: "tideline-columns", against: "rust", atLeast: 2 },
  { metric: changes(1), against: "rust", atLeast: 5 },
  { metric: changes(1000), against: "rust", atLeast: 3 },
  { metric: "retained", against: "rust", atLeast: 1 },
  { metric: "load", against: "pg-ivm", atLeast: 10 },
  { metric: changes(1), against: "pg-ivm", atLeast: 20 },
  { metric: changes(1000), against: "pg-ivm", atLeast: 20 },
];

function single(text: string, index: number): Workload {
  const name = `q${index + 1}`, plain = workload(name, `Query ${index + 1}.`, [text]);
  if (!IN_RUST.includes(index + 1)) return { ...plain, covered: ["tideline", "duckdb"] };
  const contenders = {
    ...plain.contenders,
    async "tideline-columns"(run: Run) {
      using db = await Database.open();
      load(run, db, [text], fromColumns);
      // With no rounds, its peak is not comparable.
      run.omitMemory();
    },
    rust: rust("tpch", name),
    ...IN_PG_IVM.includes(index + 1) && {
      "pg-ivm": async (run: Run) => await (await import("./_tpch_pglite.ts")).maintain(run, text),
    },
    ...IN_TANSTACK.includes(index + 1) && {
      "tanstack-db": async (run: Run) =>
        await (await import("./_tpch_tanstack.ts")).maintain(run, name, fixedTables([text])),
    },
  };
  const covered = ["duckdb", "pg-ivm", "tanstack-db", ...name === "q3" ? [] : ["tideline-columns"]];
  const largest = { "pg-ivm": SCALE_1 / 10, "tanstack-db": SCALE_1 / 10 };
  return { ...plain, contenders, covered, largest, targets: TARGETS };
}

export default [...TEXTS.map(single), workload("all", "All 22 queries at once.", TEXTS)];
