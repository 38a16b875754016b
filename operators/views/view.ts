import { copy, type Frozen, show } from "../../data/values/mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { streamOf, type Subscription, subscription, type Unsubscribe } from "./listeners.ts";
import { handOut } from "./sorted_copy.ts";
import { ChangeFeed, type Feed, type KeyEvent, KeyFeed } from "./feeds.ts";
import type { KeyOf, Like, ValueOf } from "../types.ts";
import { FlowNode } from "../plan/flow_node.ts";
import { PlanNode } from "../plan/node.ts";
import { Contents } from "./contents.ts";
import { BaseView } from "./status.ts";
import type { Flow } from "../plan/flow.ts";

/** The net changes from one complete time to a later one. */
export type Changes<D, W = number> = [record: Frozen<D>, weight: W][];

/** @internal Receives the net changes of one time. */
export type ChangeListener<D, W> = (changes: Changes<D, W>) => void;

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
export class View<D, W = number> extends BaseView {
  readonly #node: PlanNode<Contents<D, unknown, W>, unknown>;

  /** Made by `collection.view()`. */
  constructor(flow: Flow<D, unknown, W>) {
    const rows = FlowNode.of(flow), spec = { name: "view", scope: rows.scope, inputs: [rows] };
    const node = new PlanNode(spec, () => new Contents(rows.flow));
    super(() => node.lowered);
    this.#node = node;
  }

  get #contents(): Contents<D, unknown, W> {
    return this.#node.lowered;
  }

  /** Yields each `[record, weight]`, in no particular order. If it is signed, weights may be negative. */
  entries(): IterableIterator<[record: Frozen<D>, weight: W]> {
    const entries: Changes<D, W> = [];
    this.#contents.open("read");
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
      (to) => contents.feed(new ChangeFeed(contents.listeners, to as Subscription<[D, W][]>)),
    );
  };

  /** Like `subscribe`, with the inserts, updates and deletes of `[key, value]` records. */
  subscribeByKey(
    listener: (events: KeyEvent<Frozen<KeyOf<D>>, Frozen<ValueOf<D>>>[]) => void,
  ): Unsubscribe {
    const contents = this.#contents, scheduler = schedulerOf(contents.scope.worker);
    contents.settle("subscribe to");
    contents.requireCounts("subscribe to");
    return subscription(listener as (events: KeyEvent<unknown, unknown>[]) => void, (to) => {
      const feed = new KeyFeed<D>(contents.listeners, to, (error) => scheduler.report(error));
      return contents.feed(feed as Feed<D, unknown>);
    });
  }

  /** The value of the `[key, value]` record with `key`, if any. It throws if there are several. */
  get(key: Like<KeyOf<D>>): Frozen<ValueOf<D>> | undefined {
    const values = this.getAll(key);
    if (values.length < 2) return values[0];
    throw new RangeError(`Cannot look up ${show(key)}: it has ${values.length} rows (see getAll)`);
  }

  /** The values of the `[key, value]` records with `key`, in ascending order. */
  getAll(key: Like<KeyOf<D>>): Frozen<ValueOf<D>>[] {
    return this.#contents.valuesOf(key) as Frozen<ValueOf<D>>[];
  }

  /**
   * Yields its contents, once it is ready, and then the net changes since the last item was taken.
   * It ends when the inputs have closed, and throws if the view is in error or disposed of.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<Changes<D, W>, undefined> {
    const contents = this.#contents;
    contents.settle("read");
    const feed = contents.merging();
    let isFirst = true;
    contents.tracker.awaitReady();
    const take = () => {
      contents.open("read");
      if (contents.tracker.status === "pending") return undefined;
      const changes = feed.take() as Changes<D, W>, isNews = isFirst || changes.length > 0;
      isFirst = false;
      return isNews ? changes : undefined;
    };
    return contents.listeners.reader(take, contents.feed(feed));
  }

  /** The same as iterating over it, as a stream. */
  stream(): ReadableStream<Changes<D, W>> {
    return streamOf(this[Symbol.asyncIterator]());
  }
}
