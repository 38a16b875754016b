import { requireOptions } from "../../data/options.ts";
import { Spill } from "../../operators/arranged/spill.ts";
import type { Page } from "../../trace/page.ts";
import type { PageStore, StoredPage } from "../../trace/paging/store.ts";
import { ByteWriter } from "../codec/writer.ts";
import { openScratchFile, type ScratchFile } from "./file.ts";
import { FileHeap } from "./heap.ts";
import { readPage, writePage } from "./page_bytes.ts";

/** A reversible change to the bytes of each page, such as compression. It must keep no argument. */
export interface PageCodec {
  /** The bytes to store. */
  encode(bytes: Uint8Array): Uint8Array;
  /** The bytes that `encode` was given. */
  decode(bytes: Uint8Array): Uint8Array;
}

/** Settings of {@linkcode spillToDisk}. */
export interface DiskSpillOptions {
  /** The bytes of stored rows that each worker keeps in memory. */
  readonly memory: number;
  /** Where each worker's file goes; by default the system's temporary directory. */
  readonly directory?: string;
  /** By default pages are stored as they are. */
  readonly codec?: PageCodec;
}

// A buffer that one huge page has grown past this is not kept.
const KEPT_BYTES = 1 << 22;

/** Pages in a scratch file. */
export class FileStore implements PageStore {
  readonly #file: ScratchFile;
  readonly #heap: FileHeap;
  readonly #codec: PageCodec | undefined;
  #out = new ByteWriter();

  constructor(file: ScratchFile, codec?: PageCodec) {
    this.#file = file;
    this.#heap = new FileHeap(file);
    this.#codec = codec;
  }

  get bytes(): number {
    return this.#heap.bytes;
  }

  write<K, V, W>(page: Page<K, V, W>): StoredPage<K, V, W> {
    const out = this.#out, heap = this.#heap, codec = this.#codec;
    out.length = 0;
    writePage(out, page);
    if (out.length > KEPT_BYTES) this.#out = new ByteWriter();
    const entry = heap.put(codec ? codec.encode(out.written()) : out.written());
    return {
      bytes: entry.length,
      read: () => readPage(codec ? codec.decode(heap.get(entry)) : heap.get(entry)),
      free: () => heap.free(entry),
    };
  }

  trim(): void {
    this.#heap.trim();
  }

  [Symbol.dispose](): void {
    this.#file.close();
  }
}

/**
 * A memory budget for a worker's arrangements and tables. What passes it goes to a file, and comes back when
 * it is read. Results do not change. The file goes with the worker, or with the process.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 * import { spillToDisk } from "@tideline/dataflow/io";
 *
 * const spill = spillToDisk({ memory: 100_000 });
 * using worker = new Worker({ spill });
 * const input = worker.dataflow((scope) => {
 *   const input = new Input<[number, number]>(scope);
 *   input.collection.arrangeByKey().share();
 *   return input;
 * });
 * for (let i = 0; i < 50_000; i++) input.insert([i, i]);
 * worker.commit();
 * assert.ok(spill.stats.residentBytes <= 100_000 && spill.stats.storedBytes > 0);
 * ```
 */
export function spillToDisk(options: DiskSpillOptions): Spill {
  requireOptions("spill to disk", options, ["memory", "directory", "codec"]);
  const { memory, directory, codec } = options;
  return new Spill({ memory, store: () => new FileStore(openScratchFile(directory), codec) });
}
