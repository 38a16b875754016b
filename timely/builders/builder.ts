import { requireOptions } from "../../data/options.ts";
import type { Summary } from "../../lattice/summary.ts";
import { show } from "../../data/values/mod.ts";
import { entryOf, Operator } from "../graph/operator.ts";
import { requireScope, type Scope } from "../graph/scope.ts";
import { linksOf, type Stream } from "../graph/stream.ts";
import { Activator } from "./activator.ts";
import type { HasPort } from "./capability.ts";
import { Notificator } from "./notificator.ts";
import { type FrontierInterest, OperatorInput, OperatorOutput } from "./ports.ts";
import type { Connection, Exchange, InputPort, OutputPort, Port } from "../graph/port.ts";
import { graphOf } from "../graph/dataflow.ts";
import { locationOf } from "../progress/location.ts";

/** @internal Settings of an operator's input. */
export interface OperatorInputOptions<C, T> {
  /** How messages are shared out between workers; by default each stays where it is. */
  readonly exchange?: Exchange<C, T>;
  /** When a move of its frontier makes the operator run; by default "always". */
  readonly interest?: FrontierInterest;
  /** The outputs that it leads to; by default all so far, at unchanged times. One may repeat. */
  readonly connections?: readonly { output: HasPort<T>; summary?: Summary<T> }[];
}

/** @internal Settings of an operator's output. */
export interface OperatorOutputOptions<T> {
  /** The inputs that lead to it; by default all so far, at unchanged times. One may repeat. */
  readonly connections?: readonly {
    input: { readonly port: Port<T> };
    summary?: Summary<T>;
  }[];
}

const INTERESTS: readonly unknown[] = ["always", "ifCapability", "never"];

// Calls of the logic in one run, so that a step ends even if its news does not.
const CALLS = 64;

class Built<T> extends Operator<T> {
  readonly readers: OperatorInput<unknown, T>[] = [];
  readonly writers: OperatorOutput<unknown, T>[] = [];
  readonly cleanups: (() => void)[] = [];
  // Notificators that have taken requests since they were last served.
  readonly owed = new Set<{ readonly isDue: boolean }>();
  logic: (() => unknown) | undefined;
  // Unlike an activation, a run that is owed keeps a commit waiting, even for a sink.
  #owesRun = true;
  readonly #entry = entryOf(this);
  #sawEnd = false;

  run(activated: boolean): void {
    const { logic, readers, writers } = this;
    if (!logic) throw new Error("Its builder's build was never called");
    let due = activated || this.#owesRun || this.#hasNews();
    this.#owesRun = false;
    for (let call = 1; due; call++) {
      this.owed.clear();
      const closed = this.#isClosed();
      this.#entry.unfinished = logic() === true;
      if (this.retired) return;
      this.#sawEnd = closed;
      for (let i = 0; i < readers.length; i++) readers[i].endCall();
      due = this.#hasNews() || (this.owed.size > 0 && [...this.owed].some(({ isDue }) => isDue));
      if (due && (call === CALLS || this.budget.spend(1))) {
        this.#owesRun = this.#entry.unfinished = true;
        this.#entry.dataflow.mark(this.#entry.index);
        break;
      }
    }
    for (let i = 0; i < writers.length; i++) writers[i].flush();
  }

  override release(): void {
    this.logic = undefined;
    for (const writer of this.writers) writer.discard();
    for (const cleanup of this.cleanups.splice(0)) this.#entry.dataflow.scheduler.attempt(cleanup);
  }

  #isClosed(): boolean {
    return this.inputs.every((input) => input.frontier.length === 0);
  }

  #hasNews(): boolean {
    const holding = this.writers.some((writer) => writer.hasCapabilities);
    if (this.readers.some((reader) => reader.hasNews(holding))) return true;
    // Whatever its interest, it runs once with every input closed.
    return !this.#sawEnd && this.#isClosed();
  }
}

/**
 * Builds an operator with any number of inputs and outputs, whose every send is checked against a
 * capability. `unary`, `binary`, `source` and `sink` are its common shapes.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { inspect, OperatorBuilder, toStream, Worker } from "@tideline/dataflow/timely";
 *
 * using worker = new Worker();
 * const seen: number[] = [];
 * worker.dataflow((scope) => {
 *   const stream = toStream(scope, ["ebb", "flood"]);
 *   const builder = new OperatorBuilder(scope, "lengths");
 *   const input = builder.newInput(stream);
 *   const output = builder.newOutput<readonly number[]>();
 *   builder.build(() => {
 *     input.forEach((capability, words) => output.send(capability, words.map((w) => w.length)));
 *   });
 *   output.stream.pipe(inspect((length) => seen.push(length)));
 * });
 * worker.step();
 * assert.deepEqual(seen, [3, 5]);
 * ```
 */
export class OperatorBuilder<T = number> {
  readonly #operator: Built<T>;
  #activator: Activator | undefined;

  /** Starts an operator in a scope that is being built. Its input streams must exist already. */
  constructor(readonly scope: Scope<T>, readonly name: string) {
    this.#operator = new Built(scope, name);
    entryOf(this.#operator).activated = false;
  }

  /** Its number in its dataflow's graph, the same on every worker. */
  get id(): number {
    return this.#operator.node.id;
  }

  /** Adds an input that reads `stream`. */
  newInput<C>(stream: Stream<C, T>, options: OperatorInputOptions<C, T> = {}): OperatorInput<C, T> {
    requireOptions(`add an input to "${this.name}"`, options, [
      "exchange",
      "interest",
      "connections",
    ]);
    const operator = this.#open("add an input to"), { interest = "always" } = options;
    if (!INTERESTS.includes(interest)) {
      throw new TypeError(
        `Cannot add an input to "${this.name}": its interest ${show(interest)} is none of ${
          show(INTERESTS)
        }`,
      );
    }
    requireScope(this.scope, stream.scope, this.name);
    if (linksOf(stream).some(({ from }) => from.schedule.index >= entryOf(operator).index)) {
      throw new TypeError(
        `Cannot add an input to "${this.name}": the stream from "${stream.node.name}" was made after the builder (make it first, or use feedback for a cycle)`,
      );
    }
    const input = new OperatorInput(operator.addInput(stream, options.exchange), interest);
    const reader = input as OperatorInput<unknown, T>;
    const connections: NonNullable<typeof options.connections> = options.connections ??
      operator.writers.map((output) => ({ output }));
    for (const { output, summary } of connections) this.#connect(reader.port, output.port, summary);
    operator.readers.push(reader);
    return input;
  }

  /** Adds an output. */
  newOutput<C>(options: OperatorOutputOptions<T> = {}): OperatorOutput<C, T> {
    requireOptions(`add an output to "${this.name}"`, options, ["connections"]);
    const operator = this.#open("add an output to");
    const output = new OperatorOutput<C, T>(operator.addOutput([]));
    const connections: NonNullable<typeof options.connections> = options.connections ??
      operator.readers.map((input) => ({ input }));
    for (const { input, summary } of connections) {
      this.#connect(input.port as InputPort<unknown, T>, output.port, summary);
    }
    operator.writers.push(output as OperatorOutput<unknown, T>);
    return output;
  }

  /** Wakes the operator. Once one is taken, `commitAsync` waits for the times that it holds. */
  activator(): Activator {
    if (this.#activator) return this.#activator;
    const activator = this.#activator = new Activator(this.#operator as Operator<unknown>);
    this.#operator.external = true;
    this.onRelease(() => activator.cancelTimers());
    return activator;
  }

  /** Tells when times are complete on `inputs`: by default all of the operator's. */
  notificator<S = undefined>(
    inputs: readonly Pick<OperatorInput<unknown, T>, "isComplete">[] = this.#operator.readers,
  ): Notificator<T, S> {
    return new Notificator(this.#operator, inputs, this.#operator.owed);
  }

  /** Calls `cleanup` once, when the operator retires or its dataflow fails or is disposed of. */
  onRelease(cleanup: () => void): void {
    if (this.#operator.retired) cleanup();
    else this.#operator.cleanups.push(cleanup);
  }

  /**
   * Sets the logic. It runs at first, on messages, on frontier moves of interest, on activation,
   * and once after every input has closed. If it returns `true`, the operator stays alive even
   * with closed inputs and no capability.
   */
  build(logic: () => unknown): void {
    const operator = this.#open("build");
    if (typeof logic !== "function") {
      throw new TypeError(`Cannot build "${this.name}": ${show(logic)} is not a function`);
    }
    operator.logic = () => {
      const result = logic();
      if (!(result instanceof Promise)) return result;
      throw new TypeError("Its logic returned a promise: await outside it, and use an activator");
    };
  }

  #open(action: string): Built<T> {
    const operator = this.#operator;
    graphOf(operator.dataflow).requireBuilding(`${action} "${this.name}"`);
    if (operator.logic) throw new Error(`Cannot ${action} "${this.name}": it is already built`);
    return operator;
  }

  #connect(input: InputPort<unknown, T>, port: OutputPort<unknown, T>, summary?: Summary<T>) {
    const stranger = [input, port].find(({ operator }) => operator !== this.#operator);
    if (stranger) {
      throw new TypeError(
        `Cannot connect the ports of "${this.name}": one belongs to "${stranger.operator.name}"`,
      );
    }
    (locationOf(port).connections as Connection<T>[]).push({ input, summary });
  }
}
