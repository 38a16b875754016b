/**
 * Changes that have been made to tables, but that no dataflow may show until a transaction is over.
 * A dataflow that starts meanwhile is sent their opposite, so that it shows what the others do.
 *
 * @module
 */

import { range } from "../lower/stages.ts";
import type { Batch, Table } from "../tables/table.ts";

export class Withheld {
  readonly #changes: { readonly table: Table; readonly rows: Batch }[] = [];

  get isEmpty(): boolean {
    return this.#changes.length === 0;
  }

  /** Adds the changes that a table's heap has yet to settle. */
  add(table: Table): void {
    const { heap } = table;
    for (const rows of [...heap.select(heap.departed(), -1), ...heap.last(heap.appended)]) {
      // A selection keeps the columns that it has read, and so outlasts the rows' places.
      rows.columns(range(heap.width));
      this.#changes.push({ table, rows });
    }
  }

  /** What undoes those of a table. */
  opposite(of: Table): Batch[] {
    return this.#changes.filter(({ table }) => table === of).map(({ rows }) => ({
      length: rows.length,
      weights: rows.weights === 1 ? -1 : 1,
      columns: (indexes) => rows.columns(indexes),
    }));
  }

  /** Sends them all. */
  send(): void {
    for (const { table, rows } of this.#changes.splice(0)) {
      for (const reader of table.readers) reader.send(rows);
    }
  }
}
