import type { Algebra } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Batch } from "../../trace/batch.ts";
import type { Layout } from "../../trace/layout.ts";
import type { TraceReader } from "../../trace/reader.ts";
import type { Updates } from "../../trace/updates.ts";

/** What operators take and return: a stream of updates, and how their weights add up. */
export interface Flow<D, T, W> {
  /** The updates. Each message's time is at or before the times of its rows. */
  readonly stream: Stream<Updates<D, T, W>, T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** Set if updates that cancel cannot come round a loop to here without being added up. */
  readonly settled?: boolean;
  /**
   * Set if its records are pairs with a unique key: each time has, for a key, at most the removal
   * of its present value and then the insertion of a different one.
   */
  readonly unique?: boolean;
  /** Set if every message has its keys and values in columns of their own. */
  readonly paired?: boolean;
  /** Set if, on one worker, equal keys, values or records have their fields in one order. */
  readonly canonical?: boolean;
  /** For `new Collection`: whether a total below zero is meant. By default it is. */
  readonly signed?: boolean;
}

/** Whether a flow is indexed by the keys of its pairs, or by its whole records. */
export type Keying = "key" | "self";

/** A flow indexed by key: a stream of batches, and the trace that they build. */
export interface Arrangement<K, V, T, W> {
  /** The non-empty batches, in order. Each is in the trace before it is sent. */
  readonly stream: Stream<Batch<K, V, T, W>, T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** The order of keys. */
  readonly layout: Layout;
  /** A new reader of the trace, which the caller must dispose of. Call it while building. */
  reader(): TraceReader<K, V, T, W>;
}

/** The algebra, if it has the members that `operator` needs. */
export function requireWeights<W, M extends keyof Algebra<W>>(
  weights: Algebra<W>,
  operator: string,
  ...members: M[]
): Algebra<W> & Required<Pick<Algebra<W>, M>> {
  const missing = members.find((member) => weights[member] === undefined);
  if (missing === undefined) return weights as Algebra<W> & Required<Pick<Algebra<W>, M>>;
  throw new TypeError(
    `Cannot add operator "${operator}": weights "${weights.name}" have no ${missing}`,
  );
}
