/** `followPostgres` beside PostgreSQL's own programs. Each contender starts a server of its own. */
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { promisify } from "node:util";
import { followPostgres } from "@tideline/dataflow/postgres";
import { Database } from "@tideline/dataflow/sql";
import { ThrowawayPostgres } from "../../examples/common/postgres.ts";
import type { Run } from "../harness/run.ts";
import type { Workload } from "../harness/workload.ts";

const SETTINGS = ["autovacuum = off", "shared_buffers = 512MB", "max_wal_size = 4GB"];

async function call(server: ThrowawayPostgres, name: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(server.program(name), args)).stdout.trim();
}

function psql(server: ThrowawayPostgres, ...commands: string[]): Promise<string> {
  const each = commands.flatMap((command) => ["-c", command]);
  return call(server, "psql", server.url, "-XAtq", "-v", "ON_ERROR_STOP=1", ...each);
}

async function started(schema: string): Promise<ThrowawayPostgres> {
  const server = await ThrowawayPostgres.start(SETTINGS);
  await psql(server, schema, "VACUUM ANALYZE", "CHECKPOINT");
  return server;
}

/** A query's rows as `psql` prints them. */
function printed(rows: readonly (readonly unknown[])[]): string {
  return rows.map((row) => row.join("|")).join("\n");
}

/** The table that is most of pgbench's data. */
function accounts(size: number): string {
  return `CREATE TABLE accounts (aid int PRIMARY KEY, bid int, abalance int, filler char(84));
    INSERT INTO accounts SELECT n, n / 100000, 0, '' FROM generate_series(1, ${size}) n;`;
}

function orders(size: number): string {
  return `CREATE TABLE orders (id bigint PRIMARY KEY, customer int, status text,
      total numeric(12, 2), placed timestamptz, note text);
    INSERT INTO orders SELECT n, n * 7919::int8 % 100000, ('{new,paid,sent}'::text[])[1 + n % 3],
      n * 31::int8 % 100000 / 100.0, '2024-01-01Z'::timestamptz + n * interval '1.5 s', md5(n::text)
    FROM generate_series(1, ${size}) n`;
}

function load(table: string, schema: (size: number) => string, figures: string): Workload {
  const query = `SELECT count(*), ${figures} FROM ${table}`;
  return {
    name: `load-${table}`,
    about: `From connecting until \`${table}\` can be queried, beside COPY of it to nowhere.`,
    sizes: [1_000_000],
    contenders: {
      async tideline(run) {
        using server = await started(schema(run.size));
        const samples = [];
        for (let round = 0; round < 5; round++) {
          using db = await Database.open();
          const start = performance.now();
          await using _ = await followPostgres(db, { url: server.url, tables: [table] });
          samples.push((performance.now() - start) / 1000);
          run.check("rows", printed(db.query(query, [], { arrays: true })));
        }
        run.record("load", "s", samples);
      },
      async copy(run) {
        using server = await started(schema(run.size));
        await run.rounds("load", () => psql(server, `\\o ${devNull}`, `COPY ${table} TO STDOUT`));
        run.check("rows", await psql(server, query));
      },
    },
    targets: [{ metric: "load", against: "copy", atLeast: 0.5 }],
  };
}

const ACCOUNTS = 100_000;
const BANK = `${accounts(ACCOUNTS)}
  CREATE TABLE tellers (tid int PRIMARY KEY, tbalance int8);
  CREATE TABLE history (id serial PRIMARY KEY, tid int, aid int, delta int, mtime timestamptz);
  INSERT INTO tellers SELECT generate_series(0, 999), 0;
  CREATE FUNCTION transfer(n int8) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    UPDATE accounts SET abalance = abalance + n % 97 WHERE aid = 1 + n * 7919 % ${ACCOUNTS};
    UPDATE tellers SET tbalance = tbalance + n % 97 WHERE tid = n % 1000;
    INSERT INTO history (tid, aid, delta, mtime)
      VALUES (n % 1000, 1 + n * 7919 % ${ACCOUNTS}, n % 97, clock_timestamp());
  END $$;
  CREATE PUBLICATION bank FOR TABLE accounts, tellers, history`;
const TOTALS = `SELECT (SELECT sum(abalance) FROM accounts), (SELECT sum(tbalance) FROM tellers),
  (SELECT count(*) FROM history)`;

function transfers(server: ThrowawayPostgres, count: number): Promise<string> {
  const loop = `FOR n IN 1..${count} LOOP PERFORM transfer(n); COMMIT; END LOOP`;
  return psql(server, `DO $$ BEGIN ${loop}; END $$`, "CHECKPOINT");
}

async function backlog(run: Run, isDurable: boolean): Promise<void> {
  using server = await started(BANK);
  using db = await Database.open({ path: isDurable ? `${server.folder}/copy.db` : undefined });
  const options = { url: server.url, publication: "bank", slot: "bench" };
  await (await followPostgres(db, options)).dispose();
  using totals = db.live(TOTALS, [], { arrays: true });
  await transfers(server, run.size);
  await using _ = await run.time("backlog", async () => {
    const follower = await followPostgres(db, options);
    await follower.caughtUp();
    return follower;
  });
  run.check("totals", printed(totals.snapshot()));
}

async function receive(run: Run): Promise<void> {
  using server = await started(BANK);
  await psql(server, "SELECT pg_create_logical_replication_slot('bench', 'pgoutput')");
  await transfers(server, run.size);
  const end = await psql(server, "SELECT pg_current_wal_flush_lsn()");
  const stream = ["-S", "bench", "-o", "proto_version=1", "-o", "publication_names=bank"];
  const output = ["-f", devNull, "-F", "0", "-E", end];
  await run.time(
    "backlog",
    () => call(server, "pg_recvlogical", "-d", server.url, "--start", ...stream, ...output),
  );
  run.check("totals", await psql(server, TOTALS));
}

/** The system's clock, which the server reads too, in seconds and finer than `Date.now()`. */
function fineClock(): () => number {
  let offset = -Infinity;
  const read = () => {
    // Rounding and pauses only ever make a reading of the offset too low.
    offset = Math.max(offset, Date.now() - performance.now());
    return (performance.now() + offset) / 1000;
  };
  for (const end = read() + 0.05; read() < end;);
  return read;
}

async function latency(run: Run): Promise<void> {
  using server = await started(BANK);
  using db = await Database.open();
  await using follower = await followPostgres(db, { url: server.url, publication: "bank" });
  using totals = db.live(TOTALS, [], { arrays: true });
  using times = db.live<{ at: number }>("SELECT date_part('epoch', mtime) AS at FROM history");
  const clock = fineClock(), delays: number[] = [], script = `${server.folder}/transfer.sql`;
  times.subscribe((changes) => {
    const now = clock();
    for (const [{ at }] of changes) delays.push(now - at);
  });
  writeFileSync(script, "\\set n random(1, 1000000)\nSELECT transfer(:n);\n");
  await call(server, "pgbench", "-n", "-f", script, "-R", "1000", "-t", `${run.size}`, server.url);
  await follower.caughtUp();
  if (delays.length !== run.size || printed(totals.snapshot()) !== await psql(server, TOTALS)) {
    throw new Error("Cannot measure: the follower differs from the server");
  }
  if (delays.some((delay) => delay < 0)) throw new Error("Cannot measure: the clocks disagree");
  run.record("delay", "s", delays);
}

export default [
  load("accounts", accounts, "sum(aid), sum(bid), sum(length(filler))"),
  load(
    "orders",
    orders,
    "sum(customer), min(status), sum(total), sum(ascii(note)), sum(extract(second FROM placed))",
  ),
  {
    name: "backlog",
    about:
      "Applies waiting transactions of three rows to a live query, beside reading them to nowhere.",
    sizes: [100_000],
    contenders: {
      tideline: (run) => backlog(run, false),
      "tideline-durable": (run) => backlog(run, true),
      pg_recvlogical: receive,
    },
    targets: [{ metric: "backlog", against: "pg_recvlogical", atLeast: 0.5 }],
  },
  {
    name: "latency",
    about: "From a transaction's last write until a listener hears of it, at 1,000 a second.",
    sizes: [15_000],
    quickSize: 200,
    contenders: { tideline: latency },
    targets: [{ metric: "delay", statistic: "p99", atMost: 0.01 }],
  },
] satisfies Workload[];
