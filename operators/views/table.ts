import { young } from "../../data/table/arrays.ts";
import { AHEAD, KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import type { Fuel } from "../../trace/layout.ts";
import type { Updates } from "../../trace/updates.ts";
import type { TallyListener } from "../running/tally.ts";
import { held } from "../../data/size.ts";

// Stands for a removed value until the entries found with it are no longer needed.
const GONE = {};

type Rows = Updates<unknown, unknown, number>;

/**
 * The contents of a `unique` flow, which need neither a hash of each value nor sums of weights, and
 * the messages that have yet to be applied to them.
 */
export class Table<D> {
  readonly #values = new KeyTable<unknown, unknown>();
  #waiting: (Rows | undefined)[] = [];
  // The first message, and the first row of it, that has not been applied.
  #message = 0;
  #row = 0;

  /** What it holds. */
  get [held](): unknown[] {
    return [this.#values];
  }

  /** How many rows it holds. */
  get size(): number {
    return this.#values.size;
  }

  /** Adds to the changes. */
  add(updates: Rows): void {
    this.#waiting.push(updates);
  }

  /** Applies the changes. Returns false if `fuel` made it pause. */
  apply(listener: TallyListener<D, number>, fuel: Fuel): boolean {
    const waiting = this.#waiting;
    while (this.#message < waiting.length) {
      const updates = waiting[this.#message]!, start = this.#row;
      const end = this.#row = Math.min(start + AHEAD, updates.length);
      if (end === updates.length) {
        waiting[this.#message++] = undefined;
        this.#row = 0;
      }
      this.#write(updates, start, end, listener);
      if (fuel.spend(end - start)) return false;
    }
    for (; this.#message > 0; this.#message--) waiting.pop();
    return true;
  }

  /** The value of `key`, if it has one, in a list. */
  get(key: unknown): unknown[] {
    const values = this.#values, entry = values.find(key, tableHash(key));
    return entry < 0 ? [] : [values.read(entry, VALUE)];
  }

  /** Visits each record, leaving out changes that have not been applied. */
  forEach(visit: (record: D, total: number) => void): void {
    this.#values.forEach((key, value) => visit(young(key, value) as D, 1));
  }

  #write(updates: Rows, start: number, end: number, listener: TallyListener<D, number>): void {
    const table = this.#values, { keys, weights } = updates, vals = updates.vals!;
    table.locateAll(keys, start, end - start);
    for (let row = start; row < end; row++) {
      const entry = table.found[row - start];
      table.write(entry, VALUE, weights[row] > 0 ? vals[row] : GONE);
      if (weights[row] < 0 && (row + 1 === end || table.found[row + 1 - start] !== entry)) {
        table.mark(entry);
      }
    }
    for (let entry; (entry = table.nextMarked()) >= 0;) {
      if (table.read(entry, VALUE) === GONE) table.removeAt(entry);
    }
    for (let row = start; row < end; row++) {
      const record = young(keys[row], vals[row]) as D;
      if (weights[row] > 0) listener.changed(record, undefined, 1, 1);
      else listener.changed(record, 1, undefined, -1);
    }
  }
}
