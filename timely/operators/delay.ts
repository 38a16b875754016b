import type { RecordStream } from "../builders/ports.ts";
import { binary, unary } from "../builders/shapes.ts";
import { TimeQueue } from "../../lattice/time_queue.ts";
import type { Stream } from "../graph/stream.ts";
import { graphOf } from "../graph/dataflow.ts";

/** Input settings of an operator that acts on frontiers only for the times it has requested. */
export const WHILE_HOLDING = { interest: "ifCapability" } as const;

/** Moves each record to a time not before its own, and sends it once that time is complete. */
export function delay<D, T>(
  timeOf: (record: D, time: T) => T,
): (stream: RecordStream<D, T>) => RecordStream<D, T> {
  return (stream) => {
    const apply = graphOf(stream.scope.dataflow).guard("delay", timeOf, false);
    return unary<readonly D[], readonly D[], T>(stream, "delay", (input, output, builder) => {
      const waiting = builder.notificator<D[]>(), none = () => [];
      return () => {
        input.forEach((capability, records) => {
          for (const record of records) {
            waiting.stateAt(capability, none, apply(record, capability.time)).push(record);
          }
        });
        waiting.forEach((capability, records) => output.send(capability, records));
      };
    }, WHILE_HOLDING);
  };
}

/** The same as `delay`, for whole messages of any container. */
export function delayBatch<C, T>(timeOf: (time: T) => T): (stream: Stream<C, T>) => Stream<C, T> {
  return (stream) => {
    const apply = graphOf(stream.scope.dataflow).guard("delayBatch", timeOf, false);
    return unary<C, C, T>(stream, "delayBatch", (input, output, builder) => {
      const waiting = builder.notificator<C[]>(), none = () => [];
      return () => {
        input.forEach((right, data) => waiting.stateAt(right, none, apply(right.time)).push(data));
        waiting.forEach((capability, all) => all.forEach((data) => output.send(capability, data)));
      };
    }, WHILE_HOLDING);
  };
}

/**
 * Moves each message to the first time, not before its own, at which `clock` has a message. One
 * that no such tick follows is never sent.
 */
export function reclock<C, K, T>(stream: Stream<C, T>, clock: Stream<K, T>): Stream<C, T> {
  const { lattice } = stream.scope;
  return binary<C, K, C, T>(stream, clock, "reclock", (input, ticks, output, builder) => {
    const notificator = builder.notificator();
    const pending = new TimeQueue<T, { time: T; data: C }>(lattice);
    return () => {
      input.forEach(({ time }, data) => pending.insert({ time, data }));
      ticks.forEach((capability) => notificator.notifyAt(capability));
      notificator.forEach((tick) => {
        const due = pending.extract((time) => lattice.lessEqual(time, tick.time), tick.time);
        for (const { data } of due) output.send(tick, data);
      });
    };
  }, { left: WHILE_HOLDING, right: WHILE_HOLDING });
}
