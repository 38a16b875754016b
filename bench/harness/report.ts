/** Results as Markdown. */
import { digits, quantity, setting, table, times, withSpread } from "./format.ts";
import { breakEven, COLUMNS, ratiosOf } from "./ratios.ts";
import { type Case, type Figure, type Results, titleOf } from "./results.ts";
import { COMPARISONS, meansTable, meanVerdicts, ratiosIn } from "./summary.ts";
import { judge, type Verdict } from "./targets.ts";

const FIGURE = ["Median", "Runs", "Mean", "99%", "99.9%", "Rounds"];
const VERDICT = ["Figure", "Target", "Measured", "Verdict"];
const STATISTICS = { mean: "mean", p99: "99%", p999: "99.9%", max: "max" };

function goalOf({ target, ours }: Verdict): string {
  if ("atMost" in target) return `at most ${quantity(target.atMost, ours.unit)}`;
  const { against } = target;
  const name = typeof against === "string" ? against : Object.values(against).join(" ");
  return `${times(target.atLeast)} ${name}${target.perRow ? ", per row" : ""}`;
}

function verdictCells(verdict: Verdict): string[] {
  const { target, ours, value } = verdict;
  return [
    [target.of ?? "tideline", target.metric, target.statistic && STATISTICS[target.statistic]]
      .filter(Boolean).join(", "),
    goalOf(verdict),
    "atMost" in target ? quantity(value, ours.unit) : times(value),
    verdict.met ? "met" : "**missed**",
  ];
}

function figureCells({ unit, runs, rounds, median, mean, p99, p999 }: Figure): string[] {
  const ends = runs.length > 1 ? [Math.min(...runs), Math.max(...runs)] : [];
  const tails = [mean, rounds >= 100 ? p99 : undefined, rounds >= 1000 ? p999 : undefined];
  return [
    quantity(median, unit),
    ends.map((end) => quantity(end, unit)).join(" to "),
    ...tails.map((value) => quantity(value, unit)),
    rounds > 1 ? digits(rounds, 9) : "",
  ];
}

function caseSection(self: Case, verdicts: readonly Verdict[]): string[] {
  const results = Object.entries(self.contenders);
  const metrics = new Set(results.flatMap(([, { figures }]) => Object.keys(figures)));
  const ratios = ratiosOf(self);
  const rows = [...metrics].flatMap((metric) =>
    results.filter(([, { figures }]) => metric in figures).map(([name, { figures }], i) => {
      const ratio = ratios.find((ratio) => ratio.peer === name && ratio.metric === metric);
      const cells = figureCells(figures[metric]);
      return [i === 0 ? metric : "", name, ratio ? withSpread(ratio) : "", ...cells];
    })
  );
  const targets = verdicts.filter((verdict) => verdict.case === self)
    .map(verdictCells);
  const even = breakEven(self);
  const mixed = new Set(results.map(([, { began }]) => began)).size > 1;
  return [
    `### ${titleOf(self)}`,
    self.about + (mixed ? " The contenders were measured by separate commands." : ""),
    table(["Metric", "Contender", "Ratio", ...FIGURE], rows),
    even ? `Plain recomputation wins from about ${digits(even, 2)} changes a round.` : "",
    table(VERDICT, targets),
  ];
}

/** For each comparison, a row for each case with its usual ratios. Missed ones are bold. */
function overviews(cases: readonly Case[], verdicts: readonly Verdict[]): string[] {
  return COMPARISONS.map((comparison) => {
    const rows = cases.map((self) => {
      const ratios = ratiosIn(comparison, self);
      const cells = COLUMNS.map((column) => {
        const ratio = ratios.find((ratio) =>
          ratio.column === column && ratio.family === self.family
        );
        if (!ratio) return "";
        const missed = verdicts.some(({ case: judged, target, met }) =>
          judged === self && !met && target.metric === ratio.metric && "against" in target &&
          target.against === ratio.peer && (target.of ?? "tideline") === ratio.ours
        );
        return missed ? `**${withSpread(ratio)}**` : withSpread(ratio);
      });
      return [titleOf(self), ...cells];
    });
    return table([comparison.title, ...COLUMNS], rows.filter((row) => row.slice(1).some(Boolean)));
  });
}

export function report(results: Results): string {
  const { cases } = results;
  const verdicts = judge(cases);
  const met = verdicts.filter(({ met }) => met).length;
  const own = verdicts.filter((verdict) => verdict.case.targets.includes(verdict.target))
    .map((verdict) => [titleOf(verdict.case), ...verdictCells(verdict)]);
  return [
    "# Benchmark results",
    setting(results),
    "A ratio is the other's median cost over ours, so above 1× Tideline is ahead. In brackets " +
    "are the lowest and the highest ratio of a pair of runs.",
    "## Cases",
    ...cases.flatMap((self) => caseSection(self, verdicts)),
    "## Summary",
    `${met} of ${verdicts.length} targets are met. A figure in bold misses its target.`,
    ...overviews(cases, verdicts),
    table(["Case", ...VERDICT], own),
    meansTable(cases),
    meanVerdicts(cases),
  ].filter(Boolean).join("\n\n") + "\n";
}
