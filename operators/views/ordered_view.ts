import { isPair } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";
import { streamOf, subscription, type Unsubscribe } from "./listeners.ts";
import { ORDER_OPTIONS, type OrderOptions, sorting } from "../aggregates/order.ts";
import { pick, requireObject, type Selector } from "../linear/selector.ts";
import { edges, Window, type WindowBounds } from "../aggregates/window.ts";
import { FlowNode } from "../plan/flow_node.ts";
import { PlanNode } from "../plan/node.ts";
import { BaseView } from "./status.ts";
import { type ListEdit, OrderedContents } from "./ordered_contents.ts";

/** Settings of an {@linkcode OrderedView}. */
export interface OrderedViewOptions<D> extends OrderOptions<D>, WindowBounds {
  /** What makes a changed row the same row; by default the key of a `[key, value]` record. */
  readonly key?: Selector<D>;
}

/**
 * A window on a collection's records in order, as of the last complete time. With peers, worker 0
 * has it.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { scores, page } = worker.dataflow((scope) => {
 *   const scores = new Input<number>(scope);
 *   return { scores, page: scores.collection.orderedView({ by: (n) => -n, limit: 2 }) };
 * });
 * for (const score of [3, 9, 4, 7]) scores.insert(score);
 * worker.commit();
 * assert.deepEqual(page.snapshot(), [9, 7]);
 * page.moveTo({ offset: 2 });
 * assert.deepEqual(page.snapshot(), [4, 3]);
 * ```
 */
export class OrderedView<D> extends BaseView {
  readonly #node: PlanNode<OrderedContents<D, unknown>, unknown>;

  /** Made by `collection.orderedView()`. */
  constructor(flow: Flow<D, unknown, number>, options: OrderedViewOptions<D>) {
    const name = "orderedView", rows = FlowNode.of(flow), { scope } = rows, { dataflow } = scope;
    requireObject(name, options, "options", [...ORDER_OPTIONS, "key"]);
    const bounds = edges(`add operator "${name}"`, options);
    const window = new Window(sorting(dataflow, name, options), ...bounds);
    const { key = (row: D) => isPair(row) ? row[0] : undefined } = options;
    const identify = pick<D>(dataflow, name, key),
      lower = () => new OrderedContents(rows.flow, window, identify);
    const node = new PlanNode({ name, scope, inputs: [rows] }, lower);
    super(() => node.lowered);
    this.#node = node;
  }

  get #ordered(): OrderedContents<D, unknown> {
    return this.#node.lowered;
  }

  /** How many rows there are, in the window or not. */
  get total(): number {
    this.#ordered.open("read");
    return this.#ordered.total;
  }

  /**
   * The rows in the window; a negative row anywhere throws. The array stays the same object until
   * the window changes, and each row for as long as it is in the window.
   */
  readonly snapshot: () => readonly D[] = () => this.#ordered.snapshot();

  /** Passes `listener` the edits of each later time or move that changes the window or `total`. */
  readonly subscribe: (listener: (edits: readonly ListEdit<D>[]) => void) => Unsubscribe = (
    listener,
  ) => {
    const { subscriptions } = this.#ordered;
    this.#ordered.settle("subscribe to");
    return subscription(listener, (to) => {
      subscriptions.add(to);
      return () => subscriptions.delete(to);
    });
  };

  /** Moves the window, with no commit; a bound that is left out stays. Listeners hear at once. */
  moveTo(bounds: WindowBounds): void {
    this.#ordered.moveTo(bounds);
  }

  /** Yields a snapshot once it is ready, and then the latest one whenever it differs from the last. */
  [Symbol.asyncIterator](): AsyncIterableIterator<readonly D[], undefined> {
    // Weak, so that a reader keeps no rows alive.
    const given = new WeakSet<readonly D[]>();
    this.#ordered.tracker.awaitReady();
    const take = () => {
      const rows = this.snapshot();
      if (given.has(rows) || this.status === "pending") return undefined;
      given.add(rows);
      return rows;
    };
    return this.#ordered.listeners.reader(take, () => {});
  }

  /** The same as iterating over it, as a stream. */
  stream(): ReadableStream<readonly D[]> {
    return streamOf(this[Symbol.asyncIterator]());
  }
}
