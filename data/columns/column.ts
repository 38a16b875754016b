import { thresholds } from "../thresholds.ts";
import { newColumn } from "../table/arrays.ts";

export { newColumn, resized, touch } from "../table/arrays.ts";

/**
 * One field of many rows: a plain array, or for many numbers an `Int32Array` or `Float64Array`.
 * It may be longer than the rows in use, may be shared, and is never changed once handed on.
 * @internal
 */
export interface Column<X = unknown> {
  /** The field of row `index`. */
  [index: number]: X;
  /** At least the number of rows. */
  readonly length: number;
}

/** The usual number of rows in a large message or page. */
export const CHUNK = 4096;

/** The first `length` rows as a typed array, if there are many and all are numbers. */
export function numeric<X>(source: X[], length: number): Column<X> | undefined {
  if (length < thresholds.typed || typeof source[0] !== "number") return undefined;
  const whole = new Int32Array(length);
  if (copyIntegers(source, whole)) return whole as Column as Column<X>;
  const floats = new Float64Array(length);
  return copyNumbers(source, floats) ? floats as Column as Column<X> : undefined;
}

/** The column as a typed array, if `numeric` gives one. */
export function pack<X>(column: Column<X>, length: number): Column<X> {
  return (Array.isArray(column) ? numeric(column, length) : undefined) ?? column;
}

function copyIntegers(source: unknown[], target: Int32Array): boolean {
  for (let i = 0; i < target.length; i++) {
    const value = source[i];
    if (typeof value !== "number" || (target[i] = value | 0) !== value) return false;
  }
  return true;
}

function copyNumbers(source: unknown[], target: Float64Array): boolean {
  for (let i = 0; i < target.length; i++) {
    const value = source[i];
    if (typeof value !== "number") return false;
    target[i] = value;
  }
  return true;
}

/** A column of the `count` rows whose numbers are in `rows`, from `start` on. */
export function select<X>(
  column: Column<X>,
  rows: Column<number>,
  start: number,
  count: number,
): Column<X> {
  if (count >= thresholds.typed && column instanceof Int32Array) {
    const integers = new Int32Array(count);
    gather(column, rows, start, integers);
    return integers as Column as Column<X>;
  }
  const chosen = newColumn<X>(count);
  for (let i = 0; i < count; i++) chosen[i] = column[rows[start + i]];
  return column instanceof Float64Array ? pack(chosen, count) : chosen;
}

function gather(from: Int32Array, rows: Column<number>, start: number, to: Int32Array): void {
  for (let i = 0; i < to.length; i++) to[i] = from[rows[start + i]];
}

/** How many of the first `length` rows, from the start, are `value`. */
export function leading<X>(column: Column<X>, length: number, value: X): number {
  let count = 0;
  while (count < length && column[count] === value) count++;
  return count;
}

/** Moves the first `length` rows out of scratch space, leaving it no reference to them. */
export function take<X>(scratch: X[], length: number): Column<X> {
  const typed = numeric(scratch, length);
  if (typed !== undefined) return typed;
  const column = newColumn<X>(length);
  for (let i = 0; i < length; i++) {
    column[i] = scratch[i];
    scratch[i] = undefined as X;
  }
  return column;
}

/** The weights of a message, of up to twice `CHUNK` rows, in which all are 1. */
export const ONES: Column<number> = /* @__PURE__ */ new Int32Array(2 * CHUNK).fill(1);
