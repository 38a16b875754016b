/**
 * Invariant: no edge within a component is ever removed, since its two ends reach, and are reached
 * by, the same nodes. Once the ends of every edge left agree on the best node upstream and the best
 * downstream, each connected part has one node that reaches and is reached by all the others.
 *
 * @module
 */

import { equals, hash } from "../../data/values/mod.ts";
import type { LoopTime } from "../../timely/graph/scope.ts";
import { recordsOf } from "../arranged/arrange.ts";
import { Collection } from "../collection.ts";
import { requireWeights } from "../plan/flow.ts";
import { map } from "../linear/linear.ts";
import { Variable } from "../loops/variable.ts";
import { indexed, type Pairs, plain } from "./pairs.ts";
import { reduce } from "../arranged/reduce.ts";
import { match, type PriorityOptions, rankBy, spread } from "./propagate.ts";

// Keeps, reversed, the edges that a cycle leads to, by dropping nodes with no edge in, repeatedly.
function peel<N, T, W>(edges: Collection<[N, N], T, W>): Collection<[N, N], T, W> {
  const name = "peel", graph = indexed(edges), weights = requireWeights(edges.weights, name, "one");
  const loop = edges.scope.iterative(name);
  const targets = Variable.from(new Collection(map(edges, (edge) => edge[1])).enter(loop), {
    name,
  });
  const once = [[undefined, weights.one]] as const;
  const nodes = reduce(targets.collection.arrangeBySelf().arrangement, () => once, weights, name);
  targets.set(
    match<N, undefined, N, N, LoopTime<T>, W>(
      name,
      Collection.arranged(nodes),
      graph.enter(loop),
      (out, _from, _, to, weight) => out.push(to, weight),
    ),
  );
  const left = new Collection(recordsOf(nodes)).leave(edges.scope).arrangeBySelf();
  return match(name, graph, left, (out, from, to, _, weight) => out.pushPair(to, from, weight));
}

// The edges whose ends differ in the best node upstream, or in the best downstream.
function crossing<N, T, W>(
  edges: Collection<[N, N], T, W>,
  seeds: Collection<[N, N], T, W>,
  rank: (node: N) => number,
): Collection<[N, N], T, W> {
  const name = "components",
    reversed = new Collection(map(edges, (edge): [N, N] => [edge[1], edge[0]]));
  const [upstream, downstream] = [edges, reversed].map((graph) =>
    indexed(spread(graph, seeds, { name, rank, turnOf: rank }))
  );
  const labels = indexed<N, [N, N], T, W>(
    match(name, upstream, downstream, (out, node, up, down, weight) => {
      out.pushPair(node, [up, down], weight);
    }),
  );
  const halves = indexed<N, [N, [N, N]], T, W>(
    match(name, indexed(edges), labels, (out, from, to, label, weight) => {
      out.pushPair(to, [from, label], weight);
    }),
  );
  return match(name, halves, labels, (out, to, half, label, weight) => {
    if (!equals(half[1], label)) out.pushPair(half[0], to, weight);
  });
}

// Each rank has about 16 times the nodes of the one before, so few labels ever travel far.
function rankByHash(node: unknown): number {
  return 8 - (Math.clz32(hash(node)) >> 2);
}

/**
 * The edges that lie within a strongly connected component, at their own weights. Without a
 * `priority`, nodes take their turns by hash.
 */
export function stronglyConnected<N, T, W>(
  edges: Pairs<N, N, T, W>,
  { priority }: PriorityOptions<N> = {},
): Collection<[N, N], T, W> {
  const name = "stronglyConnected", { scope, weights } = edges;
  // Peeling is far cheaper than labelling, and in most graphs leaves little else to remove.
  const core = peel(peel(plain(edges)));
  const { one } = requireWeights(weights, name, "one");
  const nodes = new Collection(map(core, (edge) => edge[0])).threshold(() => one, {
    name,
    weights,
  });
  const seeds = new Collection(map(nodes as Collection<N, T, W>, (node): [N, N] => [node, node]));
  const loop = scope.iterative(name);
  const removed = new Variable<[N, N], LoopTime<T>, W>(loop, { name, weights });
  const kept = core.enter(loop).concat(removed.collection.negate());
  const byPriority = priority && rankBy(priority);
  const rank = byPriority ? (node: N) => 9 * byPriority(node) + rankByHash(node) : rankByHash;
  const more = crossing(kept, seeds.enter(loop), rank);
  return core.concat(removed.set(removed.collection.concat(more)).leave(scope).negate());
}
