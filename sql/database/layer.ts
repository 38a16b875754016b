/** The row writes of one `db.optimistic`, in a form that can be made again on other rows. */

import { KeyTable } from "../../data/table/key_table.ts";
import { equals } from "../../data/values/mod.ts";
import type { Selection } from "../tables/heap.ts";
import type { ColumnDefinition, Table } from "../tables/table.ts";
import { SqlError } from "../types/error.ts";
import { keyMaker } from "../types/order.ts";
import { type Cell, sameType, typeName } from "../types/type.ts";
import type { Schema } from "./schema.ts";

type Row = readonly Cell[];

/** What becomes of the row with `key`. With no `cells` it goes; with `only` it must be there. */
interface Write {
  readonly key: Row;
  readonly cells?: Row;
  readonly only?: readonly number[];
  /** The defaults that it has taken for columns added since, which could differ each time. */
  defaults?: Map<string, Cell>;
}

/** The writes to one table, and how that was defined at the time. */
interface Writes {
  readonly name: string;
  readonly columns: readonly ColumnDefinition[];
  readonly primaryKey: readonly number[];
  readonly writes: readonly Write[];
}

/** Rows of a table to take out, by key, and others to put in. */
export interface Exchange {
  readonly table: Table;
  readonly out: readonly Row[];
  readonly in: readonly Row[];
}

export class Layer {
  hasEnded = false;
  #tables: readonly Writes[] = [];
  // By table and key. A column that was set to the value that it had is a part of the write too.
  readonly #assigned = new Map<Table, KeyTable<Row, number[]>>();

  /** `onRollBack` notes how to undo something, should the statement or savepoint fail. */
  constructor(readonly onRollBack: (undo: () => void) => void) {}

  /** Notes that an update has set some columns of a row, which now has `cells`. */
  assigned(table: Table, cells: Row, columns: readonly number[]): void {
    const rows = this.#assigned.get(table) ?? new KeyTable(), key = identityOf(table, cells);
    this.#assigned.set(table, rows);
    const before = rows.get(key);
    rows.set(key, [...new Set([...before ?? [], ...columns])]);
    this.onRollBack(() => void (before ? rows.set(key, before) : rows.delete(key)));
  }

  /** Takes as its own what the open transaction has done to the tables. */
  capture(tables: readonly Table[]): void {
    this.#tables = tables.map((table) => {
      const { heap, name, definition: { columns } } = table, gone = new KeyTable<Row, Row>();
      const primaryKey = keyColumns(table);
      for (const row of heap.departed().map((row) => table.read(row))) {
        gone.set(identityOf(table, row), row);
      }
      const writes = rowsOf(table, heap.last(heap.appended)).map((cells): Write => {
        const key = identityOf(table, cells), before = gone.get(key);
        const set = before && this.#assigned.get(table)?.get(key);
        gone.delete(key);
        const isSet = (i: number) => set!.includes(i) || !equals(cells[i], before![i]);
        return { key: keyOf(table, cells), cells, only: set && [...cells.keys()].filter(isSet) };
      });
      gone.forEach((_, row) => writes.push({ key: keyOf(table, row) }));
      return { name, columns, primaryKey, writes };
    });
    this.#assigned.clear();
  }

  /** What it would do to the tables as they are. It leaves out any that it no longer fits. */
  exchanges(schema: Schema): Exchange[] {
    return this.#tables.flatMap(({ name, columns, primaryKey, writes }) => {
      const table = schema.relation(name);
      if (table?.kind !== "table") return [];
      const present = table.definition.columns;
      const places = present.map(({ name, type }) =>
        columns.findIndex((old) => old.name === name && sameType(old.type, type))
      );
      if (!equals(table.primaryKey?.map((i) => places[i]), [...primaryKey])) return [];
      const out: Row[] = [], added: Row[] = [];
      for (const write of writes) {
        const { key, cells, only } = write;
        const found = table.primary!.entries.find(key),
          old = found < 0 ? undefined : table.read(found);
        if (old) out.push(old);
        if (!cells || only && !old) continue;
        added.push(places.map((place, i) => {
          if (place >= 0 && (!only || only.includes(place))) return cells[place];
          return old ? old[i] : defaultOf(write, present[i]);
        }));
      }
      return [{ table, out, in: added }];
    });
  }
}

function defaultOf(write: Write, { name, type, fill }: ColumnDefinition): Cell {
  const defaults = write.defaults ??= new Map<string, Cell>(), key = `${name} ${typeName(type)}`;
  if (!defaults.has(key)) defaults.set(key, fill?.() ?? null);
  return defaults.get(key)!;
}

/** The cells of a row's primary key. */
export function keyOf(table: Table, cells: Row): Row {
  return keyColumns(table).map((column) => cells[column]);
}

// The same for any keys that SQL finds equal, such as 1.0 and 1.00.
function identityOf(table: Table, cells: Row): Row {
  return keyColumns(table).map((i) => keyMaker(table.columns[i].type)?.(cells[i]) ?? cells[i]);
}

function keyColumns({ primaryKey, name }: Table): readonly number[] {
  if (primaryKey !== undefined) return primaryKey;
  const message = `Cannot write to table "${name}" optimistically: it has no primary key`;
  throw new SqlError("42P10", message);
}

function rowsOf(table: Table, selections: readonly Selection[]): Row[] {
  return selections.flatMap((rows) =>
    Array.from({ length: rows.length }, (_, i) => table.read(rows.row(i)))
  );
}
