/**
 * Lattices, frontiers and watermarks: a safe answer to "has everyone passed this point?". This
 * entry point stands alone, without the dataflow engine.
 *
 * ```ts
 * import assert from "node:assert/strict";
 * import { Frontier, natural, Watermarks } from "@tideline/dataflow/lattice";
 *
 * const marks = new Watermarks(natural, ["a", "b"]);
 * marks.report("a", Frontier.of(natural, 120));
 * marks.report("b", Frontier.of(natural, 95));
 * assert.equal(marks.frontier.isComplete(94), true);
 * assert.equal(marks.frontier.isComplete(95), false);
 * ```
 *
 * @module
 */
export type { BoundedAbove, Lattice, ValueOf } from "./lattice.ts";
export { natural } from "./natural.ts";
export {
  duration,
  i128,
  i16,
  i32,
  i64,
  i8,
  text,
  totalOrder,
  u128,
  u16,
  u32,
  u64,
  u8,
  unit,
} from "./scalars.ts";
export { lexicographic, product } from "./product.ts";
export {
  type Bounded,
  bounded,
  max,
  min,
  type WithBottom,
  withBottom,
  type WithTop,
  withTop,
} from "./wrappers.ts";
export { type MapLattice, mapLattice, type SetLattice, setLattice } from "./collections.ts";
export {
  type Interval,
  type Intervals,
  type IntervalSetLattice,
  intervalSetLattice,
} from "./intervals.ts";
export {
  type PointStamp,
  pointStamp,
  type PointStampLattice,
  PointStampSummary,
} from "./point_stamp.ts";
export {
  pairRefinement,
  PairSummary,
  type PathSummary,
  type Refinement,
  Step,
  type Summary,
} from "./summary.ts";
export { checkLattice, LatticeLawError } from "./laws.ts";

export type { Minimal } from "./minimal.ts";
export { Antichain } from "./antichain.ts";
export { MutableAntichain } from "./mutable_antichain.ts";
export { Frontier, frontierLattice } from "./frontier.ts";
export { Watermarks } from "./watermarks.ts";
export { fromText, type TextLimits, toText } from "./json.ts";

export {
  type Abelian,
  type Algebra,
  bigIntegers,
  integers,
  type Monoid,
  type Ring,
  type Semiring,
} from "../data/weights/algebra.ts";
export { signedWeights, unsignedWeights, wrappingWeights } from "../data/weights/fixed.ts";
export {
  type Multiplication,
  present,
  presentTimes,
  scaleTuple,
  scaleVector,
  times,
  tupleWeights,
  vectorWeights,
} from "../data/weights/compound.ts";

export * from "../data/values/mod.ts";
