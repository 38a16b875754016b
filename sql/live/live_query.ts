import { streamOf, type Subscription, subscription } from "../../operators/views/listeners.ts";
import type { Unsubscribe } from "../../operators/views/listeners.ts";
import type { Row } from "../tables/objects.ts";
import type { Deliveries } from "./deliveries.ts";
import type { Result } from "./result.ts";

/** The rows that came, with a positive weight, and those that went. */
export type RowChanges<R = Row> = [row: Readonly<R>, weight: number][];

/**
 * The result of a query as of the last commit. Its rows are frozen.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Database } from "@tideline/dataflow/sql";
 *
 * using db = await Database.open();
 * db.exec("CREATE TABLE votes (choice text)");
 * using tally = db.live("SELECT choice, count(*) FROM votes GROUP BY choice");
 * tally.subscribe((changes) => assert.deepEqual(changes, [[{ choice: "tea", count: 1 }, 1]]));
 * db.table("votes").insert({ choice: "tea" });
 * assert.deepEqual(tally.snapshot(), [{ choice: "tea", count: 1 }]);
 * ```
 */
export class LiveQuery<R = Row> implements Disposable {
  readonly #result: Result;
  readonly #deliveries: Deliveries;
  readonly #close: () => void;

  /** Made by `db.live`. @internal */
  constructor(result: Result, deliveries: Deliveries, close: () => void) {
    this.#deliveries = deliveries;
    this.#result = result;
    this.#close = close;
  }

  /** The names of its columns. */
  get columns(): readonly string[] {
    return this.#result.columns;
  }

  /** "error" for as long as it has one. */
  get status(): "ready" | "error" {
    return this.error ? "error" : "ready";
  }

  /** What reading it throws, while a row makes the query fail or a table that it reads is gone. */
  get error(): Error | undefined {
    this.#result.require("read");
    return this.#result.error;
  }

  /**
   * Its rows, in the query's order. The array stays the same object until something changes, and
   * each row for as long as it is there.
   */
  readonly snapshot: () => readonly Readonly<R>[] = () => this.#result.snapshot() as readonly R[];

  /**
   * Passes `listener` the net changes of each later commit that has any, once it is over. If rows
   * have only changed in what they are sorted by, the list is empty.
   */
  readonly subscribe: (listener: (changes: RowChanges<R>) => void) => Unsubscribe = (listener) =>
    this.#subscribe(this.#result.subscriptions, listener, (changes) => {
      listener(changes as RowChanges<R>);
    });

  /** Calls `listener` after each commit that changes `status` or `error`. */
  readonly subscribeStatus: (
    listener: (status: "ready" | "error", error: Error | undefined) => void,
  ) => Unsubscribe = (listener) =>
    this.#subscribe(this.#result.statusSubscriptions, listener, (error) => {
      listener(error ? "error" : "ready", error);
    });

  /**
   * Yields its present rows, and then the net changes since the last item was taken. It throws if
   * the query is in error or is disposed of.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<RowChanges<R>, undefined> {
    return this.#result.reader() as AsyncIterableIterator<RowChanges<R>, undefined>;
  }

  /** The same as iterating over it, as a stream. */
  stream(): ReadableStream<RowChanges<R>> {
    return streamOf(this[Symbol.asyncIterator]());
  }

  /** Stops the query, frees its state and ends its subscriptions. */
  dispose(): void {
    this.#close();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  #subscribe<E>(all: Set<Subscription<E>>, listener: unknown, tell: (event: E) => void) {
    this.#result.require("subscribe to");
    if (typeof listener !== "function") {
      throw new TypeError("Cannot subscribe to a live query: the listener is not a function");
    }
    const guarded = (event: E) => {
      try {
        tell(event);
      } catch (error) {
        // As with an event's listener: the write has happened, so its caller must not see a failure.
        queueMicrotask(() => {
          throw error;
        });
      }
    };
    let own: Subscription<E>;
    const deliver = (event: E) => {
      if (!this.#deliveries.mustWait) return guarded(event);
      this.#deliveries.hold(() => all.has(own) && guarded(event));
    };
    return subscription(deliver, (to) => {
      all.add(own = to);
      return () => all.delete(to);
    });
  }
}
