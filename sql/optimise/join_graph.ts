/** A run of inner joins as a graph, which forgets the order that they were written in. */

import { type Expr, volatileCall } from "../expressions/expr.ts";
import { equality, isFragile, readsAny, sizeOf } from "../plan/conditions.ts";
import { idsOf } from "../plan/properties.ts";
import { type Definition, type Relation, substitute } from "../plan/relation.ts";

/** A condition, the leaves that must be joined for it, and the conditions that must come first. */
export interface Edge {
  readonly condition: Expr;
  readonly leaves: readonly number[];
  readonly guards: readonly Edge[];
  /** The other equalities of its join as written, if with them it closes a cycle. */
  readonly partners?: readonly Expr[];
}

export interface Graph {
  readonly leaves: Relation[];
  /** In the order in which the query as written would apply them. */
  readonly edges: Edge[];
  /** Columns that were computed between the joins, and now wait for the last. */
  readonly later: Definition[];
}

/** The largest definition that is written into a condition, to join across it. */
const MOST_INLINED = 50;

export function graphOf(rel: Relation): Graph {
  const graph: Graph = { leaves: [], edges: [], later: [] };
  gather(rel, graph, new Map());
  return graph;
}

/** Whether a run of inner joins has leaves that no chain of its conditions connects. */
export function isProduct(rel: Relation): boolean {
  const graph = graphOf(rel);
  return connected([0], graph.edges).leaves.length < graph.leaves.length;
}

/** Whether `rel` is an inner join, with at most small definitions on top. */
function continuesRun(rel: Relation, size = 1): boolean {
  if (rel.kind !== "map") return rel.kind === "join" && rel.type === "inner";
  const exprs = rel.definitions.map(({ expr }) => expr);
  const grown = size * exprs.reduce((most, expr) => Math.max(most, sizeOf(expr)), 1);
  return grown <= MOST_INLINED && !exprs.some(volatileCall) && continuesRun(rel.input, grown);
}

function gather(rel: Relation, graph: Graph, defined: Map<number, Expr>): void {
  const { leaves, edges } = graph;
  if (rel.kind === "map" && continuesRun(rel)) {
    gather(rel.input, graph, defined);
    for (const { column, expr } of rel.definitions) {
      defined.set(column.index, substitute(expr, defined));
      graph.later.push({ column, expr: defined.get(column.index)! });
    }
    return;
  }
  if (rel.kind !== "join" || rel.type !== "inner") return void leaves.push(rel);
  const [firstLeaf, firstEdge] = [leaves.length, edges.length];
  gather(rel.left, graph, defined);
  gather(rel.right, graph, defined);
  const beneath = edges.slice(firstEdge);
  const all = leaves.map((_, i) => i).slice(firstLeaf);
  const conditions = rel.conditions.map((condition) => substitute(condition, defined));
  const read = conditions.map((test) => all.filter((i) => readsAny(test, idsOf(leaves[i]))));
  // Fragile conditions wait for the whole join, unless one is a key without which it is a product.
  const lastKey = conditions.findLastIndex((test, i) =>
    read[i].length > 1 && isFragile(test) && equality(test)
  );
  conditions.forEach((condition, i) => {
    const own = read[i].length > 0 ? read[i] : all;
    if (isFragile(condition)) {
      return void edges.push({ condition, ...connected(i <= lastKey ? own : all, beneath) });
    }
    const { leaves: reached } = connected(own, beneath);
    const partners = conditions.filter((test, j) =>
      read[j].length > 1 && equality(test) && read[j].every((leaf) => reached.includes(leaf))
    );
    edges.push({ condition, leaves: own, guards: [], partners });
  });
}

/** The leaves that `earlier` edges connect with `own`, and those edges. */
function connected(own: readonly number[], earlier: readonly Edge[]): Omit<Edge, "condition"> {
  const leaves = new Set(own), guards = new Set<Edge>();
  // A set's iterator goes on to what is added meanwhile.
  for (const leaf of leaves) {
    for (const edge of earlier.filter((edge) => edge.leaves.includes(leaf))) {
      guards.add(edge);
      for (const other of edge.leaves) leaves.add(other);
    }
  }
  return { leaves: [...leaves], guards: [...guards] };
}
