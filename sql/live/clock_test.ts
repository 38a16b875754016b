import assert from "node:assert/strict";
import fc from "fast-check";
import { compare } from "../../data/values/mod.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { runsOn } from "../../timely/logging/watched.ts";
import { fails, heard, opened, rows } from "../database/_testing.ts";

const SCHEMA = "CREATE TABLE e (id int PRIMARY KEY, k int, at timestamptz, day date)";
const MANUAL = { clock: "manual" };
// Half days, across the end of a month.
const instant = (n) => new Date(Date.UTC(2024, 2, 29) + n * 43_200_000);

const QUERIES = [
  "SELECT id FROM e WHERE at < now()",
  "SELECT id FROM e WHERE now() >= at AND k > 0",
  "SELECT k, count(*) FROM e WHERE at BETWEEN now() - interval '1 day' AND now() GROUP BY k",
  "SELECT id FROM e WHERE at - interval '1 month' > now() - interval '1 month'",
  "SELECT id FROM e WHERE now() - at < interval '1 month -29 days'",
  "SELECT id, at - now() >= interval '12 hours', current_date - day > 1 FROM e",
  "SELECT id FROM e WHERE day < now() OR at::date = current_date",
  "SELECT id, CASE WHEN k > 0 THEN at + 2 / k * interval '1 day' <= now() END FROM e",
  "SELECT id FROM e WHERE at + 2 / k * interval '1 day' <= now()",
  "SELECT id, now() - at, k < extract(hour FROM now()), k < nullif(extract(hour FROM now()), 0) FROM e",
  "SELECT count(*) FILTER (WHERE at > now()), now(), (SELECT max(x) FROM (VALUES (now()), (null)) v (x)) FROM e",
  "SELECT a.id, b.id FROM e a LEFT JOIN e b ON a.k = b.k AND greatest(a.at, b.at) > now()",
  "SELECT id, lag(at, 1, now()) OVER (ORDER BY id) FROM e ORDER BY at < now(), id LIMIT 3",
  `WITH RECURSIVE r(id, at) AS (SELECT id, at FROM e WHERE id = 0
   UNION SELECT e.id, e.at FROM r JOIN e ON k = r.id AND least(r.at, e.at) < now()) TABLE r`,
  "SELECT id FROM e WHERE k = $1 AND at > now() - $2::interval ORDER BY id LIMIT $1",
  "SELECT * FROM overdue",
];

function outcome(read) {
  try {
    return read().toSorted(compare);
  } catch (error) {
    return error.code ?? assert.fail(error.stack);
  }
}

Deno.test("as rows change and the clock moves either way, queries equal their recomputation", async () => {
  const time = fc.nat(8).map(instant), maybe = (values) => fc.option(values, { freq: 6 });
  const row = fc.record({ id: fc.nat(5), k: maybe(fc.nat(2)), at: maybe(time), day: maybe(time) });
  const step = fc.tuple(fc.array(row, { maxLength: 2 }), fc.nat(9), maybe(time));
  const run = async (steps) => {
    using db = await opened(
      `${SCHEMA}; CREATE MATERIALIZED VIEW overdue AS SELECT id FROM e WHERE at < now()`,
      MANUAL,
    );
    const open = QUERIES.map((sql) => [sql, sql.includes("$1") ? [2, "1 day"] : []])
      .map(([sql, values]) => [sql, values, db.live(sql, values, { arrays: true })]);
    for (const [written, deleted, now] of steps) {
      db.transaction(() => {
        db.table("e").upsert(written);
        if (now) db.setTime(now);
        db.table("e").delete(deleted);
      });
      for (const [sql, values, live] of open) {
        assert.deepEqual(outcome(live.snapshot), outcome(() => rows(db, sql, values)), sql);
      }
    }
  };
  const steps = fc.array(step, { minLength: 12, maxLength: 20 });
  await fc.assert(fc.asyncProperty(steps, run), { seed: 1, numRuns: 5 });
});

Deno.test("moving the clock costs the rows that it crosses", async () => {
  using db = await opened(
    `${SCHEMA}; INSERT INTO e SELECT i, 0, to_timestamp(i) FROM generate_series(1, 5000) i`,
    MANUAL,
  );
  using live = db.live(`SELECT count(*) FILTER (WHERE now() - at < interval '1 minute') AS n
    FROM e WHERE at <= now()`);
  db.setTime(new Date(2_000_000));
  const sent = () => schedulerOf(db[runsOn]).budget.spent;
  const before = sent();
  db.setTime(new Date(2_002_000));
  assert.deepEqual(live.snapshot(), [{ n: 60 }]);
  assert.ok(sent() > before && sent() < before + 100, `${sent() - before}`);
});

Deno.test("the time is set in a transaction, and mistakes are named", async () => {
  using db = await opened(SCHEMA, MANUAL);
  const live = db.live("SELECT now()"), events = heard(live);
  const undone = () => {
    db.setTime(instant(1));
    assert.deepEqual(rows(db, "SELECT now()"), [[instant(1)]]);
    db.live("SELECT current_date");
    throw new Error("undone");
  };
  assert.throws(() => db.transaction(undone), /undone/);
  assert.deepEqual([events, live.snapshot()], [[], [{ now: new Date(0) }]]);
  assert.throws(() => db.setTime(5), /5 is not a valid Date/);
  fails(() => db.live("SELECT id FROM e LIMIT extract(day FROM now())"), "0A000", /LIMIT/);
  using system = await opened();
  assert.throws(() => system.setTime(new Date()), /needs \{ clock: "manual" \}/);
  await assert.rejects(opened("", { clock: "fake" }), /"system" or "manual"/);
});

Deno.test("one timer is due when the next row crosses, and goes with the last query", async () => {
  using db = await opened(SCHEMA);
  const real = [Date.now, setTimeout, clearTimeout], timers = new Set();
  let now = 10_000;
  const fire = () => {
    const [timer, other] = timers;
    assert.ok(!timer.holdsProcess && !other);
    now = timer.due;
    timer.callback();
    return now;
  };
  try {
    Date.now = () => now;
    globalThis.clearTimeout = (timer) => timers.delete(timer);
    globalThis.setTimeout = (callback, delay) => {
      const timer = { callback, due: now + delay, holdsProcess: true };
      timers.add(Object.assign(timer, { unref: () => timer.holdsProcess = false }));
      return timer;
    };
    const sql = "SELECT id FROM e WHERE at <= now() AND at > now() - $1::interval";
    const [short, long] = ["0.25 s", "1.5 s"].map((span) => db.live(sql, [span]));
    const shown = () => [short, long].map((live) => live.snapshot().length);
    db.table("e").insert({ id: 1, at: new Date(10_123) });
    const seen = Array.from({ length: 5 }, () => [fire(), ...shown()]);
    assert.deepEqual(seen, [[10_123, 1, 1], [10_373, 0, 1], [11_000, 0, 1], [11_623, 0, 0], [
      12_000,
      0,
      0,
    ]]);
    now = 12_500;
    db.exec("INSERT INTO e VALUES (2, 0, now())");
    assert.deepEqual(shown(), [1, 1]);
    short.dispose();
    long.dispose();
    assert.equal(timers.size, 0);
    using ticking = db.live("SELECT now()");
    assert.deepEqual([fire(), ticking.snapshot()], [13_000, [{ now: new Date(13_000) }]]);
  } finally {
    [Date.now, globalThis.setTimeout, globalThis.clearTimeout] = real;
  }
});
