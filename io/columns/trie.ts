/**
 * Invariant: each of the four levels has one list for each item of the level above. Any such trie
 * is valid, with repeated or empty groups. A consolidated one has at most one list of keys, lists
 * that ascend and are not empty, and for each time one weight, which is not zero.
 *
 * Operations work out positions and then `select` them, so no key, value or time is ever made.
 *
 * @module
 */
import type { Algebra } from "../../data/weights/algebra.ts";
import { Bounds } from "./bounds.ts";
import { ListColumn } from "./compound.ts";
import { type ColumnType, type ColumnView, range, valuesOf } from "./view.ts";

/** The column types of a trie's four levels. */
export interface TrieLayout<K, V, T, W> {
  /** The type of keys. */
  readonly key: ColumnType<K>;
  /** The type of values. */
  readonly value: ColumnType<V>;
  /** The type of times. */
  readonly time: ColumnType<T>;
  /** The type of weights. */
  readonly weight: ColumnType<W>;
}

/** One update of a trie. */
export type TrieRow<K, V, T, W> = readonly [key: K, value: V, time: T, weight: W];

/** Updates as four levels of lists: keys, each key's values, their times, and their weights. */
export class ColumnTrie<K, V, T = number, W = number> {
  /** How many updates it has. */
  readonly length: number;

  /** Wraps levels, each with a list for every item of the one before. */
  constructor(
    readonly layout: TrieLayout<K, V, T, W>,
    readonly keys: ListColumn<K>,
    readonly values: ListColumn<V>,
    readonly times: ListColumn<T>,
    readonly weights: ListColumn<W>,
  ) {
    this.length = weights.items.length;
  }

  /** The updates that four arrays of one length spell, in their order, each in groups of its own. */
  static fromColumns<K, V, T, W>(
    layout: TrieLayout<K, V, T, W>,
    keys: ArrayLike<K>,
    values: ArrayLike<V>,
    times: ArrayLike<T>,
    weights: ArrayLike<W>,
  ): ColumnTrie<K, V, T, W> {
    const lengths = [keys, values, times, weights].map(({ length }) => length);
    if (lengths.some((length) => length !== keys.length)) {
      throw new RangeError(`Cannot make a trie: its columns have ${lengths.join(", ")} items`);
    }
    const ones = Bounds.even(keys.length, 1);
    return new ColumnTrie(
      layout,
      new ListColumn(ones, layout.key.from(keys)),
      new ListColumn(ones, layout.value.from(values)),
      new ListColumn(ones, layout.time.from(times)),
      new ListColumn(ones, layout.weight.from(weights)),
    );
  }

  /** The same as `fromColumns`, from rows. */
  static from<K, V, T, W>(
    layout: TrieLayout<K, V, T, W>,
    rows: Iterable<TrieRow<NoInfer<K>, NoInfer<V>, NoInfer<T>, NoInfer<W>>>,
  ): ColumnTrie<K, V, T, W> {
    const all = [...rows], field = <I extends 0 | 1 | 2 | 3>(i: I) => all.map((row) => row[i]);
    return ColumnTrie.fromColumns(layout, field(0), field(1), field(2), field(3));
  }

  /** Yields each update, in order. Those of one group share its key, value or time. */
  *[Symbol.iterator](): IterableIterator<TrieRow<K, V, T, W>> {
    const { keyOf, valueOf, timeOf } = new Paths(this), { keys, values, times, weights } = this;
    let key!: K, value!: V, time!: T;
    for (let i = 0; i < this.length; i++) {
      if (i === 0 || keyOf[i] !== keyOf[i - 1]) key = keys.items.get(keyOf[i]);
      if (i === 0 || valueOf[i] !== valueOf[i - 1]) value = values.items.get(valueOf[i]);
      if (i === 0 || timeOf[i] !== timeOf[i - 1]) time = times.items.get(timeOf[i]);
      yield [key, value, time, weights.items.get(i)];
    }
  }

  /** The same updates sorted, with equal ones added up and zeros dropped. */
  consolidate(algebra: Algebra<W>): ColumnTrie<K, V, T, W> {
    const paths = new Paths(this), order = Array.from(range(0, this.length));
    return paths.form(order.sort((a, b) => paths.compare(a, b)), algebra);
  }

  /** The same trie without zero weights and empty groups. */
  filterZero(algebra: Algebra<W>): ColumnTrie<K, V, T, W> {
    return this.#retain((i) => !algebra.isZero(this.weights.items.get(i)));
  }

  /** Its first `count` updates, and the rest. */
  splitAt(count: number): [ColumnTrie<K, V, T, W>, ColumnTrie<K, V, T, W>] {
    if (!Number.isInteger(count) || count < 0 || count > this.length) {
      throw new RangeError(`Cannot split a trie at ${count}: it has ${this.length} updates`);
    }
    return [this.#retain((i) => i < count), this.#retain((i) => i >= count)];
  }

  /** The updates whose times pass a test, such as a frontier's `isComplete`, and the others. */
  extract(
    isReady: (time: T) => boolean,
  ): [ready: ColumnTrie<K, V, T, W>, kept: ColumnTrie<K, V, T, W>] {
    const ready = valuesOf(this.times.items).map((time) => isReady(time));
    const { timeOf } = new Paths(this);
    return [this.#retain((i) => ready[timeOf[i]]), this.#retain((i) => !ready[timeOf[i]])];
  }

  /** Its groups followed by those of `others`, which have its layout. */
  concat(...others: readonly ColumnTrie<K, V, T, W>[]): ColumnTrie<K, V, T, W> {
    const { layout } = this, levels = ["key", "value", "time", "weight"] as const;
    const odd = levels.find((name) => others.some((trie) => trie.layout[name] !== layout[name]));
    if (odd) throw new TypeError(`Cannot combine tries: their ${odd} types are not one object`);
    return new ColumnTrie(
      layout,
      this.keys.concat(others.map(({ keys }) => keys)),
      this.values.concat(others.map(({ values }) => values)),
      this.times.concat(others.map(({ times }) => times)),
      this.weights.concat(others.map(({ weights }) => weights)),
    );
  }

  /** Joins consolidated tries, each starting after the last ends. Keys and values may carry over. */
  meld(...others: readonly ColumnTrie<K, V, T, W>[]): ColumnTrie<K, V, T, W> {
    const all = this.concat(...others), paths = new Paths(all);
    paths.requireAscending(0, all.length, "meld tries");
    return paths.assemble(range(0, all.length), all.weights.items);
  }

  /**
   * Merges two consolidated tries as far as the end of the one that ends first. What is left of the
   * other is in `rest`, on its own side; it sorts after all of `merged`.
   */
  mergePair(other: ColumnTrie<K, V, T, W>, algebra: Algebra<W>): {
    merged: ColumnTrie<K, V, T, W>;
    rest: [ColumnTrie<K, V, T, W> | undefined, ColumnTrie<K, V, T, W> | undefined];
  } {
    const both = this.concat(other), paths = new Paths(both), order: number[] = [];
    const middle = this.length, end = both.length;
    paths.requireAscending(0, middle, "merge tries");
    paths.requireAscending(middle, end, "merge tries");
    let a = 0, b = middle;
    while (a < middle && b < end) {
      const side = paths.compare(a, b);
      if (side <= 0) order.push(a++);
      if (side >= 0) order.push(b++);
    }
    return {
      merged: paths.form(order, algebra),
      rest: [
        a < middle ? this.#retain((i) => i >= a) : undefined,
        b < end ? other.#retain((i) => i >= b - middle) : undefined,
      ],
    };
  }

  // The updates that pass `test`, in the groups that still have any.
  #retain(test: (update: number) => boolean): ColumnTrie<K, V, T, W> {
    let kept: Int32Array = range(0, this.length).filter(test);
    const prune = <X>({ bounds, items }: ListColumn<X>): ListColumn<X> => {
      const chosen = kept, lists = new Int32Array(chosen.length), ends = lists.slice();
      let count = 0;
      for (let i = 0, list = 0; i < chosen.length; i++) {
        while (bounds.end(list) <= chosen[i]) list++;
        if (count === 0 || lists[count - 1] !== list) lists[count++] = list;
        ends[count - 1] = i + 1;
      }
      kept = lists.subarray(0, count);
      return new ListColumn(Bounds.of(ends.subarray(0, count), true), items.select(chosen));
    };
    const weights = prune(this.weights), times = prune(this.times), values = prune(this.values);
    return new ColumnTrie(this.layout, prune(this.keys), values, times, weights);
  }
}

/** For each update of a trie, the positions of its key, value and time. */
export class Paths<K, V, T, W> {
  readonly keyOf: Int32Array;
  readonly valueOf: Int32Array;
  readonly timeOf: Int32Array;
  readonly #trie: ColumnTrie<K, V, T, W>;

  constructor(trie: ColumnTrie<K, V, T, W>) {
    this.#trie = trie;
    const keyOf = this.keyOf = new Int32Array(trie.length);
    const valueOf = this.valueOf = keyOf.slice(), timeOf = this.timeOf = keyOf.slice();
    const { values, times, weights } = trie;
    for (let update = 0, key = 0, value = 0, time = 0; update < trie.length; update++) {
      while (update >= weights.bounds.end(time)) time++;
      while (time >= times.bounds.end(value)) value++;
      while (value >= values.bounds.end(key)) key++;
      keyOf[update] = key;
      valueOf[update] = value;
      timeOf[update] = time;
    }
  }

  compare(a: number, b: number): number {
    const { keys, values, times } = this.#trie;
    return order(keys, this.keyOf, a, b) || order(values, this.valueOf, a, b) ||
      order(times, this.timeOf, a, b);
  }

  requireAscending(start: number, end: number, action: string): void {
    for (let i = start + 1; i < end; i++) {
      if (this.compare(i - 1, i) < 0) continue;
      throw new RangeError(`Cannot ${action}: update ${i - start} is not after the one before it`);
    }
  }

  /** The consolidated trie of the updates at `sorted`. */
  form(sorted: readonly number[], algebra: Algebra<W>): ColumnTrie<K, V, T, W> {
    const { weights: { items }, layout } = this.#trie, kept: number[] = [], sums: W[] = [];
    for (let i = 0; i < sorted.length;) {
      const first = sorted[i];
      let sum = items.get(first);
      while (++i < sorted.length && this.compare(first, sorted[i]) === 0) {
        sum = algebra.plus(sum, items.get(sorted[i]));
      }
      if (algebra.isZero(sum)) continue;
      kept.push(first);
      sums.push(sum);
    }
    return this.assemble(Int32Array.from(kept), layout.weight.from(sums));
  }

  /** Groups updates that ascend strictly, and gives them `weights`. */
  assemble(updates: Int32Array, weights: ColumnView<W>): ColumnTrie<K, V, T, W> {
    const { layout, keys, values, times } = this.#trie, { keyOf, valueOf, timeOf } = this;
    const keyAt: number[] = [], valueAt: number[] = [];
    const valueEnds: number[] = [], timeEnds: number[] = [];
    for (let i = 0; i < updates.length; i++) {
      const at = updates[i], newKey = i === 0 || order(keys, keyOf, updates[i - 1], at) !== 0;
      if (newKey) keyAt.push(keyOf[at]);
      if (newKey || order(values, valueOf, updates[i - 1], at) !== 0) valueAt.push(valueOf[at]);
      valueEnds[keyAt.length - 1] = valueAt.length;
      timeEnds[valueAt.length - 1] = i + 1;
    }
    const level = <X>(ends: number[], { items }: ListColumn<X>, at: ArrayLike<number>) =>
      new ListColumn<X>(Bounds.of(new Int32Array(ends), true), items.select(new Int32Array(at)));
    return new ColumnTrie(
      layout,
      level(keyAt.length > 0 ? [keyAt.length] : [], keys, keyAt),
      level(valueEnds, values, valueAt),
      level(timeEnds, times, updates.map((at) => timeOf[at])),
      new ListColumn(Bounds.even(updates.length, 1), weights),
    );
  }
}

function order<X>({ items }: ListColumn<X>, itemOf: Int32Array, a: number, b: number): number {
  return itemOf[a] === itemOf[b] ? 0 : items.compare(itemOf[a], itemOf[b]);
}
