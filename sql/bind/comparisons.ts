/** Operators, and the comparisons that are written in terms of them, of values and of rows. */

import type { Expr } from "../expressions/expr.ts";
import {
  and,
  inList,
  isDistinct,
  not,
  nullIf,
  operator,
  or,
  quantified,
  record,
} from "../functions/mod.ts";
import { type A_Expr, bodyOf, type Node, only, unsupported } from "../parse/tree.ts";
import { sizeOf } from "../plan/conditions.ts";
import { SqlError } from "../types/error.ts";
import { bind, bindAll, type Named, type Scope } from "./scope.ts";
import { subqueryValues } from "./subqueries.ts";
import { expandStar } from "./targets.ts";
import { qualifiedName } from "./type_names.ts";

/** The most nodes that an expression may have once its shorthands are written out. */
const MAX_WRITTEN_OUT = 200_000;

/** `expr`, which has a part more than once. Nested, those would grow exponentially. */
export function repeating(expr: Expr, location?: number): Expr {
  if (sizeOf(expr) <= MAX_WRITTEN_OUT) return expr;
  const cause = `written out, it has more than ${MAX_WRITTEN_OUT} parts`;
  throw new SqlError("54001", `Cannot plan the expression: ${cause}`, { location });
}

/** Values as a row, or the value if there is just one. */
function rowOf(exprs: readonly Expr[]): Expr {
  return exprs.length === 1 ? exprs[0] : record(numberedFields(exprs));
}

export function numberedFields(exprs: readonly Expr[]): Named[] {
  return exprs.map((expr, i) => ({ name: `f${i + 1}`, expr }));
}

/** The fields of `node` if it is a written row, and else its one value. */
export function bindFields(node: Node, scope: Scope): Expr[] {
  if (!("RowExpr" in node)) return [bind(node, scope)];
  return (node.RowExpr.args ?? [])
    .flatMap((arg) => expandStar(arg, scope)?.map(({ expr }) => expr) ?? bind(arg, scope));
}

export function bindOperator(node: A_Expr, scope: Scope): Expr {
  only(node, ["kind", "name", "lexpr", "rexpr"]);
  const { kind, lexpr, rexpr, location } = node;
  const symbol = qualifiedName(node.name, location).name;
  if (!lexpr) return operator(symbol, [bind(rexpr!, scope)], location);
  const link = bodyOf(rexpr, "SubLink");
  if (kind === "AEXPR_OP" && "RowExpr" in lexpr && link?.subLinkType === "EXPR_SUBLINK") {
    return compare(symbol, bindFields(lexpr, scope), subqueryValues(link, scope), location);
  }
  const left = bind(lexpr, scope);
  const items = bindAll(bodyOf(rexpr, "List")?.items ?? [rexpr!], scope), [right] = items;
  switch (kind) {
    case "AEXPR_OP":
    case "AEXPR_LIKE":
    case "AEXPR_ILIKE":
    case "AEXPR_SIMILAR":
      return repeating(operator(symbol, [left, right], location), location);
    case "AEXPR_OP_ANY":
    case "AEXPR_OP_ALL":
      return quantified(symbol, kind === "AEXPR_OP_ANY" ? "any" : "all", left, right, location);
    case "AEXPR_NULLIF":
      return repeating(nullIf(left, right, location), location);
    case "AEXPR_DISTINCT":
    case "AEXPR_NOT_DISTINCT":
      return isDistinct(left, right, kind === "AEXPR_NOT_DISTINCT", location);
    case "AEXPR_IN": {
      const found = inList(left, items, location);
      return repeating(symbol === "=" ? found : not(found), location);
    }
    case "AEXPR_BETWEEN":
    case "AEXPR_NOT_BETWEEN":
    case "AEXPR_BETWEEN_SYM":
    case "AEXPR_NOT_BETWEEN_SYM": {
      const between = ([low, high]: Expr[]) =>
        and([operator(">=", [left, low], location), operator("<=", [left, high], location)]);
      const inside = or(
        (kind.endsWith("SYM") ? [items, items.toReversed()] : [items]).map(between),
      );
      return repeating(kind.includes("NOT") ? not(inside) : inside, location);
    }
    default:
      return unsupported(`the operator ${symbol}`, location);
  }
}

/** Compares values with a row of a subquery. */
export function compare(
  symbol: string,
  values: readonly Expr[],
  row: readonly Expr[],
  location?: number,
): Expr {
  if (values.length === row.length) return operator(symbol, [rowOf(values), rowOf(row)], location);
  const cause = `it has ${row.length} columns, not ${values.length}`;
  throw new SqlError("42601", `Cannot compare with the subquery: ${cause}`, { location });
}
