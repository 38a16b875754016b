/**
 * Aggregates over groups on an arrangement, for loops and for state that spills. It has the input of
 * `RunningGroups`.
 *
 * Invariant: a group has one entry of value null, whose weight is a vector: the group's own weight,
 * and then each accumulator's count and sum. So a group of any size that is only counted and summed
 * is one row. Any other accumulator has an entry `[its index, value]` for each distinct value.
 *
 * @module
 */

import { type Tuples, valueAt } from "../../data/columns/tuples.ts";
import { integers } from "../../data/weights/algebra.ts";
import { vectorWeights } from "../../data/weights/compound.ts";
import { arrange } from "../arranged/arrange.ts";
import { reduce } from "../arranged/reduce.ts";
import { ErrorSite, NEGATIVE } from "../errors/site.ts";
import type { Arrangement, Flow } from "../plan/flow.ts";
import { thinned } from "./buckets.ts";
import { addSum, addTerm, dataOfSum, exactSums, type SumData } from "./exact_sum.ts";
import { addCandidate } from "./extremes.ts";
import { cellOf, type GroupLayout, WEIGHT } from "./group_layout.ts";
import type { GroupOutput } from "./groups.ts";
import { rowStage } from "../linear/stages.ts";
import type { Weighted } from "../arranged/reduction.ts";

type Totals = readonly SumData[];
type Value = readonly [accumulator: number, value: unknown] | null;

const NAME = "groupBy";
const totals = /* @__PURE__ */ vectorWeights(exactSums);

/** Each group's kept figures, by key: bare if they are one cell, and else boxed. */
export function arrangedGroups<T>(
  input: Flow<unknown, T, number>,
  layout: GroupLayout,
  output: GroupOutput,
): Arrangement<unknown, unknown, T, number> {
  const { adds } = layout;
  let flow: Flow<[unknown, Value], T, Totals> = rowStage(input, NAME, totals, (rows, out) => {
    const { columns } = rows.vals as Tuples;
    for (let row = 0; row < rows.length; row++) {
      const key = valueAt(rows.keys, row), weight = rows.weights[row], own: SumData[] = [weight];
      out.at(rows.time(row));
      adds.forEach((add, index) => {
        const value = columns[index][row] ?? null;
        try {
          const sum = add === addTerm && value !== null ? addTerm(undefined, value, weight) : 0;
          own.push(value === null ? 0 : weight, dataOfSum(sum));
        } catch (cause) {
          own.push(0, 0);
          site.raise([key, value], out.time, weight, cause);
        }
        if (add && add !== addTerm && value !== null) out.pushPair(key, [index, value], [weight]);
      });
      out.pushPair(key, null, own);
    }
  });
  const site = new ErrorSite(flow.stream, NAME, integers);
  // A loop's groups are mostly small, and each level would add to its rounds' work.
  if (flow.stream.scope.lattice.total && adds.includes(addCandidate as typeof adds[0])) {
    flow = thinned(flow, NAME, (values) => withoutMiddles(layout, values));
  }
  const figuresOf = (_key: unknown, values: Weighted<Value, Totals>) => {
    const group = groupOf(layout, values), figures: unknown[] = [], kept: unknown[] = [];
    if (group[WEIGHT] as number < 0 && !site.signed) throw NEGATIVE;
    if (group[WEIGHT] as number <= 0) return [];
    layout.read(group, 0, figures);
    output.keep(kept, 0, figures);
    return [[output.width === 1 ? kept[0] : kept, 1] as const];
  };
  return reduce(arrange<unknown, Value, T, Totals>(flow, "key"), figuresOf, integers, NAME);
}

// The cells of a group. Null sorts first, but its entry is read last, for it has the true counts.
function groupOf(layout: GroupLayout, values: Weighted<Value, Totals>): unknown[] {
  const group = [undefined, undefined, ...layout.empty];
  for (const [value, [weight]] of values) {
    if (value !== null) layout.add(group, 0, value[0], value[1], weight as number);
  }
  const own = values[0][0] === null ? values[0][1] : [];
  integers.validate!(group[WEIGHT] = own[0] ?? 0);
  layout.adds.forEach((add, index) => {
    group[cellOf(index)] = own[1 + 2 * index] ?? 0;
    if (add === addTerm) group[cellOf(index) + 1] = addSum(undefined, own[2 + 2 * index] ?? 0, 1);
  });
  return group;
}

// Of each minimum's or maximum's values, which are in order, only the first and last that are present.
function withoutMiddles(
  { adds }: GroupLayout,
  values: Weighted<Value, Totals>,
): Weighted<Value, Totals> {
  const isExtreme = (value: Value) => value !== null && adds[value[0]] === addCandidate;
  return values.filter(([value, [weight]]) => !isExtreme(value) || weight as number > 0)
    .filter(([value], i, all) => {
      const isInside = (side: number) => all[i + side]?.[0]?.[0] === value![0];
      return !(isExtreme(value) && isInside(-1) && isInside(1));
    });
}
