/**
 * Invariant: the output trace is the reduction of the input at every time not beyond its upper.
 * Each later time at which a key may need a correction is at or after one that is deferred for that
 * key, or one in an unread batch; the operator holds the least deferred times.
 *
 * @module
 */

import { FieldOrders } from "../../data/values/field_orders.ts";
import {
  joinFrontiers,
  meetFrontiers,
  type Minimal,
  NO_TIMES,
  withTime,
} from "../../lattice/minimal.ts";
import { equals } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { Operator } from "../../timely/graph/operator.ts";
import { type Batch, KeyWalk } from "../../trace/batch.ts";
import { Batcher } from "../../trace/batcher.ts";
import { newColumn } from "../../data/columns/column.ts";
import { compareKeys } from "../../trace/layout.ts";
import { GROUP, KeyGroup } from "../../trace/lookup.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { UpdatesBuilder } from "../../trace/updates.ts";
import type { Arrangement } from "../plan/flow.ts";
import { KeyReducer } from "./key_reducer.ts";
import { type ArrangeOptions, TraceWriter } from "./trace_writer.ts";
import { GroupErrors } from "../errors/groups.ts";
import { alike } from "../linear/alike.ts";
import { reducer, type Reduction, type Weighted } from "./reduction.ts";
import type { InputPort } from "../../timely/graph/port.ts";

type Walk<K, T> = KeyWalk<K, unknown, T, unknown>;

class Reduce<K, V, O, T, W, X> extends Operator<T> {
  readonly writer: TraceWriter<K, O, T, X>;
  readonly #input: InputPort<Batch<K, V, T, W>, T>;
  readonly #inputReader: TraceReader<K, V, T, W>;
  readonly #outputReader: TraceReader<K, O, T, X>;
  readonly #deferred: Batcher<K, undefined, T, number>;
  readonly #newlyDeferred: UpdatesBuilder<unknown, T, number>;
  readonly #corrections: UpdatesBuilder<unknown, T, X>;
  readonly #reducer: KeyReducer<K, V, O, T, W, X>;
  // The round under way: its phase, where it ends, its keys, and the least times of their seeds.
  #phase: "idle" | "collect" | "reduce" | "seal" = "idle";
  #upper: Minimal<T>;
  #walks: Walk<K, T>[] = [];
  #working: Minimal<T> = NO_TIMES;
  // The keys that have been looked up, which is next, and where each one's seeds end.
  readonly #group = new KeyGroup<K>();
  #next = 0;
  #seeds: T[] = newColumn(0);
  readonly #seedEnds: number[] = [];

  constructor(
    source: Arrangement<K, V, T, W>,
    reduction: Reduction<K, V, O, W, X>,
    options: ArrangeOptions<K, O, T, X>,
  ) {
    super(source.stream.scope, options.name ?? "reduce", true);
    this.passive = true;
    const { lattice, start } = this.scope, { layout } = source;
    this.#upper = start;
    this.#input = this.addInput(source.stream);
    const writer = this.writer = new TraceWriter(this, reduction.weights, { ...options, layout });
    this.#inputReader = source.reader();
    this.#outputReader = writer.trace.reader();
    // Updates beyond the round's upper do no harm, so neither trace is ever cut.
    this.#inputReader.setPhysicalCompaction(NO_TIMES);
    this.#outputReader.setPhysicalCompaction(NO_TIMES);
    this.#deferred = new Batcher({ lattice, weights: integers, layout });
    this.#newlyDeferred = new UpdatesBuilder(lattice, (keys) => this.#deferred.push(keys.packed()));
    const orders = new FieldOrders();
    this.#corrections = new UpdatesBuilder(
      lattice,
      (rows) => writer.batcher.push(alike(rows.packed(), orders)),
    );
    this.#reducer = new KeyReducer(
      lattice,
      source.weights,
      reduction,
      this.#corrections,
      this.#newlyDeferred,
      new GroupErrors(this),
    );
  }

  run(): void {
    const { lattice } = this.scope, { batcher, output } = this.writer;
    // A round that was paused is followed by another, for what has come since.
    const resumed = this.#phase !== "idle";
    if (!this.#round() || (resumed && !this.#round())) this.activate();
    const waiting = meetFrontiers(lattice, this.#deferred.frontier, batcher.frontier);
    output.hold(meetFrontiers(lattice, waiting, this.#working));
  }

  override release(): void {
    this.#inputReader?.dispose();
    this.#outputReader?.dispose();
    this.writer?.release();
  }

  override get state(): unknown {
    return this.writer.state;
  }

  override get rows(): number {
    return this.writer.rows + this.#deferred.length;
  }

  // Starts or resumes a round. Returns false if it paused.
  #round(): boolean {
    const { lattice } = this.scope, input = this.#input, reducer = this.#reducer;
    if (this.#phase === "idle") {
      let upper = this.#upper;
      for (let batch = input.next(); batch; batch = input.next()) {
        this.#walks.push(new KeyWalk(batch));
        this.#working = withTime(lattice, this.#working, input.time);
        // With peers, this worker's batches can be ahead of the frontier that all share.
        upper = joinFrontiers(lattice, batch.upper, upper);
      }
      this.#upper = joinFrontiers(lattice, input.frontier, upper);
      this.#phase = "collect";
    }
    if (this.#phase === "collect") {
      const deferred = this.#deferred;
      for (let due; (due = deferred.sealNext(this.#upper, this.budget));) {
        this.#walks.push(new KeyWalk(due));
        this.#working = withTime(lattice, this.#working, deferred.time);
      }
      if (deferred.paused) return false;
      this.#phase = this.#walks.length > 0 ? "reduce" : "seal";
    }
    if (this.#phase === "reduce") {
      reducer.upper = this.#upper;
      if (!this.#reduceKeys()) return false;
      reducer.rest();
      this.#corrections.flush();
      this.#newlyDeferred.flush();
      this.#walks = [];
      this.#working = NO_TIMES;
      this.#phase = "seal";
    }
    if (this.#upper.length > 0) {
      this.#inputReader.setLogicalCompaction(this.#upper);
      this.#outputReader.setLogicalCompaction(this.#upper);
    }
    if (!this.writer.seal(this.#upper)) return false;
    this.#phase = "idle";
    return true;
  }

  #reduceKeys(): boolean {
    const reducer = this.#reducer, group = this.#group, ends = this.#seedEnds, { budget } = this;
    const inputs = this.#inputReader.batchesThrough(),
      outputs = this.#outputReader.batchesThrough();
    while (true) {
      while (this.#next < group.length) {
        const i = this.#next++, start = i === 0 ? 0 : ends[i - 1];
        if (budget.spend(reducer.reduce(group.keys[i], i, this.#seeds, start, ends[i]))) {
          return false;
        }
      }
      this.#fillGroup();
      if (group.length === 0) return true;
      reducer.find(group, inputs, outputs);
    }
  }

  // Takes the next keys from the walks, each with its seeds.
  #fillGroup(): void {
    const walks = this.#walks, group = this.#group;
    if (this.#seeds.length > 16 * GROUP) this.#seeds = newColumn(0);
    const seeds = this.#seeds;
    group.length = this.#next = 0;
    for (let count = 0; group.length < GROUP;) {
      let least = walks[0];
      for (let i = 1; i < walks.length; i++) if (isBefore(walks[i], least)) least = walks[i];
      if (least.done) return;
      const { prefix, key } = least;
      for (let i = 0; i < walks.length; i++) {
        const walk = walks[i];
        if (walk !== least && (walk.prefix !== prefix || !equals(walk.key, key))) continue;
        // Seeds come from the batch as it was sent: in the trace its rows may have cancelled.
        const { page, end, batch: { times } } = walk;
        for (let row = walk.start, last = -1; row < end; row++) {
          if (page.time(row) !== last) seeds[count++] = times[last = page.time(row)];
        }
        walk.step();
      }
      this.#seedEnds[group.length] = count;
      group.push(prefix, key);
    }
  }
}

function isBefore<K, T>(a: Walk<K, T>, b: Walk<K, T>): boolean {
  if (a.prefix !== b.prefix) return a.prefix < b.prefix;
  return !a.done && compareKeys(0, a.key, 0, b.key) < 0;
}

/** Applies a `Reduction` to each key. The result is an arrangement in the input's layout. */
export function reduceTraces<K, V, O, T, W, X>(
  source: Arrangement<K, V, T, W>,
  reduction: Reduction<K, V, O, W, X>,
  options: ArrangeOptions<K, O, T, X> = {},
): Arrangement<K, O, T, X> {
  return new Reduce(source, reduction, options).writer.arrangement;
}

/** Keeps each key's output equal to `logic` of its input, which is never empty. */
export function reduce<K, V, O, T, W, X>(
  source: Arrangement<K, V, T, W>,
  logic: (key: K, input: Weighted<V, W>) => Iterable<readonly [O, X]>,
  weights: Algebra<X>,
  name: string,
): Arrangement<K, O, T, X> {
  const options = { name, weights };
  const { reduction } = reducer<K, V, O, T, W, X>(source.stream.scope, "reduce", logic, options);
  return reduceTraces(source, reduction, options);
}
