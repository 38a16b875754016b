/** Builds the dataflow of a plan, and first those of the indexes and views that it shares. */

import type { Rows } from "../../operators/typed/mod.ts";
import type { Worker } from "../../timely/worker.ts";
import type { Relation, Schema } from "../database/schema.ts";
import type { Session } from "../database/session.ts";
import { ClockStages } from "../lower/clock.ts";
import { lower } from "../lower/lower.ts";
import { range } from "../lower/stages.ts";
import { SUBSCRIBERS } from "../plan/catalogue.ts";
import type { Plan, Query } from "../plan/plan.ts";
import { candidates, lookupsOf, nodesOf } from "../statements/lookup.ts";
import type { Batch, Table } from "../tables/table.ts";
import type { Cell } from "../types/type.ts";
import type { Family } from "./family.ts";
import { Failures, Pipeline, release, type Shared } from "./pipeline.ts";
import { indexesFor, planView, Premises } from "./sharing.ts";

export class Builder {
  readonly failures: Failures = new Failures();
  readonly #worker: Worker;
  readonly #session: Session;
  readonly #schema: Schema;
  readonly #shared = new Map<string, Shared & { readonly premises: Premises }>();

  constructor(worker: Worker, session: Session) {
    this.#worker = worker;
    this.#session = session;
    this.#schema = session.schema;
  }

  /** Keeps later dataflows from sharing what a change of schema has left behind. */
  review(): void {
    for (const shared of this.#shared.values()) if (!shared.premises.hold) shared.forget();
  }

  /** A dataflow that starts from what has been committed, and what `finish` makes of its rows. */
  build<X>(
    name: string,
    plan: Plan,
    parameters: readonly Cell[],
    finish: (rows: Rows<number>) => X,
    family?: Pick<Family, "table" | "demands">,
  ): [Pipeline, X] {
    const schema = this.#schema, held = new Map<string, Shared>();
    try {
      const hold = (relation: Relation, key?: readonly number[]) => {
        const name = sharedName(relation, key);
        if (!held.has(name)) held.set(name, this.#share(relation, key));
      };
      for (const { table, key } of indexesFor(plan, schema)) {
        if (!family?.demands.has(table.name)) hold(table, key);
      }
      for (const node of nodesOf(plan)) {
        const relation = node.kind === "scan" ? schema.relation(node.table) : undefined;
        if (relation?.kind === "view") hold(relation);
      }
      const lookups = lookupsOf(plan, schema), isQuiet = this.#session.depth === 0;
      return this.#dataflow(name, (pipeline) =>
        finish(lower(pipeline.scope, plan, {
          parameters,
          clock: new ClockStages(this.#session.clock.sourceFor(pipeline), parameters),
          table: (name, columns) => {
            if (name === SUBSCRIBERS.name) return family!.table(pipeline.scope).project(columns);
            const table = schema.relation(name)!;
            if (table.kind === "view") {
              return pipeline.import(held.get(sharedName(table))!).project(columns);
            }
            const demand = family?.demands.get(name);
            if (demand) {
              pipeline.follow(table, demand);
              return pipeline.read(demand, columns, []);
            }
            const start = isQuiet
              ? candidates(table, lookups.get(name), { parameters }) ?? table.heap.scan()
              : this.shown(table);
            return pipeline.read(table, columns, start);
          },
          index(name, key) {
            const relation = schema.relation(name);
            if (relation === undefined) return undefined;
            const shared = held.get(
              sharedName(relation, relation.kind === "view" ? undefined : key),
            );
            if (shared === undefined || `${shared.key}` !== `${key}`) return undefined;
            return { rows: pipeline.import(shared), columns: range(shared.width) };
          },
        })));
    } finally {
      held.forEach(release);
    }
  }

  /** The rows of a table as the dataflows have them. */
  shown(table: Table): Batch[] {
    return [...table.heap.committed(), ...this.#session.dataflows.withheld.opposite(table)];
  }

  #dataflow<X>(name: string, build: (pipeline: Pipeline) => X): [Pipeline, X] {
    let pipeline: Pipeline | undefined;
    try {
      const made = this.#worker.dataflow(
        (scope) => build(pipeline = new Pipeline(scope, this.failures)),
        { name },
      );
      return [pipeline!, made];
    } catch (error) {
      pipeline?.dispose();
      throw error;
    }
  }

  // The rows of a view, or of a table by `key`, with one more user.
  #share(relation: Relation, by: readonly number[] | undefined): Shared {
    const name = sharedName(relation, by), all = this.#shared, known = all.get(name);
    const width = relation.kind === "view"
      ? planView(relation, this.#schema).plan.types.length
      : relation.heap.width;
    if (known?.width === width && !known.pipeline.dataflow.failure) {
      known.users++;
      return known;
    }
    const columns = range(width),
      view = relation.kind === "view" && planView(relation, this.#schema);
    const key = by ??
      (view && view.plan.keys[0] || columns);
    const finish = (rows: Rows<number>) => rows.project(columns).arrange(key).share();
    const [pipeline, rows] = relation.kind === "table"
      ? this.#dataflow(name, (to) => finish(to.read(relation, columns, this.shown(relation))))
      : this.build(name, (view as Query).plan, [], finish);
    const forget = () => void (all.get(name) === shared && all.delete(name));
    const premises = new Premises([relation.name], this.#schema);
    const shared = { rows, key, width, pipeline, users: 1, forget, premises };
    all.set(name, shared);
    return shared;
  }
}

function sharedName({ name }: Relation, key?: readonly number[]): string {
  return `${JSON.stringify(name)}${key ? ` by ${key}` : ""}`;
}
