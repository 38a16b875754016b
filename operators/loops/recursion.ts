import type { Summary } from "../../lattice/summary.ts";
import { equals } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Relay } from "../../timely/graph/relay.ts";
import type { LoopTime, Scope } from "../../timely/graph/scope.ts";
import type { Updates } from "../../trace/updates.ts";
import { arrangeBySelf, keysOf } from "../arranged/arrange.ts";
import type { Flow } from "../plan/flow.ts";
import { concat, negate, requireSameWeights, resultsIn } from "../linear/linear.ts";

/** How the feedback of a variable advances. */
export interface LoopStep<T> extends Summary<T> {
  /** Called with each time that a record comes round at; it throws to stop a runaway loop. */
  check?(time: T): void;
}

// Without `maxRounds`: the last round, and the rows that a loop may handle past an earlier one.
const ROUNDS = 1_000_000, EARLY_ROUNDS = 10_000, LATE_WORK = 500_000_000;

/**
 * A check that throws for a round at or past the worker's `maxRounds`. A loop that keeps raising one
 * key's value rereads that key's history each round and would take hours to get there, so the
 * default also limits the work of the late rounds of one outermost time.
 */
export function roundLimit<T>(
  scope: Scope<T>,
  lateWork = LATE_WORK,
): (round: number, time: T) => void {
  const { budget, options: { maxRounds } } = scope.worker;
  let root: unknown, start = 0;
  return (round, time) => {
    if (round < (maxRounds ?? EARLY_ROUNDS)) return;
    if (maxRounds === undefined && round < ROUNDS) {
      const now = scope.rootTime(time);
      if (!equals(now, root)) [root, start] = [now, budget.spent];
      if (budget.spent - start < lateWork) return;
    }
    throw new RangeError(
      `The loop has no fixed point after ${
        Math.min(round, maxRounds ?? ROUNDS)
      } rounds (the worker's maxRounds sets this limit)`,
    );
  };
}

/** One round of a loop, which fails at the worker's `maxRounds`. */
export function nextRound<T>(loop: Scope<LoopTime<T>>): LoopStep<LoopTime<T>> {
  const check = roundLimit(loop);
  return { resultsIn: (time) => [time[0], time[1] + 1], check: (time) => check(time[1], time) };
}

/** The summary of a step, for the times of records: it makes the step's check first. */
export function checked<T>(step: LoopStep<T>): Summary<T> {
  return {
    resultsIn(time) {
      step.check?.(time);
      return step.resultsIn(time);
    },
  };
}

/** A flow that is defined, later, in terms of itself one step earlier. */
export class Recursion<D, T, W> {
  /** The variable: its `source` at first, if it has one, and then what `set` was given. */
  readonly flow: Flow<D, T, W>;
  readonly #relay: Relay<Updates<D, T, W>, T>;
  readonly #step: LoopStep<T>;
  readonly #source: Flow<D, T, W> | undefined;

  /** Opens the loop. With a `source`, the weights must have negation. */
  constructor(
    scope: Scope<T>,
    step: LoopStep<T>,
    weights: Algebra<W>,
    source?: Flow<D, T, W>,
    name = "variable",
  ) {
    this.#relay = scope.feedback(step, name);
    this.#step = step;
    this.#source = source;
    const fedBack = { stream: this.#relay.stream, weights };
    this.flow = source ? concat(fedBack, [source]) : fedBack;
  }

  /** Closes the loop. Unless `result` is settled it is consolidated, so that a fixed point ends it. */
  set(result: Flow<D, T, W>): void {
    const relay = this.#relay, step = this.#step, source = this.#source;
    relay.scope.require(result.stream.scope, relay.name);
    requireSameWeights(relay.name, this.flow.weights, result.weights);
    const settled = result.settled
      ? result
      : keysOf(arrangeBySelf(result, { name: "consolidate" }));
    // The source enters at every round, so it is taken off what comes round.
    const change = source ? concat(settled, [negate(source)]) : settled;
    relay.connect(resultsIn(change, checked(step), relay.name).stream);
  }
}
