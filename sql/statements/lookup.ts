/** Finds the scans of a plan that an index can answer. The filter still runs on what is found. */

import { type Bindings, compileRow, evaluate } from "../expressions/evaluate.ts";
import {
  column,
  columnsOf,
  type Expr,
  volatileCall,
  withoutRelabels,
} from "../expressions/expr.ts";
import { coerce } from "../functions/mod.ts";
import { failsByRow } from "../plan/conditions.ts";
import { inputsOf, type Plan } from "../plan/plan.ts";
import type { HashIndex } from "../tables/hash_index.ts";
import type { Selection } from "../tables/heap.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { type Cell, isInteger, sameKind, sameType, type SqlType } from "../types/type.ts";
import type { Catalogue } from "../plan/catalogue.ts";

/** The cells that a condition allows in a column, unless it is clear that they are over `most`. */
type Choice = (bindings: Bindings, most: number) => readonly Cell[] | undefined;

// Looking up a row costs about as much as scanning this many. Any scan costs that many lookups too.
const LOOKUP_COST = 64;

/** An index, and what the rows wanted may have in each of its columns. */
export interface Lookup {
  readonly name: string;
  readonly index: HashIndex;
  readonly choices: readonly Choice[];
  /** Whether one of those is a span, which may cover much of the table. */
  readonly hasSpan: boolean;
}

/** Each node of a plan, once for each parent that reads it, but with what is beneath it only once. */
export function* nodesOf(plan: Plan, seen: Set<Plan> = new Set()): Generator<Plan> {
  yield plan;
  if (seen.has(plan)) return;
  seen.add(plan);
  for (const input of inputsOf(plan)) yield* nodesOf(input, seen);
}

/**
 * The scans beneath a filter, of tables that the plan scans just once, with the conditions by which
 * rows may be left out. None follows one that can fail for a row: a live query would miss that
 * failure at first, and then meet it when the row is deleted.
 */
export function filteredScans(
  plan: Plan,
): { table: string; columns: readonly number[]; conditions: readonly Expr[] }[] {
  const nodes = [...nodesOf(plan)], scans = nodes.filter((node) => node.kind === "scan");
  return nodes.flatMap((node) => {
    if (node.kind !== "filter" || node.input.kind !== "scan") return [];
    const { table, columns } = node.input;
    const isOnly = scans.filter((scan) => scan.table === table).length === 1;
    const end = node.conditions.findIndex(failsByRow);
    const conditions = end < 0 ? node.conditions : node.conditions.slice(0, end);
    return isOnly ? [{ table, columns, conditions }] : [];
  });
}

/** The lookups for those of them whose filter is on a whole index. */
export function lookupsOf(plan: Plan, catalogue: Catalogue): Map<string, Lookup> {
  const lookups = new Map<string, Lookup>();
  for (const { table: name, columns, conditions } of filteredScans(plan)) {
    const table = catalogue.relation(name);
    if (!table || !("definition" in table)) continue;
    const byColumn = (all: [number, Choice][]) => new Map(all.map(([i, to]) => [columns[i], to]));
    const exact = byColumn(conditions.flatMap(pins));
    const pinned = new Map([...byColumn(spans(conditions)), ...exact]);
    const usable = (table as Table).definition.indexes.filter(({ plain, entries }) =>
      plain && entries.columns.every((column) => pinned.has(column))
    );
    // A span may turn out to be wide, so an index that needs none comes first.
    const sure = usable.filter(({ entries }) => entries.columns.every((i) => exact.has(i)));
    const best = sure.find(({ entries }) => entries.unique) ?? sure.at(0) ?? usable.at(0);
    if (best === undefined) continue;
    const choices = best.entries.columns.map((column) => pinned.get(column)!);
    lookups.set(name, {
      name: best.name,
      index: best.entries,
      choices,
      hasSpan: sure.length === 0,
    });
  }
  return lookups;
}

/** The column that a condition holds to a few values, if it does. */
function pins(condition: Expr): [column: number, Choice][] {
  if (condition.kind !== "call" || !["=", "in"].includes(condition.name)) return [];
  const { args } = condition, isList = condition.name === "in";
  for (const [side, value] of isList ? [args] : [args, args.toReversed()]) {
    const read = uncast(side), type = isList ? value.type.element! : value.type;
    if (read.kind !== "column" || !isAlike(type, read.type) || !isFixed(value)) continue;
    const cast = sameType(type, read.type)
      ? undefined
      : compileRow(coerce(column(0, type), read.type, "assignment"), { parameters: [] });
    return [[read.index, (bindings) => {
      const cell = evaluate(value, bindings), cells = isList ? cell as Cell[] ?? [] : [cell];
      return cast ? cells.map((each) => cast([each])) : cells;
    }]];
  }
  return [];
}

/** Whether an expression is the same for every row. */
export const isFixed = (value: Expr): boolean =>
  columnsOf(value).size === 0 && !volatileCall(value);

/** The integer columns that conditions bound from both sides, which also leaves a few values. */
function spans(conditions: readonly Expr[]): [column: number, Choice][] {
  const lowest = new Map<number, Expr>(), highest = new Map<number, Expr>();
  for (const condition of conditions) {
    if (condition.kind !== "call" || !["<", "<=", ">", ">="].includes(condition.name)) continue;
    const [less, more] = condition.name[0] === "<" ? condition.args : condition.args.toReversed();
    for (const [side, value, bounds] of [[less, more, highest], [more, less, lowest]] as const) {
      const read = uncast(side), isWhole = isInteger(read.type) && isInteger(value.type);
      if (read.kind === "column" && isWhole && isFixed(value)) bounds.set(read.index, value);
    }
  }
  return [...lowest].filter(([index]) => highest.has(index)).map(([index, least]) => [
    index,
    (bindings, most) => {
      const [from, to] = [least, highest.get(index)!].map((bound) => evaluate(bound, bindings));
      if (from === null || to === null) return [];
      if (typeof from !== "number" || typeof to !== "number") return undefined;
      if (to - from >= most) return undefined;
      return Array.from({ length: to - from + 1 }, (_, i) => from + i);
    },
  ]);
}

// Looks beneath casts that change no value: between integers, or to a type with no modifiers.
function uncast(side: Expr): Expr {
  const expr = withoutRelabels(side);
  if (expr.kind !== "call" || expr.name !== "cast" || expr.args.length > 1) return expr;
  const { type } = expr, isFree = (type.length ?? type.precision) === undefined;
  return isFree && isAlike(expr.args[0].type, type) ? uncast(expr.args[0]) : expr;
}

function isAlike(a: SqlType, b: SqlType): boolean {
  const isVarying = ({ kind }: SqlType) => kind === "text" || kind === "varchar";
  return sameKind(a, b) || (isInteger(a) && isInteger(b)) || (isVarying(a) && isVarying(b));
}

/** The keys to look up in a table, or none if it is better scanned. */
export function keysOf({ heap }: Table, lookup: Lookup, bindings: Bindings): Cell[][] | undefined {
  const most = lookup.hasSpan
    ? (LOOKUP_COST + heap.size / LOOKUP_COST) / lookup.index.rowsPerKey
    : heap.size + 1;
  let keys: Cell[][] = [[]];
  try {
    for (const choice of lookup.choices) {
      const cells = choice(bindings, most);
      // Lists multiply.
      if (cells === undefined || keys.length * cells.length > most) return undefined;
      keys = keys.flatMap((key) => cells.map((cell) => [...key, cell]));
    }
  } catch (error) {
    // The value may only be too large for the column. If it is at fault, the filter will say so.
    if (error instanceof SqlError) return undefined;
    throw error;
  }
  return keys;
}

/** Rows of a table among which are all that a query wants, unless it is better scanned. */
export function candidates(
  table: Table,
  lookup: Lookup | undefined,
  bindings: Bindings,
): Selection[] | undefined {
  const { heap } = table, keys = lookup && keysOf(table, lookup, bindings);
  if (keys === undefined) return undefined;
  if (keys.length === 1) return heap.select(lookup!.index.findAll(keys[0]));
  return heap.select([...new Set(keys.flatMap((key) => lookup!.index.findAll(key)))]);
}
