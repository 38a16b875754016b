/**
 * Turns rows into pairs and back by sharing columns, with no array for each record.
 *
 * @module
 */

import { newColumn } from "../../data/columns/column.ts";
import { withColumns } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";
import { attempting } from "./linear.ts";
import { hasNull } from "../arranged/join.ts";
import { keyed, reshape } from "./stages.ts";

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
  return attempting(flow, "keyBy", keyOf, (updates, attempts) => {
    const { length, keys: rows } = updates.whole();
    const keys = newColumn(length), attempt = attempts.on(updates);
    for (let i = 0; i < length; i++) {
      const key = attempt(rows[i] as D);
      keys[i] = key === 0 ? 0 : key;
    }
    return attempts.kept(withColumns<[unknown, D], T, W>(updates, keys, rows));
  });
}

/** The rows whose `keys` column neither is nor holds null. */
export function withoutNulls<D, T, W>(flow: Flow<D, T, W>, name: string): Flow<D, T, W> {
  return reshape(flow, name, (updates) => {
    const { length, keys } = updates;
    let row = 0;
    while (row < length && !hasNull(keys[row])) row++;
    if (row === length) return updates;
    row = 0;
    return updates.filter(() => !hasNull(keys[row++]));
  });
}
