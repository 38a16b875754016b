import type { Loop } from "../progress/loop.ts";
import type { Operator } from "./operator.ts";
import { BULK } from "../scheduler/stopwatch.ts";
import type { GraphNode } from "./scope.ts";
import type { Graph } from "./graph.ts";
import type { InputLocation, OutputLocation } from "../progress/location.ts";

// An operator's first runs are timed however short they are.
const FIRST = 32;
// Even one change makes a loop take hundreds of tiny runs, so more work goes by before it is timed.
const LOOP_BULK = 32 * BULK;

/**
 * The scheduler's record of an operator. Operators are of many classes, which makes their fields
 * slow to read in shared code; entries are all of one.
 */
export class ScheduleEntry {
  /** Its place in the schedule. */
  index: number;
  /** What does its runs: the operator, unless that has handed them to an object of one class. */
  body: Pick<Operator<unknown>, "run" | "release">;
  /** The operator's inputs. */
  readonly inputs: InputLocation<unknown, unknown>[] = [];
  /** The operator's outputs. */
  readonly outputs: OutputLocation<unknown, unknown>[] = [];
  /** What layers above want diagnostics to find, such as the writers of its traces. */
  readonly parts: unknown[] = [];
  /** The innermost loop that it is scheduled in. */
  loop: Loop | undefined = undefined;
  /** Whether it has asked for a run since its last. */
  activated = true;
  /** Set by an operator that holds no time, and needs no run until a message comes or a stream ends. */
  idle = false;
  /** Whether it stays alive with closed inputs and nothing held. */
  unfinished = false;
  /** Whether it has been released and will not run again. */
  retired = false;
  /** How often it has run. */
  runs = 0;

  readonly #node: GraphNode;
  // Where the frontier of its one input is simply that of an output: that output, and its own if any.
  #source: OutputLocation<unknown, unknown> | undefined = undefined;
  #output: OutputLocation<unknown, unknown> | undefined = undefined;

  /** Adds `operator` to the schedule of `dataflow`. */
  constructor(readonly operator: Operator<unknown>, readonly dataflow: Graph) {
    this.body = operator;
    this.#node = operator.node;
    this.index = dataflow.add(this);
  }

  /** Prepares `passOn`, once the graph is complete. Peers hold counts that this worker does not. */
  install(): void {
    const { inputs, outputs } = this, [link, another] = inputs[0]?.links ?? [];
    if (inputs.length !== 1 || outputs.length > 1 || outputs[0]?.connections) return;
    if (!link || another || link.path || this.dataflow.peers) return;
    this.#source = link.from;
    this.#output = outputs[0];
  }

  /** While it is idle, `settle` with far less to read. Returns false if that will not do. */
  passOn(): boolean {
    const frontier = this.#source?.frontier;
    if (frontier === undefined || frontier.length === 0) return false;
    this.#output?.move(frontier);
    return true;
  }

  /** Has it run, since a message has come. */
  feed(): void {
    this.idle = false;
    this.dataflow.mark(this.index);
  }

  /** Whether it may take a message inside the sender's run, uncounted. Loops are solved from counts. */
  get takesCalls(): boolean {
    const { running, scheduler } = this.dataflow;
    return running !== undefined && this.loop === undefined && !this.retired &&
      !scheduler.budget.exhausted;
  }

  /** Starts such a call, on `rows` rows. Returns what `endCall` needs. */
  beginCall(rows: number): number {
    this.feed();
    return this.dataflow.stopwatch.start(rows);
  }

  /** Ends the call, and takes over its cost from the sender. */
  endCall(start: number, rows: number): void {
    const { dataflow } = this;
    dataflow.scheduler.budget.spend(rows);
    dataflow.stopwatch.stop(start, this.#node);
  }

  /** Runs the operator. */
  run(): void {
    const { operator, activated, dataflow } = this, { scheduler } = dataflow, { log } = scheduler;
    const { stopwatch } = dataflow;
    stopwatch.isOn = this.runs++ < FIRST || log !== undefined ||
      scheduler.budget.spentInStep > (this.loop === undefined ? BULK : LOOP_BULK);
    this.activated = false;
    log?.({ kind: "start", operator });
    const start = stopwatch.start(0);
    const { spent } = scheduler.budget;
    this.body.run(activated);
    if (this.loop !== undefined) dataflow.loopWork += scheduler.budget.spent - spent;
    stopwatch.stop(start, this.#node);
    log?.({ kind: "stop", operator });
    scheduler.budget.spend(4);
  }

  /** Brings its outputs' frontiers up to date, and tells whether it has nothing more to do, ever. */
  settle(): boolean {
    const { inputs, outputs } = this;
    let open = this.activated || this.unfinished;
    for (let i = 0; i < outputs.length; i++) {
      outputs[i].settle();
      open ||= outputs[i].frontier.length > 0;
    }
    for (let i = 0; i < inputs.length && !open; i++) open = inputs[i].frontier.length > 0;
    return !open;
  }
}
