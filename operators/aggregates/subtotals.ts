/**
 * Adds up a long message for each of a few groups in typed arrays, so that a group's own state is
 * touched once.
 *
 * Invariant: after `sum` has succeeded, a group's terms sum to exactly `high` plus `low`.
 *
 * @module
 */

import { type Column, ONES } from "../../data/columns/column.ts";

/** The most groups that it takes. */
export const FEW = 512;

/** The sums, by entry. Rounding loses nothing: what `high` drops, `low` keeps. */
export const high = /* @__PURE__ */ new Float64Array(FEW),
  low = /* @__PURE__ */ new Float64Array(FEW);
/** The total weights of the values that are not null, by entry. */
export const counts = /* @__PURE__ */ new Float64Array(FEW);

/** The total weights of all rows, by entry. */
export const totals = /* @__PURE__ */ new Float64Array(FEW);

/** Whether any row has an entry. */
export const seen = /* @__PURE__ */ new Uint8Array(FEW);

/** Fills `totals` and `seen`. Returns false unless all are 1 or -1, whose products are exact. */
export function weigh(
  entries: Int32Array,
  weights: Column<number>,
  length: number,
  groups: number,
): boolean {
  if (groups === 1 && weights === ONES) {
    totals[0] = length;
    seen[0] = 1;
    return true;
  }
  for (let entry = 0; entry < groups; entry++) totals[entry] = seen[entry] = 0;
  for (let row = 0; row < length; row++) {
    const weight = weights[row];
    if (weight * weight !== 1) return false;
    totals[entries[row]] += weight;
    seen[entries[row]] = 1;
  }
  return true;
}

/** Sums a column. Returns false if it has other than finite numbers and nulls, or needs more digits. */
export function sum(
  entries: Int32Array,
  values: Column,
  weights: Column<number>,
  length: number,
  groups: number,
): boolean {
  if (values instanceof Int32Array) return sumIntegers(entries, values, weights, length, groups);
  for (let entry = 0; entry < groups; entry++) high[entry] = low[entry] = counts[entry] = 0;
  for (let row = 0; row < length; row++) {
    const value = values[row], entry = entries[row], weight = weights[row];
    if (typeof value !== "number") {
      if (value === null || value === undefined) continue;
      return false;
    }
    const before = high[entry], term = value * weight, after = high[entry] = before + term;
    const lost = lostIn(before, term, after);
    counts[entry] += weight;
    if (lost === 0) continue;
    const rest = low[entry];
    if (lostIn(rest, lost, low[entry] = rest + lost) !== 0) return false;
  }
  return true;
}

// These have no nulls, and too few digits to lose any.
function sumIntegers(
  entries: Int32Array,
  values: Int32Array,
  weights: Column<number>,
  length: number,
  groups: number,
): boolean {
  for (let entry = 0; entry < groups; entry++) high[entry] = low[entry] = 0;
  for (let entry = 0; entry < groups; entry++) counts[entry] = totals[entry];
  for (let row = 0; row < length; row++) high[entries[row]] += values[row] * weights[row];
  return length < 2 ** 22;
}

// What rounding took from `sum`, which is `a + b`; NaN if that is not finite.
function lostIn(a: number, b: number, sum: number): number {
  const taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}
