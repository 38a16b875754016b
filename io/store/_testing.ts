/** Support for tests that use stores. */
import { compare } from "../../data/values/mod.ts";
import type { Batch, Store, WeightedBatch } from "./store.ts";

/** Rows, each an array of cells, as a batch. */
export function batchOf(rows: unknown[][]): Batch {
  const columns = (rows[0] ?? []).map((_, field) => rows.map((row) => row[field]));
  return { length: rows.length, columns };
}

/** Rows that end in their weight, as a batch. */
export function weightedOf(rows: unknown[][]): WeightedBatch {
  return {
    ...batchOf(rows.map((row) => row.slice(0, -1))),
    weights: rows.map((row) => row.at(-1)),
  };
}

/** The notes and tables of a store that has just been opened. Rows are sorted, and end in their weight. */
export function stateOf(store: Store): Record<string, unknown> {
  const state = Object.fromEntries(store.notes);
  for (const name of store.tables.keys()) {
    state[name] = [...store.restore(name)].flatMap(({ length, columns, weights }) =>
      Array.from({ length }, (_, i) => [...columns, weights].map((column) => column[i]))
    ).sort(compare);
  }
  return state;
}
