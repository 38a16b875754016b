/**
 * A database in a file. The store holds each table's cells, and notes: the schema, as the
 * statements that make it, where each sequence stands, which tables are followed and how far.
 *
 * @module
 */

import { equals } from "../../data/values/mod.ts";
import { type Change, Store, type WeightedBatch } from "../../io/store/store.ts";
import { parse } from "../parse/parse.ts";
import type { CreateTableAsStmt, Node, ViewStmt } from "../parse/tree.ts";
import { createView } from "../statements/views.ts";
import { redo } from "../statements/script.ts";
import type { Selection } from "../tables/heap.ts";
import type { Followed, Origin, Sequence, Table } from "../tables/table.ts";
import { type Cell, enumOf } from "../types/type.ts";
import { KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { Schema } from "./schema.ts";
import { Session, type Storage } from "./session.ts";

/** Covers the notes, and the cell of each type. */
const VERSION = 1;

interface StoredSchema {
  readonly version: number;
  readonly collation: string | null;
  readonly enums: readonly (readonly [name: string, labels: readonly string[]])[];
  readonly tables: readonly Origin[];
  /** Each comes after those that it reads. */
  readonly views: readonly { readonly sql: string; readonly widths: ReadonlyMap<string, number> }[];
}

/** Opens the file at `path`, and gives a session with all that it holds. */
export async function restore(path: string, collation: string | undefined): Promise<Session> {
  const store = await Store.open(path);
  try {
    const stored = store.notes.get("schema") as StoredSchema | undefined;
    const fault = faultOf(store, stored, collation);
    if (fault) throw new Error(`Cannot open database "${path}": ${fault}`);
    const session = new Session(new Schema(stored?.collation ?? collation));
    if (stored) session.transact(() => load(session, store, stored));
    session.storage = new FileStorage(store, session);
    return session;
  } catch (error) {
    store.dispose();
    throw error;
  }
}

function faultOf(store: Store, stored: StoredSchema | undefined, collation?: string) {
  if (stored === undefined) return store.notes.size + store.tables.size > 0 && "it is not one";
  if (stored.version !== VERSION) {
    return `its format has version ${stored.version}, and this release reads ${VERSION}`;
  }
  const was = stored.collation === null ? "no collation" : `the collation "${stored.collation}"`;
  return collation !== undefined && collation !== stored.collation && `it was made with ${was}`;
}

function load(session: Session, store: Store, stored: StoredSchema): void {
  const { schema } = session;
  for (const [name, labels] of stored.enums) {
    session.declare(schema.enums, name, enumOf(name, labels));
  }
  for (const origin of stored.tables) redo(origin, session);
  for (const { sql, widths } of stored.views) {
    const [statement] = Object.values(parse(sql)[0] as Node) as (ViewStmt | CreateTableAsStmt)[];
    schema.mentioned.clear();
    createView(statement, session, sql, new Map(widths));
  }
  const positions = store.notes.get("sequences") as Map<string, number> | undefined;
  for (const [name, sequence] of sequencesOf(schema)) {
    sequence.next = positions?.get(name) ?? sequence.next;
  }
  for (const table of schema.tables) {
    session.touch(table);
    const batches = store.restore(table.name);
    if (table.primary) appendKeyed(table, batches);
    else appendBag(table, batches);
    table.admit(table.rows);
    table.followed = (store.notes.get("followed") as Map<string, Followed>)?.get(table.name);
  }
  session.positions = store.notes.get("positions") as Map<string, string> ?? session.positions;
}

function appendKeyed(table: Table, batches: Iterable<WeightedBatch>): void {
  for (const { length, columns } of batches) {
    table.appendMany(length, (column, start, count, field, at) => {
      field.setAll(at, columns[column], start, count);
    });
  }
}

// A row of a table with no key may be stored several times, with weights of either sign.
function appendBag(table: Table, batches: Iterable<WeightedBatch>): void {
  const totals = new KeyTable<Cell[], number>([0]);
  for (const { length, columns, weights } of batches) {
    for (let at = 0; at < length; at++) {
      const row = columns.map((cells) => cells[at] as Cell),
        entry = totals.locate(row, tableHash(row));
      totals.write(entry, VALUE, totals.read(entry, VALUE) as number + (weights[at] as number));
    }
  }
  totals.forEach((row, total) => {
    while (total-- > 0) table.append(row, totals.size);
  });
}

function* sequencesOf(schema: Schema): Generator<[name: string, Sequence]> {
  for (const { name, definition } of schema.tables) {
    for (const [i, { sequence }] of definition.columns.entries()) {
      if (sequence) yield [`${i} ${name}`, sequence];
    }
  }
}

function describe(schema: Schema): StoredSchema {
  return {
    version: VERSION,
    collation: schema.collation ?? null,
    enums: [...schema.enums].map(([name, { labels }]) => [name, labels!]),
    tables: schema.tables.flatMap(({ definition }) => definition.origins),
    views: schema.viewsInOrder.map(({ sql, widths }) => ({ sql, widths })),
  };
}

/** How a table's rows are laid out in the store. */
function layoutOf(table: Table): string {
  return `${table.heap.width} by ${table.primaryKey}`;
}

class FileStorage implements Storage {
  readonly #store: Store;
  readonly #session: Session;
  #positions: Session["positions"];
  #layouts: Map<Table, string>;
  #sequences: [name: string, Sequence][];

  constructor(store: Store, session: Session) {
    const { schema } = this.#session = session;
    this.#store = store;
    this.#positions = session.positions;
    this.#layouts = new Map(schema.tables.map((table) => [table, layoutOf(table)]));
    this.#sequences = [...sequencesOf(schema)];
  }

  commit(written: readonly Table[], schemaChanged: boolean): void {
    const { schema, positions: reached } = this.#session, hasMoved = reached !== this.#positions;
    if (written.length === 0 && !schemaChanged && !hasMoved) return;
    const before = this.#layouts, changes: Change[] = [];
    if (hasMoved) changes.push({ kind: "note", name: "positions", value: reached });
    let layouts = before, sequences = this.#sequences;
    if (schemaChanged) {
      layouts = new Map(schema.tables.map((table) => [table, layoutOf(table)]));
      sequences = [...sequencesOf(schema)];
      changes.push({ kind: "note", name: "schema", value: describe(schema) });
      const followed = schema.tables.flatMap((t) =>
        t.followed ? [[t.name, t.followed] as const] : []
      );
      if (followed.length > 0 || this.#store.notes.has("followed")) {
        changes.push({ kind: "note", name: "followed", value: new Map(followed) });
      }
      for (const table of before.keys()) {
        if (!layouts.has(table)) changes.push({ kind: "drop", table: table.name });
      }
      for (const [table, layout] of layouts) {
        if (before.get(table) === layout) continue;
        changes.push({ kind: "create", table: table.name, key: table.primaryKey ?? null });
        for (const rows of table.heap.scan()) changes.push(changeOf(table, rows));
      }
    }
    for (const table of written) {
      if (!layouts.has(table) || before.get(table) !== layouts.get(table)) continue;
      const { heap } = table,
        gone = heap.departed(),
        isCleared = gone.length > 0 && heap.size === 0;
      if (isCleared) changes.push({ kind: "clear", table: table.name });
      const parts = isCleared ? [] : [...heap.select(gone, -1), ...heap.last(heap.appended)];
      for (const rows of parts) changes.push(changeOf(table, rows));
    }
    const positions = new Map(sequences.map(([name, { next }]) => [name, next]));
    if (!equals(positions, this.#store.notes.get("sequences") ?? new Map())) {
      changes.push({ kind: "note", name: "sequences", value: positions });
    }
    this.#store.commit(changes);
    this.#positions = reached;
    this.#layouts = layouts;
    this.#sequences = sequences;
  }

  dispose(): void {
    this.#store.dispose();
  }
}

function changeOf({ name: table, primaryKey, definition }: Table, rows: Selection): Change {
  const { length, weights } = rows;
  if (primaryKey && weights === -1) {
    return { kind: "delete", table, keys: { length, columns: rows.columns(primaryKey) } };
  }
  const columns = definition.columns.map((_, i) => rows.column(i));
  if (primaryKey) return { kind: "insert", table, rows: { length, columns } };
  return {
    kind: "update",
    table,
    rows: { length, columns, weights: new Array(length).fill(weights) },
  };
}
