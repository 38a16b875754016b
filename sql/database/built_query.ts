/** Queries from a builder. Only their shapes are known here, so Kysely is no dependency. */

import { show } from "../../data/values/mod.ts";

/** SQL with its parameters, as a builder's `compile()` gives them. */
export interface CompiledQuery {
  /** The text, with `$1`, `$2` and so on. */
  readonly sql: string;
  /** Their values. */
  readonly parameters: readonly unknown[];
}

/** A query of a builder such as Kysely, whose rows have the type `R`. */
export interface QueryBuilder<R> {
  /** Its SQL, in PostgreSQL's dialect. */
  compile(): CompiledQuery;
  /** Never called: it only tells the type of the rows. */
  execute(): Promise<R[]>;
}

/** SQL text, or a query that brings its own parameters. */
export type Sql<R> = string | QueryBuilder<R> | CompiledQuery;

const NONE: readonly unknown[] = [];

/** The text and parameters of a query in any of its forms. */
export function compiled(
  query: Sql<unknown>,
  parameters: readonly unknown[] = NONE,
): CompiledQuery {
  const refuse = (cause: string) => new TypeError(`Cannot run the SQL: ${cause}`);
  if (!Array.isArray(parameters)) {
    throw refuse(`its parameters are ${show(parameters)}, not an array`);
  }
  if (typeof query === "string") return { sql: query, parameters };
  const built = query as Partial<QueryBuilder<unknown> & CompiledQuery> | null | undefined;
  // Kysely's raw SQL has a `compile` too, which needs to be told the dialect.
  if (built?.compile?.length) throw refuse("it is raw SQL of a builder; pass its compile(builder)");
  const own = typeof built?.compile === "function" ? built.compile() : built;
  if (typeof own?.sql !== "string" || !Array.isArray(own.parameters)) {
    throw refuse(`${show(query)} is neither a string nor a builder's query`);
  }
  if (parameters.length > 0) throw refuse("a builder's query has its own parameters; pass no more");
  return own as CompiledQuery;
}
