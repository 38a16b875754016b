/**
 * Keeps the figures of window functions in line with the rows of a partition.
 *
 * Invariant: between times, each slot has the figures that were sent for it. A time's changes cut a
 * partition into gaps of rows that stayed. Each function walks into a gap from both ends, for as
 * long as rows depend on the change at that end directly or a difference is carried along. So the
 * work follows the figures that change, and the width of bounded frames.
 *
 * @module
 */

import { compare, equals } from "../../data/values/mod.ts";
import type { Fuel } from "../../trace/layout.ts";
import { Bag, Place, type Visitor } from "./bag.ts";
import type { Ordering, RowSorting } from "./order.ts";
import { Cursor, Partition, type Row, Slot } from "./partition.ts";
import type { WindowFunction } from "./window_functions.ts";

/** Work that yields wherever it should pause. */
export type Steps = Generator<void, void>;

const place = /* @__PURE__ */ new Place<Row>(0, true);

/** Brings partitions up to date, and lists the output's changes. */
export class Figures {
  /** The rows, with their old figures, that have left the output. */
  readonly gone: Row[] = [];
  /** The slots whose figures have yet to be sent. */
  readonly dirty: Slot[] = [];
  readonly #sorting: RowSorting;
  // The order of pending changes, since a bag is drained from its end.
  readonly #backwards: Ordering;
  readonly #functions: readonly WindowFunction[];
  readonly #countsGroups: boolean;
  readonly #blank: unknown[];
  readonly #rows: Cursor;
  readonly #none = new Partition(false);

  constructor(sorting: RowSorting, functions: readonly WindowFunction[]) {
    const { order } = this.#sorting = sorting, { ties = compare } = order;
    this.#backwards = {
      sign: -order.sign,
      compare: (a, b) => order.compare(b, a),
      ties: (a, b) => ties(b, a),
    };
    this.#functions = functions;
    this.#countsGroups = functions.some(({ countsGroups }) => countsGroups);
    this.#blank = functions.map(() => undefined);
    this.#rows = new Cursor(sorting);
  }

  /** An empty partition. */
  newPartition(): Partition {
    return new Partition(this.#countsGroups);
  }

  /** Adds to a partition's pending changes. */
  note(partition: Partition, row: Row, weight: number): void {
    const key = this.#sorting.keyOf(row);
    (partition.pending ??= new Bag()).add(this.#backwards, key, row, weight, place);
  }

  /** Applies them, and adds to `gone` and `dirty`. */
  *update(partition: Partition, fuel: Fuel): Steps {
    const rows = this.#rows, { pending } = partition, changes: number[] = [];
    const apply = this.#applier(partition, changes, fuel);
    partition.pending = partition.debts = undefined;
    rows.open(partition);
    while (pending?.drain(apply)) yield;
    rows.open(partition);
    for (let i = 0; i < this.#functions.length && changes.length > 0; i++) {
      yield* this.#repair(i, changes, fuel);
    }
    rows.open(this.#none);
  }

  /** Takes the next row that has yet to be sent. */
  nextDirty(): Row {
    const slot = this.dirty.pop()!;
    slot.isDirty = false;
    return slot.output();
  }

  // Applies changes in order, and notes where they lie, as starts and ends in turn. A removal takes
  // up no positions.
  #applier(partition: Partition, changes: number[], fuel: Fuel): Visitor<Row> {
    const rows = this.#rows, { slots } = partition, wasEmpty = slots.size === 0;
    return (key, row, weight) => {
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
      if (weight < 0) {
        this.note(partition, row, weight);
        (partition.debts ??= []).push([row, weight]);
      }
      return fuel.spend(1);
    };
  }

  *#repair(index: number, changes: readonly number[], fuel: Fuel): Steps {
    const { size } = this.#rows, breaks = this.#functions[index].breaks?.(size);
    for (let i = 0, from = 0, next = 0; i <= changes.length; i += 2) {
      const to = changes[i] ?? size;
      for (; breaks && breaks[next] < to; next++) {
        if (breaks[next] > from) {
          yield* this.#mend(index, from, from = breaks[next], true, true, fuel);
        }
      }
      const isCut = breaks !== undefined;
      if (from < to) {
        yield* this.#mend(index, from, to, isCut || i > 0, isCut || i < changes.length, fuel);
      }
      from = changes[i + 1];
      for (let position = to; position < from; position++) {
        this.#refresh(index, position);
        if (fuel.spend(1)) yield;
      }
    }
  }

  // Walks into a gap from those of its ends at which something changed.
  *#mend(
    index: number,
    from: number,
    to: number,
    atStart: boolean,
    atEnd: boolean,
    fuel: Fuel,
  ): Steps {
    const rows = this.#rows, logic = this.#functions[index], { byPeers, carries } = logic;
    let low = from;
    while (atStart && low < to) {
      const changed = this.#refresh(index, low);
      const goesOn = (changed && carries[0]) || logic.back(rows, low) <= from;
      low = byPeers && !changed ? rows.peersEnd(low) : low + 1;
      if (!goesOn) break;
      if (fuel.spend(1)) yield;
    }
    for (let high = to - 1; atEnd && high >= low;) {
      const changed = this.#refresh(index, high);
      if (!(changed && carries[1]) && logic.front(rows, high) < to) break;
      high = (byPeers && !changed ? rows.peersStart(high) : high) - 1;
      if (fuel.spend(1)) yield;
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
