/** Results as Markdown. */
import { type Case, type Figure, type Results, titleOf } from "./results.ts";
import type { Unit } from "./run.ts";
import {
  breakEven,
  geometricMean,
  isRust,
  judge,
  LARGE,
  type Ratio,
  ratiosOf,
  type Verdict,
} from "./targets.ts";

const SCALES: Record<Unit, [number, string][]> = {
  s: [[1, " s"], [1e-3, " ms"], [1e-6, " µs"], [1e-9, " ns"]],
  bytes: [[1e9, " GB"], [1e6, " MB"], [1e3, " kB"], [1, " B"]],
  count: [[1, ""]],
};
const USUAL = ["load", "1 change", "1000 changes", "larger batches", "memory"];
const VERDICT = ["Figure", "Target", "Measured", "Verdict"];
const STATISTICS = { mean: "mean", p99: "99%", p999: "99.9%", max: "max" };

const digits = (value: number, count: number): string =>
  value.toLocaleString("en", { maximumSignificantDigits: count });

export const times = (ratio: number): string => `${digits(ratio, 3 - Number(ratio < 1))}×`;

/** The column of the summary that a ratio belongs in, if that is one of `USUAL`. */
const columnOf = ({ metric }: Ratio): string =>
  /^\d+ changes$/.test(metric) && parseInt(metric) > 1000 ? "larger batches" : metric;

function quantity(value: number | undefined, unit: Unit): string {
  if (value === undefined) return "";
  const [scale, name] = SCALES[unit].find(([scale]) => value >= scale) ?? SCALES[unit].at(-1)!;
  return digits(value / scale, 3) + name;
}

function table(head: string[], rows: string[][]): string {
  const widths = head.map((title, i) =>
    Math.max(3, title.length, ...rows.map((row) => row[i].length))
  );
  return [head, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`)
    .join("\n");
}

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

function figureCells(figure: Figure): string[] {
  const { unit, rounds, median, mean, p99, p999 } = figure;
  const shown = [median, mean, rounds >= 100 ? p99 : undefined, rounds >= 1000 ? p999 : undefined];
  return [...shown.map((value) => quantity(value, unit)), rounds > 1 ? digits(rounds, 9) : ""];
}

function caseSection(self: Case, verdicts: readonly Verdict[]): string[] {
  const results = Object.entries(self.contenders);
  const metrics = new Set(results.flatMap(([, { figures }]) => Object.keys(figures)));
  const ratios = ratiosOf(self);
  const rows = [...metrics].flatMap((metric) =>
    results.filter(([, { figures }]) => metric in figures).map(([name, { figures }], i) => {
      const ratio = ratios.find((ratio) => ratio.peer === name && ratio.metric === metric);
      const cells = figureCells(figures[metric]);
      return [i === 0 ? metric : "", name, ratio ? times(ratio.value) : "", ...cells];
    })
  );
  const targets = verdicts.filter((verdict) => verdict.case === self)
    .map(verdictCells);
  const even = breakEven(self);
  const mixed = new Set(results.map(([, { run }]) => run)).size > 1;
  return [
    `### ${titleOf(self)}`,
    self.about + (mixed ? " The contenders were measured in separate runs." : ""),
    table(["Metric", "Contender", "Ratio", "Median", "Mean", "99%", "99.9%", "Rounds"], rows),
    even ? `Plain recomputation wins from about ${digits(even, 2)} changes a round.` : "",
    targets.length > 0 ? table(VERDICT, targets) : "",
  ];
}

function meansTable(cases: readonly Case[]): string {
  const ratios = cases.filter(({ size }) => size >= LARGE).flatMap(ratiosOf);
  const rows = ["db-ivm", "d2ts", "rust", "rust-2"].flatMap((peer) => {
    const theirs = ratios.filter((ratio) => ratio.peer === peer && USUAL.includes(columnOf(ratio)));
    if (theirs.length === 0) return [];
    const overall = geometricMean(theirs.filter(({ metric }) => metric !== "memory"));
    const means = USUAL.map((column) => theirs.filter((ratio) => columnOf(ratio) === column))
      .map((some) => some.length > 0 ? times(geometricMean(some)) : "");
    const count = new Set(theirs.map((ratio) => ratio.case)).size;
    const verdict = isRust(peer) ? `1×: ${overall >= 1 ? "met" : "**missed**"}` : "";
    return [[peer, String(count), ...means, times(overall), verdict]];
  });
  if (rows.length === 0) return "";
  return `Geometric means over the cases of ${digits(LARGE, 9)} rows or more:\n\n` +
    table(["Against", "Cases", ...USUAL, "All times", "Target"], rows);
}

/** A row for each case that one of `peers` ran, with its usual ratios; missed ones are bold. */
function overview(cases: readonly Case[], verdicts: readonly Verdict[], peers: string[]): string {
  const rows = cases.flatMap((self) =>
    peers.flatMap((peer) => {
      const cells = USUAL.map((column) => {
        const ratio = ratiosOf(self).find((ratio) =>
          ratio.peer === peer && columnOf(ratio) === column
        );
        const missed = verdicts.some(({ case: judged, target, met }) =>
          judged === self && !met && target.metric === ratio?.metric && "against" in target &&
          target.against === peer
        );
        return !ratio ? "" : missed ? `**${times(ratio.value)}**` : times(ratio.value);
      });
      const workers = peer === peers[0] ? "" : `, ${peer}`;
      return cells.some(Boolean) ? [[titleOf(self) + workers, ...cells]] : [];
    })
  );
  const filled = (cells: string[]) => cells.filter((_, i) => rows.some((row) => row[i]));
  return rows.length > 0 ? table(filled([`Against ${peers[0]}`, ...USUAL]), rows.map(filled)) : "";
}

export function report({ machine, versions, cases }: Results): string {
  const verdicts = judge(cases);
  const met = verdicts.filter(({ met }) => met).length;
  const own = verdicts.filter((verdict) => verdict.case.targets.includes(verdict.target))
    .map((verdict) => [titleOf(verdict.case), ...verdictCells(verdict)]);
  return [
    "# Benchmark results",
    `${machine}. ${Object.entries(versions).map((entry) => entry.join(" ")).join(", ")}.`,
    "A ratio is the other's median cost over ours, so above 1× Tideline is ahead.",
    "## Cases",
    ...cases.flatMap((self) => caseSection(self, verdicts)),
    "## Summary",
    `${met} of ${verdicts.length} targets are met. A figure in bold misses its target.`,
    overview(cases, verdicts, ["db-ivm"]),
    overview(cases, verdicts, ["rust", "rust-2"]),
    own.length > 0 ? table(["Case", ...VERDICT], own) : "",
    meansTable(cases),
  ].filter(Boolean).join("\n\n") + "\n";
}
