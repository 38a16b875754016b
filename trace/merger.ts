import { advanceBy, joinFrontiers, type Minimal } from "../lattice/minimal.ts";
import { compare, equals } from "../data/values/mod.ts";
import { Batch, KeyWalk } from "./batch.ts";
import { CHUNK } from "../data/columns/column.ts";
import type { Format } from "./layout.ts";
import { type PageRef, PAST_ALL } from "./page.ts";
import { PageBuilder } from "./page_builder.ts";
import { positionsIn, sortTimes } from "./time_table.ts";

// One batch being merged: where its times are in the merged table, and the rows left of its key.
class Source<K, V, T, W> extends KeyWalk<K, V, T, W> {
  positions: number[] = NONE;
  // Whether its times stay apart and in order, so that its rows need no adding up among themselves.
  keepsOrder = true;
  row = 0;
  stop = 0;
  // The value at `row`.
  value = undefined as V;

  // Starts on the rows of its key, and returns how many there are.
  openKey(): number {
    const { page, index } = this, row = this.row = page.start(index);
    this.value = page.value(row);
    return (this.stop = page.start(index + 1)) - row;
  }

  // Copies the rows of its next value.
  copyValue(out: PageBuilder<K, V, W>): void {
    const { page, stop, positions, value } = this;
    let { row } = this, next = value;
    for (let time = page.time(row);;) {
      out.add(value, positions[time], page.weight(row));
      if (++row === stop) break;
      next = page.value(row);
      // A value's times ascend, so where they do not, the values differ and need no comparing.
      if (time >= (time = page.time(row)) || !equals(next, value)) break;
    }
    this.row = row;
    this.value = next;
  }

  // Copies its next keys, up to the prefix `limit`, and returns how many rows they have.
  copyKeys(out: PageBuilder<K, V, W>, limit: number): number {
    const before = out.length;
    this.stepTo(out.addKeys(this.page, this.index, limit, this.positions));
    return out.length - before;
  }
}

const NONE: never[] = [];

/**
 * Merges a few batches, a page at a time, advancing their times and dropping what then cancels.
 * Times are advanced once, in the tables; rows only have their positions mapped.
 */
export class Merger<K, V, T, W> {
  /** The merged batch, once it is finished. */
  result: Batch<K, V, T, W> | undefined = undefined;
  readonly #format: Format<T, W>;
  readonly #since: Minimal<T>;
  readonly #times: readonly T[];
  readonly #pages: PageRef<K, V, W>[] = [];
  // Those with keys left.
  readonly #sources: Source<K, V, T, W>[] = [];
  // Whether one of them has just run out of keys.
  #ended = false;

  /** Prepares to merge adjoining `batches`, oldest first, for reads at times beyond `compaction`. */
  constructor(
    format: Format<T, W>,
    readonly batches: readonly Batch<K, V, T, W>[],
    compaction: Minimal<T>,
  ) {
    if (batches.length < 1 || batches.length > 32) {
      throw new RangeError(`Cannot merge ${batches.length} batches: a merge takes 1 to 32`);
    }
    const { lattice } = this.#format = format;
    let since = compaction;
    for (const batch of batches) since = joinFrontiers(lattice, since, batch.since);
    this.#since = since;
    const advanced: T[] = [];
    for (const { times } of batches) {
      for (let i = 0; i < times.length; i++) advanced.push(advanceBy(lattice, times[i], since));
    }
    const table = this.#times = sortTimes(lattice, advanced.slice());
    const positions = positionsIn(lattice, table, advanced);
    let from = 0;
    for (const batch of batches) {
      const source = new Source(batch), to = from + batch.times.length;
      source.positions = table.length === 1 ? positions : positions.slice(from, to);
      for (let i = from + 1; i < to; i++) source.keepsOrder &&= positions[i - 1] < positions[i];
      from = to;
      if (!source.done) this.#sources.push(source);
    }
  }

  /** Merges whole pages until it has read `fuel` rows or is finished; returns how many it read. */
  work(fuel: number): number {
    const out = PageBuilder.borrow<K, V, W>(this.#format), { batches } = this;
    let read = 0;
    do {
      read += this.#fillPage(out);
      out.flush(this.#pages, this.#format);
    } while (read < fuel && this.#sources.length > 0);
    out.release();
    if (this.#sources.length === 0) {
      const { lower } = batches[0], { upper } = batches[batches.length - 1];
      this.result = new Batch(lower, upper, this.#since, this.#times, this.#pages);
    }
    return read;
  }

  #fillPage(out: PageBuilder<K, V, W>): number {
    let read = 0;
    // Where most rows cancel, a short page is better than a long pause.
    while (this.#sources.length > 0 && !out.isFull && read < 8 * CHUNK) {
      read += this.#mergeKeys(out, 8 * CHUNK - read);
      this.#dropFinished();
    }
    return read;
  }

  // Stops when a source ends: dropping it here would have V8 compile the whole loop again.
  #mergeKeys(out: PageBuilder<K, V, W>, limit: number): number {
    const sources = this.#sources;
    let read = 0;
    for (this.#ended = false; !this.#ended && !out.isFull && read < limit;) {
      // The least prefix and the next, by arithmetic: branches here would be unpredictable.
      let first = 0, least = sources[0].prefix, next = PAST_ALL;
      for (let i = 1; i < sources.length; i++) {
        const { prefix } = sources[i], gap = prefix - least, lower = gap >> 31;
        const other = prefix - (gap & lower) - next;
        next += other & (other >> 31);
        least += gap & lower;
        first += (i - first) & lower;
      }
      const source = sources[first];
      if (least < next && (source.keepsOrder || source.page.hasOneTime)) {
        read += source.copyKeys(out, next);
        this.#ended = source.done;
      } else read += this.#mergeKey(out, least);
    }
    return read;
  }

  #dropFinished(): void {
    const sources = this.#sources;
    for (let i = sources.length - 1; i >= 0; i--) {
      if (!sources[i].done) continue;
      for (let j = i + 1; j < sources.length; j++) sources[j - 1] = sources[j];
      sources.pop();
    }
  }

  // Merges the least key with `prefix`.
  #mergeKey(out: PageBuilder<K, V, W>, prefix: number): number {
    const sources = this.#sources;
    // Sets of sources are bits: those that have the key, and then those with rows of it left.
    let tied = 0, key = undefined as K, read = 0;
    for (let i = 0; i < sources.length; i++) {
      if (sources[i].prefix !== prefix) continue;
      const own = sources[i].key, side = tied === 0 ? -1 : compare(own, key);
      if (side < 0) key = own;
      if (side <= 0) tied = side < 0 ? 1 << i : tied | 1 << i;
    }
    for (let rest = tied; rest !== 0; rest &= rest - 1) read += sources[firstOf(rest)].openKey();
    for (let left = tied; left !== 0;) {
      let chosen = left & -left, least = sources[firstOf(left)].value;
      for (let rest = left & left - 1; rest !== 0; rest &= rest - 1) {
        const { value } = sources[firstOf(rest)], side = compare(value, least);
        if (side < 0) least = value;
        if (side <= 0) chosen = side < 0 ? rest & -rest : chosen | rest & -rest;
      }
      const first = out.length;
      for (; chosen !== 0; chosen &= chosen - 1) {
        const source = sources[firstOf(chosen)];
        source.copyValue(out);
        if (source.row === source.stop) left ^= chosen & -chosen;
      }
      if (out.length - first > 1) out.endValue(first, this.#format.weights);
    }
    out.endKey(prefix, key);
    for (; tied !== 0; tied &= tied - 1) {
      const source = sources[firstOf(tied)];
      source.step();
      this.#ended = source.done || this.#ended;
    }
    return read;
  }
}

// The lowest of a set of bits.
function firstOf(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}
