import { bindTargets } from "../bind/row.ts";
import { type Bindings, compileRow } from "../expressions/evaluate.ts";
import { only, type RangeVar, type ReturningClause } from "../parse/tree.ts";
import type { Assigner, NamedRow } from "./assignments.ts";
import { type Outcome, outcomeMaker } from "./statement.ts";

/** The row that a statement writes, by the name that the statement gives it. */
export function targetRow({ table }: Assigner, range: RangeVar): NamedRow {
  return { name: range.alias?.aliasname ?? table.name, columns: table.definition.columns };
}

/** Gives the outcome of a statement, from the numbers of the rows that it has written. */
export function returning(
  clause: ReturningClause | undefined,
  assigner: Assigner,
  range: RangeVar,
): (written: readonly number[], bindings: Bindings, arrays: boolean) => Outcome<unknown> {
  if (clause === undefined) return (written) => ({ count: written.length, rows: [] });
  only(clause, ["exprs"]);
  const { table, schema, parameters } = assigner;
  const targets = bindTargets(clause.exprs!, [targetRow(assigner, range)], schema, { parameters });
  const outcome = outcomeMaker(targets.map(({ name, expr }) => ({ name, type: expr.type })));
  return (written, bindings, arrays) => {
    const outputs = targets.map(({ expr }) => compileRow(expr, bindings));
    const rows = written.map((row) => table.read(row));
    return outcome(rows.map((cells) => outputs.map((output) => output(cells))), arrays);
  };
}
