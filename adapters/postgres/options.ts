/** What `followPostgres` is given. */

import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/mod.ts";
import { quote } from "../../sql/statements/create.ts";

/** How far the load of one table has come. */
export interface PostgresProgress {
  /** Its name in the `Database`. */
  readonly table: string;
  /** How many rows have arrived. */
  readonly rows: number;
  /** How many the server's statistics expect, if it has any. */
  readonly estimate: number | undefined;
  /** Whether that is all of them. */
  readonly done: boolean;
}

/** Settings of {@linkcode followPostgres}. */
export interface PostgresOptions {
  /** Such as `postgres://user:password@host:5432/database?sslmode=verify-full`. */
  readonly url: string;
  /**
   * Names as SQL writes them: `orders`, `billing.invoices`, `"Users"`. By default, every table of
   * the schema `public` that can be followed.
   */
  readonly tables?: readonly string[];
  /** A lasting replication slot to resume from. The server keeps its log for it until it is dropped. */
  readonly slot?: string;
  /** A publication that has the tables already. By default the follower makes one. */
  readonly publication?: string;
  /** Is called now and then during each load. */
  readonly onProgress?: (progress: PostgresProgress) => void;
  /** Stops the follower, also during its first load. */
  readonly signal?: AbortSignal;
}

/** A table on the server. */
export interface TableName {
  readonly schema: string;
  readonly table: string;
}

/** What a table is called in the `Database`. */
export function localName({ schema, table }: TableName): string {
  return schema === "public" ? table : `${schema}.${table}`;
}

/** Whether SQL can spell a name. The parser cuts off a longer one. */
export function isShort(name: string): boolean {
  return new TextEncoder().encode(name).length <= 63;
}

function refusal(cause: string): TypeError {
  return new TypeError(`Cannot follow PostgreSQL: ${cause}`);
}

export function checkOptions(options: PostgresOptions): void {
  // Showing what was given in their place could show a password.
  if (typeof options !== "object" || options === null || options instanceof URL) {
    throw refusal("its options must be an object, such as { url, tables }");
  }
  const known = ["url", "tables", "slot", "publication", "onProgress", "signal"];
  requireOptions("follow PostgreSQL", options, known);
  const { url, tables, slot, publication, onProgress } = options;
  checkUrl(url);
  if (tables !== undefined && !(Array.isArray(tables) && tables.length > 0)) {
    throw refusal(`tables must be an array of one or more names, not ${show(tables)}`);
  }
  if (slot !== undefined && !(typeof slot === "string" && /^[a-z\d_]{1,50}$/.test(slot))) {
    throw refusal(`slot must be 1 to 50 of a-z, 0-9 and _, not ${show(slot)}`);
  }
  if (publication !== undefined && !(typeof publication === "string" && publication !== "")) {
    throw refusal(`publication must be a name, not ${show(publication)}`);
  }
  if (onProgress !== undefined && typeof onProgress !== "function") {
    throw refusal(`onProgress must be a function, not ${show(onProgress)}`);
  }
}

function checkUrl(url: unknown): void {
  const parts = typeof url === "string" && /^postgres(?:ql)?:\/\/([^/?#]*)(.*)$/s.exec(url);
  if (!parts) throw refusal("url must be like postgres://user:password@host:5432/database");
  // Part of such a password would be taken for a host or a database, and be named in an error.
  if (/^[^?]*@|#/.test(parts[2]) || (parts[2].includes("@") && /^[^@]*:[^@]*$/.test(parts[1]))) {
    throw refusal(
      "its url has a / ? # or @ out of place. Encode a password with encodeURIComponent",
    );
  }
}

const PART = /"((?:[^"\0]|"")+)"|([^\s".\0]+)/.source;
const NAME = new RegExp(`^(?:(?:${PART})\\.)?(?:${PART})$`);

/** Reads names as SQL does, and leaves out repeats. */
export function tableNames(texts: readonly string[]): TableName[] {
  const names = texts.map((text) => {
    const match = typeof text === "string" && NAME.exec(text);
    if (!match) {
      throw refusal(
        `${show(text)} is no table's name. Write it as in SQL, such as '"Order Items"'`,
      );
    }
    const part = (at: number) =>
      match[at]?.replaceAll('""', '"') ?? match[at + 1]?.replace(/[A-Z]/g, (c) => c.toLowerCase());
    return { schema: part(1) ?? "public", table: part(3) };
  });
  return [...new Map(names.map((name) => [localName(name), name])).values()];
}

export function qualified({ schema, table }: TableName): string {
  return `${quote(schema)}.${quote(table)}`;
}
