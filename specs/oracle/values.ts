/** Stands other data in for a scenario's integers, in the same order, so answers do not change. */

import { compare, type Data } from "../../data/values/mod.ts";

export interface Values {
  encode(n: number): Data;
  decode(value: unknown): number;
}

export const INTEGERS: Values = { encode: (n) => n, decode: (value) => value as number };

const KINDS: ((n: number) => Data)[] = [
  (n) => n,
  (n) => -n - 0.5,
  (n) => 2 ** 40 + n,
  (n) => BigInt(n),
  (n) => `${n}`,
  (n) => `a long common prefix \u{1F680} ${n}`,
  (n) => [n, "pair"],
  (n) => [[n]],
  (n) => ({ id: n, tags: ["x"] }),
  (n) => new Date(n),
  (n) => new Uint8Array([n >> 8, n]),
  (n) => new Map([[n, new Set([n])]]),
];
const SINGULAR: Data[] = [null, undefined, false, true, NaN, Infinity, "", []];

/** Values of many kinds for the integers below `size`. `choose` picks a number below its argument. */
export function mixedValues(size: number, choose: (bound: number) => number): Values {
  const singular = [...SINGULAR];
  const makers = Array.from({ length: size }, (_, n) => {
    const kind = choose(KINDS.length + 4);
    if (kind < KINDS.length || singular.length === 0) return () => KINDS[kind % KINDS.length](n);
    const [value] = singular.splice(choose(singular.length), 1);
    return () => value;
  }).sort((a, b) => compare(a(), b()));
  const sorted = makers.map((make) => make());
  return {
    // A fresh object each time, so that nothing can match by identity.
    encode: (n) => makers[n](),
    decode(value) {
      for (let low = 0, high = size; low < high;) {
        const middle = low + high >> 1, order = compare(value, sorted[middle]);
        if (order === 0) return middle;
        if (order < 0) high = middle;
        else low = middle + 1;
      }
      throw new Error(`Cannot decode ${Deno.inspect(value)}: no input held it`);
    },
  };
}
