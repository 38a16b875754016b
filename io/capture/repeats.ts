/**
 * Drops updates that have been seen before. It remembers those of incomplete times only.
 *
 * Records that strictly ascend, in any one order, cannot repeat. A capture that arrives as it was
 * written ascends in the order of a consolidated batch, so each time keeps just its messages and
 * its last record, and builds a table of them only if a record comes out of that order.
 *
 * @module
 */
import type { Lattice } from "../../lattice/lattice.ts";
import { isBeyond, type Minimal } from "../../lattice/minimal.ts";
import { equals, show } from "../../data/values/mod.ts";
import { CHUNK } from "../../data/columns/column.ts";
import { KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { TimeQueue } from "../../lattice/time_queue.ts";
import { compareKeys, hashed } from "../../trace/layout.ts";
import type { Updates } from "../../trace/updates.ts";
import type { Domains } from "./message.ts";

/** Checks updates from outside, and returns those beyond `frontier` as messages of one time each. */
export function admit<D, T, W>(
  { lattice, weights }: Required<Domains<T, W>>,
  updates: Updates<D, T, W>,
  frontier: Minimal<T>,
): Updates<D, T, W>[] {
  if (weights.validate) {
    for (let i = 0; i < updates.length; i++) weights.validate(updates.weights[i]);
  }
  return updates.byTime().flatMap((part) => {
    if (part.length === 0) return [];
    lattice.validate?.(part.times[0]);
    if (!isBeyond(lattice, frontier, part.times[0])) return [];
    if (part.length <= CHUNK) return [part];
    const chunkOf = Array.from({ length: part.length }, (_, i) => Math.floor(i / CHUNK));
    return part.partition(Math.ceil(part.length / CHUNK), chunkOf) as Updates<D, T, W>[];
  });
}

/** The records seen at one time. */
class Seen<D, T, W> {
  /** The messages so far, without their repeats. */
  readonly fresh: Updates<D, T, W>[] = [];
  #lastPrefix = -1;
  #last: D | undefined;
  #table: KeyTable<D, W> | undefined;

  constructor(readonly time: T) {}

  unseen(updates: Updates<D, T, W>): Updates<D, T, W> | undefined {
    if (!this.#table) {
      if (this.#ascends(updates)) return updates;
      this.#table = new KeyTable();
      for (const earlier of this.fresh) this.#enter(this.#table, earlier);
    }
    return updates.partition(2, this.#enter(this.#table, updates))[0];
  }

  #ascends(updates: Updates<D, T, W>): boolean {
    let last = this.#last, lastPrefix = this.#lastPrefix;
    for (let i = 0; i < updates.length; i++) {
      const record = updates.record(i), prefix = hashed.prefix(record);
      if (compareKeys(lastPrefix, last, prefix, record) >= 0) return false;
      last = record;
      lastPrefix = prefix;
    }
    this.#last = last;
    this.#lastPrefix = lastPrefix;
    return true;
  }

  /** For each row, 0 if it is new and 1 if it is a repeat. */
  #enter(table: KeyTable<D, W>, updates: Updates<D, T, W>): number[] {
    const repeated = [];
    for (let i = 0; i < updates.length; i++) {
      const record = updates.record(i), weight = updates.weights[i], size = table.size;
      const entry = table.locate(record, tableHash(record));
      if (table.size > size) table.write(entry, VALUE, weight);
      else if (!equals(table.read(entry, VALUE), weight)) {
        throw new RangeError(
          `Cannot replay ${show(record)} at time ${show(updates.times[0])}: ` +
            `it has two weights, ${show(table.read(entry, VALUE))} and ${show(weight)}`,
        );
      }
      repeated.push(table.size > size ? 0 : 1);
    }
    return repeated;
  }
}

/** The distinct updates of incomplete times. */
export class Repeats<D, T, W> {
  /** How many updates it holds. */
  length = 0;
  #frontier: Minimal<T> | undefined;
  readonly #seen = new KeyTable<T, Seen<D, T, W>>();
  readonly #lattice: Lattice<T>;
  readonly #times: TimeQueue<T, Seen<D, T, W>>;

  constructor(lattice: Lattice<T>) {
    this.#lattice = lattice;
    this.#times = new TimeQueue(lattice);
  }

  /** The new rows of a message from `admit`, if any. Throws if a repeat has another weight. */
  add(updates: Updates<D, T, W>): Updates<D, T, W> | undefined {
    const [time] = updates.times;
    let seen = this.#seen.get(time);
    if (!seen) {
      this.#seen.set(time, seen = new Seen(time));
      this.#times.insert(seen);
    }
    const fresh = seen.unseen(updates);
    if (fresh) seen.fresh.push(fresh);
    this.length += fresh?.length ?? 0;
    return fresh;
  }

  /** Forgets and returns the updates that are not beyond `frontier`. */
  take(frontier: Minimal<T>): Updates<D, T, W>[] {
    if (frontier === this.#frontier) return [];
    this.#frontier = frontier;
    const complete = this.#times.take((time) => !isBeyond(this.#lattice, frontier, time));
    return complete.flatMap(({ time, fresh }) => {
      this.#seen.delete(time);
      for (const { length } of fresh) this.length -= length;
      return fresh;
    });
  }
}
