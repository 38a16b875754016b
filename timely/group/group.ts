import { show } from "../../data/values/mod.ts";
import { mix } from "../../data/values/mix.ts";
import type { Scope } from "../graph/scope.ts";
import {
  commitsOf,
  type DataflowOptions,
  type PeerOptions,
  Worker,
  type WorkerOptions,
} from "../worker.ts";
import type { Letter, Transport } from "./transport.ts";
import type { Synchronous } from "../inputs/undo_log.ts";
import { type Scheduler, schedulerOf } from "../scheduler/scheduler.ts";
import { Deferred } from "../scheduler/deferred.ts";
import { Resource } from "../../data/resource.ts";

/** Settings of a {@linkcode Group}, and of each of its workers. */
export interface GroupOptions extends WorkerOptions {
  /** Picks a schedule of turns and delays. Without one, workers take turns and nothing is late. */
  readonly seed?: number;
  /** Sees each letter as it is sent. */
  readonly onSend?: (from: number, to: number, letter: Letter) => void;
}

/** The letters on their way from one worker to another. The first `arrived` can be received. */
interface Link {
  readonly letters: Letter[];
  arrived: number;
  held: boolean;
  lateUntil: number;
}

/**
 * Workers that take turns on one thread. It gains no speed: it tests a program under the orders of
 * events that threads and networks can bring about, and the same seed repeats the same order.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input } from "@tideline/dataflow";
 * import { Group } from "@tideline/dataflow/timely";
 *
 * using group = new Group(3, { seed: 7 });
 * const copies = group.dataflow((scope) => {
 *   const words = new Input<string>(scope);
 *   return { words, counts: words.collection.count().view() };
 * });
 * for (const { words } of copies) words.insert("tide");
 * group.commit();
 * assert.deepEqual([...copies[0].counts.entries()], [[["tide", 3], 1]]);
 * ```
 */
export class Group extends Resource {
  /** Its workers, by index. */
  readonly workers: readonly Worker[];
  // By receiver, then sender.
  readonly #links: Link[][];
  readonly #seed: number | undefined;
  #draws = 0;
  #turn = 0;

  /** Makes `size` workers with no dataflows. */
  constructor(size: number, { seed, onSend, ...options }: GroupOptions = {}) {
    super();
    if (!Number.isSafeInteger(size) || size < 1) {
      throw new RangeError(`Cannot make a group: the size ${show(size)} is not a positive integer`);
    }
    this.#seed = seed;
    const each = <X>(make: (index: number) => X) => Array.from({ length: size }, (_, i) => make(i));
    const links = this.#links = each(() =>
      each((): Link => ({ letters: [], arrived: 0, held: false, lateUntil: 0 }))
    );
    const transportOf = (index: number): Transport => ({
      index,
      peers: size,
      congested: false,
      get ready() {
        return links[index].some((link) => link.arrived > 0);
      },
      send(peer, letter) {
        onSend?.(index, peer, letter);
        links[peer][index].letters.push(letter);
      },
      receive: (accept) =>
        links[index].forEach((link, from) => {
          const letters = link.letters.splice(0, link.arrived);
          link.arrived = 0;
          for (const letter of letters) accept(from, letter);
        }),
      flush() {},
      onChange() {},
    });
    this.workers = each((index) =>
      new Worker({ ...options, transport: transportOf(index) } as PeerOptions)
    );
  }

  /** Whether a worker has work, or a letter is on a link that is not held. */
  get busy(): boolean {
    return this.workers.some((worker) => worker.busy) ||
      this.#links.some((links) => links.some((link) => link.letters.length > 0 && !link.held));
  }

  /** Builds the same dataflow on every worker, and returns what `build` returns on each. */
  dataflow<R, T = number>(build: (scope: Scope<T>) => R, options?: DataflowOptions<T>): R[] {
    return this.workers.map((worker) => worker.dataflow(build, options));
  }

  /** Lets some letters reach one worker, and steps it. Returns whether dataflows remain on any. */
  step(): boolean {
    const { workers } = this, turn = this.#turn++;
    const index = this.#seed === undefined ? turn % workers.length : this.#draw(workers.length);
    for (const link of this.#links[index]) {
      const { length } = link.letters;
      if (link.held || length === 0 || turn < link.lateUntil) continue;
      const luck = this.#seed === undefined ? Infinity : this.#draw(16);
      if (luck === 0) link.lateUntil = turn + this.#draw(16 * workers.length);
      else link.arrived = luck < 8 ? this.#draw(length + 1) : length;
    }
    return workers[index].step() || workers.some((worker) => worker.dataflows.length > 0);
  }

  /** Steps until it is not busy. */
  settle(): void {
    while (this.busy) this.step();
  }

  /** Commits on every worker, as `Worker.commit` does on one. */
  commit(): void {
    const { workers } = this;
    const time = workers.reduce(
      (latest, worker) => Math.max(latest, commitsOf(worker).begin()),
      0,
    );
    const behind = (worker: Worker) => !schedulerOf(worker).hasReached(time),
      thrown = new Deferred();
    do {
      const late = this.busy ? undefined : workers.find(behind);
      if (late) {
        thrown.report(schedulerOf(late).heldBack(time));
        return thrown.settle();
      }
      try {
        this.step();
      } catch (error) {
        // As on one worker, the commit's work is done first.
        if (workers.some((worker) => schedulerOf(worker).stepping)) throw error;
        thrown.report(error);
      }
    } while (workers.some(behind));
    // A worker whose inputs are all closed may not have heard of the time yet.
    for (const worker of workers) if (worker.time < time) schedulerOf(worker).advanceInputs(time);
    thrown.settle();
  }

  /** Calls `writes` and commits. If it throws, none of its writes remain, on any worker. */
  transaction<R>(writes: () => Synchronous<R>): R {
    const schedulers = this.workers.map(schedulerOf),
      isOutermost = schedulers[0].undoLog.depth === 0;
    if (isOutermost) { for (const each of schedulers) each.requireIdle("run a transaction"); }
    const attempt = (inner: () => R, { undoLog }: Scheduler) => () => undoLog.attempt(inner);
    const result = schedulers.reduce(attempt, writes)();
    if (isOutermost) this.commit();
    return result;
  }

  /** Delays every letter from one worker to another, until the result is disposed of. */
  hold(from: number, to: number): Disposable {
    const link = this.#links[to][from];
    link.held = true;
    return { [Symbol.dispose]: () => void (link.held = false) };
  }

  /** Disposes of every worker. */
  dispose(): void {
    for (const worker of this.workers) worker.dispose();
  }

  #draw(limit: number): number {
    return (mix(mix(this.#seed!) + this.#draws++) >>> 8) % limit;
  }
}
