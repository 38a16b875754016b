import { NO_TIMES } from "../../lattice/minimal.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { TraceReader } from "../../trace/reader.ts";
import type { Arranged } from "./arranged.ts";
import type { ImportOptions } from "./import.ts";
import { Resource } from "../../data/resource.ts";

/** An arrangement that came from another dataflow. */
export interface Imported<K, V, T = number, W = number> extends Arranged<K, V, T, W> {
  /** Ends this import alone: it keeps what it has received so far, and then is complete. */
  close(): void;
}

/** Imports a trace through one of its readers. */
type Importer<K, V, T, W> = (
  scope: Scope<T>,
  reader: TraceReader<K, V, T, W>,
  options?: ImportOptions<T>,
) => Imported<K, V, T, W>;

/**
 * A handle that lets later dataflows use an arrangement without indexing its records again. It
 * follows the arrangement by itself, so it keeps the present contents and pins no history.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { ages, shared } = worker.dataflow((scope) => {
 *   const ages = new Input<[string, number]>(scope);
 *   return { ages, shared: ages.collection.arrangeByKey().share() };
 * });
 * ages.insert(["oak", 300]);
 * worker.commit();
 *
 * const view = worker.dataflow((scope) => shared.import(scope).asCollection().view());
 * worker.commit();
 * assert.deepEqual([...view.entries()], [[["oak", 300], 1]]);
 * ```
 */
export class SharedArrangement<K, V, T = number, W = number> extends Resource {
  #reader: TraceReader<K, V, T, W> | undefined;
  readonly #importer: Importer<K, V, T, W>;
  readonly #unlisten: () => void;

  /** Made by `arranged.share()`. It takes over `reader`. */
  constructor(reader: TraceReader<K, V, T, W>, importer: Importer<K, V, T, W>) {
    super();
    this.#reader = reader;
    this.#importer = importer;
    reader.setPhysicalCompaction(NO_TIMES);
    this.#unlisten = reader.listen({
      batch() {},
      upper(upper) {
        if (upper.length > 0) reader.setLogicalCompaction(upper);
      },
      fail() {},
    });
  }

  /** The arrangement in a dataflow that is being built: its contents now, then its changes. */
  import(scope: Scope<T>, options?: ImportOptions<T>): Imported<K, V, T, W> {
    return this.#importer(scope, this.#open("import"), options);
  }

  /** A reader from the present on. It pins history until it is advanced or disposed of. */
  reader(): TraceReader<K, V, T, W> {
    return this.#open("read").clone(true);
  }

  /** Gives up the handle. Imports already made carry on. */
  dispose(): void {
    this.#unlisten();
    this.#reader?.dispose();
    this.#reader = undefined;
  }

  #open(action: string): TraceReader<K, V, T, W> {
    if (this.#reader) return this.#reader;
    throw new Error(`Cannot ${action} a shared arrangement: it has been disposed of`);
  }
}
