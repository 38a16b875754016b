/** Test support: runs an operator on random histories, beside recomputation from scratch. */

import assert from "node:assert/strict";
import fc from "fast-check";
import { lower, lowThresholds } from "../data/_thresholds.ts";
import { compare } from "../data/values/mod.ts";
import { integers } from "../data/weights/algebra.ts";
import { type Collection, Input, type Scope, type WorkerOptions } from "../mod.ts";
import { Group } from "../timely/mod.ts";
import { consolidate } from "../trace/mod.ts";
import type { PageStore } from "../trace/paging/store.ts";
import { Spill } from "./arranged/spill.ts";

export type Pair = [number, number];
export type Entry<D = Pair> = [record: D, weight: number];
export type Update<D = Pair> = [record: D, time: Pair, weight: number];
export type Rows = Collection<Pair, unknown>;

export interface Case {
  /** The operator, over two collections of small pairs. */
  build(a: Rows, b: Rows, scope: Scope<unknown>): Pick<Collection<unknown, unknown>, "inspect">;
  /** Its output at a time, from its inputs then. */
  model?(a: Entry[], b: Entry[]): Entry<unknown>[];
  /** Or its output's updates, from those of its inputs. Totally ordered times are `[epoch, 0]`. */
  changes?(a: Update[], b: Update[]): Update<unknown>[];
  /** Whether every input weight stays positive. */
  readonly positive?: boolean;
  /** Whether it needs totally ordered times. */
  readonly total?: boolean;
}

const ROUNDS = 3;
const small = fc.nat(4);
// Which input, the record, its round, and its weight.
const change = fc.tuple(fc.nat(1), small, small, fc.nat(ROUNDS - 1), fc.constantFrom(1, 1, 2, -1));
const epoch = fc.oneof(
  { arbitrary: fc.array(change, { maxLength: 9 }), weight: 3 },
  fc.array(change, { minLength: 16, maxLength: 24 }),
);
const history = fc.array(epoch, { minLength: 3, maxLength: 5 });

/** Pages go nowhere, but are let go of and read back as if they went to disk. */
export const store = (): PageStore => ({
  bytes: 0,
  write: (page) => ({ bytes: 0, read: () => page, free() {} }),
  [Symbol.dispose]() {},
});

// Workers, how many histories to try, and their options.
const SETTINGS: [peers: number, runs: number, options?: WorkerOptions][] = [
  [1, 8],
  [1, 5, { budget: { work: 3 } }],
  [2, 2, { spill: new Spill({ memory: 0, store }) }],
  [3, 2],
];

/** The entries, added up and in order. */
export function net<D>(entries: Iterable<readonly [D, number]>): Entry<D>[] {
  return consolidate(
    Array.from(entries, ([record, weight]): Entry<D> => [record, weight]),
    integers,
  );
}

/** Each of the records, with weight 1. */
export function ones<D>(records: Iterable<D>): Entry<D>[] {
  return Array.from(records, (record) => [record, 1]);
}

/** Whether one time is at or before another in both parts. */
export function atOrBefore(a: Pair, b: Pair): boolean {
  return a[0] <= b[0] && a[1] <= b[1];
}

/** What the updates add up to at a time. */
export function at<D>(updates: Update<D>[], time: Pair): Entry<D>[] {
  return net(updates.filter((u) => atOrBefore(u[1], time)).map(([d, , w]) => [d, w]));
}

/** Checks a case under total and partial orders: in tiny steps, spilling, and on several workers. */
export function check(test: Case): void {
  for (const partial of test.total ? [false] : [false, true]) {
    SETTINGS.forEach(([peers, numRuns, options], seed) => {
      const property = fc.property(history, fc.boolean(), lowThresholds, (epochs, lazy, low) => {
        using _ = lower(low);
        using group = new Group(peers, { check: true, seed, ...options });
        run(test, group, epochs, partial, lazy);
      });
      fc.assert(property, { seed, numRuns, unbiased: true });
    });
  }
}

function run(
  test: Case,
  group: Group,
  epochs: number[][][],
  partial: boolean,
  lazy: boolean,
): void {
  const seen: Update<unknown>[] = [], fed: Update[][] = [[], []];
  const copies = group.dataflow((root) => {
    const inputs = fed.map(() => new Input<[Pair, number]>(root, { signed: !test.positive })),
      loop = root.iterative();
    const [a, b] = inputs.map(({ collection }) =>
      (partial
        ? collection.enterAt(loop, (row) => row[1]).map((row) => row[0])
        : collection.map((row) => row[0])) as unknown as Rows
    );
    test.build(a, b, a.scope).inspect((record, time, weight) => {
      seen.push([record, (partial ? time : [time, 0]) as Pair, weight]);
    });
    return inputs;
  });
  epochs.forEach((changes, epoch) => {
    for (const [side, key, value, late, weight] of changes) {
      let record: Pair = [key, value], round = partial ? late : 0;
      if (weight < 0 && test.positive) {
        const live = net(fed[side].map(([record, time, w]) => [[record, time[1]] as const, w]));
        if (live.length === 0) continue;
        [record, round] = live[(key + 5 * value) % live.length][0];
      }
      copies[(key + epoch) % copies.length][side].update([record, round], weight);
      fed[side].push([record, [epoch, round], weight]);
    }
    // A lazy run has several epochs in flight at once.
    if (lazy && epoch < epochs.length - 1) {
      for (const input of copies.flat()) input.advanceTo(epoch + 1);
      if (epoch % 2 === 1) group.step();
      return;
    }
    group.commit();
    const expected = test.changes?.(fed[0], fed[1]);
    for (let past = lazy ? 0 : epoch; past <= epoch; past++) {
      for (let round = 0; round < (partial ? ROUNDS : 1); round++) {
        const time: Pair = [past, round];
        const wanted = expected
          ? at(expected, time)
          : test.model!(at(fed[0], time), at(fed[1], time));
        assert.deepEqual(at(seen, time), net(wanted), `at ${time}`);
      }
    }
  });
}

/** A view's entries, in order. */
export function contents(view: { entries(): Iterable<unknown> }): unknown[] {
  return [...view.entries()].sort(compare);
}
