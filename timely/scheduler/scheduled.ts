/** A dataflow, as its scheduler sees it. */
export interface Scheduled {
  /** Its number on its worker, which orders a pass. */
  readonly id: number;
  readonly state: string;
  readonly failure: Error | undefined;
  /** Whether any operator waits for a visit. */
  readonly busy: boolean;
  /** Set while it must wait for a peer to build it. */
  readonly peers: { readonly paused: boolean } | undefined;
  /** Whether it waits in the worker's queue. */
  scheduled: boolean;
  /** Whether commits skip it. */
  asleep: boolean;
  /** Whether an input has been used since the last commit. */
  touched: boolean;
  /** Makes one pass, or as much of one as the budget allows. */
  step(): void;
  /** Seals the writes of the inputs that commits advance, and moves those to `time`. */
  catchUp(time: number): void;
  /** Drops the writes that no commit before `commit` has sealed. */
  discard(commit: number): void;
  /** Whether only new input could make it act, so that advancing it would show nothing. */
  canSleep(time: number): boolean;
  /** Whether every time before `time` is complete; with times of another type, whether it is idle. */
  hasReached(time: number): boolean;
  /** What keeps a time before `time` incomplete, and whether outside events may release it. */
  holders(time: number): { readonly cause: string; readonly external: boolean }[];
}
