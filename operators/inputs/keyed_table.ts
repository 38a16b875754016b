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
import type { UpdatesBuilder } from "../../trace/updates.ts";

const CHANGE = VALUE + 1, BLANK = [undefined, -1];
// A change is a key, its value before and its value after.
const BEFORE = 1, AFTER = 2, WIDTH = 3;

/** The changes of one time, of which those from `next` on have yet to be sent. */
export class Changes {
  readonly rows: RowStore = new RowStore(WIDTH);
  next = 0;
}

/** Values by key, where `undefined` means none. */
export class KeyedTable<K, V> {
  /** Callers find and read entries here, and change them through `write`. */
  readonly entries: KeyTable<K, V> = new KeyTable(BLANK);
  #open = new Changes();
  #spare: Changes | undefined = undefined;
  // The number of the open time's first change.
  #first = 0;

  /** How many keys have been written at the open time. */
  get changed(): number {
    return this.#open.rows.size;
  }

  /** The entries of up to `AHEAD` keys, which are added if missing. Each must then be written. */
  locateAll(keys: Column, start: number, count: number): Int32Array {
    const { entries } = this;
    entries.locateAll(keys, start, count);
    const { found } = entries;
    for (let i = 0; i < count; i++) touch(entries.read(found[i], VALUE));
    return found;
  }

  /** Whether an entry has been written at the open time. */
  isWritten(entry: number): boolean {
    return (this.entries.read(entry, CHANGE) as number) >= this.#first;
  }

  /** Gives an entry a value, and returns the one that it had. */
  write(entry: number, value: V | undefined): V | undefined {
    const { entries } = this, cells = entries.cellsOf(entry), at = entries.placeOf(entry);
    const open = this.#open.rows, last = cells[at + VALUE] as V | undefined;
    let number = (cells[at + CHANGE] as number) - this.#first;
    const isNew = number < 0;
    if (isNew) cells[at + CHANGE] = this.#first + (number = open.append());
    const change = open.cellsOf(number), place = open.placeOf(number);
    if (isNew) {
      change[place] = cells[at + KEY];
      change[place + BEFORE] = last;
    }
    const before = change[place + BEFORE];
    const isSame = before !== undefined && value !== undefined && equals(before, value);
    cells[at + VALUE] = change[place + AFTER] = isSame ? before : value;
    return last;
  }

  /** Ends the open time, and returns its changes, to be given to `send`. */
  close(): Changes {
    const changes = this.#open;
    this.#first += changes.rows.size;
    this.#open = this.#spare ?? new Changes();
    this.#spare = undefined;
    return changes;
  }

  /** Writes up to `count` more of `changes` as updates. Returns whether any are left. */
  send<T>(changes: Changes, count: number, out: UpdatesBuilder<[K, V], T, number>): boolean {
    const { rows, next } = changes, end = changes.next = Math.min(next + count, rows.size);
    this.#sendRange(rows, next, end, out);
    if (end < rows.size) return true;
    rows.truncate(Math.min(end, 512));
    rows.size = changes.next = 0;
    this.#spare = changes;
    return false;
  }

  #sendRange<T>(rows: RowStore, from: number, to: number, out: UpdatesBuilder<[K, V], T, number>) {
    for (let row = from; row < to; row++) {
      const cells = rows.cellsOf(row), at = rows.placeOf(row);
      const key = cells[at] as K, before = cells[at + BEFORE], after = cells[at + AFTER];
      cells[at] = cells[at + BEFORE] = cells[at + AFTER] = undefined;
      if (after === undefined) this.#sweep(key);
      if (Object.is(before, after)) continue;
      if (before !== undefined) out.pushPair(key, before, -1);
      if (after !== undefined) out.pushPair(key, after, 1);
    }
  }

  #sweep(key: K): void {
    const { entries } = this, entry = entries.find(key, tableHash(key));
    if (entry < 0 || this.isWritten(entry) || entries.read(entry, VALUE) !== undefined) return;
    entries.removeAt(entry);
  }
}
