/**
 * The rows of a join's key that has too many for a chain.
 *
 * Invariant: its contents are the sum of a table from value to weight and a log of later changes.
 * A change only goes on the end of the log, which misses the cache less than a search of the table.
 * The log is folded in when the rows are read, or when it is long or may cancel a good part of them.
 *
 * @module
 */

import { held } from "../../data/size.ts";
import { KeyTable, VALUE } from "../../data/table/key_table.ts";
import { thresholds } from "../../data/thresholds.ts";
import { integers } from "../../data/weights/algebra.ts";

const ZERO = [0];
// An empty array of the kind that holds any value, so that V8 sees one kind of log.
const emptyLog = (): unknown[] => [null].slice(1);

/** A multiset of values of `width` cells. */
export class LongList {
  /** How many rows it holds. That is no less than it has once folded, and is 0 if it then has none. */
  length = 0;
  #table: KeyTable<unknown, number> | undefined = undefined;
  // For each change, its weight and then its value.
  #log = emptyLog();
  #removed = 0;
  #total = 0;

  /** Starts empty. */
  constructor(readonly width: number) {}

  /** What it holds. */
  get [held](): unknown[] {
    return [this.#table, this.#log];
  }

  /** Adds to the weight of the value that starts at `from`. */
  add(value: unknown[], from: number, weight: number): void {
    const log = this.#log, { width } = this;
    log.push(weight);
    for (let i = 0; i < width; i++) log.push(value[from + i]);
    this.length++;
    if (weight < 0) this.#removed -= weight;
    if (
      (this.#total += weight) === 0 || 4 * this.#removed >= this.length ||
      log.length > thresholds.log * (1 + width)
    ) this.fold();
  }

  /** Empties the log, and returns the table. */
  fold(): KeyTable<unknown, number> {
    const table = this.#table ??= new KeyTable(ZERO, this.width), log = this.#log;
    if (log.length === 0) return table;
    for (let at = 0; at < log.length; at += 1 + this.width) {
      const entry = table.locateCells(log, at + 1);
      const sum = integers.plus(table.read(entry, VALUE) as number, log[at] as number);
      if (sum !== 0) table.write(entry, VALUE, sum);
      else table.removeAt(entry);
    }
    this.#log = emptyLog();
    this.#removed = 0;
    this.length = table.size;
    return table;
  }
}
