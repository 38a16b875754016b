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
import type { Operator } from "../../timely/graph/operator.ts";
import { Worker } from "../../timely/worker.ts";
import { writersOf } from "./arrangements.ts";
import { operatorsOf, stepsOf } from "../../operators/plan/steps.ts";

/** An operator's description, and what logs and its traces add to it. */
export interface OperatorStatistics extends Omit<OperatorDescription, "heldBy"> {
  /** What keeps its frontier behind. */
  readonly heldBy: readonly HolderDescription[];
  /** How many messages it has read since the monitor was made. */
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
    readonly operator: OperatorStatistics | null;
  };

/** Settings of a {@linkcode Monitor}. */
export interface MonitorOptions {
  /** Milliseconds between samples, on the watched worker's clock; by default 1,000. */
  readonly interval?: number;
}

// How many failed dataflows stay in view.
const FAILURES = 16;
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
export class Monitor implements Disposable {
  readonly #watched: Worker;
  readonly #interval: number;
  readonly #worker = new Worker();
  readonly #logger: Disposable;
  readonly #traffic = new WeakMap<Operator<unknown>, { messages: number; records: number }>();
  #failed: MonitorRow[][] = [];
  #queries: { input: Input<MonitorRow>; dataflow: Dataflow; rows: MonitorRow[] }[] = [];
  #cancel: (() => void) | undefined;

  /** Starts to watch `worker`. */
  constructor(worker: Worker, { interval = 1000 }: MonitorOptions = {}) {
    if (!(interval >= 1 && interval < 2 ** 31)) {
      throw new RangeError(
        `Cannot monitor a worker every ${interval} ms: the interval is from 1 to 2^31`,
      );
    }
    this.#watched = worker;
    this.#interval = interval;
    this.#logger = LogRegistry.of(worker).insert<never>(
      {
        name: `diagnostics/${monitors++}`,
        translate: (event) => {
          if (event.kind === "read") {
            const { operator } = event.port;
            let traffic = this.#traffic.get(operator);
            if (!traffic) this.#traffic.set(operator, traffic = { messages: 0, records: 0 });
            traffic.messages++;
            traffic.records += lengthOf(event.data);
          } else if (event.kind === "remove" && event.dataflow.failure) {
            this.#failed = [...this.#failed.slice(1 - FAILURES), this.#rowsOf(event.dataflow)];
          }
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
    this.#cancel = schedulerOf(this.#watched).timers.clock.after(
      this.#interval,
      () => this.sample(),
    );
    const rows = [...this.#failed, ...this.#watched.dataflows.map((d) => this.#rowsOf(d))].flat();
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
    this.#worker.dispose();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  #rowsOf(dataflow: Dataflow): MonitorRow[] {
    const { nodes, holders, ...summary } = describeDataflow(dataflow);
    const steps = stepsOf(dataflow);
    const statistics = (description: OperatorDescription, id: number): OperatorStatistics => {
      const operators = operatorsOf(steps[id]), writers = operators.flatMap(writersOf);
      const traffic = operators.flatMap((operator) => this.#traffic.get(operator) ?? []);
      const total = (of: (writer: typeof writers[0]) => number) =>
        writers.reduce((n, w) => n + of(w), 0);
      return {
        ...description,
        messages: traffic.reduce((n, { messages }) => n + messages, 0),
        records: traffic.reduce((n, { records }) => n + records, 0),
        heldBy: description.heldBy.map((at) => holders[at]),
        batches: total(({ trace }) => trace.storage.batches.length),
        unbatched: total(({ batcher }) => batcher.length),
        readers: total(({ trace }) => trace.readers.length),
      };
    };
    return [
      { kind: "dataflow", ...summary },
      ...nodes.map((node): MonitorRow => ({
        ...node,
        kind: "node",
        dataflow: dataflow.id,
        operator: node.operator && statistics(node.operator, node.id),
      })),
    ];
  }
}
