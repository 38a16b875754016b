import { natural } from "../../lattice/natural.ts";
import { Step } from "../../lattice/summary.ts";
import type { Feedback, LoopTime, Scope } from "../graph/scope.ts";

/** Opens a loop in an iterative scope: what is given to `connect` comes out `rounds` later. */
export function loopVariable<C, T = number>(
  loop: Scope<LoopTime<T>>,
  rounds = 1,
): Feedback<C, LoopTime<T>> {
  const step = new Step(natural, rounds);
  return loop.feedback<C>({
    resultsIn(time) {
      const round = step.resultsIn(time[1]);
      return round === undefined ? undefined : [time[0], round];
    },
  });
}
