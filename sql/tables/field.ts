/**
 * One column of one chunk, in the narrowest form that holds its cells so far. It only ever widens,
 * and into a new array, so an array that was handed to a dataflow keeps its rows.
 *
 * @module
 */

import { CHUNK, type Column, newColumn } from "../../data/columns/column.ts";
import { KeyTable, tableHash } from "../../data/table/key_table.ts";
import { thresholds } from "../../data/thresholds.ts";

const NULLS = 0, INTEGERS = 1, FLOATS = 2, CODES = 3, PLAIN = 4;

const NO_INTEGERS = /* @__PURE__ */ new Int32Array(0);
const NO_FLOATS = /* @__PURE__ */ new Float64Array(0);
const NO_CODES = /* @__PURE__ */ new Uint16Array(0);
const NO_CELLS = /* @__PURE__ */ newColumn<unknown>(0);

const FEW_HINTS = 256, MANY_HINTS = 2 * CHUNK;
// A longer string is rarely repeated, and costs more to look up.
const SHORT = 64;
// The chunks that go without a dictionary after one has not paid, before another is tried. Each
// failure in a row doubles them, up to the most.
const REST = 32, MOST_REST = 512;

/** The repeated strings of some chunks of a column. It goes when the last of those does. */
class Dictionary {
  readonly words: unknown[] = [null];
  // A word's code is the number of its entry, plus one.
  readonly #codes = new KeyTable([]);
  // The code last seen among words that look alike at a glance. Trying it spares most searches.
  #hints = new Uint16Array(FEW_HINTS);
  uses = 0;

  /** Whether it has codes for another chunk of new words. */
  get hasRoom(): boolean {
    return this.words.length <= CHUNK;
  }

  /** The code of a word, or 0 if there is none left, as when many writes have been undone. */
  codeOf(word: unknown): number {
    return typeof word === "string" ? this.codeOfText(word) : this.#lookUp(word);
  }

  codeOfText(word: string): number {
    const { length } = word, hints = this.#hints;
    let hint = length === 0 ? 0 : 9 * length + 3 * word.charCodeAt(0) + word.charCodeAt(length - 1);
    // Many words, such as numbered names, take a longer look to tell apart.
    for (let at = length - 2; hints.length > FEW_HINTS && at > 0 && at > length - 5; at--) {
      hint = 37 * hint + word.charCodeAt(at) | 0;
    }
    const code = hints[hint &= hints.length - 1];
    return this.words[code] === word ? code : hints[hint] = this.#lookUp(word);
  }

  #lookUp(word: unknown): number {
    const codes = this.#codes, { words } = this, hash = tableHash(word);
    if (words.length > 2 * CHUNK) return Math.max(codes.find(word, hash) + 1, 0);
    const code = codes.locate(word, hash) + 1;
    if (code === words.length && words.push(word) === FEW_HINTS / 4) {
      this.#hints = new Uint16Array(MANY_HINTS);
    }
    return code;
  }
}

/** Chooses whether each new chunk of a column gives its strings codes. */
export class Sharing {
  #dictionary: Dictionary | undefined = undefined;
  #resting = 0;
  #rest = REST;

  /** The dictionary for a chunk of `capacity` rows, if one is likely to pay. */
  next(capacity: number): Dictionary | undefined {
    const last = this.#dictionary;
    if (last !== undefined && !last.hasRoom) {
      this.#dictionary = undefined;
      const paid = last.uses >= 3 * last.words.length;
      this.#resting = paid ? 0 : this.#rest;
      this.#rest = paid ? REST : Math.min(2 * this.#rest, MOST_REST);
    }
    if (capacity < thresholds.typed || this.#resting-- > 0) return undefined;
    (this.#dictionary ??= new Dictionary()).uses += capacity;
    return this.#dictionary;
  }
}

/** The least and the greatest of some numbers. */
export interface Zone {
  readonly least: number;
  readonly greatest: number;
}

/** The zone of cells that may be anything. */
export const UNBOUNDED: Zone = { least: NaN, greatest: NaN };

/** The cells of one column in up to `capacity` rows, which are written in order. */
export class Field {
  #form = NULLS;
  #integers = NO_INTEGERS;
  #floats = NO_FLOATS;
  #codes = NO_CODES;
  #cells = NO_CELLS;
  #dictionary: Dictionary | undefined = undefined;
  // Beside integers and floats, once there is a NULL.
  #nulls: Uint8Array | undefined = undefined;
  #zone: Zone | undefined = undefined;

  constructor(readonly capacity: number, readonly sharing: Sharing) {}

  get holdsIntegers(): boolean {
    return this.#form === INTEGERS && this.#nulls === undefined;
  }

  get(at: number): unknown {
    const form = this.#form;
    if (form === PLAIN) return this.#cells[at];
    if (form === CODES) return this.#dictionary!.words[this.#codes[at]];
    if (form === NULLS || (this.#nulls !== undefined && this.#nulls[at] !== 0)) return null;
    return form === INTEGERS ? this.#integers[at] : this.#floats[at];
  }

  set(at: number, cell: unknown): void {
    const form = this.#form;
    if (typeof cell === "number") {
      if (form === INTEGERS && (cell | 0) === cell) return void (this.#integers[at] = cell);
      if (form === FLOATS) return void (this.#floats[at] = cell);
    } else if (form === CODES && isWord(cell)) {
      if ((this.#codes[at] = this.#dictionary!.codeOf(cell)) !== 0) return;
    }
    if (form === PLAIN) this.#cells[at] = cell;
    else this.#setOther(at, cell);
  }

  /** `set`, for an int32. */
  setInteger(at: number, cell: number): void {
    if (at < this.#integers.length) this.#integers[at] = cell;
    else this.set(at, cell);
  }

  /** `set`, for a string. */
  setText(at: number, cell: string): void {
    if (this.#form === PLAIN) this.#cells[at] = cell;
    else if (
      this.#form !== CODES || cell.length > SHORT ||
      (this.#codes[at] = this.#dictionary!.codeOfText(cell)) === 0
    ) this.set(at, cell);
  }

  /** Sets `count` rows to the cells of a column from `start` on. */
  setAll(at: number, cells: Column, start: number, count: number): void {
    for (const end = at + count, shift = start - at; at < end; at++) {
      const form = this.#form;
      if (form === INTEGERS && cells instanceof Int32Array) {
        return this.#integers.set(cells.subarray(at + shift, end + shift), at);
      }
      if (form === INTEGERS) at = putIntegers(this.#integers, at, end, cells, shift);
      else if (form === CODES) at = putWords(this.#codes, at, end, cells, shift, this.#dictionary!);
      if (at < end) this.set(at, cells[at + shift]);
    }
  }

  /**
   * Reads the rows of `list` from position `from` on into the same positions of `cells`, for as long
   * as they lie in its chunk. Returns where it stopped.
   */
  gather(list: readonly number[], from: number, cells: unknown[]): number {
    const first = list[from] & -CHUNK,
      integers = this.#nulls === undefined ? this.#integers : NO_INTEGERS;
    for (let at; from < list.length && (at = list[from] ^ first) < CHUNK; from++) {
      cells[from] = at < integers.length ? integers[at] : this.get(at);
    }
    return from;
  }

  /** The same into integers. Returns -1 unless it holds nothing else. */
  gatherIntegers(list: readonly number[], from: number, cells: Int32Array): number {
    if (!this.holdsIntegers) return -1;
    const first = list[from] & -CHUNK, integers = this.#integers;
    for (let at; from < list.length && (at = list[from] ^ first) < CHUNK; from++) {
      cells[from] = integers[at];
    }
    return from;
  }

  /** The zone of all its rows, dead or not. It must be full. */
  get zone(): Zone {
    const form = this.#form;
    if ((form !== INTEGERS && form !== FLOATS) || this.#nulls !== undefined) return UNBOUNDED;
    return this.#zone ??= zoneOf(form === INTEGERS ? this.#integers : this.#floats);
  }

  /** Forgets the rows from `length` up to `end`. */
  truncate(length: number, end: number): void {
    this.#zone = undefined;
    this.#nulls?.fill(0, length, end);
    if (this.#form === PLAIN) this.#cells.fill(undefined, length, end);
  }

  /** The rows from `start` up to `end`. It may share their memory. */
  slice(start: number, end: number): Column {
    const form = this.#form;
    if (form === PLAIN && start === 0) return this.#cells;
    if (end - start >= thresholds.typed && this.#nulls === undefined) {
      if (form === INTEGERS) return this.#integers.subarray(start, end);
      if (form === FLOATS) return this.#floats.subarray(start, end);
    }
    const column = newColumn(end - start);
    if (form === CODES) decode(this.#codes, this.#dictionary!.words, start, end, column);
    else for (let at = start; at < end; at++) column[at - start] = this.get(at);
    return column;
  }

  #setOther(at: number, cell: unknown): void {
    const form = this.#form;
    if (cell === null) {
      if (form === CODES) this.#codes[at] = 0;
      else if (form !== NULLS) (this.#nulls ??= new Uint8Array(this.capacity))[at] = 1;
      return;
    }
    if (form === NULLS) this.#begin(at, cell);
    else if (form === INTEGERS && typeof cell === "number") {
      this.#floats = new Float64Array(this.#integers);
      this.#integers = NO_INTEGERS;
      this.#form = FLOATS;
    } else this.#becomePlain(at);
    this.set(at, cell);
  }

  #begin(at: number, cell: unknown): void {
    const { capacity } = this;
    if (typeof cell === "number") {
      if (at > 0) this.#nulls = new Uint8Array(capacity).fill(1, 0, at);
      this.#form = (cell | 0) === cell ? INTEGERS : FLOATS;
      if (this.#form === INTEGERS) this.#integers = new Int32Array(capacity);
      else this.#floats = new Float64Array(capacity);
    } else if (isWord(cell) && (this.#dictionary = this.sharing.next(capacity))) {
      this.#codes = new Uint16Array(capacity);
      this.#form = CODES;
    } else this.#becomePlain(at);
  }

  #becomePlain(length: number): void {
    const cells = newColumn(this.capacity);
    for (let at = 0; at < length; at++) cells[at] = this.get(at);
    this.#cells = cells;
    this.#form = PLAIN;
    this.#integers = NO_INTEGERS;
    this.#floats = NO_FLOATS;
    this.#codes = NO_CODES;
    this.#dictionary = this.#nulls = undefined;
  }
}

function zoneOf(cells: Int32Array | Float64Array): Zone {
  let least = Infinity, greatest = -Infinity;
  for (let at = 0; at < cells.length; at++) {
    least = Math.min(least, cells[at]);
    greatest = Math.max(greatest, cells[at]);
  }
  return { least, greatest };
}

function isWord(cell: unknown): boolean {
  return typeof cell === "string" ? cell.length <= SHORT : typeof cell === "boolean";
}

// These two stop at the first cell that does not fit, and return its place.

function putIntegers(
  to: Int32Array,
  at: number,
  end: number,
  cells: Column,
  shift: number,
): number {
  for (; at < end; at++) {
    const cell = cells[at + shift];
    if (typeof cell !== "number" || (cell | 0) !== cell) break;
    to[at] = cell;
  }
  return at;
}

function putWords(
  to: Uint16Array,
  at: number,
  end: number,
  cells: Column,
  shift: number,
  dictionary: Dictionary,
): number {
  for (; at < end; at++) {
    const cell = cells[at + shift];
    if (!isWord(cell) || (to[at] = dictionary.codeOf(cell)) === 0) break;
  }
  return at;
}

function decode(codes: Uint16Array, words: unknown[], start: number, end: number, to: unknown[]) {
  for (let at = start; at < end; at++) to[at - start] = words[codes[at]];
}
