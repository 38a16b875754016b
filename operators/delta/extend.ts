import type { Arranged } from "../arranged/arranged.ts";
import type { Collection } from "../collection.ts";
import { type Pairs, plain } from "../algorithms/pairs.ts";
import { type Counted, countExtensions, type KeySelector, propose, validate } from "./lookup.ts";
import type { LookupOptions } from "./requests.ts";

/** One relation's part in adding an attribute of type `E` to prefixes of type `P`. */
export interface PrefixExtender<P, E, T = number, W = number> {
  /** Claims, under the number `index`, the prefixes that it would propose fewest extensions for. */
  count(prefixes: Collection<Counted<P>, T, W>, index: number): Collection<Counted<P>, T, W>;
  /** Each prefix with each of its extensions. */
  propose(prefixes: Collection<P, T, W>): Collection<[P, E], T, W>;
  /** Those of `extensions` that it would have proposed. */
  validate(extensions: Collection<[P, E], T, W>): Collection<[P, E], T, W>;
}

/** A relation of `[key, value]` records, indexed for worst-case optimal joins. */
export class CollectionIndex<K, V, T = number, W = number> {
  /** Its values by key. */
  readonly values: Arranged<K, V, T, W>;
  #counts: Arranged<K, undefined, T> | undefined;

  /** Uses arrangements that exist, such as imported ones. */
  constructor(values: Arranged<K, V, T, W>, counts?: Arranged<K, undefined, T>) {
    this.values = values;
    this.#counts = counts;
  }

  /** Indexes a collection. */
  static of<K, V, T, W>(pairs: Pairs<K, V, T, W>): CollectionIndex<K, V, T, W> {
    return new CollectionIndex(plain(pairs).arrangeByKey() as Arranged<K, V, T, W>);
  }

  /** Each key, weighted by how many distinct values it has. It is built when first needed. */
  get counts(): Arranged<K, undefined, T> {
    return this.#counts ??= this.values.asCollection().distinct()
      .map((pair) => pair[0] as K & []).arrangeBySelf() as unknown as Arranged<K, undefined, T>;
  }

  /** Extends each prefix by the values under `keyOf(prefix)`. */
  extendUsing<P>(keyOf: KeySelector<P, K>, options?: LookupOptions<T>): PrefixExtender<P, V, T, W> {
    return {
      count: (prefixes, index) => countExtensions(prefixes, this.counts, keyOf, index, options),
      propose: (prefixes) => propose(prefixes, this.values, keyOf, options),
      validate: (extensions) => validate(extensions, this.values, keyOf, options),
    };
  }
}

/**
 * `[prefix, extension]` for the extensions that all `extenders` agree on. For each prefix the one
 * with fewest to offer proposes and the others validate, so the work follows the smallest.
 */
export function extend<P, E, T, W>(
  prefixes: Collection<P, T, W>,
  extenders: readonly PrefixExtender<P, E, T, W>[],
): Collection<[P, E], T, W> {
  if (extenders.length === 0) {
    throw new RangeError('Cannot add operator "extend": it has no extenders');
  }
  if (extenders.length === 1) return extenders[0].propose(prefixes);
  const counted = extenders.reduce(
    (sofar, extender, index) => extender.count(sofar, index),
    prefixes.map((prefix) => [prefix, Infinity, 0] as Counted<P>),
  );
  const [first, ...rest] = extenders.map((proposer, index) => {
    const own = counted.filter((entry) => entry[2] === index).map((entry) => entry[0] as P & []);
    return extenders.reduce(
      (proposed, other, i) => i === index ? proposed : other.validate(proposed),
      proposer.propose(own as unknown as Collection<P, T, W>),
    );
  });
  return first.concat(...rest);
}
