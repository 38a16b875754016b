import type { Worker } from "../worker.ts";
import type { Graph } from "./graph.ts";
import type { Operator } from "./operator.ts";

/** @internal Where a dataflow is in its life. Only "finished" means that its streams are complete. */
export type DataflowState = "building" | "running" | "finished" | "failed" | "disposed";

/** A graph of operators on one worker. Disposing of it frees all that it holds. */
export interface Dataflow extends Disposable {
  /** The worker that runs it. */
  readonly worker: Worker;
  /** Its number on its worker. */
  readonly id: number;
  /** What it is called. */
  readonly name: string;
  /** Where it is in its life. */
  readonly state: DataflowState;
  /** Why it failed, if it did. */
  readonly failure: Error | undefined;
  /** Its operators, in schedule order. */
  readonly operators: readonly Operator<unknown>[];
  /** Disposes of `resource` when the dataflow is disposed of; it outlives a finish or a failure. */
  own(resource: Disposable): void;
  /** Cancels it: its streams stay incomplete, and its importers fail. */
  dispose(): void;
}

/** The side of a dataflow that the engine calls. */
export function graphOf(dataflow: Dataflow): Graph {
  return dataflow as Graph;
}
