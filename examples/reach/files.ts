/** The edges file and the changes file, as commits. */
import { endsIn } from "./columns.ts";
import { bothWays, readEdgeList, type ReadOptions } from "./edge_list.ts";
import type { Commit } from "./engine.ts";
import { namesIn, pairIn } from "./fields.ts";
import type { Graph } from "./graph.ts";
import { badLine, type Line, linesOf } from "./lines.ts";
import type { Edge } from "./query.ts";

const SIGN = /^(?:([+-])|"([+-])")\s*[,;]?\s*/;

/** Every edge in the file. */
export async function readEdges(path: string, options?: ReadOptions): Promise<Edge[]> {
  return (await readEdgeList(path, options)).edges;
}

/** An edge with a third field, such as a time or a label, and the line that it is on. */
export type MarkedEdge = [from: string, to: string, mark: string, line: Line];

/** Lines of `from to mark`, or of the columns that a header gives those names to. */
export async function readMarkedEdges(path: string, mark: string): Promise<MarkedEdge[]> {
  const edges: MarkedEdge[] = [];
  let columns = [0, 1, 2], heading = ["from", "to", mark];
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      const names = namesIn(line.text), isFirst = edges.length === 0;
      if (typeof names === "string") throw badLine(path, line, names);
      const named = isFirst ? columnsIn(names, mark) : undefined;
      if (named) [columns, heading] = [named, names];
      else if (names.length === heading.length) {
        const [from, to, third] = columns.map((column) => names[column]);
        edges.push([from, to, third, line]);
      } else {
        const wanted = `"${heading.join(" ")}", which is ${heading.length} fields`;
        const hint = isFirst ? " (if it is a title, start it with #)" : "";
        throw badLine(path, line, `expected ${wanted} and not ${names.length}${hint}`);
      }
    }
  }
  if (edges.length === 0) throw new Error(`Cannot read ${path}: it has no edges`);
  return edges;
}

/** Where a header has its from, to and mark. Among three columns, the mark may have any name. */
function columnsIn(names: readonly string[], mark: string): number[] | undefined {
  const [from, to] = endsIn(names) ?? [-1, -1];
  const third = names.length === 3
    ? 3 - from - to
    : names.findIndex((name) => name.toLowerCase().startsWith(mark));
  return Math.min(from, to, third) < 0 ? undefined : [from, to, third];
}

/** The first commit: `edges`, read from `path`, with the `named` roots or else the first name. */
export function loadOf(path: string, edges: readonly Edge[], named: readonly string[]): Commit {
  const roots = new Set(named.length > 0 ? named : [edges[0][0]]);
  for (const root of roots) {
    if (edges.some((edge) => edge.includes(root))) continue;
    throw new Error(`Cannot start from root ${JSON.stringify(root)}: it is not in ${path}`);
  }
  return { roots: [...roots].map((root) => [root, 1]), edges: edges.map((edge) => [edge, 1]) };
}

/** A commit for each line, as it arrives. Each is checked against `graph` and applied to it. */
export async function* readChanges(path: string, graph: Graph): AsyncIterable<Commit> {
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      const sign = SIGN.exec(line.text);
      if (!sign) throw badLine(path, line, 'expected "+ from to" or "- from to"');
      const edge = pairIn(line.text.slice(sign[0].length));
      if (typeof edge === "string") throw badLine(path, line, edge);
      const weight = (sign[1] ?? sign[2]) === "+" ? 1 : -1;
      if (weight < 0 && !graph.has(edge)) {
        throw badLine(path, line, "the edge to remove is not there");
      }
      const edges = graph.undirected ? bothWays(edge) : [edge];
      const commit: Commit = { roots: [], edges: edges.map((edge) => [edge, weight]) };
      graph.apply(commit);
      yield commit;
    }
  }
}
