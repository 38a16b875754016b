/**
 * Named tables in one file, changed by atomic commits.
 *
 * Invariant: the file is a compacted state and then a frame for each commit since. It is rewritten
 * once it has doubled (loads of new keys aside), or half of it is thought to be removed rows. So its size follows live data,
 * and each byte that a commit writes or removes pays for a constant amount of compaction.
 *
 * @module
 */
import { show } from "../../data/values/mod.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { ByteReader, DecodeError } from "../codec/reader.ts";
import { signature } from "../codec/signature.ts";
import { ByteWriter } from "../codec/writer.ts";
import { runSync, type Work } from "../journal/disk.ts";
import { failure } from "../journal/errors.ts";
import { type Content, FrameFile } from "../journal/file.ts";
import type { Format } from "../journal/frames.ts";
import { Catalogue, type StoredTable } from "./catalogue.ts";
import {
  type Change,
  COMMIT,
  readChanges,
  StoredChange,
  SUMMARY,
  SUMMARY_END,
  type TableShape,
  type WeightedBatch,
  writeChange,
} from "./changes.ts";
import { type Contents, keyedContents, weightedContents } from "./contents.ts";
import { Resource } from "../../data/resource.ts";

export type { Batch, Change, TableShape, WeightedBatch } from "./changes.ts";

/** The file of a store. */
export const STORE: Format = {
  name: "store",
  signature: /* @__PURE__ */ signature("TideSto", 1),
  sealed: true,
};

/** Settings of a {@linkcode Store}. */
export interface StoreOptions {
  /** The algebras, beside `integers`, that its tables name. */
  readonly algebras?: readonly Algebra<unknown>[];
  /** The bytes below which a file is left alone, and about those of a compacted frame. */
  readonly slack?: number;
}

/** The one writer of a file of tables. */
export class Store extends Resource {
  readonly #file: FrameFile;
  #catalogue: Catalogue;
  readonly #algebras: readonly Algebra<unknown>[];
  readonly #slack: number;
  /** The tables that its owner has used. The rows of any other may not even decode. */
  readonly #used = new Set<string>();
  /** The size that it waits for after a compaction has failed. */
  #retryAt = 0;
  /** A buffer for whichever commit is first in line. */
  #out = new ByteWriter();

  private constructor(file: FrameFile, catalogue: Catalogue, options: StoreOptions) {
    super();
    this.#file = file;
    this.#catalogue = catalogue;
    this.#algebras = [integers, ...options.algebras ?? []];
    this.#slack = options.slack ?? 1 << 18;
  }

  /** Opens or creates a store. If it is damaged or has a live writer, rejects and changes nothing. */
  static async open(path: string, options: StoreOptions = {}): Promise<Store> {
    let catalogue!: Catalogue;
    try {
      const file = await FrameFile.open(path, "a", STORE, function* (frames) {
        // Decoding, which follows, takes far longer and does not pause either.
        catalogue = runSync(Catalogue.read(frames));
        yield;
      });
      return new Store(file, catalogue, options);
    } catch (error) {
      throw failure("open", STORE, path, error);
    }
  }

  /** Its tables, as of the last commit that is on disk. */
  get tables(): ReadonlyMap<string, Required<TableShape>> {
    return this.#catalogue.tables;
  }

  /** Its notes, likewise. */
  get notes(): ReadonlyMap<string, unknown> {
    return this.#catalogue.notes;
  }

  /** How many bytes its frames take. */
  get size(): number {
    return this.#file.size;
  }

  /** Whether an asynchronous commit is under way. */
  get busy(): boolean {
    return this.#file.busy;
  }

  /**
   * The rows of a table, which the caller may keep. A row of a table with no key may come several
   * times, but none comes whose total is zero. A table is restored once, before the first commit.
   */
  restore(name: string): Iterable<WeightedBatch> {
    const table = this.#catalogue.tables.get(name),
      contents = table && this.#contents(table, false);
    if (!contents) {
      const cause = table ? "is no longer at hand" : "does not exist";
      throw failure("read", STORE, this.#file.path, new Error(`the table ${show(name)} ${cause}`));
    }
    this.#used.add(name);
    table.changes = undefined;
    return decoded(contents);
  }

  /** Stores all of `changes` before it returns, or throws and stores none. */
  commit(changes: readonly Change[]): void {
    if (changes.length > 0) this.#file.now("commit to", this.#prepare(changes));
  }

  /** The same without blocking. Commits take turns, and those queued behind a failure fail too. */
  commitAsync(changes: readonly Change[]): Promise<void> {
    if (changes.length === 0 && !this.busy) return Promise.resolve();
    return this.#file.later("commit to", this.#prepare(changes));
  }

  /** Releases the file: at once, or after the commits under way. */
  dispose(): void {
    // All that was acknowledged is synced, so a failure to close loses nothing.
    this.#file.release().catch(() => {});
  }

  /** Encodes a commit now. A failure waits its turn, so that it also fails those behind it. */
  #prepare(changes: readonly Change[]): () => Work {
    const out = this.busy ? new ByteWriter() : this.#out;
    out.length = 0;
    try {
      for (const change of changes) writeChange(out, change);
    } catch (error) {
      return () => {
        throw error;
      };
    }
    if (out.length > this.#slack) this.#out = new ByteWriter();
    return () => this.#commit(out.written());
  }

  *#commit(bytes: Uint8Array): Work {
    const catalogue = this.#catalogue, changes = readChanges(new ByteReader(bytes));
    if (changes.length === 0) return;
    const problem = catalogue.check(changes);
    if (problem) throw new Error(problem);
    yield* this.#file.append(frameOf(COMMIT, bytes));
    catalogue.forgetChanges();
    catalogue.apply(changes);
    for (const { kind, name } of changes) {
      if (kind === "drop") this.#used.delete(name);
      else if (kind !== "note") this.#used.add(name);
    }
    const { size } = this, { compacted, removed } = catalogue;
    if (size < Math.max(this.#slack, this.#retryAt)) return;
    if (size < 2 * compacted && size > 2 * removed) return;
    try {
      yield* this.#compact();
      this.#retryAt = 0;
    } catch {
      // The commit is on disk whatever became of this. If the file is lost, the next one says why.
      this.#retryAt = 1.25 * size;
    }
  }

  *#compact(): Work {
    let before: Catalogue;
    try {
      before = yield* this.#file.read(Catalogue.read);
    } catch (error) {
      // No later commit could be read back from behind the damage.
      if (error instanceof DecodeError) this.#file.close(error);
      throw error;
    }
    const after = new Catalogue();
    yield* this.#file.replace((add) => this.#summarize(before, after, add));
    after.restart(this.size);
    this.#catalogue = after;
  }

  /** Adds frames with the contents of `before`, and describes them in `after`. */
  *#summarize(before: Catalogue, after: Catalogue, add: (content: Content) => Work): Work {
    const out = new ByteWriter();
    function* flush(kind: number): Work {
      after.apply(readChanges(new ByteReader(out.written())));
      yield* add(frameOf(kind, out.written()));
      out.length = 0;
    }
    for (const [name, value] of before.notes) writeChange(out, { kind: "note", name, value });
    for (const [name, table] of before.tables) {
      const { key, weights } = table;
      writeChange(out, { kind: "create", table: name, key, weights });
      for (const rows of (this.#used.has(name) && this.#contents(table, true)) || table.changes!) {
        if (rows === undefined) yield;
        else if (rows instanceof StoredChange) out.raw(rows.bytes);
        else writeChange(out, { kind: key ? "insert" : "update", table: name, rows });
        if (out.length >= this.#slack) yield* flush(SUMMARY);
      }
    }
    yield* flush(SUMMARY_END);
  }

  #contents({ changes, key, weights }: StoredTable, once: boolean): Contents | undefined {
    if (!changes) return undefined;
    if (key) return keyedContents(changes, key);
    const algebra = this.#algebras.find(({ name }) => name === weights);
    return algebra && weightedContents(changes, algebra, once);
  }
}

function frameOf(kind: number, changes: Uint8Array): Content {
  return (out) => {
    out.u8(kind);
    out.raw(changes);
  };
}

function* decoded(contents: Contents): Iterable<WeightedBatch> {
  for (const rows of contents) if (rows) yield rows instanceof StoredChange ? rows.batch() : rows;
}
