/**
 * Logarithms and powers of decimals. Each is summed as a series in fixed point, with places to spare,
 * and rounded to the scale that PostgreSQL picks from an estimate of the result's size.
 *
 * @module
 */

import {
  checkSize,
  type Decimal,
  decimalText,
  resultScale,
  round,
  signOf,
  subtract,
  tenTo,
} from "../types/decimal.ts";
import { divisionByZero, outOfRange } from "../types/error.ts";
import { magnitude, roundedQuotient } from "../types/integers.ts";

const SPARE = 25;
const ONE: Decimal = { units: 1n, scale: 0 };
// The most digits before the point that a power may have. PostgreSQL's `exp` has much the same.
const LARGEST = 2606;

/** About the logarithm to base ten of a value's size, however large it is. */
function digitsOf({ units, scale }: Decimal): number {
  // PostgreSQL reads four digits in base 10,000, which decides the scale just below a power of ten.
  const digits = String(magnitude(units)),
    head = digits.slice(0, 13 + ((digits.length - scale - 1) & 3));
  return Math.log10(Number(head)) + (digits.length - head.length - scale);
}

/** About the place of the first digit of `ln(x)`. */
function sizeOfLogarithm(x: Decimal): number {
  const excess = subtract(x, ONE);
  if (excess.units === 0n) return 0;
  if (magnitude(excess.units) * 10n <= tenTo(excess.scale)) {
    return String(magnitude(excess.units)).length - 1 - excess.scale;
  }
  return Math.trunc(Math.log10(Math.abs(digitsOf(x) * Math.LN10)));
}

/** `ln((1 + z) / (1 - z))` for a small `z`, where `one` stands for 1. */
function logarithmOfRatio(z: bigint, one: bigint): bigint {
  let sum = 0n;
  for (let power = z, n = 1n; power !== 0n; power = power * z * z / one / one, n += 2n) {
    sum += power / n;
  }
  return 2n * sum;
}

/** `ln(x)`, to about that many places. */
function fixedLogarithm(x: Decimal, places: number): bigint {
  const one = tenTo(places), halvings = BigInt(Math.round(digitsOf(x) / Math.LOG10E / Math.LN2));
  const top = halvings < 0n ? x.units << -halvings : x.units;
  const bottom = halvings > 0n ? tenTo(x.scale) << halvings : tenTo(x.scale);
  return logarithmOfRatio((top - bottom) * one / (top + bottom), one) +
    halvings * logarithmOfRatio(one / 3n, one);
}

/** `exp(x)` at `scale`, where the result has about `size` digits before its point. */
function exponentialAt(x: (places: number) => bigint, size: number, scale: number): Decimal {
  if (size > LARGEST) throw outOfRange("numeric");
  if (size < -scale - 2) return { units: 0n, scale };
  const places = scale + Math.max(0, Math.ceil(size)) + SPARE,
    one = tenTo(places),
    small = x(places) >> 16n;
  let sum = 0n;
  for (let term = one, n = 1n; term !== 0n; term = term * small / one / n++) sum += term;
  for (let i = 0; i < 16; i++) sum = sum * sum / one;
  return round({ units: sum, scale: places }, scale);
}

/** `exp(x)`. */
export function exponential(x: Decimal): Decimal {
  const size = Number(decimalText(x)) * Math.LOG10E;
  return exponentialAt((places) => round(x, places).units, size, resultScale(Math.trunc(size), x));
}

/** `ln(x)`, for `x` above zero. */
export function naturalLogarithm(x: Decimal): Decimal {
  const scale = resultScale(sizeOfLogarithm(x), x);
  return round({ units: fixedLogarithm(x, scale + SPARE), scale: scale + SPARE }, scale);
}

/** `log(base, x)`, for both above zero. */
export function logarithm(base: Decimal, x: Decimal): Decimal {
  if (signOf(subtract(base, ONE)) === 0) throw divisionByZero();
  const scale = resultScale(sizeOfLogarithm(x) - sizeOfLogarithm(base), base, x);
  const places = scale + SPARE + 2 * Math.max(0, -sizeOfLogarithm(base));
  return {
    units: roundedQuotient(fixedLogarithm(x, places) * tenTo(scale), fixedLogarithm(base, places)),
    scale,
  };
}

/** `base ^ exponent`, where that is a real number. */
export function raise(base: Decimal, exponent: Decimal): Decimal {
  const count = exponent.units / tenTo(exponent.scale),
    whole = exponent.units % tenTo(exponent.scale) === 0n;
  if (base.units === 0n) {
    const scale = whole ? resultScale(0, base, exponent) : 16;
    return { units: exponent.units === 0n ? tenTo(scale) : 0n, scale };
  }
  const size = digitsOf(base) * Number(decimalText(exponent)) || 0;
  const scale = resultScale(Math.trunc(size), base, exponent), times = magnitude(count);
  if (whole && Number(times) * (String(base.units).length + base.scale) <= 300000) {
    const top = base.units ** times, bottom = tenTo(base.scale * Number(times));
    const units = count < 0n
      ? roundedQuotient(bottom * tenTo(scale), top)
      : roundedQuotient(top * tenTo(scale), bottom);
    return checkSize({ units, scale });
  }
  const extra = String(times).length, positive = { ...base, units: magnitude(base.units) };
  const product = (places: number) =>
    fixedLogarithm(positive, places + extra) * exponent.units / tenTo(exponent.scale + extra);
  const { units } = exponentialAt(product, size, scale);
  return { units: base.units < 0n && times % 2n === 1n ? -units : units, scale };
}
