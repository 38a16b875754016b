/**
 * How functions and operators are declared.
 *
 * A signature reads `name other_name(text, int4, int4?): text`. A parameter with `?` may be left out,
 * and a last one with `...` is there once or more. Besides kinds and arrays of them, a type is one
 * of PostgreSQL's pseudo-types, such as `anyarray`.
 *
 * @module
 */

import { type Expr, invoke, type Routine } from "../expressions/expr.ts";
import { SqlError } from "../types/error.ts";
import type { Cell, SqlType } from "../types/type.ts";

/** One meaning of some names. `build` makes an `R` of a call that has been resolved to it. */
export interface Overload<R = Expr> {
  readonly signature: string;
  /** Its arguments keep their modifiers, and so a `numeric` or `bpchar` may have either cell. */
  readonly modifiers: boolean;
  build(args: Expr[], type: SqlType, name: string): R;
}

/** Code whose parameters are the cells of the types in its signature. */
export type Code = (...args: never[]) => Cell;

/** A strict function that has a result for all arguments. */
export function total(signature: string, code: Code, traits?: Partial<Routine>): Overload {
  return {
    signature,
    modifiers: false,
    build: (args, type, name) => applying(name, args, type, code, traits),
  };
}

/** A strict function that throws for some arguments. */
export function partial(signature: string, code: Code, traits?: Partial<Routine>): Overload {
  return total(signature, code, { partial: true, ...traits });
}

/** A function whose code or result depends on the details of its arguments' types. */
export function generic<R = Expr>(signature: string, build: Overload<R>["build"]): Overload<R> {
  return { signature, modifiers: true, build };
}

/** As `invoke`, for code that says which cells it takes. */
export function applying(
  name: string,
  args: readonly Expr[],
  type: SqlType,
  code: Code,
  traits?: Partial<Routine>,
): Expr {
  return invoke(name, args, type, code as Routine["apply"], traits);
}

/** The traits of code that throws for some arguments. */
export const PARTIAL: Partial<Routine> = { partial: true };

/** The traits of code that sees NULL arguments. */
export const LAX: Partial<Routine> = { strict: false };

/** Remembers the last result of `make`, which is all that a constant argument needs. */
export function remembering<K, V>(make: (key: K) => V): (key: K) => V {
  let last: { key: K; value: V } | undefined;
  return (key) => (last?.key === key ? last! : last = { key, value: make(key) }).value;
}

/** The error for an argument that a function does not take. */
export function badArgument(action: string, cause: string, code = "22023"): SqlError {
  return new SqlError(code, `Cannot ${action}: ${cause}`);
}
