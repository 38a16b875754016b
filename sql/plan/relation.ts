/**
 * The form in which a query is bound and optimised.
 *
 * Invariant: a column has one number wherever it is used, and the two sides of a join share none.
 * So an expression can move without being renumbered, a reference to an outer row is just a number
 * that no input supplies, and nothing needs to drop columns until they are given positions.
 */

import { type Expr, mapChildren } from "../expressions/expr.ts";
import type { SqlType } from "../types/type.ts";
import type { Table } from "./catalogue.ts";
import type { Frame, JoinType } from "./plan.ts";

/** A column, and the expression that reads it. */
export type Attribute = Extract<Expr, { kind: "column" }> & { readonly label: string };

/** A column and how it is computed. */
export interface Definition {
  readonly column: Attribute;
  readonly expr: Expr;
}

export interface Ordering {
  readonly expr: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** A call of an aggregate or a window function, and the column of its result. */
export interface Computation {
  readonly column: Attribute;
  readonly name: string;
  readonly args: readonly Expr[];
  readonly filter?: Expr;
  readonly distinct?: boolean;
  readonly order?: readonly Ordering[];
  readonly frame?: Frame;
}

/** Some of a relation's own columns, in order. */
export interface Output {
  readonly rel: Relation;
  readonly columns: readonly Attribute[];
  /** The `columns` of the one that this is a variant of, whose numbers it has inside. */
  readonly origin?: readonly Attribute[];
}

/** Definitions that refer to each other, by `variable`s with this `id`. */
export interface Recursion {
  readonly id: number;
  readonly names: readonly string[];
  readonly definitions: readonly Output[];
}

interface Source {
  readonly columns: readonly Attribute[];
}

interface Unary {
  readonly input: Relation;
}

interface Binary {
  readonly type: JoinType;
  readonly left: Relation;
  readonly right: Relation;
}

interface Partitioned extends Unary {
  readonly partition: readonly Expr[];
  readonly order: readonly Ordering[];
}

/** The kinds that `Plan` has too mean the same there. */
interface Kinds {
  scan: Source & { readonly table: Table; readonly isSampled?: boolean };
  values: Source & { readonly rows: readonly (readonly Expr[])[] };
  filter: Unary & { readonly conditions: readonly Expr[] };
  /** Adds columns to its input's. */
  map: Unary & { readonly definitions: readonly Definition[] };
  join: Binary & { readonly conditions: readonly Expr[] };
  /** A join whose right side is a function of each left row, for rows that pass `guard`. */
  apply: Binary & { readonly guard?: Expr };
  /** With `total` it has no group, and gives a row even for no input. */
  aggregate: Unary & {
    readonly group: readonly Definition[];
    readonly calls: readonly Computation[];
    readonly total: boolean;
  };
  /** These all keep duplicates. */
  set: Source & {
    readonly operation: "union" | "intersect" | "except";
    readonly inputs: readonly Output[];
  };
  top: Partitioned & {
    readonly limit?: Expr;
    readonly offset?: Expr;
    readonly ties: boolean;
    readonly pages?: readonly Attribute[];
  };
  window: Partitioned & { readonly calls: readonly Computation[] };
  expand: Unary & Source & {
    readonly name: string;
    readonly args: readonly Expr[];
    /** Numbers the rows for one input row, from 1. */
    readonly ordinal: Attribute;
  };
  /** The rows of a relation that other nodes may use too, under new numbers. */
  use: Source & { readonly shared: Output };
  fixpoint: Source & { readonly loop: Recursion; readonly index: number };
  variable: Source & { readonly loop: number; readonly index: number };
}

/** A node of one of the given kinds. */
export type Relation<K extends keyof Kinds = keyof Kinds> = {
  [Kind in K]: { readonly kind: Kind } & Kinds[Kind];
}[K];

let numbered = 0;

/** A number that no column, loop or subquery has. */
export function freshId(): number {
  return numbered++;
}

/** A new column. */
export function attribute(type: SqlType, label: string): Attribute {
  return { kind: "column", index: freshId(), type, label };
}

/** New columns like the given ones. */
export function renumbered(columns: readonly Attribute[]): Attribute[] {
  return columns.map(({ type, label }) => attribute(type, label));
}

/** The relations that `rel` reads. */
export function inputsOf(rel: Relation): readonly Relation[] {
  if ("input" in rel) return [rel.input];
  if ("left" in rel) return [rel.left, rel.right];
  if (rel.kind === "use") return [rel.shared.rel];
  if (rel.kind === "set") return rel.inputs.map((input) => input.rel);
  return rel.kind === "fixpoint" ? rel.loop.definitions.map((output) => output.rel) : [];
}

/** `rel` with each of its own expressions replaced. */
export function mapExprs<R extends Relation>(rel: R, f: (expr: Expr) => Expr): R;
export function mapExprs(rel: Relation, f: (expr: Expr) => Expr): Relation {
  const all = (exprs: readonly Expr[]) => exprs.map((expr) => f(expr));
  const within = <T extends { expr: Expr }>(items: readonly T[]) =>
    items.map((item) => ({ ...item, expr: f(item.expr) }));
  const calls = (list: readonly Computation[]) =>
    list.map((call) => ({
      ...call,
      args: all(call.args),
      filter: call.filter && f(call.filter),
      order: call.order && within(call.order),
    }));
  switch (rel.kind) {
    case "values":
      return { ...rel, rows: rel.rows.map(all) };
    case "filter":
    case "join":
      return { ...rel, conditions: all(rel.conditions) };
    case "map":
      return { ...rel, definitions: within(rel.definitions) };
    case "apply":
      return { ...rel, guard: rel.guard && f(rel.guard) };
    case "aggregate":
      return { ...rel, group: within(rel.group), calls: calls(rel.calls) };
    case "expand":
      return { ...rel, args: all(rel.args) };
    case "top":
    case "window": {
      const sorted = { partition: all(rel.partition), order: within(rel.order) };
      if (rel.kind === "window") return { ...rel, ...sorted, calls: calls(rel.calls) };
      const [limit, offset] = [rel.limit, rel.offset].map((count) => count && f(count));
      return { ...rel, ...sorted, limit, offset };
    }
    default:
      return rel;
  }
}

/** The expressions of `rel` itself. */
export function exprsOf(rel: Relation): Expr[] {
  const exprs: Expr[] = [];
  mapExprs(rel, (expr) => (exprs.push(expr), expr));
  return exprs;
}

/** `expr` with the columns that `by` has replaced. */
export function substitute(expr: Expr, by: ReadonlyMap<number, Expr>): Expr {
  if (expr.kind === "column") return by.get(expr.index) ?? expr;
  return mapChildren(expr, (child) => substitute(child, by));
}

/** What to substitute for the columns that are defined. */
export function valuesOf(definitions: readonly Definition[]): Map<number, Expr> {
  return new Map(definitions.map(({ column, expr }) => [column.index, expr]));
}

/** A function that remembers its result for each argument. */
export function memoised<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined && !known.has(key)) known.set(key, value = compute(key));
    return value as V;
  };
}

/** `object` with those fields, or itself if it has them already. */
function having<T extends object>(object: T, fields: Partial<T>): T {
  for (const name in fields) if (fields[name] !== object[name]) return { ...object, ...fields };
  return object;
}

/** `items` with each replaced, or itself if none changes. */
function replaced<T>(items: readonly T[], replace: (item: T) => T): readonly T[] {
  const all = items.map((item) => replace(item));
  return all.every((item, i) => item === items[i]) ? items : all;
}

/**
 * Replaces the root by what `visit` gives. `descend` gives a node with its inputs replaced in the
 * same way. What was shared stays shared, and what does not change keeps what is known of it.
 */
export function walk(
  root: Output,
  visit: (rel: Relation, descend: (rel: Relation) => Relation) => Relation,
): Output {
  const known = new Map<object, unknown>();
  const once = <T extends object>(old: T, make: () => T) =>
    (known.get(old) ?? known.set(old, make()).get(old)) as T;
  const output = (old: Output): Output =>
    once(old, () => having(old, { rel: visit(old.rel, descend) }));
  const loop = (old: Recursion) =>
    once(old, () => having(old, { definitions: replaced(old.definitions, output) }));
  function descend(rel: Relation): Relation {
    if ("input" in rel) return having(rel, { input: visit(rel.input, descend) });
    if ("left" in rel) {
      return having(rel, { left: visit(rel.left, descend), right: visit(rel.right, descend) });
    }
    if (rel.kind === "set") return having(rel, { inputs: replaced(rel.inputs, output) });
    if (rel.kind === "use") return having(rel, { shared: output(rel.shared) });
    return rel.kind === "fixpoint" ? having(rel, { loop: loop(rel.loop) }) : rel;
  }
  return output(root);
}

/** Applies `step` to every node, inputs first. */
export function transform(root: Output, step: (rel: Relation) => Relation): Output {
  return walk(root, (rel, descend) => step(descend(rel)));
}
