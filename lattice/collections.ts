/**
 * Sets and maps that only grow.
 *
 * Invariant: a value is an array in strictly ascending order of member or key, so equal values have
 * one form and every operation is a binary search or one merge.
 *
 * @module
 */
import { parseJson } from "./json.ts";
import type { Lattice } from "./lattice.ts";
import { upperBound } from "./minimal.ts";
import { decodeValue, encodeValue, entriesOf, field, items } from "./shape.ts";
import { mismatch, show } from "../data/values/show.ts";

/** Sets ordered by inclusion. A set is an ascending array. */
export interface SetLattice<T> extends Lattice<readonly T[]> {
  /** The set of these members, which may be in any order and repeat. */
  of(members: Iterable<T>): readonly T[];
  /** Whether `member` is in `set`. */
  has(set: readonly T[], member: T): boolean;
  /** `set` with `member` added. */
  insert(set: readonly T[], member: T): readonly T[];
}

/** @internal The entries of a map, ascending by key. */
export type Entries<K, V> = readonly (readonly [K, V])[];

/** Maps ordered key by key, where a missing key is below every value. */
export interface MapLattice<K, V> extends Lattice<Entries<K, V>> {
  /** The map of these entries, in any order. Of two with one key, the later wins. */
  of(entries: Iterable<readonly [K, V]>): Entries<K, V>;
  /** The value of `key`, if it has one. */
  get(map: Entries<K, V>, key: K): V | undefined;
  /** `map` with `key` set to `value`, even if that is below its old value. */
  insert(map: Entries<K, V>, key: K, value: V): Entries<K, V>;
}

/** What sets and maps share. `keys` sorts the items; `values` relates two items of one key. */
function sortedItems<I>(
  name: string,
  keys: Pick<Lattice<I>, "compare">,
  values: Pick<Lattice<I>, "lessEqual" | "compare" | "join" | "meet" | "validate">,
): Lattice<readonly I[]> & {
  of(items: Iterable<I>): readonly I[];
  find(sorted: readonly I[], probe: I): I | undefined;
} {
  const find = (sorted: readonly I[], probe: I): I | undefined => {
    const end = upperBound(keys, sorted, probe);
    return end > 0 && keys.compare(sorted[end - 1], probe) === 0 ? sorted[end - 1] : undefined;
  };
  const merge = (a: readonly I[], b: readonly I[], how: "join" | "meet"): I[] => {
    const merged: I[] = [];
    for (let i = 0, j = 0; i < a.length || j < b.length;) {
      const order = j === b.length ? -1 : i === a.length ? 1 : keys.compare(a[i], b[j]);
      if (order === 0) merged.push(values[how](a[i], b[j]));
      else if (how === "join") merged.push(order < 0 ? a[i] : b[j]);
      if (order <= 0) i++;
      if (order >= 0) j++;
    }
    return merged;
  };
  return {
    name,
    minimum: [],
    total: false,
    recordsWork: true,
    find,
    of(unsorted) {
      const all = [...unsorted];
      for (const item of all) values.validate?.(item);
      return all.sort((a, b) => keys.compare(a, b))
        .filter((item, i) => i === all.length - 1 || keys.compare(item, all[i + 1]) !== 0);
    },
    lessEqual: (a, b) =>
      a.length <= b.length && a.every((item) => {
        const match = find(b, item);
        return match !== undefined && values.lessEqual(item, match);
      }),
    compare(a, b) {
      // A value below another has fewer keys, or the same keys and a smaller value.
      let order = a.length - b.length;
      for (let i = 0; order === 0 && i < a.length; i++) {
        order = keys.compare(a[i], b[i]) || values.compare(a[i], b[i]);
      }
      return order;
    },
    join: (a, b) => merge(a, b, "join"),
    meet: (a, b) => merge(a, b, "meet"),
    validate(x) {
      const expected = "an ascending array without repeats (the lattice's of() makes one)";
      if (!Array.isArray(x)) throw mismatch(x, name, expected);
      for (let i = 0; i < x.length; i++) {
        values.validate?.(x[i]);
        if (i > 0 && keys.compare(x[i - 1], x[i]) >= 0) throw mismatch(x, name, expected);
      }
    },
  };
}

/** Sets of values of `members`: join is union and meet is intersection. */
export function setLattice<T>(members: Lattice<T>): SetLattice<T> {
  const { find, ...sets } = sortedItems<T>(`setLattice(${members.name})`, members, {
    lessEqual: () => true,
    compare: () => 0,
    join: (a) => a,
    meet: (a) => a,
    validate: (x) => members.validate?.(x),
  });
  return {
    ...sets,
    has: (set, member) => find(set, sets.of([member])[0]) !== undefined,
    insert: (set, member) => sets.join(set, sets.of([member])),
    encode: (set) => ({ set: set.map((member) => encodeValue(members, member)) }),
    decode: (json) =>
      sets.of(field(json, "set", (set) => items(set, (item) => decodeValue(members, item)))),
  };
}

/**
 * Maps from `keys` to `values`. A join keeps every key and a meet only the shared ones, so a meet
 * forgets a worker that one side has not heard of: track workers with `Watermarks` instead.
 */
export function mapLattice<K, V>(keys: Lattice<K>, values: Lattice<V>): MapLattice<K, V> {
  type Entry = readonly [K, V];
  const name = `mapLattice(${keys.name}, ${values.name})`;
  const byKey = { compare: (a: Entry, b: Entry) => keys.compare(a[0], b[0]) };
  const { find, ...maps } = sortedItems<Entry>(name, byKey, {
    lessEqual: (a, b) => values.lessEqual(a[1], b[1]),
    compare: (a, b) => values.compare(a[1], b[1]),
    join: (a, b) => [a[0], values.join(a[1], b[1])],
    meet: (a, b) => [a[0], values.meet(a[1], b[1])],
    validate(x) {
      if (!Array.isArray(x) || x.length !== 2) throw mismatch(x, "an entry", "[key, value]");
      keys.validate?.(x[0]);
      values.validate?.(x[1]);
    },
  });
  const keyText = (key: K): string => {
    const json = encodeValue(keys, key);
    if (typeof json !== "object") return String(json);
    throw new TypeError(`Cannot write the key ${show(key)}: JSON keys are strings or numbers`);
  };
  const keyOf = (key: string): K => {
    const quoted = typeof encodeValue(keys, keys.minimum) === "string";
    return decodeValue(keys, quoted ? key : parseJson(key));
  };
  return {
    ...maps,
    get: (map, key) => find(map, maps.of([[key, values.minimum]])[0])?.[1],
    insert: (map, key, value) => maps.of([...map, [key, value]]),
    encode: (map) => ({ map: new Map(map.map(([k, v]) => [keyText(k), encodeValue(values, v)])) }),
    decode: (json) =>
      maps.of(field(
        json,
        "map",
        (map) => entriesOf(map, (key, part): Entry => [keyOf(key), decodeValue(values, part)]),
      )),
  };
}
