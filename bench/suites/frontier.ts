/** Frontiers beside the `antichain` crate, and the cost of a report as a group grows. */
import { Frontier, type Lattice, natural, product, Watermarks } from "@tideline/dataflow/lattice";
import { draw } from "../harness/digest.ts";
import type { Run } from "../harness/run.ts";
import { rust, type Workload } from "../harness/workload.ts";

/** The meets take turns over this many pairs of frontiers, so that none can be hoisted. */
const PAIRS = 16;
const REPORTS = 10_000;
const plane = product(natural, natural);

/** Times rounds of meets, enough in each for the clock. `sides` gives the times of each pair. */
async function meets<T>(
  run: Run,
  lattice: Lattice<T>,
  sides: (pair: number) => T[][],
): Promise<void> {
  const [left, right] = [0, 1].map((side) =>
    Array.from({ length: PAIRS }, (_, pair) => Frontier.from(lattice, sides(pair)[side]))
  );
  const results = [...left], count = Math.ceil(16_000 / run.size);
  await run.rounds("meets", () => {
    for (let i = 0; i < count; i++) results[i % PAIRS] = left[i % PAIRS].meet(right[i % PAIRS]);
  });
  for (const { elements } of results) for (const time of elements) run.output.add(time, 1);
  run.check("elements", run.output.value);
}

/** Two staircases, in which each step of the second is `lift` above the first one's slope. */
function staircases(run: Run, lift: (pair: number, step: number) => number): Promise<void> {
  const steps = Array.from({ length: run.size }, (_, i) => i), top = 4 * run.size;
  return meets(run, plane, (pair) => [
    steps.map((i) => [pair + 4 * i, top - 4 * i] as const),
    steps.map((i) => [pair + 4 * i + 1, top - 4 * i - 1 + lift(pair, i)] as const),
  ]);
}

function workload(
  name: string,
  about: string,
  sizes: number[],
  atLeast: number,
  tideline: (run: Run) => unknown,
  kind = name,
): Workload {
  return {
    name,
    about,
    sizes,
    seconds: 0.3,
    contenders: { tideline, rust: rust("frontier", kind) },
    targets: [{ metric: "meets", against: "rust", atLeast }],
  };
}

const widths = (kind: string, about: string, tideline: (run: Run) => unknown): Workload[] => [
  workload(`${kind}-narrow`, about, [1], 0.5, tideline, kind),
  workload(kind, about, [10, 100], 1, tideline),
  { ...workload(`${kind}-wide`, about, [1000], 50, tideline, kind), quickSize: 100 },
];

export default [
  workload(
    "integers",
    "16,000 meets of frontiers of one integer.",
    [1],
    0.5,
    (run) => meets(run, natural, (pair) => [[draw(0, pair, 100)], [draw(1, pair, 100)]]),
  ),
  ...widths(
    "dominated",
    "16,000 / width meets of frontiers of pairs, one behind the other, as in the crate's benchmark.",
    (run) => staircases(run, () => 2),
  ),
  ...widths(
    "crossing",
    "16,000 / width meets of frontiers of pairs that cross, so that each result is a new one.",
    (run) => staircases(run, (pair, step) => 2 * (step % 2) * draw(pair, step, 2)),
  ),
  {
    name: "report",
    about: "10,000 reports to a group of this many members, each from the slowest.",
    sizes: [100, 10_000, 100_000],
    contenders: {
      tideline: async (run) => {
        const ids = Array.from({ length: run.size }, (_, i) => `member ${i}`);
        const marks = new Watermarks(natural, ids);
        let time = 0;
        await run.rounds("reports", () => {
          for (let i = 0; i < REPORTS; i++) {
            marks.report(ids[time % ids.length], Frontier.of(natural, ++time));
          }
        });
        const slowest = Math.max(0, time - ids.length + 1);
        if (marks.frontier.elements[0] === slowest) return;
        throw new Error(`Cannot trust the run: the frontier is ${marks.frontier}, not ${slowest}`);
      },
    },
    // A tree over 100,000 members is 2.5 times as deep as one over 100.
    targets: [{ metric: "reports", against: { size: 100 }, atLeast: 0.2 }],
  },
] satisfies Workload[];
