/**
 * Loops over floats, which do the arithmetic and comparisons of integers, scaled decimals, dates and
 * timestamps alike.
 *
 * Invariant: a float that is not `NaN` is the cell itself. `NaN` stands for anything else (a NULL, a
 * bigint, an overflow), spreads through each later step, and has that row evaluated on its own.
 *
 * @module
 */

import { type Column, newColumn } from "../../data/columns/column.ts";
import { thresholds } from "../../data/thresholds.ts";
import type { Arithmetic, Comparison } from "./expr.ts";

const spare: Float64Array[] = [];

/** Scratch space for `count` floats. Sharing it keeps an idle query from holding any. */
export function borrow(count: number): Float64Array {
  const floats = spare.pop();
  return floats !== undefined && floats.length >= count ? floats : new Float64Array(count);
}

/** Returns what `borrow` gave. */
export function giveBack(floats: Float64Array): void {
  spare.push(floats);
}

/** Reads those rows of a column. The same loop three times lets each see one kind of array. */
export function load(column: Column, rows: Int32Array, count: number, out: Float64Array): void {
  if (column instanceof Int32Array) { for (let i = 0; i < count; i++) out[i] = column[rows[i]]; }
  else if (column instanceof Float64Array) {
    for (let i = 0; i < count; i++) out[i] = column[rows[i]];
  } else {
    for (let i = 0; i < count; i++) {
      const cell = column[rows[i]];
      out[i] = typeof cell === "number" ? cell : NaN;
    }
  }
}

type Step = (a: Float64Array, b: Float64Array, count: number, limit: number) => void;

/** Each step, leaving its results in `a`. Adding zero gets rid of `-0`. */
export const STEPS: Readonly<Record<Arithmetic["step"], Step>> = {
  "+"(a, b, count, limit) {
    for (let i = 0; i < count; i++) a[i] = within(a[i] + b[i], limit);
  },
  "-"(a, b, count, limit) {
    for (let i = 0; i < count; i++) a[i] = within(a[i] - b[i], limit);
  },
  "*"(a, b, count, limit) {
    for (let i = 0; i < count; i++) {
      const x = a[i], y = b[i], product = x * y;
      a[i] = product !== 0 ? within(product, limit) : x === 0 || y === 0 ? 0 : NaN;
    }
  },
  "/"(a, b, count, limit) {
    for (let i = 0; i < count; i++) {
      const x = a[i], ratio = x / b[i];
      a[i] = ratio !== 0 ? within(ratio, limit) : x === 0 ? 0 : NaN;
    }
  },
  quotient(a, b, count, limit) {
    for (let i = 0; i < count; i++) a[i] = within(Math.trunc(a[i] / b[i]) + 0, limit);
  },
  "%"(a, b, count) {
    for (let i = 0; i < count; i++) a[i] = a[i] % b[i] + 0;
  },
};

function within(value: number, limit: number): number {
  return Math.abs(value) <= limit ? value : NaN;
}

// deno-fmt-ignore
/** For each comparison, whether it holds for less (1), for equal (2) and for greater (4). */
export const OUTCOMES: Readonly<Record<Comparison, number>> = {
  "<": 1, "=": 2, "<=": 3, ">": 4, "<>": 5, ">=": 6,
};

/**
 * Keeps in `kept` the rows whose floats have one of the `outcomes`, and gives how many there are.
 * It asks `decide` about those with a `NaN`.
 */
export function keepCompared(
  a: Float64Array,
  b: Float64Array,
  outcomes: number,
  rows: Int32Array,
  count: number,
  kept: Int32Array,
  decide: (row: number) => boolean,
): number {
  let size = 0;
  for (let i = 0; i < count; i++) {
    // No branch rests on the outcome, which is often hard to predict.
    const x = a[i], y = b[i], row = rows[i];
    const outcome = +(x < y) | +(x === y) << 1 | +(x > y) << 2;
    kept[size] = row;
    size += outcome === 0 ? +decide(row) : +((outcome & outcomes) !== 0);
  }
  return size;
}

/** The same for a column of integers and a constant, with no copy of either. */
export function keepBounded(
  column: Int32Array,
  bound: number,
  outcomes: number,
  rows: Int32Array,
  count: number,
  kept: Int32Array,
): number {
  let size = 0;
  for (let i = 0; i < count; i++) {
    const row = kept[size] = rows[i], x = column[row];
    size += outcomes >> +(x >= bound) + +(x > bound) & 1;
  }
  return size;
}

/** A new column of the floats, with what `other` gives for the place of each `NaN`. */
export function store(
  floats: Float64Array,
  count: number,
  other: (place: number) => unknown,
): Column {
  if (count >= thresholds.typed) {
    let at = 0;
    while (at < count && (floats[at] | 0) === floats[at]) at++;
    if (at === count) return new Int32Array(floats.subarray(0, count));
    while (at < count && floats[at] === floats[at]) at++;
    if (at === count) return floats.slice(0, count);
  }
  const cells = newColumn(count);
  for (let i = 0; i < count; i++) cells[i] = floats[i] === floats[i] ? floats[i] : other(i);
  return cells;
}
