/** Keeps only the first rows of each partition where a filter wants only the first ranks. */

import { constant, type Expr, withoutRelabels } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { coerce, extreme, keyOf, operator } from "../functions/mod.ts";
import { compute, distinct, filter, join, use } from "../plan/build.ts";
import { isFragile, reads, same } from "../plan/conditions.ts";
import { attributesOf } from "../plan/properties.ts";
import { type Relation, renumbered } from "../plan/relation.ts";
import { BIGINT, isInteger } from "../types/type.ts";

/** The functions that do not look past the current row's peers. */
const RANKS = ["row_number", "rank", "dense_rank"];
const MIRRORED: Readonly<Record<string, string>> = { ">": "<", ">=": "<=", "=": "=" };

export function ranksToTop(rel: Relation): Relation {
  if (rel.kind !== "filter" || rel.input.kind !== "window") return rel;
  const window = rel.input;
  if (!window.calls.every(({ name }) => RANKS.includes(name))) return rel;
  for (const { name, column } of window.calls) {
    for (const condition of rel.conditions) {
      const bound = upperBound(condition, column.index);
      if (!bound) continue;
      const { input, partition, order } = window;
      const { limit, exact } = bound;
      const first = { kind: "top", input, partition, order, limit, ties: name === "rank" } as const;
      const top = name === "dense_rank" ? amongFirstValues(first) : first;
      // Once no condition reads the rank, the window stays only if the query shows it.
      const rest = rel.conditions.filter((other) => !exact || other !== condition);
      return filter({ ...window, input: top }, rest);
    }
  }
  return rel;
}

/** The rows whose sort keys are among those that `top` keeps of the distinct ones. */
function amongFirstValues(top: Relation<"top">): Relation {
  const { input, partition, order } = top, own = attributesOf(input);
  const shared = compute(input, [...own, ...partition, ...order.map(({ expr }) => expr)]);
  const keys = renumbered(shared.columns.slice(own.length)), other = use(shared);
  const { rel, columns } = distinct({ rel: other, columns: other.columns.slice(own.length) });
  const first = {
    ...top,
    input: rel,
    partition: columns.slice(0, partition.length),
    order: order.map((term, i) => ({ ...term, expr: columns[partition.length + i] })),
  };
  const level = keys.map((key, i) => same(keyOf(key), keyOf(columns[i])));
  return join("semi", { kind: "use", shared, columns: [...own, ...keys] }, first, level);
}

/** The highest rank that passes `condition`, and whether all lower ones do. */
function upperBound(condition: Expr, rank: number): { limit: Expr; exact: boolean } | undefined {
  if (condition.kind !== "call" || condition.args.length !== 2) return undefined;
  const sides = condition.args.map(withoutRelabels);
  const at = sides.findIndex((side) => side.kind === "column" && side.index === rank);
  const symbol = at === 0 ? condition.name : MIRRORED[condition.name];
  if (at < 0 || !["<", "<=", "="].includes(symbol)) return undefined;
  const bound = sides[1 - at];
  if (reads(bound).size > 0 || isFragile(bound) || !isInteger(bound.type)) return undefined;
  // No rank passes a bound that is NULL or negative, but `LIMIT` takes neither to mean that.
  const least = constant(symbol === "<" ? 1 : 0, BIGINT);
  const clamped = extreme("greatest", [coerce(bound, BIGINT, "implicit"), least]);
  const limit = fold(symbol === "<" ? operator("-", [clamped, least]) : clamped);
  return { limit, exact: symbol !== "=" || bound.kind === "constant" && bound.value === 1 };
}
