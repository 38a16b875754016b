/**
 * Loops nested to a depth chosen at run time. They all lie in one scope, whose times have a
 * coordinate for each level of nesting, counted from 1.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { type PointStamp, pointStamp } from "../../lattice/point_stamp.ts";
import { product } from "../../lattice/product.ts";
import { pairRefinement } from "../../lattice/summary.ts";
import { show } from "../../data/values/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Updates } from "../../trace/updates.ts";
import { Collection, nodeOf } from "../collection.ts";
import { limitedStep, type LoopStep } from "./recursion.ts";

/** The time inside dynamic loops: the time outside, and the round of each level. */
export type DynamicTime<T> = readonly [outer: T, rounds: PointStamp<number>];

const stamps = /* @__PURE__ */ pointStamp(natural);

function requireLevel(level: number): void {
  if (Number.isSafeInteger(level) && level >= 1) return;
  throw new RangeError(`Cannot use loop level ${show(level)}: levels are whole numbers from 1`);
}

/** A scope for dynamic loops. Collections reach it by `enter` and `leave`, as with any scope. */
export function dynamicScope<T>(outer: Scope<T>, name = "dynamic"): Scope<DynamicTime<T>> {
  return outer.nested(pairRefinement(product(outer.lattice, stamps)), name);
}

/** The step of a `Variable` at `level`: one round there. It fails at the worker's `maxRounds`. */
export function feedbackSummary<T>(
  scope: Scope<DynamicTime<T>>,
  level: number,
): LoopStep<DynamicTime<T>> {
  requireLevel(level);
  return limitedStep(scope, ([outer, rounds]) => {
    const next = rounds.slice();
    while (next.length < level) next.push(0);
    next[level - 1]++;
    return [outer, next];
  }, (time) => time[1][level - 1] ?? 0);
}

/** Brings a collection into the loop at `level`. Its times already serve there. */
export function enterDynamic<D, T, W>(
  collection: Collection<D, DynamicTime<T>, W>,
  level: number,
): Collection<D, DynamicTime<T>, W> {
  requireLevel(level);
  return collection;
}

/** Takes a collection out of the loop at `level`, summed over its rounds and any deeper ones. */
export function leaveDynamic<D, T, W>(
  collection: Collection<D, DynamicTime<T>, W>,
  level: number,
): Collection<D, DynamicTime<T>, W> {
  requireLevel(level);
  const cut = (time: DynamicTime<T>): DynamicTime<T> =>
    time[1].length < level ? time : [time[0], stamps.of(time[1].slice(0, level - 1))];
  const name = "leaveDynamic";
  return new Collection(
    nodeOf(collection, name).derive(name, ({ stream, weights, settled }) => {
      const left = stream.stageInto<Updates<D, DynamicTime<T>, W>, DynamicTime<T>>(
        name,
        stream.scope,
        cut,
        (updates, time, output) =>
          output.emit(cut(time), updates.withTimes(updates.times.map(cut))),
      );
      return { stream: left, weights, settled };
    }),
  );
}
