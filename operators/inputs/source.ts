import { NO_TIMES } from "../../lattice/minimal.ts";
import { natural } from "../../lattice/natural.ts";
import { show } from "../../data/values/mod.ts";
import type { Clocked } from "../../timely/graph/dataflow.ts";
import { HeadStart } from "../../timely/scheduler/head_start.ts";
import { Operator } from "../../timely/graph/operator.ts";
import type { OutputPort, Port } from "../../timely/progress/port.ts";
import { Scope } from "../../timely/graph/scope.ts";
import { CHUNK } from "../../data/columns/column.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";

/** The operator behind an input: it buffers rows, and holds the time that it last sent at. */
export class Source<D, T, W> extends Operator<T> implements Clocked {
  /** Where the rows come out. */
  readonly output: OutputPort<Updates<D, T, W>, T>;
  /** Whether it takes more rows. */
  state: "open" | "closed" | "disposed" = "open";
  readonly #builder: UpdatesBuilder<D, T, W>;
  readonly #clocked: boolean;
  readonly #waiting: (Updates<D, T, W> | undefined)[] = [];
  #sent = 0;
  readonly #headStart = new HeadStart();
  #time: T;
  // Whether `builder` has made its checks since the last run or commit.
  #primed = false;

  /** Adds an input to a scope with totally ordered times. */
  constructor(scope: Scope<T>, name: string) {
    if (!(scope instanceof Scope)) {
      throw new TypeError(
        `Cannot add ${name}: it needs the scope that worker.dataflow passes to its callback`,
      );
    }
    const { lattice, worker, parent } = scope;
    if (!lattice.total || parent) {
      throw new TypeError(
        `Cannot add ${name} to ${scope.description}: it needs an outermost scope with totally ordered times`,
      );
    }
    super(scope, name, true);
    this.passive = true;
    this.#clocked = lattice as unknown === natural;
    this.#time = this.#clocked ? worker.time as T : lattice.minimum;
    if (this.#clocked) this.dataflow.clocked.push(this);
    this.#builder = new UpdatesBuilder(lattice, (updates) => {
      this.#waiting.push(updates.length === CHUNK ? updates.packed() : updates);
      this.#primed = false;
    });
    this.output = this.addOutput();
    this.output.hold([this.#time]);
  }

  /** The port where it holds its time. */
  get port(): Port<number> {
    return this.output as Port<unknown> as Port<number>;
  }

  /** The time of the changes that follow. */
  get time(): T {
    const asleep = this.dataflow.asleep && this.state === "open";
    return asleep ? this.scope.worker.time as T : this.#time;
  }

  /** Where to write rows, which must be the engine's own, at the input's time. */
  builder(): UpdatesBuilder<D, T, W> {
    if (!this.#primed) {
      if (this.#waiting.length === 1 && this.#sent === 0) this.#startEarly(this.#waiting[0]!);
      this.#use("change");
      this.#primed = true;
    }
    return this.#builder.at(this.#time);
  }

  /** Where to write rows at `time`, which must not be in the past. */
  builderAt(time: T): UpdatesBuilder<D, T, W> {
    const builder = this.builder();
    this.#requireAhead(`change ${this.name} at`, time);
    return builder.at(time);
  }

  /** Promises that no later change comes before `time`. */
  advanceTo(time: T): void {
    this.#use("advance");
    this.#requireAhead(`advance ${this.name} to`, time);
    this.#time = time;
    if (this.#clocked) this.scope.worker.reached(time as number);
  }

  /** Moves it to a commit's time. */
  catchUp(time: number): void {
    if (this.state !== "open" || (this.#time as number) >= time) return;
    this.#time = time as T;
    this.#primed = false;
    this.dataflow.mark(this.index);
  }

  /** Ends the stream, after the rows that wait. */
  close(): void {
    if (this.state === "closed") return;
    this.#use("close");
    this.state = "closed";
    this.#primed = false;
  }

  /** Unless it is closed: drops the rows that wait, and stays incomplete for good. */
  dispose(): void {
    if (this.state !== "open") return;
    // A time that has lost rows must never complete.
    const lost = this.#builder.length > 0 || this.#waiting.length > 0 || this.#headStart.isUsed;
    if (lost && !this.retired) this.#time = this.output.held[0];
    this.dataflow.wake();
    this.state = "disposed";
    this.node.name = `${this.name} (disposed of before it was closed)`;
    this.release();
  }

  /** Sends what waits, and then holds the input's time. */
  run(): void {
    const { output } = this, waiting = this.#waiting;
    this.#builder.flush();
    this.#primed = false;
    while (this.#headStart.catchUp()) if (this.budget.spend(CHUNK / 4)) return this.activate();
    while (this.#sent < waiting.length) {
      const updates = waiting[this.#sent]!;
      waiting[this.#sent++] = undefined;
      output.send(output.held[0], updates);
      if (this.budget.spend(updates.length) && this.#sent < waiting.length) return this.activate();
    }
    for (; this.#sent > 0; this.#sent--) waiting.pop();
    // A callback that ran just now may have written to this input, at the time still held.
    if (this.#builder.length > 0) return this.activate();
    output.hold(this.state === "closed" ? NO_TIMES : [this.#time]);
  }

  /** Drops the rows that wait. */
  override release(): void {
    this.#primed = false;
    this.#builder.clear();
    this.#headStart.reset();
    this.#waiting.length = this.#sent = 0;
  }

  // Columns of numbers cost little to keep, so they are left for a commit, which can yield.
  #startEarly(updates: Updates<D, T, W>): void {
    if (!Array.isArray(updates.keys) && !Array.isArray(updates.vals)) return;
    if (!this.#headStart.canSend(this.dataflow)) return;
    this.#waiting.pop();
    this.#headStart.send(this.output, updates, updates.length);
  }

  #use(action: string): void {
    const { dataflow, state } = this;
    if (state !== "open" || this.retired) {
      dataflow.requireUsable(`${action} ${this.name}`);
      const why = state === "closed" ? "is closed" : "has been disposed of";
      throw new Error(`Cannot ${action} ${this.name}: it ${why}`);
    }
    dataflow.wake();
    dataflow.mark(this.index);
  }

  #requireAhead(action: string, time: T): void {
    const { lattice } = this.scope;
    lattice.validate?.(time);
    if (lattice.lessEqual(this.#time, time)) return;
    throw new RangeError(`Cannot ${action} ${show(time)}: it is already at ${show(this.#time)}`);
  }
}
