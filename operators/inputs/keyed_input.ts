import { kindOf, OBJECT } from "../../data/values/kind.ts";
import { copy, show } from "../../data/values/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { TimedInput } from "../../timely/inputs/clock.ts";
import { Collection, nodeOf } from "../collection.ts";
import { latest } from "./latest.ts";
import { UpdatesSource } from "./source.ts";
import type { Like } from "../types.ts";
import { valuesOf } from "../linear/keying.ts";

// What a write does travels in place of its weight.
const SET = 1, PATCH = 2, DELETE = 3;

function resolve<V>(
  key: unknown,
  row: V | undefined,
  written: unknown,
  kind: number,
): V | undefined {
  if (kind === SET) return written as V;
  if (kind === DELETE || row === undefined) return undefined;
  if (kindOf(row) === OBJECT) return Object.freeze({ ...row, ...written as V });
  throw new TypeError(`The row ${show(row)} of key ${show(key)} has no fields to patch`);
}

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
  readonly #source: UpdatesSource<[K, unknown], T, number>;

  /** Adds an input to a dataflow that is being built. */
  constructor(scope: Scope<T>, { name }: KeyedInputOptions = {}) {
    const suffix = name === undefined ? "" : ` "${name}"`;
    const source = new UpdatesSource<[K, unknown], T, number>(scope, name);
    super(source.clock);
    this.#source = source;
    const pairs = latest<K, V, T>(this.#source.output.stream, `table${suffix}`, resolve);
    this.collection = new Collection(pairs);
    this.rows = new Collection(
      nodeOf(this.collection).derive("rows", (flow) => valuesOf(flow, "rows"), { lazy: true }),
    );
  }

  /** Makes `row` the row of `key`. */
  set(key: Like<K>, row: Like<V>): void {
    if (row === undefined) throw new TypeError(`Cannot set key ${show(key)}: the row is undefined`);
    this.#source.builder().pushPair(copy(key), copy(row), SET);
  }

  /** Replaces some fields of the row of `key`, if there is one. */
  patch(key: Like<K>, fields: Partial<Like<V>> & object): void {
    if (kindOf(fields) !== OBJECT) {
      throw new TypeError(`Cannot patch key ${show(key)}: ${show(fields)} is not a plain object`);
    }
    this.#source.builder().pushPair(copy(key), copy(fields), PATCH);
  }

  /** Removes the row of `key`, if there is one. */
  delete(key: Like<K>): void {
    this.#source.builder().pushPair(copy(key), undefined, DELETE);
  }
}
