/** Making JSON from SQL values. */

import type { Expr } from "../expressions/expr.ts";
import { formatTimestamp } from "../types/datetime_text.ts";
import type { Whole } from "../types/integers.ts";
import { jsonArray, jsonbObject, jsonbOf, jsonScalarText, type Member } from "../types/json.ts";
import { formatter } from "../types/text.ts";
import { type Cell, isFloat, isInteger, type SqlType, typeName } from "../types/type.ts";
import { applying, badArgument, generic, LAX, type Overload } from "./overload.ts";

type Writer = (cell: Cell) => string;

/** Writes a cell, or NULL, as the text of a `json` or, if `binary`, of a `jsonb`. */
function writer(type: SqlType, binary: boolean): Writer {
  const write = valueWriter(type, binary);
  return (cell) => cell === null ? "null" : write(cell);
}

function valueWriter(type: SqlType, binary: boolean): Writer {
  const { kind, element, fields } = type, format = formatter(type);
  if (element) {
    const write = writer(element, binary);
    return (cell) => `[${(cell as Cell[]).map(write).join(binary ? ", " : ",")}]`;
  }
  if (fields) {
    const writers = fields.map((field) => writer(field.type, binary));
    const members = (cell: Cell) =>
      fields.map(({ name }, i): Member => [name, writers[i]((cell as Cell[])[i])]);
    return (cell) => binary ? jsonbObject(members(cell)) : jsonObject(members(cell), ":", ",");
  }
  if (kind === "bool" || kind === "jsonb" || isInteger(type)) return String;
  if (kind === "json") return binary ? jsonbOf as Writer : String;
  if (kind === "numeric" || isFloat(type)) {
    return (cell) => {
      const text = format(cell);
      return /[Ny]$/.test(text) ? `"${text}"` : binary && text.includes("e") ? jsonbOf(text) : text;
    };
  }
  if (!kind.startsWith("timestamp")) return (cell) => JSON.stringify(format(cell));
  return (cell) => `"${formatTimestamp(cell as Whole, kind === "timestamp" ? "" : "+00:00", "T")}"`;
}

function jsonObject(members: readonly Member[], colon: string, comma: string): string {
  return `{${members.map(([key, value]) => JSON.stringify(key) + colon + value).join(comma)}}`;
}

/** `to_json(expr)` or `to_jsonb(expr)`, as `type` says. */
export function toJson(expr: Expr, type: SqlType): Expr {
  if (expr.type.kind === type.kind) return expr;
  return applying(`to_${type.kind}`, [expr], type, valueWriter(expr.type, type.kind === "jsonb"));
}

function buildObject(args: Expr[], type: SqlType, name: string): Expr {
  const action = `call ${name}`, binary = type.kind === "jsonb";
  if (args.length % 2 === 1) throw badArgument(action, "each key needs a value");
  const odd = args.find(({ type }, i) => i % 2 === 0 && /^(array|record|json)/.test(type.kind));
  if (odd !== undefined) {
    throw badArgument(action, `a key may not be of type ${typeName(odd.type)}`);
  }
  const writers = args.map((arg, i) => writer(arg.type, binary && i % 2 === 1));
  const mayBeNull = args.some((arg, i) =>
    i % 2 === 0 && (arg.kind !== "constant" || arg.value === null)
  );
  return applying(name, args, type, (...cells: Cell[]) => {
    const members: Member[] = [];
    for (let i = 0; i < cells.length; i += 2) {
      if (cells[i] === null) throw badArgument(action, "a key is NULL", binary ? "22023" : "22004");
      members.push([jsonScalarText(writers[i](cells[i]))!, writers[i + 1](cells[i + 1])]);
    }
    return binary ? jsonbObject(members) : jsonObject(members, " : ", ", ");
  }, { strict: false, partial: mayBeNull });
}

function buildArray(args: Expr[], type: SqlType, name: string): Expr {
  const writers = args.map((arg) => writer(arg.type, type.kind === "jsonb"));
  return applying(
    name,
    args,
    type,
    (...cells: Cell[]) => jsonArray(cells.map((cell, i) => writers[i](cell))),
    LAX,
  );
}

/** The functions that make JSON. */
export function jsonBuilders(): Overload[] {
  const convert = ([arg]: Expr[], type: SqlType) => toJson(arg, type);
  return [
    generic("row_to_json(record): json", convert),
    generic("array_to_json(anyarray): json", convert),
    ...["json", "jsonb"].flatMap((kind) => [
      generic(`to_${kind}(anyelement): ${kind}`, convert),
      generic(`${kind}_build_object(any...?): ${kind}`, buildObject),
      generic(`${kind}_build_array(any...?): ${kind}`, buildArray),
    ]),
  ];
}
