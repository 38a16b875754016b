/**
 * The operator behind an input: a queue of what has been written, which its runs send.
 *
 * Invariant: its output holds a time that is not after any message in the queue.
 *
 * A large load gets a head start while it is still being fed, so that rows which a stage or a running
 * total has no more use for die young. Nothing of that shows: no operator runs and no frontier
 * moves, and calls to other listeners, and any error, take the message's place in the queue.
 *
 * @module
 */

import type { Minimal } from "../../lattice/minimal.ts";
import { CHUNK } from "../../data/columns/column.ts";
import type { Clocked } from "../graph/dataflow.ts";
import { Operator } from "../graph/operator.ts";
import type { Scope } from "../graph/scope.ts";
import type { OutputPort, Port } from "../progress/port.ts";
import { type Scheduler, schedulerOf } from "../scheduler/scheduler.ts";
import type { InputClock, Outlet } from "./clock.ts";

/** A place in the queue after which nothing comes before `frontier`. */
export class Boundary<T> {
  constructor(readonly frontier: Minimal<T>) {}
}

/** Sends the messages of an input into one dataflow. Subclasses gather the writes. */
export abstract class Source<C extends { readonly length: number }, T> extends Operator<T>
  implements Clocked, Outlet<T> {
  /** Where the messages come out. */
  readonly output: OutputPort<C, T>;
  /** What waits to be sent, and to be done, from `#sent` on. */
  protected readonly queue: (C | Boundary<T> | (() => void) | undefined)[] = [];
  /** Whether a write needs no call of `clock.use`, having had one since the last run or move. */
  primed = false;
  protected readonly scheduler: Scheduler = schedulerOf(this.scope.worker);
  #sent = 0;
  #frontier: Minimal<T>;

  /** Adds it to an outermost scope, and brings `clock` up to the worker's time. */
  constructor(scope: Scope<T>, readonly clock: InputClock<T>) {
    super(scope, clock.name, true);
    this.output = this.addOutput();
    if (clock.isNatural) {
      this.dataflow.clocked.push(this);
      this.catchUp(scope.worker.time);
      this.scheduler.reached(clock.time as number);
    }
    this.output.hold(this.#frontier = [clock.time]);
    clock.outlets.push(this);
  }

  /** Puts what has been written into the queue. */
  protected abstract flush(): void;

  /** The port where it holds its time. */
  get port(): Port<number> {
    return this.output as Port<unknown> as Port<number>;
  }

  get missed(): T | undefined {
    return this.dataflow.asleep && this.clock.isNatural ? this.scope.worker.time as T : undefined;
  }

  use(action: string): void {
    const { dataflow } = this;
    if (this.retired) dataflow.requireUsable(`${action} ${this.name}`);
    dataflow.wake();
    dataflow.mark(this.index);
    this.primed = true;
  }

  catchUp(time: number): void {
    const { clock } = this;
    if (clock.state === "open" && (clock.time as number) < time) clock.move([time as T]);
  }

  move(frontier: Minimal<T>): void {
    this.#frontier = frontier;
    this.primed = false;
    this.dataflow.mark(this.index);
    if (frontier.length > 0 && this.clock.isNatural) {
      this.scheduler.reached(frontier[0] as number);
    }
  }

  abandon(): void {
    this.dataflow.wake();
    this.flush();
    // A time that has lost rows must never complete.
    const isLost = (item: unknown) => item !== undefined && !(item instanceof Boundary);
    if (this.queue.some(isLost)) this.#frontier = this.output.held;
    this.node.name = `${this.name} (disposed of before it was closed)`;
    this.release();
  }

  /** Sends what waits, and then holds the input's time. */
  run(): void {
    const { output, queue } = this;
    this.flush();
    this.primed = false;
    // What a callback writes to this input in the meantime waits for the next run.
    for (const end = queue.length; this.#sent < end && this.#sent < queue.length;) {
      const item = queue[this.#sent]!;
      queue[this.#sent++] = undefined;
      if (item instanceof Boundary) output.hold(item.frontier);
      else {
        if (typeof item === "function") item();
        else output.send(output.held[0], item);
        if (this.budget.spend(typeof item === "function" ? CHUNK / 4 : item.length)) break;
      }
    }
    this.flush();
    if (this.#sent < queue.length) return this.activate();
    for (; this.#sent > 0; this.#sent--) queue.pop();
    output.hold(this.#frontier);
  }

  /** Drops what waits. */
  override release(): void {
    this.flush();
    this.primed = false;
    this.queue.length = this.#sent = 0;
  }

  /** Gives the last message in the queue a head start, if the worker is free. */
  protected startEarly(): void {
    const { dataflow, output, queue, scheduler } = this, { worker } = dataflow;
    if (dataflow.state !== "running" || dataflow.peers) return;
    if (scheduler.stepping || worker.options.budget) return;
    // Something stays in its place, to show that the time has rows which a run has not sent.
    const [message] = queue.splice(-1, 1, () => {}) as C[];
    dataflow.running = this.schedule;
    dataflow.headStart = { calls: queue };
    dataflow.scale = 0;
    scheduler.stepping = true;
    worker.budget.reset(Infinity);
    try {
      output.send(output.held[0], message);
    } catch (error) {
      queue.push(() => {
        throw error;
      });
    }
    scheduler.stepping = false;
    dataflow.running = dataflow.headStart = undefined;
  }
}
