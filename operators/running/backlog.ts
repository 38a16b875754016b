import { hashTuples, Tuples, unbox } from "../../data/columns/tuples.ts";
import { thresholds } from "../../data/thresholds.ts";
import { partOf, tableHash } from "../../data/table/key_table.ts";
import { CHUNK, type Column, touch } from "../../data/columns/column.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Lattice } from "../../lattice/lattice.ts";
import { NO_TIMES } from "../../lattice/minimal.ts";
import { EarlyConsolidation } from "../../trace/early_consolidation.ts";
import { type Format, type Fuel, hashed } from "../../trace/layout.ts";
import { groupRows, selectRows, type Updates, withColumns } from "../../trace/updates.ts";

type Rows<T, W> = Updates<unknown, T, W>;
type Range<T, W> = readonly [rows: Rows<T, W>, start: number, end: number];

// The work of adding up that each row pays for as it comes. It is enough to keep ahead of them.
const TOLL = 16;

/** The keys and values that an operator has been sent at the open time, handed out a range at a time. */
export class Backlog<T, W> {
  /** How many rows it has been given or, once it is closed, has to hand out. */
  length = 0;
  /** The messages that have not been handed out in full. */
  messages: Rows<T, W>[] = [];
  /** The message of the current range. */
  rows: Rows<T, W> | undefined = undefined;
  /** The first row of the range, which its reader moves on. */
  start = 0;
  /** The row after its last. */
  end = 0;
  readonly #format: Format<T, W>;
  // Has the messages while there are so many that they may need adding up.
  #early: EarlyConsolidation<T, W> | undefined = undefined;
  #next = 0;
  #regrouped: Generator<Range<T, W>, undefined> | undefined = undefined;

  /** Starts empty. It hands out keys and values of more than one cell as `Tuples`. */
  constructor(lattice: Lattice<T>, weights: Algebra<W>, readonly keyWidth = 1, readonly width = 1) {
    this.#format = { lattice, weights, layout: hashed };
  }

  /** How many rows it holds. */
  get size(): number {
    return this.#early?.pending.length ?? this.length;
  }

  /** Adds a message. */
  add(rows: Rows<T, W>): void {
    rows = this.#unboxed(rows);
    // The first is about to be used, where a load keeps the rest for long.
    this.messages.push(this.length > 0 ? rows.packed() : rows);
    this.length += rows.length;
    if (this.length >= CHUNK && typeof rows.keys[0] === "string") flatten(rows);
    if (this.length <= thresholds.waiting) return;
    const early = this.#early ??= new EarlyConsolidation(this.#format);
    for (const message of this.messages.splice(0)) early.pending.push(message);
    let left = TOLL * rows.length;
    early.addUp({ spend: (work) => (left -= work) <= 0 });
  }

  /** Makes it ready to hand rows out. Returns false if `fuel` made it pause. */
  close(fuel: Fuel): boolean {
    const early = this.#early;
    if (early === undefined) return true;
    if (!early.addUp(fuel)) return false;
    this.length = early.pending.length;
    this.messages = early.pending.take(NO_TIMES).map((rows) => this.#unboxed(rows));
    this.#early = undefined;
    return true;
  }

  /**
   * Moves to the next range, for a table of so many `keys`, and tells whether there is one. An empty
   * range is a chance to pause.
   */
  advance(keys: number): boolean {
    const { messages, length } = this, many = thresholds.regroup;
    if (this.#next === 0 && length >= many && length + 2 * keys >= 8 * many) {
      this.#regrouped ??= regroup(messages, length);
    }
    if (this.#regrouped !== undefined) {
      const range = this.#regrouped.next().value;
      if (range !== undefined) [this.rows, this.start, this.end] = range;
      return range !== undefined;
    }
    if (this.#next === messages.length) return false;
    this.end = (this.rows = messages[this.#next++]).length;
    this.start = 0;
    return true;
  }

  /** Forgets the rows. */
  clear(): void {
    while (this.messages.length > 0) this.messages.pop();
    this.rows = this.#regrouped = this.#early = undefined;
    this.length = this.#next = 0;
    this.start = this.end = 0;
  }

  // Rows that have been added up come back boxed.
  #unboxed(rows: Rows<T, W>): Rows<T, W> {
    const { length } = rows, keys = unbox(rows.keys, length, this.keyWidth);
    const vals = rows.vals && unbox(rows.vals, length, this.width);
    return keys === rows.keys && vals === rows.vals ? rows : withColumns(rows, keys, vals);
  }
}

// V8 joins the parts of a concatenated string when it is first read. Read early in a load, they die
// young, where the collector would otherwise copy them twice.
function flatten<T, W>({ length, keys }: Rows<T, W>): void {
  for (let i = 0; i < length; i++) touch(keys[i]);
}

// Takes the rows out of `messages`, and yields them in an order that fills one part of a large table
// after another, each within the cache.
function* regroup<T, W>(messages: Rows<T, W>[], length: number): Generator<Range<T, W>, undefined> {
  const bits = Math.min(7, Math.max(5, 17 - Math.clz32(length))),
    dealt: [Rows<T, W>, number[]][] = [];
  messages.reverse();
  for (let rows; (rows = messages.pop());) {
    const { length, keys } = rows, parts = new Uint8Array(length);
    // Keys on the heap lie in the order they came, and runs of one key are in a good order too.
    if (!isPacked(keys) || 2 * findParts(keys, parts, bits) > length) {
      yield [rows, 0, length];
    } else {
      const ends = new Array<number>(1 << bits).fill(0);
      dealt.push([selectRows(rows, groupRows(parts, length, ends), 0, length), ends]);
      yield [rows, 0, 0];
    }
  }
  for (let part = 0; part < 1 << bits; part++) {
    for (const [rows, ends] of dealt) {
      const start = part === 0 ? 0 : ends[part - 1];
      if (start < ends[part]) yield [rows, start, ends[part]];
    }
  }
}

function isPacked(keys: Column): boolean {
  return keys instanceof Tuples ? keys.columns.every(isPacked) : ArrayBuffer.isView(keys);
}

let hashes = /* @__PURE__ */ new Int32Array(0);

// Returns how many keys are the same as the one before.
function findParts(keys: Column, parts: Uint8Array, bits: number): number {
  const isWide = keys instanceof Tuples;
  if (isWide) {
    if (hashes.length < parts.length) hashes = new Int32Array(parts.length);
    hashTuples(keys.columns, 0, parts.length, hashes);
  }
  let repeats = 0;
  for (let i = 0, last = -1; i < parts.length; i++) {
    const code = isWide ? hashes[i] >>> 3 : tableHash(keys[i]);
    parts[i] = partOf(code, bits);
    repeats += code === last ? 1 : 0;
    last = code;
  }
  return repeats;
}
