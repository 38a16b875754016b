/**
 * Finds a group of keys in a trace's batches. In a large batch each step of a search misses the
 * cache, so the group takes every step together, touching the memory of the next: the misses of
 * different keys then overlap. A batch with few keys among the group's is walked instead.
 *
 * @module
 */

import type { Batch } from "./batch.ts";
import { newColumn, touch } from "../data/columns/column.ts";
import type { History } from "./history.ts";
import type { Page } from "./page.ts";

/** The most keys in a group. */
export const GROUP = 64;

// Keys of a batch that a walk may pass between two of the group's.
const STRIDE = 16;

/** Keys in ascending layout order, with their prefixes. */
export class KeyGroup<K> {
  /** How many keys it has: at most `GROUP`. */
  length = 0;
  /** The prefix of each key. */
  readonly prefixes: number[] = newColumn(0);
  /** The keys. */
  readonly keys: K[] = newColumn(0);

  /** Adds a key after the others. */
  push(prefix: number, key: K): void {
    this.prefixes[this.length] = prefix;
    this.keys[this.length++] = key;
  }
}

// Where each key's search stands. No callback runs during a search, so all lookups share these.
const pages: (Page<unknown, unknown, unknown> | undefined)[] = /* @__PURE__ */ newColumn(GROUP);
const places = /* @__PURE__ */ new Int32Array(GROUP);

/** Where the keys of a group are in some batches. */
export class Lookup<V, T, W> {
  // For each key its first hit, or -1. A hit is four cells: page, key position, times, next hit.
  readonly #first: number[] = newColumn(0);
  readonly #hits: unknown[] = newColumn(0);
  #end = 0;

  /** Finds the keys of `group` in `batches`. */
  find(batches: readonly Batch<unknown, V, T, W>[], group: KeyGroup<unknown>): void {
    this.clear();
    for (let i = 0; i < group.length; i++) this.#first[i] = -1;
    for (let b = batches.length - 1; b >= 0; b--) {
      const batch = batches[b],
        walked = batch.length > 256 * group.length ? 0 : this.#walk(batch, group);
      if (walked < group.length) this.#search(batch, group, walked);
    }
    const hits = this.#hits;
    for (let hit = 0; hit < this.#end; hit += 4) {
      const page = hits[hit] as Page<unknown, V, W>, row = page.offsets[hits[hit + 1] as number];
      touch(page.value(row));
      touch(page.time(row));
      touch(page.weights[row]);
    }
  }

  /** Replaces the rows of `history` with those of the key at `index`, joined with `floor`. */
  load(index: number, history: History<V, T, W>, floor: T): void {
    const hits = this.#hits;
    history.clear();
    for (let hit = this.#first[index]; hit >= 0; hit = hits[hit + 3] as number) {
      const page = hits[hit] as Page<unknown, V, W>;
      history.load(hits[hit + 2] as T[], page, hits[hit + 1] as number, floor);
    }
  }

  /** Lets go of the pages that it found. */
  clear(): void {
    for (let hit = 0; hit < this.#end; hit += 4) this.#hits[hit] = undefined;
    this.#end = 0;
  }

  #note(
    index: number,
    page: Page<unknown, unknown, unknown>,
    position: number,
    times: readonly T[],
  ): void {
    if (position < 0) return;
    const hits = this.#hits, hit = this.#end;
    hits[hit] = page;
    hits[hit + 1] = position;
    hits[hit + 2] = times;
    hits[hit + 3] = this.#first[index];
    this.#first[index] = hit;
    this.#end = hit + 4;
  }

  // Goes through the batch beside the group while that is cheap. Returns how many keys it did.
  #walk(batch: Batch<unknown, V, T, W>, { length, prefixes, keys }: KeyGroup<unknown>): number {
    for (let i = 0; i < length;) {
      const number = batch.pageFor(prefixes[i], keys[i]), page = batch.pages[number].open();
      const { lastPrefix, prefixes: theirs } = page, isLast = number === batch.pages.length - 1;
      if (prefixes[i] > lastPrefix) return length;
      let at = page.approach(prefixes[i], page.refine(prefixes[i], page.guess(prefixes[i])));
      // A key with the page's last prefix may be on the next page, so it starts afresh.
      do {
        const prefix = prefixes[i], limit = at + STRIDE;
        while (theirs[at] < prefix) if (++at > limit) return i;
        if (theirs[at] === prefix) {
          this.#note(i, page, page.match(prefix, keys[i], at), batch.times);
        }
      } while (
        ++i < length && (prefixes[i] < lastPrefix || (isLast && prefixes[i] === lastPrefix))
      );
      if (isLast) return length;
    }
    return length;
  }

  #search(
    batch: Batch<unknown, V, T, W>,
    { length, prefixes, keys }: KeyGroup<unknown>,
    from: number,
  ): void {
    for (let i = from; i < length; i++) {
      const page = pages[i] = batch.pages[batch.pageFor(prefixes[i], keys[i])].open();
      touch(page.prefixes[places[i] = page.guess(prefixes[i])]);
    }
    for (let i = from; i < length; i++) {
      const page = pages[i]!, at = places[i] = page.refine(prefixes[i], places[i]);
      touch(page.prefixes[at]);
      touch(page.offsets[at]);
    }
    for (let i = from; i < length; i++) {
      const page = pages[i]!, at = places[i] = page.approach(prefixes[i], places[i]);
      if (at < page.keyCount && page.prefixes[at] === prefixes[i]) touch(page.keys[at]);
      else pages[i] = undefined;
    }
    for (let i = from; i < length; i++) {
      const page = pages[i];
      if (page === undefined) continue;
      pages[i] = undefined;
      this.#note(i, page, page.match(prefixes[i], keys[i], places[i]), batch.times);
    }
  }
}
