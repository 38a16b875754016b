/**
 * Turns rows into pairs and back by sharing columns, with no array for each record.
 *
 * @module
 */

import type { FailedRows } from "../errors/site.ts";
import { type Column, newColumn } from "../../data/columns/column.ts";
import { asData } from "../../data/values/check.ts";
import { type Updates, withColumns } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";
import { FieldOrders } from "../../data/values/field_orders.ts";
import { aligned } from "./alike.ts";
import { attempting } from "./linear.ts";
import { hasNull } from "../arranged/join.ts";
import { keyed, reshape, subset } from "./stages.ts";

/** The key of each `[key, value]` record. */
export function keysOf<T, W>(pairs: Flow<unknown, T, W>, name: string): Flow<unknown, T, W> {
  return reshape(keyed(pairs, name), name, (rows) => withColumns(rows, rows.keys, null));
}

/** The value of each `[key, value]` record. */
export function valuesOf<K, V, T, W>(pairs: Flow<[K, V], T, W>, name: string): Flow<V, T, W> {
  return reshape(keyed(pairs, name), name, (rows) => withColumns(rows, rows.vals!, null));
}

/** `[key, row]` for each row. */
export function keyBy<D, T, W>(
  flow: Flow<D, T, W>,
  keyOf: (row: D) => unknown,
): Flow<[unknown, D], T, W> {
  // Aligning the keys here spares later state a look at every row.
  const { canonical } = flow, orders = canonical && new FieldOrders();
  const { stream, weights, settled } = attempting<D, [unknown, D], T, W>(
    flow,
    "keyBy",
    (updates, failed) => {
      const rows = updates.whole(), keys = columnOf(rows, keyOf, failed);
      return withColumns(updates, orders ? aligned(keys, rows.length, orders) : keys, rows.keys);
    },
  );
  return { stream, weights, settled, paired: true, canonical };
}

/** The column of what `of` gives for each record. The records must be whole. */
export function columnOf<D, T, W>(
  rows: Updates<D, T, W>,
  of: (record: D) => unknown,
  failed: FailedRows<T, W>,
): Column {
  const { length, keys } = rows, values = newColumn(length);
  for (let row = 0; row < length; row++) {
    try {
      const value = asData(of(keys[row] as D), keys[row]);
      // Or which of 0 and -0 came first would show.
      values[row] = value === 0 ? 0 : value;
    } catch (cause) {
      failed.add(rows, row, cause);
    }
  }
  return values;
}

/** The rows whose `keys` column neither is nor holds null. */
export function withoutNulls<D, T, W>(flow: Flow<D, T, W>, name: string): Flow<D, T, W> {
  return subset(flow, name, (updates) => {
    const { length, keys } = updates;
    let row = 0;
    while (row < length && !hasNull(keys[row])) row++;
    if (row === length) return updates;
    return updates.filter((_, row) => !hasNull(keys[row]));
  });
}
