/**
 * The operator behind an input: a queue of what has been written, which its runs send.
 *
 * Invariant: its output holds a time that is not after any message in the queue. Each commit ends
 * its part of the queue with a boundary, and to take writes back is to cut the queue short.
 *
 * A large load gets a head start while it is still being fed, so that rows which a stage or a running
 * total has no more use for die young. Nothing of that shows: no operator runs and no frontier
 * moves, and calls to other listeners, and any error, take the message's place in the queue. Where
 * the load may yet be taken back, so do calls to running state.
 *
 * @module
 */

import type { Minimal } from "../../lattice/minimal.ts";
import { show } from "../../data/values/mod.ts";
import { CHUNK } from "../../data/columns/column.ts";
import { entryOf, Operator } from "../graph/operator.ts";
import type { Scope } from "../graph/scope.ts";
import { type Scheduler, schedulerOf } from "../scheduler/scheduler.ts";
import type { InputClock, Outlet } from "./clock.ts";
import type { OutputPort, Port } from "../graph/port.ts";
import type { Clocked } from "../graph/graph.ts";

/** A place in the queue after which nothing comes before `frontier`. */
export class Boundary<T> {
  /** `commit` is the time of the commit that sealed all before it, if one did. */
  constructor(readonly frontier: Minimal<T>, readonly commit = -1) {}
}

/** What a function in an input's queue returns if it has more to do. */
export const AGAIN: unique symbol = /* @__PURE__ */ Symbol("again");

/** Sends the messages of an input into one dataflow. Subclasses gather the writes. */
export abstract class Source<C extends { readonly length: number }, T> extends Operator<T>
  implements Clocked, Outlet<T> {
  /** Where the messages come out. */
  readonly output: OutputPort<C, T>;
  /** Whether it has ever been written to. */
  written = false;
  /** Whether its writes must be stored before they are sent, so that only a commit can send them. */
  durable = false;
  /** What waits to be sent, and to be done, from `#sent` on. */
  protected readonly queue: (C | Boundary<T> | (() => unknown) | undefined)[] = [];
  protected readonly scheduler: Scheduler = schedulerOf(this.scope.worker);
  readonly #entry = entryOf(this);
  readonly #graph = this.#entry.dataflow;
  readonly #undoLog = this.scheduler.undoLog;
  #sent = 0;
  #frontier: Minimal<T>;
  // The last commit that sealed its writes, and the last whose writes it has all sent.
  #sealedAt = this.scheduler.time;
  #sentTo = this.scheduler.time;
  // Whether it has been written to since the last commit, and whether it has been given a time.
  #isDirty = false;
  #isTimed = false;
  #primedIn = -1;

  /** Adds it to an outermost scope, and brings `clock` up to the worker's time. */
  constructor(scope: Scope<T>, readonly clock: InputClock<T>) {
    super(scope, clock.name, true);
    this.output = this.addOutput();
    this.#graph.clocked.push(this);
    this.#graph.inputs.push(this);
    if (clock.isNatural) {
      clock.catchUp(this.scheduler.time);
      this.scheduler.reached(clock.time as number);
    }
    this.output.hold(this.#frontier = [clock.time]);
    clock.outlets.push(this);
  }

  /** Puts what has been written into the queue. */
  protected abstract flush(): void;

  get port(): Port<T> | undefined {
    return this.clock.isNatural ? this.output : undefined;
  }

  get missed(): T | undefined {
    return this.#graph.asleep && this.clock.isNatural ? this.scope.worker.time as T : undefined;
  }

  /** Whether a write needs no call of `clock.use`, since nothing has happened since the last. */
  get primed(): boolean {
    return this.#primedIn === this.#undoLog.epoch;
  }

  use(action: string, isWrite: boolean): void {
    const { depth, epoch, steps } = this.#undoLog;
    if (this.retired) this.#graph.requireUsable(`${action} ${this.name}`);
    if (!isWrite && depth > 0) {
      throw new Error(`Cannot ${action} ${this.name}: a transaction is open`);
    }
    if (!isWrite && action === "close") this.#requireCommitted();
    else if (!isWrite) this.chooseTime(action);
    this.#graph.wake();
    this.#graph.mark(this.#entry.index);
    if (!isWrite) return;
    if (depth > 0) steps.push(this.savepoint());
    this.#isDirty = this.written = true;
    this.#primedIn = epoch;
  }

  catchUp(commit: number): void {
    const { clock } = this;
    if (clock.state !== "open") return;
    if (clock.isNatural) clock.catchUp(commit);
    else if (this.#isDirty && !this.#isTimed) {
      const cause = `${this.name} has changes at time ${
        show(clock.time)
      }, and commits advance only`;
      this.scheduler.report(
        new Error(
          `Cannot commit: ${cause} natural times, not ${clock.lattice.name} (call advanceTo)`,
        ),
      );
    }
    // A commit that ends before anything more can be written, and cannot fail, needs no boundary.
    const { waiting, writeAhead } = this.scheduler;
    if (waiting > 0 || writeAhead || this.durable) return this.#seal(commit);
    this.#isDirty = this.#isTimed = false;
    this.unprime();
  }

  move(frontier: Minimal<T>): void {
    this.#frontier = frontier;
    this.unprime();
    this.#graph.mark(this.#entry.index);
    if (frontier.length > 0 && this.clock.isNatural) this.scheduler.reached(frontier[0] as number);
  }

  /** Makes it `durable`. What has been written so far counts as stored. */
  persist(): void {
    this.durable = true;
    this.#seal(this.scheduler.time);
  }

  /** For a write-ahead hook, as it is called: the messages that the commit has sealed. */
  sealed(): C[] {
    return this.unsent(this.scheduler.time);
  }

  /** Drops the writes that no commit before `commit` has sealed. */
  discard(commit: number): void {
    this.flush();
    this.unprime();
    this.#isDirty = false;
    for (const item of this.queue.splice(this.#startOf(commit))) {
      if (item instanceof Boundary) this.queue.push(item);
    }
  }

  abandon(): void {
    this.#graph.wake();
    this.flush();
    // A time that has lost rows must never complete.
    const isLost = (item: unknown) => item !== undefined && !(item instanceof Boundary);
    if (this.queue.some(isLost)) this.#frontier = this.output.held;
    this.node.name = `${this.name} (disposed of before it was closed)`;
    this.release();
  }

  /** Sends what waits, as far as the commit under way allows, and then holds the input's time. */
  run(): void {
    const { output, queue, scheduler: { horizon } } = this;
    const limit = this.durable ? Math.min(horizon, this.#sealedAt) : horizon;
    this.flush();
    this.unprime();
    // What a callback writes to this input in the meantime waits for the next run.
    for (let left = queue.length - this.#sent; left > 0 && this.#sentTo < limit; left--) {
      const item = queue[this.#sent];
      if (item === undefined) break;
      queue[this.#sent++] = undefined;
      if (item instanceof Boundary) {
        output.hold(item.frontier);
        if (item.commit > this.#sentTo) this.#sentTo = item.commit;
      } else {
        if (typeof item !== "function") output.send(output.held[0], item);
        else if (item() === AGAIN && this.#sent > 0) {
          // The call has not had the queue dropped.
          queue[--this.#sent] = item;
          left++;
        }
        if (this.budget.spend(typeof item === "function" ? CHUNK / 4 : item.length)) break;
      }
    }
    this.flush();
    if (this.#sent === queue.length) {
      for (; this.#sent > 0; this.#sent--) queue.pop();
      return output.hold(this.#frontier);
    }
    if (this.#sent * 2 > queue.length) this.#sent -= queue.splice(0, this.#sent).length;
    if (this.#sentTo < limit) this.activate();
    else if (horizon < Infinity) this.scheduler.withheld.add(this);
  }

  /** Drops what waits. */
  override release(): void {
    this.flush();
    this.unprime();
    this.queue.length = this.#sent = 0;
  }

  /** Has the next write call `clock.use`. */
  protected unprime(): void {
    this.#primedIn = -1;
  }

  /** Notes that the program chooses a time for `action`, or throws if it may not. */
  protected chooseTime(action: string): void {
    this.#isTimed = true;
    if (!this.durable) return;
    throw new Error(
      `Cannot ${action} ${this.name}: it is persisted, so only commits move its time`,
    );
  }

  /** The messages that no commit before `commit` has sealed. */
  protected unsent(commit: number): C[] {
    this.flush();
    return this.queue.slice(this.#startOf(commit)).filter((item): item is C =>
      typeof item === "object" && !(item instanceof Boundary)
    );
  }

  /** Returns what takes back all later writes. */
  protected savepoint(): () => void {
    this.flush();
    const { queue, written } = this, { length } = queue, wasDirty = this.#isDirty;
    return () => {
      this.flush();
      queue.splice(length);
      [this.written, this.#isDirty] = [written, wasDirty];
    };
  }

  /** Gives the last message in the queue a head start, if the worker is free. */
  protected startEarly(): void {
    const { dataflow, output, queue, scheduler } = this, { worker } = dataflow;
    if (dataflow.state !== "running" || this.#graph.peers) return;
    if (scheduler.stepping || scheduler.waiting > 0 || scheduler.writing) return;
    if (worker.options.budget || this.durable) return;
    // Something stays in its place, to show that the time has rows which a run has not sent.
    const [message] = queue.splice(-1, 1, () => {}) as C[];
    this.#graph.running = this.#entry;
    this.#graph.headStart = {
      calls: queue,
      undoable: this.#undoLog.depth > 0 || !!scheduler.writeAhead,
    };
    scheduler.stepping = true;
    scheduler.budget.reset(Infinity);
    try {
      output.send(output.held[0], message);
    } catch (error) {
      queue.push(() => {
        throw error;
      });
    }
    scheduler.stepping = false;
    this.#graph.running = this.#graph.headStart = undefined;
  }

  #seal(commit: number): void {
    this.flush();
    this.unprime();
    this.queue.push(new Boundary(this.#frontier, this.#sealedAt = commit));
    this.#isDirty = this.#isTimed = false;
    this.#graph.mark(this.#entry.index);
  }

  #startOf(commit: number): number {
    const isEarlier = (item: unknown) =>
      item instanceof Boundary && item.commit >= 0 && item.commit < commit;
    return Math.max(this.queue.findLastIndex(isEarlier) + 1, this.#sent);
  }

  #requireCommitted(): void {
    if (!this.durable || !this.#isDirty) return;
    throw new Error(`Cannot close ${this.name}: it is persisted and has changes (commit first)`);
  }
}
