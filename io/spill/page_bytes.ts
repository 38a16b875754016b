/** A page as bytes. They last no longer than their process, so they carry no version. */
import type { Column } from "../../data/columns/column.ts";
import { Page } from "../../trace/page.ts";
import { Cells, writeCells } from "../codec/cells.ts";
import { readColumn, writeColumn } from "../codec/column.ts";
import { ByteReader } from "../codec/reader.ts";
import type { ByteWriter } from "../codec/writer.ts";

// Which columns follow the cells.
const KEYS = 1, VALS = 2, WEIGHTS = 4;

/**
 * A page that has been read back. Its keys and values stay as bytes, in the buffer of its cells: a
 * lookup decodes only the rows that it finds, and what a merge decodes dies young.
 */
class EncodedPage<K, V, W> extends Page<K, V, W> {
  readonly #keys: Cells<K> | null;
  readonly #vals: Cells<V> | null;

  constructor(
    { keyCount, fields, cells }: Page<K, V, W>,
    keys: Cells<K> | null,
    vals: Cells<V> | null,
    weights: Column<W> | null,
  ) {
    super(keyCount, fields, cells, keys && keys.column(), vals && vals.column(), weights);
    this.#keys = keys;
    this.#vals = vals;
  }

  override key(index: number): K {
    return this.#keys === null ? super.key(index) : this.#keys.get(index);
  }

  override value(row: number): V {
    return this.#vals === null ? super.value(row) : this.#vals.get(row);
  }
}

/** Appends a page that a builder has made, to a writer that is empty. */
export function writePage<K, V, W>(out: ByteWriter, page: Page<K, V, W>): void {
  const { keyCount, length, cells, keys, vals, weights } = page;
  out.u32(cells.length);
  out.raw(new Uint8Array(cells.buffer, cells.byteOffset, cells.byteLength));
  out.u8((keys ? KEYS : 0) | (vals ? VALS : 0) | (weights ? WEIGHTS : 0));
  out.u8(page.fields);
  out.uint(keyCount);
  if (keys) writeCells(out, keys, keyCount);
  if (vals) writeCells(out, vals, length);
  if (weights) writeColumn(out, weights, length);
}

/** Reads a page from bytes that have passed their checksum. It shares nothing with them. */
export function readPage<K, V, W>(bytes: Uint8Array): Page<K, V, W> {
  const own = new Uint8Array(bytes), input = new ByteReader(own, "a spilled page");
  const size = input.u32(), cells = new Int32Array(own.buffer, input.skip(4 * size), size);
  const columns = input.u8(), fields = input.u8(), keyCount = input.uint();
  const bare = new Page<K, V, W>(keyCount, fields, cells, null, null, null), { length } = bare;
  if (!(length >= keyCount && length <= bytes.length)) throw input.error("its rows do not fit");
  const keys = columns & KEYS ? new Cells<K>(input, keyCount) : null;
  const vals = columns & VALS ? new Cells<V>(input, length) : null;
  const weights = columns & WEIGHTS ? readColumn(input, length) as Column<W> : null;
  input.end();
  return columns === 0 ? bare : new EncodedPage(bare, keys, vals, weights);
}
