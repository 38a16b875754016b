/** The sliding window of `window.ts`, for engines that keep tables by key. */
import { retainedBytes } from "./memory.ts";
import type { Run } from "./run.ts";
import { CHUNK, rowsOf, series, type Table } from "./window.ts";

export type Row = Record<string, number | string>;

/** Empty tables, and a query that is not yet started. */
export interface Store {
  /** Commits the writes that `write` makes. */
  transaction(write: () => void): void;
  insert(table: string, rows: readonly Row[]): void;
  delete(table: string, rows: readonly Row[]): void;
  /** Starts the query, and shows its rows and then their changes. */
  watch(show: (row: readonly unknown[], weight: number) => void): void;
  /** Its state is not in JavaScript's heap, so `retained` would miss it. */
  readonly offHeap?: boolean;
}

/** Rows, and the table that each belongs in. */
export type Feed = readonly [rows: Table<Row>, tableOf: (row: Row) => string];

/** Each of `tables` under its name, with the row's number as the key `id`. */
export function numbered(tables: Record<string, Table<object>>): Feed[] {
  return Object.entries(tables).map(([name, { rows, row }]) => [
    { rows, row: (id) => ({ id, ...row(id) }) },
    () => name,
  ]);
}

/** Fills the tables in one commit, starts the query, and slides a window over the first feed. */
export async function slideStore(
  run: Run,
  store: Store,
  feeds: readonly Feed[],
  show = (row: readonly unknown[], weight: number) => run.output.add(row, weight),
): Promise<void> {
  const idle = retainedBytes();
  let start = performance.now();
  store.transaction(() => {
    for (const [table, tableOf] of feeds) {
      for (let from = 0; from < table.rows; from += CHUNK) {
        const paused = performance.now();
        const chunk = Map.groupBy(rowsOf(table, from, Math.min(from + CHUNK, table.rows)), tableOf);
        start += performance.now() - paused;
        for (const [name, rows] of chunk) store.insert(name, rows);
      }
    }
  });
  store.watch(show);
  run.record("load", "s", (performance.now() - start) / 1000);
  run.check("load", run.output.value);
  if (!store.offHeap) run.record("retained", "bytes", retainedBytes() - idle);

  const [[table, tableOf]] = feeds;
  let gone: Record<string, Row[]> = {}, added: Record<string, Row[]> = {};
  const update = (row: Row, weight: number) =>
    void ((weight < 0 ? gone : added)[tableOf(row)] ??= []).push(row);
  const write = () => {
    for (const name in gone) store.delete(name, gone[name]);
    for (const name in added) store.insert(name, added[name]);
    gone = {}, added = {};
  };
  await series(run, table, { inputs: [{ update }], commit: () => store.transaction(write) });
}
