import { type Data, type Frozen, show } from "../../data/values/mod.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import { pure } from "../errors/callbacks.ts";
import { requireOptions } from "../../data/options.ts";

/** @internal Picks something from a row: the name of a field, or a function. */
export type Selector<D> = keyof D | ((row: D) => Data);

/** A selector, or a list of them, which picks a list. */
export type Key<D> = Selector<D> | readonly Selector<D>[];

/** @internal A key of rows of type `D`, whose functions are given them read-only. */
export type RowKey<D> = Key<Frozen<D>>;

/** @internal What the selector or list `S` picks from a `D`. */
export type Selected<D, S> = S extends (row: never) => infer R ? R
  : S extends readonly unknown[] ? { -readonly [I in keyof S]: Selected<D, S[I]> }
  : S extends keyof D ? D[S]
  : never;

/** @internal Whether a value of type `A` could equal one of type `B`: `true` if so for any of their members. */
export type MayEqual<A, B> = unknown extends A | B ? true
  : A extends readonly [infer X, ...infer XS]
    ? B extends readonly [infer Y, ...infer YS]
      ? true extends MayEqual<NonNullable<X>, NonNullable<Y>> ? MayEqual<XS, YS> : false
    : B extends readonly [] ? false
    : B extends object ? true
    : false
  : A extends string ? B extends string ? true : false
  : A extends number ? B extends number ? true : false
  : A extends bigint ? B extends bigint ? true : false
  : A extends boolean ? B extends boolean ? true : false
  : A extends Date ? B extends Date ? true : false
  : B extends string | number | bigint | boolean | Date ? B extends A ? true : false
  : true;

/** @internal Nothing more if keys of types `A` and `B` can match, and otherwise a demand that says why not. */
export type Matchable<A, B> = [NonNullable<A>] extends [never] ? unknown
  : [NonNullable<B>] extends [never] ? unknown
  : true extends MayEqual<NonNullable<A>, NonNullable<B>> ? unknown
  : { "keys of these types are never equal": [A, B] };

/** @internal `Matchable`, for the key `S` of a `D` and the key `O` of an `E`. */
export type Matching<D, S, E, O> = NoInfer<Matchable<Selected<D, S>, Selected<E, O>>>;

/** A selector of the operator `name`, as a function. Its caller checks that it gives data. */
export function pick<D>(dataflow: Dataflow, name: string, selector: unknown): (row: D) => unknown {
  if (typeof selector === "function") return pure(dataflow, name, selector as (row: D) => unknown);
  if (Array.isArray(selector)) {
    const parts = selector.map((part) => pick<D>(dataflow, name, part));
    return (row) => parts.map((part) => part(row));
  }
  if (typeof selector === "string" || typeof selector === "number") {
    return (row) => {
      const field = (row as Record<string, unknown>)[selector];
      if (field !== undefined || !Array.isArray(row) || !isNaN(Number(selector))) return field;
      throw new TypeError(
        `An array has no field ${show(selector)} (for the rows of a table, use its \`rows\`)`,
      );
    };
  }
  throw new TypeError(
    `Cannot add operator "${name}": ${show(selector)} is neither a field name nor a function`,
  );
}

/** Throws unless the operator `name` was given an object as its `what`, with only `known` fields. */
export function requireObject(
  name: string,
  options: unknown,
  what: string,
  known?: readonly string[],
): void {
  if (typeof options === "object" && options !== null) {
    return known && requireOptions(`add operator "${name}"`, options, known);
  }
  throw new TypeError(
    `Cannot add operator "${name}": it needs an object of ${what}, not ${show(options)}`,
  );
}
