/**
 * Joins with any condition, from the engine's joins on equal keys.
 *
 * Whether a row has a match depends only on the columns that the condition reads. So where it has
 * more than equalities, the matching pairs are found first, and the rows with or without a match are
 * those whose cells in these columns some pair has or lacks.
 *
 * @module
 */

import { canRun } from "../../operators/plan/keyed.ts";
import type { JoinOptions, Rows } from "../../operators/typed/mod.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import { column, constant, type Expr } from "../expressions/expr.ts";
import { and, booleanTest } from "../functions/mod.ts";
import { isMissing } from "../plan/conditions.ts";
import type { JoinKey } from "../plan/plan.ts";
import {
  columnsIn,
  compute,
  type Context,
  type Indexed,
  isUniqueOn,
  narrowed,
  type Node,
  range,
  references,
} from "./stages.ts";
import { asSweep, lowerSweep } from "./sweep.ts";

function plain<T>(rows: Rows<T>): Indexed<T> {
  return { rows, fields: range(rows.width) };
}

// Each combination of cells in those columns, once. The other columns may not be read.
function distinctIn<T>({ rows, fields }: Indexed<T>, columns: readonly number[]): Indexed<T> {
  const once = rows.project(columns.map((i) => fields[i])).distinct();
  return { rows: once, fields: fields.map((_, i) => columns.indexOf(i)) };
}

// The engine's join, with `on` and `output` given in the columns of the two sides.
function match<T>(
  kind: JoinOptions["kind"],
  left: Indexed<T>,
  right: Indexed<T>,
  on: readonly JoinKey[],
  output: readonly number[],
): Rows<T> {
  const fields = [...left.fields, ...right.fields.map((field) => left.rows.width + field)];
  return left.rows.join(right.rows, {
    kind,
    leftKey: on.map((key) => left.fields[key.left]),
    rightKey: on.map((key) => right.fields[key.right]),
    nullsMatch: on.map((key) => key.nullSafe),
    output: output.map((index) => fields[index]),
  });
}

// Those `columns` of the rows of `side` whose cells in `tested` some row of `found` has, or lacks.
function among<T>(
  kind: "semi" | "anti",
  side: Indexed<T>,
  tested: readonly number[],
  found: Rows<T>,
  columns: readonly number[],
): Rows<T> {
  const on = tested.map((left, right) => ({ left, right, nullSafe: true }));
  return match(kind, side, plain(found), on, columns);
}

/** `outputs` of each row of a join that passes `filters`. */
export function lowerJoin<T>(
  context: Context<T>,
  plan: Node<"join">,
  filters: readonly Expr[],
  outputs: readonly Expr[],
): Rows<T> {
  const index = context.indexed(plan.right, plan.on.map((key) => key.right));
  // A sweep sorts its rows, which a single bound that never moves does not repay.
  const isStill = context.bindings.isOnce && plan.type === "inner";
  const sweep = canRun(context.scope) && !index && !isStill
    ? asSweep(plan, filters, outputs)
    : undefined;
  const rest = sweep?.rest ?? filters, columns = columnsIn([...rest, ...outputs]);
  const narrow = (exprs: readonly Expr[]) => exprs.map((expr) => narrowed(expr, columns));
  const rows = sweep
    ? lowerSweep(context, sweep, columns)
    : joinColumns(context, plan, index, columns);
  return compute(rows, narrow(rest), narrow(outputs), context.bindings);
}

// Those columns of a join, which are in ascending order.
function joinColumns<T>(
  context: Context<T>,
  plan: Node<"join">,
  index: Indexed<T> | undefined,
  columns: number[],
): Rows<T> {
  const { type, on, conditions } = plan, { bindings } = context;
  const left = context.indexed(plan.left, on.map((key) => key.left)) ??
    plain(context.rows(plan.left));
  const right = index ?? plain(context.rows(plan.right));
  // To tell which rows have a match the engine keeps every key, which would undo sharing an index.
  const isDirect = conditions.length === 0 &&
    (index === undefined || type === "inner" || type === "full");
  if (isDirect && type !== "full") return match(type, left, right, on, columns);

  if (type === "semi" || type === "anti") {
    const rows = filterByOne(plan, left, right, columns, bindings);
    if (rows) return rows;
  }

  const width = left.fields.length, types = [...plan.left.types, ...plan.right.types];
  const own = columns.filter((i) => i < width), others = columns.filter((i) => i >= width);
  const padded = (rows: Rows<T>, has: number[]) => {
    const cell = (i: number) =>
      has.includes(i) ? column(has.indexOf(i), types[i]) : constant(null, types[i]);
    return compute(rows, [], columns.map(cell), bindings);
  };
  const inRight = (all: number[]) => all.map((i) => i - width);
  if (isDirect) {
    const back = on.map((key) => ({ ...key, left: key.right, right: key.left }));
    const lone = match("anti", right, left, back, inRight(others));
    return match("left", left, right, on, columns).concat(padded(lone, others));
  }

  const keys = on.flatMap((key) => [key.left, width + key.right]).map((i) => column(i, types[i]));
  const tested = columnsIn([...conditions, ...keys]), isOuter = type === "left" || type === "full";
  const testedLeft = tested.filter((i) => i < width),
    testedRight = tested.filter((i) => i >= width);
  const kept = [
    ...new Set([...isOuter ? columns : [], ...testedLeft, ...type === "full" ? testedRight : []]),
  ];
  const read = [...new Set([...kept, ...columnsIn(conditions)])];
  const pairs = compute(
    match(
      "inner",
      isOuter || isUniqueOn(plan.left, testedLeft) ? left : distinctIn(left, testedLeft),
      right,
      on,
      read,
    ),
    conditions.map((condition) => narrowed(condition, read)),
    kept.map((i, field) => column(field, types[i])),
    bindings,
  );
  const only = (wanted: number[]) => pairs.project(wanted.map((i) => kept.indexOf(i)));
  const lone = among(type === "semi" ? type : "anti", left, testedLeft, only(testedLeft), own);
  if (!isOuter) return lone;
  const rows = only(columns).concat(padded(lone, own));
  if (type === "left") return rows;
  const rest = among("anti", right, inRight(testedRight), only(testedRight), inRight(others));
  return rows.concat(padded(rest, others));
}

// Where a row has at most one candidate, the condition of a semijoin or antijoin is just a filter.
function filterByOne<T>(
  plan: Node<"join">,
  left: Indexed<T>,
  right: Indexed<T>,
  columns: number[],
  bindings: Bindings,
): Rows<T> | undefined {
  const { on } = plan, isAnti = plan.type === "anti", required = on.find((key) => !key.nullSafe);
  if (!isUniqueOn(plan.right, on.map((key) => key.right))) return undefined;
  let { conditions } = plan;
  if (isAnti) {
    if (required === undefined) return undefined;
    const key = column(left.fields.length + required.right, plan.right.types[required.right]);
    conditions = [booleanTest(and([isMissing(key, true), ...conditions]), true, true)];
  }
  const read = [...new Set([...columns, ...columnsIn(conditions)])];
  const narrow = (exprs: readonly Expr[]) => exprs.map((expr) => narrowed(expr, read));
  const pairs = match(isAnti ? "left" : "inner", left, right, on, read);
  return compute(pairs, narrow(conditions), narrow(references(plan, columns)), bindings);
}
