import { Tuples } from "../../data/columns/tuples.ts";
import { thresholds } from "../../data/thresholds.ts";
import { equals, hash } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { type Column, newColumn } from "../../data/columns/column.ts";
import { Updates } from "../../trace/updates.ts";
import { byKey } from "../plan/flow.ts";
import type { Exchange } from "../../timely/graph/port.ts";

// Adding up stops at one distinct record in this many rows, and rests for this many messages.
const REPEATS = 4, REST = 16;

/**
 * Like `byKey` for whole records, but where a message repeats a few of them it sends only their
 * sums. That saves the sending, and keeps a common record from swamping its owner.
 */
export function summedByKey<D, T, W>(algebra: Algebra<W>): Exchange<Updates<D, T, W>, T> {
  let resting = 0;
  return (updates, peers) => {
    if (
      updates.length < thresholds.summed || updates.timeOf !== null ||
      updates.keys instanceof Tuples || resting-- > 0
    ) {
      return byKey(updates, peers);
    }
    const sums = summed(updates, algebra);
    resting = sums ? 0 : REST;
    return byKey(sums ?? updates, peers);
  };
}

function summed<D, T, W>({ length, keys, weights, times }: Updates<D, T, W>, algebra: Algebra<W>) {
  const limit = Math.floor(length / REPEATS),
    records = newColumn(limit),
    sums = newColumn<W>(limit);
  const count = addUp(keys, weights, length, algebra, records, sums);
  return count < 0 ? undefined : new Updates<D, T, W>(count, records, null, sums, times, null);
}

// By hash, the row where a record was last put. It is only a hint, so it is never cleared: records
// that share a place may get several rows, which their owner adds up like any others.
const lastRow = /* @__PURE__ */ new Int32Array(1 << 14);

// Fills `records` and `sums`, and returns how many rows that took, or -1 if they have too few.
function addUp<W>(
  keys: Column,
  weights: Column<W>,
  length: number,
  algebra: Algebra<W>,
  records: unknown[],
  sums: W[],
): number {
  let count = 0;
  for (let i = 0; i < length; i++) {
    const key = keys[i], place = hash(key) >>> 18, row = lastRow[place];
    if (row < count && equals(records[row], key)) sums[row] = algebra.plus(sums[row], weights[i]);
    else if (count === records.length) return -1;
    else {
      records[count] = key;
      sums[count] = weights[i];
      lastRow[place] = count++;
    }
  }
  return count;
}
