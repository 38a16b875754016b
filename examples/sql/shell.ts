/** Runs statements one by one, and prints what they give and how the watched queries change. */
import { type Database, type LiveQuery, SqlError } from "@tideline/dataflow/sql";
import { placeOf, type Statement } from "./script.ts";

type Print = (line: string) => void;

const WATCH = /^\\watch\b/i, BEGIN = /^(begin|start\s+transaction)\b/i;
const END = /^(?:commit|end|(rollback|abort))(\s+(work|transaction))?\s*$/i;
const ROLLED_BACK = Symbol();

export class Shell {
  readonly #db: Database;
  readonly #print: Print;
  #watched = 0;
  // The statements since BEGIN. They run when the transaction ends, since one cannot wait for input.
  #block: [file: string, Statement][] | undefined = undefined;

  constructor(db: Database, print: Print) {
    this.#db = db;
    this.#print = print;
  }

  get isWatching(): boolean {
    return this.#watched > 0;
  }

  run(file: string, statement: Statement): void {
    const words = statement.text.slice(statement.start), block = this.#block;
    const end = block && END.exec(words.replace(/--.*/g, ""));
    if (block === undefined && BEGIN.test(words)) this.#block = [];
    else if (block === undefined) this.#execute(file, statement);
    else if (!end) block.push([file, statement]);
    else {
      this.#block = undefined;
      try {
        this.#db.transaction(() => {
          for (const each of block) this.#execute(...each);
          if (end[1]) throw ROLLED_BACK;
        });
      } catch (error) {
        if (error !== ROLLED_BACK) throw error;
      }
    }
  }

  /** Throws if a transaction is still open. */
  finish(): void {
    if (this.#block) throw new Error("Cannot finish: a BEGIN has no COMMIT, so none of it has run");
  }

  #execute(file: string, statement: Statement): void {
    const { text, start } = statement, words = text.slice(start), command = WATCH.exec(words)?.[0];
    try {
      if (command) {
        const query = text.slice(0, start) + words.replace(command, " ".repeat(command.length));
        return this.#watch(this.#db.live(query, [], { arrays: true }));
      }
      if (words.startsWith("\\")) {
        throw new SqlError("42601", "Cannot run the command: there is only \\watch", {
          hint: "Ctrl-D quits",
        });
      }
      const { count, rows, columns } = this.#db.exec<unknown[]>(text, [], { arrays: true });
      const verb = /^(insert|update|delete)\b/i.exec(words)?.[0];
      if (columns) this.#print(table(columns, rows));
      else if (verb) this.#print(`${verb.toUpperCase()} ${count}`);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      const message = `${file}:${placeOf(statement, error.position)}: ${described(error)}`;
      throw new Error(message, { cause: error });
    }
  }

  #watch(query: LiveQuery<unknown[]>): void {
    const name = `watch ${++this.#watched}`,
      say = (text: string) => this.#print(`${name}: ${text}`);
    if (query.error) say(described(query.error));
    else this.#print(`${name}:\n${table(query.columns, query.snapshot())}`);
    query.subscribeStatus((status, error) => say(error ? described(error) : status));
    query.subscribe((changes) => {
      for (const [row, weight] of changes.toSorted((a, b) => a[1] - b[1])) {
        const times = Math.abs(weight) > 1 ? ` (${Math.abs(weight)} times)` : "";
        say(`${weight > 0 ? "+" : "-"} ${row.map(shown).join(" | ")}${times}`);
      }
    });
  }
}

function described(error: Error): string {
  return shown(error.message) + (error instanceof SqlError ? ` (${error.code})` : "");
}

function table(columns: readonly string[], rows: readonly (readonly unknown[])[]): string {
  const lines = [columns, ...rows].map((row) => row.map(shown));
  const widths = columns.map((_, i) =>
    lines.reduce((most, line) => Math.max(most, line[i].length), 0)
  );
  const [head, ...body] = lines.map((line) =>
    line.map((cell, i) => cell.padEnd(widths[i])).join(" | ").trimEnd()
  );
  const rule = widths.map((width) => "-".repeat(width)).join("-+-");
  return [head, rule, ...body, `(${rows.length} row${rows.length === 1 ? "" : "s"})`].join("\n");
}

/** A value on one line, with nothing in it that a terminal would obey or show as a space. */
function shown(value: unknown): string {
  if (value === null) return "NULL";
  if (value instanceof Date) return value.toJSON() ?? String(value);
  if (value instanceof Uint8Array) return `\\x${value.toHex()}`;
  const text = typeof value === "object"
    ? JSON.stringify(value, (_, part) => typeof part === "bigint" ? `${part}` : part)
    : String(value);
  return text.replace(
    /[\p{Cc}\xa0]/gu,
    (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}
