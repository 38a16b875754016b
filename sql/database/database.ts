import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/mod.ts";
import type { LiveQuery } from "../live/live_query.ts";
import { loadParser } from "../parse/parse.ts";
import { Scripts } from "../statements/script.ts";
import type { Outcome } from "../statements/statement.ts";
import type { Row } from "../tables/objects.ts";
import { importer } from "../types/javascript.ts";
import { checkCollation } from "../types/names.ts";
import { TIMESTAMPTZ } from "../types/type.ts";
import { compiled, type CompiledQuery, type Sql } from "./built_query.ts";
import { Replica, replicate } from "./replica.ts";
import type { OptimisticWrites } from "./layers.ts";
import { Schema } from "./schema.ts";
import { Session } from "./session.ts";
import { TableHandle } from "./table_handle.ts";
import { runsOn } from "../../timely/logging/watched.ts";
import type { Worker } from "../../timely/worker.ts";

/** Settings of a {@linkcode Database}. */
export interface DatabaseOptions {
  /** A file to keep it in, which is made if it is missing. By default it is only in memory. */
  readonly path?: string;
  /** How text sorts unless a column says otherwise, such as `"sv-x-icu"`; by default by code point. */
  readonly collation?: string;
  /** What `now()` is: by default the "system"'s time, or with "manual" that of `setTime`. */
  readonly clock?: "system" | "manual";
}

/** Settings of a query. */
export interface QueryOptions {
  /** Gives each row as an array, and not as an object. */
  readonly arrays?: boolean;
}

/**
 * Tables, and queries in PostgreSQL's dialect that stay current as the tables change.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Database } from "@tideline/dataflow/sql";
 *
 * using db = await Database.open();
 * db.exec("CREATE TABLE issues (id int PRIMARY KEY, project text NOT NULL, votes int)");
 * using top = db.live("SELECT id FROM issues WHERE project = $1 ORDER BY votes DESC", ["web"]);
 * db.table("issues").insert({ id: 1, project: "web", votes: 3 });
 * db.exec("INSERT INTO issues VALUES (2, 'web', 5)");
 * assert.deepEqual(top.snapshot(), [{ id: 2 }, { id: 1 }]);
 * ```
 */
export class Database implements Disposable {
  readonly #session: Session;
  readonly #scripts = new Scripts();
  #handles = new Map<string, TableHandle>();
  // The version of the schema that the plans and handles are for.
  #version = 0;

  private constructor(session: Session) {
    if (!(session instanceof Session)) {
      throw new TypeError("Cannot construct a Database: use await Database.open()");
    }
    this.#session = session;
  }

  /** Opens a database: an empty one, or the one that is kept at `path`. */
  static async open(options: DatabaseOptions = {}): Promise<Database> {
    requireOptions("open a database", options, ["path", "collation", "clock"]);
    const { path, collation, clock = "system" } = options;
    if (clock !== "system" && clock !== "manual") {
      const cause = `its clock is ${show(clock)}, not "system" or "manual"`;
      throw new TypeError(`Cannot open a database: ${cause}`);
    }
    if (collation !== undefined) checkCollation(collation);
    await loadParser();
    const session = path === undefined
      ? new Session(new Schema(collation))
      : await (await import("./durable.ts")).restore(path, collation);
    if (clock === "manual") session.clock.manual = 0;
    return new Database(session);
  }

  /** Runs statements as one transaction, and gives the outcome of the last. */
  exec<R = Row>(
    sql: Sql<R>,
    parameters?: readonly unknown[],
    options?: QueryOptions,
  ): Outcome<R> {
    return this.#run(compiled(sql, parameters), wantsArrays(options)) as Outcome<R>;
  }

  /** The rows of a query now. It keeps nothing. */
  query<R = unknown[]>(
    sql: Sql<unknown>,
    parameters: readonly unknown[] | undefined,
    options: { readonly arrays: true },
  ): R[];
  /** The rows of a query now. It keeps nothing. */
  query<R = Row>(sql: Sql<R>, parameters?: readonly unknown[], options?: QueryOptions): R[];
  query(sql: Sql<unknown>, parameters?: readonly unknown[], options?: QueryOptions): unknown[] {
    return this.#run(compiled(sql, parameters), wantsArrays(options)).rows;
  }

  /** A query that is ready on return, and stays current until it is disposed of. */
  live<R = unknown[]>(
    sql: Sql<unknown>,
    parameters: readonly unknown[] | undefined,
    options: { readonly arrays: true },
  ): LiveQuery<R>;
  /** A query that is ready on return, and stays current until it is disposed of. */
  live<R = Row>(sql: Sql<R>, parameters?: readonly unknown[], options?: QueryOptions): LiveQuery<R>;
  live(
    sql: Sql<unknown>,
    parameters?: readonly unknown[],
    options?: QueryOptions,
  ): LiveQuery<unknown> {
    const query = this.#open(compiled(sql, parameters), options);
    this.#session.dataflows.run();
    return query;
  }

  /** The same as `live`, but it yields to the event loop while it works out the first result. */
  async liveAsync<R = Row>(
    sql: Sql<R>,
    parameters?: readonly unknown[],
    options?: QueryOptions,
  ): Promise<LiveQuery<R>> {
    const query = this.#open<R>(compiled(sql, parameters), options);
    await this.#session.dataflows.runAsync();
    return query;
  }

  /** Lets `serveDiagnostics` and `Monitor` watch its live queries. */
  get [runsOn](): Worker {
    return this.#session.dataflows.worker;
  }

  /** @internal Lets `followPostgres` keep tables in it. */
  [replicate](): Replica {
    return new Replica(this.#session);
  }

  /** Reads and writes the rows of a table as objects. */
  table<R extends object = Row>(name: string): TableHandle<R> {
    if (typeof name !== "string") {
      throw new TypeError(`Cannot find table ${show(name)}: it is no name`);
    }
    let handle = this.#handles.get(name);
    if (handle === undefined) {
      this.#handles.set(name, handle = new TableHandle(this.#session, name));
    }
    return handle as TableHandle<R>;
  }

  /**
   * Makes all the writes of `action` one commit or, if it throws, undoes them. Inside it `get`,
   * `query` and statements see those writes, and live queries do not. It must not be asynchronous.
   */
  transaction<R>(action: () => R): R {
    return this.#session.transact(synchronous(action));
  }

  /** The same as `transaction`, but it yields to the event loop while live queries catch up. */
  async transactionAsync<R>(action: () => R): Promise<R> {
    const session = this.#session, result = session.stage(synchronous(action));
    if (session.depth === 0) await session.dataflows.runAsync();
    return result;
  }

  /**
   * Lays the row writes of `action` over the tables, until the result is disposed of. Queries show
   * them, but they are never stored, and other writes go on beneath them.
   */
  optimistic(action: () => void): OptimisticWrites {
    const dispose = this.#session.overlay(synchronous(action, "write optimistically"));
    return { dispose, [Symbol.dispose]: dispose };
  }

  /** Sets a manual clock, which starts in 1970. Like a write, it is a commit or a part of one. */
  setTime(time: Date): void {
    const session = this.#session;
    const refuse = (cause: string) => new TypeError(`Cannot set the time: ${cause}`);
    if (session.clock.manual === null) throw refuse('the database needs { clock: "manual" }');
    if (!(time instanceof Date) || isNaN(+time)) throw refuse(`${show(time)} is not a valid Date`);
    session.transact(() => session.setTime(importer(TIMESTAMPTZ)(time)), false);
  }

  /** The plan of a query, with its join order and the indexes and views that it shares. */
  explain(sql: Sql<unknown>): string {
    this.#session.requireOpen("explain a query");
    return this.#session.dataflows.explain(
      this.#scripts.get(compiled(sql).sql).query("explain a query"),
    );
  }

  /** Ends every live query, frees the tables and releases the file. */
  dispose(): void {
    this.#session.dispose();
    this.#forget();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  #run({ sql, parameters }: CompiledQuery, arrays: boolean): Outcome<unknown> {
    const session = this.#session, script = this.#scripts.get(sql);
    try {
      return session.transact(() => script.run(session, parameters, arrays), script.writes);
    } finally {
      if (session.schema.version !== this.#version) this.#forget();
    }
  }

  #open<R>({ sql, parameters }: CompiledQuery, options?: QueryOptions): LiveQuery<R> {
    const session = this.#session, action = "start a live query";
    session.requireOpen(action);
    return session.dataflows.open(
      sql,
      this.#scripts.get(sql).query(action),
      parameters,
      wantsArrays(options),
    );
  }

  // Old plans and handles would keep the rows of a dropped table alive.
  #forget(): void {
    this.#version = this.#session.schema.version;
    this.#scripts.reset();
    this.#handles = new Map();
  }
}

function wantsArrays(options: QueryOptions | undefined): boolean {
  if (options !== undefined) requireOptions("run a query", options, ["arrays"]);
  return options?.arrays === true;
}

const AsyncFunction = (async () => {}).constructor;

// Other code would run during an `await`, and its writes would join the transaction.
function synchronous<R>(action: () => R, what = "run a transaction"): () => R {
  const refuse = (cause: string) => new TypeError(`Cannot ${what}: ${cause}`);
  const awaits = "its function is asynchronous; await what it needs first, and then write";
  if (typeof action !== "function") throw refuse(`${show(action)} is not a function`);
  if (action instanceof AsyncFunction) throw refuse(awaits);
  return () => {
    const result = action();
    if (result instanceof Promise) throw refuse(awaits);
    return result;
  };
}
