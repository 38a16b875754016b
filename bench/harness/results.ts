/** The results file, and the check that contenders agree. */
import type { Measured, Unit } from "./run.ts";
import type { Runtime, Target } from "./workload.ts";

/**
 * One metric of one contender. Each statistic is of the rounds of one run, and then the median of
 * that over the runs. A single measurement has `rounds` 1.
 */
export interface Figure {
  readonly unit: Unit;
  /** The median of each run, in the order of the runs. */
  readonly runs: readonly number[];
  readonly rounds: number;
  readonly median: number;
  readonly mean?: number;
  readonly p99?: number;
  readonly p999?: number;
  readonly max?: number;
}

export interface Result {
  /** When the command, or the part of one, that measured it began. */
  readonly began: string;
  readonly figures: Record<string, Figure>;
  readonly checks: Measured["checks"];
}

/** One workload at one size on one runtime. */
export interface Case {
  readonly suite: string;
  readonly workload: string;
  readonly family: string;
  readonly size: number;
  readonly runtime: Runtime;
  readonly about: string;
  readonly targets: readonly Target[];
  readonly contenders: Record<string, Result>;
}

export interface Results {
  readonly format: 2;
  machine: string;
  versions: Record<string, string>;
  readonly cases: Case[];
}

/** The result of one run. */
export function summarize(began: string, { metrics, checks }: Measured): Result {
  const figures = Object.entries(metrics).map(([name, { unit, samples }]) => {
    const sorted = Float64Array.from(samples).sort();
    const rounds = sorted.length;
    const short = (value: number): number => Number(value.toPrecision(4));
    const rank = (share: number): number => short(sorted[Math.ceil(share * rounds) - 1]);
    const mean = short(sorted.reduce((sum, sample) => sum + sample) / rounds);
    const spread = rounds > 1 && { mean, p99: rank(0.99), p999: rank(0.999), max: rank(1) };
    return [name, { unit, runs: [rank(0.5)], rounds, median: rank(0.5), ...spread }];
  });
  return { began, figures: Object.fromEntries(figures), checks };
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b), middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

const differing = (a: Result["checks"], b: Result["checks"]): string | undefined =>
  Object.keys(a).find((label) => label in b && a[label] !== b[label]);

/** The result of several runs of one contender. Throws if their outputs differ. */
export function combine(runs: readonly Result[]): Result {
  const checks = {};
  for (const run of runs) {
    const label = differing(checks, run.checks);
    if (label !== undefined) throw new Error(`Cannot combine runs: outputs differ at "${label}"`);
    Object.assign(checks, run.checks);
  }
  const figures = Object.entries(runs[0].figures).map(([metric, first]) => {
    const all = runs.map(({ figures }) => figures[metric]);
    const statistics = (["rounds", "median", "mean", "p99", "p999", "max"] as const)
      .filter((name) => all.every((figure) => name in figure))
      .map((name) => [name, median(all.map((figure) => figure[name]!))]);
    const medians = all.map((figure) => figure.median);
    return [metric, { unit: first.unit, runs: medians, ...Object.fromEntries(statistics) }];
  });
  return { began: runs[0].began, figures: Object.fromEntries(figures), checks };
}

export function titleOf({ suite, workload, size, runtime }: Omit<Case, "contenders">): string {
  const where = runtime === "deno" ? "" : ` on ${runtime}`;
  return `${suite}/${workload} (${size.toLocaleString("en")})${where}`;
}

/** Throws unless each contender has some output in common with the first, and all of it agrees. */
export function checkAgreement({ contenders }: Case): void {
  const all = Object.entries(contenders);
  for (const [index, [name, { checks }]] of all.entries()) {
    for (const [other, { checks: theirs }] of all.slice(0, index)) {
      const shared = Object.keys(checks).filter((label) => label in theirs);
      const differs = differing(checks, theirs);
      if (differs !== undefined) {
        throw new Error(`Cannot compare ${name} with ${other}: outputs differ at "${differs}"`);
      }
      // An empty output has digest 0, and agreeing on that shows nothing.
      if (other === all[0][0] && shared.every((label) => checks[label] === 0)) {
        throw new Error(`Cannot compare ${name} with ${other}: they recorded no common output`);
      }
    }
  }
}

/** Adds `fresh`, keeping stored contenders that it lacks. Throws if the outputs disagree. */
export function merge({ cases }: Results, fresh: Case): void {
  const index = cases.findIndex((stored) => titleOf(stored) === titleOf(fresh));
  const merged = { ...fresh, contenders: { ...cases[index]?.contenders, ...fresh.contenders } };
  checkAgreement(merged);
  cases[index < 0 ? cases.length : index] = merged;
}

/** The results in `path`, or none if there is no such file. */
export function readResults(path: string | undefined): Results {
  const none: Results = { format: 2, machine: "", versions: {}, cases: [] };
  if (path === undefined) return none;
  try {
    const results = JSON.parse(Deno.readTextFileSync(path));
    if (results?.format !== 2) throw new Error("it is not a results file of format 2");
    return results;
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return none;
    throw new Error(`Cannot read ${path}: ${(cause as Error).message}`, { cause });
  }
}
