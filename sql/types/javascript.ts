/** Cells from and to the values that programs write and read. */

import { touch } from "../../data/columns/column.ts";
import { show } from "../../data/values/mod.ts";
import { checkDate, dayOf, isInfinite, timeOf, timestampOf } from "./calendar.ts";
import { parseDate } from "./datetime_text.ts";
import { readUnits } from "./decimal.ts";
import { SqlError } from "./error.ts";
import { checkFloat, shortestReal } from "./floats.ts";
import { checkInteger, limitOf, SAFE, type Whole, whole } from "./integers.ts";
import { checkString, compareKeys, jsonbNumber, MAX_JSON_DEPTH, tooDeep } from "./json.ts";
import { fitMicros, fitText } from "./modifiers.ts";
import { formatter, parser } from "./text.ts";
import { type Cell, isText, type SqlType, typeName } from "./type.ts";

/** Makes a cell from a program's value, or throws a `SqlError`. `undefined` is NULL too. */
export type Importer = (value: unknown) => Cell;

const MILLIS_IN_DAY = 864e5;

/** NULL, if that is what a value of the wrong kind stands for. */
function nullOrRefuse(value: unknown, type: SqlType, expected: string): null {
  if (value === null || value === undefined) return null;
  throw new SqlError(
    "22P02",
    `Cannot use ${show(value)} as ${typeName(type)}: expected ${expected}`,
  );
}

function isDate(value: unknown): value is Date {
  return value instanceof Date && !Number.isNaN(value.getTime());
}

/** Checks values against `type`, and fits them to its modifiers. */
export function importer(type: SqlType): Importer {
  const { kind } = type;
  switch (kind) {
    case "bool":
      return (v) => typeof v === "boolean" ? v : nullOrRefuse(v, type, "true or false");
    case "int2":
    case "int4":
    case "int8":
      return integerImporter(type);
    case "float4":
    case "float8":
      return (v) => {
        if (typeof v !== "number") return nullOrRefuse(v, type, "a number");
        return kind === "float8" ? v + 0 : checkFloat(v, kind, Number.isFinite(v), v !== 0);
      };
    case "numeric":
      return decimalImporter(type);
    case "text":
    case "varchar":
    case "bpchar":
      return (v) =>
        typeof v === "string" ? fitText(v, type, false) : nullOrRefuse(v, type, "a string");
    case "date":
      return (v) => {
        if (typeof v === "string") return parseDate(v);
        if (isDate(v)) return checkDate(Math.floor(v.getTime() / MILLIS_IN_DAY));
        return nullOrRefuse(v, type, "a valid Date, or text such as 2024-01-31");
      };
    case "timestamp":
    case "timestamptz":
      return timestampImporter(type);
    case "bytea":
      return (v) =>
        v instanceof Uint8Array ? new Uint8Array(v) : nullOrRefuse(v, type, "a Uint8Array");
    case "json":
    case "jsonb":
      return (v) => v === null || v === undefined ? null : flat(stringify(v, kind === "jsonb", 0));
    case "array": {
      const element = importer(type.element!);
      return (v) =>
        Array.isArray(v) ? Array.from(v, (x) => element(x)) : nullOrRefuse(v, type, "an array");
    }
    default: {
      const parse = parser(type);
      return (v) => typeof v === "string" ? parse(v) : nullOrRefuse(v, type, "a string");
    }
  }
}

function integerImporter(type: SqlType): Importer {
  const { kind } = type, limit = limitOf(kind), parse = parser(type);
  return (v) => {
    if (Number.isInteger(v)) {
      const n = v as number;
      if (n <= limit && n >= -limit) return n + 0;
      if (kind !== "int8") return checkInteger(n, kind);
      // Its last digits are already lost.
      return nullOrRefuse(v, type, "a bigint or a string, since the number is not a safe integer");
    }
    if (typeof v === "bigint") return checkInteger(whole(v), kind);
    return typeof v === "string" && kind === "int8"
      ? parse(v)
      : nullOrRefuse(v, type, "an integer");
  };
}

/** Text that is already the cell of a `numeric` with no scale. */
const CANONICAL = /^(?:-(?=.*[1-9]))?(?:0|[1-9]\d{0,99})(?:\.\d{1,99})?$/;

function decimalImporter(type: SqlType): Importer {
  const parse = parser(type), { scale = Infinity } = type;
  const general: Importer = (v) => {
    const spelt = typeof v === "object"
      ? v !== null && !Array.isArray(v) && typeof v.toString === "function" &&
        /^[-+.\dNI]/.test(`${v}`)
      : typeof v === "string" || typeof v === "number" || typeof v === "bigint";
    return spelt ? parse(String(v)) : nullOrRefuse(v, type, "a number, or the text of one");
  };
  if (scale === Infinity) {
    return (v) => {
      const text = typeof v === "number" ? String(v) : v;
      return typeof text === "string" && CANONICAL.test(text) ? text : general(v);
    };
  }
  const units = new Units(type);
  return (v) => {
    const cell = units.of(v);
    return cell === cell ? cell : general(v);
  };
}

/** Reads the usual values of a `numeric` that has a scale. */
export class Units {
  readonly #scale: number;
  readonly #factor: number;
  readonly #limit: number;

  constructor({ scale = 0, precision = 15 }: SqlType) {
    this.#scale = scale;
    this.#factor = 10 ** scale;
    this.#limit = scale > 15 ? 0 : 10 ** Math.min(precision, 15);
  }

  /** The cell of a value that needs no rounding and has up to fifteen digits, and else `NaN`. */
  of(value: unknown): number {
    let units = NaN;
    if (typeof value === "number") {
      // Up to fifteen digits, different decimals are different floats, so dividing back is a proof.
      units = Math.floor(value * this.#factor + 0.5);
      if (units / this.#factor !== value) return NaN;
    } else if (typeof value === "string") units = readUnits(value, this.#scale);
    return Math.abs(units) < this.#limit ? units + 0 : NaN;
  }
}

function timestampImporter(type: SqlType): Importer {
  const parse = parser(type);
  return (v) => {
    if (typeof v === "string") return parse(v);
    if (v === Infinity || v === -Infinity) return v;
    if (!isDate(v)) {
      return nullOrRefuse(v, type, "a valid Date, or text such as 2024-01-31T12:00:00Z");
    }
    const micros = v.getTime() * 1000;
    return fitMicros(
      Math.abs(micros) <= SAFE ? micros : timestampOf(0, BigInt(v.getTime()) * 1000n),
      type,
    );
  };
}

/** Reading a character makes the engine join the pieces of a string, which would else all be kept. */
function flat(text: string): string {
  touch(text);
  return text;
}

// What JSON escapes, and the surrogates, which may be unpaired.
const AWKWARD = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/**
 * As `JSON.stringify`, but it writes bigints, refuses what that would turn to `null` or `{}`, and if
 * `binary` gives the cell of a `jsonb`.
 */
function stringify(value: unknown, binary: boolean, depth: number): string {
  if (typeof value === "string") {
    return AWKWARD.test(value) ? JSON.stringify(binary ? checkString(value) : value) : `"${value}"`;
  }
  if (value === null || value === undefined) return "null";
  if (typeof value === "boolean" || typeof value === "bigint") return `${value}`;
  if (Number.isFinite(value)) return binary ? jsonbNumber(`${value}`) : `${value}`;
  if (depth > MAX_JSON_DEPTH) throw tooDeep();
  const space = binary ? " " : "";
  let inside = "";
  if (Array.isArray(value)) {
    for (const item of value) {
      inside += (inside && `,${space}`) + stringify(item, binary, depth + 1);
    }
    return `[${inside}]`;
  }
  if (typeof value === "object" && !(value instanceof Date && !isDate(value))) {
    const fields = value as Record<string, unknown>;
    if (typeof fields.toJSON === "function") return stringify(fields.toJSON(), binary, depth + 1);
    if (Object.prototype.toString.call(value) === "[object Object]") {
      const keys = Object.keys(fields);
      for (const key of binary ? keys.sort(compareKeys) : keys) {
        if (fields[key] === undefined) continue;
        inside += `${inside && `,${space}`}${stringify(key, binary, depth)}:${space}`;
        inside += stringify(fields[key], binary, depth + 1);
      }
      return `{${inside}}`;
    }
  }
  throw new SqlError("22P02", `Cannot use ${show(value)} in JSON: it has no such value`);
}

/**
 * As `importer`, for a parameter, whose type is inferred where the caller cannot see it. So as with
 * PostgreSQL's drivers, a string is always the text of the value, and a number will do for text.
 */
export function parameterImporter(type: SqlType): Importer {
  const strict = importer(type), parse = parser(type);
  const { element } = type,
    item = element && !element.kind.startsWith("json") && parameterImporter(element);
  return (v) => {
    if (typeof v === "string") return parse(v);
    if (item && Array.isArray(v)) return Array.from(v, (x) => item(x));
    if (!isText(type)) return strict(v);
    if (isDate(v)) return parse(v.toISOString());
    return ["number", "bigint", "boolean"].includes(typeof v) ? parse(String(v)) : strict(v);
  };
}

/** Makes the value that a program reads. It shares nothing with the cell. */
export function exporter(type: SqlType): (cell: Cell) => unknown {
  const convert = converter(type);
  return convert === undefined ? itself : (cell) => cell === null ? null : convert(cell);
}

function itself(cell: Cell): Cell {
  return cell;
}

function converter(type: SqlType): ((cell: Cell) => unknown) | undefined {
  switch (type.kind) {
    case "float4":
      return (cell) => shortestReal(cell as number);
    case "numeric":
      return type.scale === undefined ? undefined : formatter(type);
    case "bpchar":
    case "date":
    case "time":
    case "interval":
    case "record":
      return formatter(type);
    case "timestamp":
    case "timestamptz":
      return (cell) => toDate(cell as Whole);
    case "bytea":
      return (cell) => new Uint8Array(cell as Uint8Array);
    case "json":
    case "jsonb":
      return (cell) => JSON.parse(cell as string);
    case "array": {
      const element = exporter(type.element!);
      return (cell) => (cell as Cell[]).map((item) => element(item));
    }
    default:
      return undefined;
  }
}

/** No `Date` is infinite, so those stay numbers, which compare with dates as they should. */
function toDate(cell: Whole): Date | Whole {
  return isInfinite(cell)
    ? cell
    : new Date(dayOf(cell) * MILLIS_IN_DAY + Math.floor(timeOf(cell) / 1000));
}
