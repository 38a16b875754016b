/**
 * The rows of a table, as chunks of columns.
 *
 * Invariant: a row is written once, at the end, and is then only marked dead; an update is both. So
 * what a transaction has done is the last `appended` rows and the list of those that it `removed`.
 * That gives its undo and its net changes, and lets a dataflow keep a chunk's arrays with no copy.
 * Between transactions the emptiest chunks are moved to the end, until at most a third is dead.
 *
 * @module
 */

import { CHUNK, type Column, newColumn, pack } from "../../data/columns/column.ts";
import { Field, Sharing, UNBOUNDED, type Zone } from "./field.ts";
import { thresholds } from "../../data/thresholds.ts";

// A row's number is that of its chunk, and then its place there.
const SHIFT = 12;
/** The bits of a row's number that are its place in its chunk. */
export const PLACE = CHUNK - 1;
// The smallest chunk, and the dead rows that are never worth a move.
const LEAST = 32;
// The modulus of Park and Miller's random numbers.
const PRIME = 2 ** 31 - 1;

/** Some rows that were written one after another. */
export class Chunk {
  length = 0;
  live = 0;
  dead: Uint8Array | undefined = undefined;

  /** `first` is the number of its first row. */
  constructor(readonly first: number, readonly capacity: number, readonly fields: Field[]) {}

  isLive(at: number): boolean {
    return this.dead === undefined || this.dead[at] === 0;
  }
}

/** Up to `CHUNK` rows of a heap. Each column is read when it is first wanted, and only once. */
export class Selection {
  readonly #columns: (Column | undefined)[] = [];

  /** The rows are those in `list` or, with none, the `length` that are numbered from `first` on. */
  constructor(
    readonly heap: Heap,
    readonly length: number,
    readonly list: readonly number[] | undefined,
    readonly first: number,
    readonly weights: Column<number> | 1 | -1,
  ) {}

  /** The number of a row. */
  row(index: number): number {
    return this.list === undefined ? this.first + index : this.list[index];
  }

  /** The cells of a column; after the heap's last comes one with the rows' numbers. */
  column(index: number): Column {
    return this.#columns[index] ??= this.#read(index);
  }

  columns(indexes: readonly number[]): Column[] {
    const columns = newColumn<Column>(indexes.length);
    for (let i = 0; i < indexes.length; i++) columns[i] = this.column(indexes[i]);
    if (indexes.length === 0) columns.pop();
    return columns;
  }

  #read(index: number): Column {
    const { heap, length, list } = this;
    if (index >= heap.width) return Array.from({ length }, (_, i) => this.row(i));
    if (list === undefined) {
      const start = this.first & PLACE;
      return heap.chunkOf(this.first).fields[index].slice(start, start + length);
    }
    if (length >= thresholds.typed && heap.chunkOf(list[0]).fields[index].holdsIntegers) {
      const integers = new Int32Array(length);
      for (
        let i = 0;
        i >= 0;
        i = heap.chunkOf(list[i]).fields[index].gatherIntegers(list, i, integers)
      ) {
        if (i === length) return integers;
      }
    }
    const cells = newColumn(length);
    for (let i = 0; i < length;) i = heap.chunkOf(list[i]).fields[index].gather(list, i, cells);
    return pack(cells, length);
  }
}

/** Is told of each live row that is about to go, come back or move. */
export interface RowListener {
  dropping(row: number): void;
  revived(row: number): void;
  moved(from: number, to: number): void;
}

const NO_CHUNK = /* @__PURE__ */ new Chunk(0, 0, []);

export class Heap {
  /** How many rows are live. */
  size = 0;
  /** How many rows the open transaction has written, dead or not. */
  appended = 0;
  /** The rows that it has marked dead. */
  removed: number[] = [];
  /** Where the next row goes, if it has room. */
  tail: Chunk = NO_CHUNK;
  readonly #listener: RowListener;
  readonly #sharing: Sharing[] = [];
  // Oldest first; and by number, with the numbers that are free.
  readonly #chunks: Chunk[] = [];
  readonly #numbered: Chunk[] = [];
  readonly #free: number[] = [];
  #dead = 0;
  // The chunks that may have no live row.
  readonly #emptied: Chunk[] = [];

  constructor(listener: RowListener) {
    this.#listener = listener;
  }

  get width(): number {
    return this.#sharing.length;
  }

  /** Oldest first. */
  get chunks(): readonly Chunk[] {
    return this.#chunks;
  }

  /** Adds a column of NULLs. */
  addColumn(): void {
    const sharing = new Sharing();
    this.#sharing.push(sharing);
    for (const { fields, capacity } of this.#chunks) fields.push(new Field(capacity, sharing));
  }

  /** Gives each live row a cell in a column that has just been added. */
  fillColumn(column: number, make: () => unknown): void {
    for (const chunk of this.#chunks) {
      const field = chunk.fields[column];
      for (let at = 0; at < chunk.length; at++) field.set(at, chunk.isLive(at) ? make() : null);
    }
  }

  /** Undoes `addColumn`. */
  dropColumn(): void {
    this.#sharing.pop();
    for (const { fields } of this.#chunks) fields.pop();
  }

  chunkOf(row: number): Chunk {
    return this.#numbered[row >> SHIFT];
  }

  /** Bounds on a column of a chunk. All but the tail are full. */
  zone(chunk: Chunk, column: number): Zone {
    return chunk === this.tail ? UNBOUNDED : chunk.fields[column].zone;
  }

  cell(row: number, column: number): unknown {
    return this.#numbered[row >> SHIFT].fields[column].get(row & PLACE);
  }

  isLive(row: number): boolean {
    return this.chunkOf(row).isLive(row & PLACE);
  }

  /** Adds a row and returns its number. The caller sets each of its cells, in `tail`. */
  append(expected = 1): number {
    if (this.tail.length === this.tail.capacity) this.#grow(expected);
    this.extend(1);
    return this.tail.first + this.tail.length - 1;
  }

  /** Adds rows to `tail`, which must have room. */
  extend(count: number): void {
    this.size += count;
    this.appended += count;
    this.tail.live += count;
    this.tail.length += count;
  }

  /** Marks a live row dead. */
  remove(row: number): void {
    const chunk = this.chunkOf(row);
    (chunk.dead ??= new Uint8Array(chunk.capacity))[row & PLACE] = 1;
    if (--chunk.live === 0) this.#emptied.push(chunk);
    this.size--;
    this.#dead++;
    this.removed.push(row);
  }

  /** The live rows of some chunks, by default of all. */
  scan(chunks = this.chunks): Selection[] {
    const selections: Selection[] = [];
    for (const chunk of chunks) this.#select(chunk, 0, selections);
    return selections;
  }

  /** The rows as they were before the open transaction. */
  committed(): Selection[] {
    const selections = this.select(this.departed());
    let left = this.size + this.#dead - this.appended;
    for (const chunk of this.#chunks) {
      if (left > 0) this.#select(chunk, 0, selections, Math.min(chunk.length, left));
      left -= chunk.length;
    }
    return selections;
  }

  /** The live rows among the last `count`, oldest first. */
  last(count: number): Selection[] {
    const selections: Selection[] = [], chunks = this.#chunks;
    let index = chunks.length;
    while (count > 0) count -= chunks[--index].length;
    for (; index < chunks.length; index++, count = 0) {
      this.#select(chunks[index], 0 - count, selections);
    }
    return selections;
  }

  /** About `count` live rows. Each is as likely as any other, but the choice never varies. */
  sample(count: number): Selection {
    const rows: number[] = [], scale = 1 / Math.log1p(-Math.min(count / this.size, 1));
    let seed = 20_240_229;
    const gap = () => Math.floor(scale * Math.log((seed = seed * 48271 % PRIME) / PRIME));
    let at = gap();
    for (const chunk of this.#chunks) {
      for (; at < chunk.length; at += 1 + gap()) if (chunk.isLive(at)) rows.push(chunk.first + at);
      at -= chunk.length;
    }
    return new Selection(this, rows.length, rows, 0, 1);
  }

  /** The rows with these numbers. */
  select(rows: readonly number[], weight: 1 | -1 = 1): Selection[] {
    const selections: Selection[] = [];
    for (let start = 0; start < rows.length; start += CHUNK) {
      const list = rows.length > CHUNK ? rows.slice(start, start + CHUNK) : rows;
      selections.push(new Selection(this, list.length, list, 0, weight));
    }
    return selections;
  }

  /** The rows that were there before the open transaction and are dead now. */
  departed(): number[] {
    const { removed, appended, tail } = this, chunks = this.#chunks;
    if (appended === 0 || removed.length === 0) return removed;
    if (appended <= tail.length) {
      if (tail.dead === undefined) return removed;
      const end = tail.first + tail.length;
      return removed.filter((row) => row < end - appended || row >= end);
    }
    const old = new Map<Chunk, number>();
    for (let index = chunks.length - 1, left = appended; left > 0; index--) {
      old.set(chunks[index], -(left -= chunks[index].length));
    }
    return removed.filter((row) => (row & PLACE) < (old.get(this.chunkOf(row)) ?? CHUNK));
  }

  /** The net changes of the open transaction, removals first. They can be read until `settle`. */
  changes(): Selection[] {
    const gone = this.departed(), { appended, tail } = this;
    if (gone.length === 0) return this.last(appended);
    if (appended === 0 || appended > tail.length || gone.length + appended > LEAST) {
      return this.select(gone, -1).concat(this.last(appended));
    }
    // A small update costs least as one message.
    const rows = gone.slice(), weights = newColumn<number>(gone.length + appended);
    for (let at = tail.length - appended; at < tail.length; at++) {
      if (tail.isLive(at)) rows.push(tail.first + at);
    }
    for (let i = 0; i < rows.length; i++) weights[i] = i < gone.length ? -1 : 1;
    return [new Selection(this, rows.length, rows, 0, weights)];
  }

  /** Goes back to when `appended` and the length of `removed` were these. */
  rollBack(appended: number, removals: number): void {
    const listener = this.#listener, revived = this.removed.splice(removals);
    for (const selection of this.last(this.appended - appended)) {
      for (let i = 0; i < selection.length; i++) listener.dropping(selection.row(i));
    }
    for (const row of revived) {
      const chunk = this.chunkOf(row);
      chunk.dead![row & PLACE] = 0;
      chunk.live++;
    }
    this.size += revived.length;
    this.#dead -= revived.length;
    while (this.appended > appended) this.#truncate(this.appended - appended);
    for (const row of revived) if ((row & PLACE) < this.chunkOf(row).length) listener.revived(row);
  }

  /** Ends a transaction that has committed, and gives memory back. */
  settle(): void {
    this.#dropEmpty();
    if (this.removed.length > 0) {
      this.removed = [];
      while (this.#dead > (this.size >> 1) + LEAST) this.#move(this.#emptiest());
    }
    this.appended = 0;
  }

  #select(chunk: Chunk, start: number, selections: Selection[], length = chunk.length): void {
    const { first, dead } = chunk;
    let gap = dead === undefined ? length : start;
    while (gap < length && dead![gap] === 0) gap++;
    if (gap === length) {
      return void selections.push(new Selection(this, length - start, undefined, first + start, 1));
    }
    const rows: number[] = [];
    for (let at = start; at < length; at++) if (dead![at] === 0) rows.push(first + at);
    if (rows.length > 0) selections.push(new Selection(this, rows.length, rows, 0, 1));
  }

  #grow(expected: number): void {
    const capacity = Math.min(Math.max(expected, this.size, LEAST), CHUNK);
    const number = this.#free.pop() ?? this.#numbered.length;
    if (this.tail.live === 0 && this.tail !== NO_CHUNK) this.#emptied.push(this.tail);
    const fields = this.#sharing.map((sharing) => new Field(capacity, sharing));
    this.tail = this.#numbered[number] = new Chunk(number << SHIFT, capacity, fields);
    this.#chunks.push(this.tail);
  }

  // Takes up to `count` rows, all live, off the last chunk.
  #truncate(count: number): void {
    const { tail } = this, dropped = Math.min(count, tail.length);
    for (const field of tail.fields) field.truncate(tail.length - dropped, tail.length);
    tail.length -= dropped;
    tail.live -= dropped;
    this.size -= dropped;
    this.appended -= dropped;
    if (tail.length === 0) this.#drop(tail);
  }

  #dropEmpty(): void {
    for (let chunk; (chunk = this.#emptied.pop());) {
      const isThere = this.chunkOf(chunk.first) === chunk;
      if (isThere && chunk.live === 0 && chunk !== this.tail) this.#drop(chunk);
    }
  }

  #emptiest(): Chunk {
    return this.#chunks.reduce((a, b) => b.live * a.length < a.live * b.length ? b : a);
  }

  #move(chunk: Chunk): void {
    const { first, length, fields } = chunk;
    if (chunk === this.tail) this.tail = NO_CHUNK;
    this.size -= chunk.live;
    for (let at = 0, left = chunk.live; at < length; at++) {
      if (!chunk.isLive(at)) continue;
      const row = this.append(2 * left--), to = this.tail.fields;
      for (let i = 0; i < fields.length; i++) to[i].set(row & PLACE, fields[i].get(at));
      this.#listener.moved(first + at, row);
    }
    this.#drop(chunk);
  }

  #drop(chunk: Chunk): void {
    const chunks = this.#chunks, number = chunk.first >> SHIFT;
    chunks.splice(chunk === chunks.at(-1) ? -1 : chunks.indexOf(chunk), 1);
    this.#dead -= chunk.length - chunk.live;
    this.#numbered[number] = NO_CHUNK;
    this.#free.push(number);
    this.tail = chunks.at(-1) ?? NO_CHUNK;
  }
}
