/** Web Streams plumbing. Nothing here reads ahead, so back-pressure reaches the source. */
import { ByteWriter } from "../codec/writer.ts";
import { streamOf } from "../../operators/views/listeners.ts";

/** A pair for `pipeThrough` that runs a generator. Errors and cancellation travel both ways. */
export function transform<A, B>(
  logic: (next: () => Promise<A | undefined>) => AsyncGenerator<B, void>,
): ReadableWritablePair<B, A> {
  const { writable, readable } = new TransformStream<A, A>();
  const reader = readable.getReader();
  // Cancelling a source that has failed rejects with an error that is already on its way.
  const stop = (reason: unknown) => reader.cancel(reason).catch(() => {});
  async function* run() {
    try {
      yield* logic(async () => (await reader.read()).value);
    } catch (error) {
      await stop(error);
      throw error;
    }
  }
  return { writable, readable: streamOf(run(), stop) };
}

const NEWLINE = 10;

/** Cuts chunks of any size into the pieces that a format asks for. */
export class Chunks {
  /** How many bytes have been taken. */
  offset = 0;
  #chunk: Uint8Array = new Uint8Array(0);
  readonly #next: () => Promise<Uint8Array | undefined>;

  constructor(next: () => Promise<Uint8Array | undefined>) {
    this.#next = next;
  }

  /** The next `count` bytes, or fewer if the input ends. */
  take(count: number): Promise<Uint8Array> {
    return this.#gather(count, () => 0);
  }

  /** The bytes through the next newline, or to the end of the input; at most `limit` of them. */
  line(limit: number): Promise<Uint8Array> {
    return this.#gather(limit, (chunk) => chunk.indexOf(NEWLINE) + 1);
  }

  // The buffer grows as bytes arrive, so a false length allocates nothing.
  async #gather(limit: number, endIn: (chunk: Uint8Array) => number): Promise<Uint8Array> {
    let gathered: ByteWriter | undefined;
    while (true) {
      const end = endIn(this.#chunk);
      const piece = this.#chunk.subarray(0, Math.min(limit, end || Infinity));
      this.#chunk = this.#chunk.subarray(piece.length);
      this.offset += piece.length;
      limit -= piece.length;
      const whole = limit === 0 || end > 0;
      if (whole && !gathered) return piece;
      if (piece.length > 0) (gathered ??= new ByteWriter()).raw(piece);
      const chunk = whole ? undefined : await this.#next();
      if (chunk === undefined) return gathered?.written() ?? piece;
      if (!(chunk instanceof Uint8Array)) {
        throw new TypeError(`Cannot decode a stream: it gave a ${typeof chunk}, not a Uint8Array`);
      }
      this.#chunk = chunk;
    }
  }
}
