import { copy } from "../../data/values/mod.ts";

/** The operator behind an input, as its handle sees it. */
export interface InputControl<T> {
  /** The time of the changes that follow. */
  readonly time: T;
  /** Moves on to a later time. */
  advanceTo(time: T): void;
  /** Ends the stream. */
  close(): void;
  /** Abandons the stream. */
  dispose(): void;
}

/** What every input has: a time, and an end. */
export abstract class InputHandle<T> implements Disposable {
  readonly #control: InputControl<T>;

  /** Fronts the operator `control`. */
  constructor(control: InputControl<T>) {
    this.#control = control;
  }

  /** The time of the changes that follow. */
  get time(): T {
    return copy(this.#control.time);
  }

  /** Promises that no later change comes before `time`. Commits do this by themselves. */
  advanceTo(time: T): void {
    this.#control.advanceTo(copy(time));
  }

  /** Promises that no more changes come. */
  close(): void {
    this.#control.close();
  }

  /** Unless it is closed: drops its unsent changes and leaves its dataflow incomplete for good. */
  dispose(): void {
    this.#control.dispose();
  }

  /** The same as `dispose`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}
