import { thresholds } from "../data/thresholds.ts";
import type { Algebra } from "../data/weights/algebra.ts";
import {
  CHUNK,
  type Column,
  leading,
  newColumn,
  ONES,
  resized,
  take,
  takeIntegers,
} from "../data/columns/column.ts";
import type { Format } from "./layout.ts";
import { Page, type PageRef } from "./page.ts";

const ROOM = 2 * CHUNK;

const spare: PageBuilder<unknown, unknown, unknown>[] = [];

/** Scratch space that turns sorted rows into pages. Builders are pooled: `borrow` one. */
export class PageBuilder<K, V, W> {
  /** The rows so far in the page being built. */
  length = 0;
  #keyCount = 0;
  readonly #prefixes = new Int32Array(CHUNK);
  readonly #offsets = new Int32Array(CHUNK + 1);
  readonly #keys = newColumn<K>(CHUNK);
  #vals = newColumn<V>(ROOM);
  #timeOf = new Int32Array(ROOM);
  #weights = newColumn<W>(ROOM);

  /** An empty builder. */
  static borrow<K, V, W>(): PageBuilder<K, V, W> {
    return (spare.pop() ?? new PageBuilder()) as PageBuilder<K, V, W>;
  }

  /** Gives a flushed builder back to the pool, unless a large key has made it grow. */
  release(): void {
    if (this.#timeOf.length === ROOM && spare.length < 4) {
      spare.push(this as PageBuilder<unknown, unknown, unknown>);
    }
  }

  /** Whether the page has reached its size. */
  get isFull(): boolean {
    return this.length >= thresholds.chunk;
  }

  /** Adds a row to the key that `endKey` will name. */
  add(value: V, time: number, weight: W): void {
    const row = this.length++;
    if (row === this.#timeOf.length) this.#grow(row);
    this.#vals[row] = value;
    this.#timeOf[row] = time;
    this.#weights[row] = weight;
  }

  /** Adds a range of a page's rows, all at one time. */
  addRows({ vals, weights }: Page<K, V, W>, row: number, end: number, time: number): void {
    let at = this.length;
    while (at + end - row > this.#timeOf.length) this.#grow(this.#timeOf.length);
    const ownVals = this.#vals, timeOf = this.#timeOf, ownWeights = this.#weights;
    for (; row < end; row++, at++) {
      ownVals[at] = vals === null ? undefined as V : vals[row];
      timeOf[at] = time;
      ownWeights[at] = weights[row];
    }
    this.length = at;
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
  flush<T>(pages: PageRef<K, V, W>[], format: Format<T, W>): void {
    const { length } = this, keyCount = this.#keyCount;
    if (length === 0) return;
    const vals = this.#vals, timeOf = this.#timeOf, weights = this.#weights;
    const noValues = leading(vals, length, undefined as V), ones = leading(weights, length, 1 as W);
    const sameTimes = leading(timeOf, length, timeOf[0]);
    const page = new Page<K, V, W>(
      keyCount,
      takeIntegers(this.#prefixes, keyCount),
      take(this.#keys, keyCount),
      takeIntegers(this.#offsets, keyCount + 1),
      noValues === length ? null : take(vals, length),
      sameTimes === length ? null : takeIntegers(timeOf, length),
      timeOf[0],
      ones === length && length <= ONES.length ? ONES as Column<W> : take(weights, length),
    );
    this.length = this.#keyCount = 0;
    pages.push(format.store ? format.store(page) : page);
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
