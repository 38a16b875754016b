/** What each worker runs for a query of TPC-H: `sql` over inputs, and an equal share of the rows. */
import { Input, type Worker } from "@tideline/dataflow";
import { loadParser, sql } from "@tideline/dataflow/sql";
import { COLUMNS } from "../../specs/sql/tpch_queries.ts";
import { Digest } from "../harness/digest.ts";
import type { Settings } from "../harness/run.ts";
import { CHUNK, rowsOf, type Table } from "../harness/window.ts";
import { changes } from "../harness/workload.ts";
import type { Steps } from "./_parallel.ts";
import {
  comparable,
  fixedTables,
  isItem,
  type Row,
  sales,
  tableFile,
  TEXTS,
} from "./_tpch_rows.ts";

export interface QueryTask extends Settings {
  readonly workload: string;
  readonly rounds: readonly number[];
  /** Counts arrivals. A `Barrier` would run the dataflow while it waited, and that is not timed. */
  readonly arrivals: Int32Array;
}

export default async function (worker: Worker, task: QueryTask): Promise<Steps> {
  const { index, peers } = worker, { arrivals, data } = task, text = TEXTS[task.workload];
  const fixed = fixedTables([text]), sold = sales(data!), output = new Digest(), steps: Steps = {};
  let meetings = 0;
  const meet = () => {
    const all = peers * ++meetings;
    Atomics.add(arrivals, 0, 1);
    Atomics.notify(arrivals, 0);
    for (let count; (count = Atomics.load(arrivals, 0)) < all;) Atomics.wait(arrivals, 0, count);
  };
  const timeCommit = async (metric: string, feed: () => void, earlier = 0) => {
    meet();
    const start = performance.now();
    feed();
    await worker.commitAsync();
    (steps[metric] ??= []).push([(earlier + performance.now() - start) / 1000, output.value]);
  };

  await loadParser();
  let start = performance.now();
  const inputs = worker.dataflow((scope) => {
    const names = [...fixed, "orders", "lineitem"];
    const inputs = Object.fromEntries(names.map((name) => [name, new Input<Row>(scope)]));
    const tables = names.map((
      name,
    ) => [name, { rows: inputs[name].collection, columns: Object.fromEntries(COLUMNS[name]) }]);
    sql<unknown[]>(scope, text, Object.fromEntries(tables), { arrays: true })
      .view().subscribe((changes) =>
        output.defer(() => {
          for (const [row, weight] of changes) output.add(row.map(comparable), weight);
        })
      );
    return inputs;
  });
  const sell = (rows: Row[], weight: number) => {
    for (const row of rows) (isItem(row) ? inputs.lineitem : inputs.orders).update(row, weight);
  };
  const load = (table: Table<Row>, feed: (rows: Row[]) => void) => {
    for (let from = index * CHUNK; from < table.rows; from += peers * CHUNK) {
      const paused = performance.now(),
        rows = rowsOf(table, from, Math.min(from + CHUNK, table.rows));
      start += performance.now() - paused;
      feed(rows);
      worker.step();
    }
  };
  for (const name of fixed) {
    const paused = performance.now(), file = tableFile(data!, name);
    start += performance.now() - paused;
    load(file, (rows) => rows.forEach((row) => inputs[name].insert(row)));
  }
  load(sold, (rows) => sell(rows, 1));
  await timeCommit("load", () => {}, performance.now() - start);

  const [batch] = task.batches, share = batch / peers;
  for (let round = 0; round < task.rounds[0]; round++) {
    const from = round * batch + index * share;
    const [old, fresh] = [from, sold.rows + from].map((at) => rowsOf(sold, at, at + share));
    await timeCommit(changes(batch), () => {
      for (let at = 0; at < share; at += CHUNK) {
        sell(old.slice(at, at + CHUNK), -1);
        sell(fresh.slice(at, at + CHUNK), 1);
        worker.step();
      }
    });
  }
  return steps;
}
