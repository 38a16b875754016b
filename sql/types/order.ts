/**
 * SQL's order and equality, where they are not those of cells.
 *
 * Invariant: `comparator(type)` gives 0 for two cells just when `keyMaker(type)` gives them one key.
 *
 * @module
 */

import { compare } from "../../data/values/mod.ts";
import { localeOf, textOrder } from "../../data/values/collation.ts";
import { compareDecimalTexts, trimScale } from "./decimal.ts";
import { SqlError } from "./error.ts";
import type { Whole } from "./integers.ts";
import { type Interval, spanOf } from "./interval.ts";
import { jsonbKey, jsonKind, jsonParts, unquote } from "./json.ts";
import { unpadded } from "./modifiers.ts";
import { type Cell, type SqlType, typeName } from "./type.ts";

/** Below zero if `a` comes first, above if `b` does, and zero if they are equal. Neither is NULL. */
export type Comparator = (a: Cell, b: Cell) => number;

/** Whether the type's cells are numbers or bigints that sort by value, with `NaN` last. */
export function hasNumberCells({ kind, scale }: SqlType): boolean {
  return kind === "numeric" ? scale !== undefined : /^(int\d|float|date|time)/.test(kind);
}

function compareNumbers(a: Cell, b: Cell): number {
  const x = a as Whole, y = b as Whole;
  return x < y ? -1 : x > y ? 1 : x === y ? 0 : Number(x !== x) - Number(y !== y);
}

/** The order of a type. */
export function comparator(type: SqlType): Comparator {
  if (hasNumberCells(type)) return compareNumbers;
  switch (type.kind) {
    case "numeric":
      return compareDecimalTexts as Comparator;
    case "text":
    case "varchar":
      return textOrder(type.collation) as Comparator;
    case "bpchar": {
      const order = textOrder(type.collation);
      return (a, b) => order(unpadded(a as string), unpadded(b as string));
    }
    case "interval":
      return (a, b) => compareNumbers(spanOf(a as Interval), spanOf(b as Interval));
    case "enum": {
      const places = new Map<Cell, number>(type.labels!.map((label, i) => [label, i]));
      return (a, b) => places.get(a)! - places.get(b)!;
    }
    case "jsonb":
      // PostgreSQL puts an empty array before all else, though only at the top.
      return (a, b) =>
        Number(b === "[]") - Number(a === "[]") || compareJsonb(a as string, b as string);
    case "array":
    case "record": {
      const orders = partsOf(type).map(comparator);
      return (a, b) => compareLists(a as Cell[], b as Cell[], orders);
    }
    default:
      return compare;
  }
}

function partsOf({ element, fields = [] }: SqlType): SqlType[] {
  return element ? [element] : fields.map((field) => field.type);
}

function compareLists(a: Cell[], b: Cell[], orders: Comparator[]): number {
  for (let i = 0; i < a.length && i < b.length; i++) {
    const order = a[i] === null || b[i] === null
      ? Number(a[i] === null) - Number(b[i] === null)
      : (orders[i] ?? orders[0])(a[i], b[i]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

const JSON_RANKS = { null: 0, string: 1, number: 2, boolean: 3, array: 4, object: 5 };

function compareJsonb(a: string, b: string): number {
  if (a === b) return 0;
  const kind = jsonKind(a), other = jsonKind(b);
  if (kind !== other) return JSON_RANKS[kind] - JSON_RANKS[other];
  if (kind === "number") return compareDecimalTexts(a, b);
  if (kind === "string") return compare(unquote(a), unquote(b));
  if (kind === "boolean") return compare(a, b);
  const x = jsonParts(a), y = jsonParts(b);
  return x.length - y.length || compareLists(x, y, [compareJsonb as Comparator]);
}

/**
 * Whether the engine's own order of cells is the type's. It is not for those that may be bigints,
 * which the engine puts after all numbers.
 */
export function hasEngineOrder(type: SqlType): boolean {
  const { kind } = type;
  if (kind === "numeric") return (type.precision ?? Infinity) <= 15;
  if (kind === "text" || kind === "varchar" || (kind === "bpchar" && type.length !== undefined)) {
    return localeOf(type.collation) === undefined;
  }
  return /^(bool|int[24]|float\d|date|time|uuid|bytea)$/.test(kind);
}

/** Gives values that are equal the same cell. There is none if they have that already. */
export function keyMaker(type: SqlType): ((cell: Cell) => Cell) | undefined {
  const unlessNull = <X extends Cell>(key: (cell: X) => Cell) => (cell: Cell) =>
    cell === null ? null : key(cell as X);
  switch (type.kind) {
    case "numeric":
      return type.scale === undefined ? unlessNull(trimScale) : undefined;
    case "bpchar":
      return type.length === undefined ? unlessNull(unpadded) : undefined;
    case "interval":
      return unlessNull(spanOf);
    case "jsonb":
      return unlessNull(jsonbKey);
    default: {
      const keys = partsOf(type).map(keyMaker);
      if (keys.every((key) => key === undefined)) return undefined;
      return unlessNull((cells: Cell[]) => cells.map((x, i) => keys[i % keys.length]?.(x) ?? x));
    }
  }
}

/** Throws if values of the type cannot be compared, sorted or grouped. */
export function requireOrder(type: SqlType, location?: number): void {
  if (type.kind === "json") {
    throw new SqlError(
      "42883",
      `Cannot compare values of type ${typeName(type)}: it has no equality`,
      {
        location,
        hint: "Use jsonb",
      },
    );
  }
  for (const part of partsOf(type)) requireOrder(part, location);
}
