/** Evaluates an expression for one row, as a tree of closures. This is what an expression means. */

import type { Column } from "../../data/columns/column.ts";
import { notSupported } from "../types/error.ts";
import type { Cell } from "../types/type.ts";
import type { Expr, Routine } from "./expr.ts";
import { fold } from "./fold.ts";

/** What an expression reads besides its row. */
export interface Bindings {
  /** The cells of `$1`, `$2` and so on. They are read once, on compiling. */
  readonly parameters: readonly Cell[];
  /** The cell of `now()`, where there is a clock. */
  readonly now?: () => Cell;
}

/** The value for one row of `source`. It throws a `SqlError` if there is none. */
export type Reader<S> = (source: S, row: number) => Cell;

/** The value of an expression for a row that is an array of cells. */
export function compileRow(expr: Expr, bindings: Bindings): (row: readonly Cell[]) => Cell {
  const leaf = (index: number) => (row: readonly Cell[]) => row[index];
  const read = reader(fold(expr, bindings.parameters), leaf, bindings);
  return (row) => read(row, 0);
}

/** The value of an expression that reads no column. */
export function evaluate(expr: Expr, bindings: Bindings): Cell {
  return compileRow(expr, bindings)([]);
}

/** The value of a folded expression for one row of a batch. */
export function columnReader(expr: Expr, bindings: Bindings): Reader<readonly Column[]> {
  return reader(expr, (index) => (columns, row) => columns[index][row] as Cell, bindings);
}

function reader<S>(expr: Expr, leaf: (index: number) => Reader<S>, bindings: Bindings): Reader<S> {
  const args = "args" in expr ? expr.args.map((arg) => reader(arg, leaf, bindings)) : [];
  switch (expr.kind) {
    case "column":
      return leaf(expr.index);
    case "constant": {
      const { value } = expr;
      return () => value;
    }
    case "call":
      return expr.routine.relabels ? args[0] : caller(expr.routine, args);
    case "and":
    case "or": {
      const decisive = expr.kind === "or";
      return (source, row) => {
        let result: Cell = !decisive;
        for (let i = 0; i < args.length; i++) {
          const value = args[i](source, row);
          if (value === decisive) return value;
          if (value === null) result = null;
        }
        return result;
      };
    }
    case "coalesce":
      return (source, row) => {
        let value: Cell = null;
        for (let i = 0; i < args.length && value === null; i++) value = args[i](source, row);
        return value;
      };
    case "case":
      return (source, row) => {
        let at = 0;
        while (at < args.length - 1 && args[at](source, row) !== true) at += 2;
        return args[Math.min(at + 1, args.length - 1)](source, row);
      };
    case "clock":
      if (bindings.now === undefined) {
        throw notSupported("now() in a live LIMIT, OFFSET or frame, or in sql()");
      }
      return bindings.now;
    default:
      throw new TypeError(`Cannot evaluate an expression: a ${expr.kind} is left in it`);
  }
}

function caller<S>({ apply, strict }: Routine, args: readonly Reader<S>[]): Reader<S> {
  const [first, second] = args;
  if (args.length === 1) {
    return (source, row) => {
      const a = first(source, row);
      return a === null && strict ? null : apply(a);
    };
  }
  if (args.length === 2) {
    return (source, row) => {
      const a = first(source, row), b = second(source, row);
      return (a === null || b === null) && strict ? null : apply(a, b);
    };
  }
  return (source, row) => {
    const cells = args.map((arg) => arg(source, row));
    return strict && cells.includes(null) ? null : apply(...cells);
  };
}
