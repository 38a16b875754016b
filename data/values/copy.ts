import { classOf, dataOf } from "./classes.ts";
import * as kinds from "./kind.ts";
import {
  deeper,
  explain,
  type Fields,
  isArraySubclass,
  kindOf,
  NOT_DATA,
  symbolKeyOf,
} from "./kind.ts";

/**
 * Checks that a value is data and returns an equal one that shares nothing mutable with it.
 * Plain objects come back frozen, with their keys in the same order, and -0 becomes 0.
 * Throws a `TypeError` that names the type and path of anything else.
 *
 * @example
 * ```ts
 * import { copy } from "@tideline/dataflow/lattice";
 * import assert from "node:assert/strict";
 *
 * assert.throws(() => copy({ links: [new URL("https://example.com")] }), /URL at value.links\[0\]/);
 * ```
 */
export function copy<T>(x: T): T {
  if (typeof x === "number") return (x === 0 ? 0 : x) as T;
  return typeof x === "string" ? x : copyRoot(x) as T;
}

function copyRoot(x: unknown): unknown {
  try {
    return copyOther(x, 0);
  } catch (error) {
    throw explain(error, "use a value", x);
  }
}

function copyAt(x: unknown, depth: number): unknown {
  if (typeof x === "number") return x === 0 ? 0 : x;
  return typeof x === "string" ? x : copyOther(x, depth);
}

function copyOther(x: unknown, depth: number): unknown {
  if (Array.isArray(x)) return copyArray(x, deeper(depth));
  const kind = kindOf(x);
  if (kind === kinds.OBJECT) return copyFields(x as Fields, deeper(depth));
  return kind < kinds.DATE ? x : copyRare(kind, x, depth);
}

function copyArray(items: unknown[], depth: number): unknown[] {
  if (isArraySubclass(items)) throw NOT_DATA;
  if (items.length === 2) return [copyAt(items[0], depth), copyAt(items[1], depth)];
  const result = [...items];
  for (let i = 0; i < result.length; i++) result[i] = copyAt(result[i], depth);
  return result;
}

function copyFields(x: Fields, depth: number): Fields {
  if (symbolKeyOf(x) !== undefined) throw NOT_DATA;
  const result = { ...x };
  for (const name in result) {
    if (!Object.prototype.hasOwnProperty.call(result, name)) continue;
    const field = result[name];
    if (typeof field === "string" || (typeof field === "number" && field !== 0)) continue;
    result[name] = copyAt(field, depth);
  }
  return Object.freeze(result);
}

function copyRare(kind: number, x: unknown, depth: number): unknown {
  if (kind === kinds.DATE) return new Date((x as Date).getTime());
  if (kind === kinds.BYTES) return new Uint8Array(x as Uint8Array);
  const inner = deeper(depth);
  switch (kind) {
    case kinds.MAP:
      return new Map(
        Array.from(x as Map<unknown, unknown>, ([k, v]) => [copyAt(k, inner), copyAt(v, inner)]),
      );
    case kinds.SET:
      return new Set(Array.from(x as Set<unknown>, (item) => copyAt(item, inner)));
    case kinds.INSTANCE:
      return classOf(x as object)!.fromData(copyAt(dataOf(x), inner));
    default:
      throw NOT_DATA;
  }
}
