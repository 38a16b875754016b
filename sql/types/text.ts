/** Each type's text, as PostgreSQL reads and writes it. */

import { parseBytes, parseUuid, toHex } from "./bytes.ts";
import {
  formatDate,
  formatTime,
  formatTimestamp,
  parseDate,
  parseTime,
  parseTimestamp,
} from "./datetime_text.ts";
import { decimalCell, parseDecimal, scaledText } from "./decimal.ts";
import { invalidInput, notSupported, quoted, SqlError } from "./error.ts";
import { formatFloat, parseFloating } from "./floats.ts";
import { parseInteger, type Whole } from "./integers.ts";
import { formatInterval, type Interval, parseInterval } from "./interval.ts";
import { jsonbOf, parseJson } from "./json.ts";
import { fitInterval, fitMicros, fitText, withPadding } from "./modifiers.ts";
import { suggest } from "./suggest.ts";
import { type Cell, type SqlType, typeName } from "./type.ts";

/** Reads text as a cell of `type`, or throws a `SqlError`. */
export function parser(type: SqlType): (text: string) => Cell {
  const { kind } = type;
  switch (kind) {
    case "bool":
      return parseBoolean;
    case "int2":
    case "int4":
    case "int8":
      return (text) => parseInteger(text, kind);
    case "float4":
    case "float8":
      return (text) => parseFloating(text, kind);
    case "numeric":
      return (text) => decimalCell(parseDecimal(text), type);
    case "uuid":
      return parseUuid;
    case "bytea":
      return parseBytes;
    case "date":
      return parseDate;
    case "time":
      return (text) => fitMicros(parseTime(text), type);
    case "timestamp":
    case "timestamptz":
      return (text) => fitMicros(parseTimestamp(text, kind), type);
    case "interval":
      return (text) => fitInterval(parseInterval(text, type), type);
    case "json":
      return parseJson;
    case "jsonb":
      return (text) => jsonbOf(parseJson(text));
    case "enum":
      return labelParser(type);
    case "array": {
      const parse = parser(type.element!);
      return (text) => readItems(text, type).map((item) => item === null ? null : parse(item));
    }
    case "record":
      throw notSupported("text as a record");
    default:
      return (text) => fitText(text, type, false);
  }
}

/** Writes a cell of `type` that is not NULL. */
export function formatter(type: SqlType): (cell: Cell) => string {
  const { kind, scale, length } = type;
  switch (kind) {
    case "bool":
      return (cell) => cell ? "t" : "f";
    case "float4":
    case "float8":
      return (cell) => formatFloat(cell as number, kind);
    case "numeric":
      return scale === undefined ? String : (cell) => scaledText(cell as Whole, scale);
    case "bpchar":
      return length === undefined ? String : (cell) => withPadding(cell as string, length);
    case "bytea":
      return (cell) => `\\x${toHex(cell as Uint8Array)}`;
    case "date":
      return (cell) => formatDate(cell as number);
    case "time":
      return (cell) => formatTime(cell as number);
    case "timestamp":
    case "timestamptz":
      return (cell) => formatTimestamp(cell as Whole, kind === "timestamp" ? "" : "+00");
    case "interval":
      return (cell) => formatInterval(cell as Interval);
    case "array": {
      const format = formatter(type.element!);
      return (cell) => `{${(cell as Cell[]).map((x) => x === null ? "NULL" : asItem(format(x)))}}`;
    }
    case "record": {
      const formats = type.fields!.map((field) => formatter(field.type));
      return (cell) =>
        `(${(cell as Cell[]).map((x, i) => x === null ? "" : asField(formats[i](x)))})`;
    }
    default:
      return String;
  }
}

function parseBoolean(text: string): boolean {
  const word = text.trim().toLowerCase();
  if (/^(t(r(ue?)?)?|y(es?)?|on|1)$/.test(word)) return true;
  if (/^(f(a(l(se?)?)?)?|no?|off?|0)$/.test(word)) return false;
  throw invalidInput(text, "boolean");
}

function labelParser({ name, labels }: SqlType): (text: string) => string {
  // Giving the type's own string lets all rows share it.
  const known = new Map(labels!.map((label) => [label, label]));
  return (text) => {
    const label = known.get(text);
    if (label !== undefined) return label;
    throw new SqlError("22P02", `Cannot read ${quoted(text)} as ${name}: it is not in the enum`, {
      hint: suggest(text, labels!),
    });
  };
}

const ITEM =
  /(?:"((?:[^"\\]|\\.)*)"|((?:[ \t-\r]*(?:[^ \t-\r"{},\\]|\\.))+))[ \t-\r]*(?:,[ \t-\r]*(?!$)|$)/sy;

function readItems(text: string, type: SqlType): (string | null)[] {
  const trimmed = text.trim();
  if (/^(\[\d|\{\s*\{)/.test(trimmed)) {
    throw notSupported("an array with bounds or several dimensions");
  }
  if (!trimmed.startsWith("{") || !trimmed.endsWith("}")) throw invalidInput(text, typeName(type));
  const inside = trimmed.slice(1, -1).replace(/^[ \t-\r]+/, ""), items: (string | null)[] = [];
  for (ITEM.lastIndex = 0; ITEM.lastIndex < inside.length;) {
    const match = ITEM.exec(inside);
    if (match === null) throw invalidInput(text, typeName(type));
    const isNull = match[2]?.toUpperCase() === "NULL";
    items.push(isNull ? null : (match[1] ?? match[2]).replace(/\\(.)/gs, "$1"));
  }
  return items;
}

function asItem(text: string): string {
  return /^$|^null$|[ \t-\r"\\{},]/i.test(text) ? `"${text.replace(/["\\]/g, "\\$&")}"` : text;
}

function asField(text: string): string {
  return /^$|[ \t-\r"\\(),]/.test(text) ? `"${text.replace(/["\\]/g, "$&$&")}"` : text;
}
