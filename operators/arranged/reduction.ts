import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/mod.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { isPair } from "../../trace/updates.ts";
import { asData } from "../../data/values/check.ts";
import { pureMany } from "../errors/callbacks.ts";
import { requireWeights } from "../plan/flow.ts";
import type { ArrangeOptions } from "./trace_writer.ts";

/** @internal Values in ascending order, each with its non-zero weight. */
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

/** Settings of a reduction. */
export interface ReduceOptions<K, O, T, X> extends Omit<ArrangeOptions<K, O, T, X>, "layout"> {
  /** How output weights add up; by default safe `integers`. */
  readonly weights?: Algebra<X>;
  /** Set if the callback may give negative weights, which is otherwise a mistake. */
  readonly signed?: boolean;
}

/** A reduction, and its settings with the defaults filled in. */
export interface Reducer<K, V, O, T, W, X> extends ReduceOptions<K, O, T, X> {
  readonly name: string;
  readonly weights: Algebra<X>;
  readonly reduction: Reduction<K, V, O, W, X>;
}

/**
 * Checks a callback and its options. That of "reduce" gives the output wanted for an input, which is
 * never empty. That of "reduceCore" also sees the present output, and gives the change to make.
 */
export function reducer<K, V, O, T, W, X>(
  { dataflow }: Scope<T>,
  kind: "reduce" | "reduceCore",
  logic: (key: never, input: never, output: never) => Iterable<readonly [O, X]>,
  options: ReduceOptions<K, O, T, X>,
): Reducer<K, V, O, T, W, X> {
  requireOptions(`add operator "${kind}"`, options, ["name", "weights", "signed", "storage"]);
  const { name = kind, weights = integers as Algebra<unknown> as Algebra<X> } = options;
  const group = kind === "reduce" && requireWeights(weights, name, "negate");
  const apply = pureMany(
    dataflow,
    name,
    logic as (...args: unknown[]) => Iterable<readonly [O, X]>,
  );
  const change: Reduction<K, V, O, W, X>["change"] = !group
    ? (key, input, output, emit) => emitAll(apply(key, input, output), weights, emit)
    : (key, input, output, emit) => {
      if (input.length > 0) emitAll(apply(key, input), weights, emit);
      for (let i = 0; i < output.length; i++) emit(output[i][0], group.negate(output[i][1]));
    };
  return { ...options, name, weights, reduction: { weights, change } };
}

function emitAll<O, X>(
  results: Iterable<readonly [O, X]>,
  weights: Algebra<X>,
  emit: (value: O, weight: X) => void,
): void {
  if (typeof results?.[Symbol.iterator] !== "function") {
    throw new TypeError(`The result ${show(results)} is not a list of [value, weight] pairs`);
  }
  for (const result of results) {
    if (!isPair(result)) {
      throw new TypeError(`The result ${show(result)} is not a [value, weight] pair`);
    }
    weights.validate?.(result[1]);
    emit(asData(result[0]), result[1]);
  }
}
