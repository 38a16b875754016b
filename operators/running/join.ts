/**
 * The join for totally ordered times, where no other operator needs the index of either side. It
 * keeps no history.
 *
 * When a time completes, one side takes its turn and then the other: each of its rows is paired with
 * the other side's and then stored. Where rows can be lone the right side goes first, so that none is
 * so only in passing.
 *
 * A row that has several matches waits for the end of the turn and is added up with its twins.
 * Otherwise a chain of joins would multiply repeated rows at each step. Stages between joins can
 * multiply them too, so every row waits where a sample shows twins, and in a loop, which rows that
 * cancel would go round for ever.
 *
 * @module
 */

import type { FieldOrders } from "../../data/values/field_orders.ts";
import { scatter, Tuples } from "../../data/columns/tuples.ts";
import { thresholds } from "../../data/thresholds.ts";
import { AHEAD, KeyTable, VALUE } from "../../data/table/key_table.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { MaintenanceTask } from "../../timely/scheduler/maintenance.ts";
import { linksOf, type Stream } from "../../timely/graph/stream.ts";
import { CHUNK, type Column, newColumn } from "../../data/columns/column.ts";
import { repeatsItself } from "../../trace/early_consolidation.ts";
import type { Updates } from "../../trace/updates.ts";
import { InOrder } from "./in_order.ts";
import { Source } from "../../timely/inputs/source.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { Backlog } from "./backlog.ts";
import type { KeyLists } from "./key_lists.ts";
import type { JoinOutputs } from "./join_output.ts";
import { JoinTable } from "./join_table.ts";
import { ErrorSite } from "../errors/site.ts";
import { alike, ordersFor } from "../linear/alike.ts";
import type { Flow } from "../plan/flow.ts";
import { entryOf } from "../../timely/graph/operator.ts";
import { byKey } from "../linear/exchange.ts";

type Rows<T> = Updates<unknown, T, number>;

// Up to this many rows in a turn are not worth adding up.
const FEW = 4;
// Nor are up to this many worth a sample.
const SOME = 64;
const ZERO = [0];

class Side<T> {
  // The weights of rows that have been added up, by the entry of their key and their value, and how
  // many of those have been joined.
  sums: KeyTable<number, number> | undefined = undefined;
  joined = 0;
  // Whether its rows may come from a join, and the most matches of one that is not added up.
  isChained = false;
  most = 0;

  constructor(
    readonly index: number,
    readonly lists: KeyLists,
    readonly backlog: Backlog<T, number>,
    readonly orders: FieldOrders | undefined,
  ) {}

  // Takes a row of `RunningJoin.#found`.
  addUp(rows: unknown[], from: number, weight: number): void {
    const sums = this.sums ??= new KeyTable(ZERO, 1 + this.lists.width);
    const at = sums.locateCells(rows, from);
    sums.write(at, VALUE, integers.plus(sums.read(at, VALUE) as number, weight));
  }

  plan(inLoop: boolean): void {
    const { length, messages } = this.backlog;
    const all = inLoop || (this.isChained && length > SOME && repeatsItself(messages, length));
    this.most = all ? -1 : length > FEW ? 1 : AHEAD;
  }

  get rows(): number {
    return this.lists.size + (this.sums?.size ?? 0) + this.backlog.size;
  }
}

/** Joins two flows whose `keys` and `vals` columns are the keys and values. */
export class RunningJoin<T> extends InOrder<unknown, T, number> implements MaintenanceTask {
  /** Where it raises a key whose total on the right is below zero. */
  readonly errors: ErrorSite<T> = new ErrorSite(this, this.name, integers);
  /** The result. */
  readonly stream: Stream<Rows<T>, T>;
  /** Whether it waits among the worker's maintenance tasks. */
  queued = false;
  readonly #rightFirst: boolean;
  // For each row whose key was last found: the number of its entry, and then its value.
  readonly #found: unknown[];
  #table: JoinTable<T> | undefined;
  #sides: Side<T>[];
  // The side whose turn it is, and how many turns are left.
  #turn = 0;
  #turnsLeft = 0;
  #burst = 0;

  /** Adds a join of a left and a right input. */
  constructor(inputs: readonly Flow<unknown, T, number>[], name: string, outputs: JoinOutputs<T>) {
    const { scope } = inputs[0].stream;
    super(scope, name);
    const [stream, out] = this.order.write<unknown, number>();
    const table = this.#table = new JoinTable(out, outputs, this.errors);
    this.#found = newColumn(AHEAD * (1 + Math.max(table.left.width, table.right.width)));
    this.stream = stream;
    this.#rightFirst = outputs.lone !== undefined;
    this.#sides = [table.left, table.right].map((lists, index) =>
      new Side(
        index,
        lists,
        new Backlog(scope.lattice, integers, table.keys.keyWidth, lists.width),
        ordersFor(inputs[index]),
      )
    );
    inputs.forEach(({ stream }, index) => {
      this.order.read(stream, byKey, integers);
      this.#sides[index].isChained = linksOf(stream).some(({ from }) => passesTwins(from.operator));
    });
  }

  protected absorb(updates: Rows<T>, input: number): void {
    const side = this.#sides[input];
    side.backlog.add(alike(updates, side.orders));
  }

  protected finish(): boolean {
    const sides = this.#sides, table = this.#table!;
    if (this.#turnsLeft === 0) {
      if (!sides[0].backlog.close(this.budget) || !sides[1].backlog.close(this.budget)) {
        return false;
      }
      // The shorter side first, so that a load mostly finds one match for each row.
      this.#turn = this.#rightFirst || sides[1].backlog.length <= sides[0].backlog.length ? 1 : 0;
      this.#turnsLeft = 2;
      for (let i = 0; i < 2; i++) sides[i].plan(entryOf(this).loop !== undefined);
    }
    for (this.#burst = 0; this.#turnsLeft > 0; this.#turnsLeft--, this.#turn ^= 1) {
      const own = sides[this.#turn], other = sides[this.#turn ^ 1];
      if (own.backlog.length > 0 && !this.#takeTurn(table, own, other)) return false;
    }
    if (table.needsTidying()) schedulerOf(this.scope.worker).maintenance.add(this);
    return true;
  }

  /** Lets go of the rows of a side once the other has ended. */
  inputEnded(): void {
    for (const { lists, index } of this.#sides) lists.keeps &&= !this.order.hasEnded(index ^ 1);
    if (this.#table?.needsTidying()) schedulerOf(this.scope.worker).maintenance.add(this);
  }

  /** Gives memory back. That renumbers the keys, so it waits while their numbers are in use. */
  tidy(fuel: number): number {
    return this.#turnsLeft === 0 && this.#table?.needsTidying() ? this.#table.tidy(fuel) : 0;
  }

  /** None of its maintenance is due before later input. */
  tidyDue(): number {
    return 0;
  }

  override release(): void {
    this.#table = undefined;
    this.#sides = [];
  }

  override get state(): unknown {
    return [
      this.#table?.keys,
      ...this.#sides.flatMap(({ lists, backlog }) => [lists, backlog.messages]),
    ];
  }

  override get rows(): number {
    return this.#sides.reduce((sum, { rows }) => sum + rows, this.order.rows);
  }

  // Returns false if it paused.
  #takeTurn(table: JoinTable<T>, own: Side<T>, other: Side<T>): boolean {
    const { backlog } = own;
    if (other.backlog.length === 0 && this.order.hasEnded(other.index)) own.lists.keeps = false;
    if (!this.#joinBacklog(table, own, other) || !this.#joinRest(table, own, other)) return false;
    backlog.clear();
    return true;
  }

  // Each loop has a method to itself, or V8 would leave its compiled code on every call.
  #joinBacklog(table: JoinTable<T>, own: Side<T>, other: Side<T>): boolean {
    const { backlog } = own;
    while (backlog.start < backlog.end || backlog.advance(table.keys.size)) {
      if (this.#spend(this.#joinSome(table, own, other) || CHUNK / 4)) return false;
    }
    return true;
  }

  #joinRest(table: JoinTable<T>, own: Side<T>, other: Side<T>): boolean {
    for (let work = 1; work > 0;) {
      if (table.isBusy) work = table.resume();
      else work = own.sums ? this.#joinSum(table, own, other) : table.settleNext();
      if (this.#spend(work)) return false;
    }
    return true;
  }

  // Takes the next few rows of the backlog, and returns the work done.
  #joinSome(table: JoinTable<T>, own: Side<T>, other: Side<T>): number {
    const { backlog } = own, { start } = backlog, count = Math.min(AHEAD, backlog.end - start);
    const { keys, vals, weights } = backlog.rows!, rows = this.#found, stride = 1 + own.lists.width;
    backlog.start += count;
    table.keys.locateAll(keys, start, count);
    if (vals instanceof Tuples) {
      for (let f = 1; f < stride; f++) scatter(vals.columns[f - 1], start, count, rows, f, stride);
    } else if (vals !== null) scatter(vals, start, count, rows, 1, stride);
    other.lists.prefetch(table.keys, count);
    own.lists.recall(table.keys, count, rows, weights, start);
    const pairs = this.#joinFound(table, own, other, weights, start, count);
    for (let i = count * stride; i > 0;) rows[--i] = undefined;
    return count + pairs;
  }

  // Returns how many pairs it wrote.
  #joinFound(
    table: JoinTable<T>,
    own: Side<T>,
    other: Side<T>,
    weights: Column<number>,
    start: number,
    count: number,
  ): number {
    const { found } = table.keys, rows = this.#found, { most, lists } = own, { width } = lists;
    let pairs = 0;
    for (let i = 0; i < count;) {
      const entry = found[i], from = i * (1 + width), matches = table.matches(other.lists, entry);
      let weight = weights[start + i++];
      for (; i < count && found[i] === entry && isRepeat(rows, i * (1 + width), width); i++) {
        weight = integers.plus(weight, weights[start + i]);
      }
      if (matches > most) {
        rows[from] = entry;
        own.addUp(rows, from, weight);
      } else {
        table.add(lists, entry, rows, from + 1, weight);
        pairs += matches;
      }
    }
    return pairs;
  }

  // Takes the next of the rows that were added up, and returns the work done.
  #joinSum(table: JoinTable<T>, own: Side<T>, other: Side<T>): number {
    const sums = own.sums!, cells = sums.cellsOf(own.joined), at = sums.placeOf(own.joined++);
    const from = at + sums.key,
      entry = cells[from] as number,
      matches = table.matches(other.lists, entry);
    if (own.joined === sums.size) [own.sums, own.joined] = [undefined, 0];
    table.add(own.lists, entry, cells, from + 1, cells[at + VALUE] as number);
    return 1 + Math.min(matches, AHEAD);
  }

  #spend(work: number): boolean {
    return work > 0 && (this.budget.spend(work) || (this.#burst += work) > thresholds.burst);
  }
}

// Whether the row at `from` plainly has the value of the one before.
function isRepeat(rows: unknown[], from: number, width: number): boolean {
  for (let at = from + 1; at <= from + width; at++) {
    if (rows[at] !== rows[at - width - 1]) return false;
  }
  return true;
}

// An input reads nothing, and the other operators with running state add up what they read.
function passesTwins(operator: unknown): boolean {
  if (operator instanceof InOrder) return operator instanceof RunningJoin;
  return !(operator instanceof Source);
}
