/**
 * The join for totally ordered times, where no other operator needs the index of either side. It
 * keeps no history: one table holds each key's present rows on both sides.
 *
 * Invariant: the output so far is the join of the rows in the table. When a time completes, one side
 * takes its turn and then the other: each of its rows is paired with the other side's and then
 * stored. Where rows can be unmatched the right side goes first, so none is so only in passing.
 *
 * A row that has several matches waits for the end of the turn and is added up with its twins.
 * Otherwise a chain of joins would multiply repeated rows at each step.
 *
 * @module
 */

import { AHEAD, KEY, KeyTable, pairHash, VALUE } from "../lattice/table/key_table.ts";
import { integers } from "../lattice/weights.ts";
import type { Chore } from "../timely/chores.ts";
import type { Scope } from "../timely/scope.ts";
import type { Stream } from "../timely/stream.ts";
import { type Column, newColumn } from "../trace/column.ts";
import { FLOOD, repeatsItself } from "../trace/stash.ts";
import type { Updates, UpdatesBuilder } from "../trace/updates.ts";
import { byKey } from "./flow.ts";
import { InOrder } from "./in_order.ts";
import { BURST, type MatchWriter } from "./trace_join.ts";
import { type Piece, REGROUP, regroup } from "./regroup.ts";
import { ITEM, KeyLists, type List, NEXT, NO_ROWS, NONE, WEIGHT } from "./key_lists.ts";

type Rows<T> = Updates<unknown, T, number>;
type Writer<T> = MatchWriter<unknown, unknown, unknown, unknown, T, number>;

/** What a join writes. */
export interface JoinOutputs<T> {
  /** For each left and right row with one key. Without it, no right row is kept. */
  readonly pair?: Writer<T>;
  /** For each left row, while its key's total on the right is zero or, with `present`, is not. */
  readonly lone?: Writer<T>;
  /** See `lone`. */
  readonly present?: boolean;
}

// After the lists of both sides: the right side's total, and whether `lone` rows are in the output.
const TOTAL = VALUE + 2 * NO_ROWS.length, LONE = TOTAL + 1;
// Up to this many rows in a turn are not worth adding up.
const FEW = 4;
const ZERO = [0];

class Side<T> {
  readonly lists: KeyLists;
  // Whether later rows of the other side may need its rows.
  keeps = true;
  // The open time's messages, and how many rows they had.
  waiting: Rows<T>[] = [];
  length = 0;
  flood = FLOOD;
  // The weights of rows that have been added up, by the entry of their key and their value.
  sums: KeyTable<number, number> | undefined = undefined;

  constructor(readonly index: number) {
    this.lists = new KeyLists(VALUE + NO_ROWS.length * index);
  }
}

// The rest of a long list, to be paired with one row.
interface Heavy<T> {
  readonly write: Writer<T>;
  readonly key: unknown;
  readonly value: unknown;
  readonly weight: number;
  readonly isLeft: boolean;
  readonly table: KeyTable<unknown, number>;
  at: number;
}

/** Joins two streams whose `keys` and `vals` columns are the keys and values; see `connect`. */
export class RunningJoin<T> extends InOrder<unknown, T, number> implements Chore {
  /** The result. */
  readonly stream: Stream<Rows<T>, T>;
  /** Whether it waits among the worker's chores. */
  queued = false;
  readonly #out: UpdatesBuilder<unknown, T, number>;
  readonly #pair: Writer<T> | undefined;
  readonly #lone: Writer<T> | undefined;
  readonly #present: boolean;
  // The values of the rows whose keys were last found.
  readonly #values = newColumn<unknown>(0);
  #keys: KeyTable<unknown, unknown>;
  #sides = [new Side<T>(0), new Side<T>(1)];
  #time: T;
  // The side whose turn it is, how many turns are left, and where the turn stands in its message.
  #turn = 0;
  #turnsLeft = 0;
  #next = 0;
  #row = 0;
  #regrouped: Generator<Piece<T, number> | number> | undefined = undefined;
  #piece: Piece<T, number> | number | undefined = undefined;
  #heavy: Heavy<T> | undefined = undefined;
  #burst = 0;
  // The entries below this have yet to be tidied.
  #untidy = 0;

  /** Adds a join with no inputs yet. */
  constructor(scope: Scope<T>, name: string, { pair, lone, present = false }: JoinOutputs<T>) {
    super(scope, name);
    this.#pair = pair;
    this.#lone = lone;
    this.#present = present;
    this.#time = scope.lattice.minimum;
    this.#keys = new KeyTable([...NO_ROWS, ...NO_ROWS, ...lone ? [0, !present] : []]);
    this.#sides[1].keeps = pair !== undefined;
    [this.stream, this.#out] = this.addRows<unknown, number>();
  }

  /** Gives it its inputs. */
  connect(left: Stream<Rows<T>, T>, right: Stream<Rows<T>, T>): void {
    this.read(left, byKey);
    this.read(right, byKey);
  }

  /** Has it pass on `result` and its frontier, in place of joining. */
  standFor(result: Stream<Rows<T>, T>): void {
    const name = this.node.name = `${this.name} result`;
    this.addInput(result.stage(name, (updates, time) => this.stream.emit(time, updates)));
  }

  protected absorb(updates: Rows<T>, input: number): void {
    const side = this.#sides[input];
    // The first of them are about to be used, and a load keeps the rest for long.
    side.waiting.push(side.length > 0 ? updates.packed() : updates);
    side.length += updates.length;
    if (side.length > side.flood) this.#stem(side);
  }

  protected finish(time: T): boolean {
    const sides = this.#sides;
    if (this.#turnsLeft === 0) {
      // The shorter side first, so that a load mostly finds one match for each row.
      this.#turn = this.#lone || sides[1].length <= sides[0].length ? 1 : 0;
      this.#turnsLeft = 2;
      this.#time = time;
    }
    for (this.#burst = 0; this.#turnsLeft > 0; this.#turnsLeft--, this.#turn ^= 1) {
      const own = sides[this.#turn];
      if (own.length > 0 && !this.#takeTurn(own, sides[this.#turn ^ 1])) return false;
    }
    this.#planTidying();
    return true;
  }

  /** Lets go of the rows of a side once the other has ended. */
  inputEnded(): void {
    for (const side of this.#sides) side.keeps &&= !this.sequence.hasEnded(side.index ^ 1);
    this.#planTidying();
  }

  /** Moves rows out of pools that are mostly free, and drops those that nothing can match. */
  tidy(fuel: number): number {
    const keys = this.#keys;
    // Removing an entry renumbers another, so this waits while a time is open.
    if (this.#untidy === 0 || this.waiting) return 0;
    let work = 1;
    for (
      this.#untidy = Math.min(this.#untidy, keys.size);
      this.#untidy > 0 && work < fuel;
      work++
    ) {
      const entry = --this.#untidy, cells = keys.cellsOf(entry), at = keys.placeOf(entry);
      for (const { lists, keeps } of this.#sides) {
        work += keeps ? lists.move(cells, at) : lists.clear(cells, at);
      }
      if (this.#isUnused(cells, at)) keys.removeAt(entry);
    }
    if (this.#untidy === 0) {
      for (const { lists } of this.#sides) lists.moved();
      this.#planTidying();
    }
    return work;
  }

  /** None of its chores is due before later input. */
  tidyDue(): number {
    return 0;
  }

  override release(): void {
    this.#keys = new KeyTable();
    this.#sides = [];
    this.#heavy = this.#regrouped = this.#piece = undefined;
    this.#untidy = 0;
  }

  override get rows(): number {
    const held = ({ lists, waiting, sums }: Side<T>) =>
      waiting.reduce((sum, rows) => sum + rows.length, lists.size + (sums?.size ?? 0));
    return this.#sides.reduce((sum, side) => sum + held(side), 0);
  }

  #planTidying(): void {
    const sides = this.#sides, { size } = this.#keys, underWay = this.#untidy > 0;
    for (let i = 0; i < sides.length && !underWay; i++) {
      const { lists, keeps } = sides[i];
      if (lists.turnOver(size) || (!keeps && lists.size > 0)) this.#untidy = size + 1;
    }
    if (this.#untidy > 0) this.scope.worker.chores.add(this);
  }

  // So that a flood of updates takes bounded memory, its messages are added up if they repeat.
  #stem(side: Side<T>): void {
    const { waiting } = side;
    if (side.sums === undefined && !repeatsItself(waiting, side.length)) {
      side.flood *= 2;
      return;
    }
    for (let i = 0; i < 2 && waiting.length > 0; i++) {
      const { length, keys, vals, weights } = waiting.pop()!;
      for (let start = 0; start < length; start += AHEAD) {
        const count = Math.min(AHEAD, length - start);
        this.#keys.locateAll(keys, null, start, count);
        for (let j = 0; j < count; j++) {
          this.#addUp(side, this.#keys.found[j], vals?.[start + j], weights[start + j]);
        }
      }
    }
  }

  // Returns false if it paused.
  #takeTurn(own: Side<T>, other: Side<T>): boolean {
    if (this.#heavy !== undefined && !this.#resume(this.#heavy)) return false;
    if (own.keeps && other.length === 0 && this.sequence.hasEnded(other.index)) own.keeps = false;
    if (!(own.length < REGROUP ? this.#joinFew(own, other) : this.#joinMany(own, other))) {
      return false;
    }
    if (own.sums !== undefined && !this.#joinSums(own, other, own.sums)) return false;
    // The keys that rows were added up under must keep their numbers.
    if (!this.#settleKeys(other.sums === undefined)) return false;
    this.#next = 0;
    own.length = 0;
    own.flood = FLOOD;
    return true;
  }

  #joinFew(own: Side<T>, other: Side<T>): boolean {
    const { waiting } = own;
    for (; this.#next < waiting.length; this.#next++) {
      const rows = waiting[this.#next];
      if (!this.#joinRange(own, other, rows, 0, rows.length)) return false;
    }
    while (waiting.length > 0) waiting.pop();
    return true;
  }

  #joinMany(own: Side<T>, other: Side<T>): boolean {
    if (own.waiting.length > 0) this.#regrouped ??= regroup(own.waiting, own.length);
    for (; (this.#piece ??= this.#regrouped?.next().value) !== undefined;) {
      const piece = this.#piece, isWork = typeof piece === "number";
      if (!isWork && !this.#joinRange(own, other, ...piece)) return false;
      this.#piece = undefined;
      if (isWork && this.budget.spend(piece)) return false;
    }
    this.#regrouped = undefined;
    return true;
  }

  #joinRange(
    own: Side<T>,
    other: Side<T>,
    updates: Rows<T>,
    from: number,
    to: number,
  ): boolean {
    const keys = this.#keys, values = this.#values, { vals, weights } = updates;
    while (from + this.#row < to) {
      const start = from + this.#row, count = Math.min(AHEAD, to - start);
      keys.locateAll(updates.keys, null, start, count);
      for (let i = 0; i < count; i++) values[i] = vals === null ? undefined : vals[start + i];
      other.lists.prefetch(keys, count);
      own.lists.recall(keys, count, values, weights, start);
      this.#row += count;
      if (this.#spend(this.#joinFound(own, other, weights, start, count))) return false;
    }
    this.#row = 0;
    return true;
  }

  // Returns the work done.
  #joinFound(
    own: Side<T>,
    other: Side<T>,
    weights: Column<number>,
    start: number,
    count: number,
  ): number {
    const keys = this.#keys, { found } = keys, values = this.#values;
    const most = own.length > FEW ? 1 : AHEAD;
    let work = count;
    for (let i = 0; i < count; i++) {
      const entry = found[i], cells = keys.cellsOf(entry), at = keys.placeOf(entry);
      const value = values[i];
      let weight = weights[start + i];
      for (
        values[i] = undefined;
        i + 1 < count && found[i + 1] === entry && values[i + 1] === value;
      ) {
        weight = integers.plus(weight, weights[start + ++i]);
        values[i] = undefined;
      }
      const matches = this.#pair ? other.lists.lengthAt(cells, at) : 0;
      if (matches > most) this.#addUp(own, entry, value, weight);
      else {
        this.#joinRow(own, other, entry, value, weight);
        work += matches;
      }
    }
    return work;
  }

  #addUp(side: Side<T>, entry: number, value: unknown, weight: number): void {
    const sums = side.sums ??= new KeyTable(ZERO, true);
    const at = sums.locate(entry, pairHash(entry, value), value);
    sums.write(at, VALUE, integers.plus(sums.read(at, VALUE) as number, weight));
  }

  #joinSums(own: Side<T>, other: Side<T>, sums: KeyTable<number, number>): boolean {
    while (this.#row < sums.size) {
      const cells = sums.cellsOf(this.#row), at = sums.placeOf(this.#row++);
      const entry = cells[at + KEY] as number, weight = cells[at + VALUE] as number;
      const matches = other.lists.lengthAt(this.#keys.cellsOf(entry), this.#keys.placeOf(entry));
      this.#joinRow(own, other, entry, cells[at + VALUE + 1], weight);
      if (this.#heavy ? !this.#resume(this.#heavy) : this.#spend(1 + matches)) return false;
    }
    this.#row = 0;
    own.sums = undefined;
    return true;
  }

  #joinRow(own: Side<T>, other: Side<T>, entry: number, value: unknown, weight: number): void {
    const keys = this.#keys, cells = keys.cellsOf(entry), at = keys.placeOf(entry);
    const pair = this.#pair, lone = this.#lone, isLeft = own.index === 0;
    if (weight !== 0) {
      if (pair !== undefined) this.#match(pair, other.lists, cells, at, value, weight, isLeft);
      if (own.keeps) own.lists.add(cells, at, value, weight);
      if (lone === undefined) {
        // Nothing more to do.
      } else if (!isLeft) {
        cells[at + TOTAL] = integers.plus(cells[at + TOTAL] as number, weight);
        if (this.#hasFlipped(cells, at)) keys.mark(entry);
      } else if (cells[at + LONE] === true) {
        lone(this.#out, cells[at + KEY], value, undefined, weight, this.#time);
      }
    }
    if (this.#isUnused(cells, at)) keys.mark(entry);
  }

  // Pairs a row with a key's list. Of a long one it may leave the rest in `#heavy`.
  #match(
    write: Writer<T>,
    lists: KeyLists,
    cells: unknown[],
    at: number,
    value: unknown,
    weight: number,
    isLeft: boolean,
  ): void {
    const list = cells[at + lists.cell] as List, key = cells[at + KEY];
    if (typeof list !== "number") {
      const heavy = { write, key, value, weight, isLeft, table: list, at: 0 };
      if (!this.#matchSome(heavy, AHEAD)) this.#heavy = heavy;
      return;
    }
    const pool = lists.poolOf(list), out = this.#out, time = this.#time;
    for (let row = list >> 1; row !== NONE;) {
      const rows = pool.cellsOf(row), place = pool.placeOf(row), item = rows[place + ITEM];
      const product = integers.multiply(weight, rows[place + WEIGHT] as number);
      row = rows[place + NEXT] as number;
      write(out, key, isLeft ? value : item, isLeft ? item : value, product, time);
    }
  }

  // Returns whether it reached the end of the list.
  #matchSome(heavy: Heavy<T>, count: number): boolean {
    const { write, key, value, weight, isLeft, table } = heavy, out = this.#out, time = this.#time;
    const end = Math.min(heavy.at + count, table.size);
    for (let entry = heavy.at; entry < end; entry++) {
      const cells = table.cellsOf(entry), at = table.placeOf(entry), item = cells[at + KEY];
      const product = integers.multiply(weight, cells[at + VALUE] as number);
      write(out, key, isLeft ? value : item, isLeft ? item : value, product, time);
    }
    heavy.at = end;
    return end === table.size;
  }

  #resume(heavy: Heavy<T>): boolean {
    while (this.#heavy !== undefined) {
      const from = heavy.at;
      if (this.#matchSome(heavy, 16 * AHEAD)) this.#heavy = undefined;
      if (this.#spend(heavy.at - from)) return false;
    }
    return true;
  }

  // Shows or hides the lone rows of marked keys, and may remove the keys that have nothing left.
  #settleKeys(remove: boolean): boolean {
    const keys = this.#keys, lone = this.#lone, { lists } = this.#sides[0];
    for (let entry; (remove || lone !== undefined) && (entry = keys.nextMarked()) >= 0;) {
      const cells = keys.cellsOf(entry), at = keys.placeOf(entry);
      let work = 1;
      if (lone !== undefined && this.#hasFlipped(cells, at)) {
        const shown = cells[at + LONE] = !cells[at + LONE];
        this.#match(lone, lists, cells, at, undefined, shown ? 1 : -1, false);
        work += lists.lengthAt(cells, at);
      }
      if (!this.#isUnused(cells, at)) {
        // It stays.
      } else if (remove) keys.removeAt(entry);
      else this.#untidy = keys.size;
      if (this.#heavy ? !this.#resume(this.#heavy) : this.#spend(work)) return false;
    }
    return true;
  }

  #hasFlipped(cells: unknown[], at: number): boolean {
    return (cells[at + TOTAL] !== 0 === this.#present) !== cells[at + LONE];
  }

  #isUnused(cells: unknown[], at: number): boolean {
    return cells[at + VALUE] === NONE && cells[at + VALUE + NO_ROWS.length] === NONE &&
      (this.#lone === undefined || cells[at + TOTAL] === 0);
  }

  #spend(work: number): boolean {
    return this.budget.spend(work) || (this.#burst += work) > BURST;
  }
}
