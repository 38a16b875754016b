import { compare, equals } from "../data/values/mod.ts";
import { type Batch, KeyWalk } from "./batch.ts";
import { compareKeys, type Layout } from "./layout.ts";
import type { Page } from "./page.ts";

/**
 * Walks the keys of some batches in layout order, each key's values in data order, and each value's
 * updates. It shows raw history: the weights of a value that it visits may add up to zero.
 */
export class Cursor<K, V, T, W> {
  readonly #batches: readonly Batch<K, V, T, W>[];
  readonly #layout: Layout;
  #walks: KeyWalk<K, V, T, W>[] = [];
  // The walks that are at the current key, and the next row of each.
  #atKey: KeyWalk<K, V, T, W>[] = [];
  #rows: number[] = [];
  // Which of those has the least next value, or -1.
  #least = -1;

  /** Starts at the first key of `batches`, such as `reader.batchesThrough()`. */
  constructor(batches: readonly Batch<K, V, T, W>[], layout: Layout) {
    this.#batches = batches.slice();
    this.#layout = layout;
    this.rewindKeys();
  }

  /** Whether it is at a key. */
  get hasKey(): boolean {
    return this.#atKey.length > 0;
  }

  /** Whether it is at a value of the key. */
  get hasValue(): boolean {
    return this.#least >= 0;
  }

  /** The current key. */
  get key(): K {
    if (!this.hasKey) throw new RangeError("Cannot read a cursor's key: it is past the last");
    return this.#atKey[0].key;
  }

  /** The current value. */
  get value(): V {
    if (!this.hasValue) throw new RangeError("Cannot read a cursor's value: it is past the last");
    return this.#valueOf(this.#least);
  }

  /** Calls `visit` for each update of the current value, oldest batch first. */
  mapTimes(visit: (time: T, weight: W) => void): void {
    const { value } = this;
    this.#atKey.forEach(({ page, end, batch }, i) => {
      for (let row = this.#rows[i]; row < end && equals(page.value(row), value); row++) {
        visit(batch.times[page.time(row)], page.weight(row));
      }
    });
  }

  /** Moves to the next key, and its first value. */
  stepKey(): void {
    for (const walk of this.#atKey) walk.step();
    this.#findKey();
  }

  /** Moves forward to the first key not before `key`, and its first value. */
  seekKey(key: K): void {
    const prefix = this.#layout.prefix(key);
    for (const walk of this.#walks) {
      if (!walk.done && compareKeys(walk.prefix, walk.key, prefix, key) < 0) walk.seek(prefix, key);
    }
    this.#findKey();
  }

  /** Moves back to the first key. */
  rewindKeys(): void {
    this.#walks = this.#batches.map((batch) => new KeyWalk(batch));
    this.#findKey();
  }

  /** Moves to the key's next value. */
  stepValue(): void {
    if (!this.hasValue) return;
    const { value } = this, rows = this.#rows;
    this.#atKey.forEach(({ page, end }, i) => {
      while (rows[i] < end && equals(page.value(rows[i]), value)) rows[i]++;
    });
    this.#findValue();
  }

  /** Moves forward to the key's first value not before `value`. */
  seekValue(value: V): void {
    this.#rows = this.#atKey.map(({ page, end }, i) =>
      firstRowFrom(page, this.#rows[i], end, value)
    );
    this.#findValue();
  }

  /** Moves back to the key's first value. */
  rewindValues(): void {
    this.#rows = this.#atKey.map((walk) => walk.start);
    this.#findValue();
  }

  #valueOf(i: number): V {
    return this.#atKey[i].page.value(this.#rows[i]);
  }

  #findKey(): void {
    let tied: KeyWalk<K, V, T, W>[] = [];
    for (const walk of this.#walks) {
      if (walk.done) continue;
      const side = tied.length && compareKeys(walk.prefix, walk.key, tied[0].prefix, tied[0].key);
      if (side < 0) tied = [walk];
      else if (side === 0) tied.push(walk);
    }
    this.#atKey = tied;
    this.rewindValues();
  }

  #findValue(): void {
    let least = -1;
    this.#atKey.forEach(({ end }, i) => {
      if (this.#rows[i] === end) return;
      if (least < 0 || compare(this.#valueOf(i), this.#valueOf(least)) < 0) least = i;
    });
    this.#least = least;
  }
}

/** The first of a key's rows, from `low` to before `high`, whose value is not before `value`. */
export function firstRowFrom<V>(
  page: Page<unknown, V, unknown>,
  low: number,
  high: number,
  value: V,
): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compare(page.value(middle), value) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
