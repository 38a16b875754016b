/** Cells from the bytes of the text that the server writes. The common forms make no string. */

import type { Buffer } from "node:buffer";
import { daysOf } from "../../sql/types/calendar.ts";
import { parser } from "../../sql/types/text.ts";
import type { Cell, SqlType } from "../../sql/types/type.ts";

export type CellReader = (bytes: Buffer, start: number, end: number) => Cell;

const SPACE = 32, MINUS = 45, POINT = 46, ZERO = 48, T = 116;

export function cellReader(type: SqlType): CellReader {
  const parse = parser(type);
  const general: CellReader = (bytes, start, end) => parse(bytes.toString("utf8", start, end));
  switch (type.kind) {
    case "bool":
      return (bytes, start) => bytes[start] === T;
    case "int2":
    case "int4":
    case "int8":
      return (bytes, start, end) => digits(bytes, start, end) ?? general(bytes, start, end);
    case "numeric":
      // The server writes all the places of a scale, so the digits are the scaled integer.
      if (type.scale === undefined) return general;
      return (bytes, start, end) => digits(bytes, start, end) ?? general(bytes, start, end);
    case "timestamp":
    case "timestamptz": {
      const zone = type.kind === "timestamp" ? 0 : "+00".length;
      return (bytes, start, end) => micros(bytes, start, end - zone) ?? general(bytes, start, end);
    }
    case "bpchar":
      if (type.length === undefined) return text;
      return (bytes, start, end) => {
        while (end > start && bytes[end - 1] === SPACE) end--;
        return text(bytes, start, end);
      };
    case "text":
    case "varchar":
    case "uuid":
    case "json":
      return text;
    default:
      return general;
  }
}

// A place for the codes of a string of each length up to that at which the runtime's decoder wins.
const CODES = /* @__PURE__ */ Array.from(
  { length: 21 },
  (_, length) => Array.from({ length }, () => 0),
);

function text(bytes: Buffer, start: number, end: number): string {
  if (end === start) return "";
  if (end - start < CODES.length) {
    const codes = CODES[end - start];
    let bits = 0;
    for (let i = 0; i < codes.length; i++) bits |= codes[i] = bytes[start + i];
    if (bits < 128) return String.fromCharCode.apply(null, codes);
  }
  return bytes.toString("utf8", start, end);
}

// A number without its point, if it is surely safe.
function digits(bytes: Buffer, start: number, end: number): number | undefined {
  if (end - start > 15) return undefined;
  const isNegative = bytes[start] === MINUS;
  let value = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) {
    const byte = bytes[at];
    if (byte > ZERO + 9) return undefined;
    if (byte !== POINT) value = value * 10 + (byte - ZERO);
  }
  return isNegative ? 0 - value : value;
}

// A time such as `2024-02-29 13:00:00.25`, in the years whose microseconds are safe.
function micros(bytes: Buffer, start: number, end: number): number | undefined {
  if (end - start < 19 || bytes[start + 4] !== MINUS) return undefined;
  const year = 100 * pair(bytes, start) + pair(bytes, start + 2);
  if (year < 1700 || year > 2200 || (end > start + 19 && bytes[start + 19] !== POINT)) return;
  let fraction = 0;
  for (let at = start + 20; at < start + 26; at++) {
    const digit = at < end ? bytes[at] - ZERO : 0;
    if (digit < 0 || digit > 9) return undefined;
    fraction = fraction * 10 + digit;
  }
  if (end > start + 26) return undefined;
  const days = daysOf(year, pair(bytes, start + 5), pair(bytes, start + 8));
  const minutes = (days * 24 + pair(bytes, start + 11)) * 60 + pair(bytes, start + 14);
  return (minutes * 60 + pair(bytes, start + 17)) * 1e6 + fraction;
}

function pair(bytes: Buffer, at: number): number {
  return 10 * (bytes[at] - ZERO) + bytes[at + 1] - ZERO;
}
