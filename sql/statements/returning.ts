import { bindTargets } from "../bind/row.ts";
import { type Bindings, compileRow } from "../expressions/evaluate.ts";
import {
  bodyOf,
  type Node,
  only,
  type RangeVar,
  type ReturningClause,
  unsupported,
} from "../parse/tree.ts";
import type { Cell } from "../types/type.ts";
import type { Assigner, NamedRow } from "./assignments.ts";
import { type Outcome, outcomeMaker } from "./statement.ts";

/** The row that a statement writes, by the name that the statement gives it. */
export function targetRow({ table }: Assigner, range: RangeVar): NamedRow {
  return { name: range.alias?.aliasname ?? table.name, columns: table.definition.columns };
}

/** The clause with each column that is not the target's moved to `others`, and named by its place there. */
export function borrow<T>(tree: T, target: NamedRow, others: Node[]): T {
  if (typeof tree !== "object" || tree === null) return tree;
  if (Array.isArray(tree)) return tree.map((item) => borrow(item, target, others)) as T;
  const reference = bodyOf(tree as unknown as Node, "ColumnRef");
  if (reference === undefined) {
    const parts = Object.entries(tree).map((
      [field, part],
    ) => [field, borrow(part, target, others)]);
    return Object.fromEntries(parts);
  }
  const { fields = [], location } = reference;
  const [name, table] = fields.map((field) => bodyOf(field, "String")?.sval).reverse();
  if (table === target.name || (!table && target.columns.some((c) => c.name === name))) return tree;
  if (name === undefined) unsupported("* of another table in the RETURNING of an UPDATE", location);
  const row = { String: { sval: borrowedName(others.push(tree as unknown as Node) - 1) } };
  return { ColumnRef: { fields: [row, fields.at(-1)], location } } as T;
}

/** The name of the row that has a borrowed column. No SQL text can hold it. */
export function borrowedName(index: number): string {
  return `\0${index}`;
}

type Finish = (
  written: readonly number[],
  bindings: Bindings,
  arrays: boolean,
  borrowed?: readonly (readonly Cell[])[],
) => Outcome<unknown>;

/** Gives the outcome of a statement, from the numbers of the rows that it has written. */
export function returning(
  clause: ReturningClause | undefined,
  { table, schema, parameters }: Assigner,
  scope: readonly NamedRow[],
): Finish {
  if (clause === undefined) return (written) => ({ count: written.length, rows: [] });
  only(clause, ["exprs"]);
  const targets = bindTargets(clause.exprs!, scope, schema, { parameters });
  const outcome = outcomeMaker(targets.map(({ name, expr }) => ({ name, type: expr.type })));
  return (written, bindings, arrays, borrowed) => {
    const outputs = targets.map(({ expr }) => compileRow(expr, bindings));
    const rows = written.map((row, i) => [...table.read(row), ...borrowed?.[i] ?? []]);
    return outcome(rows.map((cells) => outputs.map((output) => output(cells))), arrays);
  };
}
