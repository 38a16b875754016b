/**
 * The operator behind a capture's `ReadableStream`.
 *
 * A step cannot wait for a reader, so messages are queued. Once the backlog is past its mark, the
 * outlet pushes back in every way that a driver can feel: replays upstream stop reading, `ready`
 * is pending, and the next time to complete is held, so that `commitAsync` waits and `commit`
 * throws. A driver that ignores all of those fails the dataflow; the queue is never unbounded.
 *
 * @module
 */
import { type Minimal, NO_TIMES, sameFrontier } from "../../lattice/minimal.ts";
import { show } from "../../data/values/show.ts";
import { Operator } from "../../timely/graph/operator.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { type Brake, Inlet } from "./inlet.ts";
import type { Exchange, InputPort, OutputPort } from "../../timely/graph/port.ts";

/** Limits on a capture's queue. */
export interface BacklogOptions {
  /** How many records may wait for the reader before the capture pushes back. Default: 2^20. */
  readonly highWaterMark?: number;
}

/** A capture in progress. Cancelling it drops its queue, and the dataflow carries on. */
export interface Capture<M> extends ReadableStream<M> {
  /** Resolves when the backlog is under its mark. Those who call `worker.step` await this. */
  readonly ready: Promise<void>;
  /** Ends the stream cleanly after what has been captured so far, leaving it incomplete. */
  stop(): void;
}

/** What a message costs beside its records, so that empty ones count too. */
const MESSAGE_COST = 8;
/** How many marks' worth may still come after a time is held. */
const OVERRUN = 4;

/** Queues messages of type `M` for a reader, as it reads a stream of `C`. */
export abstract class Outlet<M, C, T> extends Operator<T> implements Brake {
  readonly capture: Capture<M>;
  congestion: Promise<void> | undefined;
  readonly #input: InputPort<C, T>;
  readonly #output: OutputPort<never, T>;
  readonly #mark: number;
  #controller!: ReadableStreamDefaultController<M>;
  #relieve = () => {};
  // The oldest message is the last of `#leaving`, and the newest the last of `#entering`.
  #entering: [message: M, cost: number][] = [];
  #leaving: [message: M, cost: number][] = [];
  #backlog = 0;
  #frontier: Minimal<T>;
  /** The backlog at which it fails, once a time is held. */
  #ceiling = Infinity;
  #overMark = false;
  #wanted = false;
  #ending: (() => void) | undefined;

  constructor(stream: Stream<C, T>, options: BacklogOptions, exchange?: Exchange<C, T>) {
    super(stream.scope, "capture (waiting for its reader)");
    this.#mark = options.highWaterMark ?? 2 ** 20;
    if (!(this.#mark > 0)) {
      throw new RangeError(`Cannot capture: the highWaterMark ${show(this.#mark)} is not positive`);
    }
    this.#input = this.addInput(stream, exchange);
    this.#output = this.addOutput();
    this.#frontier = this.scope.start;
    this.external = true;
    this.capture = this.#open();
    Inlet.attach(this.node, this);
  }

  /** Handles a message of the stream. */
  protected abstract accept(data: C, time: T): void;

  /** Handles a move of the stream's frontier, after the messages that it completes. */
  protected abstract advance(from: Minimal<T>, to: Minimal<T>): void;

  run(): void {
    const input = this.#input, from = this.#frontier;
    for (let data; (data = input.next()) !== undefined;) this.accept(data, input.time);
    if (!this.congestion) this.#output.hold(NO_TIMES);
    if (this.#backlog > this.#ceiling) {
      throw new RangeError(
        `Cannot capture more: ${this.#backlog} records wait for the reader (await the capture's ready)`,
      );
    }
    if (sameFrontier(input.lattice, from, input.frontier)) return;
    this.advance(from, this.#frontier = input.frontier);
    // The interval that crosses the mark goes through, so that no single commit is too large.
    if (this.#overMark && this.#ceiling === Infinity) {
      this.#output.hold(from);
      this.#ceiling = this.#backlog + OVERRUN * this.#mark;
    }
    this.#overMark = this.congestion !== undefined;
    if (this.#frontier.length === 0) this.capture.stop();
  }

  /** Queues a message of `records` records, unless the stream has ended. */
  enqueue(message: M, records: number): void {
    if (this.#ending) return;
    this.#entering.push([message, records + MESSAGE_COST]);
    this.#backlog += records + MESSAGE_COST;
    this.#deliver();
    if (this.#backlog > this.#mark) {
      this.congestion ??= new Promise((resolve) => this.#relieve = resolve);
    }
  }

  /** Ends the stream with an error, after what has been captured so far. */
  protected fail(cause: Error): void {
    const error = new Error(`Cannot finish a capture: ${cause.message}`, { cause });
    this.#end(() => this.#controller.error(error));
  }

  override get rows(): number {
    return this.#backlog;
  }

  override release(): void {
    const { failure, name } = this.dataflow;
    const cause = failure ? `failed. ${failure.message}` : "was disposed of before it finished";
    this.#end(() =>
      this.#controller.error(
        new Error(`Cannot finish a capture: dataflow "${name}" ${cause}`, { cause: failure }),
      )
    );
  }

  #open(): Capture<M> {
    const readable = new ReadableStream<M>({
      start: (controller) => void (this.#controller = controller),
      pull: () => {
        this.#wanted = true;
        this.#deliver();
      },
      cancel: () => {
        this.#entering = [];
        this.#leaving = [];
        this.#backlog = 0;
        this.#ending = () => {};
        this.#ease();
      },
    }, { highWaterMark: 0 });
    return Object.defineProperties(readable, {
      ready: { get: () => this.congestion ?? Promise.resolve() },
      stop: { value: () => this.#end(() => this.#controller.close()) },
    }) as Capture<M>;
  }

  #end(ending: () => void): void {
    if (this.#ending) return;
    this.#ending = ending;
    this.#ease();
    this.#deliver();
  }

  #deliver(): void {
    if (!this.#wanted) return;
    if (this.#leaving.length === 0) this.#leaving = this.#entering.splice(0).reverse();
    const next = this.#leaving.pop();
    if (!next && !this.#ending) return;
    this.#wanted = false;
    if (!next) return this.#ending!();
    this.#backlog -= next[1];
    if (this.#backlog <= this.#mark) this.#ease();
    this.#controller.enqueue(next[0]);
  }

  #ease(): void {
    if (!this.congestion) return;
    this.congestion = undefined;
    this.#overMark = false;
    this.#ceiling = Infinity;
    this.#relieve();
    this.activate();
  }
}
