/**
 * Timely dataflow: streams of timestamped messages, and operators that learn when a time is
 * complete.
 *
 * @module
 */

export type { Dataflow } from "./graph/dataflow.ts";
export { DataflowError } from "./errors.ts";
export { Operator } from "./graph/operator.ts";
export type { Exchange, InputPort, OutputPort } from "./graph/port.ts";
export type { Feedback, LoopTime, Scope } from "./graph/scope.ts";
export { Stream } from "./graph/stream.ts";
export { Worker } from "./worker.ts";
export { type ParkOptions, stepOrPark, stepWhile, stepWhileAsync } from "./scheduler/stepping.ts";

export { Barrier } from "./group/barrier.ts";
export { Sequencer } from "./group/sequencer.ts";
export { Group, type GroupOptions } from "./group/group.ts";
export { type Letter, PeerError } from "./group/transport.ts";

export type { Activator } from "./builders/activator.ts";
export { OperatorBuilder } from "./builders/builder.ts";
export {
  type Capability,
  CapabilitySet,
  type InputCapability,
  type Right,
} from "./builders/capability.ts";
export { type Clock } from "./scheduler/timers.ts";
export type { Notificator } from "./builders/notificator.ts";
export type { OperatorInput, OperatorOutput, RecordStream } from "./builders/ports.ts";
export { binary, empty, sink, source, unary } from "./builders/shapes.ts";

export { accumulate, aggregate, count, stateMachine } from "./operators/aggregate.ts";
export { delay, delayBatch, reclock } from "./operators/delay.ts";
export { broadcast, byHash, byIndex, distribute, exchange } from "./operators/exchange.ts";
export { loopVariable } from "./operators/feedback.ts";
export { InputHandle, UnorderedInput } from "./inputs/records.ts";
export { inspect, inspectBatch, inspectFrontier } from "./operators/inspect.ts";
export { branch, branchWhen, concat, filter, flatMap, map, partition } from "./operators/linear.ts";
export { Probe, probe } from "./operators/probe.ts";
export {
  andThen,
  err,
  mapErr,
  mapOk,
  ok,
  okErr,
  type Result,
  unwrapOrElse,
} from "./operators/result.ts";
export { iteratorSource, type SourceChunk, toStream } from "./operators/sources.ts";

export { Logger } from "./logging/logger.ts";
export { LogRegistry, type LogStream } from "./logging/registry.ts";
export {
  type ProgressEvent,
  progressLog,
  type ReachabilityEvent,
  reachabilityLog,
  type SummaryEvent,
  summaryLog,
  type TimelyEvent,
  timelyLog,
} from "./logging/streams.ts";
export type { TimedInput } from "./inputs/clock.ts";
