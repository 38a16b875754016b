/** Constructors of relations, which leave out a node that would do nothing. */

import { constant, type Expr, exprKey, TRUE } from "../expressions/expr.ts";
import { keyOf } from "../functions/mod.ts";
import { BIGINT, BOOLEAN } from "../types/type.ts";
import type { JoinType } from "./plan.ts";
import { attributesOf } from "./properties.ts";
import {
  type Attribute,
  attribute,
  type Computation,
  type Definition,
  type Ordering,
  type Output,
  type Relation,
  renumbered,
  substitute,
} from "./relation.ts";

/** One row of no columns. */
export const UNIT: Relation = { kind: "values", columns: [], rows: [[]] };

export function isUnit(rel: Relation): boolean {
  return rel.kind === "values" && rel.columns.length === 0 && rel.rows.length === 1;
}

/** `exprs` without repeats. */
export function unique(exprs: readonly Expr[]): readonly Expr[] {
  if (exprs.length < 2) return exprs;
  return [...new Map(exprs.map((expr) => [exprKey(expr), expr])).values()];
}

export function filter(input: Relation, conditions: readonly Expr[]): Relation {
  if (conditions.length === 0) return input;
  if (input.kind !== "filter") return { kind: "filter", input, conditions: unique(conditions) };
  return filter(input.input, [...input.conditions, ...conditions]);
}

export function map(input: Relation, definitions: readonly Definition[]): Relation {
  return definitions.length === 0 ? input : { kind: "map", input, definitions };
}

export function join(
  type: JoinType,
  left: Relation,
  right: Relation,
  conditions: readonly Expr[] = [],
): Relation {
  if (type === "inner" && isUnit(left)) return filter(right, conditions);
  if (type === "inner" && isUnit(right)) return filter(left, conditions);
  return { kind: "join", type, left, right, conditions: unique(conditions) };
}

/** `input` with a column for each of `exprs`, which is new unless it is one of its own. */
export function compute(
  input: Relation,
  exprs: readonly Expr[],
  labels: readonly (string | undefined)[] = [],
): Output {
  const own = new Map(attributesOf(input).map((column) => [column.index, column]));
  const definitions: Definition[] = [];
  const columns = exprs.map((expr, i) => {
    const known = expr.kind === "column" ? own.get(expr.index) : undefined;
    if (known?.type === expr.type) return known;
    const column = attribute(expr.type, labels[i] ?? labelOf(expr));
    definitions.push({ column, expr });
    return column;
  });
  return { rel: map(input, definitions), columns };
}

/** What a printed plan calls the value of `expr`. */
export function labelOf(expr: Expr): string {
  return "label" in expr ? String(expr.label) : "value";
}

/** A new column that is `expr`. */
export function define(expr: Expr, label = labelOf(expr)): Definition {
  return { column: attribute(expr.type, label), expr };
}

/** The rows of `shared`, which may be used any number of times. */
export function use(shared: Output): Relation<"use"> {
  return { kind: "use", shared, columns: renumbered(shared.columns) };
}

/** A use of a shared relation, and its column for each number that the relation itself has. */
export interface Copy {
  readonly rel: Relation<"use">;
  readonly copies: ReadonlyMap<number, Attribute>;
}

/** A function that gives the rows of `original` under new columns each time. */
export function share(original: Relation): () => Copy {
  const shared = { rel: original, columns: [...attributesOf(original)] };
  return () => {
    const rel = use(shared);
    return { rel, copies: new Map(shared.columns.map(({ index }, i) => [index, rel.columns[i]])) };
  };
}

/** The use under the numbers that the relation itself has. Only one use may take them. */
export function asItWas({ rel }: Copy): Relation {
  return { ...rel, columns: rel.shared.columns };
}

/** `input` as it was, and the distinct values that `columns` have in its rows that pass `guard`. */
export function withDomain(
  input: Relation,
  columns: readonly Attribute[],
  guard?: Expr,
): { rows: Relation; domain: Output } {
  const { rel, copies } = share(input)();
  const group = columns.map(({ index }) => define(copies.get(index)!));
  const passing = filter(rel, guard ? [substitute(guard, copies)] : []);
  const values: Relation = { kind: "aggregate", input: passing, group, calls: [], total: false };
  return {
    rows: asItWas({ rel, copies }),
    domain: { rel: values, columns: group.map(({ column }) => column) },
  };
}

/** Groups by what SQL finds equal. Where that is more than one cell, any of them stands for all. */
export function groupBy(
  input: Relation,
  keys: readonly Definition[],
  calls: readonly Computation[] = [],
): Relation<"aggregate"> {
  const group: Definition[] = [];
  const samples: Computation[] = [];
  for (const { column, expr } of keys) {
    const key = keyOf(expr);
    group.push(key === expr ? { column, expr } : define(key, column.label));
    if (key !== expr) samples.push({ column, name: "any_value", args: [expr] });
  }
  return { kind: "aggregate", input, group, calls: [...samples, ...calls], total: false };
}

/** One of each row, in the same columns. */
export function distinct({ rel, columns }: Output): Output {
  const once = [...new Set(columns)];
  return { rel: groupBy(rel, once.map((column) => ({ column, expr: column }))), columns };
}

/** One row of aggregates. */
export function total(input: Relation, calls: readonly Computation[]): Relation<"aggregate"> {
  return { kind: "aggregate", input, group: [], calls, total: true };
}

/** A row whose one column is true if `input` has any rows, and else no row. */
export function witness(input: Relation): Output {
  const column = attribute(BOOLEAN, "found");
  return { rel: map(groupBy(input, []), [{ column, expr: TRUE }]), columns: [column] };
}

/** The first row of each partition. */
export function firstOf(
  input: Relation,
  partition: readonly Expr[],
  order: readonly Ordering[],
): Relation {
  return { kind: "top", input, partition, order, limit: constant(1, BIGINT), ties: false };
}

/** `input` with each row's number or rank in its partition. */
export function ranked(
  input: Relation,
  name: "row_number" | "rank",
  partition: readonly Expr[],
  order: readonly Ordering[],
): { rel: Relation; column: Attribute } {
  const column = attribute(BIGINT, name);
  const frame = { unit: "range", start: { kind: "unbounded" }, end: { kind: "current" } } as const;
  const calls = [{ column, name, args: [], frame }];
  return { rel: { kind: "window", input, partition, order, calls }, column };
}
