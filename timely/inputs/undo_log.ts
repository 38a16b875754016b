import { show } from "../../data/values/mod.ts";

/** @internal What a transaction's function may return: anything but a promise. */
export type Synchronous<R> = R extends PromiseLike<unknown> ? never : R;

const ASYNC = "Cannot run a transaction: its function is asynchronous (await first, then write)";

/** How to take back the writes of a worker's open transactions, the innermost last. */
export class UndoLog {
  /** How many transactions are open. */
  depth = 0;
  /** Changes as each begins or ends. An input adds a step at its first write after that. */
  epoch = 0;
  /** Each puts an input back as it was. */
  readonly steps: (() => void)[] = [];

  /** Calls `writes`, and takes back what it wrote if it throws. */
  attempt<R>(writes: () => R): R {
    if (typeof writes !== "function") {
      throw new TypeError(`Cannot run a transaction: ${show(writes)} is not a function`);
    }
    // Refused unstarted, since what it wrote after its first `await` could not be taken back.
    if (Reflect.get(writes, Symbol.toStringTag) === "AsyncFunction") throw new TypeError(ASYNC);
    const { steps } = this, { length } = steps;
    this.depth++;
    this.epoch++;
    try {
      const result = writes();
      if (typeof (result as Partial<PromiseLike<R>>)?.then !== "function") return result;
      throw new TypeError(ASYNC);
    } catch (error) {
      while (steps.length > length) steps.pop()!();
      throw error;
    } finally {
      this.epoch++;
      if (--this.depth === 0) steps.length = 0;
    }
  }
}
