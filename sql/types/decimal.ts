/**
 * Exact decimals, with the scales that PostgreSQL gives to results.
 *
 * This is the general path, on bigints. Values whose scale is known from their type are added,
 * multiplied and compared as plain integers, and never come here.
 *
 * @module
 */

import { divisionByZero, invalidInput, outOfRange, SqlError } from "./error.ts";
import { readSpecial } from "./floats.ts";
import { magnitude, readInteger, roundedQuotient, SAFE, type Whole, whole } from "./integers.ts";
import { type Cell, type SqlType, typeName } from "./type.ts";

/** The value `units / 10^scale`. The scale is never negative. */
export interface Decimal {
  readonly units: bigint;
  readonly scale: number;
}

/** A value of `numeric`. A number is `NaN` or an infinity. */
export type Numeric = Decimal | number;

const MAX_SCALE = 16383;
const MAX_DIGITS = 131072;
const ONES = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
const POINTS = /* @__PURE__ */ ONES.map((_, zeros) => ".".padEnd(1 + zeros, "0"));
const POWERS = /* @__PURE__ */ Array.from({ length: 64 }, (_, n) => 10n ** BigInt(n));

/** Ten to the power of `n`. */
export function tenTo(n: number): bigint {
  return POWERS[n] ?? 10n ** BigInt(n);
}

/** The decimal, if PostgreSQL has room for its integer part. */
export function checkSize(value: Decimal): Decimal {
  const huge = magnitude(value.units) > POWERS[63] &&
    BigInt.asIntN(3 * MAX_DIGITS, value.units) !== value.units;
  if (huge && magnitude(value.units) >= tenTo(MAX_DIGITS + value.scale)) {
    throw outOfRange("numeric");
  }
  return value;
}

const DECIMAL =
  /^\s*([-+]?)(?=\.?\d)(\d+(?:_\d+)*)?(?:\.(\d+(?:_\d+)*)?)?(?:e([-+]?\d+(?:_\d+)*))?\s*$/i;

/** The value that the text spells, with as many decimal places as it shows. */
export function parseDecimal(text: string): Numeric {
  const places = placesOf(text), small = readUnits(text, places);
  if (Math.abs(small) <= SAFE && places <= MAX_SCALE) {
    return { units: BigInt(small), scale: places };
  }
  const match = DECIMAL.exec(text);
  if (match === null) {
    const other = readSpecial(text) ?? readInteger(text);
    if (other === undefined) throw invalidInput(text, "numeric");
    return typeof other === "number" ? other : checkSize({ units: other, scale: 0 });
  }
  const [, sign, integer, fraction, exponent] = match.map((s = "") => s.replaceAll("_", ""));
  const scale = fraction.length - Number(exponent);
  if (scale > MAX_SCALE || integer.length - scale > 2 * MAX_DIGITS) throw outOfRange("numeric");
  const units = BigInt(sign + integer + fraction);
  return checkSize(scale < 0 ? { units: units * tenTo(-scale), scale: 0 } : { units, scale });
}

/** Whether the cell of a type with a scale is `NaN` or an infinity. */
export function isSpecial(units: Whole): boolean {
  return typeof units === "number" && !Number.isInteger(units);
}

/** The value of a cell whose type has that scale, or none. */
export function decimalOf(cell: Cell, scale: number | undefined): Numeric {
  if (scale !== undefined) {
    return isSpecial(cell as Whole) ? cell as number : { units: BigInt(cell as Whole), scale };
  }
  const text = cell as string, places = placesOf(text), units = readUnits(text, places);
  if (Math.abs(units) <= SAFE) return { units: BigInt(units), scale: places };
  if (text.endsWith("N") || text.endsWith("y")) return Number(text);
  return { units: BigInt(text.replace(".", "")), scale: places };
}

/** How many digits a decimal's text has after its point. */
export function placesOf(text: string): number {
  let at = text.length - 1;
  while (at >= 0 && text.charCodeAt(at) !== 46) at--;
  return at < 0 ? 0 : text.length - 1 - at;
}

/**
 * Plain digits with at most `scale` after their point, times `10^scale`, and else `NaN`. It is exact
 * if it is a safe integer.
 */
export function readUnits(text: string, scale: number): number {
  const start = text.charCodeAt(0) === 45 ? 1 : 0;
  let units = 0, places = 0;
  for (let i = start; i < text.length; i++) {
    const digit = text.charCodeAt(i) - 48;
    if (digit >= 0 && digit <= 9) units = 10 * units + digit;
    else if (digit === -2 && places === 0 && i < text.length - 1) places = text.length - 1 - i;
    else return NaN;
  }
  if (places > scale || text.length === start) return NaN;
  for (; places < scale; places++) units *= 10;
  return start === 0 ? units : -units;
}

/** The text of `units / 10^scale`. */
export function scaledText(units: Whole, scale: number): string {
  if (scale === 0 || isSpecial(units)) return String(units);
  if (units < 0) return `-${scaledText(-units, scale)}`;
  if (typeof units === "number" && scale <= 9) {
    // Two short numbers are written far sooner than one long one is written and cut.
    const one = ONES[scale], fraction = units % one, digits = `${fraction}`;
    return `${(units - fraction) / one}${POINTS[scale - digits.length]}${digits}`;
  }
  const digits = String(units).padStart(scale + 1, "0");
  return `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The text of a value, which is also its cell in a type with no scale. */
export function decimalText(value: Numeric): string {
  return typeof value === "number" ? String(value) : scaledText(whole(value.units), value.scale);
}

/** A decimal's text with no zeros at the end of its fraction. */
export function trimScale(text: string): string {
  if (!text.endsWith("0") || !text.includes(".")) return text;
  let end = text.length - 1;
  while (text[end - 1] === "0") end--;
  return text.slice(0, text[end - 1] === "." ? end - 1 : end);
}

/** The cell for a value in `type`, rounded to its scale. */
export function decimalCell(value: Numeric, type: SqlType): Cell {
  const { precision, scale } = type;
  if (scale === undefined) return decimalText(value);
  if (typeof value === "number" && (value !== value || precision === undefined)) return value;
  const units = typeof value === "number" ? undefined : round(value, scale).units;
  if (units === undefined || (precision !== undefined && magnitude(units) >= tenTo(precision))) {
    const shown = decimalText(value).slice(0, 80);
    throw new SqlError("22003", `Cannot fit ${shown} in ${typeName(type)}: numeric field overflow`);
  }
  return whole(units);
}

/** Which way to go from between two values. `nearest` breaks ties away from zero. */
export type Rounding = "nearest" | "zero" | "floor" | "ceiling";

/** The value with exactly `places` decimal places. Fewer than none round its integer part. */
export function round(value: Decimal, places: number, rounding: Rounding = "nearest"): Decimal {
  const { units, scale } = value;
  if (places === scale) return value;
  if (places > scale) return { units: units * tenTo(places - scale), scale: places };
  const step = tenTo(scale - places), rest = units % step;
  let kept = rounding === "nearest" ? roundedQuotient(units, step) : units / step;
  if (rounding === "floor" && rest < 0n) kept--;
  if (rounding === "ceiling" && rest > 0n) kept++;
  return places < 0 ? { units: kept * tenTo(-places), scale: 0 } : { units: kept, scale: places };
}

/** -1, 0 or 1 for a decimal, which is all that matters beside `NaN` or an infinity. */
export function signOf(value: Numeric): number {
  return typeof value === "number" ? value : value.units < 0n ? -1 : Number(value.units > 0n);
}

/** The sum, at the larger scale. */
export function add(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return checkSize({ units: round(a, scale).units + round(b, scale).units, scale });
}

/** The difference, at the larger scale. */
export function subtract(a: Decimal, b: Decimal): Decimal {
  return add(a, { units: -b.units, scale: b.scale });
}

/** The product, at the sum of the scales. */
export function multiply(a: Decimal, b: Decimal): Decimal {
  const product = checkSize({ units: a.units * b.units, scale: a.scale + b.scale });
  return round(product, Math.min(product.scale, MAX_SCALE));
}

/** The place and value of the first digit in base 10,000, by which PostgreSQL estimates sizes. */
export function leadingDigit({ units, scale }: Decimal): { weight: number; digit: number } {
  if (units === 0n) return { weight: 0, digit: 0 };
  const places = (scale + 3) & ~3;
  let small = Math.abs(Number(units)) * ONES[places - scale], last = -places / 4;
  if (small <= SAFE) {
    for (; small >= 1e4; small = Math.floor(small / 1e4)) last++;
    return { weight: last + 0, digit: small };
  }
  const digits = String(magnitude(units)), exponent = digits.length - 1 - scale;
  const weight = Math.floor(exponent / 4), width = exponent - 4 * weight + 1;
  return { weight, digit: Number(digits.slice(0, width).padEnd(width, "0")) };
}

/** The scale that gives a result of about `10^size` sixteen digits, and no fewer places than its arguments. */
export function resultScale(size: number, a: Decimal, b: Decimal = a): number {
  return Math.min(1000, Math.max(16 - size, a.scale, b.scale));
}

/** The quotient, to at least sixteen digits. */
export function divide(a: Decimal, b: Decimal): Decimal {
  if (b.units === 0n) throw divisionByZero();
  const x = leadingDigit(a), y = leadingDigit(b);
  const scale = resultScale(4 * (x.weight - y.weight - Number(x.digit <= y.digit)), a, b);
  const shift = b.scale + scale - a.scale;
  const units = shift >= 0
    ? roundedQuotient(a.units * tenTo(shift), b.units)
    : roundedQuotient(a.units, b.units * tenTo(-shift));
  return checkSize({ units, scale });
}

/** The integer part of the quotient. */
export function quotient(a: Decimal, b: Decimal): Decimal {
  if (b.units === 0n) throw divisionByZero();
  return { units: a.units * tenTo(b.scale) / (b.units * tenTo(a.scale)), scale: 0 };
}

/** What `quotient` leaves. */
export function remainder(a: Decimal, b: Decimal): Decimal {
  return subtract(a, multiply(quotient(a, b), b));
}

/** The square root of a value that is not negative, rounded to `scale`. */
export function squareRoot(value: Decimal, scale: number): Decimal {
  const square = round(value, 2 * scale + 2, "zero").units;
  if (square === 0n) return { units: 0n, scale };
  // Newton's steps come down from above, and stop at the floor of the root.
  let root = 1n << BigInt(2 * square.toString(16).length);
  for (let next; (next = (root + square / root) >> 1n) < root;) root = next;
  return round({ units: root, scale: scale + 1 }, scale);
}

/** Orders the cells of a type with no scale. `NaN` comes last. */
export function compareDecimalTexts(a: string, b: string): number {
  if (a === b) return 0;
  // Rounding to floats keeps the order, so only those that it makes equal need more.
  const x = Number(a), y = Number(b);
  if (x !== y) return x < y || y !== y ? -1 : 1;
  const p = decimalOf(a, undefined), q = decimalOf(b, undefined);
  if (typeof p === "number" || typeof q === "number") return Math.sign(signOf(p) - signOf(q));
  return signOf(subtract(p, q));
}
