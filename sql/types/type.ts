/**
 * SQL's types, and the cells that hold their values.
 *
 * Invariant: given its type, a value has exactly one cell, so the engine's `equals` and `hash` are
 * right for storing and retracting it. NULL is `null`, and no cell is `-0`. A *whole* is a number
 * while it is a safe integer, and a bigint beyond.
 *
 * | Type | Cell |
 * | --- | --- |
 * | `int2`, `int4`, `int8` | a whole |
 * | `float4`, `float8` | a number |
 * | `numeric` with a `scale` | the value times 10^scale as a whole, `NaN` or an infinity |
 * | `numeric` with none | its text, since each value has a scale of its own |
 * | `bpchar` with a `length` | the text without its padding |
 * | `text`, `varchar`, other `bpchar`, `uuid`, `enum`, `json`, `jsonb` | its text |
 * | `date` | days since 1970, or an infinity |
 * | `timestamp`, `timestamptz` | microseconds since 1970 as a whole, or an infinity |
 * | `time` | microseconds since midnight |
 * | `interval` | `[months, days, microseconds]` |
 * | `bytea` | a `Uint8Array` |
 * | `array`, `record` | an array of cells |
 *
 * @module
 */

/** A SQL value inside the engine. */
export type Cell = null | boolean | number | bigint | string | Uint8Array | readonly Cell[];

/** A type without its details, by PostgreSQL's internal name. */
export type Kind = keyof typeof NAMES;

/** A type. It is plain data. */
export interface SqlType {
  readonly kind: Kind;
  /** The most characters of a `varchar` or `bpchar`. */
  readonly length?: number;
  /** The most digits of a `numeric`, or of the fraction of a second. */
  readonly precision?: number;
  /** The decimal places that every value of a `numeric` has: declared, or worked out. */
  readonly scale?: number;
  /** The smallest field of an `interval`, such as the `day` of `interval '90' day`. */
  readonly unit?: "year" | "month" | "day" | "hour" | "minute" | "second";
  /** What an `array` holds. */
  readonly element?: SqlType;
  /** What a `record` holds. */
  readonly fields?: readonly { readonly name: string; readonly type: SqlType }[];
  /** The name of an `enum`. */
  readonly name?: string;
  /** The values of an `enum`, in order. */
  readonly labels?: readonly string[];
  /** How text sorts. With none, it is by code point. */
  readonly collation?: string;
  /** Where the collation is from, if not from a column: the database, or a `COLLATE` clause. */
  readonly derivation?: "default" | "explicit";
}

const NAMES = {
  unknown: "unknown",
  bool: "boolean",
  int2: "smallint",
  int4: "integer",
  int8: "bigint",
  float4: "real",
  float8: "double precision",
  numeric: "numeric",
  text: "text",
  varchar: "character varying",
  bpchar: "character",
  uuid: "uuid",
  bytea: "bytea",
  date: "date",
  time: "time without time zone",
  timestamp: "timestamp without time zone",
  timestamptz: "timestamp with time zone",
  interval: "interval",
  json: "json",
  jsonb: "jsonb",
  enum: "enum",
  array: "array",
  record: "record",
} as const;

/** The type of a quoted literal, a NULL or a parameter, until its use decides. */
export const UNKNOWN: SqlType = { kind: "unknown" };
export const BOOLEAN: SqlType = { kind: "bool" };
export const SMALLINT: SqlType = { kind: "int2" };
export const INTEGER: SqlType = { kind: "int4" };
export const BIGINT: SqlType = { kind: "int8" };
export const DOUBLE: SqlType = { kind: "float8" };
export const NUMERIC: SqlType = { kind: "numeric" };
export const TEXT: SqlType = { kind: "text" };
export const TIMESTAMPTZ: SqlType = { kind: "timestamptz" };
export const INTERVAL: SqlType = { kind: "interval" };

/** The type of arrays of `element`. */
export function arrayOf(element: SqlType): SqlType {
  return { kind: "array", element };
}

/** An enum whose values sort in the order of `labels`. */
export function enumOf(name: string, labels: readonly string[]): SqlType {
  return { kind: "enum", name, labels };
}

/** Whether `name` is the kind of a type that needs no details. */
export function isPlainKind(name: string): name is Kind {
  return Object.hasOwn(NAMES, name) && !["enum", "array", "record", "unknown"].includes(name);
}

/** Whether it is `smallint`, `integer` or `bigint`. */
export function isInteger({ kind }: SqlType): boolean {
  return kind === "int4" || kind === "int8" || kind === "int2";
}

/** Whether it is `real` or `double precision`. */
export function isFloat({ kind }: SqlType): boolean {
  return kind === "float8" || kind === "float4";
}

/** Whether it is `text`, `varchar` or `char`. */
export function isText({ kind }: SqlType): boolean {
  return kind === "text" || kind === "varchar" || kind === "bpchar";
}

/** The type that holds every value of this one's kind: it has no length, precision or scale. */
export function unconstrained(type: SqlType): SqlType {
  const { length: _length, precision: _precision, scale: _scale, unit: _unit, ...rest } = type;
  return type.element ? arrayOf(unconstrained(type.element)) : rest;
}

/** Whether two types are the same to PostgreSQL, which looks at no modifiers. */
export function sameKind(a: SqlType, b: SqlType): boolean {
  return a.kind === b.kind && a.name === b.name && (!a.element || sameKind(a.element, b.element!));
}

/** Whether two types have the same values in the same cells. Their collations may differ. */
export function sameType(a: SqlType, b: SqlType): boolean {
  return a === b || (a.kind === b.kind && typeKey(a) === typeKey(b));
}

/** Text that differs between types unless they are the `sameType`. */
export function typeKey(type: SqlType): string {
  if (type.element) return `${typeKey(type.element)}[]`;
  if (type.fields) return JSON.stringify(type.fields.map((f) => [f.name, typeKey(f.type)]));
  const first = type.name ?? type.length ?? type.precision, second = type.scale ?? type.unit;
  return (first ?? second) === undefined ? type.kind : `${type.kind}(${first},${second})`;
}

/** The type as PostgreSQL writes it, such as `numeric(10,2)` or `integer[]`. */
export function typeName(type: SqlType): string {
  if (type.element) return `${typeName(type.element)}[]`;
  const name = type.name ?? NAMES[type.kind], size = type.length ?? type.precision;
  if (size === undefined) return name;
  if (type.kind === "numeric") return `numeric(${size},${type.scale})`;
  return name.replace(/(?= with)|$/, `(${size})`);
}
