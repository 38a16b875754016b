/** Queries that the generator does not make: exact scales, errors, rarer types, and Datalog. */
import type { Query, Trial } from "./postgres.ts";

const asQueries = (queries: (string | Query)[]) =>
  queries.map((query) => typeof query === "string" ? { text: query } : query);

const NUMBERS = ["i", "b", "m", "n"];
const FRAME = "OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)";

// Each call as a total, by group, over a moving frame, and over a growing one.
function everywhere(calls: string[]): string[] {
  return calls.flatMap((call) => [
    `SELECT (${call})::text FROM t`,
    `SELECT g, (${call})::text FROM t GROUP BY g`,
    ...call.includes("DISTINCT") || call.includes("ORDER") ? [] : [
      `SELECT id, (${call} ${FRAME})::text, (${call} OVER (ORDER BY id))::text FROM t`,
    ],
  ]);
}

const aggregates: Trial = {
  scales: true,
  schema: `CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
    CREATE TABLE t (id int PRIMARY KEY, g int, i int, b bigint, m numeric(20, 3), n numeric,
      x float8, r real, v interval, s text, e mood, j jsonb, y bytea, z timestamp, h time)`,
  transactions: [
    `INSERT INTO t VALUES (1, 1, 2147483647, 9007199254740991, 1.5, 1.5, 0.5, 0.5, '1 mon', 'a', 'glad',
       '{"a": 1}', '\\x01', '2024-01-01', '00:30')`,
    `INSERT INTO t VALUES
       (2, 1, 2147483647, 9223372036854775807, 12345678901234567.125, 2.125, 1e9, 2, '36 hours', 'B',
        'sad', '[1, "x"]', '\\x0203', '2024-01-02 12:00', '23:30'),
       (3, 2, -7, -9007199254740993, -0.001, 1e-12, -3, 0.25, '-2 days 1 sec', 'ä', 'calm', 'null', '',
        '2400-01-01', '01:00'),
       (4, 2, 3, 2, 0, 100, 4, 8, '1 year', 'z', 'sad', '2.50', '\\xff', 'infinity', '12:00')`,
    "INSERT INTO t (id, g) VALUES (5, 2), (6, NULL)",
    "INSERT INTO t (id, g, m, n, x) VALUES (7, 1, 'NaN', 'Infinity', 'Infinity')",
    "INSERT INTO t (id, g, n, x) VALUES (8, 1, '-Infinity', '-Infinity')",
    "DELETE FROM t WHERE id IN (2, 7, 8)",
    "DELETE FROM t WHERE id = 3",
    "DELETE FROM t",
  ],
  queries: asQueries([
    ...everywhere([
      ...["sum", "avg", "min", "max", "var_pop", "stddev"].flatMap((name) =>
        NUMBERS.map((column) => `${name}(${column})`)
      ),
      ...["x", "r", "v"].flatMap((column) => [`sum(${column})`, `avg(${column})`]),
      ...["v", "e", "z", "h", "s", "ARRAY[i, g]"].map((column) => `max(${column})`),
      ...["bit_and(b)", "bit_or(i)", "bit_xor(b)", "count(*) FILTER (WHERE i > 0)"],
      ...["count(DISTINCT n)", "avg(DISTINCT i)", "sum(DISTINCT n)", "count(DISTINCT j)"],
      "string_agg(s, id::text ORDER BY id DESC)",
      "min(y)",
      "array_agg(DISTINCT e)",
      "array_agg(m ORDER BY v NULLS FIRST, id) FILTER (WHERE g = 2)",
      "json_agg(j ORDER BY id)",
      "json_agg(DISTINCT e)",
      "jsonb_agg(DISTINCT b ORDER BY b DESC)",
      "jsonb_agg(v ORDER BY id)",
      "json_object_agg(id, s ORDER BY id)",
      "jsonb_object_agg(g, j ORDER BY id) FILTER (WHERE g > 0)",
    ]),
    "SELECT g, round(stddev(x)::numeric, 3), round(var_pop(r)::numeric, 6) FROM t GROUP BY g",
    ...[["b", "1"], ["m", "1.4995"], ["n", "1"], ["x", "3.5"], ["v", "'30 days'"]]
      .concat([["z", "'36 hours'"], ["h", "'1 hour'"], ["i", "2147483647"]])
      .flatMap(([key, offset]) =>
        ["", "DESC"].map((direction) =>
          `SELECT id, sum(id) OVER (ORDER BY ${key} ${direction}
             RANGE BETWEEN ${offset} PRECEDING AND ${offset} FOLLOWING) FROM t`
        )
      ),
  ]),
};

const errors: Trial = {
  schema: "CREATE TABLE t (a int, b int); CREATE TABLE u (a int, b int)",
  transactions: [
    "INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO u VALUES (1, 5)",
    "INSERT INTO u VALUES (1, 5), (3, 0), (3, 1)",
    "DELETE FROM t WHERE a = 1",
    "INSERT INTO t VALUES (0, 0), (NULL, 3)",
    "DELETE FROM u WHERE a = 3; DELETE FROM t WHERE b IN (0, 3)",
  ],
  queries: asQueries([
    "SELECT a, (SELECT b FROM u WHERE u.a = t.a) FROM t",
    "SELECT a, CASE WHEN a > 1 THEN (SELECT b FROM u WHERE u.a = t.a) END FROM t",
    "SELECT (SELECT a FROM t WHERE b < 3)",
    "SELECT 10 / b FROM t",
    "SELECT sum(10 / b) FROM t WHERE b <> 0",
    "SELECT a, 10 / sum(b) FROM t GROUP BY a",
    "SELECT t.a, 10 / u.b FROM t JOIN u ON t.a = u.a",
    "SELECT * FROM t LEFT JOIN u ON t.a = u.a AND 10 / u.b > t.b",
    "SELECT a FROM t JOIN (SELECT a, avg(b) FROM u GROUP BY a) x USING (a) WHERE 10 / b > avg",
    "SELECT a FROM t WHERE a > 2 AND b > 10 / (SELECT min(b) FROM u)",
    "SELECT a FROM t WHERE EXISTS (SELECT FROM u WHERE u.a = t.a AND 10 / u.b > 10 / t.b - 9)",
    "SELECT a FROM t WHERE NOT EXISTS (SELECT FROM u WHERE u.a = t.a AND 10 / u.b > 10 / t.b - 9)",
    "SELECT a, n FROM t, generate_series(1, 4, b) n",
    "SELECT a, ntile(b) OVER (ORDER BY b) FROM t",
    "SELECT a, nth_value(a, b) OVER (ORDER BY b) FROM t",
    "SELECT json_object_agg(a, b ORDER BY a)::text FROM t",
    `WITH RECURSIVE c(n) AS (SELECT b FROM t UNION SELECT 4 / n FROM c) SELECT * FROM c`,
    "SELECT sum(a) FILTER (WHERE count(*) > 1) OVER () FROM t GROUP BY a",
    "SELECT (SELECT max(b) FROM u WHERE u.a = x.a) FROM (t FULL JOIN u USING (a)) x GROUP BY a",
    "SELECT * FROM t LIMIT -1",
    "SELECT * FROM t OFFSET -1",
  ]),
};

const overflows: Trial = {
  schema: "CREATE TABLE t (id int, g int, x float8, r real)",
  transactions: [
    "INSERT INTO t VALUES (1, 1, 1e308, 3e38), (2, 2, 1, 1)",
    "INSERT INTO t VALUES (3, 1, 1.5e308, 2e38)",
    "UPDATE t SET x = -x, r = -r",
    "UPDATE t SET x = 'Infinity', r = 'Infinity' WHERE id = 1",
    "DELETE FROM t WHERE g = 1",
  ],
  queries: asQueries([
    ...everywhere(["sum(x)", "sum(r)", "sum(DISTINCT x)"]).filter((text) => !text.includes("OVER")),
    "SELECT avg(x) FROM t WHERE g = 1",
    "SELECT var_pop(x) FROM t WHERE abs(x) < 'Infinity'",
    `SELECT id, sum(x) OVER (PARTITION BY g ORDER BY id) FROM t`,
  ]),
};

const PATHS = "p(a, b) AS (SELECT * FROM e UNION SELECT p.a, e.b FROM p JOIN e ON p.b = e.a)";

const recursion: Trial = {
  schema: "CREATE TABLE e (a int, b int)",
  transactions: [
    "INSERT INTO e VALUES (1, 2), (2, 3), (2, 3), (3, 4), (5, 6), (4, NULL)",
    "INSERT INTO e VALUES (4, 1), (4, 5)",
    "DELETE FROM e WHERE a = 2; INSERT INTO e VALUES (2, 4)",
    "DELETE FROM e WHERE b = 1",
    "DELETE FROM e",
  ],
  queries: asQueries([
    {
      text: `WITH RECURSIVE p(a, b) AS (SELECT * FROM e UNION
        SELECT x.a, y.b FROM p x JOIN p y ON x.b = y.a) SELECT * FROM p`,
      judged: `WITH RECURSIVE ${PATHS} SELECT * FROM p`,
    },
    {
      text: `WITH RECURSIVE even(n) AS (SELECT 1 UNION SELECT b FROM odd JOIN e ON a = n),
          odd(n) AS (SELECT b FROM even JOIN e ON a = n GROUP BY b)
        SELECT n, 0 FROM even UNION ALL SELECT n, 1 FROM odd`,
      judged: `WITH RECURSIVE r(n, k) AS (SELECT 1, 0 UNION SELECT b, 1 - k FROM r JOIN e ON a = n)
        SELECT * FROM r`,
    },
    `WITH RECURSIVE w(n, path) AS (SELECT 1, ARRAY[1] UNION ALL
       SELECT b, path || b FROM w JOIN e ON a = n WHERE b <> ALL (path)) SELECT * FROM w`,
    `WITH RECURSIVE ${PATHS} SELECT a, count(*), rank() OVER (ORDER BY count(*)) FROM p GROUP BY a`,
    `WITH RECURSIVE ${PATHS}, q(n) AS (SELECT 1 UNION SELECT a FROM q JOIN p ON b = n) SELECT * FROM q`,
    `SELECT a, (WITH RECURSIVE r(n) AS (SELECT o.b UNION SELECT b FROM r JOIN e ON a = n)
       SELECT max(n) FROM r) FROM e o`,
    `WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT s.m FROM r, LATERAL (
       WITH RECURSIVE i(m) AS (SELECT r.n UNION SELECT b FROM i JOIN e ON a = m AND b > a)
       SELECT m + 1 AS m FROM i) s WHERE s.m < 7) SELECT * FROM r`,
    `WITH RECURSIVE f(n, x) AS (SELECT 1, 1.0 UNION ALL SELECT n + 1, x * 1.5 FROM f
       WHERE n < (SELECT count(*) FROM e)) SELECT * FROM f`,
  ]),
};

export const CASES: Record<string, Trial> = { aggregates, errors, overflows, recursion };
