/**
 * Guesses at sizes, for ordering joins.
 *
 * A live query outlasts the row counts that it was planned with. So no table is taken to be tiny,
 * and what keys guarantee counts for more than any guess.
 */

import type { Expr } from "../expressions/expr.ts";
import { SUBSCRIBERS } from "../plan/catalogue.ts";
import { equality, joinKey } from "../plan/conditions.ts";
import { keysOf, matchesOnce } from "../plan/keys.ts";
import { idsOf } from "../plan/properties.ts";
import { inputsOf, memoised, type Relation } from "../plan/relation.ts";

/** The rows that each table is taken to gain. */
const GROWTH = 1000;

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
      if (rel.table === SUBSCRIBERS) return { rows: 1, share: 1 / GROWTH };
      return { rows: (rel.table.rows ?? 0) + GROWTH, share: 1 };
    case "values":
      return { rows: rel.rows.length, share: 1 };
    case "variable":
      return { rows: GROWTH, share: 1 };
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
    return scaled(input, single ? 1 / Math.max(input.rows, 1) : selectivity(rel.conditions));
  }
  if (single) return { ...input, rows: 1 };
  const shrinks = rel.kind === "aggregate" || rel.kind === "top";
  return { ...input, rows: input.rows * (shrinks ? 0.25 : rel.kind === "expand" ? 10 : 1) };
});

function scaled({ rows, share }: Estimate, factor: number): Estimate {
  return { rows: rows * factor, share: share * factor };
}

function selectivity(conditions: readonly Expr[]): number {
  return conditions.reduce((part, condition) => part * (equality(condition) ? 0.1 : 0.4), 1);
}

function estimateJoin(rel: Relation<"join">): Estimate {
  const left = estimate(rel.left), right = estimate(rel.right);
  if (rel.type === "semi" || rel.type === "anti") return scaled(left, 0.5);
  const pairs = left.rows * right.rows;
  const fanout = fanoutOf(rel);
  const rows = fanout === FANOUT.lookup
    ? Math.min(
      matchesOnce(rel.right, rel.conditions) ? left.rows * right.share : Infinity,
      matchesOnce(rel.left, rel.conditions) ? right.rows * left.share : Infinity,
    )
    : fanout === FANOUT.equality
    ? pairs / Math.max(Math.min(left.rows / left.share, right.rows / right.share) / 4 || 1, 1)
    : pairs * selectivity(rel.conditions);
  if (rel.type === "inner") return { rows, share: left.share * right.share };
  return { rows: Math.max(rows, left.rows), share: left.share };
}
