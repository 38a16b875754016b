/** The items of `ORDER BY`, `GROUP BY` and `DISTINCT ON`, which may name a column of the output. */

import { type Expr, exprKey } from "../expressions/expr.ts";
import { settled } from "../functions/mod.ts";
import { bodiesOf, bodyOf, locate, names, type Node, only, unsupported } from "../parse/tree.ts";
import type { Ordering } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { requireOrder } from "../types/order.ts";
import { bind, type Named, named, type Scope } from "./scope.ts";

/** `expr` as a key to sort or group by. */
export function sortable(expr: Expr, location = expr.location): Expr {
  const typed = settled(expr);
  requireOrder(typed.type, location);
  return typed;
}

export function ascending(expr: Expr): Ordering {
  return { expr, descending: false, nullsFirst: false };
}

/** The name that `node` is, if it is a bare one. */
export function bareName(node: Node): string | undefined {
  const fields = bodyOf(node, "ColumnRef")?.fields;
  return fields?.length === 1 ? bodyOf(fields[0], "String")?.sval : undefined;
}

/** The output column that `node` names or numbers, or else `node` as an expression. */
export function bindItem(node: Node, outputs: readonly Named[], scope: Scope): Expr {
  const literal = bodyOf(node, "A_Const"), name = bareName(node);
  if (literal) {
    const { ival, location } = literal, action = `Cannot use that constant in ${scope.clause}`;
    if (!ival) throw new SqlError("42601", `${action}: it is not an integer`, { location });
    const output = outputs[(ival.ival ?? 0) - 1];
    if (output) return output.expr;
    throw new SqlError("42P10", `${action}: the select list has no column ${ival.ival ?? 0}`, {
      location,
    });
  }
  const alike = outputs.filter((output) => output.name === name);
  const different = new Map(alike.map((output) => [exprKey(output.expr), output]));
  return named([...different.values()], name!, alike.length > 1 ? locate(node) : undefined)?.expr ??
    bind(node, name === undefined ? scope : { ...scope, outputs });
}

/** An `ORDER BY` list. */
export function bindOrder(
  list: readonly Node[] | undefined,
  item: (node: Node) => Expr,
): Ordering[] {
  return bodiesOf(list, "SortBy").map((term) => {
    only(term, ["node", "sortby_dir", "sortby_nulls", "useOp"]);
    const using = names(term.useOp).join(".");
    if (!["", "<", ">"].includes(using)) unsupported(`ORDER BY with USING ${using}`, term.location);
    const descending = term.sortby_dir === "SORTBY_DESC" || using === ">";
    const nulls = term.sortby_nulls;
    const nullsFirst = nulls === "SORTBY_NULLS_DEFAULT"
      ? descending
      : nulls === "SORTBY_NULLS_FIRST";
    return { expr: sortable(item(term.node!), locate(term.node)), descending, nullsFirst };
  });
}

/** A text that is the same just for equal orders. */
export function orderKey(order: readonly Ordering[]): string {
  return order.map(({ expr, descending, nullsFirst }) => [exprKey(expr), descending, nullsFirst])
    .join();
}
