import type { Bound } from "../../operators/aggregates/partition.ts";
import type { Frame as RowFrame } from "../../operators/aggregates/window_functions.ts";
import { type Bindings, compileRow, evaluate } from "../expressions/evaluate.ts";
import { column, constant, type Expr } from "../expressions/expr.ts";
import { coerce, operator } from "../functions/mod.ts";
import type { Frame, FrameBound, SortKey } from "../plan/plan.ts";
import { SqlError } from "../types/error.ts";
import { comparator } from "../types/order.ts";
import { BIGINT, type Cell, isInteger, type SqlType } from "../types/type.ts";

/** The engine's form of a frame, for rows of those types in that order. */
export function lowerFrame(
  { unit, start, end, exclude }: Frame,
  order: readonly SortKey[],
  types: readonly SqlType[],
  bindings: Bindings,
): RowFrame {
  const lower = (bound: FrameBound): Bound => {
    if (bound.kind === "unbounded") return { unit: "partition" };
    if (!("offset" in bound)) return unit === "rows" ? { unit, offset: 0 } : { unit: "range" };
    const offset = checked(bound.offset, bindings), sign = bound.kind === "preceding" ? -1 : 1;
    if (unit !== "range") return { unit, offset: sign * Number(evaluate(offset, bindings)) };
    return { unit, locate: locator(order[0], types[order[0].column], offset, sign, bindings) };
  };
  return { start: lower(start), end: lower(end), exclude: exclude === "current" ? "row" : exclude };
}

function checked(expr: Expr, bindings: Bindings): Expr {
  const { type } = expr, value = evaluate(expr, bindings), offset = constant(value, type);
  if (value === null) throw new SqlError("22004", "Cannot use the frame: its offset is null");
  const zero = evaluate(operator("-", [offset, offset]), bindings);
  const isNaN = value !== value || value === "NaN";
  if (!isNaN && (value === Infinity || comparator(type)(value, zero) >= 0)) return offset;
  throw new SqlError("22013", "Cannot use the frame: its offset is negative, or not a number");
}

// For a row, tells on which side of the value `offset` away from its own each other row lies.
function locator(key: SortKey, type: SqlType, offset: Expr, sign: number, bindings: Bindings) {
  const { descending, nullsFirst } = key, direction = descending ? -1 : 1;
  // A time of day would wrap at midnight, so it is taken as its microseconds.
  const isTime = type.kind === "time",
    own = column(0, isInteger(type) || isTime ? BIGINT : type);
  const step = isTime ? constant((evaluate(offset, bindings) as Cell[])[2], BIGINT) : offset;
  const moved = operator(sign * direction < 0 ? "-" : "+", [own, step]);
  const boundOf = compileRow(moved, bindings), compare = comparator(moved.type);
  const valueOf = compileRow(coerce(own, moved.type, "explicit"), bindings);
  const nulls = nullsFirst ? -1 : 1;
  return (current: unknown) => {
    let bound: Cell | undefined;
    try {
      bound = boundOf([current as Cell]);
    } catch (error) {
      // A bound that its type has no room for lies beyond every value.
      if (!(error instanceof SqlError)) throw error;
    }
    return (other: unknown) => {
      const cell = other as Cell;
      if (cell === null) return bound === null ? 0 : nulls;
      if (bound === null) return -nulls;
      return bound === undefined ? -sign : direction * compare(valueOf([cell]), bound);
    };
  };
}
