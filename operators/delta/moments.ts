/**
 * Two moments for each time, so that a change can exist for an instant.
 *
 * @module
 */

import type { Lattice } from "../../lattice/lattice.ts";
import { natural } from "../../lattice/natural.ts";
import { lexicographic } from "../../lattice/product.ts";
import { pairRefinement } from "../../lattice/summary.ts";
import { bounded } from "../../lattice/wrappers.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Updates } from "../../trace/updates.ts";
import { markDelta } from "../errors/site.ts";
import { Collection } from "../collection.ts";

/** A time and one of its two moments: 0 is "alt", the first, and 1 is "neu". */
export type AltNeu<T> = readonly [time: T, moment: number];

/** The first moment of a time, where what enters the scope appears. */
export function alt<T>(time: T): AltNeu<T> {
  return [time, 0];
}

/** The second moment of a time, which still comes before every later time. */
export function neu<T>(time: T): AltNeu<T> {
  return [time, 1];
}

/** The order of moments. */
export function altNeu<T>(times: Lattice<T>): Lattice<AltNeu<T>> {
  return lexicographic(times, bounded(natural, 0, 1));
}

/** A scope inside `outer` with two moments for each of its times. */
export function altNeuScope<T>(outer: Scope<T>, name = "moments"): Scope<AltNeu<T>> {
  return outer.nested(pairRefinement(altNeu(outer.lattice)), name);
}

/** Each change of a collection, present at the first moment of its time and gone at the second. */
export function differentiate<D, T, W>(
  collection: Collection<D, T, W>,
  inner: Scope<AltNeu<T>>,
): Collection<D, AltNeu<T>, W> {
  const changes = collection.enter(inner);
  const instants = changes.concat(changes.negate().delay((moment) => neu(moment[0])));
  markDelta(instants.stream.node, { moments: true });
  return instants;
}

/** The inverse of `differentiate`: keeps the updates at first moments, and leaves the scope. */
export function integrate<D, T, W>(
  { stream, weights, settled }: Collection<D, AltNeu<T>, W>,
  outer: Scope<T>,
): Collection<D, T, W> {
  const firsts = stream.stage<Updates<D, AltNeu<T>, W>>("integrate", (updates, time, output) => {
    for (const part of updates.byTime()) if (part.times[0][1] === 0) output.emit(time, part);
  });
  return new Collection({ stream: firsts, weights, settled }).leave(outer);
}
