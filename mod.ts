/**
 * Tideline keeps joins, aggregates and recursive queries up to date as their inputs change.
 *
 * This entry point has the everyday API. The others are `/lattice`, `/operators`, `/algorithms`,
 * `/timely`, `/trace` and `/io`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 *
 * using worker = new Worker();
 * const { words, counts } = worker.dataflow((scope) => {
 *   const words = new Input<string>(scope);
 *   return { words, counts: words.collection.count().view() };
 * });
 * words.insert("tide");
 * words.insert("tide");
 * worker.commit();
 * assert.equal(counts.get("tide"), 2);
 * ```
 *
 * @module
 */

// Building and running.
export {
  type CommitOptions,
  type DataflowOptions,
  Worker,
  type WorkerOptions,
} from "./timely/worker.ts";
export type { Dataflow } from "./timely/graph/dataflow.ts";
export type { LoopTime, Scope } from "./timely/graph/scope.ts";
export type { Probe } from "./timely/operators/probe.ts";
export { DataflowError } from "./timely/errors.ts";
export { explain, type ExplainOptions } from "./operators/plan/explain.ts";
export { type DataflowDescription, describeDataflow } from "./operators/plan/description.ts";

// Inputs and collections.
export { Input, type InputOptions } from "./operators/inputs/input.ts";
export { KeyedInput, type KeyedInputOptions } from "./operators/inputs/keyed_input.ts";
export { Collection } from "./operators/collection.ts";
export { Variable } from "./operators/loops/variable.ts";
export { Arranged } from "./operators/arranged/arranged.ts";
export type { Imported, SharedArrangement } from "./operators/arranged/shared.ts";
export type { ImportOptions } from "./operators/arranged/import.ts";
export type { Key } from "./operators/linear/selector.ts";
export type { NestOptions } from "./operators/aggregates/nest.ts";
export type { OrderOptions } from "./operators/aggregates/order.ts";
export type { DuringOptions } from "./operators/aggregates/during.ts";
export type { TopKOptions } from "./operators/aggregates/top_k.ts";
export {
  type Aggregate,
  aggregate,
  avg,
  count,
  countDistinct,
  type Fold,
  fold,
  max,
  median,
  min,
  sum,
} from "./operators/aggregates/aggregates.ts";

// Views.
export { type Changes, View } from "./operators/views/view.ts";
export { OrderedView, type OrderedViewOptions } from "./operators/views/ordered_view.ts";
export type { ListEdit } from "./operators/views/ordered_contents.ts";
export type { KeyEvent } from "./operators/views/feeds.ts";
export type { Unsubscribe } from "./operators/views/listeners.ts";
export type { BaseView, ViewStatus } from "./operators/views/status.ts";

// Records, times and weights.
export { type Data, type Frozen, registerClass, toData } from "./data/values/mod.ts";
export { Frontier } from "./lattice/frontier.ts";
export type { Lattice } from "./lattice/lattice.ts";
export { natural } from "./lattice/natural.ts";
export { product } from "./lattice/product.ts";
export { type Algebra, bigIntegers, integers } from "./data/weights/algebra.ts";
