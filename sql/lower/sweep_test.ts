import assert from "node:assert/strict";
import { SCHEMA as schema, TRANSACTIONS } from "../../specs/sql/planning_cases.ts";
import { judge } from "../../specs/sql/postgres.ts";
import { JUDGED, postgres } from "../_postgres.ts";

Deno.test("rows follow a bound with no keys as it comes, moves and goes", JUDGED, async () => {
  const queries = ["<", "<=", ">", ">="].flatMap((symbol) => [
    `SELECT id, s FROM t WHERE x ${symbol} (SELECT avg(y) FROM u)`,
    `SELECT count(*) FROM t WHERE (SELECT max(n) FROM u) ${symbol} k`,
    `SELECT k FROM t WHERE EXISTS (SELECT FROM u WHERE x ${symbol} y)`,
    `SELECT id FROM t WHERE NOT EXISTS (SELECT FROM u WHERE k > 1 AND x ${symbol} n)`,
    `SELECT id FROM t WHERE s ${symbol} (SELECT min(s) FROM t WHERE id > 1)`,
  ]).map((text) => ({ text }));
  const transactions = [
    ...TRANSACTIONS.slice(0, 4),
    "UPDATE u SET y = 5 - y, n = n + 1; UPDATE t SET x = x + 1",
    "DELETE FROM u; INSERT INTO t VALUES (20, 2, 3, 'a')",
    "INSERT INTO u VALUES (1, 2, 3, 3.0)",
  ];
  assert.deepEqual(await judge(await postgres(), { schema, transactions, queries }), []);
});
