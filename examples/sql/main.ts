/** `deno task sql`: runs SQL from files or the keyboard, and watches queries. See `docs/sql.md`. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import type { PostgresFollower, PostgresOptions } from "@tideline/dataflow/postgres";
import { Database } from "@tideline/dataflow/sql";
import { main, userPath } from "../cli.ts";
import { Splitter, type Statement } from "./script.ts";
import { Shell } from "./shell.ts";

function linesOf(file: string): string[] {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(userPath(file)))
      .split(/\r\n?|\n/);
  } catch (cause) {
    const reason = cause instanceof TypeError ? "it is not UTF-8" : (cause as Error).message;
    throw new Error(`Cannot read ${file}: ${reason}`, { cause });
  }
}

function runFile(shell: Shell, file: string): void {
  const splitter = new Splitter();
  for (const line of linesOf(file)) for (const each of splitter.add(line)) shell.run(file, each);
  for (const last of splitter.end()) shell.run(file, last);
}

/** At a terminal a mistake ends only its own statement. */
async function runInput(shell: Shell): Promise<void> {
  const { stdin: input, stdout } = process, splitter = new Splitter();
  const lines = createInterface({
    input,
    output: input.isTTY ? stdout : undefined,
    crlfDelay: Infinity,
  });
  const prompt = () => {
    lines.setPrompt(splitter.isPartway ? "...> " : "sql> ");
    if (input.isTTY) lines.prompt();
  };
  const run = (statement: Statement) => {
    try {
      shell.run("stdin", statement);
    } catch (error) {
      if (!input.isTTY) throw error;
      console.error((error as Error).message);
    }
  };
  prompt();
  for await (const line of lines) {
    for (const statement of splitter.add(line)) run(statement);
    prompt();
  }
  for (const last of splitter.end()) run(last);
}

async function follow(db: Database, options: PostgresOptions): Promise<PostgresFollower> {
  const { followPostgres } = await import("@tideline/dataflow/postgres");
  const follower = await followPostgres(db, {
    ...options,
    onProgress: ({ table, rows, done }) => done && console.error(`Loaded ${table}: ${rows} rows`),
  });
  follower.subscribeStatus((status, error) => {
    if (status !== "stopped") console.error(error?.message ?? `PostgreSQL: ${status}`);
  });
  return follower;
}

await main({
  name: "deno task sql",
  summary: "Runs the SQL in each FILE in turn. With none, or for -, it reads standard input.",
  positionals: ["[FILE...]"],
  options: {
    path: { type: "path", help: "Keep the database in this file" },
    postgres: { type: "string", value: "URL", help: "Follow the tables of this server" },
    table: { type: "string", multiple: true, value: "NAME", help: "Follow only this table" },
    publication: { type: "string", value: "NAME", help: "Follow through this publication" },
  },
  notes: "Statements end with a semicolon. `\\watch SELECT ...;` prints a query's rows, and then " +
    "its changes\nafter each later statement. Try examples/sql/issues.sql. With --postgres it goes on\nwatching until Ctrl-C.",
}, async ({ options: { path, postgres: url, table, publication }, positionals }) => {
  if (url === undefined && (table.length > 0 || publication !== undefined)) {
    throw new Error("Cannot follow tables: --postgres must give the server's URL");
  }
  using db = await Database.open({ path });
  const tables = table.length > 0 ? table : undefined;
  await using follower = url === undefined
    ? undefined
    : await follow(db, { url, tables, publication });
  const shell = new Shell(db, console.log);
  for (const file of positionals.length > 0 ? positionals : ["-"]) {
    if (file === "-") await runInput(shell);
    else runFile(shell, file);
  }
  shell.finish();
  const hasQuit = process.stdin.isTTY && (positionals.at(-1) ?? "-") === "-";
  if (follower && shell.isWatching && !hasQuit) await once(process, "SIGINT");
});
