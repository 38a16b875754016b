/** Finds the groups that a join looks up, for the rewrites that reuse them or thin them out. */

import { type Expr, exprKey, volatileCall } from "../expressions/expr.ts";
import { filter } from "../plan/build.ts";
import { isMissing, joinKeys, readsOnly, sizeOf } from "../plan/conditions.ts";
import { idsOf } from "../plan/properties.ts";
import { type Definition, type Relation, substitute, valuesOf } from "../plan/relation.ts";

/** The largest definition that is compared. */
const MOST_COMPARED = 200;

export type Side = "left" | "right";

export const OPPOSITE = { left: "right", right: "left" } as const;

/** An aggregate beneath filters and maps. */
export interface Groups {
  readonly aggregate: Relation<"aggregate">;
  /** The part of its key that an expression on top of those is, if any. */
  keyFor(expr: Expr): Definition | undefined;
  /** The filters and maps on top of another aggregate. */
  put(aggregate: Relation): Relation;
}

export function groupsOf(rel: Relation): Groups | undefined {
  if (rel.kind === "aggregate" && !rel.total) {
    const keyFor = (expr: Expr) =>
      rel.group.find(({ column }) => expr.kind === "column" && expr.index === column.index);
    return { aggregate: rel, keyFor, put: (aggregate) => aggregate };
  }
  if (rel.kind !== "filter" && rel.kind !== "map") return undefined;
  const below = groupsOf(rel.input);
  return below && {
    aggregate: below.aggregate,
    keyFor: (expr) =>
      below.keyFor(rel.kind === "map" ? substitute(expr, valuesOf(rel.definitions)) : expr),
    put: (aggregate) => ({ ...rel, input: below.put(aggregate) }),
  };
}

/** A join inside a relation, one side of which is groups. */
export interface Lookup {
  readonly join: Relation<"join">;
  readonly side: Side;
  readonly groups: Groups;
  /** Their whole key, in the order of the columns that were sought. */
  readonly key: readonly Definition[];
  /** The relation with something else in the join's place. */
  put(join: Relation): Relation;
}

/** The groups of which each row of `rel` has met one: that whose key is its `columns`. */
export function* lookupsIn(
  rel: Relation,
  columns: readonly Expr[],
  put = (rel: Relation) => rel,
): Generator<Lookup> {
  if (rel.kind === "filter" || rel.kind === "map") {
    yield* lookupsIn(rel.input, columns, (input) => put({ ...rel, input }));
  }
  if (rel.kind !== "join" || rel.type === "full") return;
  const isMet = rel.type === "inner" || rel.type === "semi";
  for (const side of isMet ? ["left", "right"] as const : ["left"] as const) {
    const ids = idsOf(rel[side]);
    const keys = isMet ? joinKeys(rel.conditions, ids, idsOf(rel[OPPOSITE[side]])) : [];
    const own = columns.flatMap((column) =>
      readsOnly(column, ids)
        ? column
        : keys.find(({ right }) => exprKey(right) === exprKey(column))?.left ?? []
    );
    if (own.length < columns.length) continue;
    const groups = isMet ? groupsOf(rel[side]) : undefined;
    const key = own.flatMap((column) => groups?.keyFor(column) ?? []);
    if (key.length === own.length && new Set(key).size === groups?.aggregate.group.length) {
      yield { join: rel, side, groups, key, put };
    }
    if (side === "left" || rel.type === "inner") {
      yield* lookupsIn(rel[side], own, (input) => put({ ...rel, [side]: input }));
    }
  }
}

/**
 * If `rows` by `exprs` plainly make the groups that were looked up, each of their columns in terms of
 * the aggregate's input. They may have more rows with a NULL in the key, whose group nothing has met.
 */
export function asInputOf(
  { groups: { aggregate: { input } }, key }: Lookup,
  rows: Relation,
  exprs: readonly Expr[],
): Map<number, Expr> | undefined {
  const own = key.map(({ expr }) => expr), tests = own.map((e) => exprKey(isMissing(e, true)));
  const withNulls = input.kind === "filter" &&
    filter(input.input, input.conditions.filter((test) => !tests.includes(exprKey(test))));
  const by = inTermsOf(input, rows) ?? inTermsOf(withNulls || input, rows);
  return by && areSame(own, exprs, by) ? by : undefined;
}

function inTermsOf(rel: Relation, other: Relation): Map<number, Expr> | undefined {
  if (rel.kind === "map") return inTermsOf(rel.input, other);
  if (other.kind === "map") {
    const by = inTermsOf(rel, other.input);
    for (const { column, expr } of by ? other.definitions : []) {
      const value = substitute(expr, by!);
      if (sizeOf(value) > MOST_COMPARED || volatileCall(value)) return undefined;
      by!.set(column.index, value);
    }
    return by;
  }
  if (rel.kind === "filter" && other.kind === "filter") {
    const by = inTermsOf(rel.input, other.input);
    return by && areSame(rel.conditions, other.conditions, by) ? by : undefined;
  }
  if (rel.kind !== "scan" || other.kind !== "scan" || rel.table.name !== other.table.name) return;
  if (other.columns.length > rel.columns.length) return undefined;
  return new Map(other.columns.map(({ index }, i) => [index, rel.columns[i]]));
}

/** Whether `others`, put in other terms, have the values of `exprs`. */
function areSame(
  exprs: readonly Expr[],
  others: readonly Expr[],
  by: ReadonlyMap<number, Expr>,
): boolean {
  return exprs.length === others.length &&
    exprs.every((expr, i) =>
      !volatileCall(expr) && exprKey(expr) === exprKey(substitute(others[i], by))
    );
}
