/**
 * Each way into `Database`, on small tables and on large ones, beside the runtime's own SQLite in
 * memory. SQLite has prepared statements, and runs a query again where ours is live.
 */
import type { Run } from "../harness/run.ts";
import { draw } from "../harness/digest.ts";
import { RUNTIMES, type Target, type Workload } from "../harness/workload.ts";
import { type Client, fill, type Row, SCHEMA, sqlite, tideline } from "./_clients.ts";

/** Times `work`, and digests what it gives. `undo` takes back its write, and is not timed. */
async function time(
  run: Run,
  metric: string,
  work: (round: number) => unknown,
  undo?: (round: number) => unknown,
): Promise<void> {
  let result: unknown;
  const keep = (given: unknown) => void (result = given), digest = () => run.output.add(result, 1);
  run.output.value = 0;
  const rounds = await run.rounds(metric, (round) => {
    const given = work(round);
    return given instanceof Promise ? given.then(keep) : keep(given);
  }, (round) => {
    if (round > 0) undo?.(round - 1);
    run.output.defer(digest);
  });
  undo?.(rounds - 1);
}

/** Times a write to the item `id`, until each kind of reader of `query` has seen it. */
async function timeReaders(run: Run, client: Client, query: string, id: number, seen: Seen) {
  const { score } = client.get(id)!;
  for (const [metric, follow] of Object.entries(client.readers)) {
    await using reader = await follow(query);
    await time(run, metric, (round) => {
      const rows = reader.after(() => client.update(id, 1000 + round));
      return rows instanceof Promise ? rows.then(seen) : seen(rows);
    });
    client.update(id, score as number);
  }
}
type Seen = (rows: readonly Row[]) => unknown;

const OF_OWNER = "SELECT id, score FROM items WHERE owner = $1 ORDER BY score DESC, id";

const QUERIES: Record<string, string> = {
  "query by key": "SELECT * FROM items WHERE id = $1",
  "query by index": OF_OWNER.replace("$1", "$1 / 10"),
  "query of a join":
    "SELECT title, name FROM items i JOIN owners o ON o.id = owner WHERE i.id = $1",
  "query of a range": "SELECT id FROM items WHERE id BETWEEN $1 AND $1 + 9 ORDER BY id",
  "query of the last ten": "SELECT id FROM items WHERE id <> $1 ORDER BY id DESC LIMIT 10",
  "query of every row": "SELECT count(*) AS n, sum(score) AS total FROM items WHERE id <> $1",
};

async function calls(run: Run, client: Client): Promise<void> {
  const { size } = run, some = (round: number) => draw(0, round, size);
  fill(client, size);
  await time(run, "table.get", (round) => client.get(some(round)));
  for (const [metric, text] of Object.entries(QUERIES)) {
    const query = client.query(text);
    await time(run, metric, (round) => query(some(round)));
  }
  const open = client.open(OF_OWNER);
  await time(run, "live: open and close", (round) => open(Math.floor(some(round) / 10)));
  await timeReaders(run, client, OF_OWNER.replace("$1", "0"), 3, (rows) => rows);

  const insert = client.exec("INSERT INTO items VALUES ($1, 0, 0, 'new')");
  const remove = client.exec("DELETE FROM items WHERE id = $1");
  const update = client.exec("UPDATE items SET score = score + 1 WHERE id = $1");
  const fresh = (round: number) => size + round, forget = (round: number) => remove(fresh(round));
  const item = (id: number) => ({ id, owner: 0, score: 0, title: "new" });
  await time(run, "table.insert", (round) => (client.insert(item(fresh(round))), 1), forget);
  await time(run, "table.update", (round) => client.update(some(round), round));
  await time(run, "exec INSERT", (round) => insert(fresh(round)), forget);
  await time(run, "exec UPDATE", (round) => update(some(round)));
  await time(run, "exec DELETE", (round) => remove(some(round)), (round) => insert(some(round)));
}

async function results(run: Run, client: Client): Promise<void> {
  const id = run.size >> 1;
  fill(client, run.size);
  const seen: Seen = (rows) => [rows.length, rows[id]];
  await timeReaders(run, client, "SELECT id, score FROM items ORDER BY id", id, seen);
}

const JOINED = `FROM items i JOIN owners o ON o.id = i.owner JOIN items j ON j.id = o.id`;

/** Each has a text of its own, so each is parsed and planned. */
const FURTHER = [0, 1, 2].flatMap((n) => [
  `SELECT id, title FROM items WHERE score > ${990 - n} ORDER BY id`,
  `SELECT owner, sum(score) AS total FROM items WHERE id > ${n} GROUP BY owner ORDER BY owner`,
  `SELECT id, score FROM items ORDER BY score DESC, id LIMIT ${10 + n}`,
  `SELECT name, max(j.score) AS best ${JOINED} WHERE i.id > ${n} GROUP BY name ORDER BY name`,
  `SELECT name FROM owners o WHERE NOT EXISTS (
     SELECT 1 FROM items WHERE owner = o.id AND score > ${900 + n}) ORDER BY name`,
  `SELECT name, count(i.id) AS n FROM owners o LEFT JOIN items i ON owner = o.id AND score < ${
    500 + n
  }
   GROUP BY name ORDER BY name`,
]);

async function cold(run: Run, open: () => Promise<Client>): Promise<void> {
  const items = Array.from(
    { length: run.size },
    (_, id) => ({ id, owner: id % 100, score: draw(0, id, 1000), title: `item ${id}` }),
  );
  const first = `SELECT i.id, name, j.title ${JOINED} ORDER BY i.id`;
  const client = await run.time("cold start", async () => {
    const client = await open();
    client.script(SCHEMA);
    client.insertAll("owners", items.slice(0, 100).map(({ id }) => ({ id, name: `owner ${id}` })));
    client.insertAll("items", items);
    const rows = client.open(first)();
    run.output.defer(() => run.output.add(rows, 1));
    return client;
  });
  const seconds = FURTHER.map((text) => {
    const start = performance.now(), rows = client.open(text)(), end = performance.now();
    run.output.add(rows, 1);
    return (end - start) / 1000;
  });
  run.record("a further query", "s", seconds);
  run.check("a further query", run.output.value);
}

function workload(
  about: Pick<Workload, "name" | "about" | "sizes" | "targets">,
  measure: (run: Run, open: () => Promise<Client>) => Promise<void>,
): Workload {
  const contender = (open: () => Promise<Client>) => (run: Run) => measure(run, open);
  return {
    ...about,
    seconds: 0.2,
    runtimes: RUNTIMES,
    contenders: { tideline: contender(tideline), sqlite: contender(sqlite) },
    // Node 20 has no SQLite.
    absent: { sqlite: "node" },
  };
}

/** These cost no more on the largest table than the cache explains. */
const flat = (metrics: string[]): Target[] =>
  metrics.map((metric) => ({ metric, against: { size: 10 }, atLeast: 0.25 }));

export default [
  workload({
    name: "calls",
    about: "One call of each kind, on a table of this many rows. A result has ten rows or fewer.",
    sizes: [10, 10_000_000],
    targets: flat([
      ...["table.get", "table.insert", "table.update", "exec INSERT", "exec UPDATE", "exec DELETE"],
      ...["query by key", "query by index", "query of a join", "live: open and close"],
      ...["live: a change", "hook: a change", "stream: a change"],
    ]),
  }, async (run, open) => calls(run, await open())),
  workload({
    name: "results",
    about: "A change to one row of a result of this many, until a reader has the new list.",
    sizes: [10, 100_000],
  }, async (run, open) => results(run, await open())),
  workload({
    name: "cold",
    about: "Importing, opening, 1,000 rows and a three-way join; then 18 queries of other texts.",
    sizes: [1000],
    targets: [{ metric: "cold start", atMost: 0.25 }, { metric: "a further query", atMost: 0.002 }],
  }, cold),
];
