import type { Minimal } from "../lattice/minimal.ts";
import type { Batch } from "./batch.ts";
import type { Format } from "./layout.ts";

/** Follows a trace as it grows. */
export interface TraceListener<K, V, T, W> {
  /** A non-empty batch was added; `time` is at or before all of its times. */
  batch(batch: Batch<K, V, T, W>, time: T): void;
  /** Every update not beyond `upper` has been added. */
  upper(upper: Minimal<T>): void;
  /**
   * Asked before each call of `upper`. If it returns true, it is not told or asked again until a batch
   * comes, the trace closes or it calls `resume`.
   */
  pause?(resume: () => void): boolean;
  /** The writer failed or was cancelled, and the trace will stay incomplete. */
  fail(error: Error): void;
}

/**
 * A handle on a shared trace, which compacts only as far as all its readers allow. A reader that
 * is neither advanced nor disposed of pins the whole history.
 */
export interface TraceReader<K, V, T, W> extends Disposable {
  /** Its times, weights and key order. */
  readonly format: Format<T, W>;
  /** Every update not beyond this is in the trace. */
  readonly upper: Minimal<T>;
  /** Sums are right at times beyond this, and nowhere else. */
  readonly logical: Minimal<T>;
  /** It can cut the trace at this frontier or later. */
  readonly physical: Minimal<T>;
  /** Promises to read only at times beyond `frontier`. The hold never moves back. */
  setLogicalCompaction(frontier: Minimal<T>): void;
  /** Promises to cut only at `frontier` or later. The hold never moves back. */
  setPhysicalCompaction(frontier: Minimal<T>): void;
  /** The non-empty batches up to `cut`, oldest first; by default all. They stay valid. */
  batchesThrough(cut?: Minimal<T>): Batch<K, V, T, W>[];
  /** Another reader with the same holds; with `cutAtUpper`, one that can also cut at `upper`. */
  clone(cutAtUpper?: boolean): TraceReader<K, V, T, W>;
  /** Reports what is added from now on, until the returned function is called. */
  listen(listener: TraceListener<K, V, T, W>): () => void;
  /** Gives up its holds. */
  dispose(): void;
}
