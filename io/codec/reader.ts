const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

// Text up to this long is cheaper to build from its codes, of which each length has an array.
const SHORT_TEXT = 40;
const CODES = /* @__PURE__ */ Array.from(
  { length: SHORT_TEXT + 1 },
  (_, length) => Array<number>(length).fill(0),
);

/** Bytes that are cut short, damaged or of another format. */
export class DecodeError extends Error {
  /** Always "DecodeError". */
  override readonly name = "DecodeError";

  /** `what` names the thing being read, and `offset` is where in it the `problem` was found. */
  constructor(what: string, problem: string, readonly offset: number, options?: ErrorOptions) {
    super(`Cannot read ${what}: ${problem} at byte ${offset}`, options);
  }
}

/** Gives values in place of the instances that cannot be made. */
export interface StandIns {
  /** How many it has given. */
  readonly count: number;
  /** The value for the `data` of the class `name`, whose reading would throw `error`. */
  replace(name: string, data: unknown, error: DecodeError): unknown;
}

/** @internal Reads what a `ByteWriter` wrote. Every read is checked, and throws a `DecodeError`. */
export class ByteReader {
  /** The offset of the next byte to read. */
  offset = 0;
  /** All of the bytes, for reading what `skip` stepped over. */
  readonly view: DataView;
  /** @ignore */
  standIns: StandIns | undefined = undefined;
  readonly #bytes: Uint8Array;
  readonly #what: string;
  readonly #base: number;

  /** Errors call the input `what`, and count offsets as if it began at `base`. */
  constructor(bytes: Uint8Array, what = "encoded data", base = 0) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#bytes = bytes;
    this.#what = what;
    this.#base = base;
  }

  /** How many bytes are left. */
  get remaining(): number {
    return this.#bytes.length - this.offset;
  }

  /** An error for a problem found at the current offset. */
  error(problem: string, options?: ErrorOptions): DecodeError {
    return new DecodeError(this.#what, problem, this.#base + this.offset, options);
  }

  /** Steps over `count` bytes and returns their offset. */
  skip(count: number): number {
    const at = this.offset;
    if (count > this.#bytes.length - at) throw this.#short(count);
    this.offset = at + count;
    return at;
  }

  /** Reads one byte. */
  u8(): number {
    return this.#bytes[this.skip(1)];
  }

  /** Reads an unsigned 32-bit integer. */
  u32(): number {
    return this.view.getUint32(this.skip(4), true);
  }

  /** Reads any number. */
  f64(): number {
    return this.view.getFloat64(this.skip(8), true);
  }

  /** Reads a safe integer that is not negative. */
  uint(): number {
    let byte = this.u8();
    let n = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.u8();
      n += (byte & 127) * scale;
      if (scale > 2 ** 49 || n > Number.MAX_SAFE_INTEGER) {
        throw this.error("an integer is too long");
      }
    }
    return n;
  }

  /** Reads a count of things that each take at least a byte, so that it is safe to allocate. */
  count(): number {
    const count = this.uint();
    if (count > this.remaining) throw this.#short(count);
    return count;
  }

  /** Reads `count` bytes, as a view of the input. */
  raw(count: number): Uint8Array {
    return this.#bytes.subarray(this.skip(count), this.offset);
  }

  /** Reads bytes that follow their length, as a view of the input. */
  bytes(): Uint8Array {
    return this.raw(this.uint());
  }

  /** Reads a string. */
  string(): string {
    const head = this.uint();
    return head % 2 === 0 ? this.utf8(head / 2) : this.#utf16((head - 1) / 2);
  }

  /** Steps over a string. */
  skipString(): void {
    const head = this.uint();
    this.skip(head % 2 === 0 ? head / 2 : head - 1);
  }

  /** Reads `count` bytes of UTF-8. */
  utf8(count: number): string {
    const bytes = this.#bytes;
    const start = this.skip(count);
    if (count <= SHORT_TEXT) {
      const codes = CODES[count];
      let seen = 0;
      for (let i = 0; i < count; i++) seen |= codes[i] = bytes[start + i];
      if (seen < 128) return String.fromCharCode.apply(null, codes);
    }
    try {
      return decoder.decode(bytes.subarray(start, start + count));
    } catch (cause) {
      this.offset = start;
      throw this.error("text is not UTF-8", { cause });
    }
  }

  /** Throws unless everything has been read. */
  end(): void {
    if (this.remaining > 0) throw this.error(`${this.remaining} bytes are left over`);
  }

  #utf16(count: number): string {
    const at = this.skip(2 * count);
    const unit = (_: unknown, i: number) =>
      String.fromCharCode(this.view.getUint16(at + 2 * i, true));
    return Array.from({ length: count }, unit).join("");
  }

  #short(count: number): DecodeError {
    return this.error(`${count} bytes are needed but ${this.remaining} are left`);
  }
}
