/** The tables that the README and `docs/performance.md` show. The report has every other figure. */
import { digits, quantity, setting, table, times, withSpread } from "./format.ts";
import { SCALE_1, TPCH_SIZE } from "./parts.ts";
import { COLUMNS } from "./ratios.ts";
import type { Case, Results } from "./results.ts";
import { type Comparison, DATAFLOW, meansTable, ratiosIn, SQL } from "./summary.ts";
import { LARGE } from "./targets.ts";

const SQL_COLUMNS = ["load", "from columns", "1 change", "1000 changes", "retained"];

function shown(self: Case | undefined, metric: string, contender = "tideline"): string {
  const figure = self?.contenders[contender]?.figures[metric];
  return figure ? quantity(figure.median, figure.unit) : "";
}

function runsOf(self: Case | undefined): string {
  const count = Object.values(self?.contenders.tideline?.figures ?? {})[0]?.runs.length;
  return count === 1 ? "one run" : `${count} runs`;
}

/** A row for each case and peer. The first has our own figure before each ratio. */
function casesTable(cases: readonly Case[], comparisons: Comparison[], columns = COLUMNS): string {
  const rows = cases.flatMap((self) =>
    comparisons.filter(({ counts }) => counts(self.size))
      .map((comparison) => ratiosIn(comparison, self)).filter((ratios) => ratios.length > 0)
      .map((ratios, index) => [
        index === 0 ? `\`${self.suite}/${self.workload}\`` : "",
        ratios[0].peer,
        ...columns.map((column) => {
          const ratio = ratios.find((ratio) => ratio.column === column);
          if (ratio === undefined) return "";
          return (index === 0 ? `${shown(self, ratio.metric, ratio.ours)}, ` : "") +
            withSpread(ratio);
        }),
      ])
  );
  return table(["Workload", "Against", ...columns], rows);
}

type Find = (path: string, size?: number, runtime?: string) => Case | undefined;

/** The 22 queries in two halves, side by side. */
function queries(find: Find): string[] {
  const small = find("tpch/each", TPCH_SIZE), large = find("tpch/each", SCALE_1);
  if (small === undefined) return [];
  const titles = ["Query", "start", "1 change", "1000 changes", "at scale 1"];
  const cells = (n: number) => [
    `${n}`,
    ...["load", "1 change", "1000 changes"].map((metric) => shown(small, `q${n}: ${metric}`)),
    shown(large, `q${n}: 1000 changes`),
  ];
  return [
    `All 22 queries, in turn on full tables (${runsOf(small)})` +
    (large ? `, and their 1000 changes on five times the rows (${runsOf(large)}):` : ":"),
    table(
      [...titles, ...titles],
      Array.from({ length: 11 }, (_, i) => [...cells(i + 1), ...cells(i + 12)]),
    ),
  ];
}

function threads(cases: readonly Case[]): string[] {
  const shared = cases.filter(({ suite, size }) => suite === "parallel" && size === SCALE_1);
  if (shared.length === 0) return [];
  const metrics = ["load", "100000 changes"];
  const rows = shared.map((self) => [
    `\`parallel/${self.workload}\``,
    ...metrics.map((metric) => {
      const [one, two] = ["tideline", "tideline-2"].map((name) =>
        self.contenders[name]?.figures[metric]
      );
      if (!one || !two) return "";
      const pairs = one.runs.length > 1 ? one.runs.map((cost, i) => cost / two.runs[i]) : undefined;
      return `${shown(self, metric, "tideline-2")}, ${
        withSpread({ value: one.median / two.median, pairs })
      }`;
    }),
  ]);
  return [
    `\`sql()\` on two threads against one, at scale 1 (${runsOf(shared[0])}):`,
    table(["Workload", ...metrics], rows),
  ];
}

const CALLS = [
  ["calls", "table.update"],
  ["calls", "exec UPDATE"],
  ["calls", "query by index"],
  ["calls", "query of every row"],
  ["calls", "live: open and close"],
  ["calls", "live: a change"],
  ["calls", "hook: a change"],
  ["calls", "stream: a change"],
  ["cold", "cold start"],
  ["cold", "a further query"],
];

function calls(find: Find): string[] {
  const LARGEST = 10_000_000, largest = find("database/calls", LARGEST);
  if (largest === undefined) return [];
  const rows = CALLS.map(([workload, metric]) => {
    const isCold = workload === "cold", path = `database/${workload}`;
    const on = (runtime: string) => find(path, isCold ? undefined : LARGEST, runtime);
    return [
      isCold ? `${metric}, on 1,000 rows` : metric,
      isCold ? "" : shown(find(path, 10), metric),
      ...["deno", "bun", "node"].map((runtime) => shown(on(runtime), metric)),
      shown(on("deno"), metric, "sqlite"),
    ];
  });
  return [
    `Calls on a table of ${digits(LARGEST, 9)} rows, with small results (${
      runsOf(largest)
    }), and a cold process (${runsOf(find("database/cold"))}):`,
    table(["Call", "Deno, on 10 rows", "Deno", "Bun", "Node", "`node:sqlite`"], rows),
  ];
}

/** The text that stands between the marks for figures, by the path of its page. */
export function published(results: Results): Record<string, string> {
  const { cases } = results;
  if (meansTable(cases) === "") {
    throw new Error(`Cannot make tables: no case of ${digits(LARGE, 9)} rows or more has a peer`);
  }
  const find: Find = (path, size, runtime = "deno") =>
    cases.find((self) =>
      `${self.suite}/${self.workload}` === path && self.size === (size ?? self.size) &&
      self.runtime === runtime
    );
  const join = (...parts: string[]) => parts.filter(Boolean).join("\n\n");
  const headlines = [...SQL.slice(0, 3), ...DATAFLOW.slice(0, 2)];
  return {
    "README.md": join(
      meansTable(cases, headlines, [...SQL_COLUMNS, "memory"], ({ value }) => times(value)),
      "Medians of alternating runs; above 1× Tideline is ahead. SQL runs on 1,000,000 rows or " +
        "more, and the last two rows are the dataflow API.",
    ),
    "docs/performance.md": join(
      setting(results),
      meansTable(cases, SQL),
      casesTable(cases, SQL.slice(0, 1), SQL_COLUMNS),
      ...queries(find),
      ...threads(cases),
      ...calls(find),
      "The dataflow API:",
      meansTable(cases, DATAFLOW),
      casesTable(cases, DATAFLOW.slice(0, 2)),
    ),
  };
}

/** `page` with `figures` in the place of what stands between its marks. */
export function withFigures(page: string, figures: string): string {
  const marked = /(<!-- figures -->)[^]*(<!-- \/figures -->)/;
  if (!marked.test(page)) throw new Error("Cannot publish: a page has no marks for its figures");
  return page.replace(marked, (_, start, end) => `${start}\n\n${figures}\n\n${end}`);
}
