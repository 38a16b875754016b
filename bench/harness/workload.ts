/** What a suite declares. Each file in `suites/` exports a `Workload[]` by default. */
import type { Run } from "./run.ts";

/** The JavaScript runtimes that a workload can be timed on. */
export const RUNTIMES = ["deno", "bun", "node"] as const;
export type Runtime = (typeof RUNTIMES)[number];

/** One side of a comparison. It gets a process to itself. */
export type Contender = ((run: Run) => unknown) | RustContender;

/** The function `workload` of the program `bin`, in the crate that is in the folder `crate`. */
export interface RustContender {
  readonly crate: "rust" | "dbsp";
  readonly bin: string;
  readonly workload: string;
  readonly workers: number;
}

export function rust(bin: string, workload: string, workers = 1): RustContender {
  return { crate: "rust", bin, workload, workers };
}

/** Its crate builds slowly, so `--quick` runs it only if it is named. */
export function dbsp(workload: string): RustContender {
  return { crate: "dbsp", bin: "dbsp-peer", workload, workers: 1 };
}

/** A figure that another contender, workload, size or metric of the same suite gave. */
export interface Baseline {
  readonly contender?: string;
  readonly workload?: string;
  readonly size?: number;
  readonly metric?: string;
}

/** A claim about one metric. Every metric is a cost, so less is better. */
export type Target =
  & {
    readonly metric: string;
    /** Whose figure it is about. The default is `tideline`. */
    readonly of?: string;
    /** Which figure of a series of rounds. The default is the median. */
    readonly statistic?: "mean" | "p99" | "p999" | "max";
  }
  & (
    /** The baseline's cost over ours: 4 is "4× faster", and 0.5 is "within 2×". */
    | { readonly against: string | Baseline; readonly atLeast: number; readonly perRow?: boolean }
    /** A limit in the metric's own unit. */
    | { readonly atMost: number }
  );

export interface Workload {
  readonly name: string;
  /** One line for the report. */
  readonly about: string;
  /** Each size is a case of its own. Usually a number of rows. */
  readonly sizes: readonly number[];
  /** Workloads that ask one query of one kind of row share a family, and count once in a mean. */
  readonly family?: string;
  /** The size under `--quick`. The default is the smallest size, or 2,000 if that is less. */
  readonly quickSize?: number;
  /** Contenders that `--quick` leaves out unless the workload is named, since others check as much. */
  readonly covered?: readonly string[];
  /** The largest size for each contender that cannot finish them all. */
  readonly largest?: Readonly<Record<string, number>>;
  /** For a contender, a runtime that it cannot run on. */
  readonly absent?: Readonly<Record<string, Runtime>>;
  /** Changes a round, for contenders that slide a window. The default is 1 and 1,000. */
  readonly batches?: readonly number[];
  /** The time given to each series of rounds. The default is 0.4. */
  readonly seconds?: number;
  /** The default is Deno alone. */
  readonly runtimes?: readonly Runtime[];
  /** The module that its threads run. For Bun and Node it is compiled beside the suite, as `.js`. */
  readonly program?: URL;
  /** Runs only when `--data` names a file of edges. */
  readonly needsData?: boolean;
  /** The command that writes its input, run once in the empty folder that `run.data` then names. */
  readonly generator?: (size: number) => readonly [tool: string, ...args: string[]];
  /**
   * Ours are named `tideline` or `tideline-…`; `tideline-2` is compared with `rust-2`. One such as
   * `rust-flat` is another form of `rust`, and the better figure of the two stands for Rust.
   */
  readonly contenders: Readonly<Record<string, Contender>>;
  /** Held beside the standing targets of `targets.ts`. */
  readonly targets?: readonly Target[];
}

/** The name of the metric for rounds of `batch` changes. */
export function changes(batch: number): string {
  return batch === 1 ? "1 change" : `${batch} changes`;
}

/** `workload` with only the named contenders. */
export function only(workload: Workload, ...names: string[]): Workload {
  const kept = Object.entries(workload.contenders).filter(([name]) => names.includes(name));
  return { ...workload, contenders: Object.fromEntries(kept) };
}
