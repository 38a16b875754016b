/** What a contender measures with, inside its own process. */
import { Digest, mix } from "./digest.ts";
import { residentBytes } from "./memory.ts";

/** The settings of one case, the same for each contender. */
export interface Settings {
  readonly size: number;
  readonly batches: readonly number[];
  /** The time given to each series of rounds. */
  readonly seconds: number;
  /** The folder that the workload's generator filled, or a file of the edges of `--data`. */
  readonly data?: string;
}

export type Unit = "s" | "bytes" | "count";

/** What a contender's process prints as its last line. */
export interface Measured {
  readonly metrics: Record<string, { unit: Unit; samples: number[] }>;
  /** Outputs by label. Contenders must agree on each label that they share. */
  readonly checks: Record<string, number | string>;
}

const MIN_ROUNDS = 4;
const MAX_ROUNDS = 100_000;

export class Run implements Settings {
  readonly size!: number;
  readonly batches!: readonly number[];
  readonly seconds!: number;
  readonly data?: string;
  /** Feed output changes to this; `time` and `rounds` record it for comparison. */
  readonly output: Digest = new Digest();
  readonly #measured: Measured = { metrics: {}, checks: {} };
  #idle: number | undefined = residentBytes("VmRSS");

  constructor(settings: Settings) {
    Object.assign(this, settings);
  }

  /** Records a figure measured by hand: one value, or a series. */
  record(metric: string, unit: Unit, samples: number | number[]): void {
    this.#measured.metrics[metric] = { unit, samples: [samples].flat() };
  }

  /** Records an output that the other contenders must match. */
  check(label: string, value: number | string): void {
    this.#measured.checks[label] = value;
  }

  /** Leaves all that is resident now, such as a file of input, out of the figure for memory. */
  discountMemory(): void {
    this.#idle = residentBytes("VmRSS");
  }

  /** Records no figure for memory. */
  omitMemory(): void {
    this.#idle = undefined;
  }

  /** Times `work` and adds that to `metric`, so a load can be timed in pieces. */
  async time<T>(metric: string, work: () => T | Promise<T>): Promise<T> {
    const start = performance.now();
    const pending = work();
    const result = pending instanceof Promise ? await pending : pending;
    const elapsed = (performance.now() - start) / 1000;
    this.record(metric, "s", elapsed + (this.#measured.metrics[metric]?.samples[0] ?? 0));
    this.check(metric, this.output.value);
    return result;
  }

  /**
   * Times `work` again and again until the time is up, each after an untimed `prepare`, and returns
   * the number of rounds. Contenders finish different numbers of rounds, so the digests of all
   * rounds so far are recorded at each power of two.
   */
  async rounds(
    metric: string,
    work: (round: number) => unknown,
    prepare?: (round: number) => void,
  ): Promise<number> {
    const samples: number[] = [];
    const deadline = performance.now() + this.seconds * 1000;
    for (let round = 0, end = 0, chain = 0; round < MAX_ROUNDS;) {
      if (round >= MIN_ROUNDS && end >= deadline) break;
      prepare?.(round);
      const start = performance.now();
      const pending = work(round);
      if (pending instanceof Promise) await pending;
      end = performance.now();
      samples.push((end - start) / 1000);
      chain = mix(chain + this.output.value);
      if ((round & ++round) === 0) this.check(`${metric}, round ${round}`, chain);
    }
    this.record(metric, "s", samples);
    return samples.length;
  }

  /** Prints the figures for the parent process. */
  finish(): void {
    const peak = residentBytes("VmHWM");
    if (peak > 0 && this.#idle !== undefined) {
      this.record("memory", "bytes", Math.max(peak - this.#idle, 0));
    }
    console.log(JSON.stringify(this.#measured));
  }
}
