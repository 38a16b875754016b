import { requireOptions } from "../../data/options.ts";
import { canonicalCopy } from "../../data/values/copy.ts";
import type { FieldOrders } from "../../data/values/field_orders.ts";
import { kindOf, OBJECT } from "../../data/values/kind.ts";
import { type Frozen, show } from "../../data/values/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { TimedInput } from "../../timely/inputs/clock.ts";
import { Collection, nodeOf } from "../collection.ts";
import { KeyedSource } from "./keyed_source.ts";
import { latest, tableFlow } from "./latest.ts";
import { fieldOrdersOf, UpdatesSource } from "./source.ts";
import type { Like } from "../types.ts";
import { valuesOf } from "../linear/keying.ts";
import { handOut } from "../views/sorted_copy.ts";
import { redirectQueries } from "./hints.ts";

// With peers, a write goes to its key's owner as data: `[row]`, the fields of a patch, or nothing.
type Write = [row: unknown] | object | undefined;

function isPatch(write: unknown): boolean {
  return write !== undefined && !Array.isArray(write);
}

function resolve<V>(
  key: unknown,
  row: V | undefined,
  write: unknown,
  orders: FieldOrders,
): V | undefined {
  if (Array.isArray(write)) return write[0];
  return write === undefined || row === undefined
    ? undefined
    : patched(key, row, write as object, orders);
}

function patched<V>(key: unknown, row: V, fields: object, orders: FieldOrders): V {
  if (kindOf(row) === OBJECT) return canonicalCopy({ ...row, ...fields }, orders);
  throw new TypeError(`Cannot patch key ${show(key)}: its row ${show(row)} has no fields`);
}

function none(): undefined {}

/** Settings of a {@linkcode KeyedInput}. */
export interface KeyedInputOptions {
  /** Its name in errors and diagnostics. */
  readonly name?: string;
}

/**
 * A table with a primary key. Rows are copied as they come in. Writes to a key take effect in
 * order, and only the outcome of each commit is seen.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { KeyedInput, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { tasks, view } = worker.dataflow((scope) => {
 *   const tasks = new KeyedInput<number, { title: string; done: boolean }>(scope);
 *   return { tasks, view: tasks.collection.view() };
 * });
 * tasks.set(1, { title: "Write", done: false });
 * tasks.patch(1, { done: true });
 * tasks.delete(2);
 * worker.commit();
 * assert.deepEqual(view.snapshot(), [[1, { title: "Write", done: true }]]);
 * ```
 */
export class KeyedInput<K, V, T = number> extends TimedInput<T> {
  /** Its `[key, row]` records. */
  readonly collection: Collection<[K, V], T>;
  /** Its rows, without their keys. */
  readonly rows: Collection<V, T>;
  // With peers, each has a share of the table, behind an exchange.
  readonly #source: KeyedSource<K, V, T> | UpdatesSource<[K, Write], T, number>;
  readonly #orders: FieldOrders;

  static {
    redirectQueries(this.prototype, "`rows` or its `collection`");
  }

  /** Adds an input to a dataflow that is being built. */
  constructor(scope: Scope<T>, options?: KeyedInputOptions) {
    requireOptions("add a keyed input", options, ["name"]);
    const name = options?.name, isShared = scope?.worker?.peers > 1;
    const source = isShared
      ? new UpdatesSource<[K, Write], T, number>(scope, name)
      : new KeyedSource<K, V, T>(scope, name);
    super(source.clock);
    this.#source = source;
    const orders = this.#orders = fieldOrdersOf(scope);
    this.collection = new Collection(
      source instanceof KeyedSource ? tableFlow(source.output.stream) : latest<K, V, T>(
        source.output.stream,
        source.name.replace("input", "table"),
        { orders, reads: isPatch, resolve: (key, row, write) => resolve(key, row, write, orders) },
      ),
    );
    source.table = nodeOf(this.collection).source;
    this.rows = new Collection(
      nodeOf(this.collection).derive("rows", (flow) => valuesOf(flow, "rows"), { lazy: true }),
    );
  }

  /** Makes `row` the row of `key`. */
  set(key: Like<K>, row: Like<V>): void {
    if (row === undefined) throw new TypeError(`Cannot set key ${show(key)}: the row is undefined`);
    const source = this.#source, ownKey = this.#copy(key as K), own = this.#copy(row as V);
    if (source instanceof KeyedSource) source.set(ownKey, own);
    else source.builder().pushPair(ownKey, [own], 1);
  }

  /** Replaces some fields of the row of `key`. Returns whether it has one; with peers, nothing. */
  patch(key: Like<K>, fields: Partial<Like<V>> & object): boolean | undefined {
    if (kindOf(fields) !== OBJECT) {
      throw new TypeError(`Cannot patch key ${show(key)}: ${show(fields)} is not a plain object`);
    }
    const source = this.#source, ownKey = this.#copy(key as K), own = this.#copy(fields);
    if (source instanceof KeyedSource) {
      return source.update(ownKey, (row) => patched(key, row, own, this.#orders));
    }
    source.builder().pushPair(ownKey, own, 1);
  }

  /** Removes the row of `key`. Returns whether it had one; with peers, nothing. */
  delete(key: Like<K>): boolean | undefined {
    const source = this.#source, ownKey = this.#copy(key as K);
    if (source instanceof KeyedSource) return source.update(ownKey, none);
    source.builder().pushPair(ownKey, undefined, 1);
  }

  /** The row of `key` after all writes so far, committed or not. It needs a worker with no peers. */
  get(key: Like<K>): Frozen<V> | undefined {
    return handOut(this.#table("read").get(this.#copy(key as K))) as Frozen<V> | undefined;
  }

  /** Whether `get` would give a row. */
  has(key: Like<K>): boolean {
    return this.#table("read").get(this.#copy(key as K)) !== undefined;
  }

  /** Removes every row, committed or not. It needs a worker with no peers. */
  clear(): void {
    this.#table("clear").clear();
  }

  #copy<X>(value: X): X {
    return canonicalCopy(value, this.#orders);
  }

  #table(action: string): KeyedSource<K, V, T> {
    const source = this.#source;
    if (source instanceof KeyedSource) return source;
    throw new Error(`Cannot ${action} ${source.name}: its rows are spread over several workers`);
  }
}
