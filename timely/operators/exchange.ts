import { hash, show } from "../../data/values/mod.ts";
import type { RecordStream } from "../builders/ports.ts";
import { unary } from "../builders/shapes.ts";
import type { Stream } from "../graph/stream.ts";
import { deal } from "./linear.ts";
import type { Exchange } from "../graph/port.ts";
import { graphOf } from "../graph/dataflow.ts";

/** The worker, out of `peers`, that owns a key. */
export function ownerOf(key: unknown, peers: number): number {
  return ownerOfHash(hash(key), peers);
}

/** The worker that owns the keys with a `hash`. */
export function ownerOfHash(code: number, peers: number): number {
  // Mixed again, or each worker's keys would crowd one part of its tables and batches.
  return (Math.imul(code, 0x2c1b3c6d) >>> 12) % peers;
}

/** Sends each record to the worker whose index is `route(record)` modulo their number. */
export function byIndex<D, T>(route: (record: D) => number): Exchange<readonly D[], T> {
  return (records, peers) =>
    deal<D, D>(records, (record) => {
      const index = route(record);
      if (Number.isInteger(index) && index >= 0) return index % peers;
      throw new RangeError(`The route ${show(index)} of ${show(record)} is not a natural number`);
    });
}

/** Sends records with equal keys to one worker: the one that arranges that key. */
export function byHash<D, T>(keyOf: (record: D) => unknown): Exchange<readonly D[], T> {
  return (records, peers) => deal<D, D>(records, (record) => ownerOf(keyOf(record), peers));
}

/** Sends a whole message to every worker. */
export function toAll<C>(data: C, peers: number): C[] {
  return new Array<C>(peers).fill(data);
}

/** Shares messages of any container out between workers. With one worker it does nothing. */
export function distribute<C, T>(
  stream: Stream<C, T>,
  exchange: Exchange<C, T>,
  name = "exchange",
): Stream<C, T> {
  if (stream.scope.worker.peers === 1) return stream;
  return unary<C, C, T>(
    stream,
    name,
    (input, output) => () => input.forEach((capability, data) => output.send(capability, data)),
    { exchange, interest: "never" },
  );
}

/** Moves each record to the worker whose index is `route(record)` modulo their number. */
export function exchange<D, T>(
  route: (record: D) => number,
): (stream: RecordStream<D, T>) => RecordStream<D, T> {
  return (stream) =>
    distribute(stream, byIndex(graphOf(stream.scope.dataflow).guard("exchange", route)));
}

/** Gives every worker every message. */
export function broadcast<C, T>(stream: Stream<C, T>): Stream<C, T> {
  return distribute(stream, toAll, "broadcast");
}
