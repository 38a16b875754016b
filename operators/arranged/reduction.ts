import type { Algebra } from "../../data/weights/algebra.ts";

/** Values in ascending order, each with its non-zero weight. */
export type Weighted<V, W> = [value: V, weight: W][];

/** What a reduction does for one key at one time. */
export interface Reduction<K, V, O, W, X> {
  /** How output weights add up. */
  readonly weights: Algebra<X>;
  /** Given the input and the present output, one of them non-empty, reports each change to make. */
  change(
    key: K,
    input: Weighted<V, W>,
    output: Weighted<O, X>,
    emit: (value: O, weight: X) => void,
  ): void;
}
