import type { Worker } from "../worker.ts";
import { schedulerOf } from "../scheduler/scheduler.ts";
import { locationOf } from "../progress/location.ts";

// How long a worker that only serves its peers blocks before it lets its event loop turn.
const BLOCK_MS = 5;

/**
 * Ends a worker's program: works on until no work is left anywhere in its group, and the programs
 * of all its peers have ended too. Dataflows with open inputs stay incomplete.
 */
export async function finish(worker: Worker): Promise<void> {
  const { router } = schedulerOf(worker);
  while (true) {
    worker.step();
    if (!worker.busy && !router?.transport.congested) {
      const idle = !awaitsOutside(worker);
      if (router ? router.leave(idle) : idle) return;
      if (idle && router?.transport.block?.(BLOCK_MS)) continue;
    }
    await worker.park();
  }
}

function awaitsOutside(worker: Worker): boolean {
  return worker.dataflows.some(({ operators }) =>
    operators.some(({ external, outputs }) =>
      external && outputs.some((port) => !locationOf(port).counts.isEmpty)
    )
  );
}
