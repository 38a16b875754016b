/**
 * The bytes of one value: a tag, then its content. Stored files depend on these tags.
 *
 * Decoding is bounded by its input: every value takes at least one byte, counts are checked
 * against the bytes left, and nesting has the same limit as everywhere else.
 *
 * @module
 */
import { classNamed, classOf, dataOf } from "../../data/values/classes.ts";
import * as kinds from "../../data/values/kind.ts";
import { deeper, explain, type Fields, kindOf, MAX_DEPTH } from "../../data/values/kind.ts";
import { show } from "../../data/values/show.ts";
import { ByteReader } from "./reader.ts";
import { ByteWriter } from "./writer.ts";

const UNDEFINED = 0;
const NULL = 1;
const FALSE = 2;
const TRUE = 3;
const NATURAL = 4;
const NEGATIVE = 5;
const FLOAT = 6;
const BIGINT = 7;
const STRING = 8;
const DATE = 9;
const BYTES = 10;
const ARRAY = 11;
const OBJECT = 12;
const MAP = 13;
const SET = 14;
const INSTANCE = 15;
/** Tags from here up are the numbers 0 to 127. */
const SMALL = 128;

/**
 * The bytes of any data. Throws a `TypeError` on anything else.
 *
 * @example
 * ```ts
 * import { decodeValue, encodeValue } from "@tideline/dataflow/io";
 * import assert from "node:assert/strict";
 *
 * const row = { id: 7n, tags: new Set(["a"]), at: new Date(0) };
 * assert.deepEqual(decodeValue(encodeValue(row)), row);
 * ```
 */
export function encodeValue(x: unknown): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter(64);
  writeValue(out, x);
  return out.take();
}

/** The value that `encodeValue` was given. Throws a `DecodeError` on any other bytes. */
export function decodeValue(bytes: Uint8Array): unknown {
  const input = new ByteReader(bytes);
  const x = readValue(input);
  input.end();
  return x;
}

/** Appends any data to `out`. */
export function writeValue(out: ByteWriter, x: unknown): void {
  try {
    writeNested(out, x, 0);
  } catch (error) {
    throw explain(error, "encode a value", x);
  }
}

/** Reads one value. It shares nothing with the input, and its plain objects are frozen. */
export function readValue(input: ByteReader): unknown {
  return readNested(input, 0);
}

/** Writes a value that lies inside `depth` containers. Throws `NOT_DATA`. */
export function writeNested(out: ByteWriter, x: unknown, depth: number): void {
  switch (kindOf(x)) {
    case kinds.NUMBER:
      return writeNumber(out, x as number);
    case kinds.STRING:
      out.u8(STRING);
      return out.string(x as string);
    case kinds.ARRAY:
      return writeItems(out, ARRAY, x as unknown[], deeper(depth));
    case kinds.OBJECT:
      return writeFields(out, x as Fields, deeper(depth));
    case kinds.UNDEFINED:
      return out.u8(UNDEFINED);
    case kinds.NULL:
      return out.u8(NULL);
    case kinds.BOOLEAN:
      return out.u8(x ? TRUE : FALSE);
    case kinds.BIGINT:
      out.u8(BIGINT);
      return out.string((x as bigint).toString(16));
    case kinds.DATE:
      out.u8(DATE);
      return out.f64((x as Date).getTime());
    case kinds.BYTES:
      out.u8(BYTES);
      return out.bytes(x as Uint8Array);
    case kinds.MAP:
      return writeItems(out, MAP, [...x as Map<unknown, unknown>].flat(), deeper(depth));
    case kinds.SET:
      return writeItems(out, SET, [...x as Set<unknown>], deeper(depth));
    case kinds.INSTANCE:
      out.u8(INSTANCE);
      out.string(classOf(x as object)!.name);
      return writeNested(out, dataOf(x), deeper(depth));
    default:
      throw kinds.NOT_DATA;
  }
}

function writeNumber(out: ByteWriter, n: number): void {
  if ((n & 127) === n) return out.u8(SMALL + n);
  if (Number.isSafeInteger(n)) {
    out.u8(n < 0 ? NEGATIVE : NATURAL);
    return out.uint(Math.abs(n));
  }
  out.u8(FLOAT);
  out.f64(n);
}

function writeItems(out: ByteWriter, tag: number, items: unknown[], depth: number): void {
  out.u8(tag);
  out.uint(items.length);
  for (let i = 0; i < items.length; i++) writeNested(out, items[i], depth);
}

function writeFields(out: ByteWriter, x: Fields, depth: number): void {
  const names = Object.keys(x);
  out.u8(OBJECT);
  out.uint(names.length);
  for (const name of names) {
    out.string(name);
    writeNested(out, x[name], depth);
  }
}

/** Reads a value that lies inside `depth` containers. */
export function readNested(input: ByteReader, depth: number): unknown {
  const tag = input.u8();
  if (tag >= SMALL) return tag - SMALL;
  if (tag >= ARRAY && depth >= MAX_DEPTH) {
    throw input.error(`a value nests more than ${MAX_DEPTH} deep`);
  }
  switch (tag) {
    case UNDEFINED:
      return undefined;
    case NULL:
      return null;
    case FALSE:
    case TRUE:
      return tag === TRUE;
    case NATURAL:
      return input.uint();
    case NEGATIVE:
      return 0 - input.uint();
    case FLOAT:
      return input.f64();
    case BIGINT:
      return readBigInt(input);
    case STRING:
      return input.string();
    case DATE:
      return new Date(input.f64());
    case BYTES:
      return new Uint8Array(input.bytes());
    case ARRAY:
      return readItems(input, depth + 1);
    case OBJECT:
      return readFields(input, depth + 1);
    case MAP:
      return readMap(input, depth + 1);
    case SET:
      return new Set(readItems(input, depth + 1));
    case INSTANCE:
      return readInstance(input, depth + 1);
    default:
      throw input.error(`the value tag ${tag} is unknown`);
  }
}

function readBigInt(input: ByteReader): bigint {
  const digits = input.string();
  if (!/^-?[0-9a-f]+$/.test(digits)) throw input.error(`${show(digits)} is not a bigint`);
  return digits[0] === "-" ? -BigInt(`0x${digits.slice(1)}`) : BigInt(`0x${digits}`);
}

function readItems(input: ByteReader, depth: number): unknown[] {
  const count = input.count();
  if (count === 2) return [readNested(input, depth), readNested(input, depth)];
  // Grown as items arrive: nested counts could each claim all the bytes that are left.
  const items = [];
  while (items.length < count) items.push(readNested(input, depth));
  return items;
}

function readFields(input: ByteReader, depth: number): Fields {
  const entries: [string, unknown][] = [];
  for (let left = input.count(); left > 0; left--) {
    entries.push([input.string(), readNested(input, depth)]);
  }
  // Unlike assignment, this makes "__proto__" an ordinary field.
  return Object.freeze(Object.fromEntries(entries));
}

function readMap(input: ByteReader, depth: number): Map<unknown, unknown> {
  const items = readItems(input, depth);
  if (items.length % 2 !== 0) throw input.error("a map has a key with no value");
  const map = new Map();
  for (let i = 0; i < items.length; i += 2) map.set(items[i], items[i + 1]);
  return map;
}

function readInstance(input: ByteReader, depth: number): unknown {
  const name = input.string(), type = classNamed(name), { standIns } = input;
  let error = type
    ? undefined
    : input.error(`the class ${show(name)} is not registered (see registerClass)`);
  const before = standIns?.count, data = readNested(input, depth);
  // A class must never be handed a stand-in.
  if (standIns?.count !== before) return [name, data];
  try {
    if (type) return type.fromData(data);
  } catch (cause) {
    error = input.error(`the class ${show(name)} refused ${show(data)}`, { cause });
  }
  if (!standIns) throw error;
  return standIns.replace(name, data, error!);
}
