/**
 * Turns the stored changes of one table into its present rows.
 *
 * Only rows that a later change may affect are looked up: with a key, those whose key was deleted
 * afterwards, and without, those whose hash is suspect. So beside the encoded bytes, memory follows
 * what was removed or repeated, and a table that only grew is decoded and nothing more.
 *
 * @module
 */
import { CHUNK, type Column, newColumn, ONES, select } from "../../data/columns/column.ts";
import { KEY, KeyTable, tableHash, VALUE } from "../../data/table/key_table.ts";
import { hash } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import {
  type Batch,
  FULL_BYTES,
  FULL_ROWS,
  type StoredChange,
  type WeightedBatch,
} from "./changes.ts";
import { Unreadable } from "./stand_ins.ts";

/** Rows and about how many bytes they take; or a stored change all of whose rows are present. */
type Part = { readonly batch: WeightedBatch; readonly bytes: number } | StoredChange;

/**
 * The present rows, in batches that are decoded or still stored. `undefined` stands for a stretch
 * of work with no result, so that a consumer can pause.
 */
export type Contents = Generator<WeightedBatch | StoredChange | undefined, void>;

/** The rows of a table with a key. */
export function keyedContents(changes: readonly StoredChange[], key: readonly number[]): Contents {
  const unreadable = new Unreadable();
  return merged(undeleted(changes, key, unreadable), unreadable);
}

/**
 * The rows of a table with weights, less those whose total is zero. With `once`, each comes once;
 * without, a row that was only ever inserted may repeat.
 */
export function weightedContents(
  changes: readonly StoredChange[],
  algebra: Algebra<unknown>,
  once: boolean,
): Contents {
  const unreadable = new Unreadable();
  return merged(summed(changes, algebra, once || algebra !== integers, unreadable), unreadable);
}

function* undeleted(
  changes: readonly StoredChange[],
  key: readonly number[],
  unreadable: Unreadable,
): Generator<Part | undefined> {
  const deletedAt = new KeyTable<unknown, number>();
  let lastDelete = -1;
  for (const [index, change] of changes.entries()) {
    if (change.kind !== "delete") continue;
    const keys = identities(change.batch(unreadable));
    for (let i = 0; i < change.length; i++) deletedAt.set(keys[i], index);
    lastDelete = index;
    if (change.isFull) yield;
  }
  for (const [index, change] of changes.entries()) {
    if (change.kind !== "insert") continue;
    if (index > lastDelete) {
      yield change;
      continue;
    }
    const batch = change.batch(unreadable), { length } = batch, kept = [];
    const keys = identities({ length, columns: key.map((field) => batch.columns[field]) });
    for (let i = 0; i < length; i++) if ((deletedAt.get(keys[i]) ?? -1) < index) kept.push(i);
    yield partOf(change, batch, kept);
  }
}

function* summed(
  changes: readonly StoredChange[],
  algebra: Algebra<unknown>,
  once: boolean,
  unreadable: Unreadable,
): Generator<Part | undefined> {
  if (!once && !changes.some(({ weighted }) => weighted)) return yield* changes;
  const rows = changes.reduce((sum, { length }) => sum + length, 0);
  const seen = new HashBits(once ? rows : 0), suspects = new HashBits(rows);
  for (const change of changes) {
    if (!once && !change.weighted) continue;
    const batch = change.batch(unreadable), records = identities(batch);
    for (let i = 0; i < batch.length; i++) {
      if (!once && (batch.weights[i] as number) > 0) continue;
      const code = hash(records[i]);
      if (!once || !seen.add(code) || algebra.isZero(batch.weights[i])) suspects.add(code);
    }
    if (change.isFull) yield;
  }
  const BYTES = VALUE + 1, totals = new KeyTable<unknown, unknown>([undefined, 0]);
  let width = 0;
  for (const change of changes) {
    const batch = change.batch(unreadable), records = identities(batch), kept = [];
    width = batch.columns.length;
    for (let i = 0; i < batch.length; i++) {
      const record = records[i], weight = batch.weights[i];
      if (!suspects.has(hash(record))) {
        kept.push(i);
        continue;
      }
      const { size } = totals, entry = totals.locate(record, tableHash(record));
      const total = totals.size > size ? weight : algebra.plus(totals.read(entry, VALUE), weight);
      totals.write(entry, VALUE, total);
      totals.write(entry, BYTES, change.bytes.length / change.length);
      if (algebra.isZero(total)) totals.removeAt(entry);
    }
    yield partOf(change, batch, kept);
  }
  for (let entry = 0; entry < totals.size; entry++) {
    const record = totals.read(entry, KEY), weights = [totals.read(entry, VALUE)];
    const columns = width === 1 ? [[record]] : (record as unknown[]).map((cell) => [cell]);
    yield { batch: { length: 1, columns, weights }, bytes: totals.read(entry, BYTES) as number };
  }
}

/** Passes on full parts, and gathers the others into batches. */
function* merged(parts: Iterable<Part | undefined>, unreadable: Unreadable): Contents {
  let length = 0, bytes = 0, columns: unknown[][] = [], weights: unknown[] = [];
  for (const part of parts) {
    if (part === undefined || ("kind" in part && part.isFull)) {
      yield part;
      continue;
    }
    const batch = "kind" in part ? part.batch() : part.batch;
    unreadable.requireNone(batch);
    if (batch.length >= FULL_ROWS) {
      yield batch;
      continue;
    }
    batch.columns.forEach((column, field) => append(columns[field] ??= [], column, batch.length));
    append(weights, batch.weights, batch.length);
    length += batch.length;
    bytes += "kind" in part ? part.bytes.length : part.bytes;
    if (length < CHUNK - FULL_ROWS && bytes < FULL_BYTES) continue;
    yield { length, columns, weights };
    [length, bytes, columns, weights] = [0, 0, [], []];
  }
  if (length > 0) yield { length, columns, weights };
}

function append(target: unknown[], column: Column, length: number): void {
  for (let i = 0; i < length; i++) target.push(column[i]);
}

/** The rows `kept` of a change that has been decoded to `batch`. */
function partOf(change: StoredChange, batch: WeightedBatch, kept: number[]): Part | undefined {
  const { length } = kept, bytes = change.bytes.length * length / batch.length;
  if (length === batch.length) return { batch, bytes };
  if (length === 0 && change.isFull) return undefined;
  const columns = batch.columns.map((column) => select(column, kept, 0, length));
  const weights = change.weighted ? select(batch.weights, kept, 0, length) : ONES;
  return { batch: { length, columns, weights }, bytes };
}

/** Each row as one value: its only cell, or the array of its cells. */
function identities({ length, columns }: Batch): Column {
  if (columns.length === 1) return columns[0];
  const rows = newColumn(length);
  for (let i = 0; i < length; i++) rows[i] = columns.map((column) => column[i]);
  return rows;
}

/** A set of hashes that may also claim a few that it was never given. */
class HashBits {
  readonly #bytes: Uint8Array;

  constructor(expected: number) {
    this.#bytes = new Uint8Array(4 * expected + 1);
  }

  has(code: number): boolean {
    return (this.#bytes[(code >>> 3) % this.#bytes.length] & 1 << (code & 7)) !== 0;
  }

  /** Adds a hash, and tells whether it is new. */
  add(code: number): boolean {
    if (this.has(code)) return false;
    this.#bytes[(code >>> 3) % this.#bytes.length] |= 1 << (code & 7);
    return true;
  }
}
