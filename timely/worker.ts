import type { Lattice } from "../lattice/lattice.ts";
import { natural } from "../lattice/natural.ts";
import { show } from "../data/values/mod.ts";
import type { Clock } from "./builders/clock.ts";
import { Dataflow } from "./graph/dataflow.ts";
import { Scope } from "./graph/scope.ts";
import { PeerRouter } from "./group/peer_router.ts";
import type { Transport } from "./group/transport.ts";
import type { WorkerEvent } from "./logging/events.ts";
import { DataflowPeers } from "./progress/peers.ts";
import { Budget, type StepLimit } from "./scheduler/budget.ts";
import { Scheduler } from "./scheduler/scheduler.ts";

/** Settings of a {@linkcode Worker}. */
export interface WorkerOptions {
  /** Catch callbacks that change their arguments or results. It is slow: use it in tests. */
  readonly check?: boolean;
  /** Limits on each `step`; by default there are none. */
  readonly budget?: StepLimit;
  /** The round at which a loop that has found no fixed point fails; by default 1,000,000 at most. */
  readonly maxRounds?: number;
  /** The source of time for timers and logs; by default the host's. */
  readonly clock?: Clock;
  /** A memory budget for arrangements, past which they page out: see `spillToDisk`. */
  readonly spill?: { open(worker: Worker): WorkerStore };
  /** Links to the other workers of a group. */
  readonly transport?: Transport;
  /** When peers hear of progress: by default on "demand", once it could move a frontier. */
  readonly progress?: "demand" | "eager";
}

/** Settings of one dataflow. */
export interface DataflowOptions<T> {
  /** Its name in errors and diagnostics; by default its number. */
  readonly name?: string;
  /** The order of its times; by default `natural`, the only one that commits advance. */
  readonly lattice?: Lattice<T>;
}

/** What keeps part of a worker's state out of memory. */
export interface WorkerStore extends Disposable {
  /** Called after each pass over the dataflows, to give back what they no longer use. */
  settle(): void;
}

// The work of a commit that is large, and the part of its maintenance that is left for its end.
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
  /** The logging hook. */
  log: ((event: WorkerEvent) => void) | undefined = undefined;
  readonly #scheduler: Scheduler;
  #nextId = 0;

  /** Makes a worker with no dataflows. */
  constructor(readonly options: WorkerOptions = {}) {
    const { transport, budget, maxRounds } = options;
    for (const limit of [budget?.milliseconds, budget?.work, maxRounds]) {
      if (limit !== undefined && !(limit > 0)) {
        throw new RangeError(`Cannot make a worker: the limit ${show(limit)} is not positive`);
      }
    }
    const scheduler = this.#scheduler = new Scheduler(this);
    if (transport && transport.peers > 1) {
      scheduler.pollers.push(scheduler.router = new PeerRouter(scheduler, transport));
    }
    scheduler.store = options.spill?.open(this);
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
    return this.#scheduler.time;
  }

  /** The dataflows that have not finished, failed or been disposed of, oldest first. */
  get dataflows(): Dataflow[] {
    return [...this.#scheduler.dataflows];
  }

  /** Whether a step now would find work. */
  get busy(): boolean {
    return this.#scheduler.busy;
  }

  /** Builds a dataflow and returns what `build` returns. `scope.dataflow` disposes of it. */
  dataflow<R, T = number>(build: (scope: Scope<T>) => R, options: DataflowOptions<T> = {}): R {
    const scheduler = this.#scheduler;
    scheduler.requireIdle("build a dataflow");
    const id = this.#nextId++;
    const dataflow = new Dataflow(this, id, options.name ?? String(id));
    const scope = new Scope(
      dataflow,
      dataflow.name,
      options.lattice ?? natural as unknown as Lattice<T>,
    );
    dataflow.root = scope as Scope<unknown>;
    if (scheduler.router) dataflow.peers = new DataflowPeers(dataflow, scheduler.router);
    let result: R;
    scheduler.stepping = true;
    try {
      result = build(scope);
      dataflow.install();
    } catch (error) {
      dataflow.dispose();
      throw error;
    } finally {
      scheduler.stepping = false;
    }
    scheduler.dataflows.add(dataflow);
    scheduler.wake(dataflow);
    this.log?.({ kind: "install", dataflow });
    return result;
  }

  /** Runs the operators that have work, within the budget. Returns whether dataflows remain. */
  step(): boolean {
    const scheduler = this.#scheduler;
    scheduler.requireIdle("step");
    const spare = !scheduler.work(Infinity);
    scheduler.finish(spare);
    return scheduler.dataflows.size > 0;
  }

  /**
   * Advances every open input to one past the latest time that any has reached, and runs until all
   * outputs have caught up. Throws if something holds them back, or if a dataflow failed.
   */
  commit(): void {
    const scheduler = this.#scheduler;
    scheduler.requireIdle("commit");
    if (scheduler.router) {
      throw new Error("Cannot commit: a worker with peers must use commitAsync");
    }
    const spare = !scheduler.touched;
    const time = this.beginCommit();
    do {
      if (!scheduler.work(Infinity) && !this.hasReached(time)) {
        scheduler.report(scheduler.heldBack(time));
        break;
      }
    } while (!this.hasReached(time));
    scheduler.finish(spare);
  }

  /**
   * The same as `commit`, but it yields to the event loop every few milliseconds, and waits for
   * peers and outside sources. An abort stops the wait and undoes nothing.
   */
  async commitAsync({ signal }: { readonly signal?: AbortSignal } = {}): Promise<void> {
    const scheduler = this.#scheduler, { router, pacer } = scheduler;
    scheduler.requireIdle("commit");
    signal?.throwIfAborted();
    const spare = !scheduler.touched;
    const earlierFailure = scheduler.lastFailure;
    let time = this.beginCommit();
    while (true) {
      const { left } = pacer;
      if (left <= 0) await pacer.yield();
      else {
        scheduler.work(left);
        // A peer may have moved the commit further.
        if (router) time = scheduler.time;
        if (this.hasReached(time)) break;
        if (this.busy || (this.#maintainsInWaits && scheduler.maintenance.fillWait())) continue;
        if (router?.transport.block?.(left)) continue;
        const stuck = router ? router.heldBack(time) : scheduler.heldBack(time, true);
        if (stuck) {
          scheduler.report(stuck);
          break;
        }
        await this.park(signal);
      }
      // Some views may have changed already, and their listeners must not wait for another commit.
      if (signal?.aborted) scheduler.settle();
      signal?.throwIfAborted();
      scheduler.requireIdle("commit");
    }
    // Another commit, made during the wait, may have been the one to meet the failure.
    if (scheduler.lastFailure !== earlierFailure) scheduler.report(scheduler.lastFailure);
    scheduler.finish(spare, this.#maintainsInWaits ? SHARE_AFTER_WAITS : 1);
  }

  /** Waits, using no CPU, until there is work, a peer's message arrives or `signal` aborts. */
  park(signal?: AbortSignal): Promise<void> {
    return this.#scheduler.park(signal);
  }

  /** Disposes of every dataflow. */
  dispose(): void {
    const scheduler = this.#scheduler;
    scheduler.disposed = true;
    scheduler.router?.abort("it was disposed of");
    // Youngest first, so that importers are gone before their sources.
    for (const dataflow of this.dataflows.reverse()) dataflow.dispose();
    scheduler.store?.[Symbol.dispose]();
    scheduler.cancel();
    scheduler.unpark();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** The first half of a commit, for those who step it themselves. Returns the time to reach. */
  beginCommit(): number {
    const scheduler = this.#scheduler, { latest, router } = scheduler;
    return scheduler.advanceInputs(Math.max(latest, router?.beginCommit() ?? 0) + 1);
  }

  /** Whether every dataflow has completed all times before `time`. */
  hasReached(time: number): boolean {
    return this.#scheduler.hasReached(time);
  }

  // A large commit does maintenance while it waits for peers, so that less holds them up afterwards.
  get #maintainsInWaits(): boolean {
    const { router, paidFor } = this.#scheduler;
    return router !== undefined && this.budget.spent - paidFor > LARGE;
  }
}
