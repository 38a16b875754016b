/**
 * The side of a worker that the engine calls: which dataflows have work, how far commits have come,
 * and what waits for the end of a step.
 *
 * Invariant: a running dataflow is either awake, and commits advance its inputs and wait for it, or
 * asleep with nothing to do until it is woken.
 *
 * @module
 */

import { natural } from "../../lattice/natural.ts";
import { show } from "../../data/values/mod.ts";
import { Timers } from "../builders/clock.ts";
import type { PeerRouter } from "../group/peer_router.ts";
import { UndoLog } from "../inputs/undo_log.ts";
import { Deferred } from "./deferred.ts";
import { Maintenance } from "./maintenance.ts";
import { Pacer } from "./pacer.ts";
import { RunQueue } from "./run_queue.ts";
import type { Graph } from "../graph/graph.ts";
import type { Worker } from "../worker.ts";
import { Budget } from "./budget.ts";
import { Commits } from "./commits.ts";
import type { WorkerEvent } from "../logging/events.ts";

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

const schedulers = /* @__PURE__ */ new WeakMap<object, Scheduler>();

/** The scheduler of a worker. */
export function schedulerOf(worker: Worker): Scheduler {
  return schedulers.get(worker)!;
}

/** Runs the dataflows of one worker. */
export class Scheduler extends Deferred {
  readonly budget: Budget = new Budget();
  readonly commits: Commits = new Commits(this);
  /** The logging hook. */
  log: ((event: WorkerEvent) => void) | undefined = undefined;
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
  readonly dataflows: Set<Graph> = new Set();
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

  #awake: Graph[] = [];
  readonly #queue = new RunQueue<Graph>();
  #removed = 0;
  readonly #parked = new Set<() => void>();
  readonly #spend = (work: number): boolean => this.budget.spend(work);

  constructor(readonly worker: Worker) {
    super();
    this.timers = new Timers(worker.options.clock);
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
  schedule(dataflow: Graph): void {
    dataflow.scheduled = true;
    this.#queue.add(dataflow);
    this.unpark();
  }

  /** Brings a new or sleeping dataflow into commits. */
  wake(dataflow: Graph): void {
    dataflow.asleep = false;
    this.#awake.push(dataflow);
    for (const input of dataflow.clocked) input.catchUp(this.time);
  }

  /** Forgets a dataflow that has stopped. */
  remove(dataflow: Graph): void {
    if (!this.dataflows.delete(dataflow)) return;
    this.lastFailure = dataflow.failure ?? this.lastFailure;
    // So that a program which builds and disposes, and never steps, keeps none of them for long.
    if (++this.#removed > this.dataflows.size) {
      this.#awake = this.#awake.filter(isRunning);
      this.#queue.retain(isRunning);
      this.#removed = 0;
    }
    this.log?.({ kind: "remove", dataflow });
    this.unpark();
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
      const { clocked } = dataflow;
      for (let j = 0; j < clocked.length; j++) clocked[j].catchUp(time);
      dataflow.touched = false;
    }
    if (kept < awake.length) awake.length = kept;
    return time;
  }

  /** Drops the writes that no commit before `commit` has sealed. */
  discard(commit: number): void {
    for (const { inputs } of this.#awake) for (const input of inputs) input.discard(commit);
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
    if (canWait && holders.some((port) => port.operator.external)) return undefined;
    const causes = holders.map(({ operator, counts }) =>
      `"${operator.node.name}" in ${operator.scope.description} holds ${
        counts.frontier.map(show).join(" and ")
      }`
    );
    return new Error(`Cannot commit time ${time - 1}: ${[...new Set(causes)].join("; ")}`);
  }

  /** One pass over the dataflows that have work. Returns whether there were any. */
  work(milliseconds: number, horizon = Infinity): boolean {
    if (this.writing) return false;
    if (horizon > this.horizon) this.resume();
    this.horizon = horizon;
    const { pollers, budget } = this, limit = this.worker.options.budget, queue = this.#queue;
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

function isRunning(dataflow: Graph): boolean {
  return dataflow.state === "running";
}

function canStep(dataflow: Graph): boolean {
  return isRunning(dataflow) && !dataflow.peers?.paused;
}

function isTouched(dataflow: Graph): boolean {
  return dataflow.touched;
}
