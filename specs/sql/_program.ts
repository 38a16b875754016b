/** A worker's program: queries by `sql()` over tables that go through a series of states. */
import { integers } from "../../data/weights/algebra.ts";
import { Input, type Worker } from "../../mod.ts";
import { loadParser, sql } from "../../sql/mod.ts";
import { consolidate } from "../../trace/mod.ts";
import { TABLES, VIEWS } from "./histories.ts";

export interface Script {
  readonly queries: readonly string[];
  /** The rows of each table, commit by commit. */
  readonly states: readonly Record<string, object[]>[];
}

export const COLUMNS = { ...TABLES, ...VIEWS };

/** On worker 0, it gives each query's rows after each commit. */
export default async function (worker: Worker, input: Script | string): Promise<unknown[][][][]> {
  const { queries, states }: Script = typeof input === "string"
    ? JSON.parse(await Deno.readTextFile(input))
    : input;
  await loadParser();
  const { inputs, views } = worker.dataflow((scope) => {
    const inputs = Object.keys(COLUMNS).map((name) => [name, new Input(scope)] as const);
    const tables = Object.fromEntries(
      inputs.map(([name, { collection }]) => [name, { rows: collection, columns: COLUMNS[name] }]),
    );
    return {
      inputs,
      views: queries.map((text) => sql(scope, text, tables, { arrays: true }).view()),
    };
  });
  const results = [];
  for (const [step, state] of states.entries()) {
    for (const [name, input] of inputs) {
      const weighed = (rows: object[], n: number) => rows.map((row): [object, number] => [row, n]);
      consolidate(
        [...weighed(states[step - 1]?.[name] ?? [], -1), ...weighed(state[name], 1)],
        integers,
      )
        .filter((_, i) => (i + step) % worker.peers === worker.index)
        .forEach(([row, weight]) => input.update(row, weight));
    }
    await worker.commitAsync();
    results.push(
      views.map((view) => [...view.entries()].flatMap(([row, n]) => Array(n).fill(row))),
    );
  }
  return results;
}
