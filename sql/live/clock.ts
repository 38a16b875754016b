/**
 * The time of a database, and the one timer that keeps its live queries up with it.
 *
 * Invariant: every dataflow that reads the clock has been sent the same time. While there is one, the
 * timer is due when the next row crosses, or at the next whole second if that is sooner. So a system
 * clock that jumps is noticed within a second, and a day ends on time.
 *
 * @module
 */

import { backgroundTimer } from "../../io/timer.ts";
import { RowInput, type Rows } from "../../operators/typed/mod.ts";
import type { ClockSource } from "../lower/clock.ts";
import type { Cell } from "../types/type.ts";
import type { Pipeline } from "./pipeline.ts";

/** The clock as one dataflow has it. */
class Dial implements ClockSource {
  ticks = false;
  readonly tests: ((now: Cell) => boolean)[] = [];
  #input: RowInput | undefined = undefined;

  /** `start` is called if the dataflow turns out to read it, and gives the time. */
  constructor(readonly pipeline: Pipeline, readonly start: () => Cell) {}

  rows(): Rows<number> {
    if (this.#input === undefined) {
      this.#input = new RowInput(this.pipeline.scope, 1, "clock");
      this.send(this.start(), 1);
    }
    return this.#input.rows;
  }

  wakeIf(crosses: (now: Cell) => boolean): void {
    this.tests.push(crosses);
  }

  tick(): void {
    this.ticks = true;
  }

  send(now: Cell, weight: 1 | -1): void {
    if (!this.pipeline.dataflow.failure) this.#input!.send(1, [[now]], weight);
  }
}

export class Clock {
  /** The time, unless it is the system's. */
  manual: Cell = null;
  readonly #dials = new Set<Dial>();
  readonly #wake: () => void;
  #sent: Cell = null;
  // In milliseconds.
  #due = Infinity;
  #cancel: (() => void) | undefined = undefined;

  /** `wake` must `advance` the clock, run the dataflows and then `arm` it. */
  constructor(wake: () => void) {
    this.#wake = wake;
  }

  /** The cell of `now()`. */
  read(): Cell {
    return this.manual ?? Date.now() * 1000;
  }

  /** Whether it has been set to a time that some dataflow has yet to be sent. */
  get isAhead(): boolean {
    return this.manual !== null && this.#dials.size > 0 && this.manual !== this.#sent;
  }

  /** The clock of a dataflow that is being built. */
  sourceFor(pipeline: Pipeline): ClockSource {
    const dial: Dial = new Dial(pipeline, () => {
      if (this.#dials.size === 0) this.#sent = this.read();
      this.#dials.add(dial);
      pipeline.leaveClock = () => {
        this.#dials.delete(dial);
        if (this.#dials.size === 0) this.#disarm();
      };
      return this.#sent;
    });
    return dial;
  }

  /** Sends the dataflows the present time. */
  advance(): void {
    if (this.#dials.size === 0) return;
    const before = this.#sent, now = this.#sent = this.read();
    if (now === before) return;
    for (const dial of this.#dials) {
      dial.send(before, -1);
      dial.send(now, 1);
    }
  }

  /** Sets the timer, once the dataflows are up to date. */
  arm(): void {
    if (this.#dials.size === 0 || this.manual !== null) return;
    const now = Date.now(), second = now - now % 1000 + 1000;
    if (this.#due <= now) return;
    let early = now, late = Math.min(this.#due, second);
    if (this.#crosses(late - 1)) {
      for (late--; late - early > 1;) {
        const middle = Math.floor((early + late) / 2);
        if (this.#crosses(middle)) late = middle;
        else early = middle;
      }
    }
    if (late === this.#due) return;
    this.#disarm();
    this.#due = late;
    this.#cancel = backgroundTimer(late - now, () => {
      this.#disarm();
      const isWanted = [...this.#dials].some(({ ticks }) => ticks) || this.#crosses(Date.now());
      if (isWanted) this.#wake();
      else this.arm();
    });
  }

  #crosses(milliseconds: number): boolean {
    for (const { tests } of this.#dials) {
      for (const crosses of tests) if (crosses(milliseconds * 1000)) return true;
    }
    return false;
  }

  #disarm(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    this.#due = Infinity;
  }
}
