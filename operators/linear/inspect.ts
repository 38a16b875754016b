/**
 * Observers have effects, so a removal need not throw as its insertion did, and an error record
 * might never cancel. They are treated as listeners are: the updates pass, and the commit throws.
 *
 * @module
 */

import { copy } from "../../data/values/mod.ts";
import { DataflowError } from "../../timely/errors.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";
import type { Updates } from "../../trace/updates.ts";
import { requireRowFault } from "../errors/site.ts";
import type { Flow } from "../plan/flow.ts";
import { netted } from "./netted.ts";

type Fail = (cause: unknown, row?: [unknown]) => void;

function observed<D, T, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  observe: (updates: Updates<D, T, W>, time: T, fail: Fail) => void,
): Flow<D, T, W> {
  const { description, dataflow } = stream.scope, { scheduler } = graphOf(dataflow);
  // Only the first throw of a commit is kept, or a load could make a million.
  let hasThrown = false;
  const fail: Fail = (cause, row) => {
    requireRowFault(cause);
    if (hasThrown) return;
    hasThrown = true;
    scheduler.report(new DataflowError("inspect", description, cause, copy(row)));
    scheduler.defer(() => hasThrown = false);
  };
  const seen = stream.stage<Updates<D, T, W>>("inspect", (updates, time, output) => {
    observe(updates, time, fail);
    output.emit(time, updates);
  });
  return { stream: seen, weights, settled };
}

/** Calls `observe` with each message as it passes. */
export function inspectBatch<D, T, W>(
  flow: Flow<D, T, W>,
  observe: (updates: Updates<D, T, W>, time: T) => void,
): Flow<D, T, W> {
  return observed(flow, (updates, time, fail) => {
    try {
      observe(updates, time);
    } catch (cause) {
      fail(cause);
    }
  });
}

/** Calls `observe` with each update of a complete time, but for those that cancel. */
export function inspect<D, T, W>(
  flow: Flow<D, T, W>,
  observe: (record: D, time: T, weight: W) => void,
): Flow<D, T, W> {
  const each = graphOf(flow.stream.scope.dataflow).guard("inspect", observe, false);
  return observed(netted(flow, "inspect"), (updates, _time, fail) => {
    for (let row = 0; row < updates.length; row++) {
      try {
        each(updates.record(row), updates.time(row), updates.weights[row]);
      } catch (cause) {
        fail(cause, [updates.record(row)]);
      }
    }
  });
}
