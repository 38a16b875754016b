/**
 * Invariant: a group is an entry of a table: its key, its total weight, the figures last sent, and
 * then a count of values and a state for each distinct accumulator. It is marked while it has changed
 * since they were sent, shown while its weight is positive, and forgotten once every count and state
 * is empty.
 *
 * @module
 */

import { AHEAD, KEY, KeyTable, VALUE } from "../../data/table/key_table.ts";
import { equals, show } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import { ownerOf } from "../../timely/operators/exchange.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { type Column, newColumn, touch } from "../../data/columns/column.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { arrange } from "../arranged/arrange.ts";
import type { Flow } from "../plan/flow.ts";
import { InOrder } from "../running/in_order.ts";
import { map } from "../linear/linear.ts";
import { reduce } from "../arranged/reduce.ts";
import type { Aggregate } from "./aggregates.ts";
import { pick, requireOptions } from "../linear/selector.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { keyedNode } from "../plan/keyed.ts";

/** Aggregates over rows of type `D`, by name. */
export type Aggregates<D> = Readonly<Record<string, Aggregate<D, unknown>>>;

/** The figures that the aggregates `A` give. */
export type Figures<A> = {
  -readonly [N in keyof A]: A[N] extends Aggregate<never, infer R> ? R : never;
};

const WEIGHT = VALUE, SENT = VALUE + 1, STATES = VALUE + 2;

type Cells = unknown[];
type Fields = Record<string, unknown>;

interface Accumulator<D> {
  readonly of: (row: D) => unknown;
  readonly add: Aggregate<D, unknown>["add"];
}

// How a group is laid out, filled and read.
class GroupLayout<D> {
  readonly accumulators: Accumulator<D>[] = [];
  readonly #figures: { name: string; at: number; result: Aggregate<D, unknown>["result"] }[] = [];
  // The cells of an empty group, from its weight on.
  readonly empty: Cells = [0, undefined];
  readonly #blank: Fields;

  constructor(dataflow: Dataflow, aggregates: Aggregates<D>) {
    const distinct: Aggregate<D, unknown>[] = [];
    for (const [name, aggregate] of Object.entries(aggregates)) {
      if (typeof aggregate?.result !== "function") {
        throw new TypeError(
          `Cannot add operator "groupBy": "${name}" is ${show(aggregate)}, not an aggregate`,
        );
      }
      const { of, add, result } = aggregate, countsRows = of === undefined && add === undefined;
      let index = distinct.findIndex((other) => other.of === of && other.add === add);
      if (index < 0 && !countsRows) {
        index = distinct.push(aggregate) - 1;
        this.accumulators.push({ of: pick(dataflow, "groupBy", of), add });
        this.empty.push(0, undefined);
      }
      this.#figures.push({ name, at: countsRows ? WEIGHT : STATES + 2 * index, result });
    }
    this.#blank = Object.fromEntries(this.#figures.map(({ name }) => [name, null]));
  }

  add(cells: Cells, group: number, index: number, value: unknown, weight: number): void {
    if (value === null || value === undefined) return;
    // Or which of 0 and -0 came first would show.
    if (value === 0) value = 0;
    const at = group + STATES + 2 * index, { add } = this.accumulators[index];
    cells[at] = integers.plus(cells[at] as number, weight);
    if (add !== undefined) cells[at + 1] = add(cells[at + 1] as never, value as never, weight);
  }

  // The figures of a group that is shown: the very object last sent, if they are the same.
  read(cells: Cells, group: number): Fields | undefined {
    if (cells[group + WEIGHT] as number <= 0) return undefined;
    const sent = cells[group + SENT] as Fields | undefined;
    // Not a spread, whose results Node 20 gives a hidden class each once they are frozen.
    const { ...fields } = this.#blank;
    let same = sent !== undefined;
    for (const { name, at, result } of this.#figures) {
      const figure = result(cells[group + at + 1] as never, cells[group + at] as number);
      fields[name] = figure;
      same &&= equals(figure, sent![name]);
    }
    return same ? sent : Object.freeze(fields);
  }

  isEmpty(cells: Cells, group: number): boolean {
    if (cells[group + WEIGHT] !== 0) return false;
    for (let at = group + STATES; at < group + WEIGHT + this.empty.length; at += 2) {
      if (cells[at] !== 0 || cells[at + 1] !== undefined) return false;
    }
    return true;
  }
}

function prefetch(state: unknown): void {
  if (Array.isArray(state)) touch(state[0]);
}

class GroupBy<D, T> extends InOrder<D, T, number> {
  readonly stream: Stream<Updates<unknown, T, number>, T>;
  readonly #out: UpdatesBuilder<unknown, T, number>;
  readonly #keyOf: (row: D) => unknown;
  readonly #layout: GroupLayout<D>;
  readonly #keys = newColumn(0);
  #groups: KeyTable<unknown, number>;

  constructor({ stream }: Flow<D, T, number>, keyOf: (row: D) => unknown, layout: GroupLayout<D>) {
    super(stream.scope, "groupBy");
    this.read(stream, (updates, peers) => {
      const owner = (_: unknown, i: number) => ownerOf(keyOf(updates.record(i)), peers);
      return updates.partition(peers, Array.from({ length: updates.length }, owner));
    });
    this.#keyOf = keyOf;
    this.#layout = layout;
    this.#groups = new KeyTable(layout.empty);
    [this.stream, this.#out] = this.addRows<unknown, number>();
  }

  protected absorb(updates: Updates<D, T, number>): void {
    const { length, keys: rows, weights } = updates.whole(), keyOf = this.#keyOf, keys = this.#keys;
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start);
      for (let i = 0; i < count; i++) keys[i] = keyOf(rows[start + i] as D);
      this.#groups.locateAll(keys, 0, count);
      this.#weigh(weights, start, count);
      for (let j = 0; j < this.#layout.accumulators.length; j++) {
        this.#accumulate(j, rows as Column<D>, weights, start, count);
      }
    }
  }

  #weigh(weights: Column<number>, start: number, count: number): void {
    const groups = this.#groups, { found } = groups;
    for (let i = 0; i < count; i++) {
      const cells = groups.cellsOf(found[i]), group = groups.placeOf(found[i]);
      cells[group + WEIGHT] = integers.plus(cells[group + WEIGHT] as number, weights[start + i]);
      if (groups.mark(found[i])) touch(cells[group + SENT]);
    }
  }

  #accumulate(j: number, rows: Column<D>, weights: Column<number>, start: number, count: number) {
    const groups = this.#groups, { found } = groups, layout = this.#layout;
    const { of } = layout.accumulators[j], state = STATES + 2 * j + 1;
    for (let i = 0; i < count; i++) prefetch(groups.read(found[i], state));
    for (let i = 0; i < count; i++) {
      const cells = groups.cellsOf(found[i]), group = groups.placeOf(found[i]);
      layout.add(cells, group, j, of(rows[start + i]), weights[start + i]);
    }
  }

  protected finish(): boolean {
    const groups = this.#groups, { budget } = this;
    for (let entry; (entry = groups.nextMarked()) >= 0;) {
      this.#send(groups, entry);
      if (budget.spend(2)) return false;
    }
    return true;
  }

  #send(groups: KeyTable<unknown, number>, entry: number): void {
    const layout = this.#layout, cells = groups.cellsOf(entry), group = groups.placeOf(entry);
    const key = cells[group + KEY], before = cells[group + SENT], after = layout.read(cells, group);
    cells[group + SENT] = after;
    if (layout.isEmpty(cells, group)) groups.removeAt(entry);
    if (before === after) return;
    if (before !== undefined) this.#out.pushPair(key, before, -1);
    if (after !== undefined) this.#out.pushPair(key, after, 1);
  }

  override release(): void {
    this.#groups = new KeyTable(this.#layout?.empty);
  }

  override get rows(): number {
    return this.#groups.size;
  }
}

/** `[key, figures]` for each group of rows with one key, while their total weight is positive. */
export function groupBy<D, R, T>(
  rows: FlowNode<D, T, number>,
  key: unknown,
  aggregates: Aggregates<never>,
): FlowNode<R, T, number> {
  const name = "groupBy", { scope } = rows, { dataflow } = scope, weights = integers;

  requireOptions(name, aggregates, "aggregates");
  const keyOf = pick<D>(dataflow, name, key),
    layout = new GroupLayout(dataflow, aggregates as Aggregates<D>);
  const running = () => {
    const { stream } = new GroupBy(rows.flow, keyOf, layout);
    return { stream, weights, settled: true, unique: true } as Flow<R, T, number>;
  };
  const valuesOf = (row: D) => [keyOf(row), layout.accumulators.map(({ of }) => of(row))] as const;
  const arranged = () =>
    reduce(
      arrange<unknown, unknown[], T, number>(map(rows.flow, valuesOf, name), "key"),
      (key, entries) => {
        const group = [undefined, key, ...layout.empty];
        for (const [values, weight] of entries) {
          group[WEIGHT] = integers.plus(group[WEIGHT] as number, weight);
          values.forEach((value, index) => layout.add(group, 0, index, value, weight));
        }
        const fields = layout.read(group, 0);
        return fields === undefined ? [] : [[fields, 1] as const];
      },
      integers,
      { name },
    );
  return keyedNode({ name, scope, weights, inputs: [rows], signed: false }, { running, arranged });
}
