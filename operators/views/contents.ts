/**
 * The operator behind a view.
 *
 * Invariant: whoever reads it sees exactly one complete time, at which no error stands. The changes
 * of a complete time may be applied over several steps, so every read first applies what is left of
 * them. Its feeds have had every change that is not held back, and only at times with no error.
 *
 * @module
 */

import { KEY, KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Updates } from "../../trace/updates.ts";
import { ErrorSite } from "../errors/site.ts";
import type { Flow } from "../plan/flow.ts";
import { Totals } from "../running/totals.ts";
import { type Feed, MergingFeed } from "./feeds.ts";
import { KeyIndex } from "./key_index.ts";
import { failFor, Listeners } from "./listeners.ts";
import { Copies, SortedCopy } from "./sorted_copy.ts";
import { StatusTracker } from "./status.ts";
import { Table } from "./table.ts";
import { toFirst } from "../linear/exchange.ts";

const CHANGE = VALUE, AFTER = VALUE + 1;

/** A collection's records as of its last complete time, and the feeds of their changes. */
export class Contents<D, T, W> extends Totals<D, T, W> {
  /** Those who hear or read its changes. */
  readonly listeners: Listeners = new Listeners(this.dataflow);
  /** Its status. */
  readonly tracker: StatusTracker<T> = new StatusTracker(this, this.listeners);
  readonly #errors = new ErrorSite(this, "view", integers);
  readonly #feeds = new Set<Feed<D, W>>();
  // The same feeds, as an array that is made again after they change.
  #fed: Feed<D, W>[] | undefined = undefined;
  #sorted: SortedCopy<D> | undefined = undefined;
  #byKey: KeyIndex | undefined = undefined;
  readonly #copies = new Copies<D>();
  // Stands in for the totals where each key has one row.
  #table: Table<D> | undefined;
  // While an error stands or may arise: each record's net change since the feeds last heard.
  #held: KeyTable<D, W> | undefined = undefined;
  #applying = false;

  /** Adds the operator. */
  constructor({ stream, weights, unique }: Flow<D, T, W>) {
    super(stream, weights, "view", toFirst);
    this.#table = unique ? new Table() : undefined;
    this.watches = weights as unknown === integers;
    this.dataflow.own(this);
  }

  /** Applies what is left of a complete time, for `action`. It throws if the view is disposed of. */
  settle(action: string): void {
    this.listeners.require(action);
    try {
      while (this.#applying && !this.dataflow.failure) this.finish(this.order.time);
    } catch (error) {
      failFor(this, error);
    }
  }

  /** The same, and it throws if the view is in error. */
  open(action: string): void {
    this.settle(action);
    this.tracker.require();
  }

  /** Gives a feed the times that complete from now on, until the result is called. */
  feed(feed: Feed<D, W>): () => void {
    this.#feeds.add(feed);
    this.#fed = undefined;
    return () => {
      this.#feeds.delete(feed);
      this.#fed = undefined;
    };
  }

  /** A feed that starts with the present contents. */
  merging(): MergingFeed<D, W> {
    const feed = new MergingFeed<D, W>(this.weights);
    this.each((record, total) => feed.changed(record, total));
    feed.finished();
    return feed;
  }

  /** Throws unless its weights count rows. */
  requireCounts(action: string): void {
    if (this.weights.one === 1) return;
    throw new TypeError(
      `Cannot ${action} a view: weights "${this.weights.name}" do not count rows`,
    );
  }

  /** Its records in order. */
  sorted(action: string): SortedCopy<D> {
    this.open(action);
    if (this.#sorted !== undefined) return this.#sorted;
    const sorted = new SortedCopy(this.#copies);
    this.#follow(action, (record, weight) => sorted.add(record, weight));
    return this.#sorted = sorted;
  }

  /** Copies of the values of the `[key, value]` records with `key`, ascending. */
  valuesOf(key: unknown): unknown[] {
    this.open("look into");
    if (this.#table === undefined && this.#byKey === undefined) {
      const index = new KeyIndex();
      this.#follow("look into", (record, weight) => index.changed(record, weight));
      this.#byKey = index;
    }
    return ((this.#table ?? this.#byKey!).get(key) as D[]).map(this.#copies.of);
  }

  /** Frees its contents. */
  [Symbol.dispose](): void {
    super.release();
    this.tracker.dispose();
    for (const feed of this.#feeds) feed.clear?.();
    this.#feeds.clear();
    this.#fed = this.#sorted = this.#byKey = undefined;
    this.#table = this.#held = undefined;
  }

  /** Visits each record's total. */
  override each(visit: (record: D, total: W) => void): void {
    if (this.#table === undefined) super.each(visit);
    else this.#table.forEach(visit as (record: D, total: unknown) => void);
  }

  /** Visits weights that add up to what its feeds have had, which lags while an error stands. */
  eachPassed(visit: (record: D, weight: W) => void): void {
    this.settle("read");
    this.each(visit);
    this.#held?.forEach((record, change) => visit(record, this.weights.negate!(change)));
  }

  /** What it holds. */
  override get state(): unknown {
    return [super.state, this.#table, this.#sorted, this.#byKey];
  }

  /** How many records it holds. */
  override get rows(): number {
    return this.#table?.size ?? super.rows;
  }

  /** The contents outlive the end of the stream. */
  override release(): void {
    this.tracker?.release();
  }

  /** Takes in updates at the open time. */
  protected override absorb(updates: Updates<D, T, W>): void {
    if (this.#table !== undefined) {
      this.#table.add(updates as Updates<D, T, unknown> as Updates<D, T, number>);
    } else if (!this.listeners.disposed) super.absorb(updates);
  }

  /** Passes on the change of a total, or holds it back. */
  changed(record: D, before: unknown, after: unknown, change: unknown): void {
    if (this.#held === undefined) return this.#pass(record, change as W, after as W);
    if (this.weights as unknown === integers) {
      this.#errors.checkTotal(record, this.order.time, Number(before ?? 0), Number(after ?? 0));
    }
    const held = this.#held, { weights } = this, entry = held.locate(record, tableHash(record));
    const earlier = held.read(entry, CHANGE) as W | undefined;
    const net = earlier === undefined ? change as W : weights.plus(earlier, change as W);
    held.write(entry, CHANGE, net);
    held.write(entry, AFTER, after);
    if (weights.isZero(net)) held.removeAt(entry);
  }

  /** Applies a complete time, and publishes it. Returns false if it paused. */
  protected override finish(time: T): boolean {
    const { tracker, budget } = this;
    if (this.listeners.disposed) return true;
    if (!tracker.advanceTo(time) || (this.mayBeNegative && !this.#errors.signed)) {
      this.#held ??= new KeyTable([undefined, undefined]);
    }
    this.#applying = !(this.#table?.apply(this, budget) ?? super.finish(time)) ||
      (this.#held !== undefined && tracker.advanceTo(time) && !this.#letGo(this.#held));
    if (this.#applying) return false;
    tracker.publish();
    if (this.#held !== undefined) return true;
    const feeds = this.#fed ??= [...this.#feeds];
    for (let i = 0; i < feeds.length; i++) feeds[i].finished?.();
    return true;
  }

  #follow(action: string, changed: (record: D, weight: number) => void): void {
    this.requireCounts(action);
    const feed = { changed: changed as (record: D, weight: unknown) => void };
    this.each(feed.changed);
    this.feed(feed);
  }

  #pass(record: D, change: W, after: W | undefined): void {
    const feeds = this.#fed ??= [...this.#feeds];
    for (let i = 0; i < feeds.length; i++) feeds[i].changed(record, change, after);
  }

  // Passes on the changes that were held back. Returns false if it paused.
  #letGo(held: KeyTable<D, W>): boolean {
    for (let last = held.size - 1; last >= 0; last--) {
      const change = held.read(last, CHANGE) as W, after = held.read(last, AFTER) as W;
      this.#pass(held.read(last, KEY) as D, change, after);
      held.removeAt(last);
      if (this.budget.spend(1)) return false;
    }
    this.#held = undefined;
    return true;
  }
}
