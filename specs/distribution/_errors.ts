/** Rows and groups that fail on one worker and recover on another. Any number of workers must agree. */
import { type DataflowError, Input, type Worker } from "../../mod.ts";

function inverse(n: number): number {
  if (n === 0) throw Object.assign(new RangeError("division by zero"), { code: "22012" });
  return 12 / n;
}

// The changes of each commit. The last worker makes the insertions, and the first the removals.
const COMMITS = [[[1, 1], [2, 1]], [[0, 1], [3, 1]], [[0, -1]], [[9, -1]], [[9, 1], [4, 1]], [[
  2,
  -1,
]]];

export default async function errors(worker: Worker) {
  const { input, views } = worker.dataflow((scope) => {
    const input = new Input<number>(scope), rows = input.collection;
    const evens = rows.filter((n) => n > 0 && n < 9).map((n) => [n % 2, n])
      .reduce((key, values) => [[inverse(key || 2 - values.length), 1]]);
    return { input, views: [rows.map(inverse).distinct().view(), evens.view()] };
  });
  const heard: unknown[] = [], states = [], thrown = [];
  views[0].subscribe((changes: unknown[]) => heard.push(changes.sort()));
  for (const changes of COMMITS) {
    for (const [n, weight] of changes) {
      if (worker.index === (weight > 0 ? worker.peers - 1 : 0)) input.update(n, weight);
    }
    thrown.push(await worker.commitAsync().then(() => null, (error) => error.operator));
    states.push(views.map(({ status, error }) => {
      const { operator, row, cause } = error as DataflowError ?? {};
      return error ? [operator, row, (cause as { code?: string }).code ?? "negative"] : status;
    }));
  }
  return { states, thrown, heard };
}
