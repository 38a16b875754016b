/** The functions that give rows. */

import type { Expr } from "../expressions/expr.ts";
import { add, type Decimal, decimalOf, decimalText, signOf, subtract } from "../types/decimal.ts";
import { SqlError } from "../types/error.ts";
import { addWholes, type Whole } from "../types/integers.ts";
import { type Interval, spanOf } from "../types/interval.ts";
import { jsonScalarText, unquote } from "../types/json.ts";
import { type Cell, type SqlType, TEXT } from "../types/type.ts";
import { addInterval } from "./dates.ts";
import { partsOf } from "./json.ts";
import { badArgument, type Overload } from "./overload.ts";
import { groupsOf, regexOf, splitByRegex } from "./patterns.ts";
import { splitText } from "./text.ts";

/** A call whose arguments have the types that it takes. */
export interface ResolvedSet {
  readonly name: string;
  readonly args: readonly Expr[];
  /** One with no name is called by the function's, or by its alias. */
  readonly columns: readonly { readonly name?: string; readonly type: SqlType }[];
  /** The rows for those cells of the arguments. */
  expand(args: readonly Cell[]): Cell[][];
}

/** The most rows that one call of `generate_series` gives. */
const MAX_SERIES = 10_000_000;

/** A function with one column, called `column` if that is given. With a NULL argument it has no rows. */
function values(
  signature: string,
  code: (...args: never[]) => readonly Cell[],
  column?: string,
  strict = true,
): Overload<ResolvedSet> {
  return {
    signature,
    modifiers: false,
    build: (args, type, name) => ({
      name,
      args,
      columns: [{ name: column, type }],
      expand: (cells) =>
        (strict ? cells.includes(null) : cells[0] === null)
          ? []
          : code(...cells as never[]).map((cell) => [cell]),
    }),
  };
}

function members(signature: string, convert: (value: string) => Cell): Overload<ResolvedSet> {
  const expand = ([text]: readonly Cell[]) =>
    text === null ? [] : entries(text as string).map(([key, value]) => [key, convert(value)]);
  return {
    signature,
    modifiers: false,
    build: (args, type, name) => ({
      name,
      args,
      columns: [{ name: "key", type: TEXT }, { name: "value", type }],
      expand,
    }),
  };
}

function entries(text: string): string[][] {
  const parts = partsOf(text, "object", "list members");
  return parts.flatMap((part, i) => i % 2 === 0 ? [[unquote(part), parts[i + 1]]] : []);
}

/** From `start` for as long as `beyond` does not have the sign of `step`. There are about `size`. */
function series<X>(
  start: X,
  step: number,
  size: number,
  next: (x: X) => X,
  beyond: (x: X) => number,
): X[] {
  if (step === 0) throw badArgument("generate a series", "its step is zero");
  const items: X[] = [];
  for (let x = start; !(beyond(x) * step > 0); x = next(x)) {
    if (size > MAX_SERIES || items.push(x) > MAX_SERIES) {
      throw new SqlError("54000", `Cannot generate a series of more than ${MAX_SERIES} rows`);
    }
  }
  return items;
}

function wholeSeries(start: Whole, stop: Whole, step: Whole, next: (x: Whole) => Whole): Whole[] {
  return series(
    start,
    Number(step),
    (Number(stop) - Number(start)) / Number(step),
    next,
    (x) => x > stop ? 1 : x < stop ? -1 : 0,
  );
}

function decimalSeries(...given: string[]): string[] {
  const texts = [...given, "1"].slice(0, 3), [from, to, by] = texts.map(Number);
  if (!texts.every((text) => /\d/.test(text))) {
    throw badArgument("generate a series", "its ends and step must be finite");
  }
  const [start, stop, step] = texts.map((text) => decimalOf(text, undefined) as Decimal);
  return series(
    start,
    signOf(step),
    (to - from) / by,
    (x) => add(x, step),
    (x) => signOf(subtract(x, stop)),
  ).map(decimalText);
}

/** The functions that give rows. */
export function setFunctions(): Overload<ResolvedSet>[] {
  const elements = (text: string) => partsOf(text, "array", "list elements");
  return [
    values("unnest(anyarray): anyelement", (items: Cell[]) => items),
    values(
      "generate_subscripts(anyarray, int4): int4",
      (items: Cell[], dimension: number) => dimension === 1 ? items.map((_, i) => i + 1) : [],
    ),
    ...["int4", "int8"].map((kind) =>
      values(
        `generate_series(${kind}, ${kind}, ${kind}?): ${kind}`,
        (start: Whole, stop: Whole, step: Whole = 1) =>
          wholeSeries(start, stop, step, (x) => addWholes(x, step)),
      )
    ),
    values("generate_series(numeric, numeric, numeric?): numeric", decimalSeries),
    ...["timestamp", "timestamptz"].map((kind) =>
      values(
        `generate_series(${kind}, ${kind}, interval): ${kind}`,
        (start: Whole, stop: Whole, step: Interval) =>
          wholeSeries(start, stop, spanOf(step), (x) => addInterval(x, step)),
      )
    ),
    values("string_to_table(text, text, text?): text", splitText, undefined, false),
    values("regexp_split_to_table(text, text, text?): text", splitByRegex),
    values(
      "regexp_matches(text, text, text?): text[]",
      (text: string, pattern: string, flags?: string) => {
        const regex = regexOf(pattern, flags, true);
        return Array.from(regex.findAll(text), groupsOf).slice(0, regex.global ? undefined : 1);
      },
    ),
    ...["json", "jsonb"].flatMap((kind) => [
      values(`${kind}_array_elements(${kind}): ${kind}`, elements, "value"),
      values(
        `${kind}_array_elements_text(${kind}): text`,
        (text: string) => elements(text).map(jsonScalarText),
        "value",
      ),
      values(
        `${kind}_object_keys(${kind}): text`,
        (text: string) => entries(text).map(([key]) => key),
      ),
      members(`${kind}_each(${kind}): ${kind}`, (value) => value),
      members(`${kind}_each_text(${kind}): text`, jsonScalarText),
    ]),
  ];
}
