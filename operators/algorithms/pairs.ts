import { Collection, nodeOf } from "../collection.ts";
import type { Arranged } from "../arranged/arranged.ts";
import { negate } from "../linear/linear.ts";

/** @internal A collection of pairs, whether or not their type is read-only. */
export type Pairs<A, B, T = number, W = number> =
  | Collection<[A, B], T, W>
  | Collection<readonly [A, B], T, W>;

/** The same collection, under the one type. Records are never changed, so the two are alike. */
export function plain<A, B, T, W>(pairs: Pairs<A, B, T, W>): Collection<[A, B], T, W> {
  return pairs as Collection<[A, B], T, W>;
}

/** The index of pairs by key. TypeScript cannot work out `KeyOf` for a type that is not known yet. */
export function indexed<A, B, T, W>(pairs: Pairs<A, B, T, W>): Arranged<A, B, T, W> {
  return pairs.arrangeByKey() as unknown as Arranged<A, B, T, W>;
}

/** `whole` less a `part` of it. No total goes below zero, so unlike `negate` it is not signed. */
export function without<D, T, W>(
  whole: Collection<D, T, W>,
  part: Collection<D, T, W>,
): Collection<D, T, W> {
  return whole.concat(new Collection(nodeOf(part).derive("negate", negate)));
}
