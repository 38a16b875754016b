/** Removes a `DISTINCT` or a `LIMIT 1` that unique keys show to do nothing. */

import { map } from "../plan/build.ts";
import { isUniqueOn } from "../plan/keys.ts";
import type { Definition, Relation } from "../plan/relation.ts";

export function removeRedundant(rel: Relation): Relation {
  if (rel.kind === "aggregate" && !rel.total && rel.calls.length === 0) {
    const isUnique = isUniqueOn(rel.input, rel.group.map(({ expr }) => expr));
    return isUnique ? withoutGrouping(rel.input, rel.group) : rel;
  }
  if (rel.kind !== "top" || rel.offset || rel.limit?.kind !== "constant") return rel;
  return Number(rel.limit.value) >= 1 && isUniqueOn(rel.input, rel.partition) ? rel.input : rel;
}

/** `input`, each row of which is a group, with the columns of the group's key. */
export function withoutGrouping(input: Relation, group: readonly Definition[]): Relation {
  return map(
    input,
    group.filter(({ column, expr }) => expr.kind !== "column" || expr.index !== column.index),
  );
}
