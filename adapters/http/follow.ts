/**
 * The client's end.
 *
 * Invariant: its rows are some snapshot of the server's view, whole. Every connection starts with the
 * contents, so nothing depends on what an earlier one did or did not deliver.
 *
 * @module
 */

import { requireOptions } from "../../data/options.ts";
import { KeyTable } from "../../data/table/key_table.ts";
import { readOnly } from "../../operators/views/read_only.ts";
import {
  Readers,
  streamOf,
  type Subscription,
  subscription,
} from "../../operators/views/listeners.ts";
import type { Unsubscribe } from "../../operators/views/listeners.ts";
import { isSameList, NO_ROWS, reuser, watch } from "../../operators/views/readable.ts";
import type { StatusListener, ViewStatus } from "../../operators/views/status.ts";
import type { RowChanges } from "../../sql/live/live_query.ts";
import type { Row } from "../../sql/tables/objects.ts";
import { receive, Refusal } from "./connection.ts";
import { type LiveEvent, MEDIA_TYPE } from "./events.ts";
import { removedBy, type Splice, spliced, splicesBetween } from "./splices.ts";

/** Settings of {@linkcode followLive}. */
export interface FollowOptions {
  /** Sent with every request. */
  readonly headers?: HeadersInit;
  /** Makes each request in place of the global `fetch`: to add a fresh token, say. */
  readonly fetch?: (request: Request) => Response | Promise<Response>;
}

const FIRST_RETRY_MS = 200;
const LAST_RETRY_MS = 10_000;

/** Follows the `liveResponse` at `url`, and connects again whenever it must, until it is disposed of. */
export function followLive<R = Row>(
  url: string | URL,
  options: FollowOptions = {},
): FollowedView<R> {
  requireOptions("follow a live response", options, ["headers", "fetch"]);
  const headers = new Headers(options.headers), { fetch: send = fetch } = options;
  headers.set("accept", MEDIA_TYPE);
  // The query string and the user's name may hold a secret.
  const name = String(url).replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//");
  return new FollowedView(name, (signal) => send(requestFor(url, { headers, signal })));
}

function requestFor(url: string | URL, init: RequestInit): Request {
  try {
    return new Request(url, init);
  } catch {
    throw new Refusal("it is no URL that can be fetched from here");
  }
}

/** A view on a server, as last heard. Its rows are frozen. */
export class FollowedView<R = Row> implements Disposable {
  readonly #name: string;
  readonly #subscriptions = new Set<Subscription<RowChanges<R>>>();
  readonly #statusSubscriptions = new Set<Subscription<void>>();
  readonly #readers = new Readers();
  // It is replaced, never changed. Only a copy is frozen, since frozen arrays are slow to read.
  #rows: readonly R[] = NO_ROWS;
  #snapshot: readonly R[] | undefined = NO_ROWS;
  #total: number | undefined = undefined;
  #status: ViewStatus = "pending";
  #error: Error | undefined = undefined;
  #isDisposed = false;
  // Ends the present connection, or the wait for the next.
  #interrupt: () => void = () => {};

  /** Made by `followLive`. @internal */
  constructor(name: string, request: (signal: AbortSignal) => Response | Promise<Response>) {
    this.#name = name;
    // Later, so that a server's render, which disposes of it at once, makes no request.
    queueMicrotask(() => this.#follow(request));
  }

  /** "pending" before its first rows and while it reconnects, "error" while it has one, else "ready". */
  get status(): ViewStatus {
    this.#require("read");
    return this.#status;
  }

  /** What reading it throws, while the view fails on the server or cannot be reached. */
  get error(): Error | undefined {
    this.#require("read");
    return this.#error;
  }

  /** For an ordered view, how many rows there are, in its window or not. */
  get total(): number | undefined {
    this.#read();
    return this.#total;
  }

  /**
   * Its rows, in the server's order. The array stays the same object until something changes, and
   * each row for as long as it is there.
   */
  readonly snapshot: () => readonly Readonly<R>[] = () => {
    const rows = this.#read();
    return this.#snapshot ??= readOnly([...rows]);
  };

  /** Passes `listener` the net changes of each event; none if only the order or `total` has changed. */
  readonly subscribe: (listener: (changes: RowChanges<R>) => void) => Unsubscribe = (listener) =>
    this.#subscribe(this.#subscriptions, listener);

  /** Calls `listener` at each change of `status` or `error`. */
  readonly subscribeStatus: (listener: StatusListener) => Unsubscribe = (listener) =>
    this.#subscribe(
      this.#statusSubscriptions,
      typeof listener === "function" ? () => listener(this.#status, this.#error) : listener,
    );

  /**
   * Yields its rows once it is ready, and then the net changes since the last item was taken. It
   * throws if the view is in error or is disposed of.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<RowChanges<R>, undefined> {
    let given: readonly R[] | undefined;
    const take = () => {
      const rows = this.#read(), before = given ?? NO_ROWS;
      if (this.#status !== "ready" || rows === given) return undefined;
      given = rows;
      return netChanges(before, splicesBetween(before, rows));
    };
    return this.#readers.reader(take, watch(this, () => this.#readers.wake()));
  }

  /** The same as iterating over it, as a stream. */
  stream(): ReadableStream<RowChanges<R>> {
    return streamOf(this[Symbol.asyncIterator]());
  }

  /** Closes its connection, and ends its subscriptions. */
  dispose(): void {
    this.#isDisposed = true;
    this.#rows = this.#snapshot = NO_ROWS;
    this.#subscriptions.clear();
    this.#statusSubscriptions.clear();
    this.#interrupt();
    this.#readers.wake();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  async #follow(request: (signal: AbortSignal) => Response | Promise<Response>): Promise<void> {
    for (
      let delay = FIRST_RETRY_MS;
      !this.#isDisposed;
      delay = Math.min(2 * delay, LAST_RETRY_MS)
    ) {
      const abort = new AbortController();
      let wasHeard = false, failure: Error | undefined;
      this.#interrupt = () => abort.abort();
      await receive(request, abort, (event) => {
        wasHeard = true;
        this.#hear(event);
      }).catch((error) => failure = error);
      if (this.#isDisposed) return;
      if (failure instanceof Refusal) return this.#fail(failure.message, failure.cause);
      // A connection that worked may drop at any time. Only one that cannot be made is an error.
      if (wasHeard) delay = FIRST_RETRY_MS;
      if (failure && !wasHeard) this.#fail(failure.message, failure);
      else if (this.#status === "ready") this.#become("pending");
      if (this.#isDisposed) return;
      await new Promise<void>((resolve) => {
        // At random, so that the clients of a server that restarts do not all come back at once.
        const timer = setTimeout(resolve, delay * (1 + Math.random()) / 2);
        this.#interrupt = () => (clearTimeout(timer), resolve());
      });
    }
  }

  #read(): readonly R[] {
    if (this.error) throw this.error;
    return this.#rows;
  }

  #hear(event: LiveEvent): void {
    if (event.type === "contents") {
      this.#apply([[0, this.#rows.length, event.rows as R[]]], event.total);
    } else if (event.type === "changes") this.#apply(event.splices as Splice<R>[], event.total);
    else if (event.type === "failure") this.#fail("its query is in error on the server");
    else if (event.type === "pending") this.#become("pending");
  }

  #apply(sent: readonly Splice<R>[], total: number | undefined): void {
    // A row that has moved, or is there again after a reconnection, stays the same object.
    const before = this.#rows, reuse = reuser(removedBy(before, sent));
    const splices = sent.map(([at, removed, added]): Splice<R> => [at, removed, added.map(reuse)]);
    const rows = spliced(before, splices), isMoved = !isSameList(before, rows);
    const isChanged = isMoved || total !== this.#total, wasReady = this.#status === "ready";
    if (isMoved) [this.#rows, this.#snapshot] = [rows, undefined];
    this.#total = total;
    this.#status = "ready";
    this.#error = undefined;
    if (isChanged && this.#subscriptions.size > 0) {
      const changes = netChanges(before, splices);
      this.#tell(this.#subscriptions, () => changes.map(([row, weight]) => [row, weight]));
    }
    if (!wasReady) this.#tell(this.#statusSubscriptions, () => {});
  }

  #fail(why: string, cause?: unknown): void {
    this.#become("error", new Error(`Cannot follow ${this.#name}: ${why}`, { cause }));
  }

  #become(status: ViewStatus, error?: Error): void {
    if (status === this.#status && error?.message === this.#error?.message) return;
    this.#status = status;
    this.#error = error;
    this.#tell(this.#statusSubscriptions, () => {});
  }

  #tell<E>(all: Set<Subscription<E>>, event: () => NoInfer<E>): void {
    for (const to of [...all]) {
      try {
        if (!this.#isDisposed) to.listener?.(event());
      } catch (error) {
        // As with an event's listener: the others still hear, and the connection stays.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }

  #subscribe<E>(all: Set<Subscription<E>>, listener: (event: E) => void): Unsubscribe {
    this.#require("subscribe to");
    return subscription(listener, (to) => {
      all.add(to);
      return () => all.delete(to);
    });
  }

  #require(action: string): void {
    if (this.#isDisposed) throw new Error(`Cannot ${action} a view: it has been disposed of`);
  }
}

function netChanges<R>(before: readonly R[], splices: readonly Splice<R>[]): RowChanges<R> {
  const totals = new KeyTable<R, [R, number]>(), changes: [R, number][] = [];
  const add = (row: R, weight: number) => {
    const change = totals.get(row);
    if (change) change[1] += weight;
    else totals.set(row, changes[changes.push([row, weight]) - 1]);
  };
  for (const row of removedBy(before, splices)) add(row, -1);
  for (const [, , added] of splices) for (const row of added) add(row, 1);
  return changes.filter(([, weight]) => weight !== 0);
}
