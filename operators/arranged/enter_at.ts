import { refinementOf, type Scope } from "../../timely/graph/scope.ts";
import type { Batch } from "../../trace/batch.ts";
import { EnteredAtView } from "../../trace/trace_view.ts";
import { ErrorSite } from "../errors/site.ts";
import type { Arrangement } from "../plan/flow.ts";
import { enterArrangement } from "./arrange.ts";

/**
 * Brings an arrangement into a nested scope, each update at `timeOf(key, value, time)`. One on which
 * that throws stays at the first round, as the index is shared, and makes an error.
 */
export function enterAt<K, V, T, U, W>(
  outer: Arrangement<K, V, T, W>,
  inner: Scope<U>,
  timeOf: (key: K, value: V, time: T) => U,
  prior?: (time: U) => T,
): Arrangement<K, V, U, W> {
  const refinement = refinementOf(inner, outer.stream.scope, "enter");
  let hasFailed = false;
  const view = new EnteredAtView<K, V, T, U, W>(refinement, (key, value, time) => {
    try {
      return timeOf(key, value, time);
    } catch {
      hasFailed = true;
      return refinement.toInner(time);
    }
  }, prior);
  // The view meets a row again after each merge, so errors are raised from the stream.
  const raiseIn = (batch: Batch<K, V, T, W>) => {
    for (const [key, value, time, weight] of batch) {
      try {
        timeOf(key, value, time);
      } catch (cause) {
        site.raise([key, value], time, weight, cause);
      }
    }
  };
  const stream = outer.stream.stage<Batch<K, V, T, W>>("enterAt", (batch, time, output) => {
    view.batch(batch);
    if (hasFailed) raiseIn(batch);
    output.emit(time, batch);
  });
  const site = new ErrorSite(stream, "enterAt", outer.weights);
  return enterArrangement({ ...outer, stream }, inner, view);
}
