/** Rows that are present only for a span of some clock's time. */

import { show } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import { pick, requireObject, type Selector } from "../linear/selector.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { Crossing } from "./crossing.ts";
import { ASCENDING } from "./order.ts";

/** The span of each row. Its ends are numbers or dates; one that is null or left out is open. */
export interface DuringOptions<D> {
  /** The first instant at which the row is present. */
  readonly from?: Selector<D>;
  /** The first instant at which it no longer is. */
  readonly until?: Selector<D>;
}

function instant(value: unknown): number | null {
  if (value === null || value === undefined) return null;
  const number = typeof value === "number" || value instanceof Date ? Number(value) : NaN;
  if (Number.isNaN(number)) throw new TypeError(`${show(value)} is neither a number nor a date`);
  return number + 0;
}

/** The rows whose span holds the latest instant that `clock` has had. */
export function during<D, T>(
  rows: FlowNode<D, T, number>,
  clock: FlowNode<unknown, T, number>,
  options: DuringOptions<D>,
): FlowNode<D, T, number> {
  const name = "during";
  requireObject(name, options, "options", ["from", "until"]);
  const ends = (["from", "until"] as const).filter((end) => options[end] !== undefined);
  if (ends.length === 0) {
    throw new TypeError(`Cannot add operator "${name}": it needs from, until or both`);
  }
  return ends.reduce((input, end) => {
    const read = pick<D>(rows.scope.dataflow, name, options[end]);
    const division = {
      order: ASCENDING,
      inclusive: true,
      forward: true,
      keyOf: (row: D) => instant(read(row)),
      boundOf: instant,
      shows: (passed: boolean | null, key: unknown) =>
        end === "from" ? passed === true || key === null : passed !== true,
      label: (row: D) => row,
    };
    return input.derive(name, (flow) => {
      const { stream } = new Crossing(flow, clock.flow, division, name);
      return { stream, weights: integers };
    }, { inputs: [input, clock] });
  }, rows);
}
