import { isBeyond, meetFrontiers, type Minimal, NO_TIMES, withTime } from "../lattice/minimal.ts";
import { Batch } from "./batch.ts";
import { EarlyConsolidation } from "./early_consolidation.ts";
import { type Format, type Fuel, UNLIMITED } from "./layout.ts";
import { Sorter } from "./sorter.ts";
import { PendingUpdates } from "./pending_updates.ts";
import type { Updates } from "./updates.ts";

/**
 * Takes updates in any order and hands out the complete ones as adjoining batches. A message's
 * `keys` column holds the keys, and its `vals` column, if any, the values.
 */
export class Batcher<K, V, T, W> {
  /** Where the next batch will start. */
  upper: Minimal<T>;
  /** A time at or before all those of the batch that `sealNext` last returned. */
  time: T;
  readonly #format: Format<T, W>;
  readonly #pending: PendingUpdates<unknown, T, W>;
  readonly #since: Minimal<T>;
  #sorter: Sorter<K, V, T, W> | undefined = undefined;
  // The least times in the sorter, and the upper of its batch.
  #sorting: Minimal<T> = NO_TIMES;
  #target: Minimal<T> = NO_TIMES;
  readonly #early: EarlyConsolidation<T, W>;

  /** Starts empty, at the minimum time. */
  constructor(format: Format<T, W>) {
    this.#format = format;
    this.#pending = new PendingUpdates(format.lattice);
    this.#early = new EarlyConsolidation(format, this.#pending);
    this.time = format.lattice.minimum;
    this.upper = this.#since = [this.time];
  }

  /** The least times of the updates that it keeps. */
  get frontier(): Minimal<T> {
    const out = this.#sorter === undefined ? this.#early.frontier : this.#sorting;
    return meetFrontiers(this.#format.lattice, this.#pending.frontier, out);
  }

  /** How many updates wait. */
  get length(): number {
    return this.#pending.length;
  }

  /** Whether `sealNext` paused, and must be called again. */
  get paused(): boolean {
    return this.#sorter !== undefined || this.#early.frontier.length > 0;
  }

  /** Adds a message, whose times must be beyond `upper`. */
  push(updates: Updates<unknown, T, W>): void {
    this.#pending.push(updates);
  }

  /** All updates not beyond `upper`, as one batch, which may be empty. */
  seal(upper: Minimal<T>): Batch<K, V, T, W> {
    if (this.paused) throw new Error("Cannot seal a batch: a call of sealNext is unfinished");
    this.#start(upper);
    return this.#resume(UNLIMITED)!;
  }

  /**
   * The next non-empty batch on the way to `upper`, or nothing once it is there or has `paused`.
   * A message has one time, so each of the least complete times gets a batch of its own, which
   * stops short of the others.
   */
  sealNext(upper: Minimal<T>, fuel: Fuel): Batch<K, V, T, W> | undefined {
    const pending = this.#pending, { lattice } = this.#format;
    while (true) {
      if (this.#sorter !== undefined) {
        const batch = this.#resume(fuel);
        if (batch === undefined || batch.length > 0) return batch;
      } else if (this.paused) {
        if (!this.#early.addUp(fuel)) return undefined;
      } else if (pending.hasBefore(upper)) {
        const least = pending.frontier;
        let first = 0, cut = upper;
        while (isBeyond(lattice, upper, least[first])) first++;
        for (let i = first + 1; i < least.length; i++) cut = withTime(lattice, cut, least[i]);
        this.time = least[first];
        this.#start(cut);
      } else {
        this.upper = upper;
        this.#early.addUp(fuel);
        return undefined;
      }
    }
  }

  #start(upper: Minimal<T>): void {
    this.#sorting = this.#pending.frontier;
    this.#target = upper;
    this.#sorter = new Sorter(this.#format, this.#pending.take(upper));
  }

  #resume(fuel: Fuel): Batch<K, V, T, W> | undefined {
    const sorter = this.#sorter!;
    if (!sorter.work(fuel)) return undefined;
    const batch = new Batch(this.upper, this.#target, this.#since, sorter.times, sorter.pages);
    this.#sorter = undefined;
    this.upper = this.#target;
    return batch;
  }
}
