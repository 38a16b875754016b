/**
 * The state of `min` and `max`. Most groups are small and most values never come near an end, so the
 * values wait unsorted in the state's own array until there are too many, and then go to a tree.
 *
 * Invariant: the array is the tree, if any, the two ends, where known, the index after the unsorted
 * values, and then one cell for each copy of one; spare cells are null. A value of negative weight
 * is in the tree, and not among those.
 *
 * @module
 */

import { thresholds } from "../../data/thresholds.ts";
import { compare } from "../../data/values/mod.ts";
import { addValue, type Values } from "./values.ts";

const TREE = 0, END = 3, UNSORTED = 4;
// The length that the array starts with.
const SMALL = 12;

/** Where the least value is cached. */
export const LEAST = 1;
/** Where the greatest value is cached. */
export const MOST = 2;

/** The state with `weight` more copies of `value`, or `undefined` if it is then empty. */
export function addCandidate(
  // With room for a few, since an array that has to grow takes twice as much.
  cells: unknown[] = [null, null, null, UNSORTED, null, null, null, null, null, null, null, null],
  value: unknown,
  weight: number,
): unknown[] | undefined {
  const least = cells[LEAST], most = cells[MOST], end = cells[END] as number;
  // For these, `indexOf` finds what is equal as data.
  const plain = typeof value !== "object" && value === value;
  if (plain && weight === 1 && cells[TREE] === null && end < UNSORTED + thresholds.unsorted) {
    const first = end === UNSORTED;
    cells[end] = value;
    cells[END] = end + 1;
    if (first || (least !== null && compare(value, least) < 0)) cells[LEAST] = value;
    if (first || (most !== null && compare(value, most) > 0)) cells[MOST] = value;
    return cells;
  }
  if (least !== null && compare(value, least) <= 0) cells[LEAST] = null;
  if (most !== null && compare(value, most) >= 0) cells[MOST] = null;
  for (let at; plain && weight < 0 && (at = cells.indexOf(value, UNSORTED)) >= 0; weight++) {
    const last = pop(cells);
    if (at < (cells[END] as number)) cells[at] = last;
  }
  let tree = (cells[TREE] ?? undefined) as Values | undefined;
  if (weight !== 0) tree = addValue(tree, value, weight);
  // A group that has outgrown the array leaves it a value at a time, so that no change takes long.
  if (tree !== undefined && cells[END] !== UNSORTED) tree = addValue(tree, pop(cells), 1);
  cells[TREE] = tree ?? null;
  return cells[END] === UNSORTED && cells[TREE] === null ? undefined : cells;
}

function pop(cells: unknown[]): unknown {
  const at = --(cells[END] as number), value = cells[at];
  if (at < SMALL) cells[at] = null;
  else cells.pop();
  return value;
}

/** The least or the greatest value, or null if there is none. */
export function extreme(cells: unknown[] | undefined, end: typeof LEAST | typeof MOST): unknown {
  if (cells === undefined) return null;
  if (cells[end] !== null) return cells[end];
  const tree = cells[TREE] as Values | null, beyond = end === LEAST ? -1 : 1;
  let best = tree?.size ? tree.keyAt(end === LEAST ? 0 : tree.size - 1) : null;
  for (let at = UNSORTED; at < (cells[END] as number); at++) {
    if (best === null || compare(cells[at], best) === beyond) best = cells[at];
  }
  return cells[end] = best;
}
