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
import { type LoopTime, refinementOf, type Scope } from "../../timely/graph/scope.ts";
import { Stream } from "../../timely/graph/stream.ts";
import { mapRows, type Updates, type UpdatesBuilder } from "../../trace/updates.ts";
import { type Flow, requireWeights } from "../plan/flow.ts";
import { asData } from "../../data/values/check.ts";
import { pure, pureMany } from "../errors/callbacks.ts";
import { ErrorSite, FailedRows } from "../errors/site.ts";
import { reshape, rowStage, subset } from "./stages.ts";
import { type Multiplication, times } from "../../data/weights/compound.ts";

/** A stage that has `write` write the results of each row, and makes an error record of each throw. */
export function perRow<D, E, T, W, X>(
  flow: Flow<D, T, W>,
  name: string,
  weights: Algebra<X>,
  write: (updates: Updates<D, T, W>, row: number, out: UpdatesBuilder<E, T, X>) => void,
): Flow<E, T, X> {
  const result = rowStage<D, E, T, W, X>(flow, name, weights, (updates, out) => {
    for (let row = 0; row < updates.length; row++) {
      try {
        write(updates, row, out);
      } catch (cause) {
        site.raiseAt(updates, row, cause);
      }
    }
  });
  const site = new ErrorSite(result.stream, name, flow.weights);
  return result;
}

/** A stage whose results match the rows of a message. Those that `apply` notes as failed are left out. */
export function attempting<D, E, T, W>(
  flow: Flow<D, T, W>,
  name: string,
  apply: (updates: Updates<D, T, W>, failed: FailedRows<T, W>) => Updates<E, T, W>,
): Flow<E, T, W> {
  const result = reshape<D, E, T, W>(flow, name, (rows) => failed.leaveOut(apply(rows, failed)));
  const failed: FailedRows<T, W> = new FailedRows(new ErrorSite(result.stream, name, flow.weights));
  return result;
}

/** Replaces each record with `logic(record)`. */
export function map<D, E, T, W>(
  flow: Flow<D, T, W>,
  logic: (record: D) => E,
  name = "map",
): Flow<E, T, W> {
  const apply = pure(flow.stream.scope.dataflow, name, logic);
  return attempting(flow, name, (updates, failed) => mapRows(updates, apply, failed));
}

function isThenable(x: object | null): boolean {
  return x !== null && "then" in x && typeof x.then === "function";
}

/** Keeps the records that pass `test`. */
export function filter<D, T, W>(flow: Flow<D, T, W>, test: (record: D) => unknown): Flow<D, T, W> {
  const passes = pure(flow.stream.scope.dataflow, "filter", test, false);
  const result = subset<D, T, W>(flow, "filter", (updates) => {
    return updates.filter((record, row) => {
      try {
        const answer = passes(record);
        if (typeof answer !== "object" || !isThenable(answer)) return answer;
        throw new TypeError(
          "The callback returned a promise (await the value first, and store it in the row)",
        );
      } catch (cause) {
        site.raiseAt(updates, row, cause);
      }
    });
  });
  const site = new ErrorSite(result.stream, "filter", flow.weights);
  return result;
}

/** Replaces each record with all of `logic(record)`. */
export function flatMap<D, E, T, W>(
  flow: Flow<D, T, W>,
  logic: (record: D) => Iterable<E>,
): Flow<E, T, W> {
  const apply = pureMany(flow.stream.scope.dataflow, "flatMap", logic);
  return perRow<D, E, T, W, W>(flow, "flatMap", flow.weights, (updates, row, out) => {
    const record = updates.record(row), weight = updates.weights[row];
    out.at(updates.time(row));
    for (const result of apply(record)) out.push(asData(result, record), weight);
  });
}

/** The product within one algebra, which `operator` needs. */
export function ownProduct<W>(weights: Algebra<W>, operator: string): Multiplication<W, W, W> {
  return times(requireWeights(weights, operator, "multiply"));
}

/**
 * Replaces each record with the `[record, time, weight]` updates that `logic` gives: their times
 * are joined with the record's, and their weights multiplied by its weight.
 */
export function joinFunction<D, E, T, W, X, Y>(
  flow: Flow<D, T, W>,
  logic: (record: D) => Iterable<readonly [record: E, time: T, weight: X]>,
  product: Multiplication<X, W, Y>,
  name = "joinFunction",
): Flow<E, T, Y> {
  const { lattice, dataflow } = flow.stream.scope, apply = pureMany(dataflow, name, logic);
  return perRow<D, E, T, W, Y>(flow, name, product.weights, (updates, row, out) => {
    for (const [result, time, factor] of apply(updates.record(row))) {
      lattice.validate?.(time);
      const weight = product.multiply(factor, updates.weights[row]);
      product.weights.validate?.(weight);
      out.at(lattice.join(updates.time(row), time)).push(asData(result), weight);
    }
  });
}

/** Replaces each record with the `[record, weight]` entries of `logic`, times its own weight. */
export function explode<D, E, T, W, X, Y>(
  flow: Flow<D, T, W>,
  logic: (record: D) => Iterable<readonly [record: E, weight: X]>,
  product: Multiplication<X, W, Y>,
): Flow<E, T, Y> {
  const apply = pureMany(flow.stream.scope.dataflow, "explode", logic);
  return perRow<D, E, T, W, Y>(flow, "explode", product.weights, (updates, row, out) => {
    out.at(updates.time(row));
    for (const entry of apply(updates.record(row))) {
      const weight = product.multiply(entry[1], updates.weights[row]);
      product.weights.validate?.(weight);
      out.push(asData(entry[0]), weight);
    }
  });
}

/** Negates every weight. */
export function negate<D, T, W>(flow: Flow<D, T, W>): Flow<D, T, W> {
  const group = requireWeights(flow.weights, "negate", "negate");
  const flip = (weight: W) => group.negate(weight);
  return reshape(flow, "negate", (updates) => updates.mapWeights(flip));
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

/** Advances the times of records, but not of messages, and drops those that overflow. */
export function resultsIn<D, T, W>(
  flow: Flow<D, T, W>,
  summary: Summary<T>,
  name = "resultsIn",
): Flow<D, T, W> {
  const stream = flow.stream.stage<Updates<D, T, W>>(name, (updates, time, output) => {
    const moved = updates.times.map((from) => summary.resultsIn(from));
    if (!moved.includes(undefined)) return output.emit(time, updates.withTimes(moved as T[]));
    for (const part of updates.withTimes(moved).byTime()) {
      if (part.times[0] !== undefined) output.emit(time, part as Updates<D, T, W>);
    }
  });
  return { stream, weights: flow.weights, settled: flow.settled };
}

/** Brings a flow into a scope nested in its own. */
export function enter<D, T, U, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  inner: Scope<U>,
): Flow<D, U, W> {
  const refinement = refinementOf(inner, stream.scope, "enter");
  const lift = (time: T) => refinement.toInner(time);
  return { stream: stream.enter(inner, (u) => u.withTimes(u.times.map(lift))), weights, settled };
}

/** Brings a flow into a loop, each record at round `roundOf(record)`. */
export function enterAt<D, T, W>(
  flow: Flow<D, T, W>,
  loop: Scope<LoopTime<T>>,
  roundOf: (record: D) => number,
): Flow<D, LoopTime<T>, W> {
  const apply = pure(loop.dataflow, "enterAt", roundOf), entered = enter(flow, loop);
  // One time object for each round of a message, so that the builder sees a repeat at a glance.
  const known = new Map<number, LoopTime<T>>();
  return perRow<D, D, LoopTime<T>, W, W>(entered, "enterAt", flow.weights, (updates, row, out) => {
    if (row === 0) known.clear();
    const record = updates.record(row), round = apply(record), outer = updates.time(row)[0];
    let time = known.get(round);
    if (time === undefined || time[0] !== outer) {
      natural.validate?.(round);
      known.set(round, time = [outer, round]);
    }
    out.at(time).push(record, updates.weights[row]);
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
  const refinement = refinementOf(stream.scope, outer, "leave");
  const drop = (time: U) => refinement.toOuter(time);
  return { stream: stream.leave(outer, (u) => u.withTimes(u.times.map(drop))), weights, settled };
}
