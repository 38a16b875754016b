/**
 * Prefix sums over aligned ranges whose widths are powers of two. A change touches one range of
 * each width, and then only the sums that it alters.
 *
 * @module
 */

import { copy, type Frozen, show } from "../../data/values/mod.ts";
import type { LoopTime } from "../../timely/graph/scope.ts";
import type { Collection } from "../collection.ts";
import { Variable } from "../loops/variable.ts";

/** @internal A place in a sequence: a safe integer or a bigint, from 0 to 2^64 - 1. */
export type Position = number | bigint;

/** @internal Combines two neighbouring sums of one key's sequence. It must be associative. */
export type Combine<K, D> = (key: Frozen<K>, left: Frozen<D>, right: Frozen<D>) => D;

/** @internal The sum of a key's entries at the positions from `index × 2^log` to before `(index + 1) × 2^log`. */
export type RangeSum<K, D> = [range: [index: bigint, log: number, key: K], sum: D];

type Place = [position: bigint, key: unknown];
type Erased = Combine<unknown, unknown>;

function placeOf([position, key]: readonly [Position, unknown]): Place {
  const whole = typeof position === "bigint" || Number.isSafeInteger(position);
  if (whole && position >= 0 && position < 2 ** 64) return [BigInt(position), key];
  throw new RangeError(`The position ${show(position)} is not a whole number from 0 to 2^64 - 1`);
}

/** The sum of each aligned range that has entries. Entries at one position combine in data order. */
export function aggregate<I extends Position, K, D, T>(
  entries: Collection<[[I, K], D], T>,
  combine: Combine<K, D>,
): Collection<RangeSum<K, D>, T> {
  type Range = RangeSum<unknown, unknown>;
  const fold = (key: unknown, sums: unknown[]) =>
    sums.reduce((a, b) => (combine as Erased)(key, a, b));
  const units = (entries as unknown as Collection<[Place, unknown], T>)
    .map(([place, data]) => [[placeOf(place)[0], 0, place[1]], data] as Range)
    .reduce(([position, , key], values) => {
      const copies = values.flatMap(([data, weight]) => {
        if (weight > 0) return new Array(weight).fill(data);
        throw new RangeError(
          `The entry ${show(data)} at position ${position} has weight ${weight}`,
        );
      });
      return [[fold(key, copies), 1]];
    }, { name: "aggregate" }) as Collection<Range, T>;
  const loop = entries.scope.iterative("aggregate"), wider = new Variable<Range, LoopTime<T>>(loop);
  const ranges = wider.collection.concat(units.enter(loop));
  const halves = ranges.filter(([[, log]]) => log < 64)
    .map(([[index, log, key], sum]) =>
      [[index >> 1n, log + 1, key], [index, sum]] as [Range[0], [bigint, unknown]]
    );
  wider.set(
    halves.reduce(([, , key], parts) => [[fold(key, parts.map(([[, sum]]) => sum)) as [], 1]], {
      name: "aggregate",
    }),
  );
  return ranges.leave(entries.scope) as Collection<RangeSum<K, D>, T>;
}

/** For each of `places`, `zero` combined with the `ranges` before it. */
export function broadcast<I extends Position, K, D, T>(
  ranges: Collection<RangeSum<K, D>, T>,
  places: Collection<[I, K], T>,
  zero: D,
  combine: Combine<K, D>,
): Collection<[[I, K], D], T> {
  type Range = RangeSum<unknown, unknown>;
  const asked = (places as unknown as Collection<Place, T>).map((place) =>
    [placeOf(place), place] as [Place, Place]
  );
  // The sum at a position is that at the position without its lowest bit, and then one range.
  const stops = asked.flatMap(function* ([[position, key]]) {
    for (let at = position; at > 0n; at &= at - 1n) yield [at, key] as Place;
  }).distinct();
  const needs = stops.map(([at, key]) => {
    const log = (at & -at).toString(2).length - 1;
    return [[(at >> BigInt(log)) - 1n, log, key], [at]] as [Range[0], unknown[]];
  });
  const steps = needs.concat(
    (ranges as Collection<Range, T>).map(([range, sum]) =>
      [range, [undefined, sum]] as [Range[0], unknown[]]
    ),
  )
    .reduce((_range, parts) => {
      const need = parts.find(([part]) => part.length === 1),
        found = parts.find(([part]) => part.length === 2);
      return need
        ? [[[need[0][0] as bigint, found ? [found[0][1]] : []] as [bigint, unknown[]], 1]]
        : [];
    }, { name: "broadcast" })
    .map(([[, , key], step]) => [[step[0] & (step[0] - 1n), key], step] as [Place, typeof step]);
  const first = copy(zero);
  const start = asked.map(([[, key]]) => [0n, key] as Place).distinct().map((place) =>
    [place, first] as [Place, unknown]
  );
  const loop = places.scope.iterative("broadcast"),
    later = new Variable<[Place, unknown], LoopTime<T>>(loop);
  const sums = later.collection.concat(start.enter(loop));
  later.set(
    sums.joinMap(
      steps.enter(loop),
      ([, key], sum, [at, range]) =>
        [[at, key], range.length > 0 ? (combine as Erased)(key, sum, range[0]) : sum] as [
          Place,
          unknown,
        ],
    ),
  );
  return sums.leave(places.scope).joinMap(
    asked,
    (_at, sum, place) => [place, sum] as unknown as [[I, K], D],
  );
}

/** For each of `places`, `zero` combined in order with its key's entries at smaller positions. */
export function prefixSumAt<I extends Position, K, D, T>(
  entries: Collection<[[I, K], D], T>,
  places: Collection<[I, K], T>,
  zero: NoInfer<D>,
  combine: Combine<K, D>,
): Collection<[[I, K], D], T> {
  return broadcast(aggregate(entries, combine), places, zero, combine);
}

/** For each `[[position, key], data]`, `zero` combined in order with the key's earlier entries. */
export function prefixSum<I extends Position, K, D, T>(
  entries: Collection<[[I, K], D], T>,
  zero: NoInfer<D>,
  combine: Combine<K, D>,
): Collection<[[I, K], D], T> {
  return prefixSumAt(entries, entries.map((entry) => entry[0] as unknown as [I, K]), zero, combine);
}
