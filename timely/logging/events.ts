import type { Scheduler, SchedulerEvent } from "../scheduler/scheduler.ts";
import type { Operator } from "../graph/operator.ts";
import type { Graph } from "../graph/graph.ts";
import type { Location, OutputLocation } from "../progress/location.ts";

/** What a worker tells its logging hook. Events refer to live objects: copy what you keep. */
export type WorkerEvent =
  /** A dataflow was built; its `nodes` and `ports` describe it. */
  | { readonly kind: "install"; readonly dataflow: Graph }
  /** A dataflow finished, failed or was disposed of. */
  | { readonly kind: "remove"; readonly dataflow: Graph }
  /** An operator is about to run, has run, or was released. */
  | { readonly kind: "start" | "stop" | "shutdown"; readonly operator: Operator<unknown> }
  /** A message came to an input, or was read from it. */
  | {
    readonly kind: "message" | "read";
    readonly port: Location<unknown>;
    readonly time: unknown;
    readonly data: unknown;
  }
  /** This worker changed the count of messages or capabilities at a port. */
  | {
    readonly kind: "count";
    readonly port: Location<unknown>;
    readonly time: unknown;
    readonly delta: number;
  }
  /** The frontier of an output moved. */
  | { readonly kind: "frontier"; readonly port: OutputLocation<unknown, unknown> }
  | SchedulerEvent;

/** A worker's scheduler, for those who must see its graphs and their events. */
export type WorkerScheduler = Scheduler<Graph, WorkerEvent>;
