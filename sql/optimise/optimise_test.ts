import assert from "node:assert/strict";
import { lines, plan, plans } from "./_schema.ts";

Deno.test("filters and projections go down to the tables, and across equalities", () => {
  plans("SELECT votes FROM (SELECT * FROM users u JOIN posts p USING (team)) w WHERE team = $1", [
    "Join on users.team = posts.team",
    "  Filter users.team = $1",
    "    Scan users: users.team",
    "  Filter posts.team = $1",
    "    Scan posts: posts.team, posts.votes",
  ]);
});

Deno.test("a condition that may fail stays behind the join that guards it", () => {
  plans("SELECT 1 FROM users u JOIN teams t ON t.id = u.team WHERE 10 / age > 1 AND size > 1", [
    "Filter (10 / users.age) > 1",
    "  Join on users.team = teams.id",
    "    Scan users: users.team, users.age",
    "    Filter teams.size > 1",
    "      Scan teams: teams.id, teams.size",
  ]);
});

Deno.test("no product is made where a condition could be a key", () => {
  for (
    const from of [
      "users u, teams t, posts p WHERE p.author = u.id AND p.team = t.id",
      "users u, teams t WHERE (t.id = u.team AND age = 1) OR (t.id = u.team AND size = 2)",
      "users u, teams t, posts p WHERE age * 2 > 9 AND u.id + 1 = p.author AND t.id + 1 = p.team",
      "(SELECT age + size AS n, u.id AS a, t.id AS b FROM users u, teams t) w, posts p WHERE a = author AND b = p.team",
      "users u, teams t, generate_series(1, age) n WHERE n = t.id",
      "users u, teams t WHERE t.id = (SELECT max(team) FROM posts WHERE author = u.id)",
      "users u WHERE age IN (SELECT votes + 1 FROM posts p WHERE p.author = u.id)",
    ]
  ) assert.doesNotMatch(lines(`SELECT * FROM ${from}`).join("\n"), /Cross join|Distinct/, from);
});

Deno.test("every join has a key, however the equalities reach it", () => {
  for (
    const text of [
      "SELECT * FROM users u JOIN posts p ON u.id IN (author, votes)",
      "SELECT * FROM users u LEFT JOIN posts p ON u.id = author OR u.team = p.team",
      "SELECT * FROM users u WHERE EXISTS (SELECT FROM posts p WHERE u.id = author OR u.team = p.team)",
      "SELECT (SELECT count(*) FROM posts, teams WHERE author = u.id AND size = age) FROM users u",
      `SELECT (SELECT count(*) FROM posts p WHERE author = u.id
       AND EXISTS (SELECT FROM teams t WHERE t.id = p.team AND size < age)) FROM users u`,
    ]
  ) {
    const joins = lines(text).filter((line) => /join/i.test(line));
    assert.ok(joins.length > 1 && joins.every((line) => line.includes("oin on ")), text);
  }
});

Deno.test("joins on keys come before one that multiplies rows, whatever the counts", () => {
  const text =
    "SELECT 1 FROM users a, users b, posts p WHERE a.age = b.age AND p.author = a.id AND p.votes = b.id";
  for (const rows of [{}, { users: 3, posts: 1e6 }]) {
    const joins = lines(text, rows).filter((line) => line.includes("Join"));
    assert.match(joins[0], /age/);
    assert.doesNotMatch(joins[1], /age/);
  }
});

Deno.test("row counts decide between joins that keys bound alike", () => {
  const text = "SELECT 1 FROM teams t, users u, posts p WHERE u.team = t.id AND p.author = u.id";
  const first = (rows) => lines(text, rows).findLast((line) => line.includes("Join"));
  assert.match(first({ users: 1e3, posts: 1e6 }), /teams/);
  assert.match(first({ users: 1e6, posts: 1e3 }), /posts/);
});

Deno.test("common subqueries become one join, with no domain", () => {
  plans("SELECT (SELECT count(*) FROM posts WHERE author = u.id) FROM users u", [
    "Left join on users.id = posts.author",
    "  Scan users: users.id",
    "  Aggregate count(*) for each posts.author",
    "    Filter posts.author IS NOT NULL",
    "      Scan posts: posts.author",
  ]);
  plans("SELECT (SELECT size FROM teams t WHERE t.id = u.team) FROM users u", [
    "Left join on users.team = teams.id",
    "  Scan users: users.team",
    "  Scan teams: teams.id, teams.size",
  ]);
  plans(
    "SELECT 1 FROM users u WHERE NOT EXISTS (SELECT FROM posts WHERE author = u.id AND votes > age)",
    [
      "Antijoin on users.id = posts.author where posts.votes > users.age",
      "  Scan users: users.id, users.age",
      "  Scan posts: posts.author, posts.votes",
    ],
  );
  plans(
    "SELECT w.* FROM teams t, LATERAL (SELECT age FROM users WHERE team = t.id ORDER BY age LIMIT 2) w",
    [
      "Join on teams.id = users.team",
      "  Scan teams: teams.id",
      "  Top 2 by users.age for each users.team",
      "    Filter users.team IS NOT NULL",
      "      Scan users: users.team, users.age",
    ],
  );
});

Deno.test("a rank that is only filtered becomes a top-k", () => {
  const ranked = (call) =>
    `(SELECT id, ${call} OVER (PARTITION BY team ORDER BY age) r FROM users) w`;
  plans(`SELECT id FROM ${ranked("row_number()")} WHERE r < 4`, [
    "Top 3 by users.age for each users.team",
    "  Scan users: users.id, users.team, users.age",
  ]);
  plans(`SELECT r FROM ${ranked("rank()")} WHERE r <= 2`, [
    "Window rank() by users.age for each users.team",
    "  Top 2 with ties by users.age for each users.team",
    "    Scan users: users.team, users.age",
  ]);
});

Deno.test("what keys make needless is left out", () => {
  plans("SELECT DISTINCT u.id FROM users u LEFT JOIN teams t ON t.id = u.team", [
    "Scan users: users.id",
  ]);
  assert.deepEqual(plan("SELECT count(*), team FROM users GROUP BY team").plan.keys, [[1]]);
});

Deno.test("a subplan that is written twice is made once", () => {
  const sizes = "(SELECT team, count(*) FROM users GROUP BY team)";
  plans(`SELECT * FROM ${sizes} a JOIN ${sizes} b USING (count)`, [
    "Join on count = count",
    "  [1] Aggregate count(*) for each users.team",
    "    Scan users: users.team",
    "  Reuse [1]",
  ]);
});

Deno.test("a column that the key determines is grouped by only if it is read", () => {
  plans(
    `SELECT team, best FROM (SELECT u.*, max(votes - age) AS best
     FROM users u JOIN posts ON author = u.id GROUP BY u.id) w`,
    [
      "Aggregate max(value) for each users.id, users.team",
      "  Join on users.id = posts.author",
      "    Scan users: users.id, users.team, users.age",
      "    Scan posts: posts.author, posts.votes",
    ],
  );
});

Deno.test("a division by a constant cannot fail, so it can be a key and go down to its table", () => {
  plans(
    `SELECT 1 FROM users u JOIN teams t ON t.id = u.team
     WHERE size % 2 = 0 AND EXISTS (SELECT FROM posts WHERE author = u.id AND votes / 10 = age / 10)`,
    [
      "Semijoin on users.id = posts.author AND value = value",
      "  Join on users.team = teams.id",
      "    Scan users: users.id, users.team, users.age",
      "    Filter (teams.size % 2) = 0",
      "      Scan teams: teams.id, teams.size",
      "  Scan posts: posts.author, posts.votes",
    ],
  );
});
