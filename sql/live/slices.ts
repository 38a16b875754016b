/**
 * The end of a dataflow that many live queries share: it hands each its own rows and its own errors.
 *
 * Invariant: a slice's `rows` are as of the last complete time at which it had no error, and its
 * `changes` are all that have come since. An error belongs to the subscriber or group whose id is in
 * the row that failed, and to everyone if there is none (see optimise/parameters.ts).
 *
 * @module
 */

import { split, tupleAt } from "../../data/columns/tuples.ts";
import { Bag, Place } from "../../operators/aggregates/bag.ts";
import type { Sorting } from "../../operators/aggregates/order.ts";
import {
  earliest,
  ErrorLog,
  errorOf,
  type ErrorRecord,
  ErrorSet,
} from "../../operators/errors/log.ts";
import type { Flow } from "../../operators/plan/flow.ts";
import { InOrder } from "../../operators/running/in_order.ts";
import type { Feed } from "../../operators/views/feeds.ts";
import type { Updates } from "../../trace/updates.ts";
import { idIn } from "../optimise/parameters.ts";
import type { Cell } from "../types/type.ts";
import type { Cells } from "./result.ts";
import { toFirst } from "../../operators/linear/exchange.ts";

const EVERYONE = "";
const UNRANKED = /* @__PURE__ */ new Place<Cell[]>(0, true);

/** One subscriber's part. */
export class Slice implements Cells {
  error: Error | undefined = undefined;
  rows: Bag<Cell[]> = new Bag();
  changes: Bag<Cell[]> | undefined = undefined;
  isDue = false;
  #feed: Feed<Cell[], number> | undefined = undefined;
  #onStatus: (() => void) | undefined = undefined;

  constructor(readonly id: string, readonly group: string | undefined) {}

  each(visit: (row: Cell[], weight: number) => void): void {
    this.rows.each((_key, row, weight) => void visit(row, weight));
  }

  eachPassed(visit: (row: Cell[], weight: number) => void): void {
    this.each(visit);
  }

  follow(feed: Feed<Cell[], number>, onStatus: () => void): void {
    this.#feed = feed;
    this.#onStatus = onStatus;
  }

  /** Ends a complete time. */
  publish(error: Error | undefined, { order }: Sorting<Cell[]>): void {
    const { rows, changes } = this, feed = this.#feed!, isFirst = rows.isEmpty;
    this.isDue = false;
    this.error = error;
    this.#onStatus!();
    if (error) return;
    this.changes = undefined;
    if (changes && isFirst) this.rows = changes;
    changes?.each((key, row, weight) => {
      if (!isFirst) rows.add(order, key, row, weight, UNRANKED);
      feed.changed(row, weight, undefined);
    });
    feed.finished!();
  }
}

interface Errors {
  readonly all: ErrorSet;
  shown?: ErrorRecord;
}

export class Slices extends InOrder<unknown, number, number> {
  readonly #width: number;
  readonly #sorting: Sorting<Cell[]>;
  readonly #slices = new Map<Cell, Slice>();
  readonly #due: Slice[] = [];
  // By owner, and the owners that have records yet to be added up.
  readonly #errors = new Map<string | undefined, Errors>();
  readonly #unsettled = new Set<string>();
  readonly #leaving: [time: number, gone: () => void][] = [];

  /** Reads rows of `width` cells and then an id. */
  constructor({ stream }: Flow<unknown, number, number>, width: number, sorting: Sorting<Cell[]>) {
    super(stream.scope, "slices");
    this.order.read(stream, toFirst);
    this.#width = width;
    this.#sorting = sorting;
    ErrorLog.of(this.dataflow).follow(this.node, (record) => {
      const owner = idIn(record.row) ?? EVERYONE, errors = this.#errors;
      if (!errors.has(owner)) errors.set(owner, { all: new ErrorSet() });
      errors.get(owner)!.all.pending.push(record);
      this.#unsettled.add(owner);
      this.visit(record.time as number);
    });
  }

  get size(): number {
    return this.#slices.size;
  }

  /** Adds a slice whose rows start to come at `time`. */
  add(slice: Slice, time: number): void {
    this.#slices.set(slice.id, slice);
    this.#touch(slice);
    this.visit(time);
  }

  /** Removes a slice whose rows go at `time`, and calls `gone` once they have. */
  remove(slice: Slice, time: number, gone: () => void): void {
    this.#slices.delete(slice.id);
    if (this.#leaving.at(-1)?.[0] !== time) this.visit(time);
    this.#leaving.push([time, gone]);
  }

  protected absorb({ length, keys, vals, weights }: Updates<unknown, number, number>): void {
    const width = this.#width, { order, keyOf } = this.#sorting;
    const columns = vals === null ? split(keys, length, width + 1) : [keys, vals];
    const ids = columns[width], own = columns.slice(0, width);
    for (let i = 0; i < length; i++) {
      const slice = this.#slices.get(ids[i] as Cell);
      if (slice === undefined) continue;
      const row = tupleAt(own, i) as Cell[];
      (slice.changes ??= new Bag()).add(order, keyOf(row), row, weights[i], UNRANKED);
      this.#touch(slice);
    }
  }

  protected finish(time: number): boolean {
    for (const owner of this.#unsettled) this.#settle(owner, time);
    for (let slice; (slice = this.#due.pop());) {
      if (this.#slices.has(slice.id)) slice.publish(this.#errorOf(slice), this.#sorting);
    }
    if (this.#leaving.length > 0) this.forget(time);
    return true;
  }

  /** Says that the slices removed up to `time` have gone. */
  forget(time: number): void {
    const count = this.#leaving.findLastIndex(([at]) => at <= time) + 1;
    for (const [, gone] of this.#leaving.splice(0, count)) gone();
  }

  #touch(slice: Slice): void {
    if (!slice.isDue) this.#due.push(slice);
    slice.isDue = true;
  }

  #settle(owner: string, time: number): void {
    const errors = this.#errors.get(owner)!, { all, shown } = errors;
    const fresh = earliest(all.advance((record) => record.time as number <= time));
    errors.shown = (shown && all.find(shown)) ?? fresh ?? all.any();
    if (all.pending.length === 0) this.#unsettled.delete(owner);
    if (all.pending.length + all.size === 0) this.#errors.delete(owner);
    if (errors.shown === shown) return;
    const one = this.#slices.get(owner);
    for (const slice of one ? [one] : this.#slices.values()) {
      if (slice === one || owner === EVERYONE || owner === slice.group) this.#touch(slice);
    }
  }

  #errorOf({ id, group }: Slice): Error | undefined {
    if (this.#errors.size === 0) return undefined;
    const record = [EVERYONE, group, id].map((owner) => this.#errors.get(owner)?.shown).find(
      Boolean,
    );
    return record && errorOf(record);
  }
}
