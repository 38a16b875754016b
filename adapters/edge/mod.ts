/**
 * Watermarks as an HTTP service: a handler for Deno KV, and a client for any runtime. The members of
 * a named stream report their progress, and anyone reads or waits for the stream's frontier.
 *
 * @module
 */
export { EdgeClient, type EdgeClientOptions } from "./client.ts";
export { createHandler } from "./handler.ts";
export type { Kv, KvEntry, KvKey, KvTransaction } from "./kv.ts";
export { EdgeError, type StreamStatus } from "./protocol.ts";
