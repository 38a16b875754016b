import { compare, type Frozen } from "../../data/values/mod.ts";
import type { Collection } from "../collection.ts";
import type { Pairs } from "./pairs.ts";
import type { Values } from "../types.ts";

// A state, or nothing yet.
type Maybe = [] | [unknown];

/**
 * Updates the nodes' states one after another, in the order of their ids. `logic` gets the states
 * of the nodes with an edge to this one: the new states of smaller nodes, and the old ones of larger
 * nodes. Self-loops are ignored, and a node that receives no state has no result.
 */
export function sequence<N, V, T>(
  states: Pairs<N, V, T>,
  edges: Pairs<N, N, T>,
  logic: (node: Frozen<N>, states: Values<V, number>) => V,
): Collection<[N, V], T> {
  const links = edges as Collection<[unknown, unknown], T>;
  const upward = links.filter(([from, to]) => compare(from, to) < 0);
  const downward = links.filter(([from, to]) => compare(from, to) > 0);
  const old = (states as Collection<[unknown, unknown], T>)
    .joinMap(downward, (_from, state, to) => [to, [state]] as [unknown, Maybe]);
  // Every node that may get a state starts as waiting, so `logic` never sees part of its input.
  const waiting = upward.concat(downward).map(([, to]) => [to, []] as [unknown, Maybe]);
  const settled = waiting.iterate(
    (fresh, loop) =>
      fresh.joinMap(upward.enter(loop), (_from, state, to) => [to, state] as [unknown, Maybe])
        .concat(old.enter(loop))
        .reduce<Maybe>((node, received) => {
          if (received[0][0].length === 0) return [[[], 1]];
          const values = received.map(([[state], weight]) => [state as Frozen<V>, weight] as const);
          return [[[logic(node as Frozen<N>, values)], 1]];
        }, { name: "sequence" }),
    { name: "sequence" },
  );
  return settled.filter(([, state]) => state.length > 0).map(([node, [state]]) =>
    [node, state] as [N, V]
  );
}
