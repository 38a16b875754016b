/** The operators that compare, and the keys by which equal values are joined and grouped. */

import { type Comparison, type Expr, invoke, withoutRelabels } from "../expressions/expr.ts";
import { OUTCOMES } from "../expressions/floats.ts";
import { decimalCell, decimalOf, placesOf, readUnits, type Rounding } from "../types/decimal.ts";
import { addWholes, SAFE, type Whole } from "../types/integers.ts";
import { comparator, hasNumberCells, keyMaker, requireOrder } from "../types/order.ts";
import { BOOLEAN, type Cell, type SqlType, TEXT } from "../types/type.ts";
import { coerce, collated, prevailing, unify } from "./coerce.ts";
import { generic, type Overload } from "./overload.ts";

/** Whether a symbol is one of the six that compare. */
export function isComparison(symbol: string): symbol is Comparison {
  return Object.hasOwn(OUTCOMES, symbol);
}

/** Whether values of the type are equal just when `===` says so, but for `NaN`. */
function hasPrimitiveKey(type: SqlType): boolean {
  return keyMaker(type) === undefined && !["bytea", "array", "record"].includes(type.kind);
}

/** Decimals, both at the larger of their scales. Each must have one. */
export function atOneScale(args: readonly Expr[]): Expr[] {
  const scale = Math.max(...args.map((arg) => arg.type.scale!));
  return args.map((arg) =>
    arg.type.scale === scale ? arg : coerce(arg, { kind: "numeric", scale }, "implicit")
  );
}

/**
 * A decimal of any scale as an integer that compares with those of `scale` as the decimal would. So
 * `price < $1` converts one value, and not every price. With no `rounding` it is for equality, and
 * a value between two integers becomes one that equals none.
 */
function threshold(expr: Expr, scale: number, rounding: Rounding | undefined): Expr {
  const type: SqlType = { kind: "numeric", scale };
  return invoke(rounding ?? "exactly", [expr], type, (cell) => {
    const text = cell as string, extra = Math.max(placesOf(text) - scale, 0);
    const head = extra === 0 ? text : text.slice(0, -extra - Number(scale === 0));
    const small = readUnits(head, scale),
      units = Math.abs(small) <= SAFE
        ? small + 0
        : decimalCell(decimalOf(head, undefined), type) as Whole;
    if (extra === 0 || !/[1-9]/.test(text.slice(-extra))) return units;
    if (rounding === undefined) return 0.5;
    const negative = text[0] === "-";
    return negative === (rounding === "floor") ? addWholes(units, negative ? -1 : 1) : units;
  });
}

/** The two sides, with cells of one form. Neither is made from the other. */
function aligned(symbol: Comparison, args: Expr[]): Expr[] {
  const [a, b] = args, { kind } = a.type;
  if (kind === "bpchar") return args.map((arg) => coerce(arg, TEXT, "implicit"));
  if (kind === "record") return unify(args, symbol);
  if (kind !== "numeric" || (a.type.scale ?? b.type.scale) === undefined) return args;
  const up = symbol === "<" || symbol === ">=", ordered = symbol !== "=" && symbol !== "<>";
  const towards = (ceiling: boolean) => !ordered ? undefined : ceiling ? "ceiling" : "floor";
  if (b.type.scale === undefined) return [a, threshold(b, a.type.scale!, towards(up))];
  if (a.type.scale === undefined) return [threshold(a, b.type.scale, towards(!up)), b];
  return atOneScale(args);
}

function compare(given: Expr[], _: SqlType, name: string): Expr {
  const symbol = name as Comparison, args = aligned(symbol, given);
  const type = collated(args[0].type, prevailing(args, true));
  requireOrder(type);
  const numbers = hasNumberCells(type);
  if (!numbers && hasPrimitiveKey(type) && (symbol === "=" || symbol === "<>")) {
    const apply = symbol === "=" ? (a: Cell, b: Cell) => a === b : (a: Cell, b: Cell) => a !== b;
    return invoke(symbol, args, BOOLEAN, apply, { comparison: symbol });
  }
  const order = comparator(type), outcomes = OUTCOMES[symbol];
  const apply = (a: Cell, b: Cell) => {
    const sign = order(a, b);
    return (outcomes & (sign < 0 ? 1 : sign > 0 ? 4 : 2)) !== 0;
  };
  return invoke(symbol, args, BOOLEAN, apply, { comparison: numbers ? symbol : undefined });
}

/** The comparisons of each type that has them. */
export function comparisons(): Overload[] {
  const kinds = "bool int2 int4 int8 float4 float8 numeric text bpchar uuid bytea date time " +
    "timestamp timestamptz interval jsonb anyenum anyarray record";
  const pairs = [
    ...kinds.split(" ").map((kind) => `${kind}, ${kind}`),
    "float4, float8",
    "float8, float4",
  ];
  return pairs.map((pair) => generic(`= <> < <= > >=(${pair}): bool`, compare));
}

/** An expression whose cells are the same just when those of `expr` are equal: mostly `expr` itself. */
export function keyOf(expr: Expr): Expr {
  const key = keyMaker(expr.type);
  if (key === undefined) return expr;
  // The cell of a key need not be one of `expr`'s type, so it has a type with no key of its own.
  return invoke("key", [expr], expr.type.kind === "interval" ? { kind: "int8" } : TEXT, key);
}

/** For `=` and `IS NOT DISTINCT FROM`, two expressions that have the same cell just when it holds. */
export function equalityKeys(
  expr: Expr,
): { left: Expr; right: Expr; nullSafe: boolean } | undefined {
  if (expr.kind !== "call" || (expr.name !== "=" && expr.name !== "is not distinct from")) {
    return undefined;
  }
  const [left, right] = expr.args.map((arg) =>
    keyMaker(arg.type) ? keyOf(arg) : withoutRelabels(arg)
  );
  return { left, right, nullSafe: expr.name !== "=" };
}
