import type { Lattice } from "../lattice/lattice.ts";
import { natural } from "../lattice/natural.ts";
import { show } from "../data/values/mod.ts";
import { Deferred } from "./scheduler/deferred.ts";
import { Budget } from "./scheduler/budget.ts";
import { Maintenance } from "./scheduler/maintenance.ts";
import { Dataflow } from "./graph/dataflow.ts";
import type { WorkerEvent } from "./logging/events.ts";
import { PeerRouter } from "./group/peer_router.ts";
import type { DataflowOptions, WorkerOptions, WorkerStore } from "./options.ts";
import { Pacer } from "./scheduler/pacer.ts";
import { DataflowPeers } from "./progress/peers.ts";
import { Scope } from "./graph/scope.ts";
import { BULK } from "./scheduler/schedule_entry.ts";

export type { DataflowOptions, WorkerOptions, WorkerStore } from "./options.ts";

// Rows of chores that a step or commit with nothing else to do pays for.
const SPARE_FUEL = 1 << 16;
// The work of a commit that is large, and the part of its chores that is left for its end.
const LARGE = 1 << 14, SHARE_AFTER_WAITS = 1 / 16;

/**
 * Builds dataflows and runs them. It has no thread or timer: nothing happens unless it is called.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { words, counts } = worker.dataflow((scope) => {
 *   const words = new Input<string>(scope);
 *   return { words, counts: words.collection.count().view() };
 * });
 * words.insert("tide");
 * words.insert("tide");
 * worker.commit();
 * assert.deepEqual([...counts.entries()], [[["tide", 2], 1]]);
 * ```
 */
export class Worker implements Disposable {
  /** What is left of the current step's allowance. */
  readonly budget: Budget = new Budget();
  /** Work for spare moments. */
  readonly maintenance: Maintenance = new Maintenance();
  /** When the event loop is due a turn. */
  readonly pacer: Pacer = new Pacer();
  /** Sources of outside events, asked at the start of each step. */
  readonly pollers: { poll(): void }[] = [];
  /** The logging hook. */
  log: ((event: WorkerEvent) => void) | undefined = undefined;
  /** Its dealings with its peers, if it has any. */
  readonly router: PeerRouter | undefined;
  /** Where its arrangements page out to, if it has a memory budget. */
  readonly store: WorkerStore | undefined;

  readonly #dataflows = new Set<Dataflow>();
  #nextId = 0;
  #time = 0;
  #latest = 0;
  // Those that commits advance and wait for.
  #awake: Dataflow[] = [];
  // The pass under way, in id order from `#cursor`, and those that wait for the next.
  #pass: Dataflow[] = [];
  #cursor = 0;
  #later: Dataflow[] = [];
  #stepping = false;
  #stepBegan = 0;
  #paidFor = 0;
  readonly #deferred = new Deferred();
  #parked = new Set<() => void>();
  #lastFailure: Error | undefined = undefined;
  #disposed = false;
  readonly #spend = (work: number): boolean => this.budget.spend(work);

  /** Makes a worker with no dataflows. */
  constructor(readonly options: WorkerOptions = {}) {
    const { transport, budget, maxRounds } = options;
    for (const limit of [budget?.milliseconds, budget?.work, maxRounds]) {
      if (limit !== undefined && !(limit > 0)) {
        throw new RangeError(`Cannot make a worker: the limit ${show(limit)} is not positive`);
      }
    }
    if (transport && transport.peers > 1) {
      this.pollers.push(this.router = new PeerRouter(this, transport));
    }
    this.store = options.spill?.open(this);
  }

  /** Its place in its group. */
  get index(): number {
    return this.options.transport?.index ?? 0;
  }

  /** How many workers its group has. */
  get peers(): number {
    return this.options.transport?.peers ?? 1;
  }

  /** The time that the last commit advanced to, where new inputs start. */
  get time(): number {
    return this.#time;
  }

  /** The dataflows that have not finished, failed or been disposed of, oldest first. */
  get dataflows(): Dataflow[] {
    return [...this.#dataflows];
  }

  /** Whether a step now would find work. */
  get busy(): boolean {
    const { router } = this, due = this.#cursor < this.#pass.length || this.#later.length > 0;
    return router ? (due && !router.transport.congested) || router.ready : due;
  }

  /** Whether it is in the middle of a step or a build. */
  get stepping(): boolean {
    return this.#stepping;
  }

  /** Whether the current step has handled many rows. */
  get bulk(): boolean {
    return this.budget.spent - this.#stepBegan > BULK;
  }

  /** Builds a dataflow and returns what `build` returns. `scope.dataflow` disposes of it. */
  dataflow<R, T = number>(build: (scope: Scope<T>) => R, options: DataflowOptions<T> = {}): R {
    this.#requireIdle("build a dataflow");
    const id = this.#nextId++;
    const dataflow = new Dataflow(this, id, options.name ?? String(id));
    const scope = new Scope(
      dataflow,
      dataflow.name,
      options.lattice ?? natural as unknown as Lattice<T>,
    );
    dataflow.root = scope as Scope<unknown>;
    if (this.router) dataflow.peers = new DataflowPeers(dataflow, this.router);
    let result: R;
    this.#stepping = true;
    try {
      result = build(scope);
      dataflow.install();
    } catch (error) {
      dataflow.dispose();
      throw error;
    } finally {
      this.#stepping = false;
    }
    this.#dataflows.add(dataflow);
    this.#awake.push(dataflow);
    this.log?.({ kind: "install", dataflow });
    return result;
  }

  /** Runs the operators that have work, within the budget. Returns whether dataflows remain. */
  step(): boolean {
    this.#requireIdle("step");
    const spare = !this.#work(Infinity);
    this.#finish(spare);
    return this.#dataflows.size > 0;
  }

  /**
   * Advances every open input to one past the latest time that any has reached, and runs until all
   * outputs have caught up. Throws if something holds them back, or if a dataflow failed.
   */
  commit(): void {
    this.#requireIdle("commit");
    if (this.router) throw new Error("Cannot commit: a worker with peers must use commitAsync");
    const spare = !this.#awake.some(isTouched);
    const time = this.beginCommit();
    do {
      if (!this.#work(Infinity) && !this.hasReached(time)) {
        this.report(this.heldBack(time));
        break;
      }
    } while (!this.hasReached(time));
    this.#finish(spare);
  }

  /**
   * The same as `commit`, but it yields to the event loop every few milliseconds, and waits for
   * peers and outside sources. An abort stops the wait and undoes nothing.
   */
  async commitAsync({ signal }: { readonly signal?: AbortSignal } = {}): Promise<void> {
    this.#requireIdle("commit");
    signal?.throwIfAborted();
    const spare = !this.#awake.some(isTouched);
    const earlierFailure = this.#lastFailure;
    let time = this.beginCommit();
    while (true) {
      const { left } = this.pacer;
      if (left <= 0) await this.pacer.yield();
      else {
        this.#work(left);
        // A peer may have moved the commit further.
        if (this.router) time = this.#time;
        if (this.hasReached(time)) break;
        if (this.busy || (this.#maintainsInWaits && this.maintenance.fillWait())) continue;
        if (this.router?.transport.block?.(left)) continue;
        const stuck = this.router ? this.router.heldBack(time) : this.heldBack(time, true);
        if (stuck) {
          this.report(stuck);
          break;
        }
        await this.park(signal);
      }
      // Some views may have changed already, and their listeners must not wait for another commit.
      if (signal?.aborted) this.#deferred.settle();
      signal?.throwIfAborted();
      this.#requireIdle("commit");
    }
    // Another commit, made during the wait, may have been the one to meet the failure.
    if (this.#lastFailure !== earlierFailure) this.report(this.#lastFailure);
    this.#finish(spare, this.#maintainsInWaits ? SHARE_AFTER_WAITS : 1);
  }

  /** Waits, using no CPU, until there is work, a peer's message arrives or `signal` aborts. */
  park(signal?: AbortSignal): Promise<void> {
    if (this.busy || this.#disposed || signal?.aborted) return Promise.resolve();
    this.log?.({ kind: "park" });
    return new Promise((resolve) => {
      const wake = () => {
        this.#parked.delete(wake);
        signal?.removeEventListener("abort", wake);
        this.log?.({ kind: "unpark" });
        resolve();
      };
      this.#parked.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }

  /** Ends every wait in `park`. */
  unpark(): void {
    if (this.#parked.size > 0) { for (const wake of this.#parked) wake(); }
  }

  /** Runs `action` once the current step or commit is over, when it may use inputs and commit. */
  defer(action: () => void): void {
    this.#deferred.defer(action);
  }

  /** Throws `error` at the end of the current step or commit, or of the next. */
  report(error: unknown): void {
    this.#deferred.report(error);
  }

  /** Does a little of a step's work between steps. `action` is refused what a step's callbacks are. */
  aside(action: () => void): void {
    this.#stepping = true;
    this.budget.reset(Infinity, Infinity);
    try {
      action();
    } finally {
      this.#stepping = false;
    }
  }

  /** Notes that an input has been advanced to `time`. */
  reached(time: number): void {
    if (time <= this.#latest) return;
    this.#latest = time;
    this.router?.reached(time);
  }

  /** Queues a dataflow that has work. */
  schedule(dataflow: Dataflow): void {
    dataflow.scheduled = true;
    const pass = this.#pass;
    // An importer is younger than its source, so it can still join the pass under way.
    const queue = this.#cursor > 0 && pass[this.#cursor - 1].id < dataflow.id ? pass : this.#later;
    let at = queue.length;
    for (; at > 0 && queue[at - 1].id > dataflow.id; at--) queue[at] = queue[at - 1];
    queue[at] = dataflow;
    this.unpark();
  }

  /** Brings a sleeping dataflow back into commits. */
  wake(dataflow: Dataflow): void {
    dataflow.asleep = false;
    this.#awake.push(dataflow);
    for (const input of dataflow.clocked) input.catchUp(this.#time);
  }

  /** Forgets a dataflow that has stopped. */
  remove(dataflow: Dataflow): void {
    if (!this.#dataflows.delete(dataflow)) return;
    this.#lastFailure = dataflow.failure ?? this.#lastFailure;
    if (this.#awake.length > 2 * this.#dataflows.size) this.#awake = this.#awake.filter(isRunning);
    if (this.#later.at(-1) === dataflow) this.#later.pop();
    this.log?.({ kind: "remove", dataflow });
    this.unpark();
  }

  /** Disposes of every dataflow. */
  dispose(): void {
    this.#disposed = true;
    this.router?.abort("it was disposed of");
    // Youngest first, so that importers are gone before their sources.
    for (const dataflow of this.dataflows.reverse()) dataflow.dispose();
    this.store?.[Symbol.dispose]();
    this.#deferred.cancel();
    this.unpark();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  #requireIdle(action: string): void {
    if (this.#disposed) throw new Error(`Cannot ${action}: the worker has been disposed of`);
    if (this.#stepping) {
      throw new Error(`Cannot ${action}: the worker is in the middle of a step or a build`);
    }
  }

  /** The first half of a commit, for those who step it themselves. Returns the time to reach. */
  beginCommit(): number {
    return this.advanceInputs(Math.max(this.#latest, this.router?.beginCommit() ?? 0) + 1);
  }

  /** Moves the worker and its open inputs to `time`, which is past any that they have reached. */
  advanceInputs(time: number): number {
    if (time > natural.maximum) throw new RangeError(`Cannot commit: ${time - 1} is the last time`);
    const awake = this.#awake, last = this.#time;
    this.#time = this.#latest = time;
    let kept = 0;
    for (let i = 0; i < awake.length; i++) {
      const dataflow = awake[i];
      if (!isRunning(dataflow) || (dataflow.asleep = dataflow.canSleep(last))) continue;
      awake[kept++] = dataflow;
      const { clocked } = dataflow;
      for (let j = 0; j < clocked.length; j++) clocked[j].catchUp(time);
      dataflow.touched = false;
    }
    if (kept < awake.length) awake.length = kept;
    return time;
  }

  /** Whether every dataflow has completed all times before `time`. */
  hasReached(time: number): boolean {
    const awake = this.#awake;
    for (let i = 0; i < awake.length; i++) if (!awake[i].hasReached(time)) return false;
    return true;
  }

  /** Names what keeps `time` from being reached, unless it `canWait` and outside events may help. */
  heldBack(time: number, canWait = false): Error | undefined {
    const holders = this.#awake.filter((dataflow) => !dataflow.hasReached(time))
      .flatMap((dataflow) => dataflow.holders(time));
    if (canWait && holders.some((port) => port.operator.external)) return undefined;
    const causes = holders.map(({ operator, counts }) =>
      `"${operator.node.name}" in ${operator.scope.description} holds ${
        counts.frontier.map(show).join(" and ")
      }`
    );
    return new Error(`Cannot commit time ${time - 1}: ${[...new Set(causes)].join("; ")}`);
  }

  // One pass over the dataflows that have work. Returns whether there were any.
  #work(milliseconds: number): boolean {
    const { budget, pollers, options: { budget: limit } } = this;
    this.#stepping = true;
    try {
      budget.reset(
        Math.min(milliseconds, limit?.milliseconds ?? Infinity),
        limit?.work ?? Infinity,
      );
      this.#stepBegan = budget.spent;
      for (let i = 0; i < pollers.length; i++) pollers[i].poll();
      if (this.router?.transport.congested) return false;
      if (this.#cursor === 0) [this.#pass, this.#later] = [this.#later, this.#pass];
      const pass = this.#pass;
      if (pass.length === 0) return false;
      do {
        const dataflow = pass[this.#cursor++];
        if (canStep(dataflow)) dataflow.step();
        dataflow.scheduled = false;
        if (dataflow.busy && canStep(dataflow)) this.schedule(dataflow);
      } while (this.#cursor < pass.length && !budget.exhausted);
      if (this.#cursor === pass.length) { for (; this.#cursor > 0; this.#cursor--) pass.pop(); }
      return true;
    } finally {
      this.router?.transport.flush();
      this.#stepping = false;
      this.store?.settle();
    }
  }

  // A large commit does chores while it waits for peers, so that fewer hold them up afterwards.
  get #maintainsInWaits(): boolean {
    return this.router !== undefined && this.budget.spent - this.#paidFor > LARGE;
  }

  // Ends a step or commit: chores, then listeners, then errors.
  #finish(spare: boolean, share = 1): void {
    const { budget } = this;
    if (this.router) this.router.committing = false;
    if (!budget.exhausted) {
      this.maintenance.run(
        spare ? SPARE_FUEL : (budget.spent - this.#paidFor) * share,
        this.#spend,
      );
      this.#paidFor = budget.spent;
    }
    this.#deferred.settle();
  }
}

function isRunning(dataflow: Dataflow): boolean {
  return dataflow.state === "running";
}

function canStep(dataflow: Dataflow): boolean {
  return isRunning(dataflow) && !dataflow.peers?.paused;
}

function isTouched(dataflow: Dataflow): boolean {
  return dataflow.touched;
}
