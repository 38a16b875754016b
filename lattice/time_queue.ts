/**
 * Invariant: the blocks are non-empty, at most `BLOCK` long, and together in sort order, with equal
 * times in order of arrival. So a change moves one block's items, wherever in the queue it falls.
 *
 * @module
 */

import type { Lattice } from "./lattice.ts";
import { keepIfMinimal, type Minimal, upperBound } from "./minimal.ts";

const BLOCK = 256;

interface Timed<T> {
  readonly time: T;
}

/** Items in the sort order of their times, which extends the partial order. */
export class TimeQueue<T, X extends Timed<T>> {
  /** How many items it has. */
  size = 0;
  readonly #blocks: X[][] = [];
  readonly #byTime: { compare(a: Timed<T>, b: Timed<T>): number };
  readonly #byFirst: { compare(a: Timed<T>[], b: Timed<T>[]): number };

  /** Starts empty. */
  constructor(readonly lattice: Lattice<T>) {
    this.#byTime = { compare: (a, b) => lattice.compare(a.time, b.time) };
    this.#byFirst = { compare: (a, b) => lattice.compare(a[0].time, b[0].time) };
  }

  /** The item that sorts first. */
  get first(): X | undefined {
    return this.#blocks[0]?.[0];
  }

  /** An item at exactly `time`. */
  find(time: T): X | undefined {
    if (this.size === 0) return undefined;
    const probe = { time }, block = this.#blocks[this.#blockOf(probe)];
    const at = upperBound<Timed<T>>(this.#byTime, block, probe) - 1;
    return at >= 0 && this.#byTime.compare(block[at], probe) === 0 ? block[at] : undefined;
  }

  /** Adds an item. */
  insert(item: X): void {
    if (this.size++ === 0) return void this.#blocks.push([item]);
    const index = this.#blockOf(item), block = this.#blocks[index];
    block.splice(upperBound<Timed<T>>(this.#byTime, block, item), 0, item);
    if (block.length > BLOCK) this.#blocks.splice(index + 1, 0, block.splice(BLOCK / 2));
  }

  /** Removes the first item, of which there must be one. */
  shift(): X {
    const block = this.#blocks[0];
    if (block.length === 1) this.#blocks.shift();
    this.size--;
    return block.shift()!;
  }

  /** Removes and returns the items that are due. In a total order, those must be the earliest. */
  take(isDue: (time: T, item: X) => boolean): X[] {
    if (!this.lattice.total) return this.extract(isDue);
    const due: X[] = [];
    while (this.first && isDue(this.first.time, this.first)) due.push(this.shift());
    return due;
  }

  /** Removes and returns the items that pass `test`, looking no further than the time `last`. */
  extract(test: (time: T, item: X) => boolean, last?: T): X[] {
    const blocks = this.#blocks, taken: X[] = [];
    if (this.size === 0) return taken;
    const end = last === undefined ? blocks.length : this.#blockOf({ time: last }) + 1;
    let kept = 0;
    for (let i = 0; i < end; i++) {
      const rest = blocks[i].filter((item) => !(test(item.time, item) && taken.push(item)));
      if (rest.length > 0) blocks[kept++] = rest;
    }
    blocks.splice(kept, end - kept);
    this.size -= taken.length;
    return taken;
  }

  /** Every item, in order. */
  items(): X[] {
    return this.#blocks.flatMap((block) => block);
  }

  /** The least times of its items. */
  get frontier(): Minimal<T> {
    const { lattice, first } = this, least: T[] = [];
    if (lattice.total) return first ? [first.time] : least;
    for (const block of this.#blocks) {
      for (const { time } of block) keepIfMinimal(lattice, least, time);
    }
    return least;
  }

  #blockOf(item: Timed<T>): number {
    return upperBound<Timed<T>[]>(this.#byFirst, this.#blocks, [item], 1) - 1;
  }
}
