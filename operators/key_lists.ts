/**
 * The rows of one side of a join, by key, as they stand now.
 *
 * Invariant: a key's entry has two cells for each side: its list, and twice the list's length, plus
 * one if it may have a negative weight. A short list is a chain in one of two pools, whose number is
 * the low bit of the cell. It may repeat a value, so that adding a row compares nothing; but a value
 * of negative weight is there only once. A long list is a table from value to weight.
 *
 * New chains start in the current pool. When that is mostly free rows the other takes over, and
 * `move` brings each key's chain across.
 *
 * @module
 */

import { touch } from "../lattice/table/arrays.ts";
import { AHEAD, KeyTable, tableHash, VALUE } from "../lattice/table/key_table.ts";
import { Rows } from "../lattice/table/rows.ts";
import { equals } from "../lattice/value/mod.ts";
import { integers } from "../lattice/weights.ts";
import type { Column } from "../trace/column.ts";

/** A list with no rows, and the end of a chain. */
export const NONE = -1;
/** The cells of a row in a pool. */
export const ITEM = 0, WEIGHT = 1, NEXT = 2;

/** A key's rows on one side. */
export type List = number | KeyTable<unknown, number>;

// The most rows in a chain, and the rows in a pool from which a walk is likely to miss the cache.
const SHORT = 24, FAR = 16_384;
const ZERO = [0];

const cursors = /* @__PURE__ */ new Int32Array(AHEAD);

class Pool extends Rows {
  free = NONE;
  live = 0;

  constructor() {
    super(3);
  }

  link(item: unknown, weight: number, next: number): number {
    const row = this.free === NONE ? this.append() : this.free;
    const cells = this.cellsOf(row), at = this.placeOf(row);
    if (row === this.free) this.free = cells[at + NEXT] as number;
    cells[at + ITEM] = item;
    cells[at + WEIGHT] = weight;
    cells[at + NEXT] = next;
    this.live++;
    return row;
  }

  // Returns the row that came after it.
  unlink(row: number): number {
    const cells = this.cellsOf(row), at = this.placeOf(row), next = cells[at + NEXT] as number;
    cells[at + ITEM] = undefined;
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
  readonly #pools = [new Pool(), new Pool()];
  #current = 0;

  /** Starts empty. */
  constructor(readonly cell: number) {}

  /** The pool that a chain lies in. Its first row is half of `list`. */
  poolOf(list: number): Rows {
    return this.#pools[list & 1];
  }

  /** Adds to the weight of a value, under the key whose entry starts at `at` in `cells`. */
  add(cells: unknown[], at: number, value: unknown, weight: number): void {
    at += this.cell;
    const list = cells[at] as List, state = cells[at + 1] as number;
    if (typeof list !== "number") return this.#addLong(cells, at, list, value, weight);
    if (weight < 0 || (state & 1) !== 0) weight = this.#cancel(cells, at, value, weight);
    if (weight !== 0) this.#prepend(cells, at, value, weight);
  }

  /** Reads the chains that some rows will walk, all in step, so that their cache misses overlap. */
  prefetch(
    keys: KeyTable<unknown, unknown>,
    count: number,
    weights: Column<number> | null,
    start: number,
  ): void {
    const pool = this.#pools[this.#current];
    let walking = 0;
    for (let i = pool.size < FAR ? count : 0; i < count; i++) {
      // Given their weights, the rows are of this side, and only removals walk.
      if (weights !== null && weights[start + i] > 0) continue;
      const list = keys.read(keys.found[i], this.cell) as List;
      if (typeof list !== "number" || list === NONE || (list & 1) !== this.#current) continue;
      cursors[walking++] = list >> 1;
    }
    while (walking > 0) walking = stepAll(pool, walking);
  }

  /** Starts to move to the other pool if most of this one is free. Returns whether it did. */
  turnOver(keys: number): boolean {
    const { size, live } = this.#pools[this.#current];
    // Moving visits every key, so it must free as many rows.
    if (size - live <= 3 * live + keys + 256) return false;
    this.#current ^= 1;
    return true;
  }

  /** Brings one key's chain to the current pool, and returns how many rows that moved. */
  move(cells: unknown[], at: number): number {
    at += this.cell;
    const list = cells[at] as List, to = this.#pools[this.#current];
    if (typeof list !== "number" || list === NONE || (list & 1) === this.#current) return 0;
    let first = NONE;
    this.#drain(list, (item, weight) => first = to.link(item, weight, first));
    cells[at] = first << 1 | this.#current;
    return cells[at + 1] as number >> 1;
  }

  /** Frees the pool that every chain has left. */
  moved(): void {
    this.#pools[this.#current ^ 1] = new Pool();
  }

  /** Drops one key's rows, and returns about how much work that was. */
  clear(cells: unknown[], at: number): number {
    at += this.cell;
    const list = cells[at] as List, length = cells[at + 1] as number >> 1;
    if (typeof list === "number") this.#drain(list, () => this.size--);
    else this.size -= list.size;
    cells[at] = NONE;
    cells[at + 1] = 0;
    return length;
  }

  #prepend(cells: unknown[], at: number, value: unknown, weight: number): void {
    const list = cells[at] as number, state = cells[at + 1] as number;
    const number = list === NONE ? this.#current : list & 1;
    cells[at] = this.#pools[number].link(value, weight, list >> 1) << 1 | number;
    cells[at + 1] = state + 2 | (weight < 0 ? 1 : 0);
    this.size++;
    if (state >= 2 * SHORT) this.#lengthen(cells, at);
  }

  // Takes rows of `value` out of a chain until they make up for `weight`, and returns the sum.
  #cancel(cells: unknown[], at: number, value: unknown, weight: number): number {
    const list = cells[at] as number, pool = this.#pools[list & 1];
    for (let row = list >> 1, before = NONE; row !== NONE && weight !== 0;) {
      const own = pool.cellsOf(row), place = pool.placeOf(row);
      if (!equals(own[place + ITEM], value)) {
        before = row;
        row = own[place + NEXT] as number;
        continue;
      }
      weight = integers.plus(weight, own[place + WEIGHT] as number);
      row = pool.unlink(row);
      if (before !== NONE) pool.cellsOf(before)[pool.placeOf(before) + NEXT] = row;
      else cells[at] = row === NONE ? NONE : row << 1 | list & 1;
      cells[at + 1] = cells[at] === NONE ? 0 : cells[at + 1] as number - 2;
      this.size--;
    }
    return weight;
  }

  #lengthen(cells: unknown[], at: number): void {
    const list = cells[at] as number, table = cells[at] = new KeyTable<unknown, number>(ZERO);
    this.#drain(list, (item, weight) => {
      this.size--;
      this.#addLong(cells, at, table, item, weight);
    });
  }

  #addLong(
    cells: unknown[],
    at: number,
    table: KeyTable<unknown, number>,
    value: unknown,
    weight: number,
  ): void {
    const before = table.size, entry = table.locate(value, tableHash(value));
    const sum = integers.plus(table.read(entry, VALUE) as number, weight);
    if (sum !== 0) table.write(entry, VALUE, sum);
    else table.removeAt(entry);
    this.size += table.size - before;
    cells[at] = table.size > 0 ? table : NONE;
    cells[at + 1] = 2 * table.size;
  }

  #drain(list: number, visit: (item: unknown, weight: number) => unknown): void {
    const pool = this.#pools[list & 1];
    for (let row = list >> 1; row !== NONE; row = pool.unlink(row)) {
      const cells = pool.cellsOf(row), at = pool.placeOf(row);
      visit(cells[at + ITEM], cells[at + WEIGHT] as number);
    }
  }
}

// Moves each cursor on by a row, and returns how many have not reached their end.
function stepAll(pool: Pool, count: number): number {
  let left = 0;
  for (let i = 0; i < count; i++) {
    const cells = pool.cellsOf(cursors[i]), at = pool.placeOf(cursors[i]);
    const next = cursors[left] = cells[at + NEXT] as number;
    touch(cells[at + ITEM]);
    // By arithmetic, since a branch would be unpredictable.
    left += 1 + (next >> 31);
  }
  return left;
}
