/**
 * One value for each key, in a trace of its own under a memory budget.
 *
 * Invariant: between updates, the rows of a key add up to one value of weight 1, or to none. Each
 * update has the next time, and nothing holds back compaction.
 *
 * @module
 */

import { CHUNK } from "../../data/columns/column.ts";
import { held } from "../../data/size.ts";
import { integers } from "../../data/weights/algebra.ts";
import { natural } from "../../lattice/natural.ts";
import { type Batch, KeyWalk } from "../batch.ts";
import { Batcher } from "../batcher.ts";
import { History } from "../history.ts";
import { type Format, type Fuel, hashed } from "../layout.ts";
import { GROUP, KeyGroup, Lookup } from "../lookup.ts";
import type { TraceReader } from "../reader.ts";
import type { Updates } from "../updates.ts";
import { Draft, PagedTrace } from "./paged_trace.ts";
import type { Pager } from "./pager.ts";

/** Work that can pause. Each step yields about how many rows it took. */
export type Steps<R = void> = Generator<number, R, void>;

/** Pairs, whose times are ignored. */
export type Pairs = Updates<unknown, unknown, number>;

const FORMAT: Format<number, number> = { lattice: natural, weights: integers, layout: hashed };
const ONE_STEP: Fuel = { spend: () => true };
// The most rows that are merged for each row of an update, which is more than the spine ever needs.
const EFFORT = 32;

function* sorted<K, V>(
  batcher: Batcher<K, V, number, number>,
  pairs: readonly Pairs[],
): Steps<Batch<K, V, number, number> | undefined> {
  const [time] = batcher.upper;
  for (const updates of pairs) batcher.push(updates.withTimes([time]));
  while (true) {
    const batch = batcher.sealNext([time + 1], ONE_STEP);
    if (batch !== undefined || !batcher.paused) return batch;
    yield CHUNK;
  }
}

/** A map that is changed and searched many keys at a time, so that each page is read once. */
export class PagedMap<K, V> {
  readonly #trace: PagedTrace<K, V, number, number>;
  readonly #reader: TraceReader<K, V, number, number>;
  readonly #draft: Draft<number, number>;
  readonly #batcher: Batcher<K, V, number, number>;
  readonly #lookup = new Lookup<V, number, number>();
  readonly #history = new History<V, number, number>(natural, integers);
  // How many keys have a value, and how many rows updates have paid to merge.
  #size = 0;
  #credit = 0;

  /** Starts empty. */
  constructor(pager: Pager) {
    this.#trace = new PagedTrace(pager, FORMAT);
    this.#reader = this.#trace.reader();
    this.#reader.setPhysicalCompaction([]);
    this.#draft = new Draft(pager, FORMAT);
    this.#batcher = new Batcher(this.#draft.format);
  }

  /** What it holds. */
  get [held](): unknown[] {
    return this.#trace.storage.batches.map(({ pages }) => pages);
  }

  /** How many updates it stores, including those that have yet to cancel. */
  get length(): number {
    return this.#trace.length;
  }

  /** The value of `key`. */
  get(key: K): V | undefined {
    const group = new KeyGroup<K>();
    group.push(hashed.prefix(key), key);
    return this.#find(group)[0];
  }

  /** For each of some distinct `[key, tag]` pairs whose key has a value, calls `found`. */
  *getAll<X>(wanted: readonly Pairs[], found: (tag: X, value: V) => void): Steps {
    if (this.length === 0) return;
    const batch = yield* sorted(new Batcher<K, X, number, number>(FORMAT), wanted);
    for (const walk = batch && new KeyWalk(batch); walk?.done === false; yield GROUP) {
      const group = new KeyGroup<K>(), tags: X[] = [];
      for (; !walk.done && group.length < GROUP; walk.step()) {
        group.push(walk.prefix, walk.key);
        tags.push(walk.page.value(walk.start));
      }
      this.#find(group).forEach((value, i) => value !== undefined && found(tags[i], value));
    }
  }

  /** Visits each key that has a value, and some that had one. A key may come several times. */
  forEachKey(visit: (key: K) => void): void {
    for (const batch of this.#trace.storage.batches) {
      for (const walk = new KeyWalk(batch); !walk.done; walk.step()) visit(walk.key);
    }
  }

  /** Applies `[key, value]` updates, which must remove each value that they replace. */
  *update(changes: readonly Pairs[]): Steps {
    const trace = this.#trace, batch = yield* sorted(this.#batcher, changes);
    if (batch === undefined) return;
    trace.seal(batch.lower);
    this.#reader.setLogicalCompaction(batch.upper);
    trace.insert(batch, batch.lower[0], ONE_STEP);
    this.#draft.release();
    for (const { length, weights } of changes) {
      for (let i = 0; i < length; i++) this.#size += weights[i];
    }
    for (this.#credit += EFFORT * batch.length; this.#credit >= CHUNK;) {
      // Nothing else would merge away the rows of a map that has shrunk.
      const work = trace.exert(CHUNK, trace.length > 2 * this.#size);
      this.#credit = work === 0 ? 0 : this.#credit - work;
      yield work;
    }
  }

  /** Frees its pages. */
  dispose(): void {
    this.#draft.release();
    this.#reader.dispose();
  }

  #find(group: KeyGroup<K>): (V | undefined)[] {
    const lookup = this.#lookup, history = this.#history, trace = this.#trace, values = [];
    trace.read = true;
    lookup.find(trace.storage.batches, group);
    for (let i = 0; i < group.length; i++) {
      lookup.load(i, history, trace.upper[0]);
      history.consolidate();
      values.push(history.length > 0 ? history.vals[0] : undefined);
    }
    lookup.clear();
    return values;
  }
}
