/**
 * An operator's inputs and outputs, as its own code sees them.
 *
 * @module
 */

import type { Lattice } from "../../lattice/lattice.ts";
import type { Minimal } from "../../lattice/minimal.ts";
import type { Summary } from "../../lattice/summary.ts";
import type { Operator } from "./operator.ts";
import type { Stream } from "./stream.ts";

/** Splits a message between workers: the part for each peer, or `undefined` for none. */
export type Exchange<C, T> = {
  split(data: C, peers: number, time: T): readonly (C | undefined)[];
}["split"];

/** @internal Sees a message as it is sent, and returns what to queue in its place, if anything. */
export type Receiver<C> = { receive(data: C): C | undefined }["receive"];

/** @internal A way from an input of an operator to one of its outputs. */
export interface Connection<T> {
  /** Where the way starts. */
  readonly input: InputPort<unknown, T>;
  /** The least that it advances a time by; by default, nothing. */
  readonly summary?: Summary<T>;
}

/** @internal An input or an output. */
export interface Port<T> {
  /** Its position among its dataflow's ports, the same on every worker. */
  readonly id: number;
  /** What it belongs to. */
  readonly operator: Operator<T>;
  /** The order of its times. */
  readonly lattice: Lattice<T>;
  /** The least times that can still be read from it, or sent on it. */
  readonly frontier: Minimal<T>;
}

/** An operator's queue of messages from one stream. */
export interface InputPort<C, T> extends Port<T> {
  /** The time of the message that `next` last returned. */
  readonly time: T;
  /** How many messages wait. */
  readonly queued: number;
  /** The next message, without taking it, if it is at `time`. */
  peekAt(time: T): C | undefined;
  /**
   * Takes the next message and sets `time`. The operator may send at that time until its run ends;
   * to send later it must hold the time on an output.
   */
  next(): C | undefined;
  /** Whether nothing more can arrive at or before `time`. */
  isComplete(time: T): boolean;
}

/** Where an operator sends messages, and holds the times that it may yet send at. */
export interface OutputPort<C, T> extends Port<T> {
  /** The stream that carries its messages. */
  readonly stream: Stream<C, T>;
  /** The times last given to `hold`. */
  readonly held: Minimal<T>;
  /** Sends a message, at a time not before one held or one read in this run. */
  send(time: T, data: C): void;
  /** Takes or gives up rights to send at `time`. */
  count(time: T, delta: number): void;
  /** Holds exactly `times`, in place of those given last. */
  hold(times: Minimal<T>): void;
}
