/**
 * Aggregates over groups on an arrangement, for loops and for state that spills. It has the input of
 * `RunningGroups`.
 *
 * Invariant: a group has one entry of value null, whose weight is a vector: the group's own weight,
 * and then each accumulator's count and sum. So a group of any size that is only counted and summed
 * is one row. Any other accumulator has an entry for each distinct value: the value itself, or if there
 * are several such accumulators, `[its index, value]`.
 *
 * @module
 */

import { newColumn } from "../../data/columns/column.ts";
import { type Tuples, valueAt } from "../../data/columns/tuples.ts";
import { equals, hash } from "../../data/values/mod.ts";
import { integers } from "../../data/weights/algebra.ts";
import { vectorWeights } from "../../data/weights/compound.ts";
import { type Updates, type UpdatesBuilder, withColumns } from "../../trace/updates.ts";
import { arrange } from "../arranged/arrange.ts";
import { reduce } from "../arranged/reduce.ts";
import { ErrorSite, NEGATIVE } from "../errors/site.ts";
import type { Arrangement, Flow } from "../plan/flow.ts";
import { thinned } from "./buckets.ts";
import { addSum, addTerm, dataOfSum, exactSums, type Sum, type SumData } from "./exact_sum.ts";
import { addCandidate } from "./extremes.ts";
import { cellOf, type GroupLayout, WEIGHT } from "./group_layout.ts";
import type { GroupOutput } from "./groups.ts";
import { concat } from "../linear/linear.ts";
import { reshape, rowStage } from "../linear/stages.ts";
import type { Weighted } from "../arranged/reduction.ts";

type Totals = readonly SumData[];
type Tagged = readonly [accumulator: number, value: unknown];
type Entries<T> = Flow<[unknown, unknown], T, Totals>;

// A group whose rows in one message are being added up.
interface Open {
  readonly key: unknown;
  readonly sums: Sum[];
}

// How many groups are open at once. One that meets another at its place is written.
const RECENT = 1024;
// The commonest weights, so that they are not made for each row.
const UNITS: readonly Totals[] = [[-1], [0], [1]];
const NAME = "groupBy";
const totals = /* @__PURE__ */ vectorWeights(exactSums);

/** Each group's kept figures, by key: bare if they are one cell, and else boxed. */
export function arrangedGroups<T>(
  input: Flow<unknown, T, number>,
  layout: GroupLayout,
  output: GroupOutput,
): Arrangement<unknown, unknown, T, number> {
  const { adds } = layout;
  const sums: Entries<T> = rowStage(input, NAME, totals, (rows, out) => {
    for (const part of rows.byTime()) addUp(part, layout, site, out.at(part.times[0]));
  });
  const site = new ErrorSite(sums.stream, NAME, integers);
  const listed = adds.flatMap((add, index) => add && add !== addTerm ? [index] : []);
  const only = listed.length === 1 ? listed[0] : undefined;
  const others = listed.map((index) => {
    const values = valuesOf(input, index, adds[index] === addCandidate);
    return only === undefined ? tagged(values, index) : values;
  });
  const flow = others.length > 0 ? concat(sums, others) : sums;
  const figuresOf = (_key: unknown, values: Weighted<unknown, Totals>) => {
    const group = groupOf(layout, values, only), figures: unknown[] = [], kept: unknown[] = [];
    if (group[WEIGHT] as number < 0 && !site.signed) throw NEGATIVE;
    if (group[WEIGHT] as number <= 0) return [];
    layout.read(group, 0, figures);
    output.keep(kept, 0, figures);
    return [[output.width === 1 ? kept[0] : kept, 1] as const];
  };
  return reduce(arrange<unknown, unknown, T, Totals>(flow, "key"), figuresOf, integers, NAME);
}

// The cells of a group. Null sorts first, but its entry is read last, for it has the true counts.
function groupOf(layout: GroupLayout, values: Weighted<unknown, Totals>, only?: number): unknown[] {
  const group = [undefined, undefined, ...layout.empty];
  for (let i = 0; i < values.length; i++) {
    const entry = values[i][0] as Tagged | null, weight = values[i][1][0] as number;
    if (entry !== null) {
      layout.add(group, 0, only ?? entry[0], only === undefined ? entry[1] : entry, weight);
    }
  }
  const own = values[0][0] === null ? values[0][1] : [];
  integers.validate!(group[WEIGHT] = own[0] ?? 0);
  layout.adds.forEach((add, index) => {
    group[cellOf(index)] = own[1 + 2 * index] ?? 0;
    if (add === addTerm) group[cellOf(index) + 1] = addSum(undefined, own[2 + 2 * index] ?? 0, 1);
  });
  return group;
}

// Writes the entry of value null for each group in a message of one time.
function addUp<T>(
  { length, keys, vals, weights }: Updates<unknown, T, number>,
  { adds }: GroupLayout,
  site: ErrorSite<T>,
  out: UpdatesBuilder<[unknown, unknown], T, Totals>,
): void {
  const { columns } = vals as Tuples,
    recent = new Array<Open | undefined>(Math.min(length, RECENT));
  const write = (open?: Open) => {
    if (open) out.pushPair(open.key, null, open.sums.map(dataOfSum));
  };
  for (let row = 0; row < length; row++) {
    const key = valueAt(keys, row), weight = weights[row], at = (hash(key) >>> 1) % recent.length;
    let open = recent[at];
    if (open === undefined || !equals(open.key, key)) {
      write(open);
      open = recent[at] = { key, sums: newColumn(1 + 2 * adds.length) };
    }
    const { sums } = open;
    sums[0] = addTerm(sums[0], 1, weight);
    for (let index = 0; index < adds.length; index++) {
      const value = columns[index][row] ?? null, cell = 1 + 2 * index;
      if (value === null) continue;
      try {
        if (adds[index] === addTerm) sums[cell + 1] = addTerm(sums[cell + 1], value, weight);
        sums[cell] = addTerm(sums[cell], 1, weight);
      } catch (cause) {
        site.raise([key, value], out.time, weight, cause);
      }
    }
  }
  recent.forEach(write);
}

// The values of the accumulator at `index`.
function valuesOf<T>(
  input: Flow<unknown, T, number>,
  index: number,
  isExtreme: boolean,
): Entries<T> {
  const values: Entries<T> = rowStage(input, NAME, totals, (rows, out) => {
    const column = (rows.vals as Tuples).columns[index];
    for (let row = 0; row < rows.length; row++) {
      const value = column[row] ?? null, weight = rows.weights[row];
      if (value === null) continue;
      out.at(rows.time(row)).pushPair(
        valueAt(rows.keys, row),
        value,
        UNITS[weight + 1] ?? [weight],
      );
    }
  });
  // A loop's groups are mostly small, and each level would add to its rounds' work.
  const thins = isExtreme && input.stream.scope.lattice.total;
  return thins ? thinned(values, NAME, withoutMiddle) : values;
}

function tagged<T>(values: Entries<T>, index: number): Entries<T> {
  return reshape(values, NAME, (rows) => {
    const entries = newColumn<Tagged>(rows.length);
    for (let row = 0; row < rows.length; row++) entries[row] = [index, rows.vals![row]];
    return withColumns(rows, rows.keys, entries);
  });
}

// Of values in order, only the first and last that are present.
function withoutMiddle(values: Weighted<unknown, Totals>): Weighted<unknown, Totals> {
  const present = values.filter((entry) => entry[1][0] as number > 0);
  return present.length > 2 ? [present[0], present[present.length - 1]] : present;
}
