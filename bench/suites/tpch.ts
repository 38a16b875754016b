/** Queries derived from TPC-H, live through `Database` while orders and line items change. */
import { Database } from "@tideline/dataflow/sql";
import { SCHEMA } from "../../specs/sql/tpch_queries.ts";
import { retainedBytes } from "../harness/memory.ts";
import { TPCH_SIZE } from "../harness/parts.ts";
import type { Run } from "../harness/run.ts";
import { CHUNK, rowsOf, series, type Session } from "../harness/window.ts";
import { changes, dbsp, rust, type Workload } from "../harness/workload.ts";
import {
  comparable,
  fixedTables,
  GENERATED,
  sales,
  type TableFile,
  tableFile,
  TEXTS,
  writing,
} from "./_tpch_rows.ts";

const IN_RUST = ["q1", "q3", "q5", "q6", "q9", "q10", "q12", "q18"];
const IN_DBSP = ["q1", "q3", "q12", "q18"];
const IN_PG_IVM = ["q1", "q3", "q5", "q6", "q9", "q10", "q12"];
const IN_TANSTACK = ["q3", "q6", "q12"];

/** The files of the tables that `queries` read, and the stream of sales. */
function open(run: Run, queries: string[]) {
  const sold = sales(run.data!);
  const fixed = fixedTables(queries).map((name) => [name, tableFile(run.data!, name)] as const);
  const files = { ...Object.fromEntries(fixed), orders: sold.orders, lineitem: sold.items };
  held.push(files, sold);
  return { files, sold };
}

/** Held to the end, since the files must count in both figures that `retained` is taken from. */
const held: unknown[] = [];

/** Fills the tables in one transaction. Making each chunk of rows is left out of the load. */
function fill(run: Run, db: Database, files: Record<string, TableFile>, asColumns = false): void {
  let start = performance.now();
  db.exec(SCHEMA);
  db.transaction(() => {
    for (const [name, file] of Object.entries(files)) {
      for (let from = 0; from < file.rows; from += CHUNK) {
        const paused = performance.now(), to = Math.min(from + CHUNK, file.rows);
        const chunk = asColumns ? file.columns(from, to) : rowsOf(file, from, to);
        start += performance.now() - paused;
        if (Array.isArray(chunk)) db.table(name).insert(chunk);
        else db.table(name).insertColumns(chunk);
      }
    }
  });
  run.record("load", "s", (performance.now() - start) / 1000);
}

function watch(run: Run, db: Database, query: string): Disposable {
  const digest = (changes: Iterable<readonly [readonly unknown[], number]>) =>
    run.output.defer(() => {
      for (const [row, weight] of changes) run.output.add(row.map(comparable), weight);
    });
  const live = db.live(query, [], { arrays: true });
  digest(live.snapshot().map((row) => [row, 1]));
  live.subscribe(digest);
  return live;
}

function writer(db: Database): Session {
  const orders = db.table("orders"), items = db.table("lineitem");
  return writing(({ oldOrders, oldItems, newOrders, newItems }) =>
    db.transaction(() => {
      for (const row of oldItems) items.delete([row.l_orderkey, row.l_linenumber]);
      for (const row of oldOrders) orders.delete(row.o_orderkey);
      if (newOrders.length > 0) orders.insert(newOrders);
      if (newItems.length > 0) items.insert(newItems);
    })
  );
}

async function live(run: Run, queries: string[]): Promise<void> {
  using db = await Database.open();
  const { files, sold } = open(run, queries), idle = retainedBytes();
  run.discountMemory();
  fill(run, db, files);
  await run.time("load", () => queries.map((query) => watch(run, db, query)));
  run.record("retained", "bytes", retainedBytes() - idle);
  await series(run, sold, writer(db));
}

async function fromColumns(run: Run, query: string): Promise<void> {
  using db = await Database.open();
  fill(run, db, open(run, [query]).files, true);
  await run.time("load", () => watch(run, db, query));
  // With no rounds, its peak is not comparable.
  run.omitMemory();
}

/** Each query by itself, one after another, on tables that are filled once. */
async function inTurn(run: Run): Promise<void> {
  using db = await Database.open();
  const { files, sold } = open(run, Object.values(TEXTS));
  run.discountMemory();
  fill(run, db, files);
  for (const [name, text] of Object.entries(TEXTS)) {
    run.output.value = 0;
    using _live = await run.time(`${name}: load`, () => watch(run, db, text));
    const rewind = await series(run, sold, writer(db), `${name}: `);
    await rewind();
  }
}

const duckdb = (groups: Record<string, string[]>) => async (run: Run) =>
  await (await import("./_tpch_duckdb.ts")).recompute(run, groups);

function workload(name: string, about: string, queries: string[]): Workload {
  const contenders = {
    tideline: (run: Run) => live(run, queries),
    duckdb: duckdb({ "": queries }),
  };
  return { name, about, ...GENERATED, batches: [1, 1000, 100_000], contenders };
}

function single([name, text]: [string, string]): Workload {
  const plain = workload(name, `Query ${name.slice(1)}.`, [text]);
  if (!IN_RUST.includes(name)) return { ...plain, covered: ["tideline", "duckdb"] };
  const contenders = {
    ...plain.contenders,
    "tideline-columns": (run: Run) => fromColumns(run, text),
    rust: rust("tpch", name),
    ...IN_DBSP.includes(name) && { dbsp: dbsp(name) },
    ...IN_PG_IVM.includes(name) && {
      "pg-ivm": async (run: Run) => await (await import("./_tpch_pglite.ts")).maintain(run, text),
    },
    ...IN_TANSTACK.includes(name) && {
      "tanstack-db": async (run: Run) =>
        await (await import("./_tpch_tanstack.ts")).maintain(run, name, fixedTables([text])),
    },
  };
  const covered = ["duckdb", "pg-ivm", "tanstack-db", ...name === "q3" ? [] : ["tideline-columns"]];
  const largest = { "pg-ivm": TPCH_SIZE, "tanstack-db": TPCH_SIZE };
  return { ...plain, contenders, covered, largest };
}

const each: Workload = {
  name: "each",
  about: "Each of the 22 queries in turn, on tables that are filled once. Its load is its start.",
  ...GENERATED,
  seconds: 0.1,
  contenders: {
    tideline: inTurn,
    duckdb: duckdb(
      Object.fromEntries(Object.entries(TEXTS).map(([name, text]) => [`${name}: `, [text]])),
    ),
  },
  covered: ["tideline", "duckdb"],
  // A round may cost a little more in larger tables, which miss the cache more.
  targets: Object.keys(TEXTS).map((name) => (
    { metric: `${name}: ${changes(1000)}`, against: { size: TPCH_SIZE }, atLeast: 0.5 }
  )),
};

export default [
  ...Object.entries(TEXTS).map(single),
  each,
  workload("all", "All 22 queries at once.", Object.values(TEXTS)),
];
