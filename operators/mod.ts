/**
 * The less common operators: loops, upserts and delta queries, and the parts that new operators are
 * built from.
 *
 * @module
 */

export { assertEmpty, assertEqual } from "./linear/assertions.ts";
export { consolidateStream } from "./linear/consolidate_stream.ts";
export { resultsIn } from "./linear/linear.ts";
export { upsert } from "./inputs/upsert.ts";
export { UnorderedCollectionInput } from "./inputs/unordered.ts";
export { Spill, type SpillOptions } from "./arranged/spill.ts";

// Loops.
export { Variable, type VariableOptions } from "./loops/variable.ts";
export type { LoopStep } from "./loops/recursion.ts";
export { ContainerCollection, type ContainerKind } from "./loops/containers.ts";
export {
  dynamicScope,
  type DynamicTime,
  enterDynamic,
  feedbackSummary,
  leaveDynamic,
} from "./loops/dynamic.ts";

// Delta queries.
export { CollectionIndex, extend, type PrefixExtender } from "./delta/extend.ts";
export { atTimes, halfJoin, type Timed, withTimes } from "./delta/half_join.ts";
export { type Counted, lookupMap, propose, proposeDistinct, validate } from "./delta/lookup.ts";
export { alt, type AltNeu, altNeuScope, differentiate, integrate, neu } from "./delta/moments.ts";
export type { LookupOptions } from "./delta/requests.ts";

// For operators of your own.
export type { Arrangement, Flow } from "./plan/flow.ts";
export type { ArrangeOptions } from "./arranged/trace_writer.ts";
export { joinTraces, type MatchWriter } from "./arranged/join.ts";
export { reduceTraces } from "./arranged/reduce.ts";
export type { ReduceOptions, Reduction } from "./arranged/reduction.ts";
export { onTotals, type TotalWriter } from "./running/threshold.ts";
