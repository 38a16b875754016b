import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { Database } from "@tideline/dataflow/sql";
import { Splitter } from "./script.ts";
import { Shell } from "./shell.ts";

function split(text) {
  const splitter = new Splitter();
  return [...text.split("\n").flatMap((line) => [...splitter.add(line)]), ...splitter.end()];
}

async function printed(text) {
  using db = await Database.open();
  const lines = [], shell = new Shell(db, (line) => lines.push(line));
  try {
    for (const statement of split(text)) shell.run("a.sql", statement);
    shell.finish();
  } catch (error) {
    lines.push(error.message);
  }
  return lines.join("\n");
}

Deno.test("a semicolon ends a statement only outside quotes and comments", () => {
  const statements = [
    `SELECT 'a;''\n;', "b;"`,
    `SELECT E'\\';', e'''\\';', date'\\'`,
    "SELECT $$;$$, $x$ $$; $x$, a$b$, $1",
    "SELECT /* ; /* ; */ ' */ 1 -- ; '\n",
    "SELECT 2\n",
  ];
  const found = split(`-- it's\n;; ${statements.join("; /* x */ ").trimEnd()}`);
  assert.deepEqual(found.map(({ text, start }) => text.slice(start)), statements);
});

Deno.test("an error has its line, column and code", async () => {
  assert.match(
    await printed("CREATE TABLE t (a int);\n\n;  SELECT '😀',\n  b FROM t"),
    /^a\.sql:4:3: .*\(42703\)$/,
  );
  assert.match(await printed("CREATE TABLE t (); \\watch TABLE u"), /^a\.sql:1:33: .*\(42P01\)$/);
  assert.match(await printed("\n \\d t\nSELECT 1"), /^a\.sql:2:2: .*only \\watch/);
  assert.match(await printed("/* open"), /^a\.sql:1:1: .*unterminated/);
  assert.match(await printed("BEGIN; SELECT 1"), /^Cannot finish/);
});

Deno.test("a watch reports errors and recovery, and nothing of a rollback", async () => {
  const output = await printed(`
    CREATE TABLE t (a int); \\watch SELECT 6 / a, E'\\e\\n' FROM t;
    BEGIN; INSERT INTO t VALUES (1); ROLLBACK;
    INSERT INTO t VALUES (0); UPDATE t SET a = 2`);
  assert.deepEqual(
    output.match(/^watch 1: .*/gm).map((line) => line.slice(9).replace(/Cannot.* /, "")).sort(),
    [
      "(22012)",
      "+ 3 | e\\x0a",
      "ready",
    ],
  );
});

Deno.test("the task runs the sample, as Windows would save it, and keeps it in a file", async () => {
  using folder = await Deno.makeTempDir().then((path) => ({
    path,
    [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }),
  }));
  const sample = Deno.readTextFileSync(new URL("./issues.sql", import.meta.url));
  Deno.writeTextFileSync(`${folder.path}/a.sql`, `\uFEFF${sample.replaceAll("\n", "\r\n")}`);
  const main = fileURLToPath(new URL("./main.ts", import.meta.url));
  const args = ["run", "-A", main, "a.sql", "--path", "kept"], env = { INIT_CWD: folder.path };
  const { stdout, success } = await new Deno.Command(Deno.execPath(), { args, env }).output();
  assert.ok(success);
  assert.equal(new TextDecoder().decode(stdout).trimEnd(), await printed(sample));
  using db = await Database.open({ path: `${folder.path}/kept` });
  assert.deepEqual(db.query("SELECT count(*) FROM issues"), [{ count: 2 }]);
});
