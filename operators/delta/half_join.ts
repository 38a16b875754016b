import type { Data, Frozen } from "../../data/values/mod.ts";
import type { Arranged } from "../arranged/arranged.ts";
import { Collection } from "../collection.ts";
import { ownProduct, perRow, requireLater, requireSameWeights } from "../linear/linear.ts";
import { answer, type LookupOptions } from "./requests.ts";
import { asData } from "../../data/values/check.ts";
import { pure } from "../errors/callbacks.ts";
import { markDelta } from "../errors/site.ts";
import { rowStage } from "../linear/stages.ts";
import type { Flow } from "../plan/flow.ts";

/** A record in a delta query, with the time at which it is to take effect. */
export type Timed<D, T> = [record: D, time: T];

/** Starts a delta query: each update's record, with the update's own time beside it. */
export function withTimes<D, T, W>(
  changes: Collection<D, T, W>,
): Collection<Timed<D, T>, T, W> {
  const timed: Flow<Timed<D, T>, T, W> = rowStage(
    changes,
    "withTimes",
    changes.weights,
    (updates, out) => {
      for (let i = 0; i < updates.length; i++) {
        const time = updates.time(i);
        out.at(time).pushPair(updates.record(i), time, updates.weights[i]);
      }
    },
  );
  markDelta(timed.stream.node);
  return new Collection(timed);
}

/** Ends a delta query: moves each update to the time that it carries. */
export function atTimes<D, T, W>(
  changes: Collection<Timed<D, T>, T, W>,
): Collection<D, T, W> {
  const { scope, weights } = changes;
  const moved = perRow<Timed<D, T>, D, T, W, W>(changes, "atTimes", weights, (updates, i, out) => {
    const timed = updates.record(i);
    requireLater(scope.lattice, updates.time(i), timed[1]);
    out.at(timed[1]).push(timed[0], updates.weights[i]);
  });
  return new Collection(moved);
}

/**
 * One direction of a join, under any order of times. Each change meets the updates of `index` whose
 * times sort at or (with `strict`) only before its own. The result stays at the change's time, and
 * carries the join of the two updates' times. Of two opposite half joins, make one `strict`.
 */
export function halfJoin<K, A, B, E extends Data, T, W>(
  changes: Collection<Timed<[K, A], T>, T, W>,
  index: Arranged<K, B, T, W>,
  logic: (key: Frozen<K>, a: Frozen<A>, b: Frozen<B>) => E,
  options?: LookupOptions<T>,
): Collection<Timed<E, T>, T, W> {
  requireSameWeights("halfJoin", changes.weights, index.weights);
  const { weights, multiply } = ownProduct(changes.weights, "halfJoin");
  const apply = pure(changes.scope.dataflow, "halfJoin", logic as (key: K, a: A, b: B) => E);
  type Change = Timed<[K, A], T>;
  return new Collection(answer<Change, K, B, Timed<E, T>, T, W, W, W>(changes, index.arrangement, {
    name: "halfJoin",
    weights,
    sortOrder: true,
    key: (requests, row) => requests.record(row)[0][0],
    find: (finder, requests, row) => finder.findAll(requests.record(row)[1]),
    write(out, requests, row, { matches: { vals, times, weights } }, from, to, errors) {
      const [key, a] = requests.record(row)[0], weight = requests.weights[row];
      for (let i = from; i < to; i++) {
        const b = vals[i], product = multiply(weight, weights[i]);
        try {
          out.pushPair(asData(apply(key, a, b), a, b), times[i], product);
        } catch (cause) {
          errors.raise([key, [a, b]], times[i], product, cause);
        }
      }
    },
  }, options));
}
