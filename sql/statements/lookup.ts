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
import { inputsOf, type Plan } from "../plan/plan.ts";
import type { HashIndex } from "../tables/hash_index.ts";
import type { Selection } from "../tables/heap.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { type Cell, isInteger, sameKind, sameType, type SqlType } from "../types/type.ts";
import type { Catalogue } from "../plan/catalogue.ts";

/** The cells that a condition allows in a column. */
type Choice = (bindings: Bindings) => readonly Cell[];

/** An index, and what the rows wanted may have in each of its columns. */
export interface Lookup {
  readonly name: string;
  readonly index: HashIndex;
  readonly choices: readonly Choice[];
}

/** Each node of a plan, once for each parent that reads it, but with what is beneath it only once. */
export function* nodesOf(plan: Plan, seen: Set<Plan> = new Set()): Generator<Plan> {
  yield plan;
  if (seen.has(plan)) return;
  seen.add(plan);
  for (const input of inputsOf(plan)) yield* nodesOf(input, seen);
}

/** The lookups for those tables that the plan scans just once, beneath a filter on a whole index. */
export function lookupsOf(plan: Plan, catalogue: Catalogue): Map<string, Lookup> {
  const nodes = [...nodesOf(plan)], lookups = new Map<string, Lookup>();
  const scans = nodes.filter((node) => node.kind === "scan");
  for (const node of nodes) {
    if (node.kind !== "filter" || node.input.kind !== "scan") continue;
    const { table: name, columns } = node.input, table = catalogue.relation(name);
    if (!table || !("definition" in table) || scans.filter((s) => s.table === name).length > 1) {
      continue;
    }
    const pinned = new Map(node.conditions.flatMap(pins).map(([i, to]) => [columns[i], to]));
    const usable = (table as Table).definition.indexes.filter(({ plain, entries }) =>
      plain && entries.columns.every((column) => pinned.has(column))
    );
    const best = usable.find(({ entries }) => entries.unique) ?? usable.at(0);
    if (best === undefined) continue;
    const choices = best.entries.columns.map((column) => pinned.get(column)!);
    lookups.set(name, { name: best.name, index: best.entries, choices });
  }
  return lookups;
}

/** The column that a condition holds to a few values, if it does. */
function pins(condition: Expr): [column: number, Choice][] {
  if (condition.kind !== "call" || !["=", "in"].includes(condition.name)) return [];
  const { args } = condition, isList = condition.name === "in";
  for (const [side, value] of isList ? [args] : [args, args.toReversed()]) {
    const read = uncast(side), type = isList ? value.type.element! : value.type;
    if (read.kind !== "column" || !isAlike(type, read.type)) continue;
    if (columnsOf(value).size > 0 || volatileCall(value)) continue;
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

/** Rows of a table, among which are all that a query wants. */
export function candidates(
  { heap }: Table,
  lookup: Lookup | undefined,
  bindings: Bindings,
): Selection[] {
  if (lookup === undefined) return heap.scan();
  let keys: Cell[][] = [[]];
  try {
    for (const choice of lookup.choices) {
      const cells = choice(bindings);
      // Lists multiply.
      if (keys.length * cells.length > heap.size + 1) return heap.scan();
      keys = keys.flatMap((key) => cells.map((cell) => [...key, cell]));
    }
  } catch (error) {
    // The value may only be too large for the column. If it is at fault, the filter will say so.
    if (error instanceof SqlError) return heap.scan();
    throw error;
  }
  if (keys.length === 1) return heap.select(lookup.index.findAll(keys[0]));
  return heap.select([...new Set(keys.flatMap((key) => lookup.index.findAll(key)))]);
}
