/**
 * Invariant: a page's keys ascend in layout order, each with at least one row; a key's rows ascend
 * by value and then by time index, and none has weight zero. A key never spans pages, so a page
 * passes `CHUNK` rows only by the rows of its last key.
 *
 * @module
 */

import { compare } from "../data/values/mod.ts";
import type { Column } from "../data/columns/column.ts";

/** @internal A page, which may be elsewhere, with the bounds that a search needs. */
export interface PageRef<K, V, W> {
  /** How many rows it has. */
  readonly length: number;
  /** The prefix of its last key. */
  readonly lastPrefix: number;
  /** Its last key. */
  readonly lastKey: K;
  /** The page itself. */
  open(): Page<K, V, W>;
}

// How far a search walks from its guess before it halves instead.
const WALK = 12;

/** The rows of a run of keys, as immutable columns. */
export class Page<K, V, W> implements PageRef<K, V, W> {
  /** How many rows it has. */
  readonly length: number;
  /** The prefix of its last key. */
  readonly lastPrefix: number;
  readonly #firstPrefix: number;

  /**
   * Wraps columns. The rows of key `i` run from `offsets[i]` to `offsets[i + 1]`. Without `vals`,
   * every value is `undefined`. Times are positions in the batch's table: `timeOf[row]`, or without
   * that column `timeIndex`.
   */
  constructor(
    readonly keyCount: number,
    readonly prefixes: Column<number>,
    readonly keys: Column<K>,
    readonly offsets: Column<number>,
    readonly vals: Column<V> | null,
    readonly timeOf: Column<number> | null,
    readonly timeIndex: number,
    readonly weights: Column<W>,
  ) {
    this.length = offsets[keyCount];
    this.#firstPrefix = prefixes[0];
    this.lastPrefix = prefixes[keyCount - 1];
  }

  /** Its last key. */
  get lastKey(): K {
    return this.keys[this.keyCount - 1];
  }

  /** Itself. */
  open(): Page<K, V, W> {
    return this;
  }

  /** The value of a row. */
  value(row: number): V {
    return this.vals === null ? undefined as V : this.vals[row];
  }

  /** The time of a row, as a position in the batch's table. */
  time(row: number): number {
    return this.timeOf === null ? this.timeIndex : this.timeOf[row];
  }

  /** The position of a key, or if it is absent, the complement (`~`) of where it would go. */
  search(prefix: number, key: unknown): number {
    const at = this.approach(prefix, this.refine(prefix, this.guess(prefix)));
    return at < this.keyCount && this.prefixes[at] === prefix ? this.match(prefix, key, at) : ~at;
  }

  /** A search's first step: where a prefix would be if they were evenly spread. */
  guess(prefix: number): number {
    return this.#clamp((prefix - this.#firstPrefix) * this.#spacing() | 0);
  }

  /** A search's second step: a better guess, from the prefix at the first. */
  refine(prefix: number, at: number): number {
    return this.#clamp(at + ((prefix - this.prefixes[at]) * this.#spacing() | 0));
  }

  /** A search's third step: from a guess to the first position whose prefix is not below. */
  approach(prefix: number, at: number): number {
    if (prefix > this.lastPrefix) return this.keyCount;
    const { prefixes } = this;
    let low = 0, high = this.keyCount;
    if (prefixes[at] < prefix) {
      for (low = at + WALK; ++at < low;) if (prefixes[at] >= prefix) return at;
    } else {
      for (high = at - WALK; at > high; at--) if (at === 0 || prefixes[at - 1] < prefix) return at;
    }
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (prefixes[middle] < prefix) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** A search's last step: from the first position with the key's prefix to the result. */
  match(prefix: number, key: unknown, at: number): number {
    const there = this.keys[at], side = there === key ? 0 : compare(there, key);
    return side === 0 ? at : side > 0 ? ~at : this.#halve(at + 1, prefix, key);
  }

  // Not a field, since V8 would box the fraction and a search would miss the cache on it.
  #spacing(): number {
    return this.keyCount / (this.lastPrefix - this.#firstPrefix + 1);
  }

  #clamp(at: number): number {
    return at < 0 ? 0 : at >= this.keyCount ? this.keyCount - 1 : at;
  }

  #halve(low: number, prefix: number, key: unknown): number {
    for (let high = this.keyCount; low < high;) {
      const middle = (low + high) >>> 1;
      const side = this.prefixes[middle] - prefix || compare(this.keys[middle], key);
      if (side === 0) return middle;
      if (side < 0) low = middle + 1;
      else high = middle;
    }
    return ~low;
  }
}
