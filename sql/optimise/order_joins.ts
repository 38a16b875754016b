/**
 * Chooses the order of each run of inner joins, greedily: of the parts that a condition connects, it
 * joins the two whose result keys bound best, and among those the smallest.
 */

import { type Expr, volatileCall } from "../expressions/expr.ts";
import { filter, map } from "../plan/build.ts";
import { equality, isFragile, readsAny, sizeOf } from "../plan/conditions.ts";
import { idsOf } from "../plan/properties.ts";
import {
  type Definition,
  memoised,
  type Output,
  type Relation,
  substitute,
  walk,
} from "../plan/relation.ts";
import { estimate, FANOUT, fanoutOf } from "./estimate.ts";

/** A condition, the leaves that must be joined for it, and the conditions that must come first. */
interface Edge {
  readonly condition: Expr;
  readonly leaves: readonly number[];
  readonly guards: readonly Edge[];
  /** The other equalities of its join as written, if with them it closes a cycle. */
  readonly partners?: readonly Expr[];
}

interface Graph {
  readonly leaves: Relation[];
  /** In the order in which the query as written would apply them. */
  readonly edges: Edge[];
  /** Columns that were computed between the joins, and now wait for the last. */
  readonly later: Definition[];
}

/** The largest definition that is written into a condition, to join across it. */
const MOST_INLINED = 50;

export function orderJoins(root: Output): Output {
  return walk(root, (rel, descend) => {
    if (rel.kind !== "join" || rel.type !== "inner") return descend(rel);
    const graph: Graph = { leaves: [], edges: [], later: [] };
    gather(rel, graph, new Map());
    return map(combine(graph.leaves.map(descend), graph.edges), graph.later);
  });
}

/** Whether a run of inner joins has leaves that no chain of its conditions connects. */
export function isProduct(rel: Relation): boolean {
  const graph: Graph = { leaves: [], edges: [], later: [] };
  gather(rel, graph, new Map());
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

/** Some leaves, joined. */
interface Part {
  readonly rel: Relation;
}

function combine(leaves: readonly Relation[], edges: readonly Edge[]): Relation {
  let partOf: Part[] = leaves.map((leaf, i) => {
    const own = edges.filter((edge) => edge.leaves.length === 1 && edge.leaves[0] === i);
    return { rel: filter(leaf, own.map((edge) => edge.condition)) };
  });
  let open = edges.filter((edge) => edge.leaves.length > 1);
  const partsOf = (edge: Edge) => [...new Set(edge.leaves.map((leaf) => partOf[leaf]))];
  const rows = (part: Part) => estimate(part.rel).rows;
  const known = memoised((_: Part) => new Map<Part, Candidate>());
  const candidate = (a: Part, b: Part): Candidate => {
    const [left, right] = rows(a) >= rows(b) ? [a, b] : [b, a];
    if (!known(left).has(right)) {
      const ready = open.filter((edge) =>
        edge.leaves.every((i) => partOf[i] === a || partOf[i] === b)
      );
      known(left).set(right, joined(left, right, ready));
    }
    return known(left).get(right)!;
  };
  for (let joins = 1; joins < leaves.length; joins++) {
    const spans = open.map(partsOf);
    const pairs = spans.filter((parts) => parts.length === 2);
    // With no condition on just two parts, a product brings one nearer.
    if (pairs.length === 0) {
      pairs.push((spans[0] ?? [...new Set(partOf)]).sort((a, b) => rows(a) - rows(b)));
    }
    const best = pairs.map(([a, b]) => candidate(a, b))
      .reduce((best, next) =>
        (next.fanout - best.fanout || rows(next) - rows(best)) < 0 ? next : best
      );
    partOf = partOf.map((part) => best.parts.includes(part) ? best : part);
    open = open.filter((edge) => !best.edges.includes(edge));
  }
  return partOf[0].rel;
}

/** A join that could come next. */
interface Candidate extends Part {
  readonly parts: readonly Part[];
  readonly edges: readonly Edge[];
  readonly fanout: number;
}

function joined(left: Part, right: Part, edges: readonly Edge[]): Candidate {
  const waits = (edge: Edge) => edge.guards.some((guard) => edges.includes(guard));
  const conditions = edges.filter((edge) => !waits(edge)).map((edge) => edge.condition);
  const pairs = {
    kind: "join",
    type: "inner",
    left: left.rel,
    right: right.rel,
    conditions,
  } as const;
  const rel = filter(pairs, edges.filter(waits).map((edge) => edge.condition));
  // Part of a key that was written as a whole may be a column with few values, such as a kind.
  const isPartial = (edge: Edge) => edge.partners?.some((test) => !conditions.includes(test));
  const fanout = fanoutOf(pairs);
  const isRisky = fanout === FANOUT.equality && estimate(right.rel).rows > 1 &&
    edges.some(isPartial);
  return { rel, parts: [left, right], edges, fanout: isRisky ? FANOUT.partial : fanout };
}
