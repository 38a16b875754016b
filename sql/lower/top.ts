import { Rows } from "../../operators/typed/mod.ts";
import { pagesOf } from "../../operators/typed/pages.ts";
import { type Bindings, evaluate } from "../expressions/evaluate.ts";
import type { Expr } from "../expressions/expr.ts";
import { keyOf } from "../functions/mod.ts";
import { SqlError } from "../types/error.ts";
import { fieldOrders, sortingOf } from "./order.ts";
import { allColumns, compute, type Context, Fields, type Node, references } from "./stages.ts";

// No collection has this many rows, and the sum of two such is still a safe integer.
const MOST = 2 ** 51;

function countOf(expr: Expr | undefined, bindings: Bindings, clause: string, code: string) {
  const count = expr && evaluate(expr, bindings);
  if (count === undefined || count === null) return undefined;
  if (Number(count) < 0) throw new SqlError(code, `Cannot use ${clause} ${count}: it is negative`);
  return Math.min(Number(count), MOST);
}

/** How many rows to keep, if not all, after skipping how many. */
export function boundsOf(
  plan: Node<"top">,
  bindings: Bindings,
): { limit?: number; offset: number } {
  return {
    limit: countOf(plan.limit, bindings, "LIMIT", "2201W"),
    offset: countOf(plan.offset, bindings, "OFFSET", "2201X") ?? 0,
  };
}

/** `LIMIT` and `OFFSET`, within each partition. */
export function lowerTop<T>(context: Context<T>, plan: Node<"top">): Rows<T> {
  const { bindings } = context, { input, partition: key, ties } = plan;
  if (plan.pages) {
    return pagesOf(context.rows(input), key, sortingOf(plan.order, input.types), plan.pages);
  }
  const { limit, offset } = boundsOf(plan, bindings);
  const order = fieldOrders(plan.order, input.types), output = allColumns(input);
  if (limit === 0) return Rows.constant(context.scope, output.length, []);
  const rows = context.rows(input);
  if (limit === undefined && offset === 0) return rows;
  if (!ties || limit === undefined) return rows.topK({ key, order, offset, limit });

  // The rows that sort level with one of the first, less those that are skipped.
  const fields = new Fields(references(input, output));
  const sorted = references(input, order.map(({ field }) => field));
  const on = [...key, ...sorted.map((expr) => fields.add(keyOf(expr)))];
  const keyed = compute(rows, [], fields.exprs, bindings);
  const first = keyed.topK({ key, order, limit: offset + limit });
  const level = keyed.join(first, {
    kind: "semi",
    leftKey: on,
    rightKey: on,
    nullsMatch: true,
    output,
  });
  return offset === 0 ? level : level.concat(rows.topK({ key, order, limit: offset }).negate());
}
