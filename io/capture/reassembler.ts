import { type Minimal, sameFrontier } from "../../lattice/minimal.ts";
import type { Updates } from "../../trace/updates.ts";
import { checkStatement, Ledger } from "./ledger.ts";
import {
  type CaptureMessage,
  type Domains,
  frontierOf,
  requireMessage,
  withDefaults,
} from "./message.ts";
import type { ReplayOptions } from "./replay.ts";
import { admit, Repeats } from "./repeats.ts";

/** @internal A stretch of time that has become complete. */
export interface Interval<D, T, W> {
  /** Each of its updates once, in batches. */
  readonly updates: readonly Updates<D, T, W>[];
  /** The frontier where it ends, and where the next starts. */
  readonly upper: readonly T[];
}

/**
 * Puts the messages of a capture in order, with no dataflow. Its memory follows the updates and
 * statements that have come early.
 */
export class Reassembler<D, T = number, W = number> {
  readonly #domains: Required<Domains<T, W>>;
  readonly #ledger: Ledger<T>;
  readonly #repeats: Repeats<D, T, W>;
  #frontier: Minimal<T>;

  /** Starts with nothing released. */
  constructor(options: ReplayOptions<T, W> & Domains<T, W> = {}) {
    const { lattice } = this.#domains = withDefaults(options);
    this.#frontier = frontierOf(lattice, options.from);
    this.#ledger = new Ledger(lattice, this.#frontier);
    this.#repeats = new Repeats(lattice);
  }

  /** The least times that have not been released. */
  get frontier(): readonly T[] {
    return this.#frontier;
  }

  /** Whether a statement has come whose updates, or whose predecessors, have not. */
  get hasGap(): boolean {
    return this.#ledger.hasGap;
  }

  /** Takes a message, and returns the interval that it completes, if any. */
  push(message: CaptureMessage<D, T, W>): Interval<D, T, W> | undefined {
    requireMessage(message);
    const { lattice } = this.#domains;
    if (message.kind === "progress") this.#ledger.state(checkStatement(lattice, message));
    else {
      for (const part of admit(this.#domains, message.updates, this.#frontier)) {
        this.#ledger.arrived(part.times[0], this.#repeats.add(part)?.length ?? 0);
      }
    }
    const upper = this.#ledger.frontier();
    if (sameFrontier(lattice, upper, this.#frontier)) return undefined;
    this.#frontier = upper;
    return { updates: this.#repeats.take(upper), upper };
  }
}
