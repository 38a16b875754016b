/**
 * JSON in which integers of any width are bare digits, as Rust's serde writes them.
 *
 * @module
 */
import type { Lattice } from "./lattice.ts";
import { decodeValue, encodeValue, isRecord, PathError } from "./shape.ts";
import { reasonOf, show } from "../data/values/show.ts";

/** How much text is read before it is refused. */
export interface TextLimits {
  /** The most characters. Default: 16,777,216. */
  readonly maxLength?: number;
  /** The deepest nesting of arrays and objects. Default: 128, as in serde. */
  readonly maxDepth?: number;
}

// A string may lack its closing quote, so that no input makes the scan start over.
const TOKEN = /"[^"\\]*(?:\\[^][^"\\]*)*"?|[[\]{}]|-?\d[\d.eE+-]*/g;
// Longer integers fit no lattice, and stay numbers so that no time is spent converting them.
const LONG_INTEGER = /^-?[1-9]\d{15,77}$/;

/** `JSON.parse`, except that integers beyond 2^53 become exact bigints, and within `limits`. */
export function parseJson(text: string, limits: TextLimits = {}): unknown {
  const { maxLength = 2 ** 24, maxDepth = 128 } = limits;
  if (typeof text !== "string") throw new TypeError(`expected a string, found ${show(text)}`);
  if (text.length > maxLength) {
    throw new RangeError(`the text has ${text.length} characters, and the limit is ${maxLength}`);
  }
  // Editors may save a byte order mark; a space in its place keeps positions right.
  text = text.replace(/^\uFEFF/, " ");
  let depth = 0;
  const quoted = text.replace(TOKEN, (token, position) => {
    if (token === "]" || token === "}") depth--;
    else if ((token === "[" || token === "{") && ++depth > maxDepth) {
      throw new RangeError(`nesting passes the limit of ${maxDepth} at position ${position}`);
    }
    return LONG_INTEGER.test(token) && !Number.isSafeInteger(+token) ? `"${token}"` : token;
  });
  const rounded = JSON.parse(text);
  return quoted.length === text.length ? rounded : restoreDigits(rounded, JSON.parse(quoted));
}

/** Where one reading has a number and the other a string, the string holds the exact digits. */
function restoreDigits(rounded: unknown, quoted: unknown): unknown {
  if (typeof rounded === "number" && typeof quoted === "string") return BigInt(quoted);
  if (typeof rounded === "object" && rounded !== null) {
    const parts = rounded as Record<string, unknown>;
    for (const key of Object.keys(parts)) {
      parts[key] = restoreDigits(parts[key], (quoted as typeof parts)[key]);
    }
  }
  return rounded;
}

/** `JSON.stringify`, except that bigints are digits, a `Map` is an object, and nothing is lost. */
export function stringifyJson(json: unknown): string {
  if (typeof json === "bigint") return `${json}`;
  if (Array.isArray(json)) return `[${json.map(stringifyJson)}]`;
  if (json instanceof Map || isRecord(json) && Object.getPrototypeOf(json) === Object.prototype) {
    const entries = json instanceof Map ? [...json] : Object.entries(json);
    return `{${
      entries.map(([key, part]) => `${JSON.stringify(`${key}`)}:${stringifyJson(part)}`)
    }}`;
  }
  if (json === null || Number.isFinite(json) || ["string", "boolean"].includes(typeof json)) {
    return JSON.stringify(json);
  }
  throw new TypeError(`Cannot write ${show(json)} as JSON: give its lattice an encode()`);
}

/** Parses `text` and reads it with `decode`; a failure names `what`, the place and the cause. */
export function decodeText<R>(
  what: string,
  text: string,
  limits: TextLimits | undefined,
  decode: (json: unknown) => R,
): R {
  try {
    return decode(parseJson(text, limits));
  } catch (cause) {
    const place = cause instanceof PathError && cause.path ? ` at $${cause.path}` : "";
    throw new SyntaxError(`Cannot decode ${what}${place}: ${reasonOf(cause)}`, { cause });
  }
}

/**
 * The one JSON text of a value, which Rust's `antichain` crate reads.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { fromText, product, toText, u64 } from "@tideline/dataflow/lattice";
 *
 * const pairs = product(u64, u64);
 * const text = toText(pairs, [2n ** 64n - 1n, 2n]);
 * assert.equal(text, '{"outer":18446744073709551615,"inner":2}');
 * assert.deepEqual(fromText(pairs, text), [2n ** 64n - 1n, 2n]);
 * ```
 */
export function toText<T>(lattice: Lattice<T>, value: NoInfer<T>): string {
  lattice.validate?.(value);
  return stringifyJson(encodeValue(lattice, value));
}

/** Reads a value back. Bad text throws a `SyntaxError` that says what is wrong and where. */
export function fromText<T>(lattice: Lattice<T>, text: string, limits?: TextLimits): T {
  return decodeText(lattice.name, text, limits, (json) => decodeValue(lattice, json));
}
