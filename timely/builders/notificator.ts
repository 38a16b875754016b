/**
 * Invariant: each requested time is in one of two queues, once, and `#held` has a capability at or
 * before it. Only the least times are held, so progress tracking does not grow with the requests.
 * Queues are in an order that extends the partial one, so no time fires after a later one.
 *
 * @module
 */

import { adopt } from "../../lattice/shape.ts";
import type { Operator } from "../graph/operator.ts";
import { Capability, CapabilitySet, type Right } from "./capability.ts";
import { TimeQueue } from "../../lattice/time_queue.ts";
import type { OutputPort } from "../graph/port.ts";

interface Request<T, S> {
  readonly time: T;
  count: number;
  state: S | undefined;
}

/** Holds requested times on one output, each with a state `S`, until they are complete. */
export class Notificator<T = number, S = undefined> {
  readonly #operator: Operator<T>;
  readonly #inputs: readonly { isComplete(time: T): boolean }[];
  readonly #owed: Set<{ readonly isDue: boolean }>;
  readonly #held = new CapabilitySet<T>();
  readonly #pending: TimeQueue<T, Request<T, S>>;
  // Those known to be complete. Totally ordered times need no second queue: they are the first.
  readonly #ready: TimeQueue<T, Request<T, S>>;
  #port: OutputPort<unknown, T> | undefined;
  #firing = false;

  /** Made by an operator builder. */
  constructor(
    operator: Operator<T>,
    inputs: readonly { isComplete(time: T): boolean }[],
    owed: Set<{ readonly isDue: boolean }>,
  ) {
    const { lattice } = operator.scope;
    this.#operator = operator;
    this.#inputs = inputs;
    this.#owed = owed;
    this.#pending = new TimeQueue(lattice);
    this.#ready = lattice.total ? this.#pending : new TimeQueue(lattice);
  }

  /** Whether a requested time is complete, so that `forEach` would deliver it. */
  get isDue(): boolean {
    return this.#held.times.some(this.#isComplete);
  }

  /** Asks to hear when `time` is complete. It takes its own capability; `right` stays yours. */
  notifyAt(right: Right<T>, time: T = right.time): void {
    this.#request(right, time);
  }

  /** The same as `notifyAt`, and returns that time's state, which `initial` makes at first. */
  stateAt(right: Right<T>, initial: () => S, time: T = right.time): S {
    return this.#request(right, time).state ??= initial();
  }

  /**
   * Calls `logic` for each complete time, in order, with its state and how often it was requested.
   * The capability is released when `logic` returns; `delayed` makes one to keep.
   */
  forEach(logic: (capability: Capability<T>, state: S, count: number) => void): void {
    const operator = this.#operator, pending = this.#pending, ready = this.#ready;
    if (this.#firing || !operator.running) {
      throw new Error(
        `Cannot deliver the notifications of "${operator.name}": only its logic can, one call at a time`,
      );
    }
    this.#owed.delete(this);
    if (!this.isDue) return;
    this.#firing = true;
    if (ready !== pending) {
      for (const request of pending.extract(this.#isComplete)) ready.insert(request);
    }
    while (ready.size > 0 && this.#isComplete(ready.first!.time)) {
      const { time, state, count } = ready.shift(), capability = new Capability(this.#port!, time);
      logic(capability, state as S, count);
      capability.release();
      if (ready.size === 0 || !operator.budget.spend(1)) continue;
      operator.activate();
      break;
    }
    this.#firing = false;
    this.#held.downgrade([...ready.frontier, ...pending.frontier]);
  }

  readonly #isComplete = (time: T): boolean =>
    this.#inputs.every((input) => input.isComplete(time));

  #request(right: Right<T>, time: T): Request<T, S> {
    const operator = this.#operator;
    // A message's capability serves whichever output the first request was for.
    const port = this.#port ?? right.port;
    if (port.operator !== operator) {
      throw new TypeError(
        `Cannot request a notification in "${operator.name}": the capability is for "${port.operator.name}"`,
      );
    }
    right.require("request a notification of", port, time);
    this.#port = port;
    const pending = this.#pending, ready = this.#ready;
    let request = pending.find(time) ?? (ready === pending ? undefined : ready.find(time));
    if (!request) {
      request = { time: adopt(port.lattice, time), count: 0, state: undefined };
      (this.#firing && this.#isComplete(time) ? ready : pending).insert(request);
      this.#held.insert(new Capability(port, request.time));
      if (!this.#firing) this.#owed.add(this);
    }
    request.count++;
    return request;
  }
}
