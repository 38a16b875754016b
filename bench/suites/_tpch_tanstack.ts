/** Some queries of `tpch.ts` in TanStack DB. It has no decimals, so sums are rounded when shown. */
import { db, Query, tanstackStore } from "../engines/tanstack_db.ts";
import type { Run } from "../harness/run.ts";
import { type Feed, type Row, slideStore, type Store } from "../harness/store.ts";
import { comparable, isItem, sales, tableFile } from "./_tpch_rows.ts";

const { and, caseWhen, eq, gt, gte, inArray, lt, lte, multiply, subtract, sum } = db;

const orderKey = (row: Row) => row.o_orderkey as number;
const itemKey = (row: Row) => 8 * (row.l_orderkey as number) + (row.l_linenumber as number);
const plain = { orders: { key: orderKey }, lineitem: { key: itemKey } };
const joined = {
  orders: { key: orderKey, indexes: ["o_orderkey"] },
  lineitem: { key: itemKey, indexes: ["l_orderkey"] },
};
const money = (sum: unknown) => (sum as number).toFixed(4);

const STORES: Record<string, () => Store> = {
  q3: () =>
    tanstackStore(
      {
        ...joined,
        customer: { key: (row) => row.c_custkey as number, indexes: ["c_custkey"] },
      },
      ({ customer, orders, lineitem }) =>
        new Query().from({ o: orders })
          .innerJoin({ c: customer }, ({ c, o }) => eq(o.o_custkey, c.c_custkey))
          .innerJoin({ l: lineitem }, ({ l, o }) => eq(o.o_orderkey, l.l_orderkey))
          .where(({ c }) => eq(c.c_mktsegment, "BUILDING"))
          .where(({ o }) => lt(o.o_orderdate, "1995-03-15"))
          .where(({ l }) => gt(l.l_shipdate, "1995-03-15"))
          .groupBy(({ o }) => [o.o_orderkey, o.o_orderdate, o.o_shippriority])
          .select(({ l, o }) => ({
            key: o.o_orderkey,
            revenue: sum(multiply(l.l_extendedprice, subtract(1, l.l_discount))),
            date: o.o_orderdate,
            priority: o.o_shippriority,
          }))
          .orderBy(({ $selected }) => $selected.revenue, "desc")
          .orderBy(({ $selected }) => $selected.date).orderBy(({ $selected }) => $selected.key)
          .limit(10),
      (row: Row) => [row.key, money(row.revenue), row.date, row.priority],
    ),
  q6: () =>
    tanstackStore(
      plain,
      ({ lineitem }) =>
        new Query().from({ l: lineitem }).where(({ l }) =>
          and(
            gte(l.l_shipdate, "1994-01-01"),
            lt(l.l_shipdate, "1995-01-01"),
            gte(l.l_discount, 0.05),
            lte(l.l_discount, 0.07),
            lt(l.l_quantity, 24),
          )
        ).select(({ l }) => ({ revenue: sum(multiply(l.l_extendedprice, l.l_discount)) })),
      (row: Row) => [money(row.revenue)],
    ),
  q12: () =>
    tanstackStore(joined, ({ orders, lineitem }) =>
      new Query().from({ l: lineitem })
        .innerJoin({ o: orders }, ({ l, o }) => eq(l.l_orderkey, o.o_orderkey))
        .where(({ l }) =>
          and(
            inArray(l.l_shipmode, ["MAIL", "SHIP"]),
            lt(l.l_commitdate, l.l_receiptdate),
            lt(l.l_shipdate, l.l_commitdate),
            gte(l.l_receiptdate, "1994-01-01"),
            lt(l.l_receiptdate, "1995-01-01"),
          )
        )
        .groupBy(({ l }) => l.l_shipmode)
        .select(({ l, o }) => {
          const isHigh = inArray(o.o_orderpriority, ["1-URGENT", "2-HIGH"]);
          return {
            mode: l.l_shipmode,
            high: sum(caseWhen(isHigh, 1, 0)),
            low: sum(caseWhen(isHigh, 0, 1)),
          };
        })
        .orderBy(({ $selected }) => $selected.mode), (row: Row) => [row.mode, row.high, row.low]),
};

export function maintain(run: Run, name: string, fixed: readonly string[]): Promise<void> {
  const feeds: Feed[] = [
    [sales(run.data!), (row) => isItem(row) ? "lineitem" : "orders"],
    ...fixed.map((table): Feed => [tableFile(run.data!, table), () => table]),
  ];
  run.discountMemory();
  const { output } = run;
  const show = (row: readonly unknown[], weight: number) =>
    output.defer(() => output.add(row.map(comparable), weight));
  return slideStore(run, STORES[name](), feeds, show);
}
