/** Turns a program's values into the cells of one column. The usual ones are never boxed on the way. */

import { show } from "../../data/values/mod.ts";
import { isoDay } from "../types/datetime_text.ts";
import { SqlError } from "../types/error.ts";
import { type Importer, importer, Units } from "../types/javascript.ts";
import type { Cell } from "../types/type.ts";
import type { Field } from "./field.ts";
import type { ColumnDefinition, Table } from "./table.ts";

// The kinds of column that have usual values.
const OTHER = 0, INTEGER = 1, TEXT = 2, DECIMAL = 3, DATE = 4;

function kindOf({ type: { kind, length, scale }, always }: ColumnDefinition): number {
  if (always) return OTHER;
  if (kind === "int4" || kind === "int8") return INTEGER;
  if (kind === "text" || (kind === "varchar" && length === undefined)) return TEXT;
  if (kind === "numeric" && scale !== undefined) return DECIMAL;
  return kind === "date" ? DATE : OTHER;
}

export class ColumnWriter {
  readonly name: string;
  readonly #table: Table;
  readonly #definition: ColumnDefinition;
  readonly #kind: number;
  readonly #units: Units;
  readonly #import: Importer;

  constructor(table: Table, readonly column: number) {
    const definition = this.#definition = table.definition.columns[column];
    // As the name of a property, it is then compared with others at a glance.
    [this.name] = Object.keys({ [definition.name]: null });
    this.#table = table;
    this.#kind = kindOf(definition);
    this.#units = new Units(definition.type);
    this.#import = importer(definition.type);
  }

  /** Sets a row of a field to the cell of a value. */
  write(field: Field, at: number, value: unknown): void {
    const kind = this.#kind;
    let cell = NaN;
    if (kind === TEXT) {
      if (typeof value === "string") return field.setText(at, value);
    } else if (kind === INTEGER) {
      if (typeof value === "number") cell = value;
    } else if (kind === DECIMAL) cell = this.#units.of(value);
    else if (kind === DATE) cell = dayOf(value);
    if ((cell | 0) === cell) field.setInteger(at, cell | 0);
    else field.set(at, this.cell(value));
  }

  /** The same for `count` rows, and the `values` from `start` on. With none, each has the default. */
  writeAll(
    field: Field,
    at: number,
    values: ArrayLike<unknown> | undefined,
    start: number,
    count: number,
  ): void {
    const kind = this.#kind, end = at + count, shift = start - at;
    if (values instanceof Int32Array && kind === INTEGER) {
      return field.setAll(at, values, start, count);
    }
    // The usual values have a loop for each kind, which stops at any other.
    for (; at < end; at++) {
      if (values instanceof Float64Array && kind === DECIMAL) {
        at = this.#decimals(field, at, end, values, shift);
      } else if (Array.isArray(values) && kind === TEXT) at = texts(field, at, end, values, shift);
      else if (Array.isArray(values) && kind === DATE) at = dates(field, at, end, values, shift);
      if (at < end) this.write(field, at, values?.[at + shift]);
    }
  }

  /** The cell that it gets for a value. */
  cell(value: unknown): Cell {
    const table = this.#table, { fill, always } = this.#definition;
    if (always && value !== undefined) throw generated(table, this.column, show(value));
    const cell = value === undefined ? fill?.() ?? null : this.#convert(value);
    if (cell === null) table.requireNullable(this.column);
    return cell;
  }

  /** The cell to look for. */
  key(value: unknown): Cell {
    const isSmall = typeof value === "number" && (value | 0) === value;
    return isSmall && this.#kind === INTEGER ? value | 0 : this.#import(value);
  }

  #decimals(field: Field, at: number, end: number, values: Float64Array, shift: number): number {
    for (let cell; at < end && (cell = this.#units.of(values[at + shift])) === (cell | 0); at++) {
      field.setInteger(at, cell | 0);
    }
    return at;
  }

  #convert(value: unknown): Cell {
    try {
      return this.#import(value);
    } catch (error) {
      throw this.#table.refusal(this.column, show(value), error);
    }
  }
}

function dayOf(value: unknown): number {
  return typeof value === "string" && value.length === 10 ? isoDay(value) : NaN;
}

function dates(field: Field, at: number, end: number, values: unknown[], shift: number): number {
  for (let day; at < end && (day = dayOf(values[at + shift])) === day; at++) {
    field.setInteger(at, day);
  }
  return at;
}

function texts(field: Field, at: number, end: number, values: unknown[], shift: number): number {
  for (let text; at < end && typeof (text = values[at + shift]) === "string"; at++) {
    field.setText(at, text);
  }
  return at;
}

/** The error for a value given to a column that is `GENERATED ALWAYS`. */
export function generated(table: Table, column: number, shown: string): unknown {
  return table.refusal(column, shown, new SqlError("428C9", "the column is GENERATED ALWAYS"));
}
