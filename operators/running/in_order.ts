import { entryOf, Operator } from "../../timely/graph/operator.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import type { Stream } from "../../timely/graph/stream.ts";
import type { Updates, UpdatesBuilder } from "../../trace/updates.ts";
import { type Steps, TimeOrder } from "./time_order.ts";
import type { Algebra } from "../../data/weights/algebra.ts";
import type { Flow } from "../plan/flow.ts";

/** The base of operators that keep running state: they get their input one time after another. */
export abstract class InOrder<D, T, W> extends Operator<T> {
  /** What feeds it. */
  protected readonly order: TimeOrder<D, T, W>;

  /** Adds an operator to a scope whose times must be totally ordered. */
  constructor(scope: Scope<T>, name: string) {
    if (!scope.lattice.total) {
      throw new TypeError(
        `Cannot add operator "${name}": the times of ${scope.description} are not totally ordered`,
      );
    }
    super(scope, name, true);
    this.passive = true;
    entryOf(this).body = this.order = new TimeOrder(
      this as unknown as Steps<D, T, W> & Operator<T>,
    );
  }

  /** Takes in updates, all at the open time, from the input at position `input`. It sends nothing. */
  protected abstract absorb(updates: Updates<D, T, W>, input: number): void;

  /** Ends a complete time. It may return false to pause, and is then called again. */
  protected abstract finish(time: T): boolean;

  /** Has `finish` called for `time`, once that is complete, even if it brings no rows. */
  visit(time: T): void {
    this.order.visit(time);
  }

  /** Whether nothing at or before `time` is left for it to finish, or can still come. */
  hasPassed(time: T): boolean {
    return this.inputs.every((input) => input.isComplete(time)) &&
      !this.order.earliest.some((open) => this.scope.lattice.lessEqual(open, time));
  }

  /** Whether it has updates at a time that is not complete. */
  override get waiting(): boolean {
    return this.order.earliest.length > 0;
  }

  /** Absorbs what it can, and finishes each time that is complete. */
  run(): void {
    this.order.run();
  }
}

/** One whose result is records `E`, with weights `X`. */
export abstract class Producer<D, T, W, E, X = W> extends InOrder<D, T, W> {
  /** Rows written here come out at the open time. */
  protected readonly out: UpdatesBuilder<E, T, X>;
  readonly stream: Stream<Updates<E, T, X>, T>;

  constructor(scope: Scope<T>, name: string) {
    super(scope, name);
    [this.stream, this.out] = this.order.write<E, X>();
  }

  /** Its result, which is added up. */
  flow(weights: Algebra<X>): Flow<E, T, X> {
    return { stream: this.stream, weights, settled: true };
  }
}
