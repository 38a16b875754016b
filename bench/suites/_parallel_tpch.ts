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
  // Its own work so far in this step. Making rows is left out.
  let spent = 0;
  const time = <X>(work: () => X): X => {
    const start = performance.now(), result = work();
    spent += performance.now() - start;
    return result;
  };
  const commit = async (metric: string) => {
    meet();
    const start = performance.now();
    await worker.commitAsync();
    (steps[metric] ??= []).push([(spent + performance.now() - start) / 1000, output.value]);
    spent = 0;
  };

  await loadParser();
  const inputs = time(() =>
    worker.dataflow((scope) => {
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
    })
  );
  const inputOf = (row: Row) => isItem(row) ? inputs.lineitem : inputs.orders;
  // The workers take chunks of a range in turn, and step after each.
  const feed = (table: Table<Row>, from: number, count: number, weight: number, to = inputOf) => {
    for (let at = index * CHUNK; at < count; at += peers * CHUNK) {
      const rows = rowsOf(table, from + at, from + Math.min(at + CHUNK, count));
      time(() => {
        for (const row of rows) to(row).update(row, weight);
        worker.step();
      });
    }
  };
  for (const name of fixed) {
    const file = tableFile(data!, name);
    feed(file, 0, file.rows, 1, () => inputs[name]);
  }
  feed(sold, 0, sold.rows, 1);
  await commit("load");
  const [batch] = task.batches;
  for (let round = 0; round < task.rounds[0]; round++) {
    feed(sold, round * batch, batch, -1);
    feed(sold, sold.rows + round * batch, batch, 1);
    await commit(changes(batch));
  }
  return steps;
}
