import { isBeyond, meetFrontiers, type Minimal, NO_TIMES, withTime } from "../lattice/minimal.ts";
import { Batch } from "./batch.ts";
import { type Format, type Fuel, UNLIMITED } from "./layout.ts";
import { Sorter } from "./sorter.ts";
import { FLOOD, repeatsItself, Stash } from "./stash.ts";
import { type Updates, UpdatesBuilder } from "./updates.ts";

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
  readonly #stash: Stash<unknown, T, W>;
  readonly #since: Minimal<T>;
  #sorter: Sorter<K, V, T, W> | undefined = undefined;
  // The least times in the sorter, and the upper of its batch: none if its rows return to the stash.
  #sorting: Minimal<T> = NO_TIMES;
  #target: Minimal<T> | undefined = undefined;
  #returning: Generator<number> | undefined = undefined;
  #flood = FLOOD;

  /** Starts empty, at the minimum time. */
  constructor(format: Format<T, W>) {
    this.#format = format;
    this.#stash = new Stash(format.lattice);
    this.time = format.lattice.minimum;
    this.upper = this.#since = [this.time];
  }

  /** The least times of the updates that it keeps. */
  get frontier(): Minimal<T> {
    return meetFrontiers(this.#format.lattice, this.#stash.frontier, this.#sorting);
  }

  /** How many updates wait. */
  get length(): number {
    return this.#stash.length;
  }

  /** Whether `sealNext` paused, and must be called again. */
  get paused(): boolean {
    return this.#sorter !== undefined;
  }

  /** Adds a message, whose times must be beyond `upper`. */
  push(updates: Updates<unknown, T, W>): void {
    this.#stash.push(updates);
  }

  /** All updates not beyond `upper`, as one batch, which may be empty. */
  seal(upper: Minimal<T>): Batch<K, V, T, W> {
    if (this.paused) throw new Error("Cannot seal a batch: a call of sealNext is unfinished");
    this.#start(upper, upper);
    return this.#resume(UNLIMITED)!;
  }

  /**
   * The next non-empty batch on the way to `upper`, or nothing once it is there or has `paused`.
   * A message has one time, so each of the least complete times gets a batch of its own, which
   * stops short of the others.
   */
  sealNext(upper: Minimal<T>, fuel: Fuel): Batch<K, V, T, W> | undefined {
    const stash = this.#stash, { lattice } = this.#format;
    while (true) {
      if (this.#sorter !== undefined) {
        const batch = this.#resume(fuel);
        if (this.paused) return undefined;
        if (batch !== undefined && batch.length > 0) return batch;
      } else if (stash.hasBefore(upper)) {
        const least = stash.frontier;
        let first = 0, cut = upper;
        while (isBeyond(lattice, upper, least[first])) first++;
        for (let i = first + 1; i < least.length; i++) cut = withTime(lattice, cut, least[i]);
        this.time = least[first];
        this.#start(cut, cut);
      } else {
        this.upper = upper;
        if (stash.length <= this.#flood) return undefined;
        if (repeatsItself(stash.messages, stash.length)) this.#start(NO_TIMES, undefined);
        else this.#flood = 2 * stash.length;
      }
    }
  }

  #start(cut: Minimal<T>, target: Minimal<T> | undefined): void {
    this.#sorting = this.#stash.frontier;
    this.#target = target;
    this.#sorter = new Sorter(this.#format, this.#stash.take(cut));
  }

  #resume(fuel: Fuel): Batch<K, V, T, W> | undefined {
    const sorter = this.#sorter!, stash = this.#stash, target = this.#target;
    if (this.#returning === undefined && !sorter.work(fuel)) return undefined;
    if (target === undefined) {
      const steps = this.#returning ??= this.#putBack(sorter);
      for (let step = steps.next(); !step.done; step = steps.next()) {
        if (fuel.spend(step.value)) return undefined;
      }
      this.#flood = Math.max(FLOOD, 4 * stash.length);
    }
    this.#sorter = this.#returning = undefined;
    this.#sorting = NO_TIMES;
    if (target === undefined) return undefined;
    if (stash.length === 0) this.#flood = FLOOD;
    const batch = new Batch(this.upper, target, this.#since, sorter.times, sorter.pages);
    this.upper = target;
    return batch;
  }

  *#putBack({ times, pages }: Sorter<K, V, T, W>): Generator<number> {
    const back = new UpdatesBuilder<unknown, T, W>(
      this.#format.lattice,
      (u) => this.#stash.push(u.packed()),
    );
    for (const page of pages) {
      const summed = new Batch(NO_TIMES, NO_TIMES, NO_TIMES, times, [page]);
      for (const [key, value, time, weight] of summed) back.at(time).pushPair(key, value, weight);
      yield page.length;
    }
    back.flush();
  }
}
