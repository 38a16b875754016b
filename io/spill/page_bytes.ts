/** A page as bytes. They last no longer than their process, so they carry no version. */
import { type Column, ONES } from "../../data/columns/column.ts";
import { Page } from "../../trace/page.ts";
import { readColumn, writeColumn } from "../codec/column.ts";
import { ByteReader } from "../codec/reader.ts";
import type { ByteWriter } from "../codec/writer.ts";

const VALS = 1, TIMES = 2, WEIGHTS = 4;

/** Appends a page. */
export function writePage<K, V, W>(out: ByteWriter, page: Page<K, V, W>): void {
  const { keyCount, length, vals, timeOf } = page;
  const weights = page.weights === ONES as Column ? null : page.weights;
  out.u8((vals ? VALS : 0) | (timeOf ? TIMES : 0) | (weights ? WEIGHTS : 0));
  out.uint(keyCount);
  out.uint(page.timeIndex);
  writeColumn(out, page.offsets, keyCount + 1);
  writeColumn(out, page.prefixes, keyCount);
  writeColumn(out, page.keys, keyCount);
  for (const column of [vals, timeOf, weights]) if (column) writeColumn(out, column, length);
}

/** Reads a page from bytes that have passed their checksum. It shares nothing with them. */
export function readPage<K, V, W>(bytes: Uint8Array): Page<K, V, W> {
  const input = new ByteReader(bytes, "a spilled page");
  const flags = input.u8(), keyCount = input.count(), timeIndex = input.uint();
  const column = <X>(length: number) => readColumn(input, length) as Column<X>;
  const offsets = column<number>(keyCount + 1), length = offsets[keyCount];
  if (!Number.isInteger(length) || length < keyCount) throw input.error("it has too few rows");
  const page = new Page<K, V, W>(
    keyCount,
    column(keyCount),
    column(keyCount),
    offsets,
    flags & VALS ? column(length) : null,
    flags & TIMES ? column(length) : null,
    timeIndex,
    flags & WEIGHTS ? column(length) : ONES as Column<W>,
  );
  if (length > page.weights.length) throw input.error("it has too few weights");
  input.end();
  return page;
}
