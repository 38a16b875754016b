/** @internal Limits on one step. Operators pause when either is used up, and resume in a later step. */
export interface StepLimit {
  /** Time for a step; by default unlimited. */
  readonly milliseconds?: number;
  /** Work for a step, roughly in rows handled; by default unlimited. */
  readonly work?: number;
}

// Rows between looks at the clock.
const STRIDE = 2048;

/** @internal What is left of a step's limits. */
export interface Allowance {
  /** Whether operators should pause. */
  readonly exhausted: boolean;
  /** All the work reported since the worker was made. */
  readonly spent: number;
  /** Reports work done, and tells whether to pause. */
  spend(work: number): boolean;
}

/** Counts a worker's work against the limits of each step. */
export class Budget implements Allowance {
  exhausted = false;
  spent = 0;
  #began = 0;
  #checkAt = Infinity;
  #stopAt = Infinity;
  #deadline = Infinity;

  /** The work reported since the step began. */
  get spentInStep(): number {
    return this.spent - this.#began;
  }

  /** Starts a step. */
  reset(milliseconds: number, work = Infinity): void {
    this.exhausted = false;
    this.#stopAt = (this.#began = this.spent) + work;
    this.#deadline = milliseconds === Infinity ? Infinity : performance.now() + milliseconds;
    this.#schedule();
  }

  spend(work: number): boolean {
    return (this.spent += work) >= this.#checkAt && this.#check();
  }

  /** Ends the allowance now. */
  interrupt(): void {
    this.exhausted = true;
    this.#checkAt = 0;
  }

  #check(): boolean {
    this.exhausted ||= this.spent >= this.#stopAt || performance.now() >= this.#deadline;
    if (!this.exhausted) this.#schedule();
    return this.exhausted;
  }

  #schedule(): void {
    this.#checkAt = Math.min(
      this.#stopAt,
      this.#deadline < Infinity ? this.spent + STRIDE : Infinity,
    );
  }
}
