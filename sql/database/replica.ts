/**
 * How tables are kept as copies of another database's. Only their replica writes to them.
 *
 * A table is loaded out of sight, and swapped in with the others in one commit. Each commit may move
 * a position in the source's log, which is stored atomically with the rows.
 *
 * @module
 */

import { equals } from "../../data/values/mod.ts";
import { parse } from "../parse/parse.ts";
import { quote } from "../statements/create.ts";
import { define, redo } from "../statements/script.ts";
import { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import type { SqlType } from "../types/type.ts";
import { Schema, type View } from "./schema.ts";
import { Session } from "./session.ts";

/** The key under which a `Database` makes a replica. */
export const replicate: unique symbol = Symbol("tideline.replicate");

/** What to put under a name: a table from `draft`, or why queries on it must fail. */
export type Replacement = Table | { readonly name: string; readonly fault: string };

/** @internal Keeps tables that are copies of those of another database. */
export class Replica implements Disposable {
  readonly #session: Session;
  #names: readonly string[] = [];

  constructor(session: Session) {
    session.requireOpen("follow tables");
    this.#session = session;
  }

  get schema(): Schema {
    return this.#session.schema;
  }

  get isOpen(): boolean {
    return !this.#session.closed;
  }

  /** Reserves names. Each must be free, or that of a copy which nothing follows now. */
  claim(names: readonly string[]): void {
    const { followed } = this.#session;
    for (const name of names) {
      if (followed.has(name)) {
        throw new SqlError("42P07", `Cannot follow table "${name}": it is being followed already`);
      }
      this.#requireFree(name);
    }
    for (const name of this.#names = names) followed.add(name);
  }

  /** Makes an empty table that no query sees, with the indexes that the user gave the last one. */
  draft(name: string, sql: string, enums: readonly SqlType[]): Table {
    const apart = new Session(new Schema(this.schema.collation));
    for (const type of enums) apart.schema.enums.set(type.name!, type);
    define(parse(sql)[0], apart, sql);
    for (const origin of this.#table(name)?.definition.origins.slice(1) ?? []) {
      // The column of an index may have gone.
      attempt(() => apart.transact(() => redo(origin, apart)));
    }
    const table = apart.schema.table(name);
    apart.dispose();
    return table;
  }

  /** The position that was stored under `key`, if the tables are those that were given `stamp`. */
  position(key: string, stamp: string): string | undefined {
    const fits = this.#names.every((name) => this.#table(name)?.followed?.stamp === stamp);
    return fits ? this.#session.positions.get(key) : undefined;
  }

  /** Makes the writes of `action` one commit. Live queries see it after `publish`. */
  commit(action: () => void): void {
    const session = this.#session;
    session.stage(() => {
      const was = session.trusted;
      session.trusted = true;
      try {
        action();
      } finally {
        session.trusted = was;
      }
    });
  }

  /** Brings the live queries up to date, and calls their listeners. */
  publish(): void {
    this.#session.dataflows.run();
  }

  /** In a commit: must be called before the rows of a table are changed. */
  touch(table: Table): void {
    this.#session.touch(table);
  }

  /** In a commit: moves the position under `key`. */
  advance(key: string, position: string): void {
    const session = this.#session, before = session.positions;
    session.positions = new Map(before).set(key, position);
    session.onRollBack(() => session.positions = before);
  }

  /** In a commit: replaces tables. `stamp` says what they are copies of. */
  swap(replacements: readonly Replacement[], stamp: string): void {
    const session = this.#session, { schema } = session, reshaped = new Set<string>();
    for (const replacement of replacements) {
      const { name } = replacement, old = this.#table(name);
      this.#requireFree(name);
      const isLoaded = replacement instanceof Table;
      const table = isLoaded ? replacement : this.#emptied(name, old);
      table.followed = { stamp };
      table.heap.settle();
      for (const type of enumsOf(table)) this.#declare(type);
      session.declare(schema.relations, name, table);
      if (old && isLoaded && !extendsColumns(table, old)) reshaped.add(name);
    }
    this.#redoViews(reshaped);
    // Only now, or the views on these could not have been made.
    for (const each of replacements) {
      if (!(each instanceof Table)) schema.table(each.name).followed = { stamp, fault: each.fault };
    }
  }

  /** Gives up the names. The tables stay, and can then be dropped. */
  [Symbol.dispose](): void {
    for (const name of this.#names) this.#session.followed.delete(name);
    this.#names = [];
  }

  #table(name: string): Table | undefined {
    const found = this.schema.relation(name);
    return found?.kind === "table" ? found : undefined;
  }

  #requireFree(name: string): void {
    if (!this.schema.has(name) || this.#table(name)?.followed) return;
    const cause = "the database has a table, view or index of its own with that name";
    throw new SqlError("42P07", `Cannot follow table "${name}": ${cause}`);
  }

  #emptied(name: string, old: Table | undefined): Table {
    const sql = old?.definition.origins[0].sql ?? `CREATE TABLE ${quote(name)} ()`;
    return this.draft(name, sql, old ? enumsOf(old).map((t) => this.schema.type(t.name!)!) : []);
  }

  #declare(type: SqlType): void {
    const { schema } = this, name = type.name!, known = schema.enums.get(name);
    if (equals(known?.labels, type.labels)) return;
    const user = schema.tables.find((table) =>
      !table.followed && table.definition.types.includes(name)
    );
    if (user) {
      const cause = `table "${user.name}" uses a type of that name with other values`;
      throw new SqlError("42710", `Cannot follow the enum "${name}": ${cause}`);
    }
    this.#session.declare(schema.enums, name, type);
  }

  // A view names its columns by place, so it is made anew or, if it no longer can be, dropped.
  #redoViews(reshaped: ReadonlySet<string>): void {
    const session = this.#session, { schema } = session;
    const isStale = (view: View) =>
      [...schema.sourcesOf([view.name])].some(({ name }) => reshaped.has(name));
    const stale = schema.viewsInOrder.filter(isStale);
    for (const { name } of stale) session.declare(schema.relations, name);
    for (const { sql } of stale) attempt(() => define(parse(sql)[0], session, sql));
  }
}

function attempt(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
  }
}

function enumsOf({ columns }: Table): SqlType[] {
  return columns.map(({ type }) => type.element ?? type).filter(({ kind }) => kind === "enum");
}

// Whether whatever could be asked of the old table means the same of the new.
function extendsColumns(table: Table, old: Table): boolean {
  return equals(table.primaryKey, old.primaryKey) &&
    old.definition.columns.every(({ name, type }, i) =>
      name === table.columns[i]?.name && equals(type, table.columns[i].type)
    );
}
