/** Select lists, and the names that PostgreSQL gives their columns. */

import { field } from "../functions/mod.ts";
import { bodiesOf, bodyOf, names, type Node, only, type SelectStmt } from "../parse/tree.ts";
import { SqlError } from "../types/error.ts";
import { typeName } from "../types/type.ts";
import { bind, type Named, resolveRange, type Scope, shown, unqualified } from "./scope.ts";
import { subqueryOf } from "./subqueries.ts";

/** As in PostgreSQL. */
const MAX_COLUMNS = 1664;

export function bindTargetList(list: readonly Node[] | undefined, scope: Scope): Named[] {
  const columns: Named[] = [];
  for (const target of bodiesOf(list, "ResTarget")) {
    only(target, ["name", "val"]);
    const node = target.val!;
    columns.push(...expandStar(node, scope) ?? [bindTarget(node, target.name, scope)]);
    if (columns.length <= MAX_COLUMNS) continue;
    const message = `Cannot select so many columns: the limit is ${MAX_COLUMNS}`;
    throw new SqlError("54011", message, { location: target.location });
  }
  return columns;
}

function bindTarget(node: Node, alias: string | undefined, scope: Scope): Named {
  const expr = bind(node, scope), subquery = subqueryOf(expr);
  const inner = subquery?.kind === "value" ? subquery.name : undefined;
  return { name: alias ?? inner ?? nameOf(node) ?? fallbackName(node), expr };
}

/** The columns of `*`, `table.*` or `(row).*`, if `node` is one of those. */
export function expandStar(node: Node, scope: Scope): Named[] | undefined {
  if ("ColumnRef" in node && "A_Star" in node.ColumnRef.fields!.at(-1)!) {
    const { fields, location } = node.ColumnRef;
    const table = names(fields!.slice(0, -1));
    if (table.length > 0) return shown(resolveRange(scope, table, location).columns, location);
    if (scope.ranges.length > 0) return shown(unqualified(scope.ranges), location);
    throw new SqlError("42601", "Cannot select *: there is no table", { location });
  }
  if (!("A_Indirection" in node) || !("A_Star" in node.A_Indirection.indirection!.at(-1)!)) return;
  const { arg, indirection } = node.A_Indirection;
  const row = bind({ A_Indirection: { arg, indirection: indirection!.slice(0, -1) } }, scope);
  if (row.type.fields) return row.type.fields.map(({ name }) => ({ name, expr: field(row, name) }));
  const message = `Cannot select * from ${typeName(row.type)}: it is not a row`;
  throw new SqlError("42809", message, { location: row.location });
}

function lastName(list: readonly Node[] | undefined): string | undefined {
  return bodyOf(list?.findLast((part) => "String" in part), "String")?.sval;
}

/** The name of a function such as `current_date`. */
export function valueFunctionName(op: string): string {
  return op.replace(/^SVFOP_|_N$/g, "").toLowerCase();
}

/** The name that an expression has of its own, which a cast keeps. */
export function nameOf(node: Node | undefined): string | undefined {
  if (node === undefined) return undefined;
  if ("ColumnRef" in node) return lastName(node.ColumnRef.fields);
  if ("FuncCall" in node) return lastName(node.FuncCall.funcname);
  if ("TypeCast" in node) return nameOf(node.TypeCast.arg);
  if ("CollateClause" in node) return nameOf(node.CollateClause.arg);
  if ("CaseExpr" in node) return nameOf(node.CaseExpr.defresult);
  if ("A_Expr" in node) return node.A_Expr.kind === "AEXPR_NULLIF" ? "nullif" : undefined;
  if ("MinMaxExpr" in node) return node.MinMaxExpr.op === "IS_LEAST" ? "least" : "greatest";
  if ("SQLValueFunction" in node) return valueFunctionName(node.SQLValueFunction.op!);
  if ("CoalesceExpr" in node) return "coalesce";
  if ("A_ArrayExpr" in node) return "array";
  if ("RowExpr" in node) return "row";
  if ("A_Indirection" in node) {
    return lastName(node.A_Indirection.indirection) ?? nameOf(node.A_Indirection.arg);
  }
  const link = bodyOf(node, "SubLink");
  if (link?.subLinkType === "EXPR_SUBLINK") return firstName(bodyOf(link.subselect, "SelectStmt")!);
  if (link?.subLinkType === "EXISTS_SUBLINK") return "exists";
  return link?.subLinkType === "ARRAY_SUBLINK" ? "array" : undefined;
}

function firstName(stmt: SelectStmt): string | undefined {
  if (stmt.larg) return firstName(stmt.larg);
  if (stmt.valuesLists) return "column1";
  const target = bodyOf(stmt.targetList?.[0], "ResTarget");
  return target && (target.name ?? nameOf(target.val) ?? fallbackName(target.val!));
}

function fallbackName(node: Node): string {
  if ("TypeCast" in node) return lastName(node.TypeCast.typeName!.names)!;
  if ("CollateClause" in node) return fallbackName(node.CollateClause.arg!);
  if ("A_Indirection" in node) return fallbackName(node.A_Indirection.arg!);
  return "CaseExpr" in node ? "case" : "?column?";
}
