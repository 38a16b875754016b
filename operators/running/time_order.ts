/**
 * Hands an operator its input one time after another, where times are totally ordered.
 *
 * Invariant: the operator has absorbed all updates before the open time and some at it. Updates are
 * absorbed as soon as nothing earlier can arrive, so a time's updates are never all held at once.
 *
 * On one worker and outside loops, that is mostly inside the sender's call, and the message is never
 * queued or counted. This is safe because the operator's frontier moves only after its own run, and
 * that run holds the open time.
 *
 * @module
 */

import type { Lattice } from "../../lattice/lattice.ts";
import { isBeyond, meetFrontiers, type Minimal, NO_TIMES } from "../../lattice/minimal.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Allowance } from "../../timely/scheduler/budget.ts";
import { blame } from "../../timely/errors.ts";
import { entryOf, type Operator } from "../../timely/graph/operator.ts";
import type { ScheduleEntry } from "../../timely/graph/schedule_entry.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { EarlyConsolidation } from "../../trace/early_consolidation.ts";
import { hashed } from "../../trace/layout.ts";
import { PendingUpdates } from "../../trace/pending_updates.ts";
import { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import type { Exchange, InputPort, OutputPort } from "../../timely/graph/port.ts";

/** What the operator does; see `InOrder`. */
export interface Steps<D, T, W> {
  /** Takes in updates at the open time. */
  absorb(updates: Updates<D, T, W>, input: number): void;
  /** Ends a complete time, or returns false to pause. */
  finish(time: T): boolean;
  /** Called between times, once `hasEnded` may be true of an input. */
  inputEnded?(): void;
}

// The columns of a message that only marks a time.
const VISIT: never[] = [];

// One input, and those of its messages that had to wait.
class Lane<D, T, W> {
  pending: PendingUpdates<D, T, W> | undefined = undefined;
  early: EarlyConsolidation<T, W> | undefined = undefined;
  // Taken from the pending, earliest first, and from `next` on yet to be absorbed.
  ready: readonly Updates<D, T, W>[] = NO_TIMES;
  next = 0;

  constructor(
    readonly port: InputPort<Updates<D, T, W>, T>,
    readonly index: number,
    readonly weights: Algebra<W> | undefined,
  ) {}

  get isEmpty(): boolean {
    return this.next === this.ready.length && !this.pending?.length && !this.early?.frontier.length;
  }
}

/** It is apart from the operator, whose many subclasses would make these fields slow to read. */
export class TimeOrder<D, T, W> {
  readonly #operator: Operator<T> & Steps<D, T, W>;
  readonly #schedule: ScheduleEntry;
  readonly #lattice: Lattice<T>;
  readonly #budget: Allowance;
  readonly #lanes: Lane<D, T, W>[] = [];
  #output: OutputPort<unknown, T> | undefined = undefined;
  #builder: UpdatesBuilder<unknown, T, unknown> | undefined = undefined;
  #sendAt: T;
  #isOpen = false;
  #open: T;
  // Whether any message waits in a port or a lane; later ones must not overtake it.
  #backlog = false;

  /** Serves `operator`. */
  constructor(operator: Operator<T> & Steps<D, T, W>) {
    this.#operator = operator;
    this.#schedule = entryOf(operator);
    this.#lattice = operator.scope.lattice;
    this.#budget = operator.budget;
    this.#open = this.#sendAt = this.#lattice.minimum;
  }

  /** Adds an input. With `weights`, its rows are keys and values, and may be added up as they wait. */
  read(
    stream: Stream<Updates<D, T, W>, T>,
    exchange?: Exchange<Updates<D, T, W>, T>,
    weights?: Algebra<W>,
  ): void {
    const index = this.#lanes.length;
    const port = this.#operator.addInput(stream, exchange, (data) => this.#receive(data, index));
    this.#lanes.push(new Lane(port, index, weights));
  }

  /** Adds the one output. */
  write<E, X>(): [Stream<Updates<E, T, X>, T>, UpdatesBuilder<E, T, X>] {
    const port = this.#operator.addOutput<Updates<E, T, X>>(), { stream } = port;
    const out = new UpdatesBuilder<E, T, X>(this.#lattice, (u) => stream.emit(this.#sendAt, u));
    this.#output = port as OutputPort<unknown, T>;
    this.#builder = out as UpdatesBuilder<unknown, T, unknown>;
    return [stream, out];
  }

  /** The open time, or the last one. */
  get time(): T {
    return this.#open;
  }

  /** Has the operator finish `time`, or the open time if that is later, even if no rows come. */
  visit(time: T): void {
    if (this.#operator.retired || (this.#isOpen && this.#lattice.lessEqual(time, this.#open))) {
      return;
    }
    const pending = this.#lanes[0].pending ??= new PendingUpdates(this.#lattice);
    pending.push(new Updates<D, T, W>(1, VISIT, null, VISIT, [time], null));
    this.#backlog = true;
    this.#operator.activate();
  }

  /** The first time that it has not finished, if any. */
  get earliest(): Minimal<T> {
    if (this.#isOpen) return [this.#open];
    let least: Minimal<T> = NO_TIMES;
    for (let i = 0; i < this.#lanes.length && this.#backlog; i++) {
      const { pending, early } = this.#lanes[i];
      least = meetFrontiers(this.#lattice, least, pending?.frontier ?? NO_TIMES);
      least = meetFrontiers(this.#lattice, least, early?.frontier ?? NO_TIMES);
    }
    return least;
  }

  /** How many rows wait for an earlier time to complete. */
  get rows(): number {
    return this.#lanes.reduce((sum, { pending }) => sum + (pending?.length ?? 0), 0);
  }

  /** Whether an input has ended, and all that it brought has been absorbed. */
  hasEnded(input: number): boolean {
    const lane = this.#lanes[input];
    return lane.port.frontier.length === 0 && lane.isEmpty;
  }

  /** Absorbs what it can, and finishes each time that is complete. */
  run(): void {
    const lanes = this.#lanes;
    let frontier: Minimal<T> = NO_TIMES, ended = false;
    for (let i = 0; i < lanes.length; i++) {
      if (lanes[i].port.queued > 0) this.#unqueue(lanes[i]);
      const own = lanes[i].port.frontier;
      ended ||= own.length === 0;
      frontier = meetFrontiers(this.#lattice, own, frontier);
    }
    this.#sendAt = this.#isOpen ? this.#open : this.earliest[0] ?? this.#sendAt;
    const finished = (!this.#backlog || this.#catchUp(frontier)) &&
      (!this.#isOpen || isBeyond(this.#lattice, frontier, this.#open) || this.#finish());
    this.#builder?.flush();
    this.#output?.hold(this.earliest);
    if (ended && !this.#isOpen) this.#operator.inputEnded?.();
    this.#schedule.idle = !this.#isOpen && !this.#backlog;
    if (!finished) this.#operator.activate();
  }

  /** Drops the messages that wait, and the rows that have not been sent. */
  release(): void {
    // A callback may have ended the dataflow in the middle of a run, which still writes to `ready`.
    for (const lane of this.#lanes) {
      [lane.pending, lane.early, lane.ready, lane.next] = [undefined, undefined, [], 0];
    }
    this.#builder?.clear();
  }

  // Absorbs a message at once if it can, or else returns it for the port's queue.
  #receive(updates: Updates<D, T, W>, input: number): Updates<D, T, W> | undefined {
    const schedule = this.#schedule, time = updates.times[0];
    if (this.#backlog || updates.timeOf !== null || !schedule.takesCalls || !this.#canOpen(time)) {
      this.#backlog = true;
      return updates.packed();
    }
    if (!this.#isOpen) this.#begin(time);
    const start = schedule.beginCall(updates.length);
    try {
      this.#operator.absorb(updates, input);
    } catch (error) {
      throw blame(this.#operator.node, error);
    }
    schedule.endCall(start, updates.length);
    return undefined;
  }

  #canOpen(time: T): boolean {
    const lattice = this.#lattice, lanes = this.#lanes;
    if (this.#isOpen) return lattice.compare(this.#open, time) === 0;
    for (let i = 0; i < lanes.length; i++) {
      const { frontier } = lanes[i].port;
      if (frontier.length > 0 && !lattice.lessEqual(time, frontier[0])) return false;
    }
    return true;
  }

  #begin(time: T): void {
    this.#isOpen = true;
    this.#open = time;
    this.#builder?.at(time);
  }

  #finish(): boolean {
    this.#isOpen = !this.#operator.finish(this.#open);
    return !this.#isOpen;
  }

  #unqueue(lane: Lane<D, T, W>): void {
    const { port, weights } = lane,
      lattice = this.#lattice,
      pending = lane.pending ??= new PendingUpdates(lattice);
    if (weights) {
      lane.early ??= new EarlyConsolidation({ lattice, weights, layout: hashed }, pending);
    }
    for (let updates = port.next(); updates; updates = port.next()) pending.push(updates);
    this.#backlog = true;
  }

  // Absorbs the messages that have waited and are now due. Returns false if it paused.
  #catchUp(frontier: Minimal<T>): boolean {
    if (!this.#addUp(true)) return false;
    for (let lane; (lane = this.#first() ?? this.#refill(frontier));) {
      const updates = lane.ready[lane.next], time = updates.times[0];
      if (this.#isOpen && this.#lattice.compare(this.#open, time) !== 0 && !this.#finish()) {
        return false;
      }
      if (!this.#isOpen) this.#begin(time);
      (lane.ready as unknown[])[lane.next++] = undefined;
      if (updates.keys !== VISIT) this.#operator.absorb(updates, lane.index);
      if (this.#budget.spend(updates.length)) return false;
    }
    this.#backlog = !this.#lanes.every((lane) => lane.isEmpty);
    return this.#addUp(false);
  }

  // Adds up rows that go on waiting or, if it is only to `resume`, ends such work that had paused.
  #addUp(resume: boolean): boolean {
    for (const { early } of this.#lanes) {
      const isDue = early !== undefined && (!resume || early.frontier.length > 0);
      if (isDue && !early.addUp(this.#budget)) return false;
    }
    return true;
  }

  // The lane whose next ready message is the earliest.
  #first(): Lane<D, T, W> | undefined {
    const lanes = this.#lanes;
    let first: Lane<D, T, W> | undefined;
    for (let i = 0; i < lanes.length; i++) {
      const { ready, next } = lanes[i];
      if (next === ready.length) continue;
      const rival = first?.ready[first.next];
      if (!rival || this.#lattice.compare(ready[next].times[0], rival.times[0]) < 0) {
        first = lanes[i];
      }
    }
    return first;
  }

  #refill(frontier: Minimal<T>): Lane<D, T, W> | undefined {
    for (const lane of this.#lanes) {
      lane.ready = lane.pending?.takeInOrder(frontier) ?? NO_TIMES;
      lane.next = 0;
    }
    return this.#first();
  }
}
