/**
 * Capture and replay of plain streams, as in Timely. Unlike the messages of a collection, events
 * must be replayed in order and exactly once.
 *
 * @module
 */
import { requireOptions } from "../../data/options.ts";
import { mismatch } from "../../data/values/show.ts";
import type { Lattice } from "../../lattice/lattice.ts";
import { isBeyond, type Minimal } from "../../lattice/minimal.ts";
import { MutableAntichain } from "../../lattice/mutable_antichain.ts";
import { compare, show } from "../../data/values/mod.ts";
import { lengthOf } from "../../timely/builders/ports.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import { Inlet, type Replaying } from "./inlet.ts";
import { type BacklogOptions, type Capture, Outlet } from "./outlet.ts";

/**
 * What an operator sees of a stream: a message, or changes to the counts of the times that may
 * still come. Every sequence of events starts with a count of one at the least time.
 */
export type StreamEvent<C, T = number> =
  | { readonly kind: "messages"; readonly time: T; readonly data: C }
  | { readonly kind: "progress"; readonly changes: readonly (readonly [time: T, delta: number])[] };

class EventOutlet<C, T> extends Outlet<StreamEvent<C, T>, C, T> {
  protected accept(data: C, time: T): void {
    this.enqueue({ kind: "messages", time, data }, lengthOf(data));
  }

  protected advance(from: Minimal<T>, to: Minimal<T>): void {
    const changes = new MutableAntichain(this.scope.lattice);
    for (const time of from) changes.add(time, -1);
    for (const time of to) changes.add(time, 1);
    this.enqueue({ kind: "progress", changes: changes.entries() }, 0);
  }
}

/** The events of this worker's part of a stream. */
export function captureEvents<C, T>(
  stream: Stream<C, T>,
  options: BacklogOptions = {},
): Capture<StreamEvent<C, T>> {
  requireOptions("capture events", options, ["highWaterMark"]);
  return new EventOutlet(stream, options).capture;
}

class EventInlet<C, T> extends Inlet<StreamEvent<C, T>, C, T> {
  /** The counts of each stream, which it may not send or move behind. */
  readonly #counts: MutableAntichain<T>[];
  readonly #frontiers: MutableAntichain<T>;

  constructor(scope: Scope<T>, sources: ReadableStream<StreamEvent<C, T>>[]) {
    super(scope, "replay", sources);
    const counted = (count: number) => {
      const counts = new MutableAntichain(scope.lattice);
      counts.add(scope.lattice.minimum, count);
      return counts;
    };
    this.#counts = sources.map(() => counted(1));
    this.#frontiers = counted(sources.length);
    this.hold(this.#frontiers.frontier);
  }

  protected accept(event: StreamEvent<C, T>, source: number): void {
    if (event?.kind !== "messages" && event?.kind !== "progress") {
      throw mismatch(event, "an event", "messages or progress (bytes need decodeTimelyEvents)");
    }
    const counts = this.#counts[source];
    if (event.kind === "messages") {
      this.#requireHeld(event.time, source);
      return this.output.send(event.time, event.data);
    }
    for (const [time] of event.changes) this.#requireHeld(time, source);
    this.#frontiers.update(counts.update(event.changes));
    for (const [time, count] of counts.entries()) {
      if (Number.isSafeInteger(count) && count > 0) continue;
      throw new RangeError(
        `Cannot replay stream ${source}: it leaves time ${show(time)} a count of ${show(count)}`,
      );
    }
    this.hold(this.#frontiers.frontier);
  }

  #requireHeld(time: T, source: number): void {
    const { lattice } = this.scope, { frontier } = this.#counts[source];
    lattice.validate?.(time);
    if (isBeyond(lattice, frontier, time)) return;
    throw new RangeError(
      `Cannot replay time ${show(time)}: stream ${source} has already reached ${show(frontier)}`,
    );
  }
}

/** A stream that is being replayed. */
export interface EventReplay<C, T> extends Replaying<T> {
  /** The messages of all the sources. */
  readonly stream: Stream<C, T>;
}

/** Replays any number of event streams, none included, on this worker. */
export function replayEvents<C, T>(
  scope: Scope<T>,
  sources: Iterable<ReadableStream<StreamEvent<C, T>>>,
): EventReplay<C, T> {
  const inlet = new EventInlet(scope, [...sources]);
  return inlet.controls({ stream: inlet.output.stream });
}

/** Reads events to their end, and returns the records of each time, all in ascending order. */
export async function extract<D, T>(
  events: ReadableStream<StreamEvent<readonly D[], T>>,
  lattice: Pick<Lattice<T>, "compare"> = { compare },
): Promise<[time: T, records: D[]][]> {
  const pairs: [T, D][] = [];
  // Safari before 27 cannot iterate a stream.
  await events.pipeTo(
    new WritableStream({
      write(event) {
        if (event.kind === "messages") { for (const x of event.data) pairs.push([event.time, x]); }
      },
    }),
  );
  pairs.sort((a, b) => lattice.compare(a[0], b[0]) || compare(a[1], b[1]));
  const groups: [T, D[]][] = [];
  for (const [time, record] of pairs) {
    const last = groups.at(-1);
    if (last && lattice.compare(last[0], time) === 0) last[1].push(record);
    else groups.push([time, [record]]);
  }
  return groups;
}
