/** From the tree of a `SELECT` to its plan. Each rewrite has a file; this one gives their order. */

import { bindQuery, type QueryOptions } from "../bind/query.ts";
import type { SelectStmt } from "../parse/tree.ts";
import type { Catalogue } from "../plan/catalogue.ts";
import type { Plan, Query } from "../plan/plan.ts";
import { hasKind, type SoughtKind } from "../plan/properties.ts";
import { type Output, type Relation, transform } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { decorrelate } from "./decorrelate.ts";
import { factorDisjunctions } from "./factor_disjunctions.ts";
import { foldConstants } from "./fold_constants.ts";
import { inlineShared } from "./inline_shared.ts";
import { liftFragile } from "./lift_fragile.ts";
import { narrowUnequal } from "./narrow_unequal.ts";
import { numberVolatile } from "./number_volatile.ts";
import { orderConditions } from "./order_conditions.ts";
import { orderJoins } from "./order_joins.ts";
import { blameSubscribers, forSubscribers, type Subscribers } from "./parameters.ts";
import { placeColumns } from "./place_columns.ts";
import { pushAggregates } from "./push_aggregates.ts";
import { pushFilters } from "./push_filters.ts";
import { pushLimits } from "./push_limits.ts";
import { pushSemijoins } from "./push_semijoins.ts";
import { ranksToTop } from "./ranks_to_top.ts";
import { reduceGroups } from "./reduce_groups.ts";
import { removeRedundant } from "./remove_redundant.ts";
import { reuseGroups } from "./reuse_groups.ts";
import { splitDisjunctions } from "./split_disjunctions.ts";
import { withSamples } from "./statistics.ts";
import { sumByScale } from "./sum_by_scale.ts";

/** Binds and optimises a query. */
export function planQuery(
  select: SelectStmt,
  catalogue: Catalogue,
  options?: QueryOptions & { readonly subscribers?: Subscribers },
): Query {
  try {
    const { output, ...query } = bindQuery(select, catalogue, options);
    const subscribers = query.parameters.length > 0 ? options?.subscribers : undefined;
    return { ...query, plan: optimise(output, subscribers) };
  } catch (cause) {
    // Each limit leaves room on the stack, but a query can come near several at once.
    if (!(cause instanceof RangeError && /call stack/i.test(cause.message))) throw cause;
    throw new SqlError("54001", "Cannot plan the query: it nests too deep", { cause });
  }
}

function optimise(bound: Output, subscribers: Subscribers | undefined): Plan {
  let root = bound;
  // Most queries have few kinds of node, and in a fresh process a rewrite must first be compiled.
  const has = (kind: SoughtKind) => hasKind(root.rel, kind);
  const apply = (...steps: ((rel: Relation) => Relation)[]) => {
    for (const step of steps) root = transform(root, step);
  };
  const inline = () => void (has("use") && (root = inlineShared(root)));

  inline();
  apply((rel) => sumByScale(factorDisjunctions(foldConstants(rel))));
  // Filters go down before a domain shares the relation beneath them, and again into the new joins.
  apply(pushFilters);
  const pushed = root;
  if (has("window")) apply(ranksToTop);
  apply((rel) => removeRedundant(decorrelate(rel)));
  inline();
  if (root !== pushed) apply(pushFilters);
  const shared = subscribers && forSubscribers(root, subscribers);
  const isShared = shared !== undefined && shared !== root;
  if (isShared) {
    root = shared;
    inline();
    apply(pushFilters);
  }
  root = withSamples(root);
  if (has("join")) {
    apply(liftFragile);
    root = orderJoins(root);
    apply(pushSemijoins, splitDisjunctions, (rel) => pushLimits(pushAggregates(rel)));
    if (isShared) root = blameSubscribers(root);
    apply((rel) => reuseGroups(narrowUnequal(rel)));
    // A new subscriber must find its groups made.
    if (has("aggregate") && !isShared) root = reduceGroups(root);
  }
  apply((rel) => numberVolatile(orderConditions(rel)));
  return placeColumns(root);
}
