/** `INSERT`. All its rows are worked out before any is written, so none of them sees another. */

import type { Session } from "../database/session.ts";
import { type Bindings, evaluate } from "../expressions/evaluate.ts";
import { bodiesOf, bodyOf, type InsertStmt, locate, only, unsupported } from "../parse/tree.ts";
import type { Node, SelectStmt, WithClause } from "../parse/tree.ts";
import { SqlError } from "../types/error.ts";
import type { Cell } from "../types/type.ts";
import { Assigner, mentions, selectOf } from "./assignments.ts";
import { onConflict } from "./conflict.ts";
import { returning, targetRow } from "./returning.ts";
import { Select } from "./select.ts";
import type { Prepared } from "./statement.ts";

/** Gives rows with a value for each of the first few columns named; undefined is the default. */
type Source = (bindings: Bindings) => (Cell | undefined)[][];

interface Context {
  readonly assigner: Assigner;
  readonly columns: readonly number[];
  /** Whether the statement lists its columns, so that each needs a value. */
  readonly listed: boolean;
  readonly overriding: boolean;
  readonly withClause: WithClause | undefined;
}

export function prepareInsert(statement: InsertStmt, session: Session): Prepared {
  const { relation, cols, selectStmt, onConflictClause, withClause, override } = statement;
  if (override === "OVERRIDING_USER_VALUE") unsupported("OVERRIDING USER VALUE", locate(relation));
  const table = session.schema.target(relation!), assigner = new Assigner(table, session.schema);
  const all = table.definition.columns.map((_, i) => i);
  const columns = cols ? assigner.columns(cols, "42701") : all;
  const overriding = override === "OVERRIDING_SYSTEM_VALUE";
  const context = { assigner, columns, listed: cols !== undefined, overriding, withClause };
  const source = sourceOf(bodyOf(selectStmt, "SelectStmt"), context);
  const resolve = onConflictClause && onConflict(onConflictClause, assigner, relation!, session);
  const finish = returning(statement.returningClause, assigner, [targetRow(assigner, relation!)]);
  const places = all.map((column) => columns.indexOf(column));
  const complete = (values: (Cell | undefined)[]) =>
    places.map((place, column) => {
      const value = place < 0 ? undefined : values[place];
      return value === undefined ? assigner.fill(column) : value;
    });
  return {
    parameters: assigner.parameters.types,
    blame: assigner.blame,
    run(bindings, arrays) {
      const rows = source(bindings).map(complete);
      session.touch(table);
      if (resolve) return finish(resolve(rows, bindings), bindings, arrays);
      const written = rows.map((cells, i) => table.append(cells, rows.length - i));
      table.admit(rows.length);
      return finish(written, bindings, arrays);
    },
  };
}

function sourceOf(select: SelectStmt | undefined, context: Context): Source {
  if (select === undefined) return () => [[]];
  const { valuesLists, sortClause, limitCount, limitOffset, withClause } = select;
  if (!valuesLists || sortClause || limitCount || limitOffset || withClause) {
    return querySource(select, context);
  }
  only(select, ["valuesLists", "limitOption", "op"]);
  const lists = bodiesOf(valuesLists, "List").map(({ items }) => items!);
  const rows = lists.map((items) => {
    if (items.length !== lists[0].length) {
      const message = "Cannot insert the rows: the lists of VALUES differ in length";
      throw new SqlError("42601", message, { location: locate(items) });
    }
    requireWidth(items.length, context, items);
    return items.map((item, i) => valueSource(item, context.columns[i], context));
  });
  return (bindings) => rows.map((row) => row.map((value) => value?.(bindings)));
}

function valueSource(
  item: Node,
  column: number,
  { assigner, overriding, withClause }: Context,
): ((bindings: Bindings) => Cell) | undefined {
  const { node } = assigner.assignment(column, item, overriding), { schema, parameters } = assigner;
  if (node === undefined) return undefined;
  if (mentions(node, "SubLink")) {
    const select = new Select(selectOf([node], { withClause }), schema, { parameters });
    const cast = assigner.cast(column, select.query.columns[0].type, locate(node));
    return (bindings) => cast(select.rows(bindings)[0][0]);
  }
  const expr = assigner.bind(column, node, [], "VALUES");
  const cast = assigner.cast(column, expr.type, locate(node));
  return (bindings) => cast(evaluate(expr, bindings));
}

function querySource(select: SelectStmt, context: Context): Source {
  const { assigner, columns, withClause } = context, { schema, parameters, table } = assigner;
  if (withClause && select.withClause) unsupported("WITH on both INSERT and its query");
  const values = bodiesOf(select.targetList, "ResTarget").map(({ val }) => val);
  // After a `*`, only the planner knows which column a value is for.
  const hasStar = values.some((value) => mentions(bodyOf(value, "ColumnRef"), "A_Star"));
  const targets = columns.map((column, i) =>
    hasStar ? table.columns[column].type : assigner.target(column, values[i])
  );
  const whole = withClause ? { ...select, withClause } : select;
  const planned = new Select(whole, schema, { targets, parameters }),
    outputs = planned.query.columns;
  requireWidth(outputs.length, context, values);
  const casts = outputs.map(({ type }, i) => {
    if (!context.overriding) assigner.requireWritable(columns[i]);
    return assigner.cast(columns[i], type, locate(values[i]));
  });
  return (bindings) => planned.rows(bindings).map((row) => casts.map((cast, i) => cast(row[i])));
}

function requireWidth(count: number, { columns, listed, assigner }: Context, tree: unknown): void {
  if (listed ? count === columns.length : count <= columns.length) return;
  const cause = `there are ${count} values for ${columns.length} columns`;
  const message = `Cannot insert into table "${assigner.table.name}": ${cause}`;
  throw new SqlError("42601", message, { location: locate(tree) });
}
