/**
 * Bytes on their way into a ring, in order. Invariant: the ring holds the oldest, then `#chunks`,
 * then the file; so once anything is in the file, new bytes go there too.
 *
 * @module
 */
import type { Ring } from "./ring.ts";
import { openScratchFile, type ScratchFile } from "../spill/file.ts";

const READ_BYTES = 1 << 18;

/** Where a backlog goes once it has `after` bytes in memory. */
export interface Spill {
  readonly directory: string;
  readonly after: number;
}

export class Backlog implements Disposable {
  /** How many bytes wait in memory. */
  inMemory = 0;
  readonly #ring: Ring;
  readonly #spill: Spill | undefined;
  readonly #chunks: Uint8Array[] = [];
  #file: ScratchFile | undefined = undefined;
  #start = 0;
  #end = 0;

  constructor(ring: Ring, spill?: Spill) {
    this.#ring = ring;
    this.#spill = spill;
  }

  /** How many bytes wait, in memory or on disk. */
  get size(): number {
    return this.inMemory + this.#end - this.#start;
  }

  /** Adds bytes, and keeps no reference to them. */
  push(bytes: Uint8Array): void {
    const written = this.size === 0 ? this.#ring.write(bytes) : 0;
    if (written === bytes.length) return;
    const rest = bytes.subarray(written), spill = this.#spill;
    if (spill && (this.#end > 0 || this.inMemory >= spill.after)) this.#append(rest, spill);
    else this.#keep(rest.slice());
  }

  /** Moves what fits into the ring. */
  pump(): void {
    const chunks = this.#chunks;
    while (this.size > 0) {
      if (chunks.length === 0) this.#readBack();
      const written = this.#ring.write(chunks[0]);
      this.inMemory -= written;
      if (written < chunks[0].length) return void (chunks[0] = chunks[0].subarray(written));
      chunks.shift();
    }
  }

  [Symbol.dispose](): void {
    this.#file?.close();
    this.#file = undefined;
    this.#chunks.length = this.inMemory = 0;
    this.#start = this.#end = 0;
  }

  #keep(bytes: Uint8Array): void {
    this.#chunks.push(bytes);
    this.inMemory += bytes.length;
  }

  #append(bytes: Uint8Array, { directory }: Spill): void {
    const file = this.#file ??= openScratchFile(directory);
    for (let at = 0; at < bytes.length;) at += file.write(bytes.subarray(at), this.#end + at);
    this.#end += bytes.length;
  }

  #readBack(): void {
    const bytes = new Uint8Array(Math.min(READ_BYTES, this.#end - this.#start));
    const count = this.#file!.read(bytes, this.#start);
    if (count === 0) throw new Error("the file of its backlog was cut short");
    this.#keep(bytes.subarray(0, count));
    if ((this.#start += count) < this.#end) return;
    this.#file!.truncate(0);
    this.#start = this.#end = 0;
  }
}
