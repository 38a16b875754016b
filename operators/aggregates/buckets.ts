import { hash } from "../../data/values/mod.ts";
import { thresholds } from "../../data/thresholds.ts";
import { arrange, flatten } from "../arranged/arrange.ts";
import { reduce } from "../arranged/reduce.ts";
import type { Flow } from "../plan/flow.ts";
import { keyed, rowStage } from "../linear/stages.ts";
import type { Weighted } from "../arranged/reduction.ts";

/**
 * Thins out each key's values before a reduction that wants only a few, so that a change to a large
 * group rereads some small buckets and not all of it. Values go to buckets by hash, and what `keep`
 * leaves of each goes on to a coarser one.
 */
export function thinned<K, V, T, W>(
  pairs: Flow<[K, V], T, W>,
  name: string,
  keep: (values: Weighted<V, W>) => Weighted<V, W>,
): Flow<[K, V], T, W> {
  const { weights } = pairs, { buckets } = thresholds;
  return [buckets * buckets, buckets].reduce((flow, count) => {
    const rows = rowStage(keyed(flow, name), name, weights, (updates, out) => {
      for (const [[key, value], time, weight] of updates) {
        out.at(time).pushPair([key, (hash(value) >>> 1) % count], value, weight);
      }
    });
    const dealt = arrange<[K, number], V, T, W>(rows, "key");
    const kept = reduce(dealt, (_, values) => keep(values), weights, name);
    return flatten(kept, (out, [key], value, weight) => out.pushPair(key, value, weight));
  }, pairs);
}
