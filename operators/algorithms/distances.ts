import { requireOptions } from "../../data/options.ts";
import type { LoopTime } from "../../timely/graph/scope.ts";
import type { Collection } from "../collection.ts";
import { Variable } from "../loops/variable.ts";
import { type Pairs, plain, without } from "./pairs.ts";
import { least } from "./least.ts";
import { spread } from "./propagate.ts";

/**
 * `[node, hops]` for each node that a root reaches, with the hops from the nearest root.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 * import { bfs } from "@tideline/dataflow/algorithms";
 *
 * using worker = new Worker();
 * const { edges, roots, view } = worker.dataflow((scope) => {
 *   const edges = new Input<[string, string]>(scope), roots = new Input<string>(scope);
 *   return { edges, roots, view: bfs(edges.collection, roots.collection).view() };
 * });
 * roots.insert("a");
 * edges.insert(["a", "b"]);
 * worker.commit();
 * assert.deepEqual([...view.entries()].sort(), [[["a", 0], 1], [["b", 1], 1]]);
 * ```
 */
export function bfs<N, T, W>(
  edges: Pairs<N, N, T, W>,
  roots: Collection<N, T, W>,
): Collection<[N, number], T, W> {
  return spread(plain(edges), roots.map((root) => [root, 0] as [N, number]), {
    name: "bfs",
    offer: (out, _from, hops, to, weight) => out.pushPair(to, hops + 1, weight),
  });
}

/**
 * `[[from, to], hops]` for each goal that has a path. It searches from both ends, and stops where
 * they meet; a goal with no path costs all that its ends reach. `reverse` is the edges turned round,
 * if those are already indexed.
 */
export function bidijkstra<N, T>(
  edges: Pairs<N, N, T>,
  goals: Pairs<N, N, T>,
  options: { readonly reverse?: Pairs<N, N, T> } = {},
): Collection<[[N, N], number], T> {
  requireOptions('add operator "bidijkstra"', options, ["reverse"]);
  const { reverse } = options, name = "bidijkstra", loop = goals.scope.iterative(name);
  // Nodes are only compared, so any one type of data stands in for theirs.
  type Named = Collection<[string, string], T>;
  type Path = [ends: [string, string], hops: number];
  type End = [end: string, [other: string, hops: number]];
  const wanted = (goals as unknown as Named).enter(loop), forward = edges as unknown as Named;
  const graphs = [forward, reverse as unknown as Named ?? forward.map(([from, to]) => [to, from])];
  const searches = graphs.map((graph, end) => {
    const offers = new Variable<Path, LoopTime<T>>(loop, { name });
    const seeds = wanted.map((goal): Path => [[goal[end], goal[end]], 0]);
    const known = least(offers.collection.concat(seeds), name);
    return { graph: graph.enter(loop), offers, known };
  });
  const [ahead, behind] = searches.map(({ known }) =>
    known.map(([[root, node], hops]): End => [node, [root, hops]])
  );
  const meetings = ahead.joinMap(behind, (_node, [from, a], [to, b]): Path => [[from, to], a + b]);
  const reached = least(meetings, name).semijoin(wanted);
  const open = without(wanted, reached.map(([goal]) => goal as Path[0]));
  searches.forEach(({ graph, offers, known }, end) => {
    const further = known.map(([[root, node], hops]): End => [root, [node, hops]])
      .semijoin(open.map((goal) => goal[end]).distinct())
      .map(([root, [node, hops]]): End => [node, [root, hops]])
      .joinMap(graph, (_node, [root, hops], next): Path => [[root, next], hops + 1]);
    offers.set(further.concat(known));
  });
  return reached.leave(goals.scope) as unknown as Collection<[[N, N], number], T>;
}
