/** What planning needs to know of an expression, beyond its type. */

import { equals } from "../../data/values/mod.ts";
import {
  canFail,
  children,
  columnsOf,
  constant,
  contains,
  type Expr,
  invoke,
  volatileCall,
  withoutRelabels,
} from "../expressions/expr.ts";
import { equalityKeys, isNull, not } from "../functions/mod.ts";
import { BOOLEAN } from "../types/type.ts";
import { memoised } from "./relation.ts";

/** A set of column numbers. */
export type Columns = ReadonlySet<number>;

/** The conditions that must all hold for this one to. */
export function conjuncts(expr: Expr): Expr[] {
  if (expr.kind === "constant" && expr.value === true) return [];
  return expr.kind === "and" ? expr.args.flatMap(conjuncts) : [expr];
}

/** The columns that an expression reads. */
export const reads: (expr: Expr) => Columns = memoised((expr) => columnsOf(expr));

/** Whether it reads any of `columns`. */
export function readsAny(expr: Expr, columns: Columns): boolean {
  return overlaps(reads(expr), columns);
}

/** Whether it reads nothing but `columns`. */
export function readsOnly(expr: Expr, columns: Columns): boolean {
  return [...reads(expr)].every((id) => columns.has(id));
}

export function overlaps(few: Iterable<number>, many: Columns): boolean {
  for (const id of few) if (many.has(id)) return true;
  return false;
}

/** Whether it matters which rows it is evaluated on, so that it must stay behind its guards. */
export const isFragile: (expr: Expr) => boolean = memoised((expr) =>
  canFail(expr) || volatileCall(expr) !== undefined
);

/** Whether it can fail for some rows and not for others, as `1 / x` can and `1 / $1` cannot. */
export function failsByRow(expr: Expr): boolean {
  return contains(
    expr,
    (part) => part.kind === "call" && part.routine.partial && reads(part).size > 0,
  );
}

/** How many nodes it has when written out. A part may occur in it many times. */
export const sizeOf: (expr: Expr) => number = memoised((expr) =>
  children(expr).reduce((size, child) => size + sizeOf(child), 1)
);

/** Whether it holds a subquery that has not yet been joined in. */
export const hasSubquery: (expr: Expr) => boolean = memoised((expr) =>
  expr.kind === "placeholder" || children(expr).some(hasSubquery)
);

/** `expr` where `guard` is true, and NULL elsewhere. */
export function guarded(expr: Expr, guard: Expr): Expr {
  return { kind: "case", args: [guard, expr, constant(null, expr.type)], type: expr.type };
}

/** Whether two cells are identical, be they NULL or not. */
export function same(left: Expr, right: Expr): Expr {
  return invoke("is same as", [left, right], BOOLEAN, equals, { strict: false });
}

/** Whether the cell is NULL. SQL's `IS NULL` asks that of a row's fields instead. */
export function isMissing(expr: Expr, negated = false): Expr {
  if (!expr.type.fields) return isNull(expr, negated);
  const missing = same(expr, constant(null, expr.type));
  return negated ? not(missing) : missing;
}

/** Two expressions whose cells are identical just when a condition holds. */
export interface Equality {
  readonly left: Expr;
  readonly right: Expr;
  readonly nullSafe: boolean;
}

/** The condition as an equality of cells, if it is one. */
export const equality: (condition: Expr) => Equality | undefined = memoised((condition) => {
  const sides = condition.kind === "call" && condition.name === "is same as"
    ? { left: condition.args[0], right: condition.args[1], nullSafe: true }
    : equalityKeys(condition);
  if (!sides || volatileCall(condition)) return undefined;
  return { ...sides, left: withoutRelabels(sides.left), right: withoutRelabels(sides.right) };
});

/** The condition as an equality whose `left` reads some of `columns`, and whose `right` none. */
export function equalityOn(condition: Expr, columns: Columns): Equality | undefined {
  const sides = equality(condition);
  if (!sides || readsAny(sides.left, columns) === readsAny(sides.right, columns)) return undefined;
  return readsAny(sides.left, columns) ? sides : { ...sides, left: sides.right, right: sides.left };
}

/** The condition as a key of a join of relations with those columns. */
export function joinKey(condition: Expr, left: Columns, right: Columns): Equality | undefined {
  const key = equalityOn(condition, left);
  return key && readsAny(key.right, right) && !readsAny(key.left, right) ? key : undefined;
}

/** Those of `conditions` that are such keys. */
export function joinKeys(conditions: readonly Expr[], left: Columns, right: Columns): Equality[] {
  return conditions.flatMap((condition) => joinKey(condition, left, right) ?? []);
}
