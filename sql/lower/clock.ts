/**
 * `now()` in a dataflow, where it is a relation of one row.
 *
 * A comparison of a row with the clock becomes a column, which changes only for the rows that the
 * clock crosses. Any other reading of the clock is joined to every row.
 *
 * @module
 */

import { integers } from "../../data/weights/algebra.ts";
import { Crossing } from "../../operators/aggregates/crossing.ts";
import { ASCENDING } from "../../operators/aggregates/order.ts";
import { nodeOf } from "../../operators/collection.ts";
import type { FlowNode } from "../../operators/plan/flow_node.ts";
import { canRun } from "../../operators/plan/keyed.ts";
import { Rows } from "../../operators/typed/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { type Bindings, compileRow } from "../expressions/evaluate.ts";
import {
  canFail,
  column,
  columnsOf,
  type Expr,
  exprKey,
  invoke,
  readsClock,
  rewrite,
} from "../expressions/expr.ts";
import { coalesce, not, operator, unify } from "../functions/mod.ts";
import { comparator, hasEngineOrder } from "../types/order.ts";
import { BOOLEAN, type Cell, sameKind } from "../types/type.ts";
import { columnsIn, compute, narrowed, range, type TimedStages } from "./stages.ts";
import { MIRRORED } from "./sweep.ts";

/** What a dataflow needs of the database's clock. */
export interface ClockSource {
  /** The one row of `now()`. */
  rows(): Rows<number>;
  /** Asks that the clock move as soon as `crosses` holds for the time. */
  wakeIf(crosses: (now: Cell) => boolean): void;
  /** Asks that the clock move steadily. */
  tick(): void;
}

/** `value < bound` or the like, where only `value` reads the row and only `bound` the clock. */
interface Comparison {
  readonly value: Expr;
  readonly symbol: string;
  readonly bound: Expr;
}

const isBound = (expr: Expr) => columnsOf(expr).size === 0;

function asComparison(expr: Expr): Comparison | undefined {
  if (expr.kind !== "call" || !Object.hasOwn(MIRRORED, expr.name)) return undefined;
  const at = expr.args.findIndex(isBound);
  if (at < 0 || isBound(expr)) return undefined;
  let value = expr.args[1 - at], bound = expr.args[at];
  let symbol = at === 1 ? expr.name : MIRRORED[expr.name];
  // `now() - created < age` is `created > now() - age`.
  if (value.kind === "call" && value.name === "-" && isDifference(value.args)) {
    const [a, b] = value.args, span = bound.type.kind === "interval" ? inDays(bound) : bound;
    if (isBound(a)) [value, symbol, bound] = [b, MIRRORED[symbol], operator("-", [a, span])];
    else if (isBound(b)) [value, bound] = [a, operator("+", [b, span])];
  }
  if (readsClock(value) || !readsClock(bound)) return undefined;
  [value, bound] = unify([value, bound], symbol);
  return { value, symbol, bound };
}

function isDifference([a, b]: readonly Expr[]): boolean {
  return b !== undefined && sameKind(a.type, b.type) && /^(date|timestamp)/.test(a.type.kind);
}

// Intervals compare as if each month had 30 days.
function inDays(span: Expr): Expr {
  return invoke("in days", [span], span.type, (cell) => {
    const [months, days, microseconds] = cell as number[];
    return [0, 30 * months + days, microseconds];
  });
}

/** The stages of one dataflow that read the clock. */
export class ClockStages implements TimedStages {
  readonly #source: ClockSource;
  readonly #bindings: Bindings;

  constructor(source: ClockSource, parameters: readonly Cell[]) {
    this.#source = source;
    this.#bindings = { parameters };
  }

  compute<T>(input: Rows<T>, conditions: readonly Expr[], outputs: readonly Expr[]): Rows<T> {
    // Only the rows and columns that are left for the clock to decide on are kept.
    const first = conditions.findIndex(readsClock);
    const isEarly = (test: Expr, i: number) =>
      first < 0 || i < first || !readsClock(test) && !canFail(test);
    const late = conditions.filter((test, i) => !isEarly(test, i));
    const kept = columnsIn([...late, ...outputs]), cells: Expr[] = [];
    for (const expr of [...late, ...outputs]) {
      rewrite(expr, (part) => void (part.kind === "column" && (cells[part.index] = part)));
    }
    const early = conditions.filter(isEarly);
    let rows = compute(input, early, kept.map((i) => cells[i]), this.#bindings);

    const added = new Map<string, Expr>();
    const replace = (expr: Expr) =>
      rewrite(narrowed(expr, kept), (part) => {
        if (!readsClock(part)) return part;
        const comparison = canRun(rows.scope) ? asComparison(part) : undefined;
        if (!comparison && !isBound(part)) return undefined;
        const key = exprKey(part), own = column(rows.width, part.type);
        if (added.has(key)) return added.get(key);
        rows = comparison ? this.#withPassed(rows, comparison) : this.#beside(rows, part);
        return added.set(key, comparison ? outcome(own, comparison) : own).get(key);
      });
    const tests = late.map(replace), results = outputs.map(replace);
    return compute(rows, tests, results, this.#bindings);
  }

  // The one row that has the value of `expr`.
  #reading<T>(scope: Scope<T>, expr: Expr): Rows<T> {
    if (scope.parent) return this.#reading(scope.parent, expr).enter(scope);
    const rows = compute(this.#source.rows(), [], [ofTime(expr)], this.#bindings);
    return rows.distinct() as Rows<unknown> as Rows<T>;
  }

  #beside<T>(rows: Rows<T>, expr: Expr): Rows<T> {
    this.#source.tick();
    const output = range(rows.width + 1), reading = this.#reading(rows.scope, expr);
    return rows.join(reading, { kind: "inner", leftKey: [], rightKey: [], output });
  }

  // Each row, and whether its value is before the bound.
  #withPassed<T>(rows: Rows<T>, { value, symbol, bound }: Comparison): Rows<T> {
    const boundAt = quietly(compileRow(ofTime(bound), this.#bindings));
    const compare = hasEngineOrder(value.type) ? undefined : comparator(value.type);
    const division = {
      order: compare ? { sign: 0, compare, ties: undefined } : ASCENDING,
      inclusive: symbol === "<=" || symbol === ">",
      forward: false,
      keyOf: quietly(compileRow(value, this.#bindings)),
      boundOf: (row: unknown) => (row as Cell[])[0],
      shows: () => true,
      label: (row: readonly Cell[], passed: boolean | null) => [...row, passed],
    };
    const input = nodeOf(rows.boxed()) as FlowNode<readonly Cell[], T, number>;
    const bounds = nodeOf(this.#reading(rows.scope, bound).boxed());
    const node = input.derive("clock", (flow) => {
      const crossing = new Crossing(flow, bounds.flow, division, "clock");
      this.#source.wakeIf((now) => crossing.wouldCross(boundAt([now])));
      return { stream: crossing.stream, weights: integers };
    }, { inputs: [input, bounds] });
    return new Rows(node, rows.width + 1);
  }
}

// The expression for a row that has just the time.
function ofTime(expr: Expr): Expr {
  return rewrite(expr, (part) => part.kind === "clock" ? column(0, part.type) : undefined);
}

// A value that fails counts as NULL here, and fails in `outcome` if the query does get to it.
function quietly(read: (row: readonly Cell[]) => Cell): (row: readonly Cell[]) => Cell {
  return (row) => {
    try {
      return read(row);
    } catch {
      return null;
    }
  };
}

function outcome(passed: Expr, { value, symbol }: Comparison): Expr {
  const holds = symbol.startsWith("<") ? passed : not(passed);
  return canFail(value)
    ? coalesce([holds, invoke("unknown", [value], BOOLEAN, () => null)])
    : holds;
}
