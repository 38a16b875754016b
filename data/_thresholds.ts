/** Test support: lowers the engine's thresholds, so that a few rows take the paths of millions. */

import fc from "fast-check";
import { thresholds } from "./thresholds.ts";

type Thresholds = typeof thresholds;

const LOW: Thresholds = {
  chunk: 6,
  typed: 2,
  sortAtOnce: 3,
  blockBits: 1,
  plainBlocks: 1,
  split: 3,
  far: 1,
  chain: 2,
  log: 5,
  slack: -8,
  regroup: 1,
  waiting: 4,
  twins: -1,
  summed: 4,
  light: 2,
  replay: 1,
  burst: 5,
  buckets: 1,
  node: 8,
  unsorted: 2,
  loops: 2,
  planned: 1,
  grouped: 1.6,
  thinned: 0,
};

/** No thresholds lowered, all of them, or some. */
export const lowThresholds: fc.Arbitrary<Partial<Thresholds>> = fc.oneof(
  fc.constant({}),
  fc.constant(LOW),
  { arbitrary: fc.subarray(Object.entries(LOW)).map(Object.fromEntries), weight: 2 },
);

/** Sets thresholds until the result is disposed of. */
export function lower(changes: Partial<Thresholds> = LOW): Disposable {
  const before = { ...thresholds };
  Object.assign(thresholds, changes);
  return { [Symbol.dispose]: () => void Object.assign(thresholds, before) };
}
