/**
 * Streams whose records are successes or failures.
 *
 * @module
 */

import type { Data } from "../../data/values/mod.ts";
import type { RecordStream } from "../builders/ports.ts";
import { expand, map, partition } from "./linear.ts";

/** A success with a value, or a failure with an error. Both are data. */
export type Result<D, E> =
  | { readonly ok: true; readonly value: D }
  | { readonly ok: false; readonly error: E };

/** The values and the errors that `logic` makes of the records. */
export function okErr<D, V, E, T>(
  logic: (record: D) => Result<V, E>,
): (stream: RecordStream<D, T>) => [values: RecordStream<V, T>, errors: RecordStream<E, T>] {
  return (stream) => {
    const [values, errors] = stream.pipe(partition(2, (record) => {
      const result = logic(record);
      return result.ok ? [0, result.value as Data] : [1, result.error as Data];
    }));
    return [
      values as RecordStream<unknown, T> as RecordStream<V, T>,
      errors as RecordStream<unknown, T> as RecordStream<E, T>,
    ];
  };
}

/** The values of the successes. */
export function ok<D, E, T>(stream: RecordStream<Result<D, E>, T>): RecordStream<D, T> {
  return expand(stream, "ok", (result) => result.ok ? [result.value] : []);
}

/** The errors of the failures. */
export function err<D, E, T>(stream: RecordStream<Result<D, E>, T>): RecordStream<E, T> {
  return expand(stream, "err", (result) => result.ok ? [] : [result.error]);
}

/** Each success, replaced by what `logic` makes of its value. */
export function andThen<D, V, E, T>(
  logic: (value: D) => Result<V, E>,
): (stream: RecordStream<Result<D, E>, T>) => RecordStream<Result<V, E>, T> {
  return (stream) => stream.pipe(map((result) => result.ok ? logic(result.value) : result));
}

/** Each success, with its value mapped. */
export function mapOk<D, V, E, T>(
  logic: (value: D) => V,
): (stream: RecordStream<Result<D, E>, T>) => RecordStream<Result<V, E>, T> {
  return (stream) =>
    stream.pipe(andThen<D, V, E, T>((value) => ({ ok: true, value: logic(value) })));
}

/** Each failure, with its error mapped. */
export function mapErr<D, E, F, T>(
  logic: (error: E) => F,
): (stream: RecordStream<Result<D, E>, T>) => RecordStream<Result<D, F>, T> {
  return (stream) =>
    stream.pipe(map((r): Result<D, F> => r.ok ? r : { ok: false, error: logic(r.error) }));
}

/** The value of each success, and what `logic` makes of each error. */
export function unwrapOrElse<D extends Data, E, T>(
  logic: (error: E) => D,
): (stream: RecordStream<Result<D, E>, T>) => RecordStream<D, T> {
  return (stream) => stream.pipe(map((result) => result.ok ? result.value : logic(result.error)));
}
