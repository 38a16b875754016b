import type { Minimal } from "../../lattice/minimal.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { MaintenanceTask } from "../../timely/scheduler/maintenance.ts";
import { blame } from "../../timely/errors.ts";
import { entryOf, type Operator } from "../../timely/graph/operator.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import type { Batch } from "../../trace/batch.ts";
import { Batcher } from "../../trace/batcher.ts";
import { type Format, hashed, type Layout } from "../../trace/layout.ts";
import { Draft, PagedTrace } from "../../trace/paging/paged_trace.ts";
import { Pager } from "../../trace/paging/pager.ts";
import type { Storage } from "../../trace/spine.ts";
import { Trace } from "../../trace/trace.ts";
import type { Arrangement } from "../plan/flow.ts";
import type { OutputPort } from "../../timely/graph/port.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";

/** How an arrangement is stored. */
export interface ArrangeOptions<K, V, T, W> {
  /** The operator's name in errors and diagnostics. */
  readonly name?: string;
  /** The order of keys; by default `hashed`. */
  readonly layout?: Layout;
  /** Makes the storage; by default a `Spine`. */
  storage?(format: Format<T, W>): Storage<K, V, T, W>;
}

/** The output side of an operator that builds a trace: it seals batches, stores and sends them. */
export class TraceWriter<K, V, T, W> implements MaintenanceTask {
  /** Where the operator puts its updates; it must hold the batcher's frontier on `output`. */
  readonly batcher: Batcher<K, V, T, W>;
  /** What has been sealed. */
  readonly trace: Trace<K, V, T, W>;
  /** Where batches are sent. */
  readonly output: OutputPort<Batch<K, V, T, W>, T>;
  /** The operator's result. */
  readonly arrangement: Arrangement<K, V, T, W>;
  /** Whether it waits among the worker's maintenance tasks. */
  queued = false;
  readonly #operator: Operator<T>;
  // Under a memory budget, it holds the batcher's pages.
  readonly #draft: Draft<T, W> | undefined;
  // Whether a batch has come since its last maintenance.
  #busy = false;

  /** Adds an output to `operator`. */
  constructor(operator: Operator<T>, weights: Algebra<W>, options: ArrangeOptions<K, V, T, W>) {
    const { dataflow, scope: { lattice } } = this.#operator = operator, { worker } = dataflow;
    const layout = options.layout ?? hashed,
      format = { lattice, weights, layout, worker, origin: operator.node };
    const { store, maintenance } = schedulerOf(worker);
    const pager = store instanceof Pager ? store : undefined;
    entryOf(operator).parts.push(this);
    const trace = this.trace = pager
      ? new PagedTrace(pager, format, options.storage)
      : new Trace(format, options.storage?.(format));
    // V8 would keep a function written straight into a field, and the graph with it, as long-lived.
    const queue = () => maintenance.add(this);
    trace.onChange = queue;
    this.#draft = pager && new Draft(pager, format);
    this.batcher = new Batcher(this.#draft?.format ?? format);
    this.output = operator.addOutput();
    this.arrangement = {
      stream: this.output.stream,
      weights,
      layout,
      reader() {
        graphOf(dataflow).requireBuilding(`take a reader of "${operator.name}"`);
        return trace.reader();
      },
    };
  }

  /** Seals and sends all that is not beyond `upper`. Returns false if it had to pause. */
  seal(upper: Minimal<T>): boolean {
    const { batcher, trace } = this, { budget } = this.#operator;
    for (let batch; (batch = batcher.sealNext(upper, budget));) {
      this.#busy = true;
      trace.seal(batch.lower);
      trace.insert(batch, batcher.time, budget);
      this.output.send(batcher.time, batch);
      this.#draft?.release();
    }
    if (!batcher.paused) this.#draft?.release();
    trace.seal(batcher.upper);
    return !batcher.paused;
  }

  /** The pages of its trace. */
  get state(): unknown {
    return this.trace.storage.batches.map(({ pages }) => pages);
  }

  /** How many updates it holds. */
  get rows(): number {
    return this.trace.length + this.batcher.length;
  }

  /** Merges in a spare moment. */
  tidy(fuel: number): number {
    const work = this.#exert(fuel, !this.#busy);
    if (work === 0 && this.#busy) {
      // If no batch comes before the next visit, the trace counts as idle.
      this.#busy = false;
      schedulerOf(this.#operator.dataflow.worker).maintenance.add(this);
    }
    return work;
  }

  /** Merges what later batches would otherwise pay for. */
  tidyDue(fuel: number): number {
    return this.#exert(fuel, false);
  }

  /** Ends the trace as its operator is released: as incomplete, unless all was sealed. */
  release(): void {
    this.#draft?.release();
    if (this.trace.upper.length === 0 || !this.trace.isFollowed) return;
    const { name, failure } = this.#operator.dataflow;
    const what = failure ? `has failed. ${failure.message}` : "has been disposed of";
    this.trace.fail(new Error(`Its source, dataflow "${name}", ${what}`, { cause: failure }));
  }

  // A merge that has thrown has lost its place, so none goes on; its inputs stay in the trace.
  #exert(fuel: number, idle: boolean): number {
    const { trace } = this, { node } = this.#operator, dataflow = graphOf(this.#operator.dataflow);
    if (trace.failure) return 0;
    try {
      const start = dataflow.stopwatch.start(fuel), work = trace.exert(fuel, idle);
      dataflow.stopwatch.stop(start, node);
      return work;
    } catch (cause) {
      const error = blame(node, cause);
      dataflow.fail(error);
      dataflow.scheduler.report(error);
      if (!trace.failure) trace.fail(error);
      return 0;
    }
  }
}
