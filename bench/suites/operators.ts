/** Nested loops, delta queries, upserts, imports, work budgets and idle dataflows. */
import { type Collection, Input, Worker } from "@tideline/dataflow";
import { stronglyConnected } from "@tideline/dataflow/algorithms";
import { propose, upsert, validate } from "@tideline/dataflow/operators";
import { presence } from "../engines/buffer.ts";
import { countBy, dbIvm, ivm, type Stream } from "../engines/db_ivm.ts";
import { session, tideline, watch, withArranged } from "../engines/tideline.ts";
import { draw } from "../harness/digest.ts";
import type { Run } from "../harness/run.ts";
import { load, sliding, type Tables } from "../harness/window.ts";
import { changes, rust, type Workload } from "../harness/workload.ts";
import { edgeTable, graph, keysOf, orderPairs, type Pair } from "./_tables.ts";
import { joinQuery } from "./basics.ts";

const components: Workload = {
  name: "components",
  about: "The edges within strong components, with two edges a node and small labels first.",
  sizes: [100_000],
  contenders: {
    tideline: tideline<[Pair]>(
      ({ size }) => [edgeTable(size, Math.ceil(size / 2))],
      (edges) =>
        stronglyConnected(edges, { priority: (node) => node }).map(([from, to]) =>
          (from + to) % 100
        ).count(),
    ),
    rust: rust("operators", "components"),
  },
};

/** For each `a`, how many `b` and `c` have the edges `a b`, `b c` and `a c`. */
export function trianglesQuery(all: Collection<Pair>) {
  // `validate` asks only whether an edge is there, so a repeated one would spoil the sums.
  const edges = all.distinct();
  const targets = edges.arrangeByKey();
  const sources = edges.map((edge) => [edge[1], edge[0]]).arrangeByKey();
  const [from, to] = [(edge: Readonly<Pair>) => edge[0], (edge: Readonly<Pair>) => edge[1]];
  const strict = { strict: true };
  const ab = validate(propose(edges, targets, to, strict), targets, from, strict);
  const bc = validate(propose(edges, sources, from), sources, to, strict);
  const ac = validate(propose(edges, targets, from), sources, to);
  return ab.concat(ac).map((found) => found[0][0]).concat(bc.map((found) => found[1])).count();
}

/** The same by two joins, since db-ivm has no delta queries. Its keys must be `pack`ed pairs. */
export function ivmTriangles<Node>(
  all: Stream<[Node, Node]>,
  pack: (a: Node, c: Node) => Node,
  unpack: (key: Node) => [Node, Node],
) {
  const key = pack as (a: unknown, c: unknown) => number;
  const present = all.pipe(
    ivm.map((edge): Pair => [key(edge[0], edge[1]), 0]),
    ivm.reduce(presence),
  );
  const edges = present.pipe(ivm.map((row) => unpack(row[0] as Node) as Pair));
  const closed = edges.pipe(
    ivm.map((edge): Pair => [edge[1], edge[0]]),
    ivm.join(edges),
    ivm.map(([, [a, c]]): Pair => [key(a, c), a!]),
    ivm.join(present),
  );
  return countBy(closed, (found) => found[1][0]);
}

const dense: Tables<[Pair]> = ({ size }) => [edgeTable(size, Math.ceil(size / 10))];

const triangles: Workload = {
  name: "triangles",
  about:
    "The triangles at each node, by delta query (in db-ivm, two joins), with ten edges a node.",
  sizes: [100_000],
  contenders: {
    tideline: tideline(dense, trianglesQuery),
    "db-ivm": dbIvm(
      dense,
      (edges) =>
        ivmTriangles(
          edges,
          (a, c) => a * 2 ** 24 + c,
          (key) => [Math.floor(key / 2 ** 24), key % 2 ** 24],
        ),
    ),
    rust: rust("operators", "triangles"),
  },
};

const writes: Tables<[Pair]> = ({ size }) => [
  { rows: size, row: (i) => [i % size * 7919 % size, draw(0, i, 100)] },
];

const upserts: Workload = {
  name: "upserts",
  about: "Overwrites keys without giving the old value, and counts keys by value.",
  sizes: [1_000_000],
  contenders: {
    tideline: sliding(writes, (run) => {
      const { inputs: [input], commit } = session<[Pair]>(
        run,
        1,
        (commands) => upsert(commands).map((latest) => latest[1]).count(),
      );
      // The row that leaves the window is the one being overwritten.
      return { inputs: [{ update: (row, weight) => weight > 0 && input.update(row, 1) }], commit };
    }),
    rust: rust("operators", "upserts"),
  },
};

const imports: Workload = {
  name: "import",
  about:
    "Builds, answers and drops a query for what is two hops from ten nodes, over a shared index.",
  sizes: [1_000_000],
  targets: [{ metric: "new query", against: "rust", atLeast: 0.5 }],
  contenders: {
    async tideline(run) {
      const worker = new Worker();
      const { shared } = await load(run, graph(run), () =>
        worker.dataflow((scope) => {
          const edges = new Input<Pair>(scope);
          const shared = edges.collection.arrangeByKey().share();
          return { inputs: [edges], commit: () => worker.commit(), shared };
        }));
      await run.rounds("new query", (round) => {
        const query = worker.dataflow((scope) => {
          const starts = new Input<number>(scope);
          const edges = shared.import(scope);
          const step = (nodes: Collection<number>) =>
            nodes.arrangeBySelf().joinMap(edges, (_from, _none, to) => to);
          watch(run, step(step(starts.collection)));
          for (let i = 0; i < 10; i++) starts.insert(draw(2, 10 * round + i, keysOf(run.size)));
          return scope.dataflow;
        });
        worker.commit();
        query.dispose();
      });
    },
    rust: rust("operators", "import"),
  },
};

/** Joins ten keys with equally many rows on each side into `run.size` rows, timing each step. */
function stepThroughJoin(run: Run, worker: Worker): void {
  const inputs = worker.dataflow((scope) => {
    const [left, right] = [new Input<Pair>(scope), new Input<Pair>(scope)];
    watch(run, left.collection.joinMap(right.collection, (_key, a, b) => (a + b) % 100).count());
    return [left, right];
  });
  for (const input of inputs) {
    for (let i = 0; i < 10 * Math.sqrt(run.size / 10); i++) input.insert([i % 10, i]);
    input.advanceTo(1);
  }
  const steps = [];
  while (worker.busy) {
    const start = performance.now();
    worker.step();
    steps.push((performance.now() - start) / 1000);
  }
  run.record("step", "s", steps);
  run.record("all steps", "s", steps.reduce((sum, step) => sum + step));
  run.check("joined", run.output.value);
}

const budget: Workload = {
  name: "budget",
  about: "A join that gives this many rows, in steps with a budget of 5 ms, and with none.",
  sizes: [10_000_000],
  targets: [{ metric: "step", statistic: "max", atMost: 0.01 }],
  contenders: {
    tideline: (run) => stepThroughJoin(run, new Worker({ budget: { milliseconds: 5 } })),
    "tideline-unlimited": (run) => stepThroughJoin(run, new Worker()),
  },
};

function beside(idle: number): (run: Run) => Promise<void> {
  return (run) => {
    const worker = new Worker();
    // Fewer under `--quick`.
    for (let i = 0; i < Math.min(idle, run.size / 10); i++) {
      session<[Pair, Pair]>(run, 2, joinQuery, worker);
    }
    worker.commit();
    return sliding(orderPairs, () => session<[Pair, Pair]>(run, 2, joinQuery, worker))(run);
  };
}

const idle: Workload = {
  name: "idle",
  about: "The workload `join` on a worker that has 10,000 idle joins too, and alone.",
  sizes: [100_000],
  batches: [1],
  targets: [{ metric: changes(1), against: "tideline-alone", atLeast: 0.9 }],
  contenders: { tideline: beside(10_000), "tideline-alone": beside(0) },
};

export default [
  ...[components, triangles, upserts].map(withArranged),
  imports,
  budget,
  idle,
] satisfies Workload[];
