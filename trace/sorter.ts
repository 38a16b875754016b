/**
 * Turns messages into pages. Many rows are first dealt into buckets by the top of their prefixes,
 * so that each bucket sorts within the cache and the work can pause between buckets. A bucket takes
 * one counting pass on its prefixes, and then compares only rows whose prefixes are near.
 *
 * @module
 */

import { thresholds } from "../data/thresholds.ts";
import { compare, equals } from "../data/values/mod.ts";
import type { Algebra } from "../data/weights/algebra.ts";
import { CHUNK, type Column, newColumn, touch } from "../data/columns/column.ts";
import type { Format, Fuel, Layout } from "./layout.ts";
import type { PageRef } from "./page.ts";
import { PageBuilder } from "./page_builder.ts";
import { positionsIn, sortTimes } from "./time_table.ts";
import type { Updates } from "./updates.ts";

const ROOM = 2 * CHUNK;
// Up to this many rows are sorted by insertion.
const FEW = 12;

// The shift that brings `range` below about `buckets`.
function shiftFor(range: number, buckets: number): number {
  return Math.max(0, Math.clz32(buckets) - Math.clz32(range) + 1);
}

// The columns of some messages, by message. `times` are the places of each one's in the whole table.
interface Columns {
  readonly keys: Column[];
  readonly vals: (Column | null)[];
  readonly weights: Column[];
  readonly timeOf: (Column<number> | null)[];
  readonly times: (number[] | null)[];
}

/** One bucket's rows, in scratch space. */
class Rows {
  length = 0;
  readonly #prefixes: Int32Array;
  readonly #timeOf: Int32Array;
  readonly #order: Int32Array;
  readonly #spare: Int32Array;
  readonly #ends = new Int32Array(ROOM + 1);
  readonly #range = new Int32Array(2);
  readonly #keys: unknown[];
  readonly #vals: unknown[];
  readonly #weights: unknown[];

  constructor(readonly room: number) {
    this.#prefixes = new Int32Array(room);
    this.#timeOf = new Int32Array(room);
    this.#order = new Int32Array(room);
    this.#spare = new Int32Array(room >> 1);
    this.#keys = newColumn(room);
    this.#vals = newColumn(room);
    this.#weights = newColumn(room);
  }

  // V8 compiles a long loop while it runs and gives up at any code after it that has yet to run,
  // on every call. So each loop over all the rows has a method to itself.

  addMessage<T, W>(from: Updates<unknown, T, W>, layout: Layout, times: number[] | null): void {
    const { length, keys, vals, weights, timeOf } = from, start = this.length;
    this.length += length;
    for (let row = 0, at = start; row < length; row++, at++) {
      this.#prefixes[at] = layout.prefix(this.#keys[at] = keys[row]);
      if (vals !== null) this.#vals[at] = vals[row];
      this.#timeOf[at] = times === null ? 0 : times[timeOf === null ? 0 : timeOf[row]];
      this.#weights[at] = weights[row];
    }
  }

  // A column at a time, since a short loop lets more cache misses overlap.
  addDealt(dealt: Int32Array, start: number, end: number, from: Columns): void {
    this.length = end - start;
    gather(from.keys, dealt, start, end, this.#keys);
    gather(from.vals, dealt, start, end, this.#vals);
    gather(from.weights, dealt, start, end, this.#weights);
    for (let i = 3 * start, at = 0; i < 3 * end; i += 3, at++) {
      const times = from.times[dealt[i + 1]], timeOf = from.timeOf[dealt[i + 1]];
      this.#prefixes[at] = dealt[i];
      this.#timeOf[at] = times === null ? 0 : times[timeOf === null ? 0 : timeOf[dealt[i + 2]]];
    }
  }

  /** Sorts the rows, consolidates them into `out`, and forgets them. */
  drain<K, V, T, W>(out: PageBuilder<K, V, W>, pages: PageRef<K, V, W>[], format: Format<T, W>) {
    const { length } = this;
    if (length > FEW) this.#sort();
    else {
      for (let i = 0; i < length; i++) this.#order[i] = i;
      this.#sortRange(0, length);
    }
    for (let at = 0; at < length;) {
      at = this.#write(at, out, format.weights);
      if (out.isFull) out.flush(pages, format);
    }
    this.#forget();
  }

  // Writes keys from position `i` on until the page is full, and returns where it stopped.
  #write<K, V, W>(i: number, out: PageBuilder<K, V, W>, algebra: Algebra<W>): number {
    while (i < this.length && !out.isFull) i = this.#writeKey(i, out, algebra);
    return i;
  }

  #writeKey<K, V, W>(i: number, out: PageBuilder<K, V, W>, algebra: Algebra<W>): number {
    const { length } = this, order = this.#order, prefixes = this.#prefixes, timeOf = this.#timeOf;
    const keys = this.#keys as K[], vals = this.#vals as V[], weights = this.#weights as W[];
    const prefix = prefixes[order[i]], key = keys[order[i]];
    let end = i + 1;
    while (end < length && prefixes[order[end]] === prefix && equals(keys[order[end]], key)) end++;
    while (i < end) {
      const value = vals[order[i]], time = timeOf[order[i]];
      let weight = weights[order[i]];
      while (++i < end && timeOf[order[i]] === time && equals(vals[order[i]], value)) {
        weight = algebra.plus(weight, weights[order[i]]);
      }
      if (!algebra.isZero(weight)) out.add(value, time, weight);
    }
    out.endKey(prefix, key);
    return end;
  }

  #forget(): void {
    const { length } = this, keys = this.#keys, vals = this.#vals;
    this.length = 0;
    for (let i = 0; i < length; i++) keys[i] = vals[i] = undefined;
  }

  #sort(): void {
    const { length } = this, prefixes = this.#prefixes, ends = this.#ends, range = this.#range;
    this.#touch();
    range[0] = range[1] = prefixes[0];
    widen(range, prefixes, length);
    const least = range[0], shift = shiftFor(range[1] - least, Math.min(2 * length, ROOM));
    const buckets = ((range[1] - least) >> shift) + 1;
    ends.fill(0, 0, buckets + 1);
    countBuckets(prefixes, length, least, shift, ends);
    accumulate(ends, buckets);
    this.#place(least, shift);
    this.#sortBuckets(buckets);
  }

  #touch(): void {
    for (let i = 0; i < this.length; i++) {
      touch(this.#keys[i]);
      touch(this.#vals[i]);
    }
  }

  #place(least: number, shift: number): void {
    const { length } = this, order = this.#order, prefixes = this.#prefixes, ends = this.#ends;
    for (let i = 0; i < length; i++) order[ends[(prefixes[i] - least) >> shift]++] = i;
  }

  #sortBuckets(buckets: number): void {
    const ends = this.#ends;
    for (let b = 0, start = 0; b < buckets; start = ends[b++]) {
      if (ends[b] - start < 2) continue;
      this.#shareKeys(start, ends[b]);
      this.#sortRange(start, ends[b]);
    }
  }

  // A bucket mostly has one key. Its rows get one copy of it, so that comparing keys costs nothing.
  #shareKeys(start: number, end: number): void {
    const order = this.#order, prefixes = this.#prefixes, keys = this.#keys;
    const prefix = prefixes[order[start]], key = keys[order[start]];
    if (typeof key === "number") return;
    for (let i = start + 1; i < end; i++) {
      if (prefixes[order[i]] === prefix && equals(keys[order[i]], key)) keys[order[i]] = key;
    }
  }

  #sortRange(start: number, end: number): void {
    const order = this.#order;
    if (end - start > FEW) {
      let sorted = start + 1;
      while (sorted < end && this.#compare(order[sorted - 1], order[sorted]) <= 0) sorted++;
      if (sorted < end) this.#mergeSort(start, end);
      return;
    }
    for (let i = start + 1; i < end; i++) {
      const row = order[i];
      let at = i;
      for (; at > start && this.#compare(order[at - 1], row) > 0; at--) order[at] = order[at - 1];
      order[at] = row;
    }
  }

  // The platform's sort would call back for each comparison, which costs more than the comparison.
  #mergeSort(start: number, end: number): void {
    const order = this.#order, spare = this.#spare, middle = (start + end) >>> 1;
    this.#sortRange(start, middle);
    this.#sortRange(middle, end);
    const count = middle - start;
    for (let i = 0; i < count; i++) spare[i] = order[start + i];
    for (let i = 0, j = middle, at = start; i < count; at++) {
      order[at] = j < end && this.#compare(order[j], spare[i]) < 0 ? order[j++] : spare[i++];
    }
  }

  #compare(a: number, b: number): number {
    const keys = this.#keys;
    return this.#prefixes[a] - this.#prefixes[b] ||
      (keys[a] === keys[b] ? 0 : compare(keys[a], keys[b])) ||
      compare(this.#vals[a], this.#vals[b]) || this.#timeOf[a] - this.#timeOf[b];
  }
}

let spare: Rows | undefined;

// Taken out of the pool while in use, so that an error cannot leave stale rows in it.
function borrowRows(length: number): Rows {
  if (length > ROOM) return new Rows(length);
  const rows = spare ?? new Rows(ROOM);
  spare = undefined;
  return rows;
}

/** Sorts and consolidates messages whose `keys` and `vals` columns are the keys and values. */
export class Sorter<K, V, T, W> {
  /** The distinct times, in sort order. */
  readonly times: readonly T[];
  /** The pages so far. */
  readonly pages: PageRef<K, V, W>[] = [];
  readonly #format: Format<T, W>;
  readonly #messages: readonly Updates<unknown, T, W>[];
  readonly #length: number;
  #steps: Generator<number> | undefined = undefined;

  /** Prepares to sort `messages`. */
  constructor(format: Format<T, W>, messages: readonly Updates<unknown, T, W>[]) {
    this.#format = format;
    this.#messages = messages;
    let length = 0;
    for (let i = 0; i < messages.length; i++) length += messages[i].length;
    this.#length = length;
    if (messages.length === 1 && messages[0].times.length === 1) this.times = messages[0].times;
    else {
      const times: T[] = [];
      for (let i = 0; i < messages.length; i++) for (const t of messages[i].times) times.push(t);
      this.times = sortTimes(format.lattice, times);
    }
  }

  /** Sorts until it is done, which it reports, or until `fuel` says to pause. */
  work(fuel: Fuel): boolean {
    if (this.#length <= thresholds.sortAtOnce) {
      this.#sortAtOnce();
      fuel.spend(2 * this.#length);
      return true;
    }
    this.#steps ??= this.#sortInBuckets();
    for (let step = this.#steps.next(); !step.done; step = this.#steps.next()) {
      if (fuel.spend(step.value)) return false;
    }
    return true;
  }

  #positions(message: Updates<unknown, T, W>): number[] | null {
    return this.times.length === 1
      ? null
      : positionsIn(this.#format.lattice, this.times, message.times);
  }

  #sortAtOnce(): void {
    const format = this.#format, { layout } = format, messages = this.#messages;
    const rows = borrowRows(this.#length), out = PageBuilder.borrow<K, V, W>(format);
    for (let m = 0; m < messages.length; m++) {
      rows.addMessage(messages[m], layout, this.#positions(messages[m]));
    }
    rows.drain(out, this.pages, format);
    spare = rows;
    out.flush(this.pages, format);
    out.release();
  }

  *#sortInBuckets(): Generator<number> {
    const format = this.#format, messages = this.#messages;
    const columns: Columns = {
      keys: messages.map(({ keys }) => keys),
      vals: messages.map(({ vals }) => vals),
      weights: messages.map(({ weights }) => weights),
      timeOf: messages.map(({ timeOf }) => timeOf),
      times: messages.map((message) => this.#positions(message)),
    };
    const prefixes: Int32Array[] = [], range = Int32Array.of(2 ** 30, 0);
    for (const message of messages) {
      const column = new Int32Array(message.length);
      findPrefixes(message.keys, format.layout, column);
      widen(range, column, column.length);
      prefixes.push(column);
      yield message.length;
    }
    const buckets = Math.ceil(8 * this.#length / thresholds.sortAtOnce);
    const least = range[0], shift = shiftFor(range[1] - least, buckets);
    const ends = new Int32Array(((range[1] - least) >> shift) + 2);
    for (const column of prefixes) {
      countBuckets(column, column.length, least, shift, ends);
      yield column.length >> 3;
    }
    accumulate(ends, ends.length);
    // For each row, bucket by bucket: its prefix, its message, and its place there.
    const dealt = new Int32Array(3 * this.#length);
    for (let m = 0; m < messages.length; m++) {
      deal(prefixes[m], m, least, shift, ends, dealt);
      yield prefixes[m].length >> 1;
    }
    prefixes.length = 0;
    const out = PageBuilder.borrow<K, V, W>(format);
    for (let b = 0, start = 0; b < ends.length - 1; start = ends[b++]) {
      const rows = borrowRows(ends[b] - start);
      rows.addDealt(dealt, start, ends[b], columns);
      rows.drain(out, this.pages, format);
      if (rows.room === ROOM) spare = rows;
      yield ends[b] - start;
    }
    out.flush(this.pages, format);
    out.release();
  }
}

function findPrefixes(keys: Column, layout: Layout, prefixes: Int32Array): void {
  for (let i = 0; i < prefixes.length; i++) prefixes[i] = layout.prefix(keys[i]);
}

// Widens `range`, a least and a greatest prefix, to take in `prefixes`.
function widen(range: Int32Array, prefixes: Int32Array, length: number): void {
  for (let i = 0; i < length; i++) {
    if (prefixes[i] < range[0]) range[0] = prefixes[i];
    if (prefixes[i] > range[1]) range[1] = prefixes[i];
  }
}

function countBuckets(
  prefixes: Int32Array,
  length: number,
  least: number,
  shift: number,
  ends: Int32Array,
): void {
  for (let i = 0; i < length; i++) ends[((prefixes[i] - least) >> shift) + 1]++;
}

function accumulate(counts: Int32Array, length: number): void {
  for (let i = 1; i < length; i++) counts[i] += counts[i - 1];
}

function deal(
  prefixes: Int32Array,
  message: number,
  least: number,
  shift: number,
  ends: Int32Array,
  dealt: Int32Array,
): void {
  for (let i = 0; i < prefixes.length; i++) {
    const at = 3 * ends[(prefixes[i] - least) >> shift]++;
    dealt[at] = prefixes[i];
    dealt[at + 1] = message;
    dealt[at + 2] = i;
  }
}

// Copies one column of a range of dealt rows.
function gather(
  columns: readonly (Column | null)[],
  dealt: Int32Array,
  start: number,
  end: number,
  to: unknown[],
): void {
  for (let i = 3 * start, at = 0; at < end - start; i = i + 3 | 0, at++) {
    const column = columns[dealt[i + 1 | 0]];
    if (column !== null) to[at] = column[dealt[i + 2 | 0]];
  }
}
