/**
 * What samples of the tables say of conditions and of keys. They are taken afresh for each plan, so
 * a write pays nothing for them. Where they cannot tell, these functions give nothing.
 */

import { hashTuples } from "../../data/columns/tuples.ts";
import { thresholds } from "../../data/thresholds.ts";
import { contains, type Expr, exprKey } from "../expressions/expr.ts";
import { compileStage } from "../expressions/stage.ts";
import { isFragile, reads, readsAny, readsOnly, sizeOf } from "../plan/conditions.ts";
import { idsOf } from "../plan/properties.ts";
import {
  inputsOf,
  memoised,
  type Output,
  type Relation,
  substitute,
  transform,
  valuesOf,
} from "../plan/relation.ts";
import { positioned } from "./projection.ts";

/** The largest expression that is traced to a table. */
const MOST_TRACED = 200;

/** Whether `rel` reads a table that is large enough to repay some thought. */
export const isLarge: (rel: Relation) => boolean = memoised((rel) =>
  rel.kind === "scan" ? (rel.table.rows ?? 0) >= thresholds.planned : inputsOf(rel).some(isLarge)
);

/** Lets each table be sampled, if one is large. A small one may well filter that. */
export function withSamples(root: Output): Output {
  if (!isLarge(root.rel)) return root;
  return transform(root, (rel) => rel.kind === "scan" ? { ...rel, isSampled: true } : rel);
}

// Rows with one key meet in a sample by the birthday paradox, so its size goes by the square root.
const sampleOf = memoised(({ table: { rows = 0, sample }, isSampled }: Relation<"scan">) =>
  isSampled && rows > 0 ? sample?.(Math.min(8 * Math.sqrt(rows), 4000)) : undefined
);

/** An expression on the columns of one table. */
interface Origin {
  readonly scan: Relation<"scan">;
  readonly expr: Expr;
}

/** `expr`, which reads `rel`, in terms of the table that its value comes from. */
function originOf(rel: Relation, expr: Expr): Origin | undefined {
  if (sizeOf(expr) > MOST_TRACED || !readsAny(expr, idsOf(rel))) return undefined;
  if (!readsOnly(expr, idsOf(rel))) return undefined;
  switch (rel.kind) {
    case "scan":
      return { scan: rel, expr };
    case "join":
      return originOf(rel.left, expr) ?? originOf(rel.right, expr);
    case "map":
    case "aggregate": {
      const by = valuesOf(rel.kind === "map" ? rel.definitions : rel.group);
      return originOf(rel.input, substitute(expr, by));
    }
    case "use": {
      const by = new Map(rel.columns.map(({ index }, i) => [index, rel.shared.columns[i]]));
      return originOf(rel.shared.rel, substitute(expr, by));
    }
    default:
      return "input" in rel ? originOf(rel.input, expr) : undefined;
  }
}

/** Whether `exprs` are the columns of an index that joins share. */
export function isIndexed(rel: Relation, exprs: readonly Expr[]): boolean {
  const origins = exprs.flatMap((expr) => originOf(rel, expr) ?? []);
  const isKey = (scan: Relation<"scan">) => (position: number) =>
    origins.some(({ expr }) => reads(expr).has(scan.columns[position].index));
  return origins.some(({ scan }) => scan.table.indexes?.some((index) => index.every(isKey(scan))));
}

/** Whether it may be tried on a sample, where nothing would guard it and no parameter is known. */
export function isTriable(expr: Expr): boolean {
  return !isFragile(expr) &&
    !contains(expr, ({ kind }) => kind === "parameter" || kind === "clock");
}

// The size of the table's sample, and `outputs` of those of its rows that pass `conditions`.
function run(scan: Relation<"scan">, conditions: readonly Expr[], outputs: readonly Expr[]) {
  const all = [...conditions, ...outputs], sample = sampleOf(scan);
  if (!sample?.length) return undefined;
  const read = scan.columns.filter(({ index }) => all.some((expr) => reads(expr).has(index)));
  const [tests, exprs] = [conditions, outputs].map((list) => positioned(list, read));
  const { length } = sample, columns = sample.columns(read.map((c) => scan.columns.indexOf(c)));
  const passed = compileStage(tests, exprs, { parameters: [] })({ length, columns }, () => {});
  return { size: length, passed };
}

/** The part of a table's rows that pass conditions which can be tried. It is never quite none. */
export function passingShare(
  scan: Relation<"scan">,
  conditions: readonly Expr[],
): number | undefined {
  const trial = conditions.length > 0 ? run(scan, conditions, []) : undefined;
  return trial && (trial.passed?.length ?? 0.5) / trial.size;
}

/** How many different values `exprs` can have between them, whatever filters `rel` has. */
export function distinctValues(rel: Relation, exprs: readonly Expr[]): number | undefined {
  if (!isLarge(rel)) return undefined;
  const byTable = new Map<Relation<"scan">, Expr[]>();
  for (const expr of exprs.filter((expr) => reads(expr).size > 0)) {
    const origin = originOf(rel, expr);
    if (!origin || !isTriable(origin.expr)) return undefined;
    byTable.set(origin.scan, [...byTable.get(origin.scan) ?? [], origin.expr]);
  }
  let product = 1;
  for (const [scan, own] of byTable) {
    const known = counted(scan), name = own.map(exprKey).sort().join();
    if (!known.has(name)) known.set(name, distinctIn(scan, own));
    product *= known.get(name)!;
  }
  return product || undefined;
}

const counted = memoised((_: Relation<"scan">) => new Map<string, number>());

// After Chao and Lin: values that were seen once and twice tell how many were not seen at all.
function distinctIn(scan: Relation<"scan">, exprs: readonly Expr[]): number {
  const rows = run(scan, [], exprs)?.passed;
  if (!rows) return NaN;
  const hashes = new Int32Array(rows.length), seen = [0, 0, 0];
  hashTuples(rows.columns, 0, rows.length, hashes);
  hashes.sort();
  for (let start = 0, end = 0; start < hashes.length; start = end) {
    while (hashes[end] === hashes[start]) end++;
    seen[end - start > 2 ? 0 : end - start]++;
  }
  const [often, once, twice] = seen, part = rows.length / scan.table.rows!;
  return often + once + twice + (once && once ** 2 / (2 * twice + once * part / (1 - part)));
}
