/**
 * The connection to one other process. It carries the rings between our workers and theirs, and
 * runs on the thread that called `execute`, so a busy worker never looks like a frozen process.
 *
 * Invariant: for each pair of workers, at most `WINDOW` bytes have left the sender's ring and not
 * entered the receiver's. So reading never has to pause: a slow worker holds up neither its
 * neighbours nor the signs of life.
 *
 * @module
 */
import { ByteWriter } from "../codec/writer.ts";
import { type Fault, MAX_CAUSE } from "../threads/alarm.ts";
import { Backlog } from "../threads/backlog.ts";
import type { Pool } from "../threads/pool.ts";
import { Ring } from "../threads/ring.ts";
import * as frames from "./frames.ts";
import { type Frame, FrameReader, writeHeader } from "./frames.ts";
import { type Socket, writeAll } from "./handshake.ts";
import { messageOf } from "../../data/values/show.ts";

const WINDOW = 1 << 20;
// Signs of life in each timeout.
const BEATS = 5;
// How long a peer gets to hang up after an abort.
const LINGER_MS = 500;

/** Both directions between a worker here and one there. */
interface Channel {
  readonly ours: number;
  readonly theirs: number;
  readonly outgoing: Ring;
  readonly incoming: Backlog;
  /** Bytes that we may send. */
  credit: number;
  /** Bytes received and not yet credited. */
  owed: number;
}

export class Link {
  /** Resolves once the socket is closed, and nothing of the link is running. */
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #pool: Pool;
  readonly #first: number;
  readonly #name: string;
  readonly #channels = new Map<number, Channel>();
  readonly #out = new ByteWriter();
  readonly #beat: ReturnType<typeof setInterval>;
  #linger: ReturnType<typeof setTimeout> | undefined = undefined;
  #wakeWriter = () => {};
  #silence = 0;
  #beatDue = false;
  #ending: Fault | "goodbye" | undefined = undefined;
  #heardGoodbye = false;
  #open = true;

  /** Links `pool` to the process, called `name`, whose workers start at `first`. */
  constructor(socket: Socket, pool: Pool, first: number, name: string, timeout: number) {
    this.#socket = socket;
    this.#pool = pool;
    this.#first = first;
    this.#name = name;
    for (let ours = pool.first; ours < pool.first + pool.threads; ours++) {
      for (let theirs = first; theirs < first + pool.threads; theirs++) {
        const outgoing = new Ring(pool.ring(ours, theirs));
        const incoming = new Backlog(new Ring(pool.ring(theirs, ours)));
        const channel = { ours, theirs, outgoing, incoming, credit: WINDOW, owed: 0 };
        this.#channels.set(ours * 2 ** 32 + theirs, channel);
      }
    }
    // Ticks are counted, not time, so that a pause of this process is not blamed on the peer.
    this.#beat = setInterval(() => {
      const excused = this.#heardGoodbye && !this.#ending;
      if (!excused && ++this.#silence > BEATS) {
        return this.#break(`has been silent for ${timeout} ms`);
      }
      this.#beatDue = true;
      this.pump();
    }, timeout / BEATS);
    this.closed = Promise.all([this.#read(), this.#write()]).then(() => this.#close());
  }

  /** Moves what can move, after the pool's bell has rung. */
  pump(): void {
    for (const { incoming } of this.#channels.values()) incoming.pump();
    this.#wakeWriter();
  }

  /** Closes it in good order, or tells the peer of a fault. */
  end(fault?: Fault): void {
    if (!this.#open) return;
    if (fault) this.#linger ??= setTimeout(() => this.#close(), LINGER_MS);
    this.#ending = fault ?? this.#ending ?? "goodbye";
    this.#wakeWriter();
  }

  async #read(): Promise<void> {
    const reader = new FrameReader();
    try {
      while (this.#open && !this.#heardGoodbye) {
        const count = await this.#socket.read(reader.room);
        if (count === null) return this.#break(`hung up${reader.isCut ? " inside a frame" : ""}`);
        this.#silence = 0;
        reader.add(count, (frame) => this.#accept(frame));
      }
    } catch (error) {
      this.#break(`has a broken link: ${messageOf(error)}`);
    }
  }

  #accept({ kind, from, to, size, body }: Frame): void {
    if (kind === frames.BEAT || !this.#open) return;
    if (kind === frames.GOODBYE) {
      this.#heardGoodbye = true;
      return this.#wakeWriter();
    }
    if (kind === frames.ABORT) {
      this.#close();
      return this.#pool.fail({ worker: from, cause: new TextDecoder().decode(body) });
    }
    const isData = kind === frames.DATA;
    const channel = this.#channels.get(isData ? to * 2 ** 32 + from : from * 2 ** 32 + to);
    if (!channel) throw new Error(`it has no channel from worker ${from} to worker ${to}`);
    if ((isData ? channel.owed += size : channel.credit += size) > WINDOW) {
      throw new Error(`it went past the window of ${WINDOW} bytes`);
    }
    if (isData) channel.incoming.push(body);
    if (!isData || channel.owed >= WINDOW / 4) this.#wakeWriter();
  }

  async #write(): Promise<void> {
    const out = this.#out;
    try {
      for (let last = false; this.#open && !last; out.length = 0) {
        last = this.#gather();
        if (out.length > 0) await writeAll(this.#socket, out.written());
        else await new Promise<void>((resolve) => this.#wakeWriter = resolve);
      }
    } catch {
      // The reader meets the same fault, after any abort that explains it.
    }
  }

  // Writes the frames that are due, and returns whether they are the last.
  #gather(): boolean {
    const out = this.#out, ending = this.#ending;
    if (typeof ending === "object") {
      const text = new TextEncoder().encode(ending.cause.slice(0, MAX_CAUSE));
      writeHeader(out, frames.ABORT, ending.worker, 0, text.length);
      out.raw(text);
      return true;
    }
    let drained = true;
    for (const channel of this.#channels.values()) {
      const { ours, theirs, outgoing } = channel, freed = channel.owed - channel.incoming.size;
      if (freed >= WINDOW / 4) {
        writeHeader(out, frames.CREDIT, theirs, ours, freed);
        channel.owed -= freed;
      }
      const size = Math.min(outgoing.size, channel.credit, frames.MAX_BODY);
      if (size > 0) {
        writeHeader(out, frames.DATA, ours, theirs, size);
        outgoing.read(out, size);
        channel.credit -= size;
      }
      drained &&= outgoing.size === 0;
    }
    const last = ending === "goodbye" && (drained || this.#heardGoodbye);
    if (last || this.#beatDue) writeHeader(out, last ? frames.GOODBYE : frames.BEAT);
    this.#beatDue = false;
    return last;
  }

  #break(cause: string): void {
    if (!this.#open) return;
    this.#close();
    if (!this.#heardGoodbye) {
      this.#pool.fail({ worker: this.#first, cause: `(${this.#name}) ${cause}` });
    }
  }

  #close(): void {
    if (!this.#open) return;
    this.#open = false;
    clearInterval(this.#beat);
    clearTimeout(this.#linger);
    this.#socket.close();
    this.#wakeWriter();
  }
}
