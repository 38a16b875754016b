import { consolidateUpdates } from "../../trace/consolidate.ts";
import { Collection } from "../collection.ts";
import { rowStage } from "./stages.ts";

/** Adds up the equal updates within each message, at once and on this worker. Repeats may remain. */
export function consolidateStream<D, T, W>(rows: Collection<D, T, W>): Collection<D, T, W> {
  const { scope, weights } = rows;
  const summed = rowStage<D, D, T, W, W>(rows, "consolidateStream", weights, (updates, out) => {
    for (const [record, time, weight] of consolidateUpdates([...updates], scope.lattice, weights)) {
      out.at(time).push(record, weight);
    }
  });
  return new Collection(summed);
}
