/** What each worker of the `parallel` suite runs: an equal share of a workload of `basics.ts`. */
import type { Worker } from "@tideline/dataflow";
import { Barrier } from "@tideline/dataflow/timely";
import { givenOptions, results } from "../../examples/reach/cluster.ts";
import { type Query, session } from "../engines/tideline.ts";
import { Run, type Settings } from "../harness/run.ts";
import type { Sink, Table } from "../harness/window.ts";
import { changes } from "../harness/workload.ts";
import { graph, orderPairs, orderRows, type Pair, rootedGraph } from "./_tables.ts";
import { bfsQuery, degreesQuery, joinQuery, rowsQuery } from "./basics.ts";

const WORKLOADS = {
  degrees: [graph, degreesQuery],
  join: [orderPairs, joinQuery],
  rows: [orderRows, rowsQuery],
  bfs: [rootedGraph, bfsQuery],
} as const;

export interface Task extends Settings {
  readonly workload: keyof typeof WORKLOADS;
  /** For each batch size. Workers cannot each stop by their own clock, so the number is fixed. */
  readonly rounds: readonly number[];
}

/** For each metric, the seconds and this worker's digest after each of its commits. */
export type Steps = Record<string, [seconds: number, digest: number][]>;

/**
 * Makes this worker's share of some rows, and returns what feeds them. Pairs wait in a typed array:
 * as objects, they would keep the collector busy on a core that another worker needs.
 */
function prepare({ index, peers }: Worker, table: Table<unknown>, from: number, count: number) {
  const first = from + (index + peers - from % peers) % peers;
  const length = Math.max(Math.ceil((from + count - first) / peers), 0);
  const row = (i: number) => table.row(first + i * peers);
  if (!Array.isArray(table.row(0))) {
    const rows = Array.from({ length }, (_, i) => row(i));
    return (input: Sink, weight: number) => rows.forEach((row) => input.update(row, weight));
  }
  const fields = new Int32Array(2 * length);
  for (let i = 0; i < length; i++) [fields[2 * i], fields[2 * i + 1]] = row(i) as Pair;
  return (input: Sink, weight: number) => {
    for (let i = 0; i < fields.length; i += 2) input.update([fields[i], fields[i + 1]], weight);
  };
}

export default async function (worker: Worker, task: Task): Promise<Steps> {
  const run = new Run(task), barrier = new Barrier(worker);
  const [tablesOf, query] = WORKLOADS[task.workload];
  const tables: Table<unknown>[] = tablesOf(run), [table] = tables;
  const steps: Steps = {};
  let inputs: readonly Sink[];
  const timeCommit = async (metric: string, feed: () => void) => {
    if (task.batches[0] > 0) await barrier.wait();
    const start = performance.now();
    feed();
    await worker.commitAsync();
    (steps[metric] ??= []).push([(performance.now() - start) / 1000, run.output.value]);
  };
  const load = (metric: string) => {
    const feeds = tables.map((table) => prepare(worker, table, 0, table.rows));
    return timeCommit(metric, () => {
      ({ inputs } = session(run, tables.length, query as Query<unknown[]>, worker, {
        view: false,
      }));
      feeds.splice(0).forEach((feed, i) => feed(inputs[i], 1));
    });
  };
  const replace = (metric: string, old: number, fresh: number, count: number) => {
    const [remove, insert] = [old, fresh].map((from) => prepare(worker, table, from, count));
    return timeCommit(metric, () => (remove(inputs[0], -1), insert(inputs[0], 1)));
  };

  await load("load");
  let moved = 0;
  for (const [series, batch] of task.batches.entries()) {
    // Each series starts from the rows as loaded.
    const stale = Math.min(moved, table.rows);
    if (stale > 0) await replace("rewind", moved + table.rows - stale, 0, stale);
    for (let round = 0; round < task.rounds[series]; round++) {
      await replace(changes(batch), round * batch, table.rows + round * batch, batch);
    }
    moved = batch * task.rounds[series];
  }
  // Each worker compiles the engine for itself, on the same cores. A second load leaves that out.
  worker.dataflows.at(-1)!.dispose();
  await load("load again");
  return steps;
}

if (import.meta.main) {
  console.log(JSON.stringify(await results(new URL(import.meta.url), givenOptions())));
}
