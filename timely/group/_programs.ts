/** A query with a loop, a join and a reduce, its changes, and its answer worked out from scratch. */
import assert from "node:assert/strict";
import { isBeyond, type Minimal } from "../../lattice/minimal.ts";
import { mix } from "../../data/values/mix.ts";
import { show } from "../../data/values/mod.ts";
import { Input } from "../../operators/inputs/input.ts";
import type { View } from "../../operators/views/view.ts";
import type { Scope } from "../graph/scope.ts";
import { Group, type GroupOptions } from "./group.ts";
import type { Port } from "../graph/port.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";

export type Pair = [number, number];

/** The hops from the roots to each node that they reach. */
export function hops(scope: Scope): { roots: Input<number>; edges: Input<Pair>; view: View<Pair> } {
  const roots = new Input<number>(scope), edges = new Input<Pair>(scope);
  const start = roots.collection.map((node): Pair => [node, 0]);
  const found = start.iterate((found, loop) =>
    found
      .joinMap(edges.collection.enter(loop), (_from, n, to): Pair => [to, n + 1])
      .concat(start.enter(loop))
      .reduce((_node, values) => [[values[0][0], 1]])
  );
  return { roots, edges, view: found.view() };
}

/** Edge number `index` of a graph on `nodes` nodes. */
export function edge(seed: number, index: number, nodes: number): Pair {
  const h = mix(mix(seed) + index);
  return [(h >>> 0) % nodes, (mix(h + 1) >>> 0) % nodes];
}

/** What `hops` should hold with the root 0 and the edges numbered `from` up to `to`. */
export function expectedHops(seed: number, from: number, to: number, nodes: number): Pair[] {
  const edges = Array.from({ length: to - from }, (_, i) => edge(seed, from + i, nodes));
  const out = Map.groupBy(edges, ([source]) => source), found = new Map([[0, 0]]);
  for (const [node, n] of found) {
    for (const [, next] of out.get(node) ?? []) if (!found.has(next)) found.set(next, n + 1);
  }
  return [...found].sort(([a], [b]) => a - b);
}

/** The records of a view, each as often as its weight says, by their first field. */
export function contents(view: View<Pair>): Pair[] {
  return [...view.entries()].flatMap(([record, n]) => new Array<Pair>(n).fill(record as Pair))
    .sort(([a], [b]) => a - b);
}

/** A group that fails if a frontier goes back, or a message comes at a time once called complete. */
export function watched(size: number, options: GroupOptions): Group {
  const group = new Group(size, options), promised = new Map<Port<unknown>, Minimal<unknown>>();
  const check = (port: Port<unknown>, time: unknown) => {
    const frontier = promised.get(port);
    if (!frontier || isBeyond(port.lattice, frontier, time)) return;
    assert.fail(`"${port.operator.name}" met ${show(time)} after the frontier ${show(frontier)}`);
  };
  for (const worker of group.workers) {
    schedulerOf(worker).log = (event) => {
      if (event.kind === "message") check(event.port, event.time);
      if (event.kind !== "start") return;
      for (const input of event.operator.inputs) {
        for (const time of input.frontier) check(input, time);
        promised.set(input, input.frontier);
      }
    };
  }
  return group;
}
