/** A peer's cost over ours. */
import type { Case, Figure } from "./results.ts";

/** The kinds of figure that are summarised. No mean is taken across two of them. */
export const COLUMNS = [
  "load",
  "from columns",
  "1 change",
  "1000 changes",
  "larger batches",
  "memory",
  "retained",
];

export interface Ratio {
  readonly case: Case;
  /** The case's family, or that of the query which starts the metric's name, as in "q1: load". */
  readonly family: string;
  readonly ours: string;
  readonly peer: string;
  readonly metric: string;
  /** The kind of figure: the metric, unless that is one of the larger batches. */
  readonly column: string;
  /** The peer's median over ours. */
  readonly value: number;
  /** The ratio of each two runs made in turn, if there were several such. */
  readonly pairs?: readonly number[];
}

/** The contender of ours that `peer` is compared with. */
export function rivalOf(peer: string): string {
  return peer.match(/^rust(-\d+)$/) ? peer.replace("rust", "tideline") : "tideline";
}

/** These keep tables by key, so they are compared with `tideline-sql` where a case has it. */
const WITH_TABLES = ["tanstack-db", "rindle"];

export const isRust = (contender: string): boolean => /^rust(-\d+)?$/.test(contender);

/** A contender's figure. For Rust it is the best of its forms, such as `rust` and `rust-flat`. */
export function figureOf(self: Case, contender: string, metric: string): Figure | undefined {
  return Object.entries(self.contenders)
    .filter(([name]) => name === contender || (contender === "rust" && /^rust-\D/.test(name)))
    .flatMap(([, { figures }]) => figures[metric] ?? [])
    .sort((a, b) => a.median - b.median)[0];
}

/** Of each peer's figures to those of the contender `ours`, by default its rival. */
export function ratiosOf(self: Case, ours?: string): Ratio[] {
  const peers = Object.entries(self.contenders).filter(([name]) => !name.startsWith("tideline"));
  return peers.flatMap(([peer, { figures, began }]) =>
    Object.keys(figures).flatMap((metric): Ratio[] => {
      const inSql = WITH_TABLES.includes(peer) && "tideline-sql" in self.contenders;
      const name = ours ?? (inSql ? "tideline-sql" : rivalOf(peer)), rival = self.contenders[name];
      const mine = rival?.figures[metric], theirs = figureOf(self, peer, metric)!;
      if (!mine?.median || !theirs.median) return [];
      const pairs = theirs.runs.slice(0, mine.runs.length).map((cost, i) => cost / mine.runs[i]);
      const isPaired = pairs.length > 1 && began === rival.began;
      const [, query, kind] = metric.match(/^(?:(q\d+): )?(.*)/)!;
      const isLarger = /^\d+ changes$/.test(kind) && parseInt(kind) > 1000;
      return [{
        case: self,
        family: query ? `${self.suite}/${query}` : self.family,
        ours: name,
        peer,
        metric,
        column: isLarger ? "larger batches" : kind,
        value: theirs.median / mine.median,
        pairs: isPaired ? pairs : undefined,
      }];
    })
  );
}

function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/**
 * The geometric mean in which each family counts once, however many cases it has. Its pairs are the
 * means of the first runs, of the second runs and so on.
 */
export function meanOf(ratios: readonly Ratio[]): Pick<Ratio, "value" | "pairs"> {
  const families = [...Map.groupBy(ratios, (ratio) => ratio.family).values()];
  const mean = (valueOf: (ratio: Ratio) => number) =>
    geometricMean(families.map((some) => geometricMean(some.map(valueOf))));
  const length = Math.min(...ratios.map(({ pairs }) => pairs?.length ?? 0));
  const pairs = Array.from({ length }, (_, run) => mean(({ pairs }) => pairs![run]));
  return { value: mean(({ value }) => value), pairs: length > 0 ? pairs : undefined };
}

/**
 * The batch size at which a round costs us as much as it costs the contender `recompute`,
 * interpolated between the two measured sizes around it.
 */
export function breakEven(self: Case): number | undefined {
  const points = ratiosOf(self)
    .filter(({ peer, metric }) => peer === "recompute" && /^\d+ change/.test(metric))
    .map(({ metric, value }) => [Math.log(parseInt(metric)), Math.log(value)]);
  const lost = points.findIndex(([, lead]) => lead <= 0);
  if (lost < 1) return lost === 0 ? Math.exp(points[0][0]) : undefined;
  const [[x0, y0], [x1, y1]] = points.slice(lost - 1);
  return Math.exp(x0 + (x1 - x0) * y0 / (y0 - y1));
}
