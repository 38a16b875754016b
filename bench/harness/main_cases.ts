/** What `--main` runs: the cases of the published tables, chosen to take a few minutes in all. */
import { only, type Workload } from "./workload.ts";

const dataflow = ["tideline", "tideline-arranged", "db-ivm", "rust", "rust-flat"];
const sql = ["tideline", "rust"];

const CONTENDERS: Readonly<Record<string, string[]>> = {
  "basics/degrees": dataflow,
  "basics/rows": dataflow,
  "basics/bfs": dataflow,
  "nexmark/q2": dataflow,
  "nexmark/q3": dataflow,
  "nexmark/q4": dataflow,
  "tpch/q1": sql,
  "tpch/q3": [...sql, "duckdb"],
  "tpch/q9": sql,
  "tpch/q18": sql,
};

/** The workload at `path` at its first size, in short series. Most are left with no contenders. */
export function mainCase(path: string, workload: Workload): Workload {
  const contenders = CONTENDERS[path] ?? [];
  // The largest rounds take long, and are there to show where recomputing wins.
  const batches = contenders.includes("duckdb") ? workload.batches : undefined;
  return { ...only(workload, ...contenders), sizes: [workload.sizes[0]], batches, seconds: 0.25 };
}
