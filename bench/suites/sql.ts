/** SQL on tables, beside the same queries planned by hand on `KeyedInput`. */
import { Database } from "@tideline/dataflow/sql";
import type { Run } from "../harness/run.ts";
import type { Workload } from "../harness/workload.ts";
import { drive, NAMES, SCHEMA } from "./_sales.ts";
import { byHand, QUERIES } from "./_sales_by_hand.ts";

function inSql(count: number, text: string): (run: Run) => Promise<void> {
  return async (run) => {
    using db = await Database.open();
    await drive(run, count, () => {
      db.exec(SCHEMA);
      db.live(text).subscribe((changes) => {
        for (const [row, weight] of changes) run.output.add(Object.values(row), weight);
      });
      const tables = NAMES.map((name) => db.table(name));
      return {
        transaction: (write) => db.transaction(write),
        insert: (table, rows) => void tables[table].insert(rows),
        delete: (table, id) => void tables[table].delete(id),
      };
    });
  };
}

function workload(
  name: keyof typeof QUERIES,
  about: string,
  tables: number,
  text: string,
): Workload {
  const wanted = { "load": 3, "1000 changes": 3, "1 change": 1.5, "retained": 2 };
  return {
    name,
    about,
    sizes: [1_200_000],
    contenders: { tideline: inSql(tables, text), "keyed-input": byHand(tables, QUERIES[name]) },
    targets: Object.entries(wanted)
      .map(([metric, atLeast]) => ({ metric, against: "keyed-input", atLeast })),
  };
}

const JOINED = `FROM customers c
  JOIN orders o ON o.customer_id = c.id
  JOIN items i ON i.order_id = o.id`;

export default [
  workload(
    "aggregates",
    "A filter and four aggregates, over line items of 15 fields.",
    1,
    `SELECT flag, sum(quantity) AS quantity, sum(price) AS price,
       sum(price * (100 - discount)) AS revenue, count(*)
     FROM items WHERE shipped <= '1998-09-02' GROUP BY flag`,
  ),
  workload(
    "filtered-join",
    "Revenue by order, over a join of three tables with a filter on each.",
    3,
    `SELECT o.id, sum(price * (100 - discount)) ${JOINED}
     WHERE segment = 'BUILDING' AND placed < '1995-03-15' AND shipped > '1995-03-15' GROUP BY o.id`,
  ),
  workload(
    "full-join",
    "Revenue by nation, over all of a join of three tables.",
    3,
    `SELECT nation, sum(price * (100 - discount)) ${JOINED} GROUP BY nation`,
  ),
] satisfies Workload[];
