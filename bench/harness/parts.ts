/** What `--main` runs: the cases of the published tables, in parts that can be run separately. */
import type { Workload } from "./workload.ts";

/** Some workloads, with settings in the place of their own. */
export interface Choice extends Partial<Pick<Workload, "sizes" | "batches" | "seconds">> {
  /** Each as SUITE/NAME. */
  readonly paths: readonly string[];
  /** The contenders that run. */
  readonly among: readonly string[];
}

/** The size of TPC-H in the means: scale 0.2, which has 1,500,000 orders and line items. */
export const TPCH_SIZE = 1_200_000;
/** A size of TPC-H is about that many line items. */
export const SCALE_1 = 6_000_000;

const within = (suite: string, names: string) => names.split(" ").map((name) => `${suite}/${name}`);

const dataflow = { among: ["tideline", "tideline-arranged", "db-ivm", "rust", "rust-flat"] };
const againstRust = ["tideline", "tideline-columns", "rust"];
// The series are longer beside the JavaScript and Wasm peers, whose rounds may take 0.1 s.
const seconds = 1.5;

export const PARTS: Readonly<Record<string, readonly Choice[]>> = {
  tpch: [{
    paths: within("tpch", "q1 q3 q5 q6 q9 q10 q12 q18"),
    sizes: [TPCH_SIZE],
    batches: [1, 1000],
    seconds,
    among: [...againstRust, "dbsp", "pg-ivm", "tanstack-db"],
  }],
  nexmark: [{
    paths: within("nexmark", "q2 q3 q4"),
    sizes: [1_000_000],
    seconds,
    among: ["tideline-sql", "tanstack-db", "rindle"],
  }],
  dataflow: [
    { ...dataflow, paths: within("basics", "degrees rows bfs"), sizes: [1_000_000] },
    { ...dataflow, paths: within("nexmark", "q2 q3 q4") },
  ],
  queries: [
    { paths: ["tpch/each"], sizes: [TPCH_SIZE], among: ["tideline", "duckdb"] },
    { paths: ["tpch/each"], sizes: [SCALE_1], among: ["tideline"] },
  ],
  calls: [{ paths: within("database", "calls results cold"), among: ["tideline", "sqlite"] }],
  threads: [
    { paths: within("parallel", "q3 q18"), sizes: [SCALE_1], among: ["tideline", "tideline-2"] },
  ],
  "scale-1": [{
    paths: within("tpch", "q1 q3 q9 q18"),
    sizes: [SCALE_1],
    batches: [1, 1000, 100_000],
    among: againstRust,
  }],
};
