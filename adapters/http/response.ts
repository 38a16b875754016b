/**
 * The server's end.
 *
 * Invariant: all that a response holds is the snapshot that it last sent. It makes an event only when
 * its client asks for bytes, from that snapshot and the present one, so nothing can queue.
 *
 * @module
 */

import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/mod.ts";
import { isView, type ReadableView, stateOf, watch } from "../../operators/views/readable.ts";
import type { ViewStatus } from "../../operators/views/status.ts";
import { LiveQuery } from "../../sql/live/live_query.ts";
import { eventText, HEARTBEAT, type LiveEvent, MEDIA_TYPE, VERSION } from "./events.ts";
import { splicesBetween } from "./splices.ts";

/** Settings of {@linkcode liveResponse}. */
export interface LiveResponseOptions {
  /** Called once, when the response ends. By default it disposes of a `LiveQuery`, and of no other view. */
  readonly onClose?: () => void;
  /** Hears each error of the view, of which the client is told nothing more. By default, `console.error`. */
  readonly onError?: (error: Error) => void;
  /** Ends the response. A client that follows it then asks again. */
  readonly signal?: AbortSignal;
  /** The longest silence, in milliseconds, before a comment is sent. By default 5,000. */
  readonly heartbeat?: number;
}

const LONGEST_HEARTBEAT = 3_600_000;

/**
 * A response that sends a view's rows, and then their changes, as server-sent events. It takes a
 * `LiveQuery` over, and disposes of it when the client leaves.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { followLive, liveResponse } from "@tideline/dataflow/http";
 * import { Database } from "@tideline/dataflow/sql";
 *
 * using db = await Database.open();
 * db.exec("CREATE TABLE votes (choice text); INSERT INTO votes VALUES ('tea')");
 * const handler = () => liveResponse(db.live("SELECT choice FROM votes"));
 *
 * using votes = followLive("http://localhost/votes", { fetch: handler });
 * await new Promise((resolve) => votes.subscribeStatus(resolve));
 * assert.deepEqual(votes.snapshot(), [{ choice: "tea" }]);
 * ```
 */
export function liveResponse<R>(
  view: ReadableView<R>,
  options: LiveResponseOptions = {},
): Response {
  const action = "make a live response";
  if (!isView(view)) throw new TypeError(`Cannot ${action}: ${show(view)} is not a view`);
  requireOptions(action, options, ["onClose", "onError", "signal", "heartbeat"]);
  // By default, Bun closes a connection that is silent for ten seconds.
  const { heartbeat = 5000 } = options;
  if (!Number.isInteger(heartbeat) || heartbeat < 1 || heartbeat > LONGEST_HEARTBEAT) {
    const cause = `the heartbeat ${show(heartbeat)} is not from 1 to ${LONGEST_HEARTBEAT} ms`;
    throw new RangeError(`Cannot ${action}: ${cause}`);
  }
  const sender = new Sender(view, heartbeat, options);
  return new Response(new ReadableStream(sender, { highWaterMark: 0 }), {
    headers: {
      "content-type": MEDIA_TYPE,
      // Neither a cache, a compressor nor nginx may hold events back.
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    },
  });
}

const encoder = /* @__PURE__ */ new TextEncoder();

class Sender<R> {
  readonly #view: ReadableView<R>;
  readonly #heartbeat: number;
  readonly #options: LiveResponseOptions;
  readonly #unwatch: () => void;
  #controller!: ReadableStreamDefaultController<Uint8Array>;
  #timer: ReturnType<typeof setTimeout> | undefined = undefined;
  #wake: (() => void) | undefined = undefined;
  #isOpen = true;
  // What the client has been told; no status before the greeting.
  #status: ViewStatus | undefined = undefined;
  #rows: readonly R[] | undefined = undefined;
  #total: number | undefined = undefined;
  #reported: string | undefined = undefined;

  constructor(view: ReadableView<R>, heartbeat: number, options: LiveResponseOptions) {
    this.#view = view;
    this.#heartbeat = heartbeat;
    this.#options = options;
    const stopWaking = watch(view, () => this.#wake?.());
    const stopReporting = view.subscribeStatus(() => this.#report(view.error));
    this.#unwatch = () => (stopWaking(), stopReporting());
  }

  start(controller: ReadableStreamDefaultController<Uint8Array>): void {
    const { signal } = this.#options;
    this.#controller = controller;
    // A response that is dropped unread, as when a later handler throws, is never cancelled.
    this.#timer = setTimeout(this.#end, Math.max(this.#heartbeat, 1000));
    signal?.addEventListener("abort", this.#end);
    if (signal?.aborted) this.#end();
  }

  async pull(): Promise<void> {
    clearTimeout(this.#timer);
    try {
      let text = this.#news(), isDue = false;
      if (!text && this.#isOpen) {
        this.#timer = setTimeout(() => (isDue = true, this.#wake?.()), this.#heartbeat);
      }
      while (!text && this.#isOpen) {
        await new Promise<void>((wake) => this.#wake = wake);
        if (this.#isOpen) text = this.#news() || (isDue ? HEARTBEAT : "");
      }
      clearTimeout(this.#timer);
      if (this.#isOpen) this.#controller.enqueue(encoder.encode(text));
    } catch (error) {
      this.cancel();
      throw error;
    }
  }

  cancel(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#rows = undefined;
    clearTimeout(this.#timer);
    this.#unwatch();
    this.#wake?.();
    const { signal, onClose } = this.#options;
    signal?.removeEventListener("abort", this.#end);
    if (onClose) onClose();
    else if (this.#view instanceof LiveQuery) this.#view.dispose();
  }

  readonly #end = (): void => {
    this.#controller.close();
    this.cancel();
  };

  #news(): string {
    if (isDisposed(this.#view)) return this.#end(), "";
    const events: LiveEvent[] = [], { rows, status, error, total } = stateOf(this.#view);
    if (this.#status === undefined) {
      events.push({ type: "hello", version: VERSION, heartbeat: this.#heartbeat });
    }
    this.#report(error);
    const isNew = status !== (this.#status ?? "pending"), sent = this.#rows;
    this.#status = status;
    if (status !== "ready") {
      if (isNew) events.push({ type: status === "error" ? "failure" : "pending" });
      return events.map(eventText).join("");
    }
    const counted = total === undefined ? {} : { total };
    if (sent === undefined) events.push({ type: "contents", rows, ...counted });
    else {
      const splices = rows === sent ? [] : splicesBetween(sent, rows);
      if (isNew || splices.length > 0 || total !== this.#total) {
        events.push({ type: "changes", splices, ...counted });
      }
    }
    this.#rows = rows;
    this.#total = total;
    return events.map(eventText).join("");
  }

  #report(error: Error | undefined): void {
    const isNew = error?.message !== this.#reported;
    this.#reported = error?.message;
    if (error && isNew) (this.#options.onError ?? console.error)(error);
  }
}

function isDisposed(view: ReadableView<unknown>): boolean {
  try {
    return view.status === undefined;
  } catch {
    return true;
  }
}
