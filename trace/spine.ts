/**
 * Invariant: the batches are non-empty and in time order, with nothing in the gaps between them.
 * Once the few batches after one add up to a set multiple of its length they merge with it, unless
 * a reader keeps them apart; so lengths fall geometrically and there are O(log n) batches.
 *
 * An insert pays every running merge in proportion to its own length, enough to finish it before
 * the batches behind have grown as long. No single insert pays for a large merge.
 *
 * @module
 */

import { advanceBy, frontierLessEqual, type Minimal } from "../lattice/minimal.ts";
import type { Batch } from "./batch.ts";
import { CHUNK } from "../data/columns/column.ts";
import { type Format, type Fuel, UNLIMITED } from "./layout.ts";
import { Merger } from "./merger.ts";
import { sortTimes } from "./time_table.ts";

/** How far a trace's readers let it compact. */
export interface Holds<T> {
  /** Reads come only at times beyond this, so earlier times may be advanced. */
  readonly logical: Minimal<T>;
  /** Batches whose upper is at or before this may merge. */
  readonly physical: Minimal<T>;
  /** False if nothing has read the trace since its last batch, so that writes count for more. */
  readonly read?: boolean;
}

/** Where a trace keeps its batches. */
export interface Storage<K, V, T, W> {
  /** The non-empty batches, oldest first. The array may change in place; the batches never do. */
  readonly batches: readonly Batch<K, V, T, W>[];
  /** Adds a non-empty batch, and merges what `holds` allow unless `fuel` says to pause. */
  insert(batch: Batch<K, V, T, W>, holds: Holds<T>, fuel?: Fuel): void;
  /**
   * Merges about `rows` rows, and returns how many: 0 if nothing is worth doing. With `idle`, no
   * inserts are expected, and merges that would otherwise wait for them are worth doing.
   */
  exert(rows: number, holds: Holds<T>, idle: boolean): number;
  /** Drops every batch. */
  clear(): void;
}

/** @internal What a spine reports about its batches. */
export type SpineEvent<K, V, T, W> =
  | { readonly kind: "batch" | "drop"; readonly batch: Batch<K, V, T, W> }
  /** A merge has begun or, once `merger.result` is set, has replaced its batches. */
  | { readonly kind: "merge"; readonly merger: Merger<K, V, T, W> };

// The most batches in one merge.
const WIDTH = 8;
// A batch this short costs more to set up than to merge, so it waits for a full width.
const TINY = 16;
// An idle spine merges the batches after one into it once they reach this part of its length.
const IDLE_SHARE = 1 / 8;

interface Merge<K, V, T, W> {
  readonly merger: Merger<K, V, T, W>;
  readonly length: number;
  credit: number;
}

/** The default storage: batches of geometrically falling length, merged as inserts pay for it. */
export class Spine<K, V, T, W> implements Storage<K, V, T, W> {
  /** The non-empty batches, oldest first. */
  readonly batches: Batch<K, V, T, W>[] = [];
  /** The logging hook. */
  log: ((event: SpineEvent<K, V, T, W>) => void) | undefined = undefined;
  readonly #format: Format<T, W>;
  readonly #effort: number;
  #merges: Merge<K, V, T, W>[] = [];

  /** Starts empty. Each inserted row pays each running merge for `effort` rows. */
  constructor(format: Format<T, W>, effort = 4) {
    this.#format = format;
    this.#effort = effort;
  }

  /** Adds a non-empty batch, and merges what `holds` allow unless `fuel` says to pause. */
  insert(batch: Batch<K, V, T, W>, holds: Holds<T>, fuel: Fuel = UNLIMITED): void {
    this.batches.push(batch);
    this.log?.({ kind: "batch", batch });
    const pay = batch.length * this.#effort;
    const merges = this.#merges;
    for (let i = merges.length - 1; i >= 0; i--) {
      if ((merges[i].credit += pay) >= CHUNK) this.#advance(merges[i], fuel);
    }
    for (let merge = this.#startDue(holds); merge; merge = this.#startDue(holds)) {
      merge.credit = merge.length <= CHUNK ? CHUNK : pay;
      this.#advance(merge, fuel);
    }
  }

  /** Merges about `rows` rows, and returns how many: 0 if nothing is worth doing. */
  exert(rows: number, holds: Holds<T>, idle: boolean): number {
    const merge = this.#startDue(holds) ?? this.#merges.at(-1) ??
      (idle ? this.#startIdle(holds) : undefined);
    return merge ? this.#work(merge, rows) + 1 : 0;
  }

  /** Drops every batch. */
  clear(): void {
    for (const batch of this.batches.splice(0)) this.log?.({ kind: "drop", batch });
    this.#merges = [];
  }

  #advance(merge: Merge<K, V, T, W>, fuel: Fuel): void {
    while (merge.credit >= CHUNK && merge.merger.result === undefined) {
      const work = this.#work(merge, 1);
      merge.credit -= work;
      if (fuel.spend(work)) return;
    }
  }

  #work(merge: Merge<K, V, T, W>, rows: number): number {
    const { merger } = merge, work = merger.work(rows), { result } = merger;
    if (result === undefined) return work;
    const { batches } = this, at = batches.lastIndexOf(merger.batches[0]);
    const kept = result.length > 0 ? 1 : 0;
    batches[at] = result;
    remove(batches, at + kept, merger.batches.length - kept);
    remove(this.#merges, this.#merges.lastIndexOf(merge), 1);
    this.log?.({ kind: "merge", merger });
    this.#format.merged?.();
    return work;
  }

  // How many of the oldest batches may merge.
  #free({ physical }: Holds<T>): number {
    const { batches } = this, { lattice } = this.#format;
    let count = batches.length;
    while (count > 0 && !frontierLessEqual(lattice, batches[count - 1].upper, physical)) count--;
    return count;
  }

  #startDue(holds: Holds<T>): Merge<K, V, T, W> | undefined {
    const { batches } = this, free = this.#free(holds), lazy = holds.read === false;
    // The rows in the batches that could merge with the one at `i`.
    let after = 0;
    for (let i = free - 2; i >= 0; i--) {
      after += batches[i + 1].length - (i + WIDTH < free ? batches[i + WIDTH].length : 0);
      const { length } = batches[i];
      // The oldest has most of the rows, so it bounds the space that cancelled ones take.
      const usual = (i === 0 ? 0.5 : 1) * (this.#format.patience ?? 1);
      const needed = length *
        (length < TINY ? WIDTH - 1 : i > 0 && lazy ? Math.max(3, usual) : usual);
      const crowded = length < TINY && i + WIDTH <= free && batches[i + WIDTH - 1].length < TINY;
      if (after < needed && !crowded) continue;
      let end = i + 1;
      for (let sum = 0; sum < needed && end - i < WIDTH;) sum += batches[end++].length;
      if (!this.#isMerging(i, end)) return this.#start(i, end, holds);
    }
    return undefined;
  }

  #isMerging(start: number, end: number): boolean {
    for (const { merger } of this.#merges) {
      const at = this.batches.indexOf(merger.batches[0]);
      if (at < end && at + merger.batches.length > start) return true;
    }
    return false;
  }

  #startIdle(holds: Holds<T>): Merge<K, V, T, W> | undefined {
    const { batches } = this, free = this.#free(holds);
    let first = free;
    for (let i = free - 2, after = 0; i >= 0; i--) {
      after += batches[i + 1].length;
      if (after >= batches[i].length * IDLE_SHARE) first = i;
    }
    if (first < free) return this.#start(Math.max(first, free - WIDTH), free, holds);
    const stale = batches.findIndex((batch, i) =>
      i < free && this.#wouldShrink(batch, holds.logical)
    );
    return stale < 0 ? undefined : this.#start(stale, stale + 1, holds);
  }

  // Whether advancing a sample of the batch's times makes a quarter of them coincide.
  #wouldShrink({ times, since }: Batch<K, V, T, W>, logical: Minimal<T>): boolean {
    const { lattice } = this.#format;
    if (times.length === 1 || frontierLessEqual(lattice, logical, since)) return false;
    const sample: T[] = [], stride = Math.ceil(times.length / 64);
    for (let i = 0; i < times.length; i += stride) {
      sample.push(advanceBy(lattice, times[i], logical));
    }
    return sample.length * 0.75 >= sortTimes(lattice, sample).length;
  }

  #start(start: number, end: number, { logical }: Holds<T>): Merge<K, V, T, W> {
    const batches = this.batches.slice(start, end);
    const length = batches.reduce((sum, batch) => sum + batch.length, 0);
    const merge = { merger: new Merger(this.#format, batches, logical), length, credit: 0 };
    this.#merges.push(merge);
    this.log?.({ kind: "merge", merger: merge.merger });
    return merge;
  }
}

// Unlike `splice`, this allocates nothing.
function remove(list: unknown[], at: number, count: number): void {
  for (; at + count < list.length; at++) list[at] = list[at + count];
  for (; count > 0; count--) list.pop();
}
