/**
 * How a view tells the outside of its changes.
 *
 * Invariant: listeners hear events in the order they were posted, one call at a time, and never in
 * the middle of a step. A reader is only woken, and takes whatever has built up when it next asks.
 *
 * @module
 */

import { type Dataflow, graphOf } from "../../timely/graph/dataflow.ts";
import { blame } from "../../timely/errors.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import type { Graph } from "../../timely/graph/graph.ts";

/** Ends a subscription, when called or disposed of. */
export interface Unsubscribe extends Disposable {
  /** Ends it. */
  (): void;
  /** Ends it. */
  dispose(): void;
}

/** A listener, for as long as it is subscribed. */
export interface Subscription<E> {
  listener: ((event: E) => void) | undefined;
}

/** Subscribes `listener`; `stop` is called once, when that ends. */
export function subscription<E>(
  listener: (event: E) => void,
  start: (subscription: Subscription<E>) => () => void,
): Unsubscribe {
  if (typeof listener !== "function") {
    throw new TypeError("Cannot subscribe to a view: the listener is not a function");
  }
  const entry: Subscription<E> = { listener }, stop = start(entry);
  const end = () => {
    if (entry.listener !== undefined) stop();
    entry.listener = undefined;
  };
  return Object.assign(end, { dispose: end, [Symbol.dispose]: end });
}

/** Fails the dataflow of a view whose own work threw while a reader was doing it. */
export function failFor(view: Operator<unknown>, cause: unknown): Error {
  const error = blame(view.node, cause);
  graphOf(view.dataflow).fail(error);
  return error;
}

/** Those who iterate over one view. */
export class Readers {
  readonly #waiting: (() => void)[] = [];

  /** Has each waiting reader look again. */
  wake(): void {
    if (this.#waiting.length > 0) { for (const wake of this.#waiting.splice(0)) wake(); }
  }

  /** Yields whatever `take` has each time it is asked, until `isOver`; then it calls `stop`. */
  reader<X>(take: () => X | undefined, stop: () => void, isOver = (): boolean => false): Reader<X> {
    let done = false;
    const end = () => {
      if (!done) stop();
      done = true;
      this.wake();
      return { done: true, value: undefined } as const;
    };
    const next = async (): Promise<IteratorResult<X, undefined>> => {
      try {
        while (!done) {
          const value = take();
          if (value !== undefined) return { done: false, value };
          if (isOver()) break;
          await new Promise<void>((wake) => this.#waiting.push(wake));
        }
      } catch (error) {
        end();
        throw error;
      }
      return end();
    };
    const reader = {
      next,
      return: () => Promise.resolve(end()),
      [Symbol.asyncIterator]: () => reader,
    };
    return reader;
  }
}

/** The listeners and readers of one view. */
export class Listeners extends Readers implements Disposable {
  readonly #dataflow: Graph;
  // Subscriptions and their events, alternating.
  #outbox: unknown[] = [];
  #delivering = false;
  #state: "open" | "finished" | "failed" | "disposed" = "open";
  #deferred = false;
  readonly #deliverLater = () => {
    this.#deferred = false;
    // Thrown later, since an error reported now would break into a commit that a listener makes.
    this.deliver((error) =>
      this.#dataflow.scheduler.defer(() => {
        throw error;
      })
    );
  };

  /** Serves a view of `dataflow`. */
  constructor(dataflow: Dataflow) {
    super();
    this.#dataflow = graphOf(dataflow);
  }

  /** Whether the view has been disposed of. */
  get disposed(): boolean {
    return this.#state === "disposed";
  }

  /** Throws if the view has been disposed of. */
  require(action: string): void {
    if (!this.disposed) return;
    this.#dataflow.requireUsable(`${action} a view`);
    throw new Error(`Cannot ${action} a view: it has been disposed of`);
  }

  /** Queues an event, to be delivered once the current step or commit is over. */
  post<E>(to: Subscription<E>, event: E): void {
    this.#outbox.push(to, event);
    if (!this.#deferred) this.#dataflow.scheduler.defer(this.#deliverLater);
    this.#deferred = true;
  }

  /** Calls the listeners that events wait for, unless one of them is the caller. */
  deliver(report: (error: unknown) => void): void {
    if (this.#delivering) return;
    this.#delivering = true;
    while (this.#outbox.length > 0) {
      const outbox = this.#outbox;
      this.#outbox = [];
      for (let i = 0; i < outbox.length && !this.disposed; i += 2) {
        const { listener } = outbox[i] as Subscription<unknown>;
        try {
          listener?.(outbox[i + 1]);
        } catch (error) {
          report(error);
        }
      }
    }
    this.#delivering = false;
  }

  /** Notes that the view's operator has retired, at the end of its stream or not. */
  retire(): void {
    if (this.#state !== "open") return;
    this.#state = this.#dataflow.state === "running" ? "finished" : "failed";
    this.wake();
  }

  /** Drops what waits to be delivered, and fails the readers. */
  [Symbol.dispose](): void {
    this.#state = "disposed";
    this.#outbox = [];
    this.wake();
  }

  /** Yields whatever `take` has each time it is asked, and calls `stop` when it ends. */
  override reader<X>(take: () => X | undefined, stop: () => void): Reader<X> {
    const isOver = () => {
      if (this.#state !== "finished") this.#dataflow.requireUsable("read a view");
      return this.#state === "finished";
    };
    return super.reader(() => (this.require("read"), take()), stop, isOver);
  }
}

/** An async iterator whose `return` also ends a `next` that is waiting. */
export type Reader<X> = AsyncIterableIterator<X, undefined>;

/**
 * A stream of what `items` yields, read only on demand. An error therefore comes after everything
 * yielded before it. `interrupt` runs on cancellation, and must end whatever `items` waits for.
 */
export function streamOf<X>(
  items: AsyncIterator<X>,
  interrupt?: (reason: unknown) => unknown,
): ReadableStream<X> {
  let cancelled = false;
  return new ReadableStream<X>({
    async pull(controller) {
      const next = await items.next();
      if (cancelled) return;
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    async cancel(reason) {
      cancelled = true;
      if (interrupt) await interrupt(reason);
      await items.return!();
    },
  }, { highWaterMark: 0 });
}
