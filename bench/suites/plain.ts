/** The first queries that anyone writes, on object rows, each with a view of its result. */
import { sum } from "@tideline/dataflow";
import { sumOf } from "../engines/buffer.ts";
import { dbIvm, ivm } from "../engines/db_ivm.ts";
import { tideline } from "../engines/tideline.ts";
import type { Tables } from "../harness/window.ts";
import type { Workload } from "../harness/workload.ts";
import { type Customer, type Order, orderRows } from "./_tables.ts";

const common = { sizes: [500_000], seconds: 0.3 };
const orders: Tables<[Order]> = (run) => [orderRows(run)[0]];
const isLarge = (order: Order): boolean => order.amount > 90;

export default [{
  ...common,
  name: "filter",
  about: "Keeps a tenth of the orders. db-ivm keeps nothing, and so only calls the test.",
  contenders: {
    tideline: tideline(orders, (all) => all.filter(isLarge)),
    "db-ivm": dbIvm(orders, (all) => all.pipe(ivm.filter(isLarge))),
  },
}, {
  ...common,
  name: "join",
  about: "Joins orders to customers on a string, and gives a row for each order.",
  contenders: {
    tideline: tideline(
      orderRows,
      (orders, customers) =>
        orders.keyBy((order) => order.customer).joinMap(
          customers.keyBy((customer) => customer.id),
          (_id, order, customer) => ({ id: order.id, name: customer.name }),
        ),
    ),
    // A value of the form `[id, row]` is indexed by its id, which spares db-ivm most hashing.
    "db-ivm": dbIvm(orderRows, (orders, customers) =>
      orders.pipe(
        ivm.map((order): [string, [number, Order]] => [order.customer, [order.id, order]]),
        ivm.join(customers.pipe(ivm.map((row): [string, Customer] => [row.id, row]))),
        ivm.map(([, [order, customer]]) => ({ id: order![0], name: customer!.name })),
      )),
  },
}, {
  ...common,
  name: "sum",
  about: "Sums the amounts of orders by customer.",
  contenders: {
    tideline: tideline(
      orders,
      (all) => all.groupBy((order) => order.customer, { total: sum((order) => order.amount) }),
    ),
    "db-ivm": dbIvm(orders, (all) =>
      all.pipe(
        ivm.map((order): [string, number] => [order.customer, order.amount]),
        ivm.reduce(sumOf),
        ivm.map(([customer, total]) => [customer, { total }]),
      )),
  },
}] satisfies Workload[];
