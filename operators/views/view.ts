/**
 * Invariant: whoever reads a view sees exactly one complete time. The changes of a complete time
 * may be applied over several steps, so every read first applies what is left of them.
 *
 * @module
 */

import { copy, type Frozen, show } from "../../data/values/mod.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { type Flow, toFirst } from "../plan/flow.ts";
import { failFor, Listeners, streamOf, subscription, type Unsubscribe } from "./listeners.ts";
import { handOut, SortedCopy } from "./sorted_copy.ts";
import { Table } from "./table.ts";
import { ChangeFeed, type Feed, type KeyEvent, KeyFeed, MergingFeed } from "./feeds.ts";
import { Totals } from "../running/totals.ts";
import type { Updates } from "../../trace/updates.ts";
import type { KeyOf, Like, ValueOf } from "../types.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { PlanNode } from "../plan/node.ts";

export type { Unsubscribe };

/** The net changes from one complete time to a later one. */
export type Changes<D, W = number> = [record: Frozen<D>, weight: W][];

/** Receives the net changes of one time. */
export type ChangeListener<D, W> = (changes: Changes<D, W>) => void;

class Contents<D, T, W> extends Totals<D, T, W> {
  readonly listeners = new Listeners(this.dataflow);
  #feeds: Feed<D, W>[] = [];
  #sorted: SortedCopy<D> | undefined = undefined;
  // Stands in for the totals where each key has one row.
  #table: Table<D> | undefined;
  #applying = false;
  // Whether applying a time threw, as when a total overflows, so that only a part of it is there.
  #torn = false;

  constructor({ stream, weights, unique }: Flow<D, T, W>) {
    super(stream, weights, "view", toFirst);
    this.#table = unique ? new Table() : undefined;
    this.dataflow.own(this);
  }

  // Makes it safe to read.
  settle(action: string): void {
    this.listeners.require(action);
    if (this.#torn) this.dataflow.requireUsable(`${action} a view`);
    try {
      while (this.#applying) this.finish(this.scope.lattice.minimum);
    } catch (error) {
      throw failFor(this as Operator<unknown>, error);
    }
  }

  // Gives a feed the times that complete from now on, until the result is called.
  feed(feed: Feed<D, W>): () => void {
    this.#feeds.push(feed);
    return () => void (this.#feeds = this.#feeds.filter((other) => other !== feed));
  }

  merging(): MergingFeed<D, W> {
    const feed = new MergingFeed<D, W>(this.weights);
    this.each((record, total) => feed.changed(record, total));
    feed.finished();
    return feed;
  }

  requireCounts(action: string): void {
    this.settle(action);
    if (this.weights.one === 1) return;
    throw new TypeError(
      `Cannot ${action} a view: weights "${this.weights.name}" do not count rows`,
    );
  }

  sorted(action: string): SortedCopy<D> {
    this.requireCounts(action);
    if (this.#sorted !== undefined) return this.#sorted;
    const sorted = new SortedCopy<D>();
    const changed = (record: D, weight: W) => sorted.add(record, weight as number);
    this.each(changed);
    this.feed({ changed });
    return this.#sorted = sorted;
  }

  [Symbol.dispose](): void {
    super.release();
    this.listeners[Symbol.dispose]();
    for (const feed of this.#feeds.splice(0)) feed.clear?.();
    this.#sorted = this.#table = undefined;
  }

  override each(visit: (record: D, total: W) => void): void {
    if (this.#table === undefined) super.each(visit);
    else this.#table.forEach(visit as never);
  }

  override get rows(): number {
    return this.#table?.size ?? super.rows;
  }

  // The contents outlive the end of the stream, and a failure.
  override release(): void {
    this.listeners?.retire();
  }

  protected override absorb(updates: Updates<D, T, W>): void {
    if (this.#table !== undefined) this.#table.add(updates as never);
    else if (!this.listeners.disposed) super.absorb(updates);
  }

  protected changed(record: D, _before: unknown, after: W | undefined, change: W): void {
    const feeds = this.#feeds;
    for (let i = 0; i < feeds.length; i++) feeds[i].changed(record, change, after);
  }

  protected override finish(time: T): boolean {
    if (this.listeners.disposed) return true;
    this.#torn = true;
    this.#applying = !(this.#table?.apply(this as never, this.budget) ?? super.finish(time));
    this.#torn = false;
    if (this.#applying) return false;
    const feeds = this.#feeds;
    for (let i = 0; i < feeds.length; i++) feeds[i].finished?.();
    this.listeners.wake();
    return true;
  }
}

/**
 * The contents of a collection as of its last complete time. With peers, worker 0 has them all.
 * What it hands out is frozen, or a copy.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { KeyedInput, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { prices, view } = worker.dataflow((scope) => {
 *   const prices = new KeyedInput<string, number>(scope);
 *   return { prices, view: prices.collection.view() };
 * });
 * prices.set("tea", 3);
 * worker.commit();
 * const { snapshot } = view; // `subscribe` and `snapshot` are bound
 * assert.equal(snapshot(), snapshot());
 * assert.equal(view.get("tea"), 3);
 * ```
 */
export class View<D, W = number> implements Disposable {
  readonly #node: PlanNode<Contents<D, unknown, W>, unknown>;

  /** Made by `collection.view()`. */
  constructor(rows: FlowNode<D, unknown, W>) {
    const spec = { name: "view", scope: rows.scope, inputs: [rows] };
    this.#node = new PlanNode(spec, () => new Contents(rows.flow));
  }

  get #contents(): Contents<D, unknown, W> {
    return this.#node.lowered;
  }

  /** Yields each `[record, weight]`, in no particular order. Weights may be negative. */
  entries(): IterableIterator<[record: Frozen<D>, weight: W]> {
    const entries: Changes<D, W> = [];
    this.#contents.settle("read");
    this.#contents.each((record, total) =>
      entries.push([handOut(record) as Frozen<D>, copy(total)])
    );
    return entries.values();
  }

  /**
   * Its records in ascending order, each as often as its weight says; a negative one throws. The
   * array stays the same object until something changes, and each record for as long as it is there.
   */
  readonly snapshot: () => readonly Frozen<D>[] = () =>
    this.#contents.sorted("take a snapshot of").snapshot() as readonly Frozen<D>[];

  /** Passes `listener` the net changes of each later time that has any, once the commit is over. */
  readonly subscribe: (listener: ChangeListener<D, W>) => Unsubscribe = (listener) => {
    const contents = this.#contents;
    contents.settle("subscribe to");
    return subscription(
      listener,
      (to) => contents.feed(new ChangeFeed(contents.listeners, to as never)),
    );
  };

  /** Like `subscribe`, with the inserts, updates and deletes of `[key, value]` records. */
  subscribeByKey(
    listener: (events: KeyEvent<Frozen<KeyOf<D>>, Frozen<ValueOf<D>>>[]) => void,
  ): Unsubscribe {
    const contents = this.#contents,
      report = (error: Error) => schedulerOf(contents.scope.worker).report(error);
    contents.requireCounts("subscribe to");
    return subscription(
      listener,
      (to) => contents.feed(new KeyFeed(contents.listeners, to as never, report) as never),
    );
  }

  /** The value of the `[key, value]` record with `key`, if any. It throws if there are several. */
  get(key: Like<KeyOf<D>>): Frozen<ValueOf<D>> | undefined {
    const values = this.getAll(key);
    if (values.length < 2) return values[0];
    throw new RangeError(`Cannot look up ${show(key)}: it has ${values.length} rows (see getAll)`);
  }

  /** The values of the `[key, value]` records with `key`, in ascending order. */
  getAll(key: Like<KeyOf<D>>): Frozen<ValueOf<D>>[] {
    return this.#contents.sorted("look into").values(key) as Frozen<ValueOf<D>>[];
  }

  /**
   * Yields its present contents, if any, and then the net changes since the last item was taken.
   * It ends when the inputs have closed, and throws if the dataflow fails or is disposed of.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<Changes<D, W>, undefined> {
    const contents = this.#contents;
    contents.settle("read");
    const feed = contents.merging();
    const take = () => {
      contents.settle("read");
      return feed.take() as Changes<D, W> | undefined;
    };
    return contents.listeners.reader(take, contents.feed(feed));
  }

  /** The same as iterating over it, as a stream. */
  stream(): ReadableStream<Changes<D, W>> {
    return streamOf(this[Symbol.asyncIterator]());
  }

  /** Frees its contents and ends its subscriptions. The operators before it keep running. */
  dispose(): void {
    this.#contents[Symbol.dispose]();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}
