/** What follows from the shape of a relation: its columns, its outer references and its NULLs. */

import { type Expr, rejectsNull } from "../expressions/expr.ts";
import { isInteger } from "../types/type.ts";
import { type Columns, isFragile, overlaps, reads } from "./conditions.ts";
import {
  type Attribute,
  type Computation,
  exprsOf,
  inputsOf,
  memoised,
  type Relation,
} from "./relation.ts";

/** The columns that a relation gives. */
export const attributesOf: (rel: Relation) => readonly Attribute[] = memoised((rel) => {
  const made = (items: readonly { column: Attribute }[]) => items.map((item) => item.column);
  switch (rel.kind) {
    case "filter":
    case "top":
      return attributesOf(rel.input);
    case "map":
      return [...attributesOf(rel.input), ...made(rel.definitions)];
    case "window":
      return [...attributesOf(rel.input), ...made(rel.calls)];
    case "expand":
      return [...attributesOf(rel.input), ...rel.columns, rel.ordinal];
    case "aggregate":
      return [...made(rel.group), ...made(rel.calls)];
    case "join":
    case "apply":
      if (rel.type === "semi" || rel.type === "anti") return attributesOf(rel.left);
      return [...attributesOf(rel.left), ...attributesOf(rel.right)];
    default:
      return rel.columns;
  }
});

/** Their numbers. */
export const idsOf: (rel: Relation) => Columns = memoised((rel) =>
  new Set(attributesOf(rel).map((column) => column.index))
);

/** The columns of outer rows that it reads, and the ids of the loops whose variables it reads. */
export const freeIn: (rel: Relation) => Columns = memoised((rel) => {
  const inputs = inputsOf(rel);
  const free = new Set(inputs.flatMap((input) => [...freeIn(input)]));
  if (rel.kind === "variable") free.add(rel.loop);
  if (rel.kind === "fixpoint") free.delete(rel.loop.id);
  if (rel.kind === "apply") { for (const id of idsOf(rel.left)) free.delete(id); }
  for (const expr of exprsOf(rel)) {
    for (const id of reads(expr)) if (!inputs.some((input) => idsOf(input).has(id))) free.add(id);
  }
  return free;
});

const SOUGHT = ["use", "window", "join", "aggregate"] as const;

/** The kinds of node that whole rewrites are skipped without. */
export type SoughtKind = typeof SOUGHT[number];

// A bit for each of those kinds that it has.
const kindsIn: (rel: Relation) => number = memoised((rel) =>
  inputsOf(rel).reduce(
    (bits, input) => bits | kindsIn(input),
    1 << SOUGHT.indexOf(rel.kind as SoughtKind),
  )
);

/** Whether it has a node of that kind. */
export function hasKind(rel: Relation, kind: SoughtKind): boolean {
  return (kindsIn(rel) & 1 << SOUGHT.indexOf(kind)) !== 0;
}

/** Whether it reads any of those outer columns. */
export function dependsOn(rel: Relation, outer: Columns): boolean {
  return overlaps(freeIn(rel), outer);
}

/** Whether any expression in it is fragile. */
export const hasFragile: (rel: Relation) => boolean = memoised((rel) =>
  rel.kind === "expand" || exprsOf(rel).some(isFragile) || inputsOf(rel).some(hasFragile)
);

/** Whether an aggregate has a result for any arguments. Each of these passes over NULLs. */
export function cannotFail({ name, args }: Computation): boolean {
  if (name !== "sum" && name !== "avg") return /^(count|min|max|bool_\w+|any_value)$/.test(name);
  return isInteger(args[0].type) || args[0].type.kind === "numeric";
}

/** Whether it always has exactly one row. */
export function isSingleRow(rel: Relation): boolean {
  if (rel.kind === "map") return isSingleRow(rel.input);
  if (rel.kind === "use") return isSingleRow(rel.shared.rel);
  return rel.kind === "aggregate" ? rel.total : rel.kind === "values" && rel.rows.length === 1;
}

/** Whether `expr` is sure not to be NULL in any row of `rel`. */
export function isNotNull(expr: Expr, rel: Relation): boolean {
  if (expr.kind === "constant") return expr.value !== null;
  if (expr.kind === "call" && expr.routine.relabels) return isNotNull(expr.args[0], rel);
  return expr.kind === "column" && notNullIn(rel).has(expr.index);
}

const notNullIn: (rel: Relation) => Columns = memoised((rel) => new Set(notNullColumns(rel)));

function notNullColumns(rel: Relation): Iterable<number> {
  const pick = (test: (position: number) => boolean | undefined) =>
    attributesOf(rel).filter((_, i) => test(i)).map((column) => column.index);
  const rejected = (conditions: readonly Expr[]) =>
    conditions.flatMap((test) =>
      [...reads(test)].filter((id) => rejectsNull(test, (c) => c === id))
    );
  switch (rel.kind) {
    case "scan":
      return pick((i) => rel.table.columns[i].notNull || rel.table.primaryKey?.includes(i));
    case "values":
      return pick((i) =>
        rel.rows.every((row) => row[i].kind === "constant" && isNotNull(row[i], rel))
      );
    case "filter":
      return [...notNullIn(rel.input), ...rejected(rel.conditions)];
    case "map":
    case "aggregate": {
      const defined = (rel.kind === "map" ? rel.definitions : rel.group)
        .filter(({ expr }) => isNotNull(expr, rel.input)).map(({ column }) => column.index);
      return rel.kind === "map" ? [...notNullIn(rel.input), ...defined] : defined;
    }
    case "join":
    case "apply": {
      if (rel.type !== "inner") return rel.type === "full" ? [] : notNullIn(rel.left);
      const tested = rel.kind === "join" ? rejected(rel.conditions) : [];
      return [...notNullIn(rel.left), ...notNullIn(rel.right), ...tested];
    }
    case "set":
    case "use": {
      const inputs = rel.kind === "set" ? rel.inputs : [rel.shared];
      return pick((i) => inputs.every((input) => isNotNull(input.columns[i], input.rel)));
    }
    default:
      return "input" in rel ? notNullIn(rel.input) : [];
  }
}
