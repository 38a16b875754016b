/** Ten times the size, fifty million edges, and the batch size at which recomputing wins. */
import { recompute, tally } from "../engines/recompute.ts";
import { changes, type Contender, only, type Workload } from "../harness/workload.ts";
import { graph, orderPairs, orderRows, type Pair, rootedGraph } from "./_tables.ts";
import { bfs, degrees, join, rows } from "./basics.ts";

function tenfold(workload: Workload, size: number): Workload[] {
  const base = { ...only(workload, "tideline"), batches: [1], seconds: 0.3 };
  const against = { workload: workload.name };
  return [{ ...base, sizes: [size], targets: [] }, {
    ...base,
    name: `${workload.name}-tenfold`,
    sizes: [10 * size],
    targets: [
      { metric: "load", perRow: true, against, atLeast: 0.5 },
      { metric: changes(1), against, atLeast: 0.5 },
    ],
  }];
}

const headline: Workload = {
  ...only(degrees, "tideline", "rust"),
  name: "headline",
  about: "Degrees on 10 million nodes and 50 million edges, under Deno's default heap limit.",
  sizes: [50_000_000],
  seconds: 0.5,
  targets: ["load", changes(1), changes(1000)]
    .map((metric) => ({ metric, against: "rust", atLeast: 1 / 1.5 })),
};

function search(edges: Pair[], [root]: number[]): Map<number, number> {
  const targets: number[][] = [];
  for (const edge of edges) (targets[edge[0]] ??= []).push(edge[1]);
  const hops = new Map([[root, 0]]);
  for (const [from, n] of hops) {
    for (const to of targets[from] ?? []) if (!hops.has(to)) hops.set(to, n + 1);
  }
  return hops;
}

function breakEven(workload: Workload, plain: Contender): Workload {
  return {
    name: `${workload.name}-or-recompute`,
    family: workload.family,
    about: `The workload \`${workload.name}\` beside plain code that starts again each round.`,
    sizes: [200_000],
    batches: [100, 1000, 10_000, 100_000],
    seconds: 0.1,
    contenders: { tideline: workload.contenders.tideline, recompute: plain },
  };
}

export default [
  ...[degrees, join, bfs].flatMap((workload) => tenfold(workload, 500_000)),
  ...tenfold(rows, 200_000),
  headline,
  breakEven(
    degrees,
    recompute(graph, (edges) => tally(tally(edges, (edge) => edge[0]).values(), (n) => n)),
  ),
  breakEven(
    join,
    recompute(orderPairs, (orders, customers) => {
      const regions = new Map(customers);
      return tally(orders, (order) => regions.get(order[0]));
    }),
  ),
  breakEven(
    rows,
    recompute(orderRows, (orders, customers) => {
      const regions = new Map(customers.map(({ id, region }) => [id, region]));
      const sums = new Map<string, number>();
      for (const { customer, amount } of orders) {
        const region = regions.get(customer)!;
        sums.set(region, (sums.get(region) ?? 0) + amount);
      }
      return sums;
    }),
  ),
  breakEven(bfs, recompute(rootedGraph, search)),
] satisfies Workload[];
