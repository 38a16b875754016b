/** The queries of the `sql` suite on `KeyedInput`, planned by hand: filters first, and narrow rows. */
import { type Collection, count, KeyedInput, sum, Worker } from "@tideline/dataflow";
import type { Run } from "../harness/run.ts";
import { type Customer, drive, type Item, type Order, type Row } from "./_sales.ts";

type Changes = Iterable<readonly [readonly [key: unknown, figures: object], number]>;
type Query = (
  items: Collection<Item>,
  orders: Collection<Order>,
  customers: Collection<Customer>,
) => { view(): { subscribe(listener: (changes: Changes) => void): unknown } };

const revenue = (item: Item) => item.price * (100 - item.discount);

export const QUERIES = {
  aggregates: (items) =>
    items.filter((item) => item.shipped <= "1998-09-02").groupBy("flag", {
      quantity: sum((item) => item.quantity),
      price: sum((item) => item.price),
      revenue: sum(revenue),
      items: count(),
    }),
  "filtered-join": (items, orders, customers) => {
    const building = customers.filter((c) => c.segment === "BUILDING").map((c) => c.id);
    const early = orders.filter((o) => o.placed < "1995-03-15")
      .map((o) => [o.customer_id, o.id]).semijoin(building).map(([, id]) => id);
    return items.filter((item) => item.shipped > "1995-03-15")
      .map((item) => [item.order_id, revenue(item)]).semijoin(early)
      .groupBy(0, { revenue: sum((pair) => pair[1]) });
  },
  "full-join": (items, orders, customers) => {
    const nations = orders.map((o) => [o.customer_id, o.id])
      .joinMap(customers.map((c) => [c.id, c.nation]), (_, id, nation) => [id, nation]);
    return items.map((item) => [item.order_id, revenue(item)])
      .joinMap(nations, (_, revenue, nation) => [nation, revenue])
      .groupBy(0, { revenue: sum((pair) => pair[1]) });
  },
} satisfies Record<string, Query>;

export function byHand(tables: number, query: Query): (run: Run) => Promise<void> {
  return (run) =>
    drive(run, tables, () => {
      const worker = new Worker();
      const inputs = worker.dataflow((scope) => {
        const inputs = Array.from({ length: tables }, () => new KeyedInput<number, Row>(scope));
        const rows = inputs.map(({ rows }) => rows) as unknown as Parameters<Query>;
        query(...rows).view().subscribe((changes) => {
          for (const [[key, figures], weight] of changes) {
            run.output.add([key, ...Object.values(figures)], weight);
          }
        });
        return inputs;
      });
      return {
        transaction: (write) => void (write(), worker.commit()),
        insert(table, rows) {
          for (let i = 0; i < rows.length; i++) inputs[table].set(rows[i].id, rows[i]);
        },
        delete: (table, id) => inputs[table].delete(id),
      };
    });
}
