import { box, packAny, resizeAny, selectAny, Tuples } from "../data/columns/tuples.ts";
import { asData } from "../data/values/check.ts";
import { thresholds } from "../data/thresholds.ts";
import type { Lattice } from "../lattice/lattice.ts";
import { young } from "../data/table/arrays.ts";
import {
  CHUNK,
  type Column,
  leading,
  newColumn,
  ONES,
  pack,
  resized,
  select,
} from "../data/columns/column.ts";

/**
 * A message of `[record, time, weight]` updates, as immutable columns. Records that are all pairs
 * are kept as two columns, so that no array need be stored for each. Typed rows are `Tuples`.
 */
export class Updates<D, T, W> {
  /**
   * Wraps columns. With `vals`, record `i` is `[keys[i], vals[i]]`, and without, `keys[i]`. Its time
   * is `times[timeOf[i]]`, or `times[0]` without `timeOf`.
   */
  constructor(
    readonly length: number,
    readonly keys: Column,
    readonly vals: Column | null,
    readonly weights: Column<W>,
    readonly times: readonly T[],
    readonly timeOf: Column<number> | null,
  ) {}

  /** The record of a row. */
  record(row: number): D {
    return (this.vals === null ? this.keys[row] : [this.keys[row], this.vals[row]]) as D;
  }

  /** The time of a row. */
  time(row: number): T {
    return this.times[this.timeOf === null ? 0 : this.timeOf[row]];
  }

  /** The same rows with another table of times, entry for entry. */
  withTimes<U>(times: readonly U[]): Updates<D, U, W> {
    return new Updates(this.length, this.keys, this.vals, this.weights, times, this.timeOf);
  }

  /** The same rows with each record mapped. */
  map<E>(logic: (record: D) => E): Updates<E, T, W> {
    return mapRows(this, logic);
  }

  /** The rows whose records pass `test`, if there are any. */
  filter(test: (record: D, row: number) => unknown): Updates<D, T, W> | undefined {
    const { length } = this, first = nextPassing(this, test, 0);
    if (first === length) return undefined;
    const rows = [first];
    for (let row = first; (row = nextPassing(this, test, row + 1)) < length;) rows.push(row);
    return rows.length === length ? this : selectRows(this, rows, 0, rows.length);
  }

  /** The same rows, with long columns of numbers off the heap. It suits a message that will wait. */
  packed(): Updates<D, T, W> {
    const { length, keys, vals, weights, times, timeOf } = this;
    if (length < thresholds.typed) return this;
    return new Updates(
      length,
      packAny(keys, length),
      vals && packAny(vals, length),
      areOnes(weights, length) ? ONES as Column<W> : pack(weights, length),
      times,
      timeOf && pack(timeOf, length),
    );
  }

  /** The same rows with each weight mapped. */
  mapWeights<X>(logic: (weight: W) => X): Updates<D, T, X> {
    const { length } = this, weights = newColumn<X>(length);
    for (let i = 0; i < length; i++) weights[i] = logic(this.weights[i]);
    return new Updates(length, this.keys, this.vals, weights, this.times, this.timeOf);
  }

  /** The same rows with each record whole in `keys`. */
  whole(): Updates<D, T, W> {
    if (this.vals === null) return this;
    const keys = newColumn<D>(this.length);
    for (let i = 0; i < this.length; i++) keys[i] = this.record(i);
    return withColumns(this, keys, null);
  }

  /** The same rows with an array for each of its `Tuples`, as every method that reads a record needs. */
  boxed(): Updates<D, T, W> {
    const { length, keys, vals } = this;
    if (!(keys instanceof Tuples || vals instanceof Tuples)) return this;
    return withColumns(this, box(keys, length), vals && box(vals, length));
  }

  /** The rows whose `partOf` is 0, 1, … as separate messages; `undefined` where there are none. */
  partition(parts: number, partOf: Column<number>): (Updates<D, T, W> | undefined)[] {
    const { length } = this;
    const ends = new Array<number>(parts).fill(0), rows = groupRows(partOf, length, ends);
    return ends.map((end, part) => {
      const start = part === 0 ? 0 : ends[part - 1], count = end - start;
      if (count === 0) return undefined;
      return count === length ? this : selectRows(this, rows, start, count);
    });
  }

  /** The rows as messages of one time each, in no particular order. */
  byTime(): Updates<D, T, W>[] {
    const { length, keys, vals, weights, times, timeOf } = this;
    if (timeOf === null) return [this];
    const ends = new Array<number>(times.length).fill(0), rows = groupRows(timeOf, length, ends);
    const parts: Updates<D, T, W>[] = [];
    for (let index = 0, start = 0; index < times.length; start = ends[index++]) {
      if (start === ends[index]) continue;
      const all = new Updates<D, T, W>(length, keys, vals, weights, young(times[index]), null);
      parts.push(selectRows(all, rows, start, ends[index] - start));
    }
    return parts;
  }

  /** Yields each `[record, time, weight]`. */
  *[Symbol.iterator](): IterableIterator<[record: D, time: T, weight: W]> {
    for (let i = 0; i < this.length; i++) yield [this.record(i), this.time(i), this.weights[i]];
  }

  /** The messages that hold `updates`. */
  static from<D, T, W>(
    lattice: Lattice<T>,
    updates: Iterable<readonly [record: D, time: T, weight: W]>,
  ): Updates<D, T, W>[] {
    const messages: Updates<D, T, W>[] = [];
    const builder = new UpdatesBuilder<D, T, W>(lattice, (message) => messages.push(message));
    for (const [record, time, weight] of updates) builder.at(time).push(record, weight);
    builder.flush();
    return messages;
  }
}

/** `from.map(logic)`. With `failed`, a row on which `logic` fails is told to that, and left `undefined`. */
export function mapRows<D, E, T, W>(
  from: Updates<D, T, W>,
  logic: (record: D) => E,
  failed?: { add(updates: Updates<D, T, W>, row: number, cause: unknown): void },
): Updates<E, T, W> {
  const mapped = withColumns<E, T, W>(from, newColumn(from.length), null);
  for (let row = 0; row < from.length; row++) {
    let record;
    try {
      const own = from.record(row);
      record = asData(logic(own), own);
    } catch (cause) {
      if (!failed) throw cause;
      failed.add(from, row, cause);
    }
    putRecord(mapped, row, record);
  }
  return mapped;
}

function nextPassing<D, T, W>(
  from: Updates<D, T, W>,
  test: (record: D, row: number) => unknown,
  row: number,
) {
  const { length } = from;
  while (row < length && !test(from.record(row), row)) row++;
  return row;
}

/** The same times and weights, with other records. */
export function withColumns<D, T, W>(
  { length, weights, times, timeOf }: Updates<unknown, T, W>,
  keys: Column,
  vals: Column | null,
): Updates<D, T, W> {
  return new Updates(length, keys, vals, weights, times, timeOf);
}

/** A message of the `count` rows whose numbers are in `rows`, from `start` on. */
export function selectRows<D, T, W>(
  { keys, vals, weights, times, timeOf }: Updates<D, T, W>,
  rows: Column<number>,
  start: number,
  count: number,
): Updates<D, T, W> {
  return new Updates(
    count,
    selectAny(keys, rows, start, count),
    vals && selectAny(vals, rows, start, count),
    weights === ONES as Column ? weights : select(weights, rows, start, count),
    times,
    timeOf && select(timeOf, rows, start, count),
  );
}

function areOnes(weights: Column, length: number): boolean {
  return weights === ONES || (length <= ONES.length && leading(weights, length, 1) === length);
}

/** A message that is still being written. */
interface Draft<T, W> {
  length: number;
  keys: Column;
  vals: Column | null;
  weights: Column<W>;
  times: readonly T[];
  timeOf: Column<number> | null;
}

/** Writes the record of the row after those written so far. */
function putRecord<T, W>(draft: Draft<T, W>, row: number, record: unknown): void {
  if (isPair(record)) return putPair(draft, row, record[0], record[1]);
  if (draft.vals !== null) joinPairs(draft, row);
  // A typed column would turn -0 into 0, so callbacks must never see the difference.
  draft.keys[row] = record === 0 ? 0 : record;
}

/** The same for the record `[key, value]`. */
function putPair<T, W>(draft: Draft<T, W>, row: number, key: unknown, value: unknown): void {
  if (row === 0) draft.vals = newColumn(draft.keys.length);
  const { keys, vals } = draft;
  if (vals === null) keys[row] = [key, value];
  else {
    keys[row] = key === 0 ? 0 : key;
    vals[row] = value === 0 ? 0 : value;
  }
}

function joinPairs<T, W>(draft: Draft<T, W>, rows: number): void {
  const { keys, vals } = draft;
  draft.vals = null;
  for (let i = 0; i < rows; i++) keys[i] = [keys[i], vals![i]];
}

const grouped = /* @__PURE__ */ new Int32Array(2 * CHUNK);

/** The row numbers by part, in scratch space. `ends` starts as zeros and gets each part's end. */
export function groupRows(partOf: Column<number>, length: number, ends: number[]): Int32Array {
  const rows = length > grouped.length ? new Int32Array(length) : grouped;
  countParts(partOf, length, ends);
  for (let part = 0, start = 0; part < ends.length; part++) {
    const count = ends[part];
    ends[part] = start;
    start += count;
  }
  placeRows(partOf, length, ends, rows);
  return rows;
}

// Each long loop has a function to itself, or V8 would leave its compiled code on every call.

function countParts(partOf: Column<number>, length: number, counts: number[]): void {
  for (let i = 0; i < length; i++) counts[partOf[i]]++;
}

function placeRows(partOf: Column<number>, length: number, next: number[], rows: Int32Array): void {
  for (let i = 0; i < length; i++) rows[next[partOf[i]]++] = i;
}

/** Whether a record is a `[key, value]` pair. */
export function isPair(record: unknown): record is readonly [unknown, unknown] {
  return Array.isArray(record) && record.length === 2;
}

const NONE: never[] = /* @__PURE__ */ newColumn(0);
// Stands for no message, and is never written to.
const NO_DRAFT: Draft<never, never> = /* @__PURE__ */ new Updates(0, NONE, null, NONE, NONE, null);

/** Gathers updates into messages of at most `CHUNK` rows, none of them empty. */
export class UpdatesBuilder<D, T, W> {
  readonly #lattice: Lattice<T>;
  readonly #sink: (updates: Updates<D, T, W>) => void;
  // The columns are its fields and not the builder's: storing a new object in an old one is slow.
  #draft: Draft<T, W> = NO_DRAFT;
  // The length at which the draft needs more room or, after a change of time, that time.
  #limit = 0;
  #expected = 4;
  #time: T;
  // Where `#time` is in the draft's times and, once there are several, their positions in sort order.
  #timeIndex = 0;
  #order: number[] = NONE;

  /** Gives each finished message to `sink`. */
  constructor(lattice: Lattice<T>, sink: (updates: Updates<D, T, W>) => void) {
    this.#lattice = lattice;
    this.#sink = sink;
    this.#time = lattice.minimum;
  }

  /** How many rows have not gone to the sink yet. */
  get length(): number {
    return this.#draft.length;
  }

  /** The time of the rows that follow. */
  get time(): T {
    return this.#time;
  }

  /** Sets the time of the rows that follow. */
  at(time: T): this {
    if (time !== this.#time) {
      this.#time = time;
      this.#limit = 0;
    }
    return this;
  }

  /** Says about how many rows the next message will have. */
  expect(rows: number): void {
    this.#expected = Math.min(Math.max(rows, 4), thresholds.chunk);
  }

  /** Adds an update. */
  push(record: D, weight: W): void {
    const draft = this.#addRow(weight);
    putRecord(draft, draft.length++, record);
  }

  /** Adds an update whose record is `[key, value]`. */
  pushPair(key: unknown, value: unknown, weight: W): void {
    const draft = this.#addRow(weight);
    putPair(draft, draft.length++, key, value);
  }

  /**
   * Adds an update whose record has `width` fields, as all must then have. The caller writes its
   * cells to row `length - 1` of the columns returned.
   */
  pushFields(width: number, weight: W): readonly Column[] {
    const draft = this.#addRow(weight);
    if (draft.length++ === 0) {
      const { keys } = draft, columns = newColumn<Column>(width);
      for (let i = 0; i < width; i++) columns[i] = i === 0 ? keys : newColumn(keys.length);
      draft.keys = new Tuples(keys.length, width === 0 ? [] : columns);
    }
    return (draft.keys as Tuples).columns;
  }

  /** Gives the rows so far to the sink. */
  flush(): void {
    const draft = this.#draft;
    if (draft.length === 0) return;
    this.clear();
    this.expect(draft.length + (draft.length >> 1));
    this.#sink(draft as Updates<D, T, W>);
  }

  /** Drops the rows so far. */
  clear(): void {
    if (this.#draft.timeOf !== null) this.#order = NONE;
    this.#draft = NO_DRAFT;
    this.#limit = 0;
  }

  #addRow(weight: W): Draft<T, W> {
    if (this.#draft.length >= this.#limit) this.#prepare();
    const draft = this.#draft, { length, timeOf } = draft;
    draft.weights[length] = weight;
    if (timeOf !== null) timeOf[length] = this.#timeIndex;
    return draft;
  }

  #prepare(): void {
    if (this.#draft.length === thresholds.chunk) this.flush();
    const draft = this.#draft;
    if (draft.length > 0) return this.#extend(draft);
    const room = this.#limit = this.#expected;
    const weights = newColumn<W>(room);
    this.#draft = new Updates(0, newColumn(room), null, weights, [this.#time], null);
  }

  #extend(draft: Draft<T, W>): void {
    const { length, keys, vals, weights, timeOf } = draft;
    if (length === keys.length) {
      const room = Math.min(length * 4, thresholds.chunk);
      draft.keys = resizeAny(keys, length, room);
      draft.vals = vals && resizeAny(vals, length, room);
      draft.weights = resized(weights, length, room);
      draft.timeOf = timeOf && resized(timeOf, length, room);
    }
    if (this.#limit === 0) this.#findTime(draft);
    this.#limit = draft.keys.length;
  }

  #findTime(draft: Draft<T, W>): void {
    const lattice = this.#lattice, time = this.#time, { times } = draft;
    if (draft.timeOf === null) {
      if (lattice.compare(time, times[0]) === 0) return;
      const timeOf = draft.timeOf = newColumn<number>(draft.keys.length);
      for (let i = 0; i < draft.length; i++) timeOf[i] = 0;
      this.#order = [0];
    }
    const order = this.#order;
    let low = 0, high = order.length;
    // Times mostly ascend, so the last is tried first.
    for (let probe = high - 1; low < high; probe = (low + high) >>> 1) {
      const side = lattice.compare(time, times[order[probe]]);
      if (side === 0) {
        this.#timeIndex = order[probe];
        return;
      }
      if (side < 0) high = probe;
      else low = probe + 1;
    }
    for (let i = order.length; i > low; i--) order[i] = order[i - 1];
    order[low] = this.#timeIndex = (times as T[]).push(time) - 1;
  }
}
