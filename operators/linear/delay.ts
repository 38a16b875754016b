import { KeyTable } from "../../data/table/key_table.ts";
import { show } from "../../data/values/mod.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { pure } from "../errors/callbacks.ts";
import { addTo, ErrorSite } from "../errors/site.ts";
import type { Flow } from "../plan/flow.ts";

/**
 * Moves messages and records to `later(time)`, which must be monotone and never go back. An update at
 * a time for which that fails is an error. Its record's later updates go to the error until it
 * cancels, since `later` may not fail for their times.
 */
export function delay<D, T, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  later: (time: T) => T,
): Flow<D, T, W> {
  const { lattice, dataflow } = stream.scope, apply = pure(dataflow, "delay", later);
  const move = (from: T, floor: T) => {
    const to = apply(from);
    lattice.validate?.(to);
    if (lattice.lessEqual(from, to) && lattice.lessEqual(floor, to)) return to;
    throw new RangeError(
      `Cannot delay time ${show(from)} to ${show(to)}: a delay must be monotone and never go back`,
    );
  };
  const attempt = (from: T, floor: T) => {
    try {
      return { time: move(from, floor), failed: false };
    } catch (cause) {
      return { time: from, failed: true, cause };
    }
  };
  const failing = new KeyTable<unknown, W>();
  const delayed = stream.stage<Updates<D, T, W>>("delay", (updates, time, output) => {
    const start = attempt(time, time).time, moves = updates.times.map((at) => attempt(at, start));
    if (failing.size === 0 && !moves.some(({ failed }) => failed)) {
      return output.emit(start, updates.withTimes(moves.map(({ time }) => time)));
    }
    const out = new UpdatesBuilder<D, T, W>(lattice, (rows) => output.emit(start, rows));
    for (let row = 0; row < updates.length; row++) {
      const record = updates.record(row),
        { time, failed, cause } = moves[updates.timeOf?.[row] ?? 0];
      if (failed || failing.get(record) !== undefined) site.raiseAt(updates, row, cause);
      else out.at(time).push(record, updates.weights[row]);
    }
    out.flush();
  });
  const site = new ErrorSite(delayed, "delay", weights);
  site.hear = (record, weight) => addTo(failing, weights, record, weight as W);
  return { stream: delayed, weights, settled };
}
