import type { Summary } from "../../lattice/summary.ts";
import { entryOf, Operator } from "./operator.ts";
import type { Feedback, Scope } from "./scope.ts";
import type { Stream } from "./stream.ts";
import type { OutputPort } from "./port.ts";
import { InputLocation } from "../progress/location.ts";
import { graphOf } from "./dataflow.ts";

/** Queues messages and passes them on, advanced by a summary. It is how a loop is closed. */
export class Relay<C, T> extends Operator<T> implements Feedback<C, T> {
  /** The port that `connect` feeds. */
  readonly input: InputLocation<C, T>;
  readonly #output: OutputPort<C, T>;
  readonly #summary: Summary<T> | undefined;

  /** Adds a relay whose input is connected later. */
  constructor(scope: Scope<T>, name: string, summary?: Summary<T>) {
    super(scope, name);
    this.passive = true;
    this.#summary = summary;
    this.input = new InputLocation(entryOf(this));
    this.input.closesLoop = summary !== undefined;
    this.#output = this.addOutput([{ input: this.inputs[0], summary }]);
  }

  get stream(): Stream<C, T> {
    return this.#output.stream;
  }

  /** Whether `connect` has been called. */
  get connected(): boolean {
    return this.node.inputs.length > 0;
  }

  connect(stream: Stream<C, T>): void {
    graphOf(this.dataflow).requireBuilding(`connect "${this.name}"`);
    if (this.connected) throw new Error(`Cannot connect "${this.name}": it is already connected`);
    this.input.connect(stream);
  }

  /** Passes on what has arrived, dropping messages whose time overflows. */
  run(): void {
    const { input } = this;
    // In a cycle of stages alone, what is sent comes straight back: that is for the next run.
    for (let left = input.queued; left > 0; left--) {
      const data = input.next()!;
      const time = this.#summary ? this.#summary.resultsIn(input.time) : input.time;
      if (time !== undefined) this.#output.send(time, data);
      // Only feedback pauses: a join needs all the batches that an import sent in one run.
      if (this.#summary && input.queued > 0 && this.budget.spend(MESSAGE_COST)) {
        return this.activate();
      }
    }
  }
}

// A relay cannot see into messages, so it charges each as a few hundred rows.
const MESSAGE_COST = 512;
