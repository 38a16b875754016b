/**
 * The rows of one side of a join, by key, as they stand now.
 *
 * Invariant: a key's entry has three cells for each side: its list, the last row of a chain, and twice
 * the list's length, plus one if it may have a negative weight. A short list is a chain, oldest row
 * first, in one of two pools, whose number is the low bit of the first cell. It may repeat a value,
 * so that adding a row compares nothing; but a value of negative weight is there only once. A long
 * list is a `LongList`. A list of one cell of weight 1, as the side with a unique key
 * often has, may be `SOLE`: that cell then takes the place of the last row, and costs no cache miss.
 *
 * A value is `width` adjacent cells, and is passed as an array and the place where they start.
 *
 * New chains start in the current pool. When that is mostly free rows the other takes over, and
 * `tidy` brings each key's chain across.
 *
 * @module
 */

import { thresholds } from "../../data/thresholds.ts";
import { touch, touchFields } from "../../data/table/arrays.ts";
import { AHEAD, type KeyTable } from "../../data/table/key_table.ts";
import { fits, RowStore } from "../../data/table/rows.ts";
import { sameCells } from "../../data/columns/tuples.ts";
import { equals } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Column } from "../../data/columns/column.ts";
import { held } from "../../data/size.ts";
import { LongList } from "./long_list.ts";

/** A list with no rows, and the end of a chain. */
export const NONE = -1;
/** A list whose one row lies in the entry. */
export const SOLE = -2;
/** The cells of a row in a pool. Those of its value come last. */
export const WEIGHT = 0, NEXT = 1, ITEM = 2;

/** The cells of a side in the entry of a key that it has no rows for. */
export const NO_ROWS: readonly number[] = [NONE, NONE, 0];
/** Where the last row of a chain is among them, or the value of a `SOLE` list. */
export const LAST = 1;
const STATE = 2;

/** A key's rows on one side. */
export type List = number | LongList;

// Fewer rows than this are not worth searching for in step.
const MANY = 4;

// For each search under way: the row that it has reached, and the position of the value it seeks.
const cursors = /* @__PURE__ */ new Int32Array(AHEAD),
  seekers = /* @__PURE__ */ new Int32Array(AHEAD);

class Pool extends RowStore {
  free = NONE;
  live = 0;

  constructor(width: number) {
    super(ITEM + width, true);
  }

  // Adds a row after `last`, if that is one.
  link(value: unknown[], from: number, weight: number, last: number): number {
    const row = this.free === NONE ? this.append() : this.free, width = this.width - ITEM;
    if (fits(weight)) this.fit(row, value, from, width);
    else this.unpack(row);
    const cells = this.cellsOf(row), at = this.placeOf(row);
    if (row === this.free) this.free = cells[at + NEXT] as number;
    for (let i = 0; i < width; i++) cells[at + ITEM + i] = value[from + i];
    cells[at + WEIGHT] = weight;
    cells[at + NEXT] = NONE;
    if (last !== NONE) this.point(last, row);
    this.live++;
    return row;
  }

  point(row: number, next: number): void {
    this.cellsOf(row)[this.placeOf(row) + NEXT] = next;
  }

  // Returns the row that came after it.
  unlink(row: number): number {
    const cells = this.cellsOf(row), at = this.placeOf(row), next = cells[at + NEXT] as number;
    for (let i = ITEM; i < this.width; i++) cells[at + i] = 0;
    cells[at + NEXT] = this.free;
    this.free = row;
    this.live--;
    return next;
  }
}

/** The lists of one side, whose cells in each key's entry start at `cell`. */
export class KeyLists {
  /** How many rows they hold. */
  size = 0;
  /** Whether later rows of the other side may need them. */
  keeps = true;
  readonly #pools: Pool[];
  #current = 0;

  /** Starts empty. */
  constructor(readonly cell: number, readonly width: number) {
    this.#pools = [new Pool(width), new Pool(width)];
  }

  /** What it holds. */
  get [held](): unknown[] {
    return this.#pools;
  }

  /** The pool that a chain lies in. Its first row is half of `list`. */
  poolOf(list: number): RowStore {
    return this.#pools[list & 1];
  }

  /** How many rows there are under the key whose entry starts at `at` in `cells`. */
  lengthAt(cells: unknown[], at: number): number {
    return cells[at + this.cell + STATE] as number >> 1;
  }

  /** Adds to the weight of a value, under such a key. A packed entry must have room in its chain. */
  add(cells: unknown[], at: number, value: unknown[], from: number, weight: number): void {
    at += this.cell;
    const list = cells[at] as List, state = cells[at + STATE] as number;
    if (typeof list !== "number") {
      list.add(value, from, weight);
      return this.#setLong(cells, at, list);
    }
    if (
      list === NONE && weight === 1 && this.width === 1 &&
      (fits(value[from]) || Array.isArray(cells))
    ) {
      return this.#setSole(cells, at, SOLE, value[from], 1);
    }
    if (list === SOLE) {
      if (weight === -1 && equals(cells[at + LAST], value[from])) {
        return this.#setSole(cells, at, NONE, NONE, 0);
      }
      const row = cells[at + LAST] = this.#pools[this.#current].link(cells, at + LAST, 1, NONE);
      cells[at] = row << 1 | this.#current;
    }
    if (weight < 0 || (state & 1) !== 0) weight = this.#cancel(cells, at, value, from, weight);
    if (weight !== 0) this.#append(cells, at, value, from, weight);
  }

  /** The rows of a key whose list is long, added up. */
  tableAt(cells: unknown[], at: number): KeyTable<unknown, number> {
    const list = cells[at += this.cell] as LongList, table = list.fold();
    this.#setLong(cells, at, list);
    return table;
  }

  /** Reads the first row under each key that was found, so that their cache misses overlap. */
  prefetch(keys: KeyTable<unknown, unknown>, count: number): void {
    const pool = this.#pools[this.#current];
    for (let i = pool.size < 2 * thresholds.far ? count : 0; i < count; i++) {
      const row = this.#firstRow(keys, i);
      if (row !== NONE) touchRow(pool, row);
    }
    if (count < 4 || keys.size < thresholds.far) return;
    // A callback is about to read these objects, and then to check and hash what it took from them.
    const { found } = keys, sole = this.cell + LAST;
    if (typeof keys.read(found[0], sole) !== "object") return;
    for (let i = 0; i < count; i++) touchFields(keys.read(found[i], sole));
  }

  /**
   * For each key that was found and whose row is a removal, replaces its value in `values`, which
   * ends a stride of `1 + width` cells, with the equal one that is stored. Later comparisons know
   * that at a glance. The searches go in step, so that their cache misses overlap. For an insertion it
   * reads the row that it will follow.
   */
  recall(
    keys: KeyTable<unknown, unknown>,
    count: number,
    values: unknown[],
    weights: Column<number>,
    start: number,
  ): void {
    const pool = this.#pools[this.#current];
    let left = 0;
    for (let i = pool.size < 2 * thresholds.far || count < MANY ? count : 0; i < count; i++) {
      if ((cursors[left] = this.#firstRow(keys, i)) === NONE) continue;
      if (weights[start + i] > 0) {
        touchRow(pool, keys.read(keys.found[i], this.cell + LAST) as number);
      } else seekers[left++] = i * (1 + this.width) + 1;
    }
    while (left > 0) left = stepAll(pool, left, values);
  }

  /** Tells whether every key needs `tidy`. If most of the pool is free, the other takes over. */
  startTidying(keys: number): boolean {
    const { size, live } = this.#pools[this.#current];
    // Tidying visits every key, so it must free as many rows.
    if (size - live <= 3 * live + keys + thresholds.slack) return !this.keeps && this.size > 0;
    this.#current ^= 1;
    return true;
  }

  /** Brings one key's chain to the current pool, or drops its rows. Returns how many it handled. */
  tidy(cells: unknown[], at: number): number {
    const length = this.lengthAt(cells, at),
      list = cells[at += this.cell] as List,
      { keeps } = this;
    const isChain = typeof list === "number" && list >= 0;
    if (list === NONE || (keeps && (!isChain || (list & 1) === this.#current))) return 0;
    cells[at] = cells[at + LAST] = NONE;
    if (isChain) {
      drain(this.#pools[list & 1], list >> 1, (item, from, weight) => {
        if (keeps) this.#link(cells, at, item, from, weight);
      });
    }
    if (!keeps) {
      cells[at + STATE] = 0;
      this.size -= length;
    }
    return length;
  }

  /** Frees the pool that every chain has left. */
  endTidying(): void {
    this.#pools[this.#current ^ 1] = new Pool(this.width);
  }

  // The first row of the chain of the key at `index` of those found, if it is in the current pool.
  #firstRow(keys: KeyTable<unknown, unknown>, index: number): number {
    const list = keys.read(keys.found[index], this.cell) as List;
    return typeof list === "number" && list >= 0 && (list & 1) === this.#current ? list >> 1 : NONE;
  }

  #setSole(cells: unknown[], at: number, list: number, value: unknown, length: number): void {
    this.size += length - (cells[at + STATE] as number >> 1);
    cells[at] = list;
    cells[at + LAST] = value;
    cells[at + STATE] = 2 * length;
  }

  #link(cells: unknown[], at: number, value: unknown[], from: number, weight: number): void {
    const list = cells[at] as number, number = list === NONE ? this.#current : list & 1;
    const row = this.#pools[number].link(value, from, weight, cells[at + LAST] as number);
    cells[at + LAST] = row;
    if (list === NONE) cells[at] = row << 1 | number;
  }

  #append(cells: unknown[], at: number, value: unknown[], from: number, weight: number): void {
    const state = cells[at + STATE] as number;
    this.#link(cells, at, value, from, weight);
    cells[at + STATE] = state + 2 | (weight < 0 ? 1 : 0);
    this.size++;
    if (state >= 2 * thresholds.chain) this.#lengthen(cells, at);
  }

  // Takes rows of `value` out of a chain until they make up for `weight`, and returns the sum.
  #cancel(cells: unknown[], at: number, value: unknown[], from: number, weight: number): number {
    const list = cells[at] as number, pool = this.#pools[list & 1];
    for (let row = list >> 1, before = NONE; row !== NONE && weight !== 0;) {
      const own = pool.cellsOf(row), place = pool.placeOf(row);
      if (!sameCells(own, place + ITEM, value, from, this.width)) {
        before = row;
        row = own[place + NEXT] as number;
        continue;
      }
      weight = integers.plus(weight, own[place + WEIGHT] as number);
      row = pool.unlink(row);
      if (row === NONE) cells[at + LAST] = before;
      if (before !== NONE) pool.point(before, row);
      else cells[at] = row === NONE ? NONE : row << 1 | list & 1;
      cells[at + STATE] = cells[at] === NONE ? 0 : cells[at + STATE] as number - 2;
      this.size--;
    }
    return weight;
  }

  #lengthen(cells: unknown[], at: number): void {
    const chain = cells[at] as number, list = new LongList(this.width);
    cells[at + LAST] = NONE;
    drain(this.#pools[chain & 1], chain >> 1, (item, from, weight) => list.add(item, from, weight));
    this.#setLong(cells, at, list);
  }

  #setLong(cells: unknown[], at: number, list: LongList): void {
    this.size += list.length - (cells[at + STATE] as number >> 1);
    cells[at] = list.length > 0 ? list : NONE;
    cells[at + STATE] = 2 * list.length;
  }
}

// Frees a chain from `row` on.
function drain(
  pool: Pool,
  row: number,
  visit: (item: unknown[], from: number, weight: number) => void,
): void {
  for (; row !== NONE; row = pool.unlink(row)) {
    const cells = pool.cellsOf(row), at = pool.placeOf(row);
    visit(cells, at + ITEM, cells[at + WEIGHT] as number);
  }
}

function touchRow(pool: Pool, row: number): void {
  const cells = pool.cellsOf(row), at = pool.placeOf(row);
  touch(cells[at]);
  touch(cells[at + pool.width - 1]);
}

// Takes each search one row on, and returns how many have not ended.
function stepAll(pool: Pool, count: number, values: unknown[]): number {
  for (let i = 0; i < count; i++) touchRow(pool, cursors[i]);
  const width = pool.width - ITEM;
  let left = 0;
  for (let i = 0; i < count; i++) {
    const cells = pool.cellsOf(cursors[i]), at = pool.placeOf(cursors[i]), from = seekers[i];
    if (sameCells(cells, at + ITEM, values, from, width)) {
      for (let j = 0; j < width; j++) values[from + j] = cells[at + ITEM + j];
    } else if ((cursors[left] = cells[at + NEXT] as number) !== NONE) seekers[left++] = seekers[i];
  }
  return left;
}
