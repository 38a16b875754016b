/**
 * Chooses the order of each run of inner joins, a join at a time. Of the parts that a condition
 * connects, it joins the two whose result keys bound best, and among those the result that costs
 * least to store, by its rows and its width. On large tables it follows several choices at once.
 */

import { thresholds } from "../../data/thresholds.ts";
import type { Expr } from "../expressions/expr.ts";
import { filter, map } from "../plan/build.ts";
import { type Columns, equality, joinKeys, reads } from "../plan/conditions.ts";
import { matchesOnce } from "../plan/keys.ts";
import { attributesOf, idsOf } from "../plan/properties.ts";
import {
  exprsOf,
  memoised,
  type Output,
  type Relation,
  transform,
  walk,
} from "../plan/relation.ts";
import { hasNumberCells } from "../types/order.ts";
import { type EqualColumns, equalColumns, equalityAcross } from "./equal_columns.ts";
import { areSmall, estimate, FANOUT, fanoutOf, groupsIn } from "./estimate.ts";
import { groupsOf } from "./groups_within.ts";
import { type Edge, type Graph, graphOf } from "./join_graph.ts";
import { isLarge } from "./statistics.ts";

/** How many choices are followed, and among how many leaves at most. */
const BEAM = 8, MOST_LEAVES = 12;

/** What storing a row costs besides its cells, and a cell that is no number, both in numbers. */
const ROW = 6, BOXED = 3;

/** What it costs besides if its key has too many rows for a chain. */
const CROWDED = 10;

export function orderJoins(root: Output): Output {
  const carried = memoised(carriedIn);
  return walk(root, (rel, descend) => {
    if (rel.kind !== "join" || rel.type !== "inner") return descend(rel);
    const graph = graphOf(rel), leaves = graph.leaves.map(descend);
    const wanted = leaves.length > 2 ? carried(root) : new Set<number>();
    return map(combine({ ...graph, leaves }, wanted), graph.later);
  });
}

/** The columns that more than conditions read, and that joins must therefore pass on. */
function carriedIn(root: Output): Columns {
  const ids = new Set(root.columns.map(({ index }) => index));
  transform(root, (rel) => {
    const exprs = rel.kind === "set" ? rel.inputs.flatMap(({ columns }) => columns) : exprsOf(rel);
    if (!("conditions" in rel)) { for (const expr of exprs) reads(expr).forEach(ids.add, ids); }
    return rel;
  });
  return ids;
}

/** Some leaves, joined. */
interface Part {
  readonly rel: Relation;
  /** What the cells that it passes on cost to store. */
  readonly width: number;
  /** The conditions that its first join had better have. */
  readonly awaits?: readonly Edge[];
}

/** A join that could come next. */
interface Candidate extends Part {
  readonly parts: readonly Part[];
  readonly edges: readonly Edge[];
  readonly fanout: number;
  readonly cost: number;
}

/** Some joins that have been chosen, and the sums of their fanouts and their costs. */
interface Forest {
  readonly partOf: readonly Part[];
  readonly open: readonly Edge[];
  readonly fanout: number;
  readonly cost: number;
}

const rows = (part: Part) => estimate(part.rel).rows;

function combine(graph: Graph, wanted: Columns): Relation {
  const { leaves, edges } = graph, classes = equalColumns(graph);
  const beam = leaves.length <= MOST_LEAVES && leaves.some(isLarge) ? BEAM : 1;
  const partOf = leaves.map((leaf, i) => {
    const own = edges.filter((edge) => edge.leaves.length === 1 && edge.leaves[0] === i);
    const width = attributesOf(leaf).filter(({ index }) => wanted.has(index))
      .reduce((sum, { type }) => sum + (hasNumberCells(type) ? 1 : BOXED), 0);
    const rel = filter(leaf, own.map((edge) => edge.condition));
    return { rel, width, awaits: boundsOf(graph, i) };
  });
  const known = memoised((_: Part) => new Map<Part, Candidate>());
  const candidate = ({ partOf, open }: Forest, [a, b]: readonly Part[]): Candidate => {
    const [left, right] = rows(a) >= rows(b) ? [a, b] : [b, a];
    if (!known(left).has(right)) {
      const ready = open.filter((edge) =>
        edge.leaves.every((i) => partOf[i] === a || partOf[i] === b)
      );
      known(left).set(right, joined(left, right, ready, classes));
    }
    return known(left).get(right)!;
  };
  const open = edges.filter((edge) => edge.leaves.length > 1);
  let forests: Forest[] = [{ partOf, open, fanout: 0, cost: 0 }];
  for (let joins = 1; joins < leaves.length; joins++) {
    const moves = forests.flatMap((forest) =>
      pairsIn(forest, classes).map((pair) => {
        const next = candidate(forest, pair), cost = forest.cost + next.cost;
        return { forest, next, fanout: forest.fanout + next.fanout, cost };
      })
    ).sort((a, b) => a.fanout - b.fanout || a.cost - b.cost);
    // Of those that have joined the same leaves, only the best goes on.
    const best = new Map<string, Forest>();
    for (const { forest, next, fanout, cost } of moves) {
      const partOf = forest.partOf.map((part) => next.parts.includes(part) ? next : part);
      const name = partOf.map((part) => partOf.indexOf(part)).join();
      if (best.has(name)) continue;
      const open = forest.open.filter((edge) => !next.edges.includes(edge));
      if (best.set(name, { partOf, open, fanout, cost }).size === beam) break;
    }
    forests = [...best.values()];
  }
  return forests[0].partOf[0].rel;
}

/**
 * The inequalities on a leaf's groups, unless those are known to be small. Joined with anything else
 * first, a bound that moves would meet all the rows of its group, and not only those that it crosses.
 */
function boundsOf({ leaves, edges }: Graph, leaf: number): Edge[] {
  const aggregate = groupsOf(leaves[leaf])?.aggregate;
  if (!aggregate || areSmall(groupsIn(aggregate.input, aggregate.group.map(({ expr }) => expr)))) {
    return [];
  }
  return edges.filter(({ leaves, condition }) =>
    leaves.length > 1 && leaves.includes(leaf) && !equality(condition)
  );
}

/** The parts that could be joined next. */
function pairsIn({ partOf, open }: Forest, classes: readonly EqualColumns[]): Part[][] {
  const partsOf = (leaves: readonly number[]) => [...new Set(leaves.map((leaf) => partOf[leaf]))];
  const spans = open.map((edge) => partsOf(edge.leaves));
  const pairs = spans.filter((parts) => parts.length === 2);
  for (const { members } of classes) {
    const parts = partsOf(members.map(({ leaf }) => leaf));
    pairs.push(...parts.flatMap((a, i) => parts.slice(0, i).map((b) => [b, a])));
  }
  // With no condition on just two parts, a product brings one nearer.
  return pairs.length > 0
    ? pairs
    : [(spans[0] ?? [...new Set(partOf)]).sort((a, b) => rows(a) - rows(b))];
}

function joined(
  left: Part,
  right: Part,
  edges: readonly Edge[],
  classes: readonly EqualColumns[],
): Candidate {
  const waits = (edge: Edge) => edge.guards.some((guard) => edges.includes(guard));
  const written = edges.filter((edge) => !waits(edge));
  const conditions = [
    ...classes.flatMap((equal) => equalityAcross(equal, left.rel, right.rel)),
    ...written.filter((edge) => !classes.some(({ edges }) => edges.includes(edge)))
      .map((edge) => edge.condition),
  ];
  const pairs = {
    kind: "join",
    type: "inner",
    left: left.rel,
    right: right.rel,
    conditions,
  } as const;
  const rel = filter(pairs, edges.filter(waits).map((edge) => edge.condition));
  // Part of a key that was written as a whole may be a column with few values, such as a kind.
  const isPartial = (edge: Edge) =>
    edge.partners?.some((test) => !written.some(({ condition }) => condition === test));
  const fanout = fanoutOf(pairs);
  // So may a column that only a chain of equalities joins.
  const isRisky = fanout === FANOUT.equality && rows(right) > 1 &&
    (edges.length === 0 || edges.some(isPartial));
  const isEarly = [left, right].some(({ awaits }) => awaits?.some((edge) => !edges.includes(edge)));
  const rank = isRisky || isEarly ? Math.max(fanout, FANOUT.partial) : fanout;
  const width = left.width + right.width;
  const cost = estimate(rel).rows * (ROW + width) +
    CROWDED * (crowded(left, right, conditions) + crowded(right, left, conditions));
  return { rel, width, parts: [left, right], edges, cost, fanout: rank };
}

/** The rows of `side`, if a join would keep them in long lists. */
function crowded(side: Part, other: Part, conditions: readonly Expr[]): number {
  if (!isLarge(side.rel) || matchesOnce(side.rel, conditions)) return 0;
  const key = joinKeys(conditions, idsOf(side.rel), idsOf(other.rel)).map(({ left }) => left);
  const lists = groupsIn(side.rel, key)?.rows ?? Infinity;
  // Lists vary in length, and so do estimates.
  return rows(side) > lists * thresholds.chain * 0.75 ? rows(side) : 0;
}
