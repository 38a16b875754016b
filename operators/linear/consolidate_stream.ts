import { consolidateUpdates } from "../../trace/consolidate.ts";
import { Collection, nodeOf } from "../collection.ts";
import { rowStage } from "./stages.ts";

/** Adds up the equal updates within each message, at once and on this worker. Repeats may remain. */
export function consolidateStream<D, T, W>(rows: Collection<D, T, W>): Collection<D, T, W> {
  const name = "consolidateStream", { scope: { lattice }, weights } = rows;
  return new Collection(
    nodeOf(rows, name).derive(
      name,
      (flow) =>
        rowStage<D, D, T, W, W>(flow, name, weights, (updates, out) => {
          for (const [record, time, weight] of consolidateUpdates([...updates], lattice, weights)) {
            out.at(time).push(record, weight);
          }
        }),
    ),
  );
}
