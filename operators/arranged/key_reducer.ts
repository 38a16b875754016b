/**
 * Brings one key's output in line with its input, under any partial order.
 *
 * Invariant: the output is right at every time that is not at or after a seed or a deferred time.
 * Input and output can only change at joins of their update times, so from each time evaluated it
 * is enough to go on to its least joins with the updates not yet at or before it. Times are taken
 * in sort order, which puts every correction at or before a time ahead of it; sums use the partial
 * order. A time that is not complete is deferred, and comes back later as a seed.
 *
 * @module
 */

import type { Lattice } from "../../lattice/lattice.ts";
import { isBeyond, type Minimal, minimalOf, NO_TIMES, withTime } from "../../lattice/minimal.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Batch } from "../../trace/batch.ts";
import { History, Replay } from "../../trace/history.ts";
import { GROUP, type KeyGroup, Lookup } from "../../trace/lookup.ts";
import { sortTimes } from "../../trace/time_table.ts";
import type { UpdatesBuilder } from "../../trace/updates.ts";
import type { GroupErrors } from "../errors/groups.ts";
import type { Reduction, Weighted } from "./reduction.ts";
// Distinct times beyond which a key is replayed in blocks, and the rows in a block.
const LONG = 64;
const BLOCK = 8;

/** The scratch space and logic that a reduce operator uses for each key. */
export class KeyReducer<K, V, O, T, W, X> {
  /** Times not beyond this are complete. */
  upper: Minimal<T> = NO_TIMES;
  // Where the keys of the current group are in the whole input, and in the output so far.
  readonly #inputs: Lookup<V, T, W> = new Lookup();
  readonly #outputs: Lookup<O, T, X> = new Lookup();
  readonly #lattice: Lattice<T>;
  readonly #reduction: Reduction<K, V, O, W, X>;
  readonly #corrections: UpdatesBuilder<unknown, T, X>;
  readonly #deferred: UpdatesBuilder<unknown, T, number>;
  readonly #errors: GroupErrors<K, T>;
  readonly #input: History<V, T, W>;
  readonly #output: History<O, T, X>;
  readonly #changes: History<O, T, X>;
  // The times to evaluate, descending, and the one being evaluated with its least successors.
  readonly #queue: T[] = [];
  #time: T;
  #floor: T;
  #next: Minimal<T> = NO_TIMES;
  #work = 0;
  readonly #emit = (value: O, weight: X): void => {
    if (!this.#changes.algebra.isZero(weight)) this.#changes.push(value, this.#time, weight);
  };

  /** Writes `[key, output]` changes to `corrections`, and keys to look at again to `deferred`. */
  constructor(
    lattice: Lattice<T>,
    weights: Algebra<W>,
    reduction: Reduction<K, V, O, W, X>,
    corrections: UpdatesBuilder<unknown, T, X>,
    deferred: UpdatesBuilder<unknown, T, number>,
    errors: GroupErrors<K, T>,
  ) {
    this.#errors = errors;
    this.#lattice = lattice;
    this.#time = this.#floor = lattice.minimum;
    this.#reduction = reduction;
    this.#corrections = corrections;
    this.#deferred = deferred;
    this.#input = new History(lattice, weights);
    this.#output = new History(lattice, reduction.weights);
    this.#changes = new History(lattice, reduction.weights);
  }

  /** Looks up the next group of keys. */
  find(
    group: KeyGroup<K>,
    inputs: readonly Batch<K, V, T, W>[],
    outputs: readonly Batch<K, O, T, X>[],
  ): void {
    this.#inputs.find(inputs, group);
    this.#outputs.find(outputs, group);
    if (group.length < GROUP) return;
    this.#input.renew();
    this.#output.renew();
    this.#changes.renew();
  }

  /**
   * Handles the key at `index` in the group. Its seeds, the times at which its input changed or it
   * was deferred, are a range of `times`, in any order. Returns the work done, in rows.
   */
  reduce(key: K, index: number, times: readonly T[], start: number, end: number): number {
    const lattice = this.#lattice, input = this.#input, output = this.#output;
    let floor = times[start];
    for (let i = start + 1; i < end; i++) floor = lattice.meet(floor, times[i]);
    // Equal floors are made identical, so that the batches' joins with the last one serve again.
    if (lattice.compare(floor, this.#floor) === 0) floor = this.#floor;
    else this.#floor = floor;
    // Every time evaluated is at or after the floor, so earlier history can be summed up to it.
    this.#inputs.load(index, input, floor);
    this.#outputs.load(index, output, floor);
    this.#work = 4 + input.length + output.length;
    if (end - start + input.length + output.length > LONG) {
      const seeds = sortTimes(lattice, times.slice(start, end));
      const all = [...new Set([...seeds, ...timesOf(input), ...timesOf(output)])];
      if (sortTimes(lattice, all).length > LONG) {
        this.#replay(key, seeds);
        return this.#work;
      }
    }
    input.consolidate();
    output.consolidate();
    for (let i = start; i < end; i++) this.#enqueue(end - start === 1 ? floor : times[i]);
    while (this.#queue.length > 0) this.#evaluate(key, input, output);
    return this.#work;
  }

  /** Lets go of the batches, and of the space that large keys took. */
  rest(): void {
    this.#errors.settle(this.upper);
    this.#inputs.clear();
    this.#outputs.clear();
    this.#input.shrink();
    this.#output.shrink();
    this.#changes.shrink();
  }

  #enqueue(time: T): void {
    const queue = this.#queue, lattice = this.#lattice;
    let at = queue.length, side = 1;
    while (at > 0 && (side = lattice.compare(queue[at - 1], time)) < 0) at--;
    if (side === 0) return;
    for (let i = queue.length; i > at; i--) queue[i] = queue[i - 1];
    queue[at] = time;
  }

  #evaluate(key: K, input: History<V, T, W>, output: History<O, T, X>): void {
    const time = this.#time = this.#queue.pop()!, changes = this.#changes;
    if (isBeyond(this.#lattice, this.upper, time)) {
      return this.#deferred.at(time).pushPair(key, undefined, 1);
    }
    this.#next = NO_TIMES;
    const values = this.#sum(input), present = this.#sum(output), next = this.#next;
    for (let i = next.length - 1; i >= 0; i--) this.#enqueue(next[i]);
    // A key's error is part of its output, so it too can change at joins with its times.
    for (const at of this.#errors.timesOf(key)) {
      if (!this.#lattice.lessEqual(at, time)) this.#enqueue(this.#lattice.join(at, time));
    }
    this.#work += input.length;
    changes.clear();
    this.#errors.reduce(this.#reduction, key, time, values, present, changes, this.#emit);
    changes.consolidate();
    if (changes.length === 0) return;
    const again = this.#queue.length > 0 || output !== this.#output;
    for (let i = 0; i < changes.length; i++) {
      this.#corrections.at(time).pushPair(key, changes.vals[i], changes.weights[i]);
      if (again) output.push(changes.vals[i], time, changes.weights[i]);
    }
    if (again) output.consolidate();
  }

  // Sums a consolidated history at `#time`, and notes the joins with the rows that it leaves out.
  #sum<U, Y>({ length, vals, times, weights, algebra }: History<U, T, Y>): Weighted<U, Y> {
    const lattice = this.#lattice, time = this.#time;
    let result: Weighted<U, Y> | undefined;
    for (let i = 0, noted = time; i < length;) {
      const value = vals[i];
      let found = false, sum = weights[i];
      do {
        if (times[i] === time || lattice.lessEqual(times[i], time)) {
          sum = found ? algebra.plus(sum, weights[i]) : weights[i];
          found = true;
        } else if (times[i] !== noted && !isBeyond(lattice, this.#next, noted = times[i])) {
          this.#next = withTime(lattice, this.#next, lattice.join(noted, time));
        }
      } while (++i < length && Object.is(vals[i], value));
      if (!found || algebra.isZero(sum)) continue;
      // Most have one entry, and a push would make room for many.
      if (result === undefined) result = [[value, sum]];
      else result.push([value, sum]);
    }
    return result ?? [];
  }

  // Admits rows a block at a time, in time order, and compacts the past between blocks. An admitted
  // row was unseen by the times evaluated before it, so its joins with the least seeds stand in.
  #replay(key: K, seeds: T[]): void {
    const lattice = this.#lattice, queue = this.#queue, roots = minimalOf(lattice, seeds);
    const marks = new History<unknown, T, unknown>(
      lattice,
      this.#input.algebra as Algebra<unknown>,
    );
    for (const seed of seeds) marks.push(undefined, seed, undefined);
    const input = new Replay(this.#input),
      output = new Replay(this.#output),
      due = new Replay(marks);
    const replays = [input, output, due] as Replay<unknown, T, unknown>[];
    while (true) {
      const left = replays.filter((replay) => !replay.done);
      if (left.length === 0) break;
      const floor = [...queue, ...left.map((replay) => replay.meet)].reduce((a, b) =>
        lattice.meet(a, b)
      );
      const cut = left.map(({ rows, at }) => rows.times[Math.min(at + BLOCK, rows.length - 1)])
        .reduce((a, b) => lattice.compare(a, b) <= 0 ? a : b);
      let joins: Minimal<T> = NO_TIMES;
      for (const replay of left) {
        for (; !replay.done && lattice.compare(replay.time, cut) <= 0; replay.play()) {
          if (replay === due) this.#enqueue(replay.time);
          else {for (const root of roots) {
              joins = withTime(lattice, joins, lattice.join(replay.time, root));
            }}
        }
      }
      for (const time of joins) this.#enqueue(time);
      for (const { past } of [input, output]) {
        past.advance(floor);
        past.consolidate();
      }
      while (queue.length > 0 && lattice.compare(queue.at(-1)!, cut) <= 0) {
        this.#evaluate(key, input.past, output.past);
      }
    }
    while (queue.length > 0) this.#evaluate(key, input.past, output.past);
  }
}

// The times of a history, without those that repeat the one before.
function timesOf<T>({ length, times }: History<unknown, T, unknown>): T[] {
  const found = [];
  for (let i = 0; i < length; i++) if (i === 0 || times[i] !== times[i - 1]) found.push(times[i]);
  return found;
}
