/**
 * Transactions. Writes go straight to the tables, so a transaction sees its own, and a log says how
 * to undo them. Nothing outside hears of them until the outermost transaction commits: first the
 * store, which may still refuse, and then the dataflows.
 *
 * @module
 */

import type { Definition, Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import type { Cell } from "../types/type.ts";
import { Clock } from "../live/clock.ts";
import { Dataflows } from "../live/dataflows.ts";
import { Layer } from "./layer.ts";
import { Layers } from "./layers.ts";
import type { Schema } from "./schema.ts";

/** Where commits are kept. */
export interface Storage {
  /** Keeps the changes of the open transaction, or throws and keeps none. */
  commit(written: readonly Table[], schemaChanged: boolean): void;
  dispose(): void;
}

export class Session {
  readonly dataflows: Dataflows;
  readonly clock: Clock = new Clock(() => this.dataflows.wake());
  storage: Storage | undefined = undefined;
  /** How many transactions are open, one inside another. */
  depth = 0;
  /** The tables, views and types whose definitions the open transaction has changed. */
  readonly redefined: string[] = [];
  /** The names of the tables that a replica is keeping current. */
  readonly followed: Set<string> = new Set();
  /** Where each replica stands in its source's log. It is replaced, never changed. */
  positions: ReadonlyMap<string, string> = new Map();
  /** Whether followed tables take writes at present. */
  trusted = false;
  /** Set while the function of `optimistic` runs. */
  layer: Layer | undefined = undefined;
  readonly #layers: Layers;
  readonly #undo: (() => void)[] = [];
  readonly #written: Table[] = [];
  // Moves on wherever the log may have to be undone to, so that a table is noted once after each.
  #epoch = 1;
  #now: Cell = null;
  #closed = false;

  constructor(readonly schema: Schema) {
    this.dataflows = new Dataflows(this);
    this.#layers = new Layers(schema);
  }

  /** The value of `now()`, which is the same throughout a transaction. */
  readonly now = (): Cell => this.#now ??= this.clock.read();

  /** Sets a manual clock, in a transaction. */
  setTime(time: Cell): void {
    const { clock } = this, before = clock.manual;
    this.#now = clock.manual = time;
    this.onRollBack(() => void (this.#now = clock.manual = before));
  }

  get closed(): boolean {
    return this.#closed;
  }

  requireOpen(action: string): void {
    if (this.#closed) throw new Error(`Cannot ${action}: the database has been disposed of`);
  }

  /**
   * Runs `action` as a transaction, and brings the live queries up to date if it is the outermost.
   * Only one that `writes` nothing sees the optimistic layers.
   */
  transact<R>(action: () => R, writes = true): R {
    const result = this.stage(action, writes);
    if (this.depth === 0) this.dataflows.run();
    return result;
  }

  /** The same, but the dataflows are only sent its changes. */
  stage<R>(action: () => R, writes = true): R {
    this.requireOpen("run a transaction");
    const mark = this.#undo.length;
    if (this.depth === 0 && writes && !this.#layers.isEmpty) this.#lift();
    if (this.depth++ === 0) this.#now = null;
    this.#epoch++;
    let result: R;
    try {
      result = action();
      if (this.depth === 1) {
        this.requireOpen("commit");
        if (writes) this.storage?.commit(this.#written, this.redefined.length > 0);
      }
    } catch (error) {
      this.#rollBack(mark);
      if (--this.depth > 0) throw error;
      this.#end();
      // A layer may have ended meanwhile.
      this.dataflows.run();
      throw error;
    }
    if (--this.depth === 0) this.#end();
    return result;
  }

  /** Lays the row writes of `action` over the tables, until the result is called. */
  overlay(action: () => void): () => void {
    if (this.depth > 0) {
      throw new SqlError("25001", "Cannot write optimistically: a transaction is open");
    }
    const layer = new Layer((undo) => this.onRollBack(undo));
    this.transact(() => {
      const { manual } = this.clock;
      this.layer = layer;
      try {
        action();
      } finally {
        this.layer = undefined;
      }
      if (this.redefined.length > 0 || this.clock.manual !== manual) {
        throw new SqlError("0A000", "Cannot write optimistically: only rows may be changed");
      }
      layer.capture(this.#written);
      this.#rollBack(0);
      this.#layers.add(layer);
    }, false);
    return () => {
      if (layer.hasEnded || this.#closed) return;
      layer.hasEnded = true;
      this.transact(() => {}, false);
    };
  }

  /** Must be called, in a transaction, before the rows of a table are changed. */
  touch(table: Table): void {
    if (table.followed !== undefined && !this.trusted && !this.layer) {
      throw isFollowed("write to", table.name);
    }
    if (table.epoch === this.#epoch) return;
    if (table.epoch === 0) this.#written.push(table);
    table.epoch = this.#epoch;
    const { heap } = table, { appended, removed: { length } } = heap;
    this.#undo.push(() => heap.rollBack(appended, length));
  }

  /** Notes a change to the schema that has just been made, and how to undo it. */
  changed(name: string, undo: () => void): void {
    this.schema.version++;
    this.#epoch++;
    this.redefined.push(name);
    this.#undo.push(() => {
      undo();
      this.redefined.pop();
      this.schema.version++;
    });
  }

  /** Sets or, with no `value`, removes a member of the schema. */
  declare<V>(members: Map<string, V>, name: string, value?: V): void {
    const set = (to?: V) => to === undefined ? members.delete(name) : members.set(name, to);
    const before = members.get(name);
    set(value);
    this.changed(name, () => set(before));
  }

  /** Changes parts of the definition of a table. */
  redefine(table: Table, parts: Partial<Definition>): void {
    const before = table.definition;
    table.define({ ...before, ...parts });
    this.changed(table.name, () => table.define(before));
  }

  /** Notes how to undo something that the store keeps, but that is neither rows nor schema. */
  onRollBack(undo: () => void): void {
    this.#undo.push(undo);
  }

  dispose(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.dataflows.dispose();
    this.#layers.clear();
    this.storage?.dispose();
    this.schema.relations.clear();
    this.schema.version++;
  }

  #rollBack(mark: number): void {
    while (this.#undo.length > mark) this.#undo.pop()!();
    this.#epoch++;
  }

  #lift(): void {
    for (const table of this.#layers.lift()) {
      this.dataflows.withheld.add(table);
      table.heap.settle();
    }
  }

  // After a rollback the tables have no changes, so this serves for both.
  #end(): void {
    const written = this.#written;
    while (this.#undo.length > 0) this.#undo.pop();
    this.dataflows.release();
    for (let table = written.pop(); table !== undefined; table = written.pop()) {
      this.dataflows.publish(table);
      table.heap.settle();
      table.epoch = 0;
    }
    if (this.redefined.length > 0) this.dataflows.replan(new Set(this.redefined.splice(0)));
    if (this.#layers.isEmpty) return;
    for (const table of this.#layers.restack()) {
      this.dataflows.publish(table);
      table.heap.settle();
    }
  }
}

/** The error for a change that only the source of a followed table may make. */
export function isFollowed(action: string, name: string): SqlError {
  return new SqlError("25006", `Cannot ${action} table "${name}": it follows another database`, {
    hint: "Make the change there",
  });
}
