/**
 * The state of a running join: each key's present rows on both sides, in one table.
 *
 * Invariant: what has been written is the join of the rows that have been added, except for the rest
 * of a long list while `isBusy`, and the lone rows of marked keys until they are settled. A key is
 * marked if its lone rows must come or go, or if it may have nothing left.
 *
 * @module
 */

import { AHEAD, KEY, KeyTable, VALUE } from "../../data/table/key_table.ts";
import { fits } from "../../data/table/rows.ts";
import { thresholds } from "../../data/thresholds.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { UpdatesBuilder } from "../../trace/updates.ts";
import { ITEM, KeyLists, LAST, type List, NEXT, NO_ROWS, NONE, SOLE, WEIGHT } from "./key_lists.ts";
import type { CellWriter, JoinOutputs } from "./join_output.ts";
import type { ErrorSite } from "../errors/site.ts";

// An entry has the lists of both sides and then, if rows can be lone, the right side's total and
// whether they are in the output (1) or not (0).
const LEFT = VALUE, RIGHT = LEFT + NO_ROWS.length, TOTAL = RIGHT + NO_ROWS.length, LONE = TOTAL + 1;

// Stands for the right value of a lone row.
const NOTHING = [undefined];

// The rest of a long list, to be paired with one row.
interface Heavy<T> {
  readonly writer: CellWriter<T>;
  readonly key: unknown[];
  readonly value: unknown[];
  readonly weight: number;
  readonly isLeft: boolean;
  readonly table: KeyTable<unknown, number>;
  at: number;
}

/** Pairs each row that is added with those of the other side. */
export class JoinTable<T> {
  /** The keys. Entries keep their numbers, but for `settleNext` and `tidy`. */
  readonly keys: KeyTable<unknown, unknown>;
  /** The rows of the left side. */
  readonly left: KeyLists;
  /** The rows of the right side. */
  readonly right: KeyLists;
  readonly #out: UpdatesBuilder<unknown, T, number>;
  readonly #pair: CellWriter<T> | undefined;
  readonly #lone: CellWriter<T> | undefined;
  readonly #present: boolean;
  readonly #errors: ErrorSite<T>;
  #heavy: Heavy<T> | undefined = undefined;
  // The entries below this have yet to be tidied.
  #untidy = 0;

  /** Starts empty, and writes to `out`. */
  constructor(
    out: UpdatesBuilder<unknown, T, number>,
    outputs: JoinOutputs<T>,
    errors: ErrorSite<T>,
  ) {
    this.#errors = errors;
    const { pair, lone, present = false, widths } = outputs;
    this.keys = new KeyTable(
      [...NO_ROWS, ...NO_ROWS, ...lone ? [0, Number(!present)] : []],
      widths[0],
      true,
    );
    this.left = new KeyLists(LEFT, widths[1]);
    this.right = new KeyLists(RIGHT, widths[2]);
    this.right.keeps = pair !== undefined;
    this.#out = out;
    this.#pair = pair;
    this.#lone = lone;
    this.#present = present;
  }

  /** Whether the last row or key has more to write, which `resume` does. */
  get isBusy(): boolean {
    return this.#heavy !== undefined;
  }

  /** How many rows of `other` a row with the key of `entry` would be paired with. */
  matches(other: KeyLists, entry: number): number {
    const { keys } = this;
    return this.#pair ? other.lengthAt(keys.cellsOf(entry), keys.placeOf(entry)) : 0;
  }

  /**
   * Adds a row, whose value starts at `from`, to the side `own`. With more than `AHEAD` matches, it
   * leaves the table busy.
   */
  add(own: KeyLists, entry: number, value: unknown[], from: number, weight: number): void {
    const { keys, left } = this, at = keys.placeOf(entry), pair = this.#pair, isLeft = own === left;
    let cells = keys.cellsOf(entry);
    // A long list is an object, and a large total does not fit a packed cell either.
    const isLarge = !isLeft && this.#lone !== undefined &&
      !fits(cells[at + TOTAL] as number + weight);
    if (isLarge || own.lengthAt(cells, at) >= thresholds.chain) {
      keys.unpack(entry);
      cells = keys.cellsOf(entry);
    }
    if (weight !== 0) {
      const other = isLeft ? this.right : left;
      if (pair && cells[at + other.cell] !== NONE) {
        this.#match(pair, other, cells, at, value, from, weight);
      }
      if (own.keeps) own.add(cells, at, value, from, weight);
      if (this.#lone) this.#addLone(this.#lone, entry, value, from, weight, isLeft);
    }
    if (this.#isUnused(cells, at)) keys.mark(entry);
  }

  /** Writes some more of a long list, and returns how much. */
  resume(): number {
    const heavy = this.#heavy!, from = heavy.at;
    if (this.#matchSome(heavy, 16 * AHEAD)) this.#heavy = undefined;
    return heavy.at - from;
  }

  /**
   * Shows or hides the lone rows of a marked key, and removes it if it has nothing left. Returns the
   * work done: 0 if no key is marked. It may leave the table busy.
   */
  settleNext(): number {
    const { keys, left } = this, lone = this.#lone, entry = keys.nextMarked();
    if (entry < 0) return 0;
    const cells = keys.cellsOf(entry), at = keys.placeOf(entry);
    let work = 1;
    if (lone !== undefined && this.#hasFlipped(cells, at)) {
      const shown = cells[at + LONE] = 1 - (cells[at + LONE] as number);
      this.#match(lone, left, cells, at, NOTHING, 0, shown ? 1 : -1);
      work += Math.min(left.lengthAt(cells, at), AHEAD);
    }
    if (this.#isUnused(cells, at)) keys.removeAt(entry);
    return work;
  }

  /** Whether `tidy` has work: a pool that is mostly free, or rows that nothing can match. */
  needsTidying(): boolean {
    if (this.#untidy > 0) return true;
    const { left, right, keys: { size } } = this;
    if (left.startTidying(size) || right.startTidying(size)) this.#untidy = size + 1;
    return this.#untidy > 0;
  }

  /** Does about `fuel` rows of that work, and returns how much it did. */
  tidy(fuel: number): number {
    const { keys, left, right } = this;
    let work = 1, entry = Math.min(this.#untidy, keys.size);
    for (; entry > 0 && work < fuel; work++) {
      const cells = keys.cellsOf(--entry), at = keys.placeOf(entry);
      work += left.tidy(cells, at) + right.tidy(cells, at);
      if (this.#isUnused(cells, at)) keys.removeAt(entry);
    }
    if ((this.#untidy = entry) === 0) { for (const lists of [left, right]) lists.endTidying(); }
    return work;
  }

  #addLone(
    lone: CellWriter<T>,
    entry: number,
    value: unknown[],
    from: number,
    weight: number,
    isLeft: boolean,
  ): void {
    const { keys } = this, cells = keys.cellsOf(entry), at = keys.placeOf(entry);
    if (!isLeft) {
      const before = cells[at + TOTAL] as number,
        after = cells[at + TOTAL] = integers.plus(before, weight);
      if (before < 0 || after < 0) {
        this.#errors.checkTotal(cells[at + KEY], this.#out.time, before, after);
      }
      if (this.#hasFlipped(cells, at)) keys.mark(entry);
    } else if (cells[at + LONE] === 1) {
      lone.write(this.#out, cells, at + keys.key, value, from, NOTHING, 0, weight);
    }
  }

  // Pairs a row with a key's list. Of a long one it may leave the rest in `#heavy`.
  #match(
    writer: CellWriter<T>,
    lists: KeyLists,
    cells: unknown[],
    at: number,
    value: unknown[],
    from: number,
    weight: number,
  ): void {
    const list = cells[at + lists.cell] as List, key = at + this.keys.key;
    const isLeft = lists === this.right, out = this.#out;
    if (typeof list !== "number") {
      // Copies, since the entry and the row may move before the work is resumed.
      const row = value.slice(from, from + (isLeft ? this.left : this.right).width);
      const own = cells.slice(key, at + KEY + 1);
      const table = lists.tableAt(cells, at);
      const heavy = { writer, key: own, value: row, weight, isLeft, table, at: 0 };
      if (!this.#matchSome(heavy, AHEAD)) this.#heavy = heavy;
      return;
    }
    if (list === SOLE) {
      const sole = at + lists.cell + LAST;
      if (isLeft) return writer.write(out, cells, key, value, from, cells, sole, weight);
      return writer.write(out, cells, key, cells, sole, value, from, weight);
    }
    const pool = lists.poolOf(list);
    for (let row = list >> 1; row !== NONE;) {
      const rows = pool.cellsOf(row), place = pool.placeOf(row);
      const product = integers.multiply(weight, rows[place + WEIGHT] as number);
      row = rows[place + NEXT] as number;
      if (isLeft) writer.write(out, cells, key, value, from, rows, place + ITEM, product);
      else writer.write(out, cells, key, rows, place + ITEM, value, from, product);
    }
  }

  // Returns whether it reached the end of the list.
  #matchSome(heavy: Heavy<T>, count: number): boolean {
    const { writer, key, value, weight, isLeft, table } = heavy, out = this.#out;
    const end = Math.min(heavy.at + count, table.size);
    for (let entry = heavy.at; entry < end; entry++) {
      const cells = table.cellsOf(entry), at = table.placeOf(entry), item = at + table.key;
      const product = integers.multiply(weight, cells[at + VALUE] as number);
      if (isLeft) writer.write(out, key, 0, value, 0, cells, item, product);
      else writer.write(out, key, 0, cells, item, value, 0, product);
    }
    heavy.at = end;
    return end === table.size;
  }

  #hasFlipped(cells: unknown[], at: number): boolean {
    const total = cells[at + TOTAL] as number,
      exists = total > 0 || (total < 0 && this.#errors.signed);
    return Number(exists === this.#present) !== cells[at + LONE];
  }

  #isUnused(cells: unknown[], at: number): boolean {
    return cells[at + LEFT] === NONE && cells[at + RIGHT] === NONE &&
      (this.#lone === undefined || cells[at + TOTAL] === 0);
  }
}
