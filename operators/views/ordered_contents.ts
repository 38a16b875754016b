/**
 * The operator behind an ordered view.
 *
 * Invariant: `#shown` is the window as of the last complete time, and the ranking's `changes` lead
 * from it to the window on all that has been absorbed. Those of a complete time may be applied over
 * several steps, so every read first applies what is left of them.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { asData } from "../../data/values/check.ts";
import { KeyTable } from "../../data/table/key_table.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import type { Updates } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";
import { InOrder } from "../running/in_order.ts";
import { failFor, Listeners, type Subscription } from "./listeners.ts";
import { Bag, Place } from "../aggregates/bag.ts";
import { readOnly } from "./read_only.ts";
import { Copies, listOf, timesListed } from "./sorted_copy.ts";
import { edges, Ranking, type Window, type WindowBounds } from "../aggregates/window.ts";
import { StatusTracker } from "./status.ts";
import { ErrorSite } from "../errors/site.ts";
import { integers } from "../../data/weights/algebra.ts";
import { requireOptions } from "../../data/options.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";
import { toFirst } from "../linear/exchange.ts";

/**
 * One edit to the list of rows in a window. Edits apply one after another; a move takes its row out
 * at `from`, and then puts the new one in at `index`.
 */
export type ListEdit<D> =
  | { readonly type: "insert" | "remove"; readonly index: number; readonly row: D }
  | { readonly type: "update"; readonly index: number; readonly row: D; readonly previous: D }
  | {
    readonly type: "move";
    readonly from: number;
    readonly index: number;
    readonly row: D;
    readonly previous: D;
  };

type Entry<D> = [sortKey: unknown, row: D];
type Span = [from: number, to: number];

// The positions of a span that `other` does not cover.
function uncovered([from, to]: Span, other: Span): Span[] {
  return [[from, Math.min(to, other[0])], [Math.max(from, other[1]), to]];
}

// The rows there.
function beyond<D>(rows: Bag<D>, span: Span, other: Span): Entry<D>[] {
  const entries: Entry<D>[] = [], note = (key: unknown, row: D) => void entries.push([key, row]);
  for (const [from, to] of uncovered(span, other)) rows.range(from, to, note);
  return entries;
}

// Whether any of them takes up several positions.
function repeats<D>(rows: Bag<D>, span: Span, other: Span): boolean {
  return uncovered(span, other).some(([from, to]) =>
    from < to && rows.range(from - 1, to + 1, (_key, _row, weight) => weight > 1)
  );
}

// How many rows are edited between chances to pause.
const RUN = 8;

const NO_EDITS: readonly never[] = /* @__PURE__ */ Object.freeze([]);

/** A ranking of all rows, and the window on it that is shown. */
export class OrderedContents<D, T> extends InOrder<D, T, number> {
  readonly listeners = new Listeners(this.dataflow);
  readonly tracker: StatusTracker<T> = new StatusTracker(this, this.listeners);
  readonly subscriptions = new Set<Subscription<readonly ListEdit<D>[]>>();
  readonly window: Window<D>;
  // The number of rows in all, as of the last complete time.
  total = 0;
  readonly #errors = new ErrorSite(this, "orderedView", integers);
  readonly #identify: (row: D) => unknown;
  readonly #place = new Place<D>(Infinity);
  readonly #copies = new Copies<D>();
  #all = new Ranking<D>();
  #shown = new Bag<D>();
  #snapshot: readonly D[] | undefined = undefined;
  // The rows of negative weight: those absorbed, and those at the last complete time.
  #negative = new Ranking<D>();
  #fault: Bag<D> | undefined = undefined;
  #open = false;
  // Updates at a time that no commit has reached. Ranked, they would hold up moves until one does.
  #early: Updates<D, T, number>[] = [];
  #applying: Iterator<void> | undefined = undefined;
  // Why edits were lost. A dataflow that has finished cannot fail, but its window can still move.
  #broken: Error | undefined = undefined;

  constructor(flow: Flow<D, T, number>, window: Window<D>, identify: (row: D) => unknown) {
    super(flow.stream.scope, "orderedView");
    this.order.read(flow.stream, toFirst);
    this.window = window;
    this.#identify = identify;
    this.dataflow.own(this);
  }

  settle(action: string): void {
    this.listeners.require(action);
    if (this.#broken && !this.dataflow.failure) throw this.#broken;
    try {
      while (this.#applying?.next().done === false);
    } catch (error) {
      throw this.#broken = failFor(this, error);
    } finally {
      this.#applying = undefined;
    }
  }

  open(action: string): void {
    this.settle(action);
    this.tracker.require();
  }

  snapshot(): readonly D[] {
    this.open("take a snapshot of");
    return this.#snapshot ??= readOnly(listOf(this.#fault ?? this.#shown, this.#copies.of));
  }

  moveTo(bounds: WindowBounds): void {
    const { window } = this, action = "move the window of";
    requireOptions(`${action} a view`, bounds, ["offset", "limit"]);
    const { offset = window.from, limit = window.to - window.from } = bounds;
    const [from, to] = edges(`${action} a view`, { offset, limit });
    this.settle(action);
    graphOf(this.dataflow).requireUsable(`${action} a view`);

    // Unless rows have changed or repeat, positions alone tell which come and go.
    const left: Span = [window.from, window.to], all = this.#all;
    const direct = !this.#open && this.#negative.isEmpty &&
      !repeats(all, left, [from, to]) && !repeats(all, [from, to], left);
    const noted = !direct && this.total > 0;
    if (noted) window.noteAll(all, -1);
    [window.from, window.to] = [from, to];
    if (noted) window.noteAll(all, 1);
    // In the middle of a time, or in error, the move is shown along with the next time that shows.
    if (this.#open) return;
    this.#applying = this.#apply(direct ? left : undefined);
    this.settle(action);
    if (schedulerOf(this.scope.worker).stepping) return;
    const errors: unknown[] = [];
    this.listeners.deliver((error) => errors.push(error));
    if (errors.length === 1) throw errors[0];
    if (errors.length > 0) throw new AggregateError(errors, "Several listeners of a view threw");
  }

  [Symbol.dispose](): void {
    this.tracker.dispose();
    this.subscriptions.clear();
    this.#all = this.#negative = new Ranking();
    this.#shown = new Bag();
    this.#snapshot = this.#applying = this.#fault = undefined;
    this.#early = [];
  }

  override release(): void {
    this.tracker?.release();
  }

  override get state(): unknown {
    return [this.#all, this.#shown];
  }

  override get rows(): number {
    return this.#all.size;
  }

  protected absorb(updates: Updates<D, T, number>): void {
    if (this.listeners.disposed) return;
    const { lattice, worker } = this.scope;
    const due = lattice as unknown === natural && updates.times[0] as number < worker.time;
    if (due) this.#rank(updates);
    else this.#early.push(updates);
  }

  #rank(updates: Updates<D, T, number>): void {
    this.#open = true;
    // With nothing shown yet, the whole window is the change, and need not be followed.
    const { window } = this, all = this.#all, track = this.total > 0;
    for (let i = 0; i < updates.length; i++) {
      const row = updates.record(i), weight = updates.weights[i];
      let key: unknown;
      try {
        key = window.keyOf(row);
        asData(this.#identify(row), row);
      } catch (cause) {
        this.#errors.raiseAt(updates, i, cause);
        continue;
      }
      const before = window.add(all, row, weight, track, key), after = before + weight;
      if (before < 0 || after < 0) {
        this.#errors.checkTotal(row, updates.times[0], before, after);
        window.add(this.#negative, row, Math.min(after, 0) - Math.min(before, 0), false);
      }
    }
  }

  protected finish(time: T): boolean {
    if (this.listeners.disposed) return true;
    for (let updates = this.#early.pop(); updates; updates = this.#early.pop()) {
      this.#rank(updates);
      if (this.budget.spend(updates.length)) return false;
    }
    const isSound = this.tracker.advanceTo(time);
    if (this.#open && isSound) this.#applying = this.#apply();
    this.#open = !isSound;
    while (this.#applying?.next().done === false) if (this.budget.spend(4 * RUN)) return false;
    this.#applying = undefined;
    this.tracker.publish();
    return true;
  }

  *#apply(left?: Span): Generator<void> {
    const all = this.#all, { window } = this, fault = this.#fault;
    const span: Span = [window.from, window.to];
    const arrivals = left ? beyond(all, span, left) : [];
    const departures = left ? beyond(all, left, span).reverse() : [];
    let done = 0;
    const note = (key: unknown, row: D, weight: number) => {
      for (let n = timesListed("show a window", row, Math.abs(weight)); n > 0; n--) {
        (weight > 0 ? arrivals : departures).push([key, row]);
      }
      return ++done % RUN === 0;
    };
    if (this.total === 0 && !left) {
      while (all.range(window.from + arrivals.length, window.to, note)) {
        yield;
      }
    } else while (all.changes?.drain(note)) yield;
    all.changes = undefined;
    const moved = arrivals.length + departures.length > 0;
    const edits = moved ? Object.freeze(yield* this.#edit(arrivals, departures)) : NO_EDITS;
    const { total } = this;
    this.total = all.size;
    this.#findFault();
    if (moved || !fault !== !this.#fault) this.#snapshot = undefined;
    else if (total === this.total) return;
    for (const listener of this.subscriptions) this.listeners.post(listener, edits);
    this.listeners.wake();
  }

  #findFault(): void {
    this.#fault = undefined;
    this.#negative.each((key, row, weight) => {
      (this.#fault = new Bag()).add(this.window.order, key, row, weight, this.#place);
      return true;
    });
  }

  *#edit(arrivals: Entry<D>[], departures: Entry<D>[]): Generator<void, ListEdit<D>[]> {
    const edits: ListEdit<D>[] = [], leaving = new KeyTable<unknown, Entry<D>[]>();
    const unkeyed: Entry<D>[] = [], groups = [unkeyed], place = this.#place;
    let done = 0;
    for (const entry of departures) {
      const key = this.#identify(entry[1]), group = key === undefined ? unkeyed : leaving.get(key);
      if (group) group.push(entry);
      else leaving.set(key, groups[groups.push([entry]) - 1]);
      if (++done % RUN === 0) yield;
    }
    // Callbacks may throw, so they all run before `#shown` changes.
    const replaced: (Entry<D> | undefined)[] = [];
    for (let i = 0; i < arrivals.length && leaving.size > 0; i++) {
      replaced.push(leaving.get(this.#identify(arrivals[i][1]))?.pop());
      if (++done % RUN === 0) yield;
    }
    // A whole page that goes, as when it is turned, needs no search for its rows.
    if (departures.length === this.#shown.size && !replaced.some(Boolean)) {
      let index = departures.length;
      const remove = (_key: unknown, row: D, weight: number) => {
        while (weight-- > 0) {
          edits.push({ type: "remove", index: --index, row: this.#copies.of(row) });
        }
        return ++done % RUN === 0;
      };
      while (this.#shown.drain(remove)) yield;
      this.#shown = new Bag();
      groups.length = 0;
    }
    for (let i = 0; i < arrivals.length; i++) {
      edits.push(this.#arrive(arrivals[i], replaced.at(i)));
      if (++done % RUN === 0) yield;
    }
    for (const group of groups) {
      for (let i = 0; i < group.length; i++) {
        const row = this.#show(group[i], -1);
        edits.push({ type: "remove", index: place.rank, row });
        if (++done % RUN === 0) yield;
      }
    }
    return edits;
  }

  #arrive(entry: Entry<D>, old: Entry<D> | undefined): ListEdit<D> {
    const place = this.#place, previous = (old && this.#show(old, -1)) as D, from = place.rank;
    const row = this.#show(entry, 1), index = place.rank;
    if (old === undefined) return { type: "insert", index, row };
    if (from === index) return { type: "update", index, row, previous };
    return { type: "move", from, index, row, previous };
  }

  // Returns the row's copy, and leaves its index in `#place`.
  #show(entry: Entry<D>, weight: number): D {
    const place = this.#place;
    this.#shown.add(this.window.order, entry[0], entry[1], weight, place);
    return this.#copies.of(place.value as D);
  }
}
