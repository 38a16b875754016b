/**
 * Each worker sends its items to all, at the round it holds, and moves past every round in which it
 * has sent or seen any. A complete round is the same set everywhere, and is read in order of sender.
 *
 * @module
 */
import { copy } from "../../data/values/mod.ts";
import { Operator } from "../graph/operator.ts";
import type { Scope } from "../graph/scope.ts";
import type { Worker } from "../worker.ts";
import { rounds } from "./barrier.ts";
import type { InputPort, OutputPort } from "../graph/port.ts";
import { graphOf } from "../graph/dataflow.ts";
import { Resource } from "../../data/resource.ts";
import { toAll } from "../operators/exchange.ts";

type Proposal<X> = readonly [round: number, worker: number, items: X[]];

class Proposer<X> extends Operator<number> {
  readonly output: OutputPort<Proposal<X>, number> = this.addOutput();
  items: X[] = [];
  round = 0;

  run(): void {
    if (this.items.length > 0) {
      this.output.send(this.round, [this.round++, this.scope.worker.index, this.items]);
      this.items = [];
    }
    this.output.hold([this.round]);
  }
}

class Collector<X> extends Operator<number> {
  readonly ordered: X[] = [];
  readonly #input: InputPort<Proposal<X>, number>;
  #waiting: Proposal<X>[] = [];

  constructor(scope: Scope<number>, readonly proposer: Proposer<X>) {
    super(scope, "collect");
    this.#input = this.addInput(proposer.output.stream, toAll);
  }

  run(): void {
    const input = this.#input, { proposer } = this;
    for (let proposal = input.next(); proposal; proposal = input.next()) {
      this.#waiting.push(proposal);
      proposer.round = Math.max(proposer.round, input.time + 1);
      proposer.activate();
    }
    const complete = this.#waiting.filter(([round]) => input.isComplete(round));
    this.#waiting = this.#waiting.filter(([round]) => !input.isComplete(round));
    for (const [, , items] of complete.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
      for (const item of items) this.ordered.push(copy(item));
    }
  }
}

/**
 * Puts the items that any worker pushes into one order, the same on all of them, which keeps each
 * worker's own order. Like a dataflow, each worker makes it, and the worker's steps run it.
 */
export class Sequencer<X> extends Resource {
  readonly #collector: Collector<X>;

  /** Adds a dataflow to `worker`. */
  constructor(worker: Worker) {
    super();
    this.#collector = worker.dataflow((scope) => {
      const proposer = new Proposer<X>(scope, "propose");
      proposer.output.hold([0]);
      return new Collector(scope, proposer);
    }, { name: "sequencer", lattice: rounds });
  }

  /** Proposes an item, which must be data. */
  push(item: X): void {
    const { dataflow, proposer } = this.#collector;
    graphOf(dataflow).requireUsable("push to a sequencer");
    proposer.items.push(copy(item));
    proposer.activate();
  }

  /** Takes the items whose place has become certain since the last call. */
  take(): X[] {
    const { dataflow, ordered } = this.#collector;
    if (ordered.length === 0) graphOf(dataflow).requireUsable("take from a sequencer");
    return ordered.splice(0);
  }

  /** Removes it from every worker, once each has seen all that this one has. */
  dispose(): void {
    this.#collector.dataflow.dispose();
  }
}
