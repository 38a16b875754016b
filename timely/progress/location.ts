/**
 * The locations of the progress graph. A port counts the times that sit at it (unread messages at
 * an input, rights to send at an output), summed over all workers.
 *
 * Invariant: a port's frontier is never ahead of any time that can still reach it. It may lag until
 * the scheduler next visits its operator.
 *
 * @module
 */

import type { Lattice } from "../../lattice/lattice.ts";
import {
  isBeyond,
  meetFrontiers,
  type Minimal,
  NO_TIMES,
  sameFrontier,
  withTime,
} from "../../lattice/minimal.ts";
import { MutableAntichain } from "../../lattice/mutable_antichain.ts";
import type { Operator } from "../graph/operator.ts";
import { requireScope, type Scope } from "../graph/scope.ts";
import type { ScheduleEntry } from "../graph/schedule_entry.ts";
import { linksOf, type Stream, streamOf } from "../graph/stream.ts";
import { blame } from "../errors.ts";
import type { Connection, Exchange, InputPort, OutputPort, Port, Receiver } from "../graph/port.ts";

/** What a path does to a time; `undefined` means that nothing gets through. */
export type Path = (time: unknown) => unknown;

function image<T>(lattice: Lattice<T>, frontier: Minimal<unknown>, path: Path): Minimal<T> {
  let result: Minimal<T> = NO_TIMES;
  for (let i = 0; i < frontier.length; i++) {
    const time = path(frontier[i]) as T | undefined;
    if (time !== undefined) result = result === NO_TIMES ? [time] : withTime(lattice, result, time);
  }
  return result;
}

/** A path from an output, through stateless stages only, to a stream. */
export class Link {
  #source: Minimal<unknown> = NO_TIMES;
  #image: Minimal<unknown> = NO_TIMES;

  /** Links `from` by `path`, which is absent where times are unchanged. */
  constructor(readonly from: OutputLocation<unknown, unknown>, readonly path?: Path) {}

  /** This link, followed by `next`. */
  extend(next: Path): Link {
    const { path } = this;
    return new Link(
      this.from,
      !path ? next : (time) => {
        const between = path(time);
        return between === undefined ? undefined : next(between);
      },
    );
  }

  /** What a frontier at the start of the link implies at its end. */
  carry<T>(lattice: Lattice<T>, frontier: Minimal<unknown>): Minimal<T> {
    if (this.path === undefined) return frontier as Minimal<T>;
    if (frontier !== this.#source) {
      this.#source = frontier;
      this.#image = image(lattice, frontier, this.path);
    }
    return this.#image as Minimal<T>;
  }
}

/** What inputs and outputs share. */
export abstract class Location<T> implements Port<T> {
  readonly id: number;
  readonly operator: Operator<T>;
  /** The scheduler's record of its operator. */
  readonly schedule: ScheduleEntry;
  /** Where its operator lies. */
  readonly scope: Scope<T>;
  readonly lattice: Lattice<T>;
  /** The messages or capabilities at this port. */
  readonly counts: MutableAntichain<T>;
  abstract readonly frontier: Minimal<T>;
  /** Scratch space for solving loops. */
  trial: Minimal<T> = NO_TIMES;

  constructor(schedule: ScheduleEntry) {
    const operator = this.operator = (this.schedule = schedule).operator as Operator<T>;
    this.scope = operator.scope;
    this.lattice = operator.scope.lattice;
    this.counts = new MutableAntichain(this.lattice);
    this.id = schedule.dataflow.ports.push(this as Location<unknown>) - 1;
  }

  /** Changes the count at a time, here and on every peer. */
  count(time: T, delta: number): void {
    this.counts.add(time, delta);
    const { peers, scheduler } = this.schedule.dataflow;
    peers?.record(this.id, time, delta);
    scheduler.log?.({ kind: "count", port: this as Location<unknown>, time, delta });
  }
}

/** The location that a port is. */
export function locationOf<C, T>(port: InputPort<C, T>): InputLocation<C, T>;
export function locationOf<C, T>(port: OutputPort<C, T>): OutputLocation<C, T>;
export function locationOf<T>(port: Port<T>): Location<T>;
export function locationOf<T>(port: Port<T>): unknown {
  return port;
}

/** The location of an input. */
export class InputLocation<C, T> extends Location<T> implements InputPort<C, T> {
  /** The outputs that feed it. */
  links: readonly Link[] = [];
  /** What the links imply, apart from queued messages. */
  upstream: Minimal<T>;
  /** Whether an output that feeds it has moved since `upstream` was computed. */
  stale = false;
  /** Whether it closes a loop, which then sets `upstream`. */
  closesLoop = false;
  time: T;
  // Times and messages, alternating. The array is reused, so a push does not allocate.
  #queue: unknown[] = [];
  #head = 0;
  #tail = 0;

  /** Adds an input to an operator; `connect` gives it a stream. */
  constructor(schedule: ScheduleEntry) {
    super(schedule);
    schedule.inputs.push(this as InputLocation<unknown, unknown>);
    this.upstream = this.scope.start;
    this.time = this.lattice.minimum;
  }

  /** Reads from `stream`, through `exchange` where there are peers, and otherwise `receiver`. */
  connect(stream: Stream<C, T>, exchange?: Exchange<C, T>, receiver?: Receiver<C>): void {
    const { operator } = this;
    requireScope(operator.scope, stream.scope, operator.name);
    operator.node.inputs.push(stream.node);
    this.links = linksOf(stream);
    this.stale = true;
    const { peers } = this.schedule.dataflow;
    if (peers && exchange) {
      stream.listen((time, data) => {
        try {
          peers.route(this, time, exchange(data, peers.count, time));
        } catch (error) {
          throw blame(operator.node, error);
        }
      }, true);
    } else if (peers || !receiver) stream.listen((time, data) => this.push(time, data));
    else {
      const receive = (time: T, data: C): void => {
        const { headStart } = this.schedule.dataflow;
        if (headStart?.undoable) return headStart.calls.push(() => receive(time, data));
        const rest = receiver(data);
        if (rest !== undefined) return this.push(time, rest);
        this.#log("message", time, data);
        this.#log("read", time, data);
      };
      stream.listen(receive, true);
    }
  }

  /** Counts and queues a message from this worker. */
  push(time: T, data: C): void {
    this.count(time, 1);
    this.deliver(time, data);
  }

  /** Queues a message that its sender has counted. */
  deliver(time: T, data: C): void {
    this.#queue[this.#tail++] = time;
    this.#queue[this.#tail++] = data;
    this.schedule.feed();
    this.#log("message", time, data);
  }

  get queued(): number {
    return (this.#tail - this.#head) >> 1;
  }

  peekAt(time: T): C | undefined {
    const queue = this.#queue, head = this.#head;
    const isAt = head < this.#tail && this.lattice.compare(queue[head] as T, time) === 0;
    return isAt ? queue[head + 1] as C : undefined;
  }

  next(): C | undefined {
    if (this.#head === this.#tail) return undefined;
    const queue = this.#queue;
    this.time = queue[this.#head] as T;
    const data = queue[this.#head + 1] as C;
    queue[this.#head + 1] = undefined;
    if ((this.#head += 2) === this.#tail) {
      if (this.#tail > 1024) this.#queue = [];
      this.#head = this.#tail = 0;
    } else if (this.#head > 1024 && this.#head * 2 > this.#tail) {
      this.#queue = queue.slice(this.#head, this.#tail);
      this.#tail -= this.#head;
      this.#head = 0;
    }
    this.count(this.time, -1);
    this.#log("read", this.time, data);
    return data;
  }

  get frontier(): Minimal<T> {
    if (this.stale && !this.closesLoop) {
      this.stale = false;
      this.upstream = this.implied(Infinity);
    }
    if (this.counts.isEmpty) return this.upstream;
    return meetFrontiers(this.lattice, this.upstream, this.counts.frontier);
  }

  isComplete(time: T): boolean {
    return !isBeyond(this.lattice, this.frontier, time);
  }

  /** What the links imply, using the trial frontiers of operators from index `trialFrom` on. */
  implied(trialFrom: number): Minimal<T> {
    const { links, lattice } = this;
    let result: Minimal<T> = NO_TIMES;
    for (let i = 0; i < links.length; i++) {
      const { from } = links[i];
      const there = from.schedule.index >= trialFrom ? from.trial : from.frontier;
      const here = links[i].carry(lattice, there);
      result = i === 0 ? here : meetFrontiers(lattice, result, here);
    }
    return result;
  }

  /** Drops the queued messages of a dataflow that has stopped. */
  clear(): void {
    this.#queue = [];
    this.#head = this.#tail = 0;
  }

  #log(kind: "message" | "read", time: T, data: C): void {
    this.schedule.dataflow.scheduler.log?.({ kind, port: this as Location<unknown>, time, data });
  }
}

/** The location of an output. */
export class OutputLocation<C, T> extends Location<T> implements OutputPort<C, T> {
  frontier: Minimal<T>;
  /** The inputs that must hear when the frontier moves. */
  readonly consumers: InputLocation<unknown, unknown>[] = [];
  readonly stream: Stream<C, T>;
  /** This worker's live `Capability` objects; `counts` also has waiting messages and other workers. */
  capabilities = 0;
  #held: Minimal<T> = NO_TIMES;

  /** Adds an output that `connections` lead to: by default every input, at unchanged times. */
  constructor(schedule: ScheduleEntry, public connections?: readonly Connection<T>[]) {
    super(schedule);
    schedule.outputs.push(this as OutputLocation<unknown, unknown>);
    this.frontier = this.scope.start;
    this.stream = streamOf(this.scope, this.operator.node, [
      new Link(this as OutputLocation<unknown, unknown>),
    ]);
  }

  send(time: T, data: C): void {
    this.stream.emit(time, data);
  }

  override count(time: T, delta: number): void {
    super.count(time, delta);
    const { dataflow, index } = this.schedule;
    if (dataflow.running !== this.schedule) dataflow.mark(index);
  }

  get held(): Minimal<T> {
    return this.#held;
  }

  hold(times: Minimal<T>): void {
    const held = this.#held;
    if (sameFrontier(this.lattice, held, times)) return;
    for (let i = 0; i < held.length; i++) this.count(held[i], -1);
    for (let i = 0; i < times.length; i++) this.count(times[i], 1);
    this.#held = times;
  }

  /** The meet of `own` with what the inputs' frontiers, or their trial ones, imply here. */
  implied(own: Minimal<T>, trial: boolean): Minimal<T> {
    const { lattice, connections } = this;
    const inputs = this.schedule.inputs as InputLocation<unknown, T>[];
    const count = connections === undefined ? inputs.length : connections.length;
    for (let i = 0; i < count; i++) {
      const input = connections === undefined ? inputs[i] : locationOf(connections[i].input);
      const summary = connections?.[i].summary;
      let there = trial ? input.trial : input.frontier;
      if (summary !== undefined) there = image(lattice, there, (t) => summary.resultsIn(t as T));
      own = own.length === 0 ? there : meetFrontiers(lattice, there, own);
    }
    return own;
  }

  /** Brings the frontier up to date, and marks the consumers if it moved. */
  settle(): void {
    this.move(this.implied(this.counts.frontier, false));
  }

  /** Sets the frontier, and marks the consumers if it moved. */
  move(frontier: Minimal<T>): void {
    if (sameFrontier(this.lattice, frontier, this.frontier)) return;
    this.frontier = frontier;
    const { consumers, schedule: { dataflow } } = this;
    for (let i = 0; i < consumers.length; i++) {
      consumers[i].stale = true;
      if (frontier.length === 0) consumers[i].schedule.idle = false;
      dataflow.mark(consumers[i].schedule.index);
    }
    dataflow.scheduler.log?.({ kind: "frontier", port: this as OutputLocation<unknown, unknown> });
  }
}
