/**
 * The rows that window functions see together: in order, with positions, peers and frames.
 *
 * Invariant: the bag has one slot for each copy of a row, so each position has its own figures. Rows
 * go by sort key, then by the whole row, and copies by their number. `groups`, if it is kept, has
 * each sort key once.
 *
 * @module
 */

import { compare } from "../../data/values/mod.ts";
import { Bag, Place, type Summariser } from "./bag.ts";
import type { Order, Ordering } from "./order.ts";

/** One copy of a row, and the figures last given for it. */
export class Slot<V> {
  /** One for each function, once it has been worked out. */
  figures: unknown[] | undefined = undefined;
  /** Whether its figures have yet to be sent. */
  isDirty = false;

  /** Stands for copy number `copy` of `row`, from 0. */
  constructor(readonly key: unknown, readonly row: V, readonly copy: number) {}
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

const place = /* @__PURE__ */ new Place<null>(0);

/** The order of slots that goes with an order of sort keys. */
function slotOrder(order: Order): Ordering {
  const compareSlots = (a: Slot<unknown>, b: Slot<unknown>) =>
    order.compare(a.key, b.key) || compare(a.row, b.row) || a.copy - b.copy;
  return { sign: 0, compare: compareSlots };
}

/** The rows of one key. */
export class Partition<V> {
  /** The slots, which are its sort keys. */
  readonly slots: Bag<null> = new Bag();
  /** The distinct sort keys, if some function counts them. */
  readonly groups: Bag<null> | undefined;
  /** The rows whose totals are below zero, with those totals. They are among the pending. */
  debts: [row: V, total: number][] | undefined = undefined;
  /** The changes that have not been applied. */
  pending: Bag<V> | undefined = undefined;

  /** Starts empty. */
  constructor(countsGroups: boolean) {
    this.groups = countsGroups ? new Bag() : undefined;
  }
}

/** Reads and changes one partition at a time. It remembers what it last read, for the next row. */
export class Cursor<V> {
  readonly #order: Order;
  readonly #slotOrder: Ordering;
  #partition = new Partition<V>(false);
  #run: Slot<V>[] = [];
  #runStart = 0;
  #peersStart = 0;
  #peersEnd = 0;
  #summaries: ({ from: number; to: number; summary: unknown } | undefined)[] = [];
  readonly #collect = (slot: unknown) => void this.#run.push(slot as Slot<V>);

  /** Serves partitions in that order. */
  constructor(order: Order) {
    this.#order = order;
    this.#slotOrder = slotOrder(order);
  }

  /** How many rows the partition has. */
  get size(): number {
    return this.#partition.slots.size;
  }

  /** Turns to a partition, or to the same one once it has changed. */
  open(partition: Partition<V>): void {
    this.#partition = partition;
    this.#run = [];
    this.#peersStart = this.#peersEnd = 0;
    this.#summaries = [];
  }

  /** The position after the last copy of a row, or where it would go, and its number of copies. */
  find(key: unknown, row: V): [end: number, copies: number] {
    const { slots } = this.#partition, order = this.#slotOrder;
    const probe = new Slot(key, row, Infinity);
    const end = slots.countWhile((slot) => order.compare(slot, probe) < 0);
    const last = end === 0 ? undefined : slots.keyAt(end - 1) as Slot<V>;
    const isCopy = last !== undefined && order.compare(last, new Slot(key, row, last.copy)) === 0;
    return [end, isCopy ? last.copy + 1 : 0];
  }

  /** Puts a slot in (1) or takes it out (-1), given that it lies at `position`. */
  change(slot: Slot<V>, position: number, weight: 1 | -1): void {
    const { slots, groups } = this.#partition, order = this.#order;
    slots.add(this.#slotOrder, slot, null, weight, place);
    if (groups === undefined) return;
    const isPeer = (at: number) =>
      at >= 0 && at < slots.size && order.compare((slots.keyAt(at) as Slot<V>).key, slot.key) === 0;
    if (isPeer(position - 1) || isPeer(weight > 0 ? position + 1 : position)) return;
    groups.add(order, slot.key, null, weight, place);
  }

  /** The slot at a position. */
  at(position: number): Slot<V> {
    const index = position - this.#runStart, { length } = this.#run;
    if (index >= 0 && index < length) return this.#run[index];
    if (length > 0 && index !== length && index !== -1) {
      return this.#partition.slots.keyAt(position) as Slot<V>;
    }
    return this.seek(position);
  }

  /** The same, for a position whose neighbours will be read next. */
  seek(position: number): Slot<V> {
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
    const { key } = this.at(position), order = this.#order;
    return this.#partition.groups!.countWhile((other) => order.compare(other, key) < 0);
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
        if (bound.locate) return this.#edgeAt(bound.locate(this.at(position).key), isEnd);
        return isEnd ? this.peersEnd(position) : this.peersStart(position);
      case "groups": {
        const groups = this.#partition.groups!, group = this.groupsBefore(position) + bound.offset;
        if (group < 0 || group >= groups.size) return group < 0 ? 0 : size;
        return this.#edgeOf(groups.keyAt(group), isEnd);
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

  #edgeOf(key: unknown, isEnd: boolean): number {
    return this.#edgeAt((other) => this.#order.compare(other, key), isEnd);
  }

  #edgeAt(sideOf: (key: unknown) => number, isEnd: boolean): number {
    return this.#partition.slots.countWhile((slot) => {
      const side = sideOf((slot as Slot<V>).key);
      return isEnd ? side <= 0 : side < 0;
    });
  }

  #findPeers(position: number): void {
    if (position >= this.#peersStart && position < this.#peersEnd) return;
    const { key } = this.at(position), order = this.#order;
    const isPeer = (at: number) =>
      at >= 0 && at < this.size && order.compare(this.at(at).key, key) === 0;
    this.#peersStart = isPeer(position - 1) ? this.#edgeOf(key, false) : position;
    this.#peersEnd = isPeer(position + 1) ? this.#edgeOf(key, true) : position + 1;
  }
}
