import { invalidInput, outOfRange } from "./error.ts";
import { type Kind, typeName } from "./type.ts";

/** An integer of any size: a number while it is safe, and a bigint beyond. */
export type Whole = number | bigint;

export const SAFE = Number.MAX_SAFE_INTEGER;

/** The one form of an integer. */
export function whole(value: bigint): Whole {
  return value <= 0x1fffffffffffffn && value >= -0x1fffffffffffffn ? Number(value) : value;
}

/** The largest value of a kind of integer that is a number. */
export function limitOf(kind: Kind): number {
  return kind === "int4" ? 0x7fffffff : kind === "int2" ? 0x7fff : SAFE;
}

/** The value, if that kind of integer has room for it. */
export function checkInteger(value: Whole, kind: Kind): Whole {
  const fits = typeof value === "bigint"
    ? kind === "int8" && BigInt.asIntN(64, value) === value
    : value <= limitOf(kind) && value >= -limitOf(kind) - 1;
  if (!fits) throw outOfRange(typeName({ kind }));
  return value;
}

/** The exact sum. */
export function addWholes(a: Whole, b: Whole): Whole {
  if (typeof a === "number" && typeof b === "number" && Math.abs(a + b) <= SAFE) return a + b;
  return whole(BigInt(a) + BigInt(b));
}

/** The exact difference. */
export function subtractWholes(a: Whole, b: Whole): Whole {
  return addWholes(a, negate(b));
}

/** The exact product. */
export function multiplyWholes(a: Whole, b: Whole): Whole {
  if (typeof a === "number" && typeof b === "number" && Math.abs(a * b) <= SAFE) return a * b + 0;
  return whole(BigInt(a) * BigInt(b));
}

/** The opposite, which is never `-0`. */
export function negate(a: Whole): Whole {
  return typeof a === "number" ? 0 - a : -a;
}

/** How many times `size` goes into `amount`, towards zero. That must be a safe integer. */
export function timesIn(amount: Whole, size: number): number {
  return typeof amount === "number" ? Math.trunc(amount / size) + 0 : Number(amount / BigInt(size));
}

/** What `timesIn` leaves, with the sign of `amount`. */
export function restOf(amount: Whole, size: number): number {
  return typeof amount === "number" ? amount % size + 0 : Number(amount % BigInt(size));
}

/** The absolute value. */
export function magnitude(a: bigint): bigint {
  return a < 0n ? -a : a;
}

/** The quotient, rounded half away from zero. */
export function roundedQuotient(a: bigint, b: bigint): bigint {
  const half = b / 2n;
  return ((a < 0n) === (b < 0n) ? a + half : a - half) / b;
}

const INTEGER = /^\s*([-+]?)(\d+(?:_\d+)*|0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+)\s*$/i;

/** The integer that the text spells in any of PostgreSQL's bases, if it spells one. */
export function readInteger(text: string): bigint | undefined {
  const match = INTEGER.exec(text);
  if (match === null) return undefined;
  const size = BigInt(match[2].replaceAll("_", ""));
  return match[1] === "-" ? -size : size;
}

/** The cell of that kind of integer for the text. */
export function parseInteger(text: string, kind: Kind): Whole {
  const value = readInteger(text);
  if (value === undefined) throw invalidInput(text, typeName({ kind }));
  return checkInteger(whole(value), kind);
}
