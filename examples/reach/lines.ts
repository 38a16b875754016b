/** The lines of a text file. */
import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";

export const MAX_LINE = 4096;
const BLANK = /^(?:[\s,;]*|""(?:[\s,;]+"")*)$/;
const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text (a gzipped file must be named .gz)",
};

export interface Line {
  /** Without space around it. */
  readonly text: string;
  readonly raw: string;
  readonly number: number;
}

/** The error for a line that cannot be used. */
export function badLine(path: string, { text, number }: Omit<Line, "raw">, cause: string): Error {
  const shown = JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
  return new Error(`Cannot read ${path}, line ${number}: ${cause}: ${shown}`);
}

async function* textOf(path: string): AsyncIterable<string> {
  const gzipped = /\.gz$/i.test(path);
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const file = createReadStream(path);
  const closed = new Promise<void>((resolve) => file.once("close", resolve));
  try {
    const bytes: Readable = gzipped ? pipeline(file, createGunzip(), () => {}) : file;
    for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
    yield `${decoder.decode()}\n`;
  } catch (cause) {
    const { code = "", message } = cause as NodeJS.ErrnoException;
    const known = CAUSES[cause instanceof TypeError ? "ERR_ENCODING_INVALID_ENCODED_DATA" : code];
    const reason = known ?? (gzipped ? `its gzip data is damaged (${message})` : message);
    throw new Error(`Cannot read ${path}: ${reason}`, { cause });
  } finally {
    // A refusal can come while the next piece is being read.
    file.destroy();
    await closed;
  }
}

/** The lines of a file, in groups as they arrive. */
export async function* everyLineOf(path: string): AsyncIterable<Line[]> {
  let rest = "";
  let number = 0;
  for await (const chunk of textOf(path)) {
    // A carriage return at the end waits, since a line feed may follow it.
    const parts = (rest + chunk).split(/\r?\n|\r(?!$)/);
    rest = parts.pop()!;
    const lines = parts.map((raw) => ({ text: raw.trim(), raw, number: ++number }));
    const long = [...lines, { text: rest, number: number + 1 }]
      .find(({ text }) => text.length > MAX_LINE);
    if (long) throw badLine(path, long, `it is longer than ${MAX_LINE} characters`);
    yield lines;
  }
}

/** Whether it is empty, or a spreadsheet's row of empty cells. */
export function isBlank({ text }: Line): boolean {
  return BLANK.test(text);
}

/** The lines that are neither blank nor comments. */
export async function* linesOf(path: string): AsyncIterable<Line[]> {
  for await (const lines of everyLineOf(path)) {
    yield lines.filter((line) => !isBlank(line) && !line.text.startsWith("#"));
  }
}
