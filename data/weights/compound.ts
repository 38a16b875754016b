/**
 * Weights that are not one integer: presence, tuples and vectors, and products of unlike weights.
 *
 * @module
 */
import { mismatch } from "../values/show.ts";
import type { Abelian, Algebra, Monoid, Ring } from "./algebra.ts";

/** @internal One algebra for each part of the tuple `W`. */
export type AlgebrasOf<W extends readonly unknown[]> = { [I in keyof W]: Algebra<W[I]> };

/** Says only that a record has occurred: it is never zero, and so is never taken back. */
export const present: Algebra<true> = {
  name: "present",
  one: true,
  plus: () => true,
  isZero: () => false,
  multiply: () => true,
  validate(w) {
    if (w !== true) throw mismatch(w, "a weight", "true, the only weight of present");
  },
};

/** Tuples that add and multiply part by part, such as a count with a sum. */
export function tupleWeights<W extends unknown[]>(
  ...parts: { [I in keyof W]: Ring<W[I]> }
): Ring<Readonly<W>>;
/** Tuples that have each optional member of an algebra if all their parts do. */
export function tupleWeights<W extends unknown[]>(...parts: AlgebrasOf<W>): Algebra<Readonly<W>>;
export function tupleWeights(...parts: Algebra<unknown>[]): unknown {
  const name = `tupleWeights(${parts.map((part) => part.name).join(", ")})`;
  const all = (member: keyof Algebra<unknown>): true | undefined =>
    parts.every((part) => part[member] !== undefined) || undefined;
  return {
    name,
    zero: all("zero") && parts.map((part) => part.zero),
    one: all("one") && parts.map((part) => part.one),
    plus: (a, b) => parts.map((part, i) => part.plus(a[i], b[i])),
    isZero: (w) => parts.every((part, i) => part.isZero(w[i])),
    negate: all("negate") && ((w) => parts.map((part, i) => part.negate!(w[i]))),
    multiply: all("multiply") && ((a, b) => parts.map((part, i) => part.multiply!(a[i], b[i]))),
    validate(w) {
      if (!Array.isArray(w) || w.length !== parts.length) {
        throw mismatch(w, "a weight", `an array of ${parts.length} parts for ${name}`);
      }
      parts.forEach((part, i) => part.validate?.(w[i]));
    },
  } satisfies Algebra<readonly unknown[]>;
}

/** Arrays of any length that add part by part; the shorter one is extended. */
export function vectorWeights<W>(part: Abelian<W>): Abelian<readonly W[]>;
/** Arrays of weights that cannot be negated. */
export function vectorWeights<W>(part: Algebra<W>): Monoid<readonly W[]>;
export function vectorWeights<W>(part: Algebra<W>): Monoid<readonly W[]> {
  const name = `vectorWeights(${part.name})`;
  return {
    name,
    zero: [],
    plus(a, b) {
      const short = a.length < b.length ? a : b, sum = (short === a ? b : a).slice();
      for (let i = 0; i < short.length; i++) sum[i] = part.plus(sum[i], short[i]);
      return sum;
    },
    isZero(w) {
      for (let i = 0; i < w.length; i++) if (!part.isZero(w[i])) return false;
      return true;
    },
    negate: part.negate && ((w) => w.map((x) => part.negate!(x))),
    validate(w) {
      if (!Array.isArray(w)) throw mismatch(w, "a weight", `an array for ${name}`);
      for (const x of w) part.validate?.(x);
    },
  };
}

/** A product of weights of types `A` and `B`, which may be of a third type. */
export interface Multiplication<A, B, C> {
  /** The algebra of the products. */
  readonly weights: Algebra<C>;
  /** The product, which must distribute over both additions. */
  multiply(a: A, b: B): C;
}

/** An algebra's own product. */
export function times<W>(weights: Algebra<W>): Multiplication<W, W, W> {
  if (!weights.multiply) throw new TypeError(`Cannot multiply ${weights.name}: it has no product`);
  return { weights, multiply: (a, b) => weights.multiply!(a, b) };
}

/** `present` times any weight is that weight. */
export function presentTimes<W>(weights: Algebra<W>): Multiplication<true, W, W> {
  return { weights, multiply: (_, w) => w };
}

/** Multiplies every part of a tuple by one factor. */
export function scaleTuple<F, W extends unknown[]>(
  ...parts: { [I in keyof W]: Multiplication<W[I], F, W[I]> } & Multiplication<never, F, unknown>[]
): Multiplication<Readonly<W>, F, Readonly<W>> {
  const each = parts as Multiplication<unknown, F, unknown>[];
  return {
    weights: tupleWeights(...each.map((part) => part.weights)) as Algebra<Readonly<W>>,
    multiply: (w, factor) => each.map((part, i) => part.multiply(w[i], factor)) as W,
  };
}

/** Multiplies every part of a vector by one factor. */
export function scaleVector<A, F, C>(
  part: Multiplication<A, F, C>,
): Multiplication<readonly A[], F, readonly C[]> {
  return {
    weights: vectorWeights(part.weights),
    multiply: (w, factor) => w.map((x) => part.multiply(x, factor)),
  };
}
