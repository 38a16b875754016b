import type { Letter } from "../group/transport.ts";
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
  /** A letter was sent to a peer, or taken in from one. */
  | { readonly kind: "send" | "receive"; readonly peer: number; readonly letter: Letter }
  /** The worker began or ended a wait. */
  | { readonly kind: "park" | "unpark" };
