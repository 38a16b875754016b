/** Figures as text. */
import type { Ratio } from "./ratios.ts";
import type { Results } from "./results.ts";
import type { Unit } from "./run.ts";

const SCALES: Record<Unit, [number, string][]> = {
  s: [[1, " s"], [1e-3, " ms"], [1e-6, " µs"], [1e-9, " ns"]],
  bytes: [[1e9, " GB"], [1e6, " MB"], [1e3, " kB"], [1, " B"]],
  count: [[1, ""]],
};

export const digits = (value: number, count: number): string =>
  value.toLocaleString("en", { maximumSignificantDigits: count });

export const times = (ratio: number): string => `${digits(ratio, 3 - Number(ratio < 1))}×`;

/** A ratio, and in brackets the lowest and the highest of its runs. */
export function withSpread({ value, pairs }: Pick<Ratio, "value" | "pairs">): string {
  if (pairs === undefined) return times(value);
  const ends = [Math.min(...pairs), Math.max(...pairs)].map((end) =>
    digits(end, end < 100 ? 2 : 3)
  );
  return `${times(value)} (${ends.join("–")})`;
}

/** The machine, and the version of each tool. */
export function setting({ machine, versions }: Results): string {
  return `${machine}. ${Object.entries(versions).map((entry) => entry.join(" ")).join(", ")}.`;
}

export function quantity(value: number | undefined, unit: Unit): string {
  if (value === undefined) return "";
  const [scale, name] = SCALES[unit].find(([scale]) => value >= scale) ?? SCALES[unit].at(-1)!;
  return digits(value / scale, 3) + name;
}

/** A table in Markdown, less its empty columns. With no rows, nothing. */
export function table(titles: string[], cells: string[][]): string {
  if (cells.length === 0) return "";
  const filled = (row: string[]) => row.filter((_, i) => cells.some((row) => row[i]));
  const head = filled(titles), rows = cells.map(filled);
  const widths = head.map((title, i) =>
    Math.max(3, title.length, ...rows.map((row) => row[i].length))
  );
  return [head, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`)
    .join("\n");
}
