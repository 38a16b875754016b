/**
 * Sorts values into kinds, and explains those that are not data.
 *
 * The hot walks (compare, hash, copy, encode) carry only a depth. On meeting something that is not
 * data they throw `NOT_DATA`, and their entry point calls `explain`, which walks the value again
 * to find the path. A cycle shows up as a walk that passes `MAX_DEPTH`.
 *
 * @module
 */
import { classOf, dataOf } from "./classes.ts";

/** How many containers may lie one inside another in a value. */
export const MAX_DEPTH = 256;

// Values of different kinds sort in this order.
export const UNDEFINED = 0;
export const NULL = 1;
export const BOOLEAN = 2;
export const NUMBER = 3;
export const BIGINT = 4;
export const STRING = 5;
export const DATE = 6;
export const BYTES = 7;
export const ARRAY = 8;
export const OBJECT = 9;
export const MAP = 10;
export const SET = 11;
export const INSTANCE = 12;
export const OTHER = 13;

/** A plain object, seen as its fields. */
export type Fields = Record<string, unknown>;

/** The kind of a value, or `OTHER` if it is not data. Looks at the top level only. */
export function kindOf(x: unknown): number {
  if (typeof x === "object") {
    if (x === null) return NULL;
    if (Array.isArray(x)) return ARRAY;
    const prototype = Object.getPrototypeOf(x);
    return prototype === Object.prototype ? OBJECT : rareKindOf(x, prototype);
  }
  if (typeof x === "number") return NUMBER;
  if (typeof x === "string") return STRING;
  if (typeof x === "boolean") return BOOLEAN;
  if (typeof x === "bigint") return BIGINT;
  return x === undefined ? UNDEFINED : OTHER;
}

function rareKindOf(x: object, prototype: unknown): number {
  if (prototype === Date.prototype) return DATE;
  if (prototype === null) return OBJECT;
  if (prototype === Map.prototype) return MAP;
  if (prototype === Set.prototype) return SET;
  if (classOf(x)) return INSTANCE;
  // Subclasses pass, since Node's Buffer is one.
  return x instanceof Uint8Array ? BYTES : OTHER;
}

/** Thrown inside a walk, and replaced by `explain` before a caller sees it. */
export const NOT_DATA: TypeError = new TypeError("Cannot use a value: it is not data");

/**
 * A quick test for a plain object, since asking V8 for a prototype costs as much as hashing a row.
 * It also passes some that are not. Those inherit a field or have none of their own, so a walk that
 * relies on it calls `requirePlain` when it meets either.
 */
export function looksPlain(x: unknown): x is Fields {
  return typeof x === "object" && x !== null && x.constructor === Object;
}

/** Whether a value is of the kind `DATE`. */
export function isDate(x: unknown): x is Date {
  return x instanceof Date && Object.getPrototypeOf(x) === Date.prototype;
}

/** Throws unless `x` is a plain object. */
export function requirePlain(x: object): void {
  if (kindOf(x) !== OBJECT) throw NOT_DATA;
}

/** The depth of a container's children. */
export function deeper(depth: number): number {
  if (depth >= MAX_DEPTH) throw NOT_DATA;
  return depth + 1;
}

/** An enumerable symbol key of an object, which no walk would see. */
export function symbolKeyOf(x: object): symbol | undefined {
  const symbols = Object.getOwnPropertySymbols(x);
  if (symbols.length === 0) return undefined;
  return symbols.find((key) => Object.prototype.propertyIsEnumerable.call(x, key));
}

/** Whether an array is of a subclass, whose own state no walk would see. */
export function isArraySubclass(x: unknown[]): boolean {
  // An array from another realm has another constructor, but its prototype is still an array.
  return x.constructor !== Array && !Array.isArray(Object.getPrototypeOf(x));
}

/** The name of a value's type or class, for messages. */
export function typeName(x: unknown): string {
  if (typeof x !== "object" || x === null) return typeof x;
  return Object.getPrototypeOf(x)?.constructor?.name || "object";
}

/** Turns `NOT_DATA` into an error that names the type and path. Other errors pass through. */
export function explain(error: unknown, action: string, ...roots: unknown[]): unknown {
  if (error !== NOT_DATA) return error;
  for (const root of roots) {
    const fault = findFault(root, "value", []);
    if (fault) return new TypeError(`Cannot ${action}: ${fault}`);
  }
  return new TypeError(`Cannot ${action}: it changed while it was being read`);
}

function findFault(x: unknown, path: string, ancestors: unknown[]): string | undefined {
  const kind = kindOf(x);
  if (kind < ARRAY) return undefined;
  if (kind === OTHER || (kind === ARRAY && isArraySubclass(x as unknown[]))) {
    const hint = typeof x === "object" ? " (convert it, or see registerClass)" : "";
    return `the ${typeName(x)} at ${path} is not data${hint}`;
  }
  if (ancestors.includes(x)) return `the ${typeName(x)} at ${path} closes a cycle`;
  if (ancestors.length >= MAX_DEPTH) {
    return `it nests more than ${MAX_DEPTH} deep, at ${path.slice(0, 60)}…`;
  }
  const symbol = kind === OBJECT && symbolKeyOf(x as object);
  if (symbol) return `the object at ${path} has the symbol key ${String(symbol)}`;
  ancestors.push(x);
  for (const [step, child] of children(x, kind)) {
    const fault = findFault(child, path + step, ancestors);
    if (fault) return fault;
  }
  ancestors.pop();
  return undefined;
}

function* children(x: unknown, kind: number): Generator<[step: string, child: unknown]> {
  let i = 0;
  if (kind === INSTANCE) yield ["[toData]()", dataOf(x)];
  else if (kind === OBJECT) {
    for (const [name, child] of Object.entries(x as Fields)) {
      yield [isIdentifier(name) ? `.${name}` : `[${JSON.stringify(name)}]`, child];
    }
  } else if (kind === MAP) {
    for (const [key, child] of x as Map<unknown, unknown>) {
      yield [`.keys()[${i}]`, key];
      yield [`.values()[${i++}]`, child];
    }
  } else for (const child of x as Iterable<unknown>) yield [`[${i++}]`, child];
}

/** Whether a field name can be written without quotes. */
export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(name);
}
