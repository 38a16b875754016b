/**
 * Invariant: if one key sorts before another, its prefix is not greater. Each kind of data has a
 * band of prefixes, in the order of kinds, and within its band a key is placed by its leading part.
 *
 * @module
 */

import * as kinds from "../data/values/kind.ts";
import type { Layout } from "./layout.ts";

/** @internal A layout whose prefixes never contradict `compare`, so that its keys lie in data order. */
export interface OrderedLayout extends Layout {
  /** Marks it as fit for range scans. */
  readonly ordered: true;
}

// Where each band starts. Kinds without a band of their own take one prefix.
const NUMBERS = 1;
const BIGINTS = NUMBERS + 2 ** 29;
const STRINGS = BIGINTS + 2 ** 25;
const DATES = STRINGS + 2 ** 28;
const BYTES = DATES + 2 ** 25;
const ARRAYS = BYTES + 2 ** 24;
const REST = ARRAYS + 2 ** 27 + 1;

const bits = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

// Below 2^28. Each integer up to 2^27 has its own; larger numbers keep 20 significant bits.
function magnitude(x: number): number {
  if (x < 1) return x * 2 ** 20 | 0;
  if (x < 2 ** 27) return 2 ** 20 + (x | 0);
  bits.setFloat64(0, Math.min(x, 2 ** 127));
  return 2 ** 20 + 2 ** 27 + bits.getInt32(0) - (1023 + 27) * 2 ** 20;
}

// Below 2^29.
function ofNumber(x: number): number {
  return x !== x ? 2 ** 29 - 1 : x < 0 ? 2 ** 28 - magnitude(-x) : 2 ** 28 + magnitude(x);
}

// Seven bits for each of four characters. What follows one past ASCII cannot count.
function ofString(text: string): number {
  let prefix = 0;
  for (let i = 0; i < 4 && i < text.length; i++) {
    const unit = Math.min(text.charCodeAt(i), 127);
    prefix |= unit << 7 * (3 - i);
    if (unit === 127) break;
  }
  return prefix;
}

function prefixOf(key: unknown): number {
  const kind = kinds.kindOf(key);
  switch (kind) {
    case kinds.NUMBER:
      return NUMBERS + ofNumber(key as number);
    case kinds.BIGINT:
      return BIGINTS + (ofNumber(Number(key)) >> 4);
    case kinds.STRING:
      return STRINGS + ofString(key as string);
    case kinds.DATE:
      return DATES + (ofNumber(Number(key) / 2 ** 14) >> 4);
    case kinds.BYTES: {
      const [a = 0, b = 0, c = 0] = key as Uint8Array;
      return BYTES + (a << 16 | b << 8 | c);
    }
    case kinds.ARRAY:
      return ARRAYS + ((key as unknown[]).length > 0 ? prefixOf((key as unknown[])[0]) >> 3 : 0);
    default:
      return kind < kinds.NUMBER ? 0 : REST;
  }
}

/**
 * Keeps keys in data order, for range scans. It tells apart integers up to 2^27, strings by their
 * first four characters and arrays by their first item; keys alike in those are slower to sort.
 */
export const sorted: OrderedLayout = { name: "sorted", ordered: true, prefix: prefixOf };
