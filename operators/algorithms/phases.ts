/**
 * Labels that all set out at once suit a shallow graph. On a chain, though, each node would take every
 * label from upstream in turn. So a label that is still moving after a few hops waits for its phase,
 * which its hash picks, and each phase comes to rest before the next begins. A phase has as many labels
 * as all before it, so about one of them beats what a node has by then.
 *
 * Invariant: the offers that come round are those of the first hops, which then stand for good, and
 * from a label's phase on all those that have been added since. Each is a true offer, and in the end they
 * include all that stand, so the fixed point is the same. No offer goes before a better one has come.
 *
 * @module
 */

import { hash } from "../../data/values/mod.ts";
import type { LoopTime } from "../../timely/graph/scope.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { Collection, nodeOf } from "../collection.ts";
import { isNegative } from "../errors/site.ts";
import { type Flow, requireWeights } from "../plan/flow.ts";

/** The rounds of a phase, and of all phases. Those in which nothing happens cost nothing. */
export const PHASE = 1 << 20, TURN = 34 * PHASE;
const FREE_HOPS = 16;

type Offers<N, L, T, W> = Collection<[N, L], LoopTime<T>, W>;

/** `offers`, put off to their phases. `startOf` gives the round at which a label set out. */
export function inPhases<N, L, T, W>(
  offers: Offers<N, L, T, W>,
  startOf: ((label: L) => number) | undefined,
  name: string,
): Offers<N, L, T, W> {
  type Message = Updates<[N, L], LoopTime<T>, W>;
  const { scope, weights } = offers, { one } = requireWeights(weights, name, "one");
  const [early, late] = [false, true].map((wantsLate) => {
    const isWanted = (round: number) => round >= FREE_HOPS === wantsLate;
    const part = ({ stream }: Flow<[N, L], LoopTime<T>, W>) => ({
      weights,
      settled: true,
      stream: stream.stage<Message>(name, (updates, time, output) => {
        const { times } = updates;
        if (!startOf && times.every((at) => isWanted(at[1]))) return output.emit(time, updates);
        if (!startOf && !times.some((at) => isWanted(at[1]))) return;
        let row = 0;
        const kept = updates.filter(([, label]) =>
          isWanted(updates.time(row++)[1] - (startOf?.(label) ?? 0))
        );
        if (kept) output.emit(time, kept);
      }),
    });
    // An early offer that is taken back late has a total below zero among the late ones.
    return new Collection(nodeOf(offers).derive(name, part, { signed: wantsLate }));
  });
  const added = late.threshold((_, total) => isNegative(total) ? 0 as W : one, { name, weights });
  const delayed = (added as Offers<N, L, T, W>).stream.stage<Message>(
    name,
    (updates, time, output) => {
      const out = new UpdatesBuilder<[N, L], LoopTime<T>, W>(
        scope.lattice,
        (u) => output.emit(time, u),
      );
      for (const [offer, [outer, round], weight] of updates) {
        const due = (startOf?.(offer[1]) ?? 0) + PHASE * (33 - Math.clz32(hash(offer[1])));
        out.at([outer, Math.max(round, due)]).push(offer, weight);
      }
      out.flush();
    },
  );
  return early.concat(new Collection({ stream: delayed, weights, settled: true, signed: false }));
}
