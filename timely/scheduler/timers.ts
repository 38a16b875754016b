/** A monotonic source of time for a worker's timers and logs. */
export interface Clock {
  /** Milliseconds since some fixed moment; it never goes back. */
  now(): number;
  /** Calls `callback` once, after `milliseconds`, and returns a function that cancels that. */
  after(milliseconds: number, callback: () => void): () => void;
}

/** The host's clock: `performance.now` and `setTimeout`. */
export const systemClock: Clock = {
  now: () => performance.now(),
  after(milliseconds, callback) {
    const id = setTimeout(callback, milliseconds);
    return () => clearTimeout(id);
  },
};

// Hosts fire a longer timer at once.
const MAX_DELAY = 2 ** 31 - 1;

interface Timer {
  readonly due: number;
  fire(): void;
}

/**
 * The timers of one worker. Each fires from the clock's callback or at the start of a step,
 * whichever comes first, so they also work in a loop of steps that never yields.
 */
export class Timers {
  readonly #pending = new Set<Timer>();
  #earliest = Infinity;

  constructor(readonly clock: Clock = systemClock) {}

  /** Calls `callback` after `milliseconds`, unless the returned function is called first. */
  add(action: string, milliseconds: number, callback: () => void): () => void {
    if (!(typeof milliseconds === "number" && milliseconds >= 0 && milliseconds <= MAX_DELAY)) {
      throw new RangeError(
        `Cannot ${action} ${milliseconds} ms: a delay is from 0 to ${MAX_DELAY}`,
      );
    }
    const cancel = () => this.#pending.delete(timer) && (stop(), true);
    const timer = { due: this.clock.now() + milliseconds, fire: () => cancel() && callback() };
    const stop = this.clock.after(milliseconds, timer.fire);
    this.#pending.add(timer);
    this.#earliest = Math.min(this.#earliest, timer.due);
    return cancel;
  }

  /** Fires those that are due. */
  poll(): void {
    if (this.#pending.size === 0) return;
    const now = this.clock.now();
    if (now < this.#earliest) return;
    this.#earliest = Infinity;
    for (const timer of this.#pending) {
      if (timer.due <= now) timer.fire();
      else this.#earliest = Math.min(this.#earliest, timer.due);
    }
  }
}
