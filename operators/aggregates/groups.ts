/**
 * Aggregates over groups, for plain data and typed rows alike. The input's `keys` are the groups' keys,
 * and its `vals` are `Tuples` with a column for each accumulator.
 *
 * Invariant: in running state a group is an entry of a table, which ends with the figures last sent.
 * It is marked while it has changed since then.
 *
 * @module
 */

import { type Column, newColumn, ONES, touch } from "../../data/columns/column.ts";
import { type Tuples, valueAt } from "../../data/columns/tuples.ts";
import { AHEAD, KEY, KeyTable, tableHash } from "../../data/table/key_table.ts";
import { thresholds } from "../../data/thresholds.ts";
import { integers } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { GroupErrors } from "../errors/groups.ts";
import { NEGATIVE } from "../errors/site.ts";
import { Producer } from "../running/in_order.ts";
import { addTerm, type Sum } from "./exact_sum.ts";
import { cellOf, type GroupLayout, WEIGHT } from "./group_layout.ts";
import * as subtotals from "./subtotals.ts";
import { addCandidate } from "./extremes.ts";
import { addDistinct, addValue } from "./values.ts";
import { byKey } from "../linear/exchange.ts";

type Rows<T> = Updates<unknown, T, number>;

/** Where the records of groups go. */
export type RowSink = Pick<
  UpdatesBuilder<unknown, unknown, number>,
  "pushPair" | "pushFields" | "length"
>;

/** How a group's figures are kept and sent. They are kept from `at` on; the first cell is never `undefined`. */
export interface GroupOutput {
  /** How many cells a key has. */
  readonly keyWidth: number;
  /** How many cells keep the figures. */
  readonly width: number;
  /** Whether those that are kept are `figures`. */
  has(cells: unknown[], at: number, figures: unknown[]): boolean;
  /** Keeps `figures`. */
  keep(cells: unknown[], at: number, figures: unknown[]): void;
  /** Writes the record of the key that starts at `key`, and the figures that are kept. */
  write(out: RowSink, cells: unknown[], key: number, at: number, weight: number): void;
}

// The entry of each row of a message. No callback runs while it is in use.
let entries = /* @__PURE__ */ new Int32Array(0);

/** Keeps the figures of each group in running state. */
export class RunningGroups<T> extends Producer<unknown, T, number, unknown> {
  readonly #layout: GroupLayout;
  readonly #output: GroupOutput;
  readonly #errors: GroupErrors<unknown, T> = new GroupErrors(this);
  readonly #figures = newColumn(0);
  readonly #sent: number;
  #groups: KeyTable<unknown, number>;

  /** Reads `stream`. */
  constructor(stream: Stream<Rows<T>, T>, layout: GroupLayout, output: GroupOutput) {
    super(stream.scope, "groupBy");
    this.order.read(stream, byKey);
    this.#layout = layout;
    this.#output = output;
    this.#sent = cellOf(layout.adds.length);
    this.#groups = new KeyTable([...layout.empty, ...newColumn(output.width)], output.keyWidth);
  }

  protected absorb(updates: Rows<T>): void {
    const { length, keys, weights } = updates, groups = this.#groups;
    const isLong = length >= thresholds.typed && 4 * groups.size <= length;
    const left = isLong && groups.size <= subtotals.FEW ? this.#subtotal(updates) : undefined;
    if (left?.length === 0) return;
    for (let start = 0; start < length; start += AHEAD) {
      const count = Math.min(AHEAD, length - start);
      groups.locateAll(keys, start, count);
      if (left === undefined) this.#weigh(groups, weights, start, count);
      for (let index = 0; index < this.#layout.adds.length; index++) {
        if (left?.includes(index) ?? true) this.#accumulate(groups, index, updates, start, count);
      }
    }
  }

  protected finish(time: T): boolean {
    const groups = this.#groups, { budget } = this;
    for (let entry; (entry = groups.nextMarked()) >= 0;) {
      this.#send(groups, entry, time);
      if (budget.spend(2)) return false;
    }
    if (this.#errors.size > 0) this.#errors.settle([time]);
    return true;
  }

  override release(): void {
    this.#groups = new KeyTable();
  }

  override get state(): unknown {
    return this.#groups;
  }

  override get rows(): number {
    const groups = this.#groups, { adds } = this.#layout;
    let rows = groups.size;

    adds.forEach((add, index) => {
      if (add !== addCandidate && add !== addValue && add !== addDistinct) return;
      for (let entry = 0; entry < groups.size; entry++) {
        rows += groups.read(entry, cellOf(index)) as number;
      }
    });
    return rows;
  }

  // Takes a message's weights and sums a group at a time, and returns the accumulators that are left.
  #subtotal({ length, keys, vals, weights }: Rows<T>): number[] | undefined {
    const groups = this.#groups, { adds } = this.#layout, { counts, high, low } = subtotals;

    locateEach(groups, keys, length);
    const { size } = groups, left: number[] = [];
    if (size > subtotals.FEW || !subtotals.weigh(entries, weights, length, size)) return undefined;
    for (let entry = 0; entry < size; entry++) {
      if (!subtotals.seen[entry]) continue;
      groups.mark(entry);
      groups.write(
        entry,
        WEIGHT,
        integers.plus(groups.read(entry, WEIGHT) as number, subtotals.totals[entry]),
      );
    }
    for (let index = 0; index < adds.length; index++) {
      const values = (vals as Tuples).columns[index];
      if (adds[index] !== addTerm || !subtotals.sum(entries, values, weights, length, size)) {
        left.push(index);
        continue;
      }
      for (let entry = 0; entry < size; entry++) {
        const cells = groups.cellsOf(entry), at = groups.placeOf(entry) + cellOf(index);
        cells[at] = integers.plus(cells[at] as number, counts[entry]);
        cells[at + 1] = addTerm(addTerm(cells[at + 1] as Sum, high[entry], 1), low[entry], 1);
      }
    }
    return left;
  }

  #weigh(groups: KeyTable<unknown, number>, weights: Column<number>, start: number, count: number) {
    const { found } = groups;
    for (let i = 0; i < count; i++) {
      const cells = groups.cellsOf(found[i]), group = groups.placeOf(found[i]);
      cells[group + WEIGHT] = integers.plus(cells[group + WEIGHT] as number, weights[start + i]);
      if (groups.mark(found[i])) touch(cells[group + this.#sent]);
    }
  }

  #accumulate(
    groups: KeyTable<unknown, number>,
    index: number,
    updates: Rows<T>,
    start: number,
    count: number,
  ) {
    const { found } = groups, layout = this.#layout, { keys, weights, times: [time] } = updates;
    const values = (updates.vals as Tuples).columns[index];
    for (let i = 0; i < count; i++) prefetch(groups.read(found[i], cellOf(index) + 1));
    for (let i = 0, row = start; i < count; i++, row++) {
      try {
        layout.add(
          groups.cellsOf(found[i]),
          groups.placeOf(found[i]),
          index,
          values[row],
          weights[row],
        );
      } catch (cause) {
        this.#errors.site.raise([valueAt(keys, row), values[row]], time, weights[row], cause);
      }
    }
  }

  #send(groups: KeyTable<unknown, number>, entry: number, time: T): void {
    const cells = groups.cellsOf(entry), group = groups.placeOf(entry), errors = this.#errors;
    const output = this.#output, figures = this.#figures, weight = cells[group + WEIGHT] as number;
    const key = group + groups.key, sent = group + this.#sent, was = cells[sent] !== undefined;
    let failure: { cause: unknown } | undefined;
    try {
      if (weight > 0) this.#layout.read(cells, group, figures);
      else if (weight < 0 && !errors.site.signed) failure = { cause: NEGATIVE };
    } catch (cause) {
      failure = { cause };
    }
    if (failure || errors.size > 0) {
      errors.note(
        key === group + KEY ? cells[key] : cells.slice(key, group + KEY + 1),
        time,
        failure,
      );
    }
    const isShown = weight > 0 && !failure;
    if (was && isShown && output.has(cells, sent, figures)) return;
    if (was) output.write(this.out, cells, key, sent, -1);
    if (isShown) {
      output.keep(cells, sent, figures);
      output.write(this.out, cells, key, sent, 1);
    } else if (this.#layout.isEmpty(cells, group)) groups.removeAt(entry);
    else cells.fill(undefined, sent, sent + output.width);
  }
}

// Fills `entries`.
function locateEach(groups: KeyTable<unknown, number>, keys: Column, length: number): void {
  if (entries.length < length) entries = new Int32Array(length);
  // That is the key of an aggregate over all rows.
  if (keys === ONES) return void entries.fill(groups.locate(1, tableHash(1)), 0, length);
  for (let start = 0; start < length; start += AHEAD) {
    const count = Math.min(AHEAD, length - start);
    groups.locateAll(keys, start, count);
    for (let i = 0; i < count; i++) entries[start + i] = groups.found[i];
  }
}

function prefetch(state: unknown): void {
  if (Array.isArray(state)) touch(state[0]);
}
