import { classOf, dataOf } from "./classes.ts";
import * as kinds from "./kind.ts";
import { deeper, explain, type Fields, isDate, kindOf, looksPlain, NOT_DATA } from "./kind.ts";
import { emptyShape, shapeOf } from "./shape.ts";
import { compareStrings } from "./text.ts";

/**
 * The one total order on data: -1 if `a` comes first, 1 if `b` does, and 0 if they are equal.
 *
 * Kinds sort as undefined, null, booleans, numbers (NaN last), bigints, strings (by code point),
 * dates, bytes, arrays, plain objects, maps, sets, registered classes. Throws a `TypeError` if it
 * has to look at something that is not data.
 *
 * @example
 * ```ts
 * import { compare } from "@tideline/dataflow/lattice";
 * import assert from "node:assert/strict";
 *
 * assert.deepEqual([["b", 1], ["a", 10], ["a", 9]].sort(compare), [["a", 9], ["a", 10], ["b", 1]]);
 * ```
 */
export function compare(a: unknown, b: unknown): number {
  if (typeof a === "number" && typeof b === "number") return compareNumbers(a, b);
  return a === b ? 0 : compareRoots(a, b);
}

/** Whether two values are the same data, that is, whether `compare` gives 0. */
export function equals(a: unknown, b: unknown): boolean {
  if (typeof a === "number") return a === b || (a !== a && b !== b);
  return a === b || (typeof a !== "string" && (glance(a, b, 0) ?? compareRoots(a, b) === 0));
}

// How deep a glance looks.
const GLANCE = 4;

/** Settles tuples and rows whose fields are in one order, without sorting names or ordering text. */
function glance(a: unknown, b: unknown, depth: number): boolean | undefined {
  if (typeof a !== "object") return isOnlyItself(a) ? false : undefined;
  if (depth === GLANCE) return undefined;
  if (Array.isArray(a)) return Array.isArray(b) ? glanceAtItems(a, b, depth + 1) : undefined;
  if (looksPlain(a)) return looksPlain(b) ? glanceAtFields(a, b, depth + 1) : undefined;
  return isDate(a) && isDate(b) ? Object.is(a.getTime(), b.getTime()) : undefined;
}

/** Whether a value equals nothing but what `===` finds. */
function isOnlyItself(x: unknown): boolean {
  return typeof x === "number" ? x === x : typeof x !== "function" && typeof x !== "symbol";
}

function glanceAtItems(a: unknown[], b: unknown[], depth: number): boolean | undefined {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) {
    const same = a[i] === b[i] || glance(a[i], b[i], depth);
    if (same !== true) return same;
  }
  return true;
}

function glanceAtFields(a: Fields, b: Fields, depth: number): boolean | undefined {
  let shape = emptyShape();
  for (const name in a) {
    if (!Object.prototype.hasOwnProperty.call(a, name)) return undefined;
    const own = a[name], other = b[name], same = own === other || glance(own, other, depth);
    if (same !== true) return same;
    shape = shape.with(name);
  }
  return shape !== emptyShape() && shape === shapeOf(b) ? true : undefined;
}

function compareNumbers(a: number, b: number): number {
  return a < b ? -1 : a > b ? 1 : a === b ? 0 : Number(a !== a) - Number(b !== b);
}

function compareRoots(a: unknown, b: unknown): number {
  try {
    return compareOther(a, b, 0);
  } catch (error) {
    throw explain(error, "compare values", a, b);
  }
}

function compareAt(a: unknown, b: unknown, depth: number): number {
  if (typeof a === "number" && typeof b === "number") return compareNumbers(a, b);
  return a === b ? 0 : compareOther(a, b, depth);
}

function compareOther(a: unknown, b: unknown, depth: number): number {
  if (typeof a === "string" && typeof b === "string") return compareStrings(a, b);
  if (Array.isArray(a) && Array.isArray(b)) return compareLists(a, b, deeper(depth));
  if (looksPlain(a) && looksPlain(b)) return compareFields(a, b, deeper(depth));
  if (isDate(a) && isDate(b)) return compareNumbers(a.getTime(), b.getTime());
  const kind = kindOf(a);
  const other = kindOf(b);
  if (kind === kinds.OTHER || other === kinds.OTHER) throw NOT_DATA;
  if (kind !== other) return kind < other ? -1 : 1;
  if (kind === kinds.OBJECT) return compareFields(a as Fields, b as Fields, deeper(depth));
  return compareRare(kind, a, b, depth);
}

function compareLists(a: ArrayLike<unknown>, b: ArrayLike<unknown>, depth: number): number {
  const shared = a.length < b.length ? a.length : b.length;
  for (let i = 0; i < shared; i++) {
    const order = compareAt(a[i], b[i], depth);
    if (order !== 0) return order;
  }
  return a.length === b.length ? 0 : a.length < b.length ? -1 : 1;
}

/** Objects sort by their sorted field names, then by their values in that order. */
function compareFields(a: Fields, b: Fields, depth: number): number {
  const names = shapeOf(a).sorted;
  const others = shapeOf(b).sorted;
  if (names !== others) {
    const order = compareLists(names, others, depth);
    if (order !== 0) return order;
  }
  for (let i = 0; i < names.length; i++) {
    const order = compareAt(a[names[i]], b[names[i]], depth);
    if (order !== 0) return order;
  }
  return 0;
}

function compareRare(kind: number, a: unknown, b: unknown, depth: number): number {
  switch (kind) {
    case kinds.BYTES:
      return compareLists(a as Uint8Array, b as Uint8Array, depth);
    case kinds.MAP:
      // Each entry is an array, which takes the map's place in the count of depth.
      return compareUnordered(a as Iterable<unknown>, b as Iterable<unknown>, depth);
    case kinds.SET:
      return compareUnordered(a as Iterable<unknown>, b as Iterable<unknown>, deeper(depth));
    case kinds.INSTANCE:
      return compareStrings(classOf(a as object)!.name, classOf(b as object)!.name) ||
        compareAt(dataOf(a), dataOf(b), deeper(depth));
    default: // Two booleans or two bigints, known to differ.
      return (a as bigint) < (b as bigint) ? -1 : 1;
  }
}

function compareUnordered(a: Iterable<unknown>, b: Iterable<unknown>, depth: number): number {
  // Boxed, because sort() moves undefined to the end without asking the comparator.
  const sorted = (items: Iterable<unknown>) =>
    Array.from(items, (item) => ({ item }))
      .sort((x, y) => compareAt(x.item, y.item, depth))
      .map((box) => box.item);
  return compareLists(sorted(a), sorted(b), depth);
}
