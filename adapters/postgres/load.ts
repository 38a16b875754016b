/** The first copy of the tables. Each row goes from the socket into its table as it arrives. */

import type { Buffer } from "node:buffer";
// @ts-types="@types/pg"
import pg from "pg";
import { CHUNK } from "../../data/columns/column.ts";
import type { Replacement, Replica } from "../../sql/database/replica.ts";
import { quote } from "../../sql/statements/create.ts";
import { PLACE } from "../../sql/tables/heap.ts";
import type { Table } from "../../sql/tables/table.ts";
import { cannotFollow, type Catalogue, type ServerTable } from "./catalogue.ts";
import { type CellReader, cellReader } from "./cells.ts";
import { Outdated } from "./errors.ts";
import { type PostgresProgress, qualified } from "./options.ts";
import { definitionOf } from "./types.ts";

type Report = (progress: PostgresProgress) => void;

const TAB = 9, BACKSLASH = 92, N = 78;
/** The bytes that `COPY` writes as a backslash and a letter. */
const ESCAPED: Readonly<Record<number, number>> = {
  98: 8,
  102: 12,
  110: 10,
  114: 13,
  116: 9,
  118: 11,
};
const REPORT_EVERY = 16 * CHUNK;

/** Copies the tables as the client's open transaction sees them. */
export async function load(
  client: pg.Client,
  catalogue: Catalogue,
  replica: Replica,
  report: Report,
): Promise<Replacement[]> {
  const loaded: Replacement[] = [];
  for (const source of catalogue.tables) {
    const { name } = source, fault = source.fault ?? source.unpublished;
    if (fault !== undefined) {
      loaded.push({ name, fault: cannotFollow(source, fault) });
      continue;
    }
    const { sql, enums } = definitionOf(source, catalogue, replica.schema.collation);
    loaded.push(await copy(client, source, replica.draft(name, sql, enums), report));
  }
  return loaded;
}

async function copy(
  client: pg.Client,
  source: ServerTable,
  table: Table,
  report: Report,
): Promise<Replacement> {
  const { name, root, leaves, columns } = source, relation = qualified(source);
  await client.query(`LOCK TABLE ${relation} IN ACCESS SHARE MODE`);
  // To an older snapshot, a table that has been truncated or rewritten looks empty.
  const [{ estimate, moved }] = (await client.query(`SELECT
    (sum(reltuples) FILTER (WHERE reltuples >= 0))::float8 AS estimate,
    bool_or(relfilenode IS DISTINCT FROM pg_relation_filenode(oid)) AS moved
    FROM pg_class WHERE oid = ANY ('{${leaves.map(({ oid }) => oid)}}')`)).rows;
  if (moved) throw new Outdated(`table "${name}" was rewritten during the load`);
  const tell = (done: boolean) =>
    report({ table: name, rows: table.rows, estimate: estimate ?? undefined, done });
  const rows = new RowWriter(table), list = columns.map(({ name }) => quote(name)).join(", ");
  const sql = root!.kind === "p"
    ? `COPY (SELECT ${list} FROM ${relation}) TO STDOUT`
    : `COPY ${relation} (${list}) TO STDOUT`;
  let failure: Error | undefined;
  tell(false);
  await copyOut(client, sql, (bytes) => {
    if (failure !== undefined) return;
    try {
      rows.write(bytes);
      if (table.rows % REPORT_EVERY === 0) tell(false);
    } catch (error) {
      failure = error as Error;
    }
  });
  if (failure !== undefined) {
    const cause = failure.message.replace(/^Cannot/, "cannot");
    return { name, fault: cannotFollow(source, `in column "${rows.column}", ${cause}`) };
  }
  rows.finish();
  tell(true);
  return table;
}

/** Runs a `COPY … TO STDOUT`. The server sends each row as one message. */
function copyOut(client: pg.Client, sql: string, take: (row: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const query = new pg.Query(sql, (error) => error ? reject(error) : resolve());
    client.query(Object.assign(query, { handleCopyData: (m: { chunk: Buffer }) => take(m.chunk) }));
  });
}

/** Appends rows in the text format of `COPY`. */
export class RowWriter {
  readonly #table: Table;
  readonly #readers: readonly CellReader[];
  #column = 0;
  #unindexed = 0;

  constructor(table: Table) {
    this.#table = table;
    this.#readers = table.definition.columns.map(({ type }) => cellReader(type));
  }

  /** The name of the column that it last read. */
  get column(): string {
    return this.#table.columns[this.#column].name;
  }

  write(bytes: Buffer): void {
    const { heap } = this.#table, readers = this.#readers;
    const place = heap.append() & PLACE, { fields } = heap.tail, last = bytes.length - 1;
    for (let i = 0, start = 0; i < readers.length; i++) {
      let end = start, isEscaped = false;
      for (let byte; end < last && (byte = bytes[end]) !== TAB; end++) {
        if (byte === BACKSLASH) isEscaped = true;
      }
      this.#column = i;
      fields[i].set(
        place,
        isEscaped ? unescaped(bytes, start, end, readers[i]) : readers[i](bytes, start, end),
      );
      start = end + 1;
    }
    if (++this.#unindexed === CHUNK) this.finish();
  }

  /** Indexes the rows so far. */
  finish(): void {
    if (this.#unindexed > 0) this.#table.admit(this.#unindexed);
    this.#unindexed = 0;
  }
}

// Bytes only move towards the start, so it works in place.
function unescaped(bytes: Buffer, start: number, end: number, read: CellReader): unknown {
  if (end - start === 2 && bytes[start] === BACKSLASH && bytes[start + 1] === N) return null;
  let to = start;
  for (let at = start; at < end; at++) {
    bytes[to++] = bytes[at] === BACKSLASH ? ESCAPED[bytes[++at]] ?? bytes[at] : bytes[at];
  }
  return read(bytes, start, to);
}
