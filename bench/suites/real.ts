/** A real graph, given by `--data`, with its string keys and its skew. */
import { readFileSync } from "node:fs";
import { propagate } from "@tideline/dataflow/algorithms";
import { type Edge, hopsFrom } from "../../examples/reach/query.ts";
import { countBy, dbIvm, ivm } from "../engines/db_ivm.ts";
import { tideline, withArranged } from "../engines/tideline.ts";
import type { Tables } from "../harness/window.ts";
import { rust, type Workload } from "../harness/workload.ts";
import { ivmTriangles, trianglesQuery } from "./operators.ts";

/** The window holds at most nine tenths of the file, and goes round it. */
const graph: Tables<[Edge]> = ({ size, data }) => {
  const all = readFileSync(data!, "utf8").split("\n").map((line) => line.split("\t"));
  const rows = Math.min(size, Math.floor(all.length * 9 / 10));
  return [{ rows, row: (i) => all[i % all.length].slice() as Edge }];
};

const rootedGraph: Tables<[Edge, string]> = (run) => {
  const [edges] = graph(run);
  return [edges, { rows: Math.ceil(edges.rows / 100), row: (i) => edges.row(i)[0] }];
};

const flip = (edge: Readonly<Edge>): Edge => [edge[1], edge[0]];

function real(name: string, about: string, sides: Workload["contenders"]): Workload {
  const contenders = { ...sides, rust: rust("real", name) };
  return withArranged({ name, about, sizes: [240_000], needsData: true, contenders });
}

export default [
  real("reach", "Hops from the sources of one edge in a hundred.", {
    tideline: tideline(rootedGraph, (edges, roots) => hopsFrom(roots, edges)),
  }),
  real("components", "The size of each connected component, by spreading the least name.", {
    tideline: tideline(graph, (directed) => {
      const edges = directed.map(flip).concat(directed);
      return propagate(edges, edges.map(([node]) => [node, node])).map((row) => row[1]).count();
    }),
  }),
  real("two-hops", "The number of paths of two edges from each node.", {
    tideline: tideline(
      graph,
      (edges) => edges.map(flip).joinMap(edges, (_via, from) => from).count(),
    ),
    "db-ivm": dbIvm(
      graph,
      (edges) => countBy(edges.pipe(ivm.map(flip), ivm.join(edges)), (path) => path[1][0]),
    ),
  }),
  real("triangles", "The triangles at each node, by delta query (in db-ivm, two joins).", {
    tideline: tideline(graph, (edges) => trianglesQuery(edges as never)),
    "db-ivm": dbIvm(
      graph,
      (edges) => ivmTriangles(edges, (a, c) => `${a}\t${c}`, (key) => key.split("\t") as Edge),
    ),
  }),
] satisfies Workload[];
