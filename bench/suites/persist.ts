/**
 * A durable table, against `node:sqlite` with a write-ahead log and `synchronous=FULL`. SQLite has
 * typed columns, an integer primary key and prepared statements, and its commits do not also keep
 * the table in memory, as ours do. Both make the same commits, and are then read back and compared.
 */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { KeyedInput, Worker } from "@tideline/dataflow";
import { persist } from "@tideline/dataflow/io";
import { Digest } from "../harness/digest.ts";
import type { Run } from "../harness/run.ts";
import { rowsOf } from "../harness/window.ts";
import type { Workload } from "../harness/workload.ts";
import { type Order, orderRows } from "./_tables.ts";

type Orders = KeyedInput<number, Order>;

interface Storage {
  /** Opens or creates a file. Each call of `commit` sets some rows, durably and atomically. */
  write(path: string): Promise<{ commit(rows: Order[]): void } & Disposable>;
  /** Puts the rows of a file in `orders`, and commits. */
  read(path: string, worker: Worker, orders: Orders): Promise<void> | void;
}

const tideline: Storage = {
  async write(path) {
    const worker = new Worker(), orders: Orders = worker.dataflow((scope) => new KeyedInput(scope));
    await persist(worker, path, { orders });
    return {
      commit(rows) {
        for (const row of rows) orders.set(row.id, row);
        worker.commit();
      },
      [Symbol.dispose]: () => worker.dispose(),
    };
  },
  async read(path, worker, orders) {
    (await persist(worker, path, { orders })).dispose();
  },
};

const sqlite: Storage = {
  write(path) {
    const db = new DatabaseSync(path);
    db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
      CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER, status TEXT)`);
    const set = db.prepare("INSERT OR REPLACE INTO orders VALUES (?, ?, ?, ?)");
    const begin = db.prepare("BEGIN"), end = db.prepare("COMMIT");
    return Promise.resolve({
      commit(rows) {
        if (rows.length > 1) begin.run();
        for (const { id, customer, amount, status } of rows) set.run(id, customer, amount, status);
        if (rows.length > 1) end.run();
      },
      [Symbol.dispose]: () => db.close(),
    });
  },
  read(path, worker, orders) {
    const db = new DatabaseSync(path), select = db.prepare("SELECT * FROM orders");
    // Arrays, all at once, are a third of the cost of objects or of `iterate`.
    (select as unknown as { setReturnArrays(on: boolean): void }).setReturnArrays(true);
    for (const row of select.all() as unknown as [number, string, number, string][]) {
      orders.set(row[0], { id: row[0], customer: row[1], amount: row[2], status: row[3] });
    }
    worker.commit();
    db.close();
  },
};

/** Reads a file into a new table, and shows `see` its rows. */
async function open(storage: Storage, path: string, see?: (row: unknown, weight: number) => void) {
  using worker = new Worker();
  const orders = worker.dataflow((scope) => {
    const orders: Orders = new KeyedInput(scope);
    orders.collection.stream.listen((_time, updates) => {
      if (see) { for (const [row, , weight] of updates) see(row, weight); }
    });
    return orders;
  });
  await storage.read(path, worker, orders);
}

async function check(run: Run, label: string, storage: Storage, path: string): Promise<void> {
  const digest = new Digest();
  await open(storage, path, (row, weight) => digest.add(row, weight));
  run.check(label, digest.value);
}

async function measure(run: Run, storage: Storage): Promise<void> {
  const [table] = orderRows(run), folder = await mkdtemp(join(tmpdir(), "tideline-bench-"));
  try {
    // New keys in order suit SQLite best: a commit then changes the fewest pages.
    for (const rows of [1, 1000]) {
      const path = join(folder, `${rows}`), samples = [];
      {
        using file = await storage.write(path);
        for (let i = 0; i < run.size / Math.max(rows, 250); i++) {
          const commit = rowsOf(table, i * rows, (i + 1) * rows), start = performance.now();
          file.commit(commit);
          samples.push((performance.now() - start) / 1000);
        }
      }
      run.record(`commit ${rows}`, "s", samples);
      if (rows > 1) await run.rounds("open", () => open(storage, path));
      await check(run, `after commits of ${rows}`, storage, path);
    }
  } finally {
    await rm(folder, { recursive: true });
  }
}

export default [{
  name: "table",
  about: "Commits 1 and 1,000 object rows durably, and opens the table that the latter leave.",
  sizes: [1_000_000],
  seconds: 3,
  contenders: { tideline: (run) => measure(run, tideline), sqlite: (run) => measure(run, sqlite) },
  targets: [
    { metric: "commit 1", against: "sqlite", atLeast: 1 },
    { metric: "commit 1000", against: "sqlite", atLeast: 2 },
    { metric: "open", against: "sqlite", atLeast: 3 },
  ],
}] satisfies Workload[];
