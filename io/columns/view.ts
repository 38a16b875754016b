import { show } from "../../data/values/mod.ts";
import { bytesOf, type SliceReader } from "./slices.ts";

/** Values of one type, as immutable slices of bytes. */
export interface ColumnView<X> {
  /** How many values it has. */
  readonly length: number;
  /** Its bytes, in the order that they are stored. */
  readonly slices: readonly ArrayBufferView[];
  /** The value at a position below `length`. */
  get(index: number): X;
  /** Orders the values at two positions as Rust does, without making them. */
  compare(a: number, b: number): number;
  /** The values at `positions`, in that order. */
  select(positions: Int32Array): ColumnView<X>;
  /** Its values followed by those of other columns of its type. */
  concat(others: readonly ColumnView<X>[]): ColumnView<X>;
}

/** How values of one type are laid out in columns. */
export interface ColumnType<X, C extends ColumnView<X> = ColumnView<X>> {
  /** A column of `values`. It throws on one that is not of the type. */
  from(values: ArrayLike<X>): C;
  /** Takes the type's slices from `input` and checks them, so that every `get` is safe. */
  read(input: SliceReader): C;
}

/** The error for a value that a column cannot hold. */
export function unfit(value: unknown, type: string): TypeError {
  return new TypeError(`Cannot put ${show(value)} in a column: it is not ${type}`);
}

/** The bytes of `parts`, one after another. */
export function joinBytes(parts: readonly ArrayBufferView[]): ArrayBuffer {
  const all = new Uint8Array(parts.reduce((sum, part) => sum + part.byteLength, 0));
  let at = 0;
  for (const part of parts) {
    all.set(bytesOf(part), at);
    at += part.byteLength;
  }
  return all.buffer;
}

/** The values of a column, as an array. */
export function valuesOf<X>(column: ColumnView<X>): X[] {
  return Array.from({ length: column.length }, (_, i) => column.get(i));
}

/** The positions from `start` up to `end`. */
export function range(start: number, end: number): Int32Array {
  const positions = new Int32Array(end - start);
  for (let i = 0; i < positions.length; i++) positions[i] = start + i;
  return positions;
}
