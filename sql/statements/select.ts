/** Queries that run once. Only a plan that keeps state needs a dataflow. */

import type { Column } from "../../data/columns/column.ts";
import { RowInput } from "../../operators/typed/mod.ts";
import { Worker } from "../../timely/worker.ts";
import type { Schema } from "../database/schema.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import { compileStage } from "../expressions/stage.ts";
import { column } from "../expressions/expr.ts";
import type { Parameters } from "../functions/mod.ts";
import { lower } from "../lower/lower.ts";
import { rowOrder } from "../lower/order.ts";
import { planQuery } from "../optimise/optimise.ts";
import type { SelectStmt } from "../parse/tree.ts";
import type { Plan, Query } from "../plan/plan.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import type { Cell, SqlType } from "../types/type.ts";
import { candidates, type Lookup, lookupsOf, nodesOf } from "./lookup.ts";
import { outcomeMaker, type Prepared } from "./statement.ts";

interface Batch {
  readonly length: number;
  readonly columns: readonly Column[];
}

/** A planned query, to be run on the tables as they are at each call. */
export class Select {
  readonly query: Query;
  readonly #schema: Schema;
  readonly #lookups: Map<string, Lookup>;
  readonly #order: ((a: Cell[], b: Cell[]) => number) | undefined;
  readonly fits: () => boolean;

  constructor(
    select: SelectStmt,
    schema: Schema,
    options?: { targets?: (SqlType | undefined)[]; parameters?: Parameters },
  ) {
    const { plan, order } = this.query = planQuery(select, schema, options);
    this.#schema = schema;
    this.#lookups = lookupsOf(plan, schema);
    this.#order = order.length > 0 ? rowOrder(order, plan.types) : undefined;
    this.fits = sizeCheck(plan, schema);
  }

  /** Its rows in order, as cells. They may have more cells than it has columns. */
  rows(bindings: Bindings): Cell[][] {
    const { plan } = this.query;
    const rows = isLinear(plan) ? boxed(this.#batches(plan, bindings)) : this.#run(bindings);
    return this.#order ? rows.sort(this.#order) : rows;
  }

  #scan(name: string, columns: readonly number[], bindings: Bindings): Batch[] {
    return candidates(this.#schema.table(name), this.#lookups.get(name), bindings)
      .map((rows) => ({ length: rows.length, columns: rows.columns(columns) }));
  }

  #batches(plan: Plan, bindings: Bindings): Batch[] {
    if (plan.kind === "scan") return this.#scan(plan.table, plan.columns, bindings);
    if (plan.kind !== "filter" && plan.kind !== "project") return [];
    const logic = plan.kind === "filter"
      ? compileStage(plan.conditions, plan.types.map((type, i) => column(i, type)), bindings)
      : compileStage([], plan.exprs, bindings);
    return this.#batches(plan.input, bindings).flatMap((batch) => logic(batch, rethrow) ?? []);
  }

  #run(bindings: Bindings): Cell[][] {
    const worker = new Worker();
    try {
      const view = worker.dataflow((scope) =>
        lower(scope, this.query.plan, {
          ...bindings,
          table: (name, columns) => {
            const input = new RowInput(scope, columns.length, name);
            for (const batch of this.#scan(name, columns, bindings)) {
              input.send(batch.length, batch.columns, 1);
            }
            return input.rows;
          },
        }).view()
      );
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
}

export function prepareSelect(statement: SelectStmt, schema: Schema): Prepared {
  const select = new Select(statement, schema), { columns, parameters } = select.query;
  const outcome = outcomeMaker(columns), { fits } = select;
  return { parameters, fits, run: (bindings, arrays) => outcome(select.rows(bindings), arrays) };
}

/** The SQL error behind one of the engine's, if there is one. */
export function sqlCause(error: unknown): unknown {
  for (let cause = error; cause instanceof Error;) {
    if (cause instanceof SqlError) return cause;
    cause = cause instanceof AggregateError ? cause.errors[0] : cause.cause;
  }
  return error;
}

/** Tells whether the tables that a plan joins are still within a factor of 4 of their present sizes. */
export function sizeCheck(plan: Plan, schema: Schema): () => boolean {
  const nodes = [...nodesOf(plan)];
  const sizes = nodes.filter((node) => node.kind === "scan")
    .map(({ table }) => schema.relation(table)).filter((table) => table?.kind === "table")
    .map((table): [Table, number] => [table, table.rows + 16]);
  if (!nodes.some(({ kind }) => kind === "join")) return () => true;
  return () => sizes.every(([{ rows }, then]) => rows + 16 < 4 * then && then < 4 * (rows + 16));
}

function isLinear(plan: Plan): boolean {
  return plan.kind === "filter" || plan.kind === "project"
    ? isLinear(plan.input)
    : plan.kind === "scan";
}

function boxed(batches: readonly Batch[]): Cell[][] {
  const rows: Cell[][] = [];
  for (const { length, columns } of batches) {
    for (let at = 0; at < length; at++) rows.push(columns.map((cells) => cells[at] as Cell));
  }
  return rows;
}

function rethrow(_row: number, cause: unknown): never {
  throw cause;
}
