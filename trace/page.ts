/**
 * Invariant: a page's keys ascend in layout order, each with at least one row; a key's rows ascend
 * by value and then by time index, and none has weight zero. A key never spans pages, so a page
 * passes `CHUNK` rows only by the rows of its last key.
 *
 * All its integers are cells of one array, so that finding a key and reading its rows touches three
 * places in memory, and finding that it is absent mostly one:
 *
 * - **Entries:** three cells for each key, its prefix, its first row and itself. One more entry ends the last key.
 * - **Rows:** for each its value, time and weight, but for a time or weight that all rows share.
 * - **Directory:** the page's range of prefixes is cut into slots, 8 to 16 for each key. A word has
 *   a bit for each of 16 slots, set if a key is there, and above those the count of earlier keys.
 *
 * Keys, values or weights that are not all 32-bit integers are in a column of their own.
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

/** More than any prefix. */
export const PAST_ALL = 0x40000000;

/** The bits of a page's `fields`. */
export const VALUES = 1, TIMES = 2, WEIGHTS = 4;

/** The cells of a row that has `fields`. */
export function widthOf(fields: number): number {
  return (fields & 1) + (fields >> 1 & 1) + (fields >> 2);
}

/** Where the rows start. The two cells before them are the time and weight that they may share. */
export function rowsAfter(keyCount: number): number {
  return 3 * keyCount + 4;
}

/** How many low bits of a prefix a slot ignores, if the first and last are `range` apart. */
export function slotShift(range: number, keyCount: number): number {
  const shift = Math.max(0, Math.clz32(16 * keyCount) - Math.clz32(range));
  return range >> shift < 16 * keyCount ? shift : shift + 1;
}

// How far a search walks from where the directory sends it, before it halves instead.
const WALK = 4;

/** The rows of a run of keys. It never changes. */
export class Page<K, V, W> implements PageRef<K, V, W> {
  /** How many rows it has. */
  readonly length: number = 0;
  /** The prefix of its first key. */
  readonly firstPrefix: number = 0;
  /** The prefix of its last key. */
  readonly lastPrefix: number = 0;
  readonly #directory: number = 0;
  readonly #shift: number = 0;
  readonly #hasValues: boolean = false;
  // Where each field of the first row is, and how far on that of the next is.
  readonly #rows: number = 0;
  readonly #width: number = 0;
  readonly #timeAt: number = 0;
  readonly #timeStep: number = 0;
  readonly #weightAt: number = 0;
  readonly #weightStep: number = 0;

  /** Wraps cells, whose rows have `fields`, and the columns of what is not in them. */
  constructor(
    readonly keyCount: number,
    readonly fields: number,
    readonly cells: Int32Array,
    readonly keys: Column<K> | null,
    readonly vals: Column<V> | null,
    readonly weights: Column<W> | null,
  ) {
    const rows = this.#rows = rowsAfter(keyCount), width = this.#width = widthOf(fields);
    this.length = this.start(keyCount);
    this.firstPrefix = this.prefix(0);
    this.lastPrefix = this.prefix(keyCount - 1);
    this.#directory = rows + width * this.length;
    this.#shift = slotShift(this.lastPrefix - this.firstPrefix, keyCount);
    this.#hasValues = (fields & VALUES) !== 0;
    this.#timeAt = fields & TIMES ? rows + (fields & VALUES) : rows - 2;
    this.#timeStep = fields & TIMES ? width : 0;
    this.#weightAt = fields & WEIGHTS ? rows + width - 1 : rows - 1;
    this.#weightStep = fields & WEIGHTS ? width : 0;
  }

  /** Its last key. */
  get lastKey(): K {
    return this.key(this.keyCount - 1);
  }

  /** Whether all its rows have one time. */
  get hasOneTime(): boolean {
    return this.#timeStep === 0;
  }

  /** Itself. */
  open(): Page<K, V, W> {
    return this;
  }

  /** The prefix of the key at `index`; past the last key, more than any prefix. */
  prefix(index: number): number {
    return this.cells[3 * index];
  }

  /** The first row of the key at `index`, which is the row after those of the key before. */
  start(index: number): number {
    return this.cells[3 * index + 1];
  }

  /** The key at `index`. */
  key(index: number): K {
    return this.keys === null ? this.cells[3 * index + 2] as K : this.keys[index];
  }

  /** The value of a row. */
  value(row: number): V {
    if (this.#hasValues) return this.cells[this.cellOfRow(row)] as V;
    return this.vals === null ? undefined as V : this.vals[row];
  }

  /** The time of a row, as a position in the batch's table. */
  time(row: number): number {
    return this.cells[this.#timeAt + row * this.#timeStep];
  }

  /** The weight of a row. */
  weight(row: number): W {
    if (this.weights !== null) return this.weights[row];
    return this.cells[this.#weightAt + row * this.#weightStep] as W;
  }

  /** Which cell starts a row. */
  cellOfRow(row: number): number {
    return this.#rows + row * this.#width;
  }

  /** The position of a key, or if it is absent, the complement (`~`) of where it would go. */
  search(prefix: number, key: unknown): number {
    if (prefix < this.firstPrefix) return ~0;
    if (prefix > this.lastPrefix) return ~this.keyCount;
    const slot = (prefix - this.firstPrefix) >> this.#shift;
    return this.match(prefix, key, keysBefore(this.cells[this.#directory + (slot >> 4)], slot));
  }

  /**
   * A search's first step, for a range of ascending `prefixes` that are not past the page's last.
   * Each that may be here gets three cells of `out` from `end` on: `tag`, the cell of an entry that
   * is not past its own, and its place in `prefixes`. Returns the new end.
   */
  probe(
    prefixes: readonly number[],
    from: number,
    to: number,
    tag: number,
    out: Int32Array,
    end: number,
  ): number {
    const { cells, firstPrefix } = this, shift = this.#shift, directory = this.#directory;
    while (from < to && prefixes[from] < firstPrefix) from++;
    for (let i = from; i < to; i++) {
      const slot = (prefixes[i] - firstPrefix) >> shift, word = cells[directory + (slot >> 4) | 0];
      out[end] = tag;
      out[end + 1 | 0] = 3 * keysBefore(word, slot);
      out[end + 2 | 0] = i;
      // By arithmetic, since a branch would be unpredictable.
      end = end + (3 & -(word >> (slot & 15) & 1)) | 0;
    }
    return end;
  }

  /** A search's second step: from a position that is not past the key's to the result. */
  match(prefix: number, key: unknown, at: number): number {
    for (const limit = at + WALK; at < limit; at++) {
      const side = this.#side(at, prefix, key);
      if (side >= 0) return side === 0 ? at : ~at;
    }
    return this.#halve(at, prefix, key);
  }

  #side(index: number, prefix: number, key: unknown): number {
    const gap = this.prefix(index) - prefix;
    if (gap !== 0) return gap;
    const there = this.key(index);
    return there === key ? 0 : compare(there, key);
  }

  #halve(low: number, prefix: number, key: unknown): number {
    for (let high = this.keyCount; low < high;) {
      const middle = (low + high) >>> 1, side = this.#side(middle, prefix, key);
      if (side === 0) return middle;
      if (side < 0) low = middle + 1;
      else high = middle;
    }
    return ~low;
  }
}

// At least how many keys come before a slot, whose word of the directory is given.
function keysBefore(word: number, slot: number): number {
  let bits = word & ~(-1 << (slot & 15));
  bits -= (bits >> 1) & 0x5555;
  bits = (bits & 0x3333) + ((bits >> 2) & 0x3333);
  return (word >> 16) + (Math.imul((bits + (bits >> 4)) & 0x0f0f, 0x0101) >> 8 & 31);
}
