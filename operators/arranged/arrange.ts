import type { FieldOrders } from "../../data/values/field_orders.ts";
import { Operator } from "../../timely/graph/operator.ts";
import { refinementOf, type Scope } from "../../timely/graph/scope.ts";
import { type Batch, KeyWalk } from "../../trace/batch.ts";
import { EnteredView, type TraceView } from "../../trace/trace_view.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { NO_TIMES, sameFrontier } from "../../lattice/minimal.ts";
import type { Arrangement, Flow, Keying } from "../plan/flow.ts";
import { type ArrangeOptions, TraceWriter } from "./trace_writer.ts";
import { CHUNK } from "../../data/columns/column.ts";
import type { Format } from "../../trace/layout.ts";
import { Merger } from "../../trace/merger.ts";
import { alike, ordersFor } from "../linear/alike.ts";
import { inColumns } from "../linear/stages.ts";
import type { InputPort, OutputPort } from "../../timely/graph/port.ts";
import { byKey } from "../linear/exchange.ts";

class Arrange<K, V, T, W> extends Operator<T> {
  readonly writer: TraceWriter<K, V, T, W>;
  readonly #orders: FieldOrders | undefined;
  readonly #input: InputPort<Updates<unknown, T, W>, T>;

  constructor(
    flow: Flow<unknown, T, W>,
    name: string,
    options: ArrangeOptions<K, V, T, W>,
  ) {
    const { stream, weights } = flow;
    super(stream.scope, name, true);
    this.passive = true;
    this.#orders = ordersFor(flow);
    this.#input = this.addInput(stream, byKey, (updates) => updates.packed());
    this.writer = new TraceWriter(this, weights, options);
  }

  run(): void {
    const input = this.#input, { writer } = this, { batcher } = writer;
    for (let updates = input.next(); updates; updates = input.next()) {
      batcher.push(alike(updates, this.#orders).boxed());
    }
    if (!writer.seal(input.frontier)) this.activate();
    writer.output.hold(batcher.frontier);
  }

  override release(): void {
    this.writer.release();
  }

  override get state(): unknown {
    return this.writer.state;
  }

  override get rows(): number {
    return this.writer.rows;
  }
}

/** Indexes `[key, value]` records by key, or any records by themselves and with no values. */
export function arrange<K, V, T, W>(
  flow: Flow<unknown, T, W>,
  keying: Keying,
  options: ArrangeOptions<K, V, T, W> = {},
): Arrangement<K, V, T, W> {
  const { name = "arrange" } = options;
  return new Arrange(inColumns(flow, keying, name), name, options).writer.arrangement;
}

/** Brings an arrangement into a nested scope, sharing its rows; by default at the first round. */
export function enterArrangement<K, V, T, U, W>(
  outer: Arrangement<K, V, T, W>,
  inner: Scope<U>,
  view: TraceView<K, V, T, U, W> = new EnteredView(
    refinementOf(inner, outer.stream.scope, "enter"),
  ),
): Arrangement<K, V, U, W> {
  return {
    stream: outer.stream.enter(inner, (batch) => view.batch(batch)),
    weights: outer.weights,
    layout: outer.layout,
    reader: () => view.reader(outer.reader()),
  };
}

/** Writes the records that one row of an arrangement stands for. */
export type RowWriter<K, V, D, T, W> = (
  out: UpdatesBuilder<D, T, W>,
  key: K,
  value: V,
  weight: W,
  time: T,
) => void;

// An operator, and not a stage, so that it can pause within a large batch.
class Flatten<K, V, D, T, W> extends Operator<T> {
  readonly output: OutputPort<Updates<D, T, W>, T>;
  readonly #input: InputPort<Batch<K, V, T, W>, T>;
  readonly #write: RowWriter<K, V, D, T, W>;
  readonly #out: UpdatesBuilder<D, T, W>;
  readonly #format: Format<T, W>;
  // An import starts with history, in which rows that have long gone still cancel across batches.
  #history: Batch<K, V, T, W>[] = [];
  #merger: Merger<K, V, T, W> | undefined = undefined;
  #walk: KeyWalk<K, V, T, W> | undefined = undefined;
  #row = 0;

  constructor(
    { stream, weights, layout }: Arrangement<K, V, T, W>,
    name: string,
    write: RowWriter<K, V, D, T, W>,
  ) {
    super(stream.scope, name, true);
    this.passive = true;
    this.#write = write;
    this.#format = { lattice: this.scope.lattice, weights, layout };
    const input = this.#input = this.addInput(stream);
    const output = this.output = this.addOutput();
    this.#out = new UpdatesBuilder(this.scope.lattice, (rows) => output.send(input.time, rows));
  }

  run(): void {
    while (true) {
      if (this.#walk === undefined) {
        const batch = this.#next();
        if (this.#merger) break;
        if (batch === undefined) return this.output.hold(NO_TIMES);
        this.#walk = new KeyWalk(batch);
        this.#out.expect(batch.length);
      }
      const finished = this.#writeRows(this.#walk);
      this.#out.flush();
      if (!finished) break;
      this.#walk = undefined;
    }
    this.output.hold([this.#input.time]);
    this.activate();
  }

  // The next batch, unless there is none or a merge has paused.
  #next(): Batch<K, V, T, W> | undefined {
    const input = this.#input, history = this.#history, { start, lattice } = this.scope;
    const isHistory = (batch?: Batch<K, V, T, W>) =>
      batch && !sameFrontier(lattice, batch.since, start);
    if (history.length === 0 && !this.#merger) {
      const first = input.next();
      if (!isHistory(first)) return first;
      history.push(first!);
      while (isHistory(input.peekAt(input.time))) history.push(input.next()!);
    }
    while (true) {
      const merger = this.#merger ??= new Merger(this.#format, history.splice(-32), start);
      while (!merger.result) if (this.budget.spend(merger.work(CHUNK)) && !merger.result) return;
      this.#merger = undefined;
      if (history.length === 0) return merger.result;
      history.push(merger.result);
    }
  }

  #writeRows(walk: KeyWalk<K, V, T, W>): boolean {
    for (; !walk.done; walk.step()) if (!this.#writeKey(walk)) return false;
    return true;
  }

  // Apart from the loop over keys, or V8 would leave its compiled code after each long key.
  #writeKey({ page, key, start, end, batch: { times } }: KeyWalk<K, V, T, W>): boolean {
    const out = this.#out, write = this.#write, { budget } = this;
    for (let row = start + this.#row; row < end;) {
      const time = times[page.time(row)];
      write(out.at(time), key, page.value(row), page.weight(row++), time);
      if (!budget.spend(1)) continue;
      this.#row = row - start;
      return false;
    }
    this.#row = 0;
    return true;
  }
}

/** The updates of an arrangement, each turned into records by `write`. */
export function flatten<K, V, D, T, W>(
  arrangement: Arrangement<K, V, T, W>,
  write: RowWriter<K, V, D, T, W>,
  name = "flatten",
): Flow<D, T, W> {
  const { stream } = new Flatten(arrangement, name, write).output;
  return { stream, weights: arrangement.weights, settled: true };
}

/** The `[key, value]` records of an arrangement. */
export function pairsOf<K, V, T, W>(arrangement: Arrangement<K, V, T, W>): Flow<[K, V], T, W> {
  return flatten(arrangement, (out, key, value, weight) => out.pushPair(key, value, weight));
}

/** The keys of an arrangement, as records. */
export function recordsOf<K, V, T, W>(arrangement: Arrangement<K, V, T, W>): Flow<K, T, W> {
  return flatten(arrangement, (out, key, _value, weight) => out.push(key, weight));
}
