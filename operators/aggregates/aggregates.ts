import { asData } from "../../data/values/check.ts";
import { copy, type Data, equals, show } from "../../data/values/mod.ts";

import { addTerm, type Sum, valueOfSum } from "./exact_sum.ts";
import { addCandidate, extreme, LEAST, MOST } from "./extremes.ts";
import { addDistinct, addValue, type DistinctValues, type Values } from "./values.ts";

/**
 * One figure about each group of rows of type `D`. Aggregates with the same `of` and `add` share
 * their state, which is `undefined` whenever it holds nothing.
 */
export interface Aggregate<D, R> {
  /** A row's value; null and undefined are skipped. Without it every row counts. */
  readonly of?: PropertyKey | ((row: D) => unknown);
  /** The state with `weight` more copies of `value`. It may change `state`. */
  readonly add?: (state: never, value: never, weight: number) => unknown;
  /** The figure, from the state and the number of values. */
  readonly result: (state: never, count: number) => R;
}

/** @internal A value that may be missing. */
export type Maybe<V> = V | null | undefined;

/** @internal The type of a sum of `N`. */
export type SumOf<N> = N extends bigint ? bigint : N extends null | undefined ? null : number;

/** @internal The type of a figure `R` about values of type `V`: null too, if a value can be missing. */
export type OrNull<R, V> = R | (V extends null | undefined ? null : never);

/** @internal The names of the fields of `D` that hold a `V`. */
export type FieldOf<D, V> = Extract<
  { [F in keyof D]-?: D[F] extends V ? F : never }[keyof D],
  keyof D
>;

/** @internal */
type Numeric = Maybe<number | bigint>;

/** The number of rows or, with `of`, of those for which it is not null. */
export function count<D>(of?: NoInfer<keyof D> | ((row: D) => unknown)): Aggregate<D, number> {
  return { of, result: (_state, count) => count };
}

/** The sum: exact for bigints, and correctly rounded for numbers, whatever came and went. */
export function sum<D, N extends Numeric = Maybe<number>>(
  of: (row: D) => N,
): Aggregate<D, SumOf<N>>;
/** The sum of a field. */
export function sum<D, F extends FieldOf<D, Numeric>>(field: F): Aggregate<D, SumOf<D[F]>>;
export function sum<D>(of: Aggregate<D, unknown>["of"]): Aggregate<D, unknown> {
  return {
    of,
    add: addTerm,
    result: (state: Sum, count) => count === 0 ? null : valueOfSum(state, count),
  };
}

/** The `sum`, as a number, divided by the `count`. */
export function avg<D, N extends Numeric = Numeric>(
  of: (row: D) => N,
): Aggregate<D, OrNull<number, N>>;
/** The mean of a field. */
export function avg<D, F extends FieldOf<D, Numeric>>(field: F): Aggregate<D, OrNull<number, D[F]>>;
export function avg<D>(of: Aggregate<D, unknown>["of"]): Aggregate<D, unknown> {
  const result = (state: Sum, count: number) =>
    count === 0 ? null : Number(valueOfSum(state, count)) / count + 0;
  return { of, add: addTerm, result };
}

/** The least value, in the order of all data. */
export function min<D, V extends Data>(of: (row: D) => V): Aggregate<D, OrNull<NonNullable<V>, V>>;
/** The least value of a field. */
export function min<D, F extends keyof D>(field: F): Aggregate<D, OrNull<NonNullable<D[F]>, D[F]>>;
export function min<D>(of: Aggregate<D, unknown>["of"]): Aggregate<D, unknown> {
  return { of, add: addCandidate, result: (state) => extreme(state, LEAST) };
}

/** The greatest value, in the order of all data. */
export function max<D, V extends Data>(of: (row: D) => V): Aggregate<D, OrNull<NonNullable<V>, V>>;
/** The greatest value of a field. */
export function max<D, F extends keyof D>(field: F): Aggregate<D, OrNull<NonNullable<D[F]>, D[F]>>;
export function max<D>(of: Aggregate<D, unknown>["of"]): Aggregate<D, unknown> {
  return { of, add: addCandidate, result: (state) => extreme(state, MOST) };
}

/** The middle number, or the mean of the middle two. */
export function median<D, N extends Maybe<number> = Maybe<number>>(
  of: (row: D) => N,
): Aggregate<D, OrNull<number, N>>;
/** The median of a field. */
export function median<D, F extends FieldOf<D, Maybe<number>>>(
  field: F,
): Aggregate<D, OrNull<number, D[F]>>;
export function median<D>(of: Aggregate<D, unknown>["of"]): Aggregate<D, unknown> {
  const result = (values?: Values) => {
    if (!values?.size) return null;
    const middle = (values.size - 1) / 2;
    const low = values.keyAt(Math.floor(middle)), high = values.keyAt(Math.ceil(middle));
    if (typeof low !== "number" || typeof high !== "number") {
      throw new TypeError(`The middle values ${show(low)} and ${show(high)} are not both numbers`);
    }
    return Number.isFinite(low + high) ? (low + high) / 2 : low / 2 + high / 2;
  };
  return { of, add: addValue, result };
}

/** The number of different values. */
export function countDistinct<D>(
  of: NoInfer<keyof D> | ((row: D) => unknown),
): Aggregate<D, number> {
  return { of, add: addDistinct, result: (values?: DistinctValues) => values?.distinct ?? 0 };
}

/** A running state of your own. */
export interface Fold<V, S, R> {
  /** The state of no values. It is data. */
  readonly initial: S;
  /** A new state, with `weight` more copies of `value`. A negative weight must undo this exactly. */
  add(state: S, value: V, weight: number): S;
  /** The figure for a state. */
  result(state: S): R;
}

/** An aggregate with a running state of your own, so that a change costs one call of `add`. */
export function fold<D, V extends Data, S extends Data, R extends Data>(
  of: (row: D) => V,
  logic: Fold<NonNullable<V>, S, R>,
): Aggregate<D, R>;
/** The same, of a field. */
export function fold<D, F extends keyof D, S extends Data, R extends Data>(
  field: F,
  logic: Fold<NonNullable<D[F]>, S, R>,
): Aggregate<D, R>;
export function fold<D, V, S, R>(
  of: Aggregate<D, R>["of"],
  logic: Fold<NonNullable<V>, S, R>,
): Aggregate<D, R> {
  const initial = copy(logic.initial);
  return {
    of,
    add(boxed: [S] | undefined, value: NonNullable<V>, weight: number) {
      const before = boxed ? boxed[0] : copy(initial);
      const state = asData(logic.add(before, value, weight), before, value);
      return equals(state, initial) ? undefined : [state];
    },
    result: (boxed?: [S]) => copy(logic.result(boxed ? boxed[0] : initial)),
  };
}

/** Any function of a group's `[value, weight]` entries, ascending. It rereads a changed group. */
export function aggregate<D, V extends Data, R extends Data>(
  of: (row: D) => V,
  logic: (values: [value: NonNullable<V>, weight: number][]) => R,
): Aggregate<D, R>;
/** The same, of a field. */
export function aggregate<D, F extends keyof D, R extends Data>(
  field: F,
  logic: (values: [value: NonNullable<D[F]>, weight: number][]) => R,
): Aggregate<D, R>;
export function aggregate<D, V, R>(
  of: Aggregate<D, R>["of"],
  logic: (values: [value: NonNullable<V>, weight: number][]) => R,
): Aggregate<D, R> {
  return {
    of,
    add: addValue,
    result(values?: Values) {
      const entries: [NonNullable<V>, number][] = [];
      values?.range(0, Infinity, (value, _, weight) => {
        entries.push([copy(value) as NonNullable<V>, weight]);
      });
      return copy(logic(entries));
    },
  };
}
