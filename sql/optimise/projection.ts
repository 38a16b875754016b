/** Expressions by position, and projections that merge with the one beneath. */

import { children, column, type Expr, rewrite, withoutRelabels } from "../expressions/expr.ts";
import { sizeOf } from "../plan/conditions.ts";
import type { Plan } from "../plan/plan.ts";
import { type Attribute, substitute } from "../plan/relation.ts";

/** The largest expression that merging may make, which bounds its depth too. */
const MOST_MERGED = 500;

/** `exprs` as they read from a row of `columns`. */
export function positioned(exprs: readonly Expr[], columns: readonly Attribute[]): Expr[] {
  const at = new Map(columns.map(({ index }, position) => [index, position]));
  const place = (part: Expr) =>
    part.kind === "column" ? column(at.get(part.index)!, part.type) : undefined;
  return exprs.map((expr) => rewrite(expr, place));
}

/** A plan with the values of `exprs`, which read `input` by position. */
export function projection(input: Plan, exprs: readonly Expr[], labels: readonly string[]): Plan {
  const sources = exprs.map(withoutRelabels).map((expr) =>
    expr.kind === "column" ? expr.index : -1
  );
  const unchanged = exprs.length === input.types.length &&
    exprs.every((expr, i) =>
      expr.kind === "column" && expr.index === i && expr.type.collation === input.types[i].collation
    );
  if (unchanged) return input;
  const keys = input.keys.map((key) => key.map((position) => sources.indexOf(position)))
    .filter((key) => !key.includes(-1));
  const types = exprs.map((expr) => expr.type);
  const merged = input.kind === "project" && merge(exprs, input.exprs);
  const operation = merged ? { input: input.input, exprs: merged } : { input, exprs };
  return { kind: "project", ...operation, types, labels, keys };
}

/** `outer` in terms of what `inner` reads, unless that would compute something twice. */
function merge(outer: readonly Expr[], inner: readonly Expr[]): Expr[] | undefined {
  const uses = inner.map(() => 0);
  const count = (expr: Expr) => {
    if (expr.kind === "column") uses[expr.index]++;
    children(expr).forEach(count);
  };
  outer.forEach(count);
  const costly = (expr: Expr, i: number) => uses[i] > 1 && "args" in expr;
  if (inner.some(costly)) return undefined;
  const by = new Map(inner.entries());
  const merged = outer.map((expr) => substitute(expr, by));
  return merged.every((expr) => sizeOf(expr) <= MOST_MERGED) ? merged : undefined;
}
