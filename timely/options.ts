import type { Lattice } from "../lattice/lattice.ts";
import type { StepLimit } from "./scheduler/budget.ts";
import type { Clock } from "./builders/clock.ts";
import type { Transport } from "./group/transport.ts";
import type { Worker } from "./worker.ts";

/** Settings of a {@linkcode Worker}. */
export interface WorkerOptions {
  /** Catch callbacks that change their arguments or results. It is slow: use it in tests. */
  readonly check?: boolean;
  /** Limits on each `step`; by default there are none. */
  readonly budget?: StepLimit;
  /** The round at which a loop that has found no fixed point fails; by default 1,000,000 at most. */
  readonly maxRounds?: number;
  /** The source of time for timers and logs; by default the host's. */
  readonly clock?: Clock;
  /** A memory budget for arrangements, past which they page out: see `spillToDisk`. */
  readonly spill?: { open(worker: Worker): WorkerStore };
  /** Links to the other workers of a group. */
  readonly transport?: Transport;
  /** When peers hear of progress: by default on "demand", once it could move a frontier. */
  readonly progress?: "demand" | "eager";
}

/** Settings of one dataflow. */
export interface DataflowOptions<T> {
  /** Its name in errors and diagnostics; by default its number. */
  readonly name?: string;
  /** The order of its times; by default `natural`, the only one that commits advance. */
  readonly lattice?: Lattice<T>;
}

/**
 * What keeps part of a worker's state out of memory.
 *
 * @internal
 */
export interface WorkerStore extends Disposable {
  /** Called after each pass over the dataflows, to give back what they no longer use. */
  settle(): void;
}
