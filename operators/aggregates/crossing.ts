/**
 * Tells which rows a moving bound, such as a clock, has passed.
 *
 * Invariant: the rows are kept sorted by key, and each has been sent once, as it lies relative to the
 * present bound. So when the bound moves, only the rows between its two places are sent again.
 *
 * @module
 */

import { FieldOrders } from "../../data/values/field_orders.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates } from "../../trace/updates.ts";
import { ErrorSite } from "../errors/site.ts";
import { alike } from "../linear/alike.ts";
import { inColumns } from "../linear/stages.ts";
import { byKey } from "../linear/exchange.ts";
import type { Flow } from "../plan/flow.ts";
import { Producer } from "../running/in_order.ts";
import { Bag, Place } from "./bag.ts";
import type { Ordering } from "./order.ts";

/** How rows lie relative to a bound, and what is sent for them. */
export interface Division<D, E> {
  /** The ascending order of keys and bounds. */
  readonly order: Ordering;
  /** Whether a bound has passed a key that equals it. */
  readonly inclusive: boolean;
  /** The bound is the greatest that there has ever been. Rows that it passes are then forgotten. */
  readonly forward: boolean;
  /** Null for a row that no bound compares with. */
  keyOf(row: D): unknown;
  /** The bound that a record of the second input gives, or null. */
  boundOf(record: unknown): unknown;
  /** Whether a row is sent. `passed` is null if it has no key, or there is no bound. */
  shows(passed: boolean | null, key: unknown): boolean;
  /** What is sent for it. */
  label(row: D, passed: boolean | null): E;
}

type Message<T> = Updates<unknown, T, number>;

// How many rows cross between two looks at the budget.
const BATCH = 1024;

export class Crossing<D, E, T> extends Producer<unknown, T, number, E> {
  readonly #division: Division<D, E>;
  readonly #errors = new ErrorSite(this, this.name, integers);
  readonly #orders = new FieldOrders();
  readonly #place = new Place<D>(0, true);
  #rows = new Bag<D>();
  // How many of them have a weight below zero. Those are not forgotten until they are made good.
  #negatives = 0;
  #bounds = new Bag<D>();
  #bound: unknown = null;
  // The rows of the open time wait until the bound has moved, so that each is sent only once.
  #waiting: Message<T>[] = [];
  #work: Iterator<void> | undefined = undefined;

  /** The bound is the greatest that `bounds` has. */
  constructor(
    rows: Flow<D, T, number>,
    bounds: Flow<unknown, T, number>,
    division: Division<D, E>,
    name: string,
  ) {
    const whole = inColumns(rows, "self", name).stream as Stream<Message<T>, T>;
    super(whole.scope, name);
    this.order.read(whole, byKey);
    this.order.read(bounds.stream, (updates, peers) => new Array(peers).fill(updates.packed()));
    this.#division = division;
  }

  /** Whether any row would lie otherwise with that bound. */
  wouldCross(bound: unknown): boolean {
    const [from, to] = this.#between(this.#bound, bound);
    return from < to;
  }

  protected absorb(updates: Message<T>, input: number): void {
    if (input === 0) return void this.#waiting.push(alike(updates.boxed(), this.#orders));
    const { order, boundOf } = this.#division;
    for (const [record, , weight] of updates.boxed()) {
      const bound = this.#attempt(boundOf, record, weight) ?? null;
      if (bound !== null) this.#bounds.add(order, bound, null as D, weight, this.#place);
    }
  }

  protected finish(): boolean {
    const bounds = this.#bounds, { order, forward } = this.#division, before = this.#bound;
    if (this.#work === undefined) {
      const bound = bounds.size > 0 ? bounds.keyAt(bounds.size - 1) : null;
      const isBack = before !== null && (bound === null || order.compare(bound, before) <= 0);
      if (forward && !bounds.isEmpty) this.#bounds = new Bag();
      if (!(forward && isBack)) this.#bound = bound;
      this.#work = this.#steps(before);
    }
    if (!this.#work.next().done) return false;
    this.#work = undefined;
    return true;
  }

  *#steps(before: unknown): Iterator<void> {
    const { order, forward, keyOf } = this.#division, rows = this.#rows;
    for (let [from, to] = this.#between(before, this.#bound); from < to;) {
      const crossed: [unknown, D, number][] = [];
      rows.range(from, to, (...entry) => crossed.push(entry) === BATCH);
      for (const [key, row, weight] of crossed) {
        this.#send(row, key, before, -weight);
        this.#send(row, key, this.#bound, weight);
        if (forward) rows.add(order, key, row, -weight, this.#place);
        if (forward) to -= weight;
        else from += weight;
      }
      if (this.budget.spend(crossed.length)) yield;
    }
    for (const updates of this.#waiting.splice(0)) {
      for (let i = 0; i < updates.length; i++) {
        const row = updates.record(i) as D, weight = updates.weights[i];
        const key = this.#attempt(keyOf, row, weight);
        if (key !== undefined) this.#send(row, key, this.#bound, this.#add(row, key, weight));
      }
      if (this.budget.spend(updates.length)) yield;
    }
  }

  // Returns by how much the row's weight has changed. As in any bag, less than none counts as none.
  #add(row: D, key: unknown, weight: number): number {
    const { order, forward } = this.#division, place = this.#place;
    const isPast = forward && this.#passes(this.#bound, key);
    if (key === null || isPast && (weight < 0 || this.#negatives === 0)) return weight;
    const change = this.#rows.add(order, key, row, weight, place), { before } = place;
    this.#negatives += Number(before + weight < 0) - Number(before < 0);
    this.#errors.checkTotal(row, this.order.time, before, before + weight);
    if (isPast && change > 0) this.#rows.add(order, key, row, -change, place);
    return change;
  }

  #send(row: D, key: unknown, bound: unknown, weight: number): void {
    const { shows, label } = this.#division, passed = this.#passes(bound, key);
    if (weight !== 0 && shows(passed, key)) this.out.push(label(row, passed), weight);
  }

  #passes(bound: unknown, key: unknown): boolean | null {
    if (bound === null || key === null) return null;
    const { order, inclusive } = this.#division, side = order.compare(key, bound);
    return side < 0 || inclusive && side === 0;
  }

  // The positions of the rows that lie otherwise with one bound than with the other.
  #between(a: unknown, b: unknown): [from: number, to: number] {
    if (a === b) return [0, 0];
    if ((a === null || b === null) && !this.#division.forward) return [0, this.#rows.size];
    const [i, j] = [a, b].map((to) => this.#rows.countWhile((key) => !!this.#passes(to, key)));
    return i < j ? [i, j] : [j, i];
  }

  #attempt<X>(read: (record: X) => unknown, record: X, weight: number): unknown {
    try {
      return read(record);
    } catch (cause) {
      return void this.#errors.raise(record, this.order.time, weight, cause);
    }
  }

  override release(): void {
    this.#rows = new Bag();
    this.#waiting = [];
  }

  override get state(): unknown {
    return [this.#rows, this.#bounds];
  }

  override get rows(): number {
    return this.#rows.size;
  }
}
