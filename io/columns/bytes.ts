/** Differential Dataflow's bytes for a trie: the lengths of its four levels, and then each level. */
import { show } from "../../data/values/mod.ts";
import { DecodeError } from "../codec/reader.ts";
import { ByteWriter } from "../codec/writer.ts";
import { ListColumn } from "./compound.ts";
import { frame, framedLength, putWord, SliceReader, wordAt } from "./slices.ts";
import { ColumnTrie, type TrieLayout } from "./trie.ts";
import type { ColumnType } from "./view.ts";

/** A trie as Rust sends it between workers. */
export interface RecordedUpdates<K, V, T = number, W = number> {
  /** The updates. */
  readonly updates: ColumnTrie<K, V, T, W>;
  /** How many there were before any consolidation, which is what Timely's progress counts. */
  readonly records: number;
  /** Whether its writer says that they are consolidated. Nothing here relies on that. */
  readonly consolidated: boolean;
}

/** Limits on decoding. */
export interface ColumnLimits {
  /**
   * The most lists or items in a level, and units in a column. Some take no bytes, so the size of
   * the input does not bound them. By default 2^24.
   */
  readonly maxLength?: number;
}

const WHAT = "columns";
// Positions are 32-bit integers.
const MOST = 2 ** 31 - 1;

/** Appends a trie to `out`, whose buffer can serve many in turn. */
export function writeTrie<K, V, T, W>(out: ByteWriter, trie: ColumnTrie<K, V, T, W>): void {
  const levels = [trie.keys, trie.values, trie.times, trie.weights];
  const lengths = levels.map(({ slices }) => framedLength(slices));
  const start = out.reserve(lengths.reduce((sum, length) => sum + length, 32));
  for (let i = 0, at = start + 32; i < 4; at += lengths[i++]) {
    putWord(out.view, start + 8 * i, lengths[i]);
    frame(levels[i].slices, out.view, at);
  }
}

/**
 * The bytes that Rust's `Updates::write_to` gives for the same trie.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { columns, ColumnTrie, decodeTrie, encodeTrie } from "@tideline/dataflow/io";
 *
 * const { string, u32, u64, i64 } = columns;
 * const layout = { key: string, value: u32, time: u64, weight: i64 };
 * const bytes = encodeTrie(ColumnTrie.from(layout, [["oak", 300, 0, 1]]));
 * assert.deepEqual([...decodeTrie(layout, bytes)], [["oak", 300, 0, 1]]);
 * ```
 */
export function encodeTrie<K, V, T, W>(trie: ColumnTrie<K, V, T, W>): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter(0);
  writeTrie(out, trie);
  return out.written();
}

/** The bytes of Rust's `RecordedUpdates`: the count and the flag, then the trie. */
export function encodeRecorded<K, V, T, W>(
  { updates, records, consolidated }: RecordedUpdates<K, V, T, W>,
): Uint8Array<ArrayBuffer> {
  if (!Number.isSafeInteger(records) || records < 0) {
    throw new RangeError(`Cannot encode updates: ${show(records)} is not a count of records`);
  }
  const out = new ByteWriter(16);
  putWord(out.view, out.reserve(8), records);
  putWord(out.view, out.reserve(8), +consolidated);
  writeTrie(out, updates);
  return out.written();
}

/**
 * Checks `bytes` and returns a trie that is a view of them, so they must not change afterwards.
 * They are copied only if they do not start at a multiple of eight. Throws a `DecodeError`.
 */
export function decodeTrie<K, V, T, W>(
  layout: TrieLayout<K, V, T, W>,
  bytes: Uint8Array,
  limits: ColumnLimits = {},
): ColumnTrie<K, V, T, W> {
  return readTrie(layout, aligned(bytes), 0, limits);
}

/** The inverse of `encodeRecorded`, with the checks and the sharing of `decodeTrie`. */
export function decodeRecorded<K, V, T, W>(
  layout: TrieLayout<K, V, T, W>,
  bytes: Uint8Array,
  limits: ColumnLimits = {},
): RecordedUpdates<K, V, T, W> {
  const all = aligned(bytes), [records, flag] = header(all, 0, 2);
  if (!Number.isSafeInteger(records)) throw new DecodeError(WHAT, "the count is too large", 0);
  if (flag > 1) throw new DecodeError(WHAT, `the consolidated flag is ${flag}`, 8);
  return { updates: readTrie(layout, all, 16, limits), records, consolidated: flag === 1 };
}

function aligned(bytes: Uint8Array): Uint8Array {
  return bytes.byteOffset % 8 === 0 ? bytes : new Uint8Array(bytes);
}

function header(bytes: Uint8Array, at: number, count: number): number[] {
  if (bytes.length < at + 8 * count) {
    throw new DecodeError(WHAT, "they end within their header", bytes.length);
  }
  const halves = new Uint32Array(bytes.buffer, bytes.byteOffset + at, 2 * count);
  return Array.from({ length: count }, (_, i) => wordAt(halves, i));
}

function readTrie<K, V, T, W>(
  layout: TrieLayout<K, V, T, W>,
  bytes: Uint8Array,
  start: number,
  { maxLength = 2 ** 24 }: ColumnLimits,
): ColumnTrie<K, V, T, W> {
  if (!(maxLength >= 0 && maxLength <= MOST)) {
    throw new RangeError(
      `Cannot limit columns to ${show(maxLength)}: limits are from 0 to ${MOST}`,
    );
  }
  const lengths = header(bytes, start, 4);
  let at = start + 32, above: number | undefined;
  const total = lengths.reduce((sum, length) => sum + length, at);
  if (total !== bytes.length || total > MOST || lengths.some((length) => length % 8 !== 0)) {
    const problem = `levels of ${lengths.join(", ")} bytes do not fit the ${
      bytes.length - at
    } given`;
    throw new DecodeError(WHAT, problem, start);
  }
  const level = <X>(name: string, type: ColumnType<X>): ListColumn<X> => {
    const own = bytes.subarray(at, at + lengths.shift()!);
    const input = new SliceReader(own, `the ${name} column`, at, maxLength);
    const lists = ListColumn.read(input, type, true);
    input.end();
    if (above !== undefined && lists.length !== above) {
      throw input.error(`it has ${lists.length} lists for the ${above} items above it`);
    }
    above = input.limit(lists.items.length);
    at += own.length;
    return lists;
  };
  return new ColumnTrie(
    layout,
    level("key", layout.key),
    level("value", layout.value),
    level("time", layout.time),
    level("weight", layout.weight),
  );
}
