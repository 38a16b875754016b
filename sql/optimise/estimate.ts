/**
 * Guesses at sizes, from row counts, keys and samples.
 *
 * A live query outlasts the row counts that it was planned with. So no table is taken to be tiny,
 * and what keys guarantee counts for more than any guess.
 */

import { thresholds } from "../../data/thresholds.ts";
import type { Expr } from "../expressions/expr.ts";
import { SUBSCRIBERS } from "../plan/catalogue.ts";
import { equality, joinKey, joinKeys } from "../plan/conditions.ts";
import { keysOf, matchesOnce } from "../plan/keys.ts";
import { idsOf } from "../plan/properties.ts";
import { inputsOf, memoised, type Relation } from "../plan/relation.ts";
import { distinctValues, isTriable, passingShare } from "./statistics.ts";

/** The rows that each table is taken to gain. */
const growth = () => thresholds.planned / 2;

export interface Estimate {
  readonly rows: number;
  /** The part of its rows that its filters leave, and so of any rows that look one of them up. */
  readonly share: number;
}

/** How a join's size is bounded, best first. */
export const FANOUT = { lookup: 0, equality: 1, partial: 2, condition: 3, product: 4 } as const;

export function fanoutOf({ left, right, conditions }: Relation<"join">): number {
  if (conditions.length === 0) return FANOUT.product;
  if (!conditions.some((test) => joinKey(test, idsOf(left), idsOf(right)))) return FANOUT.condition;
  const bounded = matchesOnce(left, conditions) || matchesOnce(right, conditions);
  return bounded ? FANOUT.lookup : FANOUT.equality;
}

export const estimate: (rel: Relation) => Estimate = memoised((rel) => {
  switch (rel.kind) {
    case "scan":
      // It is taken for a narrow filter, so that it comes before any join that multiplies rows.
      if (rel.table === SUBSCRIBERS) return { rows: 1, share: 0.001 };
      return { rows: (rel.table.rows ?? 0) + growth(), share: 1 };
    case "values":
      return { rows: rel.rows.length, share: 1 };
    case "variable":
      return { rows: growth(), share: 1 };
    case "join":
      return estimateJoin(rel);
    case "set":
    case "fixpoint":
      return {
        rows: inputsOf(rel).reduce((sum, input) => sum + estimate(input).rows, 0),
        share: 1,
      };
  }
  const input = estimate(inputsOf(rel)[0]);
  const single = keysOf(rel)[0]?.length === 0;
  if (rel.kind === "filter") {
    const factor = single ? 1 / Math.max(input.rows, 1) : selectivity(rel.conditions, rel.input);
    return scaled(input, factor);
  }
  if (single) return { ...input, rows: 1 };
  const groups = rel.kind === "aggregate" && groupsIn(rel.input, rel.group.map(({ expr }) => expr));
  if (groups) return groups;
  const shrinks = rel.kind === "aggregate" || rel.kind === "top";
  return { ...input, rows: input.rows * (shrinks ? 0.25 : rel.kind === "expand" ? 10 : 1) };
});

/** Some groups, and the rows that each would have with no filter, which is about the most it has. */
export interface GroupEstimate extends Estimate {
  readonly size: number;
}

/** The groups that the rows of `rel` make by `exprs`, if samples tell. */
export function groupsIn(rel: Relation, exprs: readonly Expr[]): GroupEstimate | undefined {
  const values = distinctValues(rel, exprs), { rows, share } = estimate(rel);
  if (values === undefined || rows === 0) return undefined;
  // Filters are taken to drop rows at random, so a group goes when all its rows do.
  const size = Math.max(rows / share / values, 1), left = 1 - (1 - share) ** size;
  return { rows: Math.min(rows, values * left), share: left, size };
}

/** Whether a change may meet all the rows of such a group. */
export function areSmall(groups: GroupEstimate | undefined): groups is GroupEstimate {
  return groups !== undefined && groups.size < 8 * thresholds.grouped;
}

function scaled({ rows, share }: Estimate, factor: number): Estimate {
  return { rows: rows * factor, share: share * factor };
}

/** The part of the rows of `input` that pass `conditions`. */
export function selectivity(conditions: readonly Expr[], input?: Relation): number {
  const tried = input?.kind === "scan" && input.isSampled &&
    passingShare(input, conditions.filter(isTriable));
  return conditions.filter((condition) => !tried || !isTriable(condition))
    .reduce((part, condition) => part * (equality(condition) ? 0.1 : 0.4), tried || 1);
}

function estimateJoin(rel: Relation<"join">): Estimate {
  const { type, conditions } = rel, left = estimate(rel.left), right = estimate(rel.right);
  if (type === "semi" || type === "anti") {
    const isLookup = type === "semi" && matchesOnce(rel.right, conditions);
    return scaled(left, isLookup ? Math.min(right.share, 0.5) : 0.5);
  }
  const pairs = left.rows * right.rows, fanout = fanoutOf(rel);
  const keys = joinKeys(conditions, idsOf(rel.left), idsOf(rel.right));
  // How many of `rows` find their one match in `side`. If that is a single row, it is a filter.
  const finding = (rows: number, side: Relation, { share }: Estimate) =>
    matchesOnce(side, conditions)
      ? rows * share * (keysOf(side)[0].length === 0 ? selectivity(conditions) : 1)
      : Infinity;
  const values = () =>
    Math.max(
      distinctValues(rel.left, keys.map((key) => key.left)) ?? 0,
      distinctValues(rel.right, keys.map((key) => key.right)) ?? 0,
    ) || Math.max(Math.min(left.rows / left.share, right.rows / right.share) / 4 || 1, 1);
  const rows = fanout === FANOUT.lookup
    ? Math.min(finding(left.rows, rel.right, right), finding(right.rows, rel.left, left))
    : fanout === FANOUT.equality
    ? pairs / values()
    : pairs * selectivity(conditions);
  if (type === "inner") return { rows, share: left.share * right.share };
  return { rows: Math.max(rows, left.rows), share: left.share };
}
