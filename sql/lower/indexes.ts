/** Which indexes the joins of a plan can use in place of state of their own. */

import type { Expr } from "../expressions/expr.ts";
import { inputsOf, type Plan } from "../plan/plan.ts";
import { allColumns, references } from "./stages.ts";
import { asSweep } from "./sweep.ts";

/** The rows of a table, by some of its columns. */
export interface IndexedScan {
  readonly table: string;
  readonly key: readonly number[];
  /** The table's column for each of the node's. */
  readonly columns: readonly number[];
}

/** A node by `key`, if it is just some columns of a table. */
export function asIndexedScan(plan: Plan, key: readonly number[]): IndexedScan | undefined {
  let columns = allColumns(plan);
  while (plan.kind === "project") {
    const { exprs } = plan;
    columns = columns.map((i) => exprs[i].kind === "column" ? exprs[i].index : -1);
    if (columns.includes(-1)) return undefined;
    plan = plan.input;
  }
  if (plan.kind !== "scan" || key.length === 0) return undefined;
  const scanned = plan.columns, wanted = columns.map((i) => scanned[i]);
  return { table: plan.table, key: key.map((i) => wanted[i]), columns: wanted };
}

/** What `find` gives for each side of a join that would use an index, if it gives anything. */
export function indexesIn<X>(root: Plan, find: (scan: IndexedScan) => X | undefined): X[] {
  const found: X[] = [], seen = new Set<Plan>();
  const visit = (plan: Plan, filters: readonly Expr[] = [], outputs?: readonly Expr[]): void => {
    if (seen.size === seen.add(plan).size) return;
    if (plan.kind === "project") return visit(plan.input, [], plan.exprs);
    if (plan.kind === "filter") return visit(plan.input, [...plan.conditions, ...filters], outputs);
    if (plan.kind === "join") {
      const [right, left] = (["right", "left"] as const).map((side) => {
        const scan = asIndexedScan(plan[side], plan.on.map((key) => key[side]));
        return scan && find(scan);
      });
      if (right) found.push(right);
      // A sweep sorts the rows itself.
      const isSwept = () => asSweep(plan, filters, outputs ?? references(plan, allColumns(plan)));
      if (left && (right || !isSwept())) found.push(left);
    }
    for (const input of inputsOf(plan)) visit(input);
  };
  visit(root);
  return found;
}
