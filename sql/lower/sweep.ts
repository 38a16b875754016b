/**
 * Joins that only ask whether a row lies beyond some bound, such as `price > (SELECT avg(price) …)`.
 *
 * As a join on keys, a bound that moves would be paired with every row again. Here rows and bounds are
 * sorted together, and a window function tells whether a bound comes before a row, so only the rows
 * that the bound crosses are visited. With no keys, only the loosest bound matters, and the rows are
 * kept against that as they are against a clock.
 *
 * @module
 */

import { integers } from "../../data/weights/algebra.ts";
import { Crossing } from "../../operators/aggregates/crossing.ts";
import type { Row } from "../../operators/aggregates/partition.ts";
import { overFrame } from "../../operators/aggregates/window_functions.ts";
import { nodeOf } from "../../operators/collection.ts";
import type { FlowNode } from "../../operators/plan/flow_node.ts";
import { canRun } from "../../operators/plan/keyed.ts";
import { Rows } from "../../operators/typed/mod.ts";
import { withFigures } from "../../operators/typed/window.ts";
import { canFail, column, constant, type Expr, FALSE, TRUE } from "../expressions/expr.ts";
import { not, unify } from "../functions/mod.ts";
import { isMissing } from "../plan/conditions.ts";
import type { Plan } from "../plan/plan.ts";
import { BOOLEAN } from "../types/type.ts";
import { sortingOf } from "./order.ts";
import {
  columnsIn,
  compute,
  type Context,
  isUniqueOn,
  narrowed,
  type Node,
  range,
  references,
} from "./stages.ts";

interface Side {
  readonly plan: Plan;
  /** Its columns' numbers in the join. */
  readonly columns: readonly number[];
  readonly key: readonly number[];
  /** What it gives to the comparison. */
  readonly value: Expr;
}

/** A join that keeps the rows of one side for which a comparison with some bound `holds`, or not. */
export interface Sweep {
  readonly rows: Side;
  readonly bounds: Side;
  /** With the row's value on the left. */
  readonly comparison: string;
  readonly holds: boolean;
  readonly nullSafe: readonly boolean[];
  /** The filters that are left to apply. */
  readonly rest: readonly Expr[];
}

/** Each inequality with its sides swapped. */
export const MIRRORED: Record<string, string> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };

// The bounds of a table's own rows seldom move, and a join on keys is the quicker to load.
function isTotals(plan: Plan): boolean {
  return plan.kind === "aggregate" || ("input" in plan && isTotals(plan.input));
}

/** The join, beneath those filters and outputs, as a sweep if it is one. */
export function asSweep(
  { type, left, right, on, conditions }: Node<"join">,
  filters: readonly Expr[],
  outputs: readonly Expr[],
): Sweep | undefined {
  const isTest = (type === "semi" || type === "anti") && conditions.length === 1;
  const halves = [
    { plan: left, columns: range(left.types.length), key: on.map((key) => key.left) },
    {
      plan: right,
      columns: range(right.types.length, left.types.length),
      key: on.map((key) => key.right),
    },
  ];
  const reads = (exprs: readonly Expr[], side: number) =>
    columnsIn(exprs).some((i) => halves[side].columns.includes(i));
  for (const test of isTest ? conditions : type === "inner" ? filters : []) {
    if (test.kind !== "call" || !Object.hasOwn(MIRRORED, test.name)) continue;
    // A filter before it may be what keeps it from failing.
    if (!isTest && test !== filters[0] && canFail(test)) continue;
    const rest = filters.filter((filter) => filter !== test);
    for (const own of isTest ? [0] : [0, 1]) {
      const other = 1 - own, { plan, key } = halves[other];
      const at = test.args.findIndex((arg) => !reads([arg], other));
      if (at < 0 || reads([test.args[1 - at]], own)) continue;
      // A bound that meets one row at most is as well joined to it.
      const isBound = isUniqueOn(plan, key) && (on.length === 0 || isTotals(plan)) &&
        !isUniqueOn(halves[own].plan, halves[own].key);
      if (!isTest && (!isBound || reads([...rest, ...outputs], other))) continue;
      const [a, b] = unify([test.args[at], test.args[1 - at]], test.name);
      if (type === "anti" && canFail(a)) continue;
      return {
        rows: { ...halves[own], value: narrowed(a, halves[own].columns) },
        bounds: { ...halves[other], value: narrowed(b, halves[other].columns) },
        comparison: at === 0 ? test.name : MIRRORED[test.name],
        holds: type !== "anti",
        nullSafe: on.map((key) => key.nullSafe),
        rest,
      };
    }
  }
}

/** Those columns of the join. */
export function lowerSweep<T>(context: Context<T>, sweep: Sweep, columns: number[]): Rows<T> {
  const { rows, bounds, comparison, holds, nullSafe } = sweep, { bindings } = context;
  const kept = references(rows.plan, columns.map((i) => rows.columns.indexOf(i)));
  const fields = [rows.value, FALSE, ...references(rows.plan, rows.key), ...kept];
  const key = references(bounds.plan, bounds.key);
  const marks = [bounds.value, TRUE, ...key, ...kept.map(({ type }) => constant(null, type))];
  const needed = [bounds.value, ...key.filter((_, i) => !nullSafe[i])];
  // A value that can fail is worked out only for rows that a join would have compared.
  const compared = (own: Side, other: Side) => {
    const all = context.rows(own.plan), output = range(all.width);
    const on = { leftKey: own.key, rightKey: other.key, nullsMatch: nullSafe, output };
    return canFail(own.value) ? all.join(context.rows(other.plan), { kind: "semi", ...on }) : all;
  };
  const present = needed.map((expr) => isMissing(expr, true));
  const [own, others] = [compared(rows, bounds), compared(bounds, rows)];
  if (key.length === 0 && canRun(own.scope)) {
    const limits = compute(others, present, [bounds.value], bindings);
    return crossed(compute(own, [], [rows.value, ...kept], bindings), limits, sweep);
  }
  const all = compute(own, [], fields, bindings).concat(compute(others, present, marks, bindings));
  const order = sortingOf([
    { column: 0, descending: comparison.startsWith("<"), nullsFirst: true },
    { column: 1, descending: comparison.endsWith("="), nullsFirst: true },
  ], fields.map(({ type }) => type));
  const isBound = { of: (row: readonly unknown[]) => row[1] || undefined, combine: () => true };
  const before = { start: { unit: "partition" }, end: { unit: "rows", offset: 0 } } as const;
  const swept = withFigures(all, range(key.length, 2), order, [overFrame(isBound, before, 0)]);
  const isRow = not(column(1, BOOLEAN)), passes = isMissing(column(fields.length, BOOLEAN), holds);
  const outputs = kept.map(({ type }, i) => column(2 + key.length + i, type));
  return compute(swept, [isRow, passes], outputs, bindings);
}

// Sweeps rows that start with their value, and gives the rest of each.
function crossed<T>(rows: Rows<T>, bounds: Rows<T>, sweep: Sweep): Rows<T> {
  const { comparison, holds } = sweep, descending = comparison.startsWith(">");
  const division = {
    order: sortingOf([{ column: 0, descending, nullsFirst: true }], [sweep.rows.value.type]).order,
    inclusive: comparison.endsWith("="),
    forward: false,
    keyOf: (row: Row) => row[0],
    boundOf: (row: unknown) => (row as Row)[0],
    shows: (passed: boolean | null) => Boolean(passed) === holds,
    label: (row: Row) => row.slice(1),
  };
  const input = nodeOf(rows.boxed()) as FlowNode<Row, T, number>, limits = nodeOf(bounds.boxed());
  const node = input.derive("sweep", (flow) => {
    return { stream: new Crossing(flow, limits.flow, division, "sweep").stream, weights: integers };
  }, { inputs: [input, limits] });
  return new Rows(node, rows.width - 1);
}
