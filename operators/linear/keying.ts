/**
 * Turns rows into pairs and back by sharing columns, with no array for each record.
 *
 * @module
 */

import { newColumn } from "../../data/columns/column.ts";
import { Updates } from "../../trace/updates.ts";
import { type Flow, keyed } from "../plan/flow.ts";
import { attempting } from "./linear.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { hasNull } from "../arranged/join.ts";

function column<D, E, T, W>(flow: Flow<D, T, W>, name: string, side: "keys" | "vals") {
  const stream = keyed(flow.stream, name).stage<Updates<E, T, W>>(name, (pairs, time, output) => {
    const { length, weights, times, timeOf } = pairs;
    output.emit(time, new Updates(length, pairs[side]!, null, weights, times, timeOf));
  }, true);
  return { stream, weights: flow.weights, settled: flow.settled };
}

/** The key of each `[key, value]` record. */
export function keysOf<T, W>(pairs: Flow<unknown, T, W>, name: string): Flow<unknown, T, W> {
  return column(pairs, name, "keys");
}

/** The value of each `[key, value]` record. */
export function valuesOf<K, V, T, W>(pairs: Flow<[K, V], T, W>, name: string): Flow<V, T, W> {
  return column(pairs, name, "vals");
}

/** `[key, row]` for each row. */
export function keyBy<D, T, W>(
  flow: Flow<D, T, W>,
  keyOf: (row: D) => unknown,
): Flow<[unknown, D], T, W> {
  return attempting(flow, "keyBy", keyOf, (updates, attempts) => {
    const { length, keys: rows, weights, times, timeOf } = updates.whole();
    const keys = newColumn(length), attempt = attempts.on(updates);
    for (let i = 0; i < length; i++) {
      const key = attempt(rows[i] as D);
      keys[i] = key === 0 ? 0 : key;
    }
    return attempts.kept(
      new Updates<[unknown, D], T, W>(length, keys, rows, weights, times, timeOf),
    );
  });
}

/** The rows of `stream` whose `keys` column neither is nor holds null. */
export function withoutNulls<D, T, W>(
  stream: Stream<Updates<D, T, W>, T>,
  name: string,
): Stream<Updates<D, T, W>, T> {
  return stream.stage(name, (updates, time, output) => {
    const { length, keys } = updates;
    let row = 0;
    while (row < length && !hasNull(keys[row])) row++;
    if (row === length) return output.emit(time, updates);
    row = 0;
    const kept = updates.filter(() => !hasNull(keys[row++]));
    if (kept !== undefined) output.emit(time, kept);
  }, true);
}
