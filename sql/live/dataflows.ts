/**
 * The live queries of a database. Each is a dataflow of one worker, as is each index or view that
 * they share. A commit sends a table's changes to the dataflows that read it; the others sleep.
 *
 * @module
 */

import type { Rows } from "../../operators/typed/mod.ts";
import { Contents } from "../../operators/views/contents.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import { Worker } from "../../timely/worker.ts";
import type { Relation, Schema } from "../database/schema.ts";
import type { Session } from "../database/session.ts";
import { lower } from "../lower/lower.ts";
import type { SelectStmt } from "../parse/tree.ts";
import { explain } from "../plan/explain.ts";
import type { Plan, Query } from "../plan/plan.ts";
import { candidates, lookupsOf, nodesOf } from "../statements/lookup.ts";
import { sizeCheck } from "../statements/select.ts";
import { parameterConverter, wrongCount } from "../statements/statement.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import type { Cell } from "../types/type.ts";
import { LiveQuery } from "./live_query.ts";
import { Failures, Pipeline, release, type Shared } from "./pipeline.ts";
import { type Cells, Result } from "./result.ts";
import { indexesFor, planLive, planView, Premises } from "./sharing.ts";

/** A live query, and what it runs on at present. */
interface Running {
  readonly select: SelectStmt;
  readonly text: string;
  readonly values: readonly unknown[];
  readonly result: Result;
  /** Absent while the query does not fit the schema. */
  built?: { readonly query: Query; readonly premises: Premises; readonly pipeline: Pipeline };
}

interface Planned {
  readonly query: Query;
  readonly version: number;
  readonly fits: () => boolean;
}

export class Dataflows {
  readonly worker: Worker = new Worker();
  readonly #host: Dataflow = this.worker.dataflow((scope) => scope.dataflow, { name: "database" });
  readonly #session: Session;
  readonly #schema: Schema;
  readonly #running = new Set<Running>();
  readonly #shared = new Map<string, Shared & { readonly premises: Premises }>();
  readonly #failures = new Failures();
  #plans = new WeakMap<SelectStmt, Planned>();
  // Whether the worker has anything to do.
  #due = false;
  // Whether a query that can be read has started anew, and so has no rows to show meanwhile.
  #isUrgent = false;

  constructor(session: Session) {
    this.#session = session;
    this.#schema = session.schema;
  }

  /** Starts a live query on what has been committed. It is ready after the next `run`. */
  open<R>(
    text: string,
    select: SelectStmt,
    values: readonly unknown[],
    arrays: boolean,
  ): LiveQuery<R> {
    const query = this.#plan(select), { redefined } = this.#session;
    const unsettled = [...this.#schema.sourcesOf(query.relations)]
      .find(({ name }) => redefined.includes(name));
    if (unsettled) {
      const cause = `the definition of "${unsettled.name}" has yet to be committed`;
      throw new SqlError("55000", `Cannot start a live query: ${cause}`);
    }
    // The values are converted again after a change of schema, when the caller's may have changed.
    const running = {
      text,
      select,
      values: values.map(kept),
      result: new Result(this.#host, arrays),
    };
    this.#start(running, query, values);
    this.#running.add(running);
    return new LiveQuery(running.result, () => this.#close(running));
  }

  explain(select: SelectStmt): string {
    const query = this.#plan(select), schema = this.#schema;
    const lookups = lookupsOf(query.plan, schema);
    const tree = explain(query, (plan) => {
      if (plan.kind !== "scan") return undefined;
      if (schema.relation(plan.table)?.kind === "view") return "shared view";
      return lookups.has(plan.table) ? `lookup in ${lookups.get(plan.table)!.name}` : undefined;
    });
    const shared = indexesFor(query.plan, query.parameters.map(() => null), schema)
      .map(({ name, table }) => `Shares index ${name} of ${table.name}`);
    return [tree.trimEnd(), ...new Set(shared)].join("\n");
  }

  /** Sends the changes that a transaction has made to a table. */
  publish(table: Table): void {
    if (table.readers.size === 0) return;
    const changes = table.heap.changes();
    for (let i = 0; i < changes.length; i++) {
      for (const reader of table.readers) reader.send(changes[i]);
      this.#due = true;
    }
  }

  /** Brings every query up to date, and calls its listeners. */
  run(): void {
    if (!this.#due) return;
    this.#due = this.#isUrgent = false;
    try {
      this.worker.commit();
    } catch (error) {
      this.#absorb(error);
    }
  }

  /** The same, but it yields to the event loop every few milliseconds. */
  async runAsync(): Promise<void> {
    if (!this.#due || this.#isUrgent) return this.run();
    // So that a read in the meantime does not take the work over.
    this.#due = false;
    try {
      await this.worker.commitAsync();
    } catch (error) {
      this.#session.requireOpen("finish the work");
      this.#absorb(error);
    }
  }

  /** Starts anew the queries that a change to these definitions has left behind. */
  replan(names: ReadonlySet<string>): void {
    this.#plans = new WeakMap();
    for (const shared of this.#shared.values()) if (!shared.premises.hold) shared.forget();
    for (const running of this.#running) {
      const { built, result } = running;
      if (built && !built.premises.relations.some(({ name }) => names.has(name))) continue;
      try {
        const query = this.#plan(running.select);
        if (built?.query.columns.length === query.columns.length && built.premises.hold) continue;
        result.detach();
        this.#start(running, query, running.values);
      } catch (error) {
        result.detach(error as Error);
        running.built = undefined;
      }
      built?.pipeline.dispose();
      this.#due = this.#isUrgent = true;
    }
  }

  dispose(): void {
    for (const running of this.#running) this.#close(running);
    this.worker.dispose();
    this.#due = false;
  }

  #close(running: Running): void {
    if (!this.#running.delete(running)) return;
    running.result.dispose();
    running.built?.pipeline.dispose();
    running.built = undefined;
  }

  // A dataflow that has failed has told its own queries.
  #absorb(error: unknown): void {
    const errors = error instanceof AggregateError ? error.errors : [error];
    if (!errors.every((each) => this.#failures.has(each))) throw error;
  }

  #plan(select: SelectStmt): Query {
    const schema = this.#schema, { version } = schema, known = this.#plans.get(select);
    if (known?.version === version && known.fits()) return known.query;
    const query = planLive(select, schema);
    this.#plans.set(select, { query, version, fits: sizeCheck(query.plan, schema) });
    return query;
  }

  #start(running: Running, query: Query, values: readonly unknown[]): void {
    const parameters = parameterConverter(query)(values);
    if (parameters.length < values.length) throw wrongCount(parameters.length, values.length);
    const [pipeline, cells] = this.#build(running.text, query.plan, parameters, (rows) => {
      return new Contents(rows.inFields().flow) as Cells;
    });
    running.built = { query, pipeline, premises: new Premises(query.relations, this.#schema) };
    running.result.attach(cells, query);
  }

  // What a dataflow shares must be built before it, and is held meanwhile.
  #build<X>(
    name: string,
    plan: Plan,
    parameters: readonly Cell[],
    finish: (rows: Rows<number>) => X,
  ): [Pipeline, X] {
    const schema = this.#schema, held = new Map<string, Shared>();
    try {
      const hold = (relation: Relation, key?: readonly number[]) => {
        const name = sharedName(relation, key);
        if (!held.has(name)) held.set(name, this.#share(relation, key));
      };
      for (const { table, key } of indexesFor(plan, parameters, schema)) hold(table, key);
      for (const node of nodesOf(plan)) {
        const relation = node.kind === "scan" ? schema.relation(node.table) : undefined;
        if (relation?.kind === "view") hold(relation);
      }
      const lookups = lookupsOf(plan, schema), isQuiet = this.#session.depth === 0;
      return this.#dataflow(name, (pipeline) =>
        finish(lower(pipeline.scope, plan, {
          parameters,
          table(name, columns) {
            const table = schema.relation(name)!;
            if (table.kind === "view") {
              return pipeline.import(held.get(sharedName(table))!).project(columns);
            }
            const start = isQuiet
              ? candidates(table, lookups.get(name), { parameters })
              : table.heap.committed();
            return pipeline.read(table, columns, start);
          },
          index(name, key) {
            const relation = schema.relation(name)!;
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

  #dataflow<X>(name: string, build: (pipeline: Pipeline) => X): [Pipeline, X] {
    let pipeline: Pipeline | undefined;
    this.#due = true;
    try {
      const made = this.worker.dataflow(
        (scope) => build(pipeline = new Pipeline(scope, this.#failures)),
        {
          name,
        },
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
      ? this.#dataflow(name, (to) => finish(to.read(relation, columns, relation.heap.committed())))
      : this.#build(name, (view as Query).plan, [], finish);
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

function range(length: number): number[] {
  return Array.from({ length }, (_, i) => i);
}

function kept(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(kept);
  return value instanceof Date ? new Date(value) : value;
}
