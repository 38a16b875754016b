import { mismatch } from "../values/show.ts";

/**
 * How the weights of updates combine. Weights are data that never changes. Addition must be
 * associative and commutative; an operator that needs one of the optional members says so.
 */
export interface Algebra<W> {
  /** What error messages call it. */
  readonly name: string;
  /** The sum of two weights. */
  plus(a: W, b: W): W;
  /** Whether an update of this weight changes nothing, and can be dropped. */
  isZero(w: W): boolean;
  /** The weight that adds nothing. */
  readonly zero?: W;
  /** The weight of one plain insertion. */
  readonly one?: W;
  /** The weight that cancels `w`. */
  negate?(w: W): W;
  /** The weight of a joined pair of updates. */
  multiply?(a: W, b: W): W;
  /** Throws, with the cause, unless `w` is a weight of this algebra. */
  validate?(w: unknown): void;
}

/** Weights with a zero. */
export interface Monoid<W> extends Algebra<W> {
  /** The weight that adds nothing. */
  readonly zero: W;
}

/** Weights that can be taken back. */
export interface Abelian<W> extends Monoid<W> {
  /** The weight that cancels `w`. */
  negate(w: W): W;
}

/** Weights that can be joined. */
export interface Semiring<W> extends Monoid<W> {
  /** The weight of one plain insertion. */
  readonly one: W;
  /** The weight of a joined pair of updates. */
  multiply(a: W, b: W): W;
}

/** Weights that every operator accepts. */
export type Ring<W> = Abelian<W> & Semiring<W>;

/** The error for arithmetic whose result does not fit the algebra called `name`. */
export function overflow(action: string, a: unknown, b: unknown, name: string): RangeError {
  return new RangeError(
    `Cannot ${action} weights ${a} and ${b}: the result does not fit ${name} (bigIntegers has no limit)`,
  );
}

class SafeIntegers implements Ring<number> {
  readonly name = "integers";
  readonly zero = 0;
  readonly one = 1;

  plus(a: number, b: number): number {
    const sum = a + b;
    if ((sum | 0) === sum) return sum | 0;
    return this.#checked("add", a, b, sum);
  }

  isZero(w: number): boolean {
    return w === 0;
  }

  negate(w: number): number {
    return 0 - w;
  }

  multiply(a: number, b: number): number {
    const product = a * b;
    if ((product | 0) === product) return product | 0;
    return this.#checked("multiply", a, b, product);
  }

  validate(w: unknown): void {
    if (!Number.isSafeInteger(w)) throw mismatch(w, "a weight", "a safe integer");
  }

  #checked(action: string, a: number, b: number, result: number): number {
    if (Number.isSafeInteger(result)) return result;
    this.validate(a);
    this.validate(b);
    throw overflow(action, a, b, "the safe integers");
  }
}

/** The default weights: safe integers. A fraction or an overflow throws a `RangeError`. */
export const integers: Ring<number> = /* @__PURE__ */ new SafeIntegers();

/** Integer weights of any size. */
export const bigIntegers: Ring<bigint> = {
  name: "bigIntegers",
  zero: 0n,
  one: 1n,
  plus: (a, b) => a + b,
  isZero: (w) => w === 0n,
  negate: (w) => -w,
  multiply: (a, b) => a * b,
  validate(w) {
    if (typeof w !== "bigint") throw mismatch(w, "a weight", "a bigint");
  },
};
