import {
  advanceBy,
  frontierLessEqual,
  isBeyond,
  type Minimal,
  minimalOf,
  NO_TIMES,
} from "../../lattice/minimal.ts";
import { show } from "../../data/values/mod.ts";
import { Operator } from "../../timely/graph/operator.ts";
import type { GraphNode, Scope } from "../../timely/graph/scope.ts";
import { Batch } from "../../trace/batch.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { FrontierView } from "../../trace/trace_view.ts";
import type { Arrangement } from "../plan/flow.ts";
import { ErrorLog, type ErrorRecord } from "../errors/log.ts";
import { requireOptions } from "../../data/options.ts";
import type { OutputPort } from "../../timely/graph/port.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";
import type { TraceFormat } from "../../trace/trace.ts";

/** Settings of an import. */
export interface ImportOptions<T> {
  /** The operator's name in errors and diagnostics. */
  readonly name?: string;
  /**
   * Earlier times appear advanced to this frontier; by default the reader's logical hold. With
   * "raw" they appear as compaction happens to have left them.
   */
  readonly since?: readonly T[] | "raw";
  /** Updates beyond this frontier are left out, and the import closes there; by default never. */
  readonly until?: readonly T[];
}

/** Brings a trace into a dataflow: first the batches that it holds, then those that follow. */
export class Import<K, V, T, W> extends Operator<T> {
  /** The trace in the new dataflow. */
  readonly arrangement: Arrangement<K, V, T, W>;
  /** What writes the trace, if an operator does. */
  readonly origin: GraphNode | undefined;
  readonly #output: OutputPort<Batch<K, V, T, W>, T>;
  readonly #view: FrontierView<K, V, T, W>;
  // Keeps the trace as it is until the operators that follow have their own readers.
  readonly #reader: TraceReader<K, V, T, W>;
  readonly #unlisten: () => void;
  readonly #unfollow: (() => void) | undefined;
  #waiting: [Batch<K, V, T, W>, T][];
  #upper: Minimal<T>;
  // While its dataflow sleeps, it does not hear of times that pass with no batch.
  #resume: (() => void) | undefined = undefined;
  #failure: Error | undefined = undefined;

  /** Imports through a clone of `source`, which stays the caller's. */
  constructor(scope: Scope<T>, source: TraceReader<K, V, T, W>, options: ImportOptions<T> = {}) {
    requireOptions("import a trace", options, ["name", "since", "until"]);
    const format: TraceFormat<T, W> = source.format;
    const { lattice, weights, layout } = format, { name = "import" } = options;
    if (lattice.name !== scope.lattice.name) {
      throw new TypeError(
        `Cannot import a trace into ${scope.description}: its times are ${lattice.name}, not ${scope.lattice.name}`,
      );
    }
    const { worker = scope.worker } = format;
    if (worker !== scope.worker && worker.peers + scope.worker.peers > 2) {
      throw new TypeError(
        `Cannot import a trace into ${scope.description}: it is another worker's, and each worker of a group must import its own share`,
      );
    }
    const view = viewOf(source, options), held = source.batchesThrough().map((b) => view.batch(b));
    super(scope, name, true);
    this.#view = view;
    const reader = this.#reader = view.reader(source.clone(true));
    this.#upper = scope.start;
    this.#waiting = reaching(held, reader.upper).map((batch) => [batch, lattice.minimum]);
    this.#output = this.addOutput();
    this.#output.hold(scope.start);
    this.#unlisten = reader.listen({
      batch: (batch, time) => {
        this.#waiting.push([batch, time]);
        graphOf(this.dataflow).wake();
      },
      upper: (upper) => this.#follow(upper),
      pause: (resume) => graphOf(this.dataflow).asleep && (this.#resume = resume, true),
      fail: (error) => {
        this.#failure = error;
        graphOf(this.dataflow).wake();
        this.activate();
      },
    });
    this.#follow(reader.upper);
    if (format.worker === scope.worker && worker.peers === 1) {
      this.passive = view.until.length === 0;
      graphOf(this.dataflow).clocked.push({ port: this.#output, catchUp: () => this.#catchUp() });
    }
    const origin = this.origin = format.origin as GraphNode | undefined;
    this.#unfollow = origin &&
      ErrorLog.of(origin.scope.dataflow).follow(origin, (record) => this.#inherit(record));
    this.arrangement = {
      stream: this.#output.stream,
      weights,
      layout,
      reader: () => {
        graphOf(this.dataflow).requireBuilding(`take a reader of "${name}"`);
        return reader.clone();
      },
    };
  }

  /** Ends this import alone: its stream closes after what it has received so far. */
  close(): void {
    if (this.#upper.length === 0) return;
    this.#upper = NO_TIMES;
    this.#view.detach();
    graphOf(this.dataflow).wake();
    this.activate();
  }

  /** Sends what has come, and follows the trace's upper. */
  run(): void {
    if (this.#failure && this.#upper.length > 0) throw this.#failure;
    this.#reader.dispose();
    if (this.#waiting.length > 0) {
      const waiting = this.#waiting, { lattice } = this.scope, { held } = this.#output;
      this.#waiting = [];
      for (const [batch, time] of waiting) {
        // A writer outside any dataflow may give a time before the one held here.
        this.#output.send(held.length === 1 ? lattice.join(time, held[0]) : time, batch);
      }
    }
    this.#output.hold(this.#upper);
  }

  /** Stops listening. */
  override release(): void {
    this.#unlisten();
    this.#unfollow?.();
    this.#reader.dispose();
    this.#waiting = [];
  }

  // An error of the source is one here too, over the times that the import shows.
  #inherit({ origin, row, time, weight, cause }: ErrorRecord): void {
    const { lattice, since, until } = this.#view, shown = advanceBy(lattice, time as T, since);
    if (isBeyond(lattice, until, shown)) return;
    graphOf(this.dataflow).wake();
    const { node } = this, at = this.scope.rootTime(shown);
    ErrorLog.of(this.dataflow).add({ origin, node, row, time: at, weight, cause });
  }

  #catchUp(): void {
    const resume = this.#resume;
    this.#resume = undefined;
    resume?.();
  }

  #follow(upper: Minimal<T>): void {
    const { lattice, until } = this.#view;
    if (upper.length > 0 && frontierLessEqual(lattice, until, upper)) return this.close();
    this.#upper = upper;
    if (graphOf(this.dataflow).asleep) graphOf(this.dataflow).wake();
    this.activate();
  }
}

function viewOf<K, V, T, W>(
  { format, logical }: TraceReader<K, V, T, W>,
  { since = logical, until = NO_TIMES }: ImportOptions<T>,
): FrontierView<K, V, T, W> {
  const { lattice } = format;
  const frontier = (times: readonly T[]) => {
    for (const time of times) lattice.validate?.(time);
    return minimalOf(lattice, times);
  };
  if (since === "raw") return new FrontierView(format, NO_TIMES, frontier(until));
  const view = new FrontierView<K, V, T, W>(format, frontier(since), frontier(until));
  if (frontierLessEqual(lattice, logical, view.since)) return view;
  throw new RangeError(
    `Cannot import a trace since ${show(since)}: its history is only kept since ${show(logical)}`,
  );
}

// The non-empty batches, the last reaching to `upper`: the new readers can cut there and no earlier.
function reaching<K, V, T, W>(all: Batch<K, V, T, W>[], upper: Minimal<T>): Batch<K, V, T, W>[] {
  const batches = all.filter((batch) => batch.length > 0), last = batches.pop();
  if (last) batches.push(new Batch(last.lower, upper, last.since, last.times, last.pages));
  return batches;
}
