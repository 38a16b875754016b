/**
 * What the lowering of every kind of node shares: its context, and stateless stages.
 *
 * @module
 */

import { split, tupleAt } from "../../data/columns/tuples.ts";
import type { Rows } from "../../operators/typed/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import {
  column,
  columnsOf,
  type Expr,
  exprKey,
  readsClock,
  rewrite,
  withoutRelabels,
} from "../expressions/expr.ts";
import { compileStage } from "../expressions/stage.ts";
import type { Plan } from "../plan/plan.ts";
import type { Cell } from "../types/type.ts";

/** The nodes of one kind. */
export type Node<K extends Plan["kind"]> = Extract<Plan, { readonly kind: K }>;

/** Rows with a shared index, and the field that holds each of a node's columns. */
export interface Indexed<T> {
  readonly rows: Rows<T>;
  readonly fields: readonly number[];
}

/** What lowers expressions that read a clock which moves. */
export interface TimedStages {
  compute<T>(rows: Rows<T>, conditions: readonly Expr[], outputs: readonly Expr[]): Rows<T>;
}

/** What the expressions of a dataflow read besides their rows. */
export interface LiveBindings extends Bindings {
  readonly clock?: TimedStages;
}

/** The scope that a node is being lowered in. */
export interface Context<T> {
  readonly scope: Scope<T>;
  readonly bindings: LiveBindings & { readonly isOnce?: boolean };
  /** The rows of another node, in this scope. */
  rows(plan: Plan): Rows<T>;
  /** The same with a shared index on `key`, if there is one. */
  indexed(plan: Plan, key: readonly number[]): Indexed<T> | undefined;
}

/** The numbers from `start`, `count` of them. */
export function range(count: number, start = 0): number[] {
  return Array.from({ length: count }, (_, i) => start + i);
}

/** The numbers of a node's columns. */
export function allColumns({ types }: Plan): number[] {
  return range(types.length);
}

/** Whether no two rows of a node agree in those columns. */
export function isUniqueOn({ keys }: Plan, columns: readonly number[]): boolean {
  return keys.some((key) => key.every((i) => columns.includes(i)));
}

/** An expression for each of those columns of a node. */
export function references({ types }: Plan, columns: readonly number[]): Expr[] {
  return columns.map((index) => column(index, types[index]));
}

/** The columns that the expressions read, in ascending order. */
export function columnsIn(exprs: readonly Expr[]): number[] {
  const found = new Set<number>();
  for (const expr of exprs) columnsOf(expr, found);
  return [...found].sort((a, b) => a - b);
}

/** The expression for rows that hold those columns of its input, in that order. */
export function narrowed(expr: Expr, columns: readonly number[]): Expr {
  return rewrite(
    expr,
    (part) => part.kind === "column" ? column(columns.indexOf(part.index), part.type) : undefined,
  );
}

/** The expressions that an operator wants as fields, each of them once. */
export class Fields {
  readonly exprs: Expr[] = [];
  readonly #numbers = new Map<string, number>();

  /** Starts with `first`, repeats and all. */
  constructor(first: readonly Expr[]) {
    for (const expr of first) this.#numbers.set(exprKey(expr), this.exprs.push(expr) - 1);
  }

  /** The number of the field that holds `expr`. */
  add(expr: Expr): number {
    const key = exprKey(expr);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.exprs.push(expr) - 1);
    return this.#numbers.get(key)!;
  }
}

/** `outputs` of each row that passes the conditions. */
export function compute<T>(
  rows: Rows<T>,
  conditions: readonly Expr[],
  outputs: readonly Expr[],
  bindings: LiveBindings,
): Rows<T> {
  if (bindings.clock && [...conditions, ...outputs].some(readsClock)) {
    return bindings.clock.compute(rows, conditions, outputs);
  }
  const fields = outputs.map(withoutRelabels).map((e) => e.kind === "column" ? e.index : -1);
  if (conditions.length > 0 || fields.includes(-1)) {
    const name = conditions.length > 0 ? "filter" : "project";
    return rows.stage(name, outputs.length, compileStage(conditions, outputs, bindings));
  }
  const isSame = fields.length === rows.width && fields.every((field, i) => field === i);
  return isSame ? rows : rows.project(fields);
}

/** The rows of `width` cells that `logic` gives for each row. If it throws, that row has failed. */
export function eachRow<T>(
  input: Rows<T>,
  name: string,
  width: number,
  logic: (row: Cell[]) => readonly (readonly Cell[])[],
): Rows<T> {
  return input.stage(name, width, ({ length, columns }, raise) => {
    const results: (readonly Cell[])[] = [], rows: number[] = [];
    for (let row = 0; row < length; row++) {
      try {
        for (const result of logic(tupleAt(columns, row) as Cell[])) {
          results.push(result);
          rows.push(row);
        }
      } catch (error) {
        raise(row, error);
      }
    }
    return { length: rows.length, columns: split(results, rows.length, width), rows };
  });
}
