/**
 * The writing end of a file of frames.
 *
 * Invariant: everything before `#end` is whole frames and is on disk, and nothing follows it but a
 * seal and zeros or, after a crash, one frame or part of one. When a failure leaves that in doubt,
 * the file closes.
 *
 * @module
 */
import { ByteWriter } from "../codec/writer.ts";
import { runAsync, runSync, syncFolderOf, type Work, writeAll } from "./disk.ts";
import { describe, failure } from "./errors.ts";
import { type Format, frameAt, FrameReader, HEADER, type Position } from "./frames.ts";
import { lock } from "./lock.ts";
import { codeOf, fileSystem } from "./platform.ts";

/** Appends the content of one frame. */
export type Content = (out: ByteWriter) => void;

/**
 * The most zeros that a sealed file writes ahead of short frames. A sync that finds the file's size
 * and blocks unchanged skips the file system's own journal, which is most of its cost.
 */
const ROOM = 1 << 18;

const MOVED = "it has been moved, removed or replaced";

const open = new Set<FrameFile>();

/** Releases this thread's files, before it ends: Bun leaves a finished thread's files open. */
export function releaseFiles(): Promise<unknown> {
  return Promise.allSettled([...open].map((file) => file.release()));
}

/** A locked file of frames. Its work is done through `now` or `later`, one piece at a time. */
export class FrameFile {
  /** Whether it can still be written. */
  isOpen = true;
  #end: Position;
  /** The descriptor, or -1 while the file is being replaced. */
  #file = -1;
  #inode = 0;
  /** The size of the file, with its seal and zeros. */
  #length = 0;
  /** The seal that it last wrote, if that is known to be there. */
  #seal: Uint8Array | undefined;
  // Buffers to reuse, since making them costs a small commit as much as a system call.
  #out = new ByteWriter();
  readonly #sealOut = new ByteWriter(HEADER);
  /** Settles when all work asked for so far is over. */
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;
  /** How many pieces of work have failed. Those queued behind a failure fail too. */
  #failures = 0;
  #releasing = false;
  #closedBy: Error | undefined;
  readonly #real: string;
  readonly #unlock: () => void;

  private constructor(
    readonly path: string,
    readonly format: Format,
    real: string,
    unlock: () => void,
  ) {
    this.#real = real;
    this.#unlock = unlock;
    this.#end = this.#first;
    open.add(this);
  }

  /** Opens `path` with the flags of `fs.open`, has `read` take every frame, and drops a torn one. */
  static async open(
    path: string,
    flags: string,
    format: Format,
    read: (frames: FrameReader) => Work,
  ): Promise<FrameFile> {
    const fs = fileSystem();
    fs.closeSync(fs.openSync(path, flags));
    // Every name of the file shares one lock. The file is opened again under it, since the writer
    // before may have replaced it by compacting.
    const real = fs.realpathSync(path);
    const file = new FrameFile(path, format, real, await lock(real));
    await runAsync(file.#orClose(file.#recover(read)));
    return file;
  }

  /** How many bytes its frames end at. */
  get size(): number {
    return this.#end.offset;
  }

  /** Whether work given to `later` is not over. */
  get busy(): boolean {
    return this.#queued > 0;
  }

  /** Does `work`, blocking. An error says that `action` failed. */
  now(action: string, work: () => Work): void {
    if (!this.busy) return runSync(this.#attempt(action, work));
    const cause = new Error("an asynchronous commit is still being written");
    throw failure(action, this.format, this.path, cause);
  }

  /** Does `work` after all that was asked for before, unless some of that fails and leaves a gap. */
  later(action: string, work: () => Work): Promise<void> {
    const attempt = this.#attempt(action, work);
    const result = this.#queue.then(() => runAsync(attempt)).finally(() => {
      if (--this.#queued === 0 && this.#releasing) this.close();
    });
    this.#queued++;
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Closes it: at once if it is not busy, and else after the work asked for. */
  async release(): Promise<void> {
    this.#releasing = true;
    if (this.busy) await this.#queue;
    this.close();
  }

  /** Has `read` take every frame from the start. */
  *read<R>(read: (frames: FrameReader) => Work<R>): Work<R> {
    this.#requireUntouched();
    const frames = this.#frames(), result = yield* read(frames);
    if (frames.position.offset !== this.size) throw frames.damage("its last frame is damaged");
    return result;
  }

  /** Adds a frame and syncs it. If it cannot be written, as on a full disk, nothing is added. */
  *append(content: Content): Work {
    const { sealed } = this.format, start = this.size, seal = this.#seal;
    const [bytes, end] = frameAt(this.#end, content, this.#out);
    if (bytes.length > ROOM) this.#out = new ByteWriter();
    // Asking for a file's times makes Linux record those of the next write exactly, which costs half
    // as much again as the sync. So where it can, it looks for its seal, and then for its frame.
    if (!seal || !holds(this.#file, seal, start)) {
      this.#requireUntouched(seal !== undefined);
    }
    let written = false, named = true;
    try {
      yield* writeAll(this.#file, bytes, start);
      this.#length = Math.max(this.#length, end.offset);
      if (sealed && this.#length < end.offset + HEADER) {
        const room = bytes.length < ROOM / 4 ? Math.min(4 * end.offset, ROOM) : HEADER;
        yield* writeAll(this.#file, new Uint8Array(room), end.offset);
        this.#length = end.offset + room;
      }
      written = true;
      yield ["fdatasync", this.#file];
      if (sealed) named = holdsByName(this.#real, bytes, start);
      if (!named) throw new Error(MOVED);
    } catch (error) {
      // A second sync may report success for pages that the first one lost, so the frame is taken
      // back. A journal's whole frame stays for `open` to settle, since a follower may have it.
      if (written && !sealed) this.close(error);
      else yield* this.#orClose(this.#dropTail());
      if (!named) this.close(error);
      throw error;
    }
    this.#end = end;
    try {
      if (sealed) yield* this.#writeSeal();
    } catch {
      // The frame is on disk, and the next one will vouch for it.
    }
  }

  /** Replaces every frame by those that `write` adds. A crash leaves the old file or the new. */
  *replace(write: (add: (content: Content) => Work) => Work): Work {
    const fs = fileSystem(), draft = this.#draft;
    let end;
    try {
      end = yield* this.#writeDraft(write);
      this.#requireUntouched();
      // Windows refuses to rename over a file that is open.
      this.#closeDescriptor();
      yield ["rename", draft, this.#real];
    } catch (error) {
      if (this.isOpen && this.#file < 0) yield* this.#orClose(this.#reopen());
      if (this.isOpen) fs.rmSync(draft, { force: true });
      throw error;
    }
    this.#end = end;
    this.#seal = undefined;
    yield* this.#orClose(this.#reopen());
  }

  /** Closes the file and releases the lock. */
  close(cause?: unknown): void {
    if (!open.delete(this)) return;
    this.isOpen = false;
    this.#closedBy = cause as Error | undefined;
    try {
      this.#closeDescriptor();
    } finally {
      this.#unlock();
    }
  }

  get #first(): Position {
    return { offset: this.format.signature.length, checksum: 0 };
  }

  get #draft(): string {
    return `${this.#real}.compacting`;
  }

  #frames(): FrameReader {
    return new FrameReader(this.#file, this.format, describe(this.format, this.path));
  }

  // Default arguments are taken at the call, and the body runs when its turn comes.
  *#attempt(
    action: string,
    work: () => Work,
    failures = this.#failures,
    late = this.#releasing,
  ): Work {
    try {
      if (!this.isOpen || late) {
        const why = this.#closedBy ? `, after this failure: ${this.#closedBy.message}` : "";
        throw new Error(`its file has been released${why}`);
      }
      if (this.#failures > failures) throw new Error("an operation before this one failed");
      yield* work();
    } catch (error) {
      this.#failures++;
      throw failure(action, this.format, this.path, error);
    }
  }

  *#recover(read: (frames: FrameReader) => Work): Work {
    const fs = fileSystem(), { signature, sealed } = this.format;
    this.#openDescriptor();
    const frames = this.#frames();
    yield* read(frames);
    if (frames.position.offset > 0) this.#end = frames.position;
    // The writer before may have died before its last sync, or seen that fail. Linux then serves the
    // bytes from memory and never tries them again, so they are written again.
    const doubtful = frames.position.offset > 0 ? frames.unsealed : signature;
    yield* writeAll(this.#file, doubtful, this.size - doubtful.length);
    if (sealed && doubtful.length > 0) yield ["fdatasync", this.#file];
    yield* this.#dropTail();
    fs.rmSync(this.#draft, { force: true });
    yield* syncFolderOf(this.#real);
  }

  /** Leaves only a seal after the last frame, for good, so that no later frame mixes with a torn one. */
  *#dropTail(): Work {
    const { sealed } = this.format, length = this.size + (sealed ? HEADER : 0);
    if (sealed) yield* this.#writeSeal();
    fileSystem().ftruncateSync(this.#file, this.#length = length);
    yield ["fsync", this.#file];
  }

  *#writeSeal(): Work {
    this.#seal = undefined;
    const [seal] = frameAt(this.#end, nothing, this.#sealOut);
    yield* writeAll(this.#file, seal, this.size);
    this.#seal = seal;
  }

  *#writeDraft(write: (add: (content: Content) => Work) => Work): Work<Position> {
    const fs = fileSystem(), mode = fs.fstatSync(this.#file).mode & 0o777;
    fs.rmSync(this.#draft, { force: true });
    const file = fs.openSync(this.#draft, "wx", mode);
    let end = this.#first;
    try {
      fs.fchmodSync(file, mode);
      yield* writeAll(file, this.format.signature, 0);
      yield* write(function* (content) {
        const [bytes, next] = frameAt(end, content);
        yield* writeAll(file, bytes, end.offset);
        end = next;
      });
      if (this.format.sealed) yield* writeAll(file, frameAt(end, nothing)[0], end.offset);
      yield ["fsync", file];
    } finally {
      fs.closeSync(file);
    }
    return end;
  }

  *#reopen(): Work {
    this.#openDescriptor();
    yield* syncFolderOf(this.#real);
  }

  #openDescriptor(): void {
    this.#file = fileSystem().openSync(this.#real, "r+");
    const { ino, size } = fileSystem().fstatSync(this.#file);
    this.#inode = ino;
    this.#length = size;
  }

  #closeDescriptor(): void {
    const file = this.#file;
    this.#file = -1;
    if (file >= 0) fileSystem().closeSync(file);
  }

  // The lock goes by name, so it cannot keep out a writer that has the file under another.
  #requireUntouched(changed = false): void {
    const named = fileSystem().statSync(this.#real, { throwIfNoEntry: false });
    const isOurs = named?.ino === this.#inode;
    if (isOurs && named.size === this.#length && !changed) return;
    const error = new Error(isOurs ? "another program has changed it" : MOVED);
    this.close(error);
    throw error;
  }

  *#orClose(work: Work): Work {
    try {
      yield* work;
    } catch (error) {
      this.close(error);
      throw error;
    }
  }
}

function nothing(): void {}

const found = /* @__PURE__ */ new Uint8Array(HEADER);

/** Whether a file has the header of `frame` at `offset`. */
function holds(file: number, frame: Uint8Array, offset: number): boolean {
  let same = 0;
  const count = fileSystem().readSync(file, found, 0, HEADER, offset);
  while (same < count && found[same] === frame[same]) same++;
  return same === HEADER;
}

function holdsByName(path: string, frame: Uint8Array, offset: number): boolean {
  let file;
  try {
    return holds(file = fileSystem().openSync(path, "r"), frame, offset);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  } finally {
    if (file !== undefined) fileSystem().closeSync(file);
  }
}
