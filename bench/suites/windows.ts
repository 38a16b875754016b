/**
 * Live window functions and a moving bound, against `node:sqlite` in memory, which has an index for
 * each order and runs the query again after each change. Each query sums up its figures, so that
 * reading the result costs neither side anything.
 */
import { DatabaseSync } from "node:sqlite";
import { Database } from "@tideline/dataflow/sql";
import { mix } from "../harness/digest.ts";
import type { Run } from "../harness/run.ts";
import { changes, type Workload } from "../harness/workload.ts";

const TABLE = "CREATE TABLE t (id integer PRIMARY KEY, team integer, score integer)";
const MOVE = "UPDATE t SET score = $1 WHERE id = $2";

const scoreOf = (seed: number) => (mix(seed) >>> 0) % 100_000;
const total = (call: string) => `SELECT sum(x) AS total FROM (SELECT ${call} AS x FROM t) AS w`;

const QUERIES = {
  rank: total("rank() OVER (PARTITION BY team ORDER BY score)"),
  lag: total("abs(score - lag(score) OVER (ORDER BY id))"),
  moving: total("sum(score) OVER (ORDER BY id ROWS 9 PRECEDING)"),
  record: total("max(score) OVER (ORDER BY id)"),
  bound: "SELECT count(*) AS total FROM t WHERE score > (SELECT avg(score) FROM t)",
};

function rowsOf({ size }: Run) {
  return Array.from(
    { length: size },
    (_, id) => ({ id, team: id % (size / 50), score: scoreOf(id) }),
  );
}

async function measure(
  run: Run,
  start: () => () => unknown,
  move: (score: number, id: number) => void,
) {
  let read: () => unknown;
  const note = () => run.output.add(Number(read()), 1);
  await run.time("first result", () => (read = start(), note()));
  await run.rounds(changes(1), (round) => {
    move(scoreOf(run.size + round), round * 7919 % run.size);
    note();
  });
}

export default Object.entries(QUERIES).map(([name, query]): Workload => ({
  name,
  about: query,
  sizes: [10_000, 200_000],
  contenders: {
    async tideline(run) {
      using db = await Database.open();
      db.exec(TABLE);
      db.table("t").insert(rowsOf(run));
      const start = () => {
        const live = db.live(query);
        return () => live.snapshot()[0].total;
      };
      await measure(run, start, (score, id) => db.exec(MOVE, [score, id]));
    },
    async sqlite(run) {
      const db = new DatabaseSync(":memory:");
      db.exec(`${TABLE}; CREATE INDEX a ON t (team, score); CREATE INDEX b ON t (score)`);
      const insert = db.prepare("INSERT INTO t VALUES (:id, :team, :score)");
      for (const row of rowsOf(run)) insert.run(row);
      const select = db.prepare(query), move = db.prepare(MOVE.replaceAll("$", "?"));
      await measure(run, () => () => select.get()!.total, (score, id) => move.run(score, id));
    },
  },
}));
