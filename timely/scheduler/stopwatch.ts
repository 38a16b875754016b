/** Work, in rows, beyond which it is always timed. */
export const BULK = 256;

/**
 * Times operators and stages, each without those that it calls. Nothing is sampled or scaled: a run
 * is timed exactly, or not at all where reading the clock would cost as much as the run.
 */
export class Stopwatch {
  /** Whether the current run is timed, with all that it calls. */
  isOn = false;
  // All the time that it has given out.
  #given = 0;

  /** Starts on a message of `rows` rows. Returns what `stop` needs. */
  start(rows: number): number {
    return this.isOn || rows > BULK ? performance.now() - this.#given : -1;
  }

  /** Gives `node` the time since `start` that no other has been given. */
  stop(start: number, node: { elapsed: number }): void {
    if (start === -1) return;
    const own = performance.now() - this.#given - start;
    node.elapsed += own;
    this.#given += own;
  }
}
