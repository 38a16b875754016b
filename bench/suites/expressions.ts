/** SQL expressions over a whole table, run once, against PostgreSQL in WebAssembly. */
import { Database } from "@tideline/dataflow/sql";
import type { Run } from "../harness/run.ts";
import type { Workload } from "../harness/workload.ts";

const table = (size: number) => `
  CREATE TABLE sales (id int, price numeric(15,2), discount numeric(15,2), amount numeric, day date,
    at timestamptz, note text, details jsonb);
  INSERT INTO sales SELECT i, i * 37 % 100000 * 0.01, i % 10 * 0.01, i % 9999 * 0.01,
    date '1992-01-01' + i % 2500, to_timestamp(1700000000 + i * 100),
    (ARRAY['Plain', 'special', 'urgent requests'])[i % 3 + 1] || ' ' || i || ' requests',
    jsonb_build_object('kind', 'k' || i % 7, 'sizes', ARRAY[1, i])
  FROM generate_series(1, ${size}) i`;

const QUERIES = {
  decimals: "sum(price * (1 - discount) * (1 + discount)) FROM sales WHERE day < '1998-09-02'",
  "decimals of any scale": "sum(amount * 2 + 1) FROM sales",
  division: "count(*) FROM sales WHERE price / 7 > 50",
  dates: "sum(extract(year FROM day)) FROM sales WHERE date_trunc('month', at) > '2023-12-01'",
  text: "count(*) FROM sales WHERE note LIKE '%special%1%' OR lower(left(note, 2)) = 'pl'",
  "regular expressions": String.raw`count(*) FROM sales WHERE note ~ '\d+7 req'`,
  json: "count(*) FROM sales WHERE details->>'kind' = 'k3'",
};

async function measure(run: Run, ask: (sql: string) => string | Promise<string>): Promise<void> {
  for (const [name, query] of Object.entries(QUERIES)) {
    await run.rounds(name, async () => run.check(`${name}: answer`, await ask(`SELECT ${query}`)));
  }
}

export default [{
  name: "scan",
  about: "Filters a table and sums an expression, for each family of types.",
  sizes: [200_000],
  contenders: {
    async tideline(run) {
      using db = await Database.open();
      db.exec(table(run.size));
      await measure(run, (sql) => String(db.query(sql, [], { arrays: true })[0][0]));
    },
    async pglite(run) {
      const { postgresWith } = await import("../engines/pglite.ts");
      await measure(run, await postgresWith(table(run.size)));
    },
  },
}] satisfies Workload[];
