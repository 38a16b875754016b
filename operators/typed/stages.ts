/**
 * The stateless steps on typed rows. Most only regroup a message's columns.
 *
 * Invariant: a message of typed rows has them whole, as `Tuples` or boxed, or else keyed: its `keys`
 * and `vals` are then parts of the rows. A part of one field is that field's column, a part of
 * several is `Tuples` or boxed, and a part of none is a constant.
 *
 * @module
 */

import { CHUNK, type Column, ONES, select } from "../../data/columns/column.ts";
import { pickColumns, type RowBatch, split, tupleAt, Tuples } from "../../data/columns/tuples.ts";
import { selectRows, Updates, withColumns } from "../../trace/updates.ts";
import { ErrorSite } from "../errors/site.ts";
import type { Flow } from "../plan/flow.ts";
import { reshape } from "../linear/stages.ts";

/** A stream of typed rows, whole or keyed. */
export type RowFlow<T> = Flow<unknown, T, number>;
type Message<T> = Updates<unknown, T, number>;

/** The rows that a stage makes of a batch. */
export interface StageResult extends RowBatch {
  /** The row of the batch that each came from; by default the one in the same place. */
  readonly rows?: Column<number>;
}

/** Makes rows of a batch. It reports a row that fails to `raise`, and leaves it out. */
export type StageLogic = (
  batch: RowBatch,
  raise: (row: number, cause: unknown) => void,
) => StageResult | undefined;

/** Where a field of a keyed row lies: in the key (0) or the value (1), and at which cell of that. */
export type Place = readonly [part: number, cell: number];

// Boxed rows of two fields may have been taken for pairs.
function columnsOf<T>({ length, keys, vals }: Message<T>, width: number): readonly Column[] {
  return vals === null ? split(keys, length, width) : [keys, vals];
}

function tuplesOf(length: number, columns: readonly Column[], fields: readonly number[]): Tuples {
  return new Tuples(length, pickColumns(columns, fields));
}

function partOf(length: number, columns: readonly Column[], fields: readonly number[]): Column {
  if (fields.length > 1) return tuplesOf(length, columns, fields);
  return fields.length === 1 ? columns[fields[0]] : ONES;
}

/** Whole rows of `width`, as `Tuples`. */
export function unboxed<T>(flow: RowFlow<T>, width: number): RowFlow<T> {
  return reshape(flow, "unbox", (updates) => {
    if (updates.keys instanceof Tuples) return updates;
    return withColumns(updates, new Tuples(updates.length, columnsOf(updates, width)), null);
  });
}

/** The cells of whole rows of one field, as plain data. */
export function toCells<T>(flow: RowFlow<T>): RowFlow<T> {
  return reshape(flow, "cells", (updates) => withColumns(updates, columnsOf(updates, 1)[0], null));
}

/** The reverse of `toCells`. */
export function fromCells<T>(flow: RowFlow<T>): RowFlow<T> {
  return reshape(flow, "rows", (updates) => {
    return withColumns(updates, new Tuples(updates.length, [updates.whole().keys]), null);
  });
}

/** The `fields` of whole rows of `width`, as `Tuples`. */
export function project<T>(flow: RowFlow<T>, width: number, fields: readonly number[]): RowFlow<T> {
  return reshape(flow, "project", (updates) => {
    return withColumns(updates, tuplesOf(updates.length, columnsOf(updates, width), fields), null);
  });
}

/** Keys whole rows of `width`, and drops those in which a field of `required` is null. */
export function keyBy<T>(
  flow: RowFlow<T>,
  width: number,
  key: readonly number[],
  value: readonly number[],
  required: readonly number[] = [],
): RowFlow<T> {
  return reshape(flow, "keyBy", (updates) => {
    const { length } = updates, columns = columnsOf(updates, width);
    const keyed = withColumns(
      updates,
      partOf(length, columns, key),
      partOf(length, columns, value),
    );
    if (!hasNull(columns, required, length)) return keyed;
    const rows = [];
    for (let row = 0; row < length; row++) {
      if (required.every((field) => columns[field][row] !== null)) rows.push(row);
    }
    return rows.length === 0 ? undefined : selectRows(keyed, rows, 0, rows.length);
  });
}

/** Keys whole rows of `width`, with `Tuples` as their values however few the `fields`. */
export function argumentsBy<T>(
  flow: RowFlow<T>,
  width: number,
  key: readonly number[],
  fields: readonly number[],
): RowFlow<T> {
  return reshape(flow, "keyBy", (updates) => {
    const { length } = updates, columns = columnsOf(updates, width);
    return withColumns(updates, partOf(length, columns, key), tuplesOf(length, columns, fields));
  });
}

/** Keys whole rows of `width`, each with all of itself as its value, and boxes both parts. */
export function boxedBy<T>(flow: RowFlow<T>, width: number, key: readonly number[]): RowFlow<T> {
  return reshape(flow, "keyBy", (updates) => {
    const { length } = updates, columns = columnsOf(updates, width);
    const rows = updates.vals === null ? updates.keys : new Tuples(length, columns);
    return withColumns(updates, partOf(length, columns, key), rows).boxed();
  });
}

function hasNull(columns: readonly Column[], fields: readonly number[], length: number): boolean {
  for (let i = 0; i < fields.length; i++) {
    const column = columns[fields[i]];
    if (!Array.isArray(column)) continue;
    for (let row = 0; row < length; row++) if (column[row] === null) return true;
  }
  return false;
}

/** Whole rows of the fields at `places` in keyed ones, whose parts have so many `cells`. */
export function unkey<T>(
  flow: RowFlow<T>,
  cells: readonly [key: number, value: number],
  places: readonly Place[],
): RowFlow<T> {
  return reshape(flow, "unkey", (updates) => {
    const { length, keys, vals } = updates;
    const parts = [keys, vals!].map((part, i) =>
      cells[i] > 1 ? split(part, length, cells[i]) : [part]
    );
    const columns = places.map(([part, cell]) => parts[part][cell]);
    return withColumns(updates, new Tuples(length, columns), null);
  });
}

/** The whole rows that `logic` makes of whole rows of `width`. */
export function transform<T>(
  { stream, weights, settled }: RowFlow<T>,
  name: string,
  width: number,
  logic: StageLogic,
): RowFlow<T> {
  const output = stream.stage<Message<T>>(name, (updates, time, output) => {
    const batch = new Tuples(updates.length, columnsOf(updates, width));
    const result = logic(
      batch,
      (row, cause) =>
        site.raise(tupleAt(batch.columns, row), updates.time(row), updates.weights[row], cause),
    );
    if (result === undefined || result.length === 0) return;
    const { length, columns, rows } = result, keys = new Tuples(length, columns);
    if (rows === undefined) return output.emit(time, withColumns(updates, keys, null));
    const { times, timeOf } = updates, fits = length <= ONES.length;
    const own = fits && updates.weights === ONES ? ONES : select(updates.weights, rows, 0, length);
    const made = new Updates(
      length,
      keys,
      null,
      own,
      times,
      timeOf && select(timeOf, rows, 0, length),
    );
    if (fits) return output.emit(time, made);
    const all = Int32Array.from({ length }, (_, row) => row);
    for (let start = 0; start < length; start += CHUNK) {
      output.emit(time, selectRows(made, all, start, Math.min(CHUNK, length - start)));
    }
  }, true);
  const site = new ErrorSite(output, name, weights);
  return { stream: output, weights, settled };
}
