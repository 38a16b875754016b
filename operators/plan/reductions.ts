/**
 * The operators on a key's values or a record's total, as nodes of the plan. A total of zero counts
 * as absent.
 *
 * @module
 */

import { requireOptions } from "../../data/options.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { recordsOf } from "../arranged/arrange.ts";
import { reduce as reduceArranged, reduceTraces } from "../arranged/reduce.ts";
import { RunningReduce } from "../running/reduce.ts";
import { onTotals } from "../running/threshold.ts";
import { requireWeights } from "./flow.ts";
import { FlowNode, type WeightedSpec } from "./flow_node.ts";
import { keyedNode } from "./keyed.ts";
import { concat } from "../linear/linear.ts";
import { pure } from "../errors/callbacks.ts";
import { keyed } from "../linear/stages.ts";
import type { Reducer } from "../arranged/reduction.ts";

/** Reduces the `[key, value]` records of `rows`. */
export function reduce<K, V, O, T, W, X>(
  rows: FlowNode<unknown, T, W>,
  reducer: Reducer<K, V, O, T, W, X>,
): FlowNode<[K, O], T, X> {
  const { name, weights, signed, storage, reduction } = reducer;
  const running = () => {
    const input = keyed(rows.flow, name).stream;
    return new RunningReduce(input, name, rows.weights, reduction).flow(weights);
  };
  return keyedNode({ name, scope: rows.scope, weights, inputs: [], signed }, {
    copies: [[rows, "key"]],
    indexesResult: true,
    running: storage ? undefined : running,
    arranged: () => reduceTraces(rows.index<K, V>("key").lowered, reduction, reducer),
  });
}

/** The same rows, with at most one update for each record and time. */
export function consolidate<D, T, W>(rows: FlowNode<D, T, W>): FlowNode<D, T, W> {
  const { scope, weights } = rows, index = rows.index<D>("self");
  index.lazy = false;
  const spec = { name: "consolidate", scope, weights, inputs: [index] };
  return new FlowNode(spec, () => recordsOf(index.lowered));
}

/** The records `[record, total]`. */
export function count<D, T, W>(rows: FlowNode<D, T, W>): FlowNode<[D, W], T, number> {
  const name = "count", weights = integers;
  return keyedNode({ name, scope: rows.scope, weights, inputs: [rows] }, {
    running: () => ({
      ...onTotals<D, [D, W], T, W, number>(rows.flow, name, weights, (out, row, before, after) => {
        if (before !== undefined) out.pushPair(row, before, -1);
        if (after !== undefined) out.pushPair(row, after, 1);
      }),
      unique: true,
    }),
    arranged: () =>
      reduceArranged(rows.index("self").lowered, (_, [[, n]]) => [[n, 1]], weights, name),
  });
}

/** Gives each record the weight `logic(record, total)`. */
export function threshold<D, T, W, X>(
  rows: FlowNode<D, T, W>,
  logic: (record: D, total: W) => X,
  spec: Partial<WeightedSpec<T, X>> & { readonly name: string; readonly weights: Algebra<X> },
): FlowNode<D, T, X> {
  const { scope } = rows, { name } = spec, weights = requireWeights(spec.weights, name, "negate");
  const guarded = pure(scope.dataflow, name, logic);
  const weigh = (record: D, total: W) => {
    const weight = guarded(record, total);
    weights.validate?.(weight);
    return weight;
  };
  return keyedNode({ scope, inputs: [rows], ...spec }, {
    running: () =>
      onTotals<D, D, T, W, X>(rows.flow, name, weights, (out, record, before, after, fail) => {
        let change: X | undefined;
        try {
          if (before !== undefined) change = weights.negate(weigh(record, before));
        } catch (cause) {
          fail(record, -1, cause);
        }
        try {
          if (after !== undefined) {
            const weight = weigh(record, after);
            change = change === undefined ? weight : weights.plus(change, weight);
          }
        } catch (cause) {
          fail(record, 1, cause);
        }
        if (change !== undefined && !weights.isZero(change)) out.push(record, change);
      }),
    arranged() {
      const index = rows.index<D>("self").lowered;
      return recordsOf(
        reduceArranged(index, (row, [[, n]]) => [[undefined, weigh(row, n)]], weights, name),
      );
    },
  });
}

/** The same, with the callback and the options that a user gave. */
export function weighTotals<D, T, W, X>(
  rows: FlowNode<D, T, W>,
  logic: (record: never, total: W) => unknown,
  options: { readonly name?: string; readonly weights?: object; readonly signed?: boolean },
): FlowNode<D, T, X> {
  requireOptions('add operator "threshold"', options, ["name", "weights", "signed"]);
  const { name = "threshold", weights = integers, signed } = options;
  const spec = { name, weights: weights as Algebra<X>, signed };
  return threshold(rows, logic as (record: D, total: W) => X, spec);
}

/** Each record whose total is not zero, once. */
export function distinct<D, T, W>(rows: FlowNode<D, T, W>): FlowNode<D, T, number> {
  return threshold(rows, () => 1, { name: "distinct", weights: integers });
}

// Whether a set operation keeps a record that is in the left set (1), the right (2) or both (3).
const KEEPS = { union: [1, 2, 3], intersection: [3], difference: [1] };

/** A set operation on the distinct records of two collections. */
export function compareSets<D, T, W>(
  name: keyof typeof KEEPS,
  left: FlowNode<D, T, W>,
  right: FlowNode<unknown, T, W>,
): FlowNode<D, T, number> {
  const part = { name, weights: integers, implicit: true };
  const a = threshold(left, () => 1, part), b = threshold(right as typeof left, () => 2, part);
  const both = a.derive(name, (flow) => concat(flow, [b.flow]), { ...part, inputs: [a, b] });
  return threshold(both, (_, n) => Number(KEEPS[name].includes(n)), { ...part, implicit: false });
}
