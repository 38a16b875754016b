// deno-lint-ignore-file no-import-prefix -- peers stay out of the package's import map
/** TanStack DB, used as its React hook uses it, which pools the queries that it can. */
import * as db from "npm:@tanstack/db@0.15.2";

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
