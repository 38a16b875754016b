/**
 * Checks on the shape of values and decoded JSON, with errors that say what is wrong and where.
 *
 * @module
 */
import type { Lattice } from "./lattice.ts";
import { messageOf, show } from "../data/values/show.ts";

/** A deep copy of arrays, plain objects, maps, sets, dates and typed arrays. Anything else is shared. */
export function detach<T>(value: T, finish: (copy: object) => object = (copy) => copy): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return finish(value.map((part) => detach(part, finish))) as T;
  if (value instanceof Map) return new Map(detach([...value], finish)) as T;
  if (value instanceof Set) return new Set(detach([...value], finish)) as T;
  if (value instanceof Date || ArrayBuffer.isView(value)) return structuredClone(value);
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) return value;
  const entries = Object.entries(value).map(([key, part]) => [key, detach(part, finish)]);
  return finish(Object.setPrototypeOf(Object.fromEntries(entries), prototype)) as T;
}

/** Validates a caller's value and copies it, so that their later changes cannot reach it. */
export function adopt<T>(lattice: Lattice<T>, value: T): T {
  lattice.validate?.(value);
  return detach(value);
}

/** A failure to decode, which gathers the path to the bad part as it unwinds. */
export class PathError extends Error {
  path = "";
}

/** Runs `read` on the part of a JSON document under `key`, noting that key in any failure. */
export function under<R>(key: string | number, read: () => R): R {
  try {
    return read();
  } catch (cause) {
    const error = cause instanceof PathError ? cause : new PathError(messageOf(cause), { cause });
    error.path = (/^[a-z]\w{0,40}$/i.test(`${key}`) ? `.${key}` : `[${show(key)}]`) + error.path;
    throw error;
  }
}

/** The JSON shape of `value`. */
export function encodeValue<T>(lattice: Lattice<T>, value: T): unknown {
  return lattice.encode ? lattice.encode(value) : value;
}

/** The valid value that `json` stands for. */
export function decodeValue<T>(lattice: Lattice<T>, json: unknown): T {
  const value = lattice.decode ? lattice.decode(json) : json as T;
  lattice.validate?.(value);
  return value;
}

/** Whether `json` is an object other than an array. */
export function isRecord(json: unknown): json is Record<string, unknown> {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}

/** Reads the field `key` of an object. Other fields are ignored, as serde ignores them. */
export function field<R>(json: unknown, key: string, read: (part: unknown) => R): R {
  if (!isRecord(json) || !Object.hasOwn(json, key)) {
    throw new PathError(`expected an object with "${key}", found ${show(json)}`);
  }
  return under(key, () => read(json[key]));
}

/** Reads the field `key` of an object as a value of `lattice`. */
export function valueField<T>(json: unknown, key: string, lattice: Lattice<T>): T {
  return field(json, key, (part) => decodeValue(lattice, part));
}

/** Reads every item of an array. */
export function items<R>(json: unknown, read: (item: unknown) => R): R[] {
  if (!Array.isArray(json)) throw new PathError(`expected an array, found ${show(json)}`);
  return json.map((item, index) => under(index, () => read(item)));
}

/** Reads every entry of an object. */
export function entriesOf<R>(json: unknown, read: (key: string, part: unknown) => R): R[] {
  if (!isRecord(json)) throw new PathError(`expected an object, found ${show(json)}`);
  return Object.entries(json).map(([key, part]) => under(key, () => read(key, part)));
}
