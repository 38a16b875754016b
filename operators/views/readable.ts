/** What an adapter needs of any view, and the reading of it that adapters share. */

import { KeyTable } from "../../data/table/key_table.ts";
import type { ViewStatus } from "./status.ts";

/** A `View`, an `OrderedView`, a `LiveQuery` or a `FollowedView`. */
export interface ReadableView<R> {
  /** Whether it can be read. */
  readonly status: ViewStatus;
  /** Why not. */
  readonly error: Error | undefined;
  /** For a window, how many rows there are, in it or not. */
  readonly total?: number;
  /** Its rows. The array and each row stay the same object until they change. */
  snapshot(): readonly R[];
  /** Calls `listener` when its rows change, until the function that it returns is called. */
  subscribe(listener: () => void): () => void;
  /** The same, for its status and error. */
  subscribeStatus(listener: () => void): () => void;
  /** Frees it. */
  dispose(): void;
}

/** A view at one moment. */
export interface ViewState<R> {
  /** Its rows; none while it is in error. */
  readonly rows: readonly R[];
  /** Whether it has yet to get its rows, has them, or is in error. */
  readonly status: ViewStatus;
  /** Why it is in error, if it is. */
  readonly error: Error | undefined;
  /** For an ordered view, how many rows there are, in its window or not. */
  readonly total?: number;
}

export const NO_ROWS: readonly never[] = /* @__PURE__ */ Object.freeze([]);

/** Reads a view. One that has been disposed of, or cannot list its rows, counts as in error. */
export function stateOf<R>(view: ReadableView<R>): ViewState<R> {
  try {
    const rows = view.snapshot(), { status, error, total } = view;
    return total === undefined ? { rows, status, error } : { rows, status, error, total };
  } catch (error) {
    return { rows: NO_ROWS, status: "error", error: error as Error };
  }
}

/** Calls `listener` whenever the view's state may have changed, until the result is called. */
export function watch(view: ReadableView<unknown>, listener: () => void): () => void {
  const stops = [view.subscribe(listener), view.subscribeStatus(listener)];
  return () => stops.forEach((stop) => stop());
}

export function isView(view: unknown): view is ReadableView<unknown> {
  return typeof (view as ReadableView<unknown> | undefined)?.subscribeStatus === "function";
}

/** Gives, for a row, the equal object among `known` if there is one, and otherwise the row. */
export function reuser<R>(known: readonly R[]): (row: R) => R {
  const table = new KeyTable<R, R>();
  for (const row of known) table.set(row, row);
  return (row) => table.get(row) ?? row;
}

/** How many rows two lists are known to share at their starts, and how many others at their ends. */
export type SharedEnds = readonly [head: number, tail: number];

// A shorter list is compared sooner than it is noted.
const LONG = 256;
// For a snapshot: its number, that of the one before, which this does not keep alive, and what they share.
const lineage = new WeakMap<readonly unknown[], [own: number, parent: number, SharedEnds]>();
let snapshots = 0;

/** Notes that a snapshot is `before` with edits, so that comparing the two need not walk them. */
export function noteEdited(
  before: readonly unknown[] | undefined,
  after: readonly unknown[],
  ends: SharedEnds,
): void {
  if (after.length < LONG) return;
  lineage.set(after, [++snapshots, (before && lineage.get(before)?.[0]) ?? 0, ends]);
}

export function sharedEnds(before: readonly unknown[], after: readonly unknown[]): SharedEnds {
  const noted = after.length < LONG ? undefined : lineage.get(after);
  return noted && noted[1] === lineage.get(before)?.[0] ? noted[2] : [0, 0];
}

export function isSameList(before: readonly unknown[], after: readonly unknown[]): boolean {
  if (before === after || before.length !== after.length) return before === after;
  const [head, tail] = sharedEnds(before, after);
  for (let i = head; i < after.length - tail; i++) {
    if (!Object.is(before[i], after[i])) return false;
  }
  return true;
}
