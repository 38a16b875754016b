/**
 * Columns of several fields.
 *
 * Invariant: `Tuples` mean the same as a plain column of arrays, their boxed form: they hash, compare
 * and encode alike. So whatever cannot work on fields boxes them, and whatever wants fields splits them.
 *
 * @module
 */

import { type Column, newColumn } from "./column.ts";

/** Rows of cells, as one column for each field. */
export interface RowBatch {
  /** How many rows there are. */
  readonly length: number;
  /** The fields. */
  readonly columns: readonly Column[];
}

/** The cells of one row, as an array. */
export function tupleAt(columns: readonly Column[], row: number): unknown[] {
  if (columns.length === 0) return [];
  const cells = newColumn(columns.length);
  for (let field = 0; field < columns.length; field++) cells[field] = columns[field][row];
  return cells;
}

/** The first `length` rows of `columns`, as a column of arrays. */
export function box(columns: readonly Column[], length: number): Column<unknown[]> {
  const rows = newColumn<unknown[]>(length);
  for (let row = 0; row < length; row++) rows[row] = tupleAt(columns, row);
  return rows;
}

/** The `width` fields of a column of arrays. */
export function split(rows: Column, length: number, width: number): Column[] {
  const columns: Column[] = [];
  for (let field = 0; field < width; field++) {
    const column = columns[field] = newColumn(length);
    for (let row = 0; row < length; row++) column[row] = (rows[row] as unknown[])[field];
  }
  return columns;
}
