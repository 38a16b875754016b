/**
 * State keeps one row for all that are equal, and may take back another than it sent. If callbacks
 * have made equal objects with their fields in different orders, a later one could tell them apart.
 * So an operator with such state first gives them the order that it met first.
 *
 * @module
 */

import { type Column, newColumn } from "../../data/columns/column.ts";
import { FieldOrders } from "../../data/values/field_orders.ts";
import { type Updates, withColumns } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";

/** What `alike` needs for the rows of `flow`: nothing, if they are alike already. */
export function ordersFor<D, T, W>({ stream, canonical }: Flow<D, T, W>): FieldOrders | undefined {
  return canonical && stream.scope.worker.peers === 1 ? undefined : new FieldOrders();
}

/** The same rows, with the fields of their objects as `orders` has them. */
export function alike<D, T, W>(
  updates: Updates<D, T, W>,
  orders: FieldOrders | undefined,
): Updates<D, T, W> {
  if (orders === undefined) return updates;
  const { length, keys, vals } = updates;
  const ownKeys = aligned(keys, length, orders), ownVals = vals && aligned(vals, length, orders);
  return ownKeys === keys && ownVals === vals ? updates : withColumns(updates, ownKeys, ownVals);
}

/** The same for one column. */
export function aligned(column: Column, length: number, orders: FieldOrders): Column {
  let row = Array.isArray(column) ? 0 : length;
  while (
    row < length && (typeof column[row] !== "object" || orders.align(column[row]) === column[row])
  ) row++;
  if (row === length) return column;
  const result = newColumn(length);
  for (row = 0; row < length; row++) result[row] = orders.align(column[row]);
  return result;
}
