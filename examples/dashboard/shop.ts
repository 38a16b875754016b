/** A made-up shop: an ordinary application of PostgreSQL, which knows nothing of the dashboard. */
import { setTimeout as sleep } from "node:timers/promises";
// @ts-types="@types/pg"
import pg from "pg";

/** The title and the query of each panel. */
export const PANELS: string[][] = [
  [
    "All orders",
    `SELECT count(*) AS orders, sum(quantity * price) AS revenue,
  count(*) FILTER (WHERE NOT sent) AS waiting
FROM orders JOIN products ON products.id = product`,
  ],
  [
    "Regions",
    `SELECT region, count(*) AS orders, sum(quantity * price) AS revenue
FROM orders JOIN products ON products.id = product
GROUP BY region ORDER BY region`,
  ],
  [
    "Best sellers",
    `SELECT name, price, sum(quantity) AS sold
FROM orders JOIN products ON products.id = product
GROUP BY products.id ORDER BY sold DESC, name LIMIT 6`,
  ],
  [
    "Latest orders",
    `SELECT orders.id, name, region, quantity
FROM orders JOIN products ON products.id = product
ORDER BY orders.id DESC LIMIT 6`,
  ],
];

const SCHEMA = `
  CREATE TABLE products (id serial PRIMARY KEY, name text NOT NULL, price numeric(8, 2) NOT NULL);
  CREATE TABLE orders (id serial PRIMARY KEY, product int NOT NULL REFERENCES products,
    region text NOT NULL, quantity int NOT NULL, sent boolean NOT NULL DEFAULT false);
  CREATE INDEX ON orders (id) WHERE NOT sent;
  INSERT INTO products (name, price) VALUES ('Anchor', 89), ('Buoy', 24.5), ('Chart', 12.99),
    ('Compass', 45), ('Lantern', 31.25), ('Oar', 38), ('Rope', 9.75), ('Tide table', 4.5)`;
const ORDER = `INSERT INTO orders (product, region, quantity)
  SELECT 1 + floor(8 * random()), ('{North,East,South,West}'::text[])[1 + floor(4 * random())],
    1 + floor(5 * random())
  FROM generate_series(1, $1::int)`;
const SEND = "UPDATE orders SET sent = true WHERE NOT sent AND random() < $1";

/** Makes the shop's tables, and takes orders until it is disposed of. */
export async function openShop(url: string): Promise<AsyncDisposable> {
  const pool = new pg.Pool({ connectionString: url }).on("error", () => {});
  await pool.query(SCHEMA);
  await pool.query(ORDER, [10_000]);
  await pool.query(SEND, [0.998]);
  let isOpen = true;
  const trade = (async () => {
    while (isOpen) {
      await pool.query(ORDER, [1]).then(() => pool.query(SEND, [0.05])).catch(() => sleep(500));
      await sleep(200);
    }
  })();
  return {
    async [Symbol.asyncDispose]() {
      isOpen = false;
      await trade;
      await pool.end();
    },
  };
}
