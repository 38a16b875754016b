import type { Lattice } from "../../lattice/lattice.ts";
import { natural } from "../../lattice/natural.ts";
import { adopt } from "../../lattice/shape.ts";
import { copy, show } from "../../data/values/mod.ts";
import { OperatorBuilder } from "../builders/builder.ts";
import type { Capability } from "../builders/capability.ts";
import type { OperatorOutput, RecordStream } from "../builders/ports.ts";
import type { Port } from "../progress/port.ts";
import type { Scope } from "../graph/scope.ts";
import type { Stream } from "../graph/stream.ts";

/** Settings of an {@linkcode InputHandle}. */
export interface InputHandleOptions<T> {
  /** Its name in errors and diagnostics. */
  readonly name?: string;
  /** The order of its times; by default that of the first scope it feeds, and `natural` until then. */
  readonly lattice?: Lattice<T>;
}

function inputName(name: string | undefined): string {
  return name === undefined ? "input" : `input ${name}`;
}

/**
 * Feeds records to any number of dataflows, at a time that only moves forward. Records are copied,
 * and the next step sends them. With `natural` times, commits advance it like any other input.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { InputHandle, inspect, Worker } from "@tideline/dataflow/timely";
 *
 * using worker = new Worker();
 * const input = new InputHandle<string>(), seen: string[] = [];
 * worker.dataflow((scope) => {
 *   input.toStream(scope).pipe(inspect((word, time) => seen.push(`${word}@${time}`)));
 * });
 * input.send("ebb");
 * input.advanceTo(5);
 * input.send("flood");
 * worker.step();
 * assert.deepEqual(seen, ["ebb@0", "flood@5"]);
 * ```
 */
export class InputHandle<D, T = number> implements Disposable {
  readonly #name: string;
  #feeds: UnorderedInput<readonly D[], T>[] = [];
  #lattice: Lattice<T> | undefined;
  #time: T | undefined;
  #state: "open" | "is closed" | "has been disposed of" = "open";

  /** Makes a handle that feeds nothing yet. */
  constructor({ name, lattice }: InputHandleOptions<T> = {}) {
    this.#name = inputName(name);
    this.#lattice = lattice;
  }

  /** The time of the records that follow. */
  get time(): T {
    return this.#time ?? this.#order.minimum;
  }

  /** The records sent from now on, as a stream of an outermost scope that is being built. */
  toStream(scope: Scope<T>): RecordStream<D, T> {
    this.#requireOpen("attach");
    const { lattice, worker, dataflow } = scope;
    if (this.#time !== undefined) this.#lattice = this.#order;
    if (scope.parent || (this.#lattice ??= lattice).name !== lattice.name) {
      throw new TypeError(
        `Cannot attach "${this.#name}" to ${scope.description}: it needs an outermost scope whose times are ${this.#order.name}`,
      );
    }
    const feed = new UnorderedInput<readonly D[], T>(scope, { name: this.#name });
    feed.capability.downgrade(this.time);
    this.#feeds.push(feed);
    if (lattice as unknown === natural) {
      const catchUp = (time: number) => {
        if (this.#state === "open" && (this.time as number) < time) this.#move(time as T);
      };
      catchUp(worker.time);
      worker.reached(this.time as number);
      dataflow.clocked.push({ port: feed.capability.port as unknown as Port<number>, catchUp });
    }
    return feed.stream;
  }

  /** Sends a record at the handle's time. */
  send(record: D): void {
    const feeds = this.#live("send on"), own = copy(record);
    for (let i = 0; i < feeds.length; i++) feeds[i].output.give(feeds[i].capability, own);
  }

  /** Sends records at the handle's time: all of them or, if one is not data, none. */
  sendBatch(records: Iterable<D>): void {
    const feeds = this.#live("send on"), own = Array.from(records, (record) => copy(record));
    for (const { output, capability } of feeds) {
      for (const record of own) output.give(capability, record);
    }
  }

  /** Promises that no later record comes before `time`. */
  advanceTo(time: T): void {
    if (this.#feeds.length > 0) this.#live("advance");
    else this.#requireOpen("advance");
    const next = adopt(this.#order, time);
    if (!this.#order.lessEqual(this.time, next)) {
      throw new RangeError(
        `Cannot advance "${this.#name}" to ${show(time)}: it is already at ${show(this.time)}`,
      );
    }
    this.#move(next);
  }

  /** Promises that no more records come. */
  close(): void {
    if (this.#state === "is closed") return;
    this.#requireOpen("close");
    this.#state = "is closed";
    for (const feed of this.#feeds.splice(0)) feed.capability.release();
  }

  /** Unless it is closed: drops its unsent records and leaves its dataflows incomplete for good. */
  dispose(): void {
    if (this.#state !== "open") return;
    this.#state = "has been disposed of";
    for (const feed of this.#feeds.splice(0)) feed.dispose();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  get #order(): Lattice<T> {
    return this.#lattice ?? natural as unknown as Lattice<T>;
  }

  #move(time: T): void {
    this.#time = time;
    for (const { capability } of this.#feeds) {
      const { retired, scope } = capability.port.operator;
      if (retired) continue;
      capability.downgrade(time);
      if (scope.lattice as unknown === natural) scope.worker.reached(time as number);
    }
  }

  #requireOpen(action: string): void {
    if (this.#state !== "open") {
      throw new Error(`Cannot ${action} "${this.#name}": it ${this.#state}`);
    }
  }

  // The feeds of the dataflows that still run. Records must never vanish, so there must be one.
  #live(action: string): UnorderedInput<readonly D[], T>[] {
    this.#requireOpen(action);
    const feeds = this.#feeds;
    if (feeds.length === 0) {
      throw new Error(`Cannot ${action} "${this.#name}": it feeds no dataflow (call toStream)`);
    }
    if (feeds.every(isLive)) return feeds;
    if (!feeds.some(isLive)) {
      feeds[0].stream.scope.dataflow.requireUsable(`${action} "${this.#name}"`);
    }
    return this.#feeds = feeds.filter(isLive);
  }
}

function isLive<C, T>(feed: UnorderedInput<C, T>): boolean {
  return !feed.capability.port.operator.retired;
}

/**
 * Feeds messages at any times that the caller holds capabilities for, in any order. Commits do not
 * advance it. Its stream ends when `capability`, and all made from it, have been released.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { probe, UnorderedInput, Worker } from "@tideline/dataflow/timely";
 *
 * using worker = new Worker();
 * const { input, seen } = worker.dataflow((scope) => {
 *   const input = new UnorderedInput<readonly string[]>(scope);
 *   return { input, seen: probe(input.stream) };
 * });
 * const late = input.capability.delayed(7);
 * input.send(late, ["flood"]);
 * input.send(input.capability, ["ebb"]);
 * input.capability.release();
 * worker.step();
 * assert.deepEqual(seen.frontier.elements, [7]);
 * ```
 */
export class UnorderedInput<C, T = number> implements Disposable {
  /** The first capability, at the minimum time. */
  readonly capability: Capability<T>;
  /** The output behind it, which sends without copying. */
  readonly output: OperatorOutput<C, T>;
  #disposed = false;

  /** Adds an input to a scope that is being built. */
  constructor(scope: Scope<T>, { name = "unordered input" }: { readonly name?: string } = {}) {
    const builder = new OperatorBuilder(scope, name);
    this.output = builder.newOutput();
    this.capability = this.output.capability();
    builder.build(() => {});
    scope.dataflow.peers?.addInput(this.output.port as Port<unknown>);
  }

  /** What has been sent. */
  get stream(): Stream<C, T> {
    return this.output.stream;
  }

  /** Sends a message at a capability's time. An array is copied; other containers are handed over. */
  send(capability: Capability<T>, data: C): void {
    this.#requireOpen();
    this.output.send(capability, Array.isArray(data) ? copy(data) : data);
  }

  /** Sends a copy of one record at a capability's time. */
  give<D>(
    this: UnorderedInput<readonly D[], T>,
    capability: Capability<T>,
    record: NoInfer<D>,
  ): void {
    this.#requireOpen();
    this.output.give(capability, copy(record));
  }

  /** Unless all capabilities were released: drops unsent messages and stays incomplete for good. */
  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    const { output } = this, { port } = output;
    if (port.operator.retired || !output.hasCapabilities) return;
    // Counts that nothing owns, so that releasing the capabilities afterwards completes nothing.
    for (const time of port.counts.frontier) port.count(time, 1);
    output.discard();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  #requireOpen(): void {
    if (this.#disposed) {
      throw new Error(
        `Cannot send on "${this.output.port.operator.name}": it has been disposed of`,
      );
    }
  }
}
