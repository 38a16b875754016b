import { requireOptions } from "../../data/options.ts";
import { show } from "../../data/values/mod.ts";
import type { Summary } from "../../lattice/summary.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import {
  type Feedback,
  type LoopTime,
  requireScope,
  type Scope,
} from "../../timely/graph/scope.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates } from "../../trace/updates.ts";
import { arrange, recordsOf } from "../arranged/arrange.ts";
import { requireWeights } from "../plan/flow.ts";
import { FlowNode } from "../plan/flow_node.ts";
import { implicit, PlanNode } from "../plan/node.ts";
import { concat, negate, requireSameWeights, resultsIn } from "../linear/linear.ts";
import { LoopLimit } from "./limit.ts";

/** How the feedback of a variable advances. */
export interface LoopStep<T> extends Summary<T> {
  /** Called with each time that a record comes round at; it throws to stop a runaway loop. */
  check?(time: T): void;
}

// The limit behind each step that the library has made.
const limits = /* @__PURE__ */ new WeakMap<object, Pick<LoopLimit<unknown>, "count">>();

/** A step that fails a loop with no fixed point. `roundOf` reads the coordinate that it advances. */
export function limitedStep<T>(
  scope: Scope<T>,
  resultsIn: (time: T) => T,
  roundOf: (time: T) => number,
): LoopStep<T> {
  const limit = new LoopLimit(scope);
  const step = { resultsIn, check: (time: T) => limit.check(roundOf(time), time) };
  limits.set(step, limit);
  return step;
}

/** Shows what comes round to the limit behind `step`, if it has one. */
export function countChanges<C, T>(step: LoopStep<T>, changes: Stream<C, T>): void {
  const limit = limits.get(step);
  if (limit) changes.listen((_time, message) => limit.count(message));
}

/** One round of a loop. */
export function nextRound<T>(loop: Scope<LoopTime<T>>): LoopStep<LoopTime<T>> {
  return limitedStep(loop, (time) => [time[0], time[1] + 1], (time) => time[1]);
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
  #relay: Feedback<Updates<D, T, W>, T> | undefined = undefined;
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
    requireScope(scope, result.scope, name);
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
      countChanges(this.#step, change.stream);
      this.#relay!.connect(resultsIn(change, checked(this.#step), name).stream);
    });
    node.read(feedback);
    // A loop is a range of the schedule, so one that has begun is ended before anything else is added.
    if (node.isLowered) feedback.lower();
  }
}

/** The fixed point of `body`, starting from `rows`. `body` must give a node. */
export function iterate<D, T, W>(
  rows: FlowNode<D, T, W>,
  options: { readonly name?: string },
  body: (variable: FlowNode<D, LoopTime<T>, W>, loop: Scope<LoopTime<T>>) => unknown,
): FlowNode<D, T, W> {
  requireOptions('add operator "iterate"', options, ["name"]);
  const { name = "iterate" } = options, loop = rows.scope.iterative(name);
  const start = implicit(rows.enter(loop));
  const variable = new Recursion(loop, nextRound(loop), rows.weights, start, name);
  const result = body(variable.node, loop);
  if (!(result instanceof FlowNode)) {
    const cause = `its body returned ${show(result)}, not a collection`;
    throw new TypeError(`Cannot add operator "${name}": ${cause}`);
  }
  variable.set(result);
  return result.leave(rows.scope);
}
