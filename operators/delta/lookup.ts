/**
 * Lookups: each update of a collection is a request, answered from what an arrangement holds at the
 * request's time. Later changes to the arrangement do not revise the answer, so a lookup is not a
 * join; a sum of lookups, one for each input that can change, is.
 *
 * @module
 */

import type { Data, Frozen } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import type { Column } from "../../data/columns/column.ts";
import type { UpdatesBuilder } from "../../trace/updates.ts";
import type { Arranged } from "../arranged/arranged.ts";
import { Collection } from "../collection.ts";
import { ownProduct, requireSameWeights } from "../linear/linear.ts";
import { type Pairs, plain } from "../algorithms/pairs.ts";
import type { Like } from "../types.ts";
import { answer, type LookupOptions } from "./requests.ts";
import { asData } from "../../data/values/check.ts";
import { pure } from "../errors/callbacks.ts";
import type { FieldOf } from "../aggregates/aggregates.ts";
import { pick } from "../linear/selector.ts";
import { keyed } from "../linear/stages.ts";

/** @internal Gives the key to look up for a record: a function, or the name of a field. */
export type KeySelector<P, K> =
  | ((prefix: Frozen<P>) => Like<NoInfer<K>>)
  | NoInfer<FieldOf<P, Like<K>>>;

interface Looking<P, K, T, Y> {
  readonly name: string;
  readonly keyOf: KeySelector<P, K>;
  readonly weights: Algebra<Y>;
  readonly options: LookupOptions<T> | undefined;
}

function lookup<P, K, V, E, T, W, X, Y>(
  prefixes: Collection<P, T, W>,
  index: Arranged<K, V, T, X>,
  { name, keyOf, weights, options }: Looking<P, K, T, Y>,
  write: (out: UpdatesBuilder<E, T, Y>, prefix: P, weight: W, value: V, sum: X) => void,
): Collection<E, T, Y> {
  const select = pick<P>(prefixes.scope.dataflow, name, keyOf);
  // An error weighs what the pair would in a join, so that the opposite lookup can take it back.
  const own = prefixes.weights, isAlike = own.name === index.weights.name && own.multiply;
  const weigh = (weight: W, sum: unknown) => isAlike ? own.multiply!(weight, sum as W) : weight;
  return new Collection(answer<P, K, V, E, T, W, X, Y>(prefixes, index.arrangement, {
    name,
    weights,
    key: (requests, row) => asData(select(requests.record(row))) as K,
    find: (finder) => finder.findAll(),
    write(out, requests, row, { matches }, from, to, errors) {
      const prefix = requests.record(row), weight = requests.weights[row];
      for (let i = from; i < to; i++) {
        const value = matches.vals[i], sum = matches.weights[i];
        try {
          write(out, prefix, weight, value, sum);
        } catch (cause) {
          errors.raise([prefix, value], out.time, weigh(weight, sum), cause);
        }
      }
    },
  }, options));
}

/**
 * For each update and each value whose sum under its key is not zero, the `[record, weight]` that
 * `logic` gives. Output weights add up as `options.weights` says, by default as those of `prefixes`.
 */
export function lookupMap<P, K, V, E extends Data, T, W, X, Y = W>(
  prefixes: Collection<P, T, W>,
  index: Arranged<K, V, T, X>,
  keyOf: KeySelector<P, K>,
  logic: (prefix: Frozen<P>, weight: W, value: Frozen<V>, sum: X) => readonly [E, NoInfer<Y>],
  options: LookupOptions<T> & { readonly weights?: Algebra<Y> } = {},
): Collection<E, T, Y> {
  const weights = options.weights ?? prefixes.weights as Algebra<unknown> as Algebra<Y>;
  const apply = pure(prefixes.scope.dataflow, "lookupMap", logic);
  const how = { name: "lookupMap", keyOf, weights, options };
  return lookup(prefixes, index, how, (out, prefix, weight, value, sum) => {
    const result = apply(prefix as Frozen<P>, weight, value as Frozen<V>, sum);
    weights.validate?.(result[1]);
    if (!weights.isZero(result[1])) out.push(asData(result[0], prefix, value), result[1]);
  });
}

/** `[prefix, value]` for each value under the prefix's key, with the two weights multiplied. */
export function propose<P, K, V, T, W>(
  prefixes: Collection<P, T, W>,
  index: Arranged<K, V, T, W>,
  keyOf: KeySelector<P, K>,
  options?: LookupOptions<T>,
): Collection<[P, V], T, W> {
  requireSameWeights("propose", prefixes.weights, index.weights);
  const { weights, multiply } = ownProduct(prefixes.weights, "propose");
  const how = { name: "propose", keyOf, weights, options };
  return lookup(prefixes, index, how, (out, prefix, weight, value, sum) => {
    out.pushPair(prefix, value, multiply(weight, sum));
  });
}

/** Like `propose`, but each result keeps the weight of its prefix. */
export function proposeDistinct<P, K, V, T, W, X>(
  prefixes: Collection<P, T, W>,
  index: Arranged<K, V, T, X>,
  keyOf: KeySelector<P, K>,
  options?: LookupOptions<T>,
): Collection<[P, V], T, W> {
  const how = { name: "proposeDistinct", keyOf, weights: prefixes.weights, options };
  return lookup(prefixes, index, how, (out, prefix, w, value) => out.pushPair(prefix, value, w));
}

/**
 * The `[prefix, value]` updates whose value the index has under the prefix's key, times its weight
 * there. With a signed index they keep their own weights.
 */
export function validate<P, K, V, T, W, X>(
  extensions: Pairs<P, V, T, W>,
  index: Arranged<K, V, T, X>,
  keyOf: KeySelector<P, K>,
  options?: LookupOptions<T>,
): Collection<[P, V], T, W> {
  const select = pick(extensions.scope.dataflow, "validate", keyOf);
  const pairs = keyed(plain(extensions), "validate");
  return new Collection(answer<[P, V], K, V, [P, V], T, W, X, W>(pairs, index.arrangement, {
    name: "validate",
    weights: pairs.weights,
    key: (requests, row) => asData(select(requests.keys[row])) as K,
    // A prefix's proposals lie side by side, and share one search for their key.
    end({ length, keys, timeOf }, row) {
      let end = row + 1;
      while (end < length && keys[end] === keys[row] && timeOf?.[end] === timeOf?.[row]) end++;
      return end;
    },
    find: (finder, { vals }, row, end) => finder.findPresent(vals as Column<V>, row, end),
    write(out, { keys, vals, weights }, row, { present, totals }, from, to) {
      for (let i = from; i < to; i++) {
        const own = weights[present[i]],
          repeats = totals[i] !== 1 && typeof own === "number" && !index.signed;
        out.pushPair(
          keys[row],
          vals![present[i]],
          repeats ? integers.multiply(own, totals[i] as number) as W : own,
        );
      }
    },
  }, options));
}

/** A prefix, the fewest extensions that an index has offered for it so far, and which index did. */
export type Counted<P> = [prefix: P, count: number, index: number];

/**
 * Replaces each prefix's count and index with its key's weight in `counts` and `index`, unless its
 * own count is less. A prefix whose key is absent is dropped.
 */
export function countExtensions<P, K, T, W>(
  prefixes: Collection<Counted<P>, T, W>,
  counts: Arranged<K, undefined, T>,
  keyOf: KeySelector<P, K>,
  index: number,
  options?: LookupOptions<T>,
): Collection<Counted<P>, T, W> {
  const read = pick(prefixes.scope.dataflow, "countExtensions", keyOf);
  const select = ([prefix]: Frozen<Counted<P>>) => read(prefix) as Like<K>;
  const how = { name: "countExtensions", keyOf: select, weights: prefixes.weights, options };
  return lookup(prefixes, counts, how, (out, counted, weight, _, count) => {
    out.push(counted[1] < count ? counted : [counted[0], count, index], weight);
  });
}
