import { fromText, toText } from "./json.ts";
import type { Lattice } from "./lattice.ts";
import { show } from "../data/values/show.ts";

/** A lattice broke a law. */
export class LatticeLawError extends Error {
  /** `"LatticeLawError"`. */
  override readonly name = "LatticeLawError";
  /** The law, in words, about values called a, b and c. */
  readonly law: string;
  /** The values a, b and c, as many as the law speaks of. */
  readonly values: readonly unknown[];

  /** Made by `checkLattice`. */
  constructor(lattice: string, law: string, values: readonly unknown[], options?: ErrorOptions) {
    const named = values.map((value, i) => `${"abc"[i]} = ${show(value)}`).join(", ");
    const thrown = options ? ` (it threw ${options.cause})` : "";
    super(`Cannot use ${lattice} as a lattice: "${law}" fails for ${named}${thrown}`, options);
    this.law = law;
    this.values = values;
  }
}

/** A law by name. The test's number of parameters is the number of values that it speaks of. */
export type Law<T> = readonly [name: string, holds: (a: T, b: T, c: T) => boolean];

/** The laws of `l`, the more basic first, so that the first one broken is nearest to the cause. */
export function lawsOf<T>(l: Lattice<T>): Law<T>[] {
  const le = (a: T, b: T): boolean => l.lessEqual(a, b);
  const same = (a: T, b: T): boolean => l.compare(a, b) === 0;
  const valid = (a: T): boolean => (l.validate?.(a), true);
  return [
    ["validate accepts a", (a) => valid(a)],
    ["lessEqual is reflexive", (a) => le(a, a)],
    ["minimum is at or before a", (a) => le(l.minimum, a)],
    ["maximum is at or after a", (a) => l.maximum === undefined || le(a, l.maximum)],
    [
      "compare is antisymmetric",
      (a, b) => Math.sign(l.compare(a, b)) === -Math.sign(l.compare(b, a)),
    ],
    ["compare is 0 only when a <= b and b <= a", (a, b) => same(a, b) === (le(a, b) && le(b, a))],
    ["compare agrees with lessEqual", (a, b) => !le(a, b) || l.compare(a, b) <= 0],
    ["a total order relates any a and b", (a, b) => !l.total || le(a, b) || le(b, a)],
    ["lessEqual is transitive", (a, b, c) => !le(a, b) || !le(b, c) || le(a, c)],
    [
      "compare is transitive",
      (a, b, c) => l.compare(a, b) > 0 || l.compare(b, c) > 0 || l.compare(a, c) <= 0,
    ],
    ["join and meet give valid values", (a, b) => valid(l.join(a, b)) && valid(l.meet(a, b))],
    ["join is at or after both", (a, b) => le(a, l.join(a, b)) && le(b, l.join(a, b))],
    ["meet is at or before both", (a, b) => le(l.meet(a, b), a) && le(l.meet(a, b), b)],
    ["a <= b exactly when join gives b", (a, b) => le(a, b) === same(l.join(a, b), b)],
    ["a <= b exactly when meet gives a", (a, b) => le(a, b) === same(l.meet(a, b), a)],
    ["join is commutative", (a, b) => same(l.join(a, b), l.join(b, a))],
    ["meet is commutative", (a, b) => same(l.meet(a, b), l.meet(b, a))],
    ["join is the least upper bound", (a, b, c) => !le(a, c) || !le(b, c) || le(l.join(a, b), c)],
    [
      "meet is the greatest lower bound",
      (a, b, c) => !le(c, a) || !le(c, b) || le(c, l.meet(a, b)),
    ],
    ["join is associative", (a, b, c) => same(l.join(l.join(a, b), c), l.join(a, l.join(b, c)))],
    ["meet is associative", (a, b, c) => same(l.meet(l.meet(a, b), c), l.meet(a, l.meet(b, c)))],
    [
      "in a planar order, a <= c puts whatever sorts between them after a or before c",
      (a, b, c) =>
        !l.planar || !le(a, c) || l.compare(a, b) > 0 || l.compare(b, c) > 0 || le(a, b) ||
        le(b, c),
    ],
    [
      "if a precedesAllLater and b sorts after it, a <= b",
      (a, b) => !l.precedesAllLater?.(a) || l.compare(a, b) > 0 || le(a, b),
    ],
    ["decode undoes encode", (a) => !l.encode && !l.decode || same(fromText(l, toText(l, a)), a)],
  ];
}

/**
 * Tests the lattice laws on every pair and triple of `samples` and the bounds, and throws a
 * `LatticeLawError` for the first one broken. The time is cubic: a few dozen samples do well.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { checkLattice, type Lattice } from "@tideline/dataflow/lattice";
 *
 * const flags: Lattice<number> = {
 *   name: "flags",
 *   minimum: 0,
 *   total: false,
 *   lessEqual: (a, b) => (a & b) === a,
 *   compare: (a, b) => a - b,
 *   join: (a, b) => a | b,
 *   meet: (a, b) => a & b,
 * };
 * checkLattice(flags, [1, 2, 3, 4]);
 * assert.throws(() => checkLattice({ ...flags, join: Math.max }, [1, 2]), /a = 1, b = 2/);
 * ```
 */
export function checkLattice<T>(lattice: Lattice<T>, samples: Iterable<NoInfer<T>>): void {
  const values = [...samples];
  if (values.length === 0) {
    throw new RangeError(`Cannot check ${lattice.name}: there are no samples`);
  }
  values.push(lattice.minimum);
  if (lattice.maximum !== undefined) values.push(lattice.maximum);
  for (const [law, holds] of lawsOf(lattice)) {
    const visit = (chosen: T[]): void => {
      if (chosen.length < holds.length) return values.forEach((value) => visit([...chosen, value]));
      try {
        if (holds(chosen[0], chosen[1], chosen[2])) return;
      } catch (cause) {
        throw new LatticeLawError(lattice.name, law, chosen, { cause });
      }
      throw new LatticeLawError(lattice.name, law, chosen);
    };
    visit([]);
  }
}
