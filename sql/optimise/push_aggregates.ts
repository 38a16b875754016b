/**
 * Aggregates one side of a join before it is joined, so that the join stores groups and not rows.
 *
 * The side is grouped by all that is read of it further up. If the joins then give one row for each
 * final group, no second aggregate is needed; otherwise that adds up the partial figures. Rows that
 * a join drops come to be aggregated too, so nothing that can fail is moved.
 */

import { thresholds } from "../../data/thresholds.ts";
import { constant, type Expr, propagatesNull, volatileCall } from "../expressions/expr.ts";
import { coalesce, coerce, operator } from "../functions/mod.ts";
import { define, map } from "../plan/build.ts";
import { isFragile, joinKeys, reads, readsOnly, sizeOf } from "../plan/conditions.ts";
import { isUniqueOn } from "../plan/keys.ts";
import { attributesOf, cannotFail, idsOf } from "../plan/properties.ts";
import {
  attribute,
  type Computation,
  type Definition,
  exprsOf,
  mapExprs,
  type Relation,
  renumbered,
  substitute,
  valuesOf,
} from "../plan/relation.ts";
import { BIGINT, NUMERIC } from "../types/type.ts";
import { withoutTotal } from "./domain.ts";
import { estimate, groupsIn } from "./estimate.ts";
import { OPPOSITE, type Side } from "./groups_within.ts";
import { withoutGrouping } from "./remove_redundant.ts";
import { reuseGroups } from "./reuse_groups.ts";
import { isIndexed } from "./statistics.ts";

type Aggregate = Relation<"aggregate">;

/** The largest expression that writing in definitions may make. */
const MOST_INLINED = 200;

export function pushAggregates(rel: Relation): Relation {
  if (rel.kind !== "aggregate" || rel.calls.length === 0) return rel;
  let top = rel;
  while (top.input.kind === "map") {
    const { input, definitions } = top.input, by = valuesOf(definitions);
    top = mapExprs({ ...top, input }, (expr) => substitute(expr, by));
    if (exprsOf(top).some((expr) => sizeOf(expr) > MOST_INLINED)) return rel;
  }
  const operands = exprsOf({ ...top, group: [] });
  if (operands.some(isFragile) || !top.calls.every(cannotFail)) return rel;
  if (top.group.some(({ expr }) => volatileCall(expr))) return rel;
  const start = { conditions: [], isPadded: false, put: (rel: Relation) => rel };
  for (const site of sitesIn(top.input, top.calls, operands, start)) {
    const pushed = pushTo(site, top);
    if (pushed) return pushed;
  }
  return rel;
}

/** The way down from the aggregate to a node. */
interface Path {
  readonly conditions: readonly Expr[];
  /** Whether an outer join may put NULLs for the node's columns. */
  readonly isPadded: boolean;
  /** The aggregate's input with something else in the node's place. */
  put(rel: Relation): Relation;
}

interface Site extends Path {
  readonly join: Relation<"join">;
  readonly side: Side;
}

/** The sides of joins that have all that the calls read, the lowest first. */
function* sitesIn(
  rel: Relation,
  calls: readonly Computation[],
  operands: readonly Expr[],
  path: Path,
): Generator<Site> {
  if (!("conditions" in rel) || rel.conditions.some(volatileCall)) return;
  const conditions = [...path.conditions, ...rel.conditions];
  if (rel.kind === "filter") {
    const put = (input: Relation) => path.put({ ...rel, input });
    return yield* sitesIn(rel.input, calls, operands, { ...path, conditions, put });
  }
  for (const side of rel.type === "full" ? [] : ["left", "right"] as const) {
    const ids = idsOf(rel[side]), pads = side === "right" && rel.type !== "inner";
    if (!operands.every((expr) => readsOnly(expr, ids))) continue;
    // A padded row has no partial figures, so it must be one that the calls pass over.
    const ignoresIt = ({ args }: Computation) =>
      args.some((arg) => propagatesNull(arg, () => true));
    if (pads && (rel.type !== "left" || !calls.every(ignoresIt))) continue;
    const below = { conditions, isPadded: path.isPadded || pads };
    const put = (input: Relation) => path.put({ ...rel, [side]: input });
    yield* sitesIn(rel[side], calls, operands, { ...below, put });
    yield { ...below, put: path.put, join: rel, side };
  }
}

function pushTo(site: Site, top: Aggregate): Relation | undefined {
  const { join, side, isPadded } = site, input = join[side], ids = idsOf(input);
  const on = joinKeys(join.conditions, ids, idsOf(join[OPPOSITE[side]])).map(({ left }) => left);
  if (input.kind === "scan" && isIndexed(input, on)) return undefined;
  // A key such as a date's year makes fewer groups than its column would.
  const computed: Definition[] = [];
  const group = top.group.map(({ column, expr }) => {
    const moves = "args" in expr && !isPadded && !isFragile(expr) && readsOnly(expr, ids);
    if (moves) computed.push(define(expr, column.label));
    return { column, expr: moves ? computed.at(-1)!.column : expr };
  });
  const finalKey = group.map(({ expr }) => expr), above = [...site.conditions, ...finalKey];
  const kept = attributesOf(input).filter(({ index }) => above.some((e) => reads(e).has(index)));
  const key = [...kept.map((column) => ({ column, expr: column })), ...computed];
  const exprs = key.map(({ expr }) => expr);
  if (isUniqueOn(input, exprs)) return undefined;

  const partial = { ...top, input, group: key, total: false };
  const joinedWith = (groups: Relation): Relation => ({ ...join, [side]: groups });
  const joined = joinedWith(partial), all = site.put(joined);
  const isFree = reuseGroups(joined) !== joined ||
    estimate(input).rows >= thresholds.grouped * (groupsIn(input, exprs)?.rows ?? Infinity);
  if (!top.total && isUniqueOn(all, finalKey)) {
    // It is the same aggregate, but it may come to make groups that the joins drop.
    if (!isFree && 2 * estimate(all).rows < estimate(partial).rows) return undefined;
    const { grouped, defaults } = isPadded
      ? withoutTotal(partial)
      : { grouped: partial, defaults: [] };
    return map(withoutGrouping(site.put(joinedWith(grouped)), group), defaults);
  }
  if (!isFree || top.calls.some(({ distinct }) => distinct)) return undefined;
  const parts = top.calls.map(inTwoSteps);
  const groups = { ...partial, calls: parts.flatMap(({ first }) => first) };
  const calls = parts.flatMap(({ second }) => second);
  const final = { ...top, input: site.put(joinedWith(groups)), group, calls };
  return map(final, parts.flatMap(({ result }) => result ?? []));
}

/** The calls on rows, the calls on their figures, and what then gives the result if those do not. */
function inTwoSteps(
  call: Computation,
): { first: Computation[]; second: Computation[]; result?: Definition } {
  const { column, name, args: [arg] } = call;
  if (name === "avg") {
    const type = { ...NUMERIC, scale: arg.type.kind === "numeric" ? arg.type.scale : 0 };
    const [sum, count] = ([["sum", type], ["count", BIGINT]] as const)
      .map(([name, type]) => inTwoSteps({ ...call, name, column: attribute(type, name) }));
    const second = [...sum.second, ...count.second];
    const expr = operator("/", [second[0].column, coerce(second[1].column, NUMERIC, "implicit")]);
    return { first: [...sum.first, ...count.first], second, result: { column, expr } };
  }
  const [figure, total] = renumbered([column, column]), first = [{ ...call, column: figure }];
  if (name !== "count") return { first, second: [{ column, name, args: [figure] }] };
  const result = { column, expr: coalesce([total, constant(0, BIGINT)]) };
  return { first, second: [{ column: total, name: "sum", args: [figure] }], result };
}
