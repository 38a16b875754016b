/**
 * Operators that fold records. Each acts on a time only once it is complete, and its callbacks
 * return the next state, which may be the old one changed in place.
 *
 * @module
 */

import type { Data } from "../../data/values/mod.ts";
import { KeyTable } from "../../data/table/key_table.ts";
import { lengthOf, type RecordStream } from "../builders/ports.ts";
import { unary } from "../builders/shapes.ts";
import type { Stream } from "../graph/stream.ts";
import { WHILE_HOLDING } from "./delay.ts";
import { byHash } from "./exchange.ts";

/** One record for each time that has a message on this worker: the fold of its messages. */
export function accumulate<C, S, T>(
  initial: () => S,
  fold: (state: S, data: C) => S,
  name = "accumulate",
): (stream: Stream<C, T>) => RecordStream<S, T> {
  return (stream) =>
    unary<C, readonly S[], T>(stream, name, (input, output, builder) => {
      const times = builder.notificator<{ state: S }>(), fresh = () => ({ state: initial() });
      return () => {
        input.forEach((capability, data) => {
          const cell = times.stateAt(capability, fresh);
          cell.state = fold(cell.state, data);
        });
        times.forEach((capability, { state }) => output.send(capability, [state]));
      };
    }, WHILE_HOLDING);
}

/** How many records each time has on this worker. */
export function count<C extends { readonly length: number }, T>(
  stream: Stream<C, T>,
): RecordStream<number, T> {
  return stream.pipe(accumulate(() => 0, (sum, data) => sum + lengthOf(data), "count"));
}

/** @internal A `[key, value]` record. */
export type Pair = readonly [key: unknown, value: unknown];

function byKey<P extends Pair, T>() {
  return { ...WHILE_HOLDING, exchange: byHash<P, T>((record) => record[0]) };
}

/** One `[key, state]` record for each key of each time: the fold of its values at that time. */
export function aggregate<P extends Pair, S, T>(
  initial: (key: P[0]) => S,
  fold: (state: S, value: P[1], key: P[0]) => S,
): (stream: RecordStream<P, T>) => RecordStream<[P[0], S], T> {
  type Entry = [P[0], S];
  return (stream) =>
    unary<readonly P[], readonly Entry[], T>(stream, "aggregate", (input, output, builder) => {
      const times = builder.notificator<KeyTable<P[0], Entry>>(),
        fresh = () => new KeyTable<P[0], Entry>();
      return () => {
        input.forEach((capability, records) => {
          const table = times.stateAt(capability, fresh);
          for (const [key, value] of records) {
            let entry = table.get(key);
            if (!entry) table.set(key, entry = [key, initial(key)]);
            entry[1] = fold(entry[1], value, key);
          }
        });
        times.forEach((capability, table) =>
          table.forEach((_, entry) => output.give(capability, entry))
        );
      };
    }, byKey());
}

/**
 * Keeps a state for each key, and applies values to it in order of time. `step` is given
 * `undefined` for a key with no state, and returns that to forget one.
 */
export function stateMachine<P extends Pair, S, R extends Data, T>(
  step: (
    state: S | undefined,
    value: P[1],
    key: P[0],
  ) => readonly [state: S | undefined, Iterable<R>],
): (stream: RecordStream<P, T>) => RecordStream<R, T> {
  return (stream) =>
    unary<readonly P[], readonly R[], T>(stream, "stateMachine", (input, output, builder) => {
      const times = builder.notificator<(readonly P[])[]>(), states = new KeyTable<P[0], S>();
      return () => {
        input.forEach((capability, records) => times.stateAt(capability, () => []).push(records));
        times.forEach((capability, messages) => {
          for (const [key, value] of messages.flatMap((records) => records)) {
            const [state, results] = step(states.get(key), value, key);
            if (state === undefined) states.delete(key);
            else states.set(key, state);
            for (const result of results) output.give(capability, result);
          }
        });
      };
    }, byKey());
}
