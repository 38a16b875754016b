import { natural } from "../../lattice/natural.ts";
import { ErrorWatch, innerTime } from "../errors/watch.ts";
import { type Listeners, type Subscription, subscription, type Unsubscribe } from "./listeners.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import { type Dataflow, graphOf } from "../../timely/graph/dataflow.ts";
import { Resource } from "../../data/resource.ts";

/** Whether a view has yet to complete a time, can be read, or is in error. */
export type ViewStatus = "pending" | "ready" | "error";

/** @internal Hears a view's new status, and its error if it has one. */
export type StatusListener = (status: ViewStatus, error: Error | undefined) => void;

type Visitable<T> = Operator<T> & { visit(time: T): void; hasPassed(time: T): boolean };

/** The status of one view's operator, and those who listen for it. */
export class StatusTracker<T> {
  readonly #operator: Visitable<T>;
  // Kept, since reading a field of the many kinds of operator is slow.
  readonly #dataflow: Dataflow;
  readonly #listeners: Listeners;
  readonly #watch: ErrorWatch<T>;
  readonly #subscriptions = new Set<Subscription<Error | undefined>>();
  // The first time that it can show: its dataflow has no part in earlier commits.
  readonly #start: T;
  #isReady = false;
  // What listeners were last told: an error, `undefined` for ready, or null for nothing yet.
  #told: Error | undefined | null = null;

  /** Serves `operator`, whose `finish` must call `advanceTo` and then `publish`. */
  constructor(operator: Visitable<T>, listeners: Listeners) {
    const { scope } = this.#operator = operator, { root, worker } = graphOf(scope.dataflow);
    this.#dataflow = scope.dataflow;
    this.#listeners = listeners;
    this.#watch = new ErrorWatch(operator, (time) => operator.visit(time));
    this.#start = innerTime(scope, root.lattice === natural ? worker.time : root.lattice.minimum);
  }

  /** Why it cannot be read, if it cannot. */
  get error(): Error | undefined {
    return this.#dataflow.failure ?? this.#watch.error;
  }

  /** Its status. */
  get status(): ViewStatus {
    if (this.error) return "error";
    // A time that brings no rows is not finished, unless someone waits for it.
    this.#isReady ||= this.#operator.hasPassed(this.#start);
    return this.#isReady ? "ready" : "pending";
  }

  /** Throws its error, if it has one. */
  require(): void {
    const { error } = this;
    if (error) throw error;
  }

  /** Has the operator finish its first time even if that brings no rows. */
  awaitReady(): void {
    if (this.status === "pending") this.#operator.visit(this.#start);
  }

  /** Calls `listener` at each later change of status or error. */
  subscribe(listener: StatusListener): Unsubscribe {
    if (this.#subscriptions.size === 0) this.#told = this.status === "pending" ? null : this.error;
    this.awaitReady();
    const tell = (error: Error | undefined) => listener(error ? "error" : "ready", error);
    return subscription(typeof listener === "function" ? tell : listener, (to) => {
      this.#subscriptions.add(to);
      return () => this.#subscriptions.delete(to);
    });
  }

  /** Takes in the errors of a complete time, and tells whether none stands. */
  advanceTo(time: T): boolean {
    this.#watch.advanceTo(time, this.#subscriptions.size > 0);
    return this.#watch.error === undefined;
  }

  /** Tells listeners and readers, at the end of a time or of the dataflow. */
  publish(): void {
    const { error } = this;
    this.#isReady = true;
    this.#listeners.wake();
    if (error === this.#told) return;
    this.#told = error;
    for (const to of this.#subscriptions) this.#listeners.post(to, error);
  }

  /** Notes that the operator has retired. */
  release(): void {
    this.#listeners.retire();
    if (this.#dataflow.failure) this.publish();
  }

  /** Lets go of its listeners. The errors that reach a view that nobody can read are ignored. */
  dispose(): void {
    this.#subscriptions.clear();
    this.#watch.ignore();
    this.#listeners[Symbol.dispose]();
  }
}

/** What a view's handle needs of its operator. */
export interface Viewed extends Disposable {
  /** Its status. */
  readonly tracker: StatusTracker<unknown>;
  /** Applies what is left of a complete time, for `action`. It throws if the view is disposed of. */
  settle(action: string): void;
}

/** What every view has: a status, and an end. */
export abstract class BaseView extends Resource {
  readonly #viewed: () => Viewed;

  /** Fronts the operator that `viewed` gives. */
  constructor(viewed: () => Viewed) {
    super();
    this.#viewed = viewed;
  }

  /** "pending" before its first complete time, "error" while it has one, and otherwise "ready". */
  get status(): ViewStatus {
    return this.#tracker("read").status;
  }

  /** What reading it throws, while a row upstream fails or once its dataflow has. */
  get error(): Error | undefined {
    return this.#tracker("read").error;
  }

  /** Calls `listener` after each commit that changes `status` or `error`. Such commits then do not throw. */
  readonly subscribeStatus: (listener: StatusListener) => Unsubscribe = (listener) =>
    this.#tracker("subscribe to").subscribe(listener);

  /** Frees its contents and ends its subscriptions. The operators before it keep running. */
  dispose(): void {
    this.#viewed()[Symbol.dispose]();
  }

  #tracker(action: string): StatusTracker<unknown> {
    const viewed = this.#viewed();
    viewed.settle(action);
    return viewed.tracker;
  }
}
