/**
 * Moves each condition as near to the tables as it can go.
 *
 * Invariant: a fragile condition, one that may fail, never comes to see a row that it would not have
 * seen where it was written. So it passes no other condition, and no join that drops rows.
 */

import { type Expr, rejectsNull, volatileCall } from "../expressions/expr.ts";
import { filter, join } from "../plan/build.ts";
import {
  type Columns,
  equality,
  isFragile,
  reads,
  readsAny,
  readsOnly,
  sizeOf,
} from "../plan/conditions.ts";
import { idsOf } from "../plan/properties.ts";
import { type Relation, substitute, valuesOf } from "../plan/relation.ts";
import { sameType } from "../types/type.ts";
import { impliedFor } from "./factor_disjunctions.ts";

/** How much a condition may grow when definitions are written into it. */
const MOST_GROWTH = 200;

export function pushFilters(rel: Relation): Relation {
  if (rel.kind === "filter") return sink(rel.input, rel.conditions);
  if (rel.kind !== "join" || rel.type === "full") return rel;
  if (rel.type === "inner") return sink({ ...rel, conditions: [] }, rel.conditions);
  // Right rows that can match nothing play no part, and in a semijoin nor do such left rows.
  const [toRight, rest] = split(rel.conditions, safeWithout(rel.left));
  const [toLeft, kept] = rel.type === "semi" ? split(rest, safeWithout(rel.right)) : [[], rest];
  return join(rel.type, sink(rel.left, toLeft), sink(rel.right, toRight), kept);
}

/** Picks the conditions that are not fragile, and read nothing of `other`. */
function safeWithout(other: Relation): (condition: Expr) => boolean {
  return (condition) => !isFragile(condition) && !readsAny(condition, idsOf(other));
}

/** The conditions that move on and those that stay. A fragile one overtakes none that stays. */
function split(conditions: readonly Expr[], moves: (condition: Expr) => boolean): [Expr[], Expr[]] {
  const moved: Expr[] = [], kept: Expr[] = [];
  for (const condition of conditions) {
    const held = isFragile(condition) && (kept.length > 0 || volatileCall(condition));
    (!held && moves(condition) ? moved : kept).push(condition);
  }
  return [moved, kept];
}

/** `rel` filtered by `conditions`. Its own are already as low as they go. */
function sink(rel: Relation, conditions: readonly Expr[]): Relation {
  if (conditions.length === 0) return rel;
  switch (rel.kind) {
    case "filter": {
      const [moved, kept] = split(conditions, (condition) => !isFragile(condition));
      return filter(sink(rel.input, moved), [...rel.conditions, ...kept]);
    }
    case "map":
    case "aggregate": {
      if (rel.kind === "aggregate" && rel.total) break;
      const by = valuesOf(rel.kind === "map" ? rel.definitions : rel.group);
      const results = new Set(rel.kind === "map" ? [] : rel.calls.map((call) => call.column.index));
      const [moved, kept] = split(conditions, (condition) => {
        const inlined = substitute(condition, by);
        return !readsAny(condition, results) &&
          sizeOf(inlined) <= sizeOf(condition) + MOST_GROWTH && !volatileCall(inlined);
      });
      // One that is fragile only by a definition goes last, since the others may guard that.
      const inlined = moved.map((condition) => substitute(condition, by));
      const [safe, fragile] = split(inlined, (condition) => !isFragile(condition));
      return filter({ ...rel, input: sink(rel.input, [...safe, ...fragile]) }, kept);
    }
    case "top":
    case "window":
    case "expand": {
      const whole = rel.kind === "expand" ? idsOf(rel.input) : plainColumns(rel.partition);
      const [moved, kept] = split(conditions, (test) => !isFragile(test) && readsOnly(test, whole));
      return filter({ ...rel, input: sink(rel.input, moved) }, kept);
    }
    case "set": {
      const [moved, kept] = split(
        conditions,
        (test) => rel.operation === "union" || !isFragile(test),
      );
      const inputs = rel.inputs.map(({ rel: input, columns }) => {
        const by = valuesOf(rel.columns.map((column, i) => ({ column, expr: columns[i] })));
        return { rel: sink(input, moved.map((condition) => substitute(condition, by))), columns };
      });
      return filter({ ...rel, inputs }, kept);
    }
    case "apply": {
      const [moved, kept] = split(conditions, safeWithout(rel.right));
      return filter({ ...rel, left: sink(rel.left, moved) }, kept);
    }
    case "join":
      return rel.type === "inner" ? sinkInner(rel, conditions) : sinkOuter(rel, conditions);
  }
  return filter(rel, conditions);
}

function plainColumns(exprs: readonly Expr[]): Columns {
  return new Set(exprs.flatMap((expr) => expr.kind === "column" ? [expr.index] : []));
}

function sinkInner(rel: Relation<"join">, conditions: readonly Expr[]): Relation {
  const [toLeft, rest] = split(conditions, safeWithout(rel.right));
  const [toRight, across] = split(rest, safeWithout(rel.left));
  // The conditions of one join guard each other only if they are not its keys.
  const [own, above] = split(across, (test) => rel.conditions.length === 0 || !isFragile(test));
  const on = [...rel.conditions, ...own];
  const side = (input: Relation, direct: Expr[], opposite: Expr[]) =>
    sink(input, [
      ...direct,
      ...carried(opposite, on, idsOf(input)),
      ...across.flatMap((condition) => impliedFor(idsOf(input), condition)),
    ]);
  const [left, right] = [side(rel.left, toLeft, toRight), side(rel.right, toRight, toLeft)];
  return filter(join("inner", left, right, on), above);
}

function sinkOuter(rel: Relation<"join">, conditions: readonly Expr[]): Relation {
  const { type, left, right } = rel;
  const needs = (side: Relation) =>
    conditions.some((condition) => rejectsNull(condition, (id) => idsOf(side).has(id)));
  // Rows padded with NULLs that a condition drops need not be made.
  const narrowed = type === "left" && needs(right)
    ? join("inner", left, right, rel.conditions)
    : type === "full" && needs(left)
    ? join("left", left, right, rel.conditions)
    : type === "full" && needs(right) && join("left", right, left, rel.conditions);
  if (narrowed) return sink(pushFilters(narrowed), conditions);
  if (type === "full") return filter(rel, conditions);
  const [moved, kept] = split(conditions, safeWithout(right));
  const matching = sink(right, carried(moved, rel.conditions, idsOf(right)));
  return filter({ ...rel, left: sink(left, moved), right: matching }, kept);
}

/** Conditions on one column, said again of the `target` columns that `on` equates with it. */
function carried(conditions: readonly Expr[], on: readonly Expr[], target: Columns): Expr[] {
  const twins = new Map<number, Expr>();
  for (const { left, right } of on.flatMap((condition) => equality(condition) ?? [])) {
    if (left.kind !== "column" || right.kind !== "column") continue;
    if (!sameType(left.type, right.type)) continue;
    if (target.has(right.index)) twins.set(left.index, right);
    if (target.has(left.index)) twins.set(right.index, left);
  }
  return conditions.filter((test) => reads(test).size === 1 && twins.has([...reads(test)][0]))
    .map((condition) => substitute(condition, twins));
}
