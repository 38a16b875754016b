import type { Transferable, Worker as Thread } from "node:worker_threads";
import { PeerError } from "../../timely/group/transport.ts";
import type { WorkerOptions } from "../../timely/worker.ts";
import { Alarm, type Fault } from "./alarm.ts";
import { Bell, type RingMemory, ringMemory } from "./ring.ts";
import { type Report, type Start, threadsModule, threadUrl } from "./thread.ts";
import { messageOf } from "../../data/values/show.ts";

/** How the workers of one process run. */
export interface ThreadOptions {
  /** How many workers this process runs, each on a thread; by default 1. */
  readonly threads?: number;
  /** The second argument of each program, copied as by `structuredClone`. */
  readonly input?: unknown;
  /** Given, for each worker, the other end of the port that is its program's third argument. */
  readonly onPort?: (port: MessagePort, worker: number) => void;
  /**
   * The settings of each worker. Those that cannot be copied to a thread, `spill` and `clock`, go
   * in an export `workerOptions` of the program's module, which takes precedence.
   */
  readonly worker?: Omit<WorkerOptions, "spill" | "clock">;
  /** The bytes that may wait for a slow peer before operators pause; by default 4 MiB. */
  readonly backlog?: number;
  /** A directory. With one, a longer backlog goes to a file there, and operators do not pause. */
  readonly spill?: string;
}

// How long programs get to end by themselves after a fault.
const GRACE_MS = 1000;

/** The threads of one process, and the memory that links them to each other and to this thread. */
export class Pool {
  /** Rung when there is something to do for the rings of workers in other processes. */
  readonly bell: Bell = new Bell();
  /** Told of the first fault. */
  onFault: (fault: Fault) => void = () => {};
  readonly #alarm = new Alarm();
  readonly #bells: Bell[];
  readonly #rings = new Map<number, RingMemory>();
  #startGrace = () => {};

  /** Has the `threads` workers from index `first` on, in a group of `peers`. */
  constructor(readonly first: number, readonly threads: number, readonly peers: number) {
    this.#bells = Array.from({ length: threads }, () => new Bell());
  }

  /** The ring from one worker to another, at least one of which is in this process. */
  ring(from: number, to: number): RingMemory {
    const key = from * this.peers + to;
    if (!this.#rings.has(key)) {
      const bellOf = (worker: number) => this.#bells[worker - this.first] ?? this.bell;
      const capacity = this.peers <= 4 ? 1 << 20 : this.peers <= 16 ? 1 << 18 : 1 << 16;
      this.#rings.set(key, ringMemory(capacity, bellOf(from), bellOf(to)));
    }
    return this.#rings.get(key)!;
  }

  /** Stops every worker, unless an earlier fault has. */
  fail(fault: Fault): void {
    if (this.#alarm.isRaised) return;
    this.#alarm.raise(fault);
    for (const bell of this.#bells) bell.ring();
    this.#startGrace();
    this.onFault(fault);
  }

  /** Runs the program of `module` on each thread, and ends them all. */
  async run<R>(module: string, options: ThreadOptions): Promise<PromiseSettledResult<R>[]> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const expired = new Promise<void>((resolve) => {
      this.#startGrace = () => timer = setTimeout(resolve, GRACE_MS);
    });
    const outcomes = await Promise.allSettled(
      this.#bells.map((_, i) => this.#runOne<R>(this.first + i, module, options, expired)),
    );
    this.#startGrace = () => {};
    clearTimeout(timer);
    return outcomes;
  }

  async #runOne<R>(index: number, module: string, options: ThreadOptions, expired: Promise<void>) {
    if (this.#alarm.isRaised) throw this.#stopped();
    // Node 20 has no `Promise.withResolvers`.
    let resolve!: (value: R) => void, reject!: (error: unknown) => void;
    const promise = new Promise<R>((...settle) => [resolve, reject] = settle);
    const { port1, port2 } = new MessageChannel();
    let thread: Thread | undefined;
    try {
      thread = new (threadsModule().Worker)(threadUrl());
      thread.on("message", (report: Report) => {
        if (report.kind === "fault") this.fail(report.fault);
        else if (report.kind === "returned") resolve(report.value as R);
        else reject(errorOf(report));
      });
      thread.on("error", reject);
      thread.on("exit", () => reject(new Error("Cannot finish a program: it ended its thread")));
      expired.then(() => reject(this.#stopped()));
      thread.postMessage(this.#start(index, module, options, port2), [
        port2 as unknown as Transferable,
      ]);
      options.onPort?.(port1, index);
      return await promise;
    } catch (error) {
      // If the start itself threw, nobody else hears of the thread's exit.
      promise.catch(() => {});
      this.fail({ worker: index, cause: `failed: ${messageOf(error)}` });
      throw error;
    } finally {
      await thread?.terminate();
      port1.close();
      port2.close();
    }
  }

  #start(index: number, module: string, options: ThreadOptions, port: MessagePort): Start {
    const { input, worker, backlog = 1 << 22, spill } = options;
    const links = Array.from(
      { length: this.peers },
      (_, peer) =>
        peer === index ? undefined : { to: this.ring(index, peer), from: this.ring(peer, index) },
    );
    const bell = this.#bells[index - this.first].memory, alarm = this.#alarm.memory;
    return {
      module,
      input,
      port,
      options: worker,
      wiring: { index, bell, alarm, links, backlog, spill },
    };
  }

  #stopped(): PeerError {
    const { worker, cause } = this.#alarm.fault;
    return new PeerError("go on", worker, cause);
  }
}

function errorOf({ name, message, stack, peer }: Extract<Report, { kind: "threw" }>): Error {
  const error = peer === undefined ? new Error() : new PeerError("", peer, "");
  return Object.assign(error, { name, message, stack });
}
