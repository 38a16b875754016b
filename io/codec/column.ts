/**
 * The bytes of a column of values: a layout tag, then the content. Stored files depend on the tags.
 *
 * A column of like values is split into columns of their parts: numbers at the narrowest width
 * that holds them all, and tuples and rows as one column a field. Strings that take few values
 * are indexes into a list. Others are one JSON array, which is the platform's quickest way to make
 * many strings that do not keep a larger text alive. Any other column is written value by value.
 *
 * Every layout takes at least one byte a row and splitting stops at `MAX_SPLIT`, so the memory
 * that decoding takes is proportional to its input.
 *
 * @module
 */
import { explain, type Fields, looksPlain } from "../../data/values/kind.ts";
import { Template } from "../../data/values/fields.ts";
import { type Column, newColumn } from "../../data/columns/column.ts";
import type { ByteReader } from "./reader.ts";
import { readNested, writeNested } from "./value.ts";
import type { ByteWriter } from "./writer.ts";

const VALUES = 0;
// A numeric layout's tag is its width in bytes.
const INT8 = 1;
const INT16 = 2;
const INT32 = 4;
const FLOAT64 = 8;
const STRINGS = 9;
const TUPLES = 10;
const ROWS = 11;
const CHOICES = 12;

/** How many levels of tuples and rows are split. */
const MAX_SPLIT = 4;
/** Columns shorter than this gain nothing from being split. */
const FEW = 4;
/** The most distinct strings that a column of choices has. */
const MAX_CHOICES = 256;
/** A column that starts with this many distinct strings is taken to have too many. */
const NO_REPEATS = 64;
/** Numeric columns shorter than this are decoded to plain arrays, which are cheaper to make. */
const TYPED = 128;
/** Whether numbers lie in memory as they are stored, so that a column is one copy. */
const LITTLE_ENDIAN = /* @__PURE__ */ (() => new Uint8Array(Int32Array.of(1).buffer)[0] === 1)();

type Numbers = Int8Array | Int16Array | Int32Array | Float64Array;

/** Appends the first `length` values of a column. The length itself is not written. */
export function writeColumn(out: ByteWriter, column: Column, length: number): void {
  try {
    writeParts(out, column, length, 0);
  } catch (error) {
    throw explain(error, "encode a value", Array.from(column).slice(0, length));
  }
}

/** Reads a column of `length` values. It shares nothing with the input. */
export function readColumn(input: ByteReader, length: number): Column {
  return readParts(input, length, 0);
}

/** Appends a list of values after its length. */
export function writeList(out: ByteWriter, values: readonly unknown[]): void {
  out.uint(values.length);
  writeColumn(out, values, values.length);
}

/** Reads a list of values. */
export function readList(input: ByteReader): unknown[] {
  const length = input.count(), column = readColumn(input, length), values = [];
  for (let i = 0; i < length; i++) values.push(column[i]);
  return values;
}

function writeParts(out: ByteWriter, column: Column, length: number, depth: number): void {
  if (length >= FEW) {
    const first = column[0];
    const values = column as unknown[];
    if (typeof first === "number") {
      if (writeNumbers(out, column, length)) return;
    } else if (typeof first === "string") {
      if (writeChoices(out, values, length) || writeStrings(out, values, length)) return;
    } else if (depth < MAX_SPLIT) {
      if (Array.isArray(first) && writeTuples(out, values, length, depth)) return;
      if (looksPlain(first) && writeRows(out, values as Fields[], length, depth)) return;
    }
  }
  out.u8(VALUES);
  for (let i = 0; i < length; i++) writeNested(out, column[i], depth);
}

/** The bytes that each value needs, or 0 if one is not a number. */
function widthOf(column: Column, length: number): number {
  if (column instanceof Int32Array) return widthFor(bitsOf(column, length));
  let bits = 0;
  let whole = true;
  for (let i = 0; i < length; i++) {
    const n = column[i];
    if (typeof n !== "number") return 0;
    if ((n | 0) !== n) whole = false;
    bits |= n ^ (n >> 31);
  }
  return whole ? widthFor(bits) : FLOAT64;
}

// A loop of its own, so that each worker compiles it once, for one kind of array.
function bitsOf(column: Int32Array, length: number): number {
  let bits = 0;
  for (let i = 0; i < length && bits < 0x8000; i++) bits |= column[i] ^ (column[i] >> 31);
  return bits;
}

function widthFor(bits: number): number {
  return bits < 0x80 ? INT8 : bits < 0x8000 ? INT16 : INT32;
}

/** The typed array of a numeric layout. */
function arrayOf(width: number): new (from: Int32Array | ArrayBuffer) => Numbers {
  if (width < INT32) return width === INT8 ? Int8Array : Int16Array;
  return width === INT32 ? Int32Array : Float64Array;
}

function writeNumbers(out: ByteWriter, column: Column, length: number): boolean {
  const width = widthOf(column, length);
  if (width === 0) return false;
  out.u8(width);
  if (LITTLE_ENDIAN && column instanceof Int32Array) {
    const rows = column.subarray(0, length);
    const { buffer, byteOffset } = width === INT32 ? rows : new (arrayOf(width))(rows);
    out.raw(new Uint8Array(buffer, byteOffset, width * length));
    return true;
  }
  const at = out.reserve(width * length);
  const view = out.view;
  const numbers = column as ArrayLike<number>;
  for (let i = 0; i < length; i++) {
    if (width === INT8) view.setInt8(at + i, numbers[i]);
    else if (width === INT16) view.setInt16(at + 2 * i, numbers[i], true);
    else if (width === INT32) view.setInt32(at + 4 * i, numbers[i], true);
    else view.setFloat64(at + 8 * i, numbers[i], true);
  }
  return true;
}

/** Writes strings that take few values as a list of those, and a byte a row. */
function writeChoices(out: ByteWriter, column: unknown[], length: number): boolean {
  const choices = new Map<string, number>(), limit = Math.min(MAX_CHOICES, length / 4);
  const start = out.length;
  out.u8(CHOICES);
  const at = out.reserve(length), view = out.view;
  for (let i = 0; i < length; i++) {
    const text = column[i];
    let index = choices.get(text as string);
    if (index === undefined) {
      index = choices.size;
      if (typeof text !== "string" || index >= limit || (index === i && i === NO_REPEATS)) {
        out.length = start;
        return false;
      }
      choices.set(text, index);
    }
    view.setUint8(at + i, index);
  }
  out.uint(choices.size);
  for (const text of choices.keys()) out.string(text);
  return true;
}

function writeStrings(out: ByteWriter, column: unknown[], length: number): boolean {
  for (let i = 0; i < length; i++) if (typeof column[i] !== "string") return false;
  out.u8(STRINGS);
  out.string(JSON.stringify(column.length === length ? column : column.slice(0, length)));
  return true;
}

function writeTuples(out: ByteWriter, column: unknown[], length: number, depth: number): boolean {
  const width = (column[0] as unknown[]).length;
  if (width === 0 || width > length) return false;
  for (let i = 1; i < length; i++) {
    const tuple = column[i];
    if (!Array.isArray(tuple) || tuple.length !== width) return false;
  }
  out.u8(TUPLES);
  out.uint(width);
  const part = newColumn(length);
  for (let field = 0; field < width; field++) {
    for (let i = 0; i < length; i++) part[i] = (column[i] as unknown[])[field];
    writeParts(out, part, length, depth + 1);
  }
  return true;
}

function writeRows(out: ByteWriter, rows: Fields[], length: number, depth: number): boolean {
  const names = Object.keys(rows[0]);
  if (names.length === 0) return false;
  // A short loop of its own, so that the rows' cache misses overlap.
  for (let i = 1; i < length; i++) if (!looksPlain(rows[i])) return false;
  const parts = names.map(() => newColumn(length));
  for (let i = 0; i < length; i++) {
    const row = rows[i];
    let field = 0;
    for (const name in row) {
      if (name !== names[field] || !Object.prototype.hasOwnProperty.call(row, name)) return false;
      parts[field++][i] = row[name];
    }
    if (field < names.length) return false;
  }
  out.u8(ROWS);
  out.uint(names.length);
  names.forEach((name, field) => {
    out.string(name);
    writeParts(out, parts[field], length, depth + 1);
  });
  return true;
}

function readParts(input: ByteReader, length: number, depth: number): Column {
  const layout = input.u8();
  if (length > input.remaining) {
    throw input.error(`a column of ${length} values has only ${input.remaining} bytes`);
  }
  if (layout === CHOICES) return readChoices(input, length);
  if (layout === STRINGS) return readStrings(input, length);
  if (layout === TUPLES && depth < MAX_SPLIT) return readTuples(input, length, depth);
  if (layout === ROWS && depth < MAX_SPLIT) return readRows(input, length, depth);
  if (layout !== VALUES) return readNumbers(input, length, layout);
  const column = newColumn(length);
  for (let i = 0; i < length; i++) column[i] = readNested(input, depth);
  return column;
}

function readNumbers(input: ByteReader, length: number, width: number): Column {
  if (width !== INT8 && width !== INT16 && width !== INT32 && width !== FLOAT64) {
    throw input.error(`the column layout ${width} is not allowed here`);
  }
  if (LITTLE_ENDIAN && length >= TYPED) {
    const stored = new (arrayOf(width))(new Uint8Array(input.raw(width * length)).buffer);
    return width < INT32 ? new Int32Array(stored) : stored;
  }
  const at = input.skip(width * length);
  const view = input.view;
  const column = newColumn(length);
  for (let i = 0; i < length; i++) {
    if (width === INT8) column[i] = view.getInt8(at + i);
    else if (width === INT16) column[i] = view.getInt16(at + 2 * i, true);
    else if (width === INT32) column[i] = view.getInt32(at + 4 * i, true);
    else column[i] = view.getFloat64(at + 8 * i, true);
  }
  return column;
}

function readChoices(input: ByteReader, length: number): Column {
  const indexes = input.raw(length), count = input.count();
  if (count > MAX_CHOICES) throw input.error(`a column has ${count} choices`);
  const choices = Array.from({ length: count }, () => input.string());
  const column = newColumn(length);
  for (let i = 0; i < length; i++) {
    if (indexes[i] >= count) throw input.error(`row ${i} names none of its ${count} choices`);
    column[i] = choices[indexes[i]];
  }
  return column;
}

function readStrings(input: ByteReader, length: number): Column {
  const text = input.string();
  let column;
  try {
    column = JSON.parse(text);
  } catch (cause) {
    throw input.error("a column of strings is not JSON", { cause });
  }
  const isText = (x: unknown) => typeof x === "string";
  if (Array.isArray(column) && column.length === length && column.every(isText)) return column;
  throw input.error(`a column does not hold ${length} strings`);
}

function readWidth(input: ByteReader): number {
  const width = input.count();
  if (width === 0) throw input.error("a split column has no parts");
  return width;
}

function readTuples(input: ByteReader, length: number, depth: number): Column {
  const parts: Column[] = [];
  for (let left = readWidth(input); left > 0; left--) {
    parts.push(readParts(input, length, depth + 1));
  }
  const [first, second] = parts;
  const column = newColumn(length);
  for (let i = 0; i < length; i++) {
    column[i] = parts.length === 2 ? [first[i], second[i]] : parts.map((part) => part[i]);
  }
  return column;
}

function readRows(input: ByteReader, length: number, depth: number): Column {
  const fields: [name: string, part: Column][] = [];
  for (let left = readWidth(input); left > 0; left--) {
    fields.push([input.string(), readParts(input, length, depth + 1)]);
  }
  const template = new Template(fields.map(([name]) => name)), partOf = new Map(fields);
  const parts = template.names.map((name) => partOf.get(name)!), rows = newColumn<Fields>(length);
  for (let i = 0; i < length; i++) {
    const row = template.blank();
    for (let place = 0; place < parts.length; place++) template.set(row, place, parts[place][i]);
    rows[i] = Object.freeze(row);
  }
  return rows;
}
