import { requireOptions } from "../data/options.ts";
import { isBeyond } from "../lattice/minimal.ts";
import { compare, copy, equals, show } from "../data/values/mod.ts";
import { Cursor } from "./cursor.ts";
import type { TraceReader } from "./reader.ts";

/** Which part of a trace `scan` reads. */
export interface ScanOptions<K, T> {
  /** Only this key. It works in any layout. */
  readonly key?: K;
  /** Only keys from this one on. It needs the `sorted` layout. */
  readonly from?: K;
  /** Only keys before this one. It needs the `sorted` layout. */
  readonly before?: K;
  /** The contents at this complete time; by default the sum of all that the trace has. */
  readonly at?: T;
}

/**
 * Copies of a trace's contents, as `[key, value, weight]` in layout order and then by value. What it
 * yields is fixed when it is called.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Input, Worker } from "@tideline/dataflow";
 * import { scan, sorted } from "@tideline/dataflow/trace";
 *
 * using worker = new Worker();
 * const { events, shared } = worker.dataflow((scope) => {
 *   const events = new Input<[number, string]>(scope);
 *   return { events, shared: events.collection.arrangeByKey({ layout: sorted }).share() };
 * });
 * for (const hour of [9, 23, 14, 6]) events.insert([hour, "tide"]);
 * worker.commit();
 *
 * using reader = shared.reader();
 * assert.deepEqual([...scan(reader, { from: 7, before: 20 })], [[9, "tide", 1], [14, "tide", 1]]);
 * ```
 */
export function scan<K, V, T, W>(
  reader: TraceReader<K, V, T, W>,
  options: ScanOptions<NoInfer<K>, NoInfer<T>> = {},
): IterableIterator<[key: K, value: V, weight: W]> {
  requireOptions("scan an index", options, ["key", "from", "before", "at"]);
  const { lattice, layout, weights } = reader.format, { key, from, before, at } = copy(options);
  if ((from !== undefined || before !== undefined) && !("ordered" in layout)) {
    throw new TypeError(
      `Cannot scan a range of keys: the layout is "${layout.name}" (arrange with { layout: sorted })`,
    );
  }
  if (at !== undefined) requireExact(reader, at);
  const cursor = new Cursor(reader.batchesThrough(), layout), single = "key" in options;
  if (from !== undefined) cursor.seekKey(from);
  if (single) cursor.seekKey(key as K);
  return (function* () {
    for (; cursor.hasKey; cursor.stepKey()) {
      if (single && !equals(cursor.key, key)) return;
      if (before !== undefined && compare(cursor.key, before) >= 0) return;
      for (; cursor.hasValue; cursor.stepValue()) {
        let sum: W | undefined;
        cursor.mapTimes((time, weight) => {
          if (at !== undefined && !lattice.lessEqual(time, at)) return;
          sum = sum === undefined ? weight : weights.plus(sum, weight);
        });
        if (sum !== undefined && !weights.isZero(sum)) yield copy([cursor.key, cursor.value, sum]);
      }
    }
  })();
}

function requireExact<K, V, T, W>(
  { format: { lattice }, logical, upper }: TraceReader<K, V, T, W>,
  at: T,
) {
  lattice.validate?.(at);
  const cause = isBeyond(lattice, upper, at)
    ? `it is only complete up to ${show(upper)}`
    : !isBeyond(lattice, logical, at) && `its history is only kept since ${show(logical)}`;
  if (cause) throw new RangeError(`Cannot read a trace at ${show(at)}: ${cause}`);
}
