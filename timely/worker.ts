import type { Lattice } from "../lattice/lattice.ts";
import { natural } from "../lattice/natural.ts";
import { requireOptions } from "../data/options.ts";
import { show } from "../data/values/mod.ts";
import type { Clock } from "./scheduler/timers.ts";
import type { Dataflow } from "./graph/dataflow.ts";
import type { Scope } from "./graph/scope.ts";
import { PeerRouter } from "./group/peer_router.ts";
import type { Transport } from "./group/transport.ts";
import type { Synchronous } from "./inputs/undo_log.ts";
import type { StepLimit } from "./scheduler/budget.ts";
import { Scheduler, type WorkerStore } from "./scheduler/scheduler.ts";
import { Commits } from "./scheduler/commits.ts";
import type { WorkerScheduler } from "./logging/events.ts";
import { Graph } from "./graph/graph.ts";
import { Resource } from "../data/resource.ts";

/** Settings of a {@linkcode Worker}. */
export interface WorkerOptions {
  /** Catch callbacks that change their arguments or results. It is slow: use it in tests. */
  readonly check?: boolean;
  /** Limits on each `step`; by default there are none. */
  readonly budget?: StepLimit;
  /** The round at which a loop that has found no fixed point fails; by default its data sets a limit. */
  readonly maxRounds?: number;
  /** The source of time for timers and logs; by default the host's. */
  readonly clock?: Clock;
  /** A memory budget for arrangements, past which they page out: see `spillToDisk`. */
  readonly spill?: { open(worker: Worker): Disposable };
  /** When peers hear of progress: by default on "demand", once it could move a frontier. */
  readonly progress?: "demand" | "eager";
}

/** The settings of a worker that has peers. */
export interface PeerOptions extends WorkerOptions {
  /** Its links to them. */
  readonly transport?: Transport;
}

/** Settings of one dataflow. */
export interface DataflowOptions<T> {
  /** Its name in errors and diagnostics; by default its number. */
  readonly name?: string;
  /** The order of its times; by default `natural`, the only one that commits advance. */
  readonly lattice?: Lattice<T>;
}

/** Settings of an asynchronous commit. */
export interface CommitOptions {
  /** Stops the wait, by throwing its reason. */
  readonly signal?: AbortSignal;
}

/** What makes the commits of a worker. */
export let commitsOf: (worker: Worker) => Commits;

const OPTIONS = ["check", "budget", "maxRounds", "clock", "spill", "transport", "progress"];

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
export class Worker extends Resource {
  readonly #scheduler: WorkerScheduler;
  readonly #commits: Commits;
  #nextId = 0;

  static {
    commitsOf = (worker) => worker.#commits;
  }

  /** Makes a worker with no dataflows. */
  constructor(readonly options: WorkerOptions = {}) {
    super();
    requireOptions("make a worker", options, OPTIONS);
    const { transport, budget, maxRounds, progress = "demand" }: PeerOptions = options;
    requireOptions("make a worker's budget", budget, ["milliseconds", "work"]);
    if (progress !== "demand" && progress !== "eager") {
      throw new TypeError(
        `Cannot make a worker: progress is ${show(progress)}, not "demand" or "eager"`,
      );
    }
    for (const limit of [budget?.milliseconds, budget?.work, maxRounds]) {
      if (limit !== undefined && !(limit > 0)) {
        throw new RangeError(`Cannot make a worker: the limit ${show(limit)} is not positive`);
      }
    }
    const scheduler: WorkerScheduler = this.#scheduler = new Scheduler(this, budget, options.clock);
    this.#commits = new Commits(scheduler);
    if (transport && transport.peers > 1) {
      scheduler.pollers.push(scheduler.router = new PeerRouter(scheduler, transport));
    }
    scheduler.store = options.spill?.open(this) as WorkerStore | undefined;
  }

  /** Its place in its group. */
  get index(): number {
    return this.#scheduler.router?.transport.index ?? 0;
  }

  /** How many workers its group has. */
  get peers(): number {
    return this.#scheduler.router?.transport.peers ?? 1;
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
    requireOptions("build a dataflow", options, ["name", "lattice"]);
    const id = this.#nextId++, { name, lattice } = options;
    const dataflow = new Graph(this, scheduler, id, name ?? String(id), lattice ?? natural);
    let result: R;
    scheduler.stepping = true;
    try {
      result = build(dataflow.root as Scope<T>);
      dataflow.install();
    } catch (error) {
      dataflow.dispose();
      throw error;
    } finally {
      scheduler.stepping = false;
    }
    scheduler.dataflows.add(dataflow);
    scheduler.wake(dataflow);
    scheduler.log?.({ kind: "install", dataflow });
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
    this.#commits.commit();
  }

  /**
   * The same as `commit`, but it yields to the event loop every few milliseconds, and waits for
   * peers and outside sources. Later writes are left for the next commit. An abort stops the wait
   * and undoes nothing.
   */
  async commitAsync(options?: CommitOptions): Promise<void> {
    requireOptions("commit", options, ["signal"]);
    await this.#commits.commitAsync(options?.signal);
  }

  /**
   * Calls `writes`, commits, and returns its result. If it throws, none of its writes remain, in any
   * input. One inside another can fail alone, and leaves the commit to the outermost.
   *
   * @example
   * ```ts
   * import assert from "node:assert/strict";
   * import { KeyedInput, Worker } from "@tideline/dataflow";
   *
   * using worker = new Worker();
   * const stock = worker.dataflow((scope) => new KeyedInput<string, number>(scope));
   * const order = (item: string) => {
   *   stock.set(item, (stock.get(item) ?? 0) - 1);
   *   if (stock.get(item)! < 0) throw new Error("Sold out");
   * };
   * assert.throws(() => worker.transaction(() => order("tea")), /Sold out/);
   * assert.equal(stock.has("tea"), false);
   * ```
   */
  transaction<R>(writes: () => Synchronous<R>): R {
    const { undoLog } = this.#scheduler;
    if (undoLog.depth > 0) return undoLog.attempt(writes);
    this.#commits.requireReady("run a transaction");
    const result = undoLog.attempt(writes);
    this.commit();
    return result;
  }

  /**
   * The same as `transaction`, but it ends in `commitAsync`; `writes` is still synchronous. With
   * peers it commits even if `writes` throws, without those writes, so that the workers stay in step.
   */
  async transactionAsync<R>(writes: () => Synchronous<R>, options?: CommitOptions): Promise<R> {
    const scheduler = this.#scheduler;
    requireOptions("run a transaction", options, ["signal"]);
    scheduler.requireIdle("run an asynchronous transaction");
    options?.signal?.throwIfAborted();
    let result: R;
    try {
      result = scheduler.undoLog.attempt(writes);
    } catch (error) {
      if (scheduler.router) await this.commitAsync(options);
      throw error;
    }
    await this.commitAsync(options);
    return result;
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
    scheduler.writeAhead?.dispose();
    scheduler.store?.[Symbol.dispose]();
    scheduler.cancel();
    scheduler.unpark();
  }
}
