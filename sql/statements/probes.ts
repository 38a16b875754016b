/**
 * Lets a query that runs once join a few rows to a large table without scanning it: the few are worked
 * out first, and only the rows that an index finds for their keys are fed to the query.
 *
 * Invariant: a row is left out only if no result of the plan could come from it. So every node from
 * the join down to the scan has one parent, and treats the rows of different keys apart.
 *
 * @module
 */

import type { Schema } from "../database/schema.ts";
import { volatileCall, withoutRelabels } from "../expressions/expr.ts";
import type { Plan } from "../plan/plan.ts";
import type { HashIndex } from "../tables/hash_index.ts";
import type { Selection } from "../tables/heap.ts";
import { nodesOf } from "./lookup.ts";
import { runDataflow, runOnce, type Sources } from "./once.ts";

/** A table whose rows matter only if `index` finds them for some `columns` of the rows of `other`. */
export interface Probe {
  readonly table: string;
  readonly index: HashIndex;
  readonly other: Plan;
  readonly columns: readonly number[];
  /** The tables that `other` scans. */
  readonly reads: readonly string[];
  /** Runs `other`. With a limit in it, that must keep the rows that the whole query will. */
  readonly run: typeof runOnce;
}

// How many times larger than the other side a table must be, for running that side twice to pay.
const WORTH = 16;

export function probesOf(plan: Plan, schema: Schema): Probe[] {
  const nodes = [...nodesOf(plan)], probes: Probe[] = [];
  if (nodes.some((node) => node.kind === "fixpoint" || isVolatile(node))) return probes;
  const once = <X>(all: X[]) => (one: X) => all.indexOf(one) === all.lastIndexOf(one);
  const isOwn = once(nodes), isScannedOnce = once(tablesOf(nodes));
  for (const join of nodes) {
    if (join.kind !== "join" || join.type === "full") continue;
    const keepsLeft = join.type === "left" || join.type === "anti";
    for (const [side, opposite] of keepsLeft ? SIDES.slice(1) : SIDES) {
      const keys = join.on.filter(({ nullSafe }) => !nullSafe)
        .flatMap((key) => origin(join[side], key[side], isOwn).map((at) => ({ ...at, key })));
      for (const table of new Set(keys.map(({ table }) => table).filter(isScannedOnce))) {
        const keyOf = (column: number) =>
          keys.find((k) => k.table === table && k.column === column);
        const index = schema.table(table).definition.indexes
          .find(({ plain, entries }) => plain && entries.columns.every(keyOf))?.entries;
        if (index === undefined) continue;
        const other = join[opposite], columns = index.columns.map((i) => keyOf(i)!.key[opposite]);
        const parts = [...nodesOf(other)];
        const run = parts.some(({ kind }) => kind === "top") ? runDataflow : runOnce;
        probes.push({ table, index, other, columns, reads: tablesOf(parts), run });
      }
    }
  }
  // Those of inner joins come first, since their outcome may make an outer one worth running.
  return probes.reverse();
}

const SIDES = [["left", "right"], ["right", "left"]] as const;

function tablesOf(nodes: readonly Plan[]): string[] {
  return nodes.flatMap((node) => node.kind === "scan" ? [node.table] : []);
}

function isVolatile(node: Plan): boolean {
  const exprs = "conditions" in node ? node.conditions : "exprs" in node ? node.exprs : [];
  return (node.kind === "values" ? node.rows.flat() : exprs).some(volatileCall) ||
    (node.kind === "top" && [node.limit, node.offset].some((expr) => expr && volatileCall(expr)));
}

// The column of a table that a column of a plan is, if it is one.
function origin(
  plan: Plan,
  column: number,
  isOwn: (plan: Plan) => boolean,
): { table: string; column: number }[] {
  if (!isOwn(plan)) return [];
  switch (plan.kind) {
    case "scan":
      return [{ table: plan.table, column: plan.columns[column] }];
    case "filter":
    case "distinct":
      return origin(plan.input, column, isOwn);
    case "project": {
      const expr = withoutRelabels(plan.exprs[column]);
      return expr.kind === "column" ? origin(plan.input, expr.index, isOwn) : [];
    }
    case "aggregate":
      return column < plan.group.length ? origin(plan.input, plan.group[column], isOwn) : [];
    case "join": {
      const width = plan.left.types.length;
      if (column < width) return plan.type === "full" ? [] : origin(plan.left, column, isOwn);
      return plan.type === "inner" ? origin(plan.right, column - width, isOwn) : [];
    }
    default:
      return [];
  }
}

/** The same sources, with fewer rows of those tables for which a probe pays. */
export function narrowed(sources: Sources, probes: readonly Probe[], schema: Schema): Sources {
  const found = new Map<string, readonly Selection[]>(), probed = new Set<string>();
  const rowsOf = (table: string) =>
    found.get(table) ?? found.set(table, [...sources.rowsOf(table)]).get(table)!;
  const sizeOf = (table: string) => rowsOf(table).reduce((sum, { length }) => sum + length, 0);
  const result = { bindings: sources.bindings, rowsOf };
  for (const { table, index, other, columns, reads, run } of probes) {
    if (probed.has(table)) continue;
    const size = sizeOf(table);
    if (reads.reduce((sum, name) => sum + sizeOf(name), 1) * WORTH > size) continue;
    probed.add(table);
    const rows = new Set<number>(), firsts = new Set<number>();
    for (const cells of run(other, result)) {
      const key = columns.map((i) => cells[i]);
      if (firsts.size < firsts.add(index.find(key)).size) {
        for (const row of index.findAll(key)) rows.add(row);
      }
    }
    if (rows.size < size) found.set(table, schema.table(table).heap.select([...rows]));
  }
  return result;
}
