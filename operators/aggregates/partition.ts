/**
 * The rows that window functions see together: in order, with positions, peers and frames.
 *
 * Invariant: the bag has one slot for each copy of a row, so each position has its own figures. Rows
 * go by the order, then by all their cells, and copies by their number. `groups`, if it is kept, has
 * one row for each group of peers.
 *
 * @module
 */

import { newColumn } from "../../data/columns/column.ts";
import { compare, equals } from "../../data/values/mod.ts";
import { Bag, Place, type Summariser } from "./bag.ts";
import type { Ordering, RowSorting } from "./order.ts";

/** A row of cells. */
export type Row = readonly unknown[];

/** One copy of a row, and the figures last given for it. */
export class Slot {
  /** Whether its figures have yet to be sent. */
  isDirty = true;

  /** Stands for copy number `copy` of `row`, from 0. A figure is `undefined` until it is known. */
  constructor(readonly row: Row, readonly copy: number, readonly figures: unknown[]) {}

  /** The row, followed by its figures. */
  output(): Row {
    const { row, figures } = this, cells = newColumn(row.length + figures.length);
    for (let i = 0; i < row.length; i++) cells[i] = row[i];
    for (let i = 0; i < figures.length; i++) cells[row.length + i] = figures[i];
    return cells;
  }
}

/** Where a frame starts or ends. */
export type Bound =
  | { readonly unit: "partition" }
  /** That many rows, or groups of peers, after the current one: before it, if negative. */
  | { readonly unit: "rows" | "groups"; readonly offset: number }
  /**
   * At the current row's peers. Or `locate` takes its sort key, and gives a function that is negative
   * for the keys before the bound, and positive for those after it.
   */
  | { readonly unit: "range"; readonly locate?: (key: unknown) => (other: unknown) => number };

// Slots are read this many at a time.
const RUN = 32;

const place = /* @__PURE__ */ new Place<Slot>(0), groupPlace = /* @__PURE__ */ new Place<Row>(0);

/** The rows of one key. */
export class Partition {
  /** The slots, in order. */
  readonly slots: Bag<Slot> = new Bag();
  /** The groups of peers, if some function counts them. */
  readonly groups: Bag<Row> | undefined;
  /** The rows whose totals are below zero, with those totals. They are among the pending. */
  debts: [row: Row, total: number][] | undefined = undefined;
  /** The changes that have not been applied. */
  pending: Bag<Row> | undefined = undefined;

  /** Starts empty. */
  constructor(countsGroups: boolean) {
    this.groups = countsGroups ? new Bag() : undefined;
  }
}

/** Reads and changes one partition at a time. It remembers what it last read, for the next row. */
export class Cursor {
  readonly #sorting: RowSorting;
  readonly #slotOrder: Ordering;
  readonly #groupOrder: Ordering;
  #partition = new Partition(false);
  #run: Slot[] = [];
  #runStart = 0;
  #peersStart = 0;
  #peersEnd = 0;
  #summaries: ({ from: number; to: number; summary: unknown } | undefined)[] = [];
  readonly #collect = (_: unknown, slot: Slot) => void this.#run.push(slot);

  /** Serves partitions in that order. */
  constructor(sorting: RowSorting) {
    const { order } = this.#sorting = sorting;
    this.#groupOrder = order.withTies(sorting.compare);
    this.#slotOrder = order.withTies((a: Slot, b: Slot) =>
      this.#compareRows(a.row, b.row) || a.copy - b.copy
    );
  }

  /** How many rows the partition has. */
  get size(): number {
    return this.#partition.slots.size;
  }

  /** Turns to a partition, or to the same one once it has changed. */
  open(partition: Partition): void {
    this.#partition = partition;
    this.#run = [];
    this.#peersStart = this.#peersEnd = 0;
    this.#summaries = [];
  }

  /** The position after the last copy of a row, or where it would go, and its number of copies. */
  find(key: unknown, row: Row): [end: number, copies: number] {
    const { slots } = this.#partition, { order } = this.#sorting;
    const end = slots.countWhile((other, slot) =>
      (order.compare(other, key) || this.#compareRows(slot.row, row)) <= 0
    );
    const last = end === 0 ? undefined : slots.valueAt(end - 1);
    return [end, last !== undefined && equals(last.row, row) ? last.copy + 1 : 0];
  }

  /** Puts a slot in (1) or takes it out (-1), given its sort key and that it lies at `position`. */
  change(key: unknown, slot: Slot, position: number, weight: 1 | -1): void {
    const { slots, groups } = this.#partition, sorting = this.#sorting;
    if (position === slots.size) slots.append(key, slot, 1);
    else slots.add(this.#slotOrder, key, slot, weight, place);
    if (groups === undefined) return;
    const isPeer = (at: number) =>
      at >= 0 && at < slots.size && sorting.compare(slots.valueAt(at).row, slot.row) === 0;
    if (isPeer(position - 1) || isPeer(weight > 0 ? position + 1 : position)) return;
    groups.add(this.#groupOrder, key, slot.row, weight, groupPlace);
  }

  /** The slot at a position. */
  at(position: number): Slot {
    const index = position - this.#runStart, { length } = this.#run;
    if (index >= 0 && index < length) return this.#run[index];
    if (length > 0 && index !== length && index !== -1) {
      return this.#partition.slots.valueAt(position);
    }
    return this.seek(position);
  }

  /** The same, for a position whose neighbours will be read next. */
  seek(position: number): Slot {
    if (position < this.#runStart || position >= this.#runStart + this.#run.length) {
      this.#run = [];
      this.#runStart = Math.max(position - RUN / 2, 0);
      this.#partition.slots.range(this.#runStart, position + RUN, this.#collect);
    }
    return this.#run[position - this.#runStart];
  }

  /** The position of a row's first peer. */
  peersStart(position: number): number {
    this.#findPeers(position);
    return this.#peersStart;
  }

  /** The position after its last peer. */
  peersEnd(position: number): number {
    this.#findPeers(position);
    return this.#peersEnd;
  }

  /** How many groups of peers come before a row's. */
  groupsBefore(position: number): number {
    const { row } = this.at(position), sorting = this.#sorting, key = sorting.keyOf(row);
    return this.#partition.groups!.countWhile((otherKey, other) =>
      (sorting.order.compare(otherKey, key) || sorting.compare(other, row)) < 0
    );
  }

  /** The first position of a row's frame or, with `isEnd`, the one after its last. */
  edge(bound: Bound, position: number, isEnd: boolean): number {
    const { size } = this;
    switch (bound.unit) {
      case "partition":
        return isEnd ? size : 0;
      case "rows":
        return Math.min(Math.max(position + bound.offset + Number(isEnd), 0), size);
      case "range":
        if (bound.locate) {
          return this.#edgeAt(bound.locate(this.#sorting.keyOf(this.at(position).row)), isEnd);
        }
        return isEnd ? this.peersEnd(position) : this.peersStart(position);
      case "groups": {
        const groups = this.#partition.groups!, group = this.groupsBefore(position) + bound.offset;
        if (group < 0 || group >= groups.size) return group < 0 ? 0 : size;
        return this.#edgeOf(groups.valueAt(group), isEnd);
      }
    }
  }

  /** The summary of the slots from `from` up to `to`. A frame that grows costs only its growth. */
  summarise<S>(from: number, to: number, by: Summariser<S>): S | undefined {
    if (from >= to) return undefined;
    const last = this.#summaries[by.slot] ??= { from, to: from, summary: undefined };
    const known = last.summary as S | undefined;
    if (from === last.from && to >= last.to) {
      last.summary = by.combine(known, this.#summariseAfresh(last.to, to, by));
    } else if (to === last.to && from < last.from) {
      last.summary = by.combine(this.#summariseAfresh(from, last.from, by), known);
    } else last.summary = this.#summariseAfresh(from, to, by);
    last.from = from;
    last.to = to;
    return last.summary as S | undefined;
  }

  #summariseAfresh<S>(from: number, to: number, by: Summariser<S>): S | undefined {
    const run = this.#run, start = this.#runStart;
    if (from === to) return undefined;
    if (from < start || to > start + run.length) {
      return this.#partition.slots.summarise(from, to, by);
    }
    let summary: S | undefined;
    for (let i = from; i < to; i++) summary = by.combine(summary, by.of(run[i - start], 1));
    return summary;
  }

  #compareRows(a: Row, b: Row): number {
    return this.#sorting.compare(a, b) || compare(a, b);
  }

  // The edge of a row's peers.
  #edgeOf(row: Row, isEnd: boolean): number {
    const sorting = this.#sorting, key = sorting.keyOf(row);
    return this.#edgeAt(
      (other, slot) => sorting.order.compare(other, key) || sorting.compare(slot.row, row),
      isEnd,
    );
  }

  #edgeAt(sideOf: (key: unknown, slot: Slot) => number, isEnd: boolean): number {
    return this.#partition.slots.countWhile((key, slot) => {
      const side = sideOf(key, slot);
      return isEnd ? side <= 0 : side < 0;
    });
  }

  #findPeers(position: number): void {
    if (position >= this.#peersStart && position < this.#peersEnd) return;
    const { row } = this.at(position);
    this.#peersStart = this.#isPeer(position - 1, row) ? this.#edgeOf(row, false) : position;
    this.#peersEnd = this.#isPeer(position + 1, row) ? this.#edgeOf(row, true) : position + 1;
  }

  #isPeer(position: number, row: Row): boolean {
    return position >= 0 && position < this.size &&
      this.#sorting.compare(this.at(position).row, row) === 0;
  }
}
