/**
 * Lets a query that runs once skip chunks of a table by their least and greatest number in a column.
 * That needs no index, and pays wherever rows were written in about that order, as ids and times are.
 *
 * @module
 */

import { type Bindings, evaluate } from "../expressions/evaluate.ts";
import { type Expr, withoutRelabels } from "../expressions/expr.ts";
import { OUTCOMES } from "../expressions/floats.ts";
import type { Plan } from "../plan/plan.ts";
import type { Chunk, Heap, Selection } from "../tables/heap.ts";
import { SqlError } from "../types/error.ts";
import { hasNumberCells } from "../types/order.ts";
import { filteredScans, isFixed } from "./lookup.ts";

/** The rows that matter have a cell in `column` that compares with `value` as one of `OUTCOMES`. */
export interface Limit {
  readonly column: number;
  readonly value: Expr;
  readonly outcomes: number;
}

/** An order by a column of numbers, in which no row matters that comes after `bar()`, once that is one. */
export interface Ranking {
  readonly column: number;
  readonly descending: boolean;
  bar(): unknown;
}

const LESS = OUTCOMES["<"], EQUAL = OUTCOMES["="], GREATER = OUTCOMES[">"];

/** The limits on each table that the plan scans just once. */
export function limitsOf(plan: Plan): Map<string, Limit[]> {
  return new Map(
    filteredScans(plan).map(({ table, columns, conditions }) => [
      table,
      conditions.flatMap(limitsIn).map((limit) => ({ ...limit, column: columns[limit.column] })),
    ]),
  );
}

function limitsIn(condition: Expr): Limit[] {
  if (condition.kind !== "call" || condition.routine.comparison === undefined) return [];
  if (!hasNumberCells(condition.args[0].type)) return [];
  const [a, b] = condition.args.map(withoutRelabels), own = OUTCOMES[condition.routine.comparison];
  if (a.kind === "column" && isFixed(b)) return [{ column: a.index, value: b, outcomes: own }];
  const outcomes = (own & LESS ? GREATER : 0) | own & EQUAL | (own & GREATER ? LESS : 0);
  return b.kind === "column" && isFixed(a) ? [{ column: b.index, value: a, outcomes }] : [];
}

/** The chunks that may have a row within the limits. */
export function chunksWithin(
  heap: Heap,
  limits: readonly Limit[],
  bindings: Bindings,
): readonly Chunk[] {
  let { chunks } = heap;
  for (const { column, value, outcomes } of chunks.length > 1 ? limits : []) {
    const bound = numberOf(value, bindings);
    if (Number.isNaN(bound)) continue;
    chunks = chunks.filter((chunk) => {
      const { least, greatest } = heap.zone(chunk, column);
      const possible = (least >= bound ? 0 : LESS) | (greatest <= bound ? 0 : GREATER) |
        (least > bound || greatest < bound ? 0 : EQUAL);
      return (possible & outcomes) !== 0;
    });
  }
  return chunks;
}

function numberOf(value: Expr, bindings: Bindings): number {
  try {
    const cell = evaluate(value, bindings);
    return typeof cell === "number" ? cell : NaN;
  } catch (error) {
    // The filter will say so, if it gets that far.
    if (error instanceof SqlError) return NaN;
    throw error;
  }
}

/** The rows of those chunks, the most promising first, until the rest cannot reach the bar. */
export function* bestFirst(
  heap: Heap,
  chunks: readonly Chunk[],
  ranking: Ranking,
): Generator<Selection> {
  const sign = ranking.descending ? -1 : 1;
  const ranked = chunks.map((chunk) => {
    const { least, greatest } = heap.zone(chunk, ranking.column);
    return { chunk, best: Number.isNaN(least) ? -Infinity : sign < 0 ? -greatest : least };
  });
  for (const { chunk, best } of ranked.sort((a, b) => a.best - b.best || 0)) {
    const bar = ranking.bar();
    if (typeof bar === "number" && best > sign * bar) return;
    yield* heap.scan([chunk]);
  }
}
