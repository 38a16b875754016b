/**
 * Puts first those conditions on a table that drop the most rows for their cost. Those that can fail
 * for a row come last, as they were written, so they keep their guards and an index can serve the rest.
 */

import { children, type Expr, readsClock } from "../expressions/expr.ts";
import { failsByRow, isFragile } from "../plan/conditions.ts";
import { fixedBy, isUniqueOn } from "../plan/keys.ts";
import type { Relation } from "../plan/relation.ts";
import { hasNumberCells } from "../types/order.ts";
import { selectivity } from "./estimate.ts";
import { isIndexed } from "./statistics.ts";

export function orderConditions(rel: Relation): Relation {
  if (rel.kind !== "filter" || rel.input.kind !== "scan" || rel.conditions.length < 2) return rel;
  // A sample would cost more than the few rows that a key or an index finds.
  const fixed = fixedBy(rel.conditions, rel.input);
  const sampled = isUniqueOn(rel.input, fixed) || isIndexed(rel.input, fixed)
    ? undefined
    : rel.input;
  const ranked = rel.conditions.map((condition) => {
    if (failsByRow(condition)) return { condition, run: 2, rank: 0 };
    if (isFragile(condition) || readsClock(condition)) return { condition, run: 1, rank: 0 };
    const dropped = 1 - selectivity([condition], sampled);
    return { condition, run: 0, rank: costOf(condition) / (dropped + 0.01) };
  }).sort((a, b) => a.run - b.run || a.rank - b.rank);
  return { ...rel, conditions: ranked.map(({ condition }) => condition) };
}

// In steps of a loop over numbers. Any other function is called for each row, and most read text.
function costOf(expr: Expr): number {
  const inner = children(expr).reduce((sum, child) => sum + costOf(child), 0);
  if (expr.kind !== "call") return inner + children(expr).length;
  const { arithmetic, comparison, relabels } = expr.routine;
  if (relabels) return inner;
  if (arithmetic || comparison) return inner + 1;
  return inner +
    (expr.name === "in" || expr.args.every(({ type }) => hasNumberCells(type)) ? 4 : 10);
}
