import type { Lattice } from "../../lattice/lattice.ts";
import { type Minimal, NO_TIMES } from "../../lattice/minimal.ts";
import { natural } from "../../lattice/natural.ts";
import { adopt, detach } from "../../lattice/shape.ts";
import { show } from "../../data/values/mod.ts";
import { Resource } from "../../data/resource.ts";

/** What a clock needs of the operator that carries its input into a dataflow. */
export interface Outlet<T> {
  /** Whether its dataflow has stopped. */
  readonly retired: boolean;
  /** The time of the last commit, while its dataflow sleeps through commits. */
  readonly missed: T | undefined;
  /** Gets ready for `action` on the input, or throws. */
  use(action: string, isWrite: boolean): void;
  /** Hears that the input is moving on to `frontier`, which is empty if it is closing. */
  move(frontier: Minimal<T>): void;
  /** Drops what it has not sent. */
  abandon(): void;
}

/** The time and the state of an input, which may feed several dataflows. */
export class InputClock<T> {
  /** Whether the input takes more changes. */
  state: "open" | "closed" | "disposed" = "open";
  /** One for each dataflow that it feeds. */
  outlets: Outlet<T>[] = [];

  /** Starts at `time`. `name` is the input's, as errors give it. */
  constructor(readonly name: string, public lattice: Lattice<T>, public time: T) {}

  /** Whether commits advance it. */
  get isNatural(): boolean {
    return this.lattice as unknown === natural;
  }

  /** Throws unless it is open. */
  requireOpen(action: string): void {
    if (this.state === "open") return;
    const why = this.state === "closed" ? "is closed" : "has been disposed of";
    throw new Error(`Cannot ${action} ${this.name}: it ${why}`);
  }

  /** Gets the dataflows that still run ready for `action`. It throws if none is left. */
  use(action: string, isWrite = false): void {
    this.requireOpen(action);
    if (this.outlets.length > 1 && !this.outlets.every(isLive) && this.outlets.some(isLive)) {
      this.outlets = this.outlets.filter(isLive);
    }
    for (let i = 0; i < this.outlets.length; i++) this.outlets[i].use(action, isWrite);
  }

  /** A copy of `time`, which must not be in the past. */
  ahead(action: string, time: T): T {
    const own = adopt(this.lattice, time);
    if (this.lattice.lessEqual(this.time, own)) return own;
    throw new RangeError(`Cannot ${action} ${show(time)}: it is already at ${show(this.time)}`);
  }

  /** With natural times: moves on to a commit's `time`, unless it is there already. */
  catchUp(time: number): void {
    if ((this.time as number) < time) this.move([time as T]);
  }

  /** Moves on to the time in `frontier` or, if it has none, closes. */
  move(frontier: Minimal<T>): void {
    const { outlets } = this;
    for (let i = 0; i < outlets.length; i++) if (!outlets[i].retired) outlets[i].move(frontier);
    if (frontier.length === 0) this.state = "closed";
    else this.time = frontier[0];
  }
}

function isLive({ retired }: Outlet<unknown>): boolean {
  return !retired;
}

/** The clock behind an input. */
export let clockOf: <T>(input: TimedInput<T>) => InputClock<T>;

/** What every input with a time of its own has. */
export abstract class TimedInput<T> extends Resource {
  readonly #clock: InputClock<T>;

  static {
    clockOf = (input) => input.#clock;
  }

  /** Fronts `clock`. */
  constructor(clock: InputClock<T>) {
    super();
    this.#clock = clock;
  }

  /** The time of the changes that follow. */
  get time(): T {
    const { state, outlets, time } = this.#clock;
    return (state === "open" ? outlets[0]?.missed : undefined) ?? detach(time);
  }

  /** Promises that no later change comes before `time`. Commits do this by themselves. */
  advanceTo(time: T): void {
    const clock = this.#clock;
    clock.use("advance");
    clock.move([clock.ahead(`advance ${clock.name} to`, time)]);
  }

  /** Promises that no more changes come. */
  close(): void {
    if (this.#clock.state === "closed") return;
    this.#clock.use("close");
    this.#clock.move(NO_TIMES);
  }

  /** Unless it is closed: drops its unsent changes and leaves its dataflows incomplete for good. */
  dispose(): void {
    if (this.#clock.state !== "open") return;
    for (const outlet of this.#clock.outlets) outlet.abandon();
    this.#clock.state = "disposed";
  }
}
