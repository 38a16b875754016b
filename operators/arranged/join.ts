/**
 * Invariant: each side has acknowledged a prefix of its batches, and every pair of acknowledged
 * batches has been joined or is in a queued task. A new batch is therefore joined with the other
 * trace only up to that side's acknowledged upper, though the shared trace may be further on.
 *
 * A trace is cut only at its own side's upper, and read only at times that the other input can
 * still bring: those are its physical and logical holds.
 *
 * @module
 */

import { FieldOrders } from "../../data/values/field_orders.ts";
import { thresholds } from "../../data/thresholds.ts";
import { type Minimal, minimalOf, NO_TIMES } from "../../lattice/minimal.ts";
import { Operator } from "../../timely/graph/operator.ts";
import { type Batch, KeyWalk } from "../../trace/batch.ts";
import { History, Replay } from "../../trace/history.ts";
import type { Layout } from "../../trace/layout.ts";
import { GROUP, KeyGroup, Lookup } from "../../trace/lookup.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import type { Arrangement, Flow } from "../plan/flow.ts";
import { asData } from "../../data/values/check.ts";
import type { Raise } from "../errors/site.ts";
import type { InputPort, OutputPort } from "../../timely/graph/port.ts";
import { requireScope } from "../../timely/graph/scope.ts";
import type { Multiplication } from "../../data/weights/compound.ts";

/** Writes the records for one matching pair; `out` is already at `time`. */
export type MatchWriter<K, A, B, D, T, W> = (
  out: UpdatesBuilder<D, T, W>,
  key: K,
  left: A,
  right: B,
  weight: W,
  time: T,
) => void;

/** A writer for matches of any types. */
export type AnyWriter = <D, T, W>(
  ...match: Parameters<MatchWriter<unknown, unknown, unknown, D, T, W>>
) => void;

/** Writes `[key, [left, right]]`. */
export const writeBoth: AnyWriter = (out, key, a, b, weight) => out.pushPair(key, [a, b], weight);

/** Writes `[key, left]`. */
export const writeLeft: AnyWriter = (out, key, a, _, weight) => out.pushPair(key, a, weight);

/** Writes `logic(key, left, right)`, and gives what that throws to `raise`. */
export function writeMapped<K, A, B, D, T, W>(
  raise: Raise<T, W>,
  logic: (key: K, left: A, right: B) => D,
): MatchWriter<K, A, B, D, T, W> {
  return (out, key, a, b, weight, time) => {
    try {
      out.push(asData(logic(key, a, b), a, b), weight);
    } catch (cause) {
      raise([key, [a, b]], time, weight, cause);
    }
  };
}

/** @internal What matches, besides equal keys. */
interface MatchOptions<Y> {
  /** If set, the right side also has the value `undefined` at this weight, for every key and time. */
  readonly everywhere?: Y;
  /** Set if a key that `hasNull` matches nothing else. */
  readonly strict?: boolean;
}

type AnyBatch<K, T> = Batch<K, unknown, T, unknown>;
type AnyHistory<T> = History<unknown, T, unknown>;

class Side<K, T> {
  readonly input: InputPort<AnyBatch<K, T>, T>;
  readonly history: AnyHistory<T>;
  readonly layout: Layout;
  reader: TraceReader<K, unknown, T, unknown> | undefined;
  acknowledged: Minimal<T> | undefined = undefined;

  constructor(operator: Operator<T>, arrangement: Arrangement<K, unknown, T, unknown>) {
    this.input = operator.addInput(arrangement.stream);
    this.history = new History(operator.scope.lattice, arrangement.weights);
    this.layout = arrangement.layout;
    this.reader = arrangement.reader();
  }

  compact(otherFrontier: Minimal<T>): void {
    if (otherFrontier.length > 0) this.reader!.setLogicalCompaction(otherFrontier);
    else this.release();
  }

  release(): void {
    this.reader?.dispose();
    this.reader = undefined;
  }
}

// The keys of one batch, to be looked up in batches of the other side.
interface Task<K, T> {
  readonly walk: KeyWalk<K, unknown, T, unknown>;
  // The batches that are walked in turn, where its own is at `turn`. Their rows may cancel.
  readonly walked: readonly AnyBatch<K, T>[];
  readonly turn: number;
  readonly walksLeft: boolean;
  readonly others: readonly AnyBatch<K, T>[];
  readonly time: T;
  // Whether the row that the right side has everywhere is to be joined too.
  readonly padded: boolean;
}

class Join<K, D, T, W> extends Operator<T> {
  readonly output: OutputPort<Updates<D, T, W>, T>;
  readonly #left: Side<K, T>;
  readonly #right: Side<K, T>;
  readonly #product: Multiplication<unknown, unknown, W>;
  readonly #write: MatchWriter<K, unknown, unknown, D, T, W>;
  readonly #out: UpdatesBuilder<D, T, W>;
  readonly #tasks: Task<K, T>[] = [];
  // A key comes from whichever side has changed, and must look the same from both.
  readonly #orders = new FieldOrders();
  // The rest of a heavy key of the first task; each step reports its work.
  #heavy: Generator<number> | undefined = undefined;
  #burst = 0;
  // The next keys of the first task's walk, where they are on the other side, and which is next.
  readonly #group = new KeyGroup<K>();
  readonly #lookup = new Lookup<unknown, T, unknown>();
  #next = 0;
  // The same for its present key, on its own side.
  readonly #key = new KeyGroup<K>();
  readonly #own = new Lookup<unknown, T, unknown>();

  constructor(
    left: Arrangement<K, unknown, T, unknown>,
    right: Arrangement<K, unknown, T, unknown>,
    product: Multiplication<unknown, unknown, W>,
    write: MatchWriter<K, unknown, unknown, D, T, W>,
    name: string,
    readonly options: MatchOptions<unknown>,
  ) {
    super(left.stream.scope, name, true);
    this.passive = true;
    this.#left = new Side(this, left);
    this.#right = new Side(this, right);
    this.#product = product;
    this.#write = write;
    const output = this.output = this.addOutput(), tasks = this.#tasks;
    this.#out = new UpdatesBuilder(this.scope.lattice, (rows) => output.send(tasks[0].time, rows));
  }

  run(): void {
    const left = this.#left, right = this.#right, tasks = this.#tasks;
    this.#accept(right, left);
    this.#accept(left, right);
    left.compact(right.input.frontier);
    right.compact(left.input.frontier);
    if (tasks.length === 0) return;
    for (this.#burst = 0; tasks.length > 0; tasks.shift()) {
      const finished = this.#work(tasks[0]);
      this.#out.flush();
      if (finished) continue;
      this.output.hold(minimalOf(this.scope.lattice, tasks.map((task) => task.time)));
      return this.activate();
    }
    this.output.hold(NO_TIMES);
    this.#lookup.clear();
    this.#own.clear();
    left.history.shrink();
    right.history.shrink();
  }

  override release(): void {
    this.#left?.release();
    this.#right?.release();
    this.#tasks.length = 0;
  }

  #accept(own: Side<K, T>, other: Side<K, T>): void {
    const { input } = own, isLeft = own === this.#left;
    const padded = isLeft && this.options.everywhere !== undefined;
    for (let batch = input.next(); batch; batch = input.next()) {
      const { time } = input, fresh = [batch];
      // An import's history comes as several batches.
      while (input.peekAt(time)) fresh.push(batch = input.next()!);
      const others = other.acknowledged ? other.reader!.batchesThrough(other.acknowledged) : [];
      // Walk whichever side is far shorter, so that the cost follows it.
      const turned = lengthOf(others) * 4 < lengthOf(fresh) && !padded;
      const walked = turned ? others : fresh, walksLeft = isLeft !== turned;
      for (let turn = 0; turn < walked.length; turn++) {
        const walk = new KeyWalk(walked[turn]), rest = turned ? fresh : others;
        this.#tasks.push({ walk, walked, turn, walksLeft, others: rest, time, padded });
      }
      own.acknowledged = batch.upper;
      own.reader?.setPhysicalCompaction(batch.upper);
    }
  }

  #spend(work: number): boolean {
    return this.budget.spend(work) || (this.#burst += work) > thresholds.burst;
  }

  // Returns false if it paused.
  #work(task: Task<K, T>): boolean {
    const { walk, walksLeft, others, time, padded } = task;
    const left = this.#left.history, right = this.#right.history;
    const near = walksLeft ? left : right, far = walksLeft ? right : left;
    const lookup = this.#lookup, group = this.#group;
    while (true) {
      const heavy = this.#heavy;
      if (heavy !== undefined) {
        for (let step = heavy.next(); !step.done; step = heavy.next()) {
          if (this.#spend(step.value)) return false;
        }
        this.#heavy = undefined;
      }
      if (walk.done) return true;
      if (this.#next === group.length) this.#lookAhead(walk, others, walksLeft);
      const index = this.#next++, key = this.#orders.align(group.keys[index]) as K;
      let work = 1;
      lookup.load(index, far, time);
      if (this.options.strict && hasNull(key)) far.clear();
      if (padded) far.push(undefined, time, this.options.everywhere);
      if (mayCancel(far)) far.consolidate();
      if (far.length > 0) {
        this.#loadNear(task, near);
        const pairs = near.length * far.length;
        if (pairs > thresholds.light) this.#heavy = this.#joinHeavy(key, near, far, walksLeft);
        else {
          for (let i = 0; i < near.length; i++) {
            this.#match(key, near, i, far, 0, far.length, walksLeft);
          }
          work += pairs;
        }
      }
      walk.step();
      if (this.#spend(work)) return false;
    }
  }

  // The rows of the walk's key, added up over all the walked batches if its own is the first with any.
  #loadNear({ walk, walked, turn, time }: Task<K, T>, near: AnyHistory<T>): void {
    near.clear();
    if (walked.length > 1) {
      const key = this.#key, lookup = this.#own;
      key.length = 0;
      key.push(walk.prefix, walk.key);
      lookup.find(walked.slice(0, turn), key);
      lookup.load(0, near, time);
      if (near.length > 0) return near.clear();
      lookup.find(walked.slice(turn), key);
      lookup.load(0, near, time);
    } else near.load(walk.batch, walk.page, walk.start, walk.end, time);
    if ((walked.length > 1 || walk.batch.times.length > 1) && mayCancel(near)) near.consolidate();
  }

  #lookAhead(
    walk: KeyWalk<K, unknown, T, unknown>,
    others: readonly AnyBatch<K, T>[],
    walksLeft: boolean,
  ): void {
    const group = this.#group, { page, index } = walk;
    const { layout } = walksLeft ? this.#right : this.#left;
    group.length = this.#next = 0;
    // In another layout the walk's keys have other prefixes, and are out of order.
    if (this.#left.layout !== this.#right.layout) group.push(layout.prefix(walk.key), walk.key);
    else {
      const end = Math.min(index + GROUP, page.keyCount);
      for (let i = index; i < end; i++) group.push(page.prefix(i), page.key(i));
    }
    this.#lookup.find(others, group);
  }

  // Pairs one row of `one` with a range of rows of `many`.
  #match(
    key: K,
    one: AnyHistory<T>,
    row: number,
    many: AnyHistory<T>,
    from: number,
    to: number,
    oneIsLeft: boolean,
  ): void {
    const out = this.#out, write = this.#write, product = this.#product, { lattice } = this.scope;
    const value = one.vals[row], own = one.times[row], weight = one.weights[row];
    const { vals, times, weights } = many;
    let last = own, time = own;
    for (let i = from; i < to; i++) {
      if (times[i] !== last) time = lattice.join(own, last = times[i]);
      out.at(time);
      if (oneIsLeft) write(out, key, value, vals[i], product.multiply(weight, weights[i]), time);
      else write(out, key, vals[i], value, product.multiply(weights[i], weight), time);
    }
  }

  *#matchAll(key: K, one: AnyHistory<T>, row: number, many: AnyHistory<T>, oneIsLeft: boolean) {
    for (let from = 0; from < many.length; from += thresholds.light) {
      const to = Math.min(from + thresholds.light, many.length);
      this.#match(key, one, row, many, from, to, oneIsLeft);
      yield to - from;
    }
  }

  *#joinHeavy(
    key: K,
    near: AnyHistory<T>,
    far: AnyHistory<T>,
    nearIsLeft: boolean,
  ): Generator<number> {
    if (near.length > far.length) [near, far, nearIsLeft] = [far, near, !nearIsLeft];
    if (near.length <= thresholds.replay) {
      for (let i = 0; i < near.length; i++) yield* this.#matchAll(key, near, i, far, nearIsLeft);
      return;
    }
    // In time order, each row meets the other side's past, which compacts to what is live by then.
    const { lattice } = this.scope, sides = [new Replay(near), new Replay(far)], compacted = [0, 0];
    while (!sides[0].done || !sides[1].done) {
      const turn =
        sides[1].done || (!sides[0].done && lattice.compare(sides[0].time, sides[1].time) <= 0)
          ? 0
          : 1;
      const own = sides[turn], { past } = sides[1 - turn];
      if (past.length > compacted[turn] * 1.5) {
        past.advance(own.meet);
        past.consolidate();
        compacted[turn] = past.length;
      }
      yield* this.#matchAll(key, own.rows, own.at, past, (turn === 0) === nearIsLeft);
      own.play();
    }
  }
}

/** Whether a key, or any part of a key that is a list, is null or undefined. */
export function hasNull(key: unknown): boolean {
  return key === null || key === undefined || (Array.isArray(key) && key.some(hasNull));
}

function lengthOf(batches: readonly { readonly length: number }[]): number {
  let length = 0;
  for (let i = 0; i < batches.length; i++) length += batches[i].length;
  return length;
}

// Whether rows could cancel, and so be long gone. Only a negative weight, or no number, can.
function mayCancel<T>({ length, weights }: AnyHistory<T>): boolean {
  for (let i = 0; i < length && length > 1; i++) {
    const weight = weights[i];
    if (typeof weight !== "number" || weight < 0) return true;
  }
  return false;
}

/** Each pair of updates with equal keys, once, at the join of their times. */
export function joinTraces<K, A, B, D, T, X, Y, W>(
  left: Arrangement<K, A, T, X>,
  right: Arrangement<K, B, T, Y>,
  product: Multiplication<X, Y, W>,
  write: MatchWriter<K, A, B, D, T, W>,
  name = "join",
  options: MatchOptions<Y> = {},
): Flow<D, T, W> {
  requireScope(left.stream.scope, right.stream.scope, name);
  const erased = write as MatchWriter<K, unknown, unknown, D, T, W>;
  const [a, b] = [left, right] as Arrangement<K, unknown, T, unknown>[];
  const { output } = new Join<K, D, T, W>(a, b, product, erased, name, options);
  return { stream: output.stream, weights: product.weights, settled: true };
}
