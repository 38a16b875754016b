/**
 * Live queries over the tables of a PostgreSQL server, by logical replication.
 *
 * @module
 */

export { followPostgres, type PostgresFollower, type PostgresStatus } from "./follower.ts";
export type { PostgresOptions, PostgresProgress } from "./options.ts";
