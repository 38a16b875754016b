/**
 * Columns of several fields.
 *
 * Invariant: `Tuples` mean the same as a plain column of arrays, their boxed form: they hash, compare
 * and encode alike. So whatever cannot work on fields boxes them, and whatever wants fields splits them.
 *
 * @module
 */

import { equals } from "../values/compare.ts";
import { hash, LIST_SEED } from "../values/hash.ts";
import { absorb, mix } from "../values/mix.ts";
import { type Column, newColumn, pack, resized, select } from "./column.ts";

/** Rows of cells, as one column for each field. */
export interface RowBatch {
  /** How many rows there are. */
  readonly length: number;
  /** The fields. */
  readonly columns: readonly Column[];
}

/** Stands where a column of arrays would. It cannot be indexed: read its `columns`, or `box` it. */
export class Tuples implements Column<unknown[]>, RowBatch {
  [index: number]: never;

  /** Wraps fields that have at least `length` rows each. */
  constructor(readonly length: number, readonly columns: readonly Column[]) {}
}

/** The columns at `fields`. */
export function pickColumns(columns: readonly Column[], fields: readonly number[]): Column[] {
  if (fields.length === 0) return [];
  const picked = newColumn<Column>(fields.length);
  for (let i = 0; i < fields.length; i++) picked[i] = columns[fields[i]];
  return picked;
}

/** The cells of one row, as an array. */
export function tupleAt(columns: readonly Column[], row: number): unknown[] {
  if (columns.length === 0) return [];
  const cells = newColumn(columns.length);
  for (let field = 0; field < columns.length; field++) cells[field] = columns[field][row];
  return cells;
}

/** A row of any column, boxed. */
export function valueAt(column: Column, row: number): unknown {
  return column instanceof Tuples ? tupleAt(column.columns, row) : column[row];
}

/** The first `length` rows of any column, in one that can be indexed. */
export function box(column: Column, length: number): Column {
  if (!(column instanceof Tuples)) return column;
  const rows = newColumn<unknown[]>(length);
  for (let row = 0; row < length; row++) rows[row] = tupleAt(column.columns, row);
  return rows;
}

/** The `width` fields of `Tuples`, or of a column of arrays. */
export function split(rows: Column, length: number, width: number): readonly Column[] {
  if (rows instanceof Tuples) return rows.columns;
  const columns: Column[] = [];
  for (let field = 0; field < width; field++) {
    const column = columns[field] = newColumn(length);
    for (let row = 0; row < length; row++) column[row] = (rows[row] as unknown[])[field];
  }
  return columns;
}

/** Keys or values of `width` cells, however they came: bare if there is one, and else as `Tuples`. */
export function unbox(part: Column, length: number, width: number): Column {
  return width === 1 || part instanceof Tuples
    ? part
    : new Tuples(length, split(part, length, width));
}

/** `select`, for any column. */
export function selectAny(
  column: Column,
  rows: Column<number>,
  start: number,
  count: number,
): Column {
  if (!(column instanceof Tuples)) return select(column, rows, start, count);
  return new Tuples(count, column.columns.map((field) => select(field, rows, start, count)));
}

/** `pack`, for any column. */
export function packAny(column: Column, length: number): Column {
  if (!(column instanceof Tuples)) return pack(column, length);
  return new Tuples(length, column.columns.map((field) => pack(field, length)));
}

/** `resized`, for any column. */
export function resizeAny(column: Column, length: number, capacity: number): Column {
  if (!(column instanceof Tuples)) return resized(column, length, capacity);
  return new Tuples(capacity, column.columns.map((field) => resized(field, length, capacity)));
}

/** Writes to `hashes` the `hash` that each of `count` rows, from `start` on, would have boxed. */
export function hashTuples(
  columns: readonly Column[],
  start: number,
  count: number,
  hashes: Int32Array,
): void {
  hashes.fill(LIST_SEED, 0, count);
  for (let field = 0; field < columns.length; field++) {
    absorbField(columns[field], start, count, hashes);
  }
  mixAll(hashes, count);
}

function mixAll(hashes: Int32Array, count: number): void {
  for (let i = 0; i < count; i++) hashes[i] = mix(hashes[i]);
}

function absorbField(column: Column, start: number, count: number, hashes: Int32Array): void {
  for (let i = 0; i < count; i++) hashes[i] = absorb(hashes[i], hash(column[start + i]));
}

/** The `hash` of the array of `width` adjacent cells. */
export function hashCells(cells: readonly unknown[], at: number, width: number): number {
  let state = LIST_SEED;
  for (let i = 0; i < width; i++) state = absorb(state, hash(cells[at + i]));
  return mix(state);
}

/** Whether two runs of `width` adjacent cells are equal. */
export function sameCells(
  cells: readonly unknown[],
  at: number,
  others: readonly unknown[],
  from: number,
  width: number,
): boolean {
  for (let i = 0; i < width; i++) if (!equals(cells[at + i], others[from + i])) return false;
  return true;
}

/** Copies `count` rows of a column, from `start` on, to every `stride`th of `cells` from `at` on. */
export function scatter(
  column: Column,
  start: number,
  count: number,
  cells: unknown[],
  at: number,
  stride: number,
): void {
  for (let i = 0; i < count; i++, at += stride) cells[at] = column[start + i];
}
