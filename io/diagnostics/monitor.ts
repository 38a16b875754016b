import type { Collection } from "../../operators/collection.ts";
import { Input } from "../../operators/inputs/input.ts";
import {
  type DataflowDescription,
  describeDataflow,
  type HolderDescription,
  type NodeDescription,
  type OperatorDescription,
} from "../../operators/plan/description.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { lengthOf } from "../../timely/builders/ports.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import { LogRegistry } from "../../timely/logging/registry.ts";
import { Worker } from "../../timely/worker.ts";
import { writersOf } from "./arrangements.ts";
import { operatorsOf, type Step, stepsOf } from "../../operators/plan/steps.ts";
import { show } from "../../data/values/mod.ts";
import { runsOn } from "../../timely/logging/watched.ts";
import type { WorkerEvent } from "../../timely/logging/events.ts";
import { Resource } from "../../data/resource.ts";

/** An operator's description, and what logs and its traces add to it. */
export interface OperatorStatistics extends Omit<OperatorDescription, "heldBy"> {
  /** What keeps its frontier behind. */
  readonly heldBy: readonly HolderDescription[];
  /** How many messages the steps that it reads have sent since the monitor was made. */
  readonly messages: number;
  /** How many records those had. */
  readonly records: number;
  /** How many batches its traces hold. */
  readonly batches: number;
  /** How many of its `rows` wait to be put in a batch. */
  readonly unbatched: number;
  /** How many readers its traces have. */
  readonly readers: number;
}

/** A record of a {@linkcode Monitor}: a dataflow with its channels, or one of its nodes. */
export type MonitorRow =
  | Omit<DataflowDescription, "nodes" | "holders"> & { readonly kind: "dataflow" }
  | Omit<NodeDescription, "operator"> & {
    readonly kind: "node";
    readonly dataflow: number;
    /** How many updates the steps that it reads have sent since the monitor was made. */
    readonly recordsIn: number;
    readonly operator: OperatorStatistics | null;
  };

/** Settings of a {@linkcode Monitor}. */
export interface MonitorOptions {
  /** Milliseconds between samples, on the watched worker's clock; by default 1,000. */
  readonly interval?: number;
}

/** A worker, or something that runs on one, as a `Database` does. */
export type Watchable = Worker | { readonly [runsOn]: Worker };

interface Traffic {
  messages: number;
  records: number;
}

// How many dataflows that have finished or failed stay in view.
const ENDED = 16;
let monitors = 0;

/**
 * The dataflows and operators of a worker as a live collection, which is queried on a worker of
 * its own. It takes samples, between steps, only while it has a query.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 * import { Monitor } from "@tideline/dataflow/io";
 *
 * using worker = new Worker();
 * using monitor = new Monitor(worker);
 * const names = monitor.query((rows) =>
 *   rows.filter((row) => row.kind === "dataflow").map((row) => row.name).view()
 * );
 * worker.dataflow((scope) => new Input(scope), { name: "orders" });
 * monitor.sample();
 * assert.deepEqual([...names.entries()], [["orders", 1]]);
 * ```
 */
export class Monitor extends Resource {
  /** The worker that it watches. */
  readonly watched: Worker;
  /** Milliseconds between samples. */
  readonly interval: number;
  readonly #worker = new Worker();
  readonly #logger: Disposable;
  // Each dataflow's steps, and what those that have a stream have sent.
  readonly #watching = new Map<Dataflow, { steps: Step[]; stops: (() => void)[] }>();
  readonly #sent = new WeakMap<Step, Traffic>();
  #ended: MonitorRow[][] = [];
  #queries: { input: Input<MonitorRow>; dataflow: Dataflow; rows: MonitorRow[] }[] = [];
  #cancel: (() => void) | undefined;

  /** Starts to watch a worker or a database. */
  constructor(subject: Watchable, { interval = 1000 }: MonitorOptions = {}) {
    super();
    const worker = subject instanceof Worker ? subject : subject?.[runsOn];
    if (!worker) {
      throw new TypeError(`Cannot monitor ${show(subject)}: it is neither a Worker nor a Database`);
    }
    if (!(interval >= 1 && interval < 2 ** 31)) {
      throw new RangeError(
        `Cannot monitor a worker every ${interval} ms: the interval is from 1 to 2^31`,
      );
    }
    this.watched = worker;
    this.interval = interval;
    this.#logger = LogRegistry.of(worker).insert<never>(
      {
        name: `diagnostics/${monitors++}`,
        translate: (event: WorkerEvent) => {
          if (event.kind === "install") this.#count(event.dataflow);
          else if (event.kind === "remove") this.#end(event.dataflow);
        },
      },
      () => {},
      { existing: true },
    );
  }

  /** Builds a query over the rows and takes a sample. `rows.scope.dataflow.dispose()` ends it. */
  query<R>(build: (rows: Collection<MonitorRow>) => R): R {
    const result = this.#worker.dataflow((scope) => {
      const input = new Input<MonitorRow>(scope, { name: "diagnostics" });
      this.#queries.push({ input, dataflow: scope.dataflow, rows: [] });
      return build(input.collection);
    });
    this.sample();
    return result;
  }

  /** Brings every query up to date now, without waiting for the interval. */
  sample(): void {
    this.#cancel?.();
    this.#queries = this.#queries.filter(({ dataflow }) => dataflow.state === "running");
    if (this.#queries.length === 0) return;
    this.#cancel = schedulerOf(this.watched).timers.clock.after(
      this.interval,
      () => this.sample(),
    );
    const rows = [...this.#ended, ...this.watched.dataflows.map((d) => this.#rowsOf(d))].flat();
    for (const query of this.#queries) {
      for (const row of query.rows) query.input.remove(row);
      for (const row of query.rows = rows) query.input.insert(row);
    }
    this.#worker.commit();
  }

  /** Stops watching, and ends every query. */
  dispose(): void {
    this.#cancel?.();
    this.#logger[Symbol.dispose]();
    for (const { stops } of this.#watching.values()) for (const stop of stops) stop();
    this.#watching.clear();
    this.#worker.dispose();
  }

  #count(dataflow: Dataflow): void {
    const steps = stepsOf(dataflow), stops: (() => void)[] = [];
    this.#watching.set(dataflow, { steps, stops });
    for (const step of steps.filter(({ streams }) => streams)) {
      const sent = { messages: 0, records: 0 };
      const count = (_time: unknown, data: unknown) => {
        sent.messages++;
        sent.records += lengthOf(data);
      };
      this.#sent.set(step, sent);
      for (const stream of step.streams!) stops.push(stream.observe(count));
    }
  }

  #end(dataflow: Dataflow): void {
    if (dataflow.state !== "disposed") {
      this.#ended = [...this.#ended.slice(1 - ENDED), this.#rowsOf(dataflow)];
    }
    this.#watching.delete(dataflow);
  }

  #received({ inputs }: Step): Traffic {
    const all = inputs.map((input) => this.#sent.get(input) ?? this.#received(input));
    const total = (of: keyof Traffic) => all.reduce((sum, sent) => sum + sent[of], 0);
    return { messages: total("messages"), records: total("records") };
  }

  #rowsOf(dataflow: Dataflow): MonitorRow[] {
    const { nodes, holders, ...summary } = describeDataflow(dataflow),
      { steps } = this.#watching.get(dataflow)!;
    const rows = nodes.map(({ operator, ...node }): MonitorRow => {
      const traffic = this.#received(steps[node.id]),
        writers = operatorsOf(steps[node.id]).flatMap(writersOf);
      const total = (of: (writer: typeof writers[0]) => number) =>
        writers.reduce((n, w) => n + of(w), 0);
      const statistics = operator && {
        ...operator,
        ...traffic,
        heldBy: operator.heldBy.map((at) => holders[at]),
        batches: total(({ trace }) => trace.storage.batches.length),
        unbatched: total(({ batcher }) => batcher.length),
        readers: total(({ trace }) => trace.readers.length),
      };
      return {
        ...node,
        kind: "node",
        dataflow: dataflow.id,
        recordsIn: traffic.records,
        operator: statistics,
      };
    });
    return [{ kind: "dataflow", ...summary }, ...rows];
  }
}
