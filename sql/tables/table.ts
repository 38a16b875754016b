/**
 * A table: its definition, its rows and its constraints.
 *
 * A write appends rows and then `admit`s them, which checks them and adds them to the indexes. If
 * either step throws, the caller rolls the heap back.
 *
 * @module
 */

import { show } from "../../data/values/mod.ts";
import type { Table as Scannable, TableColumn } from "../plan/catalogue.ts";
import { SqlError } from "../types/error.ts";
import { exporter } from "../types/javascript.ts";
import { suggest } from "../types/suggest.ts";
import { type Cell, INTEGER } from "../types/type.ts";
import type { Field } from "./field.ts";
import type { HashIndex } from "./hash_index.ts";
import { Heap, PLACE, type RowListener, type Selection } from "./heap.ts";

/** The counter behind a `serial` or identity column. As in PostgreSQL, no rollback moves it back. */
export interface Sequence {
  readonly start: number;
  next: number;
}

export interface ColumnDefinition extends TableColumn {
  /** Makes its default, which is otherwise NULL. */
  readonly fill?: () => Cell;
  readonly sequence?: Sequence;
  /** `GENERATED ALWAYS`: it takes no value from the user. */
  readonly always?: boolean;
}

export interface Check {
  readonly name: string;
  readonly columns: readonly number[];
  /** Only `false` fails. The row has only the cells of `columns`. */
  test(row: readonly Cell[]): Cell;
}

export interface Index {
  readonly name: string;
  readonly origin: "primary key" | "constraint" | "statement";
  readonly entries: HashIndex;
  /** Whether it holds every row by the values of its columns, with no expression or predicate. */
  readonly plain: boolean;
  /** What an `ON CONFLICT` must name to mean it. */
  readonly signature: string;
}

/** A statement that helped to define something, and the name of the index if it made one. */
export interface Origin {
  readonly sql: string;
  readonly index?: string;
  /** The names that its constraints could not take, since indexes had them, which may go later. */
  readonly avoids?: readonly string[];
}

/** All that statements can change about a table but its rows. It is replaced, never changed. */
export interface Definition {
  readonly columns: readonly ColumnDefinition[];
  readonly checks: readonly Check[];
  readonly indexes: readonly Index[];
  readonly origins: readonly Origin[];
  /** The enums that it mentions. */
  readonly types: readonly string[];
}

/** The name of the hidden last column, which has each row's number. No SQL text can hold it. */
export const ROW_NUMBER = "\0";

/** Marks a table as a copy of another database's. */
export interface Followed {
  /** What it is a copy of. */
  readonly stamp: string;
  /** Why it cannot be read, if it could not be copied. */
  readonly fault?: string;
}

/** Some rows, as a dataflow needs them. */
export type Batch = Pick<Selection, "length" | "weights" | "columns">;

/** Gets the net changes of each commit. */
export interface Reader {
  send(rows: Batch): void;
}

export class Table implements Scannable, RowListener {
  readonly kind = "table";
  readonly heap: Heap = new Heap(this);
  readonly readers: Set<Reader> = new Set();
  definition: Definition = { columns: [], checks: [], indexes: [], origins: [], types: [] };
  columns: readonly TableColumn[] = [];
  primary: Index | undefined = undefined;
  /** When the session last noted how to undo writes to it; 0 if the open transaction has none. */
  epoch = 0;
  followed: Followed | undefined = undefined;

  constructor(readonly name: string) {}

  get rows(): number {
    return this.heap.size;
  }

  get fault(): string | undefined {
    return this.followed?.fault;
  }

  get primaryKey(): readonly number[] | undefined {
    return this.primary?.entries.columns;
  }

  get keys(): (readonly number[])[] {
    return this.definition.indexes.filter(({ plain, entries }) => plain && entries.unique)
      .map(({ entries }) => entries.columns);
  }

  get indexes(): (readonly number[])[] {
    return this.definition.indexes.filter(({ plain, origin }) => plain && origin === "statement")
      .map(({ entries }) => entries.columns);
  }

  readonly sample = (count: number): Selection => this.heap.sample(count);

  /** Takes on a definition. New columns start as NULLs; the caller fills new indexes. */
  define(definition: Definition): void {
    const { heap } = this, { columns, indexes } = this.definition = definition;
    while (heap.width < columns.length) heap.addColumn();
    while (heap.width > columns.length) heap.dropColumn();
    this.columns = [...columns, { name: ROW_NUMBER, type: INTEGER, notNull: true, hidden: true }];
    this.primary = indexes.find(({ origin }) => origin === "primary key");
  }

  /** The number of the column with that name. */
  position(name: string, location?: number): number {
    const names = this.definition.columns.map((column) => column.name), found = names.indexOf(name);
    if (found >= 0) return found;
    const message = `Cannot find column "${name}" in table "${this.name}"`;
    throw new SqlError("42703", message, { location, hint: suggest(name, names) });
  }

  /** The cells of a row. */
  read(row: number): Cell[] {
    return this.heap.chunkOf(row).fields.map((field) => field.get(row & PLACE) as Cell);
  }

  /** Appends a row of cells, and returns its number. */
  append(cells: readonly Cell[], expected?: number): number {
    const row = this.heap.append(expected), { fields } = this.heap.tail;
    for (let i = 0; i < fields.length; i++) {
      if (cells[i] === null) this.requireNullable(i);
      fields[i].set(row & PLACE, cells[i]);
    }
    return row;
  }

  /**
   * Appends `length` rows, the first of about `expected`. `write` sets `count` cells of a column, of the
   * rows from `start` on.
   */
  appendMany(
    length: number,
    write: (column: number, start: number, count: number, field: Field, at: number) => void,
    expected = length,
  ): void {
    const { heap } = this;
    for (let start = 0, count; start < length; start += count) {
      const at = heap.append(expected - start) & PLACE, { fields, capacity } = heap.tail;
      count = Math.min(length - start, capacity - at);
      heap.extend(count - 1);
      for (let i = 0; i < fields.length; i++) write(i, start, count, fields[i], at);
    }
  }

  /** Checks and indexes the last `count` rows. With `replace`, each removes any that has its key. */
  admit(count: number, replace = false): void {
    const { heap, primary } = this, { checks, indexes } = this.definition;
    if (count === 1) return this.#admitOne(heap.tail.first + heap.tail.length - 1, replace);
    for (const check of checks) this.verify(check, heap.last(count));
    if (primary) this.fill(primary, heap.last(count), replace);
    for (const index of indexes) if (index !== primary) this.fill(index, heap.last(count));
  }

  /** Throws unless the rows pass a check. */
  verify(check: Check, selections: readonly Selection[]): void {
    const cells: Cell[] = this.definition.columns.map(() => null);
    for (const rows of selections) {
      const columns = rows.columns(check.columns);
      for (let at = 0; at < rows.length; at++) {
        for (let i = 0; i < columns.length; i++) cells[check.columns[i]] = columns[i][at] as Cell;
        this.#check(check, cells);
      }
    }
  }

  /** Throws unless a row, which need not be stored, keeps every `NOT NULL` and `CHECK`. */
  verifyRow(cells: readonly Cell[]): void {
    cells.forEach((cell, i) => cell === null && this.requireNullable(i));
    for (const check of this.definition.checks) this.#check(check, cells);
  }

  /** Adds rows to an index. */
  fill(index: Index, selections: readonly Selection[], replace = false): void {
    const clash = (row: number, holder: number) => this.#clash(index, row, holder, replace);
    for (const rows of selections) index.entries.addAll(rows, clash);
  }

  remove(row: number): void {
    this.dropping(row);
    this.heap.remove(row);
  }

  /** Removes every row, and returns how many there were. */
  clear(): number {
    const { size } = this.heap;
    for (const rows of this.heap.scan()) {
      for (let i = 0; i < rows.length; i++) this.remove(rows.row(i));
    }
    return size;
  }

  dropping(row: number): void {
    const { indexes } = this.definition;
    for (let i = 0; i < indexes.length; i++) indexes[i].entries.remove(row);
  }

  revived(row: number): void {
    const { indexes } = this.definition;
    for (let i = 0; i < indexes.length; i++) indexes[i].entries.add(row);
  }

  moved(from: number, to: number): void {
    this.dropping(from);
    this.revived(to);
  }

  requireNullable(column: number): void {
    if (!this.definition.columns[column].notNull) return;
    throw this.refusal(column, "NULL", new SqlError("23502", "the column is NOT NULL"));
  }

  /** The error for a value that a column cannot take because of `cause`. */
  refusal(column: number, shown: string, cause: unknown): unknown {
    if (!(cause instanceof SqlError)) return cause;
    const { name } = this.definition.columns[column];
    const reason = cause.message.replace(/^Cannot/, "cannot");
    const message = `Cannot write ${shown} to column "${name}" of table "${this.name}": ${reason}`;
    return new SqlError(cause.code, message, { location: cause.position && cause.position - 1 });
  }

  #admitOne(row: number, replace: boolean): void {
    const { primary } = this, { checks, indexes } = this.definition;
    if (checks.length > 0) this.verifyRow(this.read(row));
    if (primary) this.#add(primary, row, replace);
    for (let i = 0; i < indexes.length; i++) {
      if (indexes[i] !== primary) this.#add(indexes[i], row, false);
    }
  }

  #add(index: Index, row: number, replace: boolean): void {
    const holder = index.entries.add(row);
    if (holder >= 0) this.#clash(index, row, holder, replace);
  }

  #clash(index: Index, row: number, holder: number, replace: boolean): void {
    if (!replace) {
      const cause = `another row has that key, and "${index.name}" is unique`;
      throw this.#violation("23505", index.entries.columns, this.read(row), cause);
    }
    this.remove(holder);
    index.entries.add(row);
  }

  #check({ name, columns, test }: Check, cells: readonly Cell[]): void {
    if (test(cells) !== false) return;
    throw this.#violation("23514", columns, cells, `it fails the check "${name}"`);
  }

  #violation(code: string, at: readonly number[], cells: readonly Cell[], cause: string): SqlError {
    const { columns } = this.definition;
    const names = at.map((i) => columns[i].name).join(", ");
    const values = at.map((i) => show(exporter(columns[i].type)(cells[i]))).join(", ");
    const message = `Cannot have (${names}) = (${values}) in table "${this.name}": ${cause}`;
    return new SqlError(code, message);
  }
}
