/** From the tree of a query to its relation. */

import { coerce, Parameters } from "../functions/mod.ts";
import { locate, only, type SelectStmt, unsupported } from "../parse/tree.ts";
import type { Catalogue } from "../plan/catalogue.ts";
import type { Query } from "../plan/plan.ts";
import type { Output } from "../plan/relation.ts";
import type { SqlType } from "../types/type.ts";
import { bindExpression } from "./expression.ts";
import { bindItem, bindOrder } from "./ordering.ts";
import { type Bound, countRelation, nested, type Scope, within } from "./scope.ts";
import { bindSelect, finish } from "./select.ts";
import { bindSetOperation, bindValues } from "./set_operations.ts";
import { withOrder } from "./sharing.ts";
import { bindWith } from "./with.ts";

export interface QueryOptions {
  /** The types of the columns that its own are assigned to. */
  readonly targets?: readonly (SqlType | undefined)[];
  /** For a statement of several parts, which must agree on the types of `$1` and so on. */
  readonly parameters?: Parameters;
  /** It is to be kept current, so each function must give a row the same result when it goes. */
  readonly live?: boolean;
}

/** The scope around a whole statement. */
export function rootScope(
  catalogue: Catalogue,
  parameters: Parameters = new Parameters(),
  live = false,
): Scope {
  const binder = {
    parameters,
    live,
    relations: new Set<string>(),
    size: 0,
    expression: bindExpression,
    query: bindStatement,
  };
  return { binder, catalogue, ranges: [], clause: "a statement", allows: [] };
}

/** A query as it was written, with its columns and after them those that only its order needs. */
export function bindQuery(
  stmt: SelectStmt,
  catalogue: Catalogue,
  { targets = [], parameters, live }: QueryOptions = {},
): Omit<Query, "plan"> & { output: Output } {
  const scope = rootScope(catalogue, parameters, live);
  const bound = bindStatement(stmt, scope, targets);
  const assigned = bound.columns.map(({ name, expr }, i) => {
    const target = targets[i];
    return { name, expr: target ? coerce(expr, target, "assignment", expr.location) : expr };
  });
  const { rel, columns: all } = withOrder({ ...bound, columns: assigned });
  const columns = all.slice(0, assigned.length);
  const order = bound.order.map(({ descending, nullsFirst }, i) => {
    const term = all[assigned.length + i];
    if (!columns.includes(term)) columns.push(term);
    return { column: columns.indexOf(term), descending, nullsFirst };
  });
  return {
    output: { rel, columns },
    columns: assigned.map(({ name }, i) => ({ name, type: columns[i].type })),
    order,
    parameters: scope.binder.parameters.types,
    relations: [...scope.binder.relations],
  };
}

const FIELDS: readonly (keyof SelectStmt)[] = [
  "withClause",
  "distinctClause",
  "targetList",
  "fromClause",
  "whereClause",
  "groupClause",
  "groupDistinct",
  "havingClause",
  "windowClause",
  "valuesLists",
  "op",
  "all",
  "larg",
  "rarg",
  "sortClause",
  "limitOffset",
  "limitCount",
  "limitOption",
];

function bindStatement(stmt: SelectStmt, outer: Scope, targets?: QueryOptions["targets"]): Bound {
  only(stmt, FIELDS);
  if (!stmt.larg) countRelation(outer);
  const scope = stmt.withClause ? bindWith(stmt.withClause, outer) : outer;
  if (!stmt.larg && !stmt.valuesLists) return bindSelect(stmt, scope);
  const bound = stmt.larg
    ? bindSetOperation(stmt, scope)
    : bindValues(stmt, scope, stmt.sortClause ? [] : targets);
  const { columns } = bound;
  const result = within(nested(scope, [{ columns }]), "ORDER BY");
  const order = bindOrder(stmt.sortClause, (node) => {
    const expr = bindItem(node, columns, result);
    if (stmt.valuesLists || columns.some((column) => column.expr === expr)) return expr;
    return unsupported(
      "an expression in the ORDER BY of a UNION, INTERSECT or EXCEPT",
      locate(node),
    );
  });
  return finish(stmt.sortClause ? { ...bound, order } : bound, stmt, nested(scope));
}
