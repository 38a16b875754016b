/**
 * Ways to run a worker for those who manage time themselves.
 *
 * @module
 */

import { requireOptions } from "../../data/options.ts";
import type { Worker } from "../worker.ts";
import { schedulerOf } from "./scheduler.ts";

/** Limits on a wait. */
export interface ParkOptions {
  /** The longest that one wait lasts, on the worker's clock; by default there is no limit. */
  readonly milliseconds?: number;
  /** Ends the wait by throwing its reason. */
  readonly signal?: AbortSignal;
}

/** Steps while `condition` holds. It throws, and does not spin, once no step could change that. */
export function stepWhile(worker: Worker, condition: () => boolean): void {
  for (let idle = false; condition();) {
    if (idle && !worker.busy) {
      throw new Error(
        "Cannot step further: the condition still holds and the worker has no work (advance an input, or wait with stepWhileAsync)",
      );
    }
    idle = !stepped(worker);
  }
}

// Steps, and tells whether any operator ran.
function stepped(worker: Worker): boolean {
  const { spent } = schedulerOf(worker).budget;
  worker.step();
  return schedulerOf(worker).budget.spent !== spent;
}

/**
 * Steps or, with nothing to do, waits for an input, an activation, a timer or a peer and then steps.
 * The event loop keeps turning either way. Resolves to whether dataflows remain.
 */
export async function stepOrPark(
  worker: Worker,
  options: ParkOptions = {},
): Promise<boolean> {
  requireOptions("step", options, ["milliseconds", "signal"]);
  const scheduler = schedulerOf(worker), { pacer, timers, dataflows } = scheduler;
  const { milliseconds, signal } = options;
  if (pacer.left <= 0) await pacer.yield();
  signal?.throwIfAborted();
  if (stepped(worker) || dataflows.size === 0) return dataflows.size > 0;
  const cancel = milliseconds === undefined || milliseconds === Infinity
    ? undefined
    : timers.add("wait for", milliseconds, () => scheduler.unpark());
  await worker.park(signal);
  cancel?.();
  signal?.throwIfAborted();
  return worker.step();
}

/** The same as `stepWhile`, but it waits when there is no work. It throws if no dataflow is left. */
export async function stepWhileAsync(
  worker: Worker,
  condition: () => boolean,
  options?: ParkOptions,
): Promise<void> {
  for (let alive = true; condition(); alive = await stepOrPark(worker, options)) {
    if (!alive) {
      throw new Error("Cannot step further: the condition still holds and no dataflow is left");
    }
  }
}
