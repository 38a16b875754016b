import {
  frontierLessEqual,
  isBeyond,
  type Minimal,
  NO_TIMES,
  sameFrontier,
} from "../../lattice/minimal.ts";
import { requireOptions } from "../../data/options.ts";
import { copy, type Frozen, show } from "../../data/values/mod.ts";
import { Updates } from "../../trace/updates.ts";
import { type CaptureMessage, type Domains, frontierOf, withDefaults } from "../capture/message.ts";
import { type Interval, Reassembler } from "../capture/reassembler.ts";
import { readUpdates } from "../codec/updates.ts";
import { summarize } from "./compact.ts";
import type { Work } from "./disk.ts";
import { consolidated, JOURNAL, readUpper, writeInterval, writePause } from "./entry.ts";
import { failure } from "./errors.ts";
import { FrameFile } from "./file.ts";

/**
 * The one writer of a file that holds a collection's history. Each append is checksummed, is on
 * disk before it is acknowledged, and after a crash is there whole or not at all. For inputs that
 * only have to survive a restart, use `persist`.
 *
 * @example
 * ```ts
 * import { Journal } from "@tideline/dataflow/io";
 * import assert from "node:assert/strict";
 *
 * const folder = await Deno.makeTempDir();
 * const first = await Journal.create<string>(`${folder}/words`);
 * await first.append([["tide", 0, 1]], [1]);
 * await first.pause();
 *
 * const second = await Journal.open<string>(`${folder}/words`);
 * assert.deepEqual(second.frontier, [1]);
 * await second.close();
 * await Deno.remove(folder, { recursive: true });
 * ```
 */
export class Journal<D, T = number, W = number> implements AsyncDisposable {
  /** The path that it was created or opened with. */
  readonly path: string;
  readonly #file: FrameFile;
  readonly #domains: Required<Domains<T, W>>;
  #frontier: Minimal<T>;
  #writable: WritableStream<CaptureMessage<D, T, W>> | undefined;

  private constructor(file: FrameFile, domains: Required<Domains<T, W>>, frontier: Minimal<T>) {
    this.path = file.path;
    this.#file = file;
    this.#domains = domains;
    this.#frontier = frontier;
  }

  /** Starts a journal. Rejects if anything is already at `path`. */
  static create<D, T = number, W = number>(
    path: string,
    options: Domains<T, W> = {},
  ): Promise<Journal<D, T, W>> {
    return Journal.#start("create", path, "wx", options);
  }

  /**
   * Carries on with a journal, after its last whole append. Rejects if it is missing, is damaged,
   * has other times or weights or has a live writer, and then leaves it unchanged.
   */
  static open<D, T = number, W = number>(
    path: string,
    options: Domains<T, W> = {},
  ): Promise<Journal<D, T, W>> {
    return Journal.#start("open", path, "r+", options);
  }

  static async #start<D, T, W>(
    action: string,
    path: string,
    flags: string,
    options: Domains<T, W>,
  ) {
    requireOptions(`${action} a journal`, options, ["lattice", "weights"]);
    const domains = withDefaults(options);
    let frontier = frontierOf(domains.lattice), sampled = false;
    try {
      const file = await FrameFile.open(path, flags, JOURNAL, function* (frames) {
        for (let content; (content = yield* frames.next());) {
          frontier = frontierOf(domains.lattice, readUpper<T>(content) ?? frontier);
          if (sampled || content.remaining === 0) continue;
          // Appending weights of another type would leave a file that no reader accepts.
          const { length, weights } = readUpdates<D, T, W>(content);
          if (length > 0) domains.weights.validate?.(weights[0]);
          sampled = true;
        }
      });
      return new Journal<D, T, W>(file, domains, frontier);
    } catch (error) {
      throw failure(action, JOURNAL, path, error);
    }
  }

  /** The least times that are not yet on disk. It is empty once the journal is closed. */
  get frontier(): readonly T[] {
    return this.#frontier;
  }

  /** The size of the file in bytes. */
  get size(): number {
    return this.#file.size;
  }

  /** What its updates add up to, in no particular order: the present records, with their weights. */
  async contents(): Promise<[record: D, weight: W][]> {
    const contents: [D, W][] = [];
    await this.#file.later("read", () => this.#sumInto(contents));
    return contents;
  }

  /**
   * Records all `[record, time, weight]` updates from `frontier` up to the frontier `upper`, and
   * resolves once they are on disk. If it rejects because the disk is full, the journal is as it
   * was and the call can be made again.
   */
  append(
    updates: Iterable<readonly [record: D | Frozen<D>, time: T, weight: W]>,
    upper: readonly T[],
  ): Promise<void> {
    const { lattice, weights } = this.#domains;
    try {
      const rows = Array.from(updates, ([record, time, weight]): [D, T, W] => {
        lattice.validate?.(time);
        weights.validate?.(weight);
        return [copy(record as D), copy(time), copy(weight)];
      });
      const batches = consolidated(this.#domains, Updates.from(lattice, rows));
      return this.#append({ updates: batches, upper: frontierOf(lattice, upper) });
    } catch (error) {
      // Through the queue, so that appends made without waiting for this one fail as well.
      return this.#file.later("append to", () => {
        throw error;
      });
    }
  }

  /**
   * Takes a capture that starts at `frontier`, and appends each interval as it completes. Closing
   * the stream pauses the journal. If the stream fails, the journal is disposed of.
   */
  get writable(): WritableStream<CaptureMessage<D, T, W>> {
    if (this.#writable) return this.#writable;
    const from = this.#frontier;
    const reassembler = new Reassembler<D, T, W>({ ...this.#domains, from });
    const orDispose = (work: Promise<void>) =>
      work.catch(async (error) => {
        await this.dispose();
        throw error;
      });
    const write = async (message: CaptureMessage<D, T, W>) => {
      const interval = reassembler.push(message);
      // Skipping these would lose the data of a program that does not know it has restarted.
      if (message.kind === "updates") this.#requireFrom(from, message.updates);
      if (interval) await this.#append(interval);
    };
    const close = async () => {
      if (!reassembler.hasGap) return await this.pause();
      const gap = `messages are missing from ${show(reassembler.frontier)} on`;
      throw failure("capture to", JOURNAL, this.path, new Error(gap));
    };
    return this.#writable = new WritableStream({
      write: (message) => orDispose(write(message)),
      close: () => orDispose(close()),
      abort: () => this.dispose(),
    });
  }

  /**
   * Replaces the history by its sum, atomically, so that replay time follows live data. The
   * collection is unchanged at every time from `frontier` on.
   */
  compact(): Promise<void> {
    return this.#file.later("compact", () => this.#compact());
  }

  /** Marks a clean stop and releases the file. A later `Journal.open` carries on. */
  pause(): Promise<void> {
    return this.#file.later("pause", () => this.#finish(this.#file.append(writePause)));
  }

  /** Records that the collection never changes again, and releases the file. */
  close(): Promise<void> {
    const last = { updates: [], upper: NO_TIMES };
    return this.#file.later("close", () => this.#finish(this.#write(last)));
  }

  /** Releases the file after any appends under way, with no mark: readers see it as cut short. */
  dispose(): Promise<void> {
    return this.#file.release();
  }

  /** The same as `dispose`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  *#sumInto(contents: [D, W][]): Work {
    const sum = this.#file.read((frames) => summarize<D, T, W>(this.#domains, frames, NO_TIMES));
    for (const updates of yield* sum) {
      for (const [record, , weight] of updates) contents.push([record, weight]);
    }
  }

  *#compact(): Work {
    const { lattice } = this.#domains, upper = this.#frontier;
    if (sameFrontier(lattice, upper, [lattice.minimum])) return;
    const updates = yield* this.#file.read((frames) => summarize(this.#domains, frames, upper));
    yield* this.#file.replace((add) => add((out) => writeInterval(out, { updates, upper })));
  }

  *#finish(mark: Work): Work {
    if (this.#frontier.length > 0) yield* mark;
    this.#file.close();
  }

  #append(interval: Interval<D, T, W>): Promise<void> {
    return this.#file.later("append to", () => this.#write(interval));
  }

  *#write(interval: Interval<D, T, W>): Work {
    const { lattice } = this.#domains, { upper } = interval, lower = this.#frontier;
    if (lower.length === 0) throw new Error("it is closed for good");
    if (!frontierLessEqual(lattice, lower, upper)) {
      throw new RangeError(`it is already at ${show(lower)}, and cannot go back to ${show(upper)}`);
    }
    for (const time of interval.updates.flatMap(({ times }) => times)) {
      if (isBeyond(lattice, lower, time) && !isBeyond(lattice, upper, time)) continue;
      throw new RangeError(`time ${show(time)} is not from ${show(lower)} up to ${show(upper)}`);
    }
    if (sameFrontier(lattice, lower, upper)) return;
    yield* this.#file.append((out) => writeInterval(out, interval));
    this.#frontier = upper;
  }

  #requireFrom(from: Minimal<T>, updates: Updates<D, T, W>): void {
    for (const { times: [time], length } of updates.byTime()) {
      if (length === 0 || isBeyond(this.#domains.lattice, from, time)) continue;
      const cause = `time ${show(time)} is already recorded (capture from the journal's frontier, ${
        show(from)
      })`;
      throw failure("capture to", JOURNAL, this.path, new RangeError(cause));
    }
  }
}
