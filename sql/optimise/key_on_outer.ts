/**
 * Rewrites a query that is about to be joined with its subscribers (parameters.ts), so that the join
 * has a key and comes late. Then a new subscriber costs a lookup, and not a pass over a table.
 *
 * @module
 */

import { expansion } from "../bind/calls.ts";
import { type Expr, TRUE } from "../expressions/expr.ts";
import { operator } from "../functions/mod.ts";
import { define, filter, isUnit, join, map, UNIT } from "../plan/build.ts";
import {
  type Columns,
  equalityOn,
  isFragile,
  isMissing,
  joinKeys,
  reads,
  readsAny,
  readsOnly,
  same,
} from "../plan/conditions.ts";
import { matchesOnce } from "../plan/keys.ts";
import { cannotFail, dependsOn, idsOf } from "../plan/properties.ts";
import { inputsOf, type Output, type Relation, walk } from "../plan/relation.ts";
import { withoutTotal } from "./domain.ts";
import { pullConditions, type Pulled } from "./pull_conditions.ts";

export function keyOnOuter(root: Output, outer: Columns): Output {
  return walk(root, (rel, descend) => {
    if (!dependsOn(rel, outer)) return rel;
    if (rel.kind === "aggregate" || rel.kind === "top") {
      const total = rel.kind === "aggregate" && rel.total ? withoutTotal(rel) : undefined;
      const pulled = pulledGroups(total?.grouped ?? rel, outer);
      if (pulled) {
        const found = filter(pulled.rel, pulled.conditions);
        return total ? map(join("left", UNIT, found), total.defaults) : found;
      }
    }
    const lowered = descend(rel);
    return lowered.kind === "filter" ? listToJoin(lowered, outer) : fromRight(lowered, outer);
  });
}

/** The groups of all values of the parameters at once, if that is no more than their tables' size. */
export function pulledGroups(rel: Relation, outer: Columns): Pulled | undefined {
  const pulled = isTame(rel, outer) ? pullConditions(rel, outer) : undefined;
  return pulled?.conditions.some(isFragile) ? undefined : pulled;
}

// Whether, without the conditions on the outer row, it neither multiplies rows nor fails anew.
function isTame(rel: Relation, outer: Columns): boolean {
  if (!dependsOn(rel, outer)) return true;
  if (rel.kind === "window" || rel.kind === "aggregate" && !rel.calls.every(cannotFail)) {
    return false;
  }
  if (rel.kind === "join" && rel.type !== "semi" && rel.type !== "anti") {
    if (![rel.left, rel.right].some((side) => matchesOnce(side, rel.conditions))) return false;
  }
  return inputsOf(rel).every((input) => isTame(input, outer));
}

// Whether an equality with the outer row picks its rows.
function isKeyed(rel: Relation, outer: Columns): boolean {
  const picks = (condition: Expr) => reads(equalityOn(condition, outer)?.right ?? TRUE).size > 0;
  if (!dependsOn(rel, outer)) return false;
  return rel.kind === "expand" || rel.kind === "values" ||
    "conditions" in rel && rel.conditions.some(picks) ||
    rel.kind === "map" && isUnit(rel.input) ||
    inputsOf(rel).some((input) => isKeyed(input, outer));
}

/** `x = ANY($1)`, as a join with the items of the list. */
function listToJoin(rel: Relation<"filter">, outer: Columns): Relation {
  const list = rel.conditions.find((test) =>
    test.kind === "call" && test.name === "in" && !isFragile(test) &&
    !test.args[0].type.fields && reads(test.args[0]).size > 0 && !readsAny(test.args[0], outer) &&
    readsAny(test.args[1], outer) && readsOnly(test.args[1], outer)
  );
  if (list?.kind !== "call" || isKeyed(rel, outer)) return rel;
  const { rel: items } = expansion("unnest", [list.args[1]]);
  const found = join("semi", rel.input, items, [operator("=", [list.args[0], items.columns[0]])]);
  return filter(fromRight(found, outer), rel.conditions.filter((test) => test !== list));
}

/** A semijoin of which only the right side is picked, as a join that starts from that side. */
function fromRight(rel: Relation, outer: Columns): Relation {
  if (rel.kind !== "join" || rel.type !== "semi" || rel.conditions.some(isFragile)) return rel;
  const { left, right } = rel;
  if (isKeyed(left, outer) || !isKeyed(right, outer)) return rel;
  const keys = joinKeys(rel.conditions, idsOf(left), idsOf(right));
  if (keys.length < rel.conditions.length) return rel;
  const group = keys.map((key) => define(key.right));
  const present = keys.flatMap((key) => key.nullSafe ? [] : [isMissing(key.right, true)]);
  const input = filter(right, present);
  const values: Relation = { kind: "aggregate", input, group, calls: [], total: false };
  return join("inner", left, values, keys.map((key, i) => same(key.left, group[i].column)));
}
