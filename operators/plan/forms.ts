/**
 * Some keyed operators have two forms. The running one keeps only present rows, in a table of its
 * own, and is the quicker. The other reads and builds arrangements, which any number of operators
 * can share. Which to take may be known only once the whole dataflow is built, since a later
 * operator can ask for an index.
 *
 * @module
 */

import type { Algebra } from "../../data/weights/algebra.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { pairsOf } from "../arranged/arrange.ts";
import { type Arrangement, type Flow, keyed } from "./flow.ts";
import type { Reduction } from "../arranged/key_reducer.ts";
import { reduceTraces } from "../arranged/reduce.ts";
import { RunningReduce } from "../running/reduce.ts";
import type { ArrangeOptions } from "../arranged/trace_writer.ts";

/** Whether a collection is indexed by the keys of its pairs, or by its whole records. */
export type Keying = "key" | "self";

/** A `Collection`, whatever its records. */
export interface Indexable<T, W> {
  /** The scope that it lies in. */
  readonly scope: Scope<T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** See `Flow`. */
  readonly settled: boolean;
  /** Its updates. */
  readonly stream: unknown;
  /** Notes that an operator needs its records indexed. The result tells whether nothing else does. */
  claim(keying: Keying): () => boolean;
  /** Its shared index by key. */
  arrangeByKey(): { readonly arrangement: unknown };
  /** Its shared index by record. */
  arrangeBySelf(): { readonly arrangement: unknown };
}

/** The index of a collection that all its operators share. */
export function indexOf<K, V, T, W>(
  rows: Indexable<T, W>,
  keying: Keying,
): Arrangement<K, V, T, W> {
  return (keying === "key" ? rows.arrangeByKey() : rows.arrangeBySelf()).arrangement as never;
}

/** Whether operators in a scope can keep running state. Only arrangements page out to disk. */
export function canRun<T>({ lattice, worker }: Scope<T>): boolean {
  return lattice.total === true && worker.store === undefined;
}

/** The result of a reduction: its records if they do not come from its index, and that index. */
export interface Reduced<K, O, T, X> {
  /** The records. */
  readonly flow?: Flow<[K, O], T, X>;
  /** The index, which is built on first use. */
  index(): Arrangement<K, O, T, X>;
}

/** Applies `reduction` to the `[key, value]` records of `rows`, in the form that suits. */
export function reduceInForm<K, V, O, T, W, X>(
  rows: Indexable<T, W>,
  reduction: Reduction<K, V, O, W, X>,
  options: ArrangeOptions<K, O, T, X> & { readonly name: string },
): Reduced<K, O, T, X> {
  const { scope } = rows, { name } = options, isSole = rows.claim("key");
  let built: Arrangement<K, O, T, X> | undefined;
  const index = () => built ??= reduceTraces(indexOf<K, V, T, W>(rows, "key"), reduction, options);
  if (!canRun(scope) || options.storage || !isSole()) return { index };
  const running = new RunningReduce(scope, name, rows.weights, reduction), { stream } = running;
  const connect = () => {
    if (built === undefined && isSole()) running.connect(keyed(rows.stream as never, name));
    else running.standFor((stream.isRead ? pairsOf(index()) : index()).stream as never);
  };
  scope.dataflow.postpone(connect);
  return { flow: { stream, weights: reduction.weights, settled: true }, index };
}
