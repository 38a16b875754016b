/**
 * The side of a worker that the engine calls: which dataflows have work, how far commits have come,
 * and what waits for the end of a step. It knows nothing of operators or ports.
 *
 * Invariant: a running dataflow is either awake, and commits advance its inputs and wait for it, or
 * asleep with nothing to do until it is woken.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { type Clock, Timers } from "./timers.ts";
import type { PeerRouter, RouterEvent } from "../group/peer_router.ts";
import { UndoLog } from "../inputs/undo_log.ts";
import { Deferred } from "./deferred.ts";
import { Maintenance } from "./maintenance.ts";
import { Pacer } from "./pacer.ts";
import { RunQueue } from "./run_queue.ts";
import { Budget, type StepLimit } from "./budget.ts";
import type { Scheduled } from "./scheduled.ts";

// Rows of maintenance that a step or commit with nothing else to do pays for.
const SPARE_FUEL = 1 << 16;

/** Stores the writes of each commit before any of them shows. */
export interface WriteAhead {
  /** Stores what the durable inputs have `sealed`, or throws. */
  write(): void;
  /** The same, but it need only read the inputs before it returns. */
  writeAsync(): Promise<void>;
  /** Called as the worker is disposed of. */
  dispose(): void;
}

/** What keeps part of a worker's state out of memory. */
export interface WorkerStore extends Disposable {
  /** Called after each pass over the dataflows, to give back what they no longer use. */
  settle(): void;
}

/** What a scheduler itself tells its logging hook: that a wait began or ended, or of a letter. */
export type SchedulerEvent = { readonly kind: "park" | "unpark" } | RouterEvent;

const schedulers = /* @__PURE__ */ new WeakMap<object, Scheduler>();

/** The scheduler of a worker. */
export function schedulerOf(worker: { step(): boolean }): Scheduler {
  return schedulers.get(worker)!;
}

/** Runs the dataflows `G` of one worker, which tell its logging hook of events `E`. */
export class Scheduler<G extends Scheduled = Scheduled, E = never> extends Deferred {
  readonly budget: Budget = new Budget();
  /** The logging hook. */
  log: ((event: E | SchedulerEvent) => void) | undefined = undefined;
  /** Work for spare moments. */
  readonly maintenance: Maintenance = new Maintenance();
  /** When the event loop is due a turn. */
  readonly pacer: Pacer = new Pacer();
  readonly timers: Timers;
  /** Sources of outside events, asked at the start of each step. */
  readonly pollers: { poll(): void }[] = [];
  /** Its dealings with its peers, if it has any. */
  router: PeerRouter | undefined = undefined;
  /** Where its arrangements page out to, if it has a memory budget. */
  store: WorkerStore | undefined = undefined;
  /** The dataflows that have not finished, failed or been disposed of, oldest first. */
  readonly dataflows: Set<G> = new Set();
  /** The time that the last commit advanced to, and the latest that any input has reached. */
  time = 0;
  latest = 0;
  /** Whether it is in the middle of a step or a build. */
  stepping = false;
  /** What the budget had spent when maintenance last ran. */
  paidFor = 0;
  /** The failure of the dataflow that failed last. */
  lastFailure: Error | undefined = undefined;
  disposed = false;
  readonly undoLog: UndoLog = new UndoLog();
  writeAhead: WriteAhead | undefined = undefined;
  /** Whether that hook is in the middle of `writeAsync`. Nothing runs meanwhile. */
  writing = false;
  /** How many asynchronous commits are working or waiting. */
  waiting = 0;
  /** The commit whose writes are the last that inputs may send in this pass, and those that have more. */
  horizon = Infinity;
  readonly withheld: Set<{ activate(): void }> = new Set();

  #awake: G[] = [];
  readonly #queue = new RunQueue<G>();
  #removed = 0;
  readonly #parked = new Set<() => void>();
  readonly #spend = (work: number): boolean => this.budget.spend(work);

  constructor(worker: object, readonly limit: StepLimit | undefined, clock: Clock | undefined) {
    super();
    this.timers = new Timers(clock);
    schedulers.set(worker, this);
  }

  /** Whether a step now would find work. */
  get busy(): boolean {
    const { router } = this, due = !this.#queue.isEmpty;
    if (this.writing) return false;
    return router ? (due && !router.transport.congested) || router.ready : due;
  }

  /** Whether an input has been used since the last commit. */
  get touched(): boolean {
    return this.#awake.some(isTouched);
  }

  /** Throws unless the worker can start on `action`. */
  requireIdle(action: string): void {
    if (this.disposed) throw new Error(`Cannot ${action}: the worker has been disposed of`);
    if (this.stepping) {
      throw new Error(`Cannot ${action}: the worker is in the middle of a step or a build`);
    }
    if (this.undoLog.depth > 0) throw new Error(`Cannot ${action}: a transaction is open`);
  }

  /** See `Worker.park`. */
  park(signal?: AbortSignal): Promise<void> {
    if (this.busy || this.disposed || signal?.aborted) return Promise.resolve();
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

  /** Notes that an input has been advanced to `time`. */
  reached(time: number): void {
    if (time <= this.latest) return;
    this.latest = time;
    this.router?.reached(time);
  }

  /** Queues a dataflow that has work. */
  schedule(dataflow: G): void {
    dataflow.scheduled = true;
    this.#queue.add(dataflow);
    this.unpark();
  }

  /** Brings a new or sleeping dataflow into commits. */
  wake(dataflow: G): void {
    dataflow.asleep = false;
    this.#awake.push(dataflow);
    dataflow.catchUp(this.time);
  }

  /** Forgets a dataflow that has stopped, and tells whether it knew it. */
  remove(dataflow: G): boolean {
    if (!this.dataflows.delete(dataflow)) return false;
    this.lastFailure = dataflow.failure ?? this.lastFailure;
    // So that a program which builds and disposes, and never steps, keeps none of them for long.
    if (++this.#removed > this.dataflows.size) {
      this.#awake = this.#awake.filter(isRunning);
      this.#queue.retain(isRunning);
      this.#removed = 0;
    }
    this.unpark();
    return true;
  }

  /** Moves the worker and its open inputs to `time`, which is past any that they have reached. */
  advanceInputs(time: number): number {
    if (time > natural.maximum) throw new RangeError(`Cannot commit: ${time - 1} is the last time`);
    const awake = this.#awake, last = this.time;
    this.time = this.latest = time;
    // A peer has moved the commit under way.
    if (this.stepping && this.horizon < time) this.horizon = time;
    let kept = 0;
    for (let i = 0; i < awake.length; i++) {
      const dataflow = awake[i];
      if (!isRunning(dataflow) || (dataflow.asleep = dataflow.canSleep(last))) continue;
      awake[kept++] = dataflow;
      dataflow.catchUp(time);
      dataflow.touched = false;
    }
    if (kept < awake.length) awake.length = kept;
    return time;
  }

  /** Drops the writes that no commit before `commit` has sealed. */
  discard(commit: number): void {
    for (const dataflow of this.#awake) dataflow.discard(commit);
  }

  /** Lets the inputs that stopped at a commit's writes go on. */
  resume(): void {
    if (this.withheld.size === 0) return;
    for (const input of this.withheld) input.activate();
    this.withheld.clear();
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
    if (canWait && holders.some(({ external }) => external)) return undefined;
    const causes = new Set(holders.map(({ cause }) => cause));
    return new Error(`Cannot commit time ${time - 1}: ${[...causes].join("; ")}`);
  }

  /** One pass over the dataflows that have work. Returns whether there were any. */
  work(milliseconds: number, horizon = Infinity): boolean {
    if (this.writing) return false;
    if (horizon > this.horizon) this.resume();
    this.horizon = horizon;
    const { pollers, budget, limit } = this, queue = this.#queue;
    this.stepping = true;
    try {
      budget.reset(Math.min(milliseconds, limit?.milliseconds ?? Infinity), limit?.work);
      this.timers.poll();
      for (let i = 0; i < pollers.length; i++) pollers[i].poll();
      if (this.router?.transport.congested) return false;
      queue.begin();
      if (queue.isEmpty) return false;
      for (let dataflow; (dataflow = queue.take());) {
        if (canStep(dataflow)) dataflow.step();
        dataflow.scheduled = false;
        if (dataflow.busy && canStep(dataflow)) this.schedule(dataflow);
        if (budget.exhausted) break;
      }
      queue.end();
      return true;
    } finally {
      this.router?.transport.flush();
      this.stepping = false;
      this.store?.settle();
    }
  }

  /** Ends a step or commit: a `share` of the maintenance that is due, then listeners, then errors. */
  finish(spare: boolean, share = 1): void {
    const { budget } = this;
    if (this.router) this.router.committing = false;
    if (!budget.exhausted) {
      this.maintenance.run(spare ? SPARE_FUEL : (budget.spent - this.paidFor) * share, this.#spend);
      this.paidFor = budget.spent;
    }
    this.settle();
  }
}

function isRunning(dataflow: Scheduled): boolean {
  return dataflow.state === "running";
}

function canStep(dataflow: Scheduled): boolean {
  return isRunning(dataflow) && !dataflow.peers?.paused;
}

function isTouched(dataflow: Scheduled): boolean {
  return dataflow.touched;
}
