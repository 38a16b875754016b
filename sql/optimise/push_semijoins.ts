/** Moves a semijoin beneath an inner join, to a side that is no larger than that join's result. */

import { isFragile, readsAny } from "../plan/conditions.ts";
import { idsOf } from "../plan/properties.ts";
import type { Relation } from "../plan/relation.ts";
import { estimate } from "./estimate.ts";

export function pushSemijoins(rel: Relation): Relation {
  if (rel.kind !== "join" || rel.type !== "semi" || rel.conditions.some(isFragile)) return rel;
  const below = rel.left;
  if (below.kind !== "join" || below.type !== "inner") return rel;
  for (const [side, other] of [["left", "right"], ["right", "left"]] as const) {
    if (rel.conditions.some((condition) => readsAny(condition, idsOf(below[other])))) continue;
    if (estimate(below[side]).rows > estimate(below).rows) continue;
    return { ...below, [side]: pushSemijoins({ ...rel, left: below[side] }) };
  }
  return rel;
}
