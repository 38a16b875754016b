/**
 * A pile is a bag's entries in no order, three cells each: a sort key, a value and a positive
 * weight. Equal entries may be apart.
 *
 * @module
 */

import { newColumn } from "../../data/columns/column.ts";
import { thresholds } from "../../data/thresholds.ts";
import { compare } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Ordering } from "./order.ts";

// How many entries are sampled to find one near the middle.
const SAMPLE = 7;
// Up to this many are sorted by insertion.
const FEW = 6;

// Room for a full pile. No comparison uses a bag, so all share these.
const ROOM = 1024;
const positions = /* @__PURE__ */ new Int32Array(ROOM),
  spare = /* @__PURE__ */ new Int32Array(ROOM);
// For each entry a number that orders it among most others, or NaN.
const ranks = /* @__PURE__ */ new Float64Array(ROOM);

/** The most entries in a leaf that is made from a pile, which leaves it room to grow. */
export function leafLength(): number {
  return thresholds.node * 3 >> 2;
}

/** The most entries in a pile: as many as a branch of such leaves holds. */
export function pileLength(): number {
  return thresholds.node * leafLength();
}

/** The entries in order, with the equal ones added up. */
export function sorted(pile: readonly unknown[], order: Ordering): unknown[] {
  const count = rank(pile, order), cells = newColumn(pile.length);
  sort(pile, order, 0, count);
  let end = 0;
  for (let i = 0; i < count; i++) {
    const at = 3 * positions[i];
    if (i > 0 && side(pile, order, positions[i - 1], positions[i]) === 0) {
      cells[end - 1] = integers.plus(cells[end - 1] as number, pile[at + 2] as number);
    } else for (let cell = 0; cell < 3; cell++) cells[end++] = pile[at + cell];
  }
  return end === cells.length ? cells : cells.slice(0, end);
}

/**
 * Moves about the greater half of the entries to a new pile, which starts with its least. If entries
 * repeat, and so are better added up, it does nothing.
 */
export function halve(pile: unknown[], order: Ordering): unknown[] | undefined {
  const count = rank(pile, order);
  for (let i = 0; i < SAMPLE; i++) positions[i] = (i + 0.5) * count / SAMPLE;
  sort(pile, order, 0, SAMPLE);
  for (let i = 1; i < SAMPLE; i++) {
    if (side(pile, order, positions[i - 1], positions[i]) === 0) return undefined;
  }
  const pivot = positions[SAMPLE >> 1];
  let low = 0, high = 0;
  for (let i = 0; i < count; i++) {
    if (i === pivot) continue;
    // Both are written, and one kept, since a branch would be unpredictable.
    const isLess = Number(side(pile, order, i, pivot) < 0);
    positions[low] = spare[high + 1] = i;
    low += isLess;
    high += 1 - isLess;
  }
  spare[0] = pivot;
  const greater = newColumn(3 * (high + 1));
  gather(pile, spare, high + 1, greater);
  gather(pile, positions, low, pile);
  pile.length = 3 * low;
  return greater;
}

function gather(from: readonly unknown[], entries: Int32Array, count: number, to: unknown[]): void {
  for (let i = 0; i < count; i++) {
    const at = 3 * entries[i];
    to[3 * i] = from[at];
    to[3 * i + 1] = from[at + 1];
    to[3 * i + 2] = from[at + 2];
  }
}

// Sets `ranks` and `positions`, and returns the number of entries.
function rank(pile: readonly unknown[], { sign }: Ordering): number {
  const count = pile.length / 3 | 0;
  for (let i = 0; i < count; i++) {
    const key = pile[3 * i];
    ranks[positions[i] = i] = typeof key === "number" ? sign * key : NaN;
  }
  return count;
}

function side(pile: readonly unknown[], order: Ordering, a: number, b: number): number {
  return ranks[a] - ranks[b] || order.compare(pile[3 * a], pile[3 * b]) ||
    (order.ties as typeof compare ?? compare)(pile[3 * a + 1], pile[3 * b + 1]);
}

// The platform's sort would call back for each comparison, which costs more than the comparison.
function sort(pile: readonly unknown[], order: Ordering, start: number, end: number): void {
  if (end - start <= FEW) {
    for (let i = start + 1; i < end; i++) {
      const entry = positions[i];
      let at = i;
      for (; at > start && side(pile, order, positions[at - 1], entry) > 0; at--) {
        positions[at] = positions[at - 1];
      }
      positions[at] = entry;
    }
    return;
  }
  const middle = (start + end) >> 1, count = middle - start;
  sort(pile, order, start, middle);
  sort(pile, order, middle, end);
  if (side(pile, order, positions[middle - 1], positions[middle]) <= 0) return;
  for (let i = 0; i < count; i++) spare[i] = positions[start + i];
  let i = 0, at = start;
  for (let j = middle; i < count && j < end; at++) {
    const left = spare[i], right = positions[j], turns = Number(side(pile, order, right, left) < 0);
    positions[at] = left + (right - left) * turns;
    j += turns;
    i += 1 - turns;
  }
  while (i < count) positions[at++] = spare[i++];
}
