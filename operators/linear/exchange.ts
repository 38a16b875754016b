/**
 * How updates are shared out between workers.
 *
 * @module
 */

import { hashTuples, Tuples } from "../../data/columns/tuples.ts";
import { thresholds } from "../../data/thresholds.ts";
import { equals, hash } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { CHUNK, type Column, newColumn } from "../../data/columns/column.ts";
import { Updates } from "../../trace/updates.ts";
import type { Exchange } from "../../timely/graph/port.ts";
import { ownerOf, ownerOfHash } from "../../timely/operators/exchange.ts";

const scratch = /* @__PURE__ */ new Int32Array(2 * CHUNK);

/** Sends each row to the owner of what its `keys` column holds. */
export function byKey<D, T, W>(
  updates: Updates<D, T, W>,
  peers: number,
): ReturnType<Exchange<Updates<D, T, W>, T>> {
  updates = updates.packed();
  const { keys, length } = updates;
  const owners = length > scratch.length ? new Int32Array(length) : scratch;
  if (keys instanceof Int32Array) findOwnersOfIntegers(keys, length, peers, owners);
  else if (keys instanceof Tuples) findOwnersOfTuples(keys, length, peers, owners);
  else findOwners(keys, length, peers, owners);
  return updates.partition(peers, owners);
}

function findOwners(keys: Column, length: number, peers: number, owners: Int32Array): void {
  for (let i = 0; i < length; i++) owners[i] = ownerOf(keys[i], peers);
}

// The same loop again, so that it is compiled once, for integers alone.
function findOwnersOfIntegers(keys: Int32Array, length: number, peers: number, out: Int32Array) {
  for (let i = 0; i < length; i++) out[i] = ownerOf(keys[i], peers);
}

function findOwnersOfTuples(keys: Tuples, length: number, peers: number, owners: Int32Array) {
  hashTuples(keys.columns, 0, length, owners);
  for (let i = 0; i < length; i++) owners[i] = ownerOfHash(owners[i], peers);
}

/** Sends everything to worker 0. */
export function toFirst<C>(data: C): C[] {
  return [data];
}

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
