/**
 * The shapes of stateless stages on flows. All are pure, and so take part in a head start.
 *
 * @module
 */

import { isPair, type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { ErrorSite } from "../errors/site.ts";
import type { Flow, Keying } from "../plan/flow.ts";
import type { Algebra } from "../../data/weights/algebra.ts";

/** Passes on what `logic` makes of each message, if anything. */
export function reshape<D, E, T, W>(
  { stream, weights, settled }: Flow<D, T, W>,
  name: string,
  logic: (updates: Updates<D, T, W>) => Updates<E, T, W> | undefined,
): Flow<E, T, W> {
  const output = stream.stage<Updates<E, T, W>>(name, (updates, time, output) => {
    const result = logic(updates);
    if (result !== undefined) output.emit(time, result);
  }, true);
  return { stream: output, weights, settled };
}

/** Passes on those rows of each message that `logic` keeps, so what is known of them still holds. */
export function subset<D, T, W>(
  flow: Flow<D, T, W>,
  name: string,
  logic: (updates: Updates<D, T, W>) => Updates<D, T, W> | undefined,
): Flow<D, T, W> {
  const { stream, weights, settled } = reshape(flow, name, logic);
  return { stream, weights, settled, paired: flow.paired, canonical: flow.canonical };
}

/** Writes rows for each message that it reads. Their weights add up by `weights`. */
export function rowStage<D, E, T, W, X>(
  { stream, settled }: Flow<D, T, W>,
  name: string,
  weights: Algebra<X>,
  logic: (updates: Updates<D, T, W>, out: UpdatesBuilder<E, T, X>) => void,
): Flow<E, T, X> {
  let now = stream.scope.lattice.minimum, read = 1, written = 1;
  const out = new UpdatesBuilder<E, T, X>(stream.scope.lattice, (rows) => {
    written += rows.length;
    output.emit(now, rows);
  });
  const output = stream.stage<Updates<E, T, X>>(name, (updates, time) => {
    now = time;
    // Room for as many rows for each one read as last time.
    out.expect(Math.ceil(updates.length * written / read));
    read = updates.length;
    written = 0;
    logic(updates, out);
    out.flush();
  }, true);
  return { stream: output, weights, settled };
}

/** The same rows with keys and values in their own columns; a record that is no pair fails. */
export function keyed<D, T, W>(flow: Flow<D, T, W>, name: string): Flow<D, T, W> {
  if (flow.paired) return flow;
  const { stream, weights, settled, canonical } = flow, { lattice } = stream.scope;
  const pairs = stream.stage<Updates<D, T, W>>(name, (updates, time, output) => {
    if (updates.vals !== null) return output.emit(time, updates);
    const out = new UpdatesBuilder<D, T, W>(lattice, (rows) => output.emit(time, rows));
    for (const [record, at, weight] of updates) {
      if (isPair(record)) out.at(at).push(record, weight);
      else site.raise(record, at, weight, new TypeError(NO_PAIR));
    }
    out.flush();
  }, true);
  const site = new ErrorSite(pairs, name, weights);
  return { stream: pairs, weights, settled, paired: true, canonical };
}

const NO_PAIR = "The record is not a [key, value] pair (see keyBy)";

/** The same rows with what they are to be indexed by in the `keys` column. */
export function inColumns<D, T, W>(flow: Flow<D, T, W>, by: Keying, name: string): Flow<D, T, W> {
  return by === "key" ? keyed(flow, name) : reshape(flow, name, (updates) => updates.whole());
}
