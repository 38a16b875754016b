/** Runs a plan once. Only one that keeps state needs a dataflow; the stages of others run by themselves. */

import { type RowBatch, RowInput } from "../../operators/typed/mod.ts";
import { compare } from "../../data/values/mod.ts";
import { Worker } from "../../timely/worker.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import { canFail, column, withoutRelabels } from "../expressions/expr.ts";
import { compileStage } from "../expressions/stage.ts";
import { lower } from "../lower/lower.ts";
import { rowOrder } from "../lower/order.ts";
import { boundsOf } from "../lower/top.ts";
import type { Plan } from "../plan/plan.ts";
import type { Selection } from "../tables/heap.ts";
import { SqlError } from "../types/error.ts";
import { hasNumberCells } from "../types/order.ts";
import type { Cell } from "../types/type.ts";
import { CHUNK, newColumn } from "../../data/columns/column.ts";
import type { Ranking } from "./zones.ts";

/** What a run reads. */
export interface Sources {
  readonly bindings: Bindings;
  /** Rows of a table, among which are all that matter. */
  rowsOf(table: string, ranking?: Ranking): Iterable<Selection>;
}

/** Takes a batch, and returns true if it wants no more. */
type Sink = (batch: RowBatch) => boolean;

/** The rows of a plan, in no particular order. */
export function runOnce(plan: Plan, sources: Sources): Cell[][] {
  if (!isDirect(plan)) return runDataflow(plan, sources);
  const rows: Cell[][] = [];
  stream(plan, sources, ({ length, columns }) => {
    for (let at = 0; at < length; at++) rows.push(columns.map((cells) => cells[at] as Cell));
    return false;
  });
  return rows;
}

function isDirect(plan: Plan): boolean {
  const passes = plan.kind === "filter" || plan.kind === "project" ||
    (plan.kind === "top" && plan.partition.length === 0 && !plan.ties);
  return passes ? isDirect(plan.input) : plan.kind === "scan";
}

// An inner limit with no order keeps the rows that come first.
function isPlain(plan: Plan): boolean {
  return plan.kind === "filter" || plan.kind === "project"
    ? isPlain(plan.input)
    : plan.kind === "scan";
}

// The column of its table that a column of a plan is, if leaving rows out would hide no failure.
function scanned(plan: Plan, index: number): number | undefined {
  if (plan.kind === "scan") return plan.columns[index];
  if (plan.kind === "filter") {
    return plan.conditions.some(canFail) ? undefined : scanned(plan.input, index);
  }
  if (plan.kind !== "project" || plan.exprs.some(canFail)) return undefined;
  const expr = withoutRelabels(plan.exprs[index]);
  return expr.kind === "column" ? scanned(plan.input, expr.index) : undefined;
}

function stream(plan: Plan, sources: Sources, sink: Sink): void {
  const { bindings } = sources;
  if (plan.kind === "scan") {
    for (const rows of sources.rowsOf(plan.table)) {
      if (sink({ length: rows.length, columns: rows.columns(plan.columns) })) return;
    }
  } else if (plan.kind === "top") {
    const rows = first(plan, sources);
    for (let start = 0; start < rows.length; start += CHUNK) {
      const part = rows.slice(start, start + CHUNK);
      const columns = plan.types.map((_, i) => part.map((row) => row[i]));
      if (sink({ length: part.length, columns })) return;
    }
  } else if (plan.kind === "filter" || plan.kind === "project") {
    const logic = plan.kind === "filter"
      ? compileStage(plan.conditions, plan.types.map((type, i) => column(i, type)), bindings)
      : compileStage([], plan.exprs, bindings);
    stream(plan.input, sources, (batch) => {
      const result = logic(batch, rethrow);
      return result !== undefined && sink(result);
    });
  }
}

// No row will be taken back, so those that cannot be among the first need not be kept.
function first(plan: Extract<Plan, { kind: "top" }>, sources: Sources): Cell[][] {
  const { offset, limit = Infinity } = boundsOf(plan, sources.bindings), end = offset + limit;
  const byKeys = rowOrder(plan.order, plan.types), isSorted = plan.order.length > 0;
  const order = (a: Cell[], b: Cell[]) => byKeys(a, b) || compare(a, b);
  const rows: Cell[][] = [];
  let last: Cell[] | undefined;
  if (limit === 0) return rows;
  const { column: lead = 0, descending = false } = plan.order[0] ?? {}, sign = descending ? -1 : 1;
  const isNumber = isSorted && hasNumberCells(plan.types[lead]);
  const source = isNumber ? scanned(plan.input, lead) : undefined;
  // Rows tend to be written in ascending order, so the newest set the bar for a descending one.
  const isBackwards = descending && isPlain(plan.input);
  const rowsOf = (name: string) => {
    if (source !== undefined) {
      return sources.rowsOf(name, {
        column: source,
        descending,
        bar: () => last?.[lead],
      });
    }
    return isBackwards ? [...sources.rowsOf(name)].reverse() : sources.rowsOf(name);
  };
  const row = newColumn<Cell>(plan.types.length);
  const trim = () => {
    rows.sort(order).length = end;
    last = rows[end - 1];
  };
  stream(plan.input, { bindings: sources.bindings, rowsOf }, ({ length, columns }) => {
    for (let n = 0; n < length; n++) {
      const at = isBackwards ? length - 1 - n : n;
      if (isNumber && last !== undefined && isBeyond(columns[lead][at], last[lead], sign)) continue;
      for (let i = 0; i < columns.length; i++) row[i] = columns[i][at] as Cell;
      if (last === undefined || order(row, last) < 0) rows.push(row.slice(0, columns.length));
      if (isSorted && rows.length >= (last === undefined ? end : 2 * end)) trim();
    }
    return !isSorted && rows.length >= end;
  });
  return (isSorted ? rows.sort(order) : rows).slice(offset, end);
}

function isBeyond(cell: unknown, bar: unknown, sign: number): boolean {
  return typeof cell === "number" && typeof bar === "number" && sign * cell > sign * bar;
}

/** The same, always as a live query would work them out, which settles those that a `LIMIT` keeps. */
export function runDataflow(plan: Plan, { bindings, rowsOf }: Sources): Cell[][] {
  const worker = new Worker();
  try {
    const view = worker.dataflow((scope) => {
      const table = (name: string, columns: readonly number[]) => {
        const input = new RowInput(scope, columns.length, name);
        for (const rows of rowsOf(name)) input.send(rows.length, rows.columns(columns), 1);
        return input.rows;
      };
      return lower(scope, plan, { ...bindings, table, isOnce: true }).view();
    });
    worker.commit();
    const rows: Cell[][] = [];
    for (const [row, weight] of view.entries()) {
      for (let n = 0; n < weight; n++) rows.push(row as Cell[]);
    }
    return rows;
  } catch (error) {
    throw sqlCause(error);
  } finally {
    worker.dispose();
  }
}

/** The SQL error behind one of the engine's, if there is one. */
export function sqlCause(error: unknown): unknown {
  for (let cause = error; cause instanceof Error;) {
    if (cause instanceof SqlError) return cause;
    cause = cause instanceof AggregateError ? cause.errors[0] : cause.cause;
  }
  return error;
}

function rethrow(_row: number, cause: unknown): never {
  throw cause;
}
