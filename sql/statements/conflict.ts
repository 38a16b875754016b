/** `ON CONFLICT`. Rows go in one at a time, since each may clash with one before it. */

import { bindRow } from "../bind/row.ts";
import type { Session } from "../database/session.ts";
import { type Bindings, compileRow } from "../expressions/evaluate.ts";
import type { Cell } from "../types/type.ts";
import { locate, type OnConflictClause, type RangeVar } from "../parse/tree.ts";
import type { Index } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import type { Assigner } from "./assignments.ts";
import { bindKey, elementsOf } from "./indexes.ts";
import { targetRow } from "./returning.ts";

/** Writes rows as the clause says, and gives the numbers of those inserted or updated. */
export function onConflict(
  clause: OnConflictClause,
  assigner: Assigner,
  range: RangeVar,
  session: Session,
): (rows: readonly Cell[][], bindings: Bindings) => number[] {
  const { table, schema, parameters } = assigner, arbiters = arbitersOf(clause, assigner);
  const updates = clause.action === "ONCONFLICT_UPDATE";
  const scope = [targetRow(assigner, range), {
    name: "excluded",
    columns: table.definition.columns,
  }];
  const assignments = assigner.set(clause.targetList).map(({ column, node }) => {
    const expr = node && assigner.bind(column, node, scope, "ON CONFLICT");
    return { column, expr, cast: expr && assigner.cast(column, expr.type, locate(node)) };
  });
  const condition = clause.whereClause &&
    bindRow(clause.whereClause, scope, schema, { clause: "WHERE", condition: true, parameters });
  const holderOf = (cells: readonly Cell[]) => {
    for (const { entries } of arbiters) {
      const holder = entries.find(entries.columns.map((column) => cells[column]));
      if (holder >= 0) return holder;
    }
    return -1;
  };
  return (rows, bindings) => {
    const written = new Set<number>(), test = condition && compileRow(condition, bindings);
    const values = assignments.map(({ expr }) => expr && compileRow(expr, bindings));
    for (let cells of rows) {
      table.verifyRow(cells);
      const holder = holderOf(cells);
      if (holder >= 0) {
        if (!updates) continue;
        if (written.has(holder)) throw twice(table.name);
        const old = table.read(holder), both = [...old, ...cells];
        if (test && test(both) !== true) continue;
        assignments.forEach(({ column, cast }, i) => {
          old[column] = cast ? cast(values[i]!(both)) : assigner.fill(column);
        });
        session.layer?.assigned(table, old, assignments.map(({ column }) => column));
        table.remove(holder);
        cells = old;
      }
      written.add(table.append(cells));
      table.admit(1);
    }
    return [...written];
  };
}

function twice(table: string): SqlError {
  const cause = "two of the rows to insert have the same key";
  return new SqlError("21000", `Cannot update a row of table "${table}" twice: ${cause}`);
}

// The unique indexes whose clashes the clause is for.
function arbitersOf({ infer, action, location }: OnConflictClause, assigner: Assigner): Index[] {
  const { table, schema } = assigner;
  const unique = table.definition.indexes.filter(({ entries }) => entries.unique);
  const refuse = (code: string, cause: string): never => {
    throw new SqlError(code, `Cannot use ON CONFLICT: ${cause}`, { location });
  };
  if (infer === undefined) {
    if (action === "ONCONFLICT_NOTHING") return unique;
    return refuse("42601", "DO UPDATE needs the columns or the name of a constraint");
  }
  if (infer.conname !== undefined) {
    const named = unique.filter(({ name, origin }) =>
      name === infer.conname && origin !== "statement"
    );
    const cause = `table "${table.name}" has no unique constraint "${infer.conname}"`;
    return named.length > 0 ? named : refuse("42704", cause);
  }
  const elements = elementsOf(infer.indexElems);
  const wanted = [infer.whereClause, undefined]
    .map((predicate) => bindKey(table, elements, predicate, schema).signature);
  const matching = unique.filter(({ signature }) => wanted.includes(signature));
  const cause = `table "${table.name}" has no unique index on exactly those columns`;
  return matching.length > 0 ? matching : refuse("42P10", cause);
}
