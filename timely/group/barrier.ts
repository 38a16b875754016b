import type { Lattice } from "../../lattice/lattice.ts";
import { NumberLattice } from "../../lattice/natural.ts";
import { Operator } from "../graph/operator.ts";
import type { Worker } from "../worker.ts";
import { PeerError } from "./transport.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";
import type { OutputPort } from "../graph/port.ts";
import { graphOf } from "../graph/dataflow.ts";
import { Resource } from "../../data/resource.ts";

/** Whole numbers that are not `natural`, so that commits neither advance nor wait for them. */
export const rounds: Lattice<number> = /* @__PURE__ */ new NumberLattice("rounds", 0, 2 ** 53 - 1);

/** Holds one round, and sends nothing. */
class Gate extends Operator<number> {
  readonly output: OutputPort<never, number> = this.addOutput();
  run(): void {}
}

/** A point where all workers meet, any number of times. Like a dataflow, each worker makes it. */
export class Barrier extends Resource {
  readonly #gate: Gate;
  #round = 0;

  /** Adds a dataflow to `worker`. */
  constructor(worker: Worker) {
    super();
    this.#gate = worker.dataflow((scope) => {
      const gate = new Gate(scope, "barrier");
      gate.output.hold([0]);
      // Listed among the inputs, so that peers learn where it stood when the program returned.
      graphOf(scope.dataflow).clocked.push({ port: gate.output, catchUp() {} });
      return gate;
    }, { name: "barrier", lattice: rounds });
  }

  /** Whether every worker has arrived as often as this one. Steps of the worker bring the news. */
  get reached(): boolean {
    const { output, dataflow } = this.#gate;
    if (output.frontier.every((round) => round >= this.#round)) return true;
    graphOf(dataflow).requireUsable("wait at a barrier");
    const peer = schedulerOf(dataflow.worker).router?.leftBehind(dataflow.id, this.#round);
    if (peer === undefined) return false;
    throw new PeerError("wait at a barrier", peer, "has returned without arriving");
  }

  /** Arrives, without waiting. */
  advance(): void {
    graphOf(this.#gate.dataflow).requireUsable("advance a barrier");
    this.#gate.output.hold([++this.#round]);
  }

  /** Arrives, and runs the worker's dataflows until all the others have. */
  async wait(): Promise<void> {
    const { worker } = this.#gate.dataflow;
    this.advance();
    for (worker.step(); !this.reached; worker.step()) await worker.park();
  }

  /** Removes it from every worker. Those that wait for a meeting that took place still pass. */
  dispose(): void {
    this.#gate.dataflow.dispose();
  }
}
