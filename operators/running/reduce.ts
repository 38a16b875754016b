/**
 * The reduction for totally ordered times, where no other operator needs its input or its output
 * indexed. It keeps no history.
 *
 * Invariant: a key's input is a list of values and weights, alternating. It starts with a part that is
 * sorted and added up, and the rest came at the open time, in which case the key is marked. Its
 * output is such a list too, all sorted.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { AHEAD, KEY, KeyTable, VALUE } from "../../data/table/key_table.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { CHUNK, type Column, newColumn, resized, touch } from "../../data/columns/column.ts";
import { History } from "../../trace/history.ts";
import type { Updates } from "../../trace/updates.ts";
import { Backlog } from "./backlog.ts";
import { Producer } from "./in_order.ts";
import { GroupErrors } from "../errors/groups.ts";
import type { Reduction, Weighted } from "../arranged/reduction.ts";
import { byKey } from "../linear/exchange.ts";

const INPUT = VALUE, LENGTH = VALUE + 1, SORTED = VALUE + 2, OUTPUT = VALUE + 3, SENT = VALUE + 4;
const NO_LIST: unknown[] = /* @__PURE__ */ newColumn(0);
const BLANK = [NO_LIST, 0, 0, NO_LIST, 0];
// The cells that a list starts with.
const SMALL = 12;
// From this many cells for each that came, it pays to see first whether those cancel.
const LOPSIDED = 8;

// Scratch space that sorts and adds up one list.
class Sums<V, W> {
  readonly rows: History<V, number, W>;

  constructor(weights: Algebra<W>) {
    this.rows = new History(natural, weights);
  }

  // Starts afresh with the first `length` cells of `list`, of which `sorted` are in order.
  load(list: unknown[], sorted: number, length: number): void {
    const { rows } = this;
    rows.clear();
    rows.expectRun(sorted >> 1);
    for (let at = 0; at < length; at += 2) rows.push(list[at] as V, 0, list[at + 1] as W);
  }

  // Whether the cells of `list` from `start` up to `end` add up to nothing.
  cancel(list: unknown[], start: number, end: number): boolean {
    const { rows } = this;
    rows.clear();
    for (let at = start; at < end; at += 2) rows.push(list[at] as V, 0, list[at + 1] as W);
    rows.consolidate();
    return rows.length === 0;
  }

  // Adds the rows up and stores them as the list at `at`, which is followed by its length.
  store(cells: unknown[], at: number): void {
    const { rows } = this, before = cells[at + 1] as number;
    rows.consolidate();
    const length = cells[at + 1] = 2 * rows.length, { vals, weights } = rows;
    let list = cells[at] as unknown[];
    if (length > list.length || 4 * length + SMALL < list.length) {
      list = cells[at] = length === 0 ? NO_LIST : newColumn(length);
    } else for (let i = length; i < before; i++) list[i] = undefined;
    for (let i = 0; i < rows.length; i++) {
      list[2 * i] = vals[i];
      list[2 * i + 1] = weights[i];
    }
  }
}

function entriesOf<V, W>(list: unknown, length: unknown): Weighted<V, W> {
  if (length === 0) return [];
  const cells = list as unknown[], entries = newColumn<[V, W]>(length as number >> 1);
  for (let i = 0; i < entries.length; i++) entries[i] = [cells[2 * i] as V, cells[2 * i + 1] as W];
  return entries;
}

/** Keeps each key's output in line with its input. */
export class RunningReduce<K, V, O, T, W, X> extends Producer<unknown, T, W, [K, O], X> {
  readonly #reduction: Reduction<K, V, O, W, X>;
  readonly #input: Sums<V, W>;
  readonly #output: Sums<O, X>;
  readonly #changes: History<O, number, X>;
  readonly #errors = new GroupErrors<K, T>(this);
  #keys = new KeyTable<K, unknown>(BLANK);
  #cells = 0;
  readonly #backlog: Backlog<T, W>;
  readonly #emit = (value: O, weight: X): void => {
    if (!this.#changes.algebra.isZero(weight)) this.#changes.push(value, 0, weight);
  };

  /** Reads `input`, whose `keys` and `vals` columns are keys and values of these `weights`. */
  constructor(
    input: Stream<Updates<unknown, T, W>, T>,
    name: string,
    weights: Algebra<W>,
    reduction: Reduction<K, V, O, W, X>,
  ) {
    super(input.scope, name);
    this.#reduction = reduction;
    this.#backlog = new Backlog(this.scope.lattice, weights);
    this.#input = new Sums(weights);
    this.#output = new Sums(reduction.weights);
    this.#changes = new History(natural, reduction.weights);
    this.order.read(input, byKey, weights);
  }

  protected absorb(updates: Updates<unknown, T, W>): void {
    this.#backlog.add(updates);
  }

  protected finish(time: T): boolean {
    const keys = this.#keys, backlog = this.#backlog, { budget } = this;
    if (!backlog.close(budget)) return false;
    while (backlog.start < backlog.end || backlog.advance(keys.size)) {
      const { start } = backlog, rows = backlog.rows!, count = Math.min(AHEAD, backlog.end - start);
      backlog.start += count;
      keys.locateAll(rows.keys, start, count);
      this.#append(rows.vals!, rows.weights, start, count);
      if (budget.spend(count || CHUNK / 4)) return false;
    }
    backlog.clear();
    for (let entry; (entry = keys.nextMarked()) >= 0;) {
      if (budget.spend(this.#reduce(keys, entry))) return false;
    }
    if (this.#errors.size > 0) this.#errors.settle([time]);
    this.#input.rows.shrink();
    this.#output.rows.shrink();
    this.#changes.shrink();
    return true;
  }

  override release(): void {
    this.#keys = new KeyTable(BLANK);
    this.#cells = 0;
    this.#backlog?.clear();
  }

  override get state(): unknown {
    return [this.#keys, this.#backlog.messages];
  }

  override get rows(): number {
    return this.#cells / 2 + this.#backlog.size;
  }

  #append(vals: Column, weights: Column<W>, start: number, count: number): void {
    const keys = this.#keys, { found } = keys, { algebra } = this.#input.rows;
    for (let i = 0; i < count; i++) {
      touch((keys.read(found[i], INPUT) as unknown[])[0]);
      touch((keys.read(found[i], OUTPUT) as unknown[])[0]);
    }
    for (let i = 0, row = start; i < count; i++, row++) {
      const cells = keys.cellsOf(found[i]), at = keys.placeOf(found[i]);
      keys.mark(found[i]);
      if (algebra.isZero(weights[row])) continue;
      const length = cells[at + LENGTH] as number;
      let list = cells[at + INPUT] as unknown[];
      if (length + 2 > list.length) {
        list = cells[at + INPUT] = resized(list, length, Math.max(2 * length, SMALL));
      }
      list[length] = vals[row];
      list[length + 1] = weights[row];
      cells[at + LENGTH] = length + 2;
      this.#cells += 2;
    }
  }

  #settle(cells: unknown[], at: number): void {
    const length = cells[at + LENGTH] as number;
    this.#input.load(cells[at + INPUT] as unknown[], cells[at + SORTED] as number, length);
    this.#input.store(cells, at + INPUT);
    this.#cells += (cells[at + SORTED] = cells[at + LENGTH] as number) - length;
  }

  // Drops the changes to a long list if they cancel, as when a row changes in a field that is not read.
  #dropsChanges(cells: unknown[], at: number): boolean {
    const sorted = cells[at + SORTED] as number, length = cells[at + LENGTH] as number;
    if (sorted <= LOPSIDED * (length - sorted)) return false;
    const list = cells[at + INPUT] as unknown[];
    if (!this.#input.cancel(list, sorted, length)) return false;
    list.fill(undefined, sorted, length);
    cells[at + LENGTH] = sorted;
    this.#cells -= length - sorted;
    return true;
  }

  // Returns the work done.
  #reduce(keys: KeyTable<K, unknown>, entry: number): number {
    const cells = keys.cellsOf(entry), at = keys.placeOf(entry), key = cells[at + KEY] as K;
    const changes = this.#changes, output = this.#output, sent = cells[at + SENT] as number;
    if (this.#dropsChanges(cells, at)) return 4;
    this.#settle(cells, at);
    const values = entriesOf<V, W>(cells[at + INPUT], cells[at + LENGTH]);
    changes.clear();
    const present = entriesOf<O, X>(cells[at + OUTPUT], sent);
    this.#errors.reduce(
      this.#reduction,
      key,
      this.order.time,
      values,
      present,
      changes,
      this.#emit,
    );
    changes.consolidate();
    if (changes.length > 0) {
      output.load(cells[at + OUTPUT] as unknown[], sent, sent);
      for (let i = 0; i < changes.length; i++) {
        output.rows.push(changes.vals[i], 0, changes.weights[i]);
        this.out.pushPair(key, changes.vals[i], changes.weights[i]);
      }
      output.store(cells, at + OUTPUT);
      this.#cells += cells[at + SENT] as number - sent;
    }
    if (cells[at + LENGTH] === 0 && cells[at + SENT] === 0) keys.removeAt(entry);
    return 4 + values.length + changes.length;
  }
}
