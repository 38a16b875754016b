/** Calls a function once where a projection would call it twice on the same arguments. */

import {
  children,
  column,
  type Expr,
  exprKey,
  readsClock,
  rewrite,
  volatileCall,
} from "../expressions/expr.ts";
import { reads, sizeOf } from "../plan/conditions.ts";
import type { Plan } from "../plan/plan.ts";

/** The largest expression that is searched. */
const MOST_SEARCHED = 200;

// Arithmetic and comparisons cost less to repeat than to store.
function isDear(expr: Expr): boolean {
  if (expr.kind !== "call" || reads(expr).size === 0) return false;
  const { arithmetic, comparison, relabels } = expr.routine;
  return !arithmetic && !comparison && !relabels && !volatileCall(expr) && !readsClock(expr);
}

/** `plan`, with a projection beneath it for what it repeats. `made` is told of that one. */
export function withCommonSubexpressions(plan: Plan, made: (plan: Plan) => Plan): Plan {
  if (plan.kind !== "project" || plan.exprs.some((e) => sizeOf(e) > MOST_SEARCHED)) return plan;
  // Only what is evaluated for every row may be evaluated first.
  const always = new Map<string, Expr>(), repeated = new Set<string>(), seen = new Set<string>();
  const visit = (expr: Expr, isAlways: boolean) => {
    if (isDear(expr)) {
      const key = exprKey(expr);
      if (isAlways) always.set(key, expr);
      if (seen.size === seen.add(key).size) return void repeated.add(key);
    }
    children(expr).forEach((child, i) =>
      visit(child, isAlways && (expr.kind === "call" || i === 0))
    );
  };
  for (const expr of plan.exprs) visit(expr, true);
  const keys = [...repeated].filter((key) => always.has(key)), { input } = plan;
  if (keys.length === 0) return plan;
  const exprs: Expr[] = [], places = new Map<string, number>();
  const read = (part: Expr) => {
    const key = (part.kind === "column" || isDear(part)) && exprKey(part);
    if (!key || part.kind !== "column" && !keys.includes(key)) return undefined;
    if (!places.has(key)) places.set(key, exprs.push(part) - 1);
    return column(places.get(key)!, part.type);
  };
  const outer = plan.exprs.map((expr) => rewrite(expr, read));
  const labels = exprs.map((expr) => expr.kind === "column" ? input.labels[expr.index] : "common");
  const types = exprs.map(({ type }) => type);
  const inner = made({ kind: "project", input, exprs, types, labels, keys: [] });
  return { ...plan, input: inner, exprs: outer };
}
