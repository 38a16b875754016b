/**
 * The logs of the scheduler and of progress tracking. Their events are plain data. `dataflow` is a
 * dataflow's id, `operator` a position in its `nodes`, and `port` a position in its `ports`.
 *
 * @module
 */

import { lengthOf } from "../builders/ports.ts";
import type { Letter } from "../group/transport.ts";
import type { Scope } from "../graph/scope.ts";
import type { LogStream } from "./registry.ts";
import type { Port } from "../graph/port.ts";
import type { WorkerEvent } from "./events.ts";
import { locationOf } from "../progress/location.ts";

/** @internal An operator or a stateless stage, as logs name it. */
export interface OperatorAddress {
  /** The id of its dataflow. */
  readonly dataflow: number;
  /** Its position in the dataflow's `nodes`. */
  readonly operator: number;
}

/** @internal A port, as logs name it. */
export interface PortAddress extends OperatorAddress {
  /** Its position in the dataflow's `ports`. */
  readonly port: number;
}

/** An event of {@linkcode timelyLog}. */
export type TimelyEvent =
  /** A node was built, inside `scopes`, which are named from the outermost in. */
  | OperatorAddress & {
    readonly kind: "operates";
    readonly name: string;
    readonly scopes: string[];
  }
  /** A stream leads to the node from the node `from`. */
  | OperatorAddress & { readonly kind: "channel"; readonly from: number }
  /** A message of `length` records was queued at an input, or read from it. */
  | PortAddress & {
    readonly kind: "queued" | "read";
    readonly time: unknown;
    readonly length: number;
  }
  /** An operator began a run, ended one, or was released. */
  | OperatorAddress & { readonly kind: "start" | "stop" | "shutdown" }
  /** An input was told that a frontier before it has moved. */
  | PortAddress & { readonly kind: "pushProgress" }
  /** A letter went to a peer, or came from one. */
  | { readonly kind: "send" | "receive"; readonly peer: number; readonly letter: Letter["kind"] }
  /** The worker began or ended a wait. */
  | { readonly kind: "park" | "unpark" }
  /** Something that the program logged. */
  | { readonly kind: "text"; readonly text: string };

function addressOf({ id, operator }: Pick<Port<unknown>, "id" | "operator">): PortAddress {
  return { dataflow: operator.dataflow.id, operator: operator.node.id, port: id };
}

function namesOf(scope: Scope<unknown> | undefined): string[] {
  return scope ? [...namesOf(scope.parent), scope.name] : [];
}

/** The graph, and what the scheduler does with it. */
export const timelyLog: LogStream<TimelyEvent> = {
  name: "timely",
  translate(event: WorkerEvent, logger) {
    switch (event.kind) {
      case "install": {
        const { id: dataflow, nodes } = event.dataflow;
        for (const { id: operator, name, scope } of nodes) {
          logger.log({ kind: "operates", dataflow, operator, name, scopes: namesOf(scope) });
        }
        for (const { id: operator, inputs } of nodes) {
          for (const { id } of inputs) {
            logger.log({ kind: "channel", dataflow, operator, from: id });
          }
        }
        return;
      }
      case "start":
      case "stop":
      case "shutdown": {
        const { dataflow, node } = event.operator;
        return logger.log({ kind: event.kind, dataflow: dataflow.id, operator: node.id });
      }
      case "message":
      case "read": {
        const { port, time, data } = event, kind = event.kind === "read" ? "read" : "queued";
        return logger.log({ kind, ...addressOf(port), time, length: lengthOf(data) });
      }
      case "frontier":
        for (const input of event.port.consumers) {
          logger.log({ kind: "pushProgress", ...addressOf(input) });
        }
        return;
      case "send":
      case "receive":
        return logger.log({ kind: event.kind, peer: event.peer, letter: event.letter.kind });
      case "park":
      case "unpark":
        return logger.log({ kind: event.kind });
    }
  },
};

/** A change to the count of messages or capabilities at a port and time. */
export interface ProgressEvent extends PortAddress {
  /** The time that is counted. */
  readonly time: unknown;
  /** The change. */
  readonly delta: number;
}

/** The counts of each dataflow when it was built, and every change that this worker makes. */
export const progressLog: LogStream<ProgressEvent> = {
  name: "timely/progress",
  translate(event: WorkerEvent, logger) {
    if (event.kind === "count") {
      logger.log({ ...addressOf(event.port), time: event.time, delta: event.delta });
    } else if (event.kind === "install") {
      for (const port of event.dataflow.ports) {
        for (const [time, delta] of port.counts.entries()) {
          logger.log({ ...addressOf(port), time, delta });
        }
      }
    }
  },
};

/** The new frontier of an output. */
export interface ReachabilityEvent extends PortAddress {
  /** The least times that can still be sent there. */
  readonly frontier: readonly unknown[];
}

/** Every move of an output's frontier. */
export const reachabilityLog: LogStream<ReachabilityEvent> = {
  name: "timely/reachability",
  translate(event: WorkerEvent, logger) {
    if (event.kind !== "frontier") return;
    logger.log({ ...addressOf(event.port), frontier: [...event.port.frontier] });
  },
};

/** A path inside an operator, which ends at the output `port`. */
export interface SummaryEvent extends PortAddress {
  /** The port where it starts. */
  readonly input: number;
  /** What it makes of the minimum time; `undefined` if nothing gets through. */
  readonly earliest: unknown;
}

/** The paths inside each operator, when it is built. */
export const summaryLog: LogStream<SummaryEvent> = {
  name: "timely/summary",
  translate(event: WorkerEvent, logger) {
    if (event.kind !== "install") return;
    for (const { inputs, outputs, scope: { lattice: { minimum } } } of event.dataflow.operators) {
      for (const output of outputs) {
        const all = locationOf(output).connections ??
          inputs.map((input) => ({ input, summary: undefined }));
        for (const { input, summary } of all) {
          const earliest = summary ? summary.resultsIn(minimum) : minimum;
          logger.log({ ...addressOf(output), input: input.id, earliest });
        }
      }
    }
  },
};
