/** The four workloads that the engine is tuned on. */
import { type Collection, sum } from "@tideline/dataflow";
import { hopsFrom } from "../../examples/reach/query.ts";
import { countOf, sumOf } from "../engines/buffer.ts";
import { d2, d2ts } from "../engines/d2ts.ts";
import { countBy, dbIvm, ivm, type Stream } from "../engines/db_ivm.ts";
import { tideline, withArranged } from "../engines/tideline.ts";
import { rust, type Workload } from "../harness/workload.ts";
import {
  type Customer,
  graph,
  type Order,
  orderPairs,
  orderRows,
  type Pair,
  rootedGraph,
} from "./_tables.ts";

const common = { sizes: [1_000_000], seconds: 1 };
const shortPauses = { metric: "1 change", statistic: "p999", atMost: 0.002 } as const;

export const degreesQuery = (edges: Collection<Pair>) =>
  edges.map((edge) => edge[0]).count().map((counted) => counted[1]).count();

export const ivmDegrees = (edges: Stream<Pair>) =>
  countBy(countBy(edges, (edge) => edge[0]), (counted) => counted[1]);

export const joinQuery = <Key, Value>(
  orders: Collection<[Key, Value]>,
  customers: Collection<[Key, number]>,
) => orders.joinMap(customers, (_customer, _order, region) => region).count();

export const ivmJoin = (orders: Stream<Pair>, customers: Stream<Pair>) =>
  countBy(orders.pipe(ivm.join(customers)), (joined) => joined[1][1]);

export const rowsQuery = (orders: Collection<Order>, customers: Collection<Customer>) =>
  orders.map((order) => [order.customer, order])
    .joinMap(
      customers.map((customer) => [customer.id, customer]),
      (_id, order, customer) => [customer.region, order.amount],
    )
    .groupBy((sale) => sale[0], { total: sum((sale) => sale[1]) })
    .map(([region, { total }]) => [region, total]);

// The example's query, which never looks inside a node, on integers.
export const bfsQuery = (edges: Collection<Pair>, roots: Collection<number>) =>
  hopsFrom(roots as never, edges as never) as unknown as Collection<Pair>;

export const degrees: Workload = {
  ...common,
  name: "degrees",
  family: "degrees",
  about: "Counts edges by source, then sources by degree.",
  targets: [shortPauses],
  contenders: {
    tideline: tideline(graph, degreesQuery),
    "db-ivm": dbIvm(graph, ivmDegrees),
    d2ts: d2ts(graph, (edges) =>
      edges.pipe(
        d2.map((edge): Pair => [edge[0], 0]),
        d2.reduce(countOf),
        d2.map((counted): Pair => [counted[1], 0]),
        d2.reduce(countOf),
      )),
    rust: rust("basics", "degrees"),
  },
};

export const join: Workload = {
  ...common,
  name: "join",
  family: "join",
  about: "Joins orders to customers on an integer, and counts them by 100 regions.",
  targets: [shortPauses],
  contenders: {
    tideline: tideline(orderPairs, joinQuery),
    "db-ivm": dbIvm(orderPairs, ivmJoin),
    d2ts: d2ts(orderPairs, (orders, customers) =>
      orders.pipe(
        d2.innerJoin(customers),
        d2.map((joined): Pair => [joined[1][1], 0]),
        d2.reduce(countOf),
      )),
    rust: rust("basics", "join"),
  },
};

export const rows: Workload = {
  ...common,
  name: "rows",
  family: "rows",
  about: "Joins object rows on a string, and sums an amount by 100 regions.",
  targets: [shortPauses],
  contenders: {
    tideline: tideline(orderRows, rowsQuery),
    // A value of the form `[id, row]` is indexed by its id, which spares db-ivm most hashing.
    "db-ivm": dbIvm(orderRows, (orders, customers) =>
      orders.pipe(
        ivm.map((order): [string, [number, Order]] => [order.customer, [order.id, order]]),
        ivm.join(customers.pipe(ivm.map((row): [string, Customer] => [row.id, row]))),
        ivm.map(([, [order, customer]]): [string, number] => [customer!.region, order![1].amount]),
        ivm.reduce(sumOf),
      )),
    d2ts: d2ts(orderRows, (orders, customers) =>
      orders.pipe(
        d2.keyBy((order) => order.customer),
        d2.innerJoin(customers.pipe(d2.keyBy((customer) => customer.id))),
        d2.map(([, [order, customer]]): [string, number] => [customer.region, order.amount]),
        d2.reduce(sumOf),
      )),
    rust: rust("basics", "rows"),
  },
};

export const bfs: Workload = {
  ...common,
  name: "bfs",
  family: "bfs",
  about: "Hops from one root. db-ivm has no loops, d2ts gives wrong answers in them, and SQL " +
    "cannot take a minimum inside one (see `recursion/reach`).",
  targets: [shortPauses],
  contenders: { tideline: tideline(rootedGraph, bfsQuery), rust: rust("basics", "bfs") },
};

export default [degrees, join, rows, bfs].map(withArranged);
