/** A page as bytes. They last no longer than their process, so they carry no version. */
import type { Column } from "../../data/columns/column.ts";
import { Page } from "../../trace/page.ts";
import { readColumn, writeColumn } from "../codec/column.ts";
import { ByteReader } from "../codec/reader.ts";
import type { ByteWriter } from "../codec/writer.ts";

// Which columns follow the cells.
const KEYS = 1, VALS = 2, WEIGHTS = 4;

/** Appends a page. */
export function writePage<K, V, W>(out: ByteWriter, page: Page<K, V, W>): void {
  const { keyCount, length, cells, keys, vals, weights } = page;
  out.u8((keys ? KEYS : 0) | (vals ? VALS : 0) | (weights ? WEIGHTS : 0));
  out.u8(page.fields);
  out.uint(keyCount);
  out.uint(cells.byteLength);
  out.raw(new Uint8Array(cells.buffer, cells.byteOffset, cells.byteLength));
  if (keys) writeColumn(out, keys, keyCount);
  for (const column of [vals, weights]) if (column) writeColumn(out, column, length);
}

/** Reads a page from bytes that have passed their checksum. It shares nothing with them. */
export function readPage<K, V, W>(bytes: Uint8Array): Page<K, V, W> {
  const input = new ByteReader(bytes, "a spilled page");
  const columns = input.u8(), fields = input.u8(), keyCount = input.count(), size = input.count();
  const cells = new Int32Array(new Uint8Array(input.raw(size)).buffer, 0, size >> 2);
  const { length } = new Page(keyCount, fields, cells, null, null, null);
  if (!(length >= keyCount && length <= bytes.length)) throw input.error("its rows do not fit");
  const column = <X>(flag: number, length: number) =>
    columns & flag ? readColumn(input, length) as Column<X> : null;
  const keys = column<K>(KEYS, keyCount), vals = column<V>(VALS, length);
  const page = new Page(keyCount, fields, cells, keys, vals, column<W>(WEIGHTS, length));
  input.end();
  return page;
}
