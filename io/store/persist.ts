/**
 * Ties inputs to the tables of a store. A `KeyedInput` is a table of keys and rows, and an `Input`
 * one of records with weights. The worker shows a commit's writes here before anything else sees
 * them, and undoes them if this throws.
 *
 * @module
 */
import { type Column, leading, select } from "../../data/columns/column.ts";
import { show } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { natural } from "../../lattice/natural.ts";
import { fieldOrdersOf, sourceOf, type UpdatesSource } from "../../operators/inputs/source.ts";
import { alike } from "../../operators/linear/alike.ts";
import { withholdErrors } from "../../operators/errors/log.ts";
import { Input } from "../../operators/inputs/input.ts";
import { KeyedInput } from "../../operators/inputs/keyed_input.ts";
import { KeyedSource } from "../../operators/inputs/keyed_source.ts";
import { schedulerOf, type WriteAhead } from "../../timely/scheduler/scheduler.ts";
import { Worker } from "../../timely/worker.ts";
import { isPair, Updates } from "../../trace/updates.ts";
import { failure } from "../journal/errors.ts";
import { type Change, STORE, Store, type TableShape, type WeightedBatch } from "./store.ts";

/** An `Input` or a `KeyedInput` with the default times. */
export interface Persistable {
  /** The time of the changes that follow. */
  readonly time: number;
  /** Its records. */
  readonly collection: object;
}

/** The hold of {@linkcode persist} on its file. */
export interface Persistence extends Disposable {
  /** Releases the file. From then on a commit that changes one of the inputs throws. */
  dispose(): void;
}

/** The note that tells a store of inputs from any other. */
const OWNER = "inputs";

/**
 * Keeps inputs on disk. It restores what they held from `path`, which is created if it is missing,
 * and commits. From then on each commit is on disk, for all of them or none, before any view shows
 * it. Call it once the dataflows are built, and before the inputs are first written to.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { KeyedInput, Worker } from "@tideline/dataflow";
 * import { persist } from "@tideline/dataflow/io";
 *
 * const path = await Deno.makeTempFile();
 * for (const before of [undefined, 1]) {
 *   using worker = new Worker();
 *   const visits = worker.dataflow((scope) => new KeyedInput<string, number>(scope));
 *   await persist(worker, path, { visits });
 *   assert.equal(visits.get("home"), before);
 *   visits.set("home", (before ?? 0) + 1);
 *   worker.commit();
 * }
 * await Deno.remove(path);
 * ```
 */
export async function persist(
  worker: Worker,
  path: string,
  inputs: Readonly<Record<string, Persistable>>,
): Promise<Persistence> {
  if (!(worker instanceof Worker) || typeof path !== "string" || !isRecord(inputs)) {
    throw new TypeError("Cannot persist: it takes a worker, a path and an object of named inputs");
  }
  const scheduler = schedulerOf(worker), before = scheduler.writeAhead;
  const log = new InputLog(path, tablesOf(worker, inputs), before as InputLog | undefined);
  scheduler.writeAhead = log;
  try {
    await log.restore();
  } catch (error) {
    log.dispose();
    scheduler.writeAhead = before;
    throw error;
  }
  // A stored row that a query fails on must not keep the program from starting, and removing it.
  withholdErrors(worker, []);
  try {
    await worker.commitAsync();
  } catch (error) {
    log.dispose();
    throw error;
  } finally {
    withholdErrors(worker);
  }
  const dispose = () => log.dispose();
  return { dispose, [Symbol.dispose]: dispose };
}

function isRecord(value: unknown): boolean {
  return typeof value === "object" && value !== null &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

function tablesOf(worker: Worker, inputs: Readonly<Record<string, Persistable>>): InputTable[] {
  if (worker.peers > 1) {
    throw new Error("Cannot persist: a worker with peers must keep its inputs in a Journal");
  }
  const { writeAhead } = schedulerOf(worker);
  if (writeAhead && !(writeAhead instanceof InputLog && writeAhead.released)) {
    throw new Error("Cannot persist: the worker has a store already (name all inputs in one call)");
  }
  const names = new Map<unknown, string>();
  const tables = Object.entries(inputs).map(([name, input]) => {
    const refuse = (cause: string) => new TypeError(`Cannot persist ${show(name)}: ${cause}`);
    if (!(input instanceof Input || input instanceof KeyedInput)) {
      throw refuse("it is not an Input or a KeyedInput");
    }
    if (names.has(input)) throw refuse(`it is the same input as ${show(names.get(input))}`);
    names.set(input, name);
    const table = new InputTable(name, input), { scope, durable } = table.source;
    if (scope.worker !== worker) throw refuse("it belongs to another worker");
    if (scope.lattice !== natural) throw refuse("its times are not those of commits");
    if (durable) throw refuse("it has been persisted before");
    table.requireUnused();
    return table;
  });
  if (tables.length === 0) throw new TypeError("Cannot persist: no input is named");
  return tables;
}

/** An input, and the table that keeps it. */
class InputTable {
  readonly source: UpdatesSource<unknown, number, unknown>;
  readonly weights: Algebra<unknown>;
  readonly shape: Required<TableShape>;

  constructor(
    readonly name: string,
    input: Input<unknown, number, unknown> | KeyedInput<unknown, unknown>,
  ) {
    this.source = sourceOf(input);
    this.weights = input.collection.weights;
    this.shape = { key: input instanceof KeyedInput ? [0] : null, weights: this.weights.name };
  }

  requireUnused(): void {
    const { written, clock } = this.source;
    if (!written && clock.state === "open") return;
    const cause = written ? "it has been written to (await persist first)" : "it is no longer open";
    throw new Error(`Cannot persist ${show(this.name)}: ${cause}`);
  }

  /** Gives the input its stored rows, and makes it durable. */
  load(batches: WeightedBatch[]): void {
    const { source } = this;
    const stored = batches.map(({ length, columns: [keys, vals = null], weights }) =>
      // A later removal must get the order of fields that these rows have.
      alike(new Updates(length, keys, vals, weights, [0], null), fieldOrdersOf(source.scope))
    );
    if (source instanceof KeyedSource) source.restore(stored as Updates<never, number, number>[]);
    for (const updates of stored) {
      // The engine keeps pairs in two columns.
      this.source.load(
        !updates.vals && isPair(updates.keys[0]) ? updates.map((row) => row) : updates,
      );
    }
    source.persist();
  }

  /** Adds the writes of the commit under way to `changes`. */
  collect(changes: Change[]): void {
    const { name: table } = this, inserts: Change[] = [];
    for (const updates of this.source.sealed()) {
      const { length, keys, vals, weights } = updates;
      if (!this.shape.key) {
        const rows = { length, columns: [updates.whole().keys], weights };
        changes.push({ kind: "update", table, rows });
      } else if (leading(weights, length, 1) === length) {
        inserts.push({ kind: "insert", table, rows: { length, columns: [keys, vals!] } });
      } else {
        changes.push({ kind: "delete", table, keys: rowsOfWeight(updates, -1, [keys]) });
        inserts.push({ kind: "insert", table, rows: rowsOfWeight(updates, 1, [keys, vals!]) });
      }
    }
    for (const insert of inserts) changes.push(insert);
  }
}

function rowsOfWeight(
  updates: Updates<unknown, unknown, unknown>,
  weight: number,
  columns: Column[],
) {
  const rows: number[] = [];
  for (let i = 0; i < updates.length; i++) if (updates.weights[i] === weight) rows.push(i);
  const { length } = rows;
  return { length, columns: columns.map((column) => select(column, rows, 0, length)) };
}

function describe({ key, weights }: Required<TableShape>): string {
  if (key) return "a KeyedInput";
  return weights === integers.name ? "an Input" : `an Input with the weights ${weights}`;
}

/** Writes each commit of a worker to its store. */
class InputLog implements WriteAhead {
  released = false;
  #store: Store | undefined;
  readonly #path: string;
  readonly #tables: InputTable[];
  /** The worker's last log, which has been released and still refuses writes to its inputs. */
  readonly #before: InputLog | undefined;

  constructor(path: string, tables: InputTable[], before: InputLog | undefined) {
    this.#path = path;
    this.#tables = tables;
    this.#before = before;
  }

  /** Opens the store and loads the inputs. If that fails, both are as they were. */
  async restore(): Promise<void> {
    const tables = this.#tables;
    const store = await Store.open(this.#path, { algebras: tables.map(({ weights }) => weights) });
    try {
      if (this.released) throw new Error("Cannot persist: the worker has been disposed of");
      const missing = this.#missingFrom(store);
      const stored = tables.map((table) => {
        table.requireUnused();
        return store.tables.has(table.name) ? [...store.restore(table.name)] : [];
      });
      store.commit(missing);
      tables.forEach((table, i) => table.load(stored[i]));
    } catch (error) {
      store.dispose();
      throw error;
    }
    this.#store = store;
  }

  write(): void {
    const changes = this.#changes();
    this.#store?.commit(changes);
  }

  async writeAsync(): Promise<void> {
    const changes = this.#changes();
    await this.#store?.commitAsync(changes);
  }

  dispose(): void {
    this.released = true;
    this.#store?.dispose();
  }

  #changes(): Change[] {
    const changes: Change[] = [];
    this.#before?.write();
    for (const table of this.#tables) {
      if (this.#store) table.collect(changes);
      else if (table.source.written) {
        throw new Error(
          `Cannot commit ${show(table.name)}: it is not restored yet (await persist)`,
        );
      }
    }
    return changes;
  }

  /** The changes that add the tables that `store` lacks. Throws if one of its own does not fit. */
  #missingFrom(store: Store): Change[] {
    const refuse = (cause: string) => failure("open", STORE, this.#path, new Error(cause));
    const changes: Change[] = [];
    if (!store.notes.has(OWNER)) {
      if (store.notes.size + store.tables.size > 0) {
        throw refuse("it holds a database, and not inputs");
      }
      changes.push({ kind: "note", name: OWNER, value: true });
    }
    for (const { name, shape } of this.#tables) {
      const stored = store.tables.get(name);
      if (!stored) changes.push({ kind: "create", table: name, ...shape });
      else if (describe(stored) !== describe(shape)) {
        throw refuse(
          `${show(name)} was stored from ${describe(stored)}, and is now ${describe(shape)}`,
        );
      }
    }
    return changes;
  }
}
