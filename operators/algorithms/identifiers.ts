import { type Frozen, hash } from "../../data/values/mod.ts";
import type { LoopTime } from "../../timely/graph/scope.ts";
import type { Collection } from "../collection.ts";
import { requireWeights } from "../plan/flow.ts";
import { Variable } from "../loops/variable.ts";

type Attempt = [round: number, record: unknown];

/**
 * `[record, id]`, with a different id for each distinct record. An id is `idOf(round, record)`, by
 * default an unsigned 32-bit hash. Where ids collide the least round and record keeps it, and the
 * others try their next round; so an id can change when a rival comes or goes.
 */
export function identifiers<D, T, W>(
  records: Collection<D, T, W>,
  idOf: (round: number, record: Frozen<D>) => number = (round, record) =>
    hash([round, record]) >>> 0,
): Collection<[D, number], T, W> {
  const name = "identifiers", weights = requireWeights(records.weights, name, "negate");
  const id = ([round, record]: Readonly<Attempt>) => idOf(round, record as Frozen<D>);
  const first = records.map((record) => [0, record] as Attempt),
    loop = records.scope.iterative(name);
  // Collisions are rare, so the loop carries only how attempts differ from the first ones.
  const moved = new Variable<Attempt, LoopTime<T>, W>(loop, { name, weights });
  const moves = first.enter(loop).concat(moved.collection)
    .map((attempt) => [id(attempt), attempt] as [number, Attempt])
    .reduce<Attempt, W>(function* (_id, rivals) {
      for (const [i, [[round, record], weight]] of rivals.entries()) {
        const next = i === 0 ? round : round + 1;
        if (next === 0) continue;
        yield [[0, record], weights.negate(weight)];
        yield [[next, record], weight];
      }
    }, { name, weights })
    .map(([, attempt]) => attempt as Attempt);
  return moved.set(moves).leave(records.scope).concat(first).map((attempt) =>
    [attempt[1], id(attempt)] as [D, number]
  );
}
