/**
 * What a store's frames hold: a byte that says what the frame is, then changes. A change is its
 * kind, the name of its table or note, the 32-bit length of its body, and the body. So a reader can
 * sort changes by table, and copy them, without decoding a row.
 *
 * @module
 */
import { CHUNK, type Column, leading, ONES } from "../../data/columns/column.ts";
import { readColumn, writeColumn } from "../codec/column.ts";
import type { ByteReader, StandIns } from "../codec/reader.ts";
import { writeValue } from "../codec/value.ts";
import type { ByteWriter } from "../codec/writer.ts";

/** Rows, as a column for each field. */
export interface Batch {
  readonly length: number;
  readonly columns: readonly Column[];
}

/** Rows with a weight each. */
export interface WeightedBatch extends Batch {
  readonly weights: Column;
}

/** What a store knows about a table. */
export interface TableShape {
  /** The columns that identify a row, or null if its rows have weights instead. */
  readonly key: readonly number[] | null;
  /** The name of the algebra of those weights. Default: "integers". */
  readonly weights?: string;
}

/** One step of a commit. */
export type Change =
  /** Starts an empty table, in place of any with that name. */
  | TableShape & { readonly kind: "create"; readonly table: string }
  | { readonly kind: "drop" | "clear"; readonly table: string }
  /** Adds rows whose keys are absent. To replace a row, delete its key first. */
  | { readonly kind: "insert"; readonly table: string; readonly rows: Batch }
  /** Removes rows by the columns of their key. */
  | { readonly kind: "delete"; readonly table: string; readonly keys: Batch }
  /** Adds to the weights of rows in a table with no key. */
  | { readonly kind: "update"; readonly table: string; readonly rows: WeightedBatch }
  /** Keeps a small value beside the tables, or with `undefined` removes it. */
  | { readonly kind: "note"; readonly name: string; readonly value: unknown };

/** The first byte of a frame: one commit, part of a compacted state, or the last such part. */
export const COMMIT = 1, SUMMARY = 2, SUMMARY_END = 3;

/** The rows, or the bytes, that fill a batch. */
export const FULL_ROWS = CHUNK / 8, FULL_BYTES = 1 << 20;

// Stored files depend on this order.
const KINDS = ["create", "drop", "clear", "insert", "delete", "update", "note"] as const;

/** A change as it lies in a frame. */
export class StoredChange {
  readonly kind: Change["kind"];
  readonly name: string;
  /** All of its bytes. */
  readonly bytes: Uint8Array;
  /** How many rows or keys it has. */
  readonly length: number = 0;
  /** Whether its weights are not all 1. */
  readonly weighted: boolean = false;
  readonly #frame: ByteReader;
  readonly #body: number;
  readonly #end: number;

  /** Steps over the next change of `frame`. */
  constructor(frame: ByteReader) {
    const start = frame.offset, code = frame.u8();
    this.kind = KINDS[code];
    if (!this.kind) throw frame.error(`the change kind ${code} is unknown`);
    this.name = frame.string();
    const size = frame.u32();
    this.#end = frame.offset + size;
    if (this.kind === "insert" || this.kind === "delete" || this.kind === "update") {
      this.length = frame.uint();
      if (this.length > CHUNK) throw frame.error(`a batch of ${this.length} rows is too long`);
      this.weighted = frame.u8() > 0;
    }
    this.#frame = frame;
    this.#body = frame.offset;
    frame.offset = start;
    this.bytes = frame.raw(this.#end - start);
  }

  /** Whether it is too large to be worth merging with another. */
  get isFull(): boolean {
    return this.length >= FULL_ROWS || this.bytes.length >= FULL_BYTES;
  }

  /** Has `read` decode its body. */
  decode<R>(read: (body: ByteReader) => R): R {
    const frame = this.#frame, { offset } = frame;
    frame.offset = this.#body;
    try {
      const result = read(frame);
      if (frame.offset !== this.#end) throw frame.error("a change does not end where it says");
      return result;
    } finally {
      frame.offset = offset;
      frame.standIns = undefined;
    }
  }

  /** Decodes its rows or keys. */
  batch(standIns?: StandIns): WeightedBatch {
    const { length } = this;
    return this.decode((body) => {
      body.standIns = standIns;
      const columns = [];
      for (let left = body.count(); left > 0; left--) columns.push(readColumn(body, length));
      return { length, columns, weights: this.weighted ? readColumn(body, length) : ONES };
    });
  }
}

/** The changes in the rest of a frame. */
export function readChanges(frame: ByteReader): StoredChange[] {
  const changes = [];
  while (frame.remaining > 0) changes.push(new StoredChange(frame));
  return changes;
}

/** Appends a change, as several if it has more than `CHUNK` rows and as none if it has no rows. */
export function writeChange(out: ByteWriter, change: Change): void {
  switch (change.kind) {
    case "create":
      return write(out, change.kind, change.table, () => {
        writeValue(out, [change.key, change.weights ?? "integers"]);
      });
    case "note":
      return write(out, change.kind, change.name, () => writeValue(out, change.value));
    case "insert":
      return writeBatch(out, change.kind, change.table, change.rows);
    case "delete":
      return writeBatch(out, change.kind, change.table, change.keys);
    case "update":
      return writeBatch(out, change.kind, change.table, change.rows, change.rows.weights);
    default:
      return write(out, change.kind, change.table, () => {});
  }
}

function writeBatch(
  out: ByteWriter,
  kind: Change["kind"],
  table: string,
  { length, columns }: Batch,
  weights?: Column,
): void {
  for (let start = 0; start < length; start += CHUNK) {
    const count = Math.min(CHUNK, length - start);
    const part = (column: Column) =>
      start === 0 ? column : (column as unknown[]).slice(start, start + count);
    const weighted = weights !== undefined && leading(part(weights), count, 1) < count;
    write(out, kind, table, () => {
      out.uint(count);
      out.u8(Number(weighted));
      out.uint(columns.length);
      for (const column of columns) writeColumn(out, part(column), count);
      if (weighted) writeColumn(out, part(weights), count);
    });
  }
}

function write(out: ByteWriter, kind: Change["kind"], name: string, body: () => void): void {
  out.u8(KINDS.indexOf(kind));
  out.string(name);
  const at = out.reserve(4);
  body();
  out.view.setUint32(at, out.length - at - 4, true);
}
