import { requireOptions } from "../../data/options.ts";
import { type Frozen, show } from "../../data/values/mod.ts";
import { type LoopTime, requireScope } from "../../timely/graph/scope.ts";
import { Collection, nodeOf } from "../collection.ts";
import type { AnyWriter, MatchWriter } from "../arranged/join.ts";
import { innerJoin } from "../plan/joins.ts";
import { limitedStep } from "../loops/recursion.ts";
import { Variable } from "../loops/variable.ts";
import { indexed, type Pairs, plain } from "./pairs.ts";
import { inPhases, PHASE, TURN } from "./phases.ts";
import { least } from "./least.ts";

/** Settings of `propagate` and `stronglyConnected`. */
export interface PriorityOptions<L> {
  /**
   * A whole number for each label. Labels whose numbers have fewer bits spread before the others
   * are tried. It changes the work, never the answer.
   */
  readonly priority?: (label: Frozen<L>) => number | bigint;
}

/** The bit length of a label's priority. */
export function rankBy<L>(priority: (label: Frozen<L>) => number | bigint): (label: L) => number {
  return (label) => {
    const n = priority(label as Frozen<L>);
    if (n === (Number(n) >>> 0)) return 32 - Math.clz32(n);
    if (n >= 0 && (typeof n === "bigint" || Number.isInteger(n))) {
      return n > 0 ? n.toString(2).length : 0;
    }
    throw new RangeError(`The priority ${show(n)} of ${show(label)} is not a whole number from 0`);
  };
}

/** Joins two collections of pairs; `write` makes the output. */
export function match<K, A, B, E, T, W>(
  name: string,
  left: Collection<[K, A], T, W>,
  right: Collection<[K, B], T, W>,
  write: MatchWriter<K, A, B, E, T, W>,
): Collection<E, T, W> {
  const sides = { name, left: nodeOf(left), right: nodeOf(right) };
  return new Collection(innerJoin<E, T, W>(sides, write as AnyWriter));
}

/** How labels spread. */
export interface Spreading<N, L, T, W> {
  /** The name of the loop and its operators. */
  readonly name: string;
  /** Writes the `[node, label]` offer for an edge from a labelled node. */
  readonly offer?: MatchWriter<N, L, N, [N, L], LoopTime<T>, W>;
  /** Labels set out in order of this whole number; by default all at once. */
  readonly turnOf?: (label: L) => number;
  /** Set if labels of one turn may overtake each other many times. They must not change as they go. */
  readonly phased?: boolean;
  /** Orders labels ahead of their own order. */
  readonly rank?: (label: L) => number;
}

/** The least label that reaches each node along `edges`. */
export function spread<N, L, T, W>(
  edges: Collection<[N, N], T, W>,
  labels: Collection<[N, L], T, W>,
  {
    name,
    turnOf,
    phased,
    rank,
    offer = (out, _from, label, to, weight) => out.pushPair(to, label, weight),
  }: Spreading<N, L, T, W>,
): Collection<[N, L], T, W> {
  requireScope(labels.scope, edges.scope, name);
  const graph = indexed(edges).asCollection();
  const loop = labels.scope.iterative(name);
  const startOf = turnOf && ((label: L) => TURN * turnOf(label));
  const seeds = startOf
    ? labels.enterAt(loop, (seed) => startOf(seed[1] as L))
    : labels.enter(loop);
  // Offers, not labels, go round, so that the join reads the index that the reduction keeps anyway.
  const step = limitedStep(loop, (t): LoopTime<T> => [t[0], t[1] + 1], (t) => t[1] % PHASE);
  const offers = new Variable<[N, L], LoopTime<T>, W>(loop, {
    name,
    step,
    weights: labels.weights,
  });
  const best = least<N, L, LoopTime<T>, W>(offers.collection.concat(seeds), name, { rank });
  const made = match(name, best, graph.enter(loop), offer);
  offers.set(phased ? inPhases(made, startOf, name) : made);
  return best.leave(labels.scope);
}

/** `[node, label]` with the least of the `labels` that reach each node along `edges`. */
export function propagate<N, L, T, W>(
  edges: Pairs<N, N, T, W>,
  labels: Pairs<N, L, T, W>,
  options: PriorityOptions<L> = {},
): Collection<[N, L], T, W> {
  requireOptions('add operator "propagate"', options, ["priority"]);
  const turnOf = options.priority && rankBy(options.priority);
  return spread(plain(edges), plain(labels), { name: "propagate", turnOf, phased: true });
}
