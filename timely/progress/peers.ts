/**
 * Exchange and progress between the copies of one dataflow, with no coordinator. Each worker applies
 * its own count changes at once and sends them to every peer, in order, and only between operator
 * runs. Any prefix of each worker's batches gives safe frontiers, though counts may be negative
 * for a while.
 *
 * A batch is kept back while every count that it lowers lies behind an earlier one, since it could
 * move no frontier. The earliest count is never in that case, so some batch always goes.
 *
 * No time can complete before every worker has built the dataflow, so pausing it until then delays
 * no result, and bounds what a late worker must keep.
 *
 * @module
 */

import { isBeyond, type Minimal, NO_TIMES, withTime } from "../../lattice/minimal.ts";
import { MutableAntichain } from "../../lattice/mutable_antichain.ts";
import { natural } from "../../lattice/natural.ts";
import { hash } from "../../data/values/mod.ts";
import type { PeerRouter } from "../group/peer_router.ts";
import { type DataflowLetter, PeerError } from "../group/transport.ts";
import type { Graph } from "../graph/graph.ts";
import { InputLocation, type Location, locationOf, OutputLocation } from "./location.ts";
import type { Port } from "../graph/port.ts";

// Letters to a peer that has not built the dataflow, beyond which its operators pause.
const MAX_EARLY = 256;
// Work, roughly in rows, that takes far longer than a letter does.
const SHARE_AFTER = 256;

/** One dataflow's dealings with its copies on other workers. */
export class DataflowPeers {
  /** How many workers the group has. */
  readonly count: number;
  /** Whether its operators must wait for a peer to build it. */
  paused = false;
  readonly #router: PeerRouter;
  readonly #eager: boolean;
  // The changes not yet sent, by port, and the ports that may have some.
  readonly #unsent: MutableAntichain<unknown>[] = [];
  readonly #changed = new Set<number>();
  // This worker's share of the counts where data comes in, by port.
  readonly #own = new Map<Location<unknown>, MutableAntichain<unknown>>();
  // How many letters have gone to each peer that is not known to have built it.
  readonly #early = new Map<number, number>();
  #sharedAt = 0;
  #fingerprint: number | undefined = undefined;
  // Set once a peer has ended it, so that there is no news to spread.
  #ended = false;
  #cancelledAt: Minimal<unknown> = NO_TIMES;

  /** Serves `dataflow`. */
  constructor(readonly dataflow: Graph, router: PeerRouter) {
    this.#router = router;
    this.count = router.transport.peers;
    this.#eager = dataflow.worker.options.progress === "eager";
    for (let peer = 0; peer < this.count; peer++) this.#early.set(peer, 0);
    this.#early.delete(router.transport.index);
  }

  /** Whether its times are those that commits advance. */
  get followsCommits(): boolean {
    return this.dataflow.root.lattice === natural;
  }

  /**
   * Notes an output whose times the program here holds, though commits do not advance it. A commit
   * that it holds back then throws, unless its operator is `external`.
   */
  addInput(port: Port<unknown>): void {
    if (!this.followsCommits) return;
    this.#own.set(locationOf(port), new MutableAntichain(port.lattice));
  }

  /** Counts each output as held by every worker until that worker says otherwise. */
  install(): void {
    const { id, ports, nodes, clocked } = this.dataflow;
    const held = clocked.flatMap(({ port }) => port ? locationOf(port) : []);
    const inputs = [...this.#own.keys(), ...held];
    const own = inputs.map((port) => [port, port.counts.entries()] as const);
    for (const port of ports) {
      if (!(port instanceof OutputLocation)) continue;
      port.counts.add(port.lattice.minimum, this.count);
      port.count(port.lattice.minimum, -1);
    }
    for (const [port, counts] of own) {
      this.#own.set(port, new MutableAntichain(port.lattice)).get(port)!.update(counts);
    }
    const fingerprint = this.#fingerprint = hash([
      nodes.map(({ name, scope, inputs }) => [name, scope.lattice.name, inputs.map((n) => n.id)]),
      ports.map((port) => [port.schedule.index, port instanceof InputLocation]),
    ]);
    this.#router.open(id, this);
    this.#router.broadcast({ kind: "built", dataflow: id, fingerprint });
    // Peers may be paused for it, and the first step here may be a long way off.
    this.#router.transport.flush();
  }

  /** Notes a count change for a later `flush`. */
  record(port: number, time: unknown, delta: number): void {
    const unsent = this.#unsent, { ports } = this.dataflow;
    while (unsent.length <= port) unsent.push(new MutableAntichain(ports[unsent.length].lattice));
    unsent[port].add(time, delta);
    this.#changed.add(port);
    this.#own.get(ports[port])?.add(time, delta);
  }

  /** The times that this worker's inputs hold, and that only its program can release. */
  get inputTimes(): number[] {
    if (this.paused) return [];
    return [...this.#own].flatMap(([{ operator, scope }, { frontier }]) =>
      operator.external ? [] : frontier.map((time) => scope.rootTime(time) as number)
    );
  }

  /** Sends each part of a message to its worker's copy of `port`. */
  route<C, T>(port: InputLocation<C, T>, time: T, parts: readonly (C | undefined)[]): void {
    const router = this.#router, dataflow = this.dataflow.id;
    if (parts.length > this.count) {
      throw new RangeError(`Cannot share ${parts.length} parts among ${this.count} workers`);
    }
    for (let peer = 0; peer < parts.length; peer++) {
      const data = parts[peer];
      if (data === undefined) continue;
      if (peer === router.transport.index) port.push(time, data);
      else {
        port.count(time, 1);
        router.send(peer, { kind: "data", dataflow, port: port.id, time, data });
        if (this.#early.size > 0) this.#countEarly(peer);
      }
    }
  }

  /** Tells every peer of an error record, ahead of any later progress. It goes to no real port. */
  announce(time: unknown, data: unknown): void {
    const { id: dataflow, ports } = this.dataflow;
    this.#router.broadcast({ kind: "data", dataflow, port: ports.length, time, data });
  }

  /** Sends the net count changes so far, if they could move a frontier or `always`. */
  flush(always: boolean = this.#eager): void {
    if (this.#changed.size === 0) return;
    const { id, ports } = this.dataflow, changes: [number, unknown, number][] = [];
    for (const port of this.#changed) {
      const unsent = this.#unsent[port];
      if (unsent.isEmpty) continue;
      for (const [time, delta] of unsent.entries()) {
        changes.push([port, time, delta]);
        always ||= delta < 0 && !isBehindAnother(ports[port], time);
      }
    }
    if (changes.length > 0 && !always) return;
    for (const port of this.#changed) this.#unsent[port].clear();
    this.#changed.clear();
    if (changes.length === 0) return;
    this.#router.broadcast({ kind: "progress", dataflow: id, changes });
    if (this.#early.size > 0) { for (const peer of this.#early.keys()) this.#countEarly(peer); }
  }

  /**
   * Between two operator runs: sends what is due, if much work has been done since it last did. A
   * peer cannot start on a time until it hears that its messages were read, so without this the
   * workers would take turns.
   */
  share(): void {
    const { spent } = this.dataflow.scheduler.budget;
    if (spent - this.#sharedAt < SHARE_AFTER) return;
    this.#sharedAt = spent;
    this.flush();
    this.#router.transport.flush();
  }

  /** Acts on a letter from a peer. */
  accept(from: number, letter: DataflowLetter): void {
    const { dataflow } = this, { ports } = dataflow;
    switch (letter.kind) {
      case "data": {
        if (letter.port === ports.length) return dataflow.errors?.receive(letter.time, letter.data);
        const port = ports[letter.port];
        if (!(port instanceof InputLocation)) return this.fail(from, "sent data to no input");
        this.#router.fed.add(port);
        return port.deliver(letter.time, letter.data);
      }
      case "progress":
        for (const [id, time, delta] of letter.changes) {
          if (id >= ports.length) return this.fail(from, `counted at ${id}, which is no port`);
          ports[id].counts.add(time, delta);
          dataflow.mark(ports[id].schedule.index);
        }
        return;
      case "built":
        if (letter.fingerprint !== this.#fingerprint) {
          this.fail(from, "built a different graph, or differs in having `spill`");
        }
        this.#early.delete(from);
        if (this.paused && [...this.#early.values()].every((sent) => sent < MAX_EARLY)) {
          this.paused = false;
          if (!dataflow.scheduled) dataflow.scheduler.schedule(dataflow);
        }
        return;
      case "failed":
        this.#ended = true;
        return this.fail(from, `failed: ${letter.cause}`);
      case "cancelled":
        if (this.#ended) return;
        this.#ended = true;
        this.#cancelledAt = letter.frontier;
        this.#router.cancelled.add(this);
    }
  }

  /** Fails the dataflow because of what `peer` did. */
  fail(peer: number, cause: string): void {
    this.dataflow.fail(new PeerError(`run ${this.dataflow.root.description}`, peer, cause));
  }

  /**
   * Whether the program here has had the chance to see all that the peer who cancelled had seen.
   * Without that wait, workers that each commit, read and then dispose would race.
   */
  get hasCaughtUp(): boolean {
    const { dataflow } = this, seen = this.#cancelledAt, { lattice } = dataflow.root;
    if (!this.#frontier().every((time) => isBeyond(lattice, seen, time))) return false;
    const time = (seen[0] ?? Infinity) as number;
    const inCommit = this.#router.committing && dataflow.clocked.length > 0;
    return dataflow.hasReached(time) && !(inCommit && dataflow.worker.time <= time);
  }

  /** Tells the peers that the dataflow has stopped here, unless they know. Call it once. */
  stop(): void {
    const { id: dataflow, state, failure } = this.dataflow, router = this.#router;
    router.close(dataflow);
    if (failure || this.#fingerprint === undefined) {
      const cause = failure?.message ?? "Cannot build the dataflow";
      if (!this.#ended) router.broadcast({ kind: "failed", dataflow, cause });
    } else {
      // In the middle of a run the counts are not whole, so they tell nothing.
      const whole = this.dataflow.running === undefined;
      if (whole) this.flush(true);
      if (state === "disposed" && !this.#ended) {
        const frontier = whole ? this.#frontier() : this.dataflow.root.start;
        router.broadcast({ kind: "cancelled", dataflow, frontier });
      }
    }
    router.transport.flush();
  }

  #countEarly(peer: number): void {
    const sent = this.#early.get(peer);
    if (sent === undefined) return;
    this.#early.set(peer, sent + 1);
    if (sent + 1 < MAX_EARLY) return;
    this.paused = true;
    this.dataflow.scheduler.budget.interrupt();
  }

  // The least times of the outermost scope that anything is counted at.
  #frontier(): Minimal<unknown> {
    const { ports, root } = this.dataflow;
    let frontier: Minimal<unknown> = NO_TIMES;
    for (const { counts, operator } of ports) {
      for (const time of counts.frontier) {
        frontier = withTime(root.lattice, frontier, operator.scope.rootTime(time));
      }
    }
    return frontier;
  }
}

// Whether a count upstream, or a strictly earlier one here, holds `port` back to `time` anyway.
function isBehindAnother(port: Location<unknown>, time: unknown): boolean {
  const { lattice } = port;
  for (const held of port.counts.frontier) {
    if (lattice.lessEqual(held, time) && !lattice.lessEqual(time, held)) return true;
  }
  const upstream = port instanceof InputLocation
    ? port.implied(Infinity)
    : (port as OutputLocation<unknown, unknown>).implied(NO_TIMES, false);
  return isBeyond(lattice, upstream, time);
}
