import { sameCells } from "../../data/columns/tuples.ts";
import { integers } from "../../data/weights/algebra.ts";
import { type Aggregate, count, max, min, sum } from "../aggregates/aggregates.ts";
import { arrangedGroups } from "../aggregates/arranged_groups.ts";
import { GroupLayout } from "../aggregates/group_layout.ts";
import { type GroupOutput, type RowSink, RunningGroups } from "../aggregates/groups.ts";
import { pairsOf } from "../arranged/arrange.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { keyedNode } from "../plan/keyed.ts";
import { argumentsBy, type Place, unkey } from "./stages.ts";

/** An aggregate of one field's cells that are not null or, with no field, of all rows. */
export interface FieldAggregate extends Omit<Aggregate<never, unknown>, "of"> {
  /** The field that it reads. */
  readonly field?: number;
}

function onField({ add, result }: Aggregate<never, unknown>, field?: number): FieldAggregate {
  return { field, add, result };
}

/** The number of rows or, with `field`, of those in which it is not null. */
export function countOf(field?: number): FieldAggregate {
  return onField(count(), field);
}

/** The exact sum of a field. */
export function sumOf(field: number): FieldAggregate {
  return onField(sum(Number), field);
}

/** The least cell of a field. */
export function minOf(field: number): FieldAggregate {
  return onField(min(Number), field);
}

/** The greatest cell of a field. */
export function maxOf(field: number): FieldAggregate {
  return onField(max(Number), field);
}

// Keeps a cell for each figure, or a null if there are none, and writes them after the key's fields.
class FieldOutput implements GroupOutput {
  readonly keyWidth: number;
  readonly width: number;

  constructor(readonly keys: number, readonly figures: number) {
    this.keyWidth = keys || 1;
    this.width = figures || 1;
  }

  has(cells: unknown[], at: number, figures: unknown[]): boolean {
    return sameCells(cells, at, figures, 0, this.figures);
  }

  keep(cells: unknown[], at: number, figures: unknown[]): void {
    for (let i = 0; i < this.width; i++) cells[at + i] = figures[i] ?? null;
  }

  write(out: RowSink, cells: unknown[], key: number, at: number, weight: number) {
    const { keys, figures } = this,
      columns = out.pushFields(keys + figures, weight),
      row = out.length - 1;
    for (let i = 0; i < keys; i++) columns[i][row] = cells[key + i];
    for (let i = 0; i < figures; i++) columns[keys + i][row] = cells[at + i];
  }
}

/** For each group of rows of `width` fields: its key's fields, and then a figure for each aggregate. */
export function groupBy<T>(
  rows: FlowNode<unknown, T, number>,
  width: number,
  key: readonly number[],
  aggregates: readonly FieldAggregate[],
): FlowNode<unknown, T, number> {
  const layout = new GroupLayout(
    aggregates.map(({ field, add, result }) => ({ argument: field, add, result })),
  );
  const output = new FieldOutput(key.length, aggregates.length), weights = integers;
  const input = () => argumentsBy(rows.flow, width, key, layout.arguments);
  const places = [key, aggregates].flatMap((list, part) => list.map((_, i): Place => [part, i]));
  return keyedNode({ name: "groupBy", scope: rows.scope, weights, inputs: [rows], signed: false }, {
    running: () => new RunningGroups(input().stream, layout, output).flow(weights),
    arranged: () =>
      unkey(
        pairsOf(arrangedGroups(input(), layout, output)),
        [key.length, aggregates.length],
        places,
      ),
  });
}
