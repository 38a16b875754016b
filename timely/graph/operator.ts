import type { Budget } from "../scheduler/budget.ts";
import type { Dataflow } from "./dataflow.ts";
import {
  type Connection,
  type Exchange,
  InputPort,
  Link,
  OutputPort,
  type Receiver,
} from "../progress/port.ts";
import type { GraphNode, Scope } from "./scope.ts";
import { ScheduleEntry } from "../scheduler/schedule_entry.ts";
import { Stream } from "./stream.ts";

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
  readonly budget: Budget;
  /** The scheduler's record of it. */
  readonly schedule: ScheduleEntry;
  /** Its inputs, in the order they were added. */
  readonly inputs: InputPort<unknown, T>[];
  /** Its outputs, in the order they were added. */
  readonly outputs: OutputPort<unknown, T>[];
  /** What layers above want diagnostics to find, such as the writers of its traces. */
  readonly parts: unknown[] = [];
  /** Set where only data makes it act, so that commits may skip its dataflow while none comes. */
  passive = false;
  /** Set where outside events release the times it holds, so that `commitAsync` waits for them. */
  external = false;

  /**
   * Adds an operator to a scope that is being built. Unless it `hasStreams` already for all its
   * inputs, the collections so far are lowered first, so that it may read any of them.
   */
  constructor(readonly scope: Scope<T>, readonly name: string, hasStreams = false) {
    if (!hasStreams) scope.dataflow.plan?.lower();
    this.dataflow = scope.dataflow;
    this.node = scope.addNode(name, [], this);
    const schedule = this.schedule = new ScheduleEntry(this as Operator<unknown>, this.dataflow);
    this.inputs = schedule.inputs as InputPort<unknown, T>[];
    this.outputs = schedule.outputs as OutputPort<unknown, T>[];
    this.budget = this.dataflow.worker.budget;
  }

  /** Its place in the schedule: after all that feed it, but for feedback. */
  get index(): number {
    return this.schedule.index;
  }

  /** Whether it has been released and will not run again. */
  get retired(): boolean {
    return this.schedule.retired;
  }

  /** How often it has run. */
  get runs(): number {
    return this.schedule.runs;
  }

  /** Whether it has asked for a run since its last. */
  get activated(): boolean {
    return this.schedule.activated;
  }

  set activated(activated: boolean) {
    this.schedule.activated = activated;
  }

  /** Whether it stays alive with closed inputs and nothing held. */
  get unfinished(): boolean {
    return this.schedule.unfinished;
  }

  set unfinished(unfinished: boolean) {
    this.schedule.unfinished = unfinished;
  }

  /** Adds an input that reads `stream`; see `InputPort.connect`. */
  addInput<C>(
    stream: Stream<C, T>,
    exchange?: Exchange<C, T>,
    receiver?: Receiver<C>,
  ): InputPort<C, T> {
    const input = new InputPort<C, T>(this);
    input.connect(stream, exchange, receiver);
    this.inputs.push(input as InputPort<unknown, T>);
    return input;
  }

  /** Adds an output that `connections` lead to: by default every input, at unchanged times. */
  addOutput<C>(connections?: readonly Connection<T>[]): OutputPort<C, T> {
    const output = new OutputPort<C, T>(this, connections);
    const link = new Link(output as OutputPort<unknown, unknown>);
    output.stream = new Stream(this.scope, this.node, [link], 0);
    this.outputs.push(output as OutputPort<unknown, T>);
    return output;
  }

  /** Asks for a run even if no message comes and no frontier moves. */
  activate(): void {
    const { schedule } = this;
    if (schedule.retired) return;
    schedule.activated = true;
    schedule.dataflow.mark(schedule.index);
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
