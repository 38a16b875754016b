/** The targets that figures meet or miss. */
import { figureOf, isRust, rivalOf } from "./ratios.ts";
import type { Case, Figure } from "./results.ts";
import type { Target } from "./workload.ts";

/** Ratios hold from this size. Below it the target is to be no slower than db-ivm. */
export const LARGE = 100_000;

export interface Verdict {
  readonly case: Case;
  readonly target: Target;
  readonly ours: Figure;
  /** The ratio to the baseline, or our own figure where the target is a limit. */
  readonly value: number;
  readonly met: boolean;
}

/** The targets that hold for every workload which db-ivm or Rust runs. */
function standingTargets({ contenders, size }: Case): Target[] {
  return Object.entries(contenders).flatMap(([against, { figures }]) =>
    Object.keys(figures).flatMap((metric) => {
      const overDbIvm = metric === "load"
        ? 5
        : metric === "1 change"
        ? 2
        : metric === "memory"
        ? 4
        : /^\d+ changes$/.test(metric)
        ? 8
        : undefined;
      const target = { metric, against, of: rivalOf(against) };
      if (overDbIvm === undefined) return [];
      if (against === "db-ivm" && size >= LARGE) return [{ ...target, atLeast: overDbIvm }];
      if (metric === "memory") return [];
      if (against === "db-ivm") return [{ ...target, atLeast: 1 }];
      return isRust(against) && size >= LARGE ? [{ ...target, atLeast: 0.5 }] : [];
    })
  );
}

/** A verdict for each target whose figures were measured. */
export function judge(cases: readonly Case[]): Verdict[] {
  return cases.flatMap((self) =>
    [...standingTargets(self), ...self.targets].flatMap((target) => {
      const { of = "tideline", statistic = "median" } = target;
      const ours = self.contenders[of]?.figures[target.metric];
      const cost = ours?.[statistic];
      if (cost === undefined) return [];
      const verdict = { case: self, target, ours };
      if ("atMost" in target) return [{ ...verdict, value: cost, met: cost <= target.atMost }];
      const baseline = typeof target.against === "string"
        ? { contender: target.against }
        : target.against;
      const { contender = of, metric = target.metric, workload = self.workload } = baseline;
      const named = cases.filter((other) =>
        other.suite === self.suite && other.runtime === self.runtime && other.workload === workload
      );
      const size = baseline.size ?? (named.length === 1 ? named[0].size : self.size);
      const other = named.find((other) => other.size === size);
      const figure = other && figureOf(other, contender, metric), theirs = figure?.[statistic];
      // At the size that the others are held to, a figure is its own baseline and could not miss.
      if (theirs === undefined || figure === ours) return [];
      const value = theirs / cost * (target.perRow ? self.size / size : 1);
      return [{ ...verdict, value, met: value >= target.atLeast }];
    })
  );
}
