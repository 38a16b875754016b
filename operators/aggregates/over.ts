/**
 * Window functions: figures for each row, from its place among the rows of its key.
 *
 * Invariant: between times, each slot has the figures that were sent for it. A time's changes cut a
 * partition into gaps of rows that stayed. Each function walks into a gap from both ends, for as
 * long as rows depend on the change at that end directly or a difference is carried along. So the
 * work follows the figures that change, and the width of bounded frames.
 *
 * @module
 */

import { AHEAD, KEY, KeyTable, VALUE } from "../../data/table/key_table.ts";
import { equals } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { reduce } from "../arranged/reduce.ts";
import { ErrorSite } from "../errors/site.ts";
import { byKey, type Flow } from "../plan/flow.ts";
import type { FlowNode } from "../plan/flow_node.ts";
import { keyedNode } from "../plan/keyed.ts";
import { InOrder } from "../running/in_order.ts";
import { Bag, Place } from "./bag.ts";
import type { RowSorting } from "./order.ts";
import { Cursor, Partition, type Row, Slot } from "./partition.ts";
import type { WindowFunction } from "./window_functions.ts";
import { keyed } from "../linear/stages.ts";

type Pair<K> = readonly [K, Row];

const place = /* @__PURE__ */ new Place<Row>(0);

// Brings partitions up to date, and lists the output's changes.
class Figures {
  /** The rows, with their old figures, that have left the output. */
  readonly gone: Row[] = [];
  /** The slots whose figures have yet to be sent. */
  readonly dirty: Slot[] = [];
  readonly #sorting: RowSorting;
  readonly #functions: readonly WindowFunction[];
  readonly #countsGroups: boolean;
  readonly #blank: unknown[];
  readonly #rows: Cursor;
  readonly #none = new Partition(false);

  constructor(sorting: RowSorting, functions: readonly WindowFunction[]) {
    this.#sorting = sorting;
    this.#functions = functions;
    this.#countsGroups = functions.some(({ countsGroups }) => countsGroups);
    this.#blank = functions.map(() => undefined);
    this.#rows = new Cursor(sorting);
  }

  newPartition(): Partition {
    return new Partition(this.#countsGroups);
  }

  note(partition: Partition, row: Row, weight: number): void {
    const { order, keyOf } = this.#sorting;
    (partition.pending ??= new Bag()).add(order, keyOf(row), row, weight, place);
  }

  update(partition: Partition): void {
    const changes = this.#apply(partition), rows = this.#rows;
    rows.open(partition);
    if (changes.length > 0) this.#functions.forEach((_, index) => this.#repair(index, changes));
    rows.open(this.#none);
  }

  // Takes the next row that has yet to be sent.
  nextDirty(): Row {
    const slot = this.dirty.pop()!;
    slot.isDirty = false;
    return slot.output();
  }

  // Returns where the changes lie, as starts and ends in turn. A removal takes up no positions.
  #apply(partition: Partition): number[] {
    const rows = this.#rows, { pending, slots } = partition, changes: number[] = [];
    const wasEmpty = slots.size === 0;
    rows.open(partition);
    partition.pending = partition.debts = undefined;
    pending?.each((key, row, weight) => {
      let [end, copies] = wasEmpty ? [slots.size, 0] : rows.find(key, row);
      for (; weight < 0 && copies > 0; weight++, copies--) {
        const slot = slots.valueAt(--end);
        this.gone.push(slot.output());
        rows.change(key, slot, end, -1);
      }
      if (changes.at(-1) === end) changes.pop();
      else changes.push(end);
      for (; weight > 0; weight--) {
        const slot = new Slot(row, copies++, this.#blank.slice());
        this.dirty.push(slot);
        rows.change(key, slot, end++, 1);
      }
      changes.push(end);
      if (weight === 0) return;
      this.note(partition, row, weight);
      (partition.debts ??= []).push([row, weight]);
    });
    return changes;
  }

  #repair(index: number, changes: readonly number[]): void {
    const { size } = this.#rows, breaks = this.#functions[index].breaks?.(size);
    for (let i = 0, from = 0, next = 0; i <= changes.length; i += 2) {
      const to = changes[i] ?? size;
      for (; breaks && breaks[next] < to; next++) {
        if (breaks[next] > from) this.#mend(index, from, from = breaks[next], true, true);
      }
      const isCut = breaks !== undefined;
      this.#mend(index, from, to, isCut || i > 0, isCut || i < changes.length);
      from = changes[i + 1];
      for (let position = to; position < from; position++) this.#refresh(index, position);
    }
  }

  // Walks into a gap from those of its ends at which something changed.
  #mend(index: number, from: number, to: number, atStart: boolean, atEnd: boolean): void {
    const rows = this.#rows, logic = this.#functions[index], { byPeers, carries } = logic;
    let low = from;
    while (atStart && low < to) {
      const changed = this.#refresh(index, low);
      const goesOn = (changed && carries[0]) || logic.back(rows, low) <= from;
      low = byPeers && !changed ? rows.peersEnd(low) : low + 1;
      if (!goesOn) break;
    }
    for (let high = to - 1; atEnd && high >= low;) {
      const changed = this.#refresh(index, high);
      if (!(changed && carries[1]) && logic.front(rows, high) < to) break;
      high = (byPeers && !changed ? rows.peersStart(high) : high) - 1;
    }
  }

  // Returns whether the figure has changed.
  #refresh(index: number, position: number): boolean {
    const slot = this.#rows.seek(position), { figures } = slot;
    const figure = this.#functions[index].figure(this.#rows, position);
    if (equals(figure, figures[index])) return false;
    if (!slot.isDirty) {
      this.gone.push(slot.output());
      this.dirty.push(slot);
      slot.isDirty = true;
    }
    figures[index] = figure;
    return true;
  }
}

class Over<K, T> extends InOrder<Pair<K>, T, number> {
  readonly stream: Stream<Updates<Pair<K>, T, number>, T>;
  readonly #out: UpdatesBuilder<Pair<K>, T, number>;
  readonly #figures: Figures;
  readonly #errors = new ErrorSite(this, this.name, integers);
  #partitions = new KeyTable<K, Partition>();
  #rows = 0;
  // The key whose changes are being written.
  #key: unknown = undefined;

  constructor({ stream }: Flow<Pair<K>, T, number>, figures: Figures, name: string) {
    super(stream.scope, name);
    this.read(stream, byKey);
    this.#figures = figures;
    [this.stream, this.#out] = this.addRows<Pair<K>, number>();
  }

  protected absorb({ length, keys, vals, weights }: Updates<Pair<K>, T, number>): void {
    const partitions = this.#partitions, figures = this.#figures;
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start);
      partitions.locateAll(keys, start, count);
      for (let i = 0; i < count; i++) {
        const entry = partitions.found[i];
        let partition = partitions.read(entry, VALUE) as Partition | undefined;
        if (!partition) partitions.write(entry, VALUE, partition = figures.newPartition());
        figures.note(partition, vals![start + i] as Row, weights[start + i]);
        partitions.mark(entry);
      }
    }
  }

  protected finish(): boolean {
    const partitions = this.#partitions, figures = this.#figures, { gone, dirty } = figures;
    while (true) {
      while (gone.length + dirty.length > 0) {
        if (gone.length > 0) this.#out.pushPair(this.#key, gone.pop(), -1);
        else this.#out.pushPair(this.#key, figures.nextDirty(), 1);
        if (this.budget.spend(2)) return false;
      }
      const entry = partitions.nextMarked();
      if (entry < 0) return true;
      const partition = partitions.read(entry, VALUE) as Partition, { slots } = partition;
      this.#key = partitions.read(entry, KEY);
      this.#rows -= slots.size;
      this.#checkDebts(partition, false);
      figures.update(partition);
      this.#checkDebts(partition, true);
      this.#rows += slots.size;
      if (slots.isEmpty && partition.pending === undefined) partitions.removeAt(entry);
    }
  }

  #checkDebts({ debts }: Partition, areNew: boolean): void {
    for (const [row, total] of debts ?? []) {
      this.#errors.checkTotal(row, this.order.time, areNew ? 0 : total, areNew ? total : 0);
    }
  }

  override release(): void {
    this.#partitions = new KeyTable();
    this.#rows = 0;
  }

  override get state(): unknown {
    return this.#partitions;
  }

  override get rows(): number {
    return this.#rows;
  }
}

/**
 * Appends to the row of each `[key, row]` the figure of each function, among the rows of that key.
 * A row of weight n takes n places, and one of negative weight none. Where it cannot keep running
 * state it is a reduction, which rereads a key that changes.
 */
export function over<K, T>(
  rows: FlowNode<Pair<K>, T, number>,
  sorting: RowSorting,
  functions: readonly WindowFunction[],
  name = "window",
): FlowNode<Pair<K>, T, number> {
  const figures = new Figures(sorting, functions), weights = integers;
  const all = (_: K, rows: readonly (readonly [Row, number])[]) => {
    const partition = figures.newPartition();
    for (const [row, weight] of rows) figures.note(partition, row, weight);
    figures.update(partition);
    return Array.from({ length: figures.dirty.length }, () => [figures.nextDirty(), 1] as const);
  };
  return keyedNode({ name, scope: rows.scope, weights, inputs: [rows] }, {
    running() {
      const { stream } = new Over(keyed(rows.flow, name), figures, name);
      return { stream, weights, settled: true };
    },
    arranged: () => reduce(rows.index<K, Row>("key").lowered, all, weights, { name }),
  });
}
