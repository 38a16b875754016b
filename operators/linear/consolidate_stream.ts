import { consolidateUpdates } from "../../trace/consolidate.ts";
import { Collection, nodeOf } from "../collection.ts";
import { alike, ordersFor } from "./alike.ts";
import { rowStage } from "./stages.ts";

/** Adds up the equal updates within each message, at once and on this worker. Repeats may remain. */
export function consolidateStream<D, T, W>(rows: Collection<D, T, W>): Collection<D, T, W> {
  const name = "consolidateStream", { scope: { lattice }, weights } = rows;
  return new Collection(
    nodeOf(rows, name).derive(name, (flow) => {
      const orders = ordersFor(flow);
      return rowStage<D, D, T, W, W>(flow, name, weights, (updates, out) => {
        const sums = consolidateUpdates([...alike(updates, orders)], lattice, weights);
        for (const [record, time, weight] of sums) out.at(time).push(record, weight);
      });
    }),
  );
}
