// deno-lint-ignore-file no-import-prefix -- peers stay out of the package's import map
/** Rindle's WebAssembly engine, through its store. */
import * as rindle from "npm:@rindle/wasm@0.9.0";
import type { Store } from "../harness/store.ts";

export { rindle };

/** A row of a view, as its cells in the table's order, and the rows nested in it. */
export interface Node {
  readonly row: readonly unknown[];
  readonly rels: readonly { readonly children: readonly Node[] }[];
}

/** A store whose query only gains and loses whole rows. `shape` gives a row for the digest. */
export async function rindleStore<S extends rindle.ColsMap>(
  schema: rindle.Schema<S>,
  query: (root: rindle.Store<S>["query"]) => { materialize(): unknown },
  shape: (node: Node) => unknown[],
): Promise<Store> {
  const store = await rindle.createWasmStore(schema);
  let tx: Record<"add" | "remove", (table: string, row: object) => void>;
  return {
    offHeap: true,
    // The local backend has committed and told its listeners by the time that `write` returns.
    transaction: (write) => void store.write((open) => (tx = open as typeof tx, write())),
    insert: (table, rows) => rows.forEach((row) => tx.add(table, row)),
    delete: (table, rows) => rows.forEach((row) => tx.remove(table, row)),
    watch(show) {
      store.subscribeChanges((_query, event) => {
        if (event.type === "hello") return;
        for (const { op, path } of event.type === "snapshot" ? event.adds : event.events) {
          if (op.tag === "edit" || path.length > 0) {
            throw new Error("Cannot digest a change: it is inside a row of the view");
          }
          show(shape(op.node!), op.tag === "add" ? 1 : -1);
        }
      }, { removedSubtree: true });
      query(store.query).materialize();
    },
  };
}
