/**
 * How a stream lies in the database.
 *
 * | Key                             | Holds                                        |
 * | ------------------------------- | -------------------------------------------- |
 * | `["stream", name]`              | a `Header`                                   |
 * | `["shard", name, 0 to 255]`     | some members' progress; absent if it has none |
 * | `["retired", name, epoch, id]`  | `true`                                       |
 *
 * The founders are sorted and cut into runs, one to a shard. A later member goes to the shard of its
 * hash, so no member ever moves. With the limits here a shard stays under KV's 64 KiB a value, and
 * creating a stream under its 1,000 mutations and 800 KiB a transaction.
 *
 * Version 1 had founders only, and a header with only `firstIds`. Its shards are those of version 2.
 *
 * @module
 */
import type { Frontier } from "../../lattice/frontier.ts";
import { u64 } from "../../lattice/scalars.ts";
import { Watermarks } from "../../lattice/watermarks.ts";
import type { KvEntry } from "./kv.ts";

export const FORMAT_VERSION = 2;
export const MAX_MEMBERS = 10_000;
export const MAX_SHARDS = 256;
/** Five times what a shard of the fullest stream gets from hashes that were not chosen to collide. */
export const MAX_SHARD_MEMBERS = 400;
/** The epoch of a stream that version 1 created. */
export const FIRST_EPOCH = "";

export interface Header {
  readonly version: number;
  /** The first founder of each run. */
  readonly firstIds: readonly string[];
  /** Tells this stream's retired ids from those of a deleted stream of the same name. */
  readonly epoch: string;
  /** The `digest` of the founders, by which a repeated creation is known. */
  readonly founders: string;
  readonly members: number;
}

/** The shards that may hold `member`: as a founder, and as a newcomer. */
export function shardsOf({ firstIds }: Header, member: string): [number, number] {
  // FNV-1a. It is part of the format, which the engine's hash is not.
  let hash = 0x811c9dc5;
  for (let i = 0; i < member.length; i++) hash = Math.imul(hash ^ member.charCodeAt(i), 0x01000193);
  const run = Math.max(0, firstIds.findLastIndex((first) => first <= member));
  return [run, ((hash ^ hash >>> 16) >>> 0) % MAX_SHARDS];
}

/** A shard is its ids alone until the first report, which keeps creation small; then their text. */
export function marksIn({ value }: KvEntry): Watermarks<bigint> | undefined {
  if (value === null) return undefined;
  if (Array.isArray(value)) return new Watermarks(u64, value);
  return Watermarks.fromText(u64, value as string);
}

/** The members of a shard, with the progress of each. */
export function progressIn(entry: KvEntry): Map<string, Frontier<bigint>> {
  const marks = marksIn(entry);
  return new Map(marks?.members.map((id) => [id, marks.frontierOf(id)]));
}

/** The value of a shard with these members, of which there is at least one. */
export function shardOf(progress: Map<string, Frontier<bigint>>): string {
  const marks = new Watermarks(u64, progress.keys());
  for (const [id, frontier] of progress) marks.report(id, frontier);
  return marks.toText();
}

/** SHA-256, in base 64. */
export async function digest(text: string): Promise<string> {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return btoa(String.fromCharCode(...new Uint8Array(bytes)));
}
