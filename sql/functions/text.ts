/** The functions of text. They count characters, where JavaScript counts UTF-16 units. */

import { constant, type Expr } from "../expressions/expr.ts";
import { localeOf } from "../../data/values/collation.ts";
import { SqlError } from "../types/error.ts";
import { byteLength } from "../types/json.ts";
import { characters, sliceText } from "../types/modifiers.ts";
import { formatter } from "../types/text.ts";
import { type Cell, type SqlType, TEXT, typeName, unconstrained } from "../types/type.ts";
import { coerce } from "./coerce.ts";
import { applying, badArgument, generic, LAX, type Overload, partial, total } from "./overload.ts";

/** The most characters that `repeat` and padding will make. */
const LONGEST = 2 ** 28;

function checkLength(length: number): void {
  if (length > LONGEST) {
    throw new SqlError("54000", `Cannot make text of more than ${LONGEST} characters`);
  }
}

/** Changes case as a collation does. Only an ICU one looks at more than a character at a time. */
export function caseMapper(
  to: "Lower" | "Upper",
  collation: string | undefined,
): (text: string) => string {
  const locale = localeOf(collation),
    map = to === "Lower" ? (s: string) => s.toLowerCase() : (s: string) => s.toUpperCase();
  if (locale !== undefined) return (text) => text[`toLocale${to}Case`](locale);
  if (collation === "C" || collation === "POSIX") return (text) => text.replace(/[a-z]+/gi, map);
  const each = (c: string) =>
    c === "İ" && to === "Lower" ? "i" : map(c).length === c.length ? map(c) : c;
  return (text) => /[^ -~]/.test(text) ? Array.from(text, each).join("") : map(text);
}

/** Where `substring` starts and ends, from 0. */
export function substringRange(start: number, count = Infinity): [number, number] {
  if (count < 0) throw badArgument("take a substring", "its length is negative", "22011");
  return [Math.max(start - 1, 0), Math.max(start - 1 + count, 0)];
}

function substring(text: string, start: number, count?: number): string {
  return sliceText(text, ...substringRange(start, count));
}

/** The place in characters, from 1, of the UTF-16 unit at `index`. It is 0 for -1. */
export function placeOf(text: string, index: number): number {
  return index < 0 ? 0 : characters(text.slice(0, index)).length + 1;
}

function trimmer(left: boolean, right: boolean): (text: string, unwanted?: string) => string {
  return (text, unwanted = " ") => {
    const all = characters(text);
    let start = 0, end = all.length;
    while (left && start < end && unwanted.includes(all[start])) start++;
    while (right && start < end && unwanted.includes(all[end - 1])) end--;
    return sliceText(text, start, end);
  };
}

function padder(left: boolean): (text: string, length: number, fill?: string) => string {
  return (text, length, fill = " ") => {
    const missing = length - characters(text).length;
    if (missing <= 0 || fill === "") return sliceText(text, 0, Math.max(length, 0));
    checkLength(length);
    const padding = sliceText(
      fill.repeat(Math.ceil(missing / characters(fill).length)),
      0,
      missing,
    );
    return left ? padding + text : text + padding;
  };
}

/** The fields of `string_to_array`. With no delimiter, each character is one. */
export function splitText(
  text: string,
  delimiter: string | null,
  asNull: string | null = null,
): (string | null)[] {
  const fields = delimiter === null || text === ""
    ? Array.from(text)
    : delimiter === ""
    ? [text]
    : text.split(delimiter);
  return fields.map((field) => field === asNull ? null : field);
}

function quoteLiteral(text: string): string {
  return `${text.includes("\\") ? "E" : ""}'${text.replace(/['\\]/g, "$&$&")}'`;
}

function format(template: string, values: (string | null)[]): string {
  let next = 0;
  return template.replace(
    /%(?:%|(?:([1-9]\d*)\$)?(-?)(\d*)(.?))/gs,
    (all, place, left, width, letter) => {
      if (all === "%%") return "%";
      if (letter === "I" || letter === "*") {
        throw new SqlError(
          "0A000",
          `Cannot use ${all} in format: it is not supported`,
        );
      }
      if (letter !== "s" && letter !== "L") {
        throw badArgument(
          "format",
          `${all} is not a specifier`,
        );
      }
      if (place !== undefined) next = Number(place) - 1;
      const value = values[next++];
      if (value === undefined) throw badArgument("format", "there are too few arguments");
      const text = letter === "s" ? value ?? "" : value === null ? "NULL" : quoteLiteral(value);
      return characters(text).length < Number(width) ? padder(!left)(text, Number(width)) : text;
    },
  );
}

/** A function that sees the text of each argument, or NULL. */
function ofTexts(
  signature: string,
  code: (texts: (string | null)[]) => Cell,
  fails = false,
): Overload {
  return generic(signature, (args, type, name) => {
    const formats = args.map((arg) => formatter(arg.type));
    const apply = (...cells: Cell[]) =>
      code(cells.map((cell, i) => cell === null ? null : formats[i](cell)));
    return applying(name, args, type, apply, { strict: false, partial: fails });
  });
}

function concatenate(args: Expr[], type: SqlType): Expr {
  return applying(
    "||",
    args.map((arg) => coerce(arg, TEXT, "explicit")),
    type,
    (a: string, b: string) => a + b,
  );
}

/** The functions and operators of text. */
export function textFunctions(): Overload[] {
  return [
    ...["text, text", "anynonarray, text", "text, anynonarray"].map((pair) =>
      generic(`||(${pair}): text`, concatenate)
    ),
    ofTexts("concat(any...): text", (texts) => texts.join("")),
    ofTexts(
      "concat_ws(text, any...): text",
      ([separator, ...texts]) =>
        separator === null ? null : texts.filter((t) => t !== null).join(separator),
    ),
    ofTexts(
      "format(text, any...?): text",
      ([template, ...texts]) => template === null ? null : format(template, texts),
      true,
    ),
    total(
      "length char_length character_length(text): int4",
      (text: string) => characters(text).length,
    ),
    total("octet_length(text): int4", byteLength),
    total("octet_length(bpchar): int4", byteLength),
    total("bit_length(text): int4", (text: string) => 8 * byteLength(text)),
    generic(
      "lower(text): text",
      (args, type, name) => applying(name, args, type, caseMapper("Lower", type.collation)),
    ),
    generic(
      "upper(text): text",
      (args, type, name) => applying(name, args, type, caseMapper("Upper", type.collation)),
    ),
    generic("initcap(text): text", (args, type, name) => {
      const lower = caseMapper("Lower", type.collation),
        upper = caseMapper("Upper", type.collation);
      return applying(
        name,
        args,
        type,
        (text: string) => lower(text).replace(/(?<![\p{L}\p{Nd}])\p{L}/gu, upper),
      );
    }),
    total("substr substring(text, int4): text", substring),
    generic(
      "substr substring(text, int4, int4): text",
      (args, type, name) =>
        applying(name, args, type, substring, {
          partial: args[2].kind !== "constant" || args[2].value as number < 0,
        }),
    ),
    total("left(text, int4): text", (text: string, count: number) => sliceText(text, 0, count)),
    total(
      "right(text, int4): text",
      (text: string, count: number) => count === 0 ? "" : sliceText(text, -count),
    ),
    partial(
      "overlay(text, text, int4, int4?): text",
      (text: string, part: string, start: number, count = characters(part).length) =>
        substring(text, 1, start - 1) + part + substring(text, start + count),
    ),
    total(
      "strpos position(text, text): int4",
      (text: string, part: string) => placeOf(text, text.indexOf(part)),
    ),
    total(
      "starts_with ^@(text, text): bool",
      (text: string, part: string) => text.startsWith(part),
    ),
    total("btrim(text, text?): text", trimmer(true, true)),
    total("ltrim(text, text?): text", trimmer(true, false)),
    total("rtrim(text, text?): text", trimmer(false, true)),
    partial("lpad(text, int4, text?): text", padder(true)),
    partial("rpad(text, int4, text?): text", padder(false)),
    partial(
      "repeat(text, int4): text",
      (
        text: string,
        count: number,
      ) => (checkLength(text.length * count), text.repeat(Math.max(count, 0))),
    ),
    total("reverse(text): text", (text: string) => Array.from(text).reverse().join("")),
    total(
      "replace(text, text, text): text",
      (text: string, from: string, to: string) => from === "" ? text : text.split(from).join(to),
    ),
    total("translate(text, text, text): text", (text: string, from: string, to: string) => {
      const sources = Array.from(from), targets = Array.from(to);
      return Array.from(text, (c) => sources.includes(c) ? targets[sources.indexOf(c)] : c).join(
        "",
      );
    }),
    partial(
      "split_part(text, text, int4): text",
      (text: string, delimiter: string, place: number) => {
        if (place === 0) throw badArgument("take a field", "its position is zero");
        return splitText(text, delimiter).at(place > 0 ? place - 1 : place) ?? "";
      },
    ),
    total(
      "string_to_array(text, text, text?): text[]",
      (text: string | null, delimiter: string | null, asNull?: string | null) =>
        text === null ? null : splitText(text, delimiter, asNull),
      LAX,
    ),
    total("ascii(text): int4", (text: string) => text.codePointAt(0) ?? 0),
    partial("chr(int4): text", (code: number) => {
      if (code > 0 && code <= 0x10ffff && code >> 11 !== 27) return String.fromCodePoint(code);
      throw badArgument(
        "make a character",
        `${code} is not the code of one`,
        code < 0 ? "22023" : "54000",
      );
    }),
    partial("normalize(text, text?): text", (text: string, form = "NFC") => {
      if (/^NFK?[CD]$/i.test(form)) return text.normalize(form.toUpperCase());
      throw badArgument("normalize", `${form} is not a form`);
    }),
    total("quote_literal(text): text", quoteLiteral),
    total(
      "quote_nullable(text): text",
      (text: string | null) => text === null ? "NULL" : quoteLiteral(text),
      LAX,
    ),
    generic(
      "pg_typeof(any): text",
      ([arg], type) => constant(typeName(unconstrained(arg.type)), type),
    ),
    total(
      "num_nulls(any...): int4",
      (...cells: Cell[]) => cells.filter((cell) => cell === null).length,
      LAX,
    ),
    total(
      "num_nonnulls(any...): int4",
      (...cells: Cell[]) => cells.filter((cell) => cell !== null).length,
      LAX,
    ),
  ];
}
