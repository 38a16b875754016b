import { requireOptions } from "../../data/options.ts";
import { FieldOrders } from "../../data/values/field_orders.ts";
import { compare, show } from "../../data/values/mod.ts";
import { Collection } from "../collection.ts";
import { latest } from "./latest.ts";
import type { KeyOf, ValueOf } from "../types.ts";
import { byKey } from "../linear/exchange.ts";
import { netted } from "../linear/netted.ts";
import { keyed } from "../linear/stages.ts";

function greatest<V>(
  key: unknown,
  value: V | undefined,
  written: unknown,
  weight: number,
  again: boolean,
): V | undefined {
  // `undefined` sorts first, so a delete loses to any value.
  if (weight > 0) return value !== undefined && compare(value, written) > 0 ? value : written as V;
  // Beside a command for the same key, as when a row changes, a removal does no harm.
  if (again) return value;
  throw new RangeError(
    `The command ${
      show([key, written])
    } has weight ${weight}: to delete a key, insert [key, undefined]`,
  );
}

/**
 * The latest value of each key, from `[key, value]` commands; `[key, undefined]` deletes. Of several
 * commands for one key and time the greatest value wins, whatever their order, and any value beats
 * a delete. Removing a command puts its key in error until the next. Times must be totally ordered.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 * import { upsert } from "@tideline/dataflow/operators";
 *
 * using worker = new Worker();
 * const { prices, view } = worker.dataflow((scope) => {
 *   const prices = new Input<[string, number | undefined]>(scope);
 *   return { prices, view: prices.collection.pipe(upsert).view() };
 * });
 * prices.insert(["tea", 4]);
 * worker.commit();
 * prices.insert(["tea", 3]);
 * worker.commit();
 * assert.deepEqual([...view.entries()], [[["tea", 3], 1]]);
 * ```
 */
export function upsert<D extends readonly [unknown, unknown], T>(
  commands: Collection<D, T>,
  options: { readonly name?: string } = {},
): Collection<[KeyOf<D>, Exclude<ValueOf<D>, undefined>], T> {
  requireOptions('add operator "upsert"', options, ["name"]);
  const { name = "upsert" } = options;
  type Value = Exclude<ValueOf<D>, undefined>;
  const { stream } = netted(keyed(commands, name), name, byKey);
  return new Collection(latest<KeyOf<D>, Value, T>(stream, name, {
    orders: new FieldOrders(),
    reads: (_written, again) => again,
    resolve: greatest,
  }));
}
