/**
 * What one live query has told its readers.
 *
 * It follows an engine's view of the query's cells, and turns them into the user's rows. It outlives
 * that view: after a change of schema it is given another, and its listeners hear the difference.
 *
 * @module
 */

import { young } from "../../data/table/arrays.ts";
import { equals } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Contents } from "../../operators/views/contents.ts";
import { type Feed, MergingFeed } from "../../operators/views/feeds.ts";
import { Listeners, type Reader, type Subscription } from "../../operators/views/listeners.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import type { Query } from "../plan/plan.ts";
import { sqlCause } from "../statements/once.ts";
import { rowMaker } from "../tables/objects.ts";
import type { Cell } from "../types/type.ts";
import { Snapshots } from "./snapshots.ts";

export type Change = [row: unknown, weight: number];

/** The cells of a query's rows, with any that only its order needs. */
export interface Cells {
  readonly error: Error | undefined;
  each(visit: (row: Cell[], weight: number) => void): void;
  /** Visits weights that add up to what its feed has had, which lags while an error stands. */
  eachPassed(visit: (row: Cell[], weight: number) => void): void;
  /** Gives `feed` the changes of each commit, and calls `onStatus` when `error` may have changed. */
  follow(feed: Feed<Cell[], number>, onStatus: () => void): void;
}

/** Those of a query that has a dataflow to itself. */
export class OwnCells implements Cells {
  constructor(readonly contents: Contents<Cell[], number, number>) {}

  get error(): Error | undefined {
    this.contents.settle("read");
    return this.contents.tracker.error;
  }

  each(visit: (row: Cell[], weight: number) => void): void {
    this.contents.each(visit);
  }

  eachPassed(visit: (row: Cell[], weight: number) => void): void {
    this.contents.eachPassed(visit);
  }

  follow(feed: Feed<Cell[], number>, onStatus: () => void): void {
    this.contents.feed(feed);
    this.contents.tracker.subscribe(onStatus);
  }
}

const NO_ROW = () => undefined;

export class Result implements Feed<Cell[], number> {
  readonly listeners: Listeners;
  readonly subscriptions: Set<Subscription<Change[]>> = new Set();
  readonly statusSubscriptions: Set<Subscription<Error | undefined>> = new Set();
  readonly #readers = new Set<Backlog>();
  #source: { readonly cells: Cells; readonly query: Query } | undefined = undefined;
  #make: (cells: readonly Cell[]) => unknown = NO_ROW;
  #snapshots: Snapshots | undefined = undefined;
  // The last snapshot of an earlier view, whose objects the first of this one uses again.
  #former: readonly unknown[] | undefined = undefined;
  // Why it has no source, and the error that its listeners last heard of.
  #failure: Error | undefined = undefined;
  #told: Error | undefined = undefined;
  // The changes that have yet to be told, and whether some may cancel.
  #changes: Change[] = [];
  #cancels = false;

  /** The names of its columns, when it last had a view. */
  columns: readonly string[] = [];

  /** `host` is a dataflow that never fails. */
  constructor(host: Dataflow, readonly arrays: boolean) {
    this.listeners = new Listeners(host);
  }

  /** Inside a listener it may change twice before its view says so, so reading it tells of it too. */
  get error(): Error | undefined {
    this.#tellStatus();
    return this.#told;
  }

  /** Starts to follow a view that has yet to run. */
  attach(cells: Cells, query: Query): void {
    const make = rowMaker(query.columns, this.arrays);
    this.#source = { cells, query };
    const columns = query.columns.map(({ name }) => name);
    if (!equals(columns, this.columns)) this.#former = undefined;
    this.columns = Object.freeze(columns);
    this.#make = (row) => Object.freeze(make(row));
    this.#failure = undefined;
    cells.follow(this, () => this.#tellStatus());
  }

  /** Stops following its view. Until it has another, it is in error if there is a `failure`. */
  detach(failure?: Error): void {
    this.#source?.cells.eachPassed((cells, weight) => this.#note(cells, -weight));
    this.#former = this.#snapshots?.given ?? this.#former;
    this.#source = this.#snapshots = undefined;
    this.#cancels = true;
    if (failure?.message !== this.#failure?.message) this.#failure = failure;
    if (failure) this.#tellStatus();
  }

  changed(cells: Cell[], weight: number): void {
    this.#note(cells, weight, this.#snapshots?.add(cells, weight));
  }

  finished(): void {
    this.#snapshots?.finished();
    let changes = this.#changes;
    const cancels = this.#cancels, { order, columns } = this.#source!.query;
    this.#cancels = false;
    if (changes.length === 0) return;
    this.#changes = [];
    if (cancels || order.some(({ column }) => column >= columns.length)) changes = net(changes);
    for (const backlog of this.#readers) backlog.add(changes);
    let copies = this.subscriptions.size;
    for (const to of this.subscriptions) {
      this.listeners.post(to, --copies > 0 ? changes.map(([row, n]) => young(row, n)) : changes);
    }
    this.listeners.wake();
  }

  /** Throws unless it can be read. */
  open(action: string): void {
    this.require(action);
    const { error } = this;
    if (error) throw error;
  }

  require(action: string): void {
    if (this.listeners.disposed) {
      throw new Error(`Cannot ${action} a live query: it has been disposed of`);
    }
  }

  snapshot(): readonly unknown[] {
    this.open("take a snapshot of");
    if (this.#snapshots === undefined) {
      const { cells, query } = this.#source!, former = this.#former;
      this.#snapshots = new Snapshots(query, (visit) => cells.each(visit), this.#make, former);
      this.#former = undefined;
    }
    return this.#snapshots.take();
  }

  /** Yields the present rows, and then the net changes since the last item was taken. */
  reader(): Reader<Change[]> {
    const backlog = new Backlog();
    backlog.add(this.snapshot().map((row) => [row, 1]));
    this.#readers.add(backlog);
    const take = () => {
      this.open("read");
      return backlog.take();
    };
    return this.listeners.reader(take, () => this.#readers.delete(backlog));
  }

  dispose(): void {
    this.listeners[Symbol.dispose]();
    for (const backlog of this.#readers) backlog.take();
    for (const set of [this.subscriptions, this.statusSubscriptions, this.#readers]) set.clear();
    this.#source = this.#snapshots = this.#former = undefined;
    this.#changes = [];
  }

  #note(cells: Cell[], weight: number, entry?: number): void {
    if (this.subscriptions.size + this.#readers.size === 0) return;
    const snapshots = this.#snapshots;
    const row = entry === undefined ? snapshots?.rowOf(cells) : snapshots!.rowAt(entry, cells);
    this.#changes.push(young(row ?? this.#make(cells), weight));
  }

  #tellStatus(): void {
    const error = this.#failure ?? sqlCause(this.#source?.cells.error) as Error | undefined;
    if (error === this.#told) return;
    this.#told = error;
    for (const to of this.statusSubscriptions) this.listeners.post(to, error);
    this.listeners.wake();
  }
}

function net(changes: readonly Change[]): Change[] {
  const backlog = new Backlog();
  for (const change of changes) backlog.add([change]);
  return backlog.take()!;
}

/** The changes that a reader has yet to take. There are none, but still an item, if only the order moved. */
class Backlog {
  readonly #merged = new MergingFeed<unknown, number>(integers);
  #isDue = false;

  add(changes: readonly Change[]): void {
    for (const [row, weight] of changes) this.#merged.changed(row, weight);
    this.#merged.finished();
    this.#isDue = true;
  }

  take(): Change[] | undefined {
    const isDue = this.#isDue;
    this.#isDue = false;
    return this.#merged.take() ?? (isDue ? [] : undefined);
  }
}
