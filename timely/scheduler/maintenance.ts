/** Work that no result waits for, such as merging batches. */
export interface MaintenanceTask {
  /** Whether it is waiting in a queue; only `Maintenance` sets it. */
  queued: boolean;
  /** Does about `fuel` rows of work, and returns how much it did: 0 when none is left. */
  tidy(fuel: number): number;
  /** The same, but only work that later input would have to pay for. */
  tidyDue(fuel: number): number;
}

// Tasks run in slices of this many rows, so that most small commits pay nothing.
const SLICE = 8192;
// What looking at a task costs.
const VISIT = 16;

/** A worker's queue of tasks, paid for in proportion to its other work. */
export class Maintenance {
  #queue: MaintenanceTask[] = [];
  #next: MaintenanceTask[] = [];
  #credit = 0;

  /** Queues a task, unless it is queued. */
  add(task: MaintenanceTask): void {
    if (task.queued) return;
    task.queued = true;
    this.#next.push(task);
  }

  /** Does a little of the work that is due, at no charge. Returns whether there was any. */
  fillWait(): boolean {
    return this.#queue.some(tidyALittle) || this.#next.some(tidyALittle);
  }

  /** Adds `fuel` and spends it on tasks in turn, until `spend` says to pause. */
  run(fuel: number, spend: (work: number) => boolean): void {
    this.#credit += fuel;
    if (this.#credit < SLICE) return;
    // A task that queues itself again waits for a later run.
    if (this.#queue.length === 0) [this.#queue, this.#next] = [this.#next, this.#queue];
    for (let task = this.#queue.pop(); task; task = this.#queue.pop()) {
      task.queued = false;
      for (let work = 1; work > 0;) {
        work = task.tidy(SLICE);
        const paused = spend(work + VISIT);
        if ((this.#credit -= work + VISIT) > 0 && !paused) continue;
        if (work > 0) this.add(task);
        this.#credit = 0;
        return;
      }
    }
    this.#credit = 0;
  }
}

function tidyALittle(task: MaintenanceTask): boolean {
  return task.tidyDue(SLICE / 2) > 0;
}
