/** Expressions on the rows of tables, for statements: `CHECK`, `DEFAULT`, `RETURNING` and the like. */

import { column, type Expr } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import { coerce, type Parameters, settled } from "../functions/mod.ts";
import { locate, type Node } from "../parse/tree.ts";
import type { Catalogue, TableColumn } from "../plan/catalogue.ts";
import type { SqlType } from "../types/type.ts";
import { bindCondition } from "./expression.ts";
import { tableColumn } from "./from.ts";
import { rootScope } from "./query.ts";
import { bind, type Scope } from "./scope.ts";
import { bindTargetList } from "./targets.ts";

/** A row that can be read. The columns of several are numbered on from one to the next. */
export interface RowType {
  readonly name: string;
  readonly columns: readonly TableColumn[];
  /** Its columns can be named only with its own name. */
  readonly qualified?: boolean;
}

export interface RowOptions {
  /** What to call the expression's place in a message. */
  readonly clause?: string;
  /** The type of the column that it is assigned to. */
  readonly target?: SqlType;
  /** It must be a boolean. */
  readonly condition?: boolean;
  readonly parameters?: Parameters;
}

function scopeOf(rows: readonly RowType[], catalogue: Catalogue, options: RowOptions): Scope {
  let position = 0;
  const ranges = rows.map((row) => ({
    ...row,
    columns: row.columns.map((field) => ({
      ...field,
      expr: column(position++, tableColumn(row.name, field, catalogue).type),
    })),
  }));
  return {
    ...rootScope(catalogue, options.parameters),
    ranges,
    clause: options.clause ?? "RETURNING",
  };
}

/** An expression with no subquery or aggregate. */
export function bindRow(
  node: Node,
  rows: readonly RowType[],
  catalogue: Catalogue,
  options: RowOptions = {},
): Expr {
  const scope = scopeOf(rows, catalogue, options);
  if (options.condition) return fold(bindCondition(node, scope));
  const expr = bind(node, scope), { target } = options;
  return fold(target ? coerce(expr, target, "assignment", locate(node)) : settled(expr));
}

/** A list of them, with names and `*`. */
export function bindTargets(
  list: readonly Node[],
  rows: readonly RowType[],
  catalogue: Catalogue,
  options: RowOptions = {},
): { name: string; expr: Expr }[] {
  return bindTargetList(list, scopeOf(rows, catalogue, options))
    .map(({ name, expr }) => ({ name, expr: fold(settled(expr)) }));
}
