import assert from "node:assert/strict";
import { JUDGED, postgres } from "../_postgres.ts";
import { bindRow } from "../bind/row.ts";
import { compileRow, evaluate } from "../expressions/evaluate.ts";
import { column, readsClock, volatileCall } from "../expressions/expr.ts";
import { Database } from "../mod.ts";
import { parse } from "../parse/parse.ts";
import { exporter, importer } from "../types/javascript.ts";
import { comparator, hasEngineOrder, keyMaker } from "../types/order.ts";
import { formatter } from "../types/text.ts";
import { typeName, unconstrained } from "../types/type.ts";
import { compare, equals } from "../../data/values/mod.ts";
import { bound, sampled, testTopics } from "./_judge.ts";
import { SAMPLES } from "./_samples.ts";
import { equalityKeys, expander, Parameters, resolveSet, resolveWindow } from "./mod.ts";

const pg = await postgres();
const NONE = { parameters: [] };
const KINDS =
  ("bool int2 int4 int8 float4 float8 numeric money wide text varchar char bpchar uuid bytea date " +
    "time timestamp timestamptz interval json jsonb mood ints decimals prices texts").split(" ");

testTopics(25, 12);

async function outcome(action) {
  try {
    return await action();
  } catch (error) {
    if (error.code === undefined) throw error;
    return `error ${error.code}`;
  }
}

const firsts = async (query, parameters = []) =>
  (await pg.query(query, parameters, { rowMode: "array" })).rows.map((row) => row[0]);

Deno.test(
  "values sort as in PostgreSQL, and have one key just when they are equal",
  JUDGED,
  async () => {
    for (const name of KINDS.filter((kind) => kind !== "json")) {
      const { type, cells } = sampled(name), [written, ...texts] = SAMPLES[name];
      const ranks = await firsts(
        `SELECT rank() OVER (ORDER BY x::${written})::int FROM unnest($1::text[]) WITH ORDINALITY t(x, n) ORDER BY n`,
        [texts],
      );
      const order = comparator(type), key = keyMaker(type) ?? ((cell) => cell);
      for (const [i, a] of cells.entries()) {
        for (const [j, b] of cells.entries()) {
          const expected = Math.sign(ranks[i] - ranks[j]),
            what = `${name}: ${texts[i]} and ${texts[j]}`;
          assert.equal(Math.sign(order(a, b)), expected, what);
          assert.equal(equals(key(a), key(b)), expected === 0, what);
          if (hasEngineOrder(type)) assert.equal(compare(a, b), expected, what);
        }
      }
    }
  },
);

Deno.test("the keys of an equality are the same just when it holds", () => {
  const families = [
    "int4 int8 float4 float8 numeric money wide",
    "text varchar char bpchar",
    "date timestamp",
    "interval",
    "jsonb",
    "decimals prices",
  ];
  for (const names of families.map((family) => family.split(" "))) {
    for (const [a, b] of names.flatMap((a) => names.map((b) => [sampled(a), sampled(b)]))) {
      const test = bound("c0 = c1", [a.type, b.type]), keys = equalityKeys(test);
      const [holds, left, right] = [test, keys.left, keys.right].map((expr) =>
        compileRow(expr, NONE)
      );
      for (const row of a.cells.flatMap((x) => b.cells.map((y) => [x, y]))) {
        assert.equal(equals(left(row), right(row)), holds(row), `${row}`);
      }
    }
  }
});

Deno.test("a value that is read can be written back", () => {
  for (const name of KINDS.filter((kind) => kind !== "json")) {
    const { type, cells } = sampled(name), read = exporter(type), write = importer(type);
    for (const cell of [null, ...cells]) {
      assert.deepEqual(read(write(read(cell))), read(cell), name);
    }
  }
});

Deno.test("aggregates and window functions have PostgreSQL's result types", JUDGED, async () => {
  for (
    const name of ["sum", "avg", "max", "stddev", "bit_or", "every", "jsonb_agg", "lag", "count"]
  ) {
    const types = await firsts(
      `SELECT attempt(format('SELECT pg_typeof(%s(NULL::%s) OVER ())', $1::text, x), '{}') FROM unnest($2::text[]) x`,
      [name, KINDS.map((kind) => SAMPLES[kind][0])],
    );
    for (const [i, kind] of KINDS.entries()) {
      const ours = await outcome(() =>
        typeName(unconstrained(resolveWindow(name, [column(0, sampled(kind).type)]).type))
      );
      assert.equal(ours, types[i], `${name}(${kind})`);
    }
  }
});

Deno.test("set-returning functions give PostgreSQL's rows", JUDGED, async () => {
  const calls = [
    ["generate_series", "1", "4"],
    ["generate_series", "5", "-1", "-3"],
    ["generate_series", "1", "2", "0"],
    ["generate_series", "1", "NULL"],
    ["generate_series", "9223372036854775806", "9223372036854775807"],
    ["generate_series", "1", "2", "0.25"],
    ["generate_series", "date '2024-01-31'", "date '2024-05-01'", "'1 month'"],
    ["generate_series", "timestamp '2024-01-02'", "'2024-01-01'", "'-12 hours'"],
    ["unnest", "ARRAY[1.5, NULL, 2]"],
    ["unnest", "'{1.5}'::numeric(4,2)[]"],
    ["generate_subscripts", "ARRAY['a', 'b']", "1"],
    ["string_to_table", "'a,,b'", "','", "''"],
    ["regexp_split_to_table", "'a  b c'", "'\\s*'"],
    ["regexp_matches", "'a1b22'", "'([a-z])(\\d+)'", "'g'"],
    ["regexp_matches", "'a1b22'", "'\\d+'"],
    ...["json", "jsonb"].flatMap((kind) =>
      ["array_elements", "array_elements_text", "each", "each_text", "object_keys"].flatMap((
        name,
      ) =>
        [`'[1, "a", null, {"b":2}]'`, `'{"bb": "x", "a": null, "a": [1]}'`, "'1'", "NULL"].map((
          arg,
        ) => [`${kind}_${name}`, arg])
      )
    ),
  ];
  for (const [name, ...texts] of calls) {
    const ours = await outcome(() => {
      const { args, columns } = resolveSet(
        name,
        bound(`ROW(${texts}, c0)`, [sampled("bool").type]).args.slice(0, -1),
      );
      const rows = expander(name, args.map((arg) => arg.type))(
        args.map((arg) => evaluate(arg, NONE)),
      );
      return rows.map(formatter({ kind: "record", fields: columns }));
    });
    assert.deepEqual(
      ours,
      await outcome(() => firsts(`SELECT ROW(t.*)::text FROM ${name}(${texts}) t`)),
      `${name}(${texts})`,
    );
  }
});

Deno.test("parameters take the types that PostgreSQL infers", JUDGED, async () => {
  const uses = [
    "$1 + 1",
    "1.5 < $1",
    "$1 || $2",
    "$1 = ANY($2::int[])",
    "1 = ANY($1)",
    "'a' IN ($1, $2)",
    "2.5 IN ($1, $2)",
    "coalesce($1, now())",
    "now() - $1",
    "substr($1, $2::int, $3)",
    "CASE WHEN $1 THEN $2 ELSE 1 END",
    "$1::varchar(2)",
    "'{}'::jsonb @> $1",
    "'{}'::jsonb -> $1",
    "$1::int IS NULL OR $1 > 2",
    "ARRAY[$1, 1]",
    "(1, current_date) < ($1, $2)",
    "round($1, $2)",
  ];
  const catalogue = { relation: () => undefined, names: () => [] };
  for (const use of uses) {
    const parameters = new Parameters();
    bindRow(parse(`SELECT ${use}`)[0].SelectStmt.targetList[0].ResTarget.val, [], catalogue, {
      parameters,
    });
    await pg.exec(`DEALLOCATE ALL; PREPARE p AS SELECT ${use}`);
    assert.deepEqual(
      parameters.types.map(typeName),
      await firsts("SELECT unnest(parameter_types)::text FROM pg_prepared_statements"),
      use,
    );
  }
});

Deno.test("what reads the clock or is volatile is marked, and is not folded", () => {
  assert.ok(
    readsClock(bound("current_date - 1")) && readsClock(bound("age(timestamp '2020-01-01')")),
  );
  assert.equal(evaluate(bound("current_date - 1"), { ...NONE, now: () => 3 * 864e8 + 5 }), 2);
  assert.equal(volatileCall(bound("1 + random()")).name, "random");
  const uuid = compileRow(bound("gen_random_uuid()"), NONE);
  assert.notEqual(uuid([]), uuid([]));
});

Deno.test("an error has its code and position, and names what is wrong", () => {
  const cases = [
    ["lenght('a')", "42883", 8, /lenght\(unknown\).*Did you mean "length"/],
    ["1 + 'x'", "22P02", 12, /"x" as integer/],
    ["true + 1", "42883", 13, /boolean \+ integer/],
    ["1::intger", "42704", 11, /Did you mean "integer"/],
    ["'hapy'::mood", "22P02", 8, /Did you mean "happy"/],
    ["'1'::inet", "0A000", 13, /the type inet/],
    ["to_tsvector('a')", "0A000", 8, /to_tsvector/],
    ["ARRAY[ARRAY[1]]", "0A000", 8, /several dimensions/],
    ["'now'::date", "0A000", 8, /current_date/],
    [`'a' COLLATE "xx-x-icu"`, "42704", 12, /xx-x-icu/],
  ];
  for (const [text, code, position, message] of cases) {
    assert.throws(() => bound(text), { code, position, message }, text);
  }
});

Deno.test("a database's collation reaches literals, casts and parameters, and yields to others", async () => {
  using db = await Database.open({ collation: "en-x-icu" });
  db.exec(`CREATE TABLE t (a text, b varchar(3) COLLATE "C"); INSERT INTO t VALUES ('a', 'a')`);
  const tests = [
    "'a' < 'B'",
    "a < 'B'",
    "a < $1",
    "max(a || 1) < 'B'",
    "'a'::char(2) < 'B'",
    "ARRAY[a] < '{B}'",
    "b < 'B'",
    "a < upper(b)",
    `a < 'B' COLLATE "C"`,
  ];
  const results = tests.map((test) =>
    db.query(`SELECT ${test} AS holds FROM t`, test.includes("$") ? ["B"] : [])[0].holds
  );
  assert.deepEqual(results, [true, true, true, true, true, true, false, false, false]);
});

Deno.test("an ICU collation sorts as its locale does", () => {
  const before = (collation) => evaluate(bound(`'ä' < 'z' COLLATE "${collation}"`), NONE);
  assert.deepEqual(["de-x-icu", "sv-x-icu", "und-x-icu", "C"].map(before), [
    true,
    false,
    true,
    false,
  ]);
});

Deno.test("sizes past a limit are refused at once", () => {
  for (const text of ["repeat('ab', 2000000000)", "lpad('', 2000000000)"]) {
    assert.throws(() => evaluate(bound(text), NONE), { code: "54000" });
  }
  const { type } = sampled("int4");
  assert.throws(() => expander("generate_series", [type, type])([1, 2e9]), { code: "54000" });
  assert.throws(() => bound(`'${"[".repeat(600)}${"]".repeat(600)}'::jsonb`), { code: "54001" });
  assert.throws(() => bound("1e999999999"), { code: "22003" });
  assert.throws(() => bound(`concat(${Array(101).fill(1)})`), { code: "54023" });
  assert.throws(() => evaluate(bound("'a' ~ '((a{255}){255}){255}'"), NONE), { code: "2201B" });
});

Deno.test("patterns that would backtrack without end do not", () => {
  assert.equal(evaluate(bound("repeat('a', 5000) || '!' ~ '^(a+)+$'"), NONE), false);
  assert.equal(
    evaluate(bound("length(substring(repeat('word ', 999) || '!' FROM '(?:\\w+\\s?)+'))"), NONE),
    4995,
  );
  assert.equal(evaluate(bound(`repeat('a', 5000) LIKE '${"%a_".repeat(40)}%b'`), NONE), false);
});
