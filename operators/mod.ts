/**
 * Collections and arrangements in full: loops, sharing, upserts, delta queries, and the parts that
 * new operators are built from.
 *
 * @module
 */

export type { RowWriter } from "./arranged/arrange.ts";
export { Arranged } from "./arranged/arranged.ts";
export { assertEmpty, assertEqual } from "./linear/assertions.ts";
export { Collection } from "./collection.ts";
export { consolidateStream } from "./linear/consolidate_stream.ts";
export { ContainerCollection, type ContainerKind } from "./loops/containers.ts";
export { type Arrangement, byKey, type Flow } from "./plan/flow.ts";
export type { ImportOptions } from "./arranged/import.ts";
export { Input, type InputOptions } from "./inputs/input.ts";
export { joinTraces, type MatchWriter } from "./arranged/join.ts";
export type { Reduction, Weighted } from "./arranged/key_reducer.ts";
export { resultsIn, type WeightProduct } from "./linear/linear.ts";
export { Variable, type VariableOptions } from "./loops/variable.ts";
export type { Pairs } from "./algorithms/pairs.ts";
export { reduceTraces } from "./arranged/reduce.ts";
export { type Imported, type Importer, SharedArrangement } from "./arranged/shared.ts";
export { onTotals, type TotalWriter } from "./running/threshold.ts";
export { type ArrangeOptions, TraceWriter } from "./arranged/trace_writer.ts";
export type { KeyOf, Like, Narrowed, ValueOf, Values } from "./types.ts";
export type { LoopStep } from "./loops/recursion.ts";
export { type Unsubscribe, View } from "./views/view.ts";
export * from "./delta/mod.ts";
export {
  dynamicScope,
  type DynamicTime,
  enterDynamic,
  feedbackSummary,
  leaveDynamic,
} from "./loops/dynamic.ts";
export { upsert } from "./inputs/upsert.ts";
export * from "./queries.ts";
export { Spill, type SpillOptions } from "./arranged/spill.ts";
export { UnorderedCollectionInput } from "./inputs/unordered.ts";
