/**
 * The plan that the optimiser hands to lowering.
 *
 * It is flat: no node refers to an outer row, and no expression holds a query. Columns are numbered
 * by position in a node's input. A subplan that is wanted twice is one object with two parents.
 */

import type { Expr } from "../expressions/expr.ts";
import type { SqlType } from "../types/type.ts";

/** One term of an `ORDER BY`. The collation is that of the column's type. */
export interface SortKey {
  readonly column: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** Two columns that a join finds equal. A NULL matches nothing, unless `nullSafe`. */
export interface JoinKey {
  readonly left: number;
  readonly right: number;
  readonly nullSafe: boolean;
}

export type JoinType = "inner" | "left" | "full" | "semi" | "anti";

/** A call of an aggregate on columns. `count(*)` is `count` with no arguments. */
export interface AggregateCall {
  readonly name: string;
  readonly args: readonly number[];
  readonly type: SqlType;
  readonly distinct: boolean;
  /** A boolean column: only rows where it is true take part. */
  readonly filter?: number;
  readonly order: readonly SortKey[];
}

/** One end of a frame. An offset refers to no column. */
export type FrameBound =
  | { readonly kind: "unbounded" | "current" }
  | { readonly kind: "preceding" | "following"; readonly offset: Expr };

/** The rows of its partition that a window function sees. */
export interface Frame {
  readonly unit: "rows" | "range" | "groups";
  readonly start: FrameBound;
  readonly end: FrameBound;
  readonly exclude?: "current" | "group" | "ties";
}

/** A call of a window function, or of an aggregate over a frame. */
export interface WindowCall {
  readonly name: string;
  readonly args: readonly number[];
  readonly type: SqlType;
  readonly filter?: number;
  readonly frame: Frame;
}

/** Definitions that refer to each other. Each variable starts empty, and all are iterated until none changes. */
export interface Loop {
  readonly id: number;
  readonly names: readonly string[];
  /** Those of a `UNION` already end in `distinct`. */
  readonly definitions: readonly Plan[];
}

/** What a node does. */
export type Operation =
  /** The given columns of a table. There may be none. */
  | { readonly kind: "scan"; readonly table: string; readonly columns: readonly number[] }
  /** Rows whose expressions refer to no column. There may be no rows, or no columns. */
  | { readonly kind: "values"; readonly rows: readonly (readonly Expr[])[] }
  /** Each condition sees only the rows that passed those before it. */
  | { readonly kind: "filter"; readonly input: Plan; readonly conditions: readonly Expr[] }
  | { readonly kind: "project"; readonly input: Plan; readonly exprs: readonly Expr[] }
  /**
   * Left columns and then right ones; only the left ones for `semi` and `anti`. `conditions` see
   * both, and decide with `on` which pairs match. An inner join has none.
   */
  | {
    readonly kind: "join";
    readonly type: JoinType;
    readonly left: Plan;
    readonly right: Plan;
    readonly on: readonly JoinKey[];
    readonly conditions: readonly Expr[];
  }
  /** The group's columns and then the calls. With no group there is always one row. */
  | {
    readonly kind: "aggregate";
    readonly input: Plan;
    readonly group: readonly number[];
    readonly calls: readonly AggregateCall[];
  }
  /** One of each row. With no columns, one row if the input has any. */
  | { readonly kind: "distinct"; readonly input: Plan }
  /** `UNION ALL`. */
  | { readonly kind: "union"; readonly inputs: readonly Plan[] }
  /** `INTERSECT ALL` and `EXCEPT ALL`. The forms without `ALL` are joins. */
  | { readonly kind: "intersect" | "except"; readonly left: Plan; readonly right: Plan }
  /**
   * The first rows of each partition. `limit` and `offset` are `bigint`s that refer to no column;
   * NULL is the same as none. `ties` keeps the rows that sort level with the last.
   */
  | {
    readonly kind: "top";
    readonly input: Plan;
    readonly partition: readonly number[];
    readonly order: readonly SortKey[];
    readonly limit?: Expr;
    readonly offset?: Expr;
    readonly ties: boolean;
    /**
     * In place of one `limit` and `offset`: the columns of an owner, an offset and a limit. An input
     * row that has an owner asks for that page of its partition, and the rows come out with the owner.
     */
    readonly pages?: readonly number[];
  }
  /** The input's columns and then the calls. */
  | {
    readonly kind: "window";
    readonly input: Plan;
    readonly partition: readonly number[];
    readonly order: readonly SortKey[];
    readonly calls: readonly WindowCall[];
  }
  /**
   * Each input row beside each row that a set-returning function gives for it, and with
   * `ordinality` that row's number, from 1.
   */
  | {
    readonly kind: "expand";
    readonly input: Plan;
    readonly name: string;
    readonly args: readonly number[];
    readonly ordinality: boolean;
  }
  /** The final value of one of a loop's definitions. */
  | { readonly kind: "fixpoint"; readonly loop: Loop; readonly index: number }
  /** Inside the loop with that id, a definition's value in the round before. */
  | { readonly kind: "variable"; readonly loop: number; readonly index: number };

/** A node of a plan. */
export type Plan = Operation & {
  readonly types: readonly SqlType[];
  /** What to call each column in a printed plan or a message. */
  readonly labels: readonly string[];
  /** Sets of columns in which no two rows agree. An empty set means at most one row. */
  readonly keys: readonly (readonly number[])[];
};

/** A planned `SELECT`. */
export interface Query {
  /** Has `columns`, and after them any that only `order` needs. */
  readonly plan: Plan;
  readonly columns: readonly { readonly name: string; readonly type: SqlType }[];
  readonly order: readonly SortKey[];
  /** The types of `$1`, `$2` and so on. */
  readonly parameters: readonly SqlType[];
  /** The tables and views that it names, through views too. */
  readonly relations: readonly string[];
}

/** The nodes that `plan` reads. */
export function inputsOf(plan: Operation): readonly Plan[] {
  if ("input" in plan) return [plan.input];
  if ("left" in plan) return [plan.left, plan.right];
  if (plan.kind === "union") return plan.inputs;
  return plan.kind === "fixpoint" ? plan.loop.definitions : [];
}
