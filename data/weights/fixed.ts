/**
 * Integer weights of a fixed width, as Rust has them: numbers up to 32 bits, bigints beyond.
 *
 * @module
 */
import { mismatch } from "../values/show.ts";
import { overflow, type Ring, type Semiring } from "./algebra.ts";

/** @internal The widths that integers come in. */
export type Bits = 8 | 16 | 32 | 64 | 128;

/** @internal The type that holds an integer of `B` bits exactly. */
export type IntegerOf<B extends Bits> = B extends 64 | 128 ? bigint : number;

type Kind = "signed" | "unsigned" | "wrapping";

function fixed<B extends Bits>(kind: Kind, bits: B): Ring<IntegerOf<B>> {
  type W = IntegerOf<B>;
  if (![8, 16, 32, 64, 128].includes(bits)) throw mismatch(bits, "a width", "8, 16, 32, 64 or 128");
  const name = `${kind}Weights(${bits})`;
  const wide = bits > 32, shift = 32 - bits;
  const from = (wide ? BigInt : Number) as unknown as (n: number) => W;
  const wrapBig = kind === "unsigned" ? BigInt.asUintN : BigInt.asIntN;
  const wrap =
    (wide
      ? (n: bigint) => wrapBig(bits, n)
      : kind === "unsigned"
      ? (n: number) => n << shift >>> shift
      : (n: number) => n << shift >> shift) as (n: unknown) => W;
  const fit = (action: string, a: W, b: W, result: unknown): W => {
    const wrapped = wrap(result);
    if (kind !== "wrapping" && wrapped !== result) throw overflow(action, a, b, name);
    return wrapped;
  };
  // The low bits of a 32-bit product are lost in a double, and a wrapping product needs just those.
  const times = kind === "wrapping" && !wide ? Math.imul : (a: number, b: number) => a * b;
  const zero = from(0), minusOne = from(-1);
  const multiply = (a: W, b: W): W => fit("multiply", a, b, times(a as number, b as number));
  return {
    name,
    zero,
    one: from(1),
    plus: (a, b) => fit("add", a, b, (a as number) + (b as number)),
    isZero: (w) => w === zero,
    negate: (w) => multiply(w, minusOne),
    multiply,
    validate(w) {
      if (typeof w !== typeof zero || wrap(w) !== w) {
        throw mismatch(w, "a weight", `a whole ${typeof zero} that fits ${name}`);
      }
    },
  };
}

/** Signed weights of `bits` bits. An overflow throws a `RangeError`. */
export function signedWeights<B extends Bits>(bits: B): Ring<IntegerOf<B>> {
  return fixed("signed", bits);
}

/** Unsigned weights of `bits` bits, which cannot be negated. An overflow throws a `RangeError`. */
export function unsignedWeights<B extends Bits>(bits: B): Semiring<IntegerOf<B>> {
  const { negate: _, ...semiring } = fixed("unsigned", bits);
  return semiring;
}

/** Signed weights of `bits` bits that wrap around on overflow. */
export function wrappingWeights<B extends Bits>(bits: B): Ring<IntegerOf<B>> {
  return fixed("wrapping", bits);
}
