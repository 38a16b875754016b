/** Queries that run once. */

import type { Schema } from "../database/schema.ts";
import type { Bindings } from "../expressions/evaluate.ts";
import type { Parameters } from "../functions/mod.ts";
import { rowOrder } from "../lower/order.ts";
import { planQuery } from "../optimise/optimise.ts";
import type { SelectStmt } from "../parse/tree.ts";
import type { Plan, Query } from "../plan/plan.ts";
import type { Selection } from "../tables/heap.ts";
import type { Cell, SqlType } from "../types/type.ts";
import { candidates, type Lookup, lookupsOf, nodesOf } from "./lookup.ts";
import { runOnce, type Sources } from "./once.ts";
import { narrowed, type Probe, probesOf } from "./probes.ts";
import { outcomeMaker, type Prepared } from "./statement.ts";
import { bestFirst, chunksWithin, type Limit, limitsOf, type Ranking } from "./zones.ts";

/** A planned query, to be run on the tables as they are at each call. */
export class Select {
  readonly query: Query;
  readonly #schema: Schema;
  readonly #lookups: Map<string, Lookup>;
  readonly #limits: Map<string, Limit[]>;
  readonly #probes: readonly Probe[];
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
    this.#limits = limitsOf(plan);
    this.#probes = probesOf(plan, schema);
    this.#order = order.length > 0 ? rowOrder(order, plan.types) : undefined;
    this.fits = sizeCheck(plan, schema);
  }

  /** Its rows in order, as cells. They may have more cells than it has columns. */
  rows(bindings: Bindings): Cell[][] {
    const schema = this.#schema, probes = this.#probes;
    const all: Sources = {
      bindings,
      rowsOf: (name, ranking) => this.#rowsOf(name, bindings, ranking),
    };
    const rows = runOnce(this.query.plan, probes.length > 0 ? narrowed(all, probes, schema) : all);
    return this.#order ? rows.sort(this.#order) : rows;
  }

  #rowsOf(name: string, bindings: Bindings, ranking?: Ranking): Iterable<Selection> {
    const table = this.#schema.table(name), { heap } = table;
    const found = candidates(table, this.#lookups.get(name), bindings);
    if (found !== undefined) return found;
    const chunks = chunksWithin(heap, this.#limits.get(name) ?? [], bindings);
    return ranking && chunks.length > 1 ? bestFirst(heap, chunks, ranking) : heap.scan(chunks);
  }
}

export function prepareSelect(statement: SelectStmt, schema: Schema): Prepared {
  const select = new Select(statement, schema), { columns, parameters } = select.query;
  const outcome = outcomeMaker(columns), { fits } = select;
  return { parameters, fits, run: (bindings, arrays) => outcome(select.rows(bindings), arrays) };
}

/** Tells whether the tables that a plan joins are still within a factor of 4 of their present sizes. */
export function sizeCheck(plan: Plan, schema: Schema): () => boolean {
  const nodes = [...nodesOf(plan)];
  if (!nodes.some(({ kind }) => kind === "join")) return () => true;
  const sizeOf = (name: string) => {
    const relation = schema.relation(name);
    return 16 + (relation?.kind === "table" ? relation.rows : 0);
  };
  const sizes = nodes.filter((node) => node.kind === "scan")
    .map(({ table }) => ({ table, then: sizeOf(table) }));
  return () =>
    sizes.every(({ table, then }) => sizeOf(table) < 4 * then && then < 4 * sizeOf(table));
}
