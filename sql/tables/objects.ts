/** Rows as users hold them: objects of JavaScript values, to and from cells. */

import { newColumn } from "../../data/columns/column.ts";
import { scatter } from "../../data/columns/tuples.ts";
import { show } from "../../data/values/mod.ts";
import { SqlError } from "../types/error.ts";
import { exporter, importer } from "../types/javascript.ts";
import type { Cell, SqlType } from "../types/type.ts";
import type { Field } from "./field.ts";
import type { ColumnDefinition, Table } from "./table.ts";

/** A row, by the names of its columns. */
export type Row = Record<string, unknown>;

/** A column of a result. */
export interface Named {
  readonly name: string;
  readonly type: SqlType;
}

/** Makes an object, or an array, of the first cells of a row. Of two like names the last wins. */
export function rowMaker(
  columns: readonly Named[],
  arrays = false,
): (cells: readonly Cell[]) => unknown {
  const exporters = columns.map(({ type }) => exporter(type));
  if (arrays) return (cells) => exporters.map((convert, i) => convert(cells[i]));
  const names = columns.map(({ name }) => name);
  // A copy of it has its final shape at once, and takes `__proto__` as an ordinary name.
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  return (cells) => {
    const row: Row = { ...blank };
    for (let i = 0; i < names.length; i++) row[names[i]] = exporters[i](cells[i]);
    return row;
  };
}

// The columns whose usual values need no call to convert them.
const OTHER = 0, INTEGER = 1, TEXT = 2;
// The rows that are turned into columns at a time: few enough to stay in the cache.
const BLOCK = 128;

/** Writes JavaScript values to a table, for as long as its columns stay the same. */
export class Importer {
  readonly #table: Table;
  readonly #columns: readonly ColumnDefinition[];
  readonly #importers: ((value: unknown) => Cell)[];
  readonly #kinds: Uint8Array;
  // The values of a block of rows, column after column. Between calls all are undefined.
  readonly #block: unknown[];
  // The fields of the last object, where the column of each starts in the block, and the other columns.
  #names: string[] = [];
  #offsets: number[] = [];
  #missing: number[] = [];
  readonly #store = (column: number, start: number, count: number, field: Field, at: number) => {
    const block = this.#block, from = column * BLOCK + start;
    if (count === 1) return field.set(at, this.#cellOf(column, block[from]));
    const done = this.#kinds[column] === INTEGER ? field.setIntegers(at, block, from, count) : 0;
    this.#convertAll(column, from + done, from + count);
    field.setAll(at + done, block, from + done, count - done);
  };

  constructor(table: Table) {
    const columns = this.#columns = table.definition.columns;
    this.#table = table;
    this.#importers = columns.map(({ type }) => importer(type));
    this.#kinds = Uint8Array.from(columns, ({ type: { kind, length }, always }) => {
      if (always) return OTHER;
      if (kind === "int4" || kind === "int8") return INTEGER;
      return kind === "text" || (kind === "varchar" && length === undefined) ? TEXT : OTHER;
    });
    this.#block = newColumn(columns.length * BLOCK);
  }

  /** Appends objects as rows, and returns how many. A field that is absent or undefined takes its default. */
  append(rows: readonly unknown[]): number {
    return this.#appendBlocks(rows.length, rows, this.#gather);
  }

  /** Appends a row for each position in some arrays, and returns how many. */
  appendColumns(arrays: unknown): number {
    const table = this.#table, given: (ArrayLike<unknown> | undefined)[] = [];
    let length: number | undefined;
    for (const [name, array] of Object.entries(this.requireRow(arrays))) {
      const isArray = Array.isArray(array) || (ArrayBuffer.isView(array) && "length" in array);
      const values = given[table.position(name)] = array as ArrayLike<unknown>;
      if (isArray && values.length === (length ??= values.length)) continue;
      const cause = isArray
        ? `has ${values.length} values, and the first has ${length}`
        : "is not an array";
      throw new TypeError(`Cannot insert columns into table "${table.name}": "${name}" ${cause}`);
    }
    return this.#appendBlocks(length ?? 0, given, this.#copy);
  }

  /** The cell that a column gets for a value. */
  cell(column: number, value: unknown): Cell {
    const { fill, always } = this.#columns[column];
    if (always && value !== undefined) throw generated(this.#table, column, show(value));
    const cell = value === undefined ? fill?.() ?? null : this.#convert(column, value);
    if (cell === null) this.#table.requireNullable(column);
    return cell;
  }

  /** The cell to look for in a column. */
  key(column: number, value: unknown): Cell {
    const isSmall = typeof value === "number" && (value | 0) === value;
    return isSmall && this.#kinds[column] === INTEGER ? value | 0 : this.#importers[column](value);
  }

  #convert(column: number, value: unknown): Cell {
    try {
      return this.#importers[column](value);
    } catch (error) {
      throw this.#table.refusal(column, show(value), error);
    }
  }

  requireRow(row: unknown): Row {
    if (Object.prototype.toString.call(row) === "[object Object]") return row as Row;
    const action = `write to table "${this.#table.name}"`;
    throw new TypeError(`Cannot ${action}: ${show(row)} is not an object with its columns' names`);
  }

  #appendBlocks<S>(
    length: number,
    source: S,
    fill: (source: S, start: number, count: number) => void,
  ): number {
    try {
      for (let start = 0; start < length; start += BLOCK) {
        const count = Math.min(BLOCK, length - start);
        fill.call(this, source, start, count);
        this.#table.appendMany(count, this.#store, length - start);
      }
    } finally {
      const block = this.#block, used = Math.min(length, BLOCK);
      for (let from = 0; from < block.length; from += BLOCK) {
        for (let i = from; i < from + used; i++) block[i] = undefined;
      }
    }
    return length;
  }

  #copy(columns: (ArrayLike<unknown> | undefined)[], start: number, count: number): void {
    for (let column = 0; column < this.#columns.length; column++) {
      const values = columns[column], at = column * BLOCK;
      if (values === undefined) this.#block.fill(undefined, at, at + count);
      else scatter(values, start, count, this.#block, at, 1);
    }
  }

  #gather(rows: readonly unknown[], start: number, count: number): void {
    for (let i = 0; i < count; i++) {
      if (this.#spread(rows[start + i] as Row, i)) continue;
      const row = this.requireRow(rows[start + i]), names: string[] = [];
      for (const name in row) names.push(name);
      this.#offsets = names.map((name) => this.#table.position(name) * BLOCK);
      this.#missing = this.#columns.map((_, i) => i * BLOCK).filter((at) =>
        !this.#offsets.includes(at)
      );
      this.#names = names;
      this.#spread(row, i);
    }
  }

  // Returns false unless the row has the same fields as the last. `for…in` reads them by position.
  #spread(row: Row, at: number): boolean {
    const names = this.#names,
      offsets = this.#offsets,
      missing = this.#missing,
      block = this.#block;
    let count = 0;
    for (const name in row) {
      if (count === names.length || name !== names[count]) return false;
      block[offsets[count++] + at] = row[name];
    }
    for (let i = 0; i < missing.length; i++) block[missing[i] + at] = undefined;
    return count === names.length && count > 0;
  }

  #cellOf(column: number, value: unknown): unknown {
    const kind = this.#kinds[column];
    if (kind === INTEGER && typeof value === "number" && (value | 0) === value) return value | 0;
    return kind === TEXT && typeof value === "string" ? value : this.cell(column, value);
  }

  #convertAll(column: number, from: number, to: number): void {
    const block = this.#block, isText = this.#kinds[column] === TEXT;
    for (let i = from; i < to; i++) {
      if (!isText || typeof block[i] !== "string") block[i] = this.#cellOf(column, block[i]);
    }
  }
}

/** The error for a value given to a column that is `GENERATED ALWAYS`. */
export function generated(table: Table, column: number, shown: string): unknown {
  return table.refusal(column, shown, new SqlError("428C9", "the column is GENERATED ALWAYS"));
}
