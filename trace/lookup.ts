/**
 * Finds a group of keys in a trace's batches. In a large batch each step of a search misses the
 * cache, so the group takes every step together: the misses of different keys then overlap. Most
 * batches lack most keys, and the first step drops those without a branch that could be mispredicted.
 *
 * @module
 */

import type { Batch } from "./batch.ts";
import { newColumn, touch } from "../data/columns/column.ts";
import type { History } from "./history.ts";
import type { Page } from "./page.ts";

/** The most keys in a group. */
export const GROUP = 64;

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

// The keys that one batch may have, three cells each: the key's place in the group, its page, and a
// position there. No callback runs during a search, so all lookups share this.
const candidates = /* @__PURE__ */ new Int32Array(3 * (GROUP + 1));

/** Where the keys of a group are in some batches. */
export class Lookup<V, T, W> {
  // The pages that it has opened, and the batch of each.
  readonly #pages: Page<unknown, V, W>[] = newColumn(0);
  readonly #batches: Batch<unknown, V, T, W>[] = newColumn(0);
  #opened = 0;
  // For each key its first hit, or -1. A hit is four cells: its page, its rows' bounds, the next hit.
  readonly #first: number[] = [];
  readonly #hits: number[] = [];
  #end = 0;

  /** Finds the keys of `group` in `batches`. */
  find(batches: readonly Batch<unknown, V, T, W>[], group: KeyGroup<unknown>): void {
    this.clear();
    for (let i = 0; i < group.length; i++) this.#first[i] = -1;
    for (let b = batches.length - 1; b >= 0; b--) {
      const end = this.#probe(batches[b], group);
      if (end > 0) this.#match(end, group);
    }
    if (group.length > 1) this.#touchRows();
  }

  /** Replaces the rows of `history` with those of the key at `index`, joined with `floor`. */
  load(index: number, history: History<V, T, W>, floor: T): void {
    const hits = this.#hits;
    history.clear();
    for (let hit = this.#first[index]; hit >= 0; hit = hits[hit + 3]) {
      const page = hits[hit];
      history.load(this.#batches[page], this.#pages[page], hits[hit + 1], hits[hit + 2], floor);
    }
  }

  /** Lets go of the pages that it found. */
  clear(): void {
    const pages: unknown[] = this.#pages, batches: unknown[] = this.#batches;
    for (let i = 0; i < this.#opened; i++) pages[i] = batches[i] = undefined;
    this.#opened = this.#end = 0;
  }

  // Writes the candidates of a batch, a page at a time, and returns where they end.
  #probe(batch: Batch<unknown, V, T, W>, { length, prefixes, keys }: KeyGroup<unknown>): number {
    let end = 0;
    for (let i = 0; i < length;) {
      const ref = batch.pages[batch.pageFor(prefixes[i], keys[i])], { lastPrefix } = ref;
      if (prefixes[i] > lastPrefix) break;
      const page = ref.open(), { firstPrefix } = page, number = this.#opened, before = end;
      // A key with the page's last prefix may be on the next page, so it starts afresh.
      do {
        if (prefixes[i] < firstPrefix) continue;
        const found = page.probe(prefixes[i]);
        candidates[end] = i;
        candidates[end + 1] = number;
        candidates[end + 2] = found >> 1;
        end += 3 * (found & 1);
      } while (++i < length && prefixes[i] < lastPrefix);
      if (end === before) continue;
      this.#pages[number] = page;
      this.#batches[this.#opened++] = batch;
    }
    return end;
  }

  // Makes a hit of each candidate that is there.
  #match(end: number, { prefixes, keys }: KeyGroup<unknown>): void {
    const pages = this.#pages, hits = this.#hits, first = this.#first;
    for (let c = 0; c < end; c += 3) {
      const page = pages[candidates[c + 1]], at = candidates[c + 2];
      touch(page.start(at + 1));
      touch(page.key(at));
    }
    let hit = this.#end;
    for (let c = 0; c < end; c += 3) {
      const i = candidates[c], page = pages[candidates[c + 1]];
      const at = page.match(prefixes[i], keys[i], candidates[c + 2]);
      if (at < 0) continue;
      hits[hit] = candidates[c + 1];
      hits[hit + 1] = page.start(at);
      hits[hit + 2] = page.start(at + 1);
      hits[hit + 3] = first[i];
      first[i] = hit;
      hit += 4;
    }
    this.#end = hit;
  }

  #touchRows(): void {
    const pages = this.#pages, hits = this.#hits;
    for (let hit = 0; hit < this.#end; hit += 4) {
      const page = pages[hits[hit]];
      touch(page.value(hits[hit + 1]));
      touch(page.weight(hits[hit + 2] - 1));
    }
  }
}
