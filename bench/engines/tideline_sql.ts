/** Tideline through `Database`, at default settings. */
import type { Run } from "../harness/run.ts";
import { type Feed, slideStore } from "../harness/store.ts";

/** The contender for `query`, over tables whose key is `id`. `shape` nests a row for the digest. */
export function tidelineSql(
  schema: string,
  feeds: (run: Run) => Feed[],
  query: string,
  shape = (row: readonly unknown[]): readonly unknown[] => row,
): (run: Run) => Promise<void> {
  return async (run) => {
    // Imported here, so that the other contenders of a suite do not load the parser.
    const { Database } = await import("@tideline/dataflow/sql");
    using db = await Database.open();
    db.exec(schema);
    await slideStore(run, {
      transaction: (write) => db.transaction(write),
      insert: (table, rows) => db.table(table).insert(rows),
      delete(table, rows) {
        const handle = db.table(table);
        for (const row of rows) handle.delete(row.id);
      },
      watch(show) {
        const live = db.live<unknown[]>(query, [], { arrays: true });
        for (const row of live.snapshot()) show(shape(row), 1);
        live.subscribe((changes) => {
          for (const [row, weight] of changes) show(shape(row), weight);
        });
      },
    }, feeds(run));
  };
}
