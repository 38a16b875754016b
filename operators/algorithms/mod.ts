/**
 * Algorithms that keep their answers up to date. Edges are `[from, to]` records with positive
 * weights. To reuse an index of them, pass `arranged.asCollection()`.
 *
 * @module
 */

export { stronglyConnected } from "./components.ts";
export { bfs, bidijkstra } from "./distances.ts";
export { identifiers } from "./identifiers.ts";
export { aggregate, broadcast, prefixSum, prefixSumAt } from "./prefix_sum.ts";
export { type PriorityOptions, propagate } from "./propagate.ts";
export { sequence } from "./sequence.ts";
