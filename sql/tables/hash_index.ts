/**
 * Finds the live rows of a heap by the values of some columns.
 *
 * It is the index of the engine's hash table with no entries of its own: a slot holds a hash and a
 * row's number, and keys are compared where they lie. Rows with a NULL in the key are left out, since
 * they equal nothing. Where keys may repeat, the slot leads to a doubly linked list of rows.
 * Where they may not, those that come in order are kept apart, in `RisingKeys`.
 *
 * @module
 */

import { type Column, newColumn } from "../../data/columns/column.ts";
import { AHEAD, tableHash } from "../../data/table/key_table.ts";
import { after, EXACT, home, put, refill, slotsFor, unlink } from "../../data/table/slots.ts";
import { thresholds } from "../../data/thresholds.ts";
import { absorb, mix } from "../../data/values/mix.ts";
import { equals, hash } from "../../data/values/mod.ts";

import { type Chunk, type Heap, PLACE, type Selection } from "./heap.ts";
import { RisingKeys } from "./rising_keys.ts";

/** What is indexed in place of a cell: one value for those that SQL finds equal, like 1.0 and 1.00. */
export type Canonical = ((cell: unknown) => unknown) | undefined;

// A large index has this many, so that growing one never makes a long pause.
const SEGMENTS = 256;
const NULL_KEY = -1, UNHASHED = -2;
// The rows that are added one by one where a run of rising keys has stopped.
const FEW = 4;
const codes = /* @__PURE__ */ new Int32Array(AHEAD);
// Written to, so that the compiler keeps the reads that bring slots into the cache.
const touched = /* @__PURE__ */ new Int32Array(AHEAD);

export class HashIndex {
  readonly #heap: Heap;
  readonly #canonical: readonly Canonical[];
  // The key that is being sought.
  readonly #key: unknown[];
  // For each row, the next and the previous with its key, plus one.
  readonly #links = new WeakMap<Chunk, Int32Array>();
  readonly #rising: RisingKeys | undefined;
  #segments = [slotsFor(0)];
  #loads = [0];
  #size = 0;
  // No key that is hashed, and might have been among the rising, starts with more than this.
  #highest = -Infinity;

  constructor(
    heap: Heap,
    readonly columns: readonly number[],
    canonical: readonly Canonical[],
    readonly unique: boolean,
  ) {
    this.#heap = heap;
    this.#canonical = canonical;
    this.#key = newColumn(columns.length);
    this.#rising = unique ? new RisingKeys(columns.length) : undefined;
  }

  /** About how many rows `findAll` gives for a key that is there. */
  get rowsPerKey(): number {
    return this.unique || this.#size === 0 ? 1 : this.#heap.size / this.#size;
  }

  /** A row with these cells in the index's columns, or -1. */
  find(key: readonly unknown[]): number {
    for (let i = 0; i < this.columns.length; i++) this.#seek(i, key[i]);
    return this.#find();
  }

  /** All such rows. */
  findAll(key: readonly unknown[]): number[] {
    const rows: number[] = [];
    for (let row = this.find(key); row >= 0; row = this.unique ? -1 : this.#link(row, 0)) {
      rows.push(row);
    }
    return rows.reverse();
  }

  /** Adds a row. If the index is unique and another has its key, returns that one instead of -1. */
  add(row: number): number {
    this.#seekRow(row);
    return this.#place(row, UNHASHED);
  }

  /** Adds rows, and calls `clash` for those that `add` would refuse. Their cache misses overlap. */
  addAll(rows: Selection, clash: (row: number, holder: number) => void): void {
    const columns = rows.columns(this.columns), { length } = rows;
    const mayRise = rows.list === undefined &&
      columns.every((cells, i) => cells instanceof Int32Array && !this.#canonical[i]);
    for (let start = 0, count, before = -1; start < length; start += count) {
      if (mayRise && this.#rising && (columns[0][start] as number) > this.#highest) {
        start = this.#rising.extend(columns as Int32Array[], start, length, rows.first);
      }
      // If the last few were all rising, these are likely to need no hash.
      const isHashing = this.#size !== before && before >= 0;
      const isFar = isHashing && this.#size >= thresholds.far;
      count = Math.min(isHashing ? AHEAD : FEW, length - start);
      before = this.#size;
      if (isFar) {
        for (let i = 0; i < count; i++) codes[i] = this.#seekAt(columns, start + i);
        touchSlots(this.#segments, count);
      }
      for (let i = 0; i < count; i++) {
        this.#load(columns, start + i);
        const row = rows.row(start + i), holder = this.#place(row, isFar ? codes[i] : UNHASHED);
        if (holder >= 0) clash(row, holder);
      }
    }
  }

  /** Takes a row out, if it is there. */
  remove(row: number): void {
    const rising = this.#rising;
    // It is often the row that was last found.
    if (rising?.remove(row)) return this.#adopt(rising);
    this.#seekRow(row);
    if (rising?.seek(this.#key) && rising.get() === row) return this.remove(row);
    const code = this.#hash();
    if (code === NULL_KEY) return;
    const next = this.unique ? -1 : this.#link(row, 0);
    if (!this.unique) {
      const previous = this.#link(row, 1);
      this.#join(previous, next);
      this.#join(row, -1);
      this.#join(-1, row);
      if (previous >= 0) return;
    }
    const segment = code & this.#segments.length - 1, slots = this.#segments[segment];
    let at = home(slots, code);
    for (; slots[at + 1] !== row + 1; at = after(slots, at)) if (slots[at + 1] === 0) return;
    if (next >= 0) return void (slots[at + 1] = next + 1);
    unlink(slots, at);
    this.#size--;
    if (--this.#loads[segment] * 64 + 64 < slots.length) this.#resize(segment);
  }

  #find(): number {
    const row = this.#rising?.seek(this.#key) ? this.#rising.get() : -1;
    return row >= 0 ? row : this.#findHashed(this.#hash());
  }

  #findHashed(code: number): number {
    if (code === NULL_KEY) return -1;
    const slots = this.#segmentOf(code);
    return slots[this.#search(slots, code) + 1] - 1;
  }

  #place(row: number, code: number): number {
    const rising = this.#rising;
    if (rising?.seek(this.#key)) {
      const first = this.#key[0] as number;
      let holder = rising.get();
      if (holder < 0 && first <= this.#highest) {
        holder = this.#findHashed(code === UNHASHED ? code = this.#hash() : code);
      }
      if (holder >= 0) return holder;
      if (rising.add(row)) {
        this.#adopt(rising);
        return -1;
      }
      this.#highest = Math.max(this.#highest, first);
    }
    if (code === UNHASHED) code = this.#hash();
    return code === NULL_KEY ? -1 : this.#add(row, code);
  }

  #adopt({ evicted }: RisingKeys): void {
    while (evicted.length > 0) {
      const row = evicted.pop()!;
      this.#seekRow(row);
      this.#highest = Math.max(this.#highest, this.#key[0] as number);
      this.#add(row, this.#hash());
    }
  }

  #add(row: number, code: number): number {
    const segment = code & this.#segments.length - 1, slots = this.#segments[segment];
    const at = this.#search(slots, code), holder = slots[at + 1] - 1;
    if (holder >= 0 && this.unique) return holder;
    slots[at] = code;
    slots[at + 1] = row + 1;
    if (holder >= 0) this.#join(row, holder);
    else {
      this.#size++;
      // Segments fill at one pace, so each has its own limit, or all would grow in the same moment.
      if (++this.#loads[segment] * 64 > slots.length * (23 - (segment & 3))) this.#resize(segment);
    }
    return -1;
  }

  #seek(part: number, cell: unknown): void {
    const canonical = this.#canonical[part];
    this.#key[part] = canonical === undefined ? cell : canonical(cell);
  }

  #seekRow(row: number): void {
    const { columns } = this;
    for (let i = 0; i < columns.length; i++) this.#seek(i, this.#heap.cell(row, columns[i]));
  }

  #load(columns: Column[], at: number): void {
    for (let i = 0; i < columns.length; i++) this.#seek(i, columns[i][at]);
  }

  #seekAt(columns: Column[], at: number): number {
    this.#load(columns, at);
    return this.#hash();
  }

  #hash(): number {
    const key = this.#key;
    if (key.length === 1) return key[0] === null ? NULL_KEY : tableHash(key[0]);
    let code = 0;
    for (let i = 0; i < key.length; i++) {
      if (key[i] === null) return NULL_KEY;
      code = absorb(code, hash(key[i]));
    }
    return mix(code) >>> 3;
  }

  #segmentOf(code: number): Int32Array {
    return this.#segments[code & this.#segments.length - 1];
  }

  // The slot of the key that is being sought, or the empty one where it would go.
  #search(slots: Int32Array, code: number): number {
    for (let at = home(slots, code);; at = after(slots, at)) {
      const link = slots[at + 1];
      if (link === 0 || (slots[at] === code && (code >= EXACT || this.#has(link - 1)))) return at;
    }
  }

  #has(row: number): boolean {
    const { columns } = this;
    for (let i = 0; i < columns.length; i++) {
      const cell = this.#heap.cell(row, columns[i]), canonical = this.#canonical[i];
      if (!equals(canonical === undefined ? cell : canonical(cell), this.#key[i])) return false;
    }
    return true;
  }

  #linksOf(row: number): Int32Array {
    const chunk = this.#heap.chunkOf(row);
    let links = this.#links.get(chunk);
    if (links === undefined) this.#links.set(chunk, links = new Int32Array(2 * chunk.capacity));
    return links;
  }

  #link(row: number, side: 0 | 1): number {
    return this.#linksOf(row)[2 * (row & PLACE) + side] - 1;
  }

  // Makes two rows neighbours in a list. Either may be -1.
  #join(first: number, second: number): void {
    if (first >= 0) this.#linksOf(first)[2 * (first & PLACE)] = second + 1;
    if (second >= 0) this.#linksOf(second)[2 * (second & PLACE) + 1] = first + 1;
  }

  #resize(segment: number): void {
    const size = this.#size;
    if (this.#segments.length === 1 ? size > thresholds.split : size < thresholds.split / 16) {
      return this.#deal(2 * size);
    }
    const slots = slotsFor(2 * this.#loads[segment]);
    refill(this.#segments[segment], slots);
    this.#segments[segment] = slots;
  }

  // Builds all the segments afresh, with room for about `size` keys.
  #deal(size: number): void {
    const old = this.#segments, count = size > thresholds.split ? SEGMENTS : 1;
    const loads = this.#loads = new Array<number>(count).fill(0);
    const eachKey = (visit: (code: number, link: number) => void) => {
      for (const slots of old) {
        for (let at = 0; at < slots.length; at += 2) {
          if (slots[at + 1] !== 0) visit(slots[at], slots[at + 1]);
        }
      }
    };
    eachKey((code) => loads[code & count - 1]++);
    this.#segments = loads.map((load) => slotsFor(1.6 * Math.max(load, size / count)));
    eachKey((code, link) => put(this.#segmentOf(code), code, link));
  }
}

function touchSlots(segments: Int32Array[], count: number): void {
  for (let i = 0; i < count; i++) {
    const slots = segments[codes[i] & segments.length - 1];
    touched[i] = slots[home(slots, codes[i])];
  }
}
