import { classOf, dataOf } from "./classes.ts";
import * as kinds from "./kind.ts";
import {
  deeper,
  explain,
  type Fields,
  isArraySubclass,
  kindOf,
  looksPlain,
  NOT_DATA,
  symbolKeyOf,
} from "./kind.ts";
import { compare } from "./compare.ts";
import { SPREADS_WELL } from "./fields.ts";
import { emptyShape, type Shape } from "./shape.ts";

/** What puts the fields of an object in order; see `FieldOrders`. */
interface Orders {
  arrange(fields: Fields, shape: Shape): Fields;
}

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

/** The same, but equal values get copies that nothing can tell apart, not even by their order. */
export function canonicalCopy<T>(x: T, orders: Orders): T {
  if (typeof x === "number") return (x === 0 ? 0 : x) as T;
  return typeof x === "string" ? x : copyRoot(x, orders) as T;
}

function copyRoot(x: unknown, orders?: Orders): unknown {
  try {
    return copyOther(x, 0, orders);
  } catch (error) {
    throw explain(error, "use a value", x);
  }
}

function copyAt(x: unknown, depth: number, orders?: Orders): unknown {
  if (typeof x === "number") return x === 0 ? 0 : x;
  return typeof x === "string" ? x : copyOther(x, depth, orders);
}

function copyOther(x: unknown, depth: number, orders?: Orders): unknown {
  if (Array.isArray(x)) return copyArray(x, deeper(depth), orders);
  // Once V8 has seen which hidden class a row has, it knows its prototype without a call.
  if (looksPlain(x) && Object.getPrototypeOf(x) === Object.prototype) {
    return copyFields(x, deeper(depth), orders);
  }
  const kind = kindOf(x);
  if (kind === kinds.OBJECT) return copyFields(x as Fields, deeper(depth), orders);
  return kind < kinds.DATE ? x : copyRare(kind, x, depth, orders);
}

function copyArray(items: unknown[], depth: number, orders?: Orders): unknown[] {
  if (isArraySubclass(items)) throw NOT_DATA;
  if (items.length === 2) return [copyAt(items[0], depth, orders), copyAt(items[1], depth, orders)];
  const result = [...items];
  for (let i = 0; i < result.length; i++) result[i] = copyAt(result[i], depth, orders);
  return result;
}

function copyFields(x: Fields, depth: number, orders?: Orders): Fields {
  if (symbolKeyOf(x) !== undefined) throw NOT_DATA;
  // Not `spread`, since a spread is fast only while it has met few shapes.
  const result = SPREADS_WELL ? { ...x } : { __proto__: Object.prototype, ...x } as Fields;
  let shape = emptyShape();
  for (const name in result) {
    if (!Object.prototype.hasOwnProperty.call(result, name)) continue;
    if (orders !== undefined) shape = shape.with(name);
    const field = result[name];
    if (typeof field === "string" || (typeof field === "number" && field !== 0)) continue;
    result[name] = copyAt(field, depth, orders);
  }
  return Object.freeze(orders === undefined ? result : orders.arrange(result, shape));
}

function copyRare(kind: number, x: unknown, depth: number, orders?: Orders): unknown {
  if (kind === kinds.DATE) return new Date((x as Date).getTime());
  if (kind === kinds.BYTES) return new Uint8Array(x as Uint8Array);
  const inner = deeper(depth);
  switch (kind) {
    case kinds.MAP: {
      const copyEntry = (
        [key, value]: [unknown, unknown],
      ): [unknown, unknown] => [copyAt(key, inner, orders), copyAt(value, inner, orders)];
      const entries = Array.from(x as Map<unknown, unknown>, copyEntry);
      return new Map(orders ? entries.sort(compare) : entries);
    }
    case kinds.SET: {
      const items = Array.from(x as Set<unknown>, (item) => copyAt(item, inner, orders));
      return new Set(orders ? items.sort(compare) : items);
    }
    case kinds.INSTANCE:
      return classOf(x as object)!.fromData(copyAt(dataOf(x), inner, orders));
    default:
      throw NOT_DATA;
  }
}
