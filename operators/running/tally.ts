import { AHEAD, KeyTable, VALUE } from "../../data/table/key_table.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { type Column, ONES } from "../../data/columns/column.ts";
import type { Tuples } from "../../data/columns/tuples.ts";
import type { Fuel } from "../../trace/layout.ts";
import { held } from "../../data/size.ts";

/** Hears how totals change. A total of zero is given as `undefined`. */
export interface TallyListener<D, W> {
  /** A record's total has changed by `change`. */
  changed(record: D, before: W | undefined, after: W | undefined, change: W): void;
}

const TOTAL = VALUE, CHANGE = VALUE + 1;
const BLANK = [undefined, undefined];

/**
 * The total weight of each record, and its change that has yet to be applied. A tally with a
 * `width` is of arrays that long. It keeps their cells in its table, and so holds no array for each.
 */
export class Tally<D, W> {
  /** If it `watches`: whether a change that has yet to be applied may leave a total below zero. */
  mayBeNegative = false;
  readonly #table: KeyTable<unknown, W | undefined>;

  /** Starts empty. One that `watches` has numbers as weights. */
  constructor(readonly weights: Algebra<W>, readonly watches: boolean, readonly width?: number) {
    this.#table = new KeyTable(BLANK, width || 1);
  }

  /** What it holds. */
  get [held](): unknown[] {
    return [this.#table];
  }

  /** How many records it holds. */
  get size(): number {
    return this.#table.size;
  }

  /** Adds rows to the changes. With a `width`, the records are `Tuples`. */
  add(length: number, records: Column, weights: Column<W>): void {
    if (this.width !== undefined && this.width < 2) {
      records = (records as Tuples).columns[0] ?? ONES;
    }
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start);
      this.#table.locateAll(records, start, count);
      this.#addFound(weights, start, count);
      if (this.watches) this.#watchFound(weights as Column<number>, start, count);
    }
  }

  /** Applies the changes to the totals. Returns false if `fuel` made it pause. */
  apply(listener: TallyListener<D, W>, fuel: Fuel): boolean {
    const table = this.#table;
    for (let entry; (entry = table.nextMarked()) >= 0;) {
      this.#applyAt(entry, listener);
      if (fuel.spend(1)) return false;
    }
    this.mayBeNegative = false;
    return true;
  }

  /** Visits each record with a total, leaving out changes that have not been applied. */
  forEach(visit: (record: D, total: W) => void): void {
    this.#table.forEach((_first, total, entry) => {
      if (total !== undefined) visit(this.#record(entry), total);
    });
  }

  #addFound(weights: Column<W>, start: number, count: number): void {
    const table = this.#table, { found } = table, algebra = this.weights;
    for (let i = 0; i < count; i++) {
      const entry = found[i], weight = weights[start + i];
      const cells = table.cellsOf(entry), at = table.placeOf(entry) + CHANGE;
      cells[at] = table.mark(entry) ? weight : algebra.plus(cells[at] as W, weight);
    }
  }

  #watchFound(weights: Column<number>, start: number, count: number): void {
    const table = this.#table, { found } = table;
    for (let i = 0; i < count; i++) {
      if (weights[start + i] >= 0) continue;
      const cells = table.cellsOf(found[i]) as number[], at = table.placeOf(found[i]);
      if ((cells[at + TOTAL] ?? 0) + cells[at + CHANGE] < 0) this.mayBeNegative = true;
    }
  }

  #applyAt(entry: number, listener: TallyListener<D, W>): void {
    const table = this.#table, algebra = this.weights, record = this.#record(entry);
    const cells = table.cellsOf(entry), at = table.placeOf(entry);
    const before = cells[at + TOTAL] as W | undefined, change = cells[at + CHANGE] as W;
    const sum = before === undefined ? change : algebra.plus(before, change);
    const after = algebra.isZero(sum) ? undefined : sum;
    cells[at + TOTAL] = after;
    cells[at + CHANGE] = undefined;
    if (after === undefined) table.removeAt(entry);
    if (!algebra.isZero(change)) listener.changed(record, before, after, change);
  }

  #record(entry: number): D {
    const table = this.#table, { width } = this;
    const cells = table.cellsOf(entry), at = table.placeOf(entry) + table.key;
    if (width === undefined) return cells[at] as D;
    return (width === 2 ? [cells[at], cells[at + 1]] : cells.slice(at, at + width)) as D;
  }
}
