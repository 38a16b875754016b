/** Runs pgbench while followers are killed, their connections cut and the server restarted. */
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import fc from "fast-check";
import { proxy, run, until } from "../../adapters/postgres/_testing.ts";
import { ThrowawayPostgres } from "../../examples/common/postgres.ts";

export const PROGRAM = fileURLToPath(new URL("./_follower.ts", import.meta.url));

const total = (column, table) => `(SELECT coalesce(sum(${column}), 0) FROM pgbench_${table})`;
const QUERIES = [
  `SELECT ${total("abalance", "accounts")}, ${total("tbalance", "tellers")},
     ${total("bbalance", "branches")}, ${total("delta", "history")}`,
  "SELECT aid, abalance FROM pgbench_accounts WHERE abalance <> 0 ORDER BY aid",
  "SELECT tid, tbalance, bbalance FROM pgbench_tellers JOIN pgbench_branches USING (bid) ORDER BY tid",
  `SELECT tid, count(*), sum(abalance), max(mtime)::text
   FROM pgbench_history JOIN pgbench_accounts USING (aid) GROUP BY tid ORDER BY tid`,
];

class Follower {
  states = 0;
  loads = 0;
  #child;
  #closed;
  #answer;

  constructor(readonly command, readonly settings) {
    this.#start();
  }

  async kill() {
    assert.equal(this.#child.exitCode, null, "A follower has failed");
    this[Symbol.dispose]();
    await this.#closed;
    this.#start();
  }

  async finish() {
    this.#child.stdin.end("\n");
    assert.deepEqual(await this.#closed, [0, null], "A follower has failed");
    return this.#answer;
  }

  [Symbol.dispose]() {
    if (this.#child.exitCode === null) this.#child.kill("SIGKILL");
  }

  #start() {
    const env = {
      ...process.env,
      FOLLOWER: JSON.stringify({ ...this.settings, queries: QUERIES }),
    };
    const [program, ...args] = this.command;
    this.#child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
    this.#closed = once(this.#child, "close");
    createInterface(this.#child.stdout).on("line", (line) => {
      if (line === "state") this.states++;
      else if (line === "load") this.loads++;
      else this.#answer = JSON.parse(line);
    });
  }
}

/** `followers` are commands that run `PROGRAM`; every second one, from the first, is durable. */
export async function torment({ rounds, seed, followers: commands }) {
  using server = await ThrowawayPostgres.start();
  const { url } = server, stop = new AbortController(), { signal } = stop;
  const pgbench = (...args) =>
    promisify(execFile)(server.program("pgbench"), [...args, url], { signal });
  await pgbench("-i");
  await run(url, "ALTER TABLE pgbench_history REPLICA IDENTITY FULL");
  using way = await proxy(url), stack = new DisposableStack();
  stack.defer(() => stop.abort());
  const followers = commands.map((command, i) => {
    const durable = i % 2 === 0 ? { path: `${server.folder}/${i}.db`, slot: `slot_${i}` } : {};
    return stack.use(new Follower(command, { url: way.url, ...durable }));
  });
  const workload = (async () => {
    while (!signal.aborted) {
      await pgbench("-nc", "4", "-R", "300", "-T", "9999").catch(() => sleep(50));
    }
  })();
  const allMove = () => {
    const before = followers.map(({ states }) => states);
    return until(() => followers.every(({ states }, i) => states > before[i] + 5), 60);
  };
  const faults = {
    kill: () => Promise.all(followers.map((follower) => follower.kill())),
    cut: way.cut,
    restart: () => server.control("restart", "-m", "fast"),
    crash: () => server.control("restart", "-m", "immediate"),
  };
  const names = Object.keys(faults);
  // Each round has every fault, in any order, and most fall while the followers recover from the last.
  const round = fc.tuple(
    fc.shuffledSubarray(names, { minLength: names.length }),
    fc.array(fc.noBias(fc.nat(1200)), { minLength: names.length }),
  );
  await allMove();
  for (const [order, pauses] of fc.sample(round, { seed, numRuns: rounds })) {
    for (const [i, name] of order.entries()) await sleep(pauses[i]).then(faults[name]);
    await allMove();
  }
  stop.abort();
  await workload;
  const busy = "SELECT FROM pg_stat_activity WHERE application_name = 'pgbench'";
  await until(async () => (await run(url, busy)).length === 0);
  const texts = (rows) => rows.map((row) => row.map(String)), expected = [];
  for (const query of QUERIES) expected.push(texts(await run(url, query)));
  for (const [i, follower] of followers.entries()) {
    assert.deepEqual((await follower.finish()).map(texts), expected);
    if (i % 2 === 0) assert.equal(follower.loads, 1, "A durable follower has loaded again");
  }
  assert.deepEqual(await run(url, "SELECT FROM pg_replication_slots WHERE temporary"), []);
  const [[transactions]] = await run(url, "SELECT count(*)::int FROM pgbench_history");
  return { transactions, followers: followers.map(({ states, loads }) => ({ states, loads })) };
}
