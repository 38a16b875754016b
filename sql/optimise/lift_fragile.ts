/**
 * Works out a subquery's column after a join that does not read it, if it can fail. PostgreSQL merges
 * such a subquery into its query, so there the column fails for no row that the join drops.
 */

import { canFail, volatileCall } from "../expressions/expr.ts";
import { map } from "../plan/build.ts";
import { readsAny } from "../plan/conditions.ts";
import type { Definition, Relation } from "../plan/relation.ts";

export function liftFragile(rel: Relation): Relation {
  if (rel.kind !== "join" || rel.type === "full") return rel;
  for (const side of rel.type === "inner" ? ["left", "right"] as const : ["left"] as const) {
    const below = rel[side];
    if (below.kind !== "map" || !holdsFragile(below)) continue;
    const isHeld = ({ column, expr }: Definition) =>
      volatileCall(expr) || rel.conditions.some((test) => readsAny(test, new Set([column.index])));
    const held = below.definitions.filter(isHeld);
    if (held.length === below.definitions.length) continue;
    const joined = liftFragile({ ...rel, [side]: map(below.input, held) });
    return map(joined, below.definitions.filter((definition) => !held.includes(definition)));
  }
  return rel;
}

function holdsFragile(rel: Relation): boolean {
  return rel.kind === "map" &&
    (rel.definitions.some(({ expr }) => canFail(expr)) || holdsFragile(rel.input));
}
