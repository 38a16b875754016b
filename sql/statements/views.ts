/** `CREATE VIEW`. A view keeps the columns that it was made with, whatever those that it reads gain. */

import { nameOf, type Relation, type Schema, type View } from "../database/schema.ts";
import type { Session } from "../database/session.ts";
import { planQuery } from "../optimise/optimise.ts";
import { type CreateTableAsStmt, unsupported, type ViewStmt } from "../parse/tree.ts";
import type { Catalogue, Table as Scannable, View as Expandable } from "../plan/catalogue.ts";
import type { Named } from "../tables/objects.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { sameKind } from "../types/type.ts";
import { selectOf } from "./assignments.ts";
import { newName, queryOf, renamed } from "./create.ts";
import { nodesOf } from "./lookup.ts";

// The plans whose result is worth keeping once for all. A join is not: a filter may shrink it a lot.
const SUMMARIES = ["aggregate", "distinct", "top", "window", "fixpoint", "intersect", "except"];

/** `CREATE VIEW` or `CREATE MATERIALIZED VIEW`. `widths` are those that it had before it was stored. */
export function createView(
  statement: ViewStmt | CreateTableAsStmt,
  session: Session,
  sql: string,
  widths: Map<string, number> = new Map(),
): void {
  const { view, aliases, replace, withCheckOption, into, if_not_exists, query: tree } = statement as
    & ViewStmt
    & CreateTableAsStmt;
  const range = view ?? into!.rel!, { location } = range, { schema } = session;
  if (view && withCheckOption !== "NO_CHECK_OPTION") unsupported("WITH CHECK OPTION", location);
  if (into?.skipData) unsupported("WITH NO DATA", location);
  const old = replace ? schema.relation(nameOf(range)) : undefined;
  const name = old?.name ?? newName(range, schema, if_not_exists);
  if (name === undefined) return;
  const select = queryOf(tree!), catalogue = frozen(schema, widths);
  const query = planQuery(select, catalogue);
  if (query.parameters.length > 0) {
    throw new SqlError("42P02", `Cannot create view "${name}": it has a parameter`, { location });
  }
  const outputs = renamed(query.columns, aliases ?? into?.colNames, range);
  if (old) requireReplaceable(old, outputs, schema.sourcesOf(widths.keys()), location);
  session.declare(schema.relations, name, {
    kind: "view",
    name,
    query: select,
    columns: outputs.map(({ name }) => name),
    catalogue,
    sql,
    outputs,
    widths,
    types: [...schema.mentioned],
    materialized: into !== undefined,
    shared: into !== undefined || [...nodesOf(query.plan)].some((n) => SUMMARIES.includes(n.kind)),
  });
}

// The schema with no more columns than `widths` says. It notes there those that it lacks.
function frozen(schema: Schema, widths: Map<string, number>): Catalogue {
  return schema.seenAs((relation) => {
    const { length } = relation.kind === "table" ? relation.definition.columns : relation.outputs;
    const width = widths.get(relation.name) ?? length;
    widths.set(relation.name, width);
    if (relation.kind === "table") return narrowTable(relation, width);
    return width < length ? narrowView(relation, width, schema) : relation;
  });
}

function narrowTable(table: Table, width: number): Scannable {
  const isOld = (key?: readonly number[]) => key?.every((column) => column < width);
  const { kind, name, rows, fault, indexes, sample } = table;
  const columns = table.columns.slice(0, width), keys = table.keys.filter(isOld);
  const primaryKey = isOld(table.primaryKey) ? table.primaryKey : undefined;
  return { kind, name, rows, fault, indexes, sample, columns, keys, primaryKey };
}

function narrowView({ kind, name, outputs }: View, width: number, catalogue: Schema): Expandable {
  const columns = outputs.slice(0, width)
    .map(({ name: sval }) => ({ ColumnRef: { fields: [{ String: { sval } }] } }));
  const query = selectOf(columns, { fromClause: [{ RangeVar: { relname: name, inh: true } }] });
  return { kind, name, query, catalogue };
}

function requireReplaceable(
  old: Relation,
  outputs: readonly Named[],
  reads: ReadonlySet<Relation>,
  location?: number,
): void {
  const refuse = (code: string, cause: string): never => {
    throw new SqlError(code, `Cannot replace "${old.name}": ${cause}`, { location });
  };
  if (old.kind === "table" || old.materialized) return refuse("42809", "it is not a plain view");
  if (reads.has(old)) refuse("42P17", "it would read itself");
  const lost = old.outputs.find(({ name, type }, i) =>
    name !== outputs[i]?.name || !sameKind(type, outputs[i].type)
  );
  if (lost) refuse("42P16", `column "${lost.name}" must keep its place, name and type`);
}
