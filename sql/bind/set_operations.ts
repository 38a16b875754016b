/** `UNION`, `INTERSECT` and `EXCEPT`, and `VALUES`, which is a union of rows. */

import { constant, type Expr } from "../expressions/expr.ts";
import { coerce, keyOf, unify } from "../functions/mod.ts";
import { bodiesOf, locate, type SelectStmt } from "../parse/tree.ts";
import { compute, distinct, join, ranked, UNIT } from "../plan/build.ts";
import { hasSubquery, same } from "../plan/conditions.ts";
import { attribute, type Output, type Relation, renumbered } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { INTEGER, type SqlType } from "../types/type.ts";
import { attach } from "./attach.ts";
import { ascending, sortable } from "./ordering.ts";
import { bindAll, type Bound, nested, type Scope, within } from "./scope.ts";

export function bindValues(
  stmt: SelectStmt,
  outer: Scope,
  targets: readonly (SqlType | undefined)[] = [],
): Bound {
  const scope = within(nested(outer), "VALUES");
  const lists = bodiesOf(stmt.valuesLists, "List");
  const written = lists.map(({ items }) => bindAll(items, scope));
  const odd = written.findIndex((row) => row.length !== written[0].length);
  if (odd >= 0) {
    const message = "Cannot use those VALUES: their lists must all be the same length";
    throw new SqlError("42601", message, { location: locate(lists[odd]) });
  }
  const fields = written[0].map((_, i) => {
    const exprs = written.map((row) => row[i]), target = targets[i];
    if (!target) return unify(exprs, "VALUES", exprs[0].location);
    return exprs.map((expr) => coerce(expr, target, "assignment", expr.location));
  });
  const rows = written.map((
    _,
    row,
  ) => [...fields.map((exprs) => exprs[row]), constant(row, INTEGER)]);
  const columns = rows[0].map(({ type }, i) =>
    attribute(type, i < fields.length ? `column${i + 1}` : "row")
  );
  const separately = (row: Expr[]) => {
    const { rel, exprs } = attach(UNIT, row);
    return compute(rel, exprs);
  };
  const rel: Relation = rows.some((row) => row.some(hasSubquery))
    ? { kind: "set", operation: "union", inputs: rows.map(separately), columns }
    : { kind: "values", rows, columns };
  return {
    rel,
    columns: columns.slice(0, -1).map((expr) => ({ name: expr.label, expr })),
    order: rows.length > 1 ? [ascending(columns.at(-1)!)] : [],
  };
}

export function bindSetOperation(stmt: SelectStmt, scope: Scope): Bound {
  const word = stmt.op!.replace("SETOP_", "");
  const [first, second] = [stmt.larg!, stmt.rarg!].map((side) => {
    // Of several unions in a row, only the last need remove duplicates.
    const inner = word === "UNION" && !stmt.all && side.op === stmt.op && !side.limitCount &&
      !side.limitOffset;
    return scope.binder.query(inner ? { ...side, all: true } : side, scope);
  });
  const location = locate(stmt.rarg!.targetList ?? stmt.rarg!.valuesLists);
  if (first.columns.length !== second.columns.length) {
    const cause =
      `one side has ${first.columns.length} columns and the other ${second.columns.length}`;
    throw new SqlError("42601", `Cannot take the ${word}: ${cause}`, { location });
  }
  const names = first.columns.map(({ name }) => name);
  const pairs = first.columns.map(({ expr }, i) =>
    unify([expr, second.columns[i].expr], word, location)
  );
  const [left, right] = [first, second].map(({ rel }, side) =>
    compute(rel, pairs.map((pair) => pair[side]), names)
  );
  if (word !== "UNION" || !stmt.all) {
    for (const column of left.columns) {
      sortable(column, location);
    }
  }
  const { rel, columns } = word === "UNION"
    ? union(left, right, stmt.all)
    : compare(word === "EXCEPT" ? "except" : "intersect", left, right, stmt.all);
  return { rel, columns: names.map((name, i) => ({ name, expr: columns[i] })), order: [] };
}

function union(left: Output, right: Output, all?: boolean): Output {
  const inputs = [left, right].flatMap((side) => {
    const { rel } = side;
    const flat = rel.kind === "set" && rel.operation === "union" &&
      rel.columns.length === side.columns.length && rel.columns.every((column, i) =>
        column === side.columns[i]
      );
    return flat ? rel.inputs : [side];
  });
  const columns = renumbered(left.columns);
  const output: Output = { rel: { kind: "set", operation: "union", inputs, columns }, columns };
  return all ? output : distinct(output);
}

function compare(
  operation: "intersect" | "except",
  left: Output,
  right: Output,
  all?: boolean,
): Output {
  if (all && left.columns.every((column) => keyOf(column) === column)) {
    const columns = renumbered(left.columns);
    return { rel: { kind: "set", operation, inputs: [left, right], columns }, columns };
  }
  // Where equal values have different cells, the copies of a row are numbered to pair them off.
  const [a, b] = [all ? left : distinct(left), right].map(({ rel, columns }) => {
    const keys = columns.map(keyOf);
    if (!all) return { rel, keys };
    const copies = ranked(rel, "row_number", keys, []);
    return { rel: copies.rel, keys: [...keys, copies.column] };
  });
  const on = a.keys.map((key, i) => same(key, b.keys[i]));
  return {
    rel: join(operation === "except" ? "anti" : "semi", a.rel, b.rel, on),
    columns: left.columns,
  };
}
