import { newColumn } from "../data/columns/column.ts";
import type { Lattice } from "../lattice/lattice.ts";
import type { Minimal } from "../lattice/minimal.ts";
import { compare } from "../data/values/mod.ts";
import { type Page, type PageRef, PAST_ALL } from "./page.ts";

/**
 * Immutable, sorted, consolidated updates. It holds those whose original times are beyond `lower`
 * and not beyond `upper`, and is exact for reads at times beyond `since`.
 */
export class Batch<K, V, T, W> {
  /** How many updates it holds. */
  readonly length: number;
  // For each of its times, the floor that it was last joined with, and the result.
  #joins: T[] | undefined = undefined;

  /** Wraps pages, in key order, whose rows refer to `times` by position. */
  constructor(
    readonly lower: Minimal<T>,
    readonly upper: Minimal<T>,
    readonly since: Minimal<T>,
    readonly times: readonly T[],
    readonly pages: readonly PageRef<K, V, W>[],
  ) {
    let length = 0;
    for (let i = 0; i < pages.length; i++) length += pages[i].length;
    this.length = length;
  }

  /** The position of the only page that could hold a key; the last if the key is past them all. */
  pageFor(prefix: number, key: unknown): number {
    const { pages } = this;
    let low = 0, high = pages.length - 1;
    if (high === 0) return 0;
    // The first probes are at the guess from evenly spread prefixes, and beside it.
    let probe = prefix / 2 ** 30 * pages.length | 0;
    for (let tries = 0; low < high; tries++) {
      // Worked out even if unused: V8 recompiles every caller when a rare branch first does sums.
      const middle = (low + high) >>> 1, last = high - 1;
      probe = tries > 3 || probe < low ? middle : Math.min(probe, last);
      const page = pages[probe];
      if ((page.lastPrefix - prefix || compare(page.lastKey, key)) < 0) low = ++probe;
      else high = probe--;
    }
    return low;
  }

  /** The time at `position`, joined with `floor`. Many keys in a row ask the same, so it is kept. */
  timeFrom(lattice: Lattice<T>, floor: T, position: number): T {
    const { times } = this;
    if (times.length === 1 && lattice.lessEqual(times[0], floor)) return floor;
    const joins = this.#joins ??= newColumn(2 * times.length), at = 2 * position;
    if (joins[at] !== floor) joins[at + 1] = lattice.join(joins[at] = floor, times[position]);
    return joins[at + 1];
  }

  /** Yields each `[key, value, time, weight]`, in order. */
  *[Symbol.iterator](): IterableIterator<[key: K, value: V, time: T, weight: W]> {
    for (const walk = new KeyWalk(this); !walk.done; walk.step()) {
      const { page, key } = walk;
      for (let row = walk.start; row < walk.end; row++) {
        yield [key, page.value(row), this.times[page.time(row)], page.weight(row)];
      }
    }
  }
}

/** Goes through a batch's keys in order. Its fields describe the current key, unless `done`. */
export class KeyWalk<K, V, T, W> {
  /** Whether it is past the last key. */
  done = false;
  /** The page of the key. */
  page!: Page<K, V, W>;
  /** The key's position in the page. */
  index = 0;
  /** The key's prefix; past the last key, more than any prefix. */
  prefix = 0;
  #pageIndex = 0;

  /** Starts at the first key. */
  constructor(readonly batch: Batch<K, V, T, W>) {
    this.#open(0, 0);
  }

  /** The key. */
  get key(): K {
    return this.page.key(this.index);
  }

  /** Its first row in the page. */
  get start(): number {
    return this.page.start(this.index);
  }

  /** The row after its last. */
  get end(): number {
    return this.page.start(this.index + 1);
  }

  /** Moves to the next key. */
  step(): void {
    this.stepTo(this.index + 1);
  }

  /** Moves on to a position in the page, or from its end to the next page. */
  stepTo(index: number): void {
    if (index < this.page.keyCount) this.prefix = this.page.prefix(this.index = index);
    else this.#open(this.#pageIndex + 1, 0);
  }

  /** Moves, in either direction, to the first key not before the one given. */
  seek(prefix: number, key: unknown): void {
    const { batch } = this;
    if (batch.length === 0) return;
    const pageIndex = batch.pageFor(prefix, key), page = batch.pages[pageIndex].open();
    const found = page.search(prefix, key), index = found < 0 ? ~found : found;
    if (index < page.keyCount) this.#open(pageIndex, index);
    else this.#open(pageIndex + 1, 0);
  }

  #open(pageIndex: number, index: number): void {
    const { pages } = this.batch;
    this.#pageIndex = pageIndex;
    this.index = index;
    this.done = pageIndex >= pages.length;
    this.prefix = this.done ? PAST_ALL : (this.page = pages[pageIndex].open()).prefix(index);
  }
}
