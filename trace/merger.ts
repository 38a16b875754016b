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
  // Those with keys left, and among them the ones that have the current key.
  readonly #sources: Source<K, V, T, W>[] = [];
  readonly #tied: Source<K, V, T, W>[] = [];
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
    const out = PageBuilder.borrow<K, V, W>(), { batches } = this;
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
      if (least === next) read += this.#mergeKey(out, least);
      else {
        const source = sources[first];
        read += source.keepsOrder || source.page.hasOneTime
          ? copyKeys(out, source, next)
          : this.#addUpKey(out, source);
        this.#ended = source.done;
      }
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

  // Merges a key that only one source has.
  #addUpKey(out: PageBuilder<K, V, W>, source: Source<K, V, T, W>): number {
    const { start, end } = source;
    source.stop = end;
    for (source.row = start; source.row < end;) {
      const first = out.length;
      copyValue(out, source);
      if (out.length - first > 1) out.endValue(first, this.#format.weights);
    }
    out.endKey(source.prefix, source.key);
    source.step();
    return end - start;
  }

  // Merges the least key with `prefix`, which several sources have.
  #mergeKey(out: PageBuilder<K, V, W>, prefix: number): number {
    const sources = this.#sources, tied = this.#tied;
    let count = 0, read = 0;
    for (let i = 0; i < sources.length; i++) {
      if (sources[i].prefix !== prefix) continue;
      const side = count === 0 ? 0 : compare(sources[i].key, tied[0].key);
      if (side < 0) count = 0;
      if (side <= 0) tied[count++] = sources[i];
    }
    const { key } = tied[0];
    for (let i = 0; i < count; i++) {
      read += (tied[i].stop = tied[i].end) - (tied[i].row = tied[i].start);
    }
    while (true) {
      // One bit for each source whose next value is the least.
      let chosen = 0, least: V | undefined;
      for (let i = 0; i < count; i++) {
        const { page, row, stop } = tied[i];
        if (row === stop) continue;
        const value = page.value(row), side = chosen === 0 ? -1 : compare(value, least);
        if (side < 0) [chosen, least] = [1 << i, value];
        else if (side === 0) chosen |= 1 << i;
      }
      if (chosen === 0) break;
      const first = out.length;
      for (let i = 0; chosen !== 0; i++, chosen >>>= 1) if (chosen & 1) copyValue(out, tied[i]);
      if (out.length - first > 1) out.endValue(first, this.#format.weights);
    }
    out.endKey(prefix, key);
    for (let i = 0; i < count; i++) {
      tied[i].step();
      this.#ended = tied[i].done || this.#ended;
    }
    return read;
  }
}

// Copies a source's next keys, up to the prefix `limit`. Returns how many rows they have.
function copyKeys<K, V, T, W>(
  out: PageBuilder<K, V, W>,
  source: Source<K, V, T, W>,
  limit: number,
): number {
  const before = out.length;
  source.stepTo(out.addKeys(source.page, source.index, limit, source.positions));
  return out.length - before;
}

// Copies the rows of a source's next value.
function copyValue<K, V, T, W>(out: PageBuilder<K, V, W>, source: Source<K, V, T, W>): void {
  const { page, stop, positions } = source;
  let { row } = source;
  const value = page.value(row);
  // A value's times ascend, so where they do not, the values differ and need no comparing.
  do out.add(value, positions[page.time(row)], page.weight(row)); while (
    ++row < stop && page.time(row) > page.time(row - 1) &&
    equals(page.value(row), value)
  );
  source.row = row;
}
