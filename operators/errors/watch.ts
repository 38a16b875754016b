import type { DataflowError } from "../../timely/errors.ts";
import type { Operator } from "../../timely/graph/operator.ts";
import type { Scope } from "../../timely/graph/scope.ts";
import { earliest, ErrorLog, errorOf, type ErrorRecord, ErrorSet } from "./log.ts";
import { graphOf } from "../../timely/graph/dataflow.ts";

/** The errors that stand upstream of one operator, as of the last time that it was advanced to. */
export class ErrorWatch<T> {
  /** One of them: the same for as long as it stands. */
  error: DataflowError | undefined = undefined;

  readonly #scope: Scope<T>;
  #errors: ErrorSet | undefined = new ErrorSet();
  #shown: ErrorRecord | undefined = undefined;

  /** Watches for `operator`, and has `wake` called with the time of each record that comes. */
  constructor({ scope, node }: Operator<T>, wake: (time: T) => void) {
    this.#scope = scope;
    ErrorLog.of(scope.dataflow).follow(node, (record) => {
      if (this.#errors === undefined) return;
      const { pending } = this.#errors, last = pending.at(-1);
      pending.push(record);
      if (!last || last.time !== record.time) wake(innerTime(scope, record.time));
    });
  }

  /** Drops its errors, and any that come later. */
  ignore(): void {
    this.#errors = undefined;
  }

  /** Adds up the records at or before `time`. Unless it `isHeard`, the commit throws a new error. */
  advanceTo(time: T, isHeard: boolean): void {
    if (!this.#errors?.pending.length) return;
    const scope = this.#scope,
      { lattice } = graphOf(scope.dataflow).root,
      last = scope.rootTime(time);
    this.advance((at) => lattice.lessEqual(at, last), isHeard);
  }

  /** The same for the records whose times, in the outermost scope, are due. */
  advance(isDue: (time: unknown) => boolean, isHeard: boolean): void {
    const errors = this.#errors;
    if (errors === undefined) return;
    const fresh = earliest(errors.advance(({ time }) => isDue(time)));
    const shown = this.#shown = (this.#shown && errors.find(this.#shown)) ?? fresh ?? errors.any();
    this.error = shown && errorOf(shown);
    if (!fresh || isHeard) return;
    ErrorLog.of(this.#scope.dataflow).report(fresh, () => errors.find(fresh) !== undefined);
  }
}

/** The first time of `scope` within a time of the outermost scope. */
export function innerTime<T>({ parent, refinement }: Scope<T>, time: unknown): T {
  return parent ? refinement!.toInner(innerTime(parent, time)) : time as T;
}
