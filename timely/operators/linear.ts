/**
 * Stateless operators. They keep times as they are, and run inside the sender's call. As in
 * the rest of this folder, one that takes a callback returns a function for `stream.pipe`, which
 * lets TypeScript infer the callback's types.
 *
 * @module
 */

import { type Data, show } from "../../data/values/mod.ts";
import { MESSAGE_LENGTH, type RecordStream } from "../builders/ports.ts";
import { Stream } from "../graph/stream.ts";
import { graphOf } from "../graph/dataflow.ts";

/** Each record, mapped. */
export function map<D, E extends Data, T>(
  logic: (record: D) => E,
): (stream: RecordStream<D, T>) => RecordStream<E, T> {
  return (stream) => {
    const apply = graphOf(stream.scope.dataflow).guard("map", logic);
    return stream.stage(
      "map",
      (records, time, out) => out.emit(time, records.map((r) => apply(r))),
    );
  };
}

/** A stage, called `name`, that sends on all the records that `logic` gives for each. */
export function expand<D, E, T>(
  stream: RecordStream<D, T>,
  name: string,
  logic: (record: D) => Iterable<E>,
): RecordStream<E, T> {
  return stream.stage(name, (records, time, output) => {
    let message: E[] = [];
    for (let i = 0; i < records.length; i++) {
      for (const result of logic(records[i])) {
        if (message.push(result) < MESSAGE_LENGTH) continue;
        output.emit(time, message);
        message = [];
      }
    }
    if (message.length > 0) output.emit(time, message);
  });
}

/** Each record, replaced by any number of records. */
export function flatMap<D, E extends Data, T>(
  logic: (record: D) => Iterable<E>,
): (stream: RecordStream<D, T>) => RecordStream<E, T> {
  return (stream) => {
    const dataflow = graphOf(stream.scope.dataflow),
      apply = dataflow.guard("flatMap", logic, false);
    // A generator's body runs after the call has returned, so the check must cover draining it.
    const checked = dataflow.guard("flatMap", (record: D) => [...apply(record)]);
    return expand(stream, "flatMap", dataflow.checker ? checked : apply);
  };
}

/** The records that satisfy `predicate`. */
export function filter<D, T>(
  predicate: (record: D) => unknown,
): (stream: RecordStream<D, T>) => RecordStream<D, T> {
  return (stream) => {
    const keep = graphOf(stream.scope.dataflow).guard("filter", predicate, false);
    return stream.stage("filter", (records, time, output) => {
      const kept = records.filter((record) => keep(record));
      if (kept.length > 0) output.emit(time, kept);
    });
  };
}

/** The messages of all the streams, of any container. `Stream.concat` also takes none. */
export function concat<C, T>(stream: Stream<C, T>, ...others: Stream<C, T>[]): Stream<C, T> {
  return Stream.concat(stream.scope, [stream, ...others]);
}

/** The streams that one message is split between; `split` leaves out the parts that get nothing. */
function fork<C, D, T>(
  stream: Stream<C, T>,
  name: string,
  parts: number,
  split: (data: C, time: T) => readonly (D | undefined)[],
): Stream<D, T>[] {
  // One stage does the work and emits nothing itself; the branches after it share its progress.
  const trunk = stream.stage<never>(name, (data, time) => {
    split(data, time).forEach((part, i) => part !== undefined && branches[i].emit(time, part));
  });
  const branches = Array.from(
    { length: parts },
    (_, i) => trunk.stage<D>(`${name} ${i}`, () => {}),
  );
  return branches;
}

/** Deals `records` out: `route` gives each one's part, and what to put there. */
export function deal<D, E>(
  records: readonly D[],
  partOf: (record: D) => number,
  convert?: (record: D) => E,
): (E[] | undefined)[] {
  const parts: E[][] = [];
  for (const record of records) {
    (parts[partOf(record)] ??= []).push(convert ? convert(record) : record as unknown as E);
  }
  return parts;
}

/** Splits a stream into `parts` streams: `route` gives each record's part, and what to put there. */
export function partition<D, E extends Data, T>(
  parts: number,
  route: (record: D) => readonly [part: number, record: E],
): (stream: RecordStream<D, T>) => RecordStream<E, T>[] {
  return (stream) => {
    if (!Number.isSafeInteger(parts) || parts < 1) {
      throw new RangeError(`Cannot add operator "partition": ${show(parts)} is no number of parts`);
    }
    const apply = graphOf(stream.scope.dataflow).guard("partition", route);
    const partOf = ([part]: readonly [number, E]) => {
      if (Number.isInteger(part) && part >= 0 && part < parts) return part;
      throw new RangeError(`There is no part ${show(part)} among its ${parts}`);
    };
    const split = (records: readonly D[]) =>
      deal(records.map((r) => apply(r)), partOf, (r) => r[1]);
    return fork<readonly D[], readonly E[], T>(stream, "partition", parts, split);
  };
}

/** The records that fail `condition`, and those that satisfy it. */
export function branch<D, T>(
  condition: (record: D, time: T) => unknown,
): (stream: RecordStream<D, T>) => [no: RecordStream<D, T>, yes: RecordStream<D, T>] {
  return (stream) => {
    const test = graphOf(stream.scope.dataflow).guard("branch", condition, false);
    const split = (records: readonly D[], time: T) =>
      deal<D, D>(records, (record) => test(record, time) ? 1 : 0);
    const [no, yes] = fork<readonly D[], readonly D[], T>(stream, "branch", 2, split);
    return [no, yes];
  };
}

/** The messages, of any container, whose time fails `condition`, and those whose time satisfies it. */
export function branchWhen<C, T>(
  condition: (time: T) => unknown,
): (stream: Stream<C, T>) => [no: Stream<C, T>, yes: Stream<C, T>] {
  return (stream) => {
    const test = graphOf(stream.scope.dataflow).guard("branchWhen", condition, false);
    const split = (data: C, time: T) => test(time) ? [undefined, data] : [data];
    const [no, yes] = fork<C, C, T>(stream, "branchWhen", 2, split);
    return [no, yes];
  };
}
