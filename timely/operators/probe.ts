import { type Frontier, frontierOf } from "../../lattice/frontier.ts";
import type { Lattice } from "../../lattice/lattice.ts";
import { isBeyond, meetFrontiers, type Minimal, NO_TIMES } from "../../lattice/minimal.ts";
import { natural } from "../../lattice/natural.ts";
import { Operator } from "../graph/operator.ts";
import type { Stream } from "../graph/stream.ts";
import { graphOf } from "../graph/dataflow.ts";

/**
 * Shows how far the streams attached to it have come: the meet of their frontiers. With none it
 * reads as done. A stream whose dataflow failed or was disposed of stays where it was.
 */
export class Probe<T = number> {
  #lattice = natural as unknown as Lattice<T>;
  #attached = false;
  readonly #watchers: Watcher<T>[] = [];
  readonly #listeners = new Set<() => void>();

  /** Adds a stream, of any container, while its dataflow is being built. */
  attach<C>(stream: Stream<C, T>): void {
    const { lattice, description } = stream.scope;
    if (this.#attached && lattice.name !== this.#lattice.name) {
      throw new TypeError(
        `Cannot attach "probe" in ${description}: its times are ${lattice.name}, and the probe's are ${this.#lattice.name}`,
      );
    }
    // The stage keeps the stream's progress and drops its messages, which then cost nothing.
    const watcher = new Watcher<T>(stream.stage("probe", () => {}), () => {
      if (watcher.frontier.length === 0) this.#watchers.splice(this.#watchers.indexOf(watcher), 1);
      if (this.#listeners.size > 0) { for (const listener of this.#listeners) listener(); }
    });
    this.#lattice = lattice;
    this.#attached = true;
    this.#watchers.push(watcher);
  }

  /** The least times that can still appear. */
  get frontier(): Frontier<T> {
    return frontierOf(this.#lattice, this.#times());
  }

  /** Whether nothing more can appear. */
  get done(): boolean {
    return this.#watchers.length === 0;
  }

  /** Whether a time strictly before `time` can still appear. */
  lessThan(time: T): boolean {
    const lattice = this.#lattice, times = this.#timesFor(time);
    return times.some((held) => lattice.lessEqual(held, time) && lattice.compare(held, time) !== 0);
  }

  /** Whether `time`, or one before it, can still appear. */
  lessEqual(time: T): boolean {
    return isBeyond(this.#lattice, this.#timesFor(time), time);
  }

  /** Calls `listener`, in the middle of a step, whenever a stream moves. Returns how to stop. */
  watch(listener: () => void): () => void {
    const own = () => listener();
    this.#listeners.add(own);
    return () => void this.#listeners.delete(own);
  }

  #timesFor(time: T): Minimal<T> {
    if (this.#attached) this.#lattice.validate?.(time);
    return this.#times();
  }

  #times(): Minimal<T> {
    const watchers = this.#watchers;
    let times: Minimal<T> = watchers.length === 0 ? NO_TIMES : watchers[0].frontier;
    for (let i = 1; i < watchers.length; i++) {
      times = meetFrontiers(this.#lattice, times, watchers[i].frontier);
    }
    return times;
  }
}

class Watcher<T> extends Operator<T> {
  frontier: Minimal<T>;

  constructor(stream: Stream<unknown, T>, readonly moved: () => void) {
    super(stream.scope, "probe");
    this.addInput(stream);
    this.frontier = this.scope.start;
    this.passive = true;
    graphOf(this.dataflow).watched = true;
  }

  run(): void {
    const { frontier } = this.inputs[0];
    if (frontier === this.frontier) return;
    this.frontier = frontier;
    this.moved();
  }
}

/**
 * Watches the progress of a stream of any container, with `handle` if one is given.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { InputHandle, probe, Worker } from "@tideline/dataflow/timely";
 *
 * using worker = new Worker();
 * const input = new InputHandle<string>();
 * const seen = worker.dataflow((scope) => input.toStream(scope).pipe(probe));
 * input.advanceTo(3);
 * worker.step();
 * assert.deepEqual(seen.frontier.elements, [3]);
 * ```
 */
export function probe<C, T>(stream: Stream<C, T>, handle: Probe<T> = new Probe<T>()): Probe<T> {
  handle.attach(stream);
  return handle;
}
