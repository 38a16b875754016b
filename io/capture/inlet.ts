import { type Minimal, NO_TIMES } from "../../lattice/minimal.ts";
import { withholdErrors } from "../../operators/errors/log.ts";
import { Operator } from "../../timely/graph/operator.ts";
import type { GraphNode, Scope } from "../../timely/graph/scope.ts";
import type { OutputPort } from "../../timely/graph/port.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";
import { upstream } from "../../data/walk.ts";

/** The controls of a replay. */
export interface Replaying<T> extends Disposable {
  /** The least times that are not yet complete. It is empty once the whole capture has come. */
  readonly frontier: readonly T[];
  /**
   * Steps the worker until the sources have ended and the dataflow is idle here. Throws if a source
   * or the dataflow fails. Sources that stop short leave `frontier` where they got to. A replay of
   * a collection waits for every worker's sources, and one of events for this worker's.
   */
  drain(options?: { readonly signal?: AbortSignal }): Promise<void>;
  /** Cancels the sources and declares that what has been replayed is all there is. */
  close(): void;
  /** Cancels the sources. Times that are incomplete stay so. */
  dispose(): void;
}

/** How many messages are read ahead of the worker. */
const READ_AHEAD = 16;

/** A capture downstream, whose backlog should pause reading. */
export interface Brake {
  /** Resolves when it can take more; undefined if it can now. */
  readonly congestion: Promise<void> | undefined;
}

/** An operator fed by any number of `ReadableStream`s, which it reads no faster than it runs. */
export abstract class Inlet<M, C, T> extends Operator<T> {
  /** Where it sends data, and holds the times that are incomplete. */
  readonly output: OutputPort<C, T> = this.addOutput();
  readonly #readers: ReadableStreamDefaultReader<M>[] = [];
  readonly #brakes: Brake[] = [];
  #arrived: [message: M, source: number][] = [];
  #reading: number;
  #failure: { error: unknown } | undefined;
  // The passes that a failure may still wait for.
  #grace = 1000;
  #quiet = 0;
  #stopped = false;
  #ended = false;
  #closed = false;
  #room: (() => void)[] = [];

  constructor(scope: Scope<T>, name: string, sources: Iterable<ReadableStream<M>>) {
    super(scope, name);
    for (const source of sources) this.#readers.push(source.getReader());
    this.#reading = this.#readers.length;
    this.external = true;
    graphOf(this.dataflow).peers?.addInput(this.output);
    this.#readers.forEach((reader, source) => this.#pump(reader, source));
  }

  /** Has every inlet upstream of `node` pause while `brake` is congested. */
  static attach(node: GraphNode, brake: Brake): void {
    for (const { operator } of upstream(node)) {
      if (operator instanceof Inlet) operator.#brakes.push(brake);
    }
  }

  /** Handles a message from the stream numbered `source`. */
  protected abstract accept(message: M, source: number): void;

  /** Runs once, after this worker's last message. It must see to it that `external` is cleared. */
  protected ended(): void {
    this.external = false;
  }

  run(): void {
    const arrived = this.#arrived;
    if (arrived.length > 0) {
      this.#arrived = [];
      for (const [message, source] of arrived) this.accept(message, source);
      this.#resume();
    }
    if (this.#failure) {
      // What came before a failure gets through the dataflow first, unless that never comes to rest.
      // What it holds moves on only after a run, so it takes two quiet runs to be sure.
      this.#quiet = arrived.length > 0 || graphOf(this.dataflow).busy ? 0 : this.#quiet + 1;
      if (this.#quiet < 2 && this.#grace-- > 0) return this.activate();
      throw this.#failure.error;
    }
    if (!this.#ended && (this.#reading === 0 || this.#stopped)) {
      this.#ended = true;
      this.ended();
    }
    if (this.#closed) { for (const output of this.outputs) output.hold(NO_TIMES); }
  }

  /** Its controls, with `more` added. */
  controls<X>(more: X): Replaying<T> & X {
    const frontier = () => this.#closed ? NO_TIMES : this.output.held;
    const dispose = () => this.#stop();
    return {
      ...more,
      get frontier() {
        return frontier();
      },
      drain: ({ signal } = {}) => this.#drain(signal),
      close: () => {
        graphOf(this.dataflow).requireUsable("close a replay");
        this.#stop();
        this.#closed = true;
        this.activate();
      },
      dispose,
      [Symbol.dispose]: dispose,
    };
  }

  /** Holds `frontier` on every output. Once that is empty, it stays so. */
  hold(frontier: Minimal<T>): void {
    if (this.#closed) return;
    this.#closed = frontier.length === 0;
    for (const output of this.outputs) output.hold(frontier);
  }

  async #drain(signal?: AbortSignal): Promise<void> {
    const dataflow = graphOf(this.dataflow), { worker, scheduler: { pacer } } = dataflow;
    // A row that fails at one time of the history may be gone by its end.
    const errors: (() => void)[] = [];
    while (true) {
      signal?.throwIfAborted();
      dataflow.requireUsable("finish a replay");
      withholdErrors(worker, errors);
      try {
        worker.step();
      } finally {
        withholdErrors(worker);
      }
      if (!dataflow.busy && !this.external) return errors.forEach((raise) => raise());
      await worker.park(signal);
      // Streams in memory never yield to the event loop, and neither would this.
      if (pacer.left <= 0) await pacer.yield();
    }
  }

  /** Stops reading, cancels the streams, and drops what the worker has not yet seen. */
  #stop(reason?: unknown): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.external = false;
    this.#arrived = [];
    this.#failure = undefined;
    this.#resume();
    // A stream that has failed rejects its cancellation, and nobody is left to tell.
    for (const reader of this.#readers) reader.cancel(reason).catch(() => {});
    this.activate();
    graphOf(this.dataflow).scheduler.unpark();
  }

  override release(): void {
    this.#stop(this.dataflow.failure);
  }

  async #pump(reader: ReadableStreamDefaultReader<M>, source: number): Promise<void> {
    try {
      while (!this.#stopped) {
        const { done, value } = await reader.read();
        if (done || this.#stopped) break;
        this.#arrived.push([value, source]);
        this.activate();
        if (this.#arrived.length >= READ_AHEAD) {
          await new Promise<void>((resolve) => this.#room.push(resolve));
        }
        for (const brake of this.#brakes) while (brake.congestion) await brake.congestion;
      }
    } catch (error) {
      if (!this.#stopped) this.#failure ??= { error };
    }
    this.#reading--;
    this.activate();
  }

  #resume(): void {
    for (const resolve of this.#room.splice(0)) resolve();
  }
}
