import type { Operator } from "../graph/operator.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";

/**
 * Asks for an operator to run, from anywhere: its own logic, a promise, a message from another
 * thread. Requests before a run collapse into one, and those after it has retired do nothing.
 */
export class Activator {
  readonly #operator: Operator<unknown>;
  readonly #timers = new Set<() => void>();

  /** Made by an operator builder. */
  constructor(operator: Operator<unknown>) {
    this.#operator = operator;
  }

  /** Has the operator run in the next step, and ends a wait in `park`. */
  activate(): void {
    this.#operator.activate();
  }

  /** Activates it after `milliseconds` on the worker's clock. */
  activateAfter(milliseconds: number): void {
    const operator = this.#operator;
    if (operator.retired) return;
    const { timers } = schedulerOf(operator.scope.worker);
    const cancel = timers.add(`activate "${operator.name}" after`, milliseconds, () => {
      this.#timers.delete(cancel);
      operator.activate();
    });
    this.#timers.add(cancel);
  }

  /** Something that activates it on being disposed of. */
  onDispose(): Disposable & { dispose(): void } {
    let armed = true;
    const dispose = () => {
      if (armed) this.activate();
      armed = false;
    };
    return { dispose, [Symbol.dispose]: dispose };
  }

  /** Cancels the timers that have not fired. Retirement does this too. */
  cancelTimers(): void {
    for (const cancel of this.#timers) cancel();
    this.#timers.clear();
  }
}
