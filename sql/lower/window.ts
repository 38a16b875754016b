import type { Row } from "../../operators/aggregates/partition.ts";
import {
  denseRank,
  type Frame,
  frameSize,
  nthValue,
  ntile,
  overFrame,
  rank,
  rowNumber,
  shifted,
  type WindowFunction,
} from "../../operators/aggregates/window_functions.ts";
import type { Rows } from "../../operators/typed/mod.ts";
import { withFigures } from "../../operators/typed/window.ts";
import { type Bindings, evaluate } from "../expressions/evaluate.ts";
import { column, columnsOf, type Expr, invoke, readsClock } from "../expressions/expr.ts";
import { fold } from "../expressions/fold.ts";
import type { Plan, WindowCall } from "../plan/plan.ts";
import { SqlError } from "../types/error.ts";
import { BIGINT, type Cell, type SqlType } from "../types/type.ts";
import { aggregate } from "./aggregates.ts";
import { lowerFrame } from "./frames.ts";
import { callOn } from "./group.ts";
import { sortingOf } from "./order.ts";
import { allColumns, compute, type Context, Fields, type Node, references } from "./stages.ts";

/** Adds a function to the operator, and gives its figure as an expression of that type. */
type Add = (make: (slot: number) => WindowFunction, type: SqlType) => Expr;

const WHOLE: Frame = { start: { unit: "partition" }, end: { unit: "partition" } };
const SO_FAR: Frame = { start: { unit: "partition" }, end: { unit: "range" } };

/** The window functions of one partitioning and order. */
export function lowerWindow<T>(context: Context<T>, plan: Node<"window">): Rows<T> {
  const { input, partition, order, calls } = plan, { bindings } = context;
  const own = references(input, allColumns(input)), fields = new Fields(own);
  const frames = calls.map(({ frame }) => lowerFrame(frame, order, input.types, bindings));
  const functions: WindowFunction[] = [];
  const values = () => {
    const { length } = fields.exprs;
    const add: Add = (make, type) =>
      column(length + functions.push(make(functions.length)) - 1, type);
    functions.length = 0;
    return calls.map((call, i) => lowerCall(call, frames[i], input, fields, add, bindings));
  };
  // The figures follow the fields, whose number is known only once every call has been seen.
  values();
  const outputs = [...own, ...values()];

  const rows = compute(context.rows(input), [], fields.exprs, bindings);
  const figures = withFigures(rows, partition, sortingOf(order, input.types), functions);
  return compute(figures, [], outputs, bindings);
}

// The value of a column, if it is the same in every row.
function constantIn(plan: Plan, index: number, bindings: Bindings): Cell | undefined {
  if (plan.kind === "project") {
    const expr = fold(plan.exprs[index]);
    if (expr.kind === "column") return constantIn(plan.input, expr.index, bindings);
    return columnsOf(expr).size === 0 && !readsClock(expr) ? evaluate(expr, bindings) : undefined;
  }
  const keepsIt = (plan.kind === "window" || plan.kind === "filter") &&
    index < plan.input.types.length;
  return keepsIt ? constantIn(plan.input, index, bindings) : undefined;
}

function notPositive(name: string, code: string): never {
  throw new SqlError(code, `Cannot evaluate ${name}: its argument must be greater than zero`);
}

function lowerCall(
  call: WindowCall,
  frame: Frame,
  input: Plan,
  fields: Fields,
  add: Add,
  bindings: Bindings,
): Expr {
  const { name, args, type } = call, value = (row: Row) => row[args[0]];
  const size = (frame: Frame) => add(() => frameSize(frame), BIGINT);
  // An integer argument, changed by `adjust`: a number if it is constant, which is far cheaper.
  const integer = (index: number, adjust: (n: number) => number) => {
    const known = constantIn(input, index, bindings);
    if (typeof known === "number") return adjust(known);
    return (row: Row) => row[index] === null ? null : adjust(row[index] as number);
  };
  const unboxed = (figure: Expr) => invoke(name, [figure], type, (box) => (box as Cell[])[0]);
  const boxed: SqlType = { kind: "array", element: type };
  switch (name) {
    case "row_number":
      return add(rowNumber, type);
    case "rank":
      return add(rank, type);
    case "dense_rank":
      return add(denseRank, type);
    case "percent_rank":
      return invoke(
        name,
        [add(rank, BIGINT), size(WHOLE)],
        type,
        (rank, size) => size === 1 ? 0 : (rank as number - 1) / (size as number - 1),
      );
    case "cume_dist":
      return invoke(
        name,
        [size(SO_FAR), size(WHOLE)],
        type,
        (some, all) => some as number / (all as number),
      );
    case "ntile": {
      const bucket = add(() => ntile(integer(args[0], (n) => Math.max(n, 0))), type);
      return invoke(name, [bucket], type, (n) => n || notPositive(name, "22014"), {
        partial: true,
      });
    }
    case "lag":
    case "lead": {
      const sign = name === "lag" ? -1 : 1;
      const offset = args.length > 1 ? integer(args[1], (n) => sign * n) : sign;
      return add(
        () => shifted(value, offset, (row) => args.length > 2 ? row[args[2]] : null),
        type,
      );
    }
    case "first_value":
    case "last_value":
      return unboxed(add(() => nthValue(value, name === "first_value" ? 1 : -1, frame), boxed));
    case "nth_value": {
      const found = add(
        () => nthValue(value, integer(args[1], (n) => Math.max(n, 0)), frame),
        boxed,
      );
      const check = (cell: Cell, n: Cell) =>
        n !== null && n as number <= 0 ? notPositive(name, "22016") : cell;
      const both = [unboxed(found), ...references(input, [args[1]])];
      return invoke(name, both, type, check, { strict: false, partial: true });
    }
  }
  return aggregate(callOn(input, call), {
    size: () => size(frame),
    fold({ of, combine, read }, expr, type) {
      const field = fields.add(expr);
      const summaryOf = (row: Row) =>
        row[field] === null ? undefined : of ? of(row[field] as never) : row[field];
      const monoid = { of: summaryOf, combine: combine as (a: unknown, b: unknown) => unknown };
      const summary = add((slot) => overFrame(monoid, frame, slot), read ? boxed : type);
      return read ? invoke("summary", [summary], type, read as (cell: Cell) => Cell) : summary;
    },
  });
}
