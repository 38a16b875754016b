import assert from "node:assert/strict";
import { plan } from "../optimise/_schema.ts";

const times = (count, item, separator) =>
  Array.from({ length: count }, (_, i) => item(i)).join(separator);
const nest = (count, wrap, core) => count === 0 ? core : wrap(nest(count - 1, wrap, core), count);

Deno.test("a near miss gets a suggestion", () => {
  for (
    const [text, meant] of [
      ["SELECT vots FROM posts", "votes"],
      ["SELECT p.auther FROM posts p", "author"],
      ["SELECT post.id FROM posts", "posts"],
      ["SELECT posts.id FROM posts p", "p"],
      ["SELECT age AS years FROM users ORDER BY yeras", "years"],
      ["SELECT * FROM user_s", "users"],
      ["WITH recent AS (SELECT 1) TABLE resent", "recent"],
      ["SELECT * FROM users JOIN posts USING (teem)", "team"],
      ["SELECT rank() OVER byag FROM users WINDOW byage AS (ORDER BY age)", "byage"],
    ]
  ) assert.throws(() => plan(text), { hint: `Did you mean "${meant}"?` }, text);
});

Deno.test("what is not supported is refused by name and position", () => {
  for (
    const [marked, name] of [
      ["SELECT id INTO ^other FROM users", "SELECT INTO"],
      ["SELECT ^id FROM users FOR UPDATE", "FOR UPDATE"],
      ["SELECT 1 FROM users GROUP BY ^ROLLUP (age)", "ROLLUP"],
      ["SELECT * FROM ^users TABLESAMPLE system (1)", "TABLESAMPLE"],
      ["SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY age) FROM users", "WITHIN GROUP"],
      ["SELECT ^concat(VARIADIC ARRAY[1])", "VARIADIC"],
      ["SELECT abs(^n => 1)", "named argument"],
      ["SELECT ^count(DISTINCT age) OVER () FROM users", "DISTINCT in a window"],
      ["SELECT ^B'1'", "bit string"],
      ["SELECT ^json_array(1)", "SQL/JSON"],
      ["SELECT * FROM unnest(ARRAY[1]) AS u (^n int)", "column definition"],
      ["WITH ^gone AS (DELETE FROM users) SELECT 1", "DELETE"],
      ["WITH RECURSIVE r (n) AS (SELECT 1 UNION TABLE r) ^CYCLE n SET c USING p TABLE r", "CYCLE"],
      ["WITH RECURSIVE ^r AS (SELECT 1 UNION (TABLE r LIMIT 1)) TABLE r", "LIMIT"],
      ["WITH RECURSIVE ^r AS (SELECT 1 UNION ALL SELECT DISTINCT * FROM r) TABLE r", "DISTINCT"],
    ]
  ) {
    const expected = { code: "0A000", message: new RegExp(name) };
    if (marked.includes("^")) expected.position = marked.indexOf("^") + 1;
    assert.throws(() => plan(marked.replace("^", "")), expected, marked);
  }
});

Deno.test("parameters take their types from their uses", () => {
  const { parameters } = plan(
    "SELECT $1, $2 IN (SELECT age FROM users) FROM posts WHERE $3 AND id = ANY($4) LIMIT $5",
  );
  assert.deepEqual(parameters.map(({ kind }) => kind), ["text", "int4", "bool", "array", "int8"]);
});

/** Queries of a given size, in each way that one can be large. */
const SHAPES = {
  tables: (n) => `SELECT 1 FROM ${times(n, (i) => `users u${i}`, ", ")}`,
  chain: (n) =>
    `SELECT 1 FROM users u0 ${
      times(n, (i) => `JOIN users u${i + 1} ON u${i + 1}.id = u${i}.team`, " ")
    }`,
  branches: (n) => times(n, (i) => `SELECT ${i}`, " UNION "),
  subqueries: (n) =>
    `SELECT ${
      times(n, (i) => `(SELECT count(*) FROM posts WHERE votes < age + ${i})`, ", ")
    } FROM users`,
  doubling: (n) =>
    `WITH c0 AS (TABLE teams), ${
      times(n, (i) => `c${i + 1} AS (SELECT a.* FROM c${i} a JOIN c${i} b ON a.size = b.id)`, ", ")
    } TABLE c${n}`,
  definitions: (n) =>
    nest(n, (inner) => `SELECT id + id AS id FROM (${inner}) w WHERE id > 0`, "TABLE teams"),
  correlated: (n) =>
    `SELECT 1 FROM users u${n + 1} WHERE ${
      nest(n, (inner, i) =>
        `EXISTS (SELECT FROM users u${i} WHERE u${i}.age < u${n + 1}.age AND ${inner})`, "true")
    }`,
  notIn: (n) =>
    nest(
      n,
      (inner) => `SELECT age FROM users WHERE team NOT IN (${inner})`,
      "SELECT age FROM users",
    ),
  recursive: (n) =>
    nest(
      n,
      (inner) => `WITH RECURSIVE r (n) AS ((${inner}) UNION SELECT n FROM r) TABLE r`,
      "SELECT 1",
    ),
  guarded: (n) =>
    nest(
      n,
      (inner) => `SELECT CASE WHEN age > 0 THEN (${inner}) BETWEEN 1 AND 2 END::int + 1 FROM users`,
      "SELECT 1",
    ),
  between: (n) =>
    `SELECT ${nest(n, (inner) => `(${inner} BETWEEN false AND true)`, "(age > 0)")} FROM users`,
  rows: (n) =>
    `SELECT (${times(n * 20, () => "age", ",")}) < (${times(n * 20, () => "id", ",")}) FROM users`,
  windows: (n) =>
    `SELECT ${times(n * 3, (i) => `rank() OVER (ORDER BY age + ${i})`, ", ")} FROM users`,
};

Deno.test("a large query is planned or refused, without overflowing the stack or exploding", () => {
  for (const [name, shape] of Object.entries(SHAPES)) {
    assert.ok(plan(shape(5)).plan, name);
    assert.throws(() => plan(shape(600)), { code: /^540/ }, name);
    if (["between", "guarded", "recursive"].includes(name)) {
      assert.throws(() => plan(shape(40)), { code: "54001" });
    } else assert.ok(plan(shape(40)).plan, name);
  }
});
