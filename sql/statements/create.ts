/** The statements that make tables and types, or add to a table. */

import { nameOf, type Schema, unqualified } from "../database/schema.ts";
import { isFollowed, type Session } from "../database/session.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import { parse } from "../parse/parse.ts";
import { bodiesOf, bodyOf, locate, names, only, tagOf, unsupported } from "../parse/tree.ts";
import type * as Tree from "../parse/tree.ts";
import type { Named } from "../tables/objects.ts";
import { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { enumOf, type SqlType, typeName, unconstrained } from "../types/type.ts";
import { Assigner } from "./assignments.ts";
import { addColumn, addConstraint } from "./columns.ts";
import { noteOrigin, requireMayExist } from "./indexes.ts";
import { Select } from "./select.ts";
import type { Prepared } from "./statement.ts";

/** The name for a new table or view, unless it is taken and the statement has `IF NOT EXISTS`. */
export function newName(
  range: Tree.RangeVar,
  schema: Schema,
  mayExist?: boolean,
): string | undefined {
  if (range.relpersistence !== "p") unsupported("TEMPORARY or UNLOGGED", range.location);
  const name = nameOf(range);
  return schema.has(name) ? void requireMayExist(name, mayExist, range.location) : name;
}

export function createTable(statement: Tree.CreateStmt, session: Session, sql: string): void {
  const { relation, tableElts = [], inhRelations, partspec } = statement;
  if (inhRelations || partspec) unsupported("INHERITS or partitions", relation!.location);
  only(statement, ["relation", "tableElts", "oncommit", "if_not_exists"]);
  const name = newName(relation!, session.schema, statement.if_not_exists);
  if (name === undefined) return;
  const table = new Table(name);
  session.declare(session.schema.relations, name, table);
  const constraints = tableElts.flatMap((element) => {
    if ("ColumnDef" in element) return addColumn(session, table, element.ColumnDef);
    return bodyOf(element, "Constraint") ?? unsupported("LIKE in CREATE TABLE", locate(element));
  });
  for (const constraint of constraints) addConstraint(session, table, constraint);
  noteOrigin(session, table, { sql });
}

/** `avoided` is that of its origin, if it is being run again. */
export function alterTable(
  statement: Tree.AlterTableStmt,
  session: Session,
  sql: string,
  avoided?: readonly string[],
): void {
  const { relation, missing_ok } = statement, { schema } = session;
  if (missing_ok && !schema.has(nameOf(relation!))) return;
  const table = schema.target(relation!), before = table.definition;
  if (table.followed) throw isFollowed("alter", table.name);
  const avoids = avoided ?? before.origins.flatMap(({ index }) => index ?? []);
  for (const { def, subtype, missing_ok } of bodiesOf(statement.cmds, "AlterTableCmd")) {
    const column = subtype === "AT_AddColumn" ? bodyOf(def, "ColumnDef") : undefined;
    if (column && missing_ok && table.columns.some(({ name }) => name === column.colname)) continue;
    if (!column && subtype !== "AT_AddConstraint") {
      unsupported("ALTER TABLE, except to add a column or a constraint", relation!.location);
    }
    const constraints = column ? addColumn(session, table, column) : bodiesOf([def!], "Constraint");
    for (const constraint of constraints) addConstraint(session, table, constraint, avoids);
  }
  if (table.definition !== before) {
    noteOrigin(session, table, avoids.length > 0 ? { sql, avoids } : { sql });
  }
}

/** `CREATE TABLE … AS`. It is kept as the plain `CREATE TABLE` that it comes to. */
export function prepareTableAs(statement: Tree.CreateTableAsStmt, session: Session): Prepared {
  const { schema } = session, into = statement.into!;
  only(into, ["rel", "colNames", "onCommit", "skipData"]);
  const select = new Select(queryOf(statement.query!), schema), { query } = select;
  const columns = renamed(query.columns, into.colNames, into.rel!);
  const definitions = columns.map(({ name, type }) => {
    const collation = type.derivation === "default" ? undefined : type.collation;
    return `${quote(name)} ${sqlOf(type)}${collation ? ` COLLATE ${quote(collation)}` : ""}`;
  });
  const run = (bindings: Bindings) => {
    const name = newName(into.rel!, schema, statement.if_not_exists);
    if (name === undefined) return { count: 0, rows: [] };
    const rows = into.skipData ? [] : select.rows(bindings);
    const sql = `CREATE TABLE ${quote(name)} (${definitions.join(", ")})`;
    schema.mentioned.clear();
    createTable(bodyOf(parse(sql)[0], "CreateStmt")!, session, sql);
    const table = schema.table(name), assigner = new Assigner(table, schema);
    const casts = columns.map(({ type }, i) => assigner.cast(i, type));
    session.touch(table);
    rows.forEach((row, n) => table.append(casts.map((cast, i) => cast(row[i])), rows.length - n));
    return { count: rows.length, rows: [] };
  };
  return { parameters: query.parameters, run };
}

function sqlOf(type: SqlType): string {
  if (type.element) return `${sqlOf(type.element)}[]`;
  if (type.kind === "enum") return quote(type.name!);
  // With no length, `character` would mean one.
  if (type.kind === "bpchar" && type.length === undefined) return "bpchar";
  return typeName(
    type.precision === undefined && type.length === undefined ? unconstrained(type) : type,
  );
}

/** A name as SQL must write it. */
export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function queryOf(node: Tree.Node): Tree.SelectStmt {
  return bodyOf(node, "SelectStmt") ?? unsupported(tagOf(node), locate(node));
}

export function renamed(
  columns: readonly Named[],
  aliases: readonly Tree.Node[] | undefined,
  { relname, location }: Tree.RangeVar,
): Named[] {
  const given = names(aliases), action = `Cannot create "${relname}"`;
  if (given.length > columns.length) {
    throw new SqlError("42601", `${action}: it has more names than columns`, { location });
  }
  const named = columns.map(({ name, type }, i) => ({ name: given[i] ?? name, type }));
  const twice = named.find(({ name }, i) => named.findIndex((other) => other.name === name) < i);
  if (twice === undefined) return named;
  throw new SqlError("42701", `${action}: it has two columns "${twice.name}"`, { location });
}

export function createEnum({ typeName, vals }: Tree.CreateEnumStmt, session: Session): void {
  const name = unqualified(names(typeName)), labels = names(vals), { enums } = session.schema;
  const action = `Cannot create type "${name}"`;
  if (enums.has(name)) throw new SqlError("42710", `${action}: it exists already`);
  if (new Set(labels).size < labels.length) {
    throw new SqlError("23505", `${action}: it has a value twice`);
  }
  session.declare(enums, name, enumOf(name, labels));
}
