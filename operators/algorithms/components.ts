/**
 * Invariant: no edge within a component is ever removed, since its two ends reach, and are reached
 * by, the same nodes. Once the ends of every edge left agree on the best node upstream and the best
 * downstream, each connected part has one node that reaches and is reached by all the others.
 *
 * @module
 */

import { requireOptions } from "../../data/options.ts";
import { equals, hash } from "../../data/values/mod.ts";
import type { LoopTime } from "../../timely/graph/scope.ts";
import { Collection, nodeOf } from "../collection.ts";
import { requireWeights } from "../plan/flow.ts";
import { map } from "../linear/linear.ts";
import { Variable } from "../loops/variable.ts";
import { indexed, type Pairs, plain, without } from "./pairs.ts";
import { least } from "./least.ts";
import { match, type PriorityOptions, rankBy, spread } from "./propagate.ts";

// Keeps, reversed, the edges that a cycle leads to, by dropping nodes with no edge in, repeatedly.
function peel<N, T, W>(edges: Collection<[N, N], T, W>): Collection<[N, N], T, W> {
  const name = "peel", graph = indexed(edges).asCollection(), loop = edges.scope.iterative(name);
  const targets = Variable.from(mapped(edges, (edge) => edge[1]).enter(loop), { name });
  const nodes = least<N, undefined, LoopTime<T>, W>(targets.collection, name, { keying: "self" });
  targets.set(
    match<N, undefined, N, N, LoopTime<T>, W>(
      name,
      nodes,
      graph.enter(loop),
      (out, _from, _, to, weight) => out.push(to, weight),
    ),
  );
  const left = nodes.leave(edges.scope);
  return match(name, graph, left, (out, from, to, _, weight) => out.pushPair(to, from, weight));
}

// `rows.map(logic)`, which TypeScript cannot type while that of the nodes is not known.
function mapped<D, E, T, W>(rows: Collection<D, T, W>, logic: (row: D) => E): Collection<E, T, W> {
  return new Collection(nodeOf(rows).derive("map", (flow) => map(flow, logic)));
}

// The edges whose ends differ in the best node upstream, or in the best downstream.
function crossing<N, T, W>(
  edges: Collection<[N, N], T, W>,
  seeds: Collection<[N, N], T, W>,
  rank: (node: N) => number,
): Collection<[N, N], T, W> {
  const name = "components",
    reversed = mapped(edges, (edge): [N, N] => [edge[1], edge[0]]);
  const [upstream, downstream] = [edges, reversed].map((graph) =>
    spread(graph, seeds, { name, rank, turnOf: rank })
  );
  const labels: Collection<[N, [N, N]], T, W> = match(
    name,
    upstream,
    downstream,
    (out, node, up, down, weight) => out.pushPair(node, [up, down], weight),
  );
  const halves: Collection<[N, [N, [N, N]]], T, W> = match(
    name,
    edges,
    labels,
    (out, from, to, label, weight) => out.pushPair(to, [from, label], weight),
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
  options: PriorityOptions<N> = {},
): Collection<[N, N], T, W> {
  requireOptions('add operator "stronglyConnected"', options, ["priority"]);
  const name = "stronglyConnected", { scope, weights } = edges;
  // Peeling is far cheaper than labelling, and in most graphs leaves little else to remove.
  const core = peel(peel(plain(edges)));
  const { one } = requireWeights(weights, name, "one");
  const nodes = mapped(core, (edge) => edge[0]).threshold(() => one, { name, weights });
  const seeds = mapped(nodes as Collection<N, T, W>, (node): [N, N] => [node, node]);
  const loop = scope.iterative(name);
  const removed = new Variable<[N, N], LoopTime<T>, W>(loop, { name, weights });
  const kept = without(core.enter(loop), removed.collection);
  const byPriority = options.priority && rankBy(options.priority);
  const rank = byPriority ? (node: N) => 9 * byPriority(node) + rankByHash(node) : rankByHash;
  const more = crossing(kept, seeds.enter(loop), rank);
  return without(core, removed.set(removed.collection.concat(more)).leave(scope));
}
