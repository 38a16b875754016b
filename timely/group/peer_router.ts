/**
 * One worker's dealings with its group: sorting letters to dataflows, agreeing on commit times,
 * spreading an abort, and finding out that all work is over. No worker has a special role.
 *
 * A commit goes one past the latest time that any worker has advanced an input to. A worker that
 * advances one says so before it reports the progress, so no peer can finish the commit unaware;
 * commits without such jumps cost no letters.
 *
 * @module
 */

import { equals } from "../../data/values/mod.ts";
import {
  type DataflowLetter,
  type Letter,
  PeerError,
  type Transport,
  type WorkerLetter,
} from "./transport.ts";
import { messageOf } from "../../data/values/show.ts";

type Of<K> = Extract<WorkerLetter, { kind: K }>;

/** A letter was sent to a peer, or taken in from one. */
export interface RouterEvent {
  readonly kind: "send" | "receive";
  readonly peer: number;
  readonly letter: Letter;
}

/** What a router needs of its worker; see `Scheduler`. */
interface Host {
  readonly time: number;
  readonly budget: { interrupt(): void };
  readonly log: ((event: RouterEvent) => void) | undefined;
  advanceInputs(time: number): void;
  heldBack(time: number): Error | undefined;
  report(error: unknown): void;
  unpark(): void;
}

/** A dataflow that it delivers letters to; see `DataflowPeers`. */
interface Recipient {
  readonly dataflow: { dispose(): void; fail(error: Error): void };
  readonly followsCommits: boolean;
  readonly inputTimes: readonly number[];
  readonly hasCaughtUp: boolean;
  accept(from: number, letter: DataflowLetter): void;
  fail(peer: number, cause: string): void;
}

// Unread messages from peers beyond which no more are taken in.
const MAX_UNREAD = 64;

/** Sends and sorts the letters of a worker that has peers. */
export class PeerRouter {
  /** Why the group cannot go on, once that is so. */
  failure: Error | undefined = undefined;
  /** Whether a commit is waiting. */
  committing = false;
  /** The dataflows that a peer has cancelled, and that are still catching up with it. */
  readonly cancelled: Set<Recipient> = new Set();
  /** The ports that may have unread messages from peers. */
  readonly fed: Set<{ readonly queued: number }> = new Set();

  readonly #scheduler: Host;
  readonly #dataflows = new Map<number, Recipient>();
  readonly #early = new Map<number, [from: number, letter: DataflowLetter][]>();
  #built = 0;
  // The time that the last commit began at, jumps that belong to later ones, and our own unsent.
  #since = -1;
  #jumps: Of<"reached">[] = [];
  #jump: Of<"reached"> | undefined = undefined;
  readonly #sent: number[];
  readonly #received: number[];
  readonly #returned = new Map<number, Of<"returned">>();
  readonly #idle = new Map<number, Of<"idle">>();
  #unread = 0;
  #farewell: Of<"returned"> | undefined = undefined;
  #closed = false;

  /** Serves `scheduler`. */
  constructor(scheduler: Host, readonly transport: Transport) {
    this.#scheduler = scheduler;
    this.#sent = new Array(transport.peers).fill(0);
    this.#received = new Array(transport.peers).fill(0);
    transport.onChange(() => scheduler.unpark());
  }

  /** Whether `poll` has something to do. */
  get ready(): boolean {
    if (this.transport.ready || this.failure) return true;
    return this.cancelled.size > 0 && [...this.cancelled].some((peers) => peers.hasCaughtUp);
  }

  /** Sends a letter to one peer. */
  send(peer: number, letter: Letter): void {
    if (this.#closed) return;
    if (this.#jump) {
      const jump = this.#jump;
      this.#jump = undefined;
      this.broadcast(jump);
    }
    this.transport.send(peer, letter);
    this.#scheduler.log?.({ kind: "send", peer, letter });
    if (letter.kind !== "idle") this.#sent[peer]++;
    if (this.transport.congested) this.#scheduler.budget.interrupt();
  }

  /** Sends a letter to every peer. */
  broadcast(letter: Letter): void {
    const { index, peers } = this.transport;
    for (let peer = 0; peer < peers; peer++) if (peer !== index) this.send(peer, letter);
  }

  /** Delivers to `peers` what came before its dataflow was built, and all that follows. */
  open(id: number, peers: Recipient): void {
    this.#built = id + 1;
    this.#dataflows.set(id, peers);
  }

  /** Discards what comes for a dataflow from now on. */
  close(id: number): void {
    this.#built = Math.max(this.#built, id + 1);
    this.cancelled.delete(this.#dataflows.get(id)!);
    this.#dataflows.delete(id);
  }

  /** Delivers what has arrived. */
  poll(): void {
    if (this.cancelled.size > 0) {
      for (const peers of this.cancelled) if (peers.hasCaughtUp) peers.dataflow.dispose();
    }
    if (this.#early.size > 0) this.#deliverEarly();
    if (!this.failure && !(this.fed.size > 0 && this.#isSwamped())) {
      this.transport.receive(this.#accept);
      if (this.fed.size > 0) this.#countUnread();
    }
    if (this.#returned.size > 0) this.#failUnbuilt();
    if (!this.failure) return;
    this.#scheduler.report(this.failure);
    for (const { dataflow } of this.#dataflows.values()) dataflow.fail(this.failure);
  }

  /** Notes that an input here has been advanced to `time`, further than any before. */
  reached(time: number): void {
    this.#jump = { kind: "reached", since: this.#scheduler.time, time };
  }

  /** Starts a commit, and returns the latest time that a peer is known to have jumped to. */
  beginCommit(): number {
    this.committing = true;
    const since = this.#since = this.#scheduler.time;
    if (this.#jumps.length === 0) return 0;
    const due = this.#jumps.filter((jump) => jump.since <= since);
    this.#jumps = this.#jumps.filter((jump) => jump.since > since);
    return due.reduce((latest, jump) => Math.max(latest, jump.time), 0);
  }

  /** A peer whose program has returned and left an input of that dataflow before `time`. */
  leftBehind(dataflow: number, time: number): number | undefined {
    for (const [peer, { open }] of this.#returned) {
      if (open.some(([id, held]) => id === dataflow && held < time)) return peer;
    }
  }

  /** The error of a commit to `time` that has no work left here and can never end. */
  heldBack(time: number): Error | undefined {
    if (this.transport.congested) return;
    const action = `commit time ${time - 1}`;
    for (const [id, { followsCommits, inputTimes }] of this.#dataflows) {
      if (!followsCommits) continue;
      const peer = this.leftBehind(id, time);
      if (peer !== undefined) return new PeerError(action, peer, "has returned with an input open");
      if (inputTimes.some((held) => held < time)) return this.#scheduler.heldBack(time);
    }
  }

  /** Stops every worker of the group, because of `error` here. */
  abort(error: unknown): void {
    if (this.#closed) return;
    const cause = `failed: ${messageOf(error)}`;
    this.#stop(error instanceof Error ? error : new Error(cause), this.transport.index, cause);
  }

  /**
   * Tells the peers that the program here has returned, and returns whether all work is over: every
   * worker has returned and is `idle`, and has received what the others say they sent it.
   */
  leave(idle: boolean): boolean {
    const { index, peers } = this.transport, reports = this.#idle;
    // Said again if it changes, as when a replay that was still reading stops short.
    const farewell = { kind: "returned", built: this.#built, open: this.#openInputs() } as const;
    if (!equals(farewell, this.#farewell)) this.broadcast(this.#farewell = farewell);
    idle &&= this.#returned.size === peers - 1;
    if (idle) {
      const report = {
        kind: "idle",
        sent: [...this.#sent],
        received: [...this.#received],
      } as const;
      if (!equals(report, reports.get(index))) this.broadcast(report);
      reports.set(index, report);
    }
    this.transport.flush();
    const balanced = ([from, { sent }]: [number, Of<"idle">]) =>
      sent.every((count, to) => reports.get(to)?.received[from] === count);
    return this.#closed ||= idle && [...reports].every(balanced);
  }

  readonly #accept = (from: number, letter: Letter): void => {
    if (this.failure) return;
    this.#scheduler.log?.({ kind: "receive", peer: from, letter });
    if (letter.kind === "idle") return void this.#idle.set(from, letter);
    this.#received[from]++;
    switch (letter.kind) {
      case "reached":
        if (letter.since > this.#since) this.#jumps.push(letter);
        else if (letter.time >= this.#scheduler.time) {
          this.#scheduler.advanceInputs(letter.time + 1);
        }
        return;
      case "returned":
        return void this.#returned.set(from, letter);
      case "aborted": {
        const { worker, cause } = letter;
        return this.#stop(new PeerError("go on", worker, cause), worker, cause);
      }
    }
    const id = letter.dataflow;
    if (id < this.#built) this.#dataflows.get(id)?.accept(from, letter);
    else if (!this.#early.get(id)?.push([from, letter])) this.#early.set(id, [[from, letter]]);
  };

  // Passed on, so that a worker hears of the first fault before it sees those that follow from it.
  #stop(failure: Error, worker: number, cause: string): void {
    this.broadcast({ kind: "aborted", worker, cause });
    this.transport.flush();
    this.failure = failure;
    this.#closed = true;
    this.#scheduler.unpark();
  }

  #deliverEarly(): void {
    for (const [id, letters] of this.#early) {
      if (id >= this.#built) continue;
      this.#early.delete(id);
      for (const [from, letter] of letters) this.#dataflows.get(id)?.accept(from, letter);
    }
  }

  #failUnbuilt(): void {
    for (const [peer, { built }] of this.#returned) {
      if (built >= this.#built) continue;
      for (const [id, peers] of this.#dataflows) {
        if (id >= built) peers.fail(peer, "has returned without building it");
      }
    }
  }

  #openInputs(): [dataflow: number, time: number][] {
    return [...this.#dataflows].flatMap(([id, { inputTimes }]) =>
      inputTimes.map((time): [number, number] => [id, time])
    );
  }

  // Letters are left on their links while operators are still working off earlier ones, which slows
  // the senders. Never while that work stands still, though: it may need what is yet to come.
  #isSwamped(): boolean {
    const before = this.#unread;
    this.#countUnread();
    return this.#unread > MAX_UNREAD && this.#unread < before && !this.transport.congested;
  }

  #countUnread(): void {
    this.#unread = 0;
    for (const port of this.fed) {
      this.#unread += port.queued;
      if (port.queued === 0) this.fed.delete(port);
    }
  }
}
