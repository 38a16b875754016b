/** Geometric means of the ratios, for each peer. */
import { table, times, withSpread } from "./format.ts";
import { SCALE_1 } from "./parts.ts";
import { COLUMNS, meanOf, type Ratio, ratiosOf } from "./ratios.ts";
import type { Case } from "./results.ts";
import { LARGE } from "./targets.ts";

/** One of our contenders beside some peers. */
export interface Comparison {
  readonly title: string;
  /** By default, the rival of each peer. */
  readonly ours?: string;
  /** In each figure the best of them counts. */
  readonly peers: readonly string[];
  /** The cases that it is of, and those that count in its means. */
  readonly covers: (self: Case) => boolean;
  readonly counts: (size: number) => boolean;
  /** The least that each mean should be. */
  readonly targets?: Readonly<Record<string, number>>;
}

const tpch = {
  covers: (self: Case) => self.suite === "tpch",
  counts: (size: number) => size >= 1_000_000 && size < SCALE_1,
};
const dataflow = {
  covers: (self: Case) => self.suite !== "tpch",
  counts: (size: number) => size >= LARGE,
};

export const SQL: readonly Comparison[] = [{
  ...tpch,
  title: "SQL against Rust",
  peers: ["rust"],
  targets: { load: 1, "from columns": 2, "1 change": 5, "1000 changes": 3, retained: 1 },
}, {
  ...tpch,
  title: "SQL against DBSP",
  peers: ["dbsp"],
  targets: { "from columns": 1, "1 change": 2, "1000 changes": 1 },
}, {
  ...tpch,
  title: "SQL against the best JavaScript or Wasm peer",
  peers: ["tanstack-db", "rindle", "pg-ivm"],
  covers: () => true,
  targets: { load: 10, "1 change": 20, "1000 changes": 20, retained: 3 },
}, {
  title: "SQL against Rust, at scale 1",
  peers: ["rust"],
  covers: (self) => tpch.covers(self) && self.size >= SCALE_1,
  counts: () => true,
}, {
  ...tpch,
  title: "SQL against DuckDB, recomputing",
  peers: ["duckdb"],
}];

export const DATAFLOW: readonly Comparison[] = [
  { ...dataflow, title: "Against db-ivm", peers: ["db-ivm"] },
  { ...dataflow, title: "Against Rust", peers: ["rust"] },
  { ...dataflow, title: "Arranged, against Rust", ours: "tideline-arranged", peers: ["rust"] },
  { ...dataflow, title: "Against d2ts", peers: ["d2ts"] },
  { ...dataflow, title: "Two workers, against Rust", peers: ["rust-2"] },
];

export const COMPARISONS: readonly Comparison[] = [...SQL, ...DATAFLOW];

export function ratiosIn({ ours, peers, covers }: Comparison, self: Case): Ratio[] {
  if (!covers(self)) return [];
  const fromColumns = ratiosOf(self, "tideline-columns")
    .map((ratio) => ({ ...ratio, column: "from columns" }));
  const all = [...ratiosOf(self, ours), ...fromColumns]
    .filter(({ peer, column }) => peers.includes(peer) && COLUMNS.includes(column));
  return [...Map.groupBy(all, ({ ours, metric }) => ours + metric).values()]
    .map((rivals) => rivals.reduce((best, ratio) => ratio.value < best.value ? ratio : best));
}

function counted(comparison: Comparison, cases: readonly Case[]): Ratio[] {
  return cases.filter(({ size }) => comparison.counts(size))
    .flatMap((self) => ratiosIn(comparison, self));
}

const familiesIn = (ratios: Ratio[]): number => new Set(ratios.map(({ family }) => family)).size;

/** How many runs the peers made, as "5" or "1 to 3". */
function runsIn(ratios: Ratio[]): string {
  const counts = ratios.map((one) => one.case.contenders[one.peer].figures[one.metric].runs.length);
  return [...new Set([Math.min(...counts), Math.max(...counts)])].join(" to ");
}

/** The mean of each of `columns`, for each of `comparisons`, as `show` writes it. */
export function meansTable(
  cases: readonly Case[],
  comparisons = COMPARISONS,
  columns = COLUMNS,
  show = withSpread,
): string {
  const rows = comparisons.flatMap((comparison) => {
    const ratios = counted(comparison, cases), all = familiesIn(ratios);
    const means = columns.map((column) => {
      const some = ratios.filter((ratio) => ratio.column === column), count = familiesIn(some);
      return count === 0 ? "" : show(meanOf(some)) + (count < all ? ` (of ${count})` : "");
    });
    return all > 0 ? [[comparison.title, String(all), runsIn(ratios), ...means]] : [];
  });
  return table(["Geometric means", "Queries", "Runs", ...columns], rows);
}

/** Each mean that has a target, beside it. */
export function meanVerdicts(cases: readonly Case[]): string {
  const rows = COMPARISONS.flatMap((comparison) =>
    Object.entries(comparison.targets ?? {}).flatMap(([column, least]) => {
      const some = counted(comparison, cases).filter((ratio) => ratio.column === column);
      if (some.length === 0) return [];
      const mean = meanOf(some), verdict = mean.value >= least ? "met" : "**missed**";
      return [[comparison.title, column, times(least), withSpread(mean), verdict]];
    })
  );
  return table(["Geometric mean", "Figure", "Target", "Measured", "Verdict"], rows);
}
