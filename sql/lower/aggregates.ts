/**
 * SQL's aggregates, each as an expression over the figures of some folds. Groups and window frames
 * share these definitions.
 *
 * @module
 */

import { constant, type Expr, invoke } from "../expressions/expr.ts";
import { coerce, operator } from "../functions/mod.ts";
import type { SortKey } from "../plan/plan.ts";
import {
  type Decimal,
  decimalOf,
  decimalText,
  divide,
  multiply,
  squareRoot,
  subtract,
  tenTo,
} from "../types/decimal.ts";
import { notSupported, SqlError } from "../types/error.ts";
import { checkFloat } from "../types/floats.ts";
import { checkInteger } from "../types/integers.ts";
import { jsonArray, jsonbObject } from "../types/json.ts";
import { keyMaker } from "../types/order.ts";
import {
  BIGINT,
  type Cell,
  DOUBLE,
  isFloat,
  isInteger,
  NUMERIC,
  type SqlType,
} from "../types/type.ts";
import {
  bitwise,
  counting,
  decidedBy,
  decimalSum,
  distinct,
  extreme,
  FLOAT_SUM,
  type Fold,
  list,
  OVERFLOW,
  WHOLE_SUM,
} from "./folds.ts";
import { sortingOf } from "./order.ts";

/** A call of an aggregate, with expressions for its columns. */
export interface Call {
  readonly name: string;
  readonly args: readonly Expr[];
  readonly type: SqlType;
  readonly filter?: Expr;
  readonly distinct?: boolean;
  readonly order?: readonly (Omit<SortKey, "column"> & { readonly expr: Expr })[];
}

/** What runs the folds: the grouping of rows, or a window. */
export interface Folder {
  /** The figure of `fold` over `input`, as an expression of type `type`. */
  fold(fold: Fold, input: Expr, type: SqlType): Expr;
  /** The number of rows. */
  size(): Expr;
}

// Runs a fold over a function of the first argument, or over the argument itself.
type Run = (fold: Fold, type: SqlType, pick?: (cell: Cell) => Cell) => Expr;

const COUNT = /* @__PURE__ */ counting();
const RECORD: SqlType = { kind: "record", fields: [] };
const FALLIBLE = { partial: true }, LENIENT = { strict: false };

/** The value of an aggregate, from the folds that it asks `folder` for. */
export function aggregate(call: Call, folder: Folder): Expr {
  const { name, args, type, filter } = call;
  const fold = (fold: Fold, input: Expr, type: SqlType) => {
    const passed = filter && [filter, input, constant(null, input.type)];
    return folder.fold(
      fold,
      passed ? { kind: "case", args: passed, type: input.type } : input,
      type,
    );
  };
  if (name in LISTS) return collect(call, fold);
  if (args.length === 0 && !filter) return folder.size();
  const [arg = filter!] = args;
  const run: Run = (base, type, pick) => {
    const own = pick ? picking(base, pick) : base;
    return fold(call.distinct ? distinct(own, keyMaker(arg.type)) : own, arg, type);
  };
  const count = (beside?: Fold) => {
    const figure = run(beside && !call.distinct ? counting(beside) : COUNT, BIGINT);
    return { kind: "coalesce", args: [figure, constant(0, BIGINT)], type: BIGINT } as const;
  };
  switch (name) {
    case "count":
      return count();
    case "min":
    case "max":
      return fold(extreme(name === "min" ? -1 : 1, type), arg, type);
    case "any_value":
      return fold(extreme(-1), arg, type);
    case "bool_and":
    case "bool_or":
      return fold(decidedBy(name === "bool_or"), arg, type);
    case "bit_and":
      return run(bitwise((ones, count) => ones === count, (a, b) => a & b), type);
    case "bit_or":
      return run(bitwise((ones) => ones > 0, (a, b) => a | b), type);
    case "bit_xor":
      return run(bitwise((ones) => ones % 2 === 1, (a, b) => a ^ b), type);
    case "sum": {
      const total = sum(arg.type, run);
      if (type.kind === "float4") return coerce(total, type, "explicit");
      if (type.kind !== "int8") return { ...total, type };
      return invoke(name, [total], type, (n) => checkInteger(n as number, "int8"), FALLIBLE);
    }
    case "avg": {
      const total = sum(arg.type, run), isExact = total.type.kind === "numeric";
      const terms = count(total.type.scale === undefined ? undefined : WHOLE_SUM);
      return operator("/", [total, coerce(terms, isExact ? NUMERIC : DOUBLE, "implicit")]);
    }
    case "var_pop":
    case "var_samp":
    case "stddev_pop":
    case "stddev_samp":
      return spread(call, count(), run);
  }
  throw notSupported(`the aggregate ${name}`);
}

function picking(fold: Fold, pick: (cell: Cell) => Cell): Fold {
  const { add, of = (cell: Cell) => cell } = fold;
  return {
    ...fold,
    add: (state, cell, weight) => add!(state, pick(cell) as never, weight),
    of: (cell) => of(pick(cell) as never),
  };
}

const TEXT_SUM = /* @__PURE__ */ decimalSum((cell) => decimalOf(cell, undefined));

// The sum, in the widest type of its kind.
function sum(type: SqlType, run: Run): Expr {
  if (isFloat(type)) {
    const checked = (total: Cell) =>
      total === OVERFLOW ? checkFloat(Infinity, "float8", true, false) : total;
    return invoke("sum", [run(FLOAT_SUM, DOUBLE)], DOUBLE, checked, FALLIBLE);
  }
  if (type.kind === "interval") {
    const parts = [0, 1, 2].map((i) => run(WHOLE_SUM, BIGINT, (cell) => (cell as Cell[])[i]));
    const checked = (part: Cell, i: number) =>
      checkInteger(part as number, i < 2 ? "int4" : "int8");
    return invoke("sum", parts, type, (...cells) => cells.map(checked), FALLIBLE);
  }
  const scale = isInteger(type) ? 0 : type.scale;
  return scale === undefined ? run(TEXT_SUM, NUMERIC) : run(WHOLE_SUM, { kind: "numeric", scale });
}

// Every finite float is a decimal.
function exactly(float: number): Decimal | number {
  if (!Number.isFinite(float)) return float;
  let scale = 0;
  for (; !Number.isInteger(float); scale++) float *= 2;
  return { units: BigInt(float) * (tenTo(scale) >> BigInt(scale)), scale };
}

// Variances are worked out from exact sums, so no difference of large numbers loses digits.
function spread({ name, args: [arg], type }: Call, count: Expr, run: Run): Expr {
  const scale = isInteger(arg.type) ? 0 : arg.type.scale, isRoot = name.startsWith("stddev");
  const decode = (cell: Cell) => isFloat(type) ? exactly(cell as number) : decimalOf(cell, scale);
  const square = (cell: Cell) => {
    const value = decode(cell);
    return typeof value === "number" ? NaN : multiply(value, value);
  };
  const squareOfWhole = (cell: Cell) => {
    const product = Number(cell) * Number(cell);
    return product > Number.MAX_SAFE_INTEGER ? BigInt(cell as number) ** 2n : product;
  };
  const sums = scale === undefined
    ? [run(decimalSum(decode), NUMERIC), run(decimalSum(square), NUMERIC)]
    : [sum(arg.type, run), run(WHOLE_SUM, { kind: "numeric", scale: 2 * scale }, squareOfWhole)];
  return invoke(name, [count, ...sums], type, (count, ...cells) => {
    const n = BigInt(count as number), divisor = n * (name.endsWith("samp") ? n - 1n : n);
    const [total, squares] = cells.map((cell, i) => decimalOf(cell, sums[i].type.scale));
    if (divisor === 0n) return null;
    if (typeof total === "number" || typeof squares === "number") {
      return isFloat(type) ? NaN : "NaN";
    }
    const excess = subtract(multiply({ units: n, scale: 0 }, squares), multiply(total, total));
    if (isFloat(type)) {
      const variance = checkFloat(
        Number(decimalText(excess)) / Number(divisor),
        "float8",
        true,
        false,
      );
      return isRoot ? Math.sqrt(variance) : variance;
    }
    if (excess.units === 0n) return "0";
    const variance = divide(excess, { units: divisor, scale: 0 });
    return decimalText(isRoot ? squareRoot(variance, variance.scale) : variance);
  }, { partial: isFloat(type) });
}

function members(rows: Cell[][]): [string, string][] {
  return rows.map(([key, value]) => {
    if (key !== null) return [key as string, value as string ?? "null"];
    throw new SqlError("22004", "Cannot build an object: a key is null");
  });
}

// The aggregates of all their arguments in order, from the arguments of each row.
const LISTS: Record<string, (rows: Cell[][]) => Cell> = {
  array_agg: (rows) => rows.map(([value]) => value),
  string_agg(rows) {
    const present = rows.filter(([value]) => value !== null);
    const parts = present.flatMap(([value, gap], i) =>
      i === 0 || gap === null ? [value] : [gap, value]
    );
    return parts.length === 0 ? null : parts.join("");
  },
  json_agg: (rows) => jsonArray(rows.map(([value]) => value as string | null)),
  jsonb_agg: (rows) => LISTS.json_agg(rows),
  json_object_agg(rows) {
    const texts = members(rows).map(([key, value]) => `${JSON.stringify(key)} : ${value}`);
    return `{ ${texts.join(", ")} }`;
  },
  jsonb_object_agg: (rows) => jsonbObject(members(rows)),
};

function collect(call: Call, fold: Folder["fold"]): Expr {
  const { name, args, type, order = [] } = call;
  const cells = [...args, ...order.map(({ expr }) => expr)], types = cells.map(({ type }) => type);
  const sorted = order.map((key, i) => ({ ...key, column: args.length + i }));
  const own = args.map((_, column) => ({ column, descending: false, nullsFirst: false }));
  const all = list(sortingOf([...sorted, ...own], types));
  const told = (name.startsWith("json") ? sorted : own).map(({ column }) => column);
  const makers = types.map(keyMaker);
  const keyOf = (row: Cell) =>
    told.map((i) => makers[i] ? makers[i]((row as Cell[])[i]) : (row as Cell[])[i]);
  const row = invoke("row", cells, RECORD, (...row) => row, LENIENT);
  const rows = fold(call.distinct ? distinct(all, keyOf) : all, row, RECORD);
  return invoke(name, [rows], type, (rows) => LISTS[name](rows as Cell[][]), FALLIBLE);
}
