/**
 * A thread's links to its peers, over rings. A sender never waits for room: what does not fit joins
 * a backlog, and while that is too long the worker runs no operators but still receives. So two
 * peers that both send more than the rings hold get on.
 *
 * @module
 */
import type { Letter, Transport } from "../../timely/group/transport.ts";
import { ByteWriter } from "../codec/writer.ts";
import { Alarm, type Fault } from "./alarm.ts";
import { Backlog } from "./backlog.ts";
import { LetterReader, writeLetter } from "./letters.ts";
import { Bell, Ring, type RingMemory } from "./ring.ts";
import { messageOf } from "../../data/values/show.ts";

/** The shared memory of one worker, and its place in its group. */
export interface Wiring {
  readonly index: number;
  readonly bell: SharedArrayBuffer;
  readonly alarm: SharedArrayBuffer;
  /** By peer, with a gap at `index`. */
  readonly links: readonly ({ readonly to: RingMemory; readonly from: RingMemory } | undefined)[];
  readonly backlog: number;
  readonly spill: string | undefined;
}

// Letters go into the ring once there are this many bytes, so that peers need not await a flush.
const BATCH_BYTES = 1 << 15;
// A reply often comes sooner than a sleeping thread could be woken.
const SPIN_MS = 0.05;

class Link {
  staged = new ByteWriter();
  readonly reader = new LetterReader();

  constructor(readonly peer: number, readonly backlog: Backlog, readonly incoming: Ring) {}
}

export class RingTransport implements Transport, Disposable {
  readonly index: number;
  readonly peers: number;
  congested = false;
  readonly #links: Link[] = [];
  readonly #bell: Bell;
  readonly #alarm: Alarm;
  readonly #limit: number;
  readonly #report: (fault: Fault) => void;
  #fault: Fault | undefined = undefined;
  #wake = () => {};
  #disposed = false;

  /** Faults go to `report`, which must see to it that the alarm is raised for every worker. */
  constructor(wiring: Wiring, report: (fault: Fault) => void) {
    const { index, links, backlog, spill } = wiring;
    this.index = index;
    this.peers = links.length;
    this.#bell = new Bell(wiring.bell);
    this.#alarm = new Alarm(wiring.alarm);
    this.#limit = spill === undefined ? backlog : Infinity;
    this.#report = report;
    const overflow = spill === undefined ? undefined : { directory: spill, after: backlog };
    links.forEach((link, peer) => {
      if (!link) return;
      this.#links.push(
        new Link(peer, new Backlog(new Ring(link.to), overflow), new Ring(link.from)),
      );
    });
    this.#bell.listen(() => {
      this.flush();
      this.#wake();
      return !this.#disposed;
    });
  }

  get ready(): boolean {
    const links = this.#links;
    for (let i = 0; i < links.length; i++) if (links[i].incoming.size > 0) return true;
    return this.#fault !== undefined || this.#alarm.isRaised;
  }

  send(peer: number, letter: Letter): void {
    if (letter.kind === "aborted") return this.#fail(letter);
    const { staged } = this.#links[peer < this.index ? peer : peer - 1];
    writeLetter(staged, letter);
    if (staged.length >= BATCH_BYTES) this.flush();
  }

  flush(): void {
    const links = this.#links;
    this.congested = false;
    if (this.#fault) return;
    try {
      for (let i = 0; i < links.length; i++) {
        const { staged, backlog } = links[i];
        backlog.pump();
        if (staged.length > 0) backlog.push(staged.written());
        if (staged.length > 128 * BATCH_BYTES) links[i].staged = new ByteWriter();
        staged.length = 0;
        this.congested ||= backlog.inMemory > this.#limit;
      }
    } catch (error) {
      this.#fail({ worker: this.index, cause: `could not spill its backlog: ${messageOf(error)}` });
    }
  }

  receive(accept: (from: number, letter: Letter) => void): void {
    if (this.#alarm.isRaised) this.#fault ??= this.#alarm.fault;
    if (this.congested) this.flush();
    for (let i = 0; i < this.#links.length && !this.#fault; i++) {
      const { peer, incoming, reader } = this.#links[i], { size } = incoming;
      if (size === 0) continue;
      incoming.read(reader.buffer, size);
      try {
        reader.drain((letter) => accept(peer, letter));
      } catch (error) {
        const cause = `sent what worker ${this.index} cannot use: ${messageOf(error)}`;
        this.#fail({ worker: peer, cause });
      }
    }
    if (this.#fault) accept(this.index, { ...this.#fault, kind: "aborted" });
  }

  onChange(wake: () => void): void {
    this.#wake = wake;
  }

  block(milliseconds: number): boolean {
    const bell = this.#bell, seen = bell.count, { congested } = this;
    this.flush();
    if (this.ready || congested !== this.congested) return true;
    for (const end = performance.now() + SPIN_MS; performance.now() < end;) {
      for (let i = 0; i < 32; i++) if (bell.count !== seen) return true;
    }
    return bell.block(seen, milliseconds);
  }

  /** Waits until all that was sent is in the rings, or there is a fault. */
  drained(): Promise<void> {
    return this.#bell.listen(() => {
      this.flush();
      return !this.#fault && !this.#alarm.isRaised && this.#links.some((l) => l.backlog.size > 0);
    });
  }

  [Symbol.dispose](): void {
    this.#disposed = true;
    for (const { backlog } of this.#links) backlog[Symbol.dispose]();
    this.#bell.ring();
  }

  #fail({ worker, cause }: Fault): void {
    if (!this.#fault) this.#report(this.#fault = { worker, cause });
  }
}
