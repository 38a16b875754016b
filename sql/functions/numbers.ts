/** The arithmetic and functions of integers and floats. */

import type { Arithmetic } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { divisionByZero, outOfRange } from "../types/error.ts";
import { checkFloat, roundToEven } from "../types/floats.ts";
import {
  addWholes,
  checkInteger,
  limitOf,
  magnitude,
  multiplyWholes,
  negate,
  subtractWholes,
  type Whole,
  whole,
} from "../types/integers.ts";
import type { Kind } from "../types/type.ts";
import { applying, badArgument, generic, type Overload, partial, total } from "./overload.ts";

/** The greatest common divisor. */
export function gcd(a: bigint, b: bigint): bigint {
  while (b !== 0n) [a, b] = [b, a % b];
  return magnitude(a);
}

function quotient(a: Whole, b: Whole): Whole {
  if (b === 0) throw divisionByZero();
  return typeof a === "number" && typeof b === "number"
    ? Math.trunc(a / b) + 0
    : whole(BigInt(a) / BigInt(b));
}

function remainder(a: Whole, b: Whole): Whole {
  if (b === 0) throw divisionByZero();
  return typeof a === "number" && typeof b === "number" ? a % b + 0 : whole(BigInt(a) % BigInt(b));
}

function integerFunctions(kind: Kind, bits: number): Overload[] {
  const unary = `(${kind}): ${kind}`, binary = `(${kind}, ${kind}): ${kind}`;
  const checked = (names: string, step: Arithmetic["step"], code: (a: Whole, b: Whole) => Whole) =>
    generic(names + binary, (args, type, name) => {
      // A division that cannot fail can be a join's key, and can filter rows before a join.
      const divisor = step === "quotient" || step === "%" ? fold(args[1]) : undefined;
      const isSafe = divisor?.kind === "constant" && Number(divisor.value) > 0;
      return applying(name, args, type, (a: Whole, b: Whole) => checkInteger(code(a, b), kind), {
        partial: !isSafe,
        arithmetic: { step, limit: limitOf(kind) },
      });
    });
  const wrapping = (signature: string, code: (a: bigint, b: bigint) => bigint) =>
    total(
      signature,
      (a: Whole, b: Whole = 0) => whole(BigInt.asIntN(bits, code(BigInt(a), BigInt(b)))),
    );
  const bitwise = (
    symbol: string,
    small: (a: number, b: number) => number,
    large: (a: bigint, b: bigint) => bigint,
  ) => bits < 64 ? total(symbol + binary, small) : wrapping(symbol + binary, large);
  const exact = (name: string, code: (a: bigint, b: bigint) => bigint) =>
    partial(
      name + binary,
      (a: Whole, b: Whole) => checkInteger(whole(code(BigInt(a), BigInt(b))), kind),
    );
  const shifts = bits < 64 ? 31n : 63n;
  return [
    checked("+", "+", addWholes),
    checked("-", "-", subtractWholes),
    checked("*", "*", multiplyWholes),
    checked("/", "quotient", quotient),
    checked("% mod", "%", remainder),
    generic(`+${unary}`, ([x]) => x),
    partial(`-${unary}`, (a: Whole) => checkInteger(negate(a), kind), {
      arithmetic: { step: "*", operand: -1, limit: limitOf(kind) },
    }),
    partial(`@ abs${unary}`, (a: Whole) => a < 0 ? checkInteger(negate(a), kind) : a),
    bitwise("&", (a, b) => a & b, (a, b) => a & b),
    bitwise("|", (a, b) => a | b, (a, b) => a | b),
    bitwise("#", (a, b) => a ^ b, (a, b) => a ^ b),
    wrapping(`~${unary}`, (a) => ~a),
    wrapping(`<<(${kind}, int4): ${kind}`, (a, b) => a << (b & shifts)),
    wrapping(`>>(${kind}, int4): ${kind}`, (a, b) => a >> (b & shifts)),
    ...bits === 16 ? [] : [
      exact("gcd", gcd),
      exact("lcm", (a, b) => a === 0n ? a : magnitude(a * b) / gcd(a, b)),
      ...[["to_hex", 16], ["to_oct", 8], ["to_bin", 2]].map(([name, base]) =>
        total(
          `${name}(${kind}): text`,
          (a: Whole) => BigInt.asUintN(bits, BigInt(a)).toString(base as number),
        )
      ),
    ],
  ];
}

const { isFinite } = Number;

function floatOperators(pair: string, kind: Kind): Overload[] {
  const declare = (step: Arithmetic["step"], code: (a: number, b: number) => number) =>
    partial(
      `${step}(${pair}): ${kind}`,
      code,
      kind === "float4" ? {} : { arithmetic: { step, limit: Number.MAX_VALUE } },
    );
  return [
    declare("+", (a, b) => checkFloat(a + b, kind, isFinite(a) && isFinite(b), false)),
    declare("-", (a, b) => checkFloat(a - b, kind, isFinite(a) && isFinite(b), false)),
    declare("*", (a, b) => checkFloat(a * b, kind, isFinite(a) && isFinite(b), a !== 0 && b !== 0)),
    declare("/", (a, b) => {
      if (b === 0 && a === a) throw divisionByZero();
      return checkFloat(a / b, kind, isFinite(a), a !== 0 && isFinite(b));
    }),
  ];
}

/** Throws unless a value with this sign has a logarithm. */
export function checkLogarithm(sign: number): void {
  if (sign <= 0) {
    throw badArgument(
      "take a logarithm",
      `the number is ${sign < 0 ? "negative" : "zero"}`,
      "2201E",
    );
  }
}

/** Throws unless a value with this sign has a square root. */
export function checkRoot(sign: number): void {
  if (sign < 0) throw badArgument("take a square root", "the number is negative", "2201F");
}

/** Throws unless a base with this sign can be raised to an exponent with that. */
export function checkPower(base: number, exponent: number, fractional: boolean): void {
  if (base === 0 && exponent < 0) {
    throw badArgument("raise zero to a negative power", "it is undefined", "2201F");
  }
  if (base < 0 && fractional) {
    throw badArgument("raise a negative number to a fraction", "the result is complex", "2201F");
  }
}

/** `power` of floats. */
export function power(a: number, b: number): number {
  checkPower(a, b, isFinite(b) && !Number.isInteger(b));
  // C gives 1 where JavaScript gives NaN.
  if (a === 1 || (a === -1 && Math.abs(b) === Infinity)) return 1;
  const finite = isFinite(a) && isFinite(b);
  return checkFloat(a ** b, "float8", finite, finite && a !== 0);
}

/** `width_bucket`, given the order of the bounds, of the operand to each, and its share of the range. */
export function bucket(
  direction: number,
  toLow: number,
  toHigh: number,
  count: number,
  share: () => number,
): Whole {
  if (count <= 0 || !(Math.abs(direction) > 0)) {
    throw badArgument(
      "find a bucket",
      "the bounds must be finite and differ, and the count be above zero",
      "2201G",
    );
  }
  if (toLow !== toLow ? direction < 0 : toLow * direction < 0) return 0;
  return toHigh * direction < 0
    ? Math.min(share(), count - 1) + 1
    : checkInteger(count + 1, "int4");
}

function floatFunctions(): Overload[] {
  const plain = (names: string, code: (x: number) => number) =>
    total(`${names}(float8): float8`, (x: number) => code(x) + 0);
  const guarded = (names: string, check: (x: number) => void, code: (x: number) => number) =>
    partial(`${names}(float8): float8`, (x: number) => (check(x), code(x) + 0));
  const bounded = (name: string, code: (x: number) => number) =>
    partial(`${name}(float8): float8`, (x: number) => {
      const y = code(x);
      if (y !== y && x === x) throw outOfRange(`the argument of ${name} is`);
      return y + 0;
    });
  const scaled = (name: string, code: (x: number) => number) =>
    partial(
      `${name}(float8): float8`,
      (x: number) => checkFloat(code(x), "float8", isFinite(x), x !== 0 && isFinite(x)),
    );
  return [
    plain("ceil ceiling", Math.ceil),
    plain("floor", Math.floor),
    plain("round", roundToEven),
    plain("trunc", Math.trunc),
    plain("sign", (x) => Math.sign(x) || 0),
    plain("||/ cbrt", Math.cbrt),

    ...(["atan", "sinh", "cosh", "tanh", "asinh"] as const).map((name) => plain(name, Math[name])),
    ...(["sin", "cos", "tan", "asin", "acos", "acosh", "atanh"] as const).map((name) =>
      bounded(name, Math[name])
    ),
    bounded("cot", (x) => 1 / Math.tan(x)),
    guarded("|/ sqrt", checkRoot, Math.sqrt),
    guarded("ln", checkLogarithm, Math.log),
    guarded("log log10", checkLogarithm, Math.log10),
    scaled("exp", Math.exp),
    scaled("degrees", (x) => x / (Math.PI / 180)),
    scaled("radians", (x) => x * (Math.PI / 180)),
    partial("^ power pow(float8, float8): float8", power),
    total("atan2(float8, float8): float8", (y: number, x: number) => Math.atan2(y, x) + 0),
    total("pi(): float8", () => Math.PI),
    total("random(): float8", Math.random, { volatile: true }),
    partial("random(int4, int4): int4", (low: number, high: number) => {
      if (low > high) {
        throw badArgument("choose a random number", "the lower bound is above the upper");
      }
      return low + Math.floor(Math.random() * (high - low + 1));
    }, { volatile: true }),
    partial(
      "width_bucket(float8, float8, float8, int4): int4",
      (x: number, low: number, high: number, count: number) =>
        bucket(
          isFinite(low) && isFinite(high) ? Math.sign(high - low) : NaN,
          x - low,
          x - high,
          count,
          () => Math.trunc(count * ((x - low) / (high - low))),
        ),
    ),
  ];
}

/** The functions and operators of integers and floats. */
export function numberFunctions(): Overload[] {
  return [
    ...integerFunctions("int2", 16),
    ...integerFunctions("int4", 32),
    ...integerFunctions("int8", 64),
    ...floatOperators("float4, float4", "float4"),
    ...["float8, float8", "float4, float8", "float8, float4"].flatMap((pair) =>
      floatOperators(pair, "float8")
    ),
    ...["float4", "float8"].flatMap((kind) => [
      generic(`+(${kind}): ${kind}`, ([x]) => x),
      total(`-(${kind}): ${kind}`, (x: number) => 0 - x),
      total(`@ abs(${kind}): ${kind}`, Math.abs),
    ]),
    ...floatFunctions(),
  ];
}
