/** Takes the first rows before a left join that only adds columns to them, so that it joins few. */

import { isFragile, readsOnly } from "../plan/conditions.ts";
import { matchesOnce } from "../plan/keys.ts";
import { idsOf } from "../plan/properties.ts";
import { exprsOf, type Relation } from "../plan/relation.ts";

export function pushLimits(rel: Relation): Relation {
  return rel.kind === "top" && !rel.pages && beneathJoins(rel, rel.input) || rel;
}

function beneathJoins(top: Relation<"top">, rel: Relation): Relation | undefined {
  if (rel.kind !== "map" && (rel.kind !== "join" || rel.type !== "left")) return undefined;
  const input = rel.kind === "map" ? rel.input : rel.left;
  if (exprsOf(rel).some(isFragile)) return undefined;
  if (!exprsOf(top).every((expr) => readsOnly(expr, idsOf(input)))) return undefined;
  if (rel.kind === "map") {
    const lowered = beneathJoins(top, input);
    return lowered && { ...rel, input: lowered };
  }
  if (!matchesOnce(rel.right, rel.conditions)) return undefined;
  return { ...rel, left: beneathJoins(top, input) ?? { ...top, input } };
}
