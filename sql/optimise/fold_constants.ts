/** Evaluates what no row affects, and empties a filter that nothing can pass. */

import { fold } from "../expressions/fold.ts";
import { filter } from "../plan/build.ts";
import { conjuncts } from "../plan/conditions.ts";
import { attributesOf } from "../plan/properties.ts";
import { mapExprs, type Relation } from "../plan/relation.ts";
import { compareDates } from "./compare_dates.ts";

export function foldConstants(unfolded: Relation): Relation {
  const rel = mapExprs(unfolded, (expr) => compareDates(fold(expr)));
  if (rel.kind !== "filter" && rel.kind !== "join") return rel;
  const conditions = rel.conditions.flatMap(conjuncts);
  if (rel.kind === "join") return { ...rel, conditions };
  if (!conditions.some(({ kind }) => kind === "constant")) return filter(rel.input, conditions);
  return { kind: "values", columns: attributesOf(rel), rows: [] };
}
