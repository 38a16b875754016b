/** Rows as users hold them: objects of JavaScript values, to and from cells. */

import { Template } from "../../data/values/fields.ts";
import { show } from "../../data/values/mod.ts";

import { exporter } from "../types/javascript.ts";
import type { Cell, SqlType } from "../types/type.ts";
import { ColumnWriter } from "./column_writer.ts";
import type { Field } from "./field.ts";
import { PLACE } from "./heap.ts";
import type { Table } from "./table.ts";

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
  const template = new Template(columns.map(({ name }) => name));
  const places = columns.map(({ name }) => template.names.indexOf(name));
  return (cells) => {
    const row = template.blank();
    for (let i = 0; i < places.length; i++) template.set(row, places[i], exporters[i](cells[i]));
    return row;
  };
}

/** Writes JavaScript values to a table, for as long as its columns stay the same. */
export class Importer {
  /** What converts the values of each column. */
  readonly writers: readonly ColumnWriter[];
  readonly #table: Table;
  readonly #named: Map<string, ColumnWriter>;
  // The writer of each field of the last object, and those of the other columns.
  readonly #given: ColumnWriter[] = [];
  #missing: ColumnWriter[] = [];
  // How many fields that had, or -1 while `#missing` is out of date.
  #count = -1;

  constructor(table: Table) {
    this.#table = table;
    this.writers = table.definition.columns.map((_, i) => new ColumnWriter(table, i));
    this.#named = new Map(this.writers.map((writer) => [writer.name, writer]));
  }

  /**
   * Appends an object as a row, the first of about `expected`. A field that is absent or undefined
   * takes its default.
   */
  append(row: unknown, expected: number): void {
    const { heap } = this.#table, at = heap.append(expected) & PLACE, { fields } = heap.tail;
    const given = this.#given;
    let count = 0;
    // This reads the fields by position, where `row[name]` alone would look each up.
    for (const name in row as Row) {
      if (count === given.length || given[count].name !== name) this.#learn(row, name, count);
      const writer = given[count++];
      writer.write(fields[writer.column], at, (row as Row)[name]);
    }
    if (count !== this.#count) this.#findMissing(row, count);
    if (this.#missing.length > 0) this.#fill(fields, at);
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
    table.appendMany(length ??= 0, (column, start, count, field, at) => {
      this.writers[column].writeAll(field, at, given[column], start, count);
    });
    return length;
  }

  requireRow(row: unknown): Row {
    if (Object.prototype.toString.call(row) === "[object Object]") return row as Row;
    const action = `write to table "${this.#table.name}"`;
    throw new TypeError(`Cannot ${action}: ${show(row)} is not an object with its columns' names`);
  }

  #learn(row: unknown, name: string, place: number): void {
    this.requireRow(row);
    this.#count = -1;
    this.#given[place] = this.#named.get(name) ?? this.writers[this.#table.position(name)];
  }

  #findMissing(row: unknown, count: number): void {
    this.requireRow(row);
    const given = this.#given.slice(0, count);
    this.#missing = this.writers.filter((writer) => !given.includes(writer));
    // What is not an object has no fields either, so it must come here again.
    this.#count = count || -1;
  }

  #fill(fields: readonly Field[], at: number): void {
    for (const writer of this.#missing) writer.write(fields[writer.column], at, undefined);
  }
}
