/**
 * Timely dataflow: streams of timestamped messages, and operators that learn when a time is
 * complete.
 *
 * @module
 */

export type { Budget, StepLimit } from "./scheduler/budget.ts";
export type { Dataflow, DataflowState } from "./graph/dataflow.ts";
export { DataflowError } from "./errors.ts";
export type { WorkerEvent } from "./logging/events.ts";
export { Operator } from "./graph/operator.ts";
export type {
  Connection,
  Exchange,
  InputPort,
  OutputPort,
  Port,
  Receiver,
} from "./progress/port.ts";
export type { Relay } from "./graph/relay.ts";
export type { GraphNode, LoopTime, Scope } from "./graph/scope.ts";
export { type Listener, Stream } from "./graph/stream.ts";
export { type DataflowOptions, Worker, type WorkerOptions } from "./worker.ts";

export { type ParkOptions, stepOrPark, stepWhile, stepWhileAsync } from "./scheduler/stepping.ts";

export * from "./group/mod.ts";

export type { Activator } from "./builders/activator.ts";
export {
  OperatorBuilder,
  type OperatorInputOptions,
  type OperatorOutputOptions,
} from "./builders/builder.ts";
export {
  type Capability,
  CapabilitySet,
  type HasPort,
  type InputCapability,
  type Right,
} from "./builders/capability.ts";
export { type Clock, systemClock } from "./builders/clock.ts";
export type { Notificator } from "./builders/notificator.ts";
export type {
  FrontierInterest,
  OperatorInput,
  OperatorOutput,
  RecordStream,
} from "./builders/ports.ts";
export {
  binary,
  empty,
  type Logic,
  type ShapeOptions,
  sink,
  source,
  unary,
} from "./builders/shapes.ts";

export { accumulate, aggregate, count, type Pair, stateMachine } from "./operators/aggregate.ts";
export { delay, delayBatch, reclock } from "./operators/delay.ts";
export { broadcast, byHash, byIndex, distribute, exchange, toAll } from "./operators/exchange.ts";
export { loopVariable } from "./operators/feedback.ts";
export { InputHandle, type InputHandleOptions, UnorderedInput } from "./inputs/records.ts";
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

export { type LogAction, Logger } from "./logging/logger.ts";
export { type LogOptions, LogRegistry, type LogStream } from "./logging/registry.ts";
export * from "./logging/streams.ts";
