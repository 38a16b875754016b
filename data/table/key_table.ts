/**
 * A mutable hash table keyed by data, for operators that keep running state.
 *
 * Invariant: the entries are the rows from 0 to `size`, with no gaps; a removal gives its number to
 * the last entry. The index holds a hash and a number for each, in segments that are probed
 * linearly and are never near full; a removal shifts slots back, so there are no tombstones. A large
 * index has 256 segments, so growing one never makes a long pause. Every marked entry is in the
 * queue, whose other numbers are skipped.
 *
 * @module
 */

import { thresholds } from "../thresholds.ts";
import type { Column } from "../columns/column.ts";
import { equals, hash } from "../values/mod.ts";
import { hashCells, hashTuples, sameCells, type Tuples } from "../columns/tuples.ts";
import { newColumn, touch } from "./arrays.ts";
import { fits, RowStore } from "./rows.ts";
import { after, EXACT, home, put, refill, slotOf, slotsFor, unlink } from "./slots.ts";
import { held } from "../size.ts";

/** Where an entry's key is among its cells. A key of several cells ends here. */
export const KEY = 0;
// Its hash, inverted while it is marked.
const CODE = 1;
/** Where its value is, or the first of several. */
export const VALUE = 2;

/** The most keys that `locateAll` takes at once. */
export const AHEAD = 64;

// No callback runs during a search, so all tables share this.
const firsts = /* @__PURE__ */ new Int32Array(AHEAD);
const codes = /* @__PURE__ */ new Int32Array(AHEAD), probe = /* @__PURE__ */ newColumn(0);

/** The hash that a table files a key under. It fits V8's small integers on every platform. */
export function tableHash(key: unknown): number {
  if (typeof key !== "number" || (key & EXACT - 1) !== key) return hash(key) >>> 3;
  // Each step can be undone.
  let code = Math.imul(key, 0x21f0aaad) & EXACT - 1;
  code = Math.imul(code ^ code >> 15, 0x735a2d97) & EXACT - 1;
  return code ^ code >> 14 | EXACT;
}

/** Which of 2^`bits` parts of a large table a hash belongs to, for `bits` up to 8. */
export function partOf(code: number, bits: number): number {
  return (code & 255) >> 8 - bits;
}

// Hashing anything else is quicker than a branch that is hard to predict.
function isLong(key: unknown): boolean {
  return typeof key === "string" ? key.length > 8 : typeof key !== "number";
}

// Hashes the first key of each run of plainly equal ones, and returns how many runs there are. Sorted
// input and the output of a join have long ones.
function hashRuns(keys: Column, start: number, count: number): number {
  let runs = 0;
  for (let i = 0, last = -1; i < count; i++) {
    const key = keys[start + i];
    if (isLong(key) && i > 0 && key === keys[start + i - 1]) continue;
    const code = codes[runs] = tableHash(key);
    firsts[runs] = i;
    runs += +(code !== last) | +(code < EXACT);
    last = code;
  }
  return runs;
}

// Gives each row what was found for its run.
function spreadRuns(found: number[], runs: number, count: number): void {
  for (let i = count - 1, run = runs - 1; i > run; i--) {
    found[i] = found[run];
    run -= +(firsts[run] === i);
  }
}

// The copy is only there so that the compiler keeps the reads.
function touchSlots(segments: Int32Array[], copy: number[], count: number): void {
  for (let i = 0; i < count; i++) {
    const slots = segments[codes[i] & segments.length - 1];
    copy[i] = slots[home(slots, codes[i])];
  }
}

function guessAll(segments: Int32Array[], found: number[], count: number): void {
  for (let i = 0; i < count; i++) {
    const code = codes[i], slots = segments[code & segments.length - 1];
    let at = home(slots, code);
    while (slots[at] !== code && slots[at + 1] !== 0) at = after(slots, at);
    found[i] = slots[at + 1] - 1;
  }
}

// Not typed: one of this length would lie off the heap, which is slow for a small query to make.
const ZEROS = /* @__PURE__ */ Array.from({ length: AHEAD }, () => 0);
const NOTHING_FOUND = /* @__PURE__ */ ZEROS.slice(0, 0);
// Shared until a table's first key, since a typed array is slow to make and many stay empty.
const NO_SLOTS = [/* @__PURE__ */ new Int32Array(16)];
const ONE_VALUE = [undefined];

/** A map whose keys are compared as data. */
export class KeyTable<K, V> extends RowStore {
  /** The entries that the last call of `locateAll` found. */
  found: number[] = NOTHING_FOUND;
  /** Where an entry's key starts among its cells. */
  readonly key: number;
  readonly #blank: readonly unknown[];
  #segments: Int32Array[] = NO_SLOTS;
  #loads: number[] = [0];
  #queue: RowStore | undefined = undefined;
  #head = 0;

  /**
   * Starts empty. A new entry's values are those of `blank`. Keys of more than one cell are given to
   * `locateCells`, or as `Tuples`. See `RowStore` for `packs`, which the table minds for its keys.
   */
  constructor(blank: readonly unknown[] = ONE_VALUE, readonly keyWidth = 1, packs = false) {
    super(keyWidth + 1 + blank.length, packs, keyWidth - 1);
    this.key = KEY + 1 - keyWidth;
    // Every table's is then the same kind of array.
    this.#blank = [null, null, ...blank];
  }

  /** The number of a key's entry or, if it has none, a number below zero. */
  find(key: K, code: number): number {
    const slots = this.#segments[code & this.#segments.length - 1];
    for (let at = home(slots, code);; at = after(slots, at)) {
      const entry = slots[at + 1] - 1;
      if (entry < 0) return ~at;
      if (slots[at] === code && (code >= EXACT || equals(this.read(entry, KEY), key))) return entry;
    }
  }

  /** The number of a key's entry, which is added if it is missing. */
  locate(key: K, code: number): number {
    const found = this.find(key, code);
    return found >= 0 ? found : this.#add(key, code, ~found);
  }

  /** The same for the key whose cells start at `from`. */
  locateCells(key: readonly unknown[], from: number): number {
    if (this.keyWidth === 1) return this.locate(key[from] as K, tableHash(key[from]));
    return this.#locateWide(key, from, hashCells(key, from, this.keyWidth) >>> 3);
  }

  /** Locates up to `AHEAD` keys, into `found`. Taken together, their cache misses overlap. */
  locateAll(keys: Column, start: number, count: number): void {
    if (this.found.length < count) this.found = ZEROS.slice(0, count > 16 ? AHEAD : 16);
    if (this.keyWidth > 1) return this.#locateFields((keys as Tuples).columns, start, count);
    const runs = hashRuns(keys, start, count), found = this.#guess(runs);
    for (let i = 0; i < runs; i++) {
      const entry = found[i];
      if (entry >= 0 && codes[i] >= EXACT) continue;
      const key = keys[start + firsts[i]];
      if (entry < 0 || this.read(entry, KEY) !== key) found[i] = this.locate(key as K, codes[i]);
    }
    spreadRuns(found, runs, count);
  }

  #locateFields(fields: readonly Column[], start: number, count: number): void {
    const { keyWidth } = this;
    hashTuples(fields, start, count, codes);
    for (let i = 0; i < count; i++) codes[i] >>>= 3;
    const found = this.#guess(count);
    for (let f = 0; f < keyWidth; f++) this.#confirm(fields[f], start, count, this.key + f);
    for (let i = 0; i < count; i++) {
      if (found[i] >= 0) continue;
      for (let f = 0; f < keyWidth; f++) probe[f] = fields[f][start + i];
      found[i] = this.#locateWide(probe, 0, codes[i]);
    }
    for (let f = 0; f < keyWidth; f++) probe[f] = undefined;
  }

  /** Makes room in the index for `count` more keys, which spares a large load its growing. */
  expect(count: number): void {
    if (count > Math.max(this.size, thresholds.split)) this.#deal(256, count);
  }

  /** Adds `count` keys of one cell, which must be distinct and missing, with their values. */
  addAll(keys: Column, values: Column, count: number): void {
    if (this.found.length < AHEAD) this.found = ZEROS.slice();
    for (let start = 0; start < count; start += AHEAD) {
      const ahead = Math.min(AHEAD, count - start);
      hashRuns(keys, start, ahead);
      touchSlots(this.#segments, this.found, ahead);
      for (let i = 0; i < ahead; i++) {
        const code = codes[i], slots = this.#segments[code & this.#segments.length - 1];
        const entry = this.#add(keys[start + i], code, slotOf(slots, code, 0));
        this.write(entry, VALUE, values[start + i]);
      }
    }
  }

  /** What it holds. */
  override get [held](): unknown[] {
    return [...super[held], this.#segments];
  }

  /** A cell of an entry. */
  read(entry: number, cell: number): unknown {
    return this.cellsOf(entry)[this.placeOf(entry) + cell];
  }

  /** Sets a cell of an entry. */
  write(entry: number, cell: number, value: unknown): void {
    this.cellsOf(entry)[this.placeOf(entry) + cell] = value;
  }

  /** Queues an entry for `nextMarked`, and tells whether it was not queued before. */
  mark(entry: number): boolean {
    const cells = this.cellsOf(entry),
      place = this.placeOf(entry),
      code = cells[place + CODE] as number;
    if (code < 0) return false;
    cells[place + CODE] = ~code;
    this.#enqueue(entry);
    return true;
  }

  /** Unmarks an entry and returns its number, or -1 if none is marked. */
  nextMarked(): number {
    const queue = this.#queue;
    if (queue === undefined) return -1;
    while (this.#head < queue.size) {
      const head = this.#head++;
      if (head % AHEAD === AHEAD - 1) this.#prefetchQueued(queue, head);
      const entry = queue.cellsOf(head)[queue.placeOf(head)] as number;
      if (entry >= this.size) continue;
      const cells = this.cellsOf(entry),
        place = this.placeOf(entry),
        code = cells[place + CODE] as number;
      if (code >= 0) continue;
      cells[place + CODE] = ~code;
      return entry;
    }
    queue.truncate(Math.min(queue.size, this.size, 2048));
    queue.size = this.#head = 0;
    return -1;
  }

  /** Removes an entry. The last entry takes its number. */
  removeAt(entry: number): void {
    const last = this.size - 1, from = this.cellsOf(last), source = this.placeOf(last);
    this.fit(entry, from, source + this.key, this.width);
    const cells = this.cellsOf(entry), place = this.placeOf(entry), segments = this.#segments;
    const code = unmarked(cells[place + CODE]), moved = from[source + CODE] as number;
    const index = code & segments.length - 1;
    unlink(segments[index], slotOf(segments[index], code, entry + 1));
    if (entry !== last) {
      const slots = segments[unmarked(moved) & segments.length - 1];
      slots[slotOf(slots, unmarked(moved), last + 1) + 1] = entry + 1;
      if (moved < 0) this.#enqueue(entry);
    }
    for (let i = this.key; i < this.#blank.length; i++) {
      cells[place + i] = from[source + i];
      from[source + i] = 0;
    }
    this.truncate(last);
    if (--this.#loads[index] * 64 + 64 < segments[index].length) this.#resize(index);
  }

  /** The value of a key. */
  get(key: K): V | undefined {
    const entry = this.find(key, tableHash(key));
    return entry < 0 ? undefined : this.read(entry, VALUE) as V;
  }

  /** Sets the value of a key. */
  set(key: K, value: V): void {
    this.write(this.locate(key, tableHash(key)), VALUE, value);
  }

  /** Removes a key, and tells whether it was there. */
  delete(key: K): boolean {
    const entry = this.find(key, tableHash(key));
    if (entry >= 0) this.removeAt(entry);
    return entry >= 0;
  }

  /** Visits each entry, in no particular order. `visit` must not add or remove any. */
  forEach(visit: (key: K, value: V, entry: number) => void): void {
    for (let entry = 0; entry < this.size; entry++) {
      visit(this.read(entry, KEY) as K, this.read(entry, VALUE) as V, entry);
    }
  }

  // For each hash in `codes`, the first entry that has it, or -1.
  #guess(count: number): number[] {
    const { found } = this, far = this.size < thresholds.far || count < 4 ? 0 : count;
    touchSlots(this.#segments, found, far);
    guessAll(this.#segments, found, count);
    this.#touchFound(far);
    return found;
  }

  // Forgets each guess whose `cell` is not plainly the one in `field`.
  #confirm(field: Column, start: number, count: number, cell: number): void {
    const { found } = this;
    for (let i = 0; i < count; i++) {
      if (found[i] >= 0 && this.read(found[i], cell) !== field[start + i]) found[i] = -1;
    }
  }

  #locateWide(key: readonly unknown[], from: number, code: number): number {
    const slots = this.#segments[code & this.#segments.length - 1], { keyWidth } = this;
    let at = home(slots, code);
    for (let entry; (entry = slots[at + 1] - 1) >= 0; at = after(slots, at)) {
      if (slots[at] !== code) continue;
      if (sameCells(this.cellsOf(entry), this.placeOf(entry) + this.key, key, from, keyWidth)) {
        return entry;
      }
    }
    const entry = this.#add(0, code, at);
    this.fit(entry, key, from, keyWidth);
    const cells = this.cellsOf(entry), place = this.placeOf(entry) + this.key;
    for (let i = 0; i < keyWidth; i++) cells[place + i] = key[from + i];
    return entry;
  }

  #add(key: unknown, code: number, at: number): number {
    if (this.#segments === NO_SLOTS) this.#segments = [new Int32Array(16)];
    const entry = this.append();
    if (!fits(key)) this.unpack(entry);
    const cells = this.cellsOf(entry), place = this.placeOf(entry);
    const blank = this.#blank, index = code & this.#segments.length - 1;
    cells[place + CODE] = code;
    cells[place + KEY] = key === 0 ? 0 : key;
    for (let i = VALUE; i < blank.length; i++) cells[place + i] = blank[i];
    const slots = this.#segments[index];
    slots[at] = code;
    slots[at + 1] = entry + 1;
    // Segments fill at one pace, so each has its own limit, or all would grow in the same moment.
    if (++this.#loads[index] * 64 > slots.length * (20 - (index & 7))) this.#resize(index);
    return entry;
  }

  #enqueue(entry: number): void {
    const queue = this.#queue ??= new RowStore(1), tail = queue.append();
    queue.cellsOf(tail)[queue.placeOf(tail)] = entry;
  }

  #touchFound(count: number): void {
    const { found, key } = this, last = this.#blank.length - 1;
    for (let i = 0; i < count; i++) {
      // By arithmetic, since a branch on a missing key would be unpredictable.
      const entry = found[i] & ~(found[i] >> 31);
      const cells = this.cellsOf(entry), place = this.placeOf(entry);
      touch(cells[place + key]);
      touch(cells[place + last]);
    }
  }

  #prefetchQueued(queue: RowStore, head: number): void {
    for (const end = Math.min(head + AHEAD, queue.size); head < end; head++) {
      const entry = queue.cellsOf(head)[queue.placeOf(head)] as number;
      if (entry < this.size) touch(this.read(entry, VALUE));
    }
  }

  // Fits a segment to its load, or splits or joins the whole index.
  #resize(index: number): void {
    const whole = this.#segments.length === 1, load = this.#loads[index], { split } = thresholds;
    if (whole ? this.size > split : this.size < split / 16) return this.#deal(whole ? 256 : 1);
    const slots = slotsFor(load * (whole && load < split / 2 ? 6 : 3));
    refill(this.#segments[index], slots);
    this.#segments[index] = slots;
  }

  #deal(count: number, more = 0): void {
    const loads = this.#loads = Array.from({ length: count }, () => 0);
    this.#countCodes(loads);
    this.#segments = loads.map((load) => slotsFor(3 * load + 2.5 * more / count));
    this.#putAll(this.#segments);
  }

  #countCodes(loads: number[]): void {
    for (let entry = 0; entry < this.size; entry++) {
      loads[unmarked(this.read(entry, CODE)) & loads.length - 1]++;
    }
  }

  #putAll(segments: Int32Array[]): void {
    for (let entry = 0; entry < this.size; entry++) {
      const code = unmarked(this.read(entry, CODE));
      put(segments[code & segments.length - 1], code, entry + 1);
    }
  }
}

function unmarked(code: unknown): number {
  return (code as number) ^ (code as number) >> 31;
}
