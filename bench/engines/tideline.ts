/** Tideline through its everyday API, at default settings. */
import { type Collection, Input, Worker } from "@tideline/dataflow";
import type { Run } from "../harness/run.ts";
import { type Session, sliding, type Tables } from "../harness/window.ts";
import type { Workload } from "../harness/workload.ts";

export type Query<Rows extends unknown[]> = (
  ...inputs: { [I in keyof Rows]: Collection<Rows[I]> }
) => Watchable | Watchable[];

interface Watchable {
  view(): { subscribe(listener: (changes: Iterable<readonly [unknown, number]>) => void): unknown };
  inspectBatch(observer: (updates: Iterable<readonly [unknown, unknown, number]>) => void): unknown;
}

export interface Options {
  /** Without a view, output changes are only inspected. The default is to keep one. */
  readonly view?: boolean;
  /** Commits with `commitAsync`. */
  readonly async?: boolean;
}

const arranged = new WeakSet<Run>();

/** `workload` with `tideline-arranged` too: ours, keeping shareable traces where Rust does. */
export function withArranged(workload: Workload): Workload {
  const ours = workload.contenders.tideline as (run: Run) => unknown;
  const both = {
    tideline: ours,
    "tideline-arranged": (run: Run) => (arranged.add(run), ours(run)),
  };
  return { ...workload, contenders: { ...both, ...workload.contenders } };
}

/** A new worker, of the kind that the run's contender asks for. */
export function workerFor(run: Run): Worker {
  if (!arranged.has(run)) return new Worker();
  // A worker with a store keeps no running state, and this one pages nothing out.
  return new Worker({ spill: { open: () => ({ settle() {}, [Symbol.dispose]() {} }) } });
}

/** Sends the changes of `outputs` to the run's digest. */
export function watch(
  run: Run,
  outputs: Watchable | Watchable[],
  { view = true }: Options = {},
): void {
  for (const output of [outputs].flat()) {
    if (view) output.view().subscribe((changes) => run.output.addAll(changes));
    else {
      output.inspectBatch((updates) => {
        for (const [record, , weight] of updates) run.output.add(record, weight);
      });
    }
  }
}

/** Builds `query` over `count` new inputs. */
export function session<Rows extends unknown[]>(
  run: Run,
  count: number,
  query: Query<Rows>,
  worker: Worker = workerFor(run),
  options: Options = {},
): Session {
  const inputs = worker.dataflow((scope) => {
    const inputs = Array.from({ length: count }, () => new Input<unknown>(scope));
    const collections = inputs.map((input) => input.collection);
    watch(run, query(...collections as Parameters<Query<Rows>>), options);
    return inputs;
  });
  return { inputs, commit: options.async ? () => worker.commitAsync() : () => worker.commit() };
}

export function tideline<Rows extends unknown[]>(
  tables: Tables<Rows>,
  query: Query<Rows>,
  options?: Options,
): (run: Run) => Promise<void> {
  return sliding(tables, (run, count) => session(run, count, query, workerFor(run), options));
}
