/** The means, and the tables that the README and `docs/performance.md` show. */
import { digits, quantity, setting, table, times, withSpread } from "./format.ts";
import { COLUMNS, meanOf, type Ratio, ratiosOf } from "./ratios.ts";
import type { Case, Results } from "./results.ts";
import { LARGE } from "./targets.ts";

/** One of our contenders beside one peer. TPC-H is kept apart from the dataflow API. */
export interface Comparison {
  readonly title: string;
  readonly ours: string;
  readonly peer: string;
  readonly tpch?: boolean;
  /** Shown in the README. */
  readonly headline?: boolean;
}

export const COMPARISONS: readonly Comparison[] = [
  { title: "Against db-ivm", ours: "tideline", peer: "db-ivm", headline: true },
  { title: "Against d2ts", ours: "tideline", peer: "d2ts" },
  { title: "Against Rust", ours: "tideline", peer: "rust", headline: true },
  { title: "Arranged, against Rust", ours: "tideline-arranged", peer: "rust", headline: true },
  { title: "Two workers, against Rust", ours: "tideline-2", peer: "rust-2" },
  { title: "TPC-H against Rust", ours: "tideline", peer: "rust", tpch: true, headline: true },
  { title: "TPC-H from columns, against Rust", ours: "tideline-columns", peer: "rust", tpch: true },
  { title: "TPC-H against DuckDB", ours: "tideline", peer: "duckdb", tpch: true },
  { title: "TPC-H against pg_ivm", ours: "tideline", peer: "pg-ivm", tpch: true },
];

export function ratiosIn({ ours, peer, tpch = false }: Comparison, self: Case): Ratio[] {
  if (tpch !== (self.suite === "tpch")) return [];
  return ratiosOf(self, ours).filter((ratio) =>
    ratio.peer === peer && COLUMNS.includes(ratio.column)
  );
}

const large = (cases: readonly Case[]): Case[] => cases.filter(({ size }) => size >= LARGE);

const familiesIn = (ratios: Ratio[]): number => new Set(ratios.map((one) => one.case.family)).size;

/** The mean of each of `columns`, for each of `comparisons`. */
export function meansTable(cases: readonly Case[], comparisons = COMPARISONS, columns = COLUMNS) {
  const rows = comparisons.flatMap((comparison) => {
    const ratios = large(cases).flatMap((self) => ratiosIn(comparison, self));
    const all = familiesIn(ratios);
    const means = columns.map((column) => {
      const some = ratios.filter((ratio) => ratio.column === column), count = familiesIn(some);
      return count === 0 ? "" : times(meanOf(some)) + (count < all ? ` (of ${count})` : "");
    });
    return all > 0 ? [[comparison.title, String(all), ...means]] : [];
  });
  return table(["Geometric means", "Workloads", ...columns], rows);
}

const LABELS: Record<string, string> = {
  "tideline": "",
  "tideline-2": "",
  "tideline-arranged": ", arranged",
  "tideline-columns": ", from columns",
};

/** For each case our own figures, and then its ratio in each comparison. */
function casesTable(cases: readonly Case[]): string {
  const rows = cases.flatMap((self) => {
    const compared = COMPARISONS.map((one) => ({ ...one, ratios: ratiosIn(one, self) }))
      .filter(({ ratios }) => ratios.length > 0);
    if (compared.length === 0) return [];
    const cells = (ratios: Ratio[], show: (ratio: Ratio) => string) =>
      COLUMNS.map((column) => ratios.filter((ratio) => ratio.column === column).map(show)[0] ?? "");
    const own = cells(compared.flatMap(({ ratios }) => ratios), ({ metric }) => {
      const figure = self.contenders.tideline?.figures[metric];
      return figure ? quantity(figure.median, figure.unit) : "";
    });
    const where = self.runtime === "deno" ? "" : ` on ${self.runtime}`;
    return [
      [`\`${self.suite}/${self.workload}\`${where}`, `${digits(self.size, 9)} rows`, ...own],
      ...compared.map(({ ours, peer, ratios }) => {
        return ["", `to ${peer}${LABELS[ours]}`, ...cells(ratios, withSpread)];
      }),
    ];
  });
  return table(["Workload", "Ours, and ratios", ...COLUMNS], rows);
}

/** The text that stands between the marks for figures, by the path of its page. */
export function published(results: Results): Record<string, string> {
  const cases = large(results.cases);
  if (meansTable(cases) === "") {
    throw new Error(`Cannot make tables: no case of ${digits(LARGE, 9)} rows or more has a peer`);
  }
  const counts = cases.flatMap((self) => Object.values(self.contenders))
    .map(({ figures }) => Object.values(figures)[0].runs.length);
  const runs = [...new Set([Math.min(...counts), Math.max(...counts)])].join(" to ");
  const method = runs === "1" ? "From a single run." : `Medians of ${runs} alternating runs.`;
  const headlines = COMPARISONS.filter(({ headline }) => headline);
  const join = (...parts: string[]) => parts.filter(Boolean).join("\n\n");
  return {
    "README.md": join(
      meansTable(cases, headlines, ["load", "1 change", "1000 changes", "memory", "retained"]),
      `${method} Above 1× Tideline is ahead.`,
    ),
    "docs/performance.md": join(
      `${method} ${setting(results)}`,
      meansTable(cases),
      casesTable(cases.filter(({ suite }) => suite !== "tpch")),
      casesTable(cases.filter(({ suite }) => suite === "tpch")),
    ),
  };
}

/** `page` with `figures` in the place of what stands between its marks. */
export function withFigures(page: string, figures: string): string {
  const marked = /(<!-- figures -->)[^]*(<!-- \/figures -->)/;
  if (!marked.test(page)) throw new Error("Cannot publish: a page has no marks for its figures");
  return page.replace(marked, (_, start, end) => `${start}\n\n${figures}\n\n${end}`);
}
