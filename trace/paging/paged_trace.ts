/**
 * Invariant: each page is held by the `Draft` that it was made in until its batch is finished, then
 * by each trace whose storage lists that batch, and by each reader that handed it out between steps.
 *
 * @module
 */

import { thresholds } from "../../data/thresholds.ts";
import { type Minimal, sameFrontier } from "../../lattice/minimal.ts";
import type { Batch } from "../batch.ts";
import type { Format, Fuel } from "../layout.ts";
import type { PageRef } from "../page.ts";
import { Spine, type Storage } from "../spine.ts";
import { Reader, Trace, type TraceFormat } from "../trace.ts";
import { hold, Paged, type Pager, release } from "./pager.ts";

// A lookup reads a whole page, so large rows get shorter ones.
const PAGE_BYTES = 1 << 18;
// A merge decodes and encodes each row, which costs far more than searching another batch.
const PATIENCE = 3;
// The pages from which a batch counts as long.
const LONG = 4;

/** Holds the pages of unfinished batches. */
export class Draft<T, W> {
  /** The format to build with: its pages come under the budget. */
  readonly format: Format<T, W>;
  readonly #pages = new Set<PageRef<unknown, unknown, unknown>>();
  #pageRows = thresholds.chunk;

  constructor(pager: Pager, format: Format<T, W>) {
    this.format = {
      ...format,
      patience: PATIENCE,
      pageRows: () => this.#pageRows,
      store: (page) => {
        const ref = pager.admit(page, this.#pages.size >= LONG);
        if (!(ref instanceof Paged)) return ref;
        this.#pages.add(ref);
        this.#pageRows = Math.min(thresholds.chunk, Math.ceil(page.length * PAGE_BYTES / ref.size));
        return ref;
      },
    };
  }

  /** Lets go of those of its pages that are among `pages`; by default, of all. */
  release(pages?: readonly PageRef<unknown, unknown, unknown>[]): void {
    const own = this.#pages;
    if (own.size > 0) release((pages ?? [...own]).filter((page) => own.delete(page)));
  }
}

/** A trace whose pages are under a memory budget. */
export class PagedTrace<K, V, T, W> extends Trace<K, V, T, W> {
  readonly pager: Pager;
  readonly #merging: Draft<T, W>;
  #held: readonly Batch<K, V, T, W>[] = [];

  constructor(
    pager: Pager,
    format: Format<T, W>,
    storage: (format: Format<T, W>) => Storage<K, V, T, W> = (format) => new Spine(format),
  ) {
    // Readers get a format with no `store`, since nothing would free what they built with it.
    const merging = new Draft(pager, format);
    const own: TraceFormat<T, W> = {
      ...format,
      newTrace: (format) => new PagedTrace(pager, format),
    };
    super(own, storage({ ...merging.format, merged: () => this.follow() }));
    this.pager = pager;
    this.#merging = merging;
  }

  override readerAt(logical: Minimal<T>, physical: Minimal<T>): Reader<K, V, T, W> {
    return new PinningReader(this, logical, physical);
  }

  override insert(batch: Batch<K, V, T, W>, time?: T, fuel?: Fuel): void {
    try {
      super.insert(batch, time, fuel);
    } finally {
      this.follow();
    }
  }

  override exert(rows: number, idle?: boolean): number {
    const work = super.exert(rows, idle);
    if (work > 0) this.follow();
    return work;
  }

  /** Moves its holds to the batches that the storage has now. */
  follow(): void {
    const before = this.#held, now = this.#held = this.storage.batches.slice();
    let same = 0;
    while (same < now.length && now[same] === before[same]) same++;
    const gone = new Set(before.slice(same));
    for (const batch of now.slice(same)) {
      if (gone.delete(batch)) continue;
      hold(batch.pages);
      this.#merging.release(batch.pages);
    }
    for (const batch of gone) release(batch.pages);
    if (this.readers.length === 0) this.#merging.release();
  }
}

// Holds the batches that it hands out between steps, until its logical hold moves.
class PinningReader<K, V, T, W> extends Reader<K, V, T, W> {
  readonly #trace: PagedTrace<K, V, T, W>;
  readonly #pinned = new Set<Batch<K, V, T, W>>();

  constructor(trace: PagedTrace<K, V, T, W>, logical: Minimal<T>, physical: Minimal<T>) {
    super(trace, logical, physical);
    this.#trace = trace;
  }

  override setLogicalCompaction(frontier: Minimal<T>): void {
    const before = this.logical;
    super.setLogicalCompaction(frontier);
    if (this.#pinned.size === 0 || sameFrontier(this.format.lattice, before, this.logical)) return;
    this.#unpin();
  }

  override batchesThrough(cut?: Minimal<T>): Batch<K, V, T, W>[] {
    const batches = super.batchesThrough(cut);
    if (this.#trace.pager.host.stepping) return batches;
    for (const batch of batches) {
      if (this.#pinned.has(batch) || !batch.pages.some((page) => page instanceof Paged)) continue;
      this.#pinned.add(batch);
      hold(batch.pages);
    }
    return batches;
  }

  override dispose(): void {
    super.dispose();
    this.#trace.follow();
    this.#unpin();
  }

  #unpin(): void {
    for (const batch of this.#pinned) release(batch.pages);
    this.#pinned.clear();
  }
}
