/**
 * Operators that act on each update by itself, at once, and keep nothing.
 *
 * @module
 */

import type { Lattice } from "../../lattice/lattice.ts";
import { natural } from "../../lattice/natural.ts";
import type { Summary } from "../../lattice/summary.ts";
import { show } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { LoopTime, Scope } from "../../timely/graph/scope.ts";
import { Stream } from "../../timely/graph/stream.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { type Flow, requireWeights, rowStage } from "../plan/flow.ts";

function perMessage<D, E, T, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  name: string,
  logic: (updates: Updates<D, T, W>, out: UpdatesBuilder<E, T, W>) => void,
): Flow<E, T, W> {
  return { stream: rowStage(stream, name, logic), weights, settled };
}

function reshaped<D, E, T, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  name: string,
  logic: (updates: Updates<D, T, W>, time: T, output: Stream<Updates<E, T, W>, T>) => void,
): Flow<E, T, W> {
  return { stream: stream.stage(name, logic, true), weights, settled };
}

/** Replaces each record with `logic(record)`. */
export function map<D, E, T, W>(
  flow: Flow<D, T, W>,
  logic: (record: D) => E,
  name = "map",
): Flow<E, T, W> {
  const apply = flow.stream.scope.dataflow.guard(name, logic);
  return reshaped(flow, name, (updates, time, output) => output.emit(time, updates.map(apply)));
}

/** Keeps the records that pass `test`. */
export function filter<D, T, W>(flow: Flow<D, T, W>, test: (record: D) => unknown): Flow<D, T, W> {
  const passes = flow.stream.scope.dataflow.guard("filter", test, false);
  return reshaped(flow, "filter", (updates, time, output) => {
    const kept = updates.filter(passes);
    if (kept !== undefined) output.emit(time, kept);
  });
}

/** A callback that returns many results, with its guard; checking mode must see them as an array. */
export function guardMany<A extends unknown[], R, T>(
  { dataflow }: Scope<T>,
  name: string,
  logic: (...args: A) => Iterable<R>,
): (...args: A) => Iterable<R> {
  const checked = dataflow.checker && typeof logic === "function";
  return dataflow.guard(name, checked ? (...args: A) => [...logic(...args)] : logic);
}

/** Replaces each record with all of `logic(record)`. */
export function flatMap<D, E, T, W>(
  flow: Flow<D, T, W>,
  logic: (record: D) => Iterable<E>,
): Flow<E, T, W> {
  const apply = guardMany(flow.stream.scope, "flatMap", logic);
  return perMessage(flow, "flatMap", (updates, out) => {
    for (let i = 0; i < updates.length; i++) {
      const weight = updates.weights[i];
      out.at(updates.time(i));
      for (const result of apply(updates.record(i))) out.push(result, weight);
    }
  });
}

/** The weights of a product's result, and how to get one from the two factors. */
export interface WeightProduct<A, B, W> {
  /** How the products add up. */
  readonly weights: Algebra<W>;
  /** The product of two weights. */
  multiply(a: A, b: B): W;
}

/** The product within one algebra, which `operator` needs. */
export function ownProduct<W>(weights: Algebra<W>, operator: string): WeightProduct<W, W, W> {
  const ring = requireWeights(weights, operator, "multiply");
  return { weights, multiply: (a, b) => ring.multiply(a, b) };
}

/**
 * Replaces each record with the `[record, time, weight]` updates that `logic` gives: their times
 * are joined with the record's, and their weights multiplied by its weight.
 */
export function joinFunction<D, E, T, W, X, Y>(
  { stream, settled }: Flow<D, T, W>,
  logic: (record: D) => Iterable<readonly [record: E, time: T, weight: X]>,
  product: WeightProduct<X, W, Y>,
  name = "joinFunction",
): Flow<E, T, Y> {
  const { lattice } = stream.scope, apply = guardMany(stream.scope, name, logic);
  const output = rowStage<D, E, T, W, Y>(stream, name, (updates, out) => {
    for (let i = 0; i < updates.length; i++) {
      for (const [result, time, factor] of apply(updates.record(i))) {
        lattice.validate?.(time);
        const weight = product.multiply(factor, updates.weights[i]);
        product.weights.validate?.(weight);
        out.at(lattice.join(updates.time(i), time)).push(result, weight);
      }
    }
  });
  return { stream: output, weights: product.weights, settled };
}

/** Replaces each record with the `[record, weight]` entries of `logic`, times its own weight. */
export function explode<D, E, T, W, X, Y>(
  { stream, settled }: Flow<D, T, W>,
  logic: (record: D) => Iterable<readonly [record: E, weight: X]>,
  product: WeightProduct<X, W, Y>,
): Flow<E, T, Y> {
  const apply = guardMany(stream.scope, "explode", logic);
  const output = rowStage<D, E, T, W, Y>(stream, "explode", (updates, out) => {
    for (let i = 0; i < updates.length; i++) {
      out.at(updates.time(i));
      for (const entry of apply(updates.record(i))) {
        const weight = product.multiply(entry[1], updates.weights[i]);
        product.weights.validate?.(weight);
        out.push(entry[0], weight);
      }
    }
  });
  return { stream: output, weights: product.weights, settled };
}

/** Negates every weight. */
export function negate<D, T, W>(flow: Flow<D, T, W>): Flow<D, T, W> {
  const group = requireWeights(flow.weights, "negate", "negate");
  const flip = (weight: W) => group.negate(weight);
  return reshaped(flow, "negate", (updates, time, out) => out.emit(time, updates.mapWeights(flip)));
}

/** The sum of flows in one scope. */
export function concat<D, T, W>(
  first: Flow<D, T, W>,
  others: readonly Flow<D, T, W>[],
): Flow<D, T, W> {
  const flows = [first, ...others], { weights } = first;
  for (const other of others) requireSameWeights("concat", weights, other.weights);
  return {
    stream: Stream.concat(first.stream.scope, flows.map((flow) => flow.stream)),
    weights,
    settled: flows.every((flow) => flow.settled),
  };
}

/** Throws unless two inputs of `operator` have one kind of weight. */
export function requireSameWeights<W>(operator: string, a: Algebra<W>, b: Algebra<W>): void {
  if (a.name === b.name) return;
  throw new TypeError(
    `Cannot add operator "${operator}": it would mix weights "${a.name}" and "${b.name}"`,
  );
}

/** Moves messages and records to `later(time)`, which must be monotone and never go back. */
export function delay<D, T, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  later: (time: T) => T,
): Flow<D, T, W> {
  const { lattice, dataflow } = stream.scope, apply = dataflow.guard("delay", later);
  const delayed = stream.stage<Updates<D, T, W>>("delay", (updates, time, output) => {
    const move = (from: T, floor: T) => {
      const to = apply(from);
      lattice.validate?.(to);
      if (lattice.lessEqual(from, to) && lattice.lessEqual(floor, to)) return to;
      throw new RangeError(
        `Cannot delay time ${show(from)} to ${
          show(to)
        }: a delay must be monotone and never go back`,
      );
    };
    const start = move(time, time);
    output.emit(start, updates.withTimes(updates.times.map((from) => move(from, start))));
  });
  return { stream: delayed, weights, settled };
}

/** Advances the times of records, but not of messages, and drops those that overflow. */
export function resultsIn<D, T, W>(
  flow: Flow<D, T, W>,
  summary: Summary<T>,
  name = "resultsIn",
): Flow<D, T, W> {
  const stream = flow.stream.stage<Updates<D, T, W>>(name, (updates, time, output) => {
    const times = updates.times.map((from) => summary.resultsIn(from));
    if (!times.includes(undefined)) return output.emit(time, updates.withTimes(times as T[]));
    for (const part of updates.withTimes(times).byTime()) {
      if (part.times[0] !== undefined) output.emit(time, part as Updates<D, T, W>);
    }
  });
  return { stream, weights: flow.weights, settled: flow.settled };
}

/** Calls `observe` with each message as it passes. */
export function inspect<D, T, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  observe: (updates: Updates<D, T, W>, time: T) => void,
): Flow<D, T, W> {
  const seen = stream.stage<Updates<D, T, W>>("inspect", (updates, time, output) => {
    observe(updates, time);
    output.emit(time, updates);
  });
  return { stream: seen, weights, settled };
}

/** Brings a flow into a scope nested in its own. */
export function enter<D, T, U, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  inner: Scope<U>,
): Flow<D, U, W> {
  const refinement = inner.refinementOf(stream.scope, "enter");
  const lift = (time: T) => refinement.toInner(time);
  return { stream: stream.enter(inner, (u) => u.withTimes(u.times.map(lift))), weights, settled };
}

/** Brings a flow into a loop, each record at round `roundOf(record)`. */
export function enterAt<D, T, W>(
  flow: Flow<D, T, W>,
  loop: Scope<LoopTime<T>>,
  roundOf: (record: D) => number,
): Flow<D, LoopTime<T>, W> {
  const apply = loop.dataflow.guard("enterAt", roundOf);
  return perMessage(enter(flow, loop), "enterAt", (updates, out) => {
    // One time object for each round, so that the builder sees a repeat at a glance.
    const known = new Map<number, LoopTime<T>>();
    for (let i = 0; i < updates.length; i++) {
      const record = updates.record(i), round = apply(record), outer = updates.time(i)[0];
      let time = known.get(round);
      if (time === undefined || time[0] !== outer) {
        natural.validate?.(round);
        known.set(round, time = [outer, round]);
      }
      out.at(time).push(record, updates.weights[i]);
    }
  });
}

/** Throws unless `to`, which a callback gave for an update at `from`, is a time at or after it. */
export function requireLater<T>(lattice: Lattice<T>, from: T, to: T): void {
  lattice.validate?.(to);
  if (lattice.lessEqual(from, to)) return;
  throw new RangeError(`Cannot move time ${show(from)} to ${show(to)}: time cannot go back`);
}

/** Takes a flow out to the scope around its own. */
export function leave<D, T, U, W>(
  { stream, weights, settled }: Flow<D, U, W>,
  outer: Scope<T>,
): Flow<D, T, W> {
  const refinement = stream.scope.refinementOf(outer, "leave");
  const drop = (time: U) => refinement.toOuter(time);
  return { stream: stream.leave(outer, (u) => u.withTimes(u.times.map(drop))), weights, settled };
}
