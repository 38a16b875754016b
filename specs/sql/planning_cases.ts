/** Queries that take each path of the binder and the optimiser, one to a line. */

export const SCHEMA = `
  CREATE TABLE t (id int PRIMARY KEY, k int, x int, s text);
  CREATE TABLE u (id int PRIMARY KEY, k int, y int, n numeric);
  CREATE TABLE e (a int, b int);
  CREATE VIEW v (key, total) AS SELECT k, sum(x) FROM t GROUP BY k;
  CREATE VIEW best AS SELECT id FROM t ORDER BY x DESC, id LIMIT 3;
  CREATE VIEW sorted AS SELECT s, id FROM t ORDER BY x DESC, id`;

export const TRANSACTIONS = [
  `INSERT INTO t VALUES (1, 1, 0, 'a'), (2, 1, 2, 'b'), (3, 2, 5, NULL), (4, NULL, NULL, 'b'), (5, 3, 2, 'c')`,
  `INSERT INTO u VALUES (1, 1, 2, 1.0), (2, 1, 5, 1.00), (3, 2, 1, 2), (4, 9, 0, 1);
   INSERT INTO e VALUES (1, 2), (2, 3), (2, 3), (3, 5)`,
  `INSERT INTO u VALUES (5, NULL, NULL, NULL), (6, 3, NULL, 2.0); INSERT INTO e VALUES (NULL, 1), (1, 4)`,
  `DELETE FROM t WHERE id = 2; UPDATE u SET k = 2 WHERE id = 1; DELETE FROM e WHERE a = 2`,
];

const lines = (text: string) => text.trim().split(/\s*\n\s*/);

/** Their rows may come in any order. */
export const QUERIES = lines(`
  SELECT k, sum(CASE WHEN y > 1 THEN round(n + (CASE WHEN y = 5 THEN 'Infinity' ELSE '0' END)::numeric, 2) ELSE 0 END)::text FROM u GROUP BY k
  SELECT k, sum(CASE WHEN x > 1 THEN x * 0.25 ELSE 0 END)::text, sum(CASE WHEN x > 4 THEN 1.0 WHEN x > 1 THEN x END)::text FROM t GROUP BY k
  SELECT sum(CASE WHEN y > 1 THEN n ELSE 0 END)::text, sum(CASE WHEN y > 9 THEN y * 1.5 ELSE 2.125 END)::text FROM u
  SELECT upper(s), length(upper(s)), coalesce(upper(s), lower(s)) || lower(s) FROM t
  SELECT * FROM t JOIN u USING (k)
  SELECT * FROM t NATURAL FULL JOIN u
  SELECT k, t.k, u.k, j.k FROM t RIGHT JOIN u USING (k) AS j
  SELECT j.* FROM (t JOIN e ON a = id) AS j (p, q)
  SELECT k, count(*) FROM t FULL JOIN u USING (k) GROUP BY k
  SELECT t.id, u.id FROM t FULL JOIN u ON t.k = u.k AND x < y WHERE x > 0
  SELECT t.id, u.id FROM t FULL JOIN u ON t.k = u.k WHERE y > 0
  SELECT t.id, w.one FROM t LEFT JOIN (SELECT k, 1 AS one FROM u) w ON w.k = t.k WHERE w.one IS NULL
  SELECT t.id FROM t LEFT JOIN u ON u.id = t.x
  SELECT t.id FROM t LEFT JOIN u ON u.k = t.k
  SELECT t.id, u.id FROM t LEFT JOIN u ON t.k = u.k AND x = 2 AND y > 2 WHERE t.k < 3
  SELECT t.id, u.id FROM t LEFT JOIN u ON t.k = u.k AND y IN (SELECT a FROM e) AND EXISTS (SELECT FROM e WHERE a = x)
  SELECT t.id, u.id FROM t LEFT JOIN u ON EXISTS (SELECT FROM e WHERE a = t.id AND b = u.id)
  SELECT t.id, to_json(e), count(e) FROM t LEFT JOIN e ON a = t.id GROUP BY t.id, e.*
  SELECT t.id, u.id FROM t, u WHERE (t.k = u.k AND x = 2 AND y = 5) OR (t.k = u.k AND x = 5 AND y = 1)
  SELECT t.id, e.* FROM t JOIN e ON id IN (a, b) OR (x = a AND k < b)
  SELECT t.id, e.* FROM t LEFT JOIN e ON (x = a OR k = b) AND id <> a
  SELECT * FROM e WHERE EXISTS (SELECT FROM t WHERE x = a OR id = b)
  SELECT * FROM e WHERE NOT EXISTS (SELECT FROM u WHERE y = a OR k = b)
  SELECT id, (SELECT count(*) FROM u, e WHERE u.k = t.k AND a = x) FROM t
  SELECT id, CASE WHEN x > 0 THEN x IN (SELECT y + 1 FROM u) END FROM t
  SELECT t.id, u.id, a FROM t, u, e WHERE x + y = b AND a = 1
  SELECT w.z, a FROM (SELECT x + y AS z, t.id AS p, u.id AS q FROM t, u) w, e WHERE p = a AND q = b
  SELECT id, (SELECT count(*) FROM u WHERE u.k = t.k) FROM t
  SELECT id, (SELECT count(*) + x FROM u WHERE y < x) FROM t
  SELECT id, (SELECT count(*) FROM u WHERE x > 1) FROM t
  SELECT id, (SELECT count(*) FROM u WHERE u.k = t.k HAVING count(*) < 2) FROM t
  SELECT id, (SELECT count(*) FROM u WHERE u.k IS NOT DISTINCT FROM t.k) FROM t
  SELECT id, (SELECT y FROM u WHERE u.k = t.k) FROM t WHERE k > 2
  SELECT id, (SELECT coalesce(y, -1) FROM u WHERE u.id = t.x) FROM t
  SELECT id, (SELECT y FROM u WHERE u.k = t.k ORDER BY y DESC LIMIT 1) FROM t
  SELECT id, (SELECT x), (SELECT (SELECT t.k + u.id FROM u WHERE u.id = t.x)) FROM t
  SELECT id, (SELECT max(b) FROM e WHERE a IN (SELECT id FROM u WHERE u.k = t.k AND y <> b)) FROM t
  SELECT k, (SELECT max(x) + count(y) FROM u WHERE u.k = t.k) FROM t GROUP BY k
  SELECT (SELECT sum(x)) FROM t
  SELECT (SELECT max(y) FROM u WHERE u.k = t.k), count(*) FROM t GROUP BY (SELECT max(y) FROM u WHERE u.k = t.k)
  SELECT id, ARRAY(SELECT y FROM u WHERE u.k = t.k ORDER BY y DESC) FROM t
  SELECT id, x IN (SELECT y FROM u), x NOT IN (SELECT id FROM u), id IN (SELECT id FROM u) FROM t
  SELECT id, x IN (SELECT y FROM u WHERE u.k = t.k), x <> ALL (SELECT y FROM u WHERE u.k >= t.k) FROM t
  SELECT id, x > ANY (SELECT y FROM u), x <= ALL (SELECT y FROM u), x = ALL (SELECT y FROM u WHERE k = 2) FROM t
  SELECT id, (k, x) IN (SELECT k, y FROM u), (k, x) < ANY (SELECT k, y FROM u) FROM t
  SELECT id, s LIKE ALL (SELECT 'b%' FROM u), NULL IN (SELECT a FROM e), 1 IN (SELECT n FROM u) FROM t
  SELECT id FROM t WHERE x NOT IN (SELECT y FROM u)
  SELECT id FROM t WHERE x NOT IN (SELECT y FROM u WHERE u.k = t.k)
  SELECT id FROM t WHERE (k, x) NOT IN (SELECT k, y FROM u)
  SELECT id FROM t WHERE x >= ALL (SELECT y FROM u WHERE k < 3) OR NOT EXISTS (SELECT FROM u WHERE u.k = t.k)
  SELECT id FROM t WHERE x < ALL (SELECT y FROM u WHERE u.k = t.k)
  SELECT id FROM t WHERE (k, x) = (SELECT k, y FROM u WHERE id = 1)
  SELECT id FROM t WHERE EXISTS (SELECT 1 / 0 FROM u WHERE u.k = t.k AND u.id <> t.id LIMIT 1)
  SELECT id FROM t WHERE EXISTS (SELECT FROM u WHERE y = x UNION ALL SELECT FROM e WHERE b = t.id)
  SELECT t.id FROM t JOIN u ON u.id = t.k WHERE y = 2 AND u.id IN (SELECT a FROM e)
  SELECT t.id, w.* FROM t, LATERAL (SELECT y FROM u WHERE u.k = t.k ORDER BY y LIMIT 1) w
  SELECT t.id, w.* FROM t LEFT JOIN LATERAL (SELECT id FROM u ORDER BY id LIMIT t.x OFFSET t.k) w ON true
  SELECT t.id, w.* FROM t LEFT JOIN LATERAL (SELECT count(*) AS c FROM u WHERE u.k = t.k) w ON c < 2
  SELECT t.id, w.* FROM t, LATERAL (VALUES (x), (k + 1)) w
  SELECT t.id, w.* FROM t, LATERAL (SELECT y FROM u WHERE u.k = t.k EXCEPT ALL SELECT x) w
  SELECT t.id, w.* FROM t, LATERAL (SELECT u.id, b FROM (SELECT * FROM u WHERE y > x) u FULL JOIN e ON a = u.id) w
  SELECT t.id, w.* FROM t, LATERAL (SELECT y, rank() OVER (ORDER BY y) FROM u WHERE u.k <= t.k) w
  SELECT t.id, w.* FROM t, LATERAL (WITH c AS (SELECT y FROM u WHERE u.k = t.k) SELECT c.y, d.y FROM c, c d) w
  SELECT t.id, u.id FROM t, u, generate_series(1, x) g WHERE g = y
  SELECT t.id, u.id FROM t, u WHERE y = (SELECT max(b) FROM e WHERE a = x)
  SELECT generate_series(1, k) g, count(*), generate_series(1, 2) FROM t GROUP BY g
  SELECT v, (SELECT * FROM generate_series(7, 7) g) FROM jsonb_array_elements('[1, [2]]') v
  SELECT id, g FROM t LEFT JOIN generate_series(1, x) g ON g > 1
  SELECT * FROM unnest(ARRAY[1, 2, 3], ARRAY['a']) WITH ORDINALITY, upper('b') c
  SELECT id, generate_series(1, k), generate_series(1, x) + 1 FROM t
  SELECT t.*, count(y) FROM t LEFT JOIN u ON u.k = t.k GROUP BY t.id
  SELECT x + 1 AS z, (x + 1) * 2, count(DISTINCT k) FROM t GROUP BY z HAVING min(id) > 1 AND x + 1 > 0
  SELECT k AS x, count(*) FROM t GROUP BY 1, x
  SELECT 1 FROM t HAVING count(*) > 4
  SELECT count(*), count(DISTINCT n) FROM u GROUP BY n
  SELECT sum((SELECT count(*) FROM u WHERE u.k = t.k)) FROM t
  SELECT string_agg(s, ','), json_agg(sorted) FROM sorted
  SELECT DISTINCT n FROM u
  SELECT DISTINCT id, k FROM t
  SELECT DISTINCT ON (k) k, id FROM t ORDER BY k, x DESC
  SELECT * FROM (SELECT DISTINCT ON (k) k, id FROM t ORDER BY k, x DESC) w WHERE id < 3 AND k < 3
  SELECT NULL UNION SELECT x FROM t UNION SELECT 1.5 UNION ALL SELECT y FROM u
  SELECT x FROM t INTERSECT ALL SELECT y FROM u EXCEPT SELECT 5
  SELECT n FROM u EXCEPT ALL SELECT 1.000
  SELECT n FROM u INTERSECT SELECT x FROM t
  SELECT * FROM (SELECT k, x FROM t UNION ALL SELECT 1, y FROM u) w WHERE k = 1
  SELECT * FROM (VALUES (1, 'a'), (2.5, NULL), ((SELECT max(x) FROM t), 'c')) w (p)
  SELECT x FROM t ORDER BY x FETCH FIRST 2 ROWS WITH TIES
  SELECT id FROM t ORDER BY id LIMIT (SELECT count(*) FROM e) OFFSET 1
  SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY k ORDER BY x, id) r FROM t) w WHERE r = 2
  SELECT id FROM (SELECT id, rank() OVER (ORDER BY x) r FROM t) w WHERE 3 > r AND id > 1
  SELECT id, c FROM (SELECT id, count(*) OVER w c, rank() OVER w r FROM t WINDOW w AS (ORDER BY x)) w WHERE r <= 2
  SELECT k, sum(sum(x)) OVER (w ROWS 1 PRECEDING) FROM t GROUP BY k WINDOW w AS (ORDER BY k)
  SELECT id, sum(id) OVER (ORDER BY x RANGE BETWEEN 2 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM t
  SELECT * FROM v JOIN v w USING (total) WHERE v.key = 1
  WITH c AS (SELECT * FROM t), t AS (SELECT id FROM c WHERE x > 0) SELECT t.id, c.s FROM t JOIN c USING (id)
  WITH RECURSIVE r (n) AS (VALUES (1) UNION SELECT b FROM r JOIN e ON a = n) SELECT * FROM r
  WITH RECURSIVE r AS (SELECT a, b, 1 AS d FROM e UNION ALL SELECT r.a, e.b, d + 1 FROM r, e WHERE e.a = r.b) TABLE r
  WITH RECURSIVE q AS (SELECT * FROM r), r (z) AS (SELECT 1.0 UNION ALL SELECT z * 1.5 FROM r WHERE z < 3) TABLE q
  WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT (SELECT max(b) FROM e WHERE a <= n) FROM r) TABLE r
  SELECT id, (WITH RECURSIVE r (n) AS (SELECT k UNION SELECT b FROM r, e WHERE a = n AND b <> t.id) SELECT count(*) FROM r) FROM t
  SELECT id, (k, x) < (1, 3), (k, x) IN ((1, 2), (2, 5)), (k, x) IS DISTINCT FROM (NULL, NULL), (k, x) IS NULL FROM t
  SELECT x BETWEEN SYMMETRIC 5 AND 2, CASE k WHEN 1 THEN 'p' END, x::text, 1::int, coalesce(x, 0), (ARRAY[x])[1] FROM t
`);

/** It finds several rows at some times and not at others. */
export const FAILING = "SELECT id, (SELECT y FROM u WHERE u.k = t.k) FROM t WHERE id < 3";

/** Each would divide by zero, or find too many rows, but for its guard. */
export const GUARDED = lines(`
  SELECT CASE WHEN x > 0 THEN ln(x) END, CASE WHEN x > 2 THEN ln(x) END FROM t
  SELECT t.id, sum(10 / y) FROM t JOIN u ON u.k = t.id GROUP BY t.id
  SELECT s, max(z) FROM t JOIN (SELECT k, 10 / y AS z FROM u) w ON w.k = t.k GROUP BY s
  SELECT z FROM (SELECT k, 10 / y AS z FROM u) w WHERE k IN (SELECT id FROM t)
  SELECT 10 / y, count(*) FROM t JOIN u ON u.k = t.k GROUP BY 1
  SELECT id FROM (SELECT * FROM t WHERE x <> 0) w WHERE 10 / x > 2
  SELECT id FROM (SELECT t.* FROM t JOIN u ON u.y = t.id AND u.id > 0 WHERE u.k = 1 OFFSET 0) w WHERE 10 / x > 2
  SELECT w.id, a FROM (SELECT t.* FROM t JOIN u ON u.y = t.id WHERE u.k = 1 OFFSET 0) w JOIN e ON 10 / x = b
  SELECT id, CASE WHEN x <> 0 THEN (SELECT max(y / x) FROM u) END FROM t
  SELECT id, CASE WHEN x > 100 THEN (SELECT max(10 / y) FROM u) ELSE 0 END FROM t
  SELECT id, CASE WHEN k > 2 THEN (SELECT y FROM u WHERE u.k = t.k) END FROM t
  SELECT id, CASE WHEN x = 0 THEN NULL ELSE 10 / x IN (SELECT y FROM u) END FROM t
  SELECT id, CASE WHEN x > 100 THEN x IN (SELECT 10 / y FROM u) END FROM t
  SELECT id, coalesce(id, (SELECT 10 / y FROM u)) FROM t
  SELECT id, (SELECT sum(10 / y) FROM u WHERE u.k = t.k) FROM t
  SELECT id, (SELECT 10 / min(y) FROM u WHERE u.k = t.k) FROM t
  SELECT id FROM t WHERE x IN (SELECT 10 / y FROM u WHERE u.k = t.k OFFSET 0)
  SELECT id FROM t WHERE EXISTS (SELECT FROM (SELECT * FROM u WHERE u.k = t.k OFFSET 0) w WHERE 10 / y > 2)
  SELECT id FROM t WHERE x = 0 OR (SELECT max(y / x) FROM u) > 0
  SELECT id FROM t WHERE x <> 0 AND (SELECT max(y / x) FROM u) > 0
  SELECT sum(10 / x) FILTER (WHERE x <> 0), sum((SELECT 10 / x)) FILTER (WHERE x > 0) FROM t
  SELECT CASE WHEN x > 100 THEN (SELECT max(10 / y) FROM u) WHEN x < 0 THEN (SELECT max(10 / y) FROM u) END FROM t
  WITH c AS (SELECT 10 / y AS q FROM u) SELECT CASE WHEN x > 100 THEN (SELECT max(c.q + d.q) FROM c, c d) END FROM t
  SELECT q FROM (SELECT 10 / x AS q, x FROM t) w WHERE x <> 0
`);

/** Their rows have one right order. */
export const ORDERED = lines(`
  SELECT id AS x FROM t ORDER BY x DESC
  SELECT s FROM t ORDER BY -x NULLS FIRST, 1, id LIMIT 3 OFFSET 1
  SELECT DISTINCT x + 1 FROM t ORDER BY x + 1 USING >
  SELECT k FROM t GROUP BY k ORDER BY count(*) DESC, (SELECT max(y) FROM u WHERE u.k = t.k), k
  SELECT x FROM t UNION SELECT y FROM u ORDER BY x DESC LIMIT 3
  SELECT s FROM sorted WHERE id > 1
  SELECT * FROM best
  SELECT array_agg(id), json_agg(best) FROM best
  VALUES (3), (1), (2)
  SELECT unnest(ARRAY[3, 1, 2])
`);

/** What PostgreSQL lacks, and a query that it has with the same answer. */
export const BEYOND = [
  [
    `WITH RECURSIVE p AS (SELECT a, b FROM e UNION SELECT p.a, q.b FROM p JOIN p q ON p.b = q.a) TABLE p`,
    `WITH RECURSIVE p AS (SELECT a, b FROM e UNION SELECT p.a, e.b FROM p JOIN e ON p.b = e.a) TABLE p`,
  ],
  [
    `WITH RECURSIVE odd AS (SELECT b AS n FROM even JOIN e ON a = n),
       even (n) AS (SELECT 1 UNION SELECT b FROM e WHERE a IN (SELECT n FROM odd))
     SELECT n, false FROM even UNION SELECT n, true FROM odd`,
    `WITH RECURSIVE r (n, odd) AS (SELECT 1, false UNION SELECT b, NOT odd FROM r JOIN e ON a = n) TABLE r`,
  ],
];

/** PostgreSQL refuses each. Where it gives a position, that is the `^`. */
export const MISTAKES = lines(`
  SELECT 'é😀' FROM t WHERE ^FROM
  SELECT 'é😀', ^nope FROM t
  SELECT ^t.nope FROM t
  SELECT ^w.id FROM t
  SELECT ^t.id FROM t w
  SELECT * FROM ^nope
  SELECT * FROM ^nope.t
  SELECT ^id FROM t, u
  SELECT ^*
  SELECT * FROM t, t
  SELECT * FROM t w (a, b, c, d, e)
  SELECT * FROM t JOIN u USING (x)
  SELECT * FROM t JOIN u USING (k, k)
  SELECT * FROM t, (SELECT ^x) w
  SELECT * FROM t RIGHT JOIN LATERAL (SELECT x) w ON true
  SELECT * FROM t, u JOIN e ON ^x = a
  SELECT * FROM t WHERE ^x
  SELECT * FROM t WHERE ^count(*) > 1
  SELECT * FROM t WHERE EXISTS (SELECT ^max(x) FROM u)
  SELECT * FROM t WHERE ^rank() OVER () > 1
  SELECT * FROM t WHERE ^generate_series(1, 2) > 1
  SELECT ^x, count(*) FROM t
  SELECT ^x FROM t GROUP BY k
  SELECT (SELECT x) FROM t GROUP BY k
  SELECT k FROM t GROUP BY k ORDER BY ^x
  SELECT count(*) FROM t GROUP BY 1
  SELECT k FROM t GROUP BY ^2
  SELECT sum(^count(*)) FROM t
  SELECT array_agg(DISTINCT x ORDER BY k) FROM t
  SELECT ^count() FROM t
  SELECT ^abs(DISTINCT x) FROM t
  SELECT ^abs(x) OVER () FROM t
  SELECT ^rank() FROM t
  SELECT rank() OVER ^w FROM t
  SELECT rank() OVER ^(w ORDER BY k) FROM t WINDOW w AS (ORDER BY x)
  SELECT sum(x) OVER ^(RANGE 1 PRECEDING) FROM t
  SELECT sum(x) OVER (ROWS ^k PRECEDING) FROM t
  SELECT CASE WHEN x > 0 THEN ^generate_series(1, 2) END FROM t
  SELECT x FROM t ORDER BY ^'x'
  SELECT x AS z, k AS z FROM t ORDER BY ^z
  SELECT DISTINCT k FROM t ORDER BY ^x
  SELECT DISTINCT ON (k) k FROM t ORDER BY x
  SELECT DISTINCT to_json(x) FROM t
  SELECT x FROM t LIMIT ^x
  SELECT x FROM t LIMIT -1
  SELECT x FROM t ^LIMIT 1, 2
  SELECT (SELECT y FROM u LIMIT -t.id) FROM t
  SELECT x FROM t UNION SELECT ^k, y FROM u
  SELECT x FROM t UNION SELECT ^s FROM t
  SELECT x FROM t UNION SELECT y FROM u ORDER BY ^x + 1
  VALUES (1), (^1, 2)
  SELECT ^(SELECT k, y FROM u)
  SELECT x ^IN (SELECT k, y FROM u) FROM t
  SELECT s ^IN (SELECT y FROM u) FROM t
  SELECT (1, 2) ^= (1, 2, 3)
  SELECT 1::^nope
  WITH c AS (SELECT 1), ^c AS (SELECT 2) TABLE c
  WITH c AS (TABLE ^c) TABLE c
  WITH RECURSIVE c AS (SELECT 1 UNION TABLE c ORDER BY ^1) TABLE c
  WITH RECURSIVE ^c AS (TABLE c) TABLE c
  WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT max(n) FROM c) TABLE c
  WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT id FROM t LEFT JOIN c ON true) TABLE c
  WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT id FROM t WHERE id NOT IN (TABLE c)) TABLE c
  WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT n + 0.5 FROM c) TABLE c
`);
