import { type RowSorting, type SortField, sortingBy } from "../../operators/aggregates/order.ts";
import type { SortKey } from "../plan/plan.ts";
import { comparator, hasEngineOrder } from "../types/order.ts";
import type { SqlType } from "../types/type.ts";

/** The engine's form of an `ORDER BY` over columns of those types. */
export function fieldOrders(keys: readonly SortKey[], types: readonly SqlType[]): SortField[] {
  return keys.map(({ column, descending, nullsFirst }) => ({
    field: column,
    descending,
    nulls: nullsFirst ? "first" : "last",
    compare: hasEngineOrder(types[column]) ? undefined : comparator(types[column]),
  }));
}

/** Sorts boxed rows by an `ORDER BY`. */
export function sortingOf(
  keys: readonly SortKey[],
  types: readonly SqlType[],
): RowSorting {
  return sortingBy(fieldOrders(keys, types));
}

/** Compares boxed rows by an `ORDER BY`. It gives 0 for peers. */
export function rowOrder(
  keys: readonly SortKey[],
  types: readonly SqlType[],
): RowSorting["compare"] {
  return sortingOf(keys, types).compare;
}
