/**
 * Evaluates an expression for many rows, as a tree of loops.
 *
 * A loop is given a selection: the numbers of the rows to evaluate, rising. A guard passes on a
 * smaller one, so nothing is evaluated for a row that `evaluate.ts` would not evaluate it for. A row
 * that fails is noted in the batch, and goes on as NULL.
 *
 * @module
 */

import { type Column, newColumn, select } from "../../data/columns/column.ts";
import { hasNumberCells } from "../types/order.ts";
import type { Cell } from "../types/type.ts";
import { type Bindings, columnReader } from "./evaluate.ts";
import { type Call, contains, type Expr, type Routine, withoutRelabels } from "./expr.ts";
import {
  borrow,
  giveBack,
  keepBounded,
  keepCompared,
  load,
  OUTCOMES,
  STEPS,
  store,
} from "./floats.ts";

/** The rows under evaluation. */
export interface Batch {
  readonly columns: readonly Column[];
  /** The selection of all its rows. */
  readonly all: Int32Array;
  /** The first failure of each row that has one. */
  readonly failures: Map<number, unknown>;
}

/** The value for each selected row, in their order. */
export type Values = (batch: Batch, rows: Int32Array, count: number) => Column;

/** Writes to `kept`, which may be `rows`, the rows for which a condition is true. Gives how many. */
export type Filter = (batch: Batch, rows: Int32Array, count: number, kept: Int32Array) => number;

type Floats = (batch: Batch, rows: Int32Array, count: number, out: Float64Array) => void;

function fail(batch: Batch, row: number, cause: unknown): null {
  if (!batch.failures.has(row)) batch.failures.set(row, cause);
  return null;
}

/** Evaluates one row on its own. */
function single(expr: Expr, bindings: Bindings): (batch: Batch, row: number) => Cell {
  const read = columnReader(expr, bindings);
  return (batch, row) => {
    try {
      return read(batch.columns, row);
    } catch (cause) {
      return fail(batch, row, cause);
    }
  };
}

function varies(expr: Expr): boolean {
  return contains(
    expr,
    (e) => e.kind === "column" || (e.kind === "call" && e.routine.volatile === true),
  );
}

/** The loop for the values of a folded expression. */
export function valuesOf(original: Expr, bindings: Bindings): Values {
  const expr = withoutRelabels(original);
  if (expr.kind === "column") {
    const { index } = expr;
    return ({ columns, all }, rows, count) =>
      rows === all ? columns[index] : select(columns[index], rows, 0, count);
  }
  if (!("args" in expr) || !varies(expr)) return repeated(expr, bindings);
  if (expr.kind === "call" && expr.routine.arithmetic) return computed(expr, bindings);
  const args = expr.args.map((arg) => valuesOf(arg, bindings));
  if (expr.kind === "call") return applied(expr.routine, args);
  return expr.kind === "case" ? chosen(args) : searched(expr.kind, args);
}

function repeated(expr: Expr, bindings: Bindings): Values {
  const read = columnReader(expr, bindings);
  return (batch, rows, count) => {
    let value: Cell = null;
    try {
      value = read(batch.columns, 0);
    } catch (cause) {
      for (let i = 0; i < count; i++) fail(batch, rows[i], cause);
    }
    return newColumn(count).fill(value);
  };
}

function applied({ apply, strict }: Routine, args: readonly Values[]): Values {
  return (batch, rows, count) => {
    const inputs = args.map((arg) => arg(batch, rows, count) as Column<Cell>),
      out = newColumn<Cell>(count);
    const [first, second] = inputs;
    for (let i = 0; i < count; i++) {
      try {
        if (inputs.length === 1) {
          const a = first[i];
          out[i] = a === null && strict ? null : apply(a);
        } else if (inputs.length === 2) {
          const a = first[i], b = second[i];
          out[i] = (a === null || b === null) && strict ? null : apply(a, b);
        } else {
          const cells = cellsAt(inputs, i);
          out[i] = strict && cells.includes(null) ? null : apply(...cells);
        }
      } catch (cause) {
        out[i] = fail(batch, rows[i], cause);
      }
    }
    return out;
  };
}

function cellsAt(columns: readonly Column<Cell>[], place: number): Cell[] {
  return columns.map((column) => column[place]);
}

/** `AND`, `OR` and `COALESCE`: each argument sees the rows that have no decisive value yet. */
function searched(kind: string, args: readonly Values[]): Values {
  const neutral = kind === "coalesce" ? null : kind === "and";
  return (batch, selected, count) => {
    const out = newColumn(count).fill(neutral),
      rows = selected.slice(0, count),
      places = batch.all.slice(0, count);
    for (let at = 0, open = count; at < args.length && open > 0; at++) {
      const values = args[at](batch, rows, open);
      let left = 0;
      for (let i = 0; i < open; i++) {
        const value = values[i];
        if (value !== neutral) out[places[i]] = value;
        if (value !== neutral && value !== null) continue;
        rows[left] = rows[i];
        places[left++] = places[i];
      }
      open = left;
    }
    return out;
  };
}

/** `CASE`: each condition splits the rows that are left, and its result sees those that it takes. */
function chosen(args: readonly Values[]): Values {
  return (batch, selected, count) => {
    const out = newColumn(count),
      rows = selected.slice(0, count),
      places = batch.all.slice(0, count);
    const takenRows = new Int32Array(count), takenPlaces = new Int32Array(count);
    for (let at = 0, open = count; open > 0; at += 2) {
      const last = at === args.length - 1, holds = last ? undefined : args[at](batch, rows, open);
      let left = 0, taken = 0;
      for (let i = 0; i < open; i++) {
        if (holds === undefined || holds[i] === true) {
          takenRows[taken] = rows[i];
          takenPlaces[taken++] = places[i];
        } else {
          rows[left] = rows[i];
          places[left++] = places[i];
        }
      }
      open = left;
      const values = taken === 0 ? [] : args[last ? at : at + 1](batch, takenRows, taken);
      for (let i = 0; i < taken; i++) out[takenPlaces[i]] = values[i];
    }
    return out;
  };
}

function computed(call: Call, bindings: Bindings): Values {
  const compute = floatsOf(call, bindings), alone = single(call, bindings);
  return (batch, rows, count) => {
    const floats = borrow(count);
    compute(batch, rows, count, floats);
    const out = store(floats, count, (place) => alone(batch, rows[place]));
    giveBack(floats);
    return out;
  };
}

function filledWith(value: Cell): Floats {
  const float = typeof value === "number" ? value : NaN;
  return (_batch, _rows, count, out) => out.fill(float, 0, count);
}

function floatsOf(original: Expr, bindings: Bindings): Floats {
  const expr = withoutRelabels(original);
  if (expr.kind === "constant") return filledWith(expr.value);
  if (expr.kind === "column") {
    const { index } = expr;
    return (batch, rows, count, out) => load(batch.columns[index], rows, count, out);
  }
  if (expr.kind !== "call" || expr.routine.arithmetic === undefined) {
    const values = valuesOf(expr, bindings);
    return (batch, rows, count, out) => load(values(batch, rows, count), batch.all, count, out);
  }
  const { step, operand, limit } = expr.routine.arithmetic, left = floatsOf(expr.args[0], bindings);
  const right = operand === undefined ? floatsOf(expr.args[1], bindings) : filledWith(operand);
  return (batch, rows, count, out) => {
    left(batch, rows, count, out);
    const other = borrow(count);
    right(batch, rows, count, other);
    STEPS[step](out, other, count, limit);
    giveBack(other);
  };
}

/** The loop that keeps the rows for which a folded condition is true. */
export function filterOf(expr: Expr, bindings: Bindings): Filter {
  const comparison = expr.kind === "call" ? expr.routine.comparison : undefined;
  if (expr.kind === "call" && comparison !== undefined) {
    if (hasNumberCells(expr.args[0].type)) return compared(expr, OUTCOMES[comparison], bindings);
    const [left, right] = expr.args.map(withoutRelabels);
    if (left.kind === "column" && right.kind === "constant") {
      return matching(left.index, right.value, comparison === "=");
    }
  }
  const [sought, list] = expr.kind === "call" && expr.routine.isAmong
    ? expr.args.map(withoutRelabels)
    : [];
  if (sought?.kind === "column" && list.kind === "constant" && Array.isArray(list.value)) {
    return among(sought.index, new Set(list.value));
  }
  const values = valuesOf(expr, bindings);
  return (batch, rows, count, kept) => {
    const holds = values(batch, rows, count);
    let size = 0;
    for (let i = 0; i < count; i++) if (holds[i] === true) kept[size++] = rows[i];
    return size;
  };
}

function compared(call: Call, outcomes: number, bindings: Bindings): Filter {
  const [left, right] = call.args.map((arg) => floatsOf(arg, bindings)),
    alone = single(call, bindings);
  const [first, second] = call.args.map(withoutRelabels);
  const index = first.kind === "column" ? first.index : -1;
  const bound = second.kind === "constant" && typeof second.value === "number" ? second.value : NaN;
  return (batch, rows, count, kept) => {
    const column = index >= 0 && (bound | 0) === bound && batch.columns[index];
    if (column instanceof Int32Array) {
      return keepBounded(column, bound | 0, outcomes, rows, count, kept);
    }
    const a = borrow(count), b = borrow(count);
    left(batch, rows, count, a);
    right(batch, rows, count, b);
    const size = keepCompared(
      a,
      b,
      outcomes,
      rows,
      count,
      kept,
      (row) => alone(batch, row) === true,
    );
    giveBack(b);
    giveBack(a);
    return size;
  };
}

function matching(index: number, value: Cell, equal: boolean): Filter {
  return (batch, rows, count, kept) => {
    const column = batch.columns[index];
    let size = 0;
    for (let i = 0; i < count; i++) {
      const row = rows[i], cell = column[row];
      if (cell !== null && (cell === value) === equal) kept[size++] = row;
    }
    return size;
  };
}

function among(index: number, cells: Set<unknown>): Filter {
  cells.delete(null);
  return (batch, rows, count, kept) => {
    const column = batch.columns[index];
    let size = 0;
    for (let i = 0; i < count; i++) size += +cells.has(column[kept[size] = rows[i]]);
    return size;
  };
}
