import { copy, show } from "../../data/values/mod.ts";
import { MESSAGE_LENGTH, type RecordStream } from "../builders/ports.ts";
import { source } from "../builders/shapes.ts";
import type { Scope } from "../graph/scope.ts";
import type { Probe } from "./probe.ts";

// Messages in one run, so that a step ends even if the records do not.
const BURST = 256;

/** Copies of `records` at the minimum time. They are drawn lazily, and then the stream closes. */
export function toStream<D, T>(scope: Scope<T>, records: Iterable<D>): RecordStream<D, T> {
  return source<readonly D[], T>(scope, "toStream", (capability, output, builder) => {
    const iterator = records[Symbol.iterator](), { operator } = output.port;
    builder.onRelease(() => capability.held && iterator.return?.());
    return () => {
      for (let burst = 0; capability.held; burst++) {
        if (burst === BURST) return operator.activate();
        const message: D[] = [];
        for (let next; message.length < MESSAGE_LENGTH && !(next = iterator.next()).done;) {
          message.push(copy(next.value));
        }
        if (message.length > 0) output.send(capability, message);
        if (message.length < MESSAGE_LENGTH) capability.release();
        else if (operator.budget.spend(message.length)) return operator.activate();
      }
    };
  });
}

/** One helping of an {@linkcode iteratorSource}. */
export interface SourceChunk<D, T> {
  /** Records, by time in ascending order. */
  readonly data: Iterable<readonly [time: T, records: Iterable<D>]>;
  /** No later chunk has a record before this time. */
  readonly lowerBound: T;
  /** The next chunk is not asked for until the probe has reached this time. */
  readonly target: T;
}

/**
 * A source that keeps pace with the dataflow: it asks `next` for a chunk, given the time it has
 * reached, only once `probe` has caught up with the last one. `undefined` closes the stream.
 */
export function iteratorSource<D, T>(
  scope: Scope<T>,
  name: string,
  next: (time: T) => SourceChunk<D, T> | undefined,
  probe: Probe<T>,
): RecordStream<D, T> {
  const { lattice } = scope;
  if (!lattice.total) {
    throw new TypeError(`Cannot add operator "${name}": ${lattice.name} is not totally ordered`);
  }
  return source<readonly D[], T>(scope, name, (capability, output, builder) => {
    const { operator } = output.port;
    let target = lattice.minimum;
    builder.onRelease(probe.watch(() => operator.activate()));
    return () => {
      if (!capability.held || probe.lessThan(target)) return;
      const chunk = next(capability.time);
      if (chunk === undefined) return capability.release();
      for (const [time, records] of chunk.data) {
        capability.downgrade(time);
        for (const record of records) output.give(capability, copy(record));
      }
      capability.tryDowngrade(chunk.lowerBound);
      target = copy(chunk.target);
      if (!lattice.lessEqual(target, capability.time)) {
        throw new RangeError(
          `It would wait forever for ${show(target)}, since it holds ${show(capability.time)}`,
        );
      }
      operator.activate();
    };
  });
}
