/**
 * Lets an input start on a large load while it is still being fed. Rows that a stage or a running
 * total has no more use for then die young, where they would otherwise all be kept until the step.
 *
 * Invariant: nothing shows before that step. No operator runs and no frontier moves; only pure
 * stages and operators that take calls see the messages. Calls to other listeners, and any error,
 * are kept for the input's next run.
 *
 * @module
 */

import type { Dataflow } from "../graph/dataflow.ts";
import type { OutputPort } from "../progress/port.ts";

// Milliseconds that feeding may lose to it: at first, and then about what keeping a row would cost.
const GRACE = 25, PER_ROW = 0.00025;

/**
 * What an input has sent since its last run.
 *
 * @internal
 */
export class HeadStart {
  /** The calls that wait for the run. */
  calls: (() => void)[] = [];
  /** Whether it has sent anything. */
  isUsed = false;
  #made = 0;
  #credit = GRACE;

  /** Whether it may send more. */
  canSend({ state, peers, worker }: Dataflow): boolean {
    const isFree = state === "running" && !worker.stepping && this.#made === 0;
    return isFree && this.#credit > 0 && !peers && !worker.log && !worker.options.budget;
  }

  /** Sends `data`, of `rows` rows, at the time that `output` holds. */
  send<C, T>(output: OutputPort<C, T>, data: C, rows: number): void {
    const { dataflow } = output.schedule, { worker } = dataflow;
    const start = performance.now();
    this.isUsed = true;
    dataflow.running = output.schedule;
    dataflow.headStart = this;
    dataflow.scale = 0;
    try {
      worker.aside(() => output.send(output.held[0], data));
      this.#credit += rows * PER_ROW - (performance.now() - start);
    } catch (error) {
      this.#credit = 0;
      this.calls.push(() => {
        throw error;
      });
    }
    dataflow.running = dataflow.headStart = undefined;
  }

  /** Makes the next call that waits, and tells whether there was one. If not, it starts afresh. */
  catchUp(): boolean {
    if (!this.isUsed) return false;
    const call = this.calls[this.#made];
    if (call === undefined) this.reset();
    else {
      this.calls[this.#made++] = undefined as never;
      call();
    }
    return call !== undefined;
  }

  /** Drops the calls that wait. */
  reset(): void {
    this.calls = [];
    this.isUsed = false;
    this.#made = 0;
    this.#credit = GRACE;
  }
}
