/**
 * The framing of the `columnar` crate: a table of where each slice ends, as 64-bit words, and then
 * the slices, each padded to a whole word. Views are in the host's byte order, which is
 * little-endian wherever Deno, Bun and browsers run.
 *
 * @module
 */
import { DecodeError } from "../codec/reader.ts";

const pad = (length: number) => Math.ceil(length / 8) * 8;

/** The 64-bit word at `index` of a column seen as halves; past 2^53 it is rounded. */
export function wordAt(halves: Uint32Array, index: number): number {
  const high = halves[2 * index + 1];
  return high === 0 ? halves[2 * index] : high * 2 ** 32 + halves[2 * index];
}

/** Safe integers as 64-bit words, seen as halves. */
export function toWords(numbers: ArrayLike<number>): Uint32Array {
  const halves = new Uint32Array(2 * numbers.length);
  for (let i = 0; i < numbers.length; i++) {
    const n = halves[2 * i] = numbers[i];
    if (n >>> 0 !== n) halves[2 * i + 1] = Math.floor(n / 2 ** 32);
  }
  return halves;
}

/** The bytes of a view, not copied. */
export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** How many bytes `frame` writes. */
export function framedLength(slices: readonly ArrayBufferView[]): number {
  return slices.reduce((sum, slice) => sum + 8 + pad(slice.byteLength), 8);
}

/** Writes a word at a multiple of eight. */
export function putWord(target: DataView, at: number, word: number): void {
  target.setUint32(at, word, true);
  target.setUint32(at + 4, word / 2 ** 32, true);
}

/** Writes slices at `start`. */
export function frame(slices: readonly ArrayBufferView[], target: DataView, start: number): void {
  const bytes = bytesOf(target);
  let at = 8 + 8 * slices.length;
  putWord(target, start, at);
  slices.forEach((slice, i) => {
    const end = at + slice.byteLength;
    putWord(target, start + 8 + 8 * i, end);
    bytes.set(bytesOf(slice), start + at);
    for (at = end; at % 8 !== 0; at++) bytes[start + at] = 0;
  });
}

/** @internal A constructor of typed arrays. */
export interface ArrayType<A> {
  /** A view of `buffer`. */
  new (buffer: ArrayBuffer, byteOffset: number, length: number): A;
  /** The width of an element. */
  readonly BYTES_PER_ELEMENT: number;
}

/** @internal Hands out the slices of one framed column in order, as checked views. */
export class SliceReader {
  readonly #bytes: Uint8Array;
  readonly #table: Uint32Array;
  readonly #what: string;
  readonly #base: number;
  readonly #maxLength: number;
  #next = 1;
  // Where the slice last handed out starts.
  #at = 0;

  /** `bytes` start on a word. Errors call them `what`, and count offsets from `base`. */
  constructor(bytes: Uint8Array, what: string, base: number, maxLength: number) {
    this.#bytes = bytes;
    this.#what = what;
    this.#base = base;
    this.#maxLength = maxLength;
    const halves = new Uint32Array(
      bytes.buffer,
      bytes.byteOffset,
      2 * Math.floor(bytes.length / 8),
    );
    const size = wordAt(halves, 0);
    if (!(size >= 8 && size <= bytes.length && size % 8 === 0)) {
      throw this.error(`its table of slices does not fit its ${bytes.length} bytes`);
    }
    this.#table = halves.subarray(0, size / 4);
  }

  /** An error for a problem in the slice last handed out. */
  error(problem: string, options?: ErrorOptions): DecodeError {
    return new DecodeError(this.#what, problem, this.#base + this.#at, options);
  }

  /** The next slice, which must hold whole items of `width` bytes. */
  next<A>(type: ArrayType<A>, width: number = type.BYTES_PER_ELEMENT): A {
    const table = this.#table, index = this.#next++, { buffer, byteOffset, length } = this.#bytes;
    if (2 * index >= table.length) throw this.error("it has fewer slices than its type");
    const start = this.#at = pad(wordAt(table, index - 1)), end = wordAt(table, index);
    if (end < start || end > length) {
      throw this.error(`a slice from ${start} to ${end} does not fit its ${length} bytes`);
    }
    const size = end - start;
    if (size % width !== 0) throw this.error(`${size} bytes are not items of ${width} bytes each`);
    return new type(buffer as ArrayBuffer, byteOffset + start, size / type.BYTES_PER_ELEMENT);
  }

  /** The next slice, which must be `count` words, seen as halves. */
  words(count: number): Uint32Array {
    const halves = this.next(Uint32Array, 8);
    if (halves.length === 2 * count) return halves;
    throw this.error(`a slice has ${halves.length / 2} words where ${count} are needed`);
  }

  /** Checks a count of items that take no bytes of their own against the limit. */
  limit(length: number): number {
    if (length <= this.#maxLength) return length;
    throw this.error(`${length} items are past the limit of ${this.#maxLength}`);
  }

  /** Throws unless every slice has been handed out, and they fill the bytes. */
  end(): void {
    const table = this.#table, count = table.length / 2;
    if (this.#next < count) throw this.error("it has more slices than its type");
    const left = this.#bytes.length - pad(wordAt(table, count - 1));
    if (left !== 0) throw this.error(`its slices and its length differ by ${left} bytes`);
  }
}
