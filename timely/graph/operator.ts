import type { Allowance } from "../scheduler/budget.ts";
import { type Dataflow, graphOf } from "./dataflow.ts";
import type { GraphNode, Scope } from "./scope.ts";
import { ScheduleEntry } from "./schedule_entry.ts";
import type { Connection, Exchange, InputPort, OutputPort, Receiver } from "./port.ts";
import { InputLocation, OutputLocation } from "../progress/location.ts";
import type { Stream } from "./stream.ts";

/** The scheduler's record of an operator. */
export let entryOf: <T>(operator: Operator<T>) => ScheduleEntry;

/**
 * A scheduled node of a dataflow, with queues on its inputs. Subclasses keep the progress contract
 * themselves: send only at times held or just read, and hold every time they may yet send at.
 */
export abstract class Operator<T> {
  /** The dataflow that it belongs to. */
  readonly dataflow: Dataflow;
  /** Its entry in the dataflow's graph. */
  readonly node: GraphNode;
  /** The worker's allowance for the current step. */
  readonly budget: Allowance;
  /** Its inputs, in the order they were added. */
  readonly inputs: readonly InputPort<unknown, T>[];
  /** Its outputs, in the order they were added. */
  readonly outputs: readonly OutputPort<unknown, T>[];
  /** Set where only data makes it act, so that commits may skip its dataflow while none comes. */
  passive = false;
  /** Set where outside events release the times it holds, so that `commitAsync` waits for them. */
  external = false;
  readonly #entry: ScheduleEntry;

  static {
    entryOf = (operator) => operator.#entry;
  }

  /**
   * Adds an operator to a scope that is being built. Unless it `hasStreams` already for all its
   * inputs, the collections so far are lowered first, so that it may read any of them.
   */
  constructor(readonly scope: Scope<T>, readonly name: string, hasStreams = false) {
    const graph = this.dataflow = graphOf(scope.dataflow);
    if (!hasStreams) graph.plan?.lower();
    this.node = graph.addNode(scope, name, [], this);
    const entry = this.#entry = new ScheduleEntry(this as Operator<unknown>, graph);
    this.inputs = entry.inputs as InputLocation<unknown, T>[];
    this.outputs = entry.outputs as OutputLocation<unknown, T>[];
    this.budget = graph.scheduler.budget;
  }

  /** Whether it is in the middle of a run. */
  get running(): boolean {
    return this.#entry.dataflow.running === this.#entry;
  }

  /** Whether it has been released and will not run again. */
  get retired(): boolean {
    return this.#entry.retired;
  }

  /** How often it has run. */
  get runs(): number {
    return this.#entry.runs;
  }

  /**
   * Adds an input that reads `stream`. With peers, `exchange` shares its messages out; without,
   * `receiver` sees each as it is sent.
   */
  addInput<C>(
    stream: Stream<C, T>,
    exchange?: Exchange<C, T>,
    receiver?: Receiver<C>,
  ): InputPort<C, T> {
    const input = new InputLocation<C, T>(this.#entry);
    input.connect(stream, exchange, receiver);
    return input;
  }

  /** Adds an output that `connections` lead to: by default every input, at unchanged times. */
  addOutput<C>(connections?: readonly Connection<T>[]): OutputPort<C, T> {
    return new OutputLocation(this.#entry, connections);
  }

  /** Asks for a run even if no message comes and no frontier moves. */
  activate(): void {
    const entry = this.#entry;
    if (entry.retired) return;
    entry.activated = true;
    entry.dataflow.mark(entry.index);
  }

  /** Does its work. `activated` tells whether `activate` asked for this run, as for the first. */
  abstract run(activated: boolean): void;

  /** Frees what it holds, once, when it retires or its dataflow stops (see `dataflow.state`). */
  release(): void {}

  /** Whether it waits for a time that it holds on no output, as a sink may. */
  get waiting(): boolean {
    return false;
  }

  /** What it holds, so that diagnostics can estimate its size. */
  get state(): unknown {
    return undefined;
  }

  /** How many rows it holds. */
  get rows(): number {
    return 0;
  }
}
