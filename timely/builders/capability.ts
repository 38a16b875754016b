/**
 * Checked rights to send. Invariant: each live `Capability` is one count at its time on its output,
 * and a new one is made only from a right that is still good, at a time that the right allows. So
 * no operator built from these can send behind a frontier.
 *
 * @module
 */

import { minimalOf } from "../../lattice/minimal.ts";
import { adopt } from "../../lattice/shape.ts";
import { show } from "../../data/values/mod.ts";
import type { InputPort, OutputPort } from "../graph/port.ts";
import { graphOf } from "../graph/dataflow.ts";
import { locationOf } from "../progress/location.ts";
import { Resource } from "../../data/resource.ts";

/** What lets an operator send at a time: a capability, or the time of a message just read. */
export type Right<T> = Capability<T> | InputCapability<T>;

/** @internal An output, as capabilities name it. */
export interface HasPort<T> {
  /** Its place in the progress graph. */
  readonly port: OutputPort<unknown, T>;
}

function nameOf<T>(port: OutputPort<unknown, T>): string {
  const { name, outputs } = port.operator;
  return outputs.length === 1 ? `"${name}"` : `output ${outputs.indexOf(port)} of "${name}"`;
}

/** The right to send on one output at a time or later. The time stays incomplete while it is held. */
export class Capability<T = number> extends Resource {
  /** The output that it is for. */
  readonly port: OutputPort<unknown, T>;
  #time: T;
  #state: "held" | "released" | "disposed of" = "held";

  /** Made by operator builders and from other capabilities. */
  constructor(port: OutputPort<unknown, T>, time: T) {
    super();
    this.port = port;
    this.#time = time;
    locationOf(port).capabilities++;
    this.#count(time, 1);
  }

  /** The earliest time that it can send at. */
  get time(): T {
    return this.#time;
  }

  /** Whether it has been neither released nor disposed of. */
  get held(): boolean {
    return this.#state === "held";
  }

  /** A new capability at `time`, by default its own. It throws for a time that is not later. */
  delayed(time: T = this.#time): Capability<T> {
    this.require("delay a capability of", this.port, time);
    return new Capability(this.port, adopt(this.port.lattice, time));
  }

  /** The same as `delayed`, but `undefined` for a time that is not at or after its own. */
  tryDelayed(time: T): Capability<T> | undefined {
    return this.#allows(time) ? this.delayed(time) : undefined;
  }

  /** Moves it forward to `time`. */
  downgrade(time: T): void {
    this.require("downgrade a capability of", this.port, time);
    const old = this.#time;
    this.#count(this.#time = adopt(this.port.lattice, time), 1);
    this.#count(old, -1);
  }

  /** The same as `downgrade`, but it tells whether `time` was at or after its own. */
  tryDowngrade(time: T): boolean {
    if (!this.#allows(time)) return false;
    this.downgrade(time);
    return true;
  }

  /** Gives it up, so that its time can complete. Doing so twice is harmless. */
  release(): void {
    if (this.#state !== "held") return;
    this.#state = "released";
    locationOf(this.port).capabilities--;
    this.#count(this.#time, -1);
  }

  /**
   * In its operator's logic, the same as `release`. Anywhere else an exception may be unwinding
   * unseen, so unless it was released its time stays incomplete for good.
   */
  dispose(): void {
    const { operator } = this.port, { state } = operator.dataflow;
    if (operator.running || state === "building") this.release();
    else if (this.#state === "held") this.#state = "disposed of";
  }

  /** Throws unless it allows `time` on `port`. */
  require(action: string, port: OutputPort<unknown, T>, time: T): void {
    const own = this.#time;
    if (port.operator.retired) {
      graphOf(port.operator.dataflow).requireUsable(`${action} ${nameOf(port)}`);
    }
    if (port !== this.port) {
      throw new TypeError(
        `Cannot ${action} ${nameOf(port)}: the capability at ${show(own)} is for ${
          nameOf(this.port)
        }`,
      );
    }
    if (this.#state !== "held") {
      throw new Error(
        `Cannot ${action} ${nameOf(port)}: the capability at ${show(own)} has been ${this.#state}`,
      );
    }
    if (time === own || this.#allows(time)) return;
    throw new RangeError(
      `Cannot ${action} ${nameOf(port)} to ${show(time)}: the capability is at ${show(own)}`,
    );
  }

  #allows(time: T): boolean {
    const { lattice } = this.port;
    lattice.validate?.(time);
    return lattice.lessEqual(this.#time, time);
  }

  #count(time: T, delta: number): void {
    const { operator } = this.port;
    if (operator.retired) return;
    this.port.count(time, delta);
    const { state } = operator.dataflow;
    if (!operator.running && state === "running") operator.activate();
  }
}

/** The right that comes with a message. It is good until the operator's logic returns. */
export class InputCapability<T = number> {
  /** The time of the message. */
  readonly time: T;
  readonly #input: InputPort<unknown, T>;
  readonly #run: number;

  /** Made by an operator's input, for the message that it has just read. */
  constructor(input: InputPort<unknown, T>) {
    this.time = input.time;
    this.#input = input;
    this.#run = input.operator.runs;
  }

  /** The output that it is for when none is named: the operator's only one. */
  get port(): OutputPort<unknown, T> {
    const { outputs, name } = this.#input.operator;
    if (outputs.length === 1) return outputs[0];
    throw new TypeError(
      `Cannot keep time ${
        show(this.time)
      } in "${name}": it has ${outputs.length} outputs, and none was named`,
    );
  }

  /** A capability at the message's time, to keep. An operator with several outputs names one. */
  retain(output: HasPort<T> = this): Capability<T> {
    return this.delayed(this.time, output);
  }

  /** A capability at `time`, which the path from this input to the output must allow. */
  delayed(time: T, output: HasPort<T> = this): Capability<T> {
    const { port } = output;
    this.require("take a capability of", port, time);
    return new Capability(port, adopt(port.lattice, time));
  }

  /** Throws unless it allows `time` on `port`. */
  require(action: string, port: OutputPort<unknown, T>, time: T): void {
    const { operator, lattice } = this.#input, own = this.time;
    if (operator.runs !== this.#run || !operator.running) {
      throw new Error(
        `Cannot ${action} ${nameOf(port)}: the message at ${
          show(own)
        } was read in an earlier run (retain its capability)`,
      );
    }
    if (time !== own) lattice.validate?.(time);
    let earliest: (T | undefined)[] | undefined;
    for (const { input, summary } of locationOf(port).connections ?? []) {
      if (input !== this.#input) continue;
      const first = summary ? summary.resultsIn(own) : own;
      if (first !== undefined && lattice.lessEqual(first, time)) return;
      (earliest ??= []).push(first);
    }
    if (!earliest) {
      const input = `input ${operator.inputs.indexOf(this.#input)} of "${operator.name}"`;
      throw new TypeError(`Cannot ${action} ${nameOf(port)}: ${input} is not connected to it`);
    }
    const allowed = earliest.filter((first) => first !== undefined).map(show);
    throw new RangeError(
      `Cannot ${action} ${nameOf(port)} at ${show(time)}: a message at ${show(own)} allows ${
        allowed.length === 0 ? "no time" : `${allowed.join(" or ")} at the earliest`
      }`,
    );
  }
}

/** Capabilities of one output, of which it keeps the minimal ones. It owns what it is given. */
export class CapabilitySet<T = number> extends Resource {
  #members: Capability<T>[] = [];
  #port: OutputPort<unknown, T> | undefined;

  /** Starts with `capabilities`. */
  constructor(capabilities: Iterable<Capability<T>> = []) {
    super();
    for (const capability of capabilities) this.insert(capability);
  }

  /** The times that it holds, in sort order. */
  get times(): T[] {
    return this.#members.map(({ time }) => time).sort((a, b) => this.#port!.lattice.compare(a, b));
  }

  /** Adds a capability, and releases whichever are then not minimal. */
  insert(capability: Capability<T>): void {
    const { time } = capability, port = this.#port ??= capability.port;
    capability.require("add to the capability set of", port, time);
    if (this.#members.includes(capability)) return;
    if (this.#before(time)) return capability.release();
    for (const member of this.#members) {
      if (port.lattice.lessEqual(time, member.time)) member.release();
    }
    this.#members = [...this.#members.filter((member) => member.held), capability];
  }

  /** A new capability at `time`, which must be at or after a member. */
  delayed(time: T): Capability<T> {
    return this.tryDelayed(time) ?? this.#refuse("delay", [time]);
  }

  /** The same as `delayed`, but `undefined` if no member is at or before `time`. */
  tryDelayed(time: T): Capability<T> | undefined {
    return this.#before(time)?.delayed(time);
  }

  /** Holds the minimal ones of `times` in place of its members. With none, it releases all. */
  downgrade(times: Iterable<T>): void {
    const wanted = [...times];
    if (!this.tryDowngrade(wanted)) this.#refuse("downgrade", wanted);
  }

  /** The same as `downgrade`, but it changes nothing and returns false if a time is too early. */
  tryDowngrade(times: Iterable<T>): boolean {
    const wanted = [...times];
    if (!wanted.every((time) => this.#before(time))) return false;
    const next = this.#port
      ? minimalOf(this.#port.lattice, wanted).map((t) => this.delayed(t))
      : [];
    this.release();
    this.#members = next;
    return true;
  }

  /** Releases every member. */
  release(): void {
    for (const member of this.#members.splice(0)) member.release();
  }

  /** Disposes of every member. */
  dispose(): void {
    for (const member of this.#members.splice(0)) member.dispose();
  }

  #before(time: T): Capability<T> | undefined {
    const lattice = this.#port?.lattice;
    lattice?.validate?.(time);
    return this.#members.find((member) => member.held && lattice!.lessEqual(member.time, time));
  }

  #refuse(action: string, times: T[]): never {
    const owner = this.#port ? ` of ${nameOf(this.#port)}` : "";
    const list = (times: T[]) => `{${times.map(show).join(", ")}}`;
    throw new RangeError(
      `Cannot ${action} the capability set${owner} to ${list(times)}: it holds ${list(this.times)}`,
    );
  }
}
