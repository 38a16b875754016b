/** Threads, processes, and what progress tracking costs as a group grows. */
import { extname } from "node:path";
import { Input } from "@tideline/dataflow";
import { ByteWriter, writeLetter } from "@tideline/dataflow/io";
import { Group, type GroupOptions } from "@tideline/dataflow/timely";
import { results, startLocally } from "../../examples/reach/cluster.ts";
import { watch } from "../engines/tideline.ts";
import { mix } from "../harness/digest.ts";
import { SCALE_1 } from "../harness/parts.ts";
import type { Run } from "../harness/run.ts";
import { changes, only, RUNTIMES, rust, type Target, type Workload } from "../harness/workload.ts";
import type { Steps, Task } from "./_parallel.ts";
import type { QueryTask } from "./_parallel_tpch.ts";
import { edgeTable, type Pair } from "./_tables.ts";
import { GENERATED } from "./_tpch_rows.ts";
import { bfsQuery } from "./basics.ts";

// On Bun and Node, both this file and the program have been compiled.
const PROGRAM = new URL(`./_parallel${extname(import.meta.url)}`, import.meta.url);

/** The number of rounds for each batch size: about as many as Rust does in its time, or fewer. */
type Rounds = Record<number, number>;

function on(threads: number, processes: number, workload: Task["workload"], full: Rounds) {
  return async (run: Run) => {
    const { size, batches, seconds } = run;
    // A single change takes processes far longer, so fewer fit in the time.
    const share = (batch: number) => processes > 1 && batch === 1 ? 8 : 1;
    // Fewer under `--quick`.
    const rounds = batches.map((batch) => seconds < 0.1 ? 8 : full[batch] / share(batch));
    const shared = { threads, input: { size, batches, seconds, workload, rounds } };
    const { options, others } = processes > 1
      ? startLocally(PROGRAM.href, processes, shared)
      : { options: shared, others: [] };
    const workers = await results<Steps>(PROGRAM, options);
    for (const { stdout } of await others) {
      workers.push(...JSON.parse(new TextDecoder().decode(stdout)));
    }
    record(run, workers);
  };
}

/** Records the slowest worker's time for each step, and checks the output of all together. */
function record(run: Run, workers: Steps[]): void {
  for (const [metric, own] of Object.entries(workers[0])) {
    if (metric === "rewind") continue;
    const steps = own.map((_, step) => workers.map((steps) => steps[metric][step]));
    const digests = steps.map((all) => all.reduce((sum, [, digest]) => sum + digest | 0, 0));
    const isLoad = metric.startsWith("load");
    if (!isLoad || run.batches[0] !== 0) {
      run.record(metric, "s", steps.map((all) => Math.max(...all.map(([seconds]) => seconds))));
    }
    if (isLoad) run.check(metric, digests[0]);
    for (let round = 1, chain = 0; !isLoad && round <= digests.length; round++) {
      chain = mix(chain + digests[round - 1]);
      if ((round & (round - 1)) === 0) run.check(`${metric}, round ${round}`, chain);
    }
  }
}

function ours(workload: Task["workload"], rounds: Rounds) {
  return {
    tideline: on(1, 1, workload, rounds),
    "tideline-2": on(2, 1, workload, rounds),
    "tideline-2-processes": on(1, 2, workload, rounds),
  };
}

const speedUps = (batch: number) =>
  ["load", "load again", changes(batch)].flatMap((metric): Target[] => [
    { metric, of: "tideline-2", against: "tideline", atLeast: 1.5 },
    { metric, of: "tideline-2-processes", against: "tideline", atLeast: 1.3 },
    { metric, of: "rust-2", against: "rust", atLeast: 1 },
  ]);

function scaling(name: Task["workload"], rounds: Rounds): Workload {
  const batches = Object.keys(rounds).map(Number);
  return {
    name,
    family: name,
    about: `The ${name} of the basics on one worker, two threads and two processes, with no view.`,
    sizes: [1_000_000],
    batches,
    seconds: 0.5,
    targets: speedUps(batches.at(-1)!),
    contenders: {
      ...ours(name, rounds),
      rust: rust("basics", name),
      "rust-2": rust("basics", name, 2),
    },
  };
}

const threads: Workload = {
  ...only(scaling("join", { 1: 16_384, 10_000: 16 }), "tideline", "tideline-2"),
  name: "threads",
  about: "The join on one thread and two, on each runtime. Only Deno has clusters.",
  sizes: [300_000],
  runtimes: RUNTIMES,
  program: PROGRAM,
};

function query(name: string): Workload {
  const on = (threads: number) => async (run: Run) => {
    const { size, seconds, data } = run, arrivals = new Int32Array(new SharedArrayBuffer(4));
    const batches = [Math.min(100_000, size / 10)];
    const input: QueryTask = {
      size,
      batches,
      seconds,
      data,
      workload: name,
      rounds: [8],
      arrivals,
    };
    const program = new URL("./_parallel_tpch.ts", import.meta.url);
    record(run, await results<Steps>(program, { threads, input }));
    // Each thread holds the files.
    run.omitMemory();
  };
  return {
    ...GENERATED,
    name,
    about: `Query ${name.slice(1)} of TPC-H by \`sql\` over inputs, on one thread and on two.`,
    sizes: [SCALE_1],
    contenders: { tideline: on(1), "tideline-2": on(2) },
    covered: name === "q3" ? [] : ["tideline", "tideline-2"],
    targets: ["load", changes(100_000)]
      .map((metric) => ({ metric, of: "tideline-2", against: "tideline", atLeast: 1.6 })),
  };
}

/** Counts what a cooperative group of `run.size` workers sends for a round of the bfs. */
function traffic(progress: GroupOptions["progress"]) {
  return (run: Run) => {
    const out = new ByteWriter(), edges = edgeTable(1000), rounds = 16;
    let letters = 0;
    using group = new Group(run.size, {
      progress,
      onSend: (_from, _to, letter) =>
        letter.kind === "progress" && (letters++, writeLetter(out, letter)),
    });
    const inputs = group.dataflow((scope) => {
      const inputs = [new Input<Pair>(scope), new Input<number>(scope)] as const;
      watch(run, bfsQuery(inputs[0].collection, inputs[1].collection));
      return inputs;
    });
    inputs[0][1].insert(edges.row(edges.rows - 1)[0]);
    for (let i = 0; i < edges.rows; i++) inputs[i % run.size][0].insert(edges.row(i));
    group.commit();
    for (const batch of [0, 1]) {
      letters = out.length = 0;
      for (let i = 0; i < rounds; i++) {
        if (batch > 0) {
          inputs[i % run.size][0].remove(edges.row(i));
          inputs[i % run.size][0].insert(edges.row(edges.rows + i));
        }
        group.commit();
      }
      run.record(`messages, ${changes(batch)}`, "count", letters / rounds);
      run.record(`bytes, ${changes(batch)}`, "bytes", out.length / rounds);
    }
    run.check("output", run.output.value);
  };
}

export default [
  scaling("degrees", { 1: 16_384, 1000: 256, 100_000: 16 }),
  scaling("join", { 1: 16_384, 1000: 256, 100_000: 16 }),
  scaling("rows", { 1: 16_384, 1000: 64, 10_000: 16 }),
  scaling("bfs", { 1: 4096, 1000: 16, 10_000: 8 }),
  threads,
  ...["q1", "q3", "q9", "q18"].map(query),
  {
    name: "empty round",
    about: "A commit of the bfs with no change: the least time that workers take to agree.",
    sizes: [1000],
    batches: [0],
    contenders: ours("bfs", { 0: 4000 }),
  },
  {
    name: "progress",
    about:
      "Progress messages and bytes for a round of the bfs, over all links. The size is workers.",
    sizes: [2, 4, 8, 16, 32],
    contenders: { tideline: traffic("demand"), "tideline-eager": traffic("eager") },
  },
] satisfies Workload[];
