import { show } from "../../data/values/mod.ts";
import { Importer, type Row, rowMaker } from "../tables/objects.ts";
import type { Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import type { Cell } from "../types/type.ts";
import type { Session } from "./session.ts";

/** A table as it is defined at one time, with what its methods need. */
class Access {
  readonly importer: Importer;
  readonly make: (cells: readonly Cell[]) => unknown;
  readonly #key: Cell[] = [null];

  constructor(readonly session: Session, readonly table: Table, readonly version: number) {
    this.importer = new Importer(table);
    this.make = rowMaker(table.definition.columns);
  }

  keyColumns(): readonly number[] {
    const { primaryKey, name } = this.table;
    if (primaryKey !== undefined) return primaryKey;
    throw new SqlError("42P10", `Cannot find a row of table "${name}": it has no primary key`);
  }

  /** The number of the row with a key, or -1. */
  find(key: unknown): number {
    const columns = this.keyColumns(), cells = this.#key, { length } = columns;
    if (length > 1 ? !Array.isArray(key) || key.length !== length : key === undefined) {
      const { name, definition } = this.table;
      const names = columns.map((i) => definition.columns[i].name).join(", ");
      const cause = `its key is ${length > 1 ? `[${names}]` : names}, and ${show(key)} was given`;
      throw new TypeError(`Cannot find a row of table "${name}": ${cause}`);
    }
    for (let i = 0; i < length; i++) {
      cells[i] = this.importer.writers[columns[i]].key(length > 1 ? (key as unknown[])[i] : key);
    }
    return this.table.primary!.entries.find(cells);
  }
}

function insert({ table, importer }: Access, rows: unknown, replace: unknown): void {
  const length = Array.isArray(rows) ? rows.length : 1;
  for (let i = 0; i < length; i++) {
    importer.append(Array.isArray(rows) ? rows[i] : rows, length - i);
  }
  table.admit(length, replace === true);
}

function several(table: string): TypeError {
  return new TypeError(`Cannot write to table "${table}": several rows must be in one array`);
}

function insertColumns({ table, importer }: Access, columns: unknown): void {
  table.admit(importer.appendColumns(columns));
}

function update(access: Access, key: unknown, fields: unknown): boolean {
  const { table, importer } = access, given = importer.requireRow(fields), row = access.find(key);
  const cells = row < 0 ? [] : table.read(row);
  for (const name in given) {
    const column = table.position(name);
    if (given[name] !== undefined) cells[column] = importer.writers[column].cell(given[name]);
  }
  if (row < 0) return false;
  table.remove(row);
  table.append(cells);
  table.admit(1);
  access.session.layer?.assigned(
    table,
    cells,
    Object.keys(given).filter((name) => given[name] !== undefined).map((name) =>
      table.position(name)
    ),
  );
  return true;
}

function remove(access: Access, key: unknown): boolean {
  const row = access.find(key);
  if (row >= 0) access.table.remove(row);
  return row >= 0;
}

function clear({ table }: Access): void {
  table.clear();
}

/**
 * Reads and writes the rows of a table as objects. Each call happens whole or not at all, and
 * outside `transaction` it is a commit of its own. A key of several columns is an array.
 */
export class TableHandle<R extends object = Row> {
  readonly #session: Session;
  readonly #name: string;
  #access: Access | undefined = undefined;

  /** @internal Made by `db.table(name)`. */
  constructor(session: Session, name: string) {
    this.#session = session;
    this.#name = name;
    this.#resolve();
  }

  /** Adds a row, or an array of rows. A column that is left out gets its default. */
  insert(rows: Partial<R> | readonly Partial<R>[]): void {
    if (arguments.length > 1) throw several(this.#name);
    this.#write(insert, rows, false);
  }

  /** The same as `insert`, but each row replaces the whole of any that has its primary key. */
  upsert(rows: Partial<R> | readonly Partial<R>[]): void {
    if (arguments.length > 1) throw several(this.#name);
    this.#resolve().keyColumns();
    this.#write(insert, rows, true);
  }

  /** Adds a row for each position in some arrays, or typed arrays, of one length. */
  insertColumns(columns: { readonly [Name in keyof R]?: ArrayLike<R[Name]> }): void {
    this.#write(insertColumns, columns, undefined);
  }

  /** Changes some columns of the row with `key`, and tells whether there is one. */
  update(key: unknown, fields: Partial<R>): boolean {
    return this.#write(update, key, fields);
  }

  /** Removes the row with `key`, and tells whether there was one. */
  delete(key: unknown): boolean {
    return this.#write(remove, key, undefined);
  }

  /** Removes every row. */
  clear(): void {
    this.#write(clear, undefined, undefined);
  }

  /** A copy of the row with `key`, if there is one. */
  get(key: unknown): R | undefined {
    const access = this.#resolve(), { fault } = access.table;
    if (fault !== undefined) throw new SqlError("55000", fault);
    const row = access.find(key);
    return row < 0 ? undefined : access.make(access.table.read(row)) as R;
  }

  #resolve(): Access {
    const { schema } = this.#session;
    if (this.#access?.version === schema.version) return this.#access;
    this.#access = undefined;
    this.#session.requireOpen(`use table "${this.#name}"`);
    return this.#access = new Access(this.#session, schema.table(this.#name), schema.version);
  }

  #write<X>(action: (access: Access, a: unknown, b: unknown) => X, a: unknown, b: unknown): X {
    const session = this.#session;
    if (session.depth === 0) return this.#writeAlone(action, a, b);
    const access = this.#resolve(), { heap } = access.table;
    const { appended } = heap, removals = heap.removed.length;
    session.touch(access.table);
    try {
      return action(access, a, b);
    } catch (error) {
      heap.rollBack(appended, removals);
      throw error;
    }
  }

  // Apart, so that a write in a transaction makes no closure.
  #writeAlone<X>(action: (access: Access, a: unknown, b: unknown) => X, a: unknown, b: unknown): X {
    return this.#session.transact(() => this.#write(action, a, b));
  }
}
