import { equals } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Arranged } from "../arranged/arranged.ts";
import { Collection } from "../collection.ts";
import { requireWeights } from "../plan/flow.ts";
import { reduceTraces } from "../arranged/reduce.ts";
import { indexed } from "./pairs.ts";

/** Each key's least value, once. With `rank`, a value of lower rank comes before any other. */
export function least<K, V, T, W>(
  pairs: Collection<[K, V], T, W>,
  name: string,
  rank?: (value: V) => number,
): Arranged<K, V, T, W> {
  const weights = requireWeights(pairs.weights, name, "one", "negate");
  const { arrangement } = indexed(pairs);
  return Collection.arranged(reduceTraces<K, V, V, T, W, W>(arrangement, {
    weights: weights as Algebra<W>,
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
  }, { name }));
}
