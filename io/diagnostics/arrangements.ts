import { TraceWriter } from "../../operators/arranged/trace_writer.ts";
import type { Logger } from "../../timely/logging/logger.ts";
import type { LogStream } from "../../timely/logging/registry.ts";
import type { OperatorAddress } from "../../timely/logging/streams.ts";
import { entryOf, type Operator } from "../../timely/graph/operator.ts";
import { Spine } from "../../trace/spine.ts";
import type { Trace } from "../../trace/trace.ts";
import type { WorkerEvent } from "../../timely/logging/events.ts";

/** What happened to a trace. Lengths count updates; no size in bytes is estimated. */
export type TraceChange =
  /** A batch was added, or dropped with its trace. */
  | { readonly kind: "batch" | "drop"; readonly length: number }
  /** A merge of batches began or, with the `result`'s length, ended. An empty result is not kept. */
  | { readonly kind: "merge"; readonly lengths: readonly number[]; readonly result?: number }
  /** The net change, since the last flush, in the updates that wait for a batch or in the readers. */
  | { readonly kind: "batcher" | "share"; readonly delta: number };

/** An event of {@linkcode arrangeLog}. */
export type ArrangeEvent = OperatorAddress & TraceChange;

/** The writers of the traces that an operator builds. */
export function writersOf(
  operator: Operator<unknown>,
): TraceWriter<unknown, unknown, unknown, unknown>[] {
  return entryOf(operator).parts.filter((part) => part instanceof TraceWriter);
}

/**
 * Logs a trace that no operator writes, under `address`, until it has no reader. It starts with
 * what the trace holds now. Storage other than a `Spine` reports no batches.
 */
export function logTrace<K, V, T, W>(
  logger: Logger<ArrangeEvent>,
  trace: Trace<K, V, T, W>,
  address: OperatorAddress,
): void {
  follow(logger, trace, address, () => undefined);
}

// `waiting` gives the length of the trace's batcher, or `undefined` once it has no writer.
function follow<K, V, T, W>(
  logger: Logger<ArrangeEvent>,
  trace: Trace<K, V, T, W>,
  address: OperatorAddress,
  waiting: () => number | undefined,
): void {
  const log = (change: TraceChange) => logger.log({ ...address, ...change });
  const spine = trace.storage instanceof Spine ? trace.storage as Spine<K, V, T, W> : undefined;
  const earlier = spine?.log;
  const hook: typeof earlier = (event) => {
    earlier?.(event);
    if (event.kind !== "merge") return log({ kind: event.kind, length: event.batch.length });
    const { batches, result } = event.merger, lengths = batches.map(({ length }) => length);
    log(result ? { kind: "merge", lengths, result: result.length } : { kind: "merge", lengths });
  };
  if (spine) spine.log = hook;
  for (const { length } of spine?.batches ?? []) log({ kind: "batch", length });
  const last = { batcher: 0, share: 0 };
  const detach = logger.attach(() => {
    const rows = waiting(), now = { batcher: rows ?? 0, share: trace.readers.length };
    for (const kind of ["batcher", "share"] as const) {
      if (now[kind] !== last[kind]) log({ kind, delta: now[kind] - last[kind] });
      last[kind] = now[kind];
    }
    if (rows === undefined && now.share === 0) detach();
  }, () => {
    if (spine?.log === hook) spine.log = earlier;
  });
}

/** The batches, merges, batchers and readers of every arrangement. Each total returns to zero. */
export const arrangeLog: LogStream<ArrangeEvent> = {
  name: "differential/arrange",
  translate(event: WorkerEvent, logger) {
    if (event.kind !== "install") return;
    for (const operator of event.dataflow.operators) {
      const address = { dataflow: event.dataflow.id, operator: operator.node.id };
      for (const { trace, batcher } of writersOf(operator)) {
        follow(logger, trace, address, () => operator.retired ? undefined : batcher.length);
      }
    }
  },
};
