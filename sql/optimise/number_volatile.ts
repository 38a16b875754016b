/**
 * Makes a call such as `random()` read its row's number. Equal rows travel as one with a count, and
 * would otherwise all get the same result.
 */

import { type Expr, mapChildren, volatileCall } from "../expressions/expr.ts";
import { ranked } from "../plan/build.ts";
import { isUniqueOn } from "../plan/keys.ts";
import { exprsOf, mapExprs, type Relation } from "../plan/relation.ts";

export function numberVolatile(rel: Relation): Relation {
  if (!("input" in rel) || !exprsOf(rel).some(volatileCall) || isUniqueOn(rel.input, [])) {
    return rel;
  }
  const { rel: input, column } = ranked(rel.input, "row_number", [], []);
  const reading = (part: Expr): Expr => {
    const expr = mapChildren(part, reading);
    if (expr.kind !== "call" || !expr.routine.volatile) return expr;
    const { routine } = expr;
    const apply: typeof routine.apply = (...cells) => routine.apply(...cells.slice(0, -1));
    return { ...expr, args: [...expr.args, column], routine: { ...routine, apply } };
  };
  // The counts of a `top` are evaluated once.
  const counts = rel.kind === "top" ? { limit: rel.limit, offset: rel.offset } : {};
  return { ...mapExprs(rel, reading), ...counts, input };
}
