/** Runs the query of `query.ts`, a commit at a time. */
import { Input, type Worker } from "@tideline/dataflow";
import { type Edge, hopsFrom } from "./query.ts";

/** Changes that take effect together: the load, or one line of a changes file. */
export interface Commit {
  readonly roots: readonly (readonly [root: string, weight: number])[];
  readonly edges: readonly (readonly [edge: Edge, weight: number])[];
  /** On a load: each edge is there both ways, and so each change must be. */
  readonly undirected?: boolean;
}

/** How many nodes are at each number of hops, from 0. */
export type Histogram = readonly number[];

export interface Engine extends AsyncDisposable {
  apply(commit: Commit): Promise<Histogram>;
}

/** Builds the query on `worker`, and owns it. In a group, the histogram is worker 0's. */
export function engineOn(worker: Worker): Engine & { close(): void } {
  const { roots, edges, counts } = worker.dataflow((scope) => {
    const roots = new Input<string>(scope);
    const edges = new Input<Edge>(scope);
    const hops = hopsFrom(roots.collection, edges.collection);
    return { roots, edges, counts: hops.map(([, hops]) => hops).count().view() };
  });
  return {
    async apply(commit) {
      for (const [root, weight] of commit.roots) roots.update(root, weight);
      for (const [edge, weight] of commit.edges) edges.update(edge, weight);
      await worker.commitAsync();
      const histogram: number[] = [];
      for (const [[hops, nodes]] of counts.entries()) histogram[hops] = nodes;
      return histogram;
    },
    close: () => [roots, edges].forEach((input) => input.close()),
    [Symbol.asyncDispose]: () => Promise.resolve(worker.dispose()),
  };
}
