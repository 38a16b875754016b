import type { Lattice } from "../../lattice/lattice.ts";
import { compare, equals } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Batch } from "../../trace/batch.ts";
import { type Column, newColumn } from "../../data/columns/column.ts";
import { firstRowFrom } from "../../trace/cursor.ts";
import { History } from "../../trace/history.ts";
import type { Layout } from "../../trace/layout.ts";
import type { Page } from "../../trace/page.ts";

// Where one batch keeps the rows of the key.
interface Place<K, V, T, W> {
  times: readonly T[];
  page: Page<K, V, W>;
  start: number;
  end: number;
}

// Rows of a key, for each value asked about, up to which reading them all beats searching.
const READ_WHOLE = 4;
const NO_KEY = Symbol("no key");

/** Answers requests from a list of batches. It remembers where it found the last key. */
export class Finder<K, V, T, W> {
  /** The answer to `findAll`: consolidated rows. */
  readonly matches: History<V, T, W>;
  /** The answer to `findPresent`: positions in its column. */
  readonly present: number[] = [];
  /** The sum of each of those values. */
  readonly totals: W[] = newColumn(0);
  readonly #layout: Layout;
  readonly #sees: (indexed: T, asked: T) => boolean;
  #batches: readonly Batch<K, V, T, W>[] = [];
  #places: Place<K, V, T, W>[] = [];
  #count = 0;
  // The sum of each value that `findPresent` is asked about; empty between calls.
  readonly #sums: (W | undefined)[] = newColumn(0);
  #key: K | typeof NO_KEY = NO_KEY;
  #asked: T;

  /** A request at time `asked` sees the rows whose time passes `sees`. */
  constructor(
    lattice: Lattice<T>,
    weights: Algebra<W>,
    layout: Layout,
    sees: (indexed: T, asked: T) => boolean,
  ) {
    this.matches = new History(lattice, weights);
    this.#layout = layout;
    this.#sees = sees;
    this.#asked = lattice.minimum;
  }

  /** Reads `batches` from now on, and lets go of the earlier ones. */
  use(batches: readonly Batch<K, V, T, W>[]): void {
    this.#batches = batches;
    this.#places = [];
    this.#key = NO_KEY;
  }

  /** Moves to `key`, for a request at time `asked`. Returns whether any batch has it. */
  seek(key: K, asked: T): boolean {
    if (key === this.#key && asked === this.#asked) return this.#count > 0;
    this.#key = key;
    this.#asked = asked;
    const batches = this.#batches, prefix = this.#layout.prefix(key);
    let count = 0;
    for (let i = 0; i < batches.length; i++) {
      const batch = batches[i], { pages, times } = batch;
      if (times.length === 1 && !this.#sees(times[0], asked)) continue;
      const page = pages[pages.length === 1 ? 0 : batch.pageFor(prefix, key)].open();
      const index = page.search(prefix, key);
      if (index < 0) continue;
      const place = this.#places[count++] ??= { times, page, start: 0, end: 0 };
      place.times = times;
      place.page = page;
      place.start = page.start(index);
      place.end = page.start(index + 1);
    }
    return (this.#count = count) > 0;
  }

  /** Finds the key's rows, with their times joined with `floor`, or all summed without one. */
  findAll(floor?: T): number {
    const { matches } = this, places = this.#places;
    matches.clear();
    for (let i = 0; i < this.#count; i++) this.#add(places[i], floor);
    if (this.#count > 1 || !places[0].page.hasOneTime) matches.consolidate();
    return matches.length;
  }

  /** Finds which of `values`, from position `from` to before `to`, have a sum under the key. */
  findPresent(values: Column<V>, from: number, to: number): number {
    const { present, matches: { algebra } } = this, sums = this.#sums;
    let ascending = true, any = false, found = 0;
    for (let i = from + 1; i < to && ascending; i++) {
      ascending = compare(values[i - 1], values[i]) <= 0;
    }
    for (let i = 0; i < this.#count; i++) {
      if (this.#intersect(this.#places[i], values, from, to, ascending)) any = true;
    }
    for (let i = 0; any && i < to - from; i++) {
      const sum = sums[i];
      if (sum !== undefined && !algebra.isZero(sum)) {
        this.totals[found] = sum;
        present[found++] = from + i;
      }
      sums[i] = undefined;
    }
    return found;
  }

  // Adds one batch's rows to the sums of the values that they have; tells whether there were any.
  #intersect(
    { times, page, start, end }: Place<K, V, T, W>,
    values: Column<V>,
    from: number,
    to: number,
    ascending: boolean,
  ): boolean {
    const sums = this.#sums, { algebra } = this.matches;
    // Proposals ascend, so mostly this is one merge of two sorted lists.
    const halve = !ascending || end - start > READ_WHOLE * (to - from);
    let any = false;
    for (let i = from, at = start; i < to && (at < end || !ascending); i++) {
      const value = values[i];
      if (halve) at = firstRowFrom(page, ascending ? at : start, end, value);
      let side = 1;
      while (at < end && (side = compare(page.value(at), value)) < 0) at++;
      for (let row = at; side === 0 && row < end && equals(page.value(row), value); row++) {
        if (!this.#sees(times[page.time(row)], this.#asked)) continue;
        const sum = sums[i - from], weight = page.weight(row);
        sums[i - from] = sum === undefined ? weight : algebra.plus(sum, weight);
        any = true;
      }
    }
    return any;
  }

  #add({ times, page, start, end }: Place<K, V, T, W>, floor: T | undefined): void {
    const { matches } = this, asked = this.#asked;
    let position = -1, seen = false, time = asked;
    for (let row = start; row < end; row++) {
      const next = page.time(row);
      if (next !== position) {
        seen = this.#sees(times[position = next], asked);
        if (floor !== undefined) time = matches.lattice.join(floor, times[position]);
      }
      if (seen) matches.push(page.value(row), time, page.weight(row));
    }
  }
}
