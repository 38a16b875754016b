import { type Frontier, frontierOf } from "../../lattice/frontier.ts";
import { isBeyond, type Minimal, sameFrontier } from "../../lattice/minimal.ts";
import { show } from "../../data/values/mod.ts";
import type { Stream } from "../graph/stream.ts";
import { Capability, InputCapability, type Right } from "./capability.ts";
import type { InputPort, OutputPort } from "../graph/port.ts";
import { locationOf } from "../progress/location.ts";
import { graphOf } from "../graph/dataflow.ts";

/** A stream whose messages are arrays of records. */
export type RecordStream<D, T = number> = Stream<readonly D[], T>;

/** @internal When a move of an input's frontier, with no message, makes the operator run. */
export type FrontierInterest = "always" | "ifCapability" | "never";

/** The most records that the library gathers into one message. */
export const MESSAGE_LENGTH = 1024;

/** How many records a message has, as far as it says. */
export function lengthOf(data: unknown): number {
  const length = (data as { length?: unknown } | null)?.length;
  return typeof length === "number" ? length : 1;
}

/** An input of a built operator. */
export class OperatorInput<C, T = number> {
  /** Its place in the progress graph. */
  readonly port: InputPort<C, T>;
  /** When a move of its frontier makes the operator run. */
  readonly interest: FrontierInterest;
  // What the logic knows: the frontier, whether it asked for it in this call, the messages left.
  #seen: Minimal<T>;
  #asked = false;
  #left = 0;
  #took = false;

  /** Made by an operator builder. */
  constructor(port: InputPort<C, T>, interest: FrontierInterest) {
    this.port = port;
    this.interest = interest;
    this.#seen = port.operator.scope.start;
  }

  /** Takes the next message, if there is one. It must not be changed: other readers share it. */
  next(): [capability: InputCapability<T>, data: C] | undefined {
    const { port } = this, { operator } = port;
    if (!operator.running) {
      throw new Error(`Cannot read an input of "${operator.name}": its logic is not running`);
    }
    const data = port.next();
    if (data === undefined) return undefined;
    this.#took = true;
    return [new InputCapability(port as InputPort<unknown, T>), data];
  }

  /** Handles the messages that wait. If the step's budget runs out, the rest come in a later run. */
  forEach(logic: (capability: InputCapability<T>, data: C) => void): void {
    for (let message = this.next(); message; message = this.next()) {
      logic(message[0], message[1]);
      if (this.port.operator.budget.spend(lengthOf(message[1]))) return;
    }
  }

  /** The least times of the messages still to be read. */
  get frontier(): Frontier<T> {
    return frontierOf(this.port.lattice, this.#ask());
  }

  /** Whether no message at or before `time` is still to be read. */
  isComplete(time: T): boolean {
    return !isBeyond(this.port.lattice, this.#ask(), time);
  }

  /** For the builder: whether the logic has news here, given whether it holds a capability. */
  hasNews(holding: boolean): boolean {
    const { port, interest } = this;
    if (port.queued > this.#left) return true;
    if (interest === "never" || (interest === "ifCapability" && !holding)) return false;
    return !sameFrontier(port.lattice, this.#seen, port.frontier);
  }

  /** For the builder: ends a call of the logic. Its own reading may have left it news. */
  endCall(): void {
    if (!this.#asked) this.#seen = this.port.frontier;
    this.#left = this.#took ? 0 : this.port.queued;
    this.#asked = this.#took = false;
  }

  #ask(): Minimal<T> {
    const { frontier, operator } = this.port;
    if (!operator.running) return frontier;
    this.#asked = true;
    return this.#seen = frontier;
  }
}

/**
 * An output of a built operator. What is sent from outside the operator's logic waits, and holds
 * its time, until the next step.
 */
export class OperatorOutput<C, T = number> {
  /** Its place in the progress graph. */
  readonly port: OutputPort<unknown, T>;
  // Each holds one count at its time. The last may be `#open`, which `give` still adds to.
  #waiting: { time: T; data: unknown }[] = [];
  #open: { time: T; data: unknown[] } | undefined;
  #sending = false;

  /** Made by an operator builder. */
  constructor(port: OutputPort<unknown, T>) {
    this.port = port;
  }

  /** What it sends. */
  get stream(): Stream<C, T> {
    return this.port.stream as Stream<C, T>;
  }

  /** A capability at the minimum time. It can be taken only while the dataflow is being built. */
  capability(): Capability<T> {
    const { port } = this;
    graphOf(port.operator.dataflow).requireBuilding(
      `take a first capability of "${port.operator.name}"`,
    );
    return new Capability(port, port.lattice.minimum);
  }

  /** Whether this worker holds any capability of it. */
  get hasCapabilities(): boolean {
    return locationOf(this.port).capabilities > 0;
  }

  /** Sends a message at the time of `right`. Readers share it, so it must not be changed later. */
  send(right: Right<T>, data: C): void {
    const { port } = this, { operator } = port, { time } = this.#check(right);
    if (data === undefined) {
      throw new TypeError(`Cannot send on "${operator.name}": a message cannot be undefined`);
    }
    this.#open = undefined;
    if (!operator.running || this.#sending || this.#waiting.length > 0) this.#wait({ time, data });
    else this.#emit(time, data);
  }

  /** Sends one record at the time of `right`. Records at one time are gathered into arrays. */
  give<D>(this: OperatorOutput<readonly D[], T>, right: Right<T>, record: NoInfer<D>): void {
    const { time } = this.#check(right), open = this.#open;
    if (open?.time === time && open.data.length < MESSAGE_LENGTH) open.data.push(record);
    else this.#wait(this.#open = { time, data: [record] });
  }

  /** For the builder: sends what waits, as far as the budget allows. */
  flush(): void {
    const waiting = this.#waiting, { port } = this, { operator } = port;
    if (waiting.length === 0) return;
    this.#open = undefined;
    // A stage downstream may feed this output again; that waits for the next run.
    const count = waiting.length;
    let sent = 0;
    while (sent < count && waiting === this.#waiting) {
      const { time, data } = waiting[sent++];
      this.#emit(time, data);
      port.count(time, -1);
      if (operator.budget.spend(lengthOf(data))) break;
    }
    waiting.splice(0, sent);
    if (waiting.length > 0) operator.activate();
  }

  /** Has the next record start a new message, and returns how many messages wait. */
  endMessage(): number {
    this.#open = undefined;
    return this.#waiting.length;
  }

  /** Drops the messages that wait, but for the first `kept`, as if they had never been sent. */
  takeBack(kept: number): void {
    this.#open = undefined;
    for (const { time } of this.#waiting.splice(kept)) this.port.count(time, -1);
  }

  /** Drops what waits to be sent. Its times stay incomplete for good. */
  discard(): void {
    this.#waiting = [];
    this.#open = undefined;
  }

  #check(right: Right<T>): Right<T> {
    if (!(right instanceof Capability || right instanceof InputCapability)) {
      throw new TypeError(
        `Cannot send on "${this.port.operator.name}": ${show(right)} is not a capability`,
      );
    }
    right.require("send on", this.port, right.time);
    return right;
  }

  #wait(message: { time: T; data: unknown }): void {
    // A change of count from outside a run also has the operator visited.
    this.port.count(message.time, 1);
    this.#waiting.push(message);
    if (this.#sending) this.port.operator.activate();
  }

  #emit(time: T, data: unknown): void {
    if (graphOf(this.port.operator.dataflow).checker && Array.isArray(data)) Object.freeze(data);
    this.#sending = true;
    this.port.send(time, data);
    this.#sending = false;
  }
}
