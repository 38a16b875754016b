/** Bound queries as tables of another. */

import { settled } from "../functions/mod.ts";
import { compute, use } from "../plan/build.ts";
import type { Output } from "../plan/relation.ts";
import type { Bound } from "./scope.ts";

/** The columns of `bound`, and after them the terms of its order. */
export function withOrder({ rel, columns, order }: Bound): Output {
  const exprs = [...columns.map(({ expr }) => settled(expr)), ...order.map(({ expr }) => expr)];
  return compute(rel, exprs, columns.map(({ name }) => name));
}

function over(bound: Bound, { rel, columns }: Output): Bound {
  return {
    rel,
    columns: bound.columns.map(({ name }, i) => ({ name, expr: columns[i] })),
    order: bound.order.map((term, i) => ({ ...term, expr: columns[bound.columns.length + i] })),
  };
}

/** `bound` with its expressions computed, so that an outer join can make them NULL. */
export function computed(bound: Bound): Bound {
  return over(bound, withOrder(bound));
}

/** A function that gives the rows of `bound` under new columns each time. */
export function shareable(bound: Bound): () => Bound {
  const shared = withOrder(bound);
  return () => {
    const rel = use(shared);
    return over(bound, { rel, columns: rel.columns });
  };
}
