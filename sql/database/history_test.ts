// All the features of a database in one random history. HISTORIES and SEED make a longer run.

import assert from "node:assert/strict";
import fc from "fast-check";
import { opened, rows } from "./_testing.ts";

const T = "CREATE TABLE t (id int PRIMARY KEY, k int, n int CHECK (n < 9), s text)";
const SCHEMA = `${T}; CREATE TABLE u (k int, m int); CREATE TABLE p (k int PRIMARY KEY, up int);
  INSERT INTO t VALUES (0, 0, 1, 'a'), (1, 0, 2, 'b'), (2, 1, 3, NULL), (3, NULL, 1, 'a');
  INSERT INTO u VALUES (0, 1), (1, 2), (1, 2), (NULL, 3); INSERT INTO p VALUES (0, 1), (1, 2);
  CREATE VIEW sums AS SELECT k, sum(n) AS total FROM t GROUP BY k`;

// One that ends in ORDER BY has a total order.
const QUERIES = [
  "SELECT * FROM t",
  "SELECT * FROM t WHERE id = $1",
  "SELECT * FROM u WHERE k = $1",
  "SELECT 6 / n FROM t WHERE id = 1",
  "SELECT id, 6 / n FROM t WHERE k = $1",
  "SELECT sum(6 / (n - $1)) FROM t",
  "SELECT s FROM t ORDER BY n DESC, id LIMIT $1 OFFSET $2",
  "SELECT id FROM t WHERE k = $1 ORDER BY n, id LIMIT 2 OFFSET $2",
  "SELECT id FROM t ORDER BY 6 / n, id LIMIT $1",
  "SELECT count(*), max(s), min(n) FROM t WHERE k = $1",
  "SELECT * FROM t JOIN u USING (k)",
  "SELECT id, m FROM t LEFT JOIN u USING (k) WHERE id >= $1",
  "SELECT DISTINCT s, up FROM t JOIN p USING (k)",
  "SELECT id, (SELECT m FROM u WHERE u.k = t.k) FROM t WHERE id = $1",
  "SELECT k, (SELECT id FROM t WHERE t.k = p.k) FROM p",
  "SELECT k FROM p WHERE k NOT IN (SELECT n FROM t WHERE k = $1)",
  "SELECT id, rank() OVER (PARTITION BY k ORDER BY n) FROM t WHERE n <> $1",
  "SELECT * FROM sums",
  "SELECT id, total FROM t JOIN sums USING (k) WHERE n > $1",
  "SELECT * FROM v",
  "SELECT * FROM v WHERE k = $1",
  "SELECT * FROM w JOIN p USING (k)",
  "SELECT count(*) FROM t NATURAL JOIN u",
  "SELECT to_jsonb(u) FROM u WHERE k = $1",
  "SELECT id FROM t WHERE EXISTS (SELECT FROM u WHERE s = 'a')",
  "SELECT id FROM t WHERE s = 'a' ORDER BY s::letter, id",
  "SELECT extra FROM t WHERE k = $1",
  "SELECT id FROM t WHERE to_timestamp(n) > now() - interval '2 seconds'",
  "SELECT count(*) FROM t WHERE k = $1 AND to_timestamp(n) <= now()",
  "SELECT id, 6 / (n - extract(epoch FROM now())::int) FROM t WHERE id = $1",
  `WITH RECURSIVE r (k) AS (SELECT $1::int UNION SELECT up FROM r JOIN p USING (k))
    SELECT k FROM r ORDER BY k`,
];

const sql = (text) => (db, ...values) => db.exec(text, parametersOf(text, values));
const ROW_WRITES = [
  sql("INSERT INTO t (id, k, n, s) VALUES ($1, $2, $3, 's' || $3::int)"),
  sql("INSERT INTO t (id, k, n) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET n = t.n + 1"),
  sql("UPDATE t SET id = id + 1 WHERE id >= $1"),
  sql("UPDATE t SET id = 4 - id"),
  sql("UPDATE t SET n = $2 WHERE k = $1"),
  sql("UPDATE t SET k = id, n = n * 2"),
  sql("DELETE FROM t WHERE n = $1"),
  sql("UPDATE t SET n = up FROM p WHERE p.k = t.k"),
  sql("TRUNCATE t"),
  (db, id, k, n) => db.table("t").upsert([{ id, k, n, s: "x" }, { id: n, k: id, n: k }]),
  (db, id, n) => db.table("t").update(id, { n }),
  (db, id, to) => db.table("t").update(id, { id: to }),
  (db, id) => db.table("t").delete(id),
  (db, k, up) => db.table("p").upsert({ k, up }),
  (db, k) => db.table("p").delete(k),
  // Enough dead rows that the live ones are moved.
  (db, id) =>
    db.transaction(() => [...Array(40).keys()].map((s) => db.table("t").update(id, { s: `${s}` }))),
];
const WRITES = [
  ...ROW_WRITES,
  sql("INSERT INTO u (k, m) VALUES ($1, $2), ($2, $3)"),
  sql("DELETE FROM u WHERE m = $1"),
  sql("UPDATE u SET k = $2 WHERE k = $1"),
  sql("TRUNCATE u, p"),
];
const DEFINITIONS = [
  "CREATE INDEX t_k ON t (k)",
  "CREATE UNIQUE INDEX t_k ON t (k)",
  "DROP INDEX t_k",
  "CREATE INDEX u_k ON u (k)",
  "CREATE UNIQUE INDEX u_k ON u (k)",
  "DROP INDEX u_k",
  "CREATE OR REPLACE VIEW v AS SELECT k, n FROM t WHERE n > 0",
  "CREATE OR REPLACE VIEW v AS SELECT k, max(m) AS n FROM u GROUP BY k",
  "CREATE OR REPLACE VIEW v AS SELECT DISTINCT k, n, s FROM t",
  "CREATE MATERIALIZED VIEW w AS SELECT * FROM v",
  "CREATE VIEW w AS SELECT * FROM t",
  "DROP VIEW v CASCADE",
  "ALTER TABLE t ADD extra int DEFAULT 7",
  "ALTER TABLE u ADD s text",
  "CREATE TYPE letter AS ENUM ('a')",
  "DROP TYPE letter",
  "ALTER TABLE u ADD PRIMARY KEY (m)",
  `DROP TABLE IF EXISTS t CASCADE; ${T}; INSERT INTO t VALUES (1, 1, 1, 'new')`,
  "DROP TABLE u CASCADE",
  "CREATE TABLE u AS SELECT k, n AS m FROM t",
].map(sql);

function parametersOf(text, values) {
  return values.filter((_, i) => text.includes(`$${i + 1}`));
}

const small = fc.nat(4), values = fc.tuple(small, small, small);
const pick = (kind, list) => fc.tuple(fc.constant(kind), fc.nat(list.length - 1), values);
const some = (step) => fc.array(step, { maxLength: 4 });
const { step } = fc.letrec((tie) => ({
  step: fc.oneof(
    { maxDepth: 2 },
    { weight: 8, arbitrary: pick("write", WRITES) },
    { weight: 6, arbitrary: pick("open", QUERIES) },
    { weight: 4, arbitrary: pick("define", DEFINITIONS) },
    { weight: 2, arbitrary: fc.tuple(fc.constant("twin"), fc.nat(20), values) },
    { weight: 5, arbitrary: fc.tuple(fc.constantFrom("close", "lift", "time"), fc.nat(5)) },
    { weight: 3, arbitrary: fc.tuple(fc.constant("lay"), some(pick("write", ROW_WRITES))) },
    {
      weight: 6,
      arbitrary: fc.tuple(fc.constantFrom("transact", "listen"), some(tie("step")), fc.boolean()),
    },
  ),
}));
const history = fc.array(
  fc.oneof({ weight: 30, arbitrary: step }, {
    weight: 1,
    arbitrary: fc.constantFrom(["reopen"], ["pause"]),
  }),
  { maxLength: 50, size: "max" },
);

const ON_PURPOSE = new Error("Thrown on purpose");
const sorted = (list) => list.map((row) => JSON.stringify(row)).sort();

/** The result of `action`, or the SQLSTATE that it throws. */
function attempt(action) {
  try {
    return action();
  } catch (error) {
    if (typeof error.code !== "string") throw error;
    return error.code;
  }
}

class Application {
  queries = [];
  layers = [];
  // The steps that the next listeners will take, and the writes that `plain` has yet to be given.
  waiting = [];
  log = [];
  depth = 0;
  faults = [];

  /** `plain` gets only the writes that were committed, and has no live queries or layers. */
  constructor(public db, readonly plain) {}

  take([kind, ...rest]) {
    this[kind](...rest);
  }

  write(index, values, list = WRITES) {
    // Listeners write before the call returns, so its place in the log is taken first.
    const write = (db) => void list[index](db, ...values), at = this.log.push(write) - 1;
    if (attempt(() => write(this.db))) this.log[at] = () => {};
  }

  define(index, values) {
    this.write(index, values, DEFINITIONS);
  }

  time(seconds) {
    this.db.setTime(new Date(seconds * 1000));
  }

  open(index, values) {
    const text = QUERIES[index], parameters = parametersOf(text, values), sums = new Map();
    const live = attempt(() => this.db.live(text, parameters, { arrays: true }));
    if (typeof live === "string") return assert.match(live, /^42|^55000/);
    const query = { index, text, parameters, live, sums, status: live.status };
    const add = ([row, weight]) => {
      const key = JSON.stringify(row);
      sums.set(key, (sums.get(key) ?? 0) + weight);
    };
    if (live.status === "ready") { for (const row of live.snapshot()) add([row, 1]); }
    live.subscribeStatus((status) => query.status = status);
    live.subscribe((changes) => {
      changes.forEach(add);
      const [steps, throws] = this.waiting.shift() ?? [[], false];
      try {
        assert.equal(this.depth, 0, "A listener ran inside a transaction");
        for (const step of steps) this.take(step);
      } catch (error) {
        this.faults.push(error);
      }
      if (throws) throw ON_PURPOSE;
    });
    this.queries.push(query);
  }

  twin(at, values) {
    if (this.queries.length > 0) this.open(this.queries[at % this.queries.length].index, values);
  }

  close(at) {
    this.queries.splice(at % this.queries.length, 1)[0]?.live.dispose();
  }

  lay(steps) {
    const layer = attempt(() =>
      this.db.optimistic(() => {
        for (const [, index, values] of steps) attempt(() => ROW_WRITES[index](this.db, ...values));
      })
    );
    if (typeof layer !== "string") this.layers.push(layer);
    else assert.ok(this.depth > 0, layer);
  }

  lift(at) {
    this.layers.splice(at % this.layers.length, 1)[0]?.dispose();
  }

  listen(steps, throws) {
    this.waiting.push([steps, throws]);
  }

  transact(steps, throws) {
    const mark = this.log.length;
    try {
      this.db.transaction(() => {
        this.depth++;
        for (const step of steps) this.take(step);
        this.depth--;
        if (!throws) return;
        this.log.length = mark;
        throw ON_PURPOSE;
      });
    } catch (error) {
      if (error !== ON_PURPOSE) throw error;
    }
  }

  check() {
    const { db, plain } = this;
    if (this.faults.length > 0) throw this.faults[0];
    for (const write of this.log.splice(0)) write(plain);
    for (const name of this.layers.length > 0 ? [] : ["t", "u", "p", "v", "w", "sums"]) {
      const [actual, expected] = [db, plain].map((from) =>
        attempt(() => sorted(rows(from, `TABLE ${name}`)))
      );
      assert.deepEqual(actual, expected);
    }
    for (const { text, parameters, live, sums, status } of this.queries) {
      const expected = attempt(() => rows(db, text, parameters)), actual = attempt(live.snapshot);
      const where = `${text} with ${parameters}: ${JSON.stringify([actual, expected])}`;
      assert.equal(status, live.status, where);
      if (typeof expected === "string" || typeof actual === "string") {
        assert.equal(actual, expected, where);
        continue;
      }
      if (/ORDER BY [^)]*$/.test(text)) assert.deepEqual(actual, expected, where);
      assert.deepEqual(sorted(actual), sorted(expected), where);
      const heard = [...sums].flatMap(([row, weight]) =>
        Array(Math.abs(weight)).fill(weight > 0 && row)
      );
      assert.deepEqual(heard.sort(), sorted(expected), `${where}, but it heard ${heard}`);
    }
  }
}

Deno.test("live queries, listeners and the file agree with the tables in any history", async () => {
  const folder = await Deno.makeTempDir();
  const excuse = (event) => event.error === ON_PURPOSE && event.preventDefault();
  addEventListener("error", excuse);
  let files = 0;
  const run = async (steps) => {
    const isStored = steps.some(([kind]) => kind === "reopen");
    const options = { clock: "manual", path: isStored ? `${folder}/${files++}.db` : undefined };
    using plain = await opened(SCHEMA);
    const app = new Application(await opened(SCHEMA, options), plain);
    try {
      for (const step of steps) {
        if (step[0] === "reopen") {
          app.db.dispose();
          Object.assign(app, { db: await opened("", options), queries: [], layers: [] });
        } else if (step[0] === "pause") await null;
        else app.take(step);
        app.check();
      }
    } finally {
      app.db.dispose();
    }
  };
  try {
    await fc.assert(fc.asyncProperty(history, run), {
      seed: Number(Deno.env.get("SEED") ?? 1),
      numRuns: Number(Deno.env.get("HISTORIES") ?? 45),
    });
  } finally {
    await Deno.remove(folder, { recursive: true });
    removeEventListener("error", excuse);
  }
});
