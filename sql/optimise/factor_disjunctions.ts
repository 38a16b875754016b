/** Takes out of an `OR` what all its branches have in common, which is often the key of a join. */

import { type Expr, exprKey } from "../expressions/expr.ts";
import { and, or } from "../functions/mod.ts";
import { type Columns, conjuncts, isFragile, reads, readsOnly } from "../plan/conditions.ts";
import type { Relation } from "../plan/relation.ts";

export function factorDisjunctions(rel: Relation): Relation {
  return "conditions" in rel ? { ...rel, conditions: rel.conditions.flatMap(factor) } : rel;
}

function branchesOf(expr: Expr): Expr[][] {
  return expr.kind === "or" ? expr.args.flatMap(branchesOf) : [conjuncts(expr)];
}

function disjunction(branches: readonly Expr[][]): Expr[] {
  if (branches.some((branch) => branch.length === 0)) return [];
  return [or(branches.map((branch) => branch.length === 1 ? branch[0] : and(branch)))];
}

function factor(condition: Expr): Expr[] {
  if (condition.kind !== "or") return [condition];
  const branches = branchesOf(condition);
  // A fragile term may come first only if it came first already.
  let common = branches[0].filter((term, i) => i === 0 || !isFragile(term));
  for (const branch of branches.slice(1)) {
    const keys = new Set(branch.map(exprKey));
    common = common.filter((term) => keys.has(exprKey(term)));
    if (common.length === 0) return [condition];
  }
  const taken = new Set(common.map(exprKey));
  const rest = branches.map((branch) => branch.filter((term) => !taken.has(exprKey(term))));
  return [...common, ...disjunction(rest)];
}

/** What an `OR` over several relations implies for the one with those columns, if anything. */
export function impliedFor(columns: Columns, condition: Expr): Expr[] {
  if (condition.kind !== "or" || readsOnly(condition, columns)) return [];
  const own = (term: Expr) => reads(term).size > 0 && readsOnly(term, columns) && !isFragile(term);
  return disjunction(branchesOf(condition).map((branch) => branch.filter(own)));
}
