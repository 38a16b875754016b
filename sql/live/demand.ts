/**
 * The part of a table that a family's subscribers have asked for by the keys of an index, so that
 * opening a query costs the rows that it picks, and not a pass over the table.
 *
 * Invariant: its readers have exactly the table's rows with one of `#keys`, or, once it is complete,
 * all of them. Keys are never taken back, so no row is looked up twice.
 *
 * @module
 */

import { newColumn, select } from "../../data/columns/column.ts";
import { KeyTable } from "../../data/table/key_table.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import { keysOf, type Lookup } from "../statements/lookup.ts";
import type { Batch, Reader, Table } from "../tables/table.ts";
import { keyMaker } from "../types/order.ts";
import type { Cell } from "../types/type.ts";

// Keys may outnumber the rows by this many, before the whole table is the smaller thing to hold.
const SPARE_KEYS = 1000;

export class Demand implements Reader {
  readonly name: string;
  readonly readers: Set<Reader> = new Set();
  readonly #lookup: Lookup;
  // For each column of the index, what makes one value of those that SQL finds equal.
  readonly #canonical: (((cell: Cell) => unknown) | undefined)[];
  #keys: KeyTable<unknown, true> | undefined = new KeyTable();

  constructor(readonly table: Table, lookup: Lookup) {
    this.name = table.name;
    this.#lookup = lookup;
    this.#canonical = lookup.index.columns.map((i) => keyMaker(table.columns[i].type));
  }

  /** Adds a subscriber's rows, if the index can find them. The table must have no open changes. */
  widen(bindings: Bindings): boolean {
    const { table } = this, { index } = this.#lookup, known = this.#keys;
    if (known === undefined) return true;
    // An index that has been dropped is no longer kept up.
    if (!table.definition.indexes.some(({ entries }) => entries === index)) return false;
    const keys = keysOf(table, this.#lookup, bindings), rows: number[] = [];
    if (keys === undefined || known.size + keys.length > table.rows + SPARE_KEYS) return false;
    for (const cells of keys) {
      const key = this.#keyOf((i) => cells[i]);
      if (cells.includes(null) || known.get(key)) continue;
      known.set(key, true);
      for (const row of index.findAll(cells)) rows.push(row);
    }
    for (const found of table.heap.select(rows)) this.#pass(found);
    return true;
  }

  /** Adds the rest of the table, which `all` gives. */
  complete(all: () => readonly Batch[]): void {
    if (this.#keys === undefined) return;
    for (const rows of all()) this.#sift(rows, false);
    this.#keys = undefined;
  }

  send(rows: Batch): void {
    if (this.#keys === undefined) this.#pass(rows);
    else this.#sift(rows, true);
  }

  #keyOf(cellAt: (column: number) => Cell): unknown {
    const canonical = this.#canonical, key = newColumn(canonical.length);
    for (let i = 0; i < canonical.length; i++) key[i] = canonical[i]?.(cellAt(i)) ?? cellAt(i);
    return canonical.length === 1 ? key[0] : key;
  }

  // Passes on the rows that are in demand, or those that are not.
  #sift(rows: Batch, inDemand: boolean): void {
    const keys = this.#keys!,
      columns = rows.columns(this.#lookup.index.columns),
      kept: number[] = [];
    let row = 0;
    const cellAt = (i: number) => columns[i][row] as Cell;
    for (; row < rows.length; row++) {
      if ((keys.get(this.#keyOf(cellAt)) === true) === inDemand) kept.push(row);
    }
    const { length } = kept, { weights } = rows;
    if (length === rows.length) return this.#pass(rows);
    if (length === 0) return;
    this.#pass({
      length,
      weights: typeof weights === "number" ? weights : select(weights, kept, 0, length),
      columns: (indexes) => rows.columns(indexes).map((cells) => select(cells, kept, 0, length)),
    });
  }

  #pass(rows: Batch): void {
    for (const reader of this.readers) reader.send(rows);
  }
}
