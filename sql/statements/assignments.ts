/** How the values of an `INSERT` or `UPDATE` become cells, so that a failure names its column. */

import { show } from "../../data/values/mod.ts";
import { bindRow } from "../bind/row.ts";
import type { Schema } from "../database/schema.ts";
import { type Bindings, compileRow } from "../expressions/evaluate.ts";
import { column as columnOf, type Expr } from "../expressions/expr.ts";
import { coerce, Parameters } from "../functions/mod.ts";
import { bodiesOf, bodyOf, locate, type Node, unsupported } from "../parse/tree.ts";
import type { SelectStmt } from "../parse/tree.ts";
import type { TableColumn } from "../plan/catalogue.ts";
import { generated } from "../tables/column_writer.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { exporter } from "../types/javascript.ts";
import { type Cell, sameType, type SqlType, unconstrained } from "../types/type.ts";

/** A row whose columns an expression may name. */
export interface NamedRow {
  readonly name: string;
  readonly columns: readonly TableColumn[];
}

/** A value for a column. With no node it is the default. */
export interface Assignment {
  readonly column: number;
  readonly node: Node | undefined;
}

/** The writes of one statement to the columns of a table. */
export class Assigner {
  readonly parameters: Parameters = new Parameters();
  // The column that each parameter goes to as it is.
  readonly #written = new Map<number, number>();

  constructor(readonly table: Table, readonly schema: Schema) {}

  readonly blame = (parameter: number, shown: string, cause: unknown): unknown => {
    const column = this.#written.get(parameter);
    return column === undefined ? undefined : this.table.refusal(column, shown, cause);
  };

  /** The columns that a list names, each of which it may name only once. */
  columns(list: readonly Node[] | undefined, code: string): number[] {
    const seen = new Set<number>();
    return bodiesOf(list, "ResTarget").map(({ name, indirection, location }) => {
      if (indirection) unsupported("a write to a part of a column", location);
      const column = this.table.position(name!, location);
      if (seen.size < seen.add(column).size) return column;
      throw new SqlError(code, `Cannot write to column "${name}" twice`, { location });
    });
  }

  /** The assignments of a `SET`. */
  set(list: readonly Node[] | undefined): Assignment[] {
    const columns = this.columns(list, "42601");
    return bodiesOf(list, "ResTarget").map(({ val }, i) => this.assignment(columns[i], part(val!)));
  }

  assignment(column: number, node: Node, overriding = false): Assignment {
    if ("SetToDefault" in node) return { column, node: undefined };
    if (!overriding) this.requireWritable(column);
    return { column, node };
  }

  requireWritable(column: number): void {
    if (this.table.definition.columns[column].always) {
      throw generated(this.table, column, "a value");
    }
  }

  /** The type that a value must be given, if it is a string, NULL or parameter and so has none. */
  target(column: number, node: Node | undefined): SqlType | undefined {
    const constant = bodyOf(node, "A_Const"), parameter = bodyOf(node, "ParamRef");
    if (!parameter && !constant?.sval && !constant?.isnull) return undefined;
    const target = unconstrained(this.table.columns[column].type);
    if (parameter) this.#written.set(parameter.number! - 1, column);
    try {
      if (constant?.sval) bindRow(node!, [], this.schema, { clause: "VALUES", target });
    } catch (error) {
      throw this.table.refusal(column, show(constant!.sval!.sval ?? ""), error);
    }
    return target;
  }

  /** Binds a value that has no subquery. */
  bind(column: number, node: Node, rows: readonly NamedRow[], clause: string): Expr {
    const { schema, parameters } = this;
    return bindRow(node, rows, schema, { clause, parameters, target: this.target(column, node) });
  }

  /** Converts cells of `type` to those of a column. */
  cast(column: number, type: SqlType, location?: number): (cell: Cell) => Cell {
    const { table } = this, wanted = table.columns[column].type;
    if (sameType(type, wanted)) return (cell) => cell;
    let convert: (row: readonly Cell[]) => Cell;
    try {
      convert = compileRow(coerce(columnOf(0, type), wanted, "assignment", location), NO_BINDINGS);
    } catch (error) {
      throw table.refusal(column, "that value", error);
    }
    return (cell) => {
      try {
        return convert([cell]);
      } catch (error) {
        throw table.refusal(column, show(exporter(type)(cell)), error);
      }
    };
  }

  /** The default of a column. */
  fill(column: number): Cell {
    return this.table.definition.columns[column].fill?.() ?? null;
  }
}

export const NO_BINDINGS: Bindings = { parameters: [] };

// In `SET (a, b) = (1, 2)`, the value for one column.
function part(value: Node): Node {
  const several = bodyOf(value, "MultiAssignRef");
  if (several === undefined) return value;
  const location = locate(value), items = bodyOf(several.source, "RowExpr")?.args;
  if (items === undefined) unsupported("one subquery to set several columns", location);
  if (items.length === several.ncolumns) return items[several.colno! - 1];
  const cause = `there are ${items.length} values`;
  throw new SqlError("42601", `Cannot set ${several.ncolumns} columns: ${cause}`, { location });
}

/** A `SELECT` of some values. */
export function selectOf(values: readonly Node[], clauses?: SelectStmt): SelectStmt {
  const targetList = values.map((val) => "ResTarget" in val ? val : { ResTarget: { val } });
  const present = Object.entries(clauses ?? {}).filter(([, clause]) => clause !== undefined);
  const plain = { limitOption: "LIMIT_OPTION_DEFAULT", op: "SETOP_NONE" } as const;
  return { targetList, ...plain, ...Object.fromEntries(present) };
}

/** Whether a part of a tree has a field of that name anywhere in it. */
export function mentions(tree: unknown, field: string): boolean {
  if (typeof tree !== "object" || tree === null) return false;
  return field in tree || Object.values(tree).some((child) => mentions(child, field));
}
