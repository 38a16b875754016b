/**
 * The optimistic layers of a database.
 *
 * Invariant: between transactions the tables hold their own rows with each layer laid over them,
 * oldest first, so nothing that reads them need know. A transaction that writes first lifts the
 * layers, so that neither it nor the store sees them, and they are laid again when it is over.
 * Dataflows get all of that as one commit, in which whatever has not really changed cancels.
 *
 * @module
 */

import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { type Exchange, keyOf, type Layer } from "./layer.ts";
import type { Schema } from "./schema.ts";

/** Row writes that lie over the tables until it is disposed of. */
export interface OptimisticWrites extends Disposable {
  /** Takes the writes away. Inside a transaction, that is a part of its commit. */
  dispose(): void;
}

export class Layers {
  #layers: Layer[] = [];
  // What each of the first of them has done to the tables.
  readonly #laid: Exchange[][] = [];
  readonly #schema: Schema;

  constructor(schema: Schema) {
    this.#schema = schema;
  }

  get isEmpty(): boolean {
    return this.#layers.length === 0;
  }

  /** Adds one, which the next `restack` lays. */
  add(layer: Layer): void {
    this.#layers.push(layer);
  }

  /** Lifts all but the first `kept`, and adds the tables that this changes to `changed`. */
  lift(kept = 0, changed: Set<Table> = new Set()): Set<Table> {
    while (this.#laid.length > kept) {
      for (const { table, out, in: added } of this.#laid.pop()!) {
        exchange({ table, out: added, in: out });
        changed.add(table);
      }
    }
    return changed;
  }

  /** Drops those that have ended and lays the rest. Returns the tables that this changes. */
  restack(): Set<Table> {
    const ended = this.#layers.findIndex(({ hasEnded }) => hasEnded);
    const changed = this.lift(ended < 0 ? Infinity : ended);
    if (ended >= 0) this.#layers = this.#layers.filter(({ hasEnded }) => !hasEnded);
    for (const layer of this.#layers.slice(this.#laid.length)) {
      const done = this.#lay(layer);
      for (const { table } of done) changed.add(table);
      this.#laid.push(done);
    }
    return changed;
  }

  clear(): void {
    this.#layers.length = this.#laid.length = 0;
  }

  // Like a transaction, it happens whole or, while it would break a constraint, not at all.
  #lay(layer: Layer): Exchange[] {
    const undo: (() => void)[] = [];
    try {
      const exchanges = layer.exchanges(this.#schema);
      for (const each of exchanges) {
        const { heap } = each.table, { appended, removed: { length } } = heap;
        undo.push(() => heap.rollBack(appended, length));
        exchange(each);
      }
      return exchanges;
    } catch (error) {
      for (const step of undo) step();
      if (error instanceof SqlError) return [];
      throw error;
    }
  }
}

function exchange({ table, out, in: added }: Exchange): void {
  for (const cells of out) table.remove(table.primary!.entries.find(keyOf(table, cells)));
  for (const cells of added) table.append(cells);
  if (added.length > 0) table.admit(added.length);
}
