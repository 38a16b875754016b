/** Keeps a link to the server going, and says how it is doing. */

import { setTimeout as sleep } from "node:timers/promises";
import { show } from "../../data/values/mod.ts";
import type { Database } from "../../sql/database/database.ts";
import { type Replica, replicate } from "../../sql/database/replica.ts";
import { explained, Outdated } from "./errors.ts";
import { type Host, Link } from "./link.ts";
import {
  checkOptions,
  localName,
  type PostgresOptions,
  type PostgresProgress,
  type TableName,
  tableNames,
} from "./options.ts";
import type { Sender, Server } from "./server.ts";

/** What a follower is doing. Unless it is `"following"`, the tables stay as they last were. */
export type PostgresStatus = "loading" | "following" | "reconnecting" | "stopped";

/** Keeps some tables of a `Database` equal to a server's, until it is disposed of. */
export interface PostgresFollower extends AsyncDisposable {
  /** The names of the tables in the `Database`. */
  readonly tables: readonly string[];
  /** What it is doing. */
  readonly status: PostgresStatus;
  /** Why it is reconnecting. */
  readonly error: Error | undefined;
  /** For how many milliseconds it is known to have been behind. It asks the server each second. */
  readonly lag: number;
  /** Calls `listener` at each change of `status` or `error`. */
  subscribeStatus(listener: (status: PostgresStatus, error?: Error) => void): Disposable;
  /** Resolves once all that the server had committed before the call shows in the `Database`. */
  caughtUp(): Promise<void>;
  /** Stops following. The tables keep their rows. */
  dispose(): Promise<void>;
}

/**
 * Makes tables of a PostgreSQL server in `db`, loads them, and keeps them current. It resolves when
 * they can be queried, and rejects on a mistake of set-up. After that it reconnects by itself.
 *
 * @example
 * ```ts ignore
 * import { followPostgres } from "@tideline/dataflow/postgres";
 * import { Database } from "@tideline/dataflow/sql";
 *
 * using db = await Database.open();
 * await using follower = await followPostgres(db, { url, tables: ["orders"] });
 * using sales = db.live("SELECT region, sum(total) FROM orders GROUP BY region");
 * ```
 */
export async function followPostgres(
  db: Database,
  options: PostgresOptions,
): Promise<PostgresFollower> {
  if (typeof db?.[replicate] !== "function") {
    throw new TypeError(
      "Cannot follow PostgreSQL: it needs a Database, from await Database.open()",
    );
  }
  checkOptions(options);
  options.signal?.throwIfAborted();
  const follower = new Follower(db[replicate](), { ...options });
  await follower.started;
  // Only this much is handed out, so that logging it cannot show the url.
  return {
    tables: follower.tables,
    get status() {
      return follower.status;
    },
    get error() {
      return follower.error;
    },
    get lag() {
      return follower.lag;
    },
    subscribeStatus: (listener) => follower.subscribeStatus(listener),
    caughtUp: () => follower.caughtUp(),
    dispose: () => follower.dispose(),
    [Symbol.asyncDispose]: () => follower.dispose(),
  };
}

/** The first and the longest pause before another try, in milliseconds. */
const SOONEST = 50, LATEST = 5000;

class Follower implements Host {
  readonly started: Promise<void>;
  status: PostgresStatus = "loading";
  error: Error | undefined = undefined;
  isNew = true;
  mustLoad = false;
  madeSlot = false;
  sender: Sender | undefined = undefined;
  readonly #listeners = new Set<{ call(status: PostgresStatus, error?: Error): void }>();
  readonly #stopping = new AbortController();
  readonly #done: Promise<void>;
  #names: readonly TableName[] | undefined = undefined;
  #link: Link | undefined = undefined;
  #behindSince = performance.now();

  constructor(readonly replica: Replica, readonly options: PostgresOptions) {
    if (options.tables) this.#claim(tableNames(options.tables));
    this.#done = this.#run();
    this.started = Promise.race([this.#done, this.#next("following")]).then(() => {
      if (this.isNew) return this.#done;
    });
  }

  get tables(): readonly string[] {
    return Object.freeze(this.#names!.map(localName));
  }

  get lag(): number {
    const since = this.status === "following" ? this.#link!.behindSince : -Infinity;
    if (since === undefined) return 0;
    return performance.now() - (since === -Infinity ? this.#behindSince : since);
  }

  subscribeStatus(call: (status: PostgresStatus, error?: Error) => void): Disposable {
    if (typeof call !== "function") {
      throw new TypeError(`Cannot subscribe to a follower: ${show(call)} is not a function`);
    }
    const listener = { call };
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  async caughtUp(): Promise<void> {
    for (let tried: Link | undefined; this.status !== "stopped";) {
      if (this.status !== "following" || this.#link === tried) await this.#next("following");
      else if (await (tried = this.#link!).catchUp()) return;
    }
    throw new Error("Cannot catch up with PostgreSQL: the follower has stopped");
  }

  readonly dispose = (): Promise<void> => {
    this.#stopping.abort();
    this.#link?.stop(undefined);
    return this.#done.catch(() => {});
  };

  async names(server: Server): Promise<readonly TableName[]> {
    if (this.#names !== undefined) return this.#names;
    const names = await server.discover();
    this.#stopping.signal.throwIfAborted();
    return this.#claim(names);
  }

  loading(): void {
    this.#become("loading");
  }

  following(): void {
    this.isNew = false;
    this.#become("following");
  }

  progress(progress: PostgresProgress): void {
    apart(() => this.options.onProgress?.(progress));
  }

  publish(): void {
    apart(() => this.replica.publish());
  }

  #claim(names: readonly TableName[]): readonly TableName[] {
    this.replica.claim(names.map(localName));
    return this.#names = names;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping, given = this.options.signal, stop = () => this.dispose();
    const isOver = () => signal.aborted || !this.replica.isOpen;
    given?.addEventListener("abort", stop);
    try {
      for (let pause = SOONEST; !isOver(); pause = Math.min(2 * pause, LATEST)) {
        const link = this.#link = new Link(this), cause = await link.ended;
        const isOutdated = cause instanceof Outdated,
          isLast = isOver() || (this.isNew && !isOutdated);
        this.mustLoad ||= isOutdated;
        if (!isLast) {
          this.#become(
            isOutdated ? "loading" : "reconnecting",
            isOutdated ? undefined : explained(cause),
          );
        }
        await link.close(isLast);
        if (isLast && !isOver()) throw explained(cause);
        if (link.age > 0) pause = SOONEST;
        // A migration's many steps are no outage: it rests only for about as long as it loaded.
        if (isOutdated && link.loadSeconds > 0) {
          pause = Math.min(pause, 200 + 1000 * link.loadSeconds);
        }
        await sleep(pause, undefined, { signal }).catch(() => {});
      }
      if (!this.isNew) return;
      given?.throwIfAborted();
      throw new Error("Cannot follow PostgreSQL: the database has been disposed of");
    } finally {
      given?.removeEventListener("abort", stop);
      this.replica[Symbol.dispose]();
      this.#become("stopped");
    }
  }

  #become(status: PostgresStatus, error?: Error): void {
    if (status === this.status && error?.message === this.error?.message) return;
    if (this.status === "following") this.#behindSince = performance.now() - this.lag;
    this.status = status;
    this.error = error;
    for (const { call } of [...this.#listeners]) apart(() => call(status, error));
  }

  // Resolves when it next has that status, or stops.
  #next(wanted: PostgresStatus): Promise<void> {
    return new Promise((resolve) => {
      const subscription = this.subscribeStatus((status) => {
        if (status !== wanted && status !== "stopped") return;
        subscription[Symbol.dispose]();
        resolve();
      });
    });
  }
}

// What the user's code throws is uncaught, as from any event's listener, and upsets nothing here.
function apart(action: () => void): void {
  try {
    action();
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
