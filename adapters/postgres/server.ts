/** The ordinary connection beside the stream: checks, the catalogue, the publication and the slot. */

// @ts-types="@types/pg"
import pg from "pg";
import { quote } from "../../sql/statements/create.ts";
import { suggest } from "../../sql/types/suggest.ts";
import {
  cannotFollow,
  type Catalogue,
  catalogueQuery,
  digest,
  readCatalogue,
} from "./catalogue.ts";
import { codeOf, refusal } from "./errors.ts";
import { localName, type PostgresOptions, qualified, type TableName } from "./options.ts";

/** Makes values come as `cells.ts` reads them, and lifts the limits that would cut a load short. */
export const SETTINGS = `SET search_path = pg_catalog; SET DateStyle = ISO; SET TimeZone = UTC;
  SET IntervalStyle = postgres; SET extra_float_digits = 3; SET bytea_output = hex; SET jit = off;
  SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
  SET idle_session_timeout = 0; SET row_security = off`;

export function clientConfig(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: "tideline",
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/** A position in the log, from its text. */
export function positionOf(lsn: string): number {
  const [high, low] = lsn.split("/");
  return parseInt(high, 16) * 2 ** 32 + parseInt(low, 16);
}

export function lsnOf(position: number): string {
  return `${Math.floor(position / 2 ** 32).toString(16)}/${(position >>> 0).toString(16)}`;
}

export class Server {
  /** How many seconds the present query has gone unanswered. The owner counts them. */
  waited = 0;
  readonly #options: PostgresOptions;
  #client: pg.Client | undefined = undefined;
  #last: Promise<unknown> = Promise.resolve();
  #user = "";
  #names: readonly TableName[] = [];
  #publication = "";
  #catalogue: { readonly text: string; readonly read: Catalogue } | undefined = undefined;
  // The advisory lock that the followers of a passing publication share, once it is held.
  #lock: number | undefined = undefined;

  constructor(options: PostgresOptions) {
    this.#options = options;
  }

  get publication(): string {
    return this.#publication;
  }

  /** The query for `read`. */
  get catalogueQuery(): string {
    return catalogueQuery(this.#names, this.#publication);
  }

  /** Connects, and throws unless the server can be followed. */
  async connect(lost: (error: Error) => void): Promise<void> {
    this.#client = new pg.Client(clientConfig(this.#options.url)).on("error", lost);
    await this.#client.connect();
    const [it] = await this.#query(`SELECT current_user AS user, pg_is_in_recovery() AS standby,
      current_setting('wal_level') AS level, current_setting('server_version_num')::int AS version`);
    if (it.version < 150_000) throw refusal("the server is older than version 15", "Upgrade it");
    if (it.standby) throw refusal("the server is a standby", "Give the url of the primary");
    if (it.level !== "logical") {
      const remedy = "Run ALTER SYSTEM SET wal_level = logical, and restart the server";
      throw refusal(`its wal_level is ${it.level}`, remedy);
    }
    this.#user = it.user;
    await this.#query(`${SETTINGS}; SET lock_timeout = '5s'; SET synchronous_commit = local`);
  }

  /** The tables of the schema `public` that can be followed. */
  async discover(): Promise<TableName[]> {
    const all = (await this.#everyTable()).filter(({ schema }) => schema === "public");
    const given = this.#options.publication;
    if (all.length === 0) throw refusal("the schema public has no tables", "Name some in `tables`");
    const [{ text }] = await this.#query(catalogueQuery(all, given ?? ""));
    const { tables } = readCatalogue(text, all, given ?? "");
    const faults = tables.map(({ fault, unpublished }) => fault ?? (given && unpublished));
    if (faults.every(Boolean)) throw new Error(cannotFollow(tables[0], faults[0]!));
    return all.filter((_, i) => !faults[i]);
  }

  /** Says which tables the other methods are about. */
  choose(names: readonly TableName[]): void {
    const { publication, slot } = this.#options;
    const shared = digest(JSON.stringify([this.#user, names.map(qualified).sort()])).slice(0, 12);
    this.#names = names;
    this.#publication = publication ?? (slot ? `tideline_for_${slot}` : `tideline_${shared}`);
  }

  /** The catalogue as it is now. */
  async catalogue(): Promise<Catalogue> {
    const [{ text }] = await this.#query({ name: "catalogue", text: this.catalogueQuery });
    return this.read(text);
  }

  read(text: string): Catalogue {
    if (this.#catalogue?.text !== text) {
      this.#catalogue = { text, read: readCatalogue(text, this.#names, this.#publication) };
    }
    return this.#catalogue.read;
  }

  /** Throws unless every table can be followed. */
  async requireTables(): Promise<void> {
    for (const table of (await this.catalogue()).tables) {
      let fault = table.fault ?? (this.#options.publication && table.unpublished);
      if (!fault) continue;
      if (table.root === undefined) {
        const all = await this.#everyTable(), hint = suggest(table.name, all.map(localName));
        const other = all.find((each) => each.table === table.table);
        fault += other
          ? `. Did you mean ${qualified(other)}?`
          : `. ${
            hint ?? "Check its name, and the database in the url."
          } Capitals need quotes, as in SQL`;
      }
      throw new Error(cannotFollow(table, fault));
    }
  }

  /** Makes the follower's own publication hold just the tables that are safe to publish. */
  async publish(): Promise<void> {
    if (this.#options.publication !== undefined) return;
    const name = quote(this.#publication), lock = parseInt(digest(name).slice(0, 12), 16);
    await this.#query(`SELECT pg_advisory_lock_shared(${lock}), pg_advisory_lock(${-lock})`);
    const { tables, hasPublication } = await this.catalogue();
    const safe = tables.filter(({ fault }) => !fault);
    const list = `TABLE ${safe.map((table) => `ONLY ${qualified(table)}`).join(", ")}`;
    const [{ count }] = await this.#query(
      `SELECT count(*)::int FROM pg_publication_rel, pg_publication p
       WHERE prpubid = p.oid AND pubname = ${pg.escapeLiteral(this.#publication)}`,
    );
    const isRight = hasPublication && count === safe.length && safe.every((t) => !t.unpublished);
    const sql = safe.length === 0
      ? `DROP PUBLICATION IF EXISTS ${name}; CREATE PUBLICATION ${name}`
      : hasPublication
      ? `ALTER PUBLICATION ${name} SET ${list}`
      : `CREATE PUBLICATION ${name} FOR ${list}`;
    try {
      if (!isRight) await this.#query(sql);
    } catch (error) {
      if (codeOf(error) !== "42501") throw error;
      const remedy = `Have the tables' owner run CREATE PUBLICATION tideline FOR ${list}, ` +
        'and pass publication: "tideline"';
      throw refusal(
        `this user may not publish them (${(error as Error).message})`,
        remedy,
        "42501",
      );
    }
    this.#lock = lock;
    await this.#query(`SELECT pg_advisory_unlock(${-lock})`);
  }

  /** Drops the follower's own publication, unless another follower is using it. */
  async unpublish(): Promise<void> {
    if (this.#lock === undefined) return;
    const [{ alone }] = await this.#query(`SELECT pg_try_advisory_lock(${this.#lock}) AS alone`);
    if (alone) await this.#query(`DROP PUBLICATION IF EXISTS ${quote(this.#publication)}`);
  }

  /** How far a named slot has been acknowledged: infinity if it is of no more use. */
  async slot(name: string): Promise<number | undefined> {
    const [slot] = await this.#query({
      text: `SELECT active_pid, confirmed_flush_lsn::text AS lsn, wal_status,
        plugin = 'pgoutput' AND database = current_database() AS fits
        FROM pg_replication_slots WHERE slot_name = $1`,
      values: [name],
    });
    if (slot === undefined) return undefined;
    if (!slot.fits || slot.active_pid !== null) {
      const cause = slot.fits
        ? `is in use by process ${slot.active_pid}`
        : "was made for something else";
      throw refusal(`the slot "${name}" ${cause}`, "Give each follower a slot of its own", "55006");
    }
    return slot.wal_status === "lost" ? Infinity : positionOf(slot.lsn);
  }

  async dropSlot(name: string): Promise<void> {
    await this.#query({ text: "SELECT pg_drop_replication_slot($1)", values: [name] });
  }

  /** Ends the server's side of an earlier stream of this follower, and so frees its slot. */
  async release({ pid, started }: Sender): Promise<void> {
    const text = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE pid = $1 AND backend_start = $2::timestamptz`;
    await this.#untilNone(text, [pid, started]);
  }

  /** Waits a little for transactions to show, as a commit is sent a moment before it does. */
  async outwait(ids: readonly number[]): Promise<void> {
    await this.#untilNone("SELECT FROM pg_locks WHERE transactionid = ANY ($1::xid[])", [ids]);
  }

  /** How far the log is on disk. The stream can go no further. */
  async flushed(): Promise<number> {
    return positionOf((await this.#query("SELECT pg_current_wal_flush_lsn()::text AS lsn"))[0].lsn);
  }

  /** A position after every commit so far, which the stream is sure to reach. */
  async mark(): Promise<number> {
    // A commit may be visible before it is on disk. Taking an id makes this query commit too, so
    // that the log is soon flushed past the position.
    const [{ lsn }] = await this.#query(`SELECT lsn::text,
      CASE WHEN lsn > pg_current_wal_flush_lsn() THEN pg_current_xact_id() END
      FROM pg_current_wal_insert_lsn() lsn`);
    return positionOf(lsn);
  }

  /** Closes the connection without waiting for the server. Queries under way fail. */
  async close(): Promise<void> {
    const ended = this.#client?.end();
    this.#client?.connection.stream.destroy();
    await ended;
  }

  #everyTable(): Promise<TableName[]> {
    return this.#query<TableName>(`SELECT nspname AS schema, relname AS table
      FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ '^(pg_|information_schema)'
      ORDER BY 1, 2`);
  }

  // Repeats a query until it finds no rows, for a second or so at most.
  async #untilNone(text: string, values: unknown[]): Promise<void> {
    for (let tries = 0; tries < 200 && (await this.#query({ text, values })).length > 0; tries++) {
      await this.#query("SELECT pg_sleep(0.005)");
    }
  }

  // The driver takes one query at a time.
  #query<R extends pg.QueryResultRow = pg.QueryResultRow>(
    query: string | pg.QueryConfig,
  ): Promise<R[]> {
    const answer = this.#last.then(() => this.#client!.query<R>(query));
    this.#last = answer.catch(() => {}).then(() => this.waited = 0);
    return answer.then(({ rows }) => rows);
  }
}

/** The process on the server that sends a stream. */
export interface Sender {
  readonly pid: number;
  readonly started: string;
}
