import { Resource } from "../../data/resource.ts";

/** @internal Receives a log's events, each with its time, and a time that no later event is before. */
export type LogAction<E> = (
  events: readonly (readonly [time: number, event: E])[],
  now: number,
) => void;

const BUFFER = 1024;

/** A buffered log. Its action gets the events when the buffer fills, and at each `flush`. */
export class Logger<E> extends Resource {
  readonly #now: () => number;
  readonly #samplers = new Set<() => void>();
  readonly #cleanups = new Set<() => void>();
  #action: LogAction<E> | undefined;
  #buffer: [number, E][] = [];

  /** Gives events to `action`, timed by `now`. A worker's `LogRegistry` makes and flushes its own. */
  constructor(action: LogAction<E>, now: () => number = () => performance.now()) {
    super();
    this.#action = action;
    this.#now = now;
  }

  /** Adds an event. Once it has been disposed of, events are dropped. */
  log(event: E): void {
    if (this.#action && this.#buffer.push([this.#now(), event]) >= BUFFER) this.#deliver();
  }

  /** Calls the action, even with no events, so that a reader learns that time has passed. */
  flush(): void {
    for (const sample of this.#samplers) sample();
    this.#deliver();
  }

  /**
   * Adds a source of events: `sample` is called before each flush, and `cleanup` when the returned
   * function is called or the logger is disposed of.
   */
  attach(sample: () => void, cleanup: () => void): () => void {
    const detach = () => {
      this.#samplers.delete(sample);
      if (this.#cleanups.delete(detach)) cleanup();
    };
    this.#samplers.add(sample);
    this.#cleanups.add(detach);
    return detach;
  }

  /** Flushes it and stops it. */
  dispose(): void {
    if (!this.#action) return;
    try {
      this.flush();
    } finally {
      this.#action = undefined;
      for (const detach of this.#cleanups) detach();
    }
  }

  #deliver(): void {
    const events = this.#buffer;
    this.#buffer = [];
    this.#action?.(events, this.#now());
  }
}
