import assert from "node:assert/strict";
import { loadParser, MAX_DEPTH, MAX_LENGTH, parse, parseStatements } from "./parse.ts";
import { locate } from "./tree.ts";

await loadParser();

Deno.test("positions count characters, however many bytes they take", () => {
  const text = "SELECT 'é😀', a; SELECT b";
  const [first, second] = parseStatements(text);
  assert.equal([...text][locate(first.node.SelectStmt.targetList[1])], "a");
  assert.equal([...text].slice(first.start, first.end).join(""), "SELECT 'é😀', a");
  assert.equal([...text].slice(second.start, second.end).join("").trim(), "SELECT b");
  assert.throws(() => parse("SELECT 'é😀' FROM FROM"), { code: "42601", position: 18 });
});

Deno.test("a file as an editor saves it parses like a clean one", () => {
  assert.equal(parse("\uFEFFSELECT 1;\r\n\r\n-- note\r\nSELECT 2;;\r\n").length, 2);
  for (const blank of ["", " ", ";", "-- note"]) assert.deepEqual(parse(blank), []);
});

Deno.test("text that is too long or too deep is refused, and the parser still works", () => {
  assert.throws(() => parse(" ".repeat(MAX_LENGTH + 1)), { code: "54000" });
  assert.throws(() => parse("SELECT 'a\0'"), { code: "22021", position: 10 });
  for (const times of [MAX_DEPTH, 50_000]) {
    for (const step of [" + 1", " UNION SELECT 1", "::int"]) {
      assert.throws(() => parse(`SELECT 1${step.repeat(times + 1)}`), { code: "54001" }, step);
    }
    const nested = `SELECT ${"(SELECT ".repeat(times)}1${")".repeat(times)}`;
    assert.throws(() => parse(nested), { code: "54001" });
  }
  assert.equal(parse(`SELECT 1${" + 1".repeat(MAX_DEPTH - 10)}`).length, 1);
});

Deno.test("a syntax error points out the habits of other dialects", () => {
  assert.throws(() => parse("SELECT * FROM t WHERE id = ?"), /written \$1/);
  assert.throws(() => parse("INSERT INTO t VALUES (:id, :name)"), /written \$1/);
  assert.throws(() => parse("SELECT `id` FROM t"), /double quotes/);
  assert.throws(() => parse("CREATE TABLE t (id int PRIMARY KEY AUTO_INCREMENT)"), /serial/);
  assert.throws(() => parse("SELECT 'a = ? `', x::int FROM"), { hint: undefined });
});
