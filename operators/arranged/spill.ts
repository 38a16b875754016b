import { show } from "../../data/values/mod.ts";
import type { Dataflow } from "../../timely/graph/dataflow.ts";
import { entryOf } from "../../timely/graph/operator.ts";
import type { Worker } from "../../timely/worker.ts";
import { schedulerOf } from "../../timely/scheduler/scheduler.ts";
import { Pager } from "../../trace/paging/pager.ts";
import type { PageStore, SpillStats } from "../../trace/paging/store.ts";
import { Import } from "./import.ts";
import { TraceWriter } from "./trace_writer.ts";
import type { OutputLocation } from "../../timely/progress/location.ts";
import type { ScheduleEntry } from "../../timely/graph/schedule_entry.ts";

/** Settings of a {@linkcode Spill}. */
export interface SpillOptions {
  /** The bytes of stored rows that each worker keeps in memory. */
  readonly memory: number;
  /** Makes the store of one worker, which disposes of it. */
  readonly store: () => PageStore;
}

/** A memory budget, for a worker's `spill` option. `spillToDisk` makes the usual one. */
export class Spill {
  readonly #options: SpillOptions;
  readonly #stats: SpillStats = {
    residentBytes: 0,
    peakResidentBytes: 0,
    stateBytes: 0,
    storedBytes: 0,
    pagesWritten: 0,
    rowsWritten: 0,
    bytesWritten: 0,
    pagesRead: 0,
  };

  /** Checks the settings. Nothing is stored until a worker uses them. */
  constructor({ memory, store }: SpillOptions) {
    if (typeof memory !== "number" || !(memory >= 0)) {
      throw new RangeError(`Cannot set a memory budget: ${show(memory)} is not a number of bytes`);
    }
    this.#options = { memory, store };
  }

  /** The figures as of now, summed over the workers that it was given to. */
  get stats(): SpillStats {
    return { ...this.#stats };
  }

  /** Called by each worker that it is given to. */
  open(worker: Worker): Disposable {
    const { memory, store } = this.#options;
    return new Pager(memory, store(), this.#stats, {
      get stepping() {
        return schedulerOf(worker).stepping;
      },
      grace: () => grace(worker),
      report: (error) => schedulerOf(worker).report(error),
    });
  }
}

// An operator has batches between its runs only while it is paused or they wait at its input.
function grace(worker: Worker): (() => boolean) | undefined {
  let working = worker.dataflows.flatMap(usersIn).filter(isAtWork);
  // An import has yet to hand its batches on, to operators that may be at rest now.
  if (working.some(({ operator }) => operator instanceof Import)) return undefined;
  return () => (working = working.filter(isAtWork)).length === 0;
}

function isAtWork({ retired, activated, inputs }: ScheduleEntry): boolean {
  return !retired && (activated || inputs.some((input) => input.queued > 0));
}

const users = new WeakMap<Dataflow, ScheduleEntry[]>();

function usersIn(dataflow: Dataflow): ScheduleEntry[] {
  const found = users.get(dataflow) ??
    dataflow.operators.map(entryOf).filter(({ operator, inputs }) =>
      operator instanceof Import ||
      inputs.some(({ links }) => links.some(({ from }) => carriesBatches(from)))
    );
  users.set(dataflow, found);
  return found;
}

function carriesBatches(port: OutputLocation<unknown, unknown>): boolean {
  return port.operator instanceof Import ||
    port.schedule.parts.some((part) => part instanceof TraceWriter && part.output === port);
}
