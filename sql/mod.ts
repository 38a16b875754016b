/**
 * Live SQL: tables, and queries in PostgreSQL's dialect that stay current as the tables change.
 *
 * @module
 */

export type { CompiledQuery, QueryBuilder, Sql } from "./database/built_query.ts";
export { Database, type DatabaseOptions, type QueryOptions } from "./database/database.ts";
export type { OptimisticWrites } from "./database/layers.ts";
export type { TableHandle } from "./database/table_handle.ts";
export type { LiveQuery, RowChanges } from "./live/live_query.ts";
export { sql, type SqlOptions, type SqlTable } from "./lower/sql.ts";
export { loadParser } from "./parse/parse.ts";
export type { Outcome } from "./statements/statement.ts";
export type { Row } from "./tables/objects.ts";
export { SqlError, type SqlErrorOptions } from "./types/error.ts";
