/**
 * Follows a range of positions in a bag as rows come and go.
 *
 * The window is the first `to` rows less the first `from`. A change at some position moves as many
 * rows across each later edge as it adds or removes, so it costs O(log n) however wide the window is.
 *
 * @module
 */

import { show } from "../../data/values/mod.ts";
import { Bag, Place } from "./bag.ts";
import type { Order, Sorting } from "./order.ts";

/** @internal A range of positions. */
export interface WindowBounds {
  /** How many rows to skip; by default none. */
  readonly offset?: number;
  /** How many rows to keep; by default all. */
  readonly limit?: number;
}

/** The first position of a window, and the one after its last. */
export function edges(action: string, bounds: WindowBounds): [from: number, to: number] {
  const { offset = 0, limit = Infinity } = bounds;
  for (
    const [name, n] of [["offset", offset], ["limit", limit === Infinity ? 0 : limit]] as const
  ) {
    if (Number.isSafeInteger(n) && n >= 0) continue;
    throw new RangeError(
      `Cannot ${action}: the ${name} ${show(n)} is not a whole number from 0 up`,
    );
  }
  return [offset, offset + limit];
}

/** Sorted rows, and how their window has changed. */
export class Ranking<V> extends Bag<V> {
  /** The net changes to the window, if any have been noted. */
  changes: Bag<V> | undefined = undefined;
}

/** An order and a range of positions, which any number of rankings can share. */
export class Window<V> {
  /** Compares sort keys. */
  readonly order: Order;
  /** The sort key of a row. */
  readonly keyOf: (row: V) => unknown;
  readonly #place = new Place<V>(0, true);
  readonly #unranked = new Place<V>(0, true);
  // Where `#note` writes, and with which sign; kept here so that no call makes a closure.
  #ranking: Ranking<V> | undefined = undefined;
  #sign = 0;
  readonly #note = (key: unknown, row: V, weight: number): void => {
    const changes = this.#ranking!.changes ??= new Bag();
    changes.add(this.order, key, row, this.#sign * weight, this.#unranked);
  };

  /** Covers the positions from `from` up to `to`. */
  constructor({ order, keyOf }: Sorting<V>, public from: number, public to: number) {
    this.order = order;
    this.keyOf = keyOf;
  }

  /**
   * Adds to a row's weight, and returns what it was; where that was positive and so is `weight`, it may
   * return 0. With `track`, notes how the window changes.
   */
  add(ranking: Ranking<V>, row: V, weight: number, track: boolean, key = this.keyOf(row)): number {
    const place = this.#place, { from, to } = this;
    place.bound = !track ? 0 : to === Infinity ? from : to;
    const change = ranking.add(this.order, key, row, weight, place);
    if (track) this.follow(ranking, key, row, place.rank, change);
    return place.before;
  }

  /** Notes how the window changes now that a row at `rank` takes up `change` more positions. */
  follow(ranking: Ranking<V>, key: unknown, row: V, rank: number, change: number): void {
    const { from, to } = this;
    if (change === 0 || rank >= to) return;
    this.#ranking = ranking;
    const sign = this.#sign = Math.sign(change);
    const inside = Math.min(rank + Math.abs(change), to) - Math.max(rank, from);
    if (inside > 0) this.#note(key, row, inside);
    if (rank < from) this.#cross(from, rank, change, sign);
    if (to !== Infinity) this.#cross(to, rank, change, -sign);
    this.#ranking = undefined;
  }

  /** Notes the rows now in the window as arriving (1) or leaving (-1). */
  noteAll(ranking: Ranking<V>, sign: number): void {
    this.#ranking = ranking;
    this.#sign = sign;
    ranking.range(this.from, this.to, this.#note);
    this.#ranking = undefined;
  }

  // Notes the other rows that a change at `rank` has pushed or pulled across an edge.
  #cross(edge: number, rank: number, change: number, sign: number): void {
    this.#sign = sign;
    const start = change > 0 ? Math.max(edge, rank + change) : Math.max(rank, edge + change);
    this.#ranking!.range(start, change > 0 ? edge + change : edge, this.#note);
  }
}
