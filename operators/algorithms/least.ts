import { equals } from "../../data/values/mod.ts";
import { Collection, nodeOf } from "../collection.ts";
import { type Keying, requireWeights } from "../plan/flow.ts";
import { FlowNode } from "../plan/flow_node.ts";
import { reduceTraces } from "../arranged/reduce.ts";
import type { Reduction } from "../arranged/reduction.ts";

/**
 * Each key's least value, once. With `rank`, a value of lower rank comes before any other. Records
 * that are keyed by themselves have the value `undefined`.
 */
export function least<K, V, T, W>(
  rows: Collection<[K, V], T, W> | Collection<K, T, W>,
  name: string,
  { rank, keying = "key" }: { rank?: (value: V) => number; keying?: Keying } = {},
): Collection<[K, V], T, W> {
  const weights = requireWeights(rows.weights, name, "one", "negate");
  const index = nodeOf(rows as Collection<unknown, T, W>).index<K, V>(keying);
  const reduction: Reduction<K, V, V, W, W> = {
    weights,
    change(_key, input, output, emit) {
      if (input.length > 0) {
        let best = input[0][0];
        for (let i = 1; rank !== undefined && i < input.length; i++) {
          if (rank(input[i][0]) < rank(best)) best = input[i][0];
        }
        if (output.length === 1 && output[0][1] === weights.one && equals(output[0][0], best)) {
          return;
        }
        emit(best, weights.one);
      }
      for (let i = 0; i < output.length; i++) emit(output[i][0], weights.negate(output[i][1]));
    },
  };
  const spec = { name, scope: rows.scope, weights: rows.weights, inputs: [index] };
  return new Collection(
    new FlowNode<[K, V], T, W>(spec, () => reduceTraces(index.lowered, reduction, { name })),
  );
}
