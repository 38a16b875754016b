import { show } from "../../data/values/mod.ts";
import type { Data } from "../../data/values/mod.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";

/** Picks something from a row: the name of a field, or a function. */
export type Selector<D> = keyof D | ((row: D) => Data);

/** What the selector `S` picks from a `D`. */
export type Selected<D, S> = S extends (row: never) => infer R ? R
  : S extends keyof D ? D[S]
  : never;

/** A selector of the operator `name`, as a function. */
export function pick<D>(dataflow: Dataflow, name: string, selector: unknown): (row: D) => unknown {
  if (typeof selector === "function") return dataflow.guard(name, selector as (row: D) => unknown);
  if (typeof selector === "string" || typeof selector === "number") {
    return (row) => (row as Record<string, unknown>)[selector];
  }
  throw new TypeError(
    `Cannot add operator "${name}": ${show(selector)} is neither a field name nor a function`,
  );
}

/** Throws unless the operator `name` was given an object as its `what`. */
export function requireOptions(name: string, options: unknown, what = "options"): void {
  if (typeof options === "object" && options !== null) return;
  throw new TypeError(
    `Cannot add operator "${name}": it needs an object of ${what}, not ${show(options)}`,
  );
}
