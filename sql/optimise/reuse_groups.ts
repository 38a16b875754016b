/**
 * Leaves out a join with groups that its other side has looked up already. Their figures are worked
 * out there instead, as when `HAVING` picks some orders and the query then sums the same items.
 */

import { filter, map } from "../plan/build.ts";
import { joinKey } from "../plan/conditions.ts";
import { matchesOnce } from "../plan/keys.ts";
import { cannotFail, idsOf, isNotNull } from "../plan/properties.ts";
import { mapExprs, type Relation, substitute } from "../plan/relation.ts";
import { asInputOf, lookupsIn, OPPOSITE } from "./groups_within.ts";

export function reuseGroups(rel: Relation): Relation {
  if (rel.kind !== "join" || rel.type !== "inner") return rel;
  for (const at of ["left", "right"] as const) {
    const own = rel[at], other = rel[OPPOSITE[at]];
    if (own.kind !== "aggregate" || own.total || !own.calls.every(cannotFail)) continue;
    const keys = own.group.flatMap(({ column, expr }) =>
      rel.conditions.flatMap((condition) => {
        const key = joinKey(condition, idsOf(own), idsOf(other));
        if (key?.left.kind !== "column" || key.left.index !== column.index) return [];
        return { ...key, condition, holds: key.nullSafe || isNotNull(expr, own.input) };
      }).slice(0, 1)
    );
    const sought = keys.map(({ right }) => right);
    if (sought.length === 0 || sought.length < own.group.length) continue;
    for (const lookup of lookupsIn(other, sought)) {
      const { join, side, groups, groups: { aggregate }, key, put } = lookup;
      const by = asInputOf(lookup, own.input, own.group.map(({ expr }) => expr));
      if (!by) continue;
      // A semijoin that finds one row at most may as well give it.
      if (join.type === "semi" && !matchesOnce(join.right, join.conditions)) continue;
      const { calls } = mapExprs(own, (expr) => substitute(expr, by));
      const wider = groups.put({ ...aggregate, calls: [...aggregate.calls, ...calls] });
      const copies = own.group.map(({ column }, i) => ({ column, expr: key[i].column }));
      const rest = rel.conditions.filter((test) =>
        !keys.some((k) => k.holds && k.condition === test)
      );
      return filter(map(put({ ...join, type: "inner", [side]: wider }), copies), rest);
    }
  }
  return rel;
}
