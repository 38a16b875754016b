import type { Summary } from "../../lattice/summary.ts";
import { equals } from "../../data/values/mod.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Relay } from "../../timely/graph/relay.ts";
import type { LoopTime, Scope } from "../../timely/graph/scope.ts";
import type { Updates } from "../../trace/updates.ts";
import { arrange, recordsOf } from "../arranged/arrange.ts";
import { requireWeights } from "../plan/flow.ts";
import { FlowNode } from "../plan/flow_node.ts";
import { PlanNode } from "../plan/node.ts";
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

/** A node that is defined, later, in terms of itself one step earlier. */
export class Recursion<D, T, W> {
  /** The variable: its `source` at first, if it has one, and then what `set` was given. */
  readonly node: FlowNode<D, T, W>;
  readonly #step: LoopStep<T>;
  readonly #source: FlowNode<D, T, W> | undefined;
  #relay: Relay<Updates<D, T, W>, T> | undefined = undefined;
  #isSet = false;

  /** Opens the loop. With a `source`, the weights must have negation. */
  constructor(
    scope: Scope<T>,
    step: LoopStep<T>,
    weights: Algebra<W>,
    source?: FlowNode<D, T, W>,
    name = "variable",
  ) {
    if (source) requireWeights(weights, name, "negate");
    this.#step = step;
    this.#source = source;
    this.node = new FlowNode({ name, scope, weights, inputs: source ? [source] : [] }, () => {
      const start = source?.flow, { stream } = this.#relay = scope.feedback(step, name);
      return start ? concat({ stream, weights }, [start]) : { stream, weights };
    });
  }

  /** Closes the loop. Unless `result` is settled it is consolidated, so that a fixed point ends it. */
  set(result: FlowNode<D, T, W>): void {
    const { node } = this, { name, scope } = node, source = this.#source;
    scope.require(result.scope, name);
    requireSameWeights(name, node.weights, result.weights);
    if (this.#isSet) throw new Error(`Cannot connect "${name}": it is already connected`);
    this.#isSet = true;
    const feedback = new PlanNode({ name, scope, inputs: [result], implicit: true }, () => {
      const { flow } = result;
      const settled = flow.settled
        ? flow
        : recordsOf(arrange<D, undefined, T, W>(flow, "self", { name: "consolidate" }));
      // The source enters at every round, so it is taken off what comes round.
      const change = source ? concat(settled, [negate(source.flow)]) : settled;
      this.#relay!.connect(resultsIn(change, checked(this.#step), name).stream);
    });
    node.read(feedback);
    // A loop is a range of the schedule, so one that has begun is ended before anything else is added.
    if (node.isLowered) feedback.lower();
  }
}
