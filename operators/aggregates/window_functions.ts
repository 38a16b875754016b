/**
 * The functions of a row's place among the others of its partition. Each says what its figure is,
 * and which rows that depends on, so that a change need not visit the rest.
 *
 * @module
 */

import type { Summariser } from "./bag.ts";
import type { Bound, Cursor, Row, Slot } from "./partition.ts";

/** The rows around the current one that a function reads. */
export interface Frame {
  /** Where it starts. */
  readonly start: Bound;
  /** Where it ends, inclusively. */
  readonly end: Bound;
  /** Leaves out the current row, all of its peers, or those other than itself. */
  readonly exclude?: "row" | "group" | "ties";
}

/**
 * A figure for each row. It depends on the rows from `back` up to `front` and, beyond those, on the
 * rows at an end that it `carries` from: but then only by way of the figure of the row on that side,
 * so that where one figure stays as it was, the next ones do too.
 */
export interface WindowFunction {
  /** The figure of the row at a position: data, and never `undefined`. */
  figure(rows: Cursor, position: number): unknown;
  /** The first position that it depends on directly. It never falls as `position` rises. */
  back(rows: Cursor, position: number): number;
  /** The position after the last such, likewise. */
  front(rows: Cursor, position: number): number;
  /** Whether it carries from the start of the partition, and from its end. */
  readonly carries: readonly [fromStart: boolean, fromEnd: boolean];
  /** Whether peers always have one figure. */
  readonly byPeers?: boolean;
  /** Whether it needs the groups of peers counted. */
  readonly countsGroups?: boolean;
  /** Positions, ascending, across which nothing carries. */
  breaks?(size: number): number[];
}

const itself = (_: unknown, position: number) => position;
const next = (_: unknown, position: number) => position + 1;
const ONWARDS = { back: itself, front: next, carries: [true, false] } as const;

/** The row's position, from 1. */
export function rowNumber(): WindowFunction {
  return { ...ONWARDS, figure: next };
}

/** The position of the row's first peer, from 1. */
export function rank(): WindowFunction {
  return {
    ...ONWARDS,
    figure: (rows, position) => rows.peersStart(position) + 1,
    back: (rows, position) => rows.peersStart(position),
    byPeers: true,
  };
}

/** The number of the row's group of peers, from 1. */
export function denseRank(): WindowFunction {
  const figure = (rows: Cursor, position: number) => rows.groupsBefore(position) + 1;
  return { ...rank(), figure, countsGroups: true };
}

// The reach of a function that may read any row.
const EVERYWHERE = {
  back: () => 0,
  front: (rows: { size: number }) => rows.size,
  carries: [false, false],
} as const;

/**
 * The row's bucket, from 1, of that many whose sizes differ by at most one, larger ones first; of no
 * buckets, 0. A number that depends on the row is that of the first, and has every change reread all.
 */
export function ntile(count: number | ((row: Row) => number | null)): WindowFunction {
  const figure = (rows: Cursor, position: number) => {
    const buckets = typeof count === "number" ? count : count(rows.at(0).row);
    if (!buckets) return buckets;
    const small = Math.floor(rows.size / buckets), large = rows.size % buckets;
    if (position < large * (small + 1)) return Math.floor(position / (small + 1)) + 1;
    return Math.floor((position - large) / small) + 1;
  };
  if (typeof count !== "number") return { ...EVERYWHERE, figure };
  const breaks = (size: number) =>
    Array.from(
      { length: Math.max(Math.min(count, size) - 1, 0) },
      (_, i) => (i + 1) * Math.floor(size / count) + Math.min(i + 1, size % count),
    );
  return { ...ONWARDS, figure, carries: [true, true], breaks };
}

/**
 * `of` the row that lies `offset` places on, or back if that is negative, and else `otherwise` of the
 * current row. An offset that depends on the row has every change reread the partition.
 */
export function shifted(
  of: (row: Row) => unknown,
  offset: number | ((row: Row) => number | null),
  otherwise: (row: Row) => unknown,
): WindowFunction {
  const figure = (rows: Cursor, position: number) => {
    const { row } = rows.at(position), places = typeof offset === "number" ? offset : offset(row);
    if (places === null) return null;
    const other = position + places;
    return other >= 0 && other < rows.size ? of(rows.at(other).row) : otherwise(row);
  };
  if (typeof offset !== "number") return { ...EVERYWHERE, figure };
  return {
    figure,
    back: (_, position) => position + Math.min(offset, 0) + 1,
    front: (_, position) => position + Math.max(offset, 0),
    carries: [false, false],
  };
}

// The stretches of a row's frame, in order, as starts and ends in turn. Some may be empty.
function stretches(rows: Cursor, position: number, frame: Frame): number[] {
  const from = rows.edge(frame.start, position, false), to = rows.edge(frame.end, position, true);
  const { exclude } = frame;
  if (exclude === undefined) return [from, to];
  const before = exclude === "row" ? position : rows.peersStart(position);
  const after = exclude === "row" ? position + 1 : rows.peersEnd(position);
  const own = exclude === "ties" ? [Math.max(from, position), Math.min(to, position + 1)] : [];
  return [from, Math.min(to, before), ...own, Math.max(from, after), to];
}

// The reach of a function of a frame, which with `carry` may carry from an end that is unbounded.
function reachOf(frame: Frame, carry: boolean): Omit<WindowFunction, "figure"> {
  const { start, end, exclude } = frame, units = [start.unit, end.unit];
  const fromStart = carry && !exclude && start.unit === "partition";
  const fromEnd = carry && !exclude && end.unit === "partition";
  const edges = (pick: typeof Math.min, own: number) => (rows: Cursor, position: number) =>
    pick(
      position + own,
      fromStart ? position : rows.edge(start, position, false),
      fromEnd ? position : rows.edge(end, position, true),
    );
  return {
    back: edges(Math.min, 0),
    front: edges(Math.max, 1),
    carries: [fromStart, fromEnd],
    byPeers: !units.includes("rows") && (exclude === undefined || exclude === "group"),
    countsGroups: units.includes("groups"),
  };
}

/** The number of rows in the frame. */
export function frameSize(frame: Frame): WindowFunction {
  const figure = (rows: Cursor, position: number) => {
    const ends = stretches(rows, position, frame);
    let size = 0;
    for (let i = 0; i < ends.length; i += 2) size += Math.max(ends[i + 1] - ends[i], 0);
    return size;
  };
  return { ...reachOf(frame, true), figure };
}

/**
 * `[of(row)]` for the frame's row number `n`, from 1, or counted from its end if negative; or null.
 * A number that depends on the row has every change reread the partition.
 */
export function nthValue(
  of: (row: Row) => unknown,
  n: number | ((row: Row) => number | null),
  frame: Frame,
): WindowFunction {
  const figure = (rows: Cursor, position: number) => {
    const number = typeof n === "number" ? n : n(rows.at(position).row);
    if (!number) return null;
    const ends = stretches(rows, position, frame), backwards = number < 0;
    for (let i = 0, skip = Math.abs(number) - 1; i < ends.length; i += 2) {
      const at = backwards ? ends.length - 2 - i : i, size = Math.max(ends[at + 1] - ends[at], 0);
      if (skip < size) {
        return [of(rows.at(backwards ? ends[at + 1] - 1 - skip : ends[at] + skip).row)];
      }
      skip -= size;
    }
    return null;
  };
  if (typeof n !== "number") {
    return { ...reachOf(frame, false), ...EVERYWHERE, byPeers: false, figure };
  }
  const reach = reachOf(frame, true), [fromStart, fromEnd] = reach.carries;
  if (!fromStart && !fromEnd) return { ...reach, figure };
  // At the end that it counts from, frames too short to have that row hide a change from the next.
  // From the other end nothing carries: only the rows that it counts matter.
  const { start, end } = frame, count = Math.abs(n);
  const from = (rows: Cursor, position: number) => rows.edge(start, position, false);
  const to = (rows: Cursor, position: number) => rows.edge(end, position, true);
  const back: typeof from = n > 0
    ? (rows, at) => fromStart && to(rows, at) < count ? 0 : reach.back(rows, at)
    : (rows, at) => Math.min(reach.back(rows, at), fromEnd ? at : to(rows, at) - count);
  const front: typeof from = n > 0
    ? (rows, at) => Math.max(reach.front(rows, at), fromStart ? at : from(rows, at) + count)
    : (rows, at) =>
      fromEnd && rows.size - from(rows, at) < count ? Infinity : reach.front(rows, at);
  return { ...reach, back, front, figure };
}

/** How to sum up rows. `combine` is associative, and changes neither of its arguments. */
export interface Monoid<S> {
  /** The summary of one row, which is data, or `undefined` to skip it. */
  of(row: Row): S | undefined;
  /** The summary of one run of rows followed by another. */
  combine(first: S, second: S): S;
}

/** The summary of the frame, or null. `slot` must differ among the functions of one operator. */
export function overFrame<S>(
  monoid: Monoid<S>,
  frame: Frame,
  slot: number,
): WindowFunction {
  const by: Summariser<S> = {
    slot,
    of: (slot) => monoid.of((slot as Slot).row),
    combine: (a, b) => a === undefined ? b : b === undefined ? a : monoid.combine(a, b),
  };
  const figure = (rows: Cursor, position: number) => {
    const ends = stretches(rows, position, frame);
    let summary: S | undefined;
    for (let i = 0; i < ends.length; i += 2) {
      summary = by.combine(summary, rows.summarise(ends[i], ends[i + 1], by));
    }
    return summary ?? null;
  };
  return { ...reachOf(frame, true), figure };
}
