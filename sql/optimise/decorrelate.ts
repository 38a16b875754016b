/**
 * Turns each `apply`, whose right side is a function of the left row, into a join.
 *
 * One idea covers every case: evaluate the right side once for each distinct value of the outer
 * columns that it reads, and join the results back (domain.ts). A query's parameters are outer
 * columns too, so applying it to a table of them makes one plan serve every row of that table.
 *
 * Most subqueries need no domain: they read the outer row only in conditions that can become those
 * of the join (pull_conditions.ts), or in steps that can just as well come after it.
 */

import { filter, isUnit, join, map, withDomain } from "../plan/build.ts";
import { isFragile, same } from "../plan/conditions.ts";
import { attributesOf, dependsOn, freeIn, idsOf, isSingleRow } from "../plan/properties.ts";
import type { Relation } from "../plan/relation.ts";
import { overDomain, withoutTotal } from "./domain.ts";
import { inOrder, pullConditions } from "./pull_conditions.ts";

export function decorrelate(rel: Relation): Relation {
  if (rel.kind !== "apply") return rel;
  const { left, right } = rel;
  const sunk = intoProduct(rel);
  if (sunk) return sunk;
  if (rel.guard) return throughDomain(rel);
  const type = rel.type === "left" && isSingleRow(right) ? "inner" : rel.type;
  if (!dependsOn(right, idsOf(left))) return join(type, left, right);
  const peeled = type === "inner" ? peel(rel) : undefined;
  if (peeled) return peeled;
  if ((type === "semi" || type === "anti") && right.kind === "map") {
    return decorrelate({ ...rel, right: right.input });
  }
  const pulled = pullConditions(right, idsOf(left));
  return pulled ? join(type, left, pulled.rel, inOrder(pulled.conditions)) : throughDomain(rel);
}

/** Applies to just one side of a product, so that a condition on the result can make it a join. */
function intoProduct(rel: Relation<"apply">): Relation | undefined {
  const { left: product, right, guard } = rel;
  if (product.kind !== "join" || product.type !== "inner" || product.conditions.length > 0) return;
  const [left, other] = [product.left, product.right].map((side) => dependsOn(right, idsOf(side)));
  if (left === other || guard) return undefined;
  const side = left ? "left" : "right";
  return { ...product, [side]: decorrelate({ ...rel, left: product[side] }) };
}

/** Does the last step of an inner `apply`'s right side after the join, if that is the same. */
function peel({ left, right }: Relation<"apply">): Relation | undefined {
  const applied = (input: Relation, type: "inner" | "left" = "inner") =>
    isUnit(input) ? left : decorrelate({ kind: "apply", type, left, right: input });
  if (right.kind === "map" || right.kind === "expand") {
    return { ...right, input: applied(right.input) };
  }
  if (right.kind === "filter" && !right.conditions.some(isFragile)) {
    return filter(applied(right.input), right.conditions);
  }
  if (right.kind !== "aggregate" || !right.total) return undefined;
  const { grouped, defaults } = withoutTotal(right);
  return map(applied(grouped, "left"), defaults);
}

function throughDomain({ type, left, right, guard }: Relation<"apply">): Relation {
  const outer = attributesOf(left).filter((column) => freeIn(right).has(column.index));
  const { rows, domain } = withDomain(left, outer, guard);
  const { rel, columns } = overDomain(right, outer, domain, guard !== undefined);
  return join(type, rows, rel, outer.map((column, i) => same(column, columns[i])));
}
