import { hashTuples, Tuples } from "../../data/columns/tuples.ts";
import { type Algebra, integers } from "../../data/weights/algebra.ts";
import { ownerOf, ownerOfHash } from "../../timely/operators/exchange.ts";
import type { Exchange } from "../../timely/progress/port.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Batch } from "../../trace/batch.ts";
import { CHUNK, type Column } from "../../data/columns/column.ts";
import type { Layout } from "../../trace/layout.ts";
import type { TraceReader } from "../../trace/reader.ts";
import { isPair, type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { ErrorSite } from "../errors/site.ts";

/** What operators take and return: a stream of updates, and how their weights add up. */
export interface Flow<D, T, W> {
  /** The updates. Each message's time is at or before the times of its rows. */
  readonly stream: Stream<Updates<D, T, W>, T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** Set if updates that cancel cannot come round a loop to here without being added up. */
  readonly settled?: boolean;
  /**
   * Set if its records are pairs with a unique key: each time has, for a key, at most the removal
   * of its present value and then the insertion of a different one.
   */
  readonly unique?: boolean;
  /** For `new Collection`: whether a total below zero is meant. By default it is. */
  readonly signed?: boolean;
}

/** Whether a flow is indexed by the keys of its pairs, or by its whole records. */
export type Keying = "key" | "self";

/** A flow indexed by key: a stream of batches, and the trace that they build. */
export interface Arrangement<K, V, T, W> {
  /** The non-empty batches, in order. Each is in the trace before it is sent. */
  readonly stream: Stream<Batch<K, V, T, W>, T>;
  /** How weights add up. */
  readonly weights: Algebra<W>;
  /** The order of keys. */
  readonly layout: Layout;
  /** A new reader of the trace, which the caller must dispose of. Call it while building. */
  reader(): TraceReader<K, V, T, W>;
}

/** The algebra, if it has the members that `operator` needs. */
export function requireWeights<W, M extends keyof Algebra<W>>(
  weights: Algebra<W>,
  operator: string,
  ...members: M[]
): Algebra<W> & Required<Pick<Algebra<W>, M>> {
  const missing = members.find((member) => weights[member] === undefined);
  if (missing === undefined) return weights as Algebra<W> & Required<Pick<Algebra<W>, M>>;
  throw new TypeError(
    `Cannot add operator "${operator}": weights "${weights.name}" have no ${missing}`,
  );
}

/** A stateless stage that writes rows for each message that it reads. */
export function rowStage<D, E, T, W, X>(
  stream: Stream<Updates<D, T, W>, T>,
  name: string,
  logic: (updates: Updates<D, T, W>, out: UpdatesBuilder<E, T, X>) => void,
): Stream<Updates<E, T, X>, T> {
  let now = stream.scope.lattice.minimum, read = 1, written = 1;
  const out = new UpdatesBuilder<E, T, X>(stream.scope.lattice, (rows) => {
    written += rows.length;
    output.emit(now, rows);
  });
  const output: Stream<Updates<E, T, X>, T> = stream.stage(name, (updates, time) => {
    now = time;
    // Room for as many rows for each one read as last time.
    out.expect(Math.ceil(updates.length * written / read));
    read = updates.length;
    written = 0;
    logic(updates, out);
    out.flush();
  }, true);
  return output;
}

/** The same stream with keys and values in their own columns; a record that is no pair fails. */
export function keyed<D, T, W>(
  stream: Stream<Updates<D, T, W>, T>,
  name: string,
  weights = integers as Algebra<unknown> as Algebra<W>,
): Stream<Updates<D, T, W>, T> {
  const site = new ErrorSite(stream.scope, name, weights);
  const pairs = stream.stage<Updates<D, T, W>>(name, (updates, time, output) => {
    if (updates.vals !== null) return output.emit(time, updates);
    const out = new UpdatesBuilder<D, T, W>(
      stream.scope.lattice,
      (rows) => output.emit(time, rows),
    );
    for (const [record, at, weight] of updates) {
      if (isPair(record)) out.at(at).push(record, weight);
      else {site.raise(
          record,
          at,
          weight,
          new TypeError("The record is not a [key, value] pair (see keyBy)"),
        );}
    }
    out.flush();
  }, true);
  site.node = pairs.node;
  return pairs;
}

/** The same stream with each record whole in the `keys` column. */
export function whole<D, T, W>(
  stream: Stream<Updates<D, T, W>, T>,
  name: string,
): Stream<Updates<D, T, W>, T> {
  return stream.stage(name, (updates, time, output) => output.emit(time, updates.whole()), true);
}

/** The same stream with what it is to be indexed by in the `keys` column. */
export function inColumns<D, T, W>(
  stream: Stream<Updates<D, T, W>, T>,
  keying: Keying,
  name: string,
  weights?: Algebra<W>,
): Stream<Updates<D, T, W>, T> {
  return keying === "key" ? keyed(stream, name, weights) : whole(stream, name);
}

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
