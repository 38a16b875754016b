/**
 * Replays a capture of a collection, on any number of workers, in three operators.
 *
 * The reader sends each update to the worker that owns its record, whatever its weight, so that
 * repeats and conflicts always meet. There the filter passes on the new ones at once, and tells
 * every worker how many there were. Each worker's accountant also hears every statement, so each
 * works out the same frontier, which its reader then holds.
 *
 * The end of the sources takes the same two steps, behind all that came before it. An accountant
 * that has heard it from every filter knows that the frontier will move no further.
 *
 * @module
 */
import { requireOptions } from "../../data/options.ts";
import { Collection } from "../../operators/collection.ts";
import { ownerOf, toAll } from "../../timely/operators/exchange.ts";
import { Operator } from "../../timely/graph/operator.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Updates } from "../../trace/updates.ts";
import { Inlet, type Replaying } from "./inlet.ts";
import { checkStatement, Ledger } from "./ledger.ts";
import {
  type CaptureMessage,
  type Domains,
  frontierOf,
  requireMessage,
  type Statement,
  withDefaults,
} from "./message.ts";
import { admit, Repeats } from "./repeats.ts";
import type { InputPort, OutputPort } from "../../timely/graph/port.ts";

const END = "end";
type OrEnd<C> = C | typeof END;

class Reader<D, T, W> extends Inlet<CaptureMessage<D, T, W>, OrEnd<Updates<D, T, W>>, T> {
  readonly statements: OutputPort<Statement<T>, T> = this.addOutput();
  readonly #domains: Required<Domains<T, W>>;

  constructor(
    scope: Scope<T>,
    sources: Iterable<ReadableStream<CaptureMessage<D, T, W>>>,
    domains: Required<Domains<T, W>>,
  ) {
    super(scope, "replay", sources);
    this.#domains = domains;
  }

  protected accept(message: CaptureMessage<D, T, W>): void {
    requireMessage(message);
    const { held } = this.output;
    if (message.kind === "updates") {
      for (const part of admit(this.#domains, message.updates, held)) {
        this.output.send(part.times[0], part);
      }
    } else if (held.length > 0) {
      this.statements.send(held[0], checkStatement(this.scope.lattice, message));
    }
  }

  protected override ended(): void {
    const { held } = this.output;
    if (held.length > 0) this.output.send(held[0], END);
    else super.ended();
  }
}

class Filter<D, T, W> extends Operator<T> {
  readonly output: OutputPort<Updates<D, T, W>, T> = this.addOutput();
  readonly counts: OutputPort<OrEnd<number>, T> = this.addOutput();
  readonly #input: InputPort<OrEnd<Updates<D, T, W>>, T>;
  #readers = this.scope.worker.peers;
  #repeats: Repeats<D, T, W> = new Repeats(this.scope.lattice);

  constructor(reader: Reader<D, T, W>) {
    super(reader.scope, "replay");
    this.#input = this.addInput(reader.output.stream, byRecord);
  }

  run(): void {
    const input = this.#input;
    for (let updates; (updates = input.next());) {
      if (updates === END) {
        if (--this.#readers === 0) this.counts.send(input.time, END);
        continue;
      }
      const fresh = this.#repeats.add(updates);
      if (fresh) {
        this.output.send(input.time, fresh);
        this.counts.send(input.time, fresh.length);
      }
      if (this.budget.spend(updates.length)) return this.activate();
    }
    this.#repeats.take(input.frontier);
  }

  override get rows(): number {
    return this.#repeats.length;
  }

  override release(): void {
    this.#repeats = new Repeats(this.scope.lattice);
  }
}

class Accountant<D, T, W> extends Operator<T> {
  readonly #ledger: Ledger<T>;
  readonly #reader: Reader<D, T, W>;
  readonly #statements: InputPort<Statement<T>, T>;
  readonly #counts: InputPort<OrEnd<number>, T>;
  #filters = this.scope.worker.peers;

  constructor(reader: Reader<D, T, W>, filter: Filter<D, T, W>, from: readonly T[]) {
    super(reader.scope, "replay");
    this.#ledger = new Ledger(this.scope.lattice, from);
    this.#reader = reader;
    this.#statements = this.addInput(reader.statements.stream, toAll);
    this.#counts = this.addInput(filter.counts.stream, toAll);
    reader.hold(from);
  }

  run(): void {
    const ledger = this.#ledger, counts = this.#counts;
    for (let count; (count = counts.next());) {
      if (count !== END) ledger.arrived(counts.time, count);
      else if (--this.#filters === 0) this.#reader.external = false;
    }
    for (let statement; (statement = this.#statements.next());) ledger.state(statement);
    this.#reader.hold(ledger.frontier());
  }
}

function byRecord<D, T, W>(updates: OrEnd<Updates<D, T, W>>, peers: number) {
  if (updates === END) return toAll<OrEnd<Updates<D, T, W>>>(END, peers);
  const owners = Array.from(
    { length: updates.length },
    (_, i) => ownerOf(updates.record(i), peers),
  );
  return updates.partition(peers, owners);
}

/** A collection that is being replayed. */
export interface Replay<D, T, W> extends Replaying<T> {
  /** The captured collection. */
  readonly collection: Collection<D, T, W>;
}

/** Settings of {@linkcode replay}. */
export interface ReplayOptions<T, W> extends Pick<Domains<T, W>, "weights"> {
  /** The frontier that the capture starts at; earlier times are ignored. Default: the least time. */
  readonly from?: readonly T[];
}

/**
 * Brings a captured collection into a dataflow. The sources, over all workers, hold the messages
 * of one capture in any order, split in any way and repeated any number of times. A source that
 * fails, or two weights for one record and time, fail the dataflow.
 *
 * @example
 * ```ts
 * import { Input, Worker } from "@tideline/dataflow";
 * import { capture, replay } from "@tideline/dataflow/io";
 * import assert from "node:assert/strict";
 *
 * using worker = new Worker();
 * const { words, messages } = worker.dataflow((scope) => {
 *   const words = new Input<string>(scope);
 *   return { words, messages: capture(words.collection) };
 * });
 * const view = worker.dataflow((scope) => replay(scope, [messages]).collection.view());
 * words.insert("tide");
 * await worker.commitAsync();
 * assert.deepEqual([...view.entries()], [["tide", 1]]);
 * ```
 */
export function replay<D, T = number, W = number>(
  scope: Scope<T>,
  sources: Iterable<ReadableStream<CaptureMessage<D, T, W>>>,
  options: ReplayOptions<T, W> = {},
): Replay<D, T, W> {
  requireOptions("replay", options, ["from", "lattice", "weights"]);
  const domains = withDefaults({ lattice: scope.lattice, weights: options.weights });
  const from = frontierOf(scope.lattice, options.from);
  const reader = new Reader(scope, sources, domains);
  const filter = new Filter(reader);
  new Accountant(reader, filter, from);
  const flow = { stream: filter.output.stream, weights: domains.weights, settled: true };
  return reader.controls({ collection: new Collection(flow) });
}
