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

// Keys that a page may have, as `Page.probe` writes them: the page, a cell of it, and the key's place
// in the group. No callback runs during a search, so all lookups share this.
const ROOM = 3 * 8 * GROUP;
const candidates = /* @__PURE__ */ new Int32Array(ROOM + 3 * GROUP);

/** Where the keys of a group are in some batches. */
export class Lookup<V, T, W> {
  // The pages that it has opened, and the cells and batch of each.
  readonly #pages: Page<unknown, V, W>[] = newColumn(0);
  readonly #cells: Int32Array[] = newColumn(0);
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
    for (let b = batches.length - 1; b >= 0;) {
      let end = 0;
      while (b >= 0 && end < ROOM) end = this.#probe(batches[b--], group, end);
      if (end > 0) this.#match(end, group);
    }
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
    const pages: unknown[] = this.#pages, cells: unknown[] = this.#cells;
    const batches: unknown[] = this.#batches;
    for (let i = 0; i < this.#opened; i++) pages[i] = cells[i] = batches[i] = undefined;
    this.#opened = this.#end = 0;
  }

  // Adds the candidates of a batch, a page at a time, and returns where they end.
  #probe(batch: Batch<unknown, V, T, W>, group: KeyGroup<unknown>, end: number): number {
    const { length, prefixes, keys } = group;
    for (let from = 0, to; from < length; from = to) {
      const ref = batch.pages[batch.pageFor(prefixes[from], keys[from])], { lastPrefix } = ref;
      if (prefixes[from] > lastPrefix) break;
      // A key with the page's last prefix may be on the next page, so it starts afresh.
      to = prefixes[length - 1] < lastPrefix ? length : from + 1;
      while (to < length && prefixes[to] < lastPrefix) to++;
      const page = ref.open(), number = this.#opened, before = end;
      end = page.probe(prefixes, from, to, number, candidates, end);
      if (end === before) continue;
      this.#pages[number] = page;
      this.#cells[number] = page.cells;
      this.#batches[this.#opened++] = batch;
    }
    return end;
  }

  // Makes a hit of each candidate that is there, and touches its rows.
  #match(end: number, { length, prefixes, keys }: KeyGroup<unknown>): void {
    const pages = this.#pages, hits = this.#hits, first = this.#first, from = this.#end;
    const overlaps = length > 1, boxed = overlaps && this.#anyBoxed();
    if (overlaps) touchCells(this.#cells, end);
    for (let c = 0; boxed && c < end; c += 3) {
      touch(pages[candidates[c]].key(candidates[c + 1] / 3));
    }
    let hit = from, found = 0;
    for (let c = 0; c < end; c += 3) {
      const number = candidates[c], page = pages[number], i = candidates[c + 2];
      const at = page.match(prefixes[i], keys[i], candidates[c + 1] / 3 | 0);
      if (at < 0) continue;
      const start = page.start(at), stop = page.start(at + 1);
      hits[hit] = candidates[found] = number;
      hits[hit + 1] = start;
      hits[hit + 2] = stop;
      hits[hit + 3] = first[i];
      first[i] = hit;
      hit += 4;
      candidates[found + 1] = page.cellOfRow(start);
      found += 3;
    }
    this.#end = hit;
    if (overlaps) touchCells(this.#cells, found);
    for (let at = from; boxed && at < hit; at += 4) {
      touch(pages[hits[at]].value(hits[at + 1]));
      touch(pages[hits[at]].weight(hits[at + 1]));
    }
  }

  // Whether an opened page has a column beside its cells.
  #anyBoxed(): boolean {
    for (let i = 0; i < this.#opened; i++) {
      const { keys, vals, weights } = this.#pages[i];
      if (keys !== null || vals !== null || weights !== null) return true;
    }
    return false;
  }
}

// Reads ahead from each candidate's cell. The fewer its instructions, the more misses overlap.
function touchCells(pages: Int32Array[], end: number): void {
  let sum = 0;
  for (let c = 0; c < end; c = c + 3 | 0) {
    const cells = pages[candidates[c]], at = candidates[c + 1 | 0];
    sum ^= cells[at] ^ cells[Math.min(at + 6 | 0, cells.length - 1)];
  }
  touch(sum);
}
