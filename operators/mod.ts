/**
 * Collections and arrangements in full: loops, sharing, upserts, delta queries, and the parts that
 * new operators are built from.
 *
 * @module
 */

export type { RowWriter } from "./arrange.ts";
export { Arranged, type CollectionMaker, type ReduceOptions } from "./arranged.ts";
export { assertEmpty, assertEqual } from "./checks.ts";
export { Collection, type PairLike, type Widened } from "./collection.ts";
export { consolidateStream } from "./consolidate_stream.ts";
export { ContainerCollection, type ContainerKind } from "./containers.ts";
export { type Arrangement, byKey, type Flow } from "./flow.ts";
export type { ImportOptions } from "./import.ts";
export { Input, type InputOptions } from "./input.ts";
export { joinTraces, type MatchWriter } from "./joins/traces.ts";
export type { Reduction, Weighted } from "./key_reducer.ts";
export { resultsIn, type WeightProduct } from "./linear.ts";
export { Variable, type VariableOptions } from "./loops.ts";
export type { Pairs } from "./pairs.ts";
export { reduceTraces } from "./reduce.ts";
export { type Imported, type Importer, SharedArrangement } from "./shared.ts";
export { onTotals, type TotalWriter } from "./threshold.ts";
export { type ArrangeOptions, TraceWriter } from "./trace_writer.ts";
export type { KeyOf, Like, Narrowed, ValueOf, Values } from "./types.ts";
export type { LoopStep } from "./variable.ts";
export { type Unsubscribe, View } from "./view.ts";
export * from "./delta/mod.ts";
export {
  dynamicScope,
  type DynamicTime,
  enterDynamic,
  feedbackSummary,
  leaveDynamic,
} from "./dynamic.ts";
export { upsert } from "./upsert.ts";
export * from "./live/mod.ts";
export { Spill, type SpillOptions } from "./spill.ts";
export { UnorderedCollectionInput } from "./unordered.ts";
