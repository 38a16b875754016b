/**
 * A sorted multiset with positions: a B-tree in which each node knows the weight below it.
 *
 * Invariant: a node has three cells an entry, ascending by sort key and then by value. The third is
 * a weight, never zero, in a leaf, and otherwise a child that holds nothing less than the entry.
 * An entry of negative weight is kept but takes up no position. The root is always the same object,
 * so a small bag is one object and one array.
 *
 * While a bag is being filled, a branch just above the leaves may be a pile instead (`pile.ts`): its
 * entries are appended in no order, and sorted only once something looks inside. Those far beyond a
 * limit may never be. A pile is short, so sorting one is no long pause.
 *
 * @module
 */

import { thresholds } from "../../data/thresholds.ts";
import { compare, equals } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Ordering } from "./order.ts";
import { halve, leafLength, pileLength, sorted } from "./pile.ts";
import { newColumn, touch } from "../../data/columns/column.ts";
import { held } from "../../data/size.ts";

// Never written to. Like every array of cells it can hold any value, so V8 sees one kind of array.
const NONE: unknown[] = /* @__PURE__ */ [null].slice(1);

// Stands for a summary that is `undefined`.
const EMPTY = Symbol("empty");

/** Receives an entry, and returns true to stop. */
export type Visitor<V> = (key: unknown, value: V, weight: number) => boolean | void;

/** Where {@linkcode Bag.add} reports on the entry that it changed. */
export class Place<V> {
  /** The entry's first position or, if that is `bound` or more, some number that is too. */
  rank = 0;
  /** Its weight before the change. */
  before = 0;
  /** The value that the bag has, or had, for it. */
  value: V | undefined = undefined;

  /**
   * Counting positions has a cost, so it stops at `bound`. With `lazy`, an insertion from there on
   * need not look for its entry, and may report none where there was one of positive weight.
   */
  constructor(public bound: number, readonly lazy = false) {}
}

/** Sums up runs of entries. `combine` is associative, and `undefined` stands for no entries. */
export interface Summariser<S> {
  /** Tells it from the others that are used on the same bag: a small natural number. */
  readonly slot: number;
  /** The summary of `weight` copies of a value. */
  of(value: unknown, weight: number): S | undefined;
  /** The summary of one run followed by another. It changes neither. */
  combine(first: S | undefined, second: S | undefined): S | undefined;
}

/** Values in order, each with a sort key and a weight. */
export class Bag<V> {
  /** The sum of the positive weights. */
  size = 0;
  #cells: unknown[] = NONE;
  #leaf = true;
  // Set if it is a pile: the order that its entries have yet to be put in.
  #unsorted: Ordering | undefined = undefined;
  // The summaries of all that is below, by slot, that have been made since it last changed.
  #summaries: unknown[] | undefined = undefined;

  /** What it holds. */
  get [held](): unknown[] {
    return [this.#cells];
  }

  /** Whether it has no entry, not even a negative one. */
  get isEmpty(): boolean {
    return this.#cells.length === 0;
  }

  /** Adds to a value's weight, and returns the change in `size`. */
  add(order: Ordering, key: unknown, value: V, weight: number, place: Place<V>): number {
    place.rank = 0;
    const change = this.#add(order, key, value, weight, place);
    const fills = place.lazy && place.bound === 0 && this.#leaf && this.#isOverfull;
    if (fills && this.#unsorted === undefined && !this.#hasNegative()) this.#unsorted = order;
    else this.#fitRoot();
    return change;
  }

  /**
   * Reads ahead what `add` will for the first `count` sort keys that are numbers, each in its own bag.
   * They go down a level at a time, so that their cache misses overlap.
   */
  static touchAll({ sign }: Ordering, roots: Bag<unknown>[], all: unknown[], count: number): void {
    const bags = roots.slice(0, count), keys = all.slice(0, count), values = [];
    for (let left = 0; count > 0; count = left, left = 0) {
      for (let i = 0; i < count; i++) touch(bags[i].#cells.length);
      for (let i = 0; i < count; i++) {
        const cells = bags[i].#unsorted === undefined ? bags[i].#cells : NONE;
        for (let at = 0; at < cells.length; at += 8) touch(Number(cells[at] === undefined));
      }
      for (let i = 0; i < count; i++) {
        const bag = bags[i], key = keys[i], cells = bag.#cells;
        if (bag.#unsorted !== undefined || typeof key !== "number") continue;
        const at = passNumbers(cells, bag.#leaf ? 0 : 3, key, sign);
        if (!bag.#leaf) {
          keys[left] = key;
          bags[left++] = cells[at - 1] as Bag<unknown>;
        } else if (at < cells.length && cells[at] === key) values.push(cells[at + 1]);
      }
    }
    for (const value of values) touch(Array.isArray(value) ? value[0] : value);
  }

  /** Adds a value that comes after all the others, with a positive weight. */
  append(key: unknown, value: V, weight: number): void {
    this.#append(key, value, weight);
    this.#fitRoot();
  }

  /** The sort key at a position, which must be less than `size`. */
  keyAt(position: number): unknown {
    return this.#cellAt(position, 0);
  }

  /** The value there. */
  valueAt(position: number): V {
    return this.#cellAt(position, 1) as V;
  }

  #cellAt(position: number, cell: number): unknown {
    const cells = this.#open(), backwards = position * 2 >= this.size;
    let left = backwards ? this.size - 1 - position : position;
    for (let at = backwards ? cells.length - 3 : 0;; at += backwards ? -3 : 3) {
      const size = this.#sizeAt(at);
      if (left < size) {
        if (this.#leaf) return cells[at + cell];
        return (cells[at + 2] as Bag<V>).#cellAt(backwards ? size - 1 - left : left, cell);
      }
      left -= size;
    }
  }

  /** How many positions have an entry that passes `test`. Those that do must all come first. */
  countWhile(test: (key: unknown, value: V) => boolean): number {
    const cells = this.#open();
    let low = this.#leaf ? 0 : 3, high = cells.length;
    while (low < high) {
      const middle = low + 3 * ((high - low) / 6 | 0);
      if (test(cells[middle], cells[middle + 1] as V)) low = middle + 3;
      else high = middle;
    }
    if (this.#leaf) return this.#sizeBefore(low, Infinity);
    return this.#sizeBefore(low - 3, Infinity) + (cells[low - 1] as Bag<V>).countWhile(test);
  }

  /** The summary of what lies from position `from` up to `to`, in logarithmic time. */
  summarise<S>(from: number, to: number, by: Summariser<S>): S | undefined {
    const cells = this.#open(), isWhole = from <= 0 && to >= this.size;
    const known = isWhole ? this.#summaries?.[by.slot] : undefined;
    if (known !== undefined) return known === EMPTY ? undefined : known as S;
    let summary: S | undefined;
    for (let at = 0, start = 0; at < cells.length && start < to; at += 3) {
      const end = start + this.#sizeAt(at), count = Math.min(end, to) - Math.max(start, from);
      if (count > 0) {
        const part = this.#leaf
          ? by.of(cells[at + 1], count)
          : (cells[at + 2] as Bag<V>).summarise(from - start, to - start, by);
        summary = by.combine(summary, part);
      }
      start = end;
    }
    if (isWhole) {
      (this.#summaries ??= newColumn(1))[by.slot] = summary === undefined ? EMPTY : summary;
    }
    return summary;
  }

  /** Visits what lies from position `from` up to `to`. Returns whether it was stopped. */
  range(from: number, to: number, visit: Visitor<V>): boolean {
    const cells = this.#open();
    for (let at = 0, start = 0; at < cells.length && start < to && from < to; at += 3) {
      const end = start + this.#sizeAt(at), count = Math.min(end, to) - Math.max(start, from);
      if (count > 0) {
        const stop = this.#leaf
          ? visit(cells[at], cells[at + 1] as V, count)
          : (cells[at + 2] as Bag<V>).range(from - start, to - start, visit);
        if (stop) return true;
      }
      start = end;
    }
    return false;
  }

  /** Visits the entries in order, negative ones too. Returns whether it was stopped. */
  each(visit: Visitor<V>): boolean {
    const cells = this.#open();
    for (let at = 0; at < cells.length; at += 3) {
      const stop = this.#leaf
        ? visit(cells[at], cells[at + 1] as V, cells[at + 2] as number)
        : (cells[at + 2] as Bag<V>).each(visit);
      if (stop) return true;
    }
    return false;
  }

  /** Takes the bag apart, last entry first. If it is stopped, only `drain` may be called again. */
  drain(visit: Visitor<V>): boolean {
    const cells = this.#open();
    while (cells.length > 0) {
      if (!this.#leaf && (cells[cells.length - 1] as Bag<V>).drain(visit)) return true;
      const weight = cells.pop() as number, value = cells.pop() as V, key = cells.pop();
      if (this.#leaf && visit(key, value, weight)) return true;
    }
    return false;
  }

  get #isOverfull(): boolean {
    if (this.#unsorted !== undefined) return this.#cells.length >= 3 * pileLength();
    return this.#cells.length > 3 * thresholds.node;
  }

  #hasNegative(): boolean {
    return this.#cells.some((cell, at) => at % 3 === 2 && cell as number < 0);
  }

  // Its cells, in order.
  #open(): unknown[] {
    if (this.#unsorted !== undefined) this.#sort(this.#unsorted);
    return this.#cells;
  }

  // Turns a pile into a branch of even leaves.
  #sort(order: Ordering): void {
    const all = sorted(this.#cells, order), entries = all.length / 3;
    const count = Math.ceil(entries / leafLength()), cells = NONE.slice();
    for (let i = 0, start = 0; i < count; i++) {
      const leaf = new Bag<V>(), end = 3 * Math.floor(entries * (i + 1) / count);
      leaf.#take(all.slice(start, end));
      cells.push(all[start], all[start + 1], leaf);
      start = end;
    }
    this.#cells = cells;
    this.#leaf = false;
    this.#unsorted = undefined;
  }

  // Fills a node that was empty.
  #take(cells: unknown[]): void {
    this.#cells = cells;
    for (let at = 0; at < cells.length; at += 3) this.size += this.#sizeAt(at);
  }

  #sizeAt(at: number): number {
    const third = this.#cells[at + 2];
    return this.#leaf ? Math.max(third as number, 0) : (third as Bag<V>).size;
  }

  // The positions that the entries before `at` take. It may stop counting at `bound`.
  #sizeBefore(at: number, bound: number): number {
    const { length } = this.#cells;
    let size = 0;
    if (bound >= this.size && 2 * at > length) {
      for (let i = at; i < length; i += 3) size += this.#sizeAt(i);
      return this.size - size;
    }
    for (let i = 0; i < at && size < bound; i += 3) size += this.#sizeAt(i);
    return size;
  }

  // Where the entry is or, inverted, where it would go. A branch's first entry is never compared.
  // Testing for equality is quicker than ordering, so it comes first where a match is `likely`.
  #search(order: Ordering, key: unknown, value: unknown, likely: boolean): number {
    const cells = this.#cells, { sign } = order, ties = order.ties as typeof compare | undefined;
    let low = this.#leaf ? 0 : 3, high = cells.length;
    if (typeof key === "number" && sign !== 0) {
      low = passNumbers(cells, low, key, sign);
      const next = low < high ? cells[low] : undefined;
      if (typeof next === "number" && (sign > 0 ? key < next : key > next)) return ~low;
      const after = low + 3 < high ? cells[low + 3] : undefined;
      if (next === key && after !== key) high = low + 3;
    }
    while (low < high) {
      const middle = low + 3 * ((high - low) / 6 | 0), other = cells[middle + 1];
      const side = order.compare(key, cells[middle]) ||
        (ties ? ties(value, other) : likely && equals(value, other) ? 0 : compare(value, other));
      if (side === 0) return middle;
      if (side < 0) high = middle;
      else low = middle + 3;
    }
    return ~low;
  }

  #add(order: Ordering, key: unknown, value: V, weight: number, place: Place<V>): number {
    if (this.#unsorted !== undefined && place.lazy && weight > 0 && place.rank >= place.bound) {
      place.before = 0;
      this.#cells.push(key, place.value = value, weight);
      this.size = integers.plus(this.size, weight);
      return weight;
    }
    const cells = this.#open(), found = this.#search(order, key, value, weight < 0);
    const at = found >= 0 ? found : this.#leaf ? ~found : ~found - 3;
    if (place.rank < place.bound) place.rank += this.#sizeBefore(at, place.bound - place.rank);
    let change: number;
    this.#summaries = undefined;
    if (this.#leaf) {
      const before = place.before = found < 0 ? 0 : cells[at + 2] as number;
      const after = integers.plus(before, weight);
      place.value = found < 0 ? value : cells[at + 1] as V;
      if (found < 0) {
        if (after !== 0) this.#insert(at, key, value, after);
      } else if (after === 0) this.#remove(at);
      else cells[at + 2] = after;
      change = Math.max(after, 0) - Math.max(before, 0);
    } else {
      const child = cells[at + 2] as Bag<V>;
      change = child.#add(order, key, value, weight, place);
      if (child.#isOverfull) this.#split(at);
      else if (child.isEmpty) this.#remove(at);
      else if (4 * child.#cells.length < 3 * thresholds.node && cells.length > 3) {
        this.#merge(at === 0 ? 0 : at - 3);
      }
    }
    this.size = integers.plus(this.size, change);
    return change;
  }

  #append(key: unknown, value: V, weight: number): void {
    const { length } = this.#open();
    this.#summaries = undefined;
    this.size = integers.plus(this.size, weight);
    if (this.#leaf) return this.#insert(length, key, value, weight);
    const child = this.#cells[length - 1] as Bag<V>;
    child.#append(key, value, weight);
    if (child.#isOverfull) this.#split(length - 3);
  }

  // Gives the tree another level if its root has too many entries, or one less if it has too few.
  #fitRoot(): void {
    if (this.#isOverfull) {
      const child = new Bag<V>();
      child.#become(this);
      this.#cells = [undefined, undefined, child];
      this.#leaf = false;
      this.#unsorted = undefined;
      this.#split(0);
    } else if (!this.#leaf && this.#cells.length <= 3) {
      this.#become(this.#cells[2] as Bag<V> ?? new Bag());
    }
  }

  #insert(at: number, key: unknown, value: unknown, third: unknown): void {
    const cells = this.#cells = this.#cells === NONE ? NONE.slice() : this.#cells,
      end = cells.length;
    cells.push(key, value, third);
    if (at === end) return;
    for (let i = end - 1; i >= at; i--) cells[i + 3] = cells[i];
    cells[at] = key;
    cells[at + 1] = value;
    cells[at + 2] = third;
  }

  #remove(at: number): void {
    const cells = this.#cells;
    for (let i = at + 3; i < cells.length; i++) cells[i - 3] = cells[i];
    for (let i = 0; i < 3; i++) cells.pop();
  }

  #split(at: number): void {
    const left = this.#cells[at + 2] as Bag<V>, all = left.#cells, order = left.#unsorted;
    const half = 3 * (all.length / 6 | 0), cells = order ? halve(all, order) : all.slice(half);
    if (cells === undefined) return void left.#open();
    if (order === undefined) left.#cells = all.slice(0, half);
    const right = new Bag<V>();
    right.#leaf = left.#leaf;
    right.#unsorted = order;
    right.#take(cells);
    left.size -= right.size;
    left.#summaries = undefined;
    this.#insert(at + 3, cells[0], cells[1], right);
  }

  // Joins the child at `at` with the next, and splits them evenly again if that is too much.
  #merge(at: number): void {
    const left = this.#cells[at + 2] as Bag<V>, right = this.#cells[at + 5] as Bag<V>;
    const first = left.#open(), second = right.#open();
    // A branch's first entry need not bound its child, but the parent's does.
    if (!right.#leaf) [second[0], second[1]] = [this.#cells[at + 3], this.#cells[at + 4]];
    left.#cells = first.concat(second);
    left.size += right.size;
    left.#summaries = undefined;
    this.#remove(at + 3);
    if (left.#isOverfull) this.#split(at);
  }

  #become(other: Bag<V>): void {
    this.size = other.size;
    this.#cells = other.#cells;
    this.#leaf = other.#leaf;
    this.#unsorted = other.#unsorted;
  }
}

// The first entry from `at` on whose sort key is no number before `key`. A scan beats halving here: its
// branches are predictable, so its cache misses overlap.
function passNumbers(cells: unknown[], at: number, key: number, sign: number): number {
  for (; at < cells.length; at += 3) {
    const there = cells[at];
    if (typeof there !== "number" || !(sign > 0 ? there < key : there > key)) break;
  }
  return at;
}
