/**
 * A commit advances the inputs, which seals what was written to them, and then works until every
 * dataflow has reached that time. Between the two, a write-ahead hook may store the sealed writes.
 *
 * Invariant: with such a hook, nothing runs between the seal and the end of its write. If that fails,
 * every write that no earlier commit sealed is dropped, and the commit's time is an empty one.
 *
 * @module
 */

import type { Scheduler } from "./scheduler.ts";

// The work of a commit that is large, and the part of its maintenance that is left for its end.
const LARGE = 1 << 14, SHARE_AFTER_WAITS = 1 / 16;

// What became of the writes that some waiting commits share.
interface Outcome {
  time?: number;
  failure?: { readonly error: unknown };
}

/** Makes the commits of one worker. */
export class Commits {
  readonly #scheduler: Scheduler;
  // With a hook: the asynchronous commit under way, and the writes that wait for the next.
  #turn: Promise<unknown> | undefined = undefined;
  #unsealed: Outcome | undefined = undefined;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** Throws unless `commit` could be called now. */
  requireReady(action: string): void {
    const scheduler = this.#scheduler;
    scheduler.requireIdle(action);
    if (scheduler.router) {
      throw new Error(
        `Cannot ${action}: a worker with peers must use commitAsync or transactionAsync`,
      );
    }
    this.#requireWritten(action);
  }

  /** The first half of a commit, for those who step it themselves. Returns the time to reach. */
  begin(): number {
    this.#scheduler.requireIdle("commit");
    this.#requireWritten("commit");
    const time = this.#seal(), { writeAhead } = this.#scheduler;
    if (writeAhead === undefined) return time;
    try {
      writeAhead.write();
    } catch (error) {
      throw this.#failed(time, error);
    }
    if (this.#unsealed) this.#unsealed.time = time;
    this.#unsealed = undefined;
    return time;
  }

  /** See `Worker.commit`. */
  commit(): void {
    this.requireReady("commit");
    const scheduler = this.#scheduler, spare = !scheduler.touched, time = this.begin();
    do {
      if (!scheduler.work(Infinity) && !scheduler.hasReached(time)) {
        scheduler.report(scheduler.heldBack(time));
        break;
      }
    } while (!scheduler.hasReached(time));
    scheduler.finish(spare);
  }

  /** See `Worker.commitAsync`. */
  async commitAsync(signal?: AbortSignal): Promise<void> {
    const scheduler = this.#scheduler;
    scheduler.requireIdle("commit");
    signal?.throwIfAborted();
    if (scheduler.writeAhead || this.#turn) return await this.#commitInTurn(signal);
    await this.#reach(undefined, !scheduler.touched, signal);
  }

  #seal(): number {
    const scheduler = this.#scheduler, { latest, router } = scheduler;
    return scheduler.advanceInputs(Math.max(latest, router?.beginCommit() ?? 0) + 1);
  }

  #requireWritten(action: string): void {
    if (!this.#scheduler.writing) return;
    throw new Error(`Cannot ${action}: an asynchronous commit is still being written`);
  }

  // Later writes may rest on those that failed, so they go too, and their commits fail.
  #failed(time: number, error: unknown): unknown {
    this.#scheduler.discard(time);
    if (this.#unsealed) this.#unsealed.failure = { error };
    this.#unsealed = undefined;
    return error;
  }

  async #commitInTurn(signal?: AbortSignal): Promise<void> {
    const outcome = this.#unsealed ??= {};
    while (this.#turn && outcome.time === undefined && !outcome.failure) await this.#turn;
    if (outcome.failure) throw outcome.failure.error;
    this.#scheduler.requireIdle("commit");
    signal?.throwIfAborted();
    if (outcome.time !== undefined) return await this.#reach(outcome.time, false, signal);
    const commit = this.#writeAndReach(outcome, signal);
    const end = () => void (this.#turn = undefined);
    this.#turn = commit.then(end, end);
    await commit;
  }

  async #writeAndReach(outcome: Outcome, signal?: AbortSignal): Promise<void> {
    const scheduler = this.#scheduler, spare = !scheduler.touched, time = this.#seal();
    this.#unsealed = undefined;
    scheduler.writing = true;
    try {
      await scheduler.writeAhead?.writeAsync();
    } catch (error) {
      outcome.failure = { error };
      throw this.#failed(time, error);
    } finally {
      scheduler.writing = false;
      scheduler.unpark();
    }
    scheduler.requireIdle("commit");
    await this.#reach(outcome.time = time, spare, signal);
  }

  // Works until `time` is complete. Without one, it first seals what has been written.
  async #reach(time: number | undefined, spare: boolean, signal?: AbortSignal): Promise<void> {
    const scheduler = this.#scheduler, { router, pacer, lastFailure } = scheduler;
    scheduler.waiting++;
    try {
      time ??= this.#seal();
      while (true) {
        const { left } = pacer;
        if (left <= 0) await pacer.yield();
        else {
          // With peers it is the worker's time, since one of them may move the commit further.
          scheduler.work(left, router ? scheduler.time : time);
          if (router) time = scheduler.time;
          if (scheduler.hasReached(time)) break;
          if (scheduler.busy || (this.#isLarge && scheduler.maintenance.fillWait())) continue;
          if (router?.transport.block?.(left)) continue;
          const stuck = router ? router.heldBack(time) : scheduler.heldBack(time, true);
          if (stuck && !scheduler.writing) {
            scheduler.report(stuck);
            break;
          }
          await scheduler.park(signal);
        }
        // Some views may have changed already, and their listeners must not wait for another commit.
        if (signal?.aborted) scheduler.settle();
        signal?.throwIfAborted();
        scheduler.requireIdle("commit");
      }
    } finally {
      scheduler.waiting--;
      scheduler.resume();
    }
    // Another commit, made during the wait, may have been the one to meet the failure.
    if (scheduler.lastFailure !== lastFailure) scheduler.report(scheduler.lastFailure);
    scheduler.finish(spare, this.#isLarge ? SHARE_AFTER_WAITS : 1);
  }

  // A large commit does maintenance while it waits for peers, so that less holds them up afterwards.
  get #isLarge(): boolean {
    const { router, paidFor, budget } = this.#scheduler;
    return router !== undefined && budget.spent - paidFor > LARGE;
  }
}
