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
      const { length, keys, vals, weights } = updates.boxed();
      for (let row = 0; row < length; row++) {
        const value = vals![row], bucket = (hash(value) >>> 1) % count;
        out.at(updates.time(row)).pushPair(bucketOf(keys[row], bucket, count), value, weights[row]);
      }
    });
    const dealt = arrange<Bucket, V, T, W>(rows, "key");
    const kept = reduce(dealt, (_, values) => keep(values), weights, name);
    return flatten(kept, (out, bucket, value, weight) => {
      out.pushPair(keyOf(bucket, count), value, weight);
    });
  }, pairs);
}

// A key and one of its `count` buckets: if it can be, one number, which needs no object.
type Bucket = number | readonly [key: unknown, bucket: number];

function bucketOf(key: unknown, bucket: number, count: number): Bucket {
  const fits = Number.isInteger(key) && Math.abs(key as number) < 2 ** 42;
  return fits ? key as number * count + bucket : [key, bucket];
}

function keyOf(bucket: Bucket, count: number): unknown {
  return typeof bucket === "number" ? Math.floor(bucket / count) : bucket[0];
}
