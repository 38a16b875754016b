/**
 * The bytes of a journal or a store: a signature, then frames. A frame is three little-endian
 * 32-bit words (the content's length, its CRC-32, and the CRC-32 of those two words) and then the
 * content. Each content checksum continues from the one before, so a frame that is lost, repeated
 * or moved is damage.
 *
 * Invariant: a writer syncs a frame before it writes anything after it. So only the last frame can
 * be torn by a crash or a power loss, and a bad frame that something follows is damage. A sealed
 * format follows even its last frame with a seal, which is an empty frame that the next overwrites.
 * In any other, a bad last frame counts as torn only if it has the zeros that a power loss leaves.
 *
 * @module
 */
import type * as Zlib from "node:zlib";
import { ByteReader, DecodeError } from "../codec/reader.ts";
import { checkSignature } from "../codec/signature.ts";
import { ByteWriter } from "../codec/writer.ts";
import { readAll, type Work } from "./disk.ts";
import { fileSystem, host } from "./platform.ts";

/** A kind of file of frames. */
export interface Format {
  /** What errors call it. */
  readonly name: string;
  /** What every such file starts with. */
  readonly signature: Uint8Array;
  /** Whether a seal, and then any number of zeros, follow the last frame. */
  readonly sealed: boolean;
}

/** The most content that one frame may have: 1 GiB. */
export const MAX_FRAME_BYTES = 1_073_741_824;

/** The bytes before a frame's content, and all the bytes of a seal. */
export const HEADER = 12;

const READ_AHEAD = 1 << 20;
const SECTOR = 512;
/** How many zeros in a row are taken for bytes that never reached the disk. */
const HOLE = 8;
const NOTHING = /* @__PURE__ */ new Uint8Array(0);

/** The end of the whole frames so far, and the checksum that the next continues from. */
export interface Position {
  readonly offset: number;
  readonly checksum: number;
}

let zlib: typeof Zlib | undefined;

function crc32(bytes: Uint8Array, previous = 0): number {
  // zlib reads the null pointer of an empty array as a request for the initial value.
  if (bytes.length === 0) return previous;
  return (zlib ??= host().getBuiltinModule("node:zlib")).crc32(bytes, previous);
}

/** The bytes that add a frame at `at`, and where that ends. `write` appends the content. */
export function frameAt(
  at: Position,
  write: (out: ByteWriter) => void,
  out = new ByteWriter(),
): [Uint8Array, Position] {
  out.length = 0;
  out.reserve(HEADER);
  write(out);
  const bytes = out.written(), content = bytes.subarray(HEADER);
  if (content.length > MAX_FRAME_BYTES) {
    throw new RangeError(`it takes ${content.length} bytes, and the limit is ${MAX_FRAME_BYTES}`);
  }
  const checksum = crc32(content, at.checksum);
  out.view.setUint32(0, content.length, true);
  out.view.setUint32(4, checksum, true);
  out.view.setUint32(8, crc32(bytes.subarray(0, 8)), true);
  return [bytes, { offset: at.offset + out.length, checksum }];
}

/** Reads the frames of a file that may still be growing. */
export class FrameReader {
  /** The end of what has been read. */
  position: Position = { offset: 0, checksum: 0 };
  /** Whether bytes followed the last whole frame when `next` last found nothing. */
  cut = false;
  /** The last frame read, or the signature, unless a seal shows that it was synced. */
  unsealed: Uint8Array = NOTHING;
  /** Bytes from `position` on, and whether they reached the end of the file. */
  #window: Uint8Array = NOTHING;
  #atEnd = false;
  readonly #file: number;
  readonly #format: Format;
  readonly #what: string;

  /** Errors call the file `what`. */
  constructor(file: number, format: Format, what: string) {
    this.#file = file;
    this.#format = format;
    this.#what = what;
  }

  /** The content of the next frame, or undefined if no whole one follows yet. */
  *next(): Work<ByteReader | undefined> {
    if (this.position.offset === 0 && !(yield* this.#readSignature())) return this.#stop();
    // A writer that resumes replaces a torn frame, so each look reads the frame from its start.
    for (let fresh = false;; fresh = true) {
      const window = this.#window, size = sizeAt(window, 0);
      if (size > window.length || window.length < HEADER) {
        if (fresh && this.#atEnd) return this.#stop();
        yield* this.#read(size);
        continue;
      }
      const { offset, checksum: previous } = this.position;
      const content = window.subarray(HEADER, size), checksum = wordAt(window, 4);
      const checks = size > 0 && crc32(content, previous) === checksum;
      if (checks && (size > HEADER || !this.#format.sealed)) {
        this.#advance(size, checksum);
        return new ByteReader(content, this.#what, offset + HEADER);
      }
      const followed = this.#isFollowed(size);
      if (!followed && !this.#atEnd && window.length <= 2 * MAX_FRAME_BYTES - READ_AHEAD) {
        yield* this.#read(4 * window.length);
        continue;
      }
      if (followed || !this.#atEnd || !(this.#format.sealed || hasHole(window, offset))) {
        throw this.damage(`a frame${size > 0 ? "" : "'s header"} fails its checksum`);
      }
      if (checks) this.unsealed = NOTHING;
      return this.#stop();
    }
  }

  /** An error for a problem with what comes next. */
  damage(problem: string): DecodeError {
    return new DecodeError(this.#what, problem, this.position.offset);
  }

  *#readSignature(): Work<boolean> {
    const { signature } = this.#format, { length } = signature;
    yield* this.#read(length);
    const window = this.#window;
    // A signature that nothing follows may be torn as well.
    const found = window.length > length ? length : window.findLastIndex(Boolean) + 1;
    checkSignature(window.subarray(0, found), signature, this.#what);
    if (found < length) return false;
    this.#advance(length, 0);
    return true;
  }

  /** Whether anything was written after the bad frame of `size` bytes, or of unknown size. */
  #isFollowed(size: number): boolean {
    const window = this.#window;
    if (size > HEADER) {
      return this.#format.sealed ? window.subarray(size).some(Boolean) : window.length > size;
    }
    for (let at = HEADER; at + HEADER <= window.length; at++) {
      if (wordAt(window, at + 8) !== 0 && sizeAt(window, at) > 0) return true;
    }
    return false;
  }

  *#read(size: number): Work {
    const { offset } = this.position;
    const left = fileSystem().fstatSync(this.#file).size - offset;
    if (left < 0) throw this.damage("the file has shrunk below what was read");
    const length = Math.min(left, Math.max(size, READ_AHEAD), 2 * MAX_FRAME_BYTES - 1);
    this.#window = yield* readAll(this.#file, length, offset);
    this.#atEnd = length === left || this.#window.length < length;
  }

  #advance(size: number, checksum: number): void {
    this.unsealed = this.#window.subarray(0, size);
    this.#window = this.#window.subarray(size);
    this.position = { offset: this.position.offset + size, checksum };
  }

  #stop(): undefined {
    this.cut = this.#window.length > 0 || this.position.offset === 0;
    this.#window = NOTHING;
  }
}

function wordAt(bytes: Uint8Array, at: number): number {
  return (bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24) >>> 0;
}

/** The size of the frame whose header is at `at`, or 0 if there is no header that checks. */
function sizeAt(bytes: Uint8Array, at: number): number {
  const length = wordAt(bytes, at);
  if (at + HEADER > bytes.length || length > MAX_FRAME_BYTES) return 0;
  return crc32(bytes.subarray(at, at + 8)) === wordAt(bytes, at + 8) ? HEADER + length : 0;
}

/** Whether `bytes`, which are at `offset`, have a run of zeros, or only zeros in some sector. */
function hasHole(bytes: Uint8Array, offset: number): boolean {
  for (let i = 0, zeros = 0; i < bytes.length; i++) {
    zeros = bytes[i] === 0 ? zeros + 1 : 0;
    const inSector = (offset + i) % SECTOR + 1,
      ends = inSector === SECTOR || i === bytes.length - 1;
    if (zeros >= HOLE || (ends && zeros >= Math.min(inSector, i + 1))) return true;
  }
  return false;
}
