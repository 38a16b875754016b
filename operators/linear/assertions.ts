import { show } from "../../data/values/mod.ts";
import type { Collection } from "../collection.ts";

function refuseAny<D, T, W>(collection: Collection<D, T, W>, name: string, what: string): void {
  collection.consolidate().stream.stage(name, (updates) => {
    for (const [record, time, weight] of updates) {
      throw new Error(`${what}: ${show(record)} has weight ${show(weight)} at time ${show(time)}`);
    }
  });
}

/** Fails the dataflow if the collection holds anything at any complete time. */
export function assertEmpty<D, T, W>(collection: Collection<D, T, W>): void {
  refuseAny(collection, "assertEmpty", "The collection is not empty");
}

/** Fails the dataflow if the two collections differ at any complete time. */
export function assertEqual<D, T, W>(
  actual: Collection<D, T, W>,
  expected: Collection<D, T, W>,
): void {
  refuseAny(actual.concat(expected.negate()), "assertEqual", "Actual less expected is not empty");
}
