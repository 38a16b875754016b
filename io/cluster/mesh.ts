/**
 * Joins a process to all the others: it calls those before it, until they answer, and listens for
 * those after it, until all have come. So they may start in any order, and nothing listens later.
 *
 * @module
 */
import { equals, show } from "../../data/values/mod.ts";
import type { Fault } from "../threads/alarm.ts";
import type { Pool } from "../threads/pool.ts";
import { type Address, isLoopback, parseAddress } from "./addresses.ts";
import {
  disagreement,
  type Greeting,
  NO_GREETING,
  shakeHands,
  type Socket,
  VERSION,
} from "./handshake.ts";
import { Link } from "./link.ts";
import { listenAt, outwardAddresses, pause, type TlsOptions } from "./listener.ts";
import { messageOf } from "../../data/values/show.ts";

/** How a process finds and admits the others. All but `process`, `listen` and `tls` must agree. */
export interface ClusterOptions {
  /** The `host:port` of every process; by default there is only this one. */
  readonly addresses?: readonly string[];
  /** Which of them this is; by default 0. */
  readonly process?: number;
  /**
   * Where this process listens, as `host` or `host:port`, if that is not its own address: behind a
   * forwarded port, say. `0.0.0.0` is every IPv4 interface.
   */
  readonly listen?: string;
  /** What peers must prove they know. Unless every address is loopback, 16 characters or more. */
  readonly secret?: string;
  /** Encrypts the links. */
  readonly tls?: TlsOptions;
  /** Milliseconds of silence after which a process counts as lost; by default 10,000. */
  readonly timeout?: number;
  /** Milliseconds to wait for the others to start; by default 60,000. */
  readonly startTimeout?: number;
}

const MIN_SECRET = 16;
const UNHEARD = "; if it is running and its calls are refused, say where to listen with `listen`";
// Callers who have not proved themselves yet; one more than this pushes out the oldest.
const MAX_UNPROVED = 128;

export class Mesh {
  readonly #pool: Pool;
  readonly #options: ClusterOptions;
  readonly #addresses: Address[];
  readonly #listenAt: Address | undefined;
  readonly #own: Greeting;
  readonly #links = new Map<number, Link>();
  readonly #unproved = new Set<Socket>();
  readonly #joining = new AbortController();
  #lastRefusal = "";
  #ended = false;

  /** Checks the options, and opens nothing yet. */
  constructor(pool: Pool, options: ClusterOptions & { readonly addresses: readonly string[] }) {
    const { addresses, process = 0, listen, secret = "", timeout = 10_000 } = options;
    const refuse = (cause: string) => new RangeError(`Cannot join a cluster: ${cause}`);
    const checked = (text: string, address = parseAddress(text)) => {
      if (!address) throw refuse(`the address ${show(text)} is not host:port`);
      if (isLoopback(address) || secret.length >= MIN_SECRET) return address;
      throw refuse(`${text} is not loopback, so it needs a secret of ${MIN_SECRET} characters`);
    };
    this.#addresses = addresses.map((text, i) => {
      if (addresses.indexOf(text) < i) throw refuse(`the address ${text} is given twice`);
      return checked(text);
    });
    this.#listenAt = listen === undefined
      ? undefined
      : checked(listen, parseAddress(`${listen}:${this.#addresses[process].port}`));
    this.#pool = pool;
    this.#options = options;
    const { threads } = pool;
    this.#own = { version: VERSION, processes: addresses.length, threads, timeout, process };
    pool.onFault = (fault) => this.#end(fault);
  }

  /** Waits until every link is up, or the pool has been told why not. */
  async join(): Promise<void> {
    const { process, processes } = this.#own, { startTimeout = 60_000 } = this.#options;
    if (this.#joining.signal.aborted) return;
    const timer = setTimeout(() => {
      const late = this.#addresses.findIndex((_, i) => i !== process && !this.#links.has(i));
      const isUnheard = late > process && !isLoopback(this.#addresses[late]);
      const cause = this.#lastRefusal || (isUnheard ? UNHEARD : "");
      this.#fail(late, `did not join within ${startTimeout} ms${cause}`);
    }, startTimeout);
    this.#joining.signal.addEventListener("abort", () => {
      clearTimeout(timer);
      for (const socket of this.#unproved) this.#drop(socket);
    });
    this.#pool.bell.listen(() => {
      for (const link of this.#links.values()) link.pump();
      return !this.#ended;
    });
    const calls = Array.from({ length: process }, (_, peer) => this.#call(peer));
    await Promise.all([...calls, process < processes - 1 && this.#listen()]);
  }

  /** Closes every link, once the workers here are done. */
  async close(): Promise<void> {
    this.#end();
    await Promise.all([...this.#links.values()].map((link) => link.closed));
    this.#ended = true;
    this.#pool.bell.ring();
  }

  async #call(peer: number): Promise<void> {
    const { signal } = this.#joining, { tls } = this.#options, address = this.#addresses[peer];
    while (!signal.aborted) {
      let tcp: Deno.TcpConn | undefined;
      try {
        tcp = await Deno.connect({ ...address, signal });
        // A call to a port where nothing listens yet can be given that very port, and meet itself.
        if (equals(tcp.localAddr, tcp.remoteAddr)) {
          tcp.close();
          continue;
        }
        tcp.setNoDelay();
        const trust = { hostname: address.hostname, caCerts: [...tls?.caCerts ?? []] };
        return await this.#admit(tls ? await Deno.startTls(tcp, trust) : tcp, peer);
      } catch (error) {
        const cause = messageOf(error), { NotCapable, ConnectionReset } = Deno.errors;
        const isEarly = tcp
          ? cause === NO_GREETING || error instanceof ConnectionReset
          : !(error instanceof NotCapable);
        if (!isEarly) return this.#fail(peer, `could not be joined: ${cause}`);
        this.#lastRefusal = `; the last call failed: ${cause}`;
        await pause();
      }
    }
  }

  async #listen(): Promise<void> {
    const { signal } = this.#joining, { tls } = this.#options, { process } = this.#own;
    const admitting = new Set<Promise<unknown>>(), listening: Promise<void>[] = [];
    const accept = (socket: Socket) => {
      const done: Promise<unknown> = this.#admit(socket).catch((error) => {
        if (!signal.aborted) this.#lastRefusal = `; a caller was refused: ${messageOf(error)}`;
      }).finally(() => admitting.delete(done));
      admitting.add(done);
    };
    const open = (address: Address) =>
      listening.push(
        listenAt(address, tls, signal, accept)
          .catch((error) => this.#fail(process, `could not listen: ${messageOf(error)}`)),
      );
    const [own, ...callers] = this.#addresses.slice(process);
    open(this.#listenAt ?? own);
    // Not awaited: a slow lookup must not hold up a cluster that has joined without it.
    if (!this.#listenAt) {
      outwardAddresses(own, callers).then(
        (more) => more.forEach(open),
        (error) => this.#lastRefusal = `; the interfaces could not be listed: ${messageOf(error)}`,
      );
    }
    for (const listener of listening) await listener;
    await Promise.all(admitting);
  }

  // Throws if the other side is a stranger. A peer that proves itself but does not fit is a fault.
  async #admit(socket: Socket, called?: number): Promise<void> {
    const own = this.#own, links = this.#links, unproved = this.#unproved.add(socket);
    if (this.#joining.signal.aborted) return this.#drop(socket);
    if (unproved.size > MAX_UNPROVED + own.processes) this.#drop(unproved.values().next().value!);
    let silent = false, peer: Greeting;
    const timer = setTimeout(() => (silent = true, this.#drop(socket)), own.timeout);
    try {
      const role = called === undefined ? "listener" : "caller";
      peer = await shakeHands(socket, role, own, this.#options.secret);
    } catch (error) {
      this.#drop(socket);
      throw silent ? new Error(`it was silent for ${own.timeout} ms`) : error;
    } finally {
      clearTimeout(timer);
    }
    const { process } = peer;
    const expected = called === undefined
      ? process > own.process && process < own.processes && !links.has(process)
      : process === called;
    const fault = disagreement(own, peer) ??
      (expected ? undefined : `says it is process ${process}, which was not expected there`);
    if (fault) return this.#fail(called ?? process, fault);
    if (!unproved.delete(socket)) return;
    const first = process * own.threads;
    links.set(process, new Link(socket, this.#pool, first, this.#nameOf(process), own.timeout));
    if (links.size === own.processes - 1) this.#joining.abort();
  }

  #drop(socket: Socket): void {
    if (this.#unproved.delete(socket)) socket.close();
  }

  #nameOf(process: number): string {
    const address = this.#options.addresses![process];
    return `process ${process}${address ? ` at ${address}` : ""}`;
  }

  #fail(process: number, cause: string): void {
    const worker = process * this.#own.threads;
    this.#pool.fail({ worker, cause: `(${this.#nameOf(process)}) ${cause}` });
  }

  #end(fault?: Fault): void {
    this.#joining.abort();
    for (const link of this.#links.values()) link.end(fault);
  }
}
