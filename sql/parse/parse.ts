/** Text to parse trees, by PostgreSQL's own grammar. */

import { hasSqlDetails, loadModule, parseSync } from "libpg-query";
import { SqlError } from "../types/error.ts";
import { type Node, POSITION } from "./tree.ts";

/** The longest text that is parsed, in UTF-16 units. */
export const MAX_LENGTH = 4_000_000;

/** How deep nodes may nest. Every later stage recurses, and this keeps it within the stack. */
export const MAX_DEPTH = 400;

/** Habits from other databases that are likely to be behind a syntax error. */
const OTHER_DIALECTS: readonly [habit: RegExp, hint: string][] = [
  [/[=<>(,] ?(\?|:[a-z])/i, "Parameters are written $1, $2 and so on"],
  [/`/, "Names are quoted with double quotes"],
  [/\bauto_?increment\b/i, "For a column that numbers itself, use the type serial"],
];

let isLoaded = false;

/** Loads PostgreSQL's parser, which `sql` needs. `Database.open` does so too. */
export async function loadParser(): Promise<void> {
  try {
    await loadModule();
  } catch (cause) {
    // In a browser it has looked beside the page. This form of URL makes a bundler serve the file.
    const { href } = new URL("libpg-query/wasm/libpg-query.wasm", import.meta.url);
    // Vite's development server takes it for a path within this package, which lies beside that one.
    const url = href.replace(/(?<=\/node_modules\/)@[^/]+\/[^/]+\/(dist\/)?sql\/parse\//, "");
    await fetch(url).then(async (response) => loadModule({ wasm: await response.arrayBuffer() }))
      .catch(() => {
        const remedy = url.startsWith("file:")
          ? "libpg-query.wasm cannot be read (Deno needs --allow-read)"
          : "serve libpg-query/wasm/libpg-query.wasm beside the page";
        throw new Error(`Cannot load the SQL parser: ${remedy}`, { cause });
      });
  }
  isLoaded = true;
}

/** A statement, and where its text begins and ends. */
export interface Statement {
  readonly node: Node;
  readonly start: number;
  /** Absent for a last statement with no semicolon. */
  readonly end?: number;
}

/** The trees of the statements of `text`. */
export function parse(text: string): Node[] {
  return parseStatements(text).map(({ node }) => node);
}

/** The statements of `text`. Each position in them counts characters from 0. */
export function parseStatements(text: string): Statement[] {
  if (!isLoaded) throw new Error("Cannot parse the SQL: `await loadParser()` must come first");
  if (text.length > MAX_LENGTH) {
    const cause = `it has ${text.length} characters, and the limit is ${MAX_LENGTH}`;
    throw new SqlError("54000", `Cannot parse the SQL: ${cause}`);
  }
  if (text.includes("\0")) {
    const location = [...text.slice(0, text.indexOf("\0"))].length;
    throw new SqlError("22021", "Cannot parse the SQL: it holds the character U+0000", {
      location,
    });
  }
  // The grammar takes a byte order mark for a letter, and refuses a text of no length.
  const source = text.replace(/^\uFEFF|^$/, " ");
  const offsets = characterOffsets(source);
  const at = (byte: number) => offsets?.[byte] ?? byte;
  return (parseText(source).stmts ?? []).map(({ stmt, stmt_location = 0, stmt_len }) => {
    settle(stmt!, offsets, 0);
    return { node: stmt!, start: at(stmt_location), end: stmt_len && at(stmt_location + stmt_len) };
  });
}

function parseText(text: string) {
  try {
    return parseSync(text);
  } catch (error) {
    if (!hasSqlDetails(error)) throw error;
    if (/^(stack depth|memory exhausted)/.test(error.message)) throw tooDeep();
    // The parser gives no SQLSTATE, but nearly all of the grammar's are one of these.
    const code = /(?<!syntax is )not (yet )?(implemented|supported)/.test(error.message)
      ? "0A000"
      : "42601";
    throw new SqlError(code, `Cannot parse the SQL: ${error.message}`, {
      location: error.sqlDetails!.cursorPosition,
      hint: OTHER_DIALECTS.find(([habit]) => habit.test(text.replace(/'[^']*'/g, "''")))?.[1],
    });
  }
}

function tooDeep(): SqlError {
  return new SqlError("54001", `Cannot parse the SQL: it nests more than ${MAX_DEPTH} deep`);
}

/** For each byte of the text in UTF-8, which character it is part of. Nothing if they agree. */
function characterOffsets(text: string): Uint32Array | undefined {
  if (!/[\u0080-\uffff]/.test(text)) return undefined;
  const bytes = new TextEncoder().encode(`${text} `);
  let character = -1;
  return Uint32Array.from(bytes, (byte) => (byte & 0xc0) === 0x80 ? character : ++character);
}

/** Checks the depth of a tree, and turns its locations from bytes into characters. */
function settle(tree: object, offsets: Uint32Array | undefined, depth: number): void {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (Array.isArray(tree)) {
    for (const item of tree) settle(item, offsets, depth);
    return;
  }
  const fields = tree as Record<string, unknown>;
  for (const field in fields) {
    const value = fields[field];
    if (typeof value === "object") {
      // A node is an object under its capitalised tag, but the sides of a UNION have no tag.
      const nests = field < "a" || "limitOption" in value!;
      settle(value!, offsets, nests ? depth + 1 : depth);
    } else if (typeof value === "number" && (value < 0 || offsets) && POSITION.test(field)) {
      fields[field] = value < 0 ? undefined : offsets![value];
    }
  }
}
