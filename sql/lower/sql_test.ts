import assert from "node:assert/strict";
import { Input, Worker } from "../../mod.ts";
import { loadParser, sql } from "../mod.ts";

const COLUMNS = { a: "int", s: "text" };
const tables = (rows, columns = COLUMNS) => ({ t: { rows, columns } });

function answer(build, rows = [{ a: 1, s: "x" }]) {
  using worker = new Worker();
  const { input, view } = worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, view: build(scope, input.collection).view() };
  });
  for (const row of rows) input.insert(row);
  worker.commit();
  return view.snapshot();
}

const query = (text, columns, options) => (scope, rows) =>
  sql(scope, text, tables(rows, columns), options);

Deno.test("sql() needs the parser loaded", async () => {
  assert.throws(() => answer(query("TABLE t")), /await loadParser\(\)/);
  await loadParser();
  assert.deepEqual(answer(query("TABLE t"), [{ a: 1, other: 2 }]), [{ a: 1, s: null }]);
});

Deno.test("sql() takes parameters, modifiers and collations", async () => {
  await loadParser();
  const columns = { a: "numeric(5, 2)", s: 'text COLLATE "sv-x-icu"' };
  const build = query("SELECT sum(a), min(s) FROM t WHERE s <> $1", columns, {
    params: ["a"],
    arrays: true,
  });
  assert.deepEqual(answer(build, ["a", "ä", "å"].map((s) => ({ a: 1.5, s }))), [["3.00", "å"]]);
});

Deno.test("sql() runs inside a loop", async () => {
  await loadParser();
  const step = "SELECT least(max(a) + 1, 5) AS a, min(s) AS s FROM t";
  const build = (_, rows) => rows.iterate((rows, loop) => sql(loop, step, tables(rows)));
  assert.deepEqual(answer(build), [{ a: 5, s: "x" }]);
});

Deno.test("sql() names a mistake when the query is made", async () => {
  await loadParser();
  const mistakes = [
    [(scope, rows) => sql(scope, "TABLE t", { t: rows }), /table "t": it is not \{ rows/],
    [(_, rows) => sql("TABLE t", tables(rows)), /the call is sql\(scope, text/],
    [(_, rows) => rows.iterate((_, loop) => sql(loop, "TABLE t", tables(rows))), /use enter/],
    [query("TABLE t", ["a"]), /it is not \{ rows/],
    [query("TABLE t", { a: "integr" }), /column "a".*Did you mean "integer"/],
    [query("TABLE t", { a: "int PRIMARY KEY" }), /column "a".*nothing else/],
    [query("TABLE t", { a: "int, b int" }), /nothing else/],
    [query("SELECT userId FROM t", { userId: "int" }), /Did you mean "userId"/],
    [query("DELETE FROM t"), /not one SELECT/],
    [query("SELECT $1::int"), /it has 1 parameter, and got 0/],
    [query("SELECT $1::int", COLUMNS, { params: [undefined] }), /\$1: it is undefined/],
    [query("SELECT 1", COLUMNS, { params: [1] }), /it has 0 parameters, and got 1/],
    [query("VALUES (now())"), { code: "0A000" }],
    [query("SELECT random() FROM t"), { code: "0A000" }],
  ];
  for (const [build, error] of mistakes) assert.throws(() => answer(build), error);
});

Deno.test("a row that does not fit its table is an error while it is there", async () => {
  await loadParser();
  using worker = new Worker();
  const { input, view } = worker.dataflow((scope) => {
    const input = new Input(scope);
    return { input, view: sql(scope, "SELECT sum(a) FROM t", tables(input.collection)).view() };
  });
  input.insert({ a: 2 });
  input.insert({ a: "one" });
  assert.throws(() => worker.commit(), /table "t": column "a" has "one"/);
  assert.equal(view.status, "error");
  input.remove({ a: "one" });
  worker.commit();
  assert.deepEqual(view.snapshot(), [{ sum: 2 }]);
});
