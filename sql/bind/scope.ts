/** What a name can mean at a place in a query, and what is allowed there. */

import { type Expr, TRUE } from "../expressions/expr.ts";
import { type Parameters, record } from "../functions/mod.ts";
import { type Node, type RangeVar, type SelectStmt, unsupported } from "../parse/tree.ts";
import type { Catalogue } from "../plan/catalogue.ts";
import { guarded } from "../plan/conditions.ts";
import type { Attribute, Computation, Ordering, Relation } from "../plan/relation.ts";
import { quoted, SqlError } from "../types/error.ts";
import { suggest } from "../types/suggest.ts";
import type { SqlType } from "../types/type.ts";

/** A value and what it is called. */
export interface Named {
  readonly name: string;
  readonly expr: Expr;
  /** Left out of `*`. */
  readonly hidden?: boolean;
}

/** A bound query. Its columns are expressions on `rel`, and literals among them have no type yet. */
export interface Bound {
  readonly rel: Relation;
  readonly columns: readonly Named[];
  /** Its `ORDER BY`, or else the order in which PostgreSQL's users count on getting its rows. */
  readonly order: readonly Ordering[];
}

/** An item of a `FROM` list. */
export interface Range {
  readonly name?: string;
  /** The name that an alias hides. */
  readonly original?: string;
  readonly columns: readonly Named[];
  /** Its columns can be named only with its own name, as a join has taken them over. */
  readonly qualified?: boolean;
  readonly primaryKey?: readonly Attribute[];
  /** What its name alone means, if not the row: the value of a function with one column. */
  readonly value?: Expr;
  /** True unless an outer join made up the row. */
  readonly present?: Attribute;
}

/** A call of a window function, with the window that it is over. */
export interface WindowUse {
  readonly call: Computation;
  readonly partition: readonly Expr[];
  readonly order: readonly Ordering[];
}

/** What the expressions of one `SELECT` have asked of it. In them, each is a column. */
export interface Block {
  readonly stmt: SelectStmt;
  readonly aggregates: Map<string, Computation>;
  readonly windows: Map<string, WindowUse>;
  /** Calls of set-returning functions, each on a row of no columns. */
  readonly sets: Map<string, Relation<"expand">>;
  /** Subqueries by their text, so that `GROUP BY` and `ORDER BY` can tell that two are the same. */
  readonly subqueries: Map<string, Expr>;
}

/** What a whole statement shares. Its two functions close the circle of queries and expressions. */
export interface Binder {
  readonly parameters: Parameters;
  readonly live: boolean;
  /** The tables and views named so far. */
  readonly relations: Set<string>;
  /** How many tables and queries have been bound. */
  size: number;
  expression(node: Node, scope: Scope): Expr;
  query(stmt: SelectStmt, scope: Scope, targets?: readonly (SqlType | undefined)[]): Bound;
}

export type Feature = "aggregate" | "window" | "set" | "subquery";

export interface Scope {
  readonly binder: Binder;
  readonly catalogue: Catalogue;
  readonly parent?: Scope;
  readonly ranges: readonly Range[];
  /** The queries of a `WITH`. Each call gives new columns. */
  readonly queries?: ReadonlyMap<string, (location?: number) => Bound>;
  readonly block?: Block;
  /** The columns of the select list, where they can be named. */
  readonly outputs?: readonly Named[];
  /** What to call this place in a message. */
  readonly clause: string;
  readonly allows: readonly Feature[];
}

/** The most tables, subqueries and branches of set operations in a statement, views included. */
const MAX_RELATIONS = 500;

/** Counts one more of those. */
export function countRelation({ binder }: Scope, location?: number): void {
  if (++binder.size <= MAX_RELATIONS) return;
  const cause = `it has more than ${MAX_RELATIONS} tables and subqueries`;
  throw new SqlError("54001", `Cannot plan the query: ${cause}`, { location });
}

/** A new level within `parent`. */
export function nested(parent: Scope, ranges: readonly Range[] = []): Scope {
  const { binder, catalogue } = parent;
  return { binder, catalogue, parent, ranges, clause: "FROM", allows: ["subquery"] };
}

/** The same level, at a clause that allows subqueries and `more`. */
export function within(scope: Scope, clause: string, ...more: Feature[]): Scope {
  return { ...scope, clause, allows: ["subquery", ...more] };
}

export function bind(node: Node, scope: Scope): Expr {
  return scope.binder.expression(node, scope);
}

export function bindAll(nodes: readonly Node[] | undefined, scope: Scope): Expr[] {
  return (nodes ?? []).map((node) => bind(node, scope));
}

/** `scope` and those around it, from the inside out. */
export function levels(scope: Scope): Scope[] {
  const all = [];
  for (let level: Scope | undefined = scope; level; level = level.parent) all.push(level);
  return all;
}

/** A table's name in the catalogue. Only a followed one is in another schema, as `schema.table`. */
export function relationName({ schemaname, relname, location }: RangeVar, scope: Scope): string {
  if (schemaname === undefined || schemaname === "public") return relname!;
  const name = `${schemaname}.${relname}`, names = [...scope.catalogue.names()];
  if (names.includes(name)) return name;
  throw new SqlError("42P01", `Cannot find the table ${quoted(name)}: it does not exist`, {
    location,
    hint: suggest(name, names),
  });
}

/** The columns that need no table's name. */
export function unqualified(ranges: readonly Range[]): Named[] {
  return ranges.flatMap((range) => range.qualified ? [] : range.columns);
}

/** The one of `columns` with that name, if any. */
export function named(
  columns: readonly Named[],
  name: string,
  location?: number,
): Named | undefined {
  const found = columns.filter((column) => column.name === name);
  if (found.length < 2) return found[0];
  const message = `Cannot tell which column ${quoted(name)} is meant: the name is ambiguous`;
  throw new SqlError("42702", message, { location });
}

function findRange(scope: Scope, name: string): Range | undefined {
  return levels(scope).flatMap((level) => level.ranges).find((range) => range.name === name);
}

/** The range that the parts before a column's name mean. */
export function resolveRange(scope: Scope, parts: readonly string[], location?: number): Range {
  if (parts.length > 2) unsupported("the name of a database", location);
  const name = parts.at(-1)!;
  relationName({ schemaname: parts.at(-2), relname: name, location }, scope);
  const range = findRange(scope, name);
  if (range) return range;
  const ranges = levels(scope).flatMap((level) => level.ranges);
  const alias = ranges.find(({ original }) => original === name)?.name;
  const hint = alias
    ? `Did you mean ${quoted(alias)}?`
    : suggest(name, ranges.flatMap((range) => range.name ?? []));
  const message = `Cannot find the table ${
    quoted(name)
  }: no FROM entry of that name is visible here`;
  throw new SqlError("42P01", message, { location, hint });
}

/** The value that a dotted name means: a column, or else a whole row. */
export function resolveColumn(scope: Scope, parts: readonly string[], location?: number): Expr {
  const name = parts.at(-1)!;
  const candidates = parts.length > 1
    ? [resolveRange(scope, parts.slice(0, -1), location).columns]
    : levels(scope).map((level) => unqualified(level.ranges));
  for (const columns of candidates) {
    const found = named(columns, name, location);
    if (found) return { ...found.expr, location };
  }
  const range = parts.length === 1 ? findRange(scope, name) : undefined;
  if (range) return range.value ?? wholeRow(range, location);
  const known = [...candidates.flat(), ...scope.outputs ?? []].filter((column) => !column.hidden);
  const hint = suggest(name, known.map((column) => column.name));
  const message = `Cannot find the column ${quoted(parts.join("."))}: it does not exist`;
  throw new SqlError("42703", message, { location, hint });
}

/** The columns that `*` gives of `columns`. */
export function shown(columns: readonly Named[], location?: number): Named[] {
  return columns.filter((column) => !column.hidden)
    .map(({ name, expr }) => ({ name, expr: { ...expr, location } }));
}

export function wholeRow(range: Range, location?: number): Expr {
  // It is never a bare ROW(...), which would compare field by field and not as one value.
  return guarded(record(shown(range.columns, location)), range.present ?? TRUE);
}

/** `columns`, the first of them under other names. */
export function renamed(
  columns: readonly Named[],
  aliases: readonly string[],
  owner: string | undefined,
  location?: number,
): Named[] {
  const visible = columns.filter((column) => !column.hidden);
  if (aliases.length > visible.length) {
    const cause = `it has ${visible.length}, and ${aliases.length} names are given`;
    throw new SqlError("42P10", `Cannot name the columns of ${quoted(owner!)}: ${cause}`, {
      location,
    });
  }
  return columns.map((column) => ({
    ...column,
    name: aliases[visible.indexOf(column)] ?? column.name,
  }));
}
