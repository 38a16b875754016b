/**
 * Keeps listeners from running inside a transaction, where their writes would be undone with it. That
 * could happen when it starts a live query, and so finishes the work of an asynchronous commit.
 *
 * @module
 */

export class Deliveries {
  // In order. Each stays until its call is over, so that the calls which it causes queue behind it.
  #held: (() => void)[] = [];
  #isResuming = false;

  constructor(readonly isInTransaction: () => boolean) {}

  /** Whether a call must be given to `hold`. */
  get mustWait(): boolean {
    return this.#held.length > 0 || this.isInTransaction();
  }

  /** Puts off a call, which must not throw. */
  hold(call: () => void): void {
    this.#held.push(call);
  }

  /** Makes the calls that were put off, if it is time. */
  resume(): void {
    if (this.#held.length === 0 || this.#isResuming || this.isInTransaction()) return;
    this.#isResuming = true;
    for (const call of this.#held) call();
    this.#held = [];
    this.#isResuming = false;
  }
}
