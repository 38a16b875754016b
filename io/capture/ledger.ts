/**
 * Works out how far a capture is complete, from statements and counts that come in any order.
 *
 * Invariant: `#stated` is the end of an unbroken run of statements from the start, and for each
 * stated time `#missing` holds what those statements promised less what has arrived. A time is complete
 * once it is stated and no update at or before it is missing.
 *
 * @module
 */
import type { Lattice } from "../../lattice/lattice.ts";
import {
  frontierLessEqual,
  isBeyond,
  joinFrontiers,
  meetFrontiers,
  type Minimal,
} from "../../lattice/minimal.ts";
import { MutableAntichain } from "../../lattice/mutable_antichain.ts";
import { show } from "../../data/values/show.ts";
import { TimeQueue } from "../../lattice/time_queue.ts";
import { frontierOf, type Statement } from "./message.ts";

/** A statement from outside, with its frontiers minimal. Throws if it makes no sense. */
export function checkStatement<T>(lattice: Lattice<T>, statement: Statement<T>): Statement<T> {
  const { counts } = statement;
  const lower = frontierOf(lattice, statement.lower), upper = frontierOf(lattice, statement.upper);
  const refuse = (cause: string) =>
    new RangeError(`Cannot use the statement from ${show(lower)} to ${show(upper)}: ${cause}`);
  for (const [time, count] of counts) {
    lattice.validate?.(time);
    if (!Number.isSafeInteger(count) || count < 0) throw refuse(`${show(count)} is not a count`);
    if (!isBeyond(lattice, lower, time) || isBeyond(lattice, upper, time)) {
      throw refuse(`it counts time ${show(time)}, which lies outside`);
    }
  }
  return { kind: "progress", lower, upper, counts };
}

/** The progress of a capture. */
export class Ledger<T> {
  readonly #lattice: Lattice<T>;
  #stated: Minimal<T>;
  readonly #missing: MutableAntichain<T>;
  /** The opposite of `#missing`, whose frontier finds times with too many updates. */
  readonly #surplus: MutableAntichain<T>;
  /** Statements that would leave a gap, under the first time of `lower`. */
  readonly #waiting: TimeQueue<T, Statement<T> & { time: T }>;
  /** Counts of updates whose times are not yet stated. */
  readonly #early: TimeQueue<T, { time: T; count: number }>;

  /** Starts with every time before `start` complete. */
  constructor(lattice: Lattice<T>, start: Minimal<T>) {
    this.#lattice = lattice;
    this.#stated = start;
    this.#missing = new MutableAntichain(lattice);
    this.#surplus = new MutableAntichain(lattice);
    this.#waiting = new TimeQueue(lattice);
    this.#early = new TimeQueue(lattice);
  }

  /** Notes that `count` updates not seen before have arrived for `time`. */
  arrived(time: T, count: number): void {
    if (this.#isStated(time)) this.#expect(time, -count);
    else if (count > 0) this.#early.insert({ time, count });
  }

  /** Notes a checked statement. */
  state(statement: Statement<T>): void {
    const lattice = this.#lattice;
    const adjoins = ({ lower }: Statement<T>) => frontierLessEqual(lattice, lower, this.#stated);
    if (statement.lower.length === 0) return;
    if (!adjoins(statement)) {
      return this.#waiting.insert({ ...statement, time: statement.lower[0] });
    }
    for (let ready = [statement]; ready.length > 0;) {
      for (const { counts, upper } of ready) {
        for (const [time, count] of counts) if (!this.#isStated(time)) this.#expect(time, count);
        this.#stated = joinFrontiers(lattice, this.#stated, upper);
      }
      ready = this.#waiting.take((_, next) => adjoins(next));
    }
    for (const { time, count } of this.#early.take((time) => this.#isStated(time))) {
      this.#expect(time, -count);
    }
  }

  /** The least incomplete times. Throws if a time has more updates than its statement says. */
  frontier(): Minimal<T> {
    const over = this.#surplus.frontier;
    if (over.length === 0) {
      return meetFrontiers(this.#lattice, this.#stated, this.#missing.frontier);
    }
    const extra = this.#surplus.countOf(over[0]);
    throw new RangeError(
      `Cannot complete time ${show(over[0])}: it has ${extra} more updates than stated`,
    );
  }

  /** Whether some statement waits for an earlier one, or for updates. */
  get hasGap(): boolean {
    return this.#waiting.size > 0 || !this.#missing.isEmpty;
  }

  #isStated(time: T): boolean {
    return !isBeyond(this.#lattice, this.#stated, time);
  }

  #expect(time: T, count: number): void {
    this.#missing.add(time, count);
    this.#surplus.add(time, -count);
  }
}
