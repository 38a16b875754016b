import type { Frontier } from "../../lattice/frontier.ts";
import type { RecordStream } from "../builders/ports.ts";
import { unary } from "../builders/shapes.ts";
import type { Stream } from "../graph/stream.ts";
import { graphOf } from "../graph/dataflow.ts";

/** Calls `observe` with each message, of any container, and passes it on. */
export function inspectBatch<C, T>(
  observe: (data: C, time: T) => unknown,
): (stream: Stream<C, T>) => Stream<C, T> {
  return (stream) =>
    stream.stage("inspect", (data, time, output) => {
      observe(data, time);
      output.emit(time, data);
    });
}

/** Calls `observe` with each record, and passes it on. */
export function inspect<D, T>(
  observe: (record: D, time: T) => unknown,
): (stream: RecordStream<D, T>) => RecordStream<D, T> {
  return (stream) => {
    const apply = graphOf(stream.scope.dataflow).guard("inspect", observe, false);
    return stream.pipe(
      inspectBatch((records, time) => records.forEach((record) => apply(record, time))),
    );
  };
}

/** Calls `observe` with each new frontier, after the messages that came before it. */
export function inspectFrontier<C, T>(
  observe: (frontier: Frontier<T>) => unknown,
): (stream: Stream<C, T>) => Stream<C, T> {
  return (stream) =>
    unary<C, C, T>(stream, "inspectFrontier", (input, output) => {
      let last: Frontier<T> | undefined;
      return () => {
        input.forEach((capability, data) => output.send(capability, data));
        const { frontier } = input;
        if (!last?.equals(frontier)) observe(last = frontier);
      };
    });
}
