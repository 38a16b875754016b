import type { Lattice } from "../lattice/lattice.ts";
import { natural } from "../lattice/natural.ts";
import type { Algebra } from "../data/weights/algebra.ts";
import { History } from "./history.ts";

/**
 * Sorts `[record, time, weight]` updates in place, adds up those with one record and time, and drops
 * zeros. Those before position `from` are left alone. Returns the same array.
 */
export function consolidateUpdates<D, T, W>(
  updates: [record: D, time: T, weight: W][],
  lattice: Lattice<T>,
  weights: Algebra<W>,
  from = 0,
): [record: D, time: T, weight: W][] {
  const rows = new History<D, T, W>(lattice, weights);
  for (const [record, time, weight] of updates.slice(from)) {
    if (!weights.isZero(weight)) rows.push(record, time, weight);
  }
  rows.consolidate();
  updates.splice(from);
  for (let i = 0; i < rows.length; i++) {
    updates.push([rows.vals[i], rows.times[i], rows.weights[i]]);
  }
  return updates;
}

/** Like `consolidateUpdates`, for `[record, weight]` entries. */
export function consolidate<D, W>(
  entries: [record: D, weight: W][],
  weights: Algebra<W>,
  from = 0,
): [record: D, weight: W][] {
  const timed = entries.slice(from).map(([record, weight]): [D, number, W] => [record, 0, weight]);
  consolidateUpdates(timed, natural, weights);
  entries.splice(from);
  for (const [record, , weight] of timed) entries.push([record, weight]);
  return entries;
}
