/**
 * `UPDATE`, `DELETE` and `TRUNCATE`. The first two run a query for the numbers of their rows, beside
 * the values that they need, and only then write.
 *
 * @module
 */

import type { Session } from "../database/session.ts";
import { bodiesOf, bodyOf, type Node, only, unsupported } from "../parse/tree.ts";
import type { DeleteStmt, SelectStmt, TruncateStmt, UpdateStmt } from "../parse/tree.ts";
import { functionKind } from "../functions/mod.ts";
import { locate, names } from "../parse/tree.ts";
import { ROW_NUMBER } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import type { Cell } from "../types/type.ts";
import { Assigner, selectOf } from "./assignments.ts";
import { borrow, borrowedName, returning, targetRow } from "./returning.ts";
import { Select } from "./select.ts";
import { outcomeMaker, type Prepared } from "./statement.ts";

function search(
  { relation, whereClause, withClause }: UpdateStmt | DeleteStmt,
  others: readonly Node[] | undefined,
  values: readonly Node[],
): SelectStmt {
  const { alias, relname, location } = relation!;
  requireScalar(values);
  const fields = [alias?.aliasname ?? relname, ROW_NUMBER].map((sval) => ({ String: { sval } }));
  // With its schema it cannot be taken for a query of the `WITH`.
  const fromClause = [{ RangeVar: { schemaname: "public", ...relation } }, ...others ?? []];
  const number = { ColumnRef: { fields, location } };
  return selectOf([number, ...values], { fromClause, whereClause, withClause });
}

// A query would take these, and they would make it find other rows.
function requireScalar(tree: unknown): void {
  if (typeof tree !== "object" || tree === null) return;
  const { funcname, over, location } = bodyOf(tree as Node, "FuncCall") ?? {};
  if (over) throw new SqlError("42P20", "Cannot use a window function in a write", { location });
  if (funcname && functionKind(names(funcname).at(-1)!) === "set") {
    unsupported("a set-returning function in a write", location);
  }
  for (const [field, part] of Object.entries(tree)) if (field !== "subselect") requireScalar(part);
}

export function prepareUpdate(statement: UpdateStmt, session: Session): Prepared {
  const { relation, fromClause, returningClause } = statement, { schema } = session;
  const table = schema.target(relation!), assigner = new Assigner(table, schema);
  const assignments = assigner.set(statement.targetList), { parameters } = assigner;
  const given = assignments.filter(({ node }) => node),
    defaults = assignments.filter(({ node }) => !node);
  const targets = [undefined, ...given.map(({ column, node }) => assigner.target(column, node))];
  const target = targetRow(assigner, relation!), others: Node[] = [];
  const clause = fromClause ? borrow(returningClause, target, others) : returningClause;
  const tree = search(statement, fromClause, [...given.map(({ node }) => node!), ...others]);
  const select = new Select(tree, schema, { targets, parameters });
  const casts = given.map(({ column, node }, i) =>
    assigner.cast(column, select.query.columns[i + 1].type, locate(node))
  );
  const lent = select.query.columns.slice(1 + given.length)
    .map((column, i) => ({ name: borrowedName(i), columns: [{ ...column, hidden: true }] }));
  const finish = returning(clause, assigner, [target, ...lent]);
  return {
    parameters: parameters.types,
    fits: select.fits,
    blame: assigner.blame,
    run(bindings, arrays) {
      const found = select.rows(bindings), written: number[] = [], borrowed: Cell[][] = [];
      session.touch(table);
      for (const values of found) {
        const row = values[0] as number;
        // A join may find a row twice.
        if (!table.heap.isLive(row)) continue;
        const cells = table.read(row);
        for (let i = 0; i < given.length; i++) cells[given[i].column] = casts[i](values[i + 1]);
        for (const { column } of defaults) cells[column] = assigner.fill(column);
        if (lent.length > 0) borrowed.push(values.slice(1 + given.length));
        session.layer?.assigned(table, cells, assignments.map(({ column }) => column));
        table.remove(row);
        written.push(table.append(cells, found.length - written.length));
      }
      table.admit(written.length);
      return finish(written, bindings, arrays, borrowed);
    },
  };
}

export function prepareDelete(statement: DeleteStmt, session: Session): Prepared {
  const { relation, usingClause, returningClause } = statement;
  if (returningClause) only(returningClause, ["exprs"]);
  const table = session.schema.target(relation!);
  const tree = search(statement, usingClause, returningClause?.exprs ?? []);
  const select = new Select(tree, session.schema), { columns, parameters } = select.query;
  const outcome = outcomeMaker(columns.slice(1));
  return {
    parameters,
    fits: select.fits,
    run(bindings, arrays) {
      const found = select.rows(bindings), rows: Cell[][] = [], { heap } = table, { size } = heap;
      session.touch(table);
      for (const cells of found) {
        if (!heap.isLive(cells[0] as number)) continue;
        table.remove(cells[0] as number);
        if (returningClause) rows.push(cells.slice(1));
      }
      return returningClause ? outcome(rows, arrays) : { count: size - heap.size, rows: [] };
    },
  };
}

export function truncate({ relations, restart_seqs }: TruncateStmt, session: Session): void {
  for (const range of bodiesOf(relations, "RangeVar")) {
    const table = session.schema.target(range);
    session.touch(table);
    table.clear();
    for (const { sequence } of restart_seqs ? table.definition.columns : []) {
      if (sequence === undefined) continue;
      const { next } = sequence;
      session.onRollBack(() => sequence.next = next);
      sequence.next = sequence.start;
    }
  }
}
