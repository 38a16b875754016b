/** What `--main` runs: the cases of the published tables, chosen to take a few minutes in all. */

const dataflow = ["tideline", "tideline-arranged", "db-ivm", "rust", "rust-flat"];
const sql = ["tideline", "rust"];

/** The contenders of each. It runs at the first of its sizes. */
export const MAIN_CASES: Readonly<Record<string, readonly string[]>> = {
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

/** The time given to each series of rounds. */
export const MAIN_SECONDS = 0.25;
