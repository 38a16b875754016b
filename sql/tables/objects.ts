/** Rows as users hold them: objects of JavaScript values, to and from cells. */

import { show } from "../../data/values/mod.ts";
import { SqlError } from "../types/error.ts";
import { exporter, importer } from "../types/javascript.ts";
import type { Cell, Kind, SqlType } from "../types/type.ts";
import type { Field } from "./field.ts";
import { PLACE } from "./heap.ts";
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
const OTHER = 0, INTEGER = 1, DOUBLE = 2, WORD = 3;
const KINDS: Partial<Record<Kind, number>> = {
  int4: INTEGER,
  int8: INTEGER,
  float8: DOUBLE,
  text: WORD,
  varchar: WORD,
  bpchar: WORD,
  enum: WORD,
  uuid: WORD,
};

/** Writes JavaScript values to a table, for as long as its columns stay the same. */
export class Importer {
  readonly #table: Table;
  readonly #columns: readonly ColumnDefinition[];
  readonly #importers: ((value: unknown) => Cell)[];
  readonly #kinds: Uint8Array;
  // The fields of the last object, the column of each, and the columns that it left out.
  #names: string[] = [];
  #positions: number[] = [];
  #missing: number[];

  constructor(table: Table) {
    const columns = this.#columns = table.definition.columns;
    this.#table = table;
    this.#importers = columns.map(({ type }) => importer(type));
    this.#kinds = Uint8Array.from(
      columns,
      ({ type, always }) => always ? OTHER : KINDS[type.kind] ?? OTHER,
    );
    this.#missing = columns.map((_, i) => i);
  }

  /** Appends an object as a row. A field that is absent or undefined takes its default. */
  append(row: unknown, expected: number): void {
    const { heap } = this.#table, at = heap.append(expected) & PLACE, { fields } = heap.tail;
    if (!this.#write(row as Row, fields, at)) {
      this.#learn(this.requireRow(row));
      this.#write(row as Row, fields, at);
    }
    const missing = this.#missing;
    for (let i = 0; i < missing.length; i++) {
      fields[missing[i]].set(at, this.cell(missing[i], undefined));
    }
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
    table.appendMany(length ?? 0, (column, start, count, field, at) => {
      const values = given[column];
      for (let i = 0; i < count; i++) this.#set(column, values?.[start + i], field, at + i);
    });
    return length ?? 0;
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

  // Returns false unless the row has the same fields as the last. `for…in` reads them by position.
  #write(row: Row, fields: Field[], at: number): boolean {
    const names = this.#names, positions = this.#positions, kinds = this.#kinds;
    let count = 0;
    for (const name in row) {
      if (count === names.length || name !== names[count]) return false;
      const column = positions[count++], value = row[name], field = fields[column];
      // The commonest case has no call.
      if (typeof value === "number" && (value | 0) === value && kinds[column] === INTEGER) {
        field.setInteger(at, value | 0);
      } else this.#set(column, value, field, at);
    }
    return count === names.length && count > 0;
  }

  #set(column: number, value: unknown, field: Field, at: number): void {
    const kind = this.#kinds[column];
    if (typeof value === "number") {
      // Both turn -0 into 0.
      if (kind === INTEGER && (value | 0) === value) return field.setInteger(at, value | 0);
      if (kind === DOUBLE) return field.set(at, value + 0);
    } else if (kind === WORD && typeof value === "string" && field.setRepeated(at, value)) return;
    field.set(at, this.cell(column, value));
  }

  #learn(row: Row): void {
    const names: string[] = [];
    for (const name in row) names.push(name);
    const positions = this.#positions = names.map((name) => this.#table.position(name));
    this.#names = names;
    this.#missing = this.#columns.map((_, i) => i).filter((i) => !positions.includes(i));
  }
}

/** The error for a value given to a column that is `GENERATED ALWAYS`. */
export function generated(table: Table, column: number, shown: string): unknown {
  return table.refusal(column, shown, new SqlError("428C9", "the column is GENERATED ALWAYS"));
}
