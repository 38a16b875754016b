/** Takes the conditions that read an outer row out of a subquery, to be those of a join. */

import { type Expr, exprKey, withoutRelabels } from "../expressions/expr.ts";
import { booleanTest } from "../functions/mod.ts";
import { define, filter, join } from "../plan/build.ts";
import {
  type Columns,
  equalityOn,
  isFragile,
  isMissing,
  readsAny,
  same,
} from "../plan/conditions.ts";
import { dependsOn, idsOf, isNotNull } from "../plan/properties.ts";
import { type Definition, exprsOf, type Relation } from "../plan/relation.ts";
import { isProduct } from "./join_graph.ts";

/** A relation that reads no outer column, and the conditions that it has yet to meet. */
export interface Pulled {
  readonly rel: Relation;
  readonly conditions: readonly Expr[];
}

/**
 * Gives nothing if an outer column is read other than in such a condition, if something fragile
 * would come to see the rows that one of them drops, or if only the outer row connects two tables.
 */
export function pullConditions(rel: Relation, outer: Columns): Pulled | undefined {
  if (!dependsOn(rel, outer)) return { rel, conditions: [] };
  if (rel.kind === "filter") {
    const below = pullConditions(rel.input, outer);
    return below &&
      pullFrom(rel.conditions, below.conditions, outer, (kept) => filter(below.rel, kept));
  }
  if (rel.kind === "join" && rel.type === "inner") {
    const pulled = pullFromJoins(rel, outer);
    return pulled && !isProduct(pulled.rel) ? pulled : undefined;
  }
  if (exprsOf(rel).some((expr) => isFragile(expr) || readsAny(expr, outer))) return undefined;
  if (rel.kind === "join" && rel.type !== "full" && !dependsOn(rel.right, outer)) {
    const left = pullConditions(rel.left, outer);
    return left && { ...left, rel: { ...rel, left: left.rel } };
  }
  if (!("input" in rel) || rel.kind === "expand") return undefined;
  const below = pullConditions(rel.input, outer);
  if (!below || rel.kind === "aggregate" && rel.total) return undefined;
  if (rel.kind === "map") return { ...below, rel: { ...rel, input: below.rel } };
  return pullThroughGroups(rel, below, outer);
}

function pullFromJoins(rel: Relation, outer: Columns): Pulled | undefined {
  if (rel.kind !== "join" || rel.type !== "inner") return pullConditions(rel, outer);
  const [left, right] = [rel.left, rel.right].map((side) => pullFromJoins(side, outer));
  if (!left || !right) return undefined;
  const below = [...left.conditions, ...right.conditions];
  return pullFrom(rel.conditions, below, outer, (kept) => join("inner", left.rel, right.rel, kept));
}

function pullFrom(
  own: readonly Expr[],
  below: readonly Expr[],
  outer: Columns,
  rebuild: (kept: Expr[]) => Relation,
): Pulled {
  const conditions = [...below], kept = [];
  for (const condition of own) {
    const follows = conditions.length > 0 && isFragile(condition);
    if (follows || readsAny(condition, outer)) conditions.push(condition);
    else kept.push(condition);
  }
  return { rel: rebuild(kept), conditions };
}

/** An equality with the outer row picks whole groups, once its inner side is part of their key. */
function pullThroughGroups(
  rel: Relation<"aggregate" | "top" | "window">,
  below: Pulled,
  outer: Columns,
): Pulled | undefined {
  const inner = idsOf(below.rel);
  const group = rel.kind === "aggregate" ? rel.group : [];
  const keys: Definition[] = [], present: Expr[] = [], conditions: Expr[] = [];
  for (const condition of inOrder(below.conditions)) {
    if (!readsAny(condition, inner) && !isFragile(condition)) {
      conditions.push(condition);
      continue;
    }
    const sides = equalityOn(condition, inner);
    if (!sides || readsAny(sides.left, outer)) return undefined;
    const key = group.find(({ expr }) => exprKey(expr) === exprKey(sides.left)) ??
      define(sides.left);
    if (!group.includes(key)) keys.push(key);
    if (!sides.nullSafe && !isNotNull(key.expr, below.rel)) present.push(isMissing(key.expr, true));
    conditions.push(same(sides.right, rel.kind === "aggregate" ? key.column : key.expr));
  }
  const input = filter(below.rel, present);
  if (rel.kind === "aggregate") {
    return { rel: { ...rel, input, group: [...keys, ...rel.group] }, conditions };
  }
  const partition = [...keys.map(({ expr }) => expr), ...rel.partition];
  return { rel: { ...rel, input, partition }, conditions };
}

/**
 * A join computes its keys for every row, so a fragile equality that an earlier condition may guard
 * is disguised, to be checked in its turn. One as plain as `a.n = b.n + 1` is worth more as a key.
 */
export function inOrder(conditions: readonly Expr[]): Expr[] {
  return conditions.map((condition, i) =>
    i > 0 && isFragile(condition) && !isStep(condition) ? booleanTest(condition, true) : condition
  );
}

function isStep(condition: Expr): boolean {
  const plain = (part: Expr): boolean => {
    const expr = withoutRelabels(part);
    return !isFragile(expr) ||
      expr.kind === "call" && ["+", "-"].includes(expr.name) && !expr.args.some(isFragile) &&
        expr.args[1]?.kind === "constant";
  };
  return condition.kind === "call" && condition.name === "=" && condition.args.every(plain);
}
