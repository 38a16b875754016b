import { Tuples } from "../../data/columns/tuples.ts";
import { type Column, leading, ONES } from "../../data/columns/column.ts";
import { Updates } from "../../trace/updates.ts";
import { readColumn, readList, writeColumn, writeList } from "./column.ts";
import type { ByteReader } from "./reader.ts";
import type { ByteWriter } from "./writer.ts";

const HAS_VALS = 1;
const HAS_TIME_OF = 2;
const ALL_ONES = 4;
// The keys, or the values, are typed rows: a count of fields, and then a column for each.
const KEY_FIELDS = 8, VAL_FIELDS = 16;

/** Appends a batch of updates, column by column. */
export function writeUpdates<D, T, W>(out: ByteWriter, updates: Updates<D, T, W>): void {
  const { length, keys, vals, weights, times, timeOf } = updates;
  const ones = length <= ONES.length &&
    (weights === ONES as Column || leading(weights, length, 1 as W) === length);
  const fields = (keys instanceof Tuples ? KEY_FIELDS : 0) |
    (vals instanceof Tuples ? VAL_FIELDS : 0);
  out.u8(fields | (vals ? HAS_VALS : 0) | (timeOf ? HAS_TIME_OF : 0) | (ones ? ALL_ONES : 0));
  out.uint(length);
  writeList(out, times);
  writePart(out, keys, length);
  if (vals) writePart(out, vals, length);
  if (!ones) writeColumn(out, weights, length);
  if (timeOf) writeColumn(out, timeOf, length);
}

/**
 * Reads a batch of updates. Its structure is checked; whether the records, times and weights are
 * of the types named is for the caller to know or check.
 */
export function readUpdates<D, T, W>(input: ByteReader): Updates<D, T, W> {
  const flags = input.u8();
  if (flags >= 2 * VAL_FIELDS) {
    throw input.error(`the batch flags ${flags} are unknown`);
  }
  // Rows of no fields take no bytes.
  const length = flags & KEY_FIELDS ? input.uint() : input.count();
  const times = readList(input) as T[];
  if (length > 0 && times.length === 0) throw input.error("a batch has updates but no time");
  const keys = readPart(input, length, flags & KEY_FIELDS);
  const vals = flags & HAS_VALS ? readPart(input, length, flags & VAL_FIELDS) : null;
  const weights = (flags & ALL_ONES ? ONES : readColumn(input, length)) as Column<W>;
  if (weights.length < length) throw input.error(`a batch of ${length} has too few weights`);
  const timeOf = flags & HAS_TIME_OF ? readIndexes(input, length, times.length) : null;
  return new Updates<D, T, W>(length, keys, vals, weights, times, timeOf);
}

function writePart(out: ByteWriter, part: Column, length: number): void {
  if (!(part instanceof Tuples)) return writeColumn(out, part, length);
  out.uint(part.columns.length);
  for (const field of part.columns) writeColumn(out, field, length);
}

function readPart(input: ByteReader, length: number, hasFields: number): Column {
  if (!hasFields) return readColumn(input, length);
  return new Tuples(length, Array.from({ length: input.count() }, () => readColumn(input, length)));
}

function readIndexes(input: ByteReader, length: number, limit: number): Column<number> {
  const indexes = readColumn(input, length);
  const stray = firstStray(indexes, length, limit);
  if (stray >= 0) {
    throw input.error(`update ${stray} names none of the ${limit} times of its batch`);
  }
  return indexes as Column<number>;
}

function firstStray(indexes: Column, length: number, limit: number): number {
  for (let i = 0; i < length; i++) {
    const index = indexes[i];
    if (typeof index !== "number" || index >>> 0 !== index || index >= limit) return i;
  }
  return -1;
}
