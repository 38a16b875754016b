/** Unique keys: sets of columns in which no two rows of a relation agree, even on NULLs. */

import { type Expr, withoutRelabels } from "../expressions/expr.ts";
import { equalityOn } from "./conditions.ts";
import { idsOf, isNotNull } from "./properties.ts";
import { type Attribute, type Definition, memoised, type Relation } from "./relation.ts";

/** The numbers of some columns. The empty key says that there is at most one row. */
export type Key = readonly number[];

/** A join multiplies keys, so only the shortest are kept. */
const MOST_KEYS = 8;

/** Some keys of `rel`. Outer references count as constants. */
export const keysOf: (rel: Relation) => readonly Key[] = memoised((rel) =>
  [...findKeys(rel)].sort((a, b) => a.length - b.length).slice(0, MOST_KEYS)
);

/** Whether no two rows of `rel` agree on all of `exprs`. */
export function isUniqueOn(rel: Relation, exprs: readonly Expr[]): boolean {
  const ids = plainColumns(exprs);
  return keysOf(rel).some((key) => key.every((id) => ids.includes(id)));
}

/** Whether at most one row of `rel` meets `conditions`, whatever else they read. */
export function matchesOnce(rel: Relation, conditions: readonly Expr[]): boolean {
  return isUniqueOn(rel, fixedBy(conditions, rel));
}

/** An aggregate's key, less the columns that the others determine, as a table's key does its row. */
export function decisiveKey({ input, group }: Relation<"aggregate">): readonly Definition[] {
  const ids = plainColumns(group.map(({ expr }) => expr));
  const implied = ids.length > 1 ? determined(input, ids) : [];
  return group.filter(({ expr }) => expr.kind !== "column" || !implied.includes(expr.index));
}

// Those of `ids` that come from a relation whose key is among the rest.
function determined(rel: Relation, ids: readonly number[]): number[] {
  const key = keysOf(rel).find((key) => key.every((id) => ids.includes(id)));
  if (key) return ids.filter((id) => idsOf(rel).has(id) && !key.includes(id));
  if (rel.kind === "filter" || rel.kind === "map") return determined(rel.input, ids);
  if (rel.kind !== "join" || rel.type === "full") return [];
  // A row of padding may have the same key as a real one.
  return [...determined(rel.left, ids), ...rel.type === "inner" ? determined(rel.right, ids) : []];
}

function plainColumns(exprs: readonly Expr[]): number[] {
  return exprs.map(withoutRelabels).flatMap((expr) => expr.kind === "column" ? [expr.index] : []);
}

/** The expressions on `rel` that `conditions` equate with something from outside it. */
export function fixedBy(conditions: readonly Expr[], rel: Relation): Expr[] {
  return conditions.flatMap((condition) => equalityOn(condition, idsOf(rel))?.left ?? []);
}

/** Those of `keys` whose columns all have a copy among `definitions`, in terms of the copies. */
function copied(keys: readonly Key[], definitions: readonly Definition[]): Key[] {
  const copies = new Map(
    definitions.flatMap(({ column, expr }) => plainColumns([expr]).map((id) => [id, column.index])),
  );
  return keys.filter((key) => key.every((id) => copies.has(id)))
    .map((key) => key.map((id) => copies.get(id)!));
}

function findKeys(rel: Relation): readonly Key[] {
  const ids = (columns: readonly Attribute[]) => columns.map((column) => column.index);
  switch (rel.kind) {
    case "scan": {
      const { primaryKey, keys = [] } = rel.table;
      return (primaryKey ? [primaryKey, ...keys] : keys)
        .map((key) => key.map((position) => rel.columns[position]))
        .filter((key) => key.every((column) => isNotNull(column, rel))).map(ids);
    }
    case "values":
      return rel.rows.length <= 1 ? [[]] : [];
    case "filter": {
      const fixed = plainColumns(fixedBy(rel.conditions, rel.input));
      return keysOf(rel.input).map((key) => key.filter((id) => !fixed.includes(id)));
    }
    case "map":
      return [...copied(keysOf(rel.input), rel.definitions), ...keysOf(rel.input)];
    case "aggregate":
      return [
        ids(decisiveKey(rel).map(({ column }) => column)),
        ...copied(keysOf(rel.input), rel.group),
      ];
    case "use": {
      const { columns, rel: shared } = rel.shared;
      return copied(keysOf(shared), rel.columns.map((column, i) => ({ column, expr: columns[i] })));
    }
    case "top": {
      const partition = plainColumns(rel.partition);
      const first = rel.limit?.kind === "constant" && rel.limit.value === 1 && !rel.ties;
      const unique = first && partition.length === rel.partition.length;
      return unique ? [partition, ...keysOf(rel.input)] : keysOf(rel.input);
    }
    case "expand":
      return keysOf(rel.input).map((key) => [...key, rel.ordinal.index]);
    case "window":
      return keysOf(rel.input);
    case "join":
    case "apply":
      return keysOfJoin(rel);
    default:
      return [];
  }
}

function keysOfJoin(rel: Relation<"join" | "apply">): readonly Key[] {
  const { type, left, right } = rel;
  if (type === "full") return [];
  if (type === "semi" || type === "anti") return keysOf(left);
  const conditions = rel.kind === "join" ? rel.conditions : [];
  const keepsRight = rel.kind === "join" && type === "inner" && matchesOnce(left, conditions);
  const kept = [
    ...matchesOnce(right, conditions) ? keysOf(left) : [],
    ...keepsRight ? keysOf(right) : [],
  ];
  return kept.length > 0
    ? kept
    : keysOf(left).flatMap((a) => keysOf(right).map((b) => [...a, ...b]));
}
