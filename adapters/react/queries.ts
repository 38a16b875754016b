/** The stores of live queries. Components and renders that ask for the same query share one. */

import { show } from "../../data/values/mod.ts";
import type { ReadableView } from "../../operators/views/readable.ts";
import type { CompiledQuery } from "../../sql/database/built_query.ts";
import type { Database } from "../../sql/database/database.ts";
import { SqlError } from "../../sql/types/error.ts";
import { Store } from "./store.ts";

// Only those that are open, so that a server never gives one request the rows read for another.
const openStores = new WeakMap<Database, Map<string, Store<unknown>>>();

/** Text that is equal for parameters that are. They need not be data: a decimal goes by its text. */
export function keyOf(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return `${typeof value} ${String(value)}`;
  if (Array.isArray(value)) return `[${value.map(keyOf)}]`;
  if (value instanceof Date) return `date ${value.getTime()}`;
  if (value instanceof Uint8Array) return `bytes(${value})`;
  const { toString, toJSON } = value as { toString?: unknown; toJSON?: unknown };
  const texts = [toString, toJSON].map((to) => typeof to === "function" && to.call(value));
  return `{${keyOf(texts)}${keyOf(Object.entries(value))}}`;
}

export function queryStore(db: Database, query: CompiledQuery, key: string): Store<unknown> {
  if (typeof db?.live !== "function") {
    throw new TypeError(`Cannot use a live query: ${show(db)} is not an open Database`);
  }
  const stores = openStores.get(db) ?? new Map<string, Store<unknown>>();
  openStores.set(db, stores);
  const store: Store<unknown> = stores.get(key) ?? new Store((own) => {
    const view = start(db, query);
    own(view);
    stores.set(key, store);
    own({ dispose: () => stores.get(key) === store && stores.delete(key) });
    return view;
  });
  return store;
}

// A bad value (SQLSTATE class 22) may be what a user has typed. Any other failure is the program's.
function start(db: Database, query: CompiledQuery): ReadableView<unknown> {
  try {
    return db.live(query);
  } catch (error) {
    if (!(error instanceof SqlError && error.code.startsWith("22"))) throw error;
    const nothing = () => {}, subscribe = () => nothing;
    const snapshot = () => {
      throw error;
    };
    return {
      status: "error",
      error,
      snapshot,
      subscribe,
      subscribeStatus: subscribe,
      dispose: nothing,
    };
  }
}
