/**
 * For what has effects, and so must not see an update that is taken back at the same time.
 *
 * Invariant: a time's messages wait until it is complete. If all their weights are positive they pass
 * as they are, since none can cancel. Otherwise they are added up, in the order that they came.
 *
 * @module
 */

import { KeyTable } from "../../data/table/key_table.ts";
import type { FieldOrders } from "../../data/values/field_orders.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import { meetFrontiers, type Minimal, NO_TIMES } from "../../lattice/minimal.ts";
import { Operator } from "../../timely/graph/operator.ts";
import type { Exchange, InputPort, OutputPort } from "../../timely/graph/port.ts";
import { PendingUpdates } from "../../trace/pending_updates.ts";
import { type Updates, UpdatesBuilder } from "../../trace/updates.ts";
import type { Flow } from "../plan/flow.ts";
import { alike, ordersFor } from "./alike.ts";

function mayCancel({ length, weights }: Updates<unknown, unknown, unknown>): boolean {
  for (let row = 0; row < length; row++) {
    const weight = weights[row];
    if (typeof weight !== "number" || weight <= 0) return true;
  }
  return false;
}

class Netted<D, T, W> extends Operator<T> {
  readonly output: OutputPort<Updates<D, T, W>, T>;
  readonly #input: InputPort<Updates<D, T, W>, T>;
  readonly #weights: Algebra<W>;
  readonly #orders: FieldOrders | undefined;
  readonly #pending: PendingUpdates<D, T, W>;
  // The sending of times that are complete, if it has paused, and the least of them.
  #work: Iterator<void> | undefined = undefined;
  #working: Minimal<T> = NO_TIMES;

  constructor(flow: Flow<D, T, W>, name: string, exchange?: Exchange<Updates<D, T, W>, T>) {
    super(flow.stream.scope, name, true);
    this.passive = true;
    this.#input = this.addInput(flow.stream, exchange, (updates) => updates.packed());
    this.output = this.addOutput();
    this.#weights = flow.weights;
    this.#orders = ordersFor(flow);
    this.#pending = new PendingUpdates(this.scope.lattice);
  }

  run(): void {
    const input = this.#input, pending = this.#pending;
    for (let updates = input.next(); updates; updates = input.next()) {
      updates = alike(updates, this.#orders);
      // A small commit is mostly one message, which need not wait.
      const isAll = input.queued === 0 && pending.length === 0 && !this.#work;
      if (
        isAll && updates.timeOf === null && input.isComplete(updates.times[0]) &&
        !mayCancel(updates)
      ) {
        return this.output.send(input.time, updates);
      }
      pending.push(updates);
    }
    while (this.#work || pending.hasBefore(input.frontier)) {
      if (!this.#work) this.#working = pending.frontier;
      if (!(this.#work ??= this.#send(pending.take(input.frontier))).next().done) break;
      this.#work = undefined;
      this.#working = NO_TIMES;
    }
    if (this.#work) this.activate();
    this.output.hold(meetFrontiers(this.scope.lattice, pending.frontier, this.#working));
  }

  override get rows(): number {
    return this.#pending.length;
  }

  *#send(taken: Updates<D, T, W>[]): Generator<void> {
    const { lattice } = this.scope;
    const parts = taken.length === 1 ? taken[0].byTime() : taken.flatMap((each) => each.byTime());
    if (parts.length > 1) parts.sort((a, b) => lattice.compare(a.times[0], b.times[0]));
    for (let from = 0, to = 0; from < parts.length; from = to) {
      const time = parts[from].times[0];
      while (to < parts.length && lattice.compare(parts[to].times[0], time) === 0) to++;
      let messages = parts.slice(from, to);
      if (messages.some(mayCancel)) messages = yield* this.#addUp(messages, time);
      for (const updates of messages) {
        this.output.send(time, updates);
        if (this.budget.spend(updates.length)) yield;
      }
    }
  }

  *#addUp(messages: Updates<D, T, W>[], time: T): Generator<void, Updates<D, T, W>[]> {
    const totals = new KeyTable<D, W>(), sums: Updates<D, T, W>[] = [], algebra = this.#weights;
    for (const updates of messages) {
      for (let row = 0; row < updates.length; row++) {
        const record = updates.record(row), before = totals.get(record), own = updates.weights[row];
        totals.set(record, before === undefined ? own : algebra.plus(before, own));
      }
      if (this.budget.spend(updates.length)) yield;
    }
    const out = new UpdatesBuilder<D, T, W>(this.scope.lattice, (rows) => sums.push(rows)).at(time);
    totals.forEach((record, total) => algebra.isZero(total) || out.push(record, total));
    out.flush();
    return sums;
  }
}

/** The same updates, once their time is complete, less those that cancel on this worker. */
export function netted<D, T, W>(
  flow: Flow<D, T, W>,
  name: string,
  exchange?: Exchange<Updates<D, T, W>, T>,
): Flow<D, T, W> {
  if (flow.unique) return flow;
  const { stream } = new Netted(flow, name, exchange).output;
  return { stream, weights: flow.weights, settled: flow.settled };
}
