/** The fields of a line. `csv-parse` splits and unquotes; this file only picks the separator. */
import { type CsvError, parse } from "csv-parse/sync";
import type { Line } from "./lines.ts";
import type { Edge } from "./query.ts";

/** A line is split by the first of these that it has outside quotes. */
const SEPARATORS = ["\t", ";", ",", " "];
const SINGLE_QUOTED = /(?:^|[\s,;])'/;

export const UNCLOSED = "a quote is not closed where its name ends";
export const EMPTY_NAME = "a name is empty";

/** A line, split. */
export interface Row {
  readonly line: Line;
  readonly separator: string;
  /** With the empty ones. There are none if the line's quotes are wrong. */
  readonly fields: readonly string[];
}

function parsed(texts: readonly string[], separator: string, relaxed = false): string[][] {
  // The space lets a line end with a bare "#".
  const records = parse(`${texts.join(" \n")} `, {
    delimiter: separator === "\t" ? [",\t", ";\t", "\t"] : separator,
    record_delimiter: "\n",
    comment: " # ",
    trim: true,
    relax_column_count: true,
    relax_quotes: relaxed,
  });
  return separator === " " ? records.map(filled) : records;
}

/** The fields that are not empty. */
export function filled(fields: readonly string[]): string[] {
  return fields.filter((field) => field !== "");
}

/** Tabs around a line are only space, but a comma beside a lone name marks an empty cell. */
function isSplit(fields: readonly string[], separator: string): boolean {
  return (separator === "\t" ? filled(fields) : fields).length > 1;
}

/** The parser knows one kind of quote, so fields in single quotes are given double ones. */
function requoted(text: string, separator: string): string {
  if (!SINGLE_QUOTED.test(text)) return text;
  const field =
    `(?<=(?:^|${separator})\\s*)(?:"(?:[^"]|"")*"|'([^']*)')(?=\\s*(?:$|${separator}| #))`;
  return text.replace(
    new RegExp(field, "g"),
    (whole, name) => name === undefined ? whole : `"${name.replaceAll('"', '""')}"`,
  );
}

/** Splits a line by `preferred`, if that gives two fields, or else by the usual separators. */
export function rowOf(line: Line, preferred?: string): Row {
  const text = line.raw.replace(/\t#(?=(\s[^"]*)?$)/, " #");
  const bare = text.replace(/(?<=^|[\s,;])'[^'"]*'(?=$|[\s,;])/g, "");
  const separators = [...preferred ?? "", ...SEPARATORS]
    .filter((separator) => separator === " " || bare.includes(separator));
  let lone: readonly string[] = [], isOpen = false;
  // A quote inside a name, as in 5" disk, is taken as it is once all else has failed.
  for (const relaxed of [false, true]) {
    for (const separator of separators) {
      try {
        const [fields = []] = parsed([requoted(text, separator)], separator, relaxed);
        if (isSplit(fields, separator)) return { line, separator, fields };
        if (separator === " ") lone = fields;
      } catch (error) {
        isOpen ||= (error as CsvError).code === "CSV_QUOTE_NOT_CLOSED";
      }
    }
    if (isOpen) break;
  }
  return { line, separator: " ", fields: lone };
}

/** What `rowOf` gives for each line, with one call of the parser for a run of like lines. */
export function rowsOf(lines: readonly Line[], preferred?: string): Row[] {
  const order = [...preferred ?? "", ...SEPARATORS];
  const guesses = lines.map(({ raw }) =>
    SINGLE_QUOTED.test(raw) || raw.includes("\t#") ? undefined : order.find((s) => raw.includes(s))
  );
  const rows: Row[] = [];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    const separator = guesses[start];
    while (end < lines.length && guesses[end] === separator) end++;
    const run = lines.slice(start, end);
    let records: string[][] = [];
    try {
      if (separator) records = parsed(run.map(({ raw }) => raw), separator);
    } catch {
      // Some line has this separator only inside quotes, or is wrong.
    }
    run.forEach((line, i) => {
      const isWhole = records.length === run.length && isSplit(records[i], separator!);
      rows.push(
        isWhole ? { line, separator: separator!, fields: records[i] } : rowOf(line, preferred),
      );
    });
  }
  return rows;
}

/** How many fields there are, up to the last that is not empty. */
export function widthOf(fields: readonly string[]): number {
  return fields.findLastIndex((field) => field !== "") + 1;
}

/** Whether a field is a number, such as a weight or a time. */
export function isNumber(field: string | undefined): boolean {
  return /^[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?$/i.test(field ?? "");
}

/** The names in `text`, or what is wrong with it. */
export function namesIn(text: string): string[] | string {
  const { fields, separator } = rowOf({ text, raw: text, number: 0 });
  const names = separator === "\t" ? filled(fields) : fields.slice(0, widthOf(fields));
  return fields.length === 0 && text !== "" ? UNCLOSED : names.includes("") ? EMPTY_NAME : names;
}

/** The two names in `text`, which numbers may follow, or what is wrong with it. */
export function pairIn(text: string): Edge | string {
  const names = namesIn(text);
  if (typeof names === "string") return names;
  const isPair = names.length >= 2 && names.slice(2).every(isNumber);
  return isPair ? [names[0], names[1]] : `expected two names but found ${names.length}`;
}
