/**
 * JSON, kept as text. That keeps numbers exact, and makes a document one cell to hash and store.
 *
 * Invariant: every text here is valid JSON, so finding a member only has to skip over the others.
 * That of a `jsonb` is as PostgreSQL writes it: keys once each, shortest first, and numbers plain.
 *
 * @module
 */

import { compareStrings } from "../../data/values/text.ts";
import { decimalText, parseDecimal, trimScale } from "./decimal.ts";
import { invalidInput, SqlError } from "./error.ts";

/** A key of an object, and the text of its value. */
export type Member = readonly [key: string, value: string];

/** What `json_typeof` says. */
export type JsonKind = "object" | "array" | "string" | "number" | "boolean" | "null";

/** How deep a document may nest. */
export const MAX_JSON_DEPTH = 500;

const QUOTE = 34, BACKSLASH = 92, COMMA = 44;

/** The kind of a value whose text has no space before it. */
export function jsonKind(text: string): JsonKind {
  switch (text[0]) {
    case "{":
      return "object";
    case "[":
      return "array";
    case '"':
      return "string";
    case "n":
      return "null";
    default:
      return text[0] === "t" || text[0] === "f" ? "boolean" : "number";
  }
}

function skipSpace(text: string, at: number): number {
  while (at < text.length && text.charCodeAt(at) <= 32) at++;
  return at;
}

/** Where the value that starts at `at` ends. */
function skipValue(text: string, at: number): number {
  for (let depth = 0; at < text.length; at++) {
    const c = text.charCodeAt(at);
    if (c === QUOTE) {
      for (let d; (d = text.charCodeAt(++at)) !== QUOTE;) if (d === BACKSLASH) at++;
      if (depth === 0) return at + 1;
    } else if ((c | 32) === 123) depth++;
    else if ((c | 32) === 125) {
      if (--depth <= 0) return at + 1 + depth;
    } else if (depth === 0 && (c === COMMA || c <= 32)) break;
  }
  return at;
}

/** The texts inside an array, or inside an object each key and then its value. */
export function jsonParts(text: string): string[] {
  const parts: string[] = [];
  for (let at = skipSpace(text, 1); at < text.length - 1;) {
    const end = skipValue(text, at);
    parts.push(text.slice(at, end));
    at = skipSpace(text, skipSpace(text, end) + 1);
  }
  return parts;
}

/** The members of an object, in order. */
export function jsonMembers(text: string): Member[] {
  const parts = jsonParts(text), members: Member[] = [];
  for (let i = 0; i < parts.length; i += 2) members.push([unquote(parts[i]), parts[i + 1]]);
  return members;
}

/** The text of the last member with that key, if `text` is an object that has one. In a `jsonb` they are `distinct`. */
export function jsonMember(text: string, key: string, distinct = false): string | null {
  if (text[0] !== "{") return null;
  const escapes = text.includes("\\");
  let found: string | null = null;
  for (let at = skipSpace(text, 1); at < text.length - 1;) {
    const keyEnd = skipValue(text, at), start = skipSpace(text, skipSpace(text, keyEnd) + 1);
    const end = skipValue(text, start);
    const matches = escapes
      ? unquote(text.slice(at, keyEnd)) === key
      : keyEnd - at - 2 === key.length && text.startsWith(key, at + 1);
    if (matches) found = text.slice(start, end);
    if (matches && distinct) break;
    at = skipSpace(text, skipSpace(text, end) + 1);
  }
  return found;
}

/** What the text of a JSON string stands for. */
export function unquote(text: string): string {
  return text.includes("\\") ? JSON.parse(text) : text.slice(1, -1);
}

/** What `->>` makes of a value: a string loses its quotes, and `null` is NULL. */
export function jsonScalarText(text: string | null): string | null {
  return text === null || text === "null" ? null : text[0] === '"' ? unquote(text) : text;
}

/** The array of those texts. NULL is written `null`. */
export function jsonArray(items: readonly (string | null)[]): string {
  return `[${items.map((item) => item ?? "null").join(", ")}]`;
}

/** How many bytes text has in UTF-8. */
export function byteLength(text: string): number {
  let bytes = text.length;
  for (let i = 0; i < text.length; i++) {
    const c = text.charCodeAt(i);
    if (c >= 0x80) bytes += c < 0x800 || (c & 0xf800) === 0xd800 ? 1 : 2;
  }
  return bytes;
}

/** The order of keys in a `jsonb`. */
export function compareKeys(a: string, b: string): number {
  return byteLength(a) - byteLength(b) || compareStrings(a, b);
}

/** The `jsonb` object with those members. Of several with one key, the last is kept. */
export function jsonbObject(members: Iterable<Member>): string {
  const sorted = [...new Map(members)].sort((a, b) => compareKeys(a[0], b[0]));
  return `{${sorted.map(([key, value]) => `${JSON.stringify(key)}: ${value}`).join(", ")}}`;
}

/** The error for a document that nests more than `MAX_JSON_DEPTH` deep. */
export function tooDeep(): SqlError {
  return new SqlError("54001", `Cannot use JSON that nests more than ${MAX_JSON_DEPTH} deep`);
}

/** The cell of a `json`, which is the text itself. */
export function parseJson(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    throw invalidInput(text, "json");
  }
  return text;
}

/** The cell of a `jsonb` for valid JSON. */
export function jsonbOf(json: string): string {
  return normalise(json.trim(), jsonbNumber, 0);
}

/** A JSON number as a `jsonb` has it: with no exponent, and no sign on a zero. */
export function jsonbNumber(text: string): string {
  return text.length > 100 || /e|^-0/i.test(text) ? decimalText(parseDecimal(text)) : text;
}

/** Text that is the same for `jsonb` values that are equal, as `[1.0]` and `[1]` are. */
export function jsonbKey(cell: string): string {
  return /\d\.\d/.test(cell) ? normalise(cell, trimScale, 0) : cell;
}

function normalise(text: string, number: (text: string) => string, depth: number): string {
  if (depth > MAX_JSON_DEPTH) throw tooDeep();
  const inner = (part: string) => normalise(part, number, depth + 1);
  switch (jsonKind(text)) {
    case "object":
      return jsonbObject(jsonMembers(text).map(([key, value]) => [checkString(key), inner(value)]));
    case "array":
      return jsonArray(jsonParts(text).map(inner));
    case "string":
      return text.includes("\\") ? JSON.stringify(checkString(unquote(text))) : text;
    case "number":
      return number(text);
    default:
      return text;
  }
}

/** The string, if a `jsonb` can hold it. */
export function checkString(value: string): string {
  if (value.includes("\0")) {
    throw new SqlError("22P05", "Cannot use \\u0000 in jsonb: it is not text");
  }
  if (!value.isWellFormed()) throw invalidInput(value, "json");
  return value;
}
