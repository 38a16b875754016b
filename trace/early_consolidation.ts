import { thresholds } from "../data/thresholds.ts";
import { type Minimal, NO_TIMES } from "../lattice/minimal.ts";
import { valueAt } from "../data/columns/tuples.ts";
import { hash } from "../data/values/mod.ts";
import { Batch } from "./batch.ts";
import type { Format, Fuel } from "./layout.ts";
import { Sorter } from "./sorter.ts";
import { PendingUpdates } from "./pending_updates.ts";
import { type Updates, UpdatesBuilder } from "./updates.ts";

/** Whether enough of the `length` rows of `messages` have twins to repay adding them up. */
export function repeatsItself<T, W>(
  messages: readonly Updates<unknown, T, W>[],
  length: number,
): boolean {
  // Had every row one twin, a sample this dense would show about eight pairs. A load has none.
  const stride = Math.ceil(Math.sqrt(length) / 2), seen = new Set<number>();
  let row = 0, count = 0;
  for (const { length, keys, vals } of messages) {
    for (; row < length; row += 1 + (hash(count++) >>> 1) % stride) {
      seen.add(hash([valueAt(keys, row), vals && valueAt(vals, row)]));
    }
    row -= length;
  }
  return count - seen.size > thresholds.twins;
}

/**
 * Adds up waiting rows when there are many and they repeat, for every operator that lets rows wait.
 * They come back as pairs.
 */
export class EarlyConsolidation<T, W> {
  /** The least times of the rows that it has taken out: none, unless it has paused. */
  frontier: Minimal<T> = NO_TIMES;
  #limit = thresholds.waiting;
  #sorter: Sorter<unknown, unknown, T, W> | undefined = undefined;
  // How many of the sorter's pages have gone back, or -1 while it sorts.
  #returned = -1;

  /** Watches `pending`, whose `keys` and `vals` columns are keys and values. */
  constructor(
    readonly format: Format<T, W>,
    readonly pending: PendingUpdates<unknown, T, W> = new PendingUpdates(format.lattice),
  ) {}

  /** Does what is due. Returns false if it paused; `pending` then lacks rows until it is done. */
  addUp(fuel: Fuel): boolean {
    const { pending } = this;
    if (this.#sorter === undefined) {
      if (pending.length === 0) this.#limit = thresholds.waiting;
      if (pending.length <= this.#limit) return true;
      this.#limit = 2 * pending.length;
      if (!repeatsItself(pending.messages, pending.length)) return true;
      this.frontier = pending.frontier;
      this.#sorter = new Sorter(this.format, pending.take(NO_TIMES).map((rows) => rows.boxed()));
      this.#returned = -1;
    }
    if (!this.#resume(this.#sorter, fuel)) return false;
    this.#limit = Math.max(thresholds.waiting, 4 * pending.length);
    this.#sorter = undefined;
    this.frontier = NO_TIMES;
    return true;
  }

  #resume(sorter: Sorter<unknown, unknown, T, W>, fuel: Fuel): boolean {
    if (this.#returned < 0 && !sorter.work(fuel)) return false;
    const { times, pages } = sorter, { format: { lattice }, pending } = this;
    const back = new UpdatesBuilder<unknown, T, W>(lattice, (rows) => pending.push(rows.packed()));
    for (this.#returned = Math.max(this.#returned, 0); this.#returned < pages.length;) {
      const page = pages[this.#returned++];
      const summed = new Batch(NO_TIMES, NO_TIMES, NO_TIMES, times, [page]);
      for (const [key, value, time, weight] of summed) back.at(time).pushPair(key, value, weight);
      back.flush();
      if (fuel.spend(page.length)) return false;
    }
    return true;
  }
}
