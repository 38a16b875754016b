import { thresholds } from "../data/thresholds.ts";
import type { Algebra } from "../data/weights/algebra.ts";
import { CHUNK, leading, newColumn, resized, take } from "../data/columns/column.ts";
import type { Format } from "./layout.ts";
import {
  Page,
  type PageRef,
  PAST_ALL,
  rowsAfter,
  slotShift,
  TIMES,
  VALUES,
  WEIGHTS,
  widthOf,
} from "./page.ts";

const ROOM = 2 * CHUNK;

const spare: PageBuilder<unknown, unknown, unknown>[] = [];

/** Scratch space that turns sorted rows into pages. Builders are pooled: `borrow` one. */
export class PageBuilder<K, V, W> {
  /** The rows so far in the page being built. */
  length = 0;
  #keyCount = 0;
  #full = 0;
  readonly #prefixes = new Int32Array(CHUNK);
  readonly #offsets = new Int32Array(CHUNK + 1);
  readonly #keys = newColumn<K>(CHUNK);
  #vals = newColumn<V>(ROOM);
  #timeOf = new Int32Array(ROOM);
  #weights = newColumn<W>(ROOM);

  /** An empty builder, for pages of the size that `format` asks for. */
  static borrow<K, V, W>(format?: Pick<Format<unknown, W>, "pageRows">): PageBuilder<K, V, W> {
    const builder = (spare.pop() ?? new PageBuilder()) as PageBuilder<K, V, W>;
    builder.#full = format?.pageRows?.() ?? thresholds.chunk;
    return builder;
  }

  /** Gives a flushed builder back to the pool, unless a large key has made it grow. */
  release(): void {
    if (this.#timeOf.length === ROOM && spare.length < 4) {
      spare.push(this as PageBuilder<unknown, unknown, unknown>);
    }
  }

  /** Whether the page has reached its size. */
  get isFull(): boolean {
    return this.length >= this.#full;
  }

  /** Adds a row to the key that `endKey` will name. */
  add(value: V, time: number, weight: W): void {
    const row = this.length++;
    if (row === this.#timeOf.length) this.#grow(row);
    this.#vals[row] = value;
    this.#timeOf[row] = time;
    this.#weights[row] = weight;
  }

  /**
   * Adds a page's keys from `index` on, while their prefixes are below `limit` and there is room, and
   * returns where it stopped. Their times are looked up in `positions`, which must keep them in order.
   */
  addKeys(page: Page<K, V, W>, index: number, limit: number, positions: readonly number[]): number {
    const prefixes = this.#prefixes, offsets = this.#offsets, keys = this.#keys;
    let row = page.start(index), end = row, count = this.#keyCount;
    const moved = this.length - row, full = this.#full - moved;
    for (let prefix = page.prefix(index); prefix < limit && end < full;) {
      prefixes[count] = prefix;
      keys[count] = page.key(index);
      offsets[++count] = (end = page.start(++index)) + moved;
      prefix = page.prefix(index);
    }
    this.#keyCount = count;
    while (end + moved > this.#timeOf.length) this.#grow(this.#timeOf.length);
    this.length = end + moved;
    const vals = this.#vals, timeOf = this.#timeOf, weights = this.#weights;
    for (; row < end; row++) {
      vals[row + moved] = page.value(row);
      timeOf[row + moved] = positions[page.time(row)];
      weights[row + moved] = page.weight(row);
    }
    return index;
  }

  /** Puts the rows from `start` on, which share a value, in time order, and adds up equal times. */
  endValue(start: number, algebra: Algebra<W>): void {
    const timeOf = this.#timeOf, weights = this.#weights, end = this.length;
    for (let i = start + 1; i < end; i++) {
      if (timeOf[i] >= timeOf[i - 1]) continue;
      this.#sortByTime(start);
      break;
    }
    let kept = start;
    for (let i = start; i < end;) {
      const time = timeOf[i];
      let weight = weights[i++];
      while (i < end && timeOf[i] === time) weight = algebra.plus(weight, weights[i++]);
      if (algebra.isZero(weight)) continue;
      timeOf[kept] = time;
      weights[kept++] = weight;
    }
    for (let i = kept; i < end; i++) this.#vals[i] = undefined as V;
    this.length = kept;
  }

  /** Names the key of the rows added since the last call, if any are left. */
  endKey(prefix: number, key: K): void {
    const at = this.#keyCount;
    if (this.length === this.#offsets[at]) return;
    this.#prefixes[at] = prefix;
    this.#keys[at] = key;
    this.#offsets[this.#keyCount = at + 1] = this.length;
  }

  /** Appends the page to `pages`, unless it is empty, and starts the next. */
  flush<T>(pages: PageRef<K, V, W>[], format: Pick<Format<T, W>, "store" | "pageRows">): void {
    if (this.length === 0) return;
    const page = this.#page();
    this.length = this.#keyCount = 0;
    pages.push(format.store ? format.store(page) : page);
    if (format.pageRows) this.#full = format.pageRows();
  }

  #page(): Page<K, V, W> {
    const { length } = this, keyCount = this.#keyCount, prefixes = this.#prefixes;
    const keys = this.#keys, vals = this.#vals, timeOf = this.#timeOf, weights = this.#weights;
    const keysFit = areIntegers(keys, keyCount);
    const oneWeight = areIntegers(weights, 1) && leading(weights, length, weights[0]) === length;
    const fields = (areIntegers(vals, length) ? VALUES : 0) |
      (leading(timeOf, length, timeOf[0]) < length ? TIMES : 0) |
      (!oneWeight && areIntegers(weights, length) ? WEIGHTS : 0);
    const rows = rowsAfter(keyCount), width = widthOf(fields), directory = rows + width * length;
    const range = prefixes[keyCount - 1] - prefixes[0], shift = slotShift(range, keyCount);
    const cells = newCells(directory + (range >> shift >> 4) + 1);

    this.#writeEntries(cells, directory, shift);
    countKeys(cells, directory);
    if (keysFit) spread(keys, keyCount, cells, 2, 3);
    cells[rows - 4] = PAST_ALL;
    cells[rows - 3] = length;
    cells[rows - 2] = timeOf[0];
    if (oneWeight) cells[rows - 1] = weights[0] as number;
    if (fields & VALUES) spread(vals, length, cells, rows, width);
    if (fields & TIMES) spreadTimes(timeOf, length, cells, rows + (fields & VALUES), width);
    if (fields & WEIGHTS) spread(weights, length, cells, rows + width - 1, width);
    return new Page<K, V, W>(
      keyCount,
      fields,
      cells,
      keysFit ? null : take(keys, keyCount),
      fields & VALUES || leading(vals, length, undefined as V) === length
        ? null
        : take(vals, length),
      fields & WEIGHTS || oneWeight ? null : take(weights, length),
    );
  }

  // Each word of the directory is left with the count of its own keys.
  #writeEntries(cells: Int32Array, directory: number, shift: number): void {
    const prefixes = this.#prefixes, offsets = this.#offsets, first = prefixes[0];
    for (let i = 0; i < this.#keyCount; i++) {
      const slot = ((cells[3 * i] = prefixes[i]) - first) >> shift;
      const word = directory + (slot >> 4);
      cells[3 * i + 1] = offsets[i];
      cells[word] = (cells[word] | 1 << (slot & 15)) + 0x10000;
    }
  }

  #sortByTime(start: number): void {
    const timeOf = this.#timeOf, weights = this.#weights;
    const rows: [number, W][] = [];
    for (let i = start; i < this.length; i++) rows.push([timeOf[i], weights[i]]);
    rows.sort((a, b) => a[0] - b[0]);
    rows.forEach((row, i) => [timeOf[start + i], weights[start + i]] = row);
  }

  #grow(length: number): void {
    this.#vals = resized(this.#vals, length, length * 2);
    this.#weights = resized(this.#weights, length, length * 2);
    const timeOf = new Int32Array(length * 2);
    timeOf.set(this.#timeOf);
    this.#timeOf = timeOf;
  }
}

// A buffer costs more to make than a small page does to fill, so small pages share them.
const SLAB = 1024;
let slab = /* @__PURE__ */ new ArrayBuffer(0), free = 0;

function newCells(length: number): Int32Array {
  if (length > SLAB / 8) return new Int32Array(length);
  if (length > free) slab = new ArrayBuffer(4 * (free = SLAB));
  return new Int32Array(slab, 4 * (free -= length), length);
}

// Each long loop has a function to itself, or V8 would leave its compiled code on every call.

function areIntegers(column: unknown[], length: number): boolean {
  for (let i = 0; i < length; i++) {
    const value = column[i];
    if (typeof value !== "number" || (value | 0) !== value) return false;
  }
  return true;
}

// Writes the integers of a column to every `step`th cell from `at` on.
function spread(from: unknown[], length: number, cells: Int32Array, at: number, step: number) {
  for (let i = 0; i < length; i++, at += step) cells[at] = from[i] as number;
}

// The same, apart so that each loop sees one kind of array.
function spreadTimes(
  from: Int32Array,
  length: number,
  cells: Int32Array,
  at: number,
  step: number,
) {
  for (let i = 0; i < length; i++, at += step) cells[at] = from[i];
}

// Turns each word's count of its own keys into that of the keys before it.
function countKeys(cells: Int32Array, directory: number): void {
  for (let at = directory, before = 0; at < cells.length; at++) {
    const word = cells[at];
    cells[at] = before | word & 0xffff;
    before += word & ~0xffff;
  }
}
