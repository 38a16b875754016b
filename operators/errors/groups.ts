/**
 * The errors of an operator on groups, where a key's error stands for as long as its group fails.
 *
 * Invariant: for each key, the changes that were raised add up to 1 at every time at which its group
 * was found to fail, and to 0 at every other time that was evaluated.
 *
 * @module
 */

import { KeyTable } from "../../data/table/key_table.ts";
import { show } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Lattice } from "../../lattice/lattice.ts";
import { advanceBy, type Minimal, NO_TIMES } from "../../lattice/minimal.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import { consolidateUpdates } from "../../trace/consolidate.ts";
import type { History } from "../../trace/history.ts";
import type { Reduction, Weighted } from "../arranged/reduction.ts";
import { ErrorSite, isNegative, NEGATIVE, requireRowFault } from "./site.ts";

type Failure = { readonly cause: unknown };
type Changes<T> = [nothing: null, time: T, change: number][];

/** Which groups of one operator fail, and when. */
export class GroupErrors<K, T> {
  /** Where it raises them. */
  readonly site: ErrorSite<T>;
  readonly #lattice: Lattice<T>;
  readonly #keys = new KeyTable<K, Changes<T>>();
  // The keys that have been noted since it last settled.
  #noted: K[] = [];

  /** Serves `operator`. */
  constructor(operator: Operator<T>) {
    this.site = new ErrorSite(operator, operator.name, integers);
    this.#lattice = operator.scope.lattice;
  }

  /** How many groups have failed at a time that still matters. */
  get size(): number {
    return this.#keys.size;
  }

  /** Whether the group of `key` failed when it was last noted, where times are totally ordered. */
  fails(key: K): boolean {
    return this.#keys.size > 0 && this.#keys.get(key)?.reduce((sum, [, , n]) => sum + n, 0) === 1;
  }

  /** The times at which the error of `key` came or went. */
  timesOf(key: K): readonly T[] {
    return (this.#keys.size > 0 && this.#keys.get(key)?.map(([, time]) => time)) || NO_TIMES;
  }

  /** Notes how a group fares at `time`: `failure` has the cause, if it fails. */
  note(key: K, time: T, failure?: Failure): void {
    if (!failure && this.#keys.size === 0) return;
    const changes = this.#keys.get(key) ?? [];
    let change = failure ? 1 : 0;
    for (const [, at, weight] of changes) if (this.#lattice.lessEqual(at, time)) change -= weight;
    if (!failure && changes.length === 0) return;
    if (failure || change !== 0) this.site.raise(key, time, change, failure?.cause);
    changes.push([null, time, change]);
    this.#keys.set(key, changes);
    this.#noted.push(key);
  }

  /**
   * Puts in `changes`, through `emit`, what `reduction` gives for a group. A value of negative weight
   * counts as absent unless the input is signed, and a group that throws has no output.
   */
  reduce<V, O, W, X>(
    reduction: Reduction<K, V, O, W, X>,
    key: K,
    time: T,
    input: Weighted<V, W>,
    output: Weighted<O, X>,
    changes: Pick<History<O, unknown, X>, "clear">,
    emit: (value: O, weight: X) => void,
  ): void {
    // What is rare lies in other functions, so that this one is short enough to be inlined.
    let failure: Failure | undefined;
    if (anyNegative(input) && !this.site.signed) {
      failure = negativeIn(input);
      input = input.filter(isPresent);
    }
    try {
      if (input.length > 0 || output.length > 0) reduction.change(key, input, output, emit);
    } catch (cause) {
      requireRowFault(cause);
      failure ??= { cause };
      changes.clear();
      takeBack(output, reduction.weights, emit);
    }
    if (failure || this.#keys.size > 0) this.note(key, time, failure);
  }

  /** Forgets what no time beyond `upper` could tell apart. */
  settle(upper: Minimal<T>): void {
    if (this.#noted.length === 0) return;
    const lattice = this.#lattice;
    for (const key of this.#noted.splice(0)) {
      const changes = upper.length > 0 && this.#keys.get(key) || [];
      for (const change of changes) change[1] = advanceBy(lattice, change[1], upper);
      if (consolidateUpdates(changes, lattice, integers).length === 0) this.#keys.delete(key);
    }
  }
}

function isPresent(entry: readonly [unknown, unknown]): boolean {
  return !isNegative(entry[1]);
}

function anyNegative(input: Weighted<unknown, unknown>): boolean {
  for (let i = 0; i < input.length; i++) if (isNegative(input[i][1])) return true;
  return false;
}

function negativeIn(input: Weighted<unknown, unknown>): Failure {
  const [value] = input.find((entry) => !isPresent(entry))!;
  const message = NEGATIVE.message.replace("It", () => `Its value ${show(value)}`);
  return { cause: value === undefined ? NEGATIVE : new RangeError(message) };
}

function takeBack<O, X>(
  output: Weighted<O, X>,
  weights: Algebra<X>,
  emit: (value: O, weight: X) => void,
) {
  if (weights.negate) { for (const [value, weight] of output) emit(value, weights.negate(weight)); }
}
