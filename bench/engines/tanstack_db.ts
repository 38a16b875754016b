// deno-lint-ignore-file no-import-prefix -- peers stay out of the package's import map
/** TanStack DB, used as its React hook uses it, which pools the queries that it can. */
import * as db from "npm:@tanstack/db@0.15.2";
import type { Row, Store } from "../harness/store.ts";

export const { eq, Query } = db;

/** A collection with an index on each of `fields`, and the quickest way to write to it. */
export function synced<R extends { id: number }>(rows: readonly R[], fields: readonly (keyof R)[]) {
  let write!: (type: "insert" | "update", values: readonly R[]) => void;
  const collection = db.createCollection<R, number>({
    getKey: ({ id }) => id,
    startSync: true,
    sync: {
      rowUpdateMode: "full",
      sync(to) {
        write = (type, values) => {
          to.begin();
          for (const value of values) to.write({ type, value });
          to.commit();
        };
        write("insert", rows);
        to.markReady();
      },
    },
  });
  for (const field of fields) {
    collection.createIndex((row) => (row as R)[field], { indexType: db.BTreeIndex });
  }
  return { collection, update: (row: R) => write("update", [row]) };
}

/** Shows the rows of a query now, and after each change. */
export function watch<R>(query: unknown, show: (rows: readonly R[]) => void): void {
  const observer = db.createLiveQueryObserver(db.resolveLiveQueryValue(query), {
    mode: "wholesale",
  });
  const read = () => show(observer.getSnapshot().data as R[]);
  observer.subscribe(read);
  read();
}

export { db };

type Rows = db.Collection<Row, number>;

/**
 * A store with a collection for each of `tables`, written to by its sync interface. `shape` gives
 * the row for the digest, from a row of the live query.
 */
export function tanstackStore<Result>(
  tables: Record<string, { key: (row: Row) => number; indexes?: readonly string[] }>,
  query: (collections: Record<string, Rows>) => db.QueryBuilder<db.Context>,
  shape: (row: Result) => unknown[],
): Store {
  const collections: Record<string, Rows> = {};
  const writers: Record<string, Parameters<db.SyncConfig<Row, number>["sync"]>[0]> = {};
  for (const [name, { key, indexes = [] }] of Object.entries(tables)) {
    collections[name] = db.createCollection<Row, number>({
      getKey: key,
      startSync: true,
      sync: { rowUpdateMode: "full", sync: (to) => void (writers[name] = to).markReady() },
    });
    for (const field of indexes) {
      collections[name].createIndex((row) => row[field], { indexType: db.BTreeIndex });
    }
  }
  // A transaction is of one collection, so each that is written to commits by itself.
  const begun = new Set<typeof writers[string]>();
  const writerOf = (table: string) => {
    const writer = writers[table];
    if (!begun.has(writer)) begun.add(writer), writer.begin();
    return writer;
  };
  return {
    transaction(write) {
      write();
      for (const writer of begun) writer.commit();
      begun.clear();
    },
    insert(table, rows) {
      const writer = writerOf(table);
      for (const value of rows) writer.write({ type: "insert", value });
    },
    delete(table, rows) {
      const writer = writerOf(table), { key } = tables[table];
      for (const row of rows) writer.write({ type: "delete", key: key(row) });
    },
    watch(show) {
      const live = db.createLiveQueryCollection({ query: query(collections), startSync: true });
      live.subscribeChanges((changes) => {
        for (const { type, value, previousValue } of changes) {
          if (type === "update") show(shape(previousValue as Result), -1);
          show(shape(value as Result), type === "delete" ? -1 : 1);
        }
      }, { includeInitialState: true });
    },
  };
}
