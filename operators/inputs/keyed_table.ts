/**
 * The table behind keyed inputs and upserts: one value for each key, and its net changes.
 *
 * Invariant: a key that has been written at the open time has exactly one change, whose number is in
 * its entry. A key with no value keeps its entry until that change has been sent. A value that equals
 * the one from before the open time is that very one, so what is taken back is what was sent.
 *
 * @module
 */

import { equals } from "../../data/values/mod.ts";
import { type Column, touch } from "../../data/columns/column.ts";
import { KEY, KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { RowStore } from "../../data/table/rows.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";

/** Where an entry has the number of its last change. */
export const CHANGE = VALUE + 1;
/** A change is a key, its value before and its value after. */
export const BEFORE = 1, AFTER = 2;
/** Stands for a value that is kept elsewhere, and has not been looked up. */
export const UNREAD: unique symbol = /* @__PURE__ */ Symbol("unread");

/** Where changes are sent. */
export type Out<K, V, T> = Pick<UpdatesBuilder<[K, V], T, number>, "pushPair">;

/** The changes of one time, of which those from `next` on have yet to be sent. */
export class Changes {
  readonly rows: RowStore = new RowStore(AFTER + 1);
  /** The number of the first. */
  first = 0;
  next = 0;
}

/** Writes the change whose cells start at `at` as updates. */
export function pushChange<T>(cells: unknown[], at: number, out: Out<unknown, unknown, T>): void {
  const key = cells[at + KEY], before = cells[at + BEFORE], after = cells[at + AFTER];
  if (Object.is(before, after)) return;
  if (before !== undefined) out.pushPair(key, before, -1);
  if (after !== undefined) out.pushPair(key, after, 1);
}

/** Values by key, where `undefined` means none. */
export class KeyedTable<K, V> {
  /** Callers find entries here, and use them through `read` and `write`. */
  readonly entries: KeyTable<K, V>;
  #open = new Changes();
  #spare: Changes | undefined = undefined;
  // The number of the open time's first change.
  #first = 0;

  /** Starts empty. A new entry has the value `blank`. */
  constructor(blank?: typeof UNREAD) {
    this.entries = new KeyTable([blank, -1]);
  }

  /** What it holds. */
  get state(): unknown {
    return this.entries;
  }

  /** How many rows it holds. */
  get rows(): number {
    return this.entries.size;
  }

  /** How many keys have been written at the open time. */
  get changed(): number {
    return this.#open.rows.size;
  }

  /** The entries of up to `AHEAD` keys, which are added if missing. Each must then be written. */
  locateAll(keys: Column, start: number, count: number): readonly number[] {
    const { entries } = this;
    entries.locateAll(keys, start, count);
    const { found } = entries;
    for (let i = 0; i < count; i++) touch(entries.read(found[i], VALUE));
    return found;
  }

  /** Gives an entry to every key that has a value. Each must then be written. */
  locateEvery(): void {}

  /** Takes in rows that are no changes. Their keys must be distinct and new. */
  load(pairs: readonly Updates<unknown, unknown, number>[]): void {
    this.entries.expect(pairs.reduce((sum, { length }) => sum + length, 0));
    for (const { keys, vals, length } of pairs) this.entries.addAll(keys, vals!, length);
  }

  /** The value of `key`, whose entry is `entry` or, if that is below zero, missing. */
  read(_key: K, entry: number): V | undefined {
    return entry < 0 ? undefined : this.entries.read(entry, VALUE) as V | undefined;
  }

  /** Whether an entry has been written at the open time. */
  isWritten(entry: number): boolean {
    return (this.entries.read(entry, CHANGE) as number) >= this.#first;
  }

  /** Gives an entry a value, and returns what `write` takes to undo that. */
  write(entry: number, value: V | undefined): V | undefined {
    const { entries } = this, cells = entries.cellsOf(entry), at = entries.placeOf(entry);
    const open = this.#open.rows, last = cells[at + VALUE] as V | undefined;
    let number = (cells[at + CHANGE] as number) - this.#first;
    const isNew = number < 0;
    if (isNew) cells[at + CHANGE] = this.#first + (number = open.append());
    const change = open.cellsOf(number), place = open.placeOf(number);
    if (isNew) {
      change[place + KEY] = cells[at + KEY];
      change[place + BEFORE] = last;
    }
    const before = change[place + BEFORE];
    const isSame = before !== undefined && value !== undefined && before !== UNREAD &&
      equals(before, value);
    cells[at + VALUE] = change[place + AFTER] = isSame ? before : value;
    return last;
  }

  /** Ends the open time, and returns its changes, to be given to `send`. */
  close(): Changes {
    const changes = this.#open;
    changes.first = this.#first;
    this.#first += changes.rows.size;
    this.#open = this.#spare ?? new Changes();
    this.#spare = undefined;
    return changes;
  }

  /** Writes up to `count` more of `changes` as updates. Returns whether any are left. */
  send<T>(changes: Changes, count: number, out: Out<K, V, T>): boolean {
    const { rows, next } = changes, end = changes.next = Math.min(next + count, rows.size);
    this.#sendRange(rows, next, end, out);
    if (end < rows.size) return true;
    rows.truncate(Math.min(end, 512));
    rows.size = changes.next = 0;
    this.#spare = changes;
    return false;
  }

  /** Frees what the collector would not. */
  dispose(): void {}

  /** Removes the entry of a key whose removal has been sent, unless it has been written since. */
  protected sweep(key: K): void {
    const { entries } = this, entry = entries.find(key, tableHash(key));
    if (entry < 0 || this.isWritten(entry) || entries.read(entry, VALUE) !== undefined) return;
    entries.removeAt(entry);
  }

  #sendRange<T>(rows: RowStore, from: number, to: number, out: Out<K, V, T>): void {
    for (let row = from; row < to; row++) {
      const cells = rows.cellsOf(row), at = rows.placeOf(row);
      if (cells[at + AFTER] === undefined) this.sweep(cells[at + KEY] as K);
      pushChange(cells, at, out);
      cells[at + KEY] = cells[at + BEFORE] = cells[at + AFTER] = undefined;
    }
  }
}
