import type { Lattice } from "../../lattice/lattice.ts";
import type { Minimal } from "../../lattice/minimal.ts";
import { natural } from "../../lattice/natural.ts";
import { requireOptions } from "../../data/options.ts";
import { copy } from "../../data/values/mod.ts";
import { OperatorBuilder } from "../builders/builder.ts";
import type { Capability } from "../builders/capability.ts";
import { MESSAGE_LENGTH, type OperatorOutput, type RecordStream } from "../builders/ports.ts";
import type { Scope } from "../graph/scope.ts";
import type { Stream } from "../graph/stream.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";
import { InputClock, TimedInput } from "./clock.ts";
import { Boundary, Source } from "./source.ts";
import type { UndoLog } from "./undo_log.ts";
import { graphOf } from "../graph/dataflow.ts";
import { locationOf } from "../progress/location.ts";
import { Resource } from "../../data/resource.ts";

/** Settings of an {@linkcode InputHandle}. */
export interface InputHandleOptions<T> {
  /** Its name in errors and diagnostics. */
  readonly name?: string;
  /** The order of its times; by default that of the first scope it feeds, and `natural` until then. */
  readonly lattice?: Lattice<T>;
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
export class InputHandle<D, T = number> extends TimedInput<T> {
  readonly #clock: InputClock<T>;
  #isOrdered: boolean;

  /** Makes a handle that feeds nothing yet. */
  constructor(options: InputHandleOptions<T> = {}) {
    requireOptions("make an input handle", options, ["name", "lattice"]);
    const { name, lattice } = options;
    const order = lattice ?? natural as unknown as Lattice<T>;
    const clock = new InputClock(name ? `input "${name}"` : "input", order, order.minimum);
    super(clock);
    this.#clock = clock;
    this.#isOrdered = lattice !== undefined;
  }

  /** The records sent from now on, as a stream of an outermost scope that is being built. */
  toStream(scope: Scope<T>): RecordStream<D, T> {
    const clock = this.#clock, { lattice } = scope;
    clock.requireOpen("attach");
    if (!this.#isOrdered && clock.time === 0) {
      [clock.lattice, clock.time] = [lattice, lattice.minimum];
    }
    if (scope.parent || clock.lattice.name !== lattice.name) {
      throw new TypeError(
        `Cannot attach ${clock.name} to ${scope.description}: it needs an outermost scope whose times are ${clock.lattice.name}`,
      );
    }
    this.#isOrdered = true;
    return new RecordSource<D, T>(scope, clock).output.stream;
  }

  /** Sends a record at the handle's time. */
  send(record: D): void {
    this.#give(copy(record));
  }

  /** Sends records at the handle's time: all of them or, if one is not data, none. */
  sendBatch(records: Iterable<D>): void {
    for (const record of Array.from(records, (record) => copy(record))) this.#give(record);
  }

  #give(record: D): void {
    const { name, outlets } = this.#clock;
    if (outlets.length === 0) {
      throw new Error(`Cannot send on ${name}: it feeds no dataflow (call toStream)`);
    }
    if (!(outlets as RecordSource<D, T>[]).every(isPrimed)) this.#clock.use("send on", true);
    for (const source of this.#clock.outlets as RecordSource<D, T>[]) source.give(record);
  }
}

class RecordSource<D, T> extends Source<readonly D[], T> {
  #records: D[] = [];

  give(record: D): void {
    if (this.#records.push(record) === MESSAGE_LENGTH) this.flush();
  }

  // A message has no time but the one that it is sent at.
  override move(frontier: Minimal<T>): void {
    this.flush();
    this.queue.push(new Boundary(frontier));
    super.move(frontier);
  }

  protected flush(): void {
    const records = this.#records;
    if (records.length === 0) return;
    this.queue.push(graphOf(this.dataflow).checker ? Object.freeze(records) : records);
    this.#records = [];
  }
}

function isPrimed({ primed }: { primed: boolean }): boolean {
  return primed;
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
export class UnorderedInput<C, T = number> extends Resource {
  /** The first capability, at the minimum time. */
  readonly capability: Capability<T>;
  /** The output behind it, which sends without copying. */
  readonly output: OperatorOutput<C, T>;
  readonly #undoLog: UndoLog;
  #epoch = -1;
  #disposed = false;

  /** Adds an input to a scope that is being built. */
  constructor(scope: Scope<T>, options: { readonly name?: string } = {}) {
    super();
    requireOptions("add an unordered input", options, ["name"]);
    const builder = new OperatorBuilder(scope, options.name ?? "unordered input");
    this.output = builder.newOutput();
    this.capability = this.output.capability();
    builder.build(() => {});
    graphOf(scope.dataflow).inputs.push({ discard: () => this.output.takeBack(0) });
    this.#undoLog = schedulerOf(scope.worker).undoLog;
    graphOf(scope.dataflow).peers?.addInput(this.output.port);
  }

  /** What has been sent. */
  get stream(): Stream<C, T> {
    return this.output.stream;
  }

  /** Sends a message at a capability's time. An array is copied; other containers are handed over. */
  send(capability: Capability<T>, data: C): void {
    this.#prepare();
    this.output.send(capability, Array.isArray(data) ? copy(data) : data);
  }

  /** Sends a copy of one record at a capability's time. */
  give<D>(
    this: UnorderedInput<readonly D[], T>,
    capability: Capability<T>,
    record: NoInfer<D>,
  ): void {
    this.#prepare();
    this.output.give(capability, copy(record));
  }

  /** Unless all capabilities were released: drops unsent messages and stays incomplete for good. */
  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    const { output } = this, { port } = output;
    if (port.operator.retired || !output.hasCapabilities) return;
    // Counts that nothing owns, so that releasing the capabilities afterwards completes nothing.
    for (const time of locationOf(port).counts.frontier) port.count(time, 1);
    output.discard();
  }

  #prepare(): void {
    if (this.#disposed) {
      throw new Error(
        `Cannot send on "${this.output.port.operator.name}": it has been disposed of`,
      );
    }
    const { depth, epoch, steps } = this.#undoLog;
    if (depth === 0 || epoch === this.#epoch) return;
    const kept = this.output.endMessage();
    steps.push(() => this.output.takeBack(kept));
    this.#epoch = epoch;
  }
}
