/** Holds the outcome or SQLSTATE of each statement, and the tables after it, to PostgreSQL's. */
import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { Database } from "../../sql/mod.ts";
import { JUDGED, postgres as judge } from "../../sql/_postgres.ts";

const postgres = await judge();
const codeOf = (error) => error.code ?? assert.fail(error);

async function theirs(sql) {
  try {
    const { rows, affectedRows } = await postgres.query(sql, [], { rowMode: "array" });
    return { count: rows.length || affectedRows, rows: rows.sort(compare) };
  } catch (error) {
    return codeOf(error);
  }
}

function ours(db, sql) {
  try {
    const { count, rows } = db.exec(sql, [], { arrays: true });
    // PGlite counts no rows for these.
    return { count: sql.startsWith("CREATE") ? 0 : count, rows: rows.sort(compare) };
  } catch (error) {
    return codeOf(error);
  }
}

async function fresh() {
  await postgres.exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  return Database.open();
}

Deno.test("each statement of statements.sql does what it does in PostgreSQL", JUDGED, async () => {
  using db = await fresh();
  const text = Deno.readTextFileSync(new URL("./statements.sql", import.meta.url)), wrong = [];
  for (const sql of text.split("\n").filter((line) => /^\w/.test(line))) {
    const [got, wanted] = [ours(db, sql), await theirs(sql)];
    if (compare(got, wanted) !== 0) {
      wrong.push(`${sql}\n  ${Deno.inspect(got)}\n  ${Deno.inspect(wanted)}`);
    }
  }
  assert.equal(wrong.join("\n"), "");
});

const SCHEMA = [
  `CREATE TABLE keyed (id int PRIMARY KEY, u int UNIQUE, n smallint NOT NULL DEFAULT 1 CHECK (n < 6),
    s varchar(2))`,
  "CREATE TABLE pair (id int, u int, n numeric(3,1) DEFAULT 0.25, s text, UNIQUE (id, u))",
  "CREATE TABLE bag (id int, u int, n float8, s char(2))",
  "CREATE INDEX ON bag (id)",
];
const TABLES = ["keyed", "pair", "bag"];

const table = fc.constantFrom(...TABLES), small = fc.integer({ min: 0, max: 7 });
const value = fc.oneof({ arbitrary: small, weight: 8 }, fc.constantFrom("NULL", "DEFAULT", "2.5"));
const text = fc.constantFrom("'a'", "'b '", "'cd'", "'ef  '", "NULL", "DEFAULT", "'long'");
const row = fc.tuple(value, value, value, text).map((values) => `(${values})`);
const where = small.chain((x) =>
  fc.constantFrom(
    `t.id = ${x}`,
    `t.u = ${x}`,
    `t.id IN (${x}, 1)`,
    `t.n > ${x}`,
    "t.s IS NULL",
    "t.u IN (SELECT id FROM bag)",
  )
);
const conflict = fc.constantFrom(
  "",
  "ON CONFLICT DO NOTHING",
  "ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n",
  "ON CONFLICT (u, id) DO UPDATE SET (s, n) = (excluded.s, DEFAULT) WHERE t.n < 4",
);
// Each has one right outcome, in whatever order it takes its rows.
const statement = fc.record({ t: table, o: table, a: row, b: row, where, conflict, x: value })
  .chain(({ t, o, a, b, where, conflict, x }) =>
    fc.constantFrom(
      `INSERT INTO ${t} AS t VALUES ${a} ${conflict} RETURNING *`,
      `INSERT INTO ${t} AS t VALUES ${b} ${conflict}`,
      `INSERT INTO ${t} AS t VALUES ${a}, ${b} ${conflict} RETURNING id`,
      `INSERT INTO ${t} AS t (u, id) SELECT max(u), id FROM ${o} GROUP BY id ORDER BY id ${conflict}`,
      `UPDATE ${t} t SET u = ${x} WHERE ${where} RETURNING id, u`,
      `UPDATE ${t} t SET n = n + 1, s = s || 'x' WHERE ${where}`,
      `UPDATE ${t} t SET id = id + 100 WHERE id < 100 AND ${where}`,
      `UPDATE ${t} t SET n = c FROM (SELECT id, count(*) c FROM ${o} GROUP BY id) o WHERE o.id = t.u`,
      `UPDATE ${t} t SET n = (SELECT count(*) FROM ${o} o WHERE o.u = t.u)`,
      `DELETE FROM ${t} t WHERE ${where} RETURNING s`,
      `DELETE FROM ${t} t USING ${o} o WHERE o.u = t.id AND ${where}`,
    )
  );

Deno.test(
  "random histories of writes leave the tables, and live copies of them, as PostgreSQL's",
  JUDGED,
  async () => {
    let written = 0;
    const run = async (statements) => {
      using db = await fresh();
      for (const sql of SCHEMA) assert.deepEqual(ours(db, sql), await theirs(sql));
      const copies = TABLES.map((name) => db.live(`TABLE ${name}`, [], { arrays: true }));
      for (const sql of statements) {
        const [got, wanted] = [ours(db, sql), await theirs(sql)];
        // Where several things are wrong, any may be met first.
        const isAlone = /\) +RETURNING \*/.test(sql) || typeof wanted !== "string";
        assert.deepEqual(isAlone ? got : got.length, isAlone ? wanted : 5, sql);
        written += wanted.count ?? 0;
        const at = TABLES.indexOf(sql.match(/keyed|pair|bag/)[0]);
        const { rows } = await theirs(`TABLE ${TABLES[at]}`);
        assert.deepEqual(copies[at].snapshot().toSorted(compare), rows, sql);
      }
    };
    const histories = fc.array(statement, { minLength: 60, maxLength: 60 });
    await fc.assert(fc.asyncProperty(histories, run), { seed: 1, numRuns: 30, endOnFailure: true });
    assert.ok(written > 500, `${written}`);
  },
);
