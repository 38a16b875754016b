/** Live queries: aggregates, outer joins, order, and queries that come and go. */
import {
  type Collection,
  count,
  Input,
  max,
  min,
  type Scope,
  sum,
  Worker,
} from "@tideline/dataflow";
import { sumOf } from "../engines/buffer.ts";
import { countBy, dbIvm, dbIvmSession, ivm, type Stream } from "../engines/db_ivm.ts";
import { tideline } from "../engines/tideline.ts";
import { draw } from "../harness/digest.ts";
import type { Run } from "../harness/run.ts";
import { rowsOf, type Session, type Sink, slide, type Tables } from "../harness/window.ts";
import { changes, type Workload } from "../harness/workload.ts";
import { type Customer, graph, keysOf, type Order, orderRows } from "./_tables.ts";

interface Score {
  id: number;
  group: number;
  points: number;
}

const scores = (groupsOf: (size: number) => number): Tables<[Score]> => ({ size }) => [{
  rows: size,
  row: (id) => ({ id, group: draw(0, id, groupsOf(size)), points: draw(1, id, 1_000_000) }),
}];

const thousand = scores(() => 1000);
const points = (score: Score): number => score.points;
const figures = (all: Collection<Score>) =>
  all.groupBy((score) => score.group, {
    n: count(),
    total: sum(points),
    least: min(points),
    most: max(points),
  });

// A bare `reduce` over numbers is much faster there than `groupBy`.
const ivmFigures = (
  all: Stream<Score>,
  result: (n: number, total: number, least: number, most: number) => object = (
    n,
    total,
    least,
    most,
  ) => ({ n, total, least, most }),
) =>
  all.pipe(
    ivm.map((score): [number, number] => [score.group, score.points]),
    ivm.reduce((values: [number, number][]) => {
      let n = 0, total = 0, least = Infinity, most = -Infinity;
      for (const [value, weight] of values) {
        n += weight;
        total += value * weight;
        if (value < least) least = value;
        if (value > most) most = value;
      }
      return n === 0 ? [] : [[result(n, total, least, most), 1]];
    }),
  );

const { groupByOperators: operators } = ivm;
const ivmGroupBy = (all: Stream<Score>) =>
  all.pipe(
    ivm.groupBy(({ group }: Score) => ({ group }), {
      n: operators.count<Score>(),
      total: operators.sum(points),
      least: operators.min(points),
      most: operators.max(points),
    }),
    ivm.map(([, { group, ...figures }]) => [group, figures]),
  );

const common = { sizes: [300_000], seconds: 0.25 };

function aggregates(name: string, groups: string, groupsOf: (size: number) => number): Workload {
  const tables = scores(groupsOf);
  return {
    ...common,
    name,
    about: `Count, sum, minimum and maximum for each of ${groups}.`,
    contenders: {
      tideline: tideline(tables, figures),
      "db-ivm": dbIvm(tables, ivmFigures),
      "db-ivm-groupBy": dbIvm(tables, ivmGroupBy),
    },
  };
}

const sums: Workload = {
  ...common,
  name: "sums",
  about: "Count and sum for each of 1,000 groups.",
  contenders: {
    tideline: tideline(
      thousand,
      (all) => all.groupBy((score) => score.group, { n: count(), total: sum(points) }),
    ),
    "db-ivm": dbIvm(thousand, (all) => ivmFigures(all, (n, total) => ({ n, total }))),
  },
};

const reduce: Workload = {
  ...common,
  name: "reduce",
  about: "A callback that sums each of many groups of five numbers.",
  contenders: {
    tideline: tideline(graph, (edges) => edges.reduce((_node, values) => sumOf(values))),
    "db-ivm": dbIvm(graph, (edges) => edges.pipe(ivm.reduce(sumOf))),
  },
};

const oneGroup: Workload = {
  ...common,
  name: "one-group",
  about: "The same figures for a single group, whose size should hardly matter to a change.",
  sizes: [1000, 1_000_000],
  batches: [1],
  contenders: { tideline: tideline(scores(() => 1), figures) },
  targets: [{ metric: changes(1), against: { size: 1000 }, atLeast: 1 / 3 }],
};

/** Every third customer is missing. */
const someCustomers: Tables<[Order, Customer]> = (run) => {
  const [orders, { rows, row }] = orderRows(run);
  return [orders, { rows: Math.floor(rows * 2 / 3), row }];
};

const leftJoin: Workload = {
  ...common,
  name: "left-join",
  about: "Left-joins orders to customers, a third of them missing, and counts them by region.",
  contenders: {
    tideline: tideline(
      someCustomers,
      (orders, customers) =>
        orders.joinOn(customers, (order) => order.customer, (customer) => customer.id, "left")
          .map(([, [, customer]]) => customer?.region ?? "none").count(),
    ),
    "db-ivm": dbIvm(someCustomers, (orders, customers) =>
      countBy(
        orders.pipe(
          ivm.map((order): [string, [number, Order]] => [order.customer, [order.id, order]]),
          ivm.join(customers.pipe(ivm.map((row): [string, Customer] => [row.id, row])), "left"),
        ),
        ([, [, customer]]) => customer?.region ?? "none",
      )),
  },
};

const byId = ivm.map((score: Score): [number, Score] => [score.id, score]);
const best = (a: Score, b: Score): number => b.points - a.points || a.group - b.group;

const topK: Workload = {
  ...common,
  name: "top-k",
  about: "The ten highest scores in each of 1,000 groups.",
  contenders: {
    tideline: tideline(
      thousand,
      (all) => all.keyBy((score) => score.group).topK({ by: points, limit: 10, descending: true }),
    ),
    "db-ivm": dbIvm(thousand, (all) =>
      all.pipe(
        byId,
        ivm.groupedTopKWithFractionalIndex(best, {
          limit: 10,
          groupKeyFn: (_id: number, score: Score) => score.group,
        }),
        ivm.map(([, [score]]) => [score.group, score]),
      )),
  },
};

const PAGE = { offset: 100, limit: 50 };

// After the usual rounds, turns to the next page again and again.
async function paging(run: Run, start: () => [Session, (offset: number) => void]): Promise<void> {
  let session: Session, turn: (offset: number) => void;
  const tables = thousand(run);
  await slide(run, tables, () => ([session, turn] = start())[0]);
  // Contenders got to different rows, so this part starts afresh.
  run.output.value = 0;
  [session, turn] = start();
  for (const row of rowsOf(tables[0], 0, Math.min(run.size, 10_000))) {
    session.inputs[0].update(row, 1);
  }
  session.commit();
  await run.rounds("next page", (round) => turn(round % 20 * PAGE.limit));
}

const window: Workload = {
  ...common,
  name: "window",
  about: "A page of 50 rows out of all the scores in order, with their positions.",
  sizes: [100_000],
  contenders: {
    tideline: (run) =>
      paging(run, () => {
        const worker = new Worker();
        const [input, page] = worker.dataflow((scope) => {
          const input = new Input<Score>(scope);
          return [input, input.collection.orderedView({ by: points, descending: true, ...PAGE })];
        });
        page.subscribe((edits) => {
          for (const edit of edits) {
            run.output.add(edit.row, edit.type === "remove" ? -1 : 1);
            if ("previous" in edit) run.output.add(edit.previous, -1);
          }
        });
        const session = { inputs: [input], commit: () => worker.commit() };
        return [session, (offset) => page.moveTo({ offset })];
      }),
    "db-ivm": (run) =>
      paging(run, () => {
        let move: (bounds: { offset: number; limit: number }) => void;
        const session = dbIvmSession<[Score]>(run, 1, (all) =>
          all.pipe(
            byId,
            ivm.topKWithFractionalIndex(best, { ...PAGE, setWindowFn: (given) => move = given }),
            ivm.map(([, [score]]) => score),
          ));
        return [session, (offset) => (move({ ...PAGE, offset }), session.commit())];
      }),
  },
  targets: [{ metric: "next page", against: "db-ivm", atLeast: 1 }],
};

const loaded = (run: Run) => orderRows(run).map((table) => rowsOf<unknown>(table, 0, table.rows));

function twoInputs(scope: Scope): [Input<Order>, Input<Customer>] {
  return [new Input(scope), new Input(scope)];
}

function feed(inputs: readonly Sink[], tables: unknown[][]): void {
  tables.forEach((rows, i) => rows.forEach((row) => inputs[i].update(row, 1)));
}

const isOpen = (order: Order): boolean => order.status !== "closed";

function byRegion(run: Run, joined: Collection<[string, [Order, Customer]]>): void {
  joined.groupBy(([, [, customer]]) => customer.region, { n: count() })
    .view().subscribe((changes) => run.output.addAll(changes));
}

const setup: Workload = {
  name: "setup",
  about: "Builds a query of five operators, runs it over 100 orders, and disposes of it. " +
    "`tideline-shared` imports indexes of live tables, where the others are fed the rows again.",
  sizes: [100],
  contenders: {
    tideline: (run) => {
      const tables = loaded(run), worker = new Worker();
      return run.rounds("query", () => {
        const dataflow = worker.dataflow((scope) => {
          const [orders, customers] = twoInputs(scope);
          byRegion(
            run,
            orders.collection.filter(isOpen).joinOn(customers.collection, "customer", "id"),
          );
          feed([orders, customers], tables);
          return scope.dataflow;
        });
        worker.commit();
        dataflow.dispose();
      });
    },
    "tideline-shared": (run) => {
      const worker = new Worker();
      const [orders, customers] = worker.dataflow((scope) => {
        const [orders, customers] = twoInputs(scope);
        feed([orders, customers], loaded(run));
        return [
          orders.collection.keyBy("customer").arrangeByKey().share(),
          customers.collection.keyBy("id").arrangeByKey().share(),
        ] as const;
      });
      worker.commit();
      return run.rounds("query", () => {
        const dataflow = worker.dataflow((scope) => {
          const joined = orders.import(scope).asCollection().join(
            customers.import(scope).asCollection(),
          );
          byRegion(run, joined.filter(([, [order]]) => isOpen(order)));
          return scope.dataflow;
        });
        worker.commit();
        dataflow.dispose();
      });
    },
    "db-ivm": (run) => {
      const tables = loaded(run);
      return run.rounds("query", () => {
        const session = dbIvmSession<[Order, Customer]>(run, 2, (orders, customers) =>
          countBy(
            orders.pipe(
              ivm.filter(isOpen),
              ivm.map((order): [string, [number, Order]] => [order.customer, [order.id, order]]),
              ivm.join(customers.pipe(ivm.map((row): [string, Customer] => [row.id, row]))),
            ),
            ([, [, customer]]) => customer!.region,
          ).pipe(ivm.map(([region, n]) => [region, { n }])));
        feed(session.inputs, tables);
        session.commit();
      });
    },
  },
  targets: ["tideline", "tideline-shared"].map((of) => ({
    of,
    metric: "query",
    against: "db-ivm",
    atLeast: 1,
  })),
};

export default [
  aggregates("aggregates", "many groups of five rows", keysOf),
  aggregates("large-aggregates", "1,000 groups", () => 1000),
  sums,
  reduce,
  oneGroup,
  leftJoin,
  topK,
  window,
  setup,
] satisfies Workload[];
