/**
 * Semijoin reduction: makes only those groups that a join will look up.
 *
 * The semijoin has to store the rows that it drops, since their group may be wanted later. So it
 * pays only if the groups are so small that they cost more than their rows, or if another join
 * stores those rows anyway and can read them from the semijoin instead. Either way a group that
 * comes to be wanted brings no more rows than a change met before, or only a few.
 */

import { thresholds } from "../../data/thresholds.ts";
import { asItWas, filter, join, map, share } from "../plan/build.ts";
import { isFragile, isMissing, joinKeys, same } from "../plan/conditions.ts";
import {
  attributesOf,
  cannotFail,
  freeIn,
  hasFragile,
  idsOf,
  isNotNull,
} from "../plan/properties.ts";
import { type Output, type Relation, substitute, walk } from "../plan/relation.ts";
import { areSmall, estimate, groupsIn } from "./estimate.ts";
import {
  asInputOf,
  type Groups,
  groupsOf,
  lookupsIn,
  OPPOSITE,
  type Side,
} from "./groups_within.ts";
import { isIndexed } from "./statistics.ts";

export function reduceGroups(root: Output): Output {
  return walk(root, (rel, descend) => {
    if (rel.kind !== "join" || rel.type === "full") return descend(rel);
    const sides = rel.type === "inner" ? ["left", "right"] as const : ["right"] as const;
    for (const side of sides) {
      const reduced = rel.type === "inner" && withTheirRows(rel, side) || whereSmall(rel, side);
      if (reduced) return descend(reduced);
    }
    return descend(rel);
  });
}

function whereSmall(rel: Relation<"join">, side: Side): Relation | undefined {
  const groups = groupsOf(rel[side]), reduction = groups && reductionOf(rel, side, groups);
  if (!reduction || isReduced(groups.aggregate.input)) return undefined;
  const { input } = groups.aggregate, all = groupsIn(input, reduction.key);
  const { grouped, thinned } = thresholds;
  const pays = areSmall(all) && estimate(input).rows < grouped * all.rows &&
    estimate(rel[OPPOSITE[side]]).rows * thinned <= all.rows;
  return pays ? reduction.put(reduction.rows) : undefined;
}

function isReduced(rel: Relation): boolean {
  return rel.kind === "use" && rel.shared.rel.kind === "join" && rel.shared.rel.type === "semi";
}

// For a join of some rows with their own groups, such as a comparison with the average of their kind.
function withTheirRows(rel: Relation<"join">, at: Side): Relation | undefined {
  const own = rel[at], other = rel[OPPOSITE[at]];
  const keys = other.kind === "scan" ? [] : joinKeys(rel.conditions, idsOf(own), idsOf(other));
  if (keys.length === 0) return undefined;
  for (const lookup of lookupsIn(other, keys.map(({ right }) => right))) {
    const { join, side, groups, put } = lookup;
    const by = asInputOf(lookup, own, keys.map(({ left }) => left));
    if (!by) continue;
    if (estimate(join[OPPOSITE[side]]).share * thresholds.thinned > 1 || hasFragile(own)) continue;
    const reduction = reductionOf(join, side, groups);
    if (!reduction) continue;
    const copy = share(reduction.rows), { rel: rows, copies } = copy();
    const columns = attributesOf(own)
      .map((column) => ({ column, expr: substitute(by.get(column.index)!, copies) }));
    return {
      ...rel,
      [at]: map(rows, columns),
      [OPPOSITE[at]]: put(reduction.put(asItWas(copy()))),
    };
  }
}

/** The rows of the groups that the other side wants, and the join with those for the groups' input. */
function reductionOf(rel: Relation<"join">, side: Side, groups: Groups) {
  const { aggregate } = groups, other = rel[OPPOSITE[side]];
  const keys = joinKeys(rel.conditions, idsOf(rel[side]), idsOf(other)).flatMap((key) => {
    const part = groups.keyFor(key.left);
    return part ? [{ ...key, left: part.expr }] : [];
  });
  const key = keys.map(({ left }) => left);
  if (key.length === 0 || isIndexed(aggregate.input, key) || freeIn(rel).size > 0) return undefined;
  // What can fail must still see every row.
  if (hasFragile(rel[side]) || !aggregate.calls.every(cannotFail)) return undefined;
  if (keys.some(({ right }) => isFragile(right))) return undefined;
  const copy = share(other), { rel: wanted, copies } = copy();
  const on = keys.map(({ left, right }) => same(left, substitute(right, copies)));
  const present = keys.flatMap(({ left, nullSafe }) =>
    nullSafe || isNotNull(left, aggregate.input) ? [] : isMissing(left, true)
  );
  return {
    key,
    rows: join("semi", filter(aggregate.input, present), wanted, on),
    put: (input: Relation): Relation => ({
      ...rel,
      [side]: groups.put({ ...aggregate, input }),
      [OPPOSITE[side]]: asItWas(copy()),
    }),
  };
}
