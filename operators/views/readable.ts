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

export function isSameList(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a === b || a.length === b.length && a.every((row, i) => Object.is(row, b[i]));
}
