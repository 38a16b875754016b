/** The columns and constraints of `CREATE TABLE` and `ALTER TABLE`. */

import { bindRow } from "../bind/row.ts";
import { bindType } from "../bind/type_names.ts";
import type { Session } from "../database/session.ts";
import { compileRow, evaluate } from "../expressions/evaluate.ts";
import { columnsOf, readsClock, volatileCall } from "../expressions/expr.ts";
import { bodiesOf, bodyOf, locate, names, only, unsupported } from "../parse/tree.ts";
import type { ColumnDef, Constraint, Node } from "../parse/tree.ts";
import type { ColumnDefinition, Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { withCollation } from "../types/names.ts";
import { BIGINT, INTEGER, isInteger, SMALLINT, type SqlType } from "../types/type.ts";
import { mentions, NO_BINDINGS } from "./assignments.ts";
import { addIndex, bindKey, freeName } from "./indexes.ts";

/** As in PostgreSQL. */
const MOST_COLUMNS = 1600;

const SERIALS = new Map([
  ["smallserial", SMALLINT],
  ["serial2", SMALLINT],
  ["serial", INTEGER],
  ["serial4", INTEGER],
  ["bigserial", BIGINT],
  ["serial8", BIGINT],
]);

/** What users call the constraints that are not enforced, and so are refused. */
const REFUSED: Readonly<Record<string, string>> = {
  CONSTR_FOREIGN: "a FOREIGN KEY",
  CONSTR_EXCLUSION: "EXCLUDE",
  CONSTR_GENERATED: "a generated column",
  CONSTR_ATTR_DEFERRABLE: "DEFERRABLE",
  CONSTR_ATTR_DEFERRED: "INITIALLY DEFERRED",
  CONSTR_ATTR_NOT_ENFORCED: "NOT ENFORCED",
};

/** Those that say what would be so anyway, or that `addColumn` has seen to. */
const SETTLED = [
  "CONSTR_NULL",
  "CONSTR_DEFAULT",
  "CONSTR_IDENTITY",
  "CONSTR_ATTR_NOT_DEFERRABLE",
  "CONSTR_ATTR_IMMEDIATE",
  "CONSTR_ATTR_ENFORCED",
];

/** Adds a column, fills it with its default, and returns the constraints that are still to add. */
export function addColumn(session: Session, table: Table, definition: ColumnDef): Constraint[] {
  const { colname: name, typeName, collClause, location } = definition;
  only(definition, ["colname", "typeName", "collClause", "constraints", "is_local"]);
  const constraints = bodiesOf(definition.constraints, "Constraint");
  const having = (type: string) => constraints.filter(({ contype }) => contype === type);
  const serial = typeName!.arrayBounds ? undefined : SERIALS.get(names(typeName!.names).join("."));
  let type = serial ?? bindType(typeName!, session.schema);
  if (collClause) {
    type = withCollation(type, names(collClause.collname).at(-1)!, collClause.location);
  }
  const [identity] = having("CONSTR_IDENTITY"), [preset] = having("CONSTR_DEFAULT");
  const defaults = having("CONSTR_IDENTITY").length + having("CONSTR_DEFAULT").length;
  const notNull = serial || identity || having("CONSTR_NOTNULL").length > 0;
  if (defaults + (serial ? 1 : 0) > 1 || (notNull && having("CONSTR_NULL").length > 0)) {
    const message = `Cannot define column "${name}": its clauses contradict each other`;
    throw new SqlError("42601", message, { location });
  }
  const made = serial || identity
    ? counter(name!, type, identity)
    : preset && { fill: defaultOf(session, preset.raw_expr!, type) };
  appendColumn(session, table, { name: name!, type, ...made }, location);
  const keys = [{ String: { sval: name } }];
  const implied: Constraint[] = serial || identity ? [{ contype: "CONSTR_NOTNULL" }] : [];
  return [...implied, ...constraints].map((constraint) => ({ ...constraint, keys }));
}

export function appendColumn(
  session: Session,
  table: Table,
  column: ColumnDefinition,
  location?: number,
): void {
  const { columns } = table.definition, action = `Cannot add column "${column.name}"`;
  if (columns.some(({ name }) => name === column.name)) {
    throw new SqlError("42701", `${action}: table "${table.name}" has it already`, { location });
  }
  if (columns.length === MOST_COLUMNS) {
    throw new SqlError("54011", `${action}: a table has at most ${MOST_COLUMNS}`, { location });
  }
  session.redefine(table, { columns: [...columns, column] });
  if (column.fill) table.heap.fillColumn(columns.length, column.fill);
}

function defaultOf(session: Session, node: Node, target: SqlType): ColumnDefinition["fill"] {
  if (mentions(node, "ColumnRef")) unsupported("a column in a DEFAULT", locate(node));
  const expr = bindRow(node, [], session.schema, { clause: "DEFAULT", target });
  const bindings = { ...NO_BINDINGS, now: session.now };
  if (readsClock(expr) || volatileCall(expr)) return () => evaluate(expr, bindings);
  const value = compileRow(expr, bindings);
  return () => value([]);
}

function counter(name: string, type: SqlType, identity?: Constraint): Partial<ColumnDefinition> {
  const location = identity?.location, settings = { start: 1, increment: 1 };
  if (!isInteger(type)) {
    const message = `Cannot make column "${name}" an identity: its type is not an integer`;
    throw new SqlError("22023", message, { location });
  }
  for (const { defname, arg, location } of bodiesOf(identity?.options, "DefElem")) {
    const value = Number(bodyOf(arg, "Integer")?.ival ?? bodyOf(arg, "Float")?.fval);
    if ((defname !== "start" && defname !== "increment") || !(value > 0)) {
      unsupported("an option of an identity other than a positive START or INCREMENT", location);
    }
    settings[defname] = value;
  }
  const sequence = { start: settings.start, next: settings.start };
  const most = type.kind === "int2" ? 2 ** 15 : type.kind === "int4" ? 2 ** 31 : 2 ** 53;
  const fill = () => {
    const { next } = sequence;
    if (next >= most) {
      throw new SqlError("2200H", `Cannot number column "${name}": it has reached ${most - 1}`);
    }
    sequence.next += settings.increment;
    return next;
  };
  return { fill, sequence, always: identity?.generated_when === "a" };
}

/** Adds a constraint, which the rows that are there must keep. A name made up for it is not in `avoids`. */
export function addConstraint(
  session: Session,
  table: Table,
  constraint: Constraint,
  avoids: readonly string[] = [],
): void {
  const { contype, location } = constraint;
  if (SETTLED.includes(contype!)) return;
  if (contype! in REFUSED) unsupported(REFUSED[contype!], location);
  if (constraint.deferrable) unsupported("DEFERRABLE", location);
  if (constraint.skip_validation) unsupported("NOT VALID or NOT ENFORCED", location);
  const common = ["contype", "conname", "keys", "is_enforced", "initially_valid"] as const;
  only(constraint, [...common, "raw_expr", "nulls_not_distinct", "including", "is_no_inherit"]);
  if (contype === "CONSTR_CHECK") return addCheck(session, table, constraint, avoids);
  const keys = names(constraint.keys), columns = keys.map((key) => table.position(key, location));
  if (contype !== "CONSTR_NOTNULL") addKey(session, table, constraint, keys, avoids);
  if (contype !== "CONSTR_UNIQUE") forbidNulls(session, table, columns);
}

function forbidNulls(session: Session, table: Table, positions: readonly number[]): void {
  const columns = table.definition.columns.map((column, i) =>
    positions.includes(i) ? { ...column, notNull: true } : column
  );
  session.redefine(table, { columns });
  for (const rows of table.heap.scan()) {
    for (const position of positions) {
      const cells = rows.column(position);
      for (let i = 0; i < rows.length; i++) if (cells[i] === null) table.requireNullable(position);
    }
  }
}

function addKey(
  session: Session,
  table: Table,
  constraint: Constraint,
  keys: string[],
  avoids: readonly string[],
): void {
  const { location } = constraint, isPrimary = constraint.contype === "CONSTR_PRIMARY";
  const action = `Cannot add a key to table "${table.name}"`;
  if (isPrimary && table.primary) {
    throw new SqlError("42P16", `${action}: it has a primary key already`, { location });
  }
  if (new Set(keys).size < keys.length) {
    throw new SqlError("42701", `${action}: it names a column twice`, { location });
  }
  const name = nameFor(table, constraint, isPrimary ? ["pkey"] : [...keys, "key"], avoids);
  const key = bindKey(table, keys.map((name) => ({ name })), undefined, session.schema);
  const origin = isPrimary ? "primary key" : "constraint";
  addIndex(session, table, { name, origin }, key, { ...constraint, unique: true }, location);
}

function addCheck(
  session: Session,
  table: Table,
  constraint: Constraint,
  avoids: readonly string[],
): void {
  const rows = [{ name: table.name, columns: table.definition.columns }];
  const options = { clause: "CHECK", condition: true };
  const expr = bindRow(constraint.raw_expr!, rows, session.schema, options);
  // The rows are checked again whenever a stored database is opened.
  if (readsClock(expr) || volatileCall(expr)) {
    unsupported("a CHECK whose result may change by itself", constraint.location);
  }
  const columns = [...columnsOf(expr)];
  const words = columns.length === 1 ? [table.columns[columns[0]].name, "check"] : ["check"];
  const name = nameFor(table, constraint, words, avoids);
  const check = { name, columns, test: compileRow(expr, NO_BINDINGS) };
  table.verify(check, table.heap.scan());
  session.redefine(table, { checks: [...table.definition.checks, check] });
}

function nameFor(
  table: Table,
  { conname, location }: Constraint,
  words: string[],
  avoids: readonly string[],
): string {
  const { checks, indexes } = table.definition;
  const taken = (name: string) => [...checks, ...indexes].some((other) => other.name === name);
  if (conname === undefined) {
    return freeName(
      [table.name, ...words].join("_"),
      (name) => taken(name) || avoids.includes(name),
    );
  }
  if (!taken(conname)) return conname;
  const message = `Cannot add constraint "${conname}": table "${table.name}" has it already`;
  throw new SqlError("42710", message, { location });
}
