/** From the tree of a `SELECT` to its plan. Each rewrite has a file; this one gives their order. */

import { bindQuery, type QueryOptions } from "../bind/query.ts";
import type { SelectStmt } from "../parse/tree.ts";
import type { Catalogue } from "../plan/catalogue.ts";
import type { Plan, Query } from "../plan/plan.ts";
import { type Output, transform } from "../plan/relation.ts";
import { SqlError } from "../types/error.ts";
import { decorrelate } from "./decorrelate.ts";
import { factorDisjunctions } from "./factor_disjunctions.ts";
import { foldConstants } from "./fold_constants.ts";
import { inlineShared } from "./inline_shared.ts";
import { narrowUnequal } from "./narrow_unequal.ts";
import { numberVolatile } from "./number_volatile.ts";
import { orderJoins } from "./order_joins.ts";
import { blameSubscribers, forSubscribers, type Subscribers } from "./parameters.ts";
import { placeColumns } from "./place_columns.ts";
import { pushFilters } from "./push_filters.ts";
import { pushSemijoins } from "./push_semijoins.ts";
import { ranksToTop } from "./ranks_to_top.ts";
import { removeRedundant } from "./remove_redundant.ts";
import { splitDisjunctions } from "./split_disjunctions.ts";

/** Binds and optimises a query. */
export function planQuery(
  select: SelectStmt,
  catalogue: Catalogue,
  options?: QueryOptions & { readonly subscribers?: Subscribers },
): Query {
  try {
    const { output, ...query } = bindQuery(select, catalogue, options);
    return { ...query, plan: optimise(output, options?.subscribers) };
  } catch (cause) {
    // Each limit leaves room on the stack, but a query can come near several at once.
    if (!(cause instanceof RangeError && /call stack/i.test(cause.message))) throw cause;
    throw new SqlError("54001", "Cannot plan the query: it nests too deep", { cause });
  }
}

function optimise(bound: Output, subscribers: Subscribers | undefined): Plan {
  let root = transform(inlineShared(bound), (rel) => factorDisjunctions(foldConstants(rel)));
  // Filters go down before a domain shares the relation beneath them, and again into the new joins.
  root = transform(transform(root, pushFilters), ranksToTop);
  root = inlineShared(transform(root, (rel) => removeRedundant(decorrelate(rel))));
  if (subscribers) root = inlineShared(forSubscribers(transform(root, pushFilters), subscribers));
  root = orderJoins(transform(root, pushFilters));
  root = transform(transform(root, pushSemijoins), splitDisjunctions);
  if (subscribers?.exprs.length) root = blameSubscribers(root);
  return placeColumns(transform(transform(root, narrowUnequal), numberVolatile));
}
