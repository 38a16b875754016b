import { messageOf } from "../../data/values/show.ts";

/** What waits for the end of a step or commit: calls to listeners, and then errors to throw. */
export class Deferred {
  #actions: (() => void)[] = [];
  #errors = new Set<unknown>();
  #acting = false;

  /** Runs `action` once the current step or commit is over, when it may use inputs and commit. */
  defer(action: () => void): void {
    this.#actions.push(action);
  }

  /** Throws `error`, once, at the end of the current step or commit, or of the next. */
  report(error: unknown): void {
    this.#errors.add(error);
  }

  /** Runs `action` now, and reports what it throws. */
  attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.report(error);
    }
  }

  /** Drops the actions. */
  cancel(): void {
    this.#actions.length = 0;
  }

  /** Runs every action, whatever the others throw, and then throws what went wrong. */
  settle(): void {
    // An action may commit; the outermost call runs the actions, which keeps their order.
    if (!this.#acting && this.#actions.length > 0) this.#act();
    if (this.#errors.size === 0) return;
    const errors = this.#takeErrors();
    if (errors.length === 1) throw errors[0];
    throw new AggregateError(errors, errors.map(messageOf).join("\n"));
  }

  #act(): void {
    this.#acting = true;
    // Set aside, or a commit that an action makes would throw them.
    let errors = this.#errors.size > 0 ? this.#takeErrors() : undefined;
    while (this.#actions.length > 0) {
      const actions = this.#actions;
      this.#actions = [];
      for (let i = 0; i < actions.length; i++) {
        try {
          actions[i]();
        } catch (error) {
          (errors ??= []).push(error);
        }
      }
    }
    this.#acting = false;
    if (errors) this.#errors = new Set([...errors, ...this.#errors]);
  }

  #takeErrors(): unknown[] {
    const errors = [...this.#errors];
    this.#errors.clear();
    return errors;
  }
}
