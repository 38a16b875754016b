import assert from "node:assert/strict";
import { DuckDBTypeId } from "@duckdb/node-api";
import { workOf } from "./_work.ts";
import { normal } from "./postgres.ts";
import { Tpch } from "./tpch.ts";
import { QUERIES } from "./tpch_queries.ts";

const SCALE = Number(Deno.env.get("TPCH_SCALE") ?? 0.01);

// DuckDB divides decimals as doubles. Every other figure must be exactly equal.
async function assertAgrees(tpch, query, rows, message) {
  const result = await tpch.duck.runAndReadAll(query), wanted = result.getRowsJson();
  const cell = (value, row, column) => {
    const other = wanted[row]?.[column],
      isDouble = result.columnTypeId(column) === DuckDBTypeId.DOUBLE;
    return isDouble && Math.abs(value - other) <= 1e-12 * Math.abs(other) ? other : value;
  };
  const texts = (rows) => normal(rows.map((row) => row.map(String)), { ordered: true });
  const got = rows.map((row, i) => row.map((value, j) => cell(value, i, j)));
  assert.deepEqual(texts(got), texts(wanted), message);
}

Deno.test("the 22 TPC-H queries stay equal to DuckDB's under inserts and deletes", async () => {
  using tpch = await Tpch.open(SCALE);
  const views = QUERIES.map((query) => tpch.db.live(query, [], { arrays: true }));
  const changes = views.map((view) => [view.snapshot()]);
  const most = (round) => (key) => `hash(${key}, ${round}) % 16 > 0`;
  const rounds = [() => "true", most(1), most(2), most(3), () => "true", () => "false"];
  for (const [round, test] of rounds.entries()) {
    await tpch.keep(test);
    for (const [i, view] of views.entries()) {
      await assertAgrees(tpch, QUERIES[i], view.snapshot(), `Q${i + 1}, round ${round}`);
      changes[i].push(view.snapshot());
      if (round !== 2) continue;
      const once = tpch.db.query(QUERIES[i], [], { arrays: true });
      await assertAgrees(tpch, QUERIES[i], once, `Q${i + 1}, run once`);
    }
  }
  changes.forEach((answers, i) => {
    assert.ok(new Set(answers.map(String)).size > 1, `Q${i + 1} always gave the same`);
  });
});

// Nations and regions are left out: each has a fixed share of all rows.
const GROWING = ["lineitem", "orders", "customer", "part", "partsupp", "supplier"];
const SAMPLE = 25, FACTOR = 5;

// By query and table, the mean work of a round that removes or restores one row, and its output.
// A query's work is what stops being done when it is disposed of.
async function rounds(scale) {
  using tpch = await Tpch.open(scale);
  const open = (when) => QUERIES.map((query, i) => [`Q${i + 1} ${when}`, tpch.db.live(query)]);
  const views = open("made on empty tables"), costs = new Map(), samples = [];
  await tpch.keep(() => "true");
  views.push(...open("made on full tables"));
  for (const table of GROWING) {
    // One of each nation, since many queries ask about a single one.
    const each = /supplier|customer/.test(table) ? `DISTINCT ON (${table[0]}_nationkey)` : "";
    samples.push(
      await tpch.rows(`SELECT ${each} * FROM every_${table} t ORDER BY hash(t) LIMIT ${SAMPLE}`),
    );
  }
  const churn = (table, i) => {
    for (const row of samples[i]) {
      tpch.remove(table, row);
      tpch.db.table(table).insert(row);
    }
  };
  const outputs = views.map(() => GROWING.map(() => 0));
  let changing = 0;
  views.forEach(([, view], v) =>
    view.subscribe((changes) => outputs[v][changing] += changes.length)
  );
  for (const output of outputs) output.fill(0);
  const measure = () => GROWING.map((table, i) => workOf(() => churn(table, changing = i)));
  let all = measure();
  const firstOutputs = structuredClone(outputs), mean = (total) => total / SAMPLE / 2;
  views.forEach(([name, view], v) => {
    view.dispose();
    const rest = measure();
    GROWING.forEach((table, i) => {
      costs.set(`${name}, ${table}`, {
        work: mean(all[i] - rest[i]),
        output: mean(firstOutputs[v][i]),
      });
    });
    all = rest;
  });
  return costs;
}

Deno.test("no TPC-H query's round grows with the tables, unless its output does", async () => {
  const small = await rounds(SCALE), large = await rounds(SCALE * FACTOR);
  const grown = [...large].filter(([name, { work, output }]) =>
    work > 2.5 * small.get(name).work + 10 * output + 10
  );
  assert.ok([...small.values()].filter(({ work }) => work > 10).length > 2 * QUERIES.length);
  assert.deepEqual(grown.map(([name, cost]) => [name, small.get(name), cost]), []);
});
