/**
 * The live queries of a database. Each is a dataflow of one worker, as is each index or view that
 * they share, but those that differ only in their parameters are one. A commit sends a table's
 * changes to the dataflows that read it; the others sleep.
 *
 * @module
 */

import { Contents } from "../../operators/views/contents.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import { Worker } from "../../timely/worker.ts";
import type { Schema } from "../database/schema.ts";
import type { Session } from "../database/session.ts";
import { Subscribers } from "../optimise/parameters.ts";
import type { SelectStmt } from "../parse/tree.ts";
import { explain } from "../plan/explain.ts";
import type { Query } from "../plan/plan.ts";
import { lookupsOf } from "../statements/lookup.ts";
import { sizeCheck } from "../statements/select.ts";
import { parameterConverter, wrongCount } from "../statements/statement.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { formatter } from "../types/text.ts";
import type { Cell, SqlType } from "../types/type.ts";
import { Builder } from "./builder.ts";
import { Deliveries } from "./deliveries.ts";
import { Demand } from "./demand.ts";
import { Families } from "./families.ts";
import { Family } from "./family.ts";
import { LiveQuery } from "./live_query.ts";
import { OwnCells, Result } from "./result.ts";
import { indexesFor, planLive, Premises } from "./sharing.ts";
import { Withheld } from "./withheld.ts";

/** What a live query runs on. */
interface Built {
  readonly premises: Premises;
  readonly family?: Family;
  stop(): void;
}

/** A live query. */
interface Running {
  readonly select: SelectStmt;
  readonly text: string;
  values: readonly unknown[];
  readonly result: Result;
  /** Absent while the query does not fit the schema. */
  built: Built | undefined;
}

interface Planned {
  readonly query: Query;
  readonly subscribers: Subscribers;
  readonly enums: readonly SqlType[];
  readonly convert: (values: readonly unknown[]) => Cell[];
  readonly version: number;
  readonly fits: () => boolean;
}

// How many subscribers may leave before their rows are freed at once.
const MOST_LEAVING = 64;

export class Dataflows {
  readonly worker: Worker = new Worker();
  readonly withheld: Withheld = new Withheld();
  readonly #host: Dataflow = this.worker.dataflow((scope) => scope.dataflow, { name: "database" });
  readonly #session: Session;
  readonly #schema: Schema;
  readonly #running = new Set<Running>();
  readonly #builder: Builder;
  readonly #families = new Families();
  readonly #deliveries = new Deliveries(() => this.#session.depth > 0);
  #plans = new WeakMap<SelectStmt, Planned>();
  // Whether the worker has anything to do.
  #due = false;
  // Whether a query that can be read has started anew, and so has no rows to show meanwhile.
  #isUrgent = false;
  // How many subscribers have left since the last commit.
  #leaving = 0;
  #willSweep = false;
  // How many asynchronous runs are under way.
  #yielding = 0;

  constructor(session: Session) {
    this.#session = session;
    this.#schema = session.schema;
    this.#builder = new Builder(this.worker, session);
  }

  /** Starts a live query on what has been committed. It is ready after the next `run`. */
  open<R>(
    text: string,
    select: SelectStmt,
    values: readonly unknown[],
    arrays: boolean,
  ): LiveQuery<R> {
    const planned = this.#plan(select), { redefined } = this.#session;
    const unsettled = redefined.length > 0 &&
      this.#premises(planned).names.find((name) => redefined.includes(name));
    if (unsettled) {
      const cause = `the definition of "${unsettled}" has yet to be committed`;
      throw new SqlError("55000", `Cannot start a live query: ${cause}`);
    }
    const result = new Result(this.#host, arrays);
    const running = { text, select, values, result, built: undefined };
    const cells = this.#start(running, planned);
    running.values = values.map((value, i) => kept(value, cells[i], planned.query.parameters[i]));
    this.#running.add(running);
    return new LiveQuery(result, this.#deliveries, () => {
      this.#close(running);
      if (this.#leaving >= MOST_LEAVING) this.wake();
      else if (this.#leaving > 0) this.#sweepSoon();
    });
  }

  explain(select: SelectStmt): string {
    const { query, subscribers } = this.#plan(select);
    if (subscribers.exprs.length === 0) return this.#explain(query);
    const demanded = new Set(this.#demands(select, query).keys());
    const alone = this.#explain(this.#planAnew(select, false).query);
    return `${alone}\nLive, for all subscribers:\n${
      this.#explain(query, demanded).replace(/^/gm, "  ")
    }`;
  }

  #explain(query: Query, demanded?: ReadonlySet<string>): string {
    const schema = this.#schema;
    const lookups = lookupsOf(query.plan, schema);
    const tree = explain(query, (plan) => {
      if (plan.kind !== "scan") return undefined;
      if (schema.relation(plan.table)?.kind === "view") return "shared view";
      if (demanded?.has(plan.table)) return "on demand";
      return lookups.has(plan.table) ? `lookup in ${lookups.get(plan.table)!.name}` : undefined;
    });
    const shared = indexesFor(query.plan, schema)
      .filter(({ table }) => !demanded?.has(table.name))
      .map(({ name, table }) => `Shares index ${name} of ${table.name}`);
    return [tree.trimEnd(), ...new Set(shared)].join("\n");
  }

  /** Sends the changes that were withheld during a transaction. */
  release(): void {
    if (this.withheld.isEmpty) return;
    this.withheld.send();
    this.#due = true;
  }

  /** Sends the changes that a transaction has made to a table. */
  publish(table: Table): void {
    if (table.readers.size === 0) return;
    const changes = table.heap.changes();
    this.#families.age();
    for (let i = 0; i < changes.length; i++) {
      for (const reader of table.readers) reader.send(changes[i]);
      this.#due = true;
    }
  }

  /** Brings every query up to date, and calls its listeners. */
  run(): void {
    if (!this.#begin()) return this.#deliveries.resume();
    try {
      this.worker.commit();
    } catch (error) {
      this.#absorb(error);
    }
    this.#session.clock.arm();
    this.#deliveries.resume();
  }

  /** The same, but it yields to the event loop every few milliseconds. */
  async runAsync(): Promise<void> {
    if (this.#isUrgent) return this.run();
    if (!this.#begin()) return this.#deliveries.resume();
    this.#yielding++;
    try {
      await this.worker.commitAsync();
    } catch (error) {
      this.#session.requireOpen("finish the work");
      this.#absorb(error);
    } finally {
      this.#yielding--;
    }
    this.#session.clock.arm();
    this.#deliveries.resume();
  }

  /** Runs them though nothing has been written. Work that is yielding is left to finish instead. */
  wake(): void {
    if (this.#yielding > 0) return;
    this.#due = true;
    this.run();
  }

  /** Starts anew the queries that a change to these definitions has left behind. */
  replan(names: ReadonlySet<string>): void {
    this.#plans = new WeakMap();
    this.#builder.review();
    const isTouched = (premises: Premises) => premises.names.some((name) => names.has(name));
    const hasNewType = [...names].some((name) => this.#schema.enums.has(name));
    this.#families.closeIf(({ premises }) => hasNewType || isTouched(premises));
    for (const running of this.#running) {
      const { built, select } = running;
      if (built && !isTouched(built.premises)) continue;
      this.#restart(running, () => {
        const planned = this.#plan(select);
        return built?.premises.hold ? undefined : planned;
      });
    }
  }

  dispose(): void {
    for (const running of this.#running) this.#close(running);
    this.#families.closeIf(() => true);
    this.worker.dispose();
    this.#leaving = 0;
    this.#due = false;
  }

  // Not at once, as the next page may be about to open; but no later write should pay for it.
  #sweepSoon(): void {
    if (this.#willSweep) return;
    this.#willSweep = true;
    queueMicrotask(() => {
      this.#willSweep = false;
      if (this.#leaving > 0) this.wake();
    });
  }

  // Tells whether there is work. It then counts as done, so a read does not take over what yields.
  #begin(): boolean {
    const { clock, depth, closed } = this.#session;
    if (closed || !this.#due && !clock.isAhead) return false;
    if (depth === 0) clock.advance();
    this.#due = this.#isUrgent = false;
    this.#leaving = 0;
    return true;
  }

  #close(running: Running): void {
    if (!this.#running.delete(running)) return;
    running.result.dispose();
    running.built?.stop();
    running.built = undefined;
  }

  // A dataflow that has failed has told its own query. If it had several, one may be to blame, as
  // for a loop with no end, so each is tried alone.
  #absorb(error: unknown): void {
    const errors = error instanceof AggregateError ? error.errors : [error];
    if (!errors.every((each) => this.#builder.failures.has(each))) throw error;
    for (const running of this.#running) {
      if (!running.built?.family?.hasFailed) continue;
      this.#restart(running, () => this.#planAnew(running.select, false));
    }
    this.run();
  }

  #plan(select: SelectStmt): Planned {
    const known = this.#plans.get(select);
    if (known?.version === this.#schema.version && known.fits()) return known;
    const planned = this.#planAnew(select, true);
    this.#plans.set(select, planned);
    return planned;
  }

  #planAnew(select: SelectStmt, shares: boolean): Planned {
    const schema = this.#schema, { version } = schema, subscribers = new Subscribers();
    schema.mentioned.clear();
    const query = planLive(select, schema, schema, shares ? subscribers : undefined);
    const enums = [...schema.mentioned].map((name) => schema.enums.get(name)!);
    const convert = parameterConverter(query), fits = sizeCheck(query.plan, schema);
    return { query, subscribers, enums, convert, version, fits };
  }

  #premises({ query, enums }: Planned): Premises {
    return new Premises(query.relations, this.#schema, enums);
  }

  // Gives the cells of the parameters.
  #start(running: Running, planned: Planned): Cell[] {
    const { text, values, result } = running, { query, subscribers } = planned;
    const parameters = planned.convert(values);
    if (parameters.length < values.length) throw wrongCount(parameters.length, values.length);
    this.#due = true;
    if (subscribers.exprs.length > 0) {
      // A page of no rows reads none, so it must not share the errors of its list.
      if (subscribers.isEmptyPage(parameters)) {
        return this.#start(running, this.#planAnew(running.select, false));
      }
      this.#join(running, planned, parameters);
      return parameters;
    }
    const [pipeline, contents] = this.#builder.build(text, query.plan, parameters, (rows) => {
      return new Contents(rows.inFields().flow) as Contents<Cell[], number, number>;
    });
    running.built = { premises: this.#premises(planned), stop: () => pipeline.dispose() };
    result.attach(new OwnCells(contents), query);
    return parameters;
  }

  #join(running: Running, planned: Planned, parameters: readonly Cell[]): void {
    const { query, subscribers } = planned;
    const { text } = running, fixed = [...subscribers.fixed].flatMap((i) => [i, parameters[i]]);
    const family = this.#families.take([text, ...fixed], (old) => old.query === query, () => {
      const premises = this.#premises(planned);
      const family = new Family(query, subscribers, premises, this.#demands(running.select, query));
      [family.pipeline] = this.#builder.build(
        text,
        query.plan,
        parameters,
        (rows) => family.serve(rows),
        family,
      );
      return family;
    });
    for (const demand of family.demands.values()) {
      if (this.#session.depth > 0 || !demand.widen({ parameters })) {
        demand.complete(() => this.#builder.shown(demand.table));
      }
    }
    const slice = family.join(parameters),
      stop = () => {
        family.leave(slice);
        this.#families.release(family);
        this.#leaving++;
      };
    running.built = { premises: family.premises, family, stop };
    running.result.attach(slice, family.query);
  }

  // The tables that one subscriber alone would read through an index, where that is for its parameters.
  #demands(select: SelectStmt, { plan }: Query): Map<string, Demand> {
    const schema = this.#schema, fixed = lookupsOf(plan, schema);
    const lookups = [...lookupsOf(this.#planAnew(select, false).query.plan, schema)];
    return new Map(
      lookups.filter(([name]) => !fixed.has(name))
        .map(([name, lookup]) => [name, new Demand(schema.table(name), lookup)]),
    );
  }

  #restart(running: Running, plan: () => Planned | undefined): void {
    const { built, result } = running;
    try {
      const planned = plan();
      if (planned === undefined) return;
      result.detach();
      this.#start(running, planned);
    } catch (error) {
      result.detach(error as Error);
      running.built = undefined;
    }
    built?.stop();
    this.#due = this.#isUrgent = true;
  }
}

// A parameter is converted again after a change of schema, when the caller's object may have changed.
function kept(value: unknown, cell: Cell, type: SqlType): unknown {
  if (value instanceof Date) return new Date(value);
  return typeof value === "object" && cell !== null ? formatter(type)(cell) : value;
}
