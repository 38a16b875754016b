import { classOf, dataOf } from "./classes.ts";
import * as kinds from "./kind.ts";
import {
  deeper,
  explain,
  type Fields,
  kindOf,
  looksPlain,
  NOT_DATA,
  requirePlain,
} from "./kind.ts";
import { absorb, hashString, mix } from "./mix.ts";
import { emptyShape } from "./shape.ts";

const bits = new DataView(new ArrayBuffer(8));

/**
 * A signed 32-bit hash of data, the same on every worker and runtime. Equal values have equal
 * hashes, and any subset of the bits is as good as any other. It is not cryptographic.
 * Throws a `TypeError` on anything that is not data.
 */
export function hash(x: unknown): number {
  if (typeof x === "number") return hashNumber(x);
  return typeof x === "string" ? hashString(x) : hashRoot(x);
}

function hashNumber(x: number): number {
  return (x | 0) === x ? mix(x ^ 0x2545f491) : hashFloat(x);
}

function hashFloat(x: number): number {
  // NaN has many bit patterns.
  if (x !== x) return seed(kinds.NUMBER);
  bits.setFloat64(0, x, true);
  return mix(mix(bits.getInt32(4, true)) ^ bits.getInt32(0, true));
}

function hashBigInt(x: bigint): number {
  if (BigInt.asIntN(64, x) !== x) return hashString(x.toString(16));
  bits.setBigInt64(0, x, true);
  const low = bits.getInt32(0, true);
  return hashNumber(low ^ mix(bits.getInt32(4, true) ^ low >> 31));
}

/** A starting state that keeps kinds apart. */
function seed(kind: number): number {
  return Math.imul(kind + 1, 0x85ebca6b);
}

/** The state that an array's hash starts from, before it absorbs those of its items. */
export const LIST_SEED: number = /* @__PURE__ */ seed(kinds.ARRAY);

function hashRoot(x: unknown): number {
  try {
    return hashOther(x, 0);
  } catch (error) {
    throw explain(error, "hash a value", x);
  }
}

function hashAt(x: unknown, depth: number): number {
  if (typeof x === "number") return hashNumber(x);
  return typeof x === "string" ? hashString(x) : hashOther(x, depth);
}

function hashOther(x: unknown, depth: number): number {
  if (Array.isArray(x)) return hashArray(x, deeper(depth));
  const kind = looksPlain(x) ? kinds.OBJECT : kindOf(x);
  return kind === kinds.OBJECT ? hashFields(x as Fields, deeper(depth)) : hashRare(kind, x, depth);
}

function hashArray(items: unknown[], depth: number): number {
  let h = LIST_SEED;
  for (let i = 0; i < items.length; i++) h = absorb(h, hashAt(items[i], depth));
  return mix(h);
}

/** Sums over the fields, so that their order does not matter. */
function hashFields(x: Fields, depth: number): number {
  let h = seed(kinds.OBJECT);
  let shape = emptyShape();
  for (const name in x) {
    if (Object.prototype.hasOwnProperty.call(x, name)) {
      shape = shape.with(name);
      h = (h + absorb(shape.nameHash, hashAt(x[name], depth))) | 0;
    } else requirePlain(x);
  }
  if (shape === emptyShape()) requirePlain(x);
  return mix(h);
}

function hashRare(kind: number, x: unknown, depth: number): number {
  let h = seed(kind);
  switch (kind) {
    case kinds.OTHER:
      throw NOT_DATA;
    case kinds.BOOLEAN:
      return mix(h ^ hashNumber(Number(x)));
    case kinds.DATE:
      return mix(h ^ hashNumber((x as Date).getTime()));
    case kinds.BIGINT:
      return mix(h ^ hashBigInt(x as bigint));
    case kinds.BYTES:
      for (const byte of x as Uint8Array) h = absorb(h, byte);
      break;
    case kinds.MAP:
      for (const entry of x as Map<unknown, unknown>) h = (h + hashArray(entry, deeper(depth))) | 0;
      break;
    case kinds.SET:
      for (const item of x as Set<unknown>) h = (h + hashAt(item, deeper(depth))) | 0;
      break;
    case kinds.INSTANCE:
      h = absorb(
        absorb(h, hashString(classOf(x as object)!.name)),
        hashAt(dataOf(x), deeper(depth)),
      );
  }
  return mix(h);
}
