/**
 * Invariant: a group is adjacent cells: its total weight, and then a count of values and a state for
 * each distinct accumulator. It is shown while its weight is positive, and can be forgotten once every
 * count and state is empty.
 *
 * @module
 */

import { VALUE } from "../../data/table/key_table.ts";
import { asData } from "../../data/values/check.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Aggregate } from "./aggregates.ts";
import { addTerm, type Sum } from "./exact_sum.ts";

/** Where a group's total weight is among the cells of its entry. */
export const WEIGHT = VALUE;

/** An aggregate of an `argument`, whatever names one, or with none of the number of rows. */
export interface Figure<A> extends Omit<Aggregate<never, unknown>, "of"> {
  /** Figures with the same argument and the same `add` share their state. */
  readonly argument: A | undefined;
}

// An aggregate's state is its own business, which only the caller of these may ignore.
type Add = (state: unknown, value: unknown, weight: number) => unknown;
type Result = (state: unknown, count: number) => unknown;

/** Where the count of the accumulator at `index` is. Its state follows. */
export function cellOf(index: number): number {
  return WEIGHT + 1 + 2 * index;
}

/** How a group is laid out, filled and read. */
export class GroupLayout<A = unknown> {
  /** What each accumulator takes. */
  readonly arguments: A[] = [];
  /** How each adds a value, if it does more than count. */
  readonly adds: (Add | undefined)[] = [];
  /** The cells of an empty group, from its weight on. */
  readonly empty: unknown[] = [0];
  readonly #figures: { at: number; result: Result }[] = [];

  /** Lays out the states that `figures` need. */
  constructor(figures: readonly Figure<A>[]) {
    for (const { argument, add, result } of figures) {
      let index = this.arguments.findIndex((own, i) => own === argument && this.adds[i] === add);
      if (index < 0 && argument !== undefined) {
        index = this.arguments.push(argument) - 1;
        this.adds.push(add as Add | undefined);
        this.empty.push(0, undefined);
      }
      this.#figures.push({ at: index < 0 ? WEIGHT : cellOf(index), result: result as Result });
    }
  }

  /** Gives a value to the accumulator at `index`. If that throws, the value is not counted. */
  add(cells: unknown[], group: number, index: number, value: unknown, weight: number): void {
    if (value === null || value === undefined) return;
    const at = group + cellOf(index), add = this.adds[index];
    // Named, so that the commonest can be inlined.
    if (add === addTerm) cells[at + 1] = addTerm(cells[at + 1] as Sum, value, weight);
    else if (add !== undefined) cells[at + 1] = add(cells[at + 1], value, weight);
    cells[at] = integers.plus(cells[at] as number, weight);
  }

  /** Puts the figures of a group that is shown in `figures`. */
  read(cells: unknown[], group: number, figures: unknown[]): void {
    for (let i = 0; i < this.#figures.length; i++) {
      const { at, result } = this.#figures[i];
      figures[i] = asData(result(
        at === WEIGHT ? undefined : cells[group + at + 1],
        cells[group + at] as number,
      ));
    }
  }

  /** Whether a group is as if it had never had a row. */
  isEmpty(cells: unknown[], group: number): boolean {
    if (cells[group + WEIGHT] !== 0) return false;
    for (let at = group + cellOf(0); at < group + cellOf(this.adds.length); at += 2) {
      if (cells[at] !== 0 || cells[at + 1] !== undefined) return false;
    }
    return true;
  }
}
