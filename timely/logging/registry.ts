import type { WorkerEvent, WorkerScheduler } from "./events.ts";
import type { Worker } from "../worker.ts";
import { type LogAction, Logger } from "./logger.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";

/** Names a log, and gives the type of its events. */
export interface LogStream<E> {
  /** Its name in a registry. */
  readonly name: string;
  /** Set on the library's logs, which follow the worker. Only `logger.log` writes to any other. */
  translate?(event: unknown, logger: Logger<E>): void;
}

/** @internal Settings of a log. */
export interface LogOptions {
  /** Whether it also covers the dataflows that run already; by default only later ones. */
  readonly existing?: boolean;
}

interface Entry {
  readonly stream: LogStream<unknown>;
  readonly logger: Logger<unknown>;
  // The ids of the dataflows that were built while it had its name.
  readonly bound: Set<number>;
}

function dataflowOf(event: WorkerEvent): number | undefined {
  if ("dataflow" in event) return event.dataflow.id;
  if ("operator" in event) return event.operator.dataflow.id;
  if ("port" in event) return event.port.operator.dataflow.id;
  return "letter" in event && "dataflow" in event.letter ? event.letter.dataflow : undefined;
}

/**
 * The named logs of a worker, flushed after each step or commit. A dataflow keeps the loggers that
 * it was built under. With no logger, the worker is left as if there were no registry.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { LogRegistry, timelyLog, toStream, Worker } from "@tideline/dataflow/timely";
 *
 * using worker = new Worker();
 * const names: string[] = [];
 * using _logger = LogRegistry.of(worker).insert(timelyLog, (events) => {
 *   for (const [, event] of events) if (event.kind === "operates") names.push(event.name);
 * });
 * worker.dataflow((scope) => toStream(scope, [1, 2, 3]));
 * worker.step();
 * assert.deepEqual(names, ["toStream"]);
 * ```
 */
export class LogRegistry {
  static readonly #all = new WeakMap<Worker, LogRegistry>();
  readonly #scheduler: WorkerScheduler;
  readonly #began: number;
  readonly #named = new Map<string, Entry>();
  readonly #entries = new Set<Entry>();
  #disconnect: (() => void) | undefined;

  private constructor(worker: Worker) {
    this.#scheduler = schedulerOf(worker) as WorkerScheduler;
    this.#began = this.#scheduler.timers.clock.now();
  }

  /** The registry of `worker`. Its times are milliseconds from the first such call. */
  static of(worker: Worker): LogRegistry {
    if (!LogRegistry.#all.has(worker)) LogRegistry.#all.set(worker, new LogRegistry(worker));
    return LogRegistry.#all.get(worker)!;
  }

  /**
   * Starts a log, in place of any of that name. `action` may be called in the middle of a step; if
   * it throws, the step throws when it ends, and no dataflow fails.
   */
  insert<E>(stream: LogStream<E>, action: LogAction<E>, { existing }: LogOptions = {}): Logger<E> {
    const scheduler = this.#scheduler, { clock } = scheduler.timers;
    const guarded: LogAction<E> = (events, now) => scheduler.attempt(() => action(events, now));
    const logger = new Logger(guarded, () => clock.now() - this.#began);
    const entry = { stream, logger, bound: new Set() } as Entry;
    this.#named.set(stream.name, entry);
    this.#entries.add(entry);
    this.#disconnect ??= this.#connect();
    logger.attach(() => {}, () => {
      if (this.#named.get(stream.name) === entry) this.#named.delete(stream.name);
      if (!this.#entries.delete(entry) || this.#entries.size > 0) return;
      this.#disconnect!();
      this.#disconnect = undefined;
    });
    if (existing) {
      for (const dataflow of scheduler.dataflows) this.#tell(entry, { kind: "install", dataflow });
    }
    return logger;
  }

  /** The logger that has a name now. An operator asks while it is built, and keeps the answer. */
  get<E>(stream: LogStream<E>): Logger<E> | undefined {
    return this.#named.get(stream.name)?.logger as Logger<E> | undefined;
  }

  /** Takes a name away. Its logger goes on serving those that have it, until it is disposed of. */
  remove<E>(stream: LogStream<E>): Logger<E> | undefined {
    const logger = this.get(stream);
    this.#named.delete(stream.name);
    return logger;
  }

  /** Flushes every logger. */
  flush(): void {
    for (const { logger } of this.#entries) logger.flush();
  }

  #tell(entry: Entry, event: WorkerEvent): void {
    const { stream, logger, bound } = entry, id = dataflowOf(event);
    const isCurrent = this.#named.get(stream.name) === entry;
    if (event.kind === "install" && isCurrent) bound.add(id!);
    if (id === undefined ? !isCurrent : !bound.has(id)) return;
    stream.translate?.(event, logger);
    // No step may follow, as when the worker is being disposed of.
    if (event.kind === "remove" && bound.delete(id!)) logger.flush();
  }

  #connect(): () => void {
    const scheduler = this.#scheduler;
    let due = false;
    scheduler.log = (event) => this.#entries.forEach((entry) => this.#tell(entry, event));
    const flush = () => (due = false, this.flush());
    const poller = { poll: () => void (due ||= (scheduler.defer(flush), true)) };
    scheduler.pollers.push(poller);
    return () => {
      scheduler.log = undefined;
      scheduler.pollers.splice(scheduler.pollers.indexOf(poller), 1);
    };
  }
}
