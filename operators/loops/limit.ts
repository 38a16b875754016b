/**
 * Tells a loop with no fixed point from a long one, by counts alone.
 *
 * A loop that ends is as long as its data is large, and works in proportion to the rows that come
 * round. One that does not end runs on with little data, or rereads a history that grows each round,
 * or builds ever larger rows. So past the first rounds of one outermost time, rounds and work each
 * have an allowance: a fixed part, and a part that grows with the rows that the dataflow then held.
 *
 * @module
 */

import { valueAt } from "../../data/columns/tuples.ts";
import { lengthOf } from "../../timely/builders/ports.ts";
import { type Dataflow, graphOf } from "../../timely/graph/dataflow.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { sizeOf } from "../../data/size.ts";
import { Updates } from "../../trace/updates.ts";
import { Import } from "../arranged/import.ts";

const LAST_ROUND = 1_000_000, FREE_ROUNDS = 256;
const ROUNDS = 110_000, ROUNDS_PER_ROW = 2;
// Work is in rows handled. Data may explain a visit to each row for each row, up to a limit.
const WORK = 15_000_000, WORK_PER_CHANGE = 200, MOST_FOR_DATA = 100_000_000;
// A row's growth counts as work, once it is this large.
const LARGE_ROW = 2048, BYTES_PER_WORK = 8;

// How many changes have come round the loops of each dataflow.
const changes = /* @__PURE__ */ new WeakMap<Dataflow, { count: number }>();

/** The limits of one variable. */
export class LoopLimit<T> {
  readonly #scope: Scope<T>;
  readonly #changes: { count: number };
  #root: unknown = undefined;
  #round = -1;
  // The rounds in which something came round, at the latest outermost time.
  #turns = 0;
  // From the end of the free rounds on: the allowances, and the size of a row that has not grown.
  #maxTurns = 0;
  #maxWork = 0;
  #rowSize = 0;

  constructor(scope: Scope<T>) {
    const { dataflow } = this.#scope = scope;
    if (!changes.has(dataflow)) changes.set(dataflow, { count: 0 });
    this.#changes = changes.get(dataflow)!;
  }

  /** Throws if a record may not come round at `time`, which is in `round`. */
  check(round: number, time: T): void {
    const scope = this.#scope, { dataflow } = scope, { maxRounds } = dataflow.worker.options;
    const last = maxRounds ?? LAST_ROUND;
    if (round >= last) throw runaway(last, "the worker's maxRounds sets this limit");
    if (maxRounds !== undefined || round === this.#round) return;
    this.#round = round;
    const root = scope.rootTime(time);
    if (this.#turns === 0 || graphOf(dataflow).root.lattice.compare(root, this.#root) > 0) {
      [this.#root, this.#turns] = [root, 0];
    }
    if (++this.#turns < FREE_ROUNDS) return;
    const work = graphOf(dataflow).loopWork - WORK_PER_CHANGE * this.#changes.count;
    if (this.#turns === FREE_ROUNDS) {
      const rows = rowsOf(dataflow) * dataflow.worker.peers;
      this.#maxTurns = ROUNDS + ROUNDS_PER_ROW * rows;
      this.#maxWork = work + WORK + Math.min(rows * rows, MOST_FOR_DATA);
      this.#rowSize = 0;
    }
    // The turns of an inner loop add up over the outer's, so its round must be late too.
    if (
      Math.min(round, this.#turns) <= this.#maxTurns &&
      (round < FREE_ROUNDS || work <= this.#maxWork)
    ) return;
    throw runaway(round, "more than its data explains; the worker's maxRounds lifts this limit");
  }

  /** Counts a message that comes round. */
  count(message: unknown): void {
    this.#changes.count += lengthOf(message);
    if (this.#turns < FREE_ROUNDS || !(message instanceof Updates)) return;
    const { length, keys, vals } = message;
    const size = sizeOf(valueAt(keys, 0)) + (vals ? sizeOf(valueAt(vals, 0)) : 0);
    this.#rowSize ||= Math.max(size, LARGE_ROW);
    if (size > this.#rowSize) this.#maxWork -= length * (size - this.#rowSize) / BYTES_PER_WORK;
  }
}

function runaway(rounds: number, note: string): RangeError {
  return new RangeError(`The loop has no fixed point after ${rounds} rounds (${note})`);
}

function rowsOf({ operators }: Dataflow): number {
  const sources = operators.flatMap((op) => op instanceof Import ? op.origin?.operator ?? [] : []);
  return [...operators, ...sources].reduce((sum, { rows }) => sum + rows, 0);
}
