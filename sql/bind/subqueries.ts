/**
 * Subqueries in expressions. Each is first a placeholder that holds its query. When the node that
 * evaluates the expression is made, the query is applied to that node's input (attach.ts).
 */

import { children, constant, type Expr } from "../expressions/expr.ts";
import { resolveAggregate, settled } from "../functions/mod.ts";
import { bodyOf, type SubLink, unsupported } from "../parse/tree.ts";
import { compute, total } from "../plan/build.ts";
import { reads } from "../plan/conditions.ts";
import { freeIn } from "../plan/properties.ts";
import { attribute, freshId, type Output } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { BOOLEAN, type SqlType } from "../types/type.ts";
import type { Bound, Scope } from "./scope.ts";

/** How values are compared with a row of a subquery. */
export type Test = (values: readonly Expr[], row: readonly Expr[]) => Expr;

/** What a placeholder stands for. The arguments of one for `any` are the values. */
export type Subquery =
  | { readonly kind: "exists" | "value"; readonly output: Output; readonly name?: string }
  | { readonly kind: "any"; readonly output: Output; readonly symbol: string; readonly test: Test };

/** The subquery that `expr` stands for, if it is one. */
export function subqueryOf(expr: Expr): Subquery | undefined {
  return expr.kind === "placeholder" ? expr.data as Subquery : undefined;
}

/** The columns that `expr` reads, in its subqueries too. */
export function columnsIn(expr: Expr): number[] {
  const subquery = subqueryOf(expr);
  const own = subquery ? freeIn(subquery.output.rel) : expr.kind === "column" ? reads(expr) : [];
  return [...own, ...children(expr).flatMap(columnsIn)];
}

function placeholder(data: Subquery, type: SqlType, link: SubLink, args: Expr[] = []): Expr {
  return { kind: "placeholder", id: freshId(), args, data, type, location: link.location };
}

function bindSubquery({ subselect, location }: SubLink, scope: Scope): Bound {
  if (!scope.allows.includes("subquery")) unsupported(`a subquery in ${scope.clause}`, location);
  return scope.binder.query(bodyOf(subselect, "SelectStmt")!, scope);
}

/** The columns of a bound query, computed. */
export function outputOf({ rel, columns }: Bound): Output {
  return compute(rel, columns.map(({ expr }) => settled(expr)), columns.map(({ name }) => name));
}

function onlyOne<T>(columns: readonly T[], { location }: SubLink): T {
  if (columns.length === 1) return columns[0];
  const message = `Cannot use the subquery as a value: it has ${columns.length} columns, not one`;
  throw new SqlError("42601", message, { location });
}

export function subqueryExists(link: SubLink, scope: Scope): Expr {
  const { rel } = outputOf(bindSubquery(link, scope));
  return placeholder({ kind: "exists", output: { rel, columns: [] } }, BOOLEAN, link);
}

/** Each column of a subquery's only row. */
export function subqueryValues(link: SubLink, scope: Scope): Expr[] {
  const bound = bindSubquery(link, scope), { rel, columns } = outputOf(bound);
  return columns.map((column, i) => {
    const output = { rel, columns: [column], origin: columns };
    return placeholder({ kind: "value", output, name: bound.columns[i].name }, column.type, link);
  });
}

export function subqueryValue(link: SubLink, scope: Scope): Expr {
  return onlyOne(subqueryValues(link, scope), link);
}

export function subqueryArray(link: SubLink, scope: Scope): Expr {
  const { rel, columns, order } = bindSubquery(link, scope);
  const element = settled(onlyOne(columns, link).expr);
  const { name, args, type } = resolveAggregate("array_agg", [element], link.location);
  const column = attribute(type, "array");
  const output = { rel: total(rel, [{ column, name, args, order }]), columns: [column] };
  const found = placeholder({ kind: "value", output }, type, link);
  return { kind: "coalesce", args: [found, constant([], type)], type };
}

/** Whether `test` holds for `values` and any row: NULL if for none, but it is NULL for some. */
export function subqueryAny(
  link: SubLink,
  scope: Scope,
  values: Expr[],
  symbol: string,
  test: Test,
): Expr {
  const output = outputOf(bindSubquery(link, scope));
  // This reports a mismatch of types now, and settles those of parameters.
  test(values, output.columns);
  return placeholder({ kind: "any", output, symbol, test }, BOOLEAN, link, values);
}
