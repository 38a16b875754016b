/**
 * Invariant: a page that has not been freed is in memory, in the store, or both. Those in memory
 * add up to no more than the budget, unless the store refuses writes. A page is written only for
 * want of room, so one that is merged away before then costs no I/O.
 *
 * Pages count their holders. One with none is retired, and is freed only after every operator that
 * was then at work on batches has been seen at rest: so operators need take no holds of their own.
 *
 * @module
 */

import type { Batch } from "../batch.ts";
import type { Page, PageRef } from "../page.ts";
import { sizeOfPage } from "./size.ts";
import type { PageStore, SpillStats, StoredPage } from "./store.ts";
import { held } from "../../data/size.ts";

/** What a pager needs to know about the worker that uses its pages. */
export interface PagerHost {
  /** Whether operators may be running, or being built. */
  readonly stepping: boolean;
  /**
   * A test that passes once nothing uses the batches that operators have now, or `undefined` if
   * that cannot be told yet. It is asked only between steps.
   */
  grace(): (() => boolean) | undefined;
  /** Takes a failure of the store that has lost nothing. */
  report(error: unknown): void;
}

// Pages smaller than this stay in memory uncounted: a trace has few, and they are soon merged.
const SMALL = 4096;
// A lookup comes back to one page of each batch for key after key, so the pages last read stay
// within reach until the step ends, however small the budget.
const IN_HAND = 16;

/** A page under a pager's budget. Its bounds always stay in memory. */
export class Paged<K = unknown, V = unknown, W = unknown> implements PageRef<K, V, W> {
  readonly length: number;
  readonly lastPrefix: number;
  readonly lastKey: K;
  page: Page<K, V, W> | undefined;
  stored: StoredPage<K, V, W> | undefined = undefined;
  holders = 1;
  /** Whether it has been opened since eviction last passed it over. */
  used = false;
  /** The bytes that its pager had read back when it last read this page. */
  readAt = -Infinity;
  /** The bytes that it takes while in memory, which may be fewer than `size` once it is read back. */
  resident: number;

  constructor(readonly pager: Pager, page: Page<K, V, W>, public size: number) {
    this.resident = size;
    this.length = page.length;
    this.lastPrefix = page.lastPrefix;
    this.lastKey = page.lastKey;
    this.page = page;
  }

  /** What it holds. */
  get [held](): unknown[] {
    return [this.page];
  }

  open(): Page<K, V, W> {
    const { page } = this;
    if (page === undefined) return this.pager.fetch(this);
    this.used = true;
    return page;
  }
}

/** Adds a holder to each of `pages` that is under a budget. */
export function hold(pages: Iterable<PageRef<unknown, unknown, unknown>>): void {
  for (const page of pages) {
    if (page instanceof Paged && page.holders++ === 0) page.pager.revive(page);
  }
}

/** Undoes `hold`. */
export function release(pages: Iterable<PageRef<unknown, unknown, unknown>>): void {
  let pager: Pager | undefined;
  for (const page of pages) {
    if (page instanceof Paged && --page.holders === 0) (pager = page.pager).retire(page);
  }
  if (pager && !pager.host.stepping) pager.settle();
}

/**
 * Keeps batches readable under a memory budget until the result is disposed of. It is for an
 * operator that stores batches while at rest, or a cursor that outlives its reader's holds.
 */
export function keepBatches<K, V, T, W>(
  batches: readonly Batch<K, V, T, W>[],
): Disposable & { dispose(): void } {
  const pages = batches.flatMap((batch) => batch.pages), dispose = () => release(pages.splice(0));
  hold(pages);
  return { dispose, [Symbol.dispose]: dispose };
}

/** One worker's pages: a bounded cache in front of a store. */
export class Pager implements Disposable {
  readonly #budget: number;
  readonly #store: PageStore;
  readonly #stats: SpillStats;
  // In the order that eviction will consider them.
  readonly #resident = new Set<Paged>();
  readonly #all = new Set<Paged>();
  readonly #inHand = new Map<Paged, Page<unknown, unknown, unknown>>();
  #residentBytes = 0;
  #storedBytes = 0;
  #bytesRead = 0;
  #retired = new Set<Paged>();
  // Those retired earlier, and the test that lets them go.
  #waiting = new Set<Paged>();
  #isOver: (() => boolean) | undefined = undefined;
  #refused = false;
  #disposed = false;

  /** Takes over `store`, and adds its figures to `stats`, which other pagers may share. */
  constructor(budget: number, store: PageStore, stats: SpillStats, readonly host: PagerHost) {
    this.#budget = budget;
    this.#store = store;
    this.#stats = stats;
  }

  /**
   * Puts a new page under the budget, with the caller as its one holder. If it `isBulk` and there is
   * no room, it is written at once: it would flush the cache, and its rows would not die young.
   */
  admit<K, V, W>(page: Page<K, V, W>, isBulk = false): PageRef<K, V, W> {
    // A small page shares its buffer with others.
    const size = sizeOfPage(page, page.cells.byteLength);
    if (this.#disposed || size < Math.min(SMALL, this.#budget / 64)) return page;
    const paged = new Paged(this, page, size);
    this.#all.add(paged);
    this.#stats.stateBytes += size;
    const isCold = isBulk && this.#residentBytes + size > this.#budget;
    if (isCold && this.#write(paged)) paged.page = undefined;
    else this.#enter(paged);
    return paged;
  }

  /** Reads back a page that is not in memory. */
  fetch<K, V, W>(paged: Paged<K, V, W>): Page<K, V, W> {
    if (paged.stored === undefined) {
      const cause = this.#disposed
        ? "its worker has been disposed of"
        : "its trace has dropped it, and neither a reader nor keepBatches held it";
      throw new Error(`Cannot read a batch: ${cause}`);
    }
    const inHand = this.#inHand;
    if (inHand.has(paged)) return inHand.get(paged) as Page<K, V, W>;
    const page = paged.stored.read();
    if (inHand.set(paged, page).size > IN_HAND) inHand.delete(inHand.keys().next().value!);
    this.#stats.pagesRead++;
    // A scan of more than the budget would flush the cache and gain nothing from it.
    const again = this.#bytesRead - paged.readAt <= this.#budget;
    // Its buffer may now hold its keys and values too.
    paged.resident = Math.max(sizeOfPage(page, page.cells.buffer.byteLength), paged.stored.bytes);
    paged.readAt = this.#bytesRead += paged.resident;
    if (again || this.#residentBytes + paged.resident <= this.#budget) {
      paged.page = page;
      this.#enter(paged);
    } else this.#shrink();
    return page;
  }

  /** Notes that a page has lost its last holder. */
  retire(paged: Paged): void {
    if (this.#all.has(paged)) this.#retired.add(paged);
  }

  /** Notes that a retired page has a holder again. */
  revive(paged: Paged): void {
    this.#retired.delete(paged);
    this.#waiting.delete(paged);
  }

  /** Frees the retired pages that nothing can still use. No operator may be running. */
  settle(): void {
    if (this.#inHand.size > 0) this.#inHand.clear();
    let freed = false;
    while (this.#waiting.size > 0 || this.#retired.size > 0) {
      if (this.#waiting.size === 0) {
        if ((this.#isOver = this.host.grace()) === undefined) break;
        [this.#waiting, this.#retired] = [this.#retired, this.#waiting];
      }
      if (!this.#isOver!()) break;
      for (const paged of this.#waiting) {
        paged.stored?.free();
        this.#forget(paged);
      }
      this.#waiting.clear();
      this.#isOver = undefined;
      freed = true;
    }
    if (freed) this.#attempt(() => this.#store.trim?.());
    this.#refused = false;
  }

  /** Frees every page, and the store. */
  [Symbol.dispose](): void {
    if (this.#disposed) return;
    this.#disposed = true;
    for (const paged of this.#all) this.#forget(paged);
    this.#inHand.clear();
    this.#retired.clear();
    this.#waiting.clear();
    this.#stats.storedBytes -= this.#storedBytes;
    this.#store[Symbol.dispose]();
  }

  #enter(paged: Paged): void {
    this.#resident.add(paged);
    this.#count(paged.resident);
    this.#shrink();
  }

  #shrink(): void {
    const resident = this.#resident, stats = this.#stats;
    // A page that was used gets a second chance: the loop meets it again at the end of the set.
    for (const oldest of resident) {
      if (this.#residentBytes <= this.#budget) break;
      if (oldest.used) {
        oldest.used = false;
        resident.delete(oldest);
        resident.add(oldest);
      } else if (oldest.stored !== undefined || this.#write(oldest)) this.#evict(oldest);
      else break;
    }
    stats.peakResidentBytes = Math.max(stats.peakResidentBytes, stats.residentBytes);
  }

  #write(paged: Paged): boolean {
    if (!this.#refused) this.#attempt(() => paged.stored = this.#store.write(paged.page!));
    if (paged.stored === undefined) return false;
    const stats = this.#stats, { bytes } = paged.stored;
    stats.pagesWritten++;
    stats.rowsWritten += paged.length;
    stats.bytesWritten += bytes;
    // The estimate is from a sample, which can miss a few large values.
    const missed = Math.max(0, bytes - paged.size);
    paged.size += missed;
    stats.stateBytes += missed;
    return true;
  }

  // A failure here must not unwind a merge or a join, which would lose the rows in hand.
  #attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#refused = true;
      this.host.report(error);
    }
    const { bytes } = this.#store;
    this.#stats.storedBytes += bytes - this.#storedBytes;
    this.#storedBytes = bytes;
  }

  #evict(paged: Paged): void {
    paged.page = undefined;
    if (this.#resident.delete(paged)) this.#count(-paged.resident);
  }

  #forget(paged: Paged): void {
    this.#evict(paged);
    paged.stored = undefined;
    this.#all.delete(paged);
    this.#stats.stateBytes -= paged.size;
  }

  #count(bytes: number): void {
    this.#residentBytes += bytes;
    this.#stats.residentBytes += bytes;
  }
}
