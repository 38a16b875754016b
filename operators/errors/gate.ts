import { KeyTable } from "../../data/table/key_table.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates } from "../../trace/updates.ts";
import { Producer } from "../running/in_order.ts";
import { addTo } from "./site.ts";
import { ErrorWatch } from "./watch.ts";

class Gate<D, T, W> extends Producer<D, T, W, D, W> {
  readonly #errors = new ErrorWatch<T>(this, (time) => this.visit(time));
  #messages: Updates<D, T, W>[] = [];
  // The net changes since the last time at which no error stood.
  #held = new KeyTable<D, W>();

  constructor(input: Stream<Updates<D, T, W>, T>, readonly weights: Algebra<W>) {
    super(input.scope, "capture");
    this.order.read(input);
  }

  protected absorb(updates: Updates<D, T, W>): void {
    this.#messages.push(updates);
  }

  protected finish(time: T): boolean {
    const held = this.#held, { weights } = this;
    this.#errors.advanceTo(time, true);
    for (const updates of this.#messages.splice(0)) {
      if (!this.#errors.error && held.size === 0) this.stream.emit(time, updates);
      else for (const [record, , weight] of updates) addTo(held, weights, record, weight);
    }
    if (this.#errors.error || held.size === 0) return true;
    held.forEach((record, weight) => this.out.push(record, weight));
    this.#held = new KeyTable();
    return true;
  }

  override get rows(): number {
    return this.#held.size;
  }
}

/**
 * Consolidated updates, with those of the times at which an error stands moved to the first time at
 * which none does. Times must be totally ordered.
 */
export function whileSound<D, T, W>(
  stream: Stream<Updates<D, T, W>, T>,
  weights: Algebra<W>,
): Stream<Updates<D, T, W>, T> {
  return new Gate(stream, weights).stream;
}
