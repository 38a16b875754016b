import type { Lattice } from "../lattice/lattice.ts";
import { compare, equals } from "../data/values/mod.ts";
import type { Algebra } from "../data/weights/algebra.ts";
import { newColumn } from "../data/columns/column.ts";
import type { Batch } from "./batch.ts";
import type { Page } from "./page.ts";

// Up to this many rows are sorted by insertion, and kept as scratch space between keys.
const FEW = 24;

/** The updates of one key, copied out of batches into space that an operator reuses. */
export class History<V, T, W> {
  /** How many rows it has. */
  length = 0;
  /** The value of each row. */
  vals: V[] = newColumn(0);
  /** The time of each row. */
  times: T[] = newColumn(0);
  /** The weight of each row. */
  weights: W[] = newColumn(0);
  // Where each long run of rows that ascend by value starts and ends.
  #runs: number[] = [];

  /** Starts empty. */
  constructor(readonly lattice: Lattice<T>, readonly algebra: Algebra<W>) {}

  /** Forgets its rows. */
  clear(): void {
    this.length = 0;
    if (this.#runs.length > 0) this.#runs = [];
  }

  /** Forgets its rows, and gives back the space that a large key took. */
  shrink(): void {
    this.clear();
    if (this.vals.length > FEW) this.renew(0);
  }

  /** Forgets its rows, and takes new space: V8 is slow to store a new object in an old array. */
  renew(room = FEW): void {
    this.clear();
    this.vals = newColumn(room);
    this.times = newColumn(room);
    this.weights = newColumn(room);
  }

  /** Notes that the next `length` rows to be added ascend by value. */
  expectRun(length: number): void {
    if (length > FEW) this.#runs.push(this.length, this.length + length);
  }

  /** Adds a row. */
  push(value: V, time: T, weight: W): void {
    const row = this.length++;
    this.vals[row] = value;
    this.times[row] = time;
    this.weights[row] = weight;
  }

  /** Adds a range of one key's rows in a page of `batch`, with their times joined with `floor`. */
  load(
    batch: Batch<unknown, V, T, W>,
    page: Page<unknown, V, W>,
    start: number,
    end: number,
    floor: T,
  ): void {
    const { lattice } = this;
    this.expectRun(end - start);
    for (let row = start; row < end; row++) {
      this.push(page.value(row), batch.timeFrom(lattice, floor, page.time(row)), page.weight(row));
    }
  }

  /** Joins every time with `floor`. */
  advance(floor: T): void {
    const { lattice, times } = this;
    for (let i = 0; i < this.length; i++) times[i] = lattice.join(floor, times[i]);
  }

  /**
   * Sorts by value and time, adds up equal rows and drops zeros. Equal values then are identical,
   * so `Object.is` finds where one ends.
   */
  consolidate(): void {
    if (this.length < 2) return;
    if (this.length <= FEW) this.#insertEach();
    else {
      this.#mergeRuns();
      this.#addUp();
    }
    if (this.length > FEW || this.#runs.length > 0) this.#runs = [0, this.length];
  }

  // Adds up rows that are in order of value.
  #addUp(): void {
    const { length, lattice, algebra, vals, times, weights } = this;
    let kept = 0;
    for (let i = 0; i < length;) {
      const value = vals[i];
      let end = i + 1;
      while (end < length && equals(vals[end], value)) end++;
      if (end - i > 1) this.#sortByTime(i, end);
      while (i < end) {
        const time = times[i];
        let weight = weights[i++];
        while (i < end && lattice.compare(times[i], time) === 0) {
          weight = algebra.plus(weight, weights[i++]);
        }
        if (algebra.isZero(weight)) continue;
        vals[kept] = value;
        times[kept] = time;
        weights[kept++] = weight;
      }
    }
    this.length = kept;
  }

  /** Sorts the rows by time alone. */
  sortByTime(): void {
    this.#sortByTime(0, this.length);
    this.#runs = [];
  }

  #sortByTime(start: number, end: number): void {
    const { lattice, times } = this;
    let sorted = start + 1;
    while (sorted < end && lattice.compare(times[sorted - 1], times[sorted]) <= 0) sorted++;
    if (sorted >= end) return;
    this.#permute(start, range(start, end).sort((a, b) => lattice.compare(times[a], times[b])));
  }

  // Sorts by value. Only the rows outside the known runs are sorted afresh.
  #mergeRuns(): void {
    const { vals, length } = this, runs = this.#runs, loose: number[] = [];
    for (let i = 0, row = 0; i <= runs.length; row = runs[i + 1], i += 2) {
      for (const stop = i < runs.length ? runs[i] : length; row < stop; row++) loose.push(row);
    }
    if (loose.length === 0 && runs.length === 2) return;
    let order = loose.sort((a, b) => compare(vals[a], vals[b]));
    // Newer batches are shorter, so the long runs come last.
    for (let i = runs.length - 2; i >= 0; i -= 2) {
      order = mergeInto(vals, order, runs[i], runs[i + 1]);
    }
    this.#permute(0, order);
  }

  // Puts the rows at the positions in `order` one after another, from `start` on.
  #permute(start: number, order: number[]): void {
    for (const column of [this.vals, this.times, this.weights] as unknown[][]) {
      const old = column.slice(start, start + order.length);
      for (let i = 0; i < order.length; i++) column[start + i] = old[order[i] - start];
    }
  }

  // Sorts and adds up in one pass, by insertion.
  #insertEach(): void {
    const { length, lattice, algebra, vals, times, weights } = this;
    let kept = 1;
    for (let i = 1; i < length; i++) {
      const time = times[i], weight = weights[i];
      let value = vals[i], at = kept, side = 1;
      for (; at > 0; at--) {
        if ((side = compare(vals[at - 1], value)) === 0) {
          value = vals[at - 1];
          if (times[at - 1] !== time) side = lattice.compare(times[at - 1], time);
        }
        if (side <= 0) break;
      }
      if (side !== 0) {
        for (let row = kept++; row > at; row--) move(vals, times, weights, row - 1, row);
        vals[at] = value;
        times[at] = time;
        weights[at] = weight;
      } else if (algebra.isZero(weights[at - 1] = algebra.plus(weights[at - 1], weight))) {
        for (kept--; at <= kept; at++) move(vals, times, weights, at, at - 1);
      }
    }
    this.length = kept;
  }
}

function move(vals: unknown[], times: unknown[], weights: unknown[], from: number, to: number) {
  vals[to] = vals[from];
  times[to] = times[from];
  weights[to] = weights[from];
}

function range(start: number, end: number): number[] {
  const rows = [];
  for (let row = start; row < end; row++) rows.push(row);
  return rows;
}

// Merges sorted positions with a sorted run. It gallops, so few rows cost few comparisons.
function mergeInto(vals: unknown[], order: number[], row: number, end: number): number[] {
  const merged = [];
  for (const next of order) {
    let low = row, high = row;
    for (let step = 1; high < end && compare(vals[high], vals[next]) <= 0; step *= 2) {
      low = high + 1;
      high = Math.min(high + step, end);
    }
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compare(vals[middle], vals[next]) <= 0) low = middle + 1;
      else high = middle;
    }
    while (row < low) merged.push(row++);
    merged.push(next);
  }
  while (row < end) merged.push(row++);
  return merged;
}

/** A long history, replayed in time order so that the part already played can be compacted. */
export class Replay<V, T, W> {
  /** The rows played so far. */
  readonly past: History<V, T, W>;
  /** The position in `rows` of the next to play. */
  at = 0;
  // For each row, the meet of its time and all later ones.
  readonly #meets: T[];

  /** Sorts `rows` by time, and starts before the first. */
  constructor(readonly rows: History<V, T, W>) {
    const { lattice, length } = rows;
    rows.sortByTime();
    this.past = new History(lattice, rows.algebra);
    const meets = this.#meets = rows.times.slice(0, length);
    for (let i = length - 2; i >= 0; i--) meets[i] = lattice.meet(meets[i], meets[i + 1]);
  }

  /** Whether every row has been played. */
  get done(): boolean {
    return this.at === this.rows.length;
  }

  /** The time of the next row. */
  get time(): T {
    return this.rows.times[this.at];
  }

  /** The meet of the times still to play. */
  get meet(): T {
    return this.#meets[this.at];
  }

  /** Moves the next row into `past`. */
  play(): void {
    const { rows } = this, row = this.at++;
    this.past.push(rows.vals[row], rows.times[row], rows.weights[row]);
  }
}
