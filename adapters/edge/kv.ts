/** The part of Deno KV that the service uses, spelled out so that its types need no Deno. */

/** A key of the database. */
export type KvKey = readonly (Uint8Array | string | number | bigint | boolean | symbol)[];

/** What a key holds, and since which write. Both are null if it holds nothing. */
export interface KvEntry {
  /** The key. */
  readonly key: KvKey;
  /** Its value. */
  readonly value: unknown;
  /** The write that set it. */
  readonly versionstamp: string | null;
}

/** Writes that happen together, if every checked key is unchanged. */
export interface KvTransaction {
  /** Requires that a key still has this version. */
  check(entry: { key: KvKey; versionstamp: string | null }): KvTransaction;
  /** Sets a key. */
  set(key: KvKey, value: unknown): KvTransaction;
  /** Removes a key. */
  delete(key: KvKey): KvTransaction;
  /** Makes all of the writes, or none. */
  commit(): Promise<{ ok: boolean }>;
}

/** A database, as `Deno.openKv` gives. */
export interface Kv {
  /** Reads keys from one snapshot. */
  getMany(keys: readonly KvKey[]): Promise<KvEntry[]>;
  /** Reads a range in order, each batch from one snapshot. */
  list(
    range: { prefix: KvKey },
    options: { limit: number; batchSize: number },
  ): AsyncIterator<KvEntry, undefined>;
  /** Starts a transaction. */
  atomic(): KvTransaction;
  /** Gives the keys' entries, and again whenever one changes. */
  watch(keys: readonly KvKey[]): ReadableStream<unknown>;
}

/** The most entries that one batch holds. */
const BATCH = 500;

/** The first `BATCH` entries under `prefix`, from one snapshot. */
export async function firstBatch(kv: Kv, prefix: KvKey): Promise<KvEntry[]> {
  const entries = [], list = kv.list({ prefix }, { limit: BATCH, batchSize: BATCH });
  for (let next; !(next = await list.next()).done;) entries.push(next.value);
  return entries;
}
