import type { toData } from "./classes.ts";

/**
 * The bound on record types. It admits every type, and its `[]` makes TypeScript infer a tuple
 * from an array literal. Whether a value really is data is checked when it is inserted.
 */
export type Data = [] | NonNullable<unknown> | null | undefined;

/** `T`, read-only at every depth. Tuples stay tuples, and methods are kept. */
export type Frozen<T> = unknown extends T ? T
  : T extends string | number | bigint | boolean | null | undefined | Date | Uint8Array ? T
  : T extends (...args: never[]) => unknown ? T
  : T extends { [toData](): unknown } ? T
  : T extends ReadonlyMap<infer K, infer V> ? ReadonlyMap<Frozen<K>, Frozen<V>>
  : T extends ReadonlySet<infer E> ? ReadonlySet<Frozen<E>>
  // A list has a case of its own, which is resolved lazily, so that recursive types such as JSON work.
  : T extends readonly (infer E)[]
    ? E[] extends T ? readonly Frozen<E>[] : { readonly [P in keyof T]: Frozen<T[P]> }
  : { readonly [P in keyof T]: Frozen<T[P]> };
