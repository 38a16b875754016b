/**
 * One spell of following, from connecting until something goes wrong.
 *
 * Invariant: the tables are the server's as they were at `#shown`. They are copied in the snapshot
 * at which the slot starts, or were stored with their position, and then take whole transactions in
 * order. The server is never told of a position beyond `#kept`, the one that a restart would ask for.
 *
 * Messages are applied in the turn of the event loop that reads them. So the further behind it is,
 * the more go into one commit, and while it works nothing is read.
 *
 * @module
 */

import type { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers";
// @ts-types="@types/pg"
import type pg from "pg";
import { LogicalReplicationService, PgoutputPlugin } from "pg-logical-replication";
import type { Replica } from "../../sql/database/replica.ts";
import { quote } from "../../sql/statements/create.ts";
import { SqlError } from "../../sql/types/error.ts";
import type { Catalogue } from "./catalogue.ts";
import { Changes } from "./changes.ts";
import { Outdated, refusal } from "./errors.ts";
import { load } from "./load.ts";
import type { PostgresOptions, PostgresProgress, TableName } from "./options.ts";
import { clientConfig, lsnOf, positionOf, type Sender, Server, SETTINGS } from "./server.ts";

/** What lasts from one link to the next. */
export interface Host {
  readonly options: PostgresOptions;
  readonly replica: Replica;
  /** Whether no link has reached its stream yet. Until then, a table's fault is the caller's. */
  readonly isNew: boolean;
  /** Whether the stream must not be resumed, as it has something that cannot be applied. */
  mustLoad: boolean;
  /** Whether the named slot is of its making. */
  madeSlot: boolean;
  sender: Sender | undefined;
  names(server: Server): Promise<readonly TableName[]>;
  loading(): void;
  progress(progress: PostgresProgress): void;
  following(): void;
  /** Runs the user's listeners, whose errors are not the link's. */
  publish(): void;
}

interface Waiter {
  readonly position: number;
  readonly since: number;
  readonly settle?: (reached: boolean) => void;
}

/** The most changes that wait for the end of a turn, unless they are of one transaction. */
const BATCH = 20_000;
/** The bytes that it reads before other sockets get a turn. */
const TURN = 1 << 20;
/** The seconds of silence after which each connection counts as lost. */
const QUERY_PATIENCE = 10, STREAM_PATIENCE = 60;

export class Link {
  /** Resolves with what ended it. */
  readonly ended: Promise<unknown>;
  /** How many seconds it has followed for. */
  age = 0;
  /** How many its load took, if it finished one. */
  loadSeconds = 0;
  readonly #host: Host;
  readonly #server: Server;
  readonly #service: LogicalReplicationService;
  readonly #timer = setInterval(() => this.#tick(), 1000);
  #end: ((cause: unknown) => void) | undefined;
  #socket: { pause(): void; resume(): void } | undefined = undefined;
  #changes: Changes | undefined = undefined;
  #fingerprint = "";
  #shown = 0;
  #kept = 0;
  #waiters: Waiter[] = [];
  #isLost = false;
  #isStreaming = false;
  #isScheduled = false;
  #isChecking = false;
  // When the poll that is under way began.
  #asked: number | undefined = undefined;
  #silence = 0;
  // The bytes since it last gave way.
  #taken = 0;

  constructor(host: Host) {
    this.#host = host;
    this.ended = new Promise((resolve) => this.#end = resolve);
    this.#service = new LogicalReplicationService(clientConfig(host.options.url), {
      acknowledge: { auto: false, timeoutSeconds: 0 },
      beforeSubscribe: (client, { slotName }) => this.#prepare(client, slotName),
    });
    this.#server = new Server(host.options);
    this.#run().catch(this.stop);
  }

  /** Since when the server has had commits that do not show yet, or has not said. */
  get behindSince(): number | undefined {
    return this.#waiters[0]?.since ?? (this.#server.waited > 1 ? this.#asked : undefined);
  }

  /** Ends it. From now on it leaves the tables alone. */
  readonly stop = (cause: unknown): void => {
    this.#end?.(cause);
    this.#end = undefined;
    for (const { settle } of this.#waiters.splice(0)) settle?.(false);
  };

  /** Tells whether all that the server has committed so far came to show before it ended. */
  async catchUp(): Promise<boolean> {
    try {
      const since = performance.now(), position = await this.#server.mark();
      await this.#checkCatalogue();
      const reached = await new Promise<boolean>((settle) =>
        this.#await({ position, since, settle })
      );
      if (reached && this.#changes!.mayHaveMended) {
        throw new Outdated("a table in error has changed");
      }
      return reached;
    } catch (error) {
      this.stop(error);
      return false;
    }
  }

  /** Frees what it holds, after it has ended. The last one also tidies the server. */
  async close(isLast: boolean): Promise<void> {
    const host = this.#host, server = this.#server, { slot } = host.options;
    await this.#service.destroy();
    try {
      if (this.#isLost) return;
      if (host.sender) await server.release(host.sender);
      const isStillborn = isLast && host.isNew && host.madeSlot;
      if (isStillborn && await server.slot(slot!) !== undefined) await server.dropSlot(slot!);
      if (isStillborn || (isLast && slot === undefined)) await server.unpublish();
    } catch {
      // The server has gone. It drops a temporary slot itself, and a publication holds no log.
    } finally {
      clearInterval(this.#timer);
      await server.close();
    }
  }

  async #run(): Promise<void> {
    const host = this.#host, server = this.#server, service = this.#service;
    await server.connect((error) => this.#lose(error)).catch((error) => {
      this.#lose(error);
      throw error;
    });
    if (host.sender) await server.release(host.sender);
    server.choose(await host.names(server));
    if (host.isNew) await server.requireTables();
    if (this.#end === undefined) return;
    service.on("error", this.stop).on("start", () => this.#started());
    service.on(
      "heartbeat",
      (lsn: string, _time: number, wantsReply: boolean) =>
        this.#guard(() => this.#heartbeat(lsn, wantsReply)),
    );
    const publicationNames = [quote(server.publication).replaceAll("'", "''")];
    const plugin = new PgoutputPlugin({ protoVersion: 1, publicationNames });
    const slot = host.options.slot ?? `tideline_${randomUUID().replaceAll("-", "")}`;
    // Its own parser would make objects of rows, and round their times.
    await service.subscribe(Object.assign(plugin, { parse: this.#receive }), slot);
    throw refusal("the server has ended the stream");
  }

  // Brings the tables to where the stream will start.
  async #prepare(client: pg.Client, slot: string): Promise<{ startLsn: string }> {
    const host = this.#host, server = this.#server, { replica } = host;
    const first = async (sql: string) => (await client.query(sql)).rows[0];
    this.#socket = client.connection.stream.on("data", ({ length }) => this.#giveWay(length));
    await client.query(SETTINGS);
    host.sender = await first(
      "SELECT pid, backend_start::text AS started FROM pg_stat_activity WHERE pid = pg_backend_pid()",
    );
    const { systemid, timeline, dbname, xlogpos } = await first("IDENTIFY_SYSTEM");
    const stampOf = ({ fingerprint }: Catalogue) =>
      JSON.stringify([systemid, timeline, dbname, slot, fingerprint]);
    const isNamed = host.options.slot !== undefined;
    const acknowledged = isNamed ? await server.slot(slot) : undefined;
    await server.publish();
    let catalogue = await server.catalogue(), lsn = replica.position(slot, stampOf(catalogue));
    // The server would skip to what the slot has acknowledged, with no complaint.
    const canResume = !host.mustLoad && lsn !== undefined && acknowledged !== undefined &&
      acknowledged <= positionOf(lsn) && positionOf(lsn) <= positionOf(xlogpos);
    if (!canResume) {
      const began = performance.now();
      this.#requireAlive();
      host.loading();
      if (acknowledged !== undefined) await server.dropSlot(slot);
      host.madeSlot = isNamed;
      await client.query("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
      const { consistent_point: start } = await first(
        `CREATE_REPLICATION_SLOT "${slot}" ${
          isNamed ? "" : "TEMPORARY"
        } LOGICAL pgoutput (SNAPSHOT 'use')`,
      );
      catalogue = server.read((await first(server.catalogueQuery)).text);
      this.#fingerprint = catalogue.fingerprint;
      const tables = await load(client, catalogue, replica, (progress) => host.progress(progress))
        .finally(() => this.#checkCatalogue());
      await client.query("COMMIT");
      this.#requireAlive();
      for (const table of tables) if (host.isNew && table.fault) throw new Error(table.fault);
      replica.commit(() => {
        replica.swap(tables, stampOf(catalogue));
        if (isNamed) replica.advance(slot, start);
      });
      host.mustLoad = false;
      host.publish();
      lsn = start as string;
      this.loadSeconds = (performance.now() - began) / 1000;
    }
    this.#fingerprint = catalogue.fingerprint;
    this.#shown = this.#kept = positionOf(lsn!);
    this.#changes = new Changes(catalogue, replica, this.#shown);
    // It is still behind until it has passed what the server has by now.
    this.#await({ position: await server.flushed(), since: -Infinity });
    return { startLsn: lsn! };
  }

  #started(): void {
    if (this.#end === undefined) return;
    this.#isStreaming = true;
    this.#host.following();
  }

  readonly #receive = (message: Buffer): void => {
    if (this.#end === undefined) return;
    this.#silence = 0;
    const changes = this.#changes!;
    try {
      if (!changes.read(message)) return;
      if (changes.ready >= BATCH) this.#flush();
      else this.#schedule();
    } catch (error) {
      this.#fail(error);
    }
  };

  // On Deno, a socket that always has more to read keeps the process's others from being read.
  #giveWay(bytes: number): void {
    if ((this.#taken += bytes) < TURN) return;
    // A server that sends so much is not silent, however long a query waits for its turn.
    this.#taken = this.#server.waited = 0;
    this.#socket!.pause();
    // The second comes only after the event loop has polled the others.
    setImmediate(() => setImmediate(() => this.#isChecking || this.#socket!.resume()));
  }

  #heartbeat(lsn: string, wantsReply: boolean): void {
    this.#silence = 0;
    this.#changes!.sentUpTo(positionOf(lsn));
    // A server that is shutting down waits until all that it sent is acknowledged.
    if (!wantsReply) return this.#schedule();
    this.#flush();
    this.#acknowledge(false);
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      this.#guard(() => this.#flush());
    });
  }

  // Applies the whole transactions that have arrived, as one commit.
  #flush(): void {
    const changes = this.#changes!, { position } = changes;
    if (this.#isChecking) return;
    if (changes.doubted.length > 0) return void this.#resolveDoubt().catch(this.stop);
    if (changes.ready > 0) {
      this.#commit(position, () => changes.apply());
      this.#host.publish();
    }
    this.#shown = position;
    if (this.#waiters.length > 0) this.#wake();
  }

  #commit(position: number, action?: () => void): void {
    const { replica, options: { slot } } = this.#host;
    replica.commit(() => {
      action?.();
      if (slot !== undefined) replica.advance(slot, lsnOf(position));
    });
    this.#kept = position;
  }

  // A change of schema can leave the description of a table the same, so the catalogue is asked.
  async #resolveDoubt(): Promise<void> {
    this.#isChecking = true;
    this.#socket!.pause();
    await this.#server.outwait(this.#changes!.doubted.splice(0));
    await this.#checkCatalogue();
    this.#socket!.resume();
    this.#isChecking = false;
    this.#guard(() => this.#flush());
  }

  async #checkCatalogue(): Promise<void> {
    const { fingerprint } = await this.#server.catalogue();
    if (fingerprint !== this.#fingerprint) throw new Outdated("the schema has changed");
  }

  #acknowledge(wantsReply: boolean): void {
    if (this.#shown > this.#kept) this.#commit(this.#shown);
    this.#service.acknowledge(lsnOf(this.#kept), wantsReply);
  }

  #await(waiter: Waiter): void {
    if (this.#end === undefined) return waiter.settle?.(false);
    this.#waiters.push(waiter);
    this.#wake();
  }

  #wake(): void {
    this.#waiters = this.#waiters.filter(({ position, settle }) => {
      if (position <= this.#shown) settle?.(true);
      return position > this.#shown;
    });
  }

  // Seconds are counted and not measured, so that a long commit is not taken for the server's silence.
  #tick(): void {
    if (++this.#server.waited > QUERY_PATIENCE) {
      this.#lose(refusal(`the server has not answered for ${QUERY_PATIENCE} seconds`));
    }
    this.#guard(() => {
      if (this.#asked === undefined && this.#socket) this.#poll().catch(this.stop);
      if (!this.#isStreaming) return;
      if (++this.#silence > STREAM_PATIENCE) {
        throw refusal(`the stream has been silent for ${STREAM_PATIENCE} seconds`);
      }
      // So that it spends at most a tenth of its time trying.
      if (++this.age > 10 * this.loadSeconds && this.#changes!.mayHaveMended) {
        throw new Outdated("a table in error has changed");
      }
      this.#acknowledge(true);
    });
  }

  async #poll(): Promise<void> {
    const server = this.#server, since = this.#asked = performance.now();
    // The log may have been flushed to the middle of a record, where the stream cannot stop.
    const position = await (this.#waiters.length > 0 ? server.mark() : server.flushed());
    if (this.#isStreaming) {
      this.#await({ position, since });
      await this.#checkCatalogue();
    }
    this.#asked = undefined;
  }

  #guard(action: () => void): void {
    if (this.#end === undefined) return;
    try {
      if (this.#host.replica.isOpen) action();
      else this.stop(undefined);
    } catch (error) {
      this.#fail(error);
    }
  }

  // A value that does not fit its column, such as an enum's new label, calls for a new load too.
  #fail(error: unknown): void {
    this.stop(error instanceof SqlError ? new Outdated(error.message) : error);
  }

  #lose(error: unknown): void {
    this.#isLost = true;
    this.stop(error);
    void this.#server.close();
  }

  #requireAlive(): void {
    if (this.#end === undefined) throw refusal("the follower has stopped");
  }
}
