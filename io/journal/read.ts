import type { FileHandle } from "node:fs/promises";
import { requireOptions } from "../../data/options.ts";
import type { Lattice } from "../../lattice/lattice.ts";
import { MutableAntichain } from "../../lattice/mutable_antichain.ts";
import { equals, show } from "../../data/values/mod.ts";
import { type CaptureMessage, type Domains, frontierOf, withDefaults } from "../capture/message.ts";
import { streamOf } from "../../operators/views/listeners.ts";
import type { ByteReader } from "../codec/reader.ts";
import { runAsync } from "./disk.ts";
import { JOURNAL, readBatches, readUpper } from "./entry.ts";
import { describe, failure } from "./errors.ts";
import { FrameReader } from "./frames.ts";
import { fileSystem } from "./platform.ts";

/** Settings of {@linkcode readJournal}. */
export interface ReadJournalOptions<T> extends Pick<Domains<T, never>, "lattice"> {
  /** Whether to wait for appends, through pauses and crashes, until the journal is closed. */
  readonly follow?: boolean;
  /** Milliseconds between looks at a followed journal that has nothing new. Default: 20. */
  readonly pollInterval?: number;
}

/** The messages of a journal. */
export interface JournalStream<D, T, W> extends ReadableStream<CaptureMessage<D, T, W>> {
  /**
   * How the file ended, once the stream has: "closed" for good, "paused" by its writer, or "cut"
   * with neither mark, as when the writer crashed or is still running.
   */
  readonly ending: "closed" | "paused" | "cut" | undefined;
}

/**
 * Reads a journal as a capture: for each append, its updates and then its statement. A cut file
 * gives its whole appends and leaves the rest incomplete. Damage fails the stream with a
 * `DecodeError` that has the offset. Readers take no lock.
 */
export function readJournal<D, T = number, W = number>(
  path: string,
  options: ReadJournalOptions<T> = {},
): JournalStream<D, T, W> {
  requireOptions("read a journal", options, ["follow", "pollInterval", "lattice", "weights"]);
  const reading = new Reading<D, T, W>(path, options);
  const stream = streamOf(reading.messages(), () => reading.cancel());
  const ending = { get: () => reading.ending };
  return Object.defineProperty(stream, "ending", ending) as JournalStream<D, T, W>;
}

class Reading<D, T, W> {
  ending: JournalStream<D, T, W>["ending"];
  #frontier: readonly T[];
  #paused = false;
  #cancelled = false;
  #wake = () => {};
  readonly #lattice: Lattice<T>;

  constructor(readonly path: string, readonly options: ReadJournalOptions<T>) {
    this.#lattice = withDefaults(options).lattice;
    this.#frontier = frontierOf(this.#lattice);
  }

  cancel(): void {
    this.#cancelled = true;
    this.#wake();
  }

  async *messages(): AsyncGenerator<CaptureMessage<D, T, W>, void> {
    try {
      for (let reopened = false; !this.ending && !this.#cancelled; reopened = true) {
        const file = await fileSystem().promises.open(this.path);
        try {
          yield* this.#fromFile(file, reopened);
        } finally {
          await file.close();
        }
      }
    } catch (error) {
      throw failure("read", JOURNAL, this.path, error);
    }
  }

  /** Reads until the journal ends, or until compaction has put another file in this one's place. */
  async *#fromFile(file: FileHandle, reopened: boolean): AsyncGenerator<CaptureMessage<D, T, W>> {
    const frames = new FrameReader(file.fd, JOURNAL, describe(JOURNAL, this.path));
    if (reopened) this.#skipSummary(await runAsync(frames.next()));
    while (!this.#cancelled) {
      // Asked before reading, since nothing is added to a file that has been replaced.
      const replaced = this.options.follow && await this.#isReplaced(file);
      for (let content; (content = await runAsync(frames.next()));) yield* this.#fromFrame(content);
      if (this.#frontier.length === 0) {
        if (frames.cut) throw frames.damage("bytes follow its closing frame");
        this.ending = "closed";
      } else if (!this.options.follow) this.ending = this.#paused && !frames.cut ? "paused" : "cut";
      if (this.ending || replaced || this.#cancelled) return;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, this.options.pollInterval ?? 20);
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
  }

  *#fromFrame(content: ByteReader): Generator<CaptureMessage<D, T, W>> {
    const upper = readUpper<T>(content), lower = this.#frontier;
    this.#paused = upper === undefined;
    if (upper === undefined) return;
    this.#frontier = frontierOf(this.#lattice, upper);
    const tally = new MutableAntichain(this.#lattice);
    for (const updates of readBatches<D, T, W>(content)) {
      for (const time of updates.times) this.#lattice.validate?.(time);
      if (updates.timeOf === null) tally.add(updates.times[0], updates.length);
      else for (let i = 0; i < updates.length; i++) tally.add(updates.time(i), 1);
      yield { kind: "updates", updates };
    }
    yield { kind: "progress", lower, upper, counts: tally.entries() };
  }

  /** A compacted file opens with the sum of what has just been read from the one before. */
  #skipSummary(content: ByteReader | undefined): void {
    if (content && equals(readUpper(content), this.#frontier)) return;
    throw new Error(
      `it was compacted or replaced beyond ${show(this.#frontier)}, where this reader is`,
    );
  }

  async #isReplaced(file: FileHandle): Promise<boolean> {
    return (await fileSystem().promises.stat(this.path)).ino !== (await file.stat()).ino;
  }
}
