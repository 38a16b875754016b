/** What `--main` runs: the cases of the published tables, in parts that can be run separately. */
import type { Workload } from "./workload.ts";

/** Some workloads, with settings in the place of their own. */
export interface Choice extends Partial<Pick<Workload, "sizes" | "batches" | "seconds">> {
  /** Each as SUITE/NAME. */
  readonly paths: readonly string[];
  /** How often each contender runs. Those that are not named do not. */
  readonly runs: Readonly<Record<string, number>>;
}

/** The size of TPC-H in the means: scale 0.2, which has 1,500,000 orders and line items. */
export const TPCH_SIZE = 1_200_000;
/** A size of TPC-H is about that many line items. */
export const SCALE_1 = 6_000_000;

const within = (suite: string, names: string) => names.split(" ").map((name) => `${suite}/${name}`);
const each = (runs: number, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [name, runs]));

const dataflow = { runs: each(5, "tideline tideline-arranged db-ivm rust rust-flat") };
const tpch = { sizes: [TPCH_SIZE], batches: [1, 1000] };
const eight = within("tpch", "q1 q3 q5 q6 q9 q10 q12 q18");

export const PARTS: Readonly<Record<string, readonly Choice[]>> = {
  rust: [{ ...tpch, paths: eight, runs: each(5, "tideline tideline-columns rust dbsp") }],
  dataflow: [
    { ...dataflow, paths: within("basics", "degrees rows bfs"), sizes: [1_000_000] },
    { ...dataflow, paths: within("nexmark", "q2 q3 q4") },
  ],
  queries: [
    { paths: ["tpch/each"], sizes: [TPCH_SIZE], runs: { tideline: 5, duckdb: 1 } },
    { paths: ["tpch/each"], sizes: [SCALE_1], runs: { tideline: 1 } },
  ],
  calls: [
    { paths: within("database", "calls results"), runs: each(1, "tideline sqlite") },
    { paths: ["database/cold"], runs: each(5, "tideline sqlite") },
  ],
  threads: [{
    paths: within("parallel", "q3 q18"),
    sizes: [SCALE_1],
    runs: each(3, "tideline tideline-2"),
  }],
  // Our side of TPC-H is in the part `rust`. The series are longer, since a round may take 0.1 s.
  peers: [
    { ...tpch, paths: eight, seconds: 1.5, runs: each(1, "pg-ivm tanstack-db") },
    {
      paths: within("nexmark", "q2 q3 q4"),
      sizes: [1_000_000],
      seconds: 1.5,
      runs: each(1, "tideline-sql tanstack-db rindle"),
    },
  ],
  "scale-1": [{
    ...tpch,
    paths: within("tpch", "q1 q3 q9 q18"),
    sizes: [SCALE_1],
    batches: [1, 1000, 100_000],
    runs: each(1, "tideline tideline-columns rust"),
  }],
};
