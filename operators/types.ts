import type { Frozen } from "../data/values/mod.ts";

/** @internal The key of a `[key, value]` record. */
export type KeyOf<D> = D extends readonly [infer K, unknown] ? K : never;

/** @internal The value of a `[key, value]` record. */
export type ValueOf<D> = D extends readonly [unknown, infer V] ? V : never;

/** @internal A `D`, with any of its parts read-only. */
export type Like<D> = D | Frozen<D>;

/** @internal What a reduction's callback is given: `[value, weight]` entries, ascending by value. */
export type Values<V, W> = readonly (readonly [value: Frozen<V>, weight: W])[];

/** @internal The callback of `reduce`: from a key's values to its `[output, weight]` entries. */
export type ReduceLogic<K, V, W, O, X> = (
  key: Frozen<K>,
  values: Values<V, W>,
) => Iterable<readonly [O, X]>;

/** @internal The callback of `reduceCore`, which sees the present output and gives its change. */
export type ReduceCoreLogic<K, V, W, O, X> = (
  key: Frozen<K>,
  values: Values<V, W>,
  output: Values<O, X>,
) => Iterable<readonly [O, X]>;

/** @internal The records of type `D` that pass a guard for `E`, which was given them read-only. */
export type Narrowed<D, E> = D extends E ? D : E extends Frozen<D> ? E : never;

/** @internal Nothing more for the result `R` of a callback, unless it is a promise. */
export type Sync<R> = 0 extends 1 & R ? unknown
  : [R] extends [never] ? unknown
  : [R] extends [PromiseLike<unknown>] ? "the callback must not be async"
  : unknown;

/** @internal Any collection whose records are pairs with keys like those of `D`. */
export type PairLike<D> = readonly [Like<KeyOf<D>>, unknown];

/** @internal `number` for any number literal, and likewise for `bigint`. */
export type Widened<X> = X extends number ? number : X extends bigint ? bigint : X;
